"""Passes Python values, also inside containers, through run-time loops and branches."""

import contextlib
import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from .._core import Error
from . import types
from .session import Refusal, current
from .values import Lowered, Value, as_number, lower, lower_all, wrap_all

Variables: TypeAlias = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Unbound:
    """Stands for a variable that has no one value. Only reading it is an error."""

    reason: str


def truth(value: object) -> Value | bool:
    """What `if value:` tests."""
    if not isinstance(value, Value):
        return bool(value)
    if value.ndim:
        raise Refusal(
            f"the tile {value!r} has no single truth value; "
            "use &, |, ~ and tl.where on its elements, or tl.any or tl.all"
        )
    return value.to(types.i1)


def _is_record(value: object) -> bool:
    """Whether `value` is an instance of one of the user's dataclasses."""
    is_ours = type(value).__module__.startswith(__package__)
    return dataclasses.is_dataclass(type(value)) and not is_ours


def get_attributes(value: Any) -> dict[str, Any]:
    """Those in the `__dict__` of `value`, and in its slots if it is a dataclass."""
    fields = dataclasses.fields(value) if _is_record(value) else ()
    slots = [f.name for f in fields if inspect.ismemberdescriptor(getattr(type(value), f.name, 0))]
    filled = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return {**filled, **getattr(value, "__dict__", {})}


def get_parts(value: object) -> list[Any] | None:
    if isinstance(value, dict):
        return list(value.values())
    if _is_record(value):
        return list(get_attributes(value).values())
    return list(value) if isinstance(value, tuple | list) else None


def _is_leaf(value: object) -> bool:
    return isinstance(value, Value) or as_number(value) is not None


def get_leaves(value: object) -> list[Any]:
    parts = get_parts(value)
    if parts is None:
        return [value] if _is_leaf(value) else []
    return [leaf for part in parts for leaf in get_leaves(part)]


def _replace_leaves(value: Any, leaves: Iterator[Any]) -> Any:
    parts = get_parts(value)
    if parts is None:
        return next(leaves) if _is_leaf(value) else value
    parts = [_replace_leaves(part, leaves) for part in parts]
    if _is_record(value):
        made = copy.copy(value)
        for name, part in zip(get_attributes(value), parts, strict=True):
            # The class may be frozen.
            object.__setattr__(made, name, part)
    elif isinstance(value, dict):
        made = dict(zip(value, parts, strict=True))
    else:
        made = getattr(value, "_make", type(value))(parts)
    current().note_made(made)
    return made


def _are_alike(a: Any, b: Any) -> bool:
    """Whether only leaves differ."""
    if _is_leaf(a) or _is_leaf(b):
        return _is_leaf(a) and _is_leaf(b)
    parts, others = get_parts(a), get_parts(b)
    if parts is None or others is None:
        return a is b or (isinstance(a, str) and a == b)
    if type(a) is not type(b) or len(parts) != len(others):
        return False
    return (not isinstance(a, dict) or list(a) == list(b)) and all(map(_are_alike, parts, others))


def _are_same(a: object, b: object) -> bool:
    # Unlike ==, this tells 1 from 1.0 and 0.0 from -0.0.
    return a is b or (not isinstance(a, Value) and repr(a) == repr(b))


def _quote(name: str) -> str:
    return repr(name) if name.isidentifier() else name


@contextlib.contextmanager
def _naming(variables: Mapping[str, Any]) -> Iterator[None]:
    """Puts names into the builder's messages, which count values."""
    try:
        yield
    except Error as error:
        names = [name for name, value in variables.items() for _ in get_leaves(value)]
        counted = r"(?<=: error: )(?:carried value (\d+)|result (\d+) of the branches)"
        message = re.sub(counted, lambda m: _quote(names[int(m[1] or m[2])]), str(error), count=1)
        error.args = (message,)
        raise


def branch(
    condition: Value, then: Callable[[], Variables], otherwise: Callable[[], Variables]
) -> Variables:
    """Both functions give the same names, with the values that they have after that branch."""
    session = current()
    place = session.place
    first: Variables = {}
    second: Variables = {}

    def run_first(_: object) -> list[Lowered]:
        with session.region():
            first.update(then())
        return lower_all(get_leaves(first))

    def run_second(_: object) -> list[Lowered]:
        with session.region():
            second.update(otherwise())
        leaves: list[Any] = []
        for name, value in first.items():
            # The builder needs something for a variable that is lost, and every type has a 1.
            alike = _are_alike(value, second[name])
            leaves += get_leaves(second[name]) if alike else [True] * len(get_leaves(value))
        return lower_all(leaves)

    with _naming(first):
        results = iter(wrap_all(session.builder.if_else(lower(condition), run_first, run_second)))
    session.place = place

    merged: Variables = {}
    for name, a in first.items():
        b = second[name]
        chosen = [next(results) for _ in get_leaves(a)]
        if _are_alike(a, b):
            triples = zip(get_leaves(a), get_leaves(b), chosen, strict=True)
            merged[name] = _replace_leaves(a, (x if _are_same(x, y) else z for x, y, z in triples))
        elif isinstance(a, Unbound) or isinstance(b, Unbound):
            merged[name] = Unbound(
                f"has no value on one side of the condition in line {place.line}"
            )
        else:
            merged[name] = Unbound(
                f"is {a!r} on one side of the condition in line {place.line} and {b!r} on the "
                "other; only numbers and tiles can be chosen at run time"
            )
    return merged


def select(condition: Value | bool, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`then() if condition else otherwise()`."""
    if not isinstance(condition, Value):
        return then() if condition else otherwise()
    name = "the expression"
    chosen = branch(condition, lambda: {name: then()}, lambda: {name: otherwise()})[name]
    if isinstance(chosen, Unbound):
        raise Refusal(f"{name} {chosen.reason}")
    return chosen


class _Carried:
    """The variables of one run-time loop."""

    def __init__(self, initial: Variables) -> None:
        self._initial = initial
        self._place = current().place
        self.operands = lower_all(get_leaves(initial))

    def bind(self, values: Sequence[Value]) -> Variables:
        bound: Variables = _replace_leaves(self._initial, iter(values))
        return bound

    def lower_next(self, following: Variables) -> list[Lowered]:
        current().place = self._place
        for name, before in self._initial.items():
            after = following[name]
            if isinstance(after, Unbound):
                raise Refusal(f"{_quote(name)} {after.reason}")
            if not _are_alike(before, after):
                raise Refusal(
                    f"{_quote(name)} is {before!r} before the loop and {after!r} after an "
                    "iteration; only numbers and tiles can change in a loop at run time"
                )
        return lower_all(get_leaves([following[name] for name in self._initial]))


def for_range(
    bounds: Sequence[Any], initial: Variables, body: Callable[[Value, Variables], Variables]
) -> Variables:
    carried = _Carried(initial)

    def run_body(handles: list[Any]) -> list[Lowered]:
        index, *values = wrap_all(handles)
        with current().region():
            return carried.lower_next(body(index, carried.bind(values)))

    start, stop, step = lower_all(bounds)
    with _naming(initial):
        results = current().builder.for_range(start, stop, step, carried.operands, run_body)
    return carried.bind(wrap_all(results))


def while_loop(
    initial: Variables,
    condition: Callable[[Variables], Value | bool],
    body: Callable[[Variables], Variables],
) -> Variables:
    carried = _Carried(initial)

    def run_condition(handles: list[Any]) -> list[Lowered]:
        with current().region():
            return [lower(condition(carried.bind(wrap_all(handles))))]

    def run_body(handles: list[Any]) -> list[Lowered]:
        with current().region():
            return carried.lower_next(body(carried.bind(wrap_all(handles))))

    with _naming(initial):
        results = current().builder.while_loop(carried.operands, run_condition, run_body)
    return carried.bind(wrap_all(results))
