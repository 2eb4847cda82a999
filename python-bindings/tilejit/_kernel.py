"""Programs and kernels: the documented signatures around `_core`, and their checks."""

import enum
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from . import _core
from ._core import Compilation, Error, Tuning

_Format = Literal["ptx", "llvm", "tile-gpu", "launch-record", "explanation", "drawing"]
_Candidates = Mapping[str, Iterable[int]]
_Choice = TypeVar("_Choice", bound=enum.Enum)


def choose(choices: type[_Choice], name: object) -> _Choice:
    if not isinstance(name, str) or name not in choices.__members__:
        known = ", ".join(choices.__members__)
        raise Error(f"unknown {choices.__name__.lower()} {name!r}; use one of {known}")
    return choices[name]


def _encode(what: str, text: object, advice: str = "") -> bytes:
    if not isinstance(text, str | bytes):
        raise Error(f"{what} is {text!r}, but must be a string{advice}")
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def _target(name: object) -> str:
    if not isinstance(name, str):
        raise Error(f"a target is a string such as 'sm_90a', not {name!r}")
    return name


def _check_names(what: str, given: object, example: str) -> None:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise Error(f"{what} are {given!r}, but must be a dict by name, such as {example}")


def _integer(what: str, value: Any, lowest: int = -(2**63), limit: int = 2**63) -> int:
    if not hasattr(value, "__index__") or not lowest <= operator.index(value) < limit:
        raise Error(f"{what} is {value!r}, but must be an integer from {lowest} to {limit - 1}")
    return operator.index(value)


def read_settings(settings: Mapping[str, int] | None) -> dict[str, int]:
    if settings is None:
        return {}
    _check_names("the settings", settings, "{'BN': 128}")
    return {name: _integer(f"the setting {name!r}", value) for name, value in settings.items()}


def _candidates(candidates: _Candidates) -> dict[str, list[int]]:
    _check_names("the candidates", candidates, "{'BN': [128, 256]}")
    for name, values in candidates.items():
        if not isinstance(values, Iterable):
            raise Error(f"the candidates for {name!r} are {values!r}; give a list of integers")
    return {
        name: [_integer(f"a candidate for {name!r}", value) for value in values]
        for name, values in candidates.items()
    }


class Kernel(_core.Kernel):
    """A kernel and its compiled variants. Keep it alive while a launch or a graph uses it.

    `kernel(*arguments, stream=None, grid=None)` launches it.
    """

    def prepare(self, *arguments: object) -> None:
        """Compiles and loads the variant for `arguments`, but runs nothing."""
        self._prepare(arguments)

    def compile(self, *, format: _Format = "ptx") -> Compilation:
        """Compiles ahead of time, for the facts that the source states."""
        return self._compile(choose(_core.Format, format))

    def compile_for(self, *arguments: object, format: _Format = "ptx") -> Compilation:
        """The variant that a launch with `arguments` uses. Runs nothing."""
        return self._compile_for(arguments, choose(_core.Format, format))

    def autotune(
        self,
        *arguments: object,
        candidates: _Candidates | None = None,
        force: bool = False,
        threads: int = 0,
        stream: object = None,
        grid: Sequence[int] | None = None,
    ) -> Tuning:
        """Finds the fastest settings for arguments of this size class, which later launches use.

        Runs candidates on `arguments` and then restores them. Measures nothing if the winner is
        already known, here or on disk, unless `force` is set.
        """
        count = _integer("threads", threads, 0, 2**32)
        given = _candidates(candidates or {})
        return self._autotune(arguments, given, bool(force), count, stream, grid)

    def export(
        self, targets: str | Iterable[str] = (), *, examples: Iterable[Sequence[object]] = ()
    ) -> bytes:
        """The contents of a file that runs this kernel without a compiler; `load` reads it too.

        Each example is a tuple of arguments that deserves code of its own.
        """
        lists = list(examples)
        if not all(isinstance(example, tuple | list) for example in lists):
            raise Error("each example is a tuple of arguments, as in examples=[(a, b, c)]")
        is_one = isinstance(targets, str | bytes) or not isinstance(targets, Iterable)
        names = [_target(name) for name in ([targets] if is_one else targets)]
        return self._export(names, [tuple(example) for example in lists])

    def __repr__(self) -> str:
        return f"<tilejit.Kernel {self.name}({', '.join(p.name for p in self.parameters)})>"


class Program:
    """A verified module of kernels, from `load` or `parse`."""

    def __init__(self, program: _core.Program) -> None:
        self._program = program
        self.kernel_names = program.kernel_names

    def kernel(
        self,
        name: str = "",
        *,
        settings: Mapping[str, int] | None = None,
        device: Literal["gpu", "sim", "interp"] = "gpu",
        target: str = "",
        seed: int = 0,
        autotune: bool | _Candidates = False,
        cache_dir: str | os.PathLike[str] | None = None,
        cache_size: int | None = None,
    ) -> Kernel:
        """The kernel called `name`, or the only one. Each result has its own cache of variants.

        `settings` fixes constants ("BN") and schedule fields ("schedule.stages"). `seed` decides
        the order in which the simulator runs warps. With `autotune`, which may list candidates,
        the first launch of each size class calls `Kernel.autotune`. `cache_size` is in bytes, and
        0 turns the disk cache off.
        """
        candidates: dict[str, list[int]] | None = {} if autotune else None
        if not isinstance(autotune, int | None):
            candidates = _candidates(autotune)
        kernel = self._program.get_kernel(
            _encode("the kernel's name", name),
            choose(_core.Device, device),
            _target(target),
            read_settings(settings),
            _integer("seed", seed, 0, 2**64),
            os.fsencode(cache_dir or ""),
            None if cache_size is None else _integer("cache_size", cache_size, 0, 2**64),
            candidates,
        )
        return Kernel(kernel)


def load(path: str | os.PathLike[str]) -> Program:
    """Reads a program from a file of MLIR text or bytecode, or from an exported kernel."""
    return Program(_core.parse_file(os.fsencode(path)))


def parse(source: str | bytes, name: str = "<source>") -> Program:
    """As `load`, from the contents of such a file. Messages call it `name`."""
    text = _encode("the source", source, " or bytes; tilejit.load reads a file")
    return Program(_core.parse(text, _encode("the source's name", name)))
