"""Work before, between and after products."""

import numpy as np
import pytest

from arrays import ints, normal, operands, poison
from harness import assert_same, assert_uses, example, product, run, tiles
from programs import LOAD_A, LOAD_B, MMA, STORE, kernel, loop, tile
from targets import PIPELINE, TARGETS, TENSOR_CORES

EXTENTS = 72, 136, 104


@pytest.mark.targets(*TARGETS)
@pytest.mark.parametrize("extents", [(32, 64, 64), (31, 63, 65), (70, 136, 72)], ids=str)
def test_storing_an_accumulator_and_its_silu(device, extents):
    x, w, c = operands(*extents, out="f32")
    # Keeps exp() far from overflow, where a small error would have a large effect.
    x.values[...] = x.wide / 16
    y = poison("f32", *c.shape)
    _, _, linear, activated = run(device, example("gemm_silu"), x, w, c, y, ulps=8)
    expected = product(x.wide, w.wide)
    assert_same(linear, expected)
    assert_same(activated, expected / (1 + np.exp(-expected)), ulps=8)


@pytest.mark.parametrize(
    ("tile", "extents"),
    [
        ((64, 32, 32), (320, 152, 72)),
        ((128, 256, 64), (384, 512, 16)),
        ((64, 32, 32), (131, 99, 33)),
    ],
    ids=str,
)
def test_beta_with_many_tiles_for_each_block(device, tile, extents):
    a, b, _ = operands(*extents)
    c = ints("bf16", *extents[:2], seed=3)
    settings = tiles(*tile, persistent=1)
    for alpha, beta in [(1.0, 1.0), (2.0, 0.0)]:
        result = run(device, example("gemm_beta"), a, b, c, alpha, beta, settings=settings)[2]
        assert_same(result, alpha * product(a.wide, b.wide) + beta * c.wide)


@pytest.mark.parametrize("scaled", ["a", "b", "ab"])
def test_operands_scaled_before_the_product(device, scaled):
    body = [LOAD_A, LOAD_B]
    for x in "ab":
        factor = f"%factor_{x} = tile.splat %factor : !{x.upper()}"
        body += [factor, f"%{x}_scaled = arith.mulf %{x}_tile, %factor_{x} : !{x.upper()}"]
    lhs, rhs = (f"%{x}_scaled" if x in scaled else f"%{x}_tile" for x in "ab")
    body += [f"%next = tile.mma {lhs}, {rhs}, %sum : !A, !B -> !Sum"]
    source = kernel(loop(*body), STORE, more="%factor: bf16")
    a, b, c = operands(*EXTENTS, out="f32")
    assert_same(run(device, source, a, b, c, 3.0)[2], 3 ** len(scaled) * product(a.wide, b.wide))
    assert_uses([TENSOR_CORES], device, source, a, b, c, 3.0)


@pytest.mark.parametrize(("type", "convert"), [("i8", "arith.sitofp"), ("f32", "arith.truncf")])
@pytest.mark.parametrize("which", "ab")
def test_an_operand_converted_before_the_product(device, which, type, convert):
    a, b, c = operands(72, 144, 112, out="f32")
    view = f"!tile.view<?x?x{type}>"
    if which == "a":
        x, at, stored = ints(type, *a.shape), "%row, %kk", tile(type, "BM", "BK")
        other, expected = LOAD_B, product(x.wide, b.wide)
    else:
        x, at, stored = ints(type, *b.shape), "%kk, %col", tile(type, "BK", "BN")
        other, expected = LOAD_A, product(a.wide, x.wide)
    body = loop(
        f"%stored = tile.load %x[{at}] : {view} -> {stored}",
        f"%{which}_tile = {convert} %stored : {stored} to !{which.upper()}",
        other,
        MMA,
    )
    assert_same(run(device, kernel(body, STORE, more=f"%x: {view}"), a, b, c, x)[2], expected)


@pytest.mark.parametrize("orders", ["CC", "FF"])
def test_operands_transposed_after_loading(device, orders):
    a_t, b_t = tile("bf16", "BK", "BM"), tile("bf16", "BN", "BK")
    body = loop(
        f"%x = tile.load %a[%kk, %row] : !In -> {a_t}",
        f"%y = tile.load %b[%col, %kk] : !In -> {b_t}",
        f"%a_tile = tile.transpose %x [1, 0] : {a_t} -> !A",
        f"%b_tile = tile.transpose %y [1, 0] : {b_t} -> !B",
        MMA,
        end="%depth",
    )
    source = kernel("%depth = tile.extent %a, 0 : !In", body, STORE)
    m, n, k = EXTENTS
    a, b = ints("bf16", k, m, order=orders[0]), ints("bf16", n, k, order=orders[1])
    assert_same(run(device, source, a, b, poison("f32", m, n))[2], product(a.wide.T, b.wide.T))


def test_a_result_stored_both_ways_round(device):
    flipped = tile("f32", "BN", "BM")
    source = kernel(
        loop(),
        STORE,
        f"%flipped = tile.transpose %product [1, 0] : !Sum -> {flipped}",
        f"tile.store %flipped, %d[%col, %row] : {flipped} -> !Out",
        more="%d: !Out",
    )
    a, b, c = operands(*EXTENTS, out="f32")
    d = poison("f32", *reversed(c.shape))
    *_, result, transposed = run(device, source, a, b, c, d, settings=tiles(64, 48, 32))
    assert_same(result, product(a.wide, b.wide))
    assert_same(transposed, result.T)


@pytest.mark.parametrize("start_from_bias", [False, True], ids=["after", "before"])
@pytest.mark.parametrize("axis", [0, 1], ids=["per_row", "per_column"])
def test_bias_along_either_axis(device, axis, start_from_bias):
    a, b, c = operands(*EXTENTS, out="f32")
    if axis == 0:
        bias, view = ints("f32", c.shape[0], 1), "!Out"
        at, line = "%row, %c0", tile("f32", "BM", 1)
    else:
        bias, view = ints("f32", c.shape[1]), "!tile.view<?xf32>"
        at, line = "%col", tile("f32", "BN")
    spread = f"""%line = tile.load %bias[{at}] : {view} -> {line}
                 %spread = tile.broadcast %line : {line} -> !Sum"""
    if start_from_bias:
        lines = [spread, loop(start="%spread")]
    else:
        lines = [loop(result="%plain"), spread, "%product = arith.addf %plain, %spread : !Sum"]
    source = kernel(*lines, STORE, more=f"%bias: {view}")
    assert_same(run(device, source, a, b, c, bias)[2], product(a.wide, b.wide) + bias.wide)
    assert_uses(PIPELINE, device, source, a, b, c, bias)


def test_two_products_in_one_loop(device):
    body = f"""
      %up, %gate = scf.for %kk = %c0 to %k step %bk
          iter_args(%sum = %zeros, %gate_sum = %zeros) -> (!Sum, !Sum) {{
        {LOAD_A}
        {LOAD_B}
        %g_tile = tile.load %g[%kk, %col] : !In -> !B
        {MMA}
        %gate_next = tile.mma %a_tile, %g_tile, %gate_sum : !A, !B -> !Sum
        scf.yield %next, %gate_next : !Sum, !Sum
      }}
      %open = arith.maximumf %gate, %zeros : !Sum
      %product = arith.mulf %up, %open : !Sum"""
    source, settings = kernel(body, STORE, more="%g: !In"), tiles(128, 64, 32)
    a, b, c = operands(*EXTENTS, out="f32")
    g = ints("bf16", *b.shape, seed=3)
    result = run(device, source, a, b, c, g, settings=settings)[2]
    assert_same(result, product(a.wide, b.wide) * np.maximum(product(a.wide, g.wide), 0))
    assert_uses(PIPELINE, device, source, a, b, c, g, settings=settings)


@pytest.mark.parametrize("block", [(64, 64, 32), (128, 40, 48)], ids=str)
def test_a_product_that_feeds_a_second_one(device, block):
    """(Q K) V, as in attention. Entries of -1 to 1 keep Q K exact in bf16."""
    q, keys, scores = tile("bf16", "BM", 32), tile("bf16", 32, "BK"), tile("f32", "BM", "BK")
    source = kernel(
        "%length = tile.extent %b, 0 : !In",
        f"%q = tile.load %a[%row, %c0] : !In -> {q}",
        f"%no_scores = tile.splat %zero : {scores}",
        loop(
            f"%key = tile.load %keys[%c0, %kk] : !In -> {keys}",
            f"%scores = tile.mma %q, %key, %no_scores : {q}, {keys} -> {scores}",
            f"%a_tile = arith.truncf %scores : {scores} to !A",
            LOAD_B,
            MMA,
            end="%length",
        ),
        STORE,
        more="%keys: !In",
    )
    q, k = ints("bf16", 136, 32, limit=1), ints("bf16", 32, 104, limit=1, order="F")
    v, out = ints("bf16", 104, 72), poison("f32", 136, 72)
    result = run(device, source, q, v, out, k, settings=tiles(*block))[2]
    assert_same(result, product(q.wide @ k.wide, v.wide))


def test_an_accumulator_rescaled_on_every_trip(device):
    body = loop(
        "%doubled = arith.addf %sum, %sum : !Sum",
        LOAD_A,
        LOAD_B,
        "%next = tile.mma %a_tile, %b_tile, %doubled : !A, !B -> !Sum",
    )
    a, b, c = operands(72, 136, 128, out="f32")
    weights = np.repeat([8, 4, 2, 1], 32)
    assert_same(run(device, kernel(body, STORE), a, b, c)[2], product(a.wide * weights, b.wide))


def test_a_product_outside_any_loop(device):
    source = kernel(
        "%a_tile = tile.load %a[%row, %c0] : !In -> !A",
        "%b_tile = tile.load %b[%c0, %col] : !In -> !B",
        "%product = tile.mma %a_tile, %b_tile, %zeros : !A, !B -> !Sum",
        STORE,
    )
    a, b, c = operands(72, 136, 32, out="f32")
    assert_same(run(device, source, a, b, c)[2], product(a.wide, b.wide))


def test_a_batch_of_products(device):
    source = """
      !In = !tile.view<?x?x?xbf16>
      !A = tensor<64x32xbf16>
      !B = tensor<32x48xbf16>
      !Sum = tensor<64x48xf32>
      tile.kernel @batched(%a: !In, %b: !In, %c: !tile.view<?x?x?xf32>) {
        %c0 = arith.constant 0 : index
        %bm = arith.constant 64 : index
        %bn = arith.constant 48 : index
        %bk = arith.constant 32 : index
        %i = tile.block_id 0
        %j = tile.block_id 1
        %batch = tile.block_id 2
        %row = arith.muli %i, %bm : index
        %col = arith.muli %j, %bn : index
        %k = tile.extent %a, 2 : !In
        %zeros = arith.constant dense<0.0> : !Sum
        %product = scf.for %kk = %c0 to %k step %bk iter_args(%sum = %zeros) -> !Sum {
          %a_tile = tile.load %a[%batch, %row, %kk] : !In -> !A
          %b_tile = tile.load %b[%batch, %kk, %col] : !In -> !B
          %next = tile.mma %a_tile, %b_tile, %sum : !A, !B -> !Sum
          scf.yield %next : !Sum
        }
        tile.store %product, %c[%batch, %row, %col] : !Sum -> !tile.view<?x?x?xf32>
      }"""
    a, b, c = ints("bf16", 3, 72, 40), ints("bf16", 3, 40, 56), poison("f32", 3, 72, 56)
    assert_same(run(device, source, a, b, c, grid=(2, 2, 3))[2], product(a.wide, b.wide))
    assert_uses(PIPELINE, device, source, a, b, c)


def silu(x):
    return x / (1 + np.exp(-x))


@pytest.mark.parametrize("name", ["linear_silu", "linear_gated"])
def test_activated_linear_layers(device, name):
    x, w = normal("bf16", 136, 72, seed=1), normal("bf16", 72, 200, seed=2)
    third = normal("bf16", *([200] if name == "linear_silu" else [72, 200]), seed=3)
    y, settings = poison("bf16", 136, 200), tiles(64, 64, 32)
    result = run(device, example(name), x, w, third, y, settings=settings, unordered=["y"])[3]
    sums = x.wide @ w.wide
    expected = (
        silu(sums + third.wide) if name == "linear_silu" else silu(sums) * (x.wide @ third.wide)
    )
    np.testing.assert_allclose(result.astype(float), expected, rtol=2**-7, atol=2**-10)
