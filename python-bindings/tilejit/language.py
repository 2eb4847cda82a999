"""The functions and types of a `@tilejit.kernel` function. Import it as `tl`.

Nothing here knows a rule about types: that is the C++ builder's job.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ._frontend import _builder
from ._frontend.expressions import unroll
from ._frontend.session import Refusal, builder, current
from ._frontend.types import (
    Constant,
    DType,
    bf16,
    e2m1,
    e2m3,
    e3m2,
    e4m3,
    e5m2,
    e8m0,
    f16,
    f32,
    f64,
    i1,
    i4,
    i8,
    i16,
    i32,
    i64,
    index,
    lower_dtype,
    pointer,
    scalar,
    tf32,
    u4,
    u8,
    u16,
    u32,
    u64,
    view,
)
from ._frontend.values import (
    Lowered,
    Operand,
    Operands,
    Value,
    apply,
    as_tuple,
    fixed_integer,
    lower,
    lower_all,
    lower_optional,
    lower_value,
    wrap_all,
)
from ._frontend.views import Pointer, View

__all__ = [
    "Constant", "DType", "Pointer", "Value", "View", "abs", "acos", "acosh", "add_carry", "all",
    "any", "asin", "asinh", "assume", "atan", "atan2", "atanh", "bf16", "block_count", "block_id",
    "cbrt", "ceil", "ceil_divide", "concat", "copysign", "cos", "cosh", "count_ones", "cumsum",
    "divide", "e2m1", "e2m3", "e3m2", "e4m3", "e5m2", "e8m0", "erf", "erfc", "exp", "exp2", "expm1",
    "f16", "f32", "f64", "floor", "fma", "full", "grid", "i1", "i4", "i8", "i16", "i32", "i64",
    "index", "inline_ptx", "insert", "iota", "is_finite", "is_inf", "is_nan", "leading_zeros",
    "log", "log1p", "log2", "log10", "max", "max_number", "maximum", "min", "min_number", "minimum",
    "mma", "mma_scaled", "multiply_high", "pack", "pointer", "pointer_at", "pow", "prod",
    "quotient", "reduce", "rem", "round_away", "round_even", "rsqrt", "scalar", "scan", "sin",
    "sinh", "slice", "sqrt", "sum", "tan", "tanh", "tf32", "trailing_zeros", "trunc", "u4", "u8",
    "u16", "u32", "u64", "unpack", "unroll", "view", "where", "workspace", "zeros",
]  # fmt: skip

# Blocks.


def grid(*sizes: Operand) -> None:
    """States the number of blocks along one to three axes, in terms of the parameters."""
    builder().grid(lower_all(sizes))


def block_id(axis: int) -> Value:
    """This block's position along one axis of the grid."""
    return Value(builder().block_id(_axis(axis)))


def block_count(axis: int) -> Value:
    """The size of the grid along one axis."""
    return Value(builder().block_count(_axis(axis)))


def assume(value: Operand, divisor: int) -> Value:
    """`value`, with the promise that it is a multiple of the power of two `divisor`."""
    return Value(builder().assume(lower(value), fixed_integer(divisor, "a divisor", bits=64)))


def pointer_at(address: Operand, dtype: DType) -> Pointer:
    """The pointer to an address in bytes. No launch checks the memory there."""
    return Pointer(builder().pointer_at(lower(address), lower_dtype(dtype)))


def workspace(shape: Sequence[int], dtype: DType) -> View:
    """Uninitialized global memory that only this block sees."""
    extents = [fixed_integer(n, "an extent of a workspace", bits=64) for n in as_tuple(shape)]
    return View(builder().workspace(lower_dtype(dtype), extents))


def _axis(axis: object) -> int:
    return fixed_integer(axis, "an axis")


# Making and rearranging tiles.


def full(shape: Operands, value: Operand, dtype: DType | None = None) -> Value:
    """`value`, broadcast to `shape`. The shape `()` gives a scalar."""
    lowered = None if dtype is None else lower_dtype(dtype)
    return Value(builder().full(lower_all(shape), lower(value), lowered))


def zeros(shape: Operands, dtype: DType = f32) -> Value:
    """A tile of zeros."""
    return full(shape, 0, dtype)


def iota(shape: Operands, axis: int = -1, dtype: DType = index) -> Value:
    """Each element's coordinate along `axis`."""
    return Value(builder().iota(lower_all(shape), _axis(axis), lower_dtype(dtype)))


def slice(tile: Value, offsets: Operands, shape: Operands) -> Value:
    """A window of a tile. The offsets are clamped so that it lies inside."""
    return Value(builder().slice(lower_value(tile), lower_all(offsets), lower_all(shape)))


def insert(tile: Value, offsets: Operands, window: Value) -> Value:
    """`tile` with one window replaced. The offsets are clamped as for `slice`."""
    return Value(builder().insert(lower_value(tile), lower_all(offsets), lower_value(window)))


def concat(tiles: Sequence[Value], axis: int, extent: Operand | None = None) -> Value:
    """Joins tiles. `extent` states the joined extent where it is a sum of unlike constants."""
    return Value(builder().concat(lower_all(tiles), _axis(axis), lower_optional(extent)))


def pack(tile: Value, axis: int = -1) -> Value:
    """The u8 tile that holds a tile of 4- or 6-bit elements, low bits first."""
    return Value(builder().pack(lower_value(tile), _axis(axis)))


def unpack(tile: Value, dtype: DType, axis: int = -1) -> Value:
    """The 4- or 6-bit elements that a tile of bytes holds."""
    return Value(builder().unpack(lower_value(tile), lower_dtype(dtype), _axis(axis)))


# Products.


def mma(
    lhs: Value, rhs: Value, acc: Operand | None = None, *, fast_accumulation: bool = False
) -> Value:
    """`lhs @ rhs + acc`, summed in the type of `acc`."""
    factors = lower_value(lhs), lower_value(rhs)
    return Value(builder().mma(*factors, lower_optional(acc), (bool(fast_accumulation),)))


def mma_scaled(
    lhs: Value,
    lhs_scale: Value | None,
    rhs: Value,
    rhs_scale: Value | None,
    acc: Operand | None = None,
) -> Value:
    """As `mma`, with a scale for each block of elements along K."""
    left, right = (None if s is None else lower_value(s) for s in (lhs_scale, rhs_scale))
    return Value(
        builder().mma_scaled(lower_value(lhs), left, lower_value(rhs), right, lower_optional(acc))
    )


# Reductions and scans.


class _Reduction(Protocol):
    def __call__(
        self, tile: Value, axis: int | None = None, *, keepdims: bool = False
    ) -> Value: ...


def _reduction(op: str, dtype: DType | None = None) -> _Reduction:
    def reduction(tile: Value, axis: int | None = None, *, keepdims: bool = False) -> Value:
        handle = lower_value(tile.to(dtype) if dtype else tile)
        for along in [_axis(axis)] if axis is not None else reversed(range(handle.rank)):
            handle = builder().reduce(_builder.Op[op], handle, along, (bool(keepdims),))
        return Value(handle)

    return reduction


sum = _reduction("add")
prod = _reduction("multiply")
min = _reduction("minimum")
max = _reduction("maximum")
any = _reduction("bitOr", i1)
all = _reduction("bitAnd", i1)


def cumsum(tile: Value, axis: int = -1, *, reverse: bool = False) -> Value:
    """The sum of each element and all before it."""
    return Value(builder().scan(_builder.Op.add, lower_value(tile), _axis(axis), (bool(reverse),)))


def _region(function: Callable[..., Any]) -> Callable[[list[_builder.Value]], list[Lowered]]:
    def run(handles: list[_builder.Value]) -> list[Lowered]:
        session = current()
        with session.region():
            results = session.call(function, wrap_all(handles), {})
        return lower_all(results)

    return run


def _like(given: object, handles: list[_builder.Value]) -> Any:
    return wrap_all(handles) if isinstance(given, tuple | list) else Value(handles[0])


def reduce(
    tiles: Operands,
    axis: int,
    identities: Operands,
    combine: Callable[..., Any],
    *,
    keepdims: bool = False,
) -> Any:
    """Combines along `axis` in any order. Gives a tuple if `tiles` is one.

    `combine` takes a left scalar for each tile and then a right one for each.
    """
    inputs, along, neutral = lower_all(tiles), _axis(axis), lower_all(identities)
    return _like(
        tiles, builder().reduce_with(inputs, along, neutral, _region(combine), (bool(keepdims),))
    )


def scan(
    tiles: Operands,
    axis: int,
    identities: Operands,
    combine: Callable[..., Any],
    *,
    reverse: bool = False,
) -> Any:
    """As `reduce`, but combines each element with all before it, and keeps their order."""
    inputs, along, neutral = lower_all(tiles), _axis(axis), lower_all(identities)
    return _like(
        tiles, builder().scan_with(inputs, along, neutral, _region(combine), (bool(reverse),))
    )


# Functions of each element.


def inline_ptx(
    text: str,
    inputs: Operands,
    dtypes: DType | Sequence[DType],
    reference: Callable[..., Any] | None = None,
) -> Any:
    """Applies PTX, in which $0, $1 and so on are the results and then the inputs.

    Gives a tuple if `dtypes` is one. The interpreter runs `reference` on scalars instead.
    """
    if not isinstance(text, str):
        raise Refusal(f"inline PTX must be a compile-time string, not {text!r}")
    results = [lower_dtype(dtype) for dtype in as_tuple(dtypes)]
    body = _region(reference) if reference else None
    return _like(dtypes, builder().inline_ptx(text, lower_all(inputs), results, body))


def where(condition: Operand, x: Operand, y: Operand) -> Value:
    """`x` where `condition` holds, and else `y`."""
    return apply("where", condition, x, y)


def fma(x: Operand, y: Operand, z: Operand) -> Value:
    """`x * y + z`, rounded once."""
    return apply("fma", x, y, z)


class _Unary(Protocol):
    def __call__(self, x: Operand, /, *, fast: bool = False) -> Value: ...


class _Binary(Protocol):
    def __call__(self, x: Operand, y: Operand, /, *, fast: bool = False) -> Value: ...


def _unary(op: str) -> _Unary:
    return lambda x, /, *, fast=False: apply(op, x, fast=fast)


def _binary(op: str) -> _Binary:
    return lambda x, y, /, *, fast=False: apply(op, x, y, fast=fast)


def ceil_divide(x: Operand, y: Operand, /) -> Any:
    """`x / y`, rounded up. Of two Python integers it is a Python integer."""
    return -(-x // y) if isinstance(x, int) and isinstance(y, int) else apply("ceilDivide", x, y)


divide = _binary("divide")
quotient = _binary("quotient")
rem = _binary("rem")
abs = _unary("abs")
minimum = _binary("minimum")
maximum = _binary("maximum")
min_number = _binary("minNumber")
max_number = _binary("maxNumber")
multiply_high = _binary("multiplyHigh")
add_carry = _binary("addCarry")
leading_zeros = _unary("leadingZeros")
trailing_zeros = _unary("trailingZeros")
count_ones = _unary("countOnes")
is_finite = _unary("isFinite")
is_inf = _unary("isInf")
is_nan = _unary("isNan")
copysign = _binary("copysign")
ceil = _unary("ceil")
floor = _unary("floor")
round_away = _unary("roundAway")
round_even = _unary("roundEven")
trunc = _unary("trunc")
sqrt = _unary("sqrt")
rsqrt = _unary("rsqrt")
cbrt = _unary("cbrt")
pow = _binary("pow")
exp = _unary("exp")
exp2 = _unary("exp2")
expm1 = _unary("expm1")
log = _unary("log")
log2 = _unary("log2")
log10 = _unary("log10")
log1p = _unary("log1p")
erf = _unary("erf")
erfc = _unary("erfc")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
asin = _unary("asin")
acos = _unary("acos")
atan = _unary("atan")
atan2 = _binary("atan2")
sinh = _unary("sinh")
cosh = _unary("cosh")
tanh = _unary("tanh")
asinh = _unary("asinh")
acosh = _unary("acosh")
atanh = _unary("atanh")
