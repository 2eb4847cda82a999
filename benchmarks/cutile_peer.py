#!/usr/bin/env python3
"""Compiles the kernels of the suite `cutile` with NVIDIA's tileiras. It needs no GPU.

The cubins go to a folder, which TILEJIT_PEER_CUBINS then names to the suite. The command also
compares both executables' processor time from bytecode to a cubin, with that of their children.
"""

import argparse
import hashlib
import io
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cuda.tile as ct
from cuda.tile import compilation

import cutile_kernels

ROOT = Path(__file__).resolve().parent.parent
CASES = [
    "matmul:4096",
    "matmul:8192",
    "persistent_matmul:4096",
    "layer_norm:4096",
    "attention:4096",
    "causal_attention:4096",
]
CASE_PATTERN = re.compile(
    r"((?:persistent_)?matmul|layer_norm|(?:causal_)?attention):(256|512|1024|2048|4096|8192|16384)"
)
COMPILATIONS = 3


class Problem(NamedTuple):
    function: Any
    # Of each array of f16. The last one is the result.
    shapes: list[tuple[int, ...]]
    # None for one block on each multiprocessor.
    grid: tuple[int, ...] | None
    constants: tuple[int, ...]
    # Our compiler ignores hints. The peer runs with each of these, of which the first has none.
    hints: Sequence[dict[str, int]] = ({}, {"occupancy": 2}, {"num_ctas": 2})


def describe(case: re.Match[str]) -> Problem:
    name, size = case[1], int(case[2])
    if name.endswith("matmul"):
        grid = (size // 128, size // 256) if name == "matmul" else None
        return Problem(getattr(cutile_kernels, name), [(size, size)] * 3, grid, (128, 256, 64))
    if name == "layer_norm":
        shapes = [(size, size), (size,), (size,), (size, size)]
        hints = [{}, *({"occupancy": blocks} for blocks in (2, 4, 8))]
        return Problem(cutile_kernels.layer_norm, shapes, (size,), (size,), hints)
    is_causal = name == "causal_attention"
    dim = 128 if is_causal else 64
    return Problem(
        cutile_kernels.attention,
        [(32, size, dim)] * 4,
        (size // 128, 32),
        (128, dim, int(is_causal)),
    )


def name_cubin(symbol: str, hints: dict[str, int], target: str) -> str:
    """The symbol spells the signature. Bytecode would not do as a key, since it holds paths."""
    source = Path(cutile_kernels.__file__).read_text()
    return hashlib.sha256(repr((source, symbol, hints, target)).encode()).hexdigest() + ".cubin"


def predict_signature(problem: Problem) -> Any:
    """What cuTile's launcher finds of the problem's dense and aligned arrays."""
    arrays = [
        compilation.ArrayConstraint(
            ct.float16,
            len(shape),
            index_dtype=ct.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
            stride_constant=[*[None] * (len(shape) - 1), 1],
            stride_divisible_by=[*[8] * (len(shape) - 1), 1],
            shape_divisible_by=[16] * len(shape),
            base_addr_divisible_by=16,
        )
        for shape in problem.shapes
    ]
    signature = compilation.KernelSignature(
        [*arrays, *map(compilation.ConstantConstraint, problem.constants)],
        compilation.CallingConvention.cutile_python_v1(),
    )
    return signature.with_mangled_symbol(problem.function.__name__)


def compile_cubin(program: Path, kernel: Any, signature: Any, target: str) -> tuple[bytes, float]:
    """The cubin, and the milliseconds that it took."""
    bytecode = io.BytesIO()
    compilation.export_kernel(
        kernel,
        [signature],
        bytecode,
        output_format="tileir_bytecode",
        gpu_code=target,
        bytecode_version="13.4",
    )
    command = [str(program), "in", "-o", "out", "--gpu-name", target, "-O3", "--lineinfo"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(bytecode.getvalue())
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if result.returncode != 0:
            sys.exit(f"error: {program} failed: {result.stderr}")
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Path(folder, "out").read_bytes(), seconds * 1000


def parse_case(text: str) -> re.Match[str]:
    if not (case := CASE_PATTERN.fullmatch(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a case; one is {CASES[0]}")
    return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tileiras", type=Path, help="NVIDIA's, of version 13.4 or later")
    parser.add_argument("folder", type=Path, help="receives the cubins")
    parser.add_argument("--gpu-name", default="sm_90", help="default: sm_90")
    parser.add_argument("--case", action="append", type=parse_case, help="default: the suite's")
    options = parser.parse_args()
    sys.path += [str(ROOT / "python"), str(ROOT / "build" / "python")]
    from tilejit.cutile import tileiras_path

    theirs, ours = options.tileiras.resolve(), tileiras_path()
    if not os.access(theirs, os.X_OK) or theirs.samefile(ours):
        sys.exit(f"error: {theirs} is not NVIDIA's compiler; install nvidia-cuda-tileiras")
    options.folder.mkdir(parents=True, exist_ok=True)

    print(f"{'case':24} {'ours ms':>8} {'peer ms':>8} {'speed':>6}")
    speeds = []
    for case in options.case or map(parse_case, CASES):
        problem = describe(case)
        signature = predict_signature(problem)
        for hints in problem.hints:
            kernel = ct.kernel(problem.function, **hints)
            path = options.folder / name_cubin(signature.symbol, hints, options.gpu_name)
            path.write_bytes(compile_cubin(theirs, kernel, signature, options.gpu_name)[0])
        our_ms, their_ms = (
            statistics.median(
                compile_cubin(program, ct.kernel(problem.function), signature, options.gpu_name)[1]
                for _ in range(COMPILATIONS)
            )
            for program in (ours, theirs)
        )
        speeds.append(their_ms / our_ms)
        print(f"{case[0]:24} {our_ms:8.0f} {their_ms:8.0f} {speeds[-1]:6.2f}", flush=True)
    print(f"{'geometric mean':42} {statistics.geometric_mean(speeds):6.2f}")


if __name__ == "__main__":
    main()
