"""Evaluates expressions, and assigns to targets."""

import ast
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from . import flow, regions
from .intrinsics import check_text, find_values, make_text
from .regions import truth
from .scope import Scope
from .session import MAX_STEPS, Place, Refusal, current
from .source import Definition
from .values import Handle, Value, as_number

# The names are those of the module `operator`, where "i" + name works in place.
BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}

_UNSUPPORTED = {
    ast.AsyncFunctionDef: "'async def'",
    ast.Await: "'await'",
    ast.ClassDef: "'class'",
    ast.Global: "'global'",
    ast.Import: "'import'",
    ast.ImportFrom: "'import'",
    ast.Match: "'match'",
    ast.NamedExpr: "':='",
    ast.Nonlocal: "'nonlocal'",
    ast.Try: "'try'",
    ast.TryStar: "'try'",
    ast.With: "'with'",
    ast.Yield: "'yield'",
    ast.YieldFrom: "'yield from'",
}


def negate(value: object) -> Value | bool:
    tested = truth(value)
    return ~tested if isinstance(tested, Value) else not tested


def _invert(holds: Any) -> Any:
    return ~holds if isinstance(holds, Value) else not holds


def _join(tests: Iterable[Any], join: Callable[[Any, Any], Any], start: bool) -> Any:
    """`all` if `start` is True, and else `any`, but for each element of tiles."""
    joined: Any = start
    for test in tests:
        if isinstance(test, Value):
            joined = test if joined is start else join(joined, test)
        elif bool(test) is not start:
            return not start
    return joined


def _are_compared_by_item(a: object, b: object) -> bool:
    """Whether Python's own comparison would ask for the truth of a run-time value."""
    alike = any(isinstance(a, kind) and isinstance(b, kind) for kind in (tuple, list, dict))
    return alike and bool(find_values([a, b]))


def _equal(a: Any, b: Any) -> Any:
    if not _are_compared_by_item(a, b):
        return a == b
    if len(a) != len(b) or (isinstance(a, dict) and a.keys() != b.keys()):
        return False
    keys = a if isinstance(a, dict) else range(len(a))
    return _join((a[key] is b[key] or _equal(a[key], b[key]) for key in keys), operator.and_, True)


def _differ(a: Any, b: Any) -> Any:
    return _invert(_equal(a, b)) if _are_compared_by_item(a, b) else a != b


def _contains(item: Any, container: Any) -> Any:
    current().check_may_consume(container)
    if not find_values([item, container] if isinstance(container, tuple | list) else item):
        return item in container
    return _join((_equal(item, other) for other in unroll(container)), operator.or_, False)


def _is(a: object, b: object) -> bool:
    values = [x for x in (a, b) if isinstance(x, Value)]
    numbers = [x for x in (a, b) if as_number(x) is not None]
    if a is not b and values and len(values + numbers) == 2:
        raise Refusal(f"'is' cannot compare {values[0]!r}, which is known only at run time; use ==")
    return a is b


_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: negate,
}

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: _equal,
    ast.NotEq: _differ,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: _is,
    ast.IsNot: lambda a, b: not _is(a, b),
    ast.In: _contains,
    ast.NotIn: lambda item, container: _invert(_contains(item, container)),
}


def unroll(iterable: Any) -> tuple[Any, ...]:
    """The items of `iterable`. A `for` statement over them repeats its body at compile time."""
    items = tuple(itertools.islice(iterable, MAX_STEPS + 1))
    if len(items) > MAX_STEPS:
        raise Refusal(f"cannot unroll more than {MAX_STEPS} items")
    return items


def consume(iterable: Any) -> tuple[Any, ...]:
    """As `unroll`, which unlike this also works outside a kernel."""
    current().check_may_consume(iterable)
    return unroll(iterable)


class Evaluator:
    """The expressions of one call. Each operation is placed once its operands are known."""

    def __init__(self, file: str, scope: Scope) -> None:
        self.file = file
        self.scope = scope
        self.session = current()

    def make_function(self, node: Definition) -> Any:
        raise NotImplementedError

    def at(self, node: ast.expr | ast.stmt) -> None:
        self.session.place = Place(self.file, node.lineno, node.col_offset + 1)

    def refuse(self, node: ast.expr | ast.stmt, what: str = "") -> NoReturn:
        self.at(node)
        what = what or _UNSUPPORTED.get(type(node), type(node).__name__)
        raise Refusal(f"{what} is not supported in a kernel")

    def evaluate(self, node: ast.expr) -> Any:
        method = getattr(self, "_evaluate_" + type(node).__name__, self.refuse)
        return method(node)

    def _then(self, node: ast.expr, function: Callable[..., Any], *parts: ast.expr | None) -> Any:
        values = [part and self.evaluate(part) for part in parts]
        self.at(node)
        return function(*values)

    def _made(self, value: Any) -> Any:
        self.session.note_made(value)
        return value

    def _evaluate_all(self, nodes: Sequence[ast.expr]) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self._then(node, consume, node.value)
            else:
                values.append(self.evaluate(node))
        return values

    def _evaluate_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def _evaluate_Name(self, node: ast.Name) -> Any:
        self.at(node)
        return self.scope.read(node.id)

    def _evaluate_Attribute(self, node: ast.Attribute) -> Any:
        return self._then(node, lambda owner: getattr(owner, node.attr), node.value)

    def _evaluate_Subscript(self, node: ast.Subscript) -> Any:
        return self._then(node, operator.getitem, node.value, node.slice)

    def _evaluate_Slice(self, node: ast.Slice) -> Any:
        return self._then(node, slice, node.lower, node.upper, node.step)

    def _evaluate_Tuple(self, node: ast.Tuple) -> Any:
        return tuple(self._evaluate_all(node.elts))

    def _evaluate_List(self, node: ast.List) -> Any:
        return self._made(self._evaluate_all(node.elts))

    def _evaluate_Set(self, node: ast.Set) -> Any:
        items = self._evaluate_all(node.elts)
        self.at(node)
        return self._made(set(items))

    def _evaluate_Dict(self, node: ast.Dict) -> Any:
        made: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            made.update({self.evaluate(key): self.evaluate(value)} if key else self.evaluate(value))
        return self._made(made)

    def _evaluate_Lambda(self, node: ast.Lambda) -> Any:
        return self.make_function(node)

    def _evaluate_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self._then(node, _UNARY[type(node.op)], node.operand)

    def _evaluate_BinOp(self, node: ast.BinOp) -> Any:
        function = getattr(operator, f"__{BINARY[type(node.op)]}__")
        operands = self._evaluate_all([node.left, node.right])
        self.at(node)
        return self._made(check_text(function(*operands), operands))

    def _evaluate_IfExp(self, node: ast.IfExp) -> Any:
        condition = self.test(node.test)
        self.at(node)
        return regions.select(
            condition, lambda: self.evaluate(node.body), lambda: self.evaluate(node.orelse)
        )

    def _evaluate_BoolOp(self, node: ast.BoolOp, tested: bool = False, start: int = 0) -> Any:
        """If only the truth is `tested`, the operands need no common type."""
        operand = node.values[start]
        first = self.test(operand) if tested else self.evaluate(operand)
        if start + 1 == len(node.values):
            return first
        self.at(node)
        sides = [lambda: first, lambda: self._evaluate_BoolOp(node, tested, start + 1)]
        return regions.select(
            truth(first), *(sides if isinstance(node.op, ast.Or) else sides[::-1])
        )

    def test(self, node: ast.expr) -> Any:
        """The truth of an expression: a bool, or a scalar i1."""
        if isinstance(node, ast.BoolOp):
            return self._evaluate_BoolOp(node, tested=True)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return negate(self.test(node.operand))
        return self._then(node, truth, node)

    def _evaluate_Compare(self, node: ast.Compare) -> Any:
        def compare_from(left: Any, position: int) -> Any:
            right = self.evaluate(node.comparators[position])
            self.at(node)
            holds = _COMPARISONS[type(node.ops[position])](left, right)
            if position + 1 == len(node.ops):
                return holds
            if isinstance(holds, Value) and holds.ndim:
                return holds & compare_from(right, position + 1)
            return regions.select(
                truth(holds), lambda: compare_from(right, position + 1), lambda: False
            )

        return compare_from(self.evaluate(node.left), 0)

    def _evaluate_Call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        arguments = self._evaluate_all(node.args)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            keywords = dict(**keywords, **({keyword.arg: value} if keyword.arg else value))
        self.at(node)
        result = self.session.call(function, arguments, keywords)
        return self._made(result) if isinstance(function, type) else result

    def _evaluate_JoinedStr(self, node: ast.JoinedStr) -> Any:
        return make_text(self._evaluate_all(node.values))

    def _evaluate_FormattedValue(self, node: ast.FormattedValue) -> Any:
        value = self.evaluate(node.value)
        if find_values(value):
            if node.format_spec:
                self.refuse(node, "a format specification for a run-time value")
            return value
        convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion)
        value = convert(value) if convert else value
        return self._then(node, lambda spec: format(value, spec or ""), node.format_spec)

    def _generate(self, clauses: Sequence[ast.comprehension], *parts: ast.expr) -> list[Any]:
        """Evaluates `parts` for each item of a comprehension, which is always unrolled."""

        def visit(items: Sequence[Any], depth: int) -> Iterator[list[Any]]:
            clause = clauses[depth]
            for item in items:
                self.session.count_step()
                self.assign(clause.target, item)
                if not all(self.test(condition) for condition in clause.ifs):
                    continue
                if depth + 1 == len(clauses):
                    yield self._evaluate_all(parts)
                else:
                    inner = clauses[depth + 1].iter
                    yield from visit(self._then(inner, consume, inner), depth + 1)

        outermost = self._then(clauses[0].iter, consume, clauses[0].iter)
        outer = self.scope
        self.scope = Scope(flow.union(flow.get_assigned(c.target) for c in clauses), outer)
        rows = list(visit(outermost, 0))
        self.scope = outer
        return rows if len(parts) > 1 else [value for (value,) in rows]

    def _evaluate_ListComp(self, node: ast.ListComp) -> Any:
        return self._made(self._generate(node.generators, node.elt))

    def _evaluate_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return self._made(iter(self._generate(node.generators, node.elt)))

    def _evaluate_SetComp(self, node: ast.SetComp) -> Any:
        return self._made(set(self._generate(node.generators, node.elt)))

    def _evaluate_DictComp(self, node: ast.DictComp) -> Any:
        return self._made(dict(self._generate(node.generators, node.key, node.value)))

    def locate(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """Evaluates the parts of a target once, and gives a way to read it and one to write it."""
        if isinstance(target, ast.Name):
            name = target.id
            return lambda: self.scope.read(name), lambda v: self.scope.variables.update({name: v})
        if not isinstance(target, ast.Attribute | ast.Subscript):
            self.refuse(target)
        owner = self.evaluate(target.value)
        get: Callable[[Any, Any], Any] = operator.getitem
        put: Callable[[Any, Any, Any], None] = operator.setitem
        if isinstance(target, ast.Attribute):
            key, get, put = target.attr, getattr, setattr
        else:
            key = self.evaluate(target.slice)

        def write(value: Any) -> None:
            if not isinstance(owner, Handle):
                self.session.check_may_change(owner)
            put(owner, key, value)

        return lambda: get(owner, key), write

    def assign(self, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            _, write = self.locate(target)
            self.at(target)
            write(value)
            return
        self.at(target)
        items, targets = list(consume(value)), list(target.elts)
        for position, part in enumerate(targets):
            if isinstance(part, ast.Starred) and len(items) >= len(targets) - 1:
                end = position + len(items) - len(targets) + 1
                items[position:end] = [self._made(items[position:end])]
                targets[position] = part.value
        if len(items) != len(targets):
            raise Refusal(f"cannot unpack {len(items)} values into {len(targets)}")
        for part, item in zip(targets, items, strict=True):
            self.assign(part, item)
