"""A kernel's control flow means what Python's does: each function here also runs as Python."""

import collections
import dataclasses
import functools
import itertools
import random
import runpy

import numpy as np
import pytest

import tilejit
import tilejit.language as tl

on_the_cpu = pytest.mark.parametrize("device", ["interp", "sim"])
PAIRS = np.array(list(itertools.product([-7, -1, 0, 2, 5, 12], [-3, 0, 1, 4])))


@tilejit.kernel
def for_each_pair(pairs, results, *, function):
    tl.grid(results.shape[0])
    i = tl.block_id(0)
    results[i] = function(int(pairs[i, 0]), int(pairs[i, 1]))


def check_like_python(function, device):
    results = np.zeros(len(PAIRS), np.int64)
    for_each_pair(PAIRS, results, function=function, device=device)
    assert results.tolist() == [function(int(a), int(b)) for a, b in PAIRS]


def division(a, b):
    if b == 0:
        return a // 4 * 100 + a % 4 * 10 + a % -3
    quotient, rest = divmod(a, b)
    return quotient * 100 + rest


def operators(a, b):
    return (~a & 0xFF | b << 3) ^ (a >> 1) + abs(b) - -a + a**3 + min(a, 2, b) * max([1, a])


def augmented(a, b):
    a += 3
    a *= b
    a //= 2
    a %= 17
    a <<= 1
    a ^= b
    return a


def elif_chain(a, b):
    if a < 0:
        sign = -1
    elif a == 0:
        sign = 0
    elif a in (2, 3) and b not in [0]:
        sign = 2
    else:
        sign = 1
    return sign * 10 + (a if b else 7)


def short_circuits(a, b):
    divides = b != 0 and a % b == 0
    return (a or b) * 1000 + (a and b) * 100 + (not divides) * a + (0 < b <= a // b < 3) * b


def conditions_of_mixed_types(a, b):
    if all(x > 0 for x in (a, b, 1)) or any([a == -7, False]) or all([a, 0]):
        return 3
    return 1 if (a and float(b)) or not (a > 3 or b) else 2


def steps_of_either_sign(a, b):
    digits = 0
    for i in range(a, -4, -3):
        digits = digits * 7 + i
    if b:
        for i in range(2, a, b):
            digits = digits * 3 + i
        for i in reversed(range(a, 6, b)):
            digits = digits * 2 - i
    for i in reversed(range(3)):
        digits += i * b
    return digits


def index_after_the_loop(a, b):
    i = b
    for i in range(a):  # noqa: B007
        pass
    return i


def swaps(a, b):
    x, (y, *rest) = 0, (1, a, b)
    for _ in range(a):
        x, y = y, x + y
    return x + rest[-1]


def collatz(a, b):
    n, steps = abs(a) + 1, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps + b


def breaks_and_continues(a, b):
    total = 0
    for i in range(10, 0, -1):
        if i == b:
            continue
        j = 0
        while True:
            j += 1
            if j * i > a:
                break
        total += j
        if total > a + 5:
            break
    return total


def jumps_in_an_unrolled_loop(a, b):
    total = 0
    for weight in (1, 2, 3, 4, 5):
        if weight == b:
            continue
        if weight == a:
            return -total
        total += weight
    for weight in tl.unroll(range(40)):
        if weight % 3 == b:
            continue
        total += weight
    return total


def reuses_a_name_with_another_type(a, b):
    scratch = float(a)
    total = int(scratch)
    for i in range(b):
        scratch = (i, i > 1)
        total += scratch[0]
    if a > 0:
        scratch = "unused"
    return total


State = collections.namedtuple("State", "low high")


def carries_structures(a, b):
    state, table = State(0, 1), {"sums": [a, 0], "name": "kept"}
    for i in range(b):
        state = State(state.high, state.low + i) if i % 2 else state._replace(low=a)
        parts = []
        parts.append(table["sums"][0] + i)
        table = {**table, "sums": [*parts, table["sums"][0]]}
    return state.low * 1000 + state.high * 100 + sum(table["sums"]) + len(table["name"])


@dataclasses.dataclass(frozen=True)
class Mean:
    total: int
    count: int = 0

    def including(self, x):
        return Mean(self.total + x, self.count + 1) if x % 2 else self


def carries_a_dataclass(a, b):
    mean = Mean(b)
    for i in range(a):
        mean = mean.including(i)
    return mean.total // max(mean.count, 1) + (a > b) * 1000


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    total: int


def carries_a_dataclass_with_slots(a, b):
    kept = Slotted(b)
    for i in range(a):
        kept = Slotted(kept.total + i) if i % 2 else kept
    return kept.total


def compares_containers(a, b):
    tests = [(a, 1) == (2, 1), (a, b) != (0, 0), [a, (b, "x")] == [5, (4, "x")], (a, 1) == (a, 2)]
    tests += [(a, b) == (a,), (a,) == [a], {"a": a, "b": 1} == {"b": b, "a": 2}, a is None]
    tests += [4 in (a, b), 0 not in [a, b], 5 in (a, 5), (a, b) in {(2, 1), (5, 0)}]
    return sum(1 << bit if test else 0 for bit, test in enumerate(tests))


def changes_what_the_loop_itself_made(a, b):
    outside, total = [1, 2], 0
    for i in range(a):
        items, table, copied = iter(outside), np.zeros(2, int), outside.copy()
        table.reshape(1, 2).fill(3)
        copied.append(b)
        total += next(items) * i + sum(x for x in items) + int(table.sum()) + sum(copied)
    return total


def clamp(x, low=-2, *, high):
    if x < low:
        return low
    return high if x > high else x


def power(x, n):
    return 1 if n == 0 else x * power(x, n - 1)


class Scaler:
    factor = 3

    def __call__(self, x):
        return x * self.factor if x > 0 else x


def helpers(a, b):
    def shifted(x, by=1, *more, **named):
        return x + offset + by + sum(more) + named.get("last", 0)

    offset = 5
    first = shifted(a)
    if b > 0:
        offset = b
    squares = [x * x for x in (a, b) for repeat in range(2) if repeat]
    capped = functools.partial(clamp, high=4)
    doubled = functools.reduce(lambda x, y: x + y if y > 0 else x, squares)
    return first + shifted(b, 2, 3, last=a) + capped(a) + power(b, 3) + Scaler()(a) + doubled


def make_closure(weight):
    return lambda a, b: a * weight + b, lambda a, b: a - weight * b


@on_the_cpu
@pytest.mark.parametrize(
    "function",
    [
        division,
        operators,
        augmented,
        elif_chain,
        short_circuits,
        conditions_of_mixed_types,
        steps_of_either_sign,
        index_after_the_loop,
        swaps,
        collatz,
        breaks_and_continues,
        jumps_in_an_unrolled_loop,
        reuses_a_name_with_another_type,
        carries_structures,
        carries_a_dataclass,
        carries_a_dataclass_with_slots,
        compares_containers,
        changes_what_the_loop_itself_made,
        helpers,
        *make_closure(3),
    ],
)
def test_a_function_gives_what_it_gives_in_python(function, device):
    check_like_python(function, device)


def write_block(rng, depth, loop):
    """Random statements. `loop` is None, "unrolled" or "run-time", which cannot return a value."""

    def term():
        return rng.choice(["a", "b", "x", "y", "2"])

    lines = []
    for _ in range(rng.randint(1, 3)):
        test = f"(a + {term()}) % {rng.randint(2, 3)} {rng.choice(['==', '!='])} 1"
        kind = rng.choice(
            ["assign", "jump", "if", "if", "for", "unrolled", "while"][: 2 + depth * 3]
        )
        inner = {"if": loop, "unrolled": loop or "unrolled"}.get(kind, "run-time")
        if kind in ("assign", "jump"):
            lines.append(f"{rng.choice('xy')} = ({term()} * 3 + {term()} + a) % 101")
            jumps = ["break", "continue"] * bool(loop) + ["return x - y"] * (loop != "run-time")
            lines += [f"if {test}:", f"    {rng.choice(jumps)}"] * (kind == "jump")
            continue
        heads = {
            "if": [f"if {test}:"],
            "for": ["for y in range(b, -2, -2):"],
            "unrolled": ["for x in (1, 4):"],
            "while": [f"n{depth} = a % 3", f"while n{depth} > 0:", f"    n{depth} -= 1"],
        }
        lines += heads[kind] + ["    " + line for line in write_block(rng, depth - 1, inner)]
        if kind == "if" and rng.random() < 0.5:
            lines += ["else:"] + ["    " + line for line in write_block(rng, depth - 1, loop)]
    return lines


@pytest.mark.parametrize("seed", range(40))
def test_random_nests_of_loops_and_jumps(seed, tmp_path):
    body = ["x = y = 1", *write_block(random.Random(seed), 3, None), "return x * 200 + y"]
    path = tmp_path / "nest.py"
    path.write_text("\n    ".join(["def nest(a, b):", *body]))
    check_like_python(runpy.run_path(path)["nest"], "sim" if seed < 4 else "interp")


@on_the_cpu
def test_a_kernel_returns_from_inside_nested_loops(device):
    @tilejit.kernel
    def find(x, wanted, at):
        tl.grid(1)
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                if x[i, j] == wanted:
                    at[0], at[1] = i, j
                    return
            at[2] += 1
        at[0] = -1

    x = np.array([[1, 2, 3], [4, 5, 5], [5, 8, 9]])
    for wanted, expected in [(5, [1, 1, 1]), (7, [-1, 0, 3])]:
        at = np.zeros(3, np.int64)
        find(x, wanted, at, device=device)
        assert at.tolist() == expected


def test_plain_python_runs_at_compile_time_and_a_range_loop_does_not():
    def next_power_of_two(n):
        size = 1
        while size < n:
            size *= 2
        return size

    @tilejit.kernel
    def fill(x: tl.view(tl.i64, 1), *, n=5, negated=False):
        values = tl.iota(next_power_of_two(n))
        if negated:
            values = -values
        for i in range(3):
            x.store(i, values)

    text = fill.text()
    assert "tensor<8xindex>" in text
    assert (text.count("scf.for"), text.count("tile.store")) == (1, 1)
    assert "scf.while" not in text
    assert "arith.subi" not in text
    assert "arith.subi" in fill.text(negated=True)


@on_the_cpu
def test_tiles_pass_through_loops_and_branches(device):
    @tilejit.kernel
    def halve_until_small(x):
        tl.grid(1)
        tile, rounds = x.load(0, 6), 0.0
        while tl.any(tile > 1):
            tile = tl.where(0 < 1 < tile, tile / 2, tile)
            rounds += 1
        x.store(0, tile + rounds if rounds > 2 else 0 * tile)

    x = np.array([16, 3, 1, 0.5, -8, 2], np.float32)
    halve_until_small(x, device=device)
    assert x.tolist() == [5, 4.75, 5, 4.5, -4, 5]


def test_shapes_are_compared_at_run_time():
    @tilejit.kernel(device="interp")
    def check(x, y):
        assert x.shape == y.shape

    check(np.zeros((2, 3)), np.zeros((2, 3)), grid=[1])
    with pytest.raises(tilejit.Error, match=r"x\.shape == y\.shape"):
        check(np.zeros((2, 3)), np.zeros((2, 4)), grid=[1])


def test_a_container_that_a_branch_assigns_is_a_copy():
    @tilejit.kernel(device="interp")
    def change(x, n):
        a = b = [0.0]
        if n > 5:
            a = [1.0]
        a[0] = 5.0
        x[0], x[1] = a[0], b[0]

    x = np.ones(2)
    change(x, 3, grid=[1])
    assert x.tolist() == [5, 0]


def test_values_print_inside_dicts_and_nested_f_strings(capfd):
    @tilejit.kernel(device="interp")
    def show(n, *, wrap=lambda n: {"n": n, 2: [f"<{n}>"]}):
        inner = f"n={n}"
        print(wrap(n), f"({inner})")

    show(3, grid=[1])
    assert "{'n': 3, 2: [<3>]} (n=3)" in capfd.readouterr().out
    with pytest.raises(tilejit.Error, match="cannot become part of a string"):
        show(3, grid=[1], wrap=Slotted)


def test_a_named_extent_is_a_value_inside_a_loop():
    @tilejit.kernel
    def add_width(x, *, N: tl.Constant = 8):
        tl.grid(1)
        for i in range(x.shape[0]):
            x.store((i, 0), x.load((i, 0), (N,))[None, :] + N)

    x = np.zeros((2, 8), np.int32)
    add_width(x, device="interp")
    assert (x == 8).all()
