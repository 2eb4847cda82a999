"""The gradients of self-attention, which recompute the weights from one number for each query.

Arrays are batch x head x position x feature, and all have one shape. `levels` and `drifts` are f32
and lack the last axis. Run `forward`, and later `backward_queries` and then `backward_keys`. No sum
crosses blocks, so each run gives the same bits.
"""

import math

from online_softmax import LOG2_E, check_heads, empty_mean, to_i32

import tilejit
import tilejit.language as tl


def place(x: tl.View, size: tl.Value) -> tuple[tl.Value, tl.Value, tl.Value]:
    """Gives each block `size` positions of one head, and returns its batch, head and first one."""
    batches, heads, length, _ = x.shape
    tl.grid(tl.ceil_divide(length, size), heads, batches)
    return tl.block_id(2), tl.block_id(1), tl.block_id(0) * size


def find_seen(
    shape: tuple[tl.Value, tl.Value], row: tl.Value, col: int, length: tl.Value | int, causal: bool
) -> tl.Value:
    """The mask of the scores from query `row` and key `col` on."""
    down, across = tl.iota(shape, 0, tl.i32), tl.iota(shape, 1, tl.i32)
    if causal:
        return across <= down + to_i32(row - col)
    return across < to_i32(length - col)


@tilejit.kernel
def forward(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    o: tl.View,
    levels: tl.View,
    scale: float,
    *,
    causal: bool = False,
    BM: tl.Constant = 128,
    BN: tl.Constant = 128,
    D: tl.Constant = 128,
) -> None:
    """Attention that also stores each query's level: a weight is 2^(scaled score - level)."""
    check_heads(D, q)
    batch, head, row = place(q, BM)
    length = q.shape[2]
    q_tile = q.load((batch, head, row, 0), (BM, D))
    mean = empty_mean(BM, D)
    for col in range(0, min(row + BM, length) if causal else length, BN):
        scores = q_tile @ k.load((batch, head, col, 0), (BN, D)).T
        values = v.load((batch, head, col, 0), (BN, D))
        seen = find_seen((BM, BN), row, col, length, causal)
        mean = mean.add(tl.where(seen, scores, -math.inf), scale * LOG2_E, values)
    o.store((batch, head, row, 0), mean.finish().to(o.dtype))
    levels.store((batch, head, row), (mean.peak + tl.log2(mean.total)).reshape(BM))


@tilejit.kernel
def backward_queries(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    o: tl.View,
    do: tl.View,
    levels: tl.View,
    drifts: tl.View,
    dq: tl.View,
    scale: float,
    *,
    causal: bool = False,
    BM: tl.Constant = 128,
    BN: tl.Constant = 64,
    D: tl.Constant = 128,
) -> None:
    """dQ, and each query's drift: the mean gradient of its weights, which a softmax subtracts."""
    check_heads(D, q)
    batch, head, row = place(q, BM)
    length = q.shape[2]
    q_tile, do_tile, o_tile = (x.load((batch, head, row, 0), (BM, D)) for x in (q, do, o))
    level = levels.load((batch, head, row), (BM,))[:, None]
    drift = tl.sum(o_tile.to(tl.f32) * do_tile.to(tl.f32), 1, keepdims=True)

    total = tl.zeros((BM, D))
    for col in range(0, min(row + BM, length) if causal else length, BN):
        k_tile, v_tile = (x.load((batch, head, col, 0), (BN, D)) for x in (k, v))
        seen = find_seen((BM, BN), row, col, length, causal)
        scores = tl.where(seen, q_tile @ k_tile.T, -math.inf)
        weights = tl.exp2(tl.fma(scores, scale * LOG2_E, -level), fast=True)
        total += (weights * (do_tile @ v_tile.T - drift)).to(k.dtype) @ k_tile
    dq.store((batch, head, row, 0), (total * scale).to(dq.dtype))
    drifts.store((batch, head, row), drift.reshape(BM))


@tilejit.kernel
def backward_keys(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    do: tl.View,
    levels: tl.View,
    drifts: tl.View,
    dv: tl.View,
    dk: tl.View,
    scale: float,
    *,
    causal: bool = False,
    BM: tl.Constant = 128,
    BN: tl.Constant = 64,
    D: tl.Constant = 128,
) -> None:
    """dK and dV. Queries past the end load as zeros, and add nothing.

    The scores are transposed, so that each product finds its left operand in registers.
    """
    check_heads(D, q)
    batch, head, row = place(k, BM)
    down, across = tl.iota((BM, 1), 0, tl.i32), tl.iota((1, BN), 1, tl.i32)
    k_tile, v_tile = (x.load((batch, head, row, 0), (BM, D)) for x in (k, v))

    dk_sum, dv_sum = tl.zeros((BM, D)), tl.zeros((BM, D))
    for col in range(row if causal else 0, q.shape[2], BN):
        q_tile, do_tile = (x.load((batch, head, col, 0), (BN, D)) for x in (q, do))
        level = levels.load((batch, head, col), (BN,))
        scores = k_tile @ q_tile.T
        if causal:
            scores = tl.where(across >= down + to_i32(row - col), scores, -math.inf)
        weights = tl.exp2(tl.fma(scores, scale * LOG2_E, -level), fast=True)
        dv_sum += weights.to(do.dtype) @ do_tile
        drift = drifts.load((batch, head, col), (BN,))
        dk_sum += (weights * (v_tile @ do_tile.T - drift)).to(q.dtype) @ q_tile
    dv.store((batch, head, row, 0), dv_sum.to(dv.dtype))
    dk.store((batch, head, row, 0), (dk_sum * scale).to(dk.dtype))
