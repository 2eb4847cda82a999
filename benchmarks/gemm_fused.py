"""Suite `gemm-fused`: products with an epilogue, against eager PyTorch. Weights are stored N x K.

A case is KIND:MxNxK. `silu` is examples/linear_silu.mlir, `gated` is linear_gated.mlir, and `beta`
is gemm_beta.mlir with alpha and beta 1.
"""

import re

import torch
from torch.nn import functional

from measure import Case, Launch, Request, Tensors

PEERS = ["torch"]
CASES = ["silu:4096x14336x4096", "gated:4096x14336x4096", "beta:4096x4096x4096"]
CASE_PATTERN = re.compile(r"(silu|gated|beta):([1-9]\d*)x([1-9]\d*)x([1-9]\d*)")
RATE = "TFLOP/s"


def _random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda")


def _silu(x: torch.Tensor, w: torch.Tensor, bias: torch.Tensor, _: torch.Tensor) -> torch.Tensor:
    return functional.silu(torch.addmm(bias, x, w), inplace=True)


def _gated(x: torch.Tensor, gate: torch.Tensor, up: torch.Tensor, _: torch.Tensor) -> torch.Tensor:
    return functional.silu(x @ gate, inplace=True).mul_(x @ up)


def _beta(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return c.addmm_(a, b)


KINDS = {"silu": "linear_silu", "gated": "linear_gated", "beta": "gemm_beta"}


def prepare(case: re.Match[str], request: Request) -> Case:
    kind = case[1]
    m, n, k = map(int, case.groups()[1:])
    peers: dict[str, Launch] = {"silu": _silu, "gated": _gated, "beta": _beta}
    torch.manual_seed(0)

    def weights() -> torch.Tensor:
        # As in a trained layer, the sums are then of the order of 1.
        return (_random(n, k) * k**-0.5).t()

    def make_tensors() -> Tensors:
        more = [] if kind == "beta" else [_random(n) if kind == "silu" else weights()]
        return _random(m, k), weights(), *more, _random(m, n)

    def reference(*tensors: torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(peers[kind](*(tensor.float() for tensor in tensors)))

    return Case(
        ours=request.load(KINDS[kind], {}),
        peers={"torch": peers[kind]},
        make_tensors=make_tensors,
        reference=reference,
        work=(4 if kind == "gated" else 2) * m * n * k / 1e12,
        scalars=(1.0, 1.0) if kind == "beta" else (),
        reads_result=kind == "beta",
    )
