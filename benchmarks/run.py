#!/usr/bin/env python3
"""Times the kernels in examples/ against their peers on the GPU. Needs PyTorch and Triton."""

import argparse
import importlib
import itertools
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from measure import Suite

ROOT = Path(__file__).resolve().parent.parent
# The package lies in python/ in an archive, and in build/python/ in a checkout.
sys.path += [str(ROOT / "python"), str(ROOT / "build" / "python")]

# Each is a module beside this file; see measure.Suite.
SUITES = [
    *("gemm", "gemm-random", "gemm-skinny", "gemm-fused", "gemm-grouped", "gemm-fp8"),
    *("scaled-decode", "scaled-prefill", "attention", "memory", "launch"),
    *("compile", "compile-cached"),
]


def setting(text: str) -> tuple[str, list[int]]:
    name, _, values = text.partition("=")
    return name, [int(value) for value in values.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--suite", action="append", choices=[*SUITES, "cutile"], help="default: all but cutile"
    )
    parser.add_argument(
        "--case", action="append", help="run this case, such as 3000x5000x2048:TN or softmax:5120"
    )
    parser.add_argument("--peer", action="append", help="compare with this peer only")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=setting,
        metavar="NAME=VALUE[,VALUE]...",
        help="fix a constant or a schedule field; lists run every combination",
    )
    parser.add_argument("--target", default="", help="compile for an earlier GPU, such as sm_80")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the rows to this file")
    options = parser.parse_args()
    if options.json and not options.json.parent.is_dir():
        sys.exit(f"error: the folder of {options.json} does not exist")
    return options


def combinations(choices: dict[str, list[int]]) -> list[dict[str, int]]:
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]


def select_cases(
    suites: dict[str, "Suite"], wanted: list[str] | None
) -> dict[str, list[re.Match[str]]]:
    """The cases of each suite. One from the command line goes to the suite that understands it."""
    for case in wanted or []:
        if not any(suite.CASE_PATTERN.fullmatch(case) for suite in suites.values()):
            samples = " or ".join(suite.CASES[0] for suite in suites.values())
            sys.exit(f"error: {case} is not a case of {' or '.join(suites)}; one is {samples}")
    cases = {
        name: list(filter(None, map(suite.CASE_PATTERN.fullmatch, wanted or suite.CASES)))
        for name, suite in suites.items()
    }
    return {name: own for name, own in cases.items() if own}


def select_peers(suites: dict[str, "Suite"], wanted: list[str] | None) -> dict[str, list[str]]:
    peers = {
        name: [peer for peer in suite.PEERS if peer in (wanted or suite.PEERS)]
        for name, suite in suites.items()
    }
    for name, own in peers.items():
        if not own:
            sys.exit(f"error: the peers of suite {name} are {', '.join(suites[name].PEERS)}")
    return peers


def main() -> int:
    options = parse_options()
    try:
        from tilejit import Error, check_gpu
    except ImportError as error:
        sys.exit(f"error: {error}; run utils/build.sh, or see docs/installing.md")
    try:
        check_gpu()
        import measure
    except (Error, ImportError) as error:
        sys.exit(f"error: the benchmarks need a GPU, PyTorch and Triton: {error}")

    suites: dict[str, Suite] = {
        name: importlib.import_module(name.replace("-", "_")) for name in options.suite or SUITES
    }
    cases = select_cases(suites, options.case)
    peers = select_peers({name: suites[name] for name in cases}, options.peer)
    target = [options.target] if options.target else []

    rows, failures = [], 0
    for name in cases:
        measure.print_heading(suites[name].RATE)
        for case, settings in itertools.product(cases[name], combinations(dict(options.set))):
            label = " ".join([case[0], *target, *(f"{k}={v}" for k, v in settings.items())])
            request = measure.Request(peers[name], settings, options.target)
            try:
                rows += measure.compare(name, label, suites[name].prepare(case, request))
            except (Error, measure.CaseError) as error:
                print(f"error: {name} {label}: {error}", file=sys.stderr, flush=True)
                failures += 1
            # After each case, so that a run that is cut short leaves its rows.
            if options.json:
                options.json.write_text(json.dumps(rows, indent=2) + "\n")
        measure.print_means([row for row in rows if row["suite"] == name])
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
