"""Schedules that share work: resident blocks, teams, multicast, and K split over a cluster."""

import numpy as np
import pytest

import tilejit
from arrays import array, ints, operands, poison
from harness import (
    assert_same,
    assert_uses,
    check_product,
    example,
    get_kernel,
    product,
    run,
    tiles,
)
from programs import STORE, kernel, loop
from targets import PIPELINE, Device, on_hopper

GEMM = example("gemm")
MULTICAST = on_hopper(r"multicast::cluster")
REMOTE_READ = on_hopper(r"ld\.shared::cluster")
WORKSPACE = "!tile.view<64x64xf32, strides = [64, 1]>"
COUNTED = kernel(
    "%end = arith.muli %trips, %bk : index", loop(end="%end"), STORE, more="%trips: index"
)


@pytest.mark.parametrize("occupancy", [2, 3, 4])
def test_blocks_that_share_a_multiprocessor(device, occupancy):
    arguments, settings = operands(200, 200, 200), tiles(64, 32, 32, occupancy=occupancy)
    check_product(device, GEMM, *arguments, settings=settings, uses=PIPELINE)


@pytest.mark.targets("sm_8x", "sm_90a", "sm_12x")
@pytest.mark.parametrize("stages", [1, 2, 3])
@pytest.mark.parametrize("num_tiles", [1, 2, 11])
def test_teams_go_on_from_each_others_place(device, num_tiles, stages):
    settings = tiles(64, 16, 16, teams=2, stages=stages)
    a, b, c = operands(64, 16 * num_tiles, 112, out="f32")
    for trips in (0, 1, 2, 3, 7):
        result = run(device, COUNTED, a, b, c, trips, settings=settings)[2]
        assert_same(result, product(a.wide[:, : 16 * trips], b.wide[: 16 * trips]))


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize("teams", [1, 2])
@pytest.mark.parametrize("multicast", [1, 2, 3])
@pytest.mark.parametrize(
    ("m", "n", "orders"), [(64, 64, "CFC"), (256, 256, "CCC"), (296, 312, "FFC"), (8, 440, "FCC")]
)
def test_neighbours_share_loads_even_if_one_is_missing(device, m, n, orders, multicast, teams):
    settings = tiles(64, 64, 32, multicast=multicast, teams=teams, stages=3)
    arguments = operands(m, n, 136, orders=orders)
    check_product(device, GEMM, *arguments, settings=settings, uses=[MULTICAST])


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize(
    "fields",
    [
        {"multicast": 1},
        {"multicast": 2, "teams": 2},
        {"multicast": 3},
        {"teams": 2},
        {"split_k": 3},
    ],
    ids=str,
)
def test_an_update_in_place_happens_once(device, fields):
    a, b, _ = operands(136, 184, 72)
    c = ints("bf16", 136, 184, seed=3)
    source, settings = example("gemm_beta"), tiles(64, 64, 32, **fields)
    result = run(device, source, a, b, c, 1.0, 2.0, settings=settings)[2]
    assert_same(result, product(a.wide, b.wide) + 2 * c.wide)


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize(
    "fields", [{"teams": 2}, {"teams": 2, "multicast": 2}, {"teams": 2, "multicast": 3}], ids=str
)
def test_teams_hand_over_in_blocks_that_have_no_work(device, fields):
    sizes = [70, 0, 5, 130]
    a, b = ints("bf16", sum(sizes), 40, seed=1), ints("bf16", len(sizes), 40, 72, seed=2)
    c, d = ints("bf16", sum(sizes), 72, seed=3), poison("bf16", sum(sizes), 72, strides=(72, 1))
    ends = array("i32", np.cumsum(sizes))
    source, settings = example("gemm_grouped"), tiles(64, 32, 32, **fields)
    result = run(device, source, a, b, c, d, ends, 1.0, 1.0, settings=settings)[3]
    weights = np.repeat(b.wide, sizes, axis=0)
    assert_same(result, np.einsum("mk,mkn->mn", a.wide, weights) + c.wide)


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize(("split_k", "tile"), [(2, (128, 40)), (3, (64, 8)), (8, (16, 64))])
def test_a_cluster_shares_any_number_of_trips(device, split_k, tile):
    start = "%one = arith.constant 1.0 : f32\n%ones = tile.splat %one : !Sum"
    end = "%end = arith.muli %trips, %bk : index"
    source = kernel(start, end, loop(end="%end", start="%ones"), STORE, more="%trips: index")
    settings = tiles(*tile, 16, split_k=split_k)
    a, b, c = operands(136, 72, 16 * 17, out="f32")
    for trips in (0, 1, split_k, 17):
        result = run(device, source, a, b, c, trips, settings=settings)[2]
        assert_same(result, 1 + product(a.wide[:, : 16 * trips], b.wide[: 16 * trips]))
    assert_uses([REMOTE_READ], device, source, a, b, c, 1, settings=settings)


@pytest.mark.targets("sm_90a")
def test_a_cluster_adds_up_two_sums(device):
    x, gate, y = operands(24, 72, 200)
    up = ints("bf16", 200, 72, seed=5)
    source = example("linear_gated").replace("math.tanh %h fastmath<afn>", "math.absf %h")
    result = run(device, source, x, gate, up, y, settings=tiles(64, 64, 32, split_k=4))[3]
    half = product(x.wide, gate.wide) / 2
    assert_same(result, np.float32(half * abs(half) + half) * np.float32(product(x.wide, up.wide)))


@pytest.mark.targets("sm_90a", gpu=False)
@pytest.mark.parametrize(
    ("source", "fields", "reason"),
    [
        (GEMM, {"split_k": 2, "teams": 2}, "the schedule has teams or multicast"),
        (GEMM, {"split_k": 2, "persistent": 1}, "schedule.persistent is 1"),
        (GEMM, {"teams": 2, "persistent": 0}, "schedule.persistent is 0"),
        (GEMM.replace("%kk = %start", "%kk = %row"), {"split_k": 2}, "a constant start"),
        (kernel(loop(), STORE, 'tile.print "done"'), {"multicast": 1}, "effects other than stores"),
        (kernel(loop(), STORE, sum="f16", type="f16"), {"split_k": 2}, "in f32 or i32"),
        (
            kernel(STORE.replace("%product", "%zeros"), loop(), STORE),
            {"split_k": 2},
            "a store comes before the end of the loop",
        ),
    ],
    ids=[
        "two ways",
        "persistent",
        "not persistent",
        "moving start",
        "print",
        "narrow sum",
        "early store",
    ],
)
def test_sharing_that_would_show_is_refused(device, source, fields, reason):
    if device.kind == "interp":
        pytest.skip("the interpreter has no schedule")
    with pytest.raises(tilejit.Error, match=f"is not possible, because .*{reason}"):
        get_kernel(source, device, tiles(64, 64, 32, **fields)).compile()


@pytest.mark.targets("sm_90a")
def test_a_cluster_keeps_a_negative_zero(device):
    start = "%minus = arith.constant -0.0 : f32\n%start = tile.splat %minus : !Sum"
    source = kernel(start, loop(end="%end", start="%start"), STORE, more="%end: index")
    arguments = *operands(64, 64, 32, out="f32"), 0
    assert_same(run(device, source, *arguments, settings=tiles(64, 64, 32, split_k=2))[2], -0.0)


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize("orders", ["CFC", "FCF"])
@pytest.mark.parametrize(
    ("rows", "fields"), [(144, {"multicast": 3}), (96, {"teams": 2}), (96, {"split_k": 2})], ids=str
)
def test_rows_that_would_need_padding_become_an_instructions_columns(device, rows, fields, orders):
    arguments = operands(328, 136, 136, orders=orders)
    uses = [on_hopper(rf"wgmma\S*\.m64n{rows}k16")]
    settings = tiles(rows, 128, 32, **fields)
    check_product(device, GEMM, *arguments, settings=settings, uses=uses)


@pytest.mark.parametrize(
    ("lines", "fields", "remark"),
    [
        ([], {"teams": 2, "balance": 1}, "the blocks are not balanced"),
        (
            [
                f"%own = tile.workspace : {WORKSPACE}",
                f"tile.store %zeros, %own[%c0, %c0] : !Sum -> {WORKSPACE}",
            ],
            {"persistent": 0},
            "the blocks are persistent in spite of the schedule",
        ),
    ],
    ids=["balance", "persistent"],
)
def test_a_forced_field_that_gives_way_is_remarked_on(lines, fields, remark):
    source, settings = kernel(*lines, loop(), STORE), tiles(64, 64, 32, **fields)
    remarks = get_kernel(source, Device("sim", "sm_90a"), settings).compile().remarks
    assert any(remark in text for text in remarks)
