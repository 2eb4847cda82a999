"""Suite `gemm-grouped`: groups of rows with weights of their own, by examples/gemm_grouped.mlir.

A case is GROUPSxROWSxNxK. With `:uneven`, the groups' sizes are drawn around ROWS. Both sides read
the sizes on the device, and the weights are stored N x K.
"""

import itertools
import random
import re

import torch

from measure import Case, Request, Tensors

PEERS = ["torch"]
CASES = ["16x7168x256x512", "8x1024x4096x7168:uneven"]
CASE_PATTERN = re.compile(r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)x([1-9]\d*)(:uneven)?")
RATE = "TFLOP/s"


def _random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda")


def prepare(case: re.Match[str], request: Request) -> Case:
    groups, rows, n, k = map(int, case.groups()[:4])
    draw = random.Random(0)
    sizes = [draw.randint(1, 2 * rows) if case[5] else rows for _ in range(groups)]
    m = sum(sizes)
    ends = torch.tensor(list(itertools.accumulate(sizes)), dtype=torch.int32, device="cuda")
    torch.manual_seed(0)
    # With beta 0 the kernel does not read it.
    c = _random(m, n)

    def make_tensors() -> Tensors:
        return _random(m, k), _random(groups, n, k).transpose(1, 2), c, _random(m, n)

    def grouped(a: torch.Tensor, b: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch._grouped_mm(a, b, offs=ends)
        return result

    def reference(a: torch.Tensor, b: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        return torch.cat([x.float() @ w.float() for x, w in zip(a.split(sizes), b, strict=True)])

    return Case(
        ours=request.load("gemm_grouped", {}),
        peers={"torch": grouped},
        make_tensors=make_tensors,
        reference=reference,
        work=2 * m * n * k / 1e12,
        scalars=(ends, 1.0, 0.0),
    )
