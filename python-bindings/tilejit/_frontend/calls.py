"""Decides how a call runs: a helper is interpreted and so inlined, and all else is plain Python."""

import ast
import functools
import inspect
import sys
from collections.abc import Mapping, Sequence
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .._core import Dispatcher, Kernel
from . import flow
from .effects import call_plain
from .intrinsics import check_text, replace_builtin
from .scope import Scope
from .session import Refusal, current
from .source import Definition, find_definition, read_source
from .statements import Executor
from .values import Handle

_PACKAGE = __name__.partition(".")[0]


class Frame(Executor):
    def make_function(self, node: Definition) -> "Function":
        listed = node.args
        kinds = inspect.Parameter
        positional = [*listed.posonlyargs, *listed.args]
        defaults = [None] * (len(positional) - len(listed.defaults)) + list(listed.defaults)

        def declare(argument: ast.arg, kind: Any, default: ast.expr | None = None) -> Any:
            value = self.evaluate(default) if default else kinds.empty
            return inspect.Parameter(argument.arg, kind, default=value)

        parameters = [
            declare(
                a, kinds.POSITIONAL_OR_KEYWORD if a in listed.args else kinds.POSITIONAL_ONLY, d
            )
            for a, d in zip(positional, defaults, strict=True)
        ]
        if listed.vararg:
            parameters.append(declare(listed.vararg, kinds.VAR_POSITIONAL))
        for argument, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=True):
            parameters.append(declare(argument, kinds.KEYWORD_ONLY, default))
        if listed.kwarg:
            parameters.append(declare(listed.kwarg, kinds.VAR_KEYWORD))
        return Function(self.file, node, inspect.Signature(parameters), self.scope)


class Function:
    """A function that runs by its syntax tree."""

    def __init__(
        self,
        file: str,
        node: Definition,
        signature: inspect.Signature,
        parent: Scope | FunctionType,
    ) -> None:
        self._file = file
        self._node = node
        self._signature = signature
        self._parent = parent

    def __repr__(self) -> str:
        return f"<function {getattr(self._node, 'name', 'lambda')}>"

    def run(self, variables: Mapping[str, Any]) -> Any:
        scope = Scope(flow.analyze(self._node).locals, self._parent)
        scope.variables.update(variables)
        return Frame(self._file, scope, self._node).run()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            bound = self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"cannot call {self!r}: {error}") from None
        bound.apply_defaults()
        session = current()
        session.callers.append(session.place)
        result = self.run(bound.arguments)
        session.place = session.callers.pop()
        return result


def interpret(function: FunctionType, source: str) -> Function | None:
    """None if `source` does not define `function`."""
    node = find_definition(function.__code__, source)
    signature = inspect.signature(function, follow_wrapped=False)
    return Function(function.__code__.co_filename, node, signature, function) if node else None


def _holds_run_time_value(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return any(map(_holds_run_time_value, value))
    return isinstance(value, Handle | Function)


def _is_of_this_package(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == _PACKAGE
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] == _PACKAGE


def _is_helper(function: FunctionType, arguments: object) -> bool:
    """Whether `function` may meet a run-time value: it is given one, or could make one."""
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    if package in (_PACKAGE, *sys.stdlib_module_names) or inspect.isgeneratorfunction(function):
        return False
    return _holds_run_time_value(arguments) or any(
        map(_is_of_this_package, function.__globals__.values())
    )


def call(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    if isinstance(function, MethodType):
        return call(function.__func__, [function.__self__, *arguments], keywords)
    if isinstance(function, functools.partial):
        return call(function.func, [*function.args, *arguments], {**function.keywords, **keywords})
    if isinstance(function, Dispatcher | Kernel):
        raise Refusal("a kernel cannot launch a kernel; share code through a plain function")
    if isinstance(function, FunctionType) and _is_helper(function, [arguments, dict(keywords)]):
        function = interpret(function, read_source(function)) or function
    if isinstance(function, Function):
        return function(*arguments, **keywords)
    if isinstance(method := getattr(type(function), "__call__", None), FunctionType):  # noqa: B004
        return call(method, [function, *arguments], keywords)
    result = call_plain(replace_builtin(function), arguments, keywords)
    return check_text(result, [arguments, keywords])
