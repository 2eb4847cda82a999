"""Suite `gemm-skinny`: a few rows times large weights. The cases are those of suite `gemm`."""

from gemm import CASE_PATTERN, RATE, prepare

__all__ = ["CASES", "CASE_PATTERN", "PEERS", "RATE", "prepare"]

PEERS = ["cublas"]
CASES = [f"{m}x{weights}:TN" for weights in ("8192x8192", "28672x4096") for m in (1, 16, 64, 256)]
