"""Making and rearranging tiles, from rank 0 up."""

import math

import numpy as np
import pytest

from arrays import DTYPES, array, ints, operands, poison
from blocks import Block, tensor
from harness import assert_same, get_kernel, launch_on_cpu, launch_on_gpu, product, run
from programs import STORE, kernel, loop
from targets import FAMILIES

pytestmark = pytest.mark.targets("any")


def distinct(*shape, start=0):
    return array("i32", start + np.arange(math.prod(shape)).reshape(shape))


def offsets(block, name, values, at_run_time):
    """Defines indices, and returns the list of their names."""
    for axis, value in enumerate(values):
        if at_run_time:
            block.parameter(f"{name}{axis}", "index", value)
        else:
            block.add(f"%{name}{axis} = arith.constant {value} : index")
    return ", ".join(f"%{name}{axis}" for axis in range(len(values)))


def clamped(origin, window, shape):
    starts = np.clip(origin, 0, np.subtract(shape, window)).astype(int)
    return tuple(slice(start, start + size) for start, size in zip(starts, window, strict=True))


@pytest.mark.parametrize("type", DTYPES)
def test_a_tile_of_rank_0_to_a_scalar_and_back(device, type):
    x, block = array(type, 5), Block()
    single = block.load("x", x, type=type)
    block.add(f"%scalar = tile.item %x : {single}")
    for name, shape in [("same", ()), ("one", (1, 1)), ("many", (257,))]:
        text = f"tile.splat %scalar : {tensor(type, shape)}"
        block.expect(name, type, np.full(shape, x.wide), text)
    text = f"tile.broadcast %x : {single} -> {tensor(type, (3, 5))}"
    block.expect("spread", type, np.full((3, 5), x.wide), text)
    block.check(device)


@pytest.mark.parametrize(
    ("at", "expected"), [((2, 256), 770), ((3, 0), -7), ((0, -1), -7)], ids=str
)
def test_one_element_of_a_view(device, at, expected):
    block = Block()
    view, place = block.view("x", distinct(3, 257)), offsets(block, "at", at, at_run_time=True)
    text = f"tile.load %x[{place}] fill(-7 : i32) : {view} -> tensor<i32>"
    block.expect("element", "i32", expected, text)
    block.check(device)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((), (1, 1)),
        ((1, 1, 1), ()),
        ((3, 257), (257, 3)),
        ((771,), (3, 1, 257)),
        ((16, 104), (8, 2, 13, 8)),
        ((192, 10), (128, 15)),
        ((64, 64), (4096,)),
        ((6, 48), (2, 1, 3, 2, 2, 1, 3, 4)),
    ],
    ids=str,
)
def test_reshape(device, before, after):
    x, block = distinct(*before, start=1), Block()
    text = f"tile.reshape %x : {block.load('x', x)} -> {tensor('i32', after)}"
    block.expect("y", "i32", x.values.reshape(after), text)
    block.check(device)


@pytest.mark.parametrize(
    ("shape", "permutation"),
    [((), ()), ((3, 257), (1, 0)), ((257, 1, 3), (2, 0, 1)), ((2, 3, 5, 8), (3, 1, 0, 2))],
    ids=str,
)
@pytest.mark.parametrize("type", ["i1", "i8", "f64"])
def test_permute(device, type, shape, permutation):
    x, block = ints(type, *shape, limit=1 if type == "i1" else 127), Block()
    moved = x.values.transpose(permutation)
    types = f"{block.load('x', x)} -> {tensor(type, moved.shape)}"
    block.expect("y", type, moved, f"tile.transpose %x {list(permutation)} : {types}")
    block.check(device)


@pytest.mark.parametrize("shape", [(1,), (257,), (3, 257), (257, 1, 3)], ids=str)
def test_iota_wraps_in_a_narrow_type(device, shape):
    block = Block()
    for axis, coordinates in enumerate(np.indices(shape)):
        for type in ("i8", "i32"):
            text = f"tile.iota {axis} : {tensor(type, shape)}"
            block.expect(f"{type}_{axis}", type, coordinates, text)
        block.add(f"%index{axis} = tile.iota {axis} : {tensor('index', shape)}")
        text = f"arith.index_cast %index{axis} : {tensor('index', shape)} to {tensor('i64', shape)}"
        block.expect(f"wide{axis}", "i64", coordinates, text)
    block.check(device)


@pytest.mark.parametrize("at_run_time", [False, True], ids=["constant", "run_time"])
@pytest.mark.parametrize(
    ("shape", "window", "origins"),
    [
        ((), (), [()]),
        ((257,), (1,), [(0,), (256,), (2**40,)]),
        ((3, 257), (2, 100), [(1, 157), (0, 3), (-5, 200)]),
        ((64, 64), (32, 16), [(32, 48), (7, 9)]),
        ((5, 1, 33), (3, 1, 33), [(2, 0, 0), (1, -(2**32), 9)]),
    ],
    ids=str,
)
def test_slice_and_insert_clamp_their_offsets(device, shape, window, origins, at_run_time):
    x, patch, block = distinct(*shape, start=1), distinct(*window, start=-9999), Block()
    whole, part = block.load("x", x), block.load("patch", patch)
    for n, origin in enumerate(origins):
        at, place = offsets(block, f"at{n}_", origin, at_run_time), clamped(origin, window, shape)
        block.expect(f"cut{n}", "i32", x.values[place], f"tile.slice %x[{at}] : {whole} -> {part}")
        patched = x.values.copy()
        patched[place] = patch.values
        block.expect(f"put{n}", "i32", patched, f"tile.insert %patch, %x[{at}] : {part} -> {whole}")
    block.check(device)


def test_rows_reversed_by_slices_in_a_loop(device):
    x, block = distinct(5, 257), Block()
    whole, row = block.load("x", x), "tensor<1x257xi32>"
    block.add("%last = arith.constant 4 : index", "%end = arith.constant 5 : index")
    text = f"""scf.for %i = %c0 to %end step %c1 iter_args(%rows = %x) -> {whole} {{
      %row = tile.slice %x[%i, %c0] : {whole} -> {row}
      %j = arith.subi %last, %i : index
      %next = tile.insert %row, %rows[%j, %c0] : {row} -> {whole}
      scf.yield %next : {whole}
    }}"""
    block.expect("y", "i32", x.values[::-1], text)
    block.check(device)


@pytest.mark.parametrize(
    ("shapes", "axis"),
    [
        ([(3,)], 0),
        ([(1,), (3,), (257,)], 0),
        ([(3, 257), (1, 257)], 0),
        ([(257, 1), (257, 3)], 1),
        ([(32, 64), (32, 64)], 1),
        ([(2, 1, 5), (2, 3, 5), (2, 2, 5)], 1),
    ],
    ids=str,
)
def test_concatenate(device, shapes, axis):
    parts, block = [distinct(*shape, start=10000 * n) for n, shape in enumerate(shapes)], Block()
    types = ", ".join(block.load(f"x{n}", part) for n, part in enumerate(parts))
    names = ", ".join(f"%x{n}" for n in range(len(parts)))
    joined = np.concatenate([part.values for part in parts], axis)
    text = f"tile.concat {names} axis {axis} : {types} -> {tensor('i32', joined.shape)}"
    block.expect("y", "i32", joined, text)
    block.check(device)


@pytest.mark.parametrize("shape", [(), (3,), (3, 257)], ids=str)
def test_select_by_a_tile_and_by_a_scalar(device, shape):
    x, y, mask = (
        distinct(*shape, start=1),
        distinct(*shape, start=-999),
        ints("i1", *shape, limit=1),
    )
    block = Block()
    type, _, flags = block.load("x", x), block.load("y", y), block.load("mask", mask)
    block.parameter("flag", "i1", 0)
    expected = np.where(mask.values, x.values, y.values)
    block.expect("mixed", "i32", expected, f"arith.select %mask, %x, %y : {flags}, {type}")
    block.expect("whole", "i32", y.values, f"arith.select %flag, %x, %y : {type}")
    block.check(device)


def test_tf32_drops_low_bits_in_memory_and_rounds_in_a_conversion(device):
    steps = np.resize([1, 2, 3, 6, 4], 257)
    x, block = array("f32", 1 + steps * 2.0**-12), Block()
    short, wide = block.load("short", x, type="tf32"), block.load("wide", x)
    cut, rounded = (1 + function(steps / 4) * 2.0**-10 for function in (np.floor, np.rint))
    block.expect("widened", "f32", cut, f"arith.extf %short : {short} to {wide}")
    block.expect(
        "column", "tf32", cut[:, None], f"tile.reshape %short : {short} -> tensor<257x1xtf32>"
    )
    block.expect("rounded", "tf32", rounded, f"arith.truncf %wide : {wide} to {short}")
    block.expect("constant", "tf32", np.full(257, 1.5), f"arith.constant dense<1.5> : {short}")
    block.check(device)


@pytest.mark.targets(*FAMILIES)
def test_an_accumulator_taken_apart_and_put_together(device):
    """Swaps neighbouring columns, as an interleaved rotary embedding does."""
    pairs, half = "tensor<64x32x2xf32>", "tensor<64x32x1xf32>"
    source = kernel(
        loop(result="%full"),
        f"%pairs = tile.reshape %full : !Sum -> {pairs}",
        f"%even = tile.slice %pairs[%c0, %c0, %c0] : {pairs} -> {half}",
        f"%odd = tile.slice %pairs[%c0, %c0, %c1] : {pairs} -> {half}",
        f"%swapped = tile.concat %odd, %even axis 2 : {half}, {half} -> {pairs}",
        f"%product = tile.reshape %swapped : {pairs} -> !Sum",
        STORE,
    )
    a, b, c = operands(72, 136, 40, out="f32")
    assert_same(run(device, source, a, b, c)[2], product(a.wide, b.wide)[:, np.arange(136) ^ 1])


@pytest.mark.parametrize("type", ["i8", "bf16", "f32", "f64"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_lanes_that_trade_one_step_with_their_registers_shuffle(device, type, repeats):
    if device.kind == "interp":
        pytest.skip("the interpreter has no layouts")

    def tile(registers, lanes):
        digits = f"register = [{registers}, {repeats} along 0 step 64], lane = [{lanes}], warp = []"
        return f"tensor<{64 * repeats}x{type}, #tile_gpu.layout<{digits}>>"

    before = tile("2 along 0 step 4", "4 along 0 step 1, 8 along 0 step 8")
    after = tile("2 along 0 step 1", "32 along 0 step 2")
    source = f"""
      !View = !tile.view<?x{type}>
      tile.kernel @test(%x: !View, %y: !View) {{
        tile_gpu.role "compute" warps 1 {{
          %c0 = arith.constant 0 : index
          %before = tile.load %x[%c0] : !View -> {before}
          %after = tile_gpu.shuffle %before : {before} -> {after}
          tile.store %after, %y[%c0] : {after} -> !View
        }}
      }}"""
    x, y = array(type, np.arange(64 * repeats) - 96), poison(type, 64 * repeats)
    launch = launch_on_gpu if device.kind == "gpu" else launch_on_cpu
    copies = launch(get_kernel(source, device), (x, y), [1])
    assert_same(y.within(copies[id(y.buffer)]), x.wide)
