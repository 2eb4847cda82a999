"""cuTile kernels for the suite `cutile` and for the tests. Each is an undecorated function."""

import math
from typing import Any, TypeAlias

import cuda.tile as ct

Size: TypeAlias = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
LOG2_E = math.log2(math.e)
GROUP = 8


def _multiply_tile(a: ct.Array, b: ct.Array, c: ct.Array, i: Any, j: Any, sizes: Any) -> None:
    bm, bn, bk = sizes
    total = ct.zeros((bm, bn), ct.float32)
    for k in range(ct.cdiv(a.shape[1], bk)):
        left = ct.load(a, (i, k), (bm, bk), padding_mode=ZERO)
        right = ct.load(b, (k, j), (bk, bn), padding_mode=ZERO)
        total = ct.mma(left, right, total)
    ct.store(c, (i, j), total.astype(c.dtype))


def matmul(a: ct.Array, b: ct.Array, c: ct.Array, bm: Size, bn: Size, bk: Size) -> None:
    """One block for each tile of C."""
    _multiply_tile(a, b, c, ct.bid(0), ct.bid(1), (bm, bn, bk))


def persistent_matmul(a: ct.Array, b: ct.Array, c: ct.Array, bm: Size, bn: Size, bk: Size) -> None:
    """Any number of blocks share the tiles of C, and go through them in bands of GROUP rows."""
    rows, columns = ct.cdiv(c.shape[0], bm), ct.cdiv(c.shape[1], bn)
    for tile in range(ct.bid(0), rows * columns, ct.num_blocks(0)):
        top, within = tile // (GROUP * columns) * GROUP, tile % (GROUP * columns)
        height = min(rows - top, GROUP)
        _multiply_tile(a, b, c, top + within % height, within // height, (bm, bn, bk))


def layer_norm(x: ct.Array, weight: ct.Array, bias: ct.Array, y: ct.Array, width: Size) -> None:
    """One block for each row, which has `width` elements."""
    row = ct.load(x, (ct.bid(0), 0), (1, width)).astype(ct.float32)
    centred = row - ct.sum(row, 1, keepdims=True) / width
    normal = centred * ct.rsqrt(ct.sum(centred * centred, 1, keepdims=True) / width + 1e-5)
    scaled = normal * ct.load(weight, (0,), (width,)) + ct.load(bias, (0,), (width,))
    ct.store(y, (ct.bid(0), 0), scaled.astype(y.dtype))


def attention(
    q: ct.Array, k: ct.Array, v: ct.Array, out: ct.Array, step: Size, dim: Size, is_causal: Size
) -> None:
    """Arrays are heads x tokens x `dim`. A block takes `step` queries, which divides the tokens."""
    i, head = ct.bid(0), ct.bid(1)
    scale = LOG2_E * ct.rsqrt(ct.float32(dim))
    queries = ct.load(q, (head, i, 0), (1, step, dim)).reshape((step, dim))
    highest = ct.full((step, 1), -math.inf, ct.float32)
    mass = ct.zeros((step, 1), ct.float32)
    total = ct.zeros((step, dim), ct.float32)
    for j in range(i + 1 if is_causal else ct.cdiv(k.shape[1], step)):
        keys = ct.load(k, (head, 0, j), (1, dim, step), order=(0, 2, 1)).reshape((dim, step))
        scores = ct.mma(queries, keys, ct.zeros((step, step), ct.float32))
        if is_causal and j >= i:
            places = ct.arange(step, dtype=ct.int32)
            is_seen = i * step + places[:, None] >= j * step + places[None, :]
            scores += ct.where(is_seen, 0.0, -math.inf)
        raised = ct.maximum(highest, ct.max(scores, 1, keepdims=True) * scale)
        weights = ct.exp2(scores * scale - raised, flush_to_zero=True)
        decay = ct.exp2(highest - raised, flush_to_zero=True)
        mass = mass * decay + ct.sum(weights, 1, keepdims=True)
        values = ct.load(v, (head, j, 0), (1, step, dim)).reshape((step, dim))
        total = ct.mma(weights.astype(v.dtype), values, total * decay)
        highest = raised
    ct.store(out, (head, i, 0), (total * (1 / mass)).astype(out.dtype).reshape((1, step, dim)))
