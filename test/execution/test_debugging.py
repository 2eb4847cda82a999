"""Printing and assertions."""

import ctypes

import numpy as np
import pytest

import tilejit
from arrays import array, ints
from blocks import Block
from harness import run_alone

pytestmark = pytest.mark.targets("any")


@pytest.fixture
def printed(device, capfd):
    """Launches a block's kernel, and returns the lines that it printed."""

    def launch(block, grid=(1,)):
        capfd.readouterr()
        run_alone(device, block.source(), *block.arguments.values(), grid=grid)
        ctypes.CDLL(None).fflush(None)
        return capfd.readouterr().out.splitlines()

    return launch


def test_each_block_prints_once(printed):
    block = Block()
    view = block.view("x", array("i32", [[1, 2], [3, 4], [5, 6]]))
    block.add(
        "%id = tile.block_id 0",
        f"%row = tile.load %x[%id, %c0] : {view} -> tensor<2xi32>",
        'tile.print "row {} is {}", %id, %row : index, tensor<2xi32>',
    )
    lines = printed(block, grid=[3])
    assert sorted(lines) == ["row 0 is [1, 2]", "row 1 is [3, 4]", "row 2 is [5, 6]"]


def test_long_lines_of_many_blocks_stay_whole(printed):
    rows = [list(range(100 * row, 100 * row + 40)) for row in range(20)]
    block = Block()
    view = block.view("x", array("i32", rows))
    block.add(
        "%id = tile.block_id 0",
        f"%row = tile.load %x[%id, %c0] : {view} -> tensor<40xi32>",
        'tile.print "{}", %row : tensor<40xi32>',
        'tile.print "{}", %id : index',
    )
    lines = printed(block, grid=[len(rows)])
    assert sorted(lines) == sorted(map(str, [*rows, *range(len(rows))]))


def test_every_type_prints_as_a_scalar_and_in_a_tile(printed):
    samples = {
        "i1": (1, "1"),
        "i8": (-128, "-128"),
        "i16": (-300, "-300"),
        "i32": (-(2**31), "-2147483648"),
        "i64": (2**62 + 1, "4611686018427387905"),
        "f16": (-0.375, "-0.375"),
        "bf16": (-np.inf, "-inf"),
        "f32": (1234567.0, "1.23457e+06"),
        "f64": (1e-300, "1e-300"),
    }
    block = Block()
    for type, (value, _) in samples.items():
        tile = block.load(type, array(type, value))
        block.add(
            f"%{type}_item = tile.item %{type} : {tile}",
            f'tile.print "{{}} {{}}", %{type}_item, %{type} : {type}, {tile}',
        )
    assert printed(block) == [f"{text} [{text}]" for _, text in samples.values()]


def test_a_tile_prints_with_brackets_for_each_axis(printed):
    x, block = ints("i16", 3, 1, 257, limit=999, order="F"), Block()
    block.add(f'tile.print "{{}}", %x : {block.load("x", x)}')
    assert printed(block) == [str(x.values.tolist())]


def test_conversions_are_those_of_c(printed):
    samples = [
        ("i8", -1, "u", "255"),
        ("i16", -2, "#06X", "0XFFFE"),
        ("i32", 42, "+05d", "+0042"),
        ("i64", -1, "u", "18446744073709551615"),
        ("i1", 1, "-3o", "1  "),
        ("f16", 0.375, "8.2f", "    0.38"),
        ("f64", 1e-300, ".2e", "1.00e-300"),
    ]
    block = Block()
    for type, value, conversion, _ in samples:
        tile = block.load(type, array(type, [value]))
        block.add(f'tile.print "{{:{conversion}}}", %{type} : {tile}')
    assert printed(block) == [f"[{text}]" for *_, text in samples]


def test_a_format_is_only_text(printed):
    block = Block()
    block.view("unused", ints("i8", 1))
    block.add(r'tile.print "100%s %n {{{}}} \22; ret; \\ $0 // é", %c1 : index', 'tile.print ""')
    assert printed(block) == ['100%s %n {1} "; ret; \\ $0 // é', ""]


def asserting(flags):
    block = Block()
    block.add(
        f'tile.assert %flags, "100%s \\22sure\\22" : {block.load("flags", array("i1", flags))}'
    )
    return block


@pytest.mark.parametrize("shape", [(), (3,), (3, 257)], ids=str)
def test_an_assertion_that_holds_lets_the_kernel_go_on(device, shape):
    block = asserting(np.ones(shape))
    block.expect("after", "i32", 7, "arith.constant dense<7> : tensor<i32>")
    block.check(device)


@pytest.mark.targets("any", gpu=False)
@pytest.mark.parametrize(
    ("shape", "place"), [((), 0), ((3,), 2), ((3, 257), 0), ((3, 257), 770)], ids=str
)
def test_one_false_element_ends_the_launch_with_the_message_and_line(device, shape, place):
    flags = np.ones(shape)
    flags.flat[place] = 0
    block = asserting(flags)
    source = block.source()
    line = source[: source.index("tile.assert")].count("\n") + 1
    with pytest.raises(tilejit.Error, match='100%s "sure"') as failure:
        run_alone(device, source, *block.arguments.values(), grid=[1])
    assert f"<source>:{line}" in str(failure.value)
