"""The arrays of a program: who may touch which part, their layouts, and places within them.

Blocks never race. A written array either belongs to the only block, or has owned axes, along which
each block keeps to a slab of its own.
"""

import dataclasses

from case import MARGIN, Buffer, Scalar, View, reach
from draft import Counter
from ir import EXACT, is_float, names, size_of


@dataclasses.dataclass(frozen=True)
class Slabs:
    """Block `id` owns the `pitch` coordinates from `shift + id * pitch`."""

    id: Counter
    pitch: int
    shift: int = 0


@dataclasses.dataclass
class Memory:
    """A view that the program can access."""

    path: str
    name: str
    role: str  # "input" is only read, "scratch" read and written, and "output" is used once.
    buffer: Buffer  # Its `bound` and `loose` hold at all times, unless this is an output.
    view: View
    slabs: dict  # By axis.
    order_class: int
    type: str = ""
    # If `name` is a pointer: the offset, the extents and the strides to make the view from.
    recipe: tuple | None = None
    address: str = ""  # The parameter that stands in for the pointer, if one does.

    @property
    def facts(self):
        return {"bound": self.buffer.bound, "loose": self.buffer.loose}

    def box(self, shape):
        return (1,) * (len(self.view.shape) - len(shape)) + shape

    def admits(self, shape):
        return len(shape) <= len(self.view.shape) and all(
            self.box(shape)[axis] <= slabs.pitch for axis, slabs in self.slabs.items()
        )


@dataclasses.dataclass
class Place:
    memory: Memory
    offsets: list


def view_type(element, shape, strides=None):
    layout = f", strides = [{', '.join(map(str, strides))}]" if strides else ""
    return f"!tile.view<{''.join(f'{extent}x' for extent in shape)}{element}{layout}>"


def scaled(g, counter, factor, start):
    offset = counter.value
    offset = g.with_constant("arith.muli", offset, factor) if factor != 1 else offset
    return g.with_constant("arith.addi", offset, start) if start else offset


def owned_offset(g, slabs, extent):
    start = g.random.randint(0, slabs.pitch - extent) if g.chance(0.5) else 0
    return scaled(g, slabs.id, slabs.pitch, slabs.shift + start)


def free_offset(g, extent, may_move):
    """Returns an offset of any value, and about the largest that it takes."""
    counters = [counter for scope in g.scopes for counter in scope.counters]
    with g.child(cost=0) as kept:
        if not kept:
            return g.constant(0), 0
        start = 0
        if g.flaw("start", 0.3):
            start = g.choice([1, 3, 8, 16, extent, -1, -(extent // 2), -min(8, extent - 1)])
        if g.flaw("far", 0.01):
            return g.number(g.choice([2**31 - 8, 2**32, -(2**32), -(2**31), 2**40 + 1])), 0
        if may_move and g.flaw("computed", 0.05):
            return g.with_constant("arith.remsi", g.value(None, "index"), extent + 1), extent
        if may_move and counters and g.quirk("moving", 0.5):
            counter = g.choice([counters[-1], g.choice(counters)])
            factor = max(g.choice([extent, extent, extent // 2, 1]) // counter.step, 1)
            return scaled(g, counter, factor, start), counter.top * factor + start
        if g.flaw("parameter", 0.15):
            offset, divisor = g.parameter(start), start & -start or 16
            if g.chance(0.6):
                offset = g.emit(
                    f"tile.assume {offset} divisible_by {divisor} : index", None, "index"
                )
            return offset, start
        return g.constant(start), start


def choose_strides(g, shape, role):
    """Returns the strides, and the distance of the lowest element from an aligned address."""
    rank = len(shape)
    order = list(range(rank))
    if g.quirk("order", 0.35):
        order = g.choice([order[:-2] + order[-2:][::-1], g.random.sample(order, rank)])
    odd = g.flaw("odd", 0.25)
    is_dense, gap = g.chance(0.4), g.choice([1, 2, 3, 4])
    strides, stride = [0] * rank, 2 if g.flaw("sparse", 0.05) else 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= max(shape[axis], 1)
        stride = stride + gap * (not is_dense) if odd else -(-stride // 16) * 16 + 16 * (gap > 2)
    for axis in range(rank):
        strides[axis] *= -1 if g.flaw(f"negative{axis}", 0.05) else 1
        strides[axis] *= 0 if role == "input" and g.flaw(f"zero{axis}", 0.03) else 1
    return strides, g.choice([1, 1, 2, 3, 4, 8]) if g.flaw("unaligned", 0.15) else 0


def declare(g, memory):
    """Makes `memory` a parameter: a view, or a pointer to its buffer."""
    view, element = memory.view, memory.buffer.element
    if g.flaw("pointer", 0.15):
        low, high = reach(view.shape, view.strides)
        before = g.choice([0, 0, 5, 16]) - low
        memory.type = view_type(element, "?" * len(view.shape))
        memory.recipe = (
            g.number(before) if before else None,
            [g.number(extent) for extent in view.shape],
            [g.constant(1) if stride == 1 else g.number(stride) for stride in view.strides],
        )
        view = View(view.buffer, [before + high + 1], [1], view.offset - before)
        type = f"!tile.ptr<{element}>"
        if g.flaw("address", 0.15):
            memory.address = f"{memory.name}_address"
            g.parameters[memory.address] = (
                f"{memory.address}: index",
                Scalar(view.offset, view.buffer),
            )
    else:
        is_static = g.quirk("static", 0.2)
        shape, strides = (
            [n if is_static and g.chance(0.7) else "?" for n in x]
            for x in (view.shape, view.strides)
        )
        type = memory.type = view_type(element, shape, strides if is_static else None)
    # Facts need not be true.
    facts = " {tile.facts = #tile.facts<divisor = 16, disjoint>}" if g.quirk("facts", 0.05) else ""
    g.parameters[memory.name] = (f"{memory.name}: {type}{facts}", view)
    g.memories.append(memory)
    return memory


def choose_slabs(g, box):
    """Returns the box, perhaps with one more axis, and the slabs of each owned axis."""
    ids = g.block_ids
    if not ids:
        return box, {}
    if not box or g.chance(0.4):
        return (1, *box), {0: Slabs(g.linear_id, 1)}
    ids = ids if len(ids) <= len(box) and g.chance(0.7) else [g.linear_id]
    slabs = {}
    for id, axis in zip(ids, g.random.sample(range(len(box)), len(ids)), strict=True):
        gap = g.choice([1, 8]) if g.flaw(f"gap{axis}", 0.1) else 0
        shift = g.choice([-1, 1, 8, -(box[axis] // 2)]) if g.flaw(f"shift{axis}", 0.15) else 0
        slabs[axis] = Slabs(id, box[axis] + gap, shift)
    return box, slabs


def new_place(g, shape, element, role, bound=None, *, shared=False, along=None):
    """A new array, and the place in it for a tile.

    All blocks may touch all of a `shared` one. `along` maps axes of the tile to their Counter.
    """
    with g.child(cost=0) as kept:
        box = (1, *shape) if g.quirk("batch", 0.1) else shape
        box, slabs = (box, {}) if shared or role == "input" else choose_slabs(g, box)
        offsets, extents = [], []
        for axis, extent in enumerate(box):
            if axis in slabs:
                offset = owned_offset(g, slabs[axis], extent)
                top = slabs[axis].shift + slabs[axis].id.top * slabs[axis].pitch
            elif counter := (along or {}).get(axis - len(box) + len(shape)):
                offset, top = counter.value, counter.top
            elif kept:
                may_move = size_of(extents) * size_of(box[axis:]) < 2**16
                offset, top = free_offset(g, extent, may_move)
            else:
                offset, top = g.constant(0), 0
            ragged = g.choice([-1, -(extent // 2), -(extent // 3), -8, 1, 8])
            ragged = ragged if g.quirk(f"ragged{axis}", 0.35) and extent + ragged > 0 else 0
            offsets.append(offset)
            extents.append(0 if g.flaw(f"empty{axis}", 0.005) else max(top + extent + ragged, 1))

        strides, misalignment = choose_strides(g, extents, role)
        start = MARGIN - reach(extents, strides)[0] // 16 * 16 + misalignment
        bound = bound if is_float(element) else None
        buffer = Buffer(element, extents, strides, start, g.random.getrandbits(31), bound)
        buffer.loose = role == "scratch" and is_float(element)
        name = g.fresh(None, element, role).name
        view = View(name[1:], extents, strides, start)
        order_class = g.choice([1, 2, 7]) if g.quirk("class", 0.15) else 0
        memory = Memory(g.node.path, name, role, buffer, view, slabs, order_class)
        return Place(declare(g, memory), offsets)


def new_workspace(g, shape, element, bound):
    """It is filled as soon as it is made."""
    extents = [extent + g.choice([0, 0, 1, 8]) for extent in shape]
    strides = [size_of(extents[axis + 1 :]) for axis in range(len(extents))]
    bound = bound if is_float(element) else None
    buffer = Buffer(element, extents, strides, 0, 0, bound, loose=is_float(element))
    name, type = g.fresh(None, element, "workspace"), view_type(element, extents, strides)
    with g.outside(0):
        first = g.value(tuple(extents), element, bound, leaf=True)
        origin = names(g.constant(0) for _ in extents)
        fill = f"tile.store {first}, {name}[{origin}] : {first.type} -> {type}"
        g.define([name], f"tile.workspace : {type}", fill)
    g.memories.append(Memory(g.node.path, name.name, "scratch", buffer, buffer.view, {}, 0, type))
    return g.memories[-1]


def overlapping(g, memory):
    """Another argument, which is `memory` cut, and with its axes in another order."""
    view, rank = memory.view, len(memory.view.shape)
    cuts = [g.choice([0, 1, 8, extent // 2]) % max(extent, 1) for extent in view.shape]
    order = g.random.sample(range(rank), rank) if g.chance(0.3) else range(rank)
    cut = View(
        view.buffer,
        [view.shape[axis] - cuts[axis] for axis in order],
        [view.strides[axis] for axis in order],
        view.offset + sum(n * stride for n, stride in zip(cuts, view.strides, strict=True)),
    )
    slabs = {
        order.index(axis): dataclasses.replace(slabs, shift=slabs.shift - cuts[axis])
        for axis, slabs in memory.slabs.items()
    }
    name = g.fresh(None, memory.buffer.element, "alias").name
    changes = {"path": g.node.path, "name": name, "view": cut, "slabs": slabs, "recipe": None}
    return declare(g, dataclasses.replace(memory, **changes))


def place_in(g, memory, shape):
    """A place for a tile in an array that was made for another."""
    with g.child(cost=0):
        if memory.view.buffer and g.quirk("overlap", 0.35):
            alias = overlapping(g, memory)
            memory = alias if alias.admits(shape) else memory
        offsets = [
            owned_offset(g, memory.slabs[axis], extent)
            if axis in memory.slabs
            else free_offset(g, extent, extent < memory.view.shape[axis])[0]
            for axis, extent in enumerate(memory.box(shape))
        ]
        return Place(memory, offsets)


def find_memory(g, role, shape):
    found = [(m.path, m) for m in g.memories if m.role == role and m.admits(shape)]
    return g.pick(found) if found else None


def choose_bound(g, element, limit):
    """The bound of a new array's floats."""
    if not is_float(element) or (limit is None and g.chance(0.6)):
        return None
    return min(g.choice([4, 4, EXACT[element]]), 4 if limit is None else limit)


def open_view(g, memory):
    """The name of the view, which is made here if the parameter is a pointer."""
    if not memory.recipe:
        return memory.name
    offset, extents, strides = memory.recipe
    if extents and g.flaw("shorter", 0.15):
        most = g.with_constant("arith.remui", g.value(None, "index", leaf=True), 70)
        extents = [*extents[:-1], g.apply("arith.minsi", extents[-1], most)]
    base = memory.name
    if memory.address:
        base = g.fresh(None, memory.buffer.element, "pointer")
        g.define([base], f"tile.int_to_ptr {memory.address} : !tile.ptr<{memory.buffer.element}>")
    view = g.fresh(None, memory.buffer.element, "view")
    g.define(
        [view],
        f"tile.make_view {base}{f' offset {offset}' if offset else ''} "
        f"extents [{names(extents)}] strides [{names(strides)}] : {memory.type}",
    )
    return view.name
