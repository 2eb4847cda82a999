"""Rules for matrix products, whose sums are of integers and so exact in any order."""

import dataclasses
import math

from accesses import gather_rows, load_new, output
from control import Carry, counted_loop
from draft import STATEMENT_RULES, VALUE_RULES, rule
from elementwise import combine, convert
from ir import EXACT, is_float, size_of
from shapes import broadcast_to, transposed

PRODUCTS = {
    ("f16", "f16"): 3,
    ("f16", "f32"): 5,
    ("bf16", "f32"): 8,
    ("tf32", "f32"): 3,
    ("f32", "f32"): 2,
    ("f64", "f64"): 2,
    ("i8", "i32"): 3,
}
SIDES = [1, 3, 8, 16, 16, 24, 32, 32, 40, 64, 64, 64, 65, 72, 96, 128, 128, 192, 208, 256, 257]
DEPTHS = [1, 3, 4, 8, 16, 16, 24, 32, 32, 32, 48, 64, 64, 64, 100, 128, 257]


@dataclasses.dataclass
class Product:
    shape: tuple
    depth: int
    operand: str
    accumulator: str
    # The bounds of the two operands, and of the accumulator's first value.
    limits: tuple

    @property
    def growth(self):
        return self.depth * self.limits[0] * self.limits[1]


def plan_product(g, shape, element, trips):
    room = max(g.max_elements // (size_of(shape[:-2]) * max(shape[-2:])), 16)
    depth = g.choice([n for n in DEPTHS + [512, 1024] * (room >= 512) if n <= room])
    if trips * g.scope.trips <= 2 and size_of(shape) <= 2**14 and g.quirk("deep", 0.03):
        # The operands outgrow shared memory.
        rows = size_of(shape[:-2]) * max(shape[-2] + shape[-1], 64)
        depth = 2**17 // rows // 64 * 64 + g.choice([64, 69])
    # Tensor cores align terms to the largest, so sums stay well below the last exact integer.
    budgets = {"f16": 2**10, "f32": 2**22, "f64": 2**50, "i32": 2**30}
    operand, accumulator = g.choice(
        {
            types: weight * (4 if element in types else 1)
            for types, weight in PRODUCTS.items()
            if budgets[types[1]] >= depth * trips
        }
    )
    terms = budgets[accumulator] // (depth * trips)
    small = min(math.isqrt(terms), 4)
    limits = [small, min(terms // small, EXACT.get(operand, 1))]
    g.random.shuffle(limits)
    return Product(shape, depth, operand, accumulator, (*limits, budgets[accumulator]))


def operand(g, shape, element, limit, k_axis, counter):
    with g.child(cost=0) as kept:
        if kept and g.flaw("computed", 0.3):
            return g.value(shape, element, limit)
        if kept and g.node.fuel > 0 and g.flaw("chained", 0.3 if k_axis == -1 else 0.1):
            return g.value(shape, element, limit, make=product)
        if kept and counter and len(shape) == 2 and k_axis == -1 and g.quirk("gathered", 0.15):
            return gather_rows(g, shape, element, limit, counter)
        axes = list(range(len(shape)))
        if kept and g.quirk("transposed", 0.25):
            axes[-2:] = axes[:-3:-1]
        along = {axes[k_axis]: counter} if counter else None
        x = load_new(g, tuple(shape[axis] for axis in axes), element, limit, along)
        return g.offer(x if axes == sorted(axes) else transposed(g, x, axes))


def multiply(g, plan, acc, counter=None):
    *batch, m, n = plan.shape
    a = operand(g, (*batch, m, plan.depth), plan.operand, plan.limits[0], -1, counter)
    b = operand(g, (*batch, plan.depth, n), plan.operand, plan.limits[1], -2, counter)
    bound = acc.bound + plan.depth * a.bound * b.bound if is_float(acc.element) else None
    text = f"tile.mma {a}, {b}, {acc} : {a.type}, {b.type} -> {acc.type}"
    return g.emit(text, plan.shape, acc.element, bound=bound, loose=is_float(acc.element))


def first_accumulator(g, plan):
    if g.quirk("accumulator", 0.35):
        return g.value(plan.shape, plan.accumulator, plan.limits[2])
    return g.dense(0, plan.accumulator, plan.shape)


def is_matrix(shape, _):
    return shape is not None and len(shape) in (2, 3)


def affordable_trips(g, shape):
    """Each matrix of a batch costs the simulator a whole instruction, however small it is."""
    return 4096 // (size_of(shape[:-2]) * g.scope.trips * (g.linear_id.top + 1))


@rule(VALUE_RULES, 2, is_matrix)
def product(g, shape, element, _):
    if not affordable_trips(g, shape):
        return None
    plan = plan_product(g, shape, element, 1)
    return convert(g, multiply(g, plan, first_accumulator(g, plan)), element)


def rescaled(g, acc):
    """Multiplies each row by -1, 0 or 1, between two products, as attention does."""
    factors = broadcast_to(g, g.value((*acc.shape[:-1], 1), acc.element, 1), acc.shape)
    op = "arith.mulf" if is_float(acc.element) else "arith.muli"
    return g.apply(op, acc, factors, bound=acc.bound, loose=acc.loose)


@rule(VALUE_RULES, 2, is_matrix)
def product_loop(g, shape, element, _):
    trips = min(g.choice([1, 2, 3, 4, 5, 10]), max(20 // g.scope.trips, 1))
    trips = min(trips, affordable_trips(g, shape), 2 if size_of(shape) > 2**15 else trips)
    if not trips:
        return None
    terms = 2 if g.quirk("twice", 0.1) else 1
    plan = plan_product(g, shape, element, trips * terms)

    def accumulate(acc, counter):
        acc = rescaled(g, acc) if g.flaw("rescaled", 0.2) else acc
        for _ in range(terms):
            acc = multiply(g, plan, acc, counter)
        return acc

    first = first_accumulator(g, plan)
    bound = first.bound + trips * terms * plan.growth if is_float(first.element) else None
    result = counted_loop(g, [Carry(first, bound, accumulate)], trips, plan.depth)[0]
    return convert(g, result, element)


@rule(STATEMENT_RULES, 6)
def matmul(g):
    """A product of a size that suits tensor cores, with or without an epilogue."""
    batch = (g.choice([1, 2, 3, 4]),) if g.chance(0.15) else ()
    room = max(g.max_elements, 4096) // size_of(batch)
    sides = SIDES if room < 2**16 else [128, 256, 257, 384, 512]
    m = g.choice([side for side in sides if side * 8 <= room])
    shape = (*batch, m, g.choice([side for side in sides if m * side <= room]))
    element = g.choice(["f16", "f16", "bf16", "bf16", "f32", "f32", "f32", "i32", "f64"])
    result = g.value(shape, element, make=g.choice([product, product_loop, product_loop]))
    output(g, combine(g, result, g.value(shape, element)) if g.quirk("epilogue", 0.3) else result)
    if g.quirk("also", 0.3):
        output(g, result)


@rule(STATEMENT_RULES, 3, lambda g: g.target in ("sm_100a", "sm_103a") and len(g.scopes) == 1)
def tall_matmul(g):
    """Plain loads, 256 rows and work along rows, which two blocks can share."""
    shape, depth = (256, g.choice([32, 64, 96])), g.choice([16, 32, 40, 64])
    element, trips = g.choice(["f16", "bf16", "tf32"]), g.choice([1, 2, 3, 5])

    def accumulate(acc, counter):
        a = load_new(g, (256, depth), element, 4, {1: counter})
        b = load_new(g, (depth, shape[1]), element, 4, {0: counter})
        text = f"tile.mma {a}, {b}, {acc} : {a.type}, {b.type} -> {acc.type}"
        return g.emit(text, shape, "f32", bound=bound, loose=True)

    bound = trips * depth * 16
    result = counted_loop(g, [Carry(g.dense(0, "f32", shape), bound, accumulate)], trips, depth)[0]
    if g.quirk("epilogue", 0.5):
        result = combine(g, result, load_new(g, shape, "f32", None))
    output(g, convert(g, result, g.choice(["f16", "bf16", "f32"])))
