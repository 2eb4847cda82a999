"""Refuses plain Python that changes state from outside a run-time region, where it runs once."""

import collections
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from .regions import get_attributes
from .session import current


def _read_state(value: Any) -> tuple[bytes, list[object]]:
    """The data of an array, and the objects that `value` holds directly."""
    if isinstance(value, bytearray) or hasattr(type(value), "tobytes"):
        return bytes(value) if isinstance(value, bytearray) else value.tobytes(), []
    if isinstance(value, dict):
        return b"", [*value, *value.values()]
    if isinstance(value, list | set | collections.deque):
        return b"", list(value)
    return b"", [] if isinstance(value, ModuleType | type) else [*get_attributes(value).values()]


def call_plain(
    function: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    """Calls a function whose statements are not seen, and so is judged by what it did."""
    session = current()
    if not session.regions:
        return function(*arguments, **keywords)
    given = [getattr(function, "__self__", None), *arguments, *keywords.values()]
    for value in given:
        session.check_may_consume(value)
    states = [_read_state(value) for value in given]
    result = function(*arguments, **keywords)
    for value, (data, held) in zip(given, states, strict=True):
        new_data, new_held = _read_state(value)
        if (data, len(held)) != (new_data, len(new_held)) or any(
            map(operator.is_not, held, new_held)
        ):
            session.check_may_change(value)
    # A result to which nothing else refers is new, unlike that of `table.get(key)`.
    unshared = object()
    if sys.getrefcount(result) == sys.getrefcount(unshared):
        session.note_made(result)
    return result
