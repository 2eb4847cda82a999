"""The attention examples against NumPy, in tiles small enough for many trips and blocks."""

import dataclasses
import importlib
import itertools
import re
import sys

import ml_dtypes
import numpy as np
import pytest

import tilejit
from arrays import array, normal, poison
from harness import (
    EXAMPLES,
    PTXAS,
    assemble,
    assert_canaries,
    assert_same,
    example,
    get_kernel,
    launch_on_cpu,
    launch_on_gpu,
    variant,
)
from narrow import E4M3, NARROW
from targets import TARGETS, Device

sys.path.append(str(EXAMPLES / "python"))
plain, ragged, gradients = (
    importlib.import_module(f"attention{name}") for name in ("", "_ragged", "_backward")
)

SOURCE = example("attention")
SMALL = {"BM": 128, "BN": 32, "D": 32}
SCALE = 0.3
# The weights and the result are each rounded to the 8 bits of a bf16.
TOLERANCE = 2**-6
pytestmark = pytest.mark.targets(*TARGETS)


def visible(queries, keys, causal, window=None):
    back = np.arange(queries)[:, None] + keys - queries - np.arange(keys)
    return (back >= (0 if causal else -np.inf)) & (back < (window or np.inf))


def find_weights(q, k, seen):
    weights = np.exp(SCALE * q @ k.swapaxes(-1, -2)) * seen
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


def attend(q, k, v, seen):
    k, v = (x.repeat(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    return find_weights(q, k, seen) @ v


def heads(queries, keys, size, q_heads=2, kv_heads=2):
    q = normal("bf16", 1, q_heads, queries, size, seed=1)
    k, v = (normal("bf16", 1, kv_heads, keys, size, seed=seed) for seed in (2, 3))
    return q, k, v, poison("bf16", *q.shape)


def launch(device, make_kernel, *arguments):
    """The values of the arrays afterwards. A kernel reaches the GPU only by the simulator."""
    for kind in ["sim", "gpu"] if device.kind == "gpu" else [device.kind]:
        kernel = make_kernel(device._replace(kind=kind))
        copies = (launch_on_gpu if kind == "gpu" else launch_on_cpu)(kernel, arguments, None)
        assert_canaries(arguments, copies, kind)
    return [a.within(copies[id(a.buffer)]) for a in arguments if hasattr(a, "buffer")]


def run_text(device, *arguments, settings):
    return launch(device, lambda on: get_kernel(SOURCE, on, settings), *arguments)[3]


def run_python(device, function, *arguments, **keywords):
    def configure(on):
        return function.configure(device=on.kind, target=on.target, **keywords)

    return launch(device, configure, *arguments)


def assert_close(actual, expected, tolerance=TOLERANCE):
    np.testing.assert_allclose(actual.astype(float), expected, rtol=tolerance, atol=tolerance)


def test_causal_grouped_heads_with_ragged_ends(device):
    q, k, v, o = heads(150, 170, 24, q_heads=2, kv_heads=1)
    result = run_text(device, q, k, v, o, SCALE, True, settings=SMALL)
    assert_close(result, attend(q.wide, k.wide, v.wide, visible(150, 170, True)))


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize(
    ("queries", "keys", "causal"),
    [(70, 1, False), (70, 32, False), (70, 33, False), (300, 100, True)],
    ids=["one key", "one trip", "two trips", "blocks that see no key"],
)
def test_short_loops(device, queries, keys, causal):
    q, k, v, o = heads(queries, keys, 32)
    result = run_text(device, q, k, v, o, SCALE, causal, settings=SMALL)
    assert_close(result, attend(q.wide, k.wide, v.wide, visible(queries, keys, causal)))


@pytest.mark.targets("sm_90a")
@pytest.mark.parametrize(
    ("rows", "field", "value"),
    [
        (128, "stages", 1),
        (192, "stages", 2),
        (128, "turns", 1),
        (192, "turns", 0),
        (128, "persistent", 0),
        (128, "tensor_maps", 0),
        (128, "mask_loops", 0),
        (192, "mask_loops", 1),
    ],
)
def test_overlapping_changes_no_bit(device, rows, field, value):
    arguments = (*heads(400, 130, 32), SCALE, True)
    tiles = SMALL | {"BM": rows, "schedule.split_m": rows // 64}
    plainest = tiles | {"schedule.overlap": 0, "schedule.balance": 0, "schedule.mask_loops": 0}
    expected = run_text(device, *arguments, settings=plainest)
    settings = tiles | {f"schedule.{field}": value}
    for seed in (1, 2):
        assert_same(run_text(device._replace(seed=seed), *arguments, settings=settings), expected)
    if device.kind != "interp":
        ptx = variant(device, SOURCE, arguments, settings).text
        assert "wgmma.wait_group.sync.aligned 1" in ptx
        takes_turns = value == 1 if field == "turns" else rows > 128
        assert bool(re.search(r"bar\S*\.arrive\s", ptx)) == takes_turns


@pytest.mark.targets("sm_80", "sm_90a", "sm_100a")
@pytest.mark.parametrize("window", [None, 40, 600])
def test_masked_trips_in_a_loop_of_their_own_change_no_bit(device, window):
    """More trips than a warp has lanes, with masks at one end and at both."""
    q, k, v, o = heads(70, 1200, 16, q_heads=1, kv_heads=1)
    keywords = {"causal": True, "window": window, "BM": 128, "BN": 32, "D": 16}
    branched, split = (
        run_python(device, plain.attention, q, k, v, o, SCALE, settings=fields, **keywords)[3]
        for fields in ({"schedule.mask_loops": 0}, {"schedule.mask_loops": 1})
    )
    assert_close(split, attend(q.wide, k.wide, v.wide, visible(70, 1200, True, window)))
    assert_same(split, branched)


@pytest.mark.targets("sm_90a", gpu=False)
@pytest.mark.parametrize("mask_loops", [0, 1])
def test_the_loop_of_unmasked_trips_has_no_select(device, mask_loops):
    if device.kind == "interp":
        pytest.skip("the interpreter has no schedule")
    settings = {"BM": 128, "D": 64, "schedule.mask_loops": mask_loops}
    ptx = variant(device, SOURCE, (*heads(128, 128, 64), SCALE, True), settings).text
    bodies = re.findall(r"wait_group.sync.aligned 1(.*?)wait_group", ptx, re.DOTALL)
    masked = sorted("0fFF800000" in body for body in bodies)
    assert masked == ([False, True] if mask_loops else [True])


@pytest.mark.targets("sm_90a")
def test_a_head_larger_than_the_tile_is_refused(device):
    arguments = (*heads(8, 8, 40), SCALE, True)
    with pytest.raises(tilejit.Error, match="a head is larger than D"):
        run_text(device, *arguments, settings=SMALL)
    with pytest.raises(tilejit.Error, match="a head is larger than D"):
        run_python(device, plain.attention, *arguments[:-1], **SMALL)


@pytest.mark.parametrize(("size", "rows", "features"), [(48, 192, 64), (72, 128, 128)])
def test_the_launch_fits_the_tiles_to_the_head(size, rows, features):
    arguments = (*heads(768, 768, size), SCALE, True)
    chosen = variant(Device("sim", "sm_90a"), SOURCE, arguments, {}).constants
    assert (chosen["BM"], chosen["D"]) == (rows, features)


@pytest.mark.skipif(not PTXAS, reason="needs ptxas")
@pytest.mark.parametrize("size", [64, 128])
def test_the_default_tiles_neither_spill_nor_serialize(size):
    arguments = (*heads(2048, 2048, size), SCALE, True)
    compiled = variant(Device("sim", "sm_90a"), SOURCE, arguments, {"D": size})
    log = assemble(compiled.text, "sm_90a")
    assert " 0 bytes spill stores" in log
    assert "C75" not in log
    assert not compiled.remarks


@pytest.mark.parametrize(("causal", "window"), [(False, None), (True, 70)])
def test_python_kernel_with_and_without_a_window(device, causal, window):
    q, k, v, o = heads(200, 210, 32, q_heads=1, kv_heads=1)
    keywords = {"causal": causal, "window": window, **SMALL}
    result = run_python(device, plain.attention, q, k, v, o, SCALE, **keywords)[3]
    assert_close(result, attend(q.wide, k.wide, v.wide, visible(200, 210, causal, window)))


def fp8(values, **layout):
    dtype = np.dtype(NARROW[E4M3])
    codes = array("bytes", values.astype(dtype).view(np.uint8), **layout)
    return dataclasses.replace(codes, dtype=dtype)


def test_fp8(device):
    q, k, _, o = heads(100, 160, 32, q_heads=1, kv_heads=1)
    q, k = fp8(q.wide), fp8(k.wide)
    v = fp8(normal("bf16", *k.shape).wide, strides=(8192, 8192, 1, 160))
    result = run_python(device, plain.attention, q, k, v, o, SCALE, **SMALL)[3]
    # The weights are rounded to 4 bits.
    assert_close(result, attend(q.wide, k.wide, v.wide, True), tolerance=2**-3)


def test_packed_sequences_keep_to_their_tokens(device):
    starts = np.cumsum([0, 140, 0, 1, 45])
    q, k, v = (normal("bf16", count, 190, 32, seed=seed) for seed, count in enumerate([2, 1, 1]))
    o = poison("bf16", *q.shape, strides=(190 * 32, 32, 1))
    arguments = (q, k, v, array("i32", starts), o, SCALE, 140)
    result = run_python(device, ragged.packed_attention, *arguments, **SMALL)[4]

    expected = np.full(q.shape, np.nan)
    for start, stop in itertools.pairwise(starts):
        own = (x.wide[:, start:stop] for x in (q, k, v))
        expected[:, start:stop] = attend(*own, visible(stop - start, stop - start, True))
    assert_close(result, expected)


def test_decoding_follows_the_page_table(device):
    lengths, pages = [70, 0, 32], np.array([[4, 0, 2], [-1, -1, -1], [3, -1, -1]])
    q, o = normal("bf16", 3, 2, 4, 32), poison("bf16", 3, 2, 4, 32)
    k, v = (normal("bf16", 5, 2, 32, 32, seed=seed) for seed in (1, 2))
    arguments = (q, k, v, array("i32", pages), array("i32", lengths), o, SCALE)
    result = run_python(device, ragged.paged_decode, *arguments, PAGE=32, D=32)[5]

    dense = (x.wide[pages].swapaxes(1, 2).reshape(3, 2, 96, 32) for x in (k, v))
    seen = np.arange(96) < np.reshape(lengths, (3, 1, 1, 1))
    assert_close(result, attend(q.wide, *dense, seen))


@pytest.mark.parametrize("causal", [False, True])
def test_gradients(device, causal):
    q, k, v, o = heads(150, 150, 32, q_heads=1, kv_heads=1)
    do, levels = normal("bf16", *q.shape, seed=4), poison("f32", 1, 1, 150)
    keywords = {"causal": causal, **SMALL}
    *_, o, levels = run_python(device, gradients.forward, q, k, v, o, levels, SCALE, **keywords)
    o, levels, drifts = array("bf16", o), array("f32", levels), poison("f32", 1, 1, 150)
    dq, dv, dk = (poison("bf16", *q.shape) for _ in range(3))
    arguments = (q, k, v, o, do, levels, drifts, dq, SCALE)
    *_, drifts, dq = run_python(device, gradients.backward_queries, *arguments, **keywords)
    arguments = (q, k, v, do, levels, array("f32", drifts), dv, dk, SCALE)
    *_, dv, dk = run_python(device, gradients.backward_keys, *arguments, **keywords)

    weights = find_weights(q.wide, k.wide, visible(150, 150, causal))
    d_weights = do.wide @ v.wide.swapaxes(2, 3)
    d_scores = SCALE * weights * (d_weights - (weights * d_weights).sum(3, keepdims=True))
    assert_close(dv, weights.swapaxes(2, 3) @ do.wide, 2 * TOLERANCE)
    assert_close(dk, d_scores.swapaxes(2, 3) @ q.wide, 2 * TOLERANCE)
    assert_close(dq, d_scores @ k.wide, 2 * TOLERANCE)


@pytest.mark.gpu
@pytest.mark.parametrize(("size", "causal"), list(itertools.product([64, 128], [False, True])))
def test_many_long_heads_on_the_gpu(torch, size, causal):
    q, k, v = torch.randn(3, 3, 7, 3001, size, device="cuda").bfloat16()
    o = torch.full_like(q, float("nan"))
    get_kernel(SOURCE, Device("gpu"), {"D": size})(q, k, v, o, SCALE, causal)
    expected = torch.nn.functional.scaled_dot_product_attention(
        q.float(), k.float(), v.float(), is_causal=causal, scale=SCALE
    )
    torch.testing.assert_close(o.float(), expected, rtol=TOLERANCE, atol=TOLERANCE)


def test_fp8_weights_reach_the_second_product_by_shuffles():
    q, k, v = (np.zeros((1, 1, 128, 128), ml_dtypes.float8_e4m3fn) for _ in range(3))
    arguments = q, k, v.swapaxes(2, 3), np.zeros_like(q), SCALE
    lowered = plain.attention.compile_for(
        *arguments, device="sim", target="sm_90a", format="tile-gpu"
    )
    assert "tile_gpu.shuffle" in lowered.text
    assert "exchange" not in lowered.text
