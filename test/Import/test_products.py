"""Imported products reach the tensor cores and the copy engine."""

import re

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from exporting import integers, launch, zeros

INSTRUCTIONS = {"sm_90a": "wgmma.mma_async", "sm_103a": "tcgen05.mma"}


@pytest.mark.parametrize("target", INSTRUCTIONS)
def test_a_batched_product_is_pipelined(target):
    @ct.kernel
    def kernel(a, b, c):
        batch, row = ct.bid(0), ct.bid(1)
        total = ct.zeros((128, 128), ct.float32)
        for k in range(ct.num_tiles(a, 2, (1, 128, 64))):
            x = ct.load(a, (batch, row, k), (1, 128, 64), padding_mode=ct.PaddingMode.ZERO)
            y = ct.load(b, (k, 0), (64, 128), padding_mode=ct.PaddingMode.ZERO)
            total = ct.mma(x.reshape((128, 64)), y, total)
        ct.store(c, (batch, row, 0), total.astype(ct.float16).reshape((1, 128, 128)))

    a, b = integers((2, 144, 208), np.float16), integers((208, 112), np.float16, seed=1)
    c = zeros((2, 144, 112), np.float16)
    ptx = launch(target, kernel, a, b, c, grid=(2, 2))
    assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    assert INSTRUCTIONS[target] in ptx
    assert "cp.async.bulk.tensor.3d.shared" in ptx
    assert "cp.async.bulk.tensor.2d.shared" in ptx


def nibbles(packed):
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1)
    return codes.view(ml_dtypes.float4_e2m1fn)


@pytest.mark.parametrize("target", INSTRUCTIONS)
@pytest.mark.parametrize(
    ("bits", "scale", "block"),
    [(4, "float8_e4m3fn", 16), (4, "float8_e8m0fnu", 32), (8, "float8_e8m0fnu", 32)],
    ids=["nvfp4", "mxfp4", "mxfp8"],
)
def test_scaled_products_of_bytes_with_eight_scales_a_step(target, bits, scale, block):
    depth, steps, scale_type = 8 * block, 2, getattr(ct, scale)

    def load_elements(array, index, rows, columns):
        raw = ct.load(array, index, (rows, columns * bits // 8))
        if bits == 8:
            return ct.bitcast(raw, ct.float8_e4m3fn)
        return ct.unpack_from_bytes(raw.reshape((-1,)), ct.float4_e2m1fn).reshape((rows, columns))

    @ct.kernel
    def kernel(a, a_scales, b, b_scales, c):
        total = ct.zeros((128, 128), ct.float32)
        for k in range(steps):
            x, y = load_elements(a, (0, k), 128, depth), load_elements(b, (k, 0), depth, 128)
            x_scales = ct.bitcast(ct.load(a_scales, (0, k), (128, 8)), scale_type)
            y_scales = ct.bitcast(ct.load(b_scales, (k, 0), (8, 128)), scale_type)
            total = ct.mma_scaled(x, x_scales, y, y_scales, total)
        ct.store(c, (0, 0), total)

    def make_operand(rows, columns, seed):
        if bits == 8:
            values = integers((rows, columns), ml_dtypes.float8_e4m3fn, seed=seed)
            return values.view(np.uint8), values.astype(np.float64)
        packed = integers((rows, columns // 2), np.uint8, 0, 256, seed)
        return packed, nibbles(packed).astype(np.float64)

    def make_scales(shape, seed):
        values = integers(shape, getattr(ml_dtypes, scale), 1, 3, seed)
        return values.view(np.uint8), values.astype(np.float64)

    (a, x), (b, y) = make_operand(128, steps * depth, 0), make_operand(steps * depth, 128, 1)
    (a_scales, sx), (b_scales, sy) = make_scales((128, 16), 2), make_scales((16, 128), 3)
    c = zeros((128, 128))
    ptx = launch(target, kernel, a, a_scales, b, b_scales, c)
    assert_array_equal(c, (x * sx.repeat(block, 1)) @ (y * sy.repeat(block, 0)))
    assert ("block_scale" if target == "sm_103a" else "mma") in ptx


def test_a_copy_that_may_rewrite_a_tile_waits_for_the_earlier_ones():
    @ct.kernel
    def kernel(a, b, c):
        right = ct.load(b, (0, 0), (64, 128))
        for i in range(ct.num_tiles(a, 0, (64, 64))):
            total = ct.mma(ct.load(a, (i, 0), (64, 64)), right, ct.zeros((64, 128), ct.float32))
            ct.store(c, (i % 2, 0), total.astype(c.dtype))

    a, b = integers((256, 64), np.float16), integers((64, 128), np.float16, seed=1)
    c = zeros((128, 128), np.float16)
    ptx = launch("sm_90a", kernel, a, b, c)
    assert_array_equal(c, a[128:].astype(np.float32) @ b)
    assert "cp.async.bulk.tensor.2d.global.shared" in ptx
    assert re.search(r"cp.async.bulk.wait_group\s+0;", ptx)
