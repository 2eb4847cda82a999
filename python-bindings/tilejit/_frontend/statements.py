"""Executes the statements of one call.

The work that remains is an explicit stack. A jump drops part of it. Where a jump depends on a
run-time condition, both branches get a copy of the work that it would skip:

    if c:                     if c:
        return a        →         result = a
    b = f(a)                  else:
    return b                      b = f(a); result = b
"""

import ast
import builtins
import dataclasses
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from . import flow, regions, types
from .expressions import BINARY, Evaluator, consume, negate
from .flow import HAS_LEFT_LOOP, HAS_RETURNED, RESULT, Loop, Names
from .intrinsics import Range, check_text
from .regions import Unbound, Variables, truth
from .scope import UNASSIGNED, Scope
from .session import Refusal, builder
from .source import Definition
from .types import i1, lower_dtype
from .values import Value, apply, lower

# A longer loop of plain Python is cheaper to compile than to interpret.
_MAX_PLAIN_ITERATIONS = 1024


@dataclasses.dataclass(frozen=True)
class _NextIteration:
    """Follows the body of an unrolled loop. A `while` has no items."""

    loop: Loop
    items: Sequence[Any] = ()
    position: int = 0


# The last entry runs first.
_Work: TypeAlias = list[ast.stmt | _NextIteration]


def _is_plain(value: object) -> bool:
    """Whether nothing that is done with `value` alone can reach the kernel."""
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    if getattr(value, "__module__", None) in ("builtins", "math") and callable(value):
        return value is not builtins.print
    return value is math or isinstance(value, int | float | str | range | Unbound | None)


class Executor(Evaluator):
    def __init__(self, file: str, scope: Scope, definition: Definition) -> None:
        super().__init__(file, scope)
        self._liveness = flow.analyze(definition)
        self._work: _Work = []
        # The variables that are needed once `_work` is done.
        self._outputs: Names = frozenset()
        # The innermost loop that runs at run time.
        self._loop: Loop | None = None

    def run(self) -> Any:
        self.scope.variables[RESULT] = None
        work: _Work = [*reversed(self._liveness.body)]
        result = self._run(work, self.scope.variables, frozenset([RESULT]))[RESULT]
        if isinstance(result, Unbound):
            raise Refusal(f"{RESULT} {result.reason}")
        return result

    def _run(self, work: _Work, variables: Variables, outputs: Names) -> Variables:
        """Does `work`, starting with `variables`, and gives the variables at its end."""
        outer = self._work, self._outputs, self.scope.variables
        self._work, self._outputs, self.scope.variables = work, outputs, variables
        while work:
            self.session.count_step()
            entry = work.pop()
            if isinstance(entry, _NextIteration):
                self._iterate(entry)
            else:
                self.at(entry)
                getattr(self, "_execute_" + type(entry).__name__, self.refuse)(entry)
        self._work, self._outputs, self.scope.variables = outer
        return variables

    # Simple statements.

    def _execute_Pass(self, node: ast.Pass) -> None:
        pass

    def _execute_Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _execute_Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _execute_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _execute_AugAssign(self, node: ast.AugAssign) -> None:
        read, write = self.locate(node.target)
        self.at(node)
        old = read()
        operand = self.evaluate(node.value)
        self.at(node)
        name = f"__i{BINARY[type(node.op)]}__"
        if hasattr(old, name):
            self.session.check_may_change(old)
            self.session.check_may_consume(operand)
        write(check_text(getattr(operator, name)(old, operand), operand))

    def _execute_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Name):
                self.refuse(target, "'del' of anything but a variable")
            self.scope.read(target.id)
            self.scope.variables[target.id] = Unbound("was deleted")

    def _execute_FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators = [self.evaluate(decorator) for decorator in node.decorator_list]
        function = self.make_function(node)
        for decorator in reversed(decorators):
            function = self.session.call(decorator, [function], {})
        self.scope.variables[node.name] = function

    def _execute_Assert(self, node: ast.Assert) -> None:
        is_compound = isinstance(node.test, ast.BoolOp)
        holds = self.test(node.test) if is_compound else self.evaluate(node.test)
        if not isinstance(holds, Value) and holds:
            return
        message = self.evaluate(node.msg) if node.msg else ast.unparse(node.test)
        self.at(node)
        if not isinstance(message, str):
            raise Refusal("the message of an assertion must be a compile-time string")
        if not isinstance(holds, Value) and not self.session.regions:
            raise Refusal(f"assertion failed: {message}")
        builder().require(lower(isinstance(holds, Value) and holds.to(i1)), message)

    def _execute_Raise(self, node: ast.Raise) -> None:
        if self.session.regions or not node.exc:
            raise Refusal("'raise' works only at compile time; use 'assert' to stop a launch")
        exception = self.evaluate(node.exc)
        self.at(node)
        raise exception

    # Jumps.

    def _drop_iteration(self, loop: Loop) -> None:
        """Leaves the `_NextIteration` of `loop` on top, or no work if it has none here."""
        work = self._work
        while work and not (isinstance(work[-1], _NextIteration) and work[-1].loop is loop):
            work.pop()

    def _execute_Continue(self, node: ast.Continue) -> None:
        self._drop_iteration(self._liveness.loop_of[node])

    def _execute_Break(self, node: ast.Break) -> None:
        loop = self._liveness.loop_of[node]
        self._drop_iteration(loop)
        del self._work[-1:]
        if loop is self._loop:
            self.scope.variables[HAS_LEFT_LOOP] = True

    def _execute_Return(self, node: ast.Return) -> None:
        result = self.evaluate(node.value) if node.value else None
        self._work.clear()
        if not self._loop:
            self.scope.variables[RESULT] = result
        elif result is None:
            self.scope.variables.update({HAS_LEFT_LOOP: True, HAS_RETURNED: True})
        else:
            self.at(node)
            raise Refusal(
                "a loop that runs at run time cannot return a value; "
                "assign it to a variable, and use 'break'"
            )

    # Branches.

    def _take_skippable_work(self, node: ast.If) -> tuple[_Work, Names]:
        """Removes the work up to where all paths through `node` meet; says what is live there."""
        jumps = flow.get_jumps([node])
        if not jumps:
            return [], self._liveness.after[node]
        taken: _Work = []
        while self._work:
            entry = self._work[-1]
            if isinstance(entry, _NextIteration) and jumps == {ast.Continue}:
                return taken[::-1], self._liveness.between_iterations[entry.loop]
            taken.append(self._work.pop())
            if not isinstance(entry, _NextIteration):
                jumps |= flow.get_jumps([entry])
            elif ast.Return in jumps | flow.get_jumps([entry.loop]):
                jumps = {ast.Return}
            else:
                return taken[::-1], self._liveness.after[entry.loop]
        return taken[::-1], self._outputs

    def _execute_If(self, node: ast.If) -> None:
        condition = self.test(node.test)
        if not isinstance(condition, Value):
            self._work += reversed(node.body if condition else node.orelse)
            return
        rest, live = self._take_skippable_work(node)
        nodes = [node, *(e.loop if isinstance(e, _NextIteration) else e for e in rest)]
        assigned = flow.union(map(flow.get_assigned, nodes))
        before = self.scope.variables

        def run_side(body: list[ast.stmt]) -> Variables:
            after = self._run([*rest, *reversed(body)], dict(before), live)
            return {name: after.get(name, UNASSIGNED) for name in sorted(assigned & live)}

        self.at(node)
        before.update(
            regions.branch(condition, lambda: run_side(node.body), lambda: run_side(node.orelse))
        )

    # Loops.

    def _iterate(self, entry: _NextIteration) -> None:
        loop = entry.loop
        if isinstance(loop, ast.While):
            if not self.test(loop.test):
                return
        elif entry.position < len(entry.items):
            self.assign(loop.target, entry.items[entry.position])
        else:
            return
        self._work += [_NextIteration(loop, entry.items, entry.position + 1), *reversed(loop.body)]

    def _is_plain_python(self, loop: Loop) -> bool:
        """Such a loop computes a compile-time value, like a power of two for a shape."""
        return all(_is_plain(self.scope.find(name)) for name in flow.get_read(loop))

    def _execute_For(self, node: ast.For) -> None:
        if node.orelse:
            self.refuse(node, "'else' after a loop")
        items = self.evaluate(node.iter)
        self.at(node)
        if not isinstance(items, range | Range) or (
            isinstance(items, range)
            and not items[_MAX_PLAIN_ITERATIONS:]
            and self._is_plain_python(node)
        ):
            self._work.append(_NextIteration(node, consume(items)))
            return
        start, stop, step = items.start, items.stop, items.step

        def run_body(index: Value, carried: Variables) -> Variables:
            return self._run_iteration(node, carried, lambda: self.assign(node.target, index))

        def run_counted(initial: Variables) -> Variables:
            return regions.for_range((start, stop, step), initial, run_body)

        def run_until_left(initial: Variables) -> Variables:
            if isinstance(step, Value):
                builder().require(lower(step != 0), "the step of a loop must not be zero")
            counter = "the loop's index"

            def goes_on(carried: Variables) -> Value:
                index = carried[counter]
                remains = apply("where", step > 0, index < stop, index > stop)
                return apply("bitAnd", remains, negate(carried[HAS_LEFT_LOOP]))

            def advance(carried: Variables) -> Variables:
                index = carried.pop(counter)
                return run_body(index, carried) | {counter: index + step}

            first = Value(builder().full([], lower(start), lower_dtype(types.index)))
            return regions.while_loop(initial | {counter: first}, goes_on, advance)

        may_leave = flow.get_jumps(node.body) - {ast.Continue}
        self._run_loop(node, run_until_left if may_leave else run_counted)

    def _execute_While(self, node: ast.While) -> None:
        if node.orelse:
            self.refuse(node, "'else' after a loop")
        if self._is_plain_python(node):
            self._work.append(_NextIteration(node))
            return

        def goes_on(carried: Variables) -> Any:
            outer = self.scope.variables
            self.scope.variables = outer | carried
            has_left = carried.get(HAS_LEFT_LOOP, False)
            condition = regions.select(truth(has_left), lambda: False, lambda: self.test(node.test))
            self.scope.variables = outer
            return condition

        def run_body(carried: Variables) -> Variables:
            return self._run_iteration(node, carried, lambda: None)

        self._run_loop(node, lambda initial: regions.while_loop(initial, goes_on, run_body))

    def _run_iteration(
        self, loop: Loop, carried: Variables, begin: Callable[[], None]
    ) -> Variables:
        outer = self._loop, self.scope.variables
        self._loop, self.scope.variables = loop, self.scope.variables | carried
        begin()
        after = self._run([*reversed(loop.body)], self.scope.variables, frozenset(carried))
        self._loop, self.scope.variables = outer
        return after

    def _run_loop(self, loop: Loop, build: Callable[[Variables], Variables]) -> None:
        """`build` turns the carried variables before the loop into those after it."""
        variables = self.scope.variables
        assigned = {name for name in flow.get_assigned(loop) if name.isidentifier()}
        initial = {
            name: variables[name]
            for name in sorted(assigned & self._liveness.between_iterations[loop])
            if not isinstance(variables.get(name, UNASSIGNED), Unbound)
        }
        jumps = flow.get_jumps(loop.body)
        if jumps - {ast.Continue}:
            initial[HAS_LEFT_LOOP] = False
        if ast.Return in jumps:
            initial[HAS_RETURNED] = False

        lost = Unbound(
            f"is assigned in the loop in line {loop.lineno}, but has no value before it; "
            "give it one there"
        )
        variables.update(dict.fromkeys(assigned, lost))
        self.at(loop)
        results = build(initial)
        variables.update({name: results[name] for name in assigned if name in initial})

        if ast.Return in jumps:
            # A syntax tree may hold any object as a constant.
            leave = ast.If(ast.Constant(results[HAS_RETURNED]), [ast.Return(None)], [])
            self._work.append(ast.fix_missing_locations(ast.copy_location(leave, loop)))
