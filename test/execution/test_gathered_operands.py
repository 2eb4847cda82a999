"""Operands of products that are gathered by rows, and when asynchronous copies fetch them."""

import numpy as np
import pytest

from arrays import array, ints, poison
from harness import assert_avoids, assert_same, assert_uses, product, run, tiles, variant
from programs import LOAD_B, MMA, STORE, kernel, loop, tile
from targets import ASYNC_LOADS, CP_ASYNC, TENSOR_CORES, everywhere

INDICES, MASK = tile("index", "BM", "BK"), tile("i1", "BM", "BK")
PICKS = tile("i32", "BM", 1)


def gathering(columns="%counted", clauses="", more_lines=""):
    """Row i of the left operand is row %rows[i] of %a."""
    all_picks = tile("i32", "BM", "BK")
    return kernel(
        f"""%picks = tile.load %rows[%row, %c0] : !tile.view<?x?xi32> -> {PICKS}
        %all = tile.broadcast %picks : {PICKS} -> {all_picks}
        %across = tile.iota 1 : {INDICES}
        %down = tile.iota 0 : {INDICES}""",
        loop(
            f"%starts = tile.splat %kk : {INDICES}",
            f"%counted = arith.addi %starts, %across : {INDICES}",
            more_lines,
            f"%a_tile = tile.gather %a[%all, {columns}] {clauses}",
            f"    : !In[{all_picks}, {INDICES}] -> !A",
            LOAD_B,
            MMA,
        ),
        STORE,
        more="%rows: !tile.view<?x?xi32>",
    )


def problem(m, k):
    """Some rows are outside the matrix, and give zeros."""
    rows = np.arange(m) * 7 % 53 - 1
    a, b = ints("bf16", 50, k, seed=1), ints("bf16", k, 72, seed=2)
    picked = np.where(((rows >= 0) & (rows < 50))[:, None], a.wide[rows % 50], 0)
    return (a, b, poison("f32", m, 72), array("i32", rows[:, None])), picked


@pytest.mark.parametrize(("bm", "bk", "k"), [(128, 64, 328), (40, 32, 104), (64, 24, 72)])
def test_rows_are_copied_asynchronously_beside_the_other_operand(device, bm, bk, k):
    arguments, picked = problem(3 * bm - 5, k)
    source, settings = gathering(), tiles(bm, 32, bk)
    result = run(device, source, *arguments, settings=settings)[2]
    assert_same(result, product(picked, arguments[1].wide))
    uses = [everywhere(CP_ASYNC), TENSOR_CORES, *([ASYNC_LOADS] if bk % 16 == 0 else [])]
    assert_uses(uses, device, source, *arguments, settings=settings)
    assert_avoids(r"ld\.global\.b16", device, source, *arguments, settings=settings)


def test_masks_of_rows_and_of_whole_runs(device):
    lines = f"""
        %c40 = arith.constant 40 : index
        %limits = tile.splat %c40 : {INDICES}
        %is_left = arith.cmpi slt, %counted, %limits : {INDICES}
        %is_high = arith.cmpi slt, %down, %limits : {INDICES}
        %mask = arith.andi %is_left, %is_high : {MASK}"""
    source = gathering(clauses=f"mask(%mask : {MASK})", more_lines=lines)
    arguments, picked = problem(64, 96)
    picked[40:], picked[:, 40:] = 0, 0
    assert_same(run(device, source, *arguments)[2], product(picked, arguments[1].wide))
    assert_avoids(r"ld\.global\.b16", device, source, *arguments)


@pytest.mark.parametrize(("shift", "is_async"), [(8, True), (2, True), (1, False)])
def test_runs_are_only_as_long_as_they_are_aligned(device, shift, is_async):
    lines = f"""
        %shift = arith.constant {shift} : index
        %shifts = tile.splat %shift : {INDICES}
        %shifted = arith.addi %counted, %shifts : {INDICES}"""
    source = gathering("%shifted", more_lines=lines)
    arguments, picked = problem(64, 96)
    shifted = np.pad(picked[:, shift:], [(0, 0), (0, shift)])
    assert_same(run(device, source, *arguments)[2], product(shifted, arguments[1].wide))
    if device.kind != "interp":
        remarks = "".join(variant(device, source, arguments).remarks)
        assert ("not known to take aligned runs" not in remarks) == is_async


def test_a_view_without_a_unit_stride_is_gathered_by_element(device):
    """Every index is constant along the rows, which makes no run of them."""
    source = gathering("%starts")
    (_, *others), _ = problem(64, 96)
    a = ints("bf16", 50, 96, seed=1, strides=(192, 2))
    rows = others[2].values[:, 0]
    picked = np.where(((rows >= 0) & (rows < 50))[:, None], a.wide[rows % 50], 0)
    expected = product(np.repeat(picked[:, ::32], 32, axis=1), others[0].wide)
    assert_same(run(device, source, a, *others)[2], expected)
