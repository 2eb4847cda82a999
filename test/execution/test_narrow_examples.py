"""The examples for narrow types, against NumPy."""

import numpy as np
import pytest

from arrays import array, normal, poison
from harness import assert_same, example, run, tiles
from narrow import E4M3, E8M0, decode, encode, rounded, stored, stored_codes
from scaled import MXFP4, MXFP8, NVFP4, Format, Side, expected_product

FP8, BF16, ALPHA = Format(E4M3), Format("bf16"), 0.75


def row_major(side):
    format = side.format
    scales = [stored(format.scale, side.scales)] if format.scale else []
    return [stored(format.element, side.values), *scales]


def swizzled(side):
    """Pads the scales to whole groups of 128 rows and 4 blocks, and puts each in its place."""
    rows, blocks = side.scales.shape
    groups = np.zeros((-(-rows // 128), -(-blocks // 4), 512), np.uint8)
    row, block = np.indices((rows, blocks))
    within = row % 32 * 16 + row % 128 // 32 * 4 + block % 4
    groups[row // 128, block // 4, within] = encode(side.format.scale, side.scales)
    return [stored(side.format.element, side.values), array("bytes", groups)]


def check(device, source, formats, shape, settings=None, layout=row_major):
    m, n, k = shape
    a, b = Side.random(formats[0], m, k, seed=1), Side.random(formats[1], n, k, seed=2)
    arguments = [*layout(a), *layout(b), poison("bf16", m, n)]
    alpha = [ALPHA] * (NVFP4 in formats)
    result = run(device, source, *arguments, *alpha, settings=settings)[len(arguments) - 1]
    assert_same(result, (expected_product(a, b) * (ALPHA if alpha else 1)).astype(np.float32))


@pytest.mark.parametrize(
    ("file", "kernel", "format"),
    [
        ("gemm_fp8", "gemm_fp8", FP8),
        ("gemm_fp8", "gemm_fp8_fast", FP8),
        ("gemm_fp8", "gemm_fp8_scaled", Format(E4M3, "f32", 128)),
        ("gemm_mxfp8", "gemm_mxfp8", MXFP8),
        ("gemm_mxfp4", "gemm_mxfp4", MXFP4),
        ("gemm_nvfp4", "gemm_nvfp4", NVFP4),
    ],
    ids=str,
)
def test_gemm(device, file, kernel, format):
    check(device, example(file, kernel), [format] * 2, (136, 120, 640))


def test_gemm_with_swizzled_scales(device):
    source = example("gemm_nvfp4", "gemm_nvfp4_swizzled")
    check(device, source, [NVFP4] * 2, (136, 200, 352), layout=swizzled)


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((1, 136, 896), None),
        ((16, 72, 1024), tiles(16, 64, 512)),
        ((260, 136, 256), tiles(256, 128, 128)),
    ],
    ids=["one-row", "decode", "prefill"],
)
@pytest.mark.parametrize(("name", "format"), [("mxfp4", MXFP4), ("nvfp4", NVFP4)], ids=str)
def test_linear(device, name, format, shape, settings):
    check(device, example(f"linear_{name}"), [BF16, format], shape, settings)


@pytest.mark.parametrize(("m", "k"), [(16, 1024), (11, 608)])
def test_quantize(device, m, k):
    x = normal("bf16", m, k)
    x.values[...] = x.wide * 2.0 ** np.linspace(-130, 120, m)[:, None]
    x.values[1, :32], x.values[2, :32], x.values[3, :32] = 0, 448, 450
    outputs = stored_codes(E8M0, np.ones((m, k // 32))), stored_codes(E4M3, np.ones((m, k)))
    _, scales, codes = run(device, example("quantize_mxfp8"), x, *outputs)

    largest = np.abs(x.wide).reshape(m, -1, 32).max(2)
    assert_same(scales, rounded(E8M0, largest / 448, "upward"))
    assert scales[1:4, 0].tolist() == [0, 127, 128]
    assert_same(codes, rounded(E4M3, x.wide / decode(E8M0, scales).repeat(32, 1)))
