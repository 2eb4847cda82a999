"""Checks and times one case.

A GPU slows down as it draws power, so the contestants take turns in short bursts, and each gets
the median of its bursts. All rotate through the same buffers, which together exceed the L2 cache.
"""

import functools
import math
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, cast

import torch

import ptxas
import tilejit

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ROUNDS = 21
BURST_US = 3000
# A shorter kernel runs in a CUDA graph, lest we time the host.
GRAPH_BELOW_US = 100
SHARING = re.compile(r"\b(teams|multicast|split_k|occupancy) = (\d+)")

Launch = Callable[..., object]
Tensors = tuple[torch.Tensor, ...]


class CaseError(Exception):
    """A case that cannot be run, or whose result is wrong."""


@dataclass(frozen=True)
class Request:
    """What the command line asks of a case."""

    peers: list[str]
    settings: dict[str, int]
    target: str

    def load(self, example: str, defaults: dict[str, int], kernel: str = "") -> tilejit.Kernel:
        program = tilejit.load(EXAMPLES / f"{example}.mlir")
        return program.kernel(kernel, settings=defaults | self.settings, target=self.target)


@dataclass(frozen=True)
class Case:
    """Each contestant is called with the tensors of `make_tensors`.

    It writes its result to the last of them, or returns it. A yardstick is a peer that computes
    something else, so that only its time counts.
    """

    ours: tilejit.Kernel
    peers: dict[str, Launch]
    make_tensors: Callable[[], Tensors]
    reference: Callable[..., torch.Tensor]
    # The suite's RATE is this over the seconds of a launch.
    work: float
    # The arguments after the tensors, which are the same in every launch.
    scalars: tuple[float | torch.Tensor, ...] = ()
    reads_result: bool = False
    yardsticks: dict[str, Launch] = field(default_factory=dict)

    def launch_ours(self, *tensors: torch.Tensor) -> None:
        self.ours(*tensors, *self.scalars)


@dataclass(frozen=True)
class HostTimes:
    """A case that times the host, and so has measured itself."""

    ours_us: float
    peers_us: dict[str, float]
    error: float


class Suite(Protocol):
    CASES: list[str]
    CASE_PATTERN: re.Pattern[str]
    PEERS: list[str]
    # Empty for a suite that times the host.
    RATE: str

    def prepare(self, case: re.Match[str], request: Request) -> Case | HostTimes: ...


def relative_error(
    launch: Launch, tensors: Tensors, reference: torch.Tensor, reads_result: bool = False
) -> float:
    tensors = (*tensors[:-1], tensors[-1].clone() if reads_result else tensors[-1].fill_(math.nan))
    returned = launch(*tensors)
    result = returned if isinstance(returned, torch.Tensor) else tensors[-1]
    return float((result.to(reference.dtype) - reference).norm() / reference.norm())


def _rounded(reference: torch.Tensor, *tensors: torch.Tensor) -> torch.Tensor:
    return reference.to(tensors[-1].dtype)


def _check(case: Case, tensors: Tensors) -> float:
    """Returns our relative error, which may be at most twice that of any peer."""
    reference = case.reference(*tensors)
    ours = relative_error(case.launch_ours, tensors, reference, case.reads_result)
    rounded: Launch = functools.partial(_rounded, reference)
    for name, launch in (case.peers or {"the rounded reference": rounded}).items():
        theirs = relative_error(launch, tensors, reference, case.reads_result)
        if not ours <= 2 * theirs:
            raise CaseError(f"our error is {ours:.2e}, and that of {name} is {theirs:.2e}")
    return ours


def _rotating_tensors(case: Case, first: Tensors) -> list[Tensors]:
    cache = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
    count = math.ceil(2 * cache / sum(tensor.nbytes for tensor in first))
    return [first, *(case.make_tensors() for _ in range(min(count, 256) - 1))]


def _burst(launch: Launch, sets: Sequence[Tensors], count: int) -> Callable[[], object]:
    def run() -> None:
        for index in range(count):
            launch(*sets[index % len(sets)])

    return run


def _captured(burst: Callable[[], object]) -> Callable[[], object]:
    # A library may set up a workspace for each stream, which it must not do during capture.
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        burst()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        burst()
    replay: Callable[[], object] = graph.replay
    return replay


def _take_turns(bursts: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median microseconds of each burst. The host runs ahead, so the GPU never idles."""
    for burst in bursts:
        burst()
    spans: list[list[tuple[torch.cuda.Event, torch.cuda.Event]]] = [[] for _ in bursts]
    for turn in range(rounds):
        # Nobody always follows the same contestant.
        for index in sorted(range(len(bursts)), reverse=turn % 2 == 1):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            bursts[index]()
            end.record()
            spans[index].append((start, end))
    torch.cuda.synchronize()
    return [1000 * statistics.median(a.elapsed_time(b) for a, b in own) for own in spans]


def time_us(launches: Sequence[Launch], sets: Sequence[Tensors], rounds: int) -> list[float]:
    """The microseconds that one launch of each contestant takes."""
    estimate = min(_take_turns([_burst(launch, sets, 2) for launch in launches], rounds=3)) / 2
    count = math.ceil(BURST_US / estimate / len(sets)) * len(sets)
    bursts = [_burst(launch, sets, count) for launch in launches]
    if estimate < GRAPH_BELOW_US:
        bursts = [_captured(burst) for burst in bursts]
    return [time / count for time in _take_turns(bursts, rounds)]


def print_heading(rate: str) -> None:
    print(f"{torch.cuda.get_device_name()}; speed is the peer's time over ours")
    print(
        f"{'suite':14} {'case':27} {'ours us':>10} {rate:>7}  "
        f"{'peer':7} {'peer us':>10} {rate:>7} {'speed':>6} {'error':>8}"
    )


def print_means(rows: Sequence[dict[str, object]]) -> None:
    """Of one suite, for each peer."""
    speeds: dict[object, list[float]] = {}
    for row in rows:
        speed = cast("float", row["peer_us"]) / cast("float", row["ours_us"])
        speeds.setdefault(row["peer"], []).append(speed)
    for peer, own in speeds.items():
        mean = statistics.geometric_mean(own)
        print(f"against {peer}: geometric mean {mean:.3f}, least {min(own):.3f}\n", flush=True)


def _report(
    suite: str, label: str, ours_us: float, peers_us: dict[str, float], error: float, work: float
) -> list[dict[str, object]]:
    def show(us: float) -> str:
        return f"{us:10.2f} {f'{work / us * 1e6:.0f}' if work else '':>7}"

    rows: list[dict[str, object]] = []
    for peer, peer_us in peers_us.items():
        print(
            f"{suite:14} {label:27} {show(ours_us)}  {peer:7} {show(peer_us)} "
            f"{peer_us / ours_us:6.3f} {error:8.1e}",
            flush=True,
        )
        rows.append(
            {
                "suite": suite,
                "case": label,
                "ours_us": ours_us,
                "peer": peer,
                "peer_us": peer_us,
                "error": error,
                "gpu": torch.cuda.get_device_name(),
            }
        )
    return rows


def compare(suite: str, label: str, case: Case | HostTimes) -> list[dict[str, object]]:
    """Prints and returns one row for each peer."""
    if isinstance(case, HostTimes):
        return _report(suite, label, case.ours_us, case.peers_us, case.error, work=0)
    tensors = case.make_tensors()
    error = _check(case, tensors)
    peers = case.yardsticks | case.peers
    launches: list[Launch] = [case.launch_ours, *peers.values()]
    ours_us, *peers_us = time_us(launches, _rotating_tensors(case, tensors), ROUNDS)

    rows = _report(suite, label, ours_us, dict(zip(peers, peers_us, strict=True)), error, case.work)
    variant = case.ours.compile_for(*tensors, *case.scalars)
    constants = " ".join(f"{name}={value}" for name, value in variant.constants.items())
    lowered = case.ours.compile_for(*tensors, *case.scalars, format="tile-gpu").text
    constants += "".join(f" {field}={value}" for field, value in SHARING.findall(lowered))
    summary, *warnings = ptxas.describe(variant.text, variant.target)
    for line in [f"{variant.target} {constants}; {summary}", *warnings, *variant.remarks]:
        print(f"{'':17}{line}", flush=True)
    return rows
