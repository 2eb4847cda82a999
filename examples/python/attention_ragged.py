"""Attention over sequences whose lengths are read on the device: packed ones, and a paged cache.

Keys that a query does not see get a weight of zero, so the values beside them must be finite.
"""

import math

from online_softmax import LOG2_E, check_heads, empty_mean, to_i32

import tilejit
import tilejit.language as tl


@tilejit.kernel
def packed_attention(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    starts: tl.View,
    o: tl.Pointer,
    scale: float,
    longest: int,
    *,
    BM: tl.Constant = 128,
    BN: tl.Constant = 128,
    D: tl.Constant = 128,
) -> None:
    """Causal attention within each sequence, of at most `longest` tokens.

    Q, K and V are head x token x feature, and O is dense with the shape of Q. Sequence i has the
    tokens from `starts[i]` up to `starts[i + 1]`.
    """
    check_heads(D, q, v)
    heads, tokens, features = q.shape
    tl.grid(tl.ceil_divide(longest, BM), heads, starts.shape[0] - 1)
    row, head, sequence = tl.block_id(0) * BM, tl.block_id(1), tl.block_id(2)
    kv_head = head * k.shape[0] // heads
    start = tl.maximum(starts.load((sequence,), ()).to(tl.index), 0)
    stop = tl.minimum(starts.load((sequence + 1,), ()).to(tl.index), tokens)
    down, across = tl.iota((BM, 1), 0, tl.i32), tl.iota((1, BN), 1, tl.i32)

    if start + row < stop:
        q_tile = q.load((head, start + row, 0), (BM, D))
        mean = empty_mean(BM, D)
        for col in range(0, min(row + BM, stop - start), BN):
            scores = q_tile @ k.load((kv_head, start + col, 0), (BN, D)).T
            seen = across <= down + to_i32(row - col)
            values = v.load((kv_head, start + col, 0), (BN, D))
            mean = mean.add(tl.where(seen, scores, -math.inf), scale * LOG2_E, values)
        # The view ends with the sequence, which keeps the store out of the next one.
        own = o.view((stop, features), (features, 1), offset=head * tokens * features)
        own.store((start + row, 0), mean.finish().to(o.dtype))


@tilejit.kernel
def paged_decode(
    q: tl.View,
    k: tl.View,
    v: tl.View,
    pages: tl.View,
    lengths: tl.View,
    o: tl.View,
    scale: float,
    *,
    GROUP: tl.Constant = 16,
    PAGE: tl.Constant = 128,
    D: tl.Constant = 128,
) -> None:
    """Attention of one new token of each sequence to its `lengths[i]` cached ones.

    K and V are page x head x PAGE x feature, and `pages[i, j]` is page j of sequence i. Q and O are
    sequence x head of K x query x feature, where up to GROUP queries share that head.
    """
    check_heads(D, q, v)
    assert k.shape[2] == PAGE, "set PAGE to the tokens in a page"
    sequences, heads, queries, _ = q.shape
    tl.grid(tl.ceil_divide(queries, GROUP), heads, sequences)
    row, head, sequence = tl.block_id(0) * GROUP, tl.block_id(1), tl.block_id(2)
    length = lengths.load((sequence,), ()).to(tl.index)
    across = tl.iota((1, PAGE), 1, tl.i32)

    q_tile = q.load((sequence, head, row, 0), (GROUP, D))
    mean = empty_mean(GROUP, D)
    for number in range(tl.ceil_divide(length, PAGE)):
        page = pages.load((sequence, number), ()).to(tl.index)
        scores = q_tile @ k.load((page, head, 0, 0), (PAGE, D)).T
        seen = across < to_i32(length - number * PAGE)
        values = v.load((page, head, 0, 0), (PAGE, D))
        mean = mean.add(tl.where(seen, scores, -math.inf), scale * LOG2_E, values)
    o.store((sequence, head, row, 0), mean.finish().to(o.dtype))
