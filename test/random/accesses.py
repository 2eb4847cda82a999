"""Rules for loads and stores, gathers and scatters, and atomics."""

import dataclasses
import math

from draft import LEAF_RULES, STATEMENT_RULES, VALUE_RULES, is_tile, rule
from elementwise import convert, pick_number
from ir import EXACT, attribute, either, is_float, names, size_of, type_of, types
from memory import (
    Place,
    choose_bound,
    find_memory,
    new_place,
    new_workspace,
    open_view,
    place_in,
    view_type,
)
from shapes import broadcast_to, iota_of, item_of, reshaped

STORED = ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "tf32", "f32", "f64"]
# The result of these does not depend on the order of the updates.
COMMUTATIVE_ATOMICS = ["add", "min", "max", "umin", "umax", "and", "or", "xor"]


def stored_as(element):
    return "i64" if element == "index" else element


def order_class(memory):
    return f" order_class({memory.order_class})" if memory.order_class else ""


def open_row(g, place, shape):
    """Returns the view and the place. A pointer may be advanced to the block's own row."""
    memory = place.memory
    slabs, extents = memory.slabs.get(0), memory.view.shape
    is_row = slabs and (slabs.pitch, slabs.shift) == (1, 0) and slabs.id.top < extents[0]
    if memory.recipe and is_row and len(shape) < len(extents):
        offset, extents, strides = memory.recipe
        row = g.apply("arith.muli", place.offsets[0], strides[0])
        recipe = (g.apply("arith.addi", row, offset) if offset else row, extents[1:], strides[1:])
        type = view_type(memory.buffer.element, "?" * len(extents[1:]))
        place = Place(dataclasses.replace(memory, recipe=recipe, type=type), place.offsets[1:])
    return open_view(g, place.memory), place


def load_from(g, place, shape):
    view, place = open_row(g, place, shape)
    memory, fill = place.memory, ""
    element, facts = memory.buffer.element, memory.facts
    if g.flaw("fill", 0.2):
        fill = f" fill({attribute(pick_number(g, element, facts['bound']), element)})"
    text = f"tile.load {view}[{names(place.offsets)}]{fill}{order_class(memory)}"
    return g.emit(f"{text} : {memory.type} -> {type_of(shape, element)}", shape, element, **facts)


def fitted(g, x, memory):
    """`x`, as `memory` may hold it."""
    x = convert(g, x, memory.buffer.element)
    memory.buffer.loose |= x.loose
    return g.within(x, memory.buffer.bound) if memory.role == "scratch" else x


def store_to(g, place, x):
    x = fitted(g, x, place.memory)
    view, place = open_row(g, place, x.shape)
    text = f"tile.store {x}, {view}[{names(place.offsets)}]{order_class(place.memory)}"
    g.effect(f"{text} : {x.type} -> {place.memory.type}")


def load_new(g, shape, element, limit, along=None):
    bound = choose_bound(g, element, limit)
    place = new_place(g, shape, stored_as(element), "input", bound, along=along)
    return convert(g, load_from(g, place, shape), element)


def output(g, x):
    """Stores `x` to an array of its own, and returns that array's buffer."""
    x = g.splat(x, ()) if x.shape is None else x
    place = new_place(g, x.shape, stored_as(x.element), "output")
    store_to(g, place, x)
    return place.memory.buffer


def scratch_place(g, shape, element, bound):
    if g.quirk("workspace", 0.25):
        return place_in(g, new_workspace(g, shape, stored_as(element), bound), shape)
    return new_place(g, shape, stored_as(element), "scratch", bound)


@rule(LEAF_RULES, 12)
def load(g, shape, element, limit):
    if shape is None:
        return item_of(g, load_new(g, (), element, limit))
    return load_new(g, shape, element, limit)


@rule(LEAF_RULES, 4, is_tile)
def load_again(g, shape, element, _):
    memory = find_memory(g, "scratch", shape) if g.chance(0.7) else None
    if memory := memory or find_memory(g, "input", shape):
        return convert(g, load_from(g, place_in(g, memory, shape), shape), element)
    return None


@rule(LEAF_RULES, 6, lambda shape, _: shape is None)
def launch_query(g, _, element, __):
    queries = [f"tile.block_{what} {axis}" for what in ("id", "count") for axis in range(3)]
    memory = find_memory(g, "input", (1,))
    if memory and g.chance(0.5):
        axis = g.random.randrange(len(memory.view.shape))
        queries = [f"tile.extent {open_view(g, memory)}, {axis} : {memory.type}"]
    return convert(g, g.emit(g.choice(queries), None, "index"), element)


@rule(VALUE_RULES, 2, is_tile)
def round_trip(g, shape, element, limit):
    """Stores a tile and loads from the same array, so that threads read what others wrote."""
    place = scratch_place(g, shape, element, choose_bound(g, element, limit))
    store_to(g, place, g.value(shape, element, place.memory.buffer.bound))
    return convert(g, load_from(g, place_in(g, place.memory, shape), shape), element)


@rule(STATEMENT_RULES, 10)
def store(g):
    output(g, g.value(g.shape(), g.element()))


@rule(STATEMENT_RULES, 3)
def update(g):
    """Stores to an array that the value, or any other, may also load from."""
    shape, element = g.shape(), g.element(STORED)
    if memory := find_memory(g, "scratch", shape):
        place = place_in(g, memory, shape)
    else:
        place = scratch_place(g, shape, element, choose_bound(g, element, None))
    buffer = place.memory.buffer
    store_to(g, place, g.value(shape, buffer.element, buffer.bound))


def choose_box(g, shape):
    """The extents of a part of an array, with room for each element of `shape`."""
    rows = g.choice([1, 2, 3, 8])
    return g.choice([shape, (size_of(shape) + 2,), (rows, -(-size_of(shape) // rows))])


def distinct_coordinates(g, shape, box):
    if box == shape and g.chance(0.7):
        return [iota_of(g, shape, axis, "i64") for axis in range(len(shape))]
    size = size_of(box)
    factor = g.choice([n for n in (1, 3, 5, 7, 11, 37) if math.gcd(n, size) == 1])
    position = reshaped(g, iota_of(g, (size_of(shape),), 0, "i32"), shape)
    position = g.with_constant("arith.muli", position, factor)
    coordinates = []
    for extent in reversed(box):
        coordinates.insert(0, g.with_constant("arith.remui", position, extent))
        position = g.with_constant("arith.divui", position, extent)
    return coordinates


def any_coordinates(g, shape, box, owned):
    """They repeat, and may be anything at all along an axis that is not `owned`."""
    coordinates = []
    for axis, extent in enumerate(box):
        if extent == 1:
            coordinates.append(g.constant(0, "i32", shape))
            continue
        x = g.value(shape, g.choice(["i32", "i64"]))
        if axis in owned or not g.quirk(f"stray{axis}", 0.1):
            op = "arith.remui" if axis in owned or g.chance(0.8) else "arith.remsi"
            x = g.with_constant(op, x, extent)
        coordinates.append(x)
    return coordinates


def clause(keyword, x):
    return f" {keyword}({x} : {x.type})"


def address(g, place, shape, box, distinct):
    """Returns the text of a view with its indices and mask, and of their types."""
    memory = place.memory
    leading = len(place.offsets) - len(box)
    if distinct:
        coordinates = [g.constant(0, "i32", shape)] * leading + distinct_coordinates(g, shape, box)
    else:
        coordinates = any_coordinates(g, shape, memory.box(box), memory.slabs)
    indices = []
    for axis, (x, offset) in enumerate(zip(coordinates, place.offsets, strict=True)):
        # An index that wraps could leave the block's slab, or meet another.
        slabs = memory.slabs.get(axis)
        top = slabs.pitch * (slabs.id.top + 2) + 8 if slabs else memory.box(box)[axis]
        choices = ["i32", "i32", "i64", "index"] + ["i16"] * (top < 2**15) + ["i8"] * (top < 2**7)
        element = g.choice(choices)
        start = g.splat(convert(g, offset, element), shape)
        indices.append(g.apply("arith.addi", convert(g, x, element), start))
    mask = clause("mask", g.value(shape, "i1")) if g.quirk("mask", 0.5) else ""
    signature = f"{memory.type}[{types(indices)}]" if indices else memory.type
    return f"{open_view(g, memory)}[{names(indices)}]{mask}", signature


@rule(VALUE_RULES, 3, is_tile)
def gather(g, shape, element, limit):
    box = choose_box(g, shape)
    if g.chance(0.4) and (memory := find_memory(g, "scratch", box)):
        place = place_in(g, memory, box)
    else:
        place = new_place(g, box, stored_as(element), "input", choose_bound(g, element, limit))
    memory, other = place.memory, ""
    result = g.fresh(shape, memory.buffer.element, **memory.facts)
    text, signature = address(g, place, shape, box, distinct=g.chance(0.4))
    if g.quirk("other", 0.4):
        value = g.value(shape, result.element, limit)
        result, other = result.but(**either(result, value)), clause("other", value)
    text = f"tile.gather {text}{other}{order_class(memory)}"
    g.define([result], f"{text} : {signature} -> {result.type}")
    return convert(g, result, element)


def gather_rows(g, shape, element, limit, counter):
    """Any rows of a matrix, from the column that `counter` has reached."""
    place = new_place(
        g, shape, element, "input", choose_bound(g, element, limit), along={1: counter}
    )
    memory = place.memory
    picks = g.with_constant("arith.remsi", g.value((shape[0], 1), "i32"), shape[0] + 1)
    *leading, _, start = (g.splat(offset, shape) for offset in place.offsets)
    columns = g.apply("arith.addi", start, iota_of(g, shape, 1, "index"))
    indices = [*leading, broadcast_to(g, picks, shape), columns]
    masks_rows = g.quirk("mask", 0.3)
    mask = clause("mask", broadcast_to(g, g.value(picks.shape, "i1"), shape)) if masks_rows else ""
    text = f"tile.gather {open_view(g, memory)}[{names(indices)}]{mask}{order_class(memory)}"
    signature = f"{memory.type}[{types(indices)}] -> {type_of(shape, element)}"
    return g.emit(f"{text} : {signature}", shape, element, **memory.facts)


@rule(STATEMENT_RULES, 2)
def scatter(g):
    shape, element = g.shape(), g.element(STORED)
    box, distinct = choose_box(g, shape), g.chance(0.8)
    if memory := find_memory(g, "scratch", box):
        place = place_in(g, memory, box)
    else:
        place = scratch_place(g, box, element, choose_bound(g, element, None))
    # Of duplicates any one wins, so they must be equal.
    x = g.value(shape, element) if distinct else g.splat(g.value(None, element), shape)
    x = fitted(g, x, place.memory)
    text, signature = address(g, place, shape, box, distinct)
    text = f"tile.scatter {x}, {text}{order_class(place.memory)}"
    g.effect(f"{text} : {x.type} -> {signature}")


def atomic(g, op, operands, place, box, *, alone):
    """`alone` says that no other block, and no other element, updates the same address."""
    memory, x = place.memory, operands[-1]
    order = g.choice(["relaxed", "relaxed", "acquire", "release", "acq_rel"])
    scope = g.choice(["device", "system"] + ["block"] * alone)
    text, signature = address(g, place, x.shape, box, distinct=alone)
    old = g.fresh(x.shape, x.element, **memory.facts)
    text = f"{op} {order} {scope} {names(operands)}, {text}{order_class(memory)}"
    g.define([old], f"{text} : {x.type} -> {signature}", has_effect=g.is_wanted)
    return old


@rule(STATEMENT_RULES, 1.5)
def histogram(g):
    """All blocks update one array, at indices that repeat."""
    shape, element = g.shape(), g.choice(["i32", "i32", "i64", "f16", "bf16", "f32", "f64"])
    updates = size_of(shape) * g.scope.trips * (g.linear_id.top + 1)
    if is_float(element) and updates + 4 > EXACT[element]:
        element = "f64"
    kind = "add" if is_float(element) else g.choice(COMMUTATIVE_ATOMICS)
    x = g.value(shape, element, (EXACT[element] - 4) // updates if is_float(element) else None)
    box = g.choice([(1,), (7,), (64,), (3, 5), shape])
    place = new_place(g, box, element, "output", 4, shared=True)
    place.memory.buffer.loose = True
    atomic(g, f"tile.atomic_rmw {kind}", [x], place, box, alone=False)


@rule(VALUE_RULES, 2, is_tile)
def fetch(g, shape, element, _):
    """The old values of an atomic, which are known when nothing else competes for them."""
    box, kind = choose_box(g, shape), g.choice([*COMMUTATIVE_ATOMICS, "exchange", "cas", "cas"])
    floats = {
        "add": ["f16", "bf16", "f32", "f64"],
        "exchange": ["f32", "f64"],
        "cas": ["f32", "f64"],
    }
    type = g.choice(["i32", "i64", *floats.get(kind, [])])
    # Floats get an array of their own: an addition flushes subnormals, and a swap compares bits.
    place = (
        new_place(g, box, type, "output", 1) if is_float(type) else scratch_place(g, box, type, 1)
    )
    x = g.firm(g.value(shape, type, 1))
    if kind == "cas":
        expected = g.firm(g.value(shape, type, 1))
        if not is_float(type):
            place.memory.buffer.bound = 1
            expected = g.with_constant("arith.remsi", expected, 2)
        old = atomic(g, "tile.atomic_cas", [expected, x], place, box, alone=True)
    else:
        old = atomic(g, f"tile.atomic_rmw {kind}", [x], place, box, alone=True)
    return convert(g, old.but(bound=1 + g.scope.trips), element)
