"""`@tilejit.kernel`, and the object that it makes."""

import functools
import inspect
import linecache
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any, overload

from .._core import ArgumentType, Compilation, Dispatcher, Error, Parameter, Tuning
from .._kernel import Kernel, Program, read_settings
from . import calls, parameters
from .session import Place, Refusal, open_session
from .source import read_source
from .types import DType, ParameterType, i1, index
from .values import Value, as_tuple, fixed_integer


def _get_keywords(function: Callable[..., Any]) -> list[str]:
    listed = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in listed if parameter.kind is parameter.KEYWORD_ONLY]


_OPTIONS = _get_keywords(Program.kernel)


class _Definition:
    """A decorated function, which all of its configurations share."""

    def __init__(self, function: object) -> None:
        if not isinstance(function, FunctionType):
            raise Error(f"@tilejit.kernel takes a Python function, not {function!r}")
        code = function.__code__
        self.function = function
        self.place = Place(code.co_filename, code.co_firstlineno, 1)
        # Read now, since the file may be edited before the first call.
        linecache.checkcache(code.co_filename)
        self._source = read_source(function)
        try:
            if not self._source:
                raise Error("Python has no source for this kernel; define it in a file or notebook")
            self.parameters = parameters.Parameters(function, [*_OPTIONS, "stream", "grid"])
        except Error as error:
            raise Error(self.place.describe("error", str(error))) from None

    def build(
        self, types: Sequence[ParameterType], values: Mapping[str, Any]
    ) -> tuple[Program, str]:
        with open_session(self.function.__name__, self.place, calls.call) as session:
            body = calls.interpret(self.function, self._source)
            if body is None:
                raise Refusal("a kernel must be a 'def' or lambda that is written in this file")
            variables = dict(values)
            for name, stated in zip(self.parameters.run_time, types, strict=True):
                variables[name] = parameters.declare(name, stated)
            for name in (name for name in values if name in self.parameters.constants):
                role = f"a candidate for {name!r}"
                candidates = [fixed_integer(n, role, bits=64) for n in as_tuple(values[name])]
                variables[name] = Value(session.builder.constant(name, candidates))
            if body.run(variables) is not None:
                raise Refusal("a kernel returns nothing; store its results to a view")
            return Program(session.builder.build()), session.builder.text()


class KernelFunction(Dispatcher):
    """A Python function as a family of kernels, one for each set of types and keywords.

    `function(*arguments, stream=None, grid=None, **keywords)` launches one. The keywords, here
    and in every method, are the function's keyword-only parameters and those of `Program.kernel`.
    """

    def __init__(self, definition: _Definition, keywords: Mapping[str, Any]) -> None:
        super().__init__(list(definition.parameters.run_time))
        functools.update_wrapper(self, definition.function, updated=())
        self.name = definition.function.__name__
        self._definition = definition
        self._keywords = self._merge({}, keywords)
        self._kernels: dict[object, Kernel] = {}
        self._texts: dict[Kernel, str] = {}

    def _merge(self, fixed: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """`keywords` replace those that are `fixed`, but settings do so one by one."""
        known = [*self._definition.parameters.compile_time, *_OPTIONS]
        for name in keywords:
            if name not in known:
                raise Error(
                    f"kernel {self.name!r} has no keyword {name!r}; it has {', '.join(known)}"
                )
        settings = read_settings(fixed.get("settings")) | read_settings(keywords.get("settings"))
        return {**fixed, **keywords, "settings": dict(sorted(settings.items()))}

    def _make(self, given: Sequence[ParameterType] | None, keywords: Mapping[str, Any]) -> Kernel:
        declared = self._definition.parameters
        types = declared.resolve_types(given)
        merged = self._merge(self._keywords, keywords)
        # Calls that differ only in what the annotations override share one kernel and its tuning.
        key = types, self._make_key(dict(sorted(merged.items())))
        if key not in self._kernels:
            program, text = self._definition.build(types, declared.resolve_values(merged))
            made = program.kernel(**{name: merged[name] for name in _OPTIONS if name in merged})
            _limit_integers(made, types)
            self._texts[made] = text
            self._kernels.setdefault(key, made)
        return self._kernels[key]

    def _specialize(self, types: list[ArgumentType], keywords: dict[str, object]) -> Kernel:
        return self._make([parameters.read_argument(given) for given in types], keywords)

    def _take_named(
        self, arguments: tuple[object, ...], keywords: dict[str, Any]
    ) -> tuple[object, ...]:
        """Moves the run-time arguments that came by name from `keywords` to their positions."""
        missing = list(self._definition.parameters.run_time)[len(arguments) :]
        return self._place(arguments, keywords) if keywords.keys() & missing else arguments

    def configure(self, **keywords: Any) -> "KernelFunction":
        """The same function with these keywords fixed. Keep it: it has its own kernels."""
        return KernelFunction(self._definition, self._merge(self._keywords, keywords))

    def specialize(self, *arguments: object, **keywords: Any) -> Kernel:
        """The kernel that a call with `arguments` launches.

        They may also all be types, such as `tl.view(tl.f32, 2)`, or be left to the annotations.
        """
        arguments = self._take_named(arguments, keywords)
        if not arguments:
            return self._make(None, keywords)
        if arguments and all(isinstance(a, ParameterType | DType | type) for a in arguments):
            return self._make([parameters.read_annotation(a) for a in arguments], keywords)
        found = self._resolve(*arguments, **keywords)
        assert isinstance(found, Kernel)
        return found

    def text(self, *arguments: object, **keywords: Any) -> str:
        """The tile IR of `specialize(*arguments)`, which `tilejit.parse` and the tools read."""
        return self._texts[self.specialize(*arguments, **keywords)]

    @property
    def parameters(self) -> list[Parameter]:
        """Those of the kernel that the annotations describe."""
        return self.specialize().parameters

    def _forward(self, method: str, arguments: tuple[object, ...], keywords: dict[str, Any]) -> Any:
        """Calls `method` with its own keywords, on the kernel for `arguments`."""
        arguments = self._take_named(arguments, keywords)
        given = () if method == "compile" else arguments
        own = _get_keywords(getattr(Kernel, method))
        passed = {name: keywords.pop(name) for name in own if name in keywords}
        return getattr(self.specialize(*arguments, **keywords), method)(*given, **passed)

    def prepare(self, *arguments: object, **keywords: Any) -> None:
        """As `Kernel.prepare`."""
        self._forward("prepare", arguments, keywords)

    def compile(self, *arguments: object, **keywords: Any) -> Compilation:
        """As `Kernel.compile`, for the facts in the annotations. Arguments give only types."""
        compiled: Compilation = self._forward("compile", arguments, keywords)
        return compiled

    def compile_for(self, *arguments: object, **keywords: Any) -> Compilation:
        """As `Kernel.compile_for`."""
        compiled: Compilation = self._forward("compile_for", arguments, keywords)
        return compiled

    def autotune(self, *arguments: object, **keywords: Any) -> Tuning:
        """As `Kernel.autotune`."""
        tuning: Tuning = self._forward("autotune", arguments, keywords)
        return tuning

    def export(
        self,
        targets: str | Iterable[str] = (),
        *,
        examples: Iterable[Sequence[object]] = (),
        **keywords: Any,
    ) -> bytes:
        """As `Kernel.export`. The first example, if any, gives the types."""
        listed = list(examples)
        first = listed[0] if listed and isinstance(listed[0], tuple | list) else ()
        return self.specialize(*first, **keywords).export(targets, examples=listed)

    def __repr__(self) -> str:
        return f"<tilejit.KernelFunction {self.name}{inspect.signature(self._definition.function)}>"


def _limit_integers(kernel: Kernel, types: Sequence[ParameterType]) -> None:
    """Tells the launch the signs of the scalars, which the tile IR does not have."""
    for position, stated in enumerate(types):
        dtype = stated.dtype
        # A launch checks an i1 and an index by itself.
        if stated.kind == "scalar" and dtype and not dtype.is_float and dtype not in (i1, index):
            lowest = 0 if dtype.is_unsigned else -(2 ** (dtype.bits - 1))
            kernel._limit(position, dtype.name, lowest, lowest + 2**dtype.bits - 1)


@overload
def kernel(function: Callable[..., None], /, **keywords: Any) -> KernelFunction: ...
@overload
def kernel(**keywords: Any) -> Callable[[Callable[..., None]], KernelFunction]: ...
def kernel(function: Callable[..., None] | None = None, /, **keywords: Any) -> Any:
    """Makes a kernel of a function. `keywords` are those of `KernelFunction.configure`."""
    if function is None:
        return lambda function: KernelFunction(_Definition(function), keywords)
    return KernelFunction(_Definition(function), keywords)
