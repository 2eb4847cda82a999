"""Suite `compile-cached`: the cases of suite `compile`, with the disk caches filled."""

from compile import CASE_PATTERN, NAMES, PEERS, RATE, prepare

__all__ = ["CASES", "CASE_PATTERN", "PEERS", "RATE", "prepare"]

CASES = [f"{name}:cached" for name in NAMES]
