"""Rules for narrow types. Each starts from and ends in ordinary values, or in bytes of memory."""

import dataclasses
import math

import ml_dtypes
import numpy as np

from accesses import any_coordinates, clause, output
from case import MARGIN, Buffer, View
from control import Carry, counted_loop
from draft import STATEMENT_RULES, VALUE_RULES, has_axes, rule
from elementwise import combine, convert
from ir import FLOATS, NARROW, attribute, names, size_of, type_of, types, width
from memory import Memory, view_type
from products import SIDES, affordable_trips, is_matrix
from shapes import replaced, reshaped, sliced, transposed

E4M3, E5M2, E3M2, E2M3, E2M1, E8M0, I4 = NARROW
SIGNED = [E4M3, E5M2, E3M2, E2M3, E2M1]
PACKED = [E3M2, E2M3, E2M1, I4]
MODES = ["", "", "to_nearest_even", "to_nearest_away", "toward_zero", "upward", "downward"]
# The element, its scale and the size of a block.
FORMATS = {(element, E8M0, 32): 1 for element in SIGNED}
FORMATS |= {(E4M3, E8M0, 32): 4, (E2M1, E8M0, 32): 4, (E2M1, E4M3, 16): 4, (E2M1, E8M0, 16): 1}
FORMATS |= {(E4M3, "f32", 128): 2, (E5M2, "f32", 128): 1}
# Every signed type holds the integers up to this. Scales are at most this too.
LIMIT = 4


def group(element):
    return 8 // math.gcd(8, width(element))


def codes_of(element, numbers):
    name = "int4" if element == I4 else f"float{element[1]}_{element[2:].lower()}"
    codes = np.array(numbers, np.float32).astype(getattr(ml_dtypes, name)).view(np.uint8)
    return (codes & (2 ** width(element) - 1)).tolist()


def narrowed(g, x, element, mode=""):
    if element == I4:
        return g.cast("arith.trunci", convert(g, x, g.choice(["i8", "i32"])), I4)
    x = x if x.element in FLOATS else convert(g, x, "f32")
    text = f"arith.truncf {x} {mode} : {x.type} to {type_of(x.shape, element)}"
    return g.emit(text, x.shape, element, loose=x.loose)


def widened(g, x, element):
    if x.element == I4:
        wide = g.cast(g.choice(["arith.extsi", "arith.extui"]), x, g.choice(["i8", "i16", "i64"]))
    else:
        to = g.choice([e for e in FLOATS if (x.element, e) != (E8M0, "f16")])
        wide = g.cast("arith.extf", x, to, loose=x.loose)
    return convert(g, wide, element)


def packing_axis(g, shape, element):
    """An axis of whole groups, most often the last, or None."""
    axes = [axis for axis, extent in enumerate(shape) if extent % group(element) == 0]
    return g.choice([axes[-1], g.choice(axes)]) if axes else None


def byte_shape(shape, element, axis):
    return replaced(shape, axis, shape[axis] * width(element) // 8)


def regrouped(g, x, element, axis):
    """A pack or an unpack."""
    extent = x.shape[axis] * width(x.element) // width(element)
    shape, op = replaced(x.shape, axis, extent), "pack" if element == "i8" else "unpack"
    text = f"tile.{op} {x} axis {axis} : {x.type} -> {type_of(shape, element)}"
    return g.emit(text, shape, element)


def new_array(g, extents, element, axis, codes=None):
    """A parameter that is contiguous along `axis`. Returns its name and its type."""
    shape, unit = list(byte_shape(extents, element, axis)), width(element) * group(element) // 8
    strides, stride = [0] * len(shape), 1
    pitch = unit if g.flaw("odd", 0.25) else 16 * unit
    for inner in [axis, *(a for a in reversed(range(len(shape))) if a != axis)]:
        strides[inner] = stride
        stride = (stride * shape[inner] // pitch + 1) * pitch
    start = MARGIN + (g.choice([1, 4, 8]) if g.flaw("unaligned", 0.15) else 0)
    buffer = Buffer("i8", shape, strides, start, g.random.getrandbits(31))
    buffer.codes = codes and [codes, width(element), axis]
    name = g.fresh(None, element, "narrow").name
    marks = [1 if a == axis else "?" for a in range(len(shape))] if element in PACKED else None
    type, view = view_type(element, "?" * len(shape), marks), View(name[1:], shape, strides, start)
    g.parameters[name] = (f"{name}: {type}", view)
    # Under this role no other rule finds it.
    g.memories.append(Memory(g.node.path, name, "narrow", buffer, view, {}, 0, type))
    return name, type


def shortened(g, shape, element, axis):
    """Extents that may end before the tile does."""
    extents = []
    for along, extent in enumerate(shape):
        unit = group(element) if along == axis else 1
        cut = g.choice([1, extent // unit // 3]) * unit if g.quirk(f"ragged{along}", 0.3) else 0
        extents.append(max(extent - cut, unit))
    return tuple(extents)


def load_any(g, shape, element, axis):
    """Any codes, from a window that may overhang its view on both sides."""
    name, type = new_array(g, shortened(g, shape, element, axis), element, axis)
    units = [group(element) if along == axis else 1 for along in range(len(shape))]
    offsets = names(g.constant(g.choice([0, 0, 0, unit, -unit])) for unit in units)
    fill = f" fill({attribute(g.choice([1, 2, 4]), element)})" if g.flaw("fill", 0.3) else ""
    text = f"tile.load {name}[{offsets}]{fill} : {type} -> {type_of(shape, element)}"
    return g.emit(text, shape, element)


def gather_any(g, shape, element):
    box = (g.choice([1, 3]), 4 * g.choice([1, 5, 16]))
    name, type = new_array(g, box, element, 1)
    indices = any_coordinates(g, shape, box, ())
    text = f"tile.gather {name}[{names(indices)}]"
    text += clause("mask", g.value(shape, "i1")) if g.quirk("mask", 0.4) else ""
    text += clause("other", narrow_value(g, shape, element)) if g.quirk("other", 0.3) else ""
    return g.emit(f"{text} : {type}[{types(indices)}] -> {type_of(shape, element)}", shape, element)


def narrow_value(g, shape, element):
    """Any tile of a narrow type. All its bits are the same on every device."""
    with g.child() as kept:
        axis = packing_axis(g, shape, element)
        ways = {"round": 4, "constant": 0.3}
        if kept and axis is not None:
            ways |= {"load": 4, "bytes": 3}
        if kept and g.node.fuel > 0:
            ways |= {"gather": 1, "transpose": 1, "slice": 1, "reshape": 1, "select": 1}
        match g.choice(ways):
            case "round":
                x = g.firm(g.value(shape, g.choice(FLOATS) if element != I4 else "i16"))
                return narrowed(g, x, element, g.choice(MODES))
            case "constant":
                return g.dense(g.choice([1, 2, 4]), element, shape).but(bound=None)
            case "load":
                return load_any(g, shape, element, axis)
            case "bytes" if element in PACKED:
                return regrouped(g, g.value(byte_shape(shape, element, axis), "i8"), element, axis)
            case "bytes":
                return g.cast("arith.bitcast", g.value(shape, "i8"), element)
            case "gather":
                return gather_any(g, shape, element)
            case "transpose":
                return transposed(g, narrow_value(g, shape[::-1], element), range(len(shape))[::-1])
            case "slice":
                larger = replaced(shape, len(shape) - 1, shape[-1] + g.choice([1, 4]))
                return sliced(g, narrow_value(g, larger, element), shape)
            case "reshape":
                return reshaped(g, narrow_value(g, (size_of(shape),), element), shape)
        arms = [narrow_value(g, shape, element) for _ in range(2)]
        return g.select(g.value(shape, "i1"), *arms)


@rule(VALUE_RULES, 2.5, has_axes)
def dequantized(g, shape, element, _):
    return widened(g, narrow_value(g, shape, g.choice(list(NARROW))), element)


@rule(VALUE_RULES, 5, lambda shape, element: shape and element == "i8")
def quantized_bytes(g, shape, *_):
    axis = g.random.randrange(len(shape))
    element = g.choice([e for e in NARROW if width(e) != 6 or shape[axis] % 3 == 0])
    x = narrow_value(g, replaced(shape, axis, shape[axis] * 8 // width(element)), element)
    return regrouped(g, x, "i8", axis) if element in PACKED else g.cast("arith.bitcast", x, "i8")


@rule(STATEMENT_RULES, 1)
def store_narrow(g):
    """Each block has a slab of its own along a new first axis."""
    element, shape = g.choice(list(NARROW)), g.shape() or (1,)
    axis = g.random.randrange(len(shape))
    shape = replaced(shape, axis, -(-shape[axis] // group(element)) * group(element))
    x = narrow_value(g, shape, element)
    extents = (g.linear_id.top + 1, *shortened(g, shape, element, axis))
    name, type = new_array(g, extents, element, axis + 1)
    offsets = names([g.linear_id.value, *[g.constant(0)] * len(shape)])
    g.effect(f"tile.store {x}, {name}[{offsets}] : {x.type} -> {type}")


@dataclasses.dataclass
class Plan:
    """A product of integers, whose sums are exact even with the 13 bits of FP8 tensor cores."""

    shape: tuple
    depth: int
    trips: int
    formats: list
    accumulator: str
    is_fast: bool

    @property
    def growth(self):
        return self.depth * math.prod(LIMIT ** (2 if scale else 1) for _, scale, _ in self.formats)


def plan_product(g, shape, trips):
    accumulator = "f32"
    if g.chance(0.65):
        formats = [g.choice(FORMATS)] * 2
        other = g.choice([g.choice(FORMATS), (g.choice(["f16", "bf16", "bf16"]), None, 1)])
        if g.chance(0.6):
            formats[g.choice([0, 0, 1])] = other
        # Few rows against quantized weights have a path of their own.
        if shape[-2] <= 16 and formats[1][1] and g.chance(0.6):
            formats[0] = (g.choice(["f16", "bf16", "bf16"]), None, 1)
        depths = [max(block for *_, block in formats) * n for n in (1, 2, 3, 4, 4, 8)]
    else:
        elements = [g.choice([E4M3, *SIGNED]) for _ in range(2)] if g.chance(0.85) else [I4] * 2
        formats = [(element, None, 1) for element in elements]
        depths = [3, 16, 32, 32, 40, 64, 64, 128]
        accumulator = "i32" if I4 in elements else g.choice(["f32", "f32", "f32", "f16"])
    room = max(g.max_elements // (size_of(shape[:-2]) * max(shape[-2:])), 64)
    depth = g.choice([n for n in depths if n <= room] or depths[:1])
    plan = Plan(shape, depth, trips, formats, accumulator, False)
    if accumulator == "f16" and trips * plan.growth > 2**10:
        plan.accumulator = "f32"
    plan.is_fast = trips * plan.growth <= 2**12 and g.chance(0.3)
    return plan


def load_trip(g, shape, element, k_axis, trip, trips, numbers, is_scale):
    """Loads one trip's part. Scales reach at least as far as their elements do."""
    k_axis %= len(shape)
    along_k = shape[k_axis] % group(element) == 0 and not g.quirk("across", 0.3)
    axis = k_axis if along_k else packing_axis(g, shape, element)
    if axis is None:
        return None
    extents = replaced(shape, k_axis, shape[k_axis] * trips)
    extents = extents if is_scale else shortened(g, extents, element, axis)
    name, type = new_array(g, extents, element, axis, codes_of(element, numbers))
    offsets = [g.constant(0)] * len(shape)
    offsets[k_axis] = g.with_constant("arith.muli", trip, shape[k_axis])
    text = f"tile.load {name}[{names(offsets)}] : {type} -> {type_of(shape, element)}"
    return g.emit(text, shape, element)


def factor(g, plan, shape, format, k_axis, trip):
    """The elements of one side, and perhaps their scales."""
    element, scale, block = format
    with g.child(cost=0) as kept:
        x = None
        if element in NARROW and kept and not g.flaw("computed", 0.25):
            numbers = range(-LIMIT, LIMIT + 1)
            x = load_trip(g, shape, element, k_axis, trip, plan.trips, numbers, False)
        is_loaded = x is not None
        if element not in NARROW:
            x = g.value(shape, element, LIMIT)
        elif not is_loaded:
            x = narrowed(g, g.value(shape, g.choice(FLOATS), LIMIT), element)
        if not scale:
            return [x]
        shape = replaced(shape, k_axis % len(shape), plan.depth // block)
        if is_loaded and scale != "f32":
            numbers = [1, 2, 4] + [0, 3] * (scale == E4M3)
            return [x, load_trip(g, shape, scale, k_axis, trip, plan.trips, numbers, True)]
        wide = g.with_constant("arith.addf", g.apply("math.absf", g.value(shape, "f32", 3)), 1)
        return [x, wide if scale == "f32" else narrowed(g, wide, scale, g.choice(MODES))]


def multiply(g, plan, acc, trip):
    *batch, m, n = plan.shape
    sides = [
        factor(g, plan, (*batch, m, plan.depth), plan.formats[0], -1, trip),
        factor(g, plan, (*batch, plan.depth, n), plan.formats[1], -2, trip),
    ]
    operands = ", ".join(" scale ".join(map(str, side)) for side in sides)
    signature = ", ".join(" scale ".join(x.type for x in side) for side in sides)
    is_scaled = any(len(side) == 2 for side in sides)
    op = "tile.mma_scaled" if is_scaled else "tile.mma"
    flag = " {fast_accumulation}" * (plan.is_fast and not is_scaled)
    bound = None if acc.bound is None or acc.element == "i32" else acc.bound + plan.growth
    text = f"{op} {operands}, {acc}{flag} : {signature} -> {acc.type}"
    return g.emit(text, plan.shape, acc.element, bound=bound, loose=acc.element != "i32")


@rule(VALUE_RULES, 1, is_matrix)
def narrow_product(g, shape, element, _):
    trips = min(g.choice([1, 1, 2, 3, 4, 5]), max(10 // g.scope.trips, 1))
    trips = min(trips, affordable_trips(g, shape), 2 if size_of(shape) > 2**15 else trips)
    if not trips or size_of(shape[:-2]) * max(shape[-2:]) > 2**10:
        return None
    plan = plan_product(g, shape, trips)
    if g.quirk("accumulator", 0.35):
        first = g.value(shape, plan.accumulator, 2**9)
    else:
        first = g.dense(0, plan.accumulator, shape)
    if trips == 1 and g.chance(0.7):
        return convert(g, multiply(g, plan, first, g.constant(0)), element)
    bound = None if plan.accumulator == "i32" else first.bound + trips * plan.growth
    carry = Carry(first, bound, lambda acc, counter: multiply(g, plan, acc, counter.value))
    return convert(g, counted_loop(g, [carry], trips, 1)[0], element)


@rule(STATEMENT_RULES, 2.5)
def narrow_matmul(g):
    batch = (g.choice([1, 2, 3]),) if g.chance(0.1) else ()
    room = min(max(g.max_elements, 4096), 2**15) // size_of(batch)
    m = g.choice([side for side in SIDES if side * 8 <= room])
    shape = (*batch, m, g.choice([side for side in SIDES if m * side <= room]))
    element = g.choice(["bf16", "f32", "f32"])
    result = g.value(shape, element, make=narrow_product)
    output(g, combine(g, result, g.value(shape, element)) if g.quirk("epilogue", 0.3) else result)
