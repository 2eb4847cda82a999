"""The functions and operators of `tilejit.language`, against NumPy."""

import ctypes
import itertools
import math
import operator

import ml_dtypes
import numpy as np
import pytest

import tilejit
import tilejit.language as tl

on_the_cpu = pytest.mark.parametrize("device", ["interp", "sim"])
rng = np.random.default_rng(0)


@tilejit.kernel
def with_tiles(x, y, out, *, function, shapes):
    tl.grid(1)
    tiles = [view.load([0] * view.ndim, shape) for view, shape in zip((x, y), shapes, strict=True)]
    out.store([0] * out.ndim, function(*tiles).to(out.dtype))


def compute(function, x, y, like, device):
    """`function` of two whole arrays, as an array like `like`."""
    out = np.zeros_like(like)
    with_tiles(x, y, out, function=function, shapes=(x.shape, y.shape), device=device)
    return out


def check(function, x, y, device, reference=None, rtol=0):
    expected = np.asarray((reference or function)(x, y))
    np.testing.assert_allclose(compute(function, x, y, expected, device), expected, rtol=rtol)


def check_each(pairs, x, y, device, rtol=0):
    """Many functions of vectors in one kernel, since each compilation takes a while."""
    ours, theirs = zip(*pairs, strict=True)
    check(
        lambda a, b: tl.concat([f(a, b).to(a.dtype)[None] for f in ours], 0),
        x,
        y,
        device,
        lambda a, b: np.stack([np.asarray(f(a, b)).astype(a.dtype) for f in theirs]),
        rtol,
    )


def of_first(function):
    return lambda x, _: function(x)


@on_the_cpu
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64])
def test_integer_operators(dtype, device):
    x = np.array([-100, -7, -1, 0, 6, 7, 127, 64]).astype(dtype)
    y = np.array([3, -2, 5, -1, -3, 7, -128, 2]).astype(dtype)
    names = ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lt", "le", "gt", "ge"]
    same = [getattr(operator, name) for name in [*names, "eq", "ne"]]
    same += [of_first(f) for f in (abs, operator.neg, operator.invert, operator.pos)]
    same += [lambda a, b: a >> (b & 7), lambda a, b: 3 << (b & 3), lambda a, b: 100 // b + a**2]
    bits = 8 * x.itemsize

    def exact(function):
        return lambda a, b: [function(int(p), int(q)) for p, q in zip(a, b, strict=True)]

    def unsigned(function):
        return exact(lambda p, _: function(p % 2**bits))

    pairs = [(f, f) for f in same] + [
        (tl.minimum, np.minimum),
        (tl.max_number, np.maximum),
        (tl.rem, np.fmod),
        (tl.quotient, lambda a, b: (a - np.fmod(a, b)) // b),
        (tl.ceil_divide, lambda a, b: a // b + (a % b != 0)),
        (tl.multiply_high, lambda a, b: np.array(exact(lambda p, q: p * q >> bits)(a, b), dtype)),
        (of_first(tl.count_ones), unsigned(int.bit_count)),
        (of_first(tl.leading_zeros), unsigned(lambda p: bits - p.bit_length())),
        (of_first(tl.trailing_zeros), unsigned(lambda p: ((p & -p or 2**bits) - 1).bit_length())),
    ]
    if x.dtype.kind == "u":
        pairs.append((tl.add_carry, lambda a, b: a + b < a))
    check_each(pairs, x, y, device)


@on_the_cpu
def test_floats_divide_as_in_python(device):
    pairs = [(1, 0.1), (-7.5, 2), (7.5, -2), (6, -3), (-6, 3), (0, -5), (-1, math.inf), (0.3, 0.1)]
    x, y = np.array(pairs).T.copy()
    for function in (operator.floordiv, operator.mod):
        expected = np.array([function(float(a), float(b)) for a, b in pairs])
        assert compute(function, x, y, expected, device).tobytes() == expected.tobytes()


@on_the_cpu
def test_float_functions(device):
    x = np.array([0.125, 0.3, 0.5, 0.9], np.float32)
    y = np.array([-2.5, 1.5, 0.5, -0.75], np.float32)
    names = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p erf erfc sin cos tan asin acos atan sinh"
    pairs = [
        (of_first(getattr(tl, name)), of_first(np.vectorize(getattr(math, name))))
        for name in [*names.split(), "cosh", "tanh", "asinh", "atanh"]
    ]
    for name, reference in [("ceil", np.ceil), ("floor", np.floor), ("trunc", np.trunc)]:
        pairs.append((lambda _, b, name=name: getattr(tl, name)(b), lambda _, b, f=reference: f(b)))
    pairs += [
        (lambda a, b: tl.acosh(1 + a), lambda a, b: np.arccosh(1 + a)),
        (lambda a, b: tl.rsqrt(a, fast=True), lambda a, b: a**-0.5),
        (lambda a, b: tl.round_even(b), lambda a, b: np.rint(b)),
        (lambda a, b: tl.round_away(b), lambda a, b: [-3, 2, 1, -1]),
        (lambda a, b: tl.fma(a, b, 2), lambda a, b: a * b + 2),
        (lambda a, b: tl.divide(a, tl.abs(b), fast=True), lambda a, b: a / abs(b)),
        (lambda a, b: a**b + 2**a + b**2, lambda a, b: a**b + 2**a + b**2),
        (lambda a, b: np.float32(2) * a / b, lambda a, b: 2 * a / b),
        (tl.atan2, np.arctan2),
        (tl.copysign, np.copysign),
    ]
    check_each(pairs, x, y, device, rtol=1e-5)


@on_the_cpu
def test_nans_and_infinities(device):
    x, y = np.array([[np.nan, 1, np.inf, 0], [2, np.nan, 3, 0]], np.float32)
    pairs = [(tl.maximum, np.maximum), (tl.min_number, np.fmin), (operator.ne, operator.ne)]
    pairs += [(of_first(tl.is_nan), of_first(np.isnan)), (of_first(tl.is_inf), of_first(np.isinf))]
    pairs += [(of_first(tl.is_finite), of_first(np.isfinite)), (operator.ge, operator.ge)]
    check_each([*pairs, (lambda a, _: a.to(tl.i1), lambda a, _: a != 0)], x, y, device)


@on_the_cpu
def test_conversions_follow_the_sign(device):
    x, y = np.array([200, 1, 255], np.uint8), np.array([-1.75, 0.5, 3e9], np.float32)
    pairs = [
        (lambda a, b: b.to(tl.f64) + a, lambda a, b: b.astype(np.float64) + a),
        (lambda a, b: a.to(tl.i8).to(tl.index), lambda a, b: a.astype(np.int8).astype(np.int64)),
        (lambda a, b: abs(b).to(tl.u32), lambda a, b: abs(b).astype(np.uint32)),
        (lambda a, b: b.bitcast(tl.u32) >> 31, lambda a, b: b.view(np.uint32) >> 31),
        (lambda a, b: b.to(tl.bf16).to(tl.f32), lambda a, b: b.astype(ml_dtypes.bfloat16) + 0 * b),
    ]
    for function, reference in pairs:
        check(function, x, y, device, reference)


@on_the_cpu
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x * y[:, None] + x[0],
        lambda x, y: x[1:-1, :4] + x[-2:, 2:] + x[np.int64(-1), 3],
        lambda x, y: x[..., 5][None, :, None] + x[None, 1:100, None, 0].reshape((1, 1, 3)),
        lambda x, y: x.T + x.reshape((2, 3, 4)).transpose((1, 0, 2)).reshape((6, 4)),
    ],
)
def test_indexing_and_broadcasting(function, device):
    check(function, np.arange(24).reshape(4, 6), np.arange(4) - 2, device)


@on_the_cpu
def test_windows_of_named_extents_and_at_run_time_offsets(device):
    @tilejit.kernel
    def rotate(x, at, y, *, N: tl.Constant = 4):
        tl.grid(1)
        tile = x.load(0, N)
        half = tile.shape[0] // 2
        turned = tl.concat([-tile[half:], tile[:half]], 0)
        y.store((0, 0), turned)
        y.store((1, 0), tl.insert(turned, at, tl.slice(tile, at + 1, 2)) + tile[at] * tile[-1])
        y.store((2, 0), tl.concat([tile[-2:], tile[1:3]], 0))

    y = np.zeros((3, 6), np.int64)
    rotate(np.arange(1, 7), 1, y, N=6, device=device)
    assert y.tolist() == [[-4, -5, -6, 1, 2, 3], [8, 15, 16, 13, 14, 15], [5, 6, 2, 3, 0, 0]]
    with pytest.raises(tilejit.Error, match="N / 2 is not a whole number with N = 5"):
        rotate(np.arange(5), 1, y, N=5, device=device)


@on_the_cpu
def test_reductions_and_scans(device):
    x = rng.integers(-3, 4, (5, 6))

    def all_of_them(m, x):
        columns = m.sum(x, 0) + m.min(x, -2) * 10 + m.prod(x, 0) * 100 + m.all(x > -3, 0) * x
        return columns + m.max(x, 1, keepdims=True) + m.sum(x) + m.cumsum(x, 1) + m.any(x > 2) * x

    check(lambda a, _: all_of_them(tl, a), x, x, device, lambda a, _: all_of_them(np, a))


@on_the_cpu
def test_combiners_may_branch_and_take_several_tiles(device):
    def keep_larger(left, left_at, right, right_at):
        if left > right or (left == right and left_at < right_at):
            return left, left_at
        return right, right_at

    def argmax(x, _):
        return tl.reduce((x, tl.iota(x.shape[1])), 1, (-math.inf, 2**62), keep_larger)[1]

    def recurrence(a, b):
        return tl.scan((a, b), 1, (1, 0), lambda a0, b0, a1, b1: (a0 * a1, b0 * a1 + b1))[1]

    def recurrence_in_numpy(a, b):
        steps = itertools.accumulate(
            zip(a.T, b.T, strict=True), lambda h, s: h * s[0] + s[1], initial=0
        )
        return np.array(list(steps)[1:]).T

    x, y = rng.integers(-2, 3, (2, 3, 9)).astype(np.float32)
    check(argmax, x, y, device, lambda a, _: a.argmax(1))
    check(recurrence, x, y, device, recurrence_in_numpy)
    check(
        lambda a, _: tl.scan(a, 0, -math.inf, max, reverse=True),
        *(x, y, device),
        lambda a, _: np.maximum.accumulate(a[::-1])[::-1],
    )


@on_the_cpu
def test_inline_ptx(device):
    def sum_and_difference(x, y):
        text = "add.s32 $0, $2, $3; sub.s32 $1, $2, $3;"
        both = tl.inline_ptx(text, (x, y), (tl.i32, tl.i32), lambda a, b: (a + b, a - b))
        return tl.inline_ptx("abs.s32 $0, $1;", both[0] * both[1], tl.i32, abs)

    x, y = np.arange(8, dtype=np.int32).reshape(2, 4)
    check(sum_and_difference, x, y, device, lambda a, b: abs(a * a - b * b))


@on_the_cpu
def test_gathers_scatters_and_atomics(device):
    @tilejit.kernel
    def histogram(labels, weights, counts, largest, lock):
        tl.grid(tl.ceil_divide(labels.shape[0], 16))
        at = tl.assume(tl.block_id(0) * 16, 16) + tl.iota(16)
        label, inside = labels[at], at < labels.shape[0]
        counts.atomic("add", label, weights.gather(label, mask=label != 3, other=9), mask=inside)
        largest.atomic("max", label, at.to(tl.u32) << 26, mask=inside, scope="system")
        if lock.compare_and_swap((), 0, tl.block_count(0).to(tl.i32), order="acq_rel") == 0:
            counts.scatter(tl.iota(2) + 200, -1, mask=tl.iota(2) == 1, order_class=1)

    labels, weights = rng.integers(0, 200, 50).astype(np.uint8), rng.integers(0, 5, 200)
    labels[7] = 3
    counts, largest, lock = (
        np.zeros(202, np.int64),
        np.zeros(200, np.uint32),
        np.zeros((), np.int32),
    )
    histogram(labels, weights, counts, largest, lock, device=device)
    weights[3], expected = 9, np.zeros_like(largest)
    np.maximum.at(expected, labels, np.arange(50, dtype=np.uint32) << 26)
    assert counts.tolist() == [*np.bincount(labels, weights[labels], 200), 0, -1]
    np.testing.assert_array_equal(largest, expected)
    assert lock == 4


@on_the_cpu
def test_pointers_and_workspaces(device):
    @tilejit.kernel
    def transpose(source: tl.Pointer, n: tl.i32, out):
        tl.grid(1)
        scratch = tl.workspace((4, 4), source.dtype)
        scratch.store((0, 0), source.view((n, n), (1, n), offset=1).load((0, 0), (4, 4), fill=-1))
        out.store((0, 0), scratch.load((0, 0), (4, 4)))

    out = np.zeros((2, 4), np.float32)
    transpose(np.arange(10, dtype=np.float32), 3, out, device=device)
    assert out.tolist() == [[1, 4, 7, -1], [2, 5, 8, -1]]


@on_the_cpu
def test_memory_at_an_address_may_be_that_of_an_argument(device):
    @tilejit.kernel
    def reverse_twice(x, address: tl.i64):
        tl.grid(1)
        backwards = tl.pointer_at(address, x.dtype).view((256,), (-1,), offset=255)
        x.store(0, backwards.load(0, 256) + 1)
        x.store(0, backwards.load(0, 256) * 2)

    x = np.arange(256, dtype=np.int32)
    reverse_twice(x, x.ctypes.data, device=device)
    assert (x == (np.arange(256) + 1) * 2).all()


@on_the_cpu
def test_print_and_assert(device, capfd):
    @tilejit.kernel
    def report(x, limit):
        tl.grid(1)
        tile = x.load(0, 3)
        print("{braces}", tile, (limit, "b"), f"sum={tl.sum(tile)} of {1.5:.2f}", sep="; ", end="!")
        print()
        assert tile < limit

    report(np.array([1, 2, 200], np.uint8), 201, device=device)
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "{braces}; [1, 2, 200]; (201, b); sum=203 of 1.50!\n"
    with pytest.raises(tilejit.Error, match="tile < limit") as failure:
        report(np.array([1, 2, 200], np.uint8), 200, device=device)
    assert f"operations.py:{report.__wrapped__.__code__.co_firstlineno + 6}" in str(failure.value)


# Narrow types and products.

NARROW = [tl.e4m3, tl.e5m2, tl.e3m2, tl.e2m3, tl.e2m1]
PRODUCTS = [(t, t, tl.f32) for t in (tl.f16, tl.bf16, tl.tf32, tl.f32)]
PRODUCTS += [(tl.f16,) * 3, (tl.f64,) * 3, (tl.i8, tl.i8, tl.i32), (tl.i4, tl.i4, tl.i32)]
PRODUCTS += itertools.product(NARROW, NARROW, (tl.f16, tl.f32))
SCALED = [(t, tl.e8m0, 32) for t in NARROW] + [(tl.e2m1, tl.e8m0, 16), (tl.e2m1, tl.e4m3, 16)]
SCALED += [(tl.e4m3, tl.f32, 128), (tl.e5m2, tl.f32, 128), (tl.f16, None, 1), (tl.bf16, None, 1)]


def sample(cases, device):
    """Everything on the interpreter, and a spread on the simulator, which compiles each."""
    return cases if device == "interp" else cases[::7]


@on_the_cpu
def test_every_product(device):
    x = rng.integers(-3, 4, (16, 64)).astype(np.float32)
    y = rng.integers(-3, 4, (64, 8)).astype(np.float32)
    for left, right, total in sample(PRODUCTS, device):

        def product(a, b, types=(left, right, total)):
            return tl.mma(a.to(types[0]), b.to(types[1]), tl.full((), 1, types[2]))

        check(product, x, y, device, lambda a, b: a @ b + 1)


@on_the_cpu
def test_every_scaled_product(device):
    x = rng.integers(-3, 4, (16, 128)).astype(np.float32)
    y = rng.integers(-3, 4, (128, 8)).astype(np.float32)
    pairs = [(p, q) for p in SCALED for q in SCALED if p[1] or q[1]]
    for left, right in sample(pairs, device):

        def product(a, b, left=left, right=right):
            a_scale = left[1] and tl.full((16, 128 // left[2]), 2, left[1])
            b_scale = right[1] and tl.full((128 // right[2], 8), 0.25, right[1])
            return tl.mma_scaled(a.to(left[0]), a_scale, b.to(right[0]), b_scale)

        factor = (2 if left[1] else 1) * (0.25 if right[1] else 1)
        check(product, x, y, device, lambda a, b, factor=factor: a @ b * factor)


@on_the_cpu
def test_packed_views_and_rounding(device):
    @tilejit.kernel
    def requantize(packed: tl.view(tl.e2m1, 2), raw: tl.Pointer, rounded, out):
        tl.grid(1)
        values = packed.load((0, 0), (2, 8)).to(tl.f32)
        again = tl.unpack(raw.view((2, 4), (4, 1)).load((0, 0), (2, 4)), tl.e2m1)
        rounded.store((0, 0), (values * 1.1).to(tl.e4m3, "toward_zero"))
        out.store((0, 0), tl.pack((-again.to(tl.f16)).to(tl.e2m1)))

    values = np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).reshape(2, 8)
    packed = tilejit.pack(values)
    rounded, out = np.zeros((2, 8), ml_dtypes.float8_e4m3fn), np.zeros_like(packed)
    requantize(packed, packed, rounded, out, device=device)
    assert rounded[0].astype(float).tolist() == [0, 0.5, 1, 1.625, 2, 3.25, 4, 6.5]
    np.testing.assert_array_equal(out, packed ^ 0x88)
