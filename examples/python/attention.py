"""O = softmax(scale Q K^T) V for each head, with f32 inside. Runs on the simulator, with no GPU.

Arrays are batch x head x position x feature, with any strides. A head may have up to D
features. Consecutive heads of Q may share one of K and V, and `scale` must be positive.
"""

import math

import numpy as np
from online_softmax import LOG2_E, check_heads, empty_mean, multiply, to_i32

import tilejit
import tilejit.language as tl


@tilejit.kernel
def attention(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    o: tl.View,
    scale: float,
    *,
    causal: bool = False,
    window: int | None = None,
    BM: tl.Constant = (128, 192),
    BN: tl.Constant = 128,
    D: tl.Constant = (128, 64),
) -> None:
    """With `causal`, a query sees no later key, where the last query stands beside the last key.

    With `window`, it sees no key that lies so many places back, or more.
    """
    check_heads(D, q, v)
    batches, heads, queries, _ = q.shape
    _, kv_heads, keys, _ = k.shape
    tl.grid(tl.ceil_divide(queries, BM), heads, batches)
    row, head, batch = tl.block_id(0) * BM, tl.block_id(1), tl.block_id(2)
    kv_head = head * kv_heads // heads

    # The key that stands beside the block's first query.
    diagonal = row + keys - queries
    first = 0 if window is None else max(diagonal - window + 1, 0) // BN * BN
    end = min(diagonal + BM, keys) if causal else keys
    down, across = tl.iota((BM, 1), 0, tl.i32), tl.iota((1, BN), 1, tl.i32)

    q_tile = q.load((batch, head, row, 0), (BM, D))
    mean = empty_mean(BM, D)
    for col in range(first, end, BN):
        scores = multiply(q_tile, k.load((batch, kv_head, col, 0), (BN, D)).T)
        beside = down + to_i32(diagonal - col)
        seen = across < to_i32(keys - col)
        if causal:
            seen &= across <= beside
        if window is not None:
            seen &= across > beside - window
        values = v.load((batch, kv_head, col, 0), (BN, D))
        mean = mean.add(tl.where(seen, scores, -math.inf), scale * LOG2_E, values)
    o.store((batch, head, row, 0), mean.finish().to(o.dtype))


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, 1, 2, 150, 32)).astype(np.float16)
    o = np.empty_like(q)
    attention(q, k, v, o, 32**-0.5, causal=True, BN=64, D=32, device="sim")
    weights = np.tril(np.exp(q.astype(float) @ k.swapaxes(2, 3) * 32**-0.5))
    np.testing.assert_allclose(o, weights @ v / weights.sum(3, keepdims=True), atol=2e-3)
    print("the attention is right")


if __name__ == "__main__":
    main()
