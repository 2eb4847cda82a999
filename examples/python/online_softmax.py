"""What the attention kernels share: a softmax over scores that arrive a tile at a time."""

import math
from dataclasses import dataclass

import numpy as np

import tilejit.language as tl

# exp(x) is exp2(x log2 e), and the GPU has an instruction for exp2.
LOG2_E = math.log2(math.e)
# Finite, so that a query which has seen no key yet makes no NaN.
LOWEST = float(np.finfo(np.float32).min)


@dataclass(frozen=True)
class Mean:
    """A weighted mean of values for each query, whose weights are 2^(score - `peak`)."""

    sum: tl.Value
    total: tl.Value
    peak: tl.Value

    def add(self, scores: tl.Value, factor: float, values: tl.Value) -> "Mean":
        """With further `values`, whose `scores` are yet to be multiplied by `factor`."""
        best = tl.reduce(scores, 1, -math.inf, tl.max_number, keepdims=True)
        peak = tl.max_number(self.peak, best * factor)
        weights = tl.exp2(tl.fma(scores, factor, -peak), fast=True)
        # What was summed under the old peak fades.
        fade = tl.exp2(self.peak - peak, fast=True)
        total = tl.fma(self.total, fade, tl.sum(weights, 1, keepdims=True))
        return Mean(multiply(weights.to(values.dtype), values, self.sum * fade), total, peak)

    def finish(self) -> tl.Value:
        # The largest weight is 1, so only a query that saw no key has a total under a half.
        return self.sum * tl.divide(1.0, tl.max_number(self.total, 0.5), fast=True)


def check_heads(limit: tl.Value, *arrays: tl.View) -> None:
    """The launch checks this, and chooses among candidates for `limit` by it."""
    for array in arrays:
        assert array.shape[-1] <= limit, "a head is larger than D; set D to its size"


def empty_mean(queries: tl.Value, features: tl.Value) -> Mean:
    return Mean(
        tl.zeros((queries, features)), tl.zeros((queries, 1)), tl.full((queries, 1), LOWEST, tl.f32)
    )


def multiply(lhs: tl.Value, rhs: tl.Value, acc: tl.Value | None = None) -> tl.Value:
    return tl.mma(lhs, rhs, acc, fast_accumulation=lhs.dtype.bits == 8)


def to_i32(distance: tl.Value | int) -> tl.Value:
    """An index has 64 bits, which would make a mask twice the work."""
    return tl.full((), distance, tl.index).to(tl.i32)
