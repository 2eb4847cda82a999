"""Products of narrow types on every target, natively or emulated.

Of the combinations of types and targets a seeded sample runs, and all with TILEJIT_ALL_PRODUCTS=1.
"""

import itertools
import os
import random
import re

import numpy as np
import pytest

import tilejit
from arrays import array, poison
from blocks import Block, tensor
from harness import assert_same, assert_uses, product, run, tiles, variant
from narrow import (
    E2M1,
    E4M3,
    E5M2,
    E8M0,
    I4,
    SIGNED,
    elements,
    encode,
    generator,
    magnitudes,
    regroup,
    scales,
    stored,
    width,
)
from scaled import (
    MXFP4,
    MXFP8,
    NVFP4,
    POWERS_OF_TWO,
    SCALED,
    UNSCALED,
    Format,
    Side,
    check_sides,
    expected_product,
    product_launch,
)
from targets import GPU_TARGETS, INTERPRETER, TARGETS, Device

EXHAUSTIVE = bool(os.environ.get("TILEJIT_ALL_PRODUCTS"))
EVERY_PATH = pytest.mark.targets("sm_80", "sm_89", "sm_90a", "sm_10x", "sm_12x")

PLAIN = [(Format(a), Format(b), sum) for a in SIGNED for b in SIGNED for sum in ("f32", "f16")]
PLAIN += [(Format(I4), Format(I4), "i32")]
WITH_SCALES = [
    (a, b, "f32") for a, b in itertools.product(SCALED + UNSCALED, repeat=2) if a.scale or b.scale
]


def combinations():
    """The sample has every plain product and every second scaled one, each on some target."""
    choose = random.Random(0)
    products = PLAIN + (WITH_SCALES if EXHAUSTIVE else choose.sample(WITH_SCALES, 58))
    for types in products:
        for target in TARGETS if EXHAUSTIVE else [choose.choice(TARGETS)]:
            name = "-".join(map(str, (*types, target)))
            yield pytest.param(*types, target, id=name)


def check_types(device, a, b, sum):
    k = 128 if sum == "f16" else 256
    x, y = Side.random(a, 64, k, seed=1), Side.random(b, 64, k, seed=2)
    if sum == "f16":
        y.values = np.sign(y.values)
    check_sides(device, x, y, sum=sum)


@pytest.mark.parametrize(("a", "b", "sum", "target"), list(combinations()))
def test_every_combination_of_types_is_right_and_assembles(a, b, sum, target):
    check_types(Device("sim", target), a, b, sum)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("a", "b", "sum", "target"), [c for c in combinations() if c.values[-1] in GPU_TARGETS]
)
def test_every_combination_of_types_is_right_on_the_gpu(a, b, sum, target, torch):
    major, minor = torch.cuda.get_device_capability()
    own, needed = 10 * major + minor, int(target.strip("sm_a"))
    if own < needed or (target.endswith("a") and own != needed):
        pytest.skip(f"this GPU cannot run code for {target}")
    check_types(Device("gpu", target), a, b, sum)


@EVERY_PATH
@pytest.mark.parametrize("type", SIGNED)
def test_every_finite_value_enters_a_product_exactly(device, type):
    values = np.resize(np.concatenate([magnitudes(type), -magnitudes(type)]), (64, 64))
    x, identity = Side(Format(type), values, None), Side(Format(type), np.eye(64), None)
    check_sides(device, x, identity, tiles(64, 64, 64))
    check_sides(device, identity, x, tiles(64, 64, 64))


@EVERY_PATH
@pytest.mark.parametrize("attributes", ["", "{fast_accumulation}"])
@pytest.mark.parametrize(("block", "along_k"), [((64, 8, 32), True), ((128, 72, 64), False)])
def test_fp8_in_small_tiles_and_any_order(device, block, along_k, attributes):
    m, n, k = block
    a = Side.random(Format(E4M3), m + 5, 3 * k - 7, seed=1, along_k=along_k)
    b = Side.random(Format(E5M2), n + 3, 3 * k - 7, seed=2, along_k=along_k)
    check_sides(device, a, b, tiles(*block), attributes=attributes)


@EVERY_PATH
def test_fp8_sums_keep_small_terms_beside_a_large_sum(device):
    a, b = np.zeros((64, 512)), np.ones((64, 512))
    a[:, 0], b[:, 0], a[:, 128:] = 256, 256, 0.125
    check_sides(device, Side(Format(E4M3), a, None), Side(Format(E4M3), b, None))


def bytes_kernel(format, bk, trips, bn):
    """Loads all as bytes. B is [K, N] and packed along N, and its scales are [K / V, N]."""
    per_byte, blocks, lines = 8 // width(format.element), bk // format.block, []
    for name, type, shape, at in [
        ("a", format.element, (128, bk), "%c0, %a_at"),
        ("b", format.element, (bk, bn), "%b_at, %c0"),
        ("sa", format.scale, (128, blocks), "%c0, %s_at"),
        ("sb", format.scale, (blocks, bn), "%s_at, %c0"),
    ]:
        count, result = shape[0] * shape[1], tensor(type, shape)
        raw = tensor("i8", (shape[0], shape[1] * width(type) // 8))
        lines.append(f"%{name}_raw = tile.load %{name}[{at}] : !Bytes -> {raw}")
        if width(type) == 8:
            lines.append(f"%{name}_tile = arith.bitcast %{name}_raw : {raw} to {result}")
            continue
        flat, unpacked = tensor("i8", (count // 2,)), tensor(type, (count,))
        lines.append(f"%{name}_flat = tile.reshape %{name}_raw : {raw} -> {flat}")
        lines.append(f"%{name}_all = tile.unpack %{name}_flat axis 0 : {flat} -> {unpacked}")
        lines.append(f"%{name}_tile = tile.reshape %{name}_all : {unpacked} -> {result}")
    loads = "\n".join(lines)
    return f"""
      !Bytes = !tile.view<?x?xi8>
      !Sum = tensor<128x{bn}xf32>
      tile.kernel @gemm(%a: !Bytes, %sa: !Bytes, %b: !Bytes, %sb: !Bytes,
                        %c: !tile.view<?x?xf32>) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %trips = arith.constant {trips} : index
        %a_step = arith.constant {bk // per_byte} : index
        %b_step = arith.constant {bk} : index
        %s_step = arith.constant {blocks} : index
        %zeros = arith.constant dense<0.0> : !Sum
        %product = scf.for %k = %c0 to %trips step %c1 iter_args(%sum = %zeros) -> !Sum {{
          %a_at = arith.muli %k, %a_step : index
          %b_at = arith.muli %k, %b_step : index
          %s_at = arith.muli %k, %s_step : index
          {loads}
          %next = tile.mma_scaled %a_tile scale %sa_tile, %b_tile scale %sb_tile, %sum
              : {tensor(format.element, (128, bk))} scale {tensor(format.scale, (128, blocks))},
                {tensor(format.element, (bk, bn))} scale {tensor(format.scale, (blocks, bn))}
              -> !Sum
          scf.yield %next : !Sum
        }}
        tile.store %product, %c[%c0, %c0] : !Sum -> !tile.view<?x?xf32>
      }}"""


# The format, the scales in each step along K, the trips, and the width of the result.
SCALE_LOOPS = [
    (format, blocks, 2, 128) for format in (NVFP4, MXFP4, MXFP8) for blocks in (4, 8, 16)
]
SCALE_LOOPS += [(MXFP8, 8, trips, 128) for trips in (1, 3, 4)]
SCALE_LOOPS += [(MXFP8, 8, 2, bn) for bn in (16, 32, 64)]


@pytest.mark.targets("sm_80", "sm_90a", "sm_100a", "sm_103a", "sm_120a", "sm_121a")
@pytest.mark.parametrize(("format", "blocks", "trips", "bn"), SCALE_LOOPS, ids=str)
def test_a_loop_over_bytes_with_dense_scales(device, format, blocks, trips, bn):
    bk = blocks * format.block
    a, b = Side.random(format, 128, trips * bk, seed=1), Side.random(format, bn, trips * bk, seed=2)
    arguments = [
        stored(type, values, pitch=values.shape[1] * width(type) // 8)
        for type, values in zip(
            [format.element, format.scale] * 2,
            [a.values, a.scales, b.values.T, b.scales.T],
            strict=True,
        )
    ]
    source = bytes_kernel(format, bk, trips, bn)
    result = run(device, source, *arguments, poison("f32", 128, bn), grid=[1])[-1]
    assert_same(result, expected_product(a, b))


@pytest.mark.targets("sm_8x", "sm_90a", "sm_10x", "sm_12x")
@pytest.mark.parametrize("seed", range(300 if EXHAUSTIVE else 16))
def test_trips_scale_strides_widths_and_orders_vary_independently(device, seed):
    draw = random.Random(seed)
    formats = [draw.choice([MXFP8, MXFP4, NVFP4, *SCALED])] * 2
    if draw.random() < 0.6:
        formats[draw.randrange(2)] = draw.choice(SCALED + 3 * UNSCALED)
    block = max(format.block for format in formats)
    bk = block * draw.choice([n for n in (1, 2, 3, 4, 8, 16) if block * n <= 256])
    bm, bn = draw.choice([16, 64, 128]), draw.choice([8, 16, 32, 64, 72, 128])
    # Multiples of 4 are whole groups of every type.
    m, n, k = (
        max(size * count - draw.choice([0, 4, 12, 20]), 4)
        for size, count in [(bm, draw.randint(1, 2)), (bn, 1), (bk, draw.randint(1, 5))]
    )
    sides = []
    for position, (format, rows) in enumerate(zip(formats, (m, n), strict=True)):
        side = Side.random(format, rows, k, seed + position, along_k=draw.random() < 0.7)
        side.scales_along_k = draw.random() < 0.6
        if format.scale:
            length = side.scales.shape[side.scales_along_k]
            multiple = draw.choice([1, 2, 4, 8, 16])
            side.scale_pitch = (-(-length // multiple) + draw.randint(0, 1)) * multiple
        sides.append(side)
    check_sides(device, *sides, tiles(bm, bn, bk))


@EVERY_PATH
@pytest.mark.parametrize("format", [MXFP8, MXFP4, POWERS_OF_TWO[2]], ids=str)
def test_extreme_scales_cancel(device, format):
    a, b = Side.random(format, 64, 256, seed=1), Side.random(format, 64, 256, seed=2)
    # The same exponents in every row, and their opposites on the other side.
    exponents = np.array([127, -127, 0, 126, -120, 64, -127, 127])
    a.scales, b.scales = np.tile(2.0**exponents, (64, 1)), np.tile(2.0**-exponents, (64, 1))
    check_sides(device, a, b)


@EVERY_PATH
@pytest.mark.parametrize("format", [MXFP8, Format(E4M3, "f32", 128)], ids=str)
@pytest.mark.parametrize("exponent", [126, -126])
def test_one_row_with_extreme_scales_leaves_the_others_alone(device, format, exponent):
    a, b = Side.random(format, 128, 256, seed=1), Side.random(format, 64, 256, seed=2)
    a.scales[:], b.scales[:] = 2.0 ** (exponent // 2), 2.0 ** -(exponent // 2 + exponent // 4)
    a.scales[29] = 2.0**exponent
    check_sides(device, a, b, tiles(128, 64, 128))


@EVERY_PATH
def test_a_block_of_the_largest_e2m1_keeps_the_least_product(device):
    values = np.full((64, 128), 6.0)
    values[:, 31::32] = 0.5
    side = Side(MXFP4, values, np.ones((64, 4)))
    check_sides(device, side, side)


@pytest.mark.targets("sm_10x")
def test_extreme_f32_scales_apply_to_sums_in_tensor_memory(device):
    format = Format(E5M2, "f32", 128)
    a, b = Side.random(format, 64, 512, seed=1), Side.random(format, 64, 512, seed=2)
    a.values[:, 384:] = 0
    a.scales = np.tile(2.0 ** np.array([127, -127, 3, 127]), (64, 1))
    b.scales = np.tile(2.0 ** np.array([-127, 127, -3, 127]), (64, 1))
    check_sides(device, a, b, tiles(64, 64, 128))


@EVERY_PATH
@pytest.mark.parametrize("format", [MXFP8, MXFP4], ids=str)
def test_huge_scales_over_zeros_add_nothing(device, format):
    a, b = Side.random(format, 64, 256, seed=1), Side.random(format, 64, 256, seed=2)
    a.values[:, 32:64], b.values[:, 128:160] = 0, 0
    a.scales[:, [1, 4]] = b.scales[:, [1, 4]] = 2.0**127
    check_sides(device, a, b)


@EVERY_PATH
@pytest.mark.parametrize(("value", "exponents"), [(2.0**-16, (127, 20)), (2.0**15, (-127, -20))])
def test_scales_beyond_f32_meet_data_that_bring_them_back(device, value, exponents):
    format = Format(E5M2, E8M0, 32)
    a, b = (
        Side(format, np.sign(elements(E5M2, 64, 128, seed=e)) * value, np.full((64, 4), 2.0**e))
        for e in exponents
    )
    check_sides(device, a, b)


@EVERY_PATH
@pytest.mark.parametrize("format", [MXFP8, NVFP4], ids=str)
def test_a_nan_scale_spoils_its_own_row_only(device, format):
    a, b = Side.random(format, 64, 128, seed=1), Side.random(format, 64, 128, seed=2)
    a.scales[5, 1] = b.scales[9, 3] = np.nan
    check_sides(device, a, b)


@EVERY_PATH
@pytest.mark.parametrize("lhs", [None, Format("bf16")], ids=["both", "weights"])
@pytest.mark.parametrize(("format", "bk"), [(MXFP8, 96), (MXFP4, 128), (NVFP4, 48)], ids=str)
def test_padding_takes_in_no_neighbouring_nan(device, format, bk, lhs):
    # Each row of scales ends inside a word, whose other bytes are NaN.
    k = bk + 2 * format.block - 8
    a, b = Side.random(lhs or format, 50, k, seed=1), Side.random(format, 20, k, seed=2)
    check_sides(device, a, b, tiles(64, 24, bk))


@EVERY_PATH
@pytest.mark.parametrize("half", UNSCALED, ids=str)
@pytest.mark.parametrize("format", [MXFP4, NVFP4, MXFP8], ids=str)
@pytest.mark.parametrize("bm", [16, 64])
def test_weights_are_rounded_once_to_the_type_of_the_activations(device, format, half, bm):
    """Each weight meets every scale that leaves it finite, subnormal results included."""
    factors = magnitudes(format.scale)
    weights = generator(str(format)).choice(magnitudes(format.element), (256, 64))
    weights[:, 1::2] *= -1
    factors = np.resize(factors, (64 // format.block, 256)).T
    limit = 2.0**15 if half.element == "f16" else 2.0**127
    b = Side(format, weights, factors)
    b.values = np.where(np.abs(b.scaled) <= limit, weights, 0)
    # A tensor core may flush a subnormal f32 result, so tiny weights are lifted.
    lift = 1.0 if half.element == "f16" else 2.0**20
    for rows, activation in [(factors.max(1) < 1, lift), (factors.max(1) >= 1, 1.0)]:
        part = Side(format, b.values[rows], factors[rows])
        check_sides(device, Side(half, activation * np.eye(64), None), part, tiles(bm, 64, 64))


@pytest.mark.targets("sm_80", "sm_90a", "sm_12x")
@pytest.mark.parametrize(
    ("half", "format", "block", "swapped"),
    [
        ("bf16", MXFP4, (16, 64, 512), False),
        ("bf16", NVFP4, (8, 224, 128), False),
        ("bf16", MXFP4, (3, 40, 64), True),
        ("f16", NVFP4, (16, 128, 192), True),
        ("bf16", MXFP8, (8, 72, 128), False),
        ("f16", POWERS_OF_TWO[3], (12, 64, 64), False),
    ],
    ids=str,
)
def test_weights_meet_few_rows_in_long_runs(device, half, format, block, swapped):
    m, n, k = block
    step = -1 if swapped else 1
    x = Side.random(Format(half), m + 1, 2 * k + 32, seed=1)
    w = Side.random(format, n + 4, 2 * k + 32, seed=2)
    w.scales[1, 2] = np.nan
    settings = tiles(*(m, n)[::step], k)
    source, *arguments = check_sides(device, *(x, w)[::step], settings)
    if device.kind != "interp":
        assert "by mma.sync.x4" in "".join(variant(device, source, arguments, settings).remarks)


@pytest.mark.targets("sm_80", "sm_90a")
@pytest.mark.parametrize(("warps", "runs"), [(4, True), (8, True), (12, True), (8, False)])
def test_warps_that_share_k_add_to_the_first_sum_once(device, warps, runs):
    x, w = Side.random(Format("bf16"), 9, 600, seed=1), Side.random(NVFP4, 100, 600, seed=2)
    source, *arguments = product_launch(x, w)
    source = source.replace("%zero = arith.constant 0.0", "%zero = arith.constant 3.0")
    if not runs:
        loop = "%product = scf.for %kk = %c0 to"
        source = source.replace(f"{loop} %k", f"%end = arith.subi %m, %k : index\n{loop} %end")
    result = run(device, source, *arguments, settings=tiles(16, 96, 256, warps=warps))[-1]
    assert_same(result, 3 + expected_product(x, w) * runs)


@pytest.mark.targets("sm_80", "sm_90a", "sm_10x", "sm_12x")
@pytest.mark.parametrize("batch", [2, 9])
def test_a_batch_of_scaled_products(device, batch):
    block, operands, texts = Block(), [], []
    for name, shape, axis in [("a", (batch, 16, 64), 2), ("b", (batch, 64, 8), 1)]:
        values = elements(E2M1, *shape)
        factors = scales(E8M0, *(n // 32 if i == axis else n for i, n in enumerate(shape)))
        operands.append(values * factors.repeat(32, axis))
        raw = block.load(f"{name}_raw", array("i8", regroup(encode(E2M1, values), 4, 8, axis)))
        block.add(f"%{name} = tile.unpack %{name}_raw axis {axis} : {raw} -> {tensor(E2M1, shape)}")
        wide = block.load(f"{name}_wide", array("f32", factors))
        block.add(f"%s{name} = arith.truncf %{name}_wide : {wide} to {wide.replace('f32', E8M0)}")
        texts.append(f"{tensor(E2M1, shape)} scale {wide.replace('f32', E8M0)}")
    first = elements(E2M1, batch, 16, 8)
    sum = block.load("first", array("f32", first))
    text = f"tile.mma_scaled %a scale %sa, %b scale %sb, %first : {', '.join(texts)} -> {sum}"
    block.expect("c", "f32", first + product(*operands), text)
    block.check(device)


@pytest.mark.targets("sm_80", "sm_90a", "sm_10x", "sm_12x")
@pytest.mark.parametrize(
    ("a", "b"), [(MXFP8, MXFP8), (NVFP4, NVFP4), (UNSCALED[1], MXFP4)], ids=str
)
def test_a_deep_scaled_product_is_split_along_k(device, a, b):
    settings = tiles(64, 64, 2048 + 96)
    x, y = Side.random(a, 64, 2048 + 64, seed=1), Side.random(b, 64, 2048 + 64, seed=2)
    source, *arguments = check_sides(device, x, y, settings)
    if device.kind != "interp":
        remarks = "".join(variant(device, source, arguments, settings).remarks)
        assert re.search("split along K|computed in chunks", remarks)


def test_the_interpreter_refuses_a_negative_e4m3_scale():
    a, b = Side.random(NVFP4, 4, 32, seed=1), Side.random(NVFP4, 4, 32, seed=2)
    b.scales[0, 0] = -2
    with pytest.raises(tilejit.Error, match=r"scale 0 of rhs is -2.*must not be negative"):
        run(INTERPRETER, *product_launch(a, b))


@pytest.mark.targets("sm_10x")
def test_a_wide_sum_is_read_in_parts_that_fit_the_registers_of_a_large_block(device):
    a = Side.random(Format(E4M3), 8, 200, seed=1)
    b = Side.random(Format(E2M1), 257, 200, seed=2)
    settings = tiles(8, 257, 200, tensor_maps=0, warps=12)
    launch = check_sides(device, a, b, settings)
    # So many threads have at most 80 registers each. The harness has run ptxas.
    assert_uses([{"sm_10x": r"\.reqntid [7-9]\d\d"}], device, *launch, settings=settings)
