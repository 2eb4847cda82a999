"""What Python's built-in functions mean for run-time values."""

import builtins
import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from . import regions
from .session import Refusal, builder
from .values import Value, apply, lower_all, lower_value, refuse_text


@dataclasses.dataclass(frozen=True, eq=False)
class Range:
    """A range with a bound or step that is known only at run time."""

    start: Any
    stop: Any
    step: Any

    def __iter__(self) -> NoReturn:
        raise Refusal(
            "a range that depends on a run-time value or a named constant cannot be unrolled; "
            "use it directly in a for statement"
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Text:
    """An f-string with run-time values in it, which only `print` takes."""

    parts: tuple[str | Value, ...]


def _range(*bounds: Any) -> Range | range:
    if not any(isinstance(bound, Value) for bound in bounds):
        return range(*bounds)
    if len(bounds) > 3:
        raise Refusal(f"range takes 1 to 3 arguments, not {len(bounds)}")
    return Range(0, bounds[0], 1) if len(bounds) == 1 else Range(*(*bounds, 1)[:3])


def _reversed(sequence: Any) -> Any:
    if isinstance(sequence, range):
        return sequence[::-1]
    if not isinstance(sequence, Range):
        return reversed(sequence)
    start, step = sequence.start, sequence.step
    count = apply("ceilDivide", sequence.stop - start, step)
    return Range(start + (count - 1) * step, start - step, -step)


def find_values(value: object) -> list[Value]:
    """The run-time values in `value`, at any depth."""
    if isinstance(value, Value):
        return [value]
    parts = value.parts if isinstance(value, Text) else regions.get_parts(value)
    return [found for part in parts or () for found in find_values(part)]


def check_text(result: Any, operands: object) -> Any:
    """Python writes what a container holds with `repr`, which of a value gives only the type."""
    if isinstance(result, str):
        for value in find_values(operands):
            if repr(value) in result:
                refuse_text(value)
    return result


def _flatten_text(value: object) -> list[str | Value]:
    if isinstance(value, Text):
        return list(value.parts)
    if isinstance(value, Value):
        return [value]
    if type(value) is dict and find_values(value):
        entries = [make_text([f"{key!r}: ", item]) for key, item in value.items()]
        return ["{", *_join(entries, ", "), "}"]
    if type(value) in (tuple, list) and find_values(value):
        assert isinstance(value, tuple | list)
        brackets = "[]" if isinstance(value, list) else ("(", ",)" if len(value) == 1 else ")")
        return [brackets[0], *_join(value, ", "), brackets[1]]
    return [check_text(str(value), value)]


def _join(values: Iterable[object], separator: str) -> list[str | Value]:
    return [part for value in values for part in (separator, *_flatten_text(value))][1:]


def make_text(parts: list[object]) -> Text | str:
    flat = _join(parts, "")
    strings = [part for part in flat if isinstance(part, str)]
    return "".join(strings) if len(strings) == len(flat) else Text(tuple(flat))


def _print(*values: object, sep: str = " ", end: str = "\n") -> None:
    parts = [*_join(values, sep), end.removesuffix("\n")]
    template = "".join(
        part.replace("{", "{{").replace("}", "}}") if isinstance(part, str) else "{}"
        for part in parts
    )
    shown = [part for part in parts if isinstance(part, Value)]
    builder().print(template, lower_all(shown), (end.endswith("\n"),))


def _extreme(plain: Callable[..., Any], op: str) -> Callable[..., Any]:
    def extreme(*arguments: Any, **keywords: Any) -> Any:
        values = tuple(arguments[0]) if len(arguments) == 1 else arguments
        if keywords or not any(isinstance(value, Value) for value in values):
            return plain(values, **keywords)
        # Numbers go last, so that each meets a value and takes its type.
        ordered = sorted(values, key=lambda value: not isinstance(value, Value))
        return functools.reduce(lambda a, b: apply(op, a, b), ordered)

    return extreme


def _conversion(plain: type) -> Callable[..., Any]:
    def convert(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) != 1 or not isinstance(arguments[0], Value):
            return plain(*arguments, **keywords)
        # The builder knows which type such a Python number has in this kernel.
        return arguments[0].to(Value(lower_value(plain())).dtype)

    return convert


def _quantifier(start: bool, op: str) -> Callable[..., Any]:
    def quantify(items: Iterable[Any]) -> Value | bool:
        truths = [regions.truth(item) for item in items]
        if any(truth is not start for truth in truths if isinstance(truth, bool)):
            return not start
        undecided = [truth for truth in truths if isinstance(truth, Value)]
        return functools.reduce(lambda a, b: apply(op, a, b), undecided) if undecided else start

    return quantify


_REPLACEMENTS: dict[int, Callable[..., Any]] = {
    id(range): _range,
    id(reversed): _reversed,
    id(builtins.print): _print,
    id(min): _extreme(min, "minimum"),
    id(max): _extreme(max, "maximum"),
    id(bool): _conversion(bool),
    id(int): _conversion(int),
    id(float): _conversion(float),
    id(all): _quantifier(True, "bitAnd"),
    id(any): _quantifier(False, "bitOr"),
}


def replace_builtin(function: Any) -> Any:
    return _REPLACEMENTS.get(id(function), function)
