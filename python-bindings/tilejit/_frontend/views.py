"""Views and pointers: the ways to reach memory."""

from typing import Any

from .._kernel import choose
from . import _builder
from .session import Refusal, builder
from .values import (
    Handle,
    Lowered,
    Operand,
    Operands,
    Shaped,
    Value,
    as_number,
    as_tuple,
    fixed_integer,
    lower,
    lower_all,
    lower_optional,
)


def _order_class(number: object) -> int:
    return fixed_integer(number, "an order class")


def _atomic_options(
    mask: object, order: str, scope: str, order_class: int
) -> tuple[Lowered | None, _builder.Order, _builder.Scope, int]:
    chosen = choose(_builder.Order, order), choose(_builder.Scope, scope)
    return lower_optional(mask), *chosen, _order_class(order_class)


def _check_subscript(key: object) -> tuple[Any, ...]:
    for part in as_tuple(key):
        if isinstance(part, slice) or part is None or part is Ellipsis:
            raise Refusal("a view takes an index for each axis; use load and store for a window")
        if (as_number(part) or 0) < 0:
            raise Refusal(f"the index {part} lies before the view; count from its shape instead")
    return as_tuple(key)


class View(Shaped):
    """A strided array in global memory. Reads outside it give a fill, and writes are dropped."""

    __slots__ = ()

    def load(
        self, offsets: Operands, shape: Operands, *, fill: float | None = None, order_class: int = 0
    ) -> Value:
        """The tile of `shape` whose first element is at `offsets`."""
        options = lower_optional(fill), _order_class(order_class)
        return Value(builder().load(self._handle, lower_all(offsets), lower_all(shape), options))

    def store(self, offsets: Operands, tile: Operand, *, order_class: int = 0) -> None:
        """Writes a tile, whose first element goes to `offsets`."""
        builder().store(self._handle, lower_all(offsets), lower(tile), (_order_class(order_class),))

    def gather(
        self,
        indices: Operands,
        *,
        mask: Operand | None = None,
        other: Operand | None = None,
        order_class: int = 0,
    ) -> Value:
        """Reads each element from its own place; `other` where it is masked off or outside."""
        options = lower_optional(mask), lower_optional(other), _order_class(order_class)
        return Value(builder().gather(self._handle, lower_all(indices), options))

    def scatter(
        self, indices: Operands, tile: Operand, *, mask: Operand | None = None, order_class: int = 0
    ) -> None:
        """Writes each element to its own place."""
        options = lower_optional(mask), _order_class(order_class)
        builder().scatter(self._handle, lower_all(indices), lower(tile), options)

    def atomic(
        self,
        kind: str,
        indices: Operands,
        tile: Operand,
        *,
        mask: Operand | None = None,
        order: str = "relaxed",
        scope: str = "device",
        order_class: int = 0,
    ) -> Value:
        """Applies "add", "min", "max", "and", "or", "xor" or "exchange"; gives the old values."""
        options = _atomic_options(mask, order, scope, order_class)
        chosen = choose(_builder.Atomic, kind)
        return Value(
            builder().atomic(chosen, self._handle, lower_all(indices), lower(tile), options)
        )

    def compare_and_swap(
        self,
        indices: Operands,
        expected: Operand,
        tile: Operand,
        *,
        mask: Operand | None = None,
        order: str = "relaxed",
        scope: str = "device",
        order_class: int = 0,
    ) -> Value:
        """Writes `tile` where memory holds the bits of `expected`, and gives the old values."""
        options = _atomic_options(mask, order, scope, order_class)
        places = lower_all(indices)
        return Value(
            builder().compare_and_swap(self._handle, places, lower(expected), lower(tile), options)
        )

    def __getitem__(self, key: Operands) -> Value:
        return self.gather(_check_subscript(key))

    def __setitem__(self, key: Operands, value: Operand) -> None:
        indices = _check_subscript(key)
        if (
            isinstance(value, Value)
            and value.ndim
            and not any(getattr(i, "ndim", 0) for i in indices)
        ):
            raise Refusal(f"one element cannot take {value!r}; use store to write a window")
        self.scatter(indices, value)


class Pointer(Handle):
    """An address, from which a kernel makes its own views."""

    __slots__ = ()

    def view(self, extents: Operands, strides: Operands, offset: Operand | None = None) -> View:
        """The view that starts `offset` elements from the pointer."""
        sizes, steps = lower_all(extents), lower_all(strides)
        return View(builder().make_view(self._handle, sizes, steps, lower_optional(offset)))
