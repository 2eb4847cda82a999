"""What a launch chooses by itself. The simulator has two multiprocessors."""

import re

import ml_dtypes
import numpy as np
import pytest

from harness import example, get_kernel, tiles
from programs import LOAD_A, LOAD_B, STORE, kernel, loop
from targets import Device

HOPPER = Device("sim", "sm_90a")


def choose(m, n, k, settings=None, device=HOPPER):
    """The constants and the fields of the schedule, for operands that are contiguous along K."""
    a, b, c = (np.empty(shape, ml_dtypes.bfloat16) for shape in [(m, k), (n, k), (m, n)])
    kernel = get_kernel(example("gemm"), device, settings)
    lowered = kernel.compile_for(a, b.T, c, format="tile-gpu")
    fields = re.findall(r"(\w+) = (\d+)", re.search(r"schedule<(.*?)>", lowered.text)[1])
    return lowered.constants | {name: int(value) for name, value in fields}


def test_a_tile_fills_the_last_wave():
    chosen = choose(128, 416, 8192)
    assert (chosen["BM"], chosen["BN"]) == (128, 208)


def test_few_rows_get_a_low_tile():
    assert choose(8, 4096, 4096)["BM"] == 16


def test_a_single_tile_splits_a_long_sum_but_not_a_short_one():
    assert choose(64, 64, 16384)["split_k"] == 2
    assert "split_k" not in choose(64, 64, 128)


def test_teams_hide_the_epilogues_of_short_sums():
    assert choose(4096, 4096, 256)["teams"] == 2


@pytest.mark.parametrize(("m", "n", "axis"), [(4096, 256, 1), (128, 4096, 2)])
def test_misaligned_rows_are_shared_along_the_axis_that_has_neighbours(m, n, axis):
    assert choose(m, n, 4104, tiles(128, 256, 64))["multicast"] == axis


def test_one_forced_field_leaves_the_others_plain():
    assert not {"teams", "multicast"} & choose(4096, 4096, 264, {"schedule.stages": 3}).keys()


def test_other_targets_get_no_cluster():
    assert (
        not {"split_k", "multicast"} & choose(64, 64, 16392, device=Device("sim", "sm_89")).keys()
    )


def test_a_forced_axis_that_the_grid_lacks_is_still_compiled():
    source = example("gemm").replace("tile.grid %tiles_m, %tiles_n", "tile.grid %tiles_m")
    kernel = get_kernel(source, HOPPER, tiles(64, 64, 64, multicast=2))
    matrices = [np.empty((64, 64), ml_dtypes.bfloat16) for _ in range(3)]
    assert "multicast::cluster" in kernel.compile_for(*matrices).text


def test_a_tile_that_fits_only_after_several_halvings_is_estimated():
    first = "%half = tile.mma %a_tile, %computed, %sum : !A, !B -> !Sum"
    second = "%a_again = tile.load %a[%col, %kk] : !In -> !A", LOAD_B
    last = "%next = tile.mma %a_again, %b_tile, %half : !A, !B -> !Sum"
    computed = "%one = arith.constant 1.0 : bf16\n%computed = tile.splat %one : !B"
    source = kernel(computed, loop(LOAD_A, first, *second, last), STORE)
    settings = tiles(3, 128, 16, occupancy=3)
    # Since the arrays overlap, loaded tiles have to be kept, and not loaded again.
    c = np.empty((64, 64), np.float32)
    a = b = c.view(ml_dtypes.bfloat16)
    remarks = get_kernel(source, HOPPER, settings).compile_for(a, b, c, format="tile-gpu").remarks
    assert any("computed in chunks" in remark for remark in remarks)


def test_an_export_has_one_schedule_for_each_combination():
    exported = get_kernel(example("gemm"), HOPPER, tiles(128, 128, 64)).export()
    assert b"wgmma" in exported
    assert b"multicast::cluster" not in exported
