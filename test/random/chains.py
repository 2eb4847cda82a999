"""A rule for loops in which one product's result, masked, is the next one's operand."""

from accesses import load_new, output
from control import Carry, counted_loop
from draft import STATEMENT_RULES, rule
from elementwise import convert
from products import rescaled
from shapes import iota_of, transposed

ORDERS = ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def position(g, shape, element, counter):
    """A coordinate that moves with the trips. In a narrow type it may wrap around."""
    narrow = g.choice(["i8", "i16", element, element])
    x = iota_of(g, shape, g.choice([0, 1]), narrow)
    if g.quirk("stretched", 0.2):
        x = g.with_constant("arith.muli", x, g.choice([0, 2, 3, -1]))
    offset = g.choice([convert(g, counter.value, narrow), g.number(g.choice([0, 70, -9]), narrow)])
    op = g.choice({"addi": 5, "subi": 2, "minsi": 1, "maxsi": 1})
    x = g.apply(f"arith.{op}", *g.random.sample([x, g.splat(offset, shape)], 2))
    return convert(g, x, element, signed=g.chance(0.8))


def band(g, shape, counter):
    """A mask that is uniform in some trips."""
    element = g.choice(["i8", "i32", "i32", "index"])
    sides = [position(g, shape, element, counter) for _ in range(2)]
    mask = g.compare(g.choice(ORDERS), *sides)
    with g.child(cost=0) as kept:
        if kept and g.chance(0.35):
            mask = g.apply(g.choice(["arith.andi", "arith.ori"]), mask, band(g, shape, counter))
    return g.with_constant("arith.xori", mask, 1) if g.quirk("negated", 0.15) else mask


@rule(STATEMENT_RULES, 2.5, lambda g: len(g.scopes) == 1)
def chained_products(g):
    rows, keys = g.choice([16, 64, 100, 128, 128, 192]), g.choice([16, 32, 32, 48, 64])
    depth, columns = g.choice([16, 32, 40, 64]), g.choice([16, 32, 64])
    element, trips = g.choice(["f16", "bf16", "bf16", "tf32"]), g.choice([1, 2, 3, 5])
    bound = trips * keys * depth * 3
    left = load_new(g, (rows, depth), element, 1)

    def multiply(a, b, acc, bound):
        text = f"tile.mma {a}, {b}, {acc} : {a.type}, {b.type} -> {acc.type}"
        return g.emit(text, acc.shape, "f32", bound=bound, loose=True)

    def score(counter, acc, bound):
        right = transposed(g, load_new(g, (keys, depth), element, 1, {0: counter}), [1, 0])
        return multiply(left, right, acc, bound)

    def accumulate(acc, counter):
        scores = score(counter, g.dense(0, "f32", (rows, keys)), depth)
        if g.flaw("third", 0.15):
            scores = score(counter, scores, 2 * depth)
        if g.flaw("masked", 0.8):
            arms = g.random.sample([scores, g.constant(1, "f32", scores.shape)], 2)
            scores = g.select(band(g, scores.shape, counter), *arms)
        acc = rescaled(g, acc) if g.flaw("rescaled", 0.5) else acc
        values = load_new(g, (keys, columns), element, 1, {0: counter})
        return multiply(convert(g, scores, element), values, acc, bound)

    first = g.dense(0, "f32", (rows, columns))
    output(g, counted_loop(g, [Carry(first, bound, accumulate)], trips, keys)[0])
