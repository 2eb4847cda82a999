"""Scalars and tiles whose contents are known only at run time."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeAlias

from .._kernel import choose
from . import _builder, types
from .session import Refusal, builder
from .types import DType, lower_dtype

Lowered: TypeAlias = _builder.Value | bool | int | float


class Handle:
    """Anything that the builder made."""

    __slots__ = ("_handle",)
    # NumPy's scalars then leave their operators to ours.
    __array_ufunc__ = None

    def __init__(self, handle: _builder.Value) -> None:
        self._handle = handle

    @property
    def dtype(self) -> DType:
        """The element type."""
        found = self._handle.type
        return types.find_dtype(found.element, found.is_unsigned)

    def __repr__(self) -> str:
        return f"<{self._handle.describe()}>"


class Shaped(Handle):
    __slots__ = ()

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._handle.rank

    @property
    def shape(self) -> tuple["Value | int", ...]:
        """The extents: an int where it is a plain number, and else an index."""
        return tuple(
            self._handle.static_extent(axis) or Value(builder().extent(self._handle, axis))
            for axis in range(self.ndim)
        )

    def __iter__(self) -> NoReturn:
        raise Refusal(f"cannot iterate over or unpack {self!r}; index it in a loop over a range")


def as_number(value: object) -> bool | int | float | None:
    """The Python number that `value` is, if it is one."""
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    # NumPy's bool and the floats of ml_dtypes are not registered as numbers.
    if any(
        base.__module__ == "numpy" and base.__name__ == "generic" for base in type(value).__mro__
    ):
        item = value.item()  # type: ignore[attr-defined]
        return item if isinstance(item, bool | float) else None
    return None


def is_operand(value: object) -> bool:
    return isinstance(value, Handle) or as_number(value) is not None


def lower(value: object) -> Lowered:
    if isinstance(value, Handle):
        return value._handle
    number = as_number(value)
    if number is None:
        raise Refusal(f"expected a number or a run-time value, not a {type(value).__name__}")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        raise Refusal(f"the integer {number} does not fit 64 bits")
    return number


def lower_optional(value: object) -> Lowered | None:
    return None if value is None else lower(value)


def as_tuple(values: object) -> tuple[Any, ...]:
    """One value stands for a sequence of one."""
    return tuple(values) if isinstance(values, tuple | list) else (values,)


def lower_all(values: object) -> list[Lowered]:
    return [lower(value) for value in as_tuple(values)]


def lower_value(value: object) -> _builder.Value:
    """Gives a number the type that it has alone."""
    lowered = lower(value)
    return lowered if isinstance(lowered, _builder.Value) else builder().full([], lowered, None)


def fixed_integer(value: object, role: str, bits: int = 32) -> int:
    number = as_number(value)
    if not isinstance(number, int) or abs(number) >= 2 ** (bits - 1):
        raise Refusal(f"{role} must be a compile-time integer of {bits} bits, not {value!r}")
    return int(number)


def apply(op: str, *operands: object, fast: bool = False) -> "Value":
    """`op` is a function of Elementwise.h."""
    math = _builder.Math.fast if fast else _builder.Math.exact
    return Value(builder().apply(_builder.Op[op], lower_all(operands), math))


def refuse_text(value: "Value") -> NoReturn:
    raise Refusal(
        f"{value!r} is known only at run time, so it cannot become part of a string; "
        "give it to print, directly or in an f-string"
    )


_Operator = Callable[["Value", "Operand"], "Value"]


def _operators(op: str) -> tuple[_Operator, _Operator]:
    """The method for `value OP other`, and that for `other OP value`."""

    def forward(self: "Value", other: "Operand") -> Any:
        return apply(op, self, other) if is_operand(other) else NotImplemented

    def reflected(self: "Value", other: "Operand") -> Any:
        return apply(op, other, self) if is_operand(other) else NotImplemented

    return forward, reflected


class Value(Shaped):
    """A scalar or an immutable tile."""

    __slots__ = ()

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floorDivide")
    __mod__, __rmod__ = _operators("mod")
    __and__, __rand__ = _operators("bitAnd")
    __or__, __ror__ = _operators("bitOr")
    __xor__, __rxor__ = _operators("bitXor")
    __lshift__, __rlshift__ = _operators("shiftLeft")
    __rshift__, __rrshift__ = _operators("shiftRight")
    __lt__, __gt__ = _operators("less")[0], _operators("greater")[0]
    __le__, __ge__ = _operators("lessEqual")[0], _operators("greaterEqual")[0]
    __eq__, __ne__ = _operators("equal")[0], _operators("notEqual")[0]  # type: ignore[assignment]
    __rpow__ = _operators("pow")[1]

    def __pos__(self) -> "Value":
        return self

    def __neg__(self) -> "Value":
        return apply("negate", self)

    def __invert__(self) -> "Value":
        return apply("bitNot", self)

    def __abs__(self) -> "Value":
        return apply("abs", self)

    def __divmod__(self, other: "Operand") -> tuple["Value", "Value"]:
        return self // other, self % other

    def __rdivmod__(self, other: "Operand") -> tuple["Value", "Value"]:
        return other // self, other % self

    def __pow__(self, exponent: "Operand") -> "Value":
        if self.dtype.is_float:
            # Any other product would round more than once.
            return self * self if as_number(exponent) == 2 else apply("pow", self, exponent)
        if not isinstance(exponent, int) or exponent < 0:
            raise Refusal("a power of integers needs a compile-time exponent that is not negative")
        power = Value(builder().full(lower_all(self.shape), 1, lower_dtype(self.dtype)))
        for bit in f"{exponent:b}":
            power = power * power * self if bit == "1" else power * power
        return power

    def __matmul__(self, other: "Value") -> "Value":
        return Value(builder().mma(self._handle, lower_value(other), None, (False,)))

    def __bool__(self) -> NoReturn:
        raise Refusal(
            f"the truth of {self!r} is needed at compile time, but known only at run time"
        )

    def __index__(self) -> NoReturn:
        raise Refusal(f"{self!r} is needed as a compile-time integer, but known only at run time")

    def __float__(self) -> NoReturn:
        raise Refusal(
            f"{self!r} is known only at run time; use the functions of tilejit.language on it"
        )

    def __hash__(self) -> NoReturn:
        raise Refusal(
            f"{self!r} is known only at run time, so it cannot be a key of a dict or in a set; "
            "compare it with == or with 'in' and a tuple"
        )

    def __str__(self) -> NoReturn:
        refuse_text(self)

    def __format__(self, specification: str) -> NoReturn:
        refuse_text(self)

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise Refusal("a tile cannot change; make a new one with tl.insert or tl.where")

    def __getitem__(self, key: object) -> "Value":
        """Takes integers, slices without a step, None and `...`, as NumPy does."""
        parts = _spell_out(key if isinstance(key, tuple) else (key,), self.ndim)
        extents = iter(self.shape)
        offsets: list[Operand] = []
        window: list[Operand] = []
        shape: list[Operand] = []
        for part in parts:
            if part is None:
                shape.append(1)
                continue
            offset, size = _find_window(part, next(extents))
            offsets.append(offset)
            window.append(size)
            shape += [size] if isinstance(part, slice) else []

        handle = self._handle
        if not all(part is None or _is_whole(part) for part in parts):
            handle = builder().slice(handle, lower_all(offsets), lower_all(window))
        only_slices = all(isinstance(part, slice) for part in parts)
        return Value(handle) if only_slices else Value(handle).reshape(shape)

    def to(self, dtype: DType, rounding: str = "nearest_even") -> "Value":
        """Converts each element. Floats also round "toward_zero", "down" or "up"."""
        mode = choose(_builder.Rounding, rounding)
        return Value(builder().to(self._handle, lower_dtype(dtype), mode))

    def bitcast(self, dtype: DType) -> "Value":
        """The same bits, as another type of the same width."""
        return Value(builder().bitcast(self._handle, lower_dtype(dtype)))

    def reshape(self, shape: "Operands") -> "Value":
        """The same elements, in row-major order, with other extents."""
        return Value(builder().reshape(self._handle, lower_all(shape)))

    def transpose(self, permutation: Sequence[int] = ()) -> "Value":
        """Axis `i` of the result is axis `permutation[i]`. By default the last two swap."""
        axes = [fixed_integer(axis, "an axis") for axis in permutation]
        return Value(builder().transpose(self._handle, axes))

    @property
    def T(self) -> "Value":
        """The tile with its last two axes swapped."""
        return self.transpose()


Operand: TypeAlias = Value | bool | int | float
Operands: TypeAlias = Operand | Sequence[Operand]


def wrap_all(handles: Iterable[_builder.Value]) -> tuple[Value, ...]:
    return tuple(map(Value, handles))


def _is_whole(part: object) -> bool:
    return isinstance(part, slice) and part.start is None and part.stop is None


def _spell_out(parts: tuple[object, ...], rank: int) -> tuple[object, ...]:
    """Gives each axis a part of its own."""
    dots = [position for position, part in enumerate(parts) if part is Ellipsis]
    missing = rank - sum(part is not None and part is not Ellipsis for part in parts)
    if missing < 0 or len(dots) > 1:
        raise Refusal(f"there are too many indices for a value of rank {rank}")
    at = dots[0] if dots else len(parts)
    return parts[:at] + (slice(None),) * missing + parts[at + 1 :]


def _find_window(part: Any, extent: Value | int) -> tuple[Operand, Operand]:
    """The offset and the extent that an index or a slice takes of one axis."""

    def from_start(position: Any) -> Any:
        if isinstance(position, Value) or fixed_integer(position, "an index") >= 0:
            return position
        return extent + position

    def require(condition: Operand, problem: str) -> None:
        if isinstance(condition, Value):
            builder().require(condition._handle, problem)
        elif not condition:
            raise Refusal(problem)

    if not isinstance(part, slice):
        if not isinstance(part, Value) and fixed_integer(part, "an index") not in (0, -1):
            size = f" of {extent}" if isinstance(extent, int) else ""
            fits = part < extent if part > 0 else -part <= extent
            require(fits, f"the index {part} is outside the tile's axis{size}")
        return from_start(part), 1
    if part.step is not None:
        raise Refusal("a slice of a tile takes no step; reshape the tile and index it")
    if not any(isinstance(bound, Value) for bound in (part.start, part.stop, extent)):
        first, end, _ = part.indices(extent)
        return first, end - first
    stop = extent if part.stop is None else from_start(part.stop)
    if part.start is None or as_number(part.start) == 0:
        return 0, stop
    start = from_start(part.start)
    if part.stop is None:
        return start, extent - start if start is part.start else -part.start
    # tile.slice would move such a window back, where Python shortens it.
    require(stop <= extent, "the slice ends after the tile")
    return start, stop - start
