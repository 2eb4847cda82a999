"""Suite `cutile`: the same cuTile kernels and launcher, with our compiler and with NVIDIA's.

It needs cuda-tile, and so runs only when it is named. TILEJIT_PEER_CUBINS names the folder into
which cutile_peer.py has compiled the peer's code. A case is KERNEL:SIZE. The peer `hinted` is the
fastest of NVIDIA's kernels under several hints.
"""

import functools
import os
import re
from pathlib import Path
from typing import Any

import cuda.tile as ct
import torch
from torch.nn import functional

import cutile_peer
import measure
from measure import CaseError, HostTimes, Request
from tilejit.cutile import _hook

PEERS = ["tileiras", "hinted"]
CASES = cutile_peer.CASES
CASE_PATTERN = cutile_peer.CASE_PATTERN
RATE = ""


def _reference(name: str, *inputs: torch.Tensor) -> torch.Tensor:
    if name.endswith("matmul"):
        return torch.mm(*inputs)
    if name == "layer_norm":
        x, weight, bias = inputs
        return functional.layer_norm(x, weight.shape, weight, bias)
    q, k, v = (tensor[None] for tensor in inputs)
    return functional.scaled_dot_product_attention(q, k, v, is_causal=name != "attention")[0]


def _precompiled(function: Any, hints: dict[str, int]) -> Any:
    def load(_: Any, signature: Any, context: Any, capability: tuple[int, int]) -> Any:
        symbol = signature.with_mangled_symbol(function.__name__).symbol
        name = cutile_peer.name_cubin(symbol, hints, "sm_{}{}".format(*capability))
        path = Path(os.environ.get("TILEJIT_PEER_CUBINS", ""), name)
        if not path.is_file():
            raise CaseError(
                f"the peer's code {path} is missing; run benchmarks/cutile_peer.py for this case "
                "and GPU, and set TILEJIT_PEER_CUBINS to its folder"
            )
        return path.read_bytes(), symbol, None, []

    return type("PeerKernel", (ct.kernel,), {"_compile": load})(function)


def prepare(case: re.Match[str], request: Request) -> HostTimes:
    if request.settings or request.target:
        raise CaseError("a cuTile kernel takes neither --set nor --target")
    _hook.check_version()
    problem = cutile_peer.describe(case)
    device = torch.cuda.get_device_properties(torch.cuda.current_device())
    grid = problem.grid or (device.multi_processor_count,)

    def launch(kernel: Any, *tensors: torch.Tensor) -> None:
        ct.launch(torch.cuda.current_stream(), grid, kernel, (*tensors, *problem.constants))

    hints = problem.hints if "hinted" in request.peers else problem.hints[:1]
    kernels = [
        type("OurKernel", (ct.kernel,), {"_compile": _hook.compile_kernel})(problem.function),
        *(_precompiled(problem.function, each) for each in hints),
    ]
    launches = [functools.partial(launch, kernel) for kernel in kernels]
    torch.manual_seed(0)
    sets = [
        tuple(torch.randn(shape, dtype=torch.float16, device="cuda") for shape in problem.shapes)
        for _ in range(4)
    ]
    reference = _reference(case[1], *(tensor.float() for tensor in sets[0][:-1]))
    error, *theirs = (measure.relative_error(each, sets[0], reference) for each in launches)
    if not all(error <= 2 * each and each <= 2 * error for each in theirs):
        raise CaseError(f"our error is {error:.2e}, and those of tileiras are {theirs}")

    our_us, *their_us = measure.time_us(launches, sets, measure.ROUNDS)
    times = {"tileiras": their_us[0], "hinted": min(their_us)}
    return HostTimes(our_us, {peer: times[peer] for peer in request.peers}, error)
