"""Products into tensor memory: chains of them, their operands' roles, and pairs of blocks."""

import re

import numpy as np
import pytest

import programs
import tilejit
from arrays import array, ints, operands, poison
from harness import assert_same, check_product, example, get_kernel, product, run, tiles, variant

pytestmark = pytest.mark.targets("sm_10x")

GEMM = example("gemm")
PAIRED = r"tcgen05\.mma\.cta_group::2"

TYPES = """
!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>
!Half = tensor<32x32xf16>
!Sum = tensor<32x32xf32>
"""


def kernel(body, parameters=""):
    return f"""{TYPES}
tile.kernel @k(%x: !View, %y: !View, %out: !Out{parameters}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  tile.grid %c1
  %zeros = arith.constant dense<0.0> : !Sum
  {body}
  tile.store %result, %out[%c0, %c0] : !Sum -> !Out
}}"""


def assert_text(device, source, arguments, present, absent=None, settings=None):
    if device.kind == "interp":
        return
    compiled = variant(device, source, arguments, settings)
    assert re.search(present, compiled.text + "\n".join(compiled.remarks)), compiled.remarks
    assert not absent or not re.search(absent, compiled.text)


@pytest.mark.parametrize(
    "tile", [(5, 7, 9), (64, 8, 16), (130, 104, 32), (128, 264, 16), (128, 384, 16), (384, 48, 16)]
)
@pytest.mark.parametrize("orders", ["CCC", "FFC"])
def test_any_shape_is_padded_to_whole_instructions(device, tile, orders):
    arguments = operands(tile[0] + 9, 2 * tile[1] + 8, 40, orders=orders)
    check_product(device, GEMM, *arguments, settings=tiles(*tile))
    assert_text(device, GEMM, arguments, "tcgen05.mma", "mma.sync", tiles(*tile))


@pytest.mark.parametrize("orders", ["CCC", "CFC", "FCC", "FFF"])
@pytest.mark.parametrize(("n", "k", "stages"), [(32, 0, 2), (96, 40, 1), (256, 136, 3)])
def test_a_tile_of_256_rows_is_shared_by_two_blocks(device, orders, n, k, stages):
    arguments = operands(600, n + 24, k, orders=orders)
    settings = tiles(256, n, 32, stages=stages)
    check_product(device, GEMM, *arguments, settings=settings)
    assert_text(device, GEMM, arguments, PAIRED, "cta_group::1", settings)


def test_a_pair_updates_its_output_in_place(device):
    a, b, c = *operands(520, 72, 64)[:2], ints("bf16", 520, 72, seed=3)
    source, settings = example("gemm_beta"), tiles(256, 64, 32)
    result = run(device, source, a, b, c, 2.0, 1.0, settings=settings)[2]
    assert_same(result, 2 * product(a.wide, b.wide) + c.wide)
    assert_text(device, source, (a, b, c, 2.0, 1.0), PAIRED, settings=settings)


def test_one_block_takes_a_tall_tile_that_two_cannot_share(device):
    arguments = operands(300, 48, 32)
    check_product(device, GEMM, *arguments, settings=tiles(256, 24, 32))
    assert_text(device, GEMM, arguments, "cannot share a tile", PAIRED, tiles(256, 24, 32))
    if device.kind == "sim":
        with pytest.raises(
            tilejit.Error, match="two blocks cannot share a tile, because a product"
        ):
            get_kernel(GEMM, device, tiles(256, 24, 32, cluster=2)).compile()


@pytest.mark.parametrize(("outer", "inner"), [(0, 2), (2, 0), (1, 1), (3, 2)])
def test_a_sum_runs_through_nested_loops_from_its_initial_value(device, outer, inner):
    source = kernel(
        """
  %initial = tile.load %out[%c0, %c0] : !Out -> !Sum
  %result = scf.for %i = %c0 to %outer step %c1 iter_args(%s = %initial) -> !Sum {
    %k = arith.muli %i, %c32 : index
    %a = tile.load %x[%c0, %k] : !View -> !Half
    %t = scf.for %j = %c0 to %inner step %c1 iter_args(%u = %s) -> !Sum {
      %l = arith.muli %j, %c32 : index
      %b = tile.load %y[%l, %c0] : !View -> !Half
      %v = tile.mma %a, %b, %u : !Half, !Half -> !Sum
      scf.yield %v : !Sum
    }
    scf.yield %t : !Sum
  }""",
        ", %outer: index, %inner: index",
    )
    x, y, out = ints("f16", 32, 96, seed=1), ints("f16", 64, 32, seed=2), ints("f32", 32, 32)
    left = x.wide.reshape(32, 3, 32)[:, :outer].sum(1)
    right = y.wide.reshape(2, 32, 32)[:inner].sum(0)
    assert_same(run(device, source, x, y, out, outer, inner)[2], out.wide + left @ right)
    assert_text(device, source, (x, y, out, outer, inner), "tcgen05.mma", "mma.sync")


def test_a_sum_becomes_the_next_operand_and_is_rescaled_between_trips(device):
    source = kernel("""
  %c96 = arith.constant 96 : index
  %a = tile.load %x[%c0, %c0] : !View -> !Half
  %result = scf.for %k = %c0 to %c96 step %c32 iter_args(%s = %zeros) -> !Sum {
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %scores = tile.mma %a, %b, %zeros : !Half, !Half -> !Sum
    %p = arith.truncf %scores : !Sum to !Half
    %doubled = arith.addf %s, %s : !Sum
    %next = tile.mma %p, %b, %doubled : !Half, !Half -> !Sum
    scf.yield %next : !Sum
  }""")
    arguments = ints("f16", 32, 32, seed=1), ints("f16", 96, 32, seed=2), poison("f32", 32, 32)
    expected = np.zeros((32, 32))
    for b in arguments[1].wide.reshape(3, 32, 32):
        expected = 2 * expected + arguments[0].wide @ b @ b
    assert_same(run(device, source, *arguments)[2], expected)
    assert_text(device, source, arguments, "tcgen05.mma", "mma.sync")


def test_gathered_rows_arrive_beside_a_tensor_copy(device):
    source = kernel(
        """
  %c64 = arith.constant 64 : index
  %picks = tile.load %rows[%c0, %c0] : !tile.view<?x?xi32> -> tensor<32x1xi32>
  %all = tile.broadcast %picks : tensor<32x1xi32> -> tensor<32x32xi32>
  %across = tile.iota 1 : tensor<32x32xindex>
  %result = scf.for %k = %c0 to %c64 step %c32 iter_args(%s = %zeros) -> !Sum {
    %ks = tile.splat %k : tensor<32x32xindex>
    %columns = arith.addi %across, %ks : tensor<32x32xindex>
    %a = tile.gather %x[%all, %columns] : !View[tensor<32x32xi32>, tensor<32x32xindex>] -> !Half
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %next = tile.mma %a, %b, %s : !Half, !Half -> !Sum
    scf.yield %next : !Sum
  }""",
        ", %rows: !tile.view<?x?xi32>",
    )
    rows = np.arange(32) * 7 % 50
    x, y = ints("f16", 50, 64, seed=1), ints("f16", 64, 32, seed=2)
    arguments = x, y, poison("f32", 32, 32), array("i32", rows[:, None])
    assert_same(run(device, source, *arguments)[2], product(x.wide[rows], y.wide))
    assert_text(device, source, arguments, r"cp\.async\.bulk\.tensor", "mma.sync")


def test_a_product_in_a_while_loop_falls_back_with_a_remark(device):
    source = kernel("""
  %c64 = arith.constant 64 : index
  %end, %result = scf.while (%k = %c0, %s = %zeros) : (index, !Sum) -> (index, !Sum) {
    %more = arith.cmpi slt, %k, %c64 : index
    scf.condition(%more) %k, %s : index, !Sum
  } do {
  ^bb0(%k: index, %s: !Sum):
    %a = tile.load %x[%c0, %k] : !View -> !Half
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %next = tile.mma %a, %b, %s : !Half, !Half -> !Sum
    %after = arith.addi %k, %c32 : index
    scf.yield %after, %next : index, !Sum
  }""")
    arguments = operands(32, 32, 64, type="f16", out="f32")
    check_product(device, source, *arguments)
    assert_text(device, source, arguments, "tensor memory is not used", "tcgen05")


@pytest.mark.targets("sm_10x", "sm_12x")
@pytest.mark.parametrize("seed", range(3))
def test_claimed_blocks_each_run_once(device, seed):
    device, settings = device._replace(seed=seed), tiles(32, 32, 32, launch_control=1)
    a, b, c = *operands(130, 104, 40)[:2], ints("bf16", 130, 104, seed=3)
    source = example("gemm_beta")
    result = run(device, source, a, b, c, 1.0, 1.0, settings=settings)[2]
    assert_same(result, product(a.wide, b.wide) + c.wide)
    assert_text(device, source, (a, b, c, 1.0, 1.0), "try_cancel", settings=settings)


@pytest.mark.targets("sm_100a")
def test_a_tall_column_that_is_stacked_keeps_the_blocks_from_pairing(device):
    source = programs.kernel(
        programs.loop(),
        "%column = tile.load %a[%row, %c0] : !In -> tensor<256x1xbf16>",
        "%wide = arith.extf %column : tensor<256x1xbf16> to tensor<256x1xf32>",
        "%stack = tile.broadcast %wide : tensor<256x1xf32> -> tensor<2x256x1xf32>",
        "%two = tile.reduce arith.addf %stack axis 1 : tensor<2x256x1xf32> -> tensor<2x1xf32>",
        "%one = tile.reduce arith.addf %two axis 0 : tensor<2x1xf32> -> tensor<1xf32>",
        "%all = tile.broadcast %one : tensor<1xf32> -> !Sum",
        "%result = arith.addf %product, %all : !Sum",
        programs.STORE.replace("%product", "%result"),
    )
    a, b, c = operands(256, 64, 64, out="f32")
    result = run(device, source, a, b, c, settings=tiles(256, 64, 64))[2]
    assert_same(result, product(a.wide, b.wide) + 2 * a.wide[:, 0].sum())
