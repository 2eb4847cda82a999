"""The Triton peers of suites `launch` and `compile`: the plain kernels, on row-major arrays."""

import triton
import triton.language as tl


@triton.jit
def add(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, width: tl.constexpr) -> None:
    i = tl.program_id(0) * width + tl.arange(0, width)
    tl.store(c + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)


@triton.jit
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    bm: tl.constexpr,
    bn: tl.constexpr,
    bk: tl.constexpr,
) -> None:
    i = tl.program_id(0) * bm + tl.arange(0, bm)[:, None]
    j = tl.program_id(1) * bn + tl.arange(0, bn)[None, :]
    total = tl.zeros((bm, bn), tl.float32)
    for start in range(0, k, bk):
        across = start + tl.arange(0, bk)[None, :]
        down = start + tl.arange(0, bk)[:, None]
        x = tl.load(a + i * k + across, (i < m) & (across < k), 0.0)
        y = tl.load(b + down * n + j, (down < k) & (j < n), 0.0)
        total = tl.dot(x, y, total)
    tl.store(c + i * n + j, total.to(tl.bfloat16), (i < m) & (j < n))


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    scale: tl.tensor,
    n: tl.tensor,
    bm: tl.constexpr,
    bn: tl.constexpr,
    d: tl.constexpr,
) -> None:
    features = tl.program_id(1) * n * d + tl.arange(0, d)[None, :]
    i = tl.program_id(0) * bm + tl.arange(0, bm)[:, None]
    queries = tl.load(q + i * d + features, i < n, 0.0)
    factor = scale * 1.44269504
    mean = tl.zeros((bm, d), tl.float32)
    total = tl.zeros((bm,), tl.float32)
    peak = tl.full((bm,), -float("inf"), tl.float32)
    for start in range(0, n, bn):
        j = start + tl.arange(0, bn)
        where = j[:, None] * d + features
        scores = tl.dot(queries, tl.load(k + where, j[:, None] < n, 0.0).T)
        scores = tl.where(j[None, :] < n, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1) * factor)
        weights = tl.exp2(scores * factor - new_peak[:, None])
        fade = tl.exp2(peak - new_peak)
        total, peak = total * fade + tl.sum(weights, 1), new_peak
        values = tl.load(v + where, j[:, None] < n, 0.0)
        mean = tl.dot(weights.to(tl.bfloat16), values, mean * fade[:, None])
    tl.store(o + i * d + features, (mean / total[:, None]).to(tl.bfloat16), i < n)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, n: tl.tensor, width: tl.constexpr) -> None:
    j = tl.arange(0, width)
    where = tl.program_id(0) * n + j
    values = tl.load(x + where, j < n, -float("inf")).to(tl.float32)
    weights = tl.exp(values - tl.max(values))
    tl.store(y + where, (weights * (1 / tl.sum(weights))).to(tl.bfloat16), j < n)
