"""Tiles that are too large for the target, which the compiler has to split."""

import re

import numpy as np
import pytest

import tilejit
from arrays import ints, normal, operands, poison
from harness import assert_same, check_product, example, run, tiles, variant
from targets import PIPELINE

GEMM = example("gemm")
SPILLED = "goes through global memory"
pytestmark = pytest.mark.targets("sm_90a", "sm_10x", "sm_120a")


def assert_remarks(device, source, arguments, settings=None, *, has, spills=False):
    if device.kind != "interp":
        remarks = "\n".join(variant(device, source, arguments, settings).remarks)
        assert re.search(has, remarks), remarks
        assert (SPILLED in remarks) == spills, remarks


def vector_kernel(size, *lines):
    """Turns %t, all of %x, into %u, all of %y."""
    body = "\n".join(lines)
    return f"""
      !View = !tile.view<?xi32>
      !Tile = tensor<{size}xi32>
      tile.kernel @test(%x: !View, %y: !View) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        tile.grid %c1
        %t = tile.load %x[%c0] : !View -> !Tile
        {body}
        tile.store %u, %y[%c0] : !Tile -> !View
      }}"""


@pytest.mark.parametrize("size", [2**17, 100003])
def test_a_wide_tile_is_computed_in_chunks_that_end_with_it(device, size):
    source = vector_kernel(size, "%i = tile.iota 0 : !Tile", "%u = arith.addi %t, %i : !Tile")
    arguments = ints("i32", size + 64), poison("i32", size + 64)
    _, result = run(device, source, *arguments)
    x, y = (a.values for a in arguments)
    assert_same(result, np.concatenate([x[:size] + np.arange(size), y[size:]]))
    assert_remarks(device, source, arguments, has="computed in chunks")


def test_a_store_does_not_reach_what_a_later_chunk_loads(device):
    size = 70001
    source = vector_kernel(size, "%u = arith.addi %t, %t : !Tile")
    both = ints("i32", size + 5)
    arguments = both.rows(0, size), both.rows(5, size + 5)
    _, result = run(device, source, *arguments)
    assert_same(result, 2 * both.values[:size])
    assert_remarks(device, source, arguments, has="may overwrite", spills=True)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_carries_from_chunk_to_chunk(device, reverse):
    size, step = 70001, -1 if reverse else 1
    source = vector_kernel(
        size, f"%u = tile.scan arith.addi %t axis 0 {'reverse' * reverse} : !Tile"
    )
    x = ints("i32", size)
    _, result = run(device, source, x, poison("i32", size))
    assert_same(result, np.cumsum(x.values[::step])[::step])


def test_softmax_over_a_vocabulary_needs_no_workspace(device):
    source, settings = example("softmax"), {"WIDTH": 128256}
    arguments = normal("bf16", 2, 128256), poison("bf16", 2, 128256)
    _, result = run(device, source, *arguments, settings=settings, ulps=1)
    weights = np.exp(arguments[0].wide)
    assert_same(result, weights / weights.sum(1, keepdims=True), ulps=1)
    assert_remarks(device, source, arguments, settings, has="computed in chunks")


def test_a_stage_of_131072_bytes_becomes_a_ring_of_smaller_ones(device):
    settings, arguments = tiles(128, 128, 256), operands(136, 128, 520)
    check_product(device, GEMM, *arguments, settings=settings, uses=PIPELINE)
    assert_remarks(
        device, GEMM, arguments, settings, has=r"\(these have 131072\) are split along K"
    )


@pytest.mark.parametrize("tile", [(256, 256, 32), (257, 300, 16)], ids=str)
# Tensor memory holds more.
@pytest.mark.targets("sm_90a", "sm_120a")
def test_an_accumulator_larger_than_the_registers_needs_no_workspace(device, tile):
    settings, arguments = tiles(*tile), operands(tile[0] + 8, tile[1], 48)
    check_product(device, GEMM, *arguments, settings=settings)
    assert_remarks(device, GEMM, arguments, settings, has="computed in chunks")


def test_a_forced_schedule_that_does_not_fit_is_an_error(device):
    settings, arguments = tiles(128, 128, 256, stages=2), operands(128, 128, 256)
    if device.kind == "interp":
        check_product(device, GEMM, *arguments, settings=settings)
        return
    with pytest.raises(tilejit.Error, match="bytes of shared memory, but"):
        variant(device, GEMM, arguments, settings)


@pytest.mark.parametrize(("candidates", "chosen"), [("512, 128", 128), ("1024, 512", 512)])
def test_constants_that_need_splitting_are_costly_but_ranked(device, candidates, chosen):
    source = re.sub(
        r"constants\([^)]*\)", f"constants(BM = [{candidates}], BN = 256, BK = 32)", GEMM
    )
    arguments = operands(136, 128, 32)
    check_product(device, source, *arguments)
    if device.kind != "interp":
        assert variant(device, source, arguments).constants["BM"] == chosen


@pytest.mark.parametrize(("batch", "side"), [(1, 64), (3, 64), (9, 16), (17, 64)])
def test_batched_gemm(device, batch, side):
    source = f"""
      !In = !tile.view<?x?x?xf16>
      !Out = !tile.view<?x?x?xf32>
      !A = tensor<{batch}x{side}x16xf16>
      !B = tensor<{batch}x16x{side}xf16>
      !Sum = tensor<{batch}x{side}x{side}xf32>
      tile.kernel @test(%a: !In, %b: !In, %c: !Out) {{
        %c0 = arith.constant 0 : index
        %bk = arith.constant 16 : index
        %k = tile.extent %a, 2 : !In
        %zeros = arith.constant dense<0.0> : !Sum
        %product = scf.for %kk = %c0 to %k step %bk iter_args(%sum = %zeros) -> !Sum {{
          %a_tile = tile.load %a[%c0, %c0, %kk] : !In -> !A
          %b_tile = tile.load %b[%c0, %kk, %c0] : !In -> !B
          %next = tile.mma %a_tile, %b_tile, %sum : !A, !B -> !Sum
          scf.yield %next : !Sum
        }}
        tile.store %product, %c[%c0, %c0, %c0] : !Sum -> !Out
      }}"""
    a, b = ints("f16", batch, side, 24), ints("f16", batch, 24, side)
    *_, result = run(device, source, a, b, poison("f32", batch, side, side), grid=[1])
    assert_same(result, 0.0 + a.wide @ b.wide)
