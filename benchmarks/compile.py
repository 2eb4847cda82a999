"""Suite `compile`: from the text of a Python kernel to its first launch, which is not awaited.

Each case runs in a new process with empty caches. Every sample gives the kernel a new name, so
that no cache knows it, and the driver's is off. A first sample, which pays for what each compiler
sets up once, is dropped. A case NAME:cached loads each kernel again and times that instead, with
the disk caches filled, the driver's too.
"""

import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

import tilejit
from measure import EXAMPLES, CaseError, HostTimes, Request, Tensors, relative_error

PEERS = ["triton"]
NAMES = ["gemm", "attention", "softmax"]
CASES = NAMES
CASE_PATTERN = re.compile(f"({'|'.join(NAMES)})(:cached)?")
RATE = ""

SAMPLES = 5
SIZE = 4096
HEADS, HEAD_SIZE = 8, 128
SCALE = HEAD_SIZE**-0.5


def _triton_gemm(kernel: Any, *matrices: torch.Tensor) -> None:
    # The tile that we choose at this size.
    grid = SIZE // 128, SIZE // 256
    kernel[grid](*matrices, SIZE, SIZE, SIZE, 128, 256, 64, num_warps=8, num_stages=3)


def _triton_attention(kernel: Any, *heads: torch.Tensor) -> None:
    kernel[SIZE // 128, HEADS](*heads, SCALE, SIZE, 128, 128, HEAD_SIZE, num_warps=8, num_stages=2)


def _attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, o: torch.Tensor) -> torch.Tensor:
    return (SCALE * q.float() @ k.float().mT).softmax(-1) @ v.float()


def _triton_softmax(kernel: Any, x: torch.Tensor, y: torch.Tensor) -> None:
    kernel[SIZE,](x, y, SIZE, SIZE)


class Problem(NamedTuple):
    arrays: int
    reference: Callable[..., torch.Tensor]
    launch_triton: Callable[..., None]
    shape: tuple[int, ...] = (SIZE, SIZE)
    scalars: tuple[float, ...] = ()


PROBLEMS = {
    "gemm": Problem(3, lambda a, b, c: a.float() @ b.float(), _triton_gemm),
    "attention": Problem(4, _attend, _triton_attention, (1, HEADS, SIZE, HEAD_SIZE), (SCALE,)),
    "softmax": Problem(2, lambda x, y: x.float().softmax(1), _triton_softmax),
}


class Contestant(NamedTuple):
    source: Path
    # Takes the kernel and the arrays.
    launch: Callable[..., None]


def _first_launch(
    contestant: Contestant, path: Path, tensors: Tensors, reference: torch.Tensor
) -> tuple[float, float]:
    """The microseconds and the error of the kernel that has the name of its file."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    loader, times = spec.loader, []

    def load_and_launch(*tensors: torch.Tensor) -> None:
        torch.cuda.synchronize()
        start = time.perf_counter()
        loader.exec_module(module)
        contestant.launch(getattr(module, path.stem), *tensors)
        times.append((time.perf_counter() - start) * 1e6)

    error = relative_error(load_and_launch, tensors, reference)
    return times[0], error


def _measure(name: str, is_cached: bool, request: Request, folder: Path) -> HostTimes:
    def launch_ours(kernel: Any, *tensors: torch.Tensor) -> None:
        kernel(*tensors, *problem.scalars, settings=request.settings, target=request.target)

    problem = PROBLEMS[name]
    contestants = {
        "ours": Contestant(EXAMPLES / "python" / f"{name}.py", launch_ours),
        "triton": Contestant(Path(__file__).with_name("triton_plain.py"), problem.launch_triton),
    }
    torch.manual_seed(0)
    tensors = tuple(
        torch.randn(problem.shape, dtype=torch.bfloat16, device="cuda")
        for _ in range(problem.arrays)
    )
    reference = problem.reference(*tensors)

    times: dict[str, list[float]] = {who: [] for who in contestants}
    errors = {}
    for sample in range(1 + SAMPLES):
        for who, contestant in contestants.items():
            path = folder / f"{name}_{who}_{sample}.py"
            path.write_text(
                contestant.source.read_text().replace(f"def {name}(", f"def {path.stem}(")
            )
            for _ in range(2 if is_cached else 1):
                us, errors[who] = _first_launch(contestant, path, tensors, reference)
            times[who].append(us)
        if not errors["ours"] <= 2 * errors["triton"]:
            sys.exit(f"our error is {errors['ours']:.2e}, and Triton's is {errors['triton']:.2e}")
    ours_us, triton_us = (statistics.median(own[1:]) for own in times.values())
    return HostTimes(ours_us, {"triton": triton_us}, errors["ours"])


def prepare(case: re.Match[str], request: Request) -> HostTimes:
    """The driver reads its variables once, which is why a case needs its own process."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(tilejit.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "CUDA_CACHE_DISABLE": "0" if case[2] else "1",
            "CUDA_CACHE_PATH": f"{folder}/driver",
            "TILEJIT_CACHE_DIR": f"{folder}/tilejit",
            "TILEJIT_CACHE_SIZE": "1G",
            "TRITON_CACHE_DIR": f"{folder}/triton",
        }
        task = json.dumps([case[1], bool(case[2]), vars(request), folder])
        command = [sys.executable, __file__, task]
        finished = subprocess.run(command, env=environment, capture_output=True, text=True)
        if finished.returncode != 0:
            raise CaseError(finished.stderr.strip() or f"exit status {finished.returncode}")
        return HostTimes(**json.loads(Path(folder, "times.json").read_text()))


if __name__ == "__main__":
    # For the helpers that examples import.
    sys.path.append(str(EXAMPLES / "python"))
    name, is_cached, request, folder = json.loads(sys.argv[1])
    result = _measure(name, is_cached, Request(**request), Path(folder))
    Path(folder, "times.json").write_text(json.dumps(vars(result)))
