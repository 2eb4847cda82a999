"""Runs one case on the interpreter, the simulator, ptxas and the GPU, and says what is wrong."""

import dataclasses
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import tilejit
from features import chosen_schedule, fast_paths, was_split
from ir import is_float
from launch import Arguments

# These fields spend shared memory and registers, so a forced value may not fit. The others cannot
# fail to fit.
DEMANDING = ["schedule.stages", "schedule.warps", "schedule.split_m", "schedule.split_n"]
DEMANDING += ["schedule.occupancy", "schedule.teams", "schedule.split_k"]
# A kernel has to allow each of these. It is the one that a refusal names that is dropped.
NOT_ALLOWED = re.compile(
    r"(schedule\.\w+) is not possible, because|scratch.*set (schedule\.teams)=1"
)
DOES_NOT_FIT = re.compile(
    r"forced schedule|that help do not fit"
    r"|(bytes of shared memory|columns of tensor memory|registers per thread), but"
)


@dataclasses.dataclass(frozen=True)
class Options:
    device: str = "sim"
    ptxas: str = ""  # Its path, to assemble the PTX.


@dataclasses.dataclass
class Finding(Exception):
    kind: str
    message: str

    @property
    def cause(self):
        """What findings that are alike have in common: the gist of the message."""
        lines = self.message.splitlines() or [""]
        line = next((x for x in lines if re.search("error|Assertion|fatal", x)), lines[0])
        line = re.sub(r"^.*?error *: |<source>\S* |; .*|[%$]\w+|tensor<.*>|\(.*\)", "", line)
        return self.kind, re.sub(r"0x[0-9a-f]+|-?\d+", "N", line)[:100].strip()

    def __reduce__(self):
        return Finding, (self.kind, self.message)


@dataclasses.dataclass
class Outcome:
    finding: Finding | None = None
    paths: frozenset = frozenset()
    was_declined: bool = False  # The forced schedule did not fit, and was relaxed.
    was_assembled: bool = False
    seconds: float = 0


def bits(values):
    return values.view(f"u{values.itemsize}")


def distance(x, y):
    """How many representable numbers apart two arrays of floats are. The zeros are one number."""
    sign = bits(x).dtype.type(1 << (8 * x.itemsize - 1))
    x, y = (np.where(b & sign, sign - (b ^ sign), sign + b) for b in (bits(x), bits(y)))
    return np.maximum(x, y) - np.minimum(x, y)


def compare_buffer(name, buffer, actual, expected):
    """Returns how two versions of a buffer differ, if they do."""
    if np.array_equal(bits(actual), bits(expected)):
        return None
    outside = bits(actual) != bits(expected)
    buffer.view.of(outside)[...] = False
    if outside.any():
        return (
            f"a canary was overwritten; %{name}, at {np.flatnonzero(outside)[:4] - buffer.offset}"
        )
    actual, expected = buffer.view.of(actual), buffer.view.of(expected)
    wrong = bits(actual) != bits(expected)
    if is_float(buffer.element):
        with np.errstate(all="ignore"):
            if buffer.loose or buffer.ulps:
                wrong = (distance(actual, expected) > buffer.ulps) | np.isnan(actual)
            wrong = wrong & ~(np.isnan(actual) & np.isnan(expected))
    if not wrong.any():
        return None
    places = np.argwhere(wrong)
    samples = [f"{p.tolist()}: {actual[*p]}, not {expected[*p]}" for p in places[:4]]
    return (
        f"{'approximate' if buffer.ulps else 'exact'} values differ; {len(places)} of {wrong.size} "
        f"in %{name}, from {places.min(0).tolist()} to {places.max(0).tolist()}; "
    ) + "; ".join(samples)


def compare(case, actual, expected, device):
    for name, buffer in case.buffers.items():
        if problem := compare_buffer(name, buffer, actual.buffers[name], expected.buffers[name]):
            raise Finding("wrong value", f"on {device}, {problem}")
    if actual.printed != expected.printed:
        message = f"on {device}, prints differ; {actual.printed[:4]}, not {expected.printed[:4]}"
        raise Finding("wrong value", message)


def assemble(ptxas, ptx, target):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        command = [ptxas, f"-arch={target}", "kernel.ptx"]
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if finished.returncode:
        raise Finding("refusal", f"ptxas ended with {finished.returncode}\n{finished.stderr}")


def asks_no_more(forced, chosen):
    """Whether `forced` is the compiler's own schedule, with at most as many stages."""
    return all(
        name in chosen and (value <= chosen[name] if "stages" in name else value == chosen[name])
        for name, value in forced.items()
        if name in DEMANDING
    )


class Check:
    """`announce` hears of each stage before it starts, so that a crash can be placed."""

    def __init__(self, case, options, announce=lambda stage: None):
        self.case, self.options, self.announce = case, options, announce
        self.settings, self.outcome = case.settings, Outcome()
        self.contents = {name: buffer.contents() for name, buffer in case.buffers.items()}

    def run(self):
        try:
            self._run()
        except Finding as finding:
            self.outcome.finding = finding
        return self.outcome

    def _stage(self, name, kind, action):
        self.announce(name)
        try:
            return action()
        except (tilejit.Error, RuntimeError) as error:
            raise Finding(kind, str(error)) from error

    def _kernel(self, device):
        case, settings = self.case, {} if device == "interp" else self.settings
        options = {"target": case.target, "settings": settings, "seed": case.simulator_seed}
        return self.program.kernel(device=device, **options)

    def _launch(self, device):
        return Arguments(self.case, self.contents, device == "gpu").launch(self._kernel(device))

    def _lower(self, arguments):
        """The compilation to tile_gpu.

        A forced schedule may be refused only with a message that says that it does not fit, only if
        the program compiles without its demanding fields, and only if those ask for something else
        than the compiler then chooses for the same tiles. The case goes on with that choice.
        """
        try:
            return self._kernel("sim").compile_for(*arguments, format="tile-gpu")
        except tilejit.Error as error:
            forced = self.settings
            if refusal := NOT_ALLOWED.search(str(error)):
                self.settings = dict(forced)
                del self.settings[refusal[1] or refusal[2]]
                return self._lower(arguments)
            self.settings = {name: v for name, v in forced.items() if name not in DEMANDING}
            if forced == self.settings or not DOES_NOT_FIT.search(str(error)):
                raise
            lowered = self._lower(arguments)
            if asks_no_more(forced, chosen_schedule(lowered.text)) and not was_split(lowered):
                raise
            self.outcome.was_declined = True
            return lowered

    def _run(self):
        case, device = self.case, self.options.device
        self.program = self._stage("parser", "refusal", lambda: tilejit.parse(case.source))
        expected = self._stage("interpreter", "interpreter error", lambda: self._launch("interp"))
        if device == "interp":
            return

        arguments = Arguments(case, self.contents)
        lowered = self._stage("passes", "refusal", lambda: self._lower(arguments.values))
        kernel = self._kernel("sim")
        ptx = self._stage("back end", "refusal", lambda: kernel.compile_for(*arguments.values))
        actual = self._stage("simulator", "simulator report", lambda: arguments.launch(kernel))
        compare(case, actual, expected, "the simulator")
        if self.options.ptxas:
            self._stage(
                "ptxas", "refusal", lambda: assemble(self.options.ptxas, ptx.text, ptx.target)
            )
            self.outcome.was_assembled = True
        if device == "gpu":
            actual = self._stage("GPU", "GPU error", lambda: self._launch("gpu"))
            compare(case, actual, expected, "the GPU")
        self.outcome.paths = fast_paths(lowered, ptx.text, self.settings)
