"""Runs cutile-python's own tests on this compiler, and counts the cases that reach it.

The command starts one pytest per file, with this module as a plugin. A process that crashes, or
whose GPU context is lost, is started again for the rest of its file. Some cases launch in a child
process, so each Python watches the compiler from its start.
"""

import argparse
import collections
import concurrent.futures
import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conformance_log import LOG, append

RESTART = 70
STICKY_FAULT = re.compile(
    "illegal (memory|instruction)|misaligned address|launch fail|device-side assert", re.IGNORECASE
)


def read_log(path):
    """The cases by name. A line that names none adds to the one that was running."""
    cases, running = {}, {}
    for line in path.read_text().splitlines() if path.exists() else []:
        fields = json.loads(line)
        if "case" in fields:
            running = cases[fields["case"]] = {"reached": False}
        running |= fields
    return cases


def find_cause(error, message):
    if STICKY_FAULT.search(message):
        return "fault on the GPU"
    if isinstance(error, AssertionError):
        return "wrong value or failed check"
    lines = [line for line in message.splitlines() if line and not line.startswith("Return code")]
    return f"{type(error).__name__}: " + re.sub(r"\b\d+\b", "N", "".join(lines[:1]))[:120]


class Recorder:
    def __init__(self, log):
        self.log, self.has_fault = log, False

    def pytest_collection_modifyitems(self, items):
        done = read_log(self.log)
        items[:] = [i for i in items if i.nodeid not in done and "use_mlir" not in i.keywords]
        for item in items:
            for node in item.listchain():
                # Narrow types work on every GPU here.
                node.own_markers[:] = [
                    mark
                    for mark in node.own_markers
                    if "requires Blackwell or newer" not in mark.kwargs.get("reason", "")
                ]

    def pytest_runtest_logstart(self, nodeid):
        # It stands if the process dies.
        append(case=nodeid, outcome="failed", cause="crash or hang")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call):
        report = yield
        if report.failed and call.excinfo:
            cause = find_cause(call.excinfo.value, str(call.excinfo.value))
            self.has_fault |= cause == "fault on the GPU"
            append(outcome="failed", cause=cause)
        elif call.when == "call" or report.skipped:
            append(outcome=report.outcome, cause="")
        return report

    def pytest_runtest_logfinish(self):
        if self.has_fault:
            pytest.exit("the GPU context is lost", returncode=RESTART)


def pytest_configure(config):
    config.pluginmanager.register(Recorder(Path(os.environ[LOG])))


def run_file(file, folder, seconds):
    log = folder / f"{file.stem}.jsonl"
    paths = [str(folder), str(Path(__file__).resolve().parent)]
    paths += filter(None, [os.environ.get("PYTHONPATH")])
    environment = os.environ | {
        LOG: str(log),
        "PYTHONPATH": os.pathsep.join(paths),
        "CUDA_TILE_CACHE_DIR": "off",
    }
    command = [sys.executable, "-m", "tilejit.cutile", "-m", "pytest", "-p", "conformance", file]
    while True:
        before = len(read_log(log))
        with (folder / f"{file.stem}.txt").open("a") as output:
            try:
                status = subprocess.run(
                    command, env=environment, stdout=output, stderr=output, timeout=seconds
                ).returncode
            except subprocess.TimeoutExpired:
                status = RESTART
        cases = read_log(log)
        if status == pytest.ExitCode.NO_TESTS_COLLECTED or (status in (0, 1) and cases):
            return list(cases.values())
        if len(cases) == before:
            problem = {"reached": False, "outcome": "unrun", "cause": f"see {file.stem}.txt"}
            return [*cases.values(), {"case": file.name, **problem}]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a test_*.py")
    parser.add_argument("--logs", type=Path, required=True, help="a folder; a run resumes from it")
    parser.add_argument("--jobs", type=int, default=8, help="processes at a time")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one process")
    options = parser.parse_args()
    options.logs.mkdir(parents=True, exist_ok=True)
    (options.logs / "sitecustomize.py").write_text(
        "import conformance_log\nconformance_log.watch_compiler()\n"
    )
    run = functools.partial(run_file, folder=options.logs.resolve(), seconds=options.timeout)
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        cases = [case for own in pool.map(run, options.files) for case in own]

    counted = [case for case in cases if case["reached"] and case["outcome"] != "skipped"]
    failed = [case for case in counted if case["outcome"] == "failed"]
    print(f"{len(counted) - len(failed)} of {len(counted)} cases that reach the compiler pass")
    for cause, count in collections.Counter(case["cause"] for case in failed).most_common():
        example = next(case["case"] for case in failed if case["cause"] == cause)
        print(f"{count:6}  {cause}\n{'':8}such as {example}")
    others = [case for case in cases if not case["reached"] and case["outcome"] == "failed"]
    print(f"{len(others)} cases fail before they reach it")
    for case in others:
        print(f"{'':8}{case['case']}: {case['cause']}")
    unrun = [case for case in cases if case["outcome"] == "unrun"]
    for case in unrun:
        print(f"{case['case']} did not run to its end: {case['cause']}")
    return 1 if failed or unrun or not counted else 0


if __name__ == "__main__":
    sys.exit(main())
