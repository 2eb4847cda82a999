"""Suite `scaled-prefill`: large block-scaled products, by the linear and gemm examples.

A case is A-B:MxNxK, with the formats of the two operands. The peer `cublas` has bf16 operands.
"""

import re

from measure import Case, Request
from microscaling import product_case

PAIRS = ["bf16-mxfp4", "mxfp8-mxfp8", "mxfp4-mxfp4", "nvfp4-nvfp4"]
PEERS = ["cublas", "triton"]
CASES = [f"{pair}:4096x8192x8192" for pair in PAIRS]
CASE_PATTERN = re.compile(rf"({'|'.join(PAIRS)}|bf16-nvfp4):([1-9]\d*)x([1-9]\d*)x([1-9]\d*)")
RATE = "TFLOP/s"


def prepare(case: re.Match[str], request: Request) -> Case:
    lhs, rhs = case[1].split("-")
    m, n, k = map(int, case.groups()[1:])
    return product_case(lhs, rhs, m, n, k, 2 * m * n * k / 1e12, request)
