"""Suite `gemm-random`: shapes that nobody tuned for. The cases are those of suite `gemm`.

Each run draws ten anew, with M, N and K uniform over the multiples of 8 from 256 to 16384.
"""

import random

from gemm import CASE_PATTERN, RATE, prepare

__all__ = ["CASES", "CASE_PATTERN", "PEERS", "RATE", "prepare"]

PEERS = ["cublas"]
CASES = ["x".join(str(random.randrange(256, 16385, 8)) for _ in "MNK") + ":TN" for _ in range(10)]
