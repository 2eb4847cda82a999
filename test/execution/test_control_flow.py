"""Branches, nested loops, while loops and the grid."""

import numpy as np
import pytest

import tilejit
from arrays import array, ints, operands, poison
from blocks import Block
from harness import assert_same, product, run
from programs import LOAD_A, LOAD_B, MMA, STORE, kernel, loop
from targets import INTERPRETER

EXTENTS = 136, 136, 168


def is_even(name, value):
    return f"""{name}_bit = arith.andi {value}, %c1 : index
               {name} = arith.cmpi eq, {name}_bit, %c0 : index"""


def choose(name, condition, then_lines, then_value, else_value):
    return f"""{name} = scf.if {condition} -> !Sum {{
                 {then_lines}
                 scf.yield {then_value} : !Sum
               }} else {{
                 scf.yield {else_value} : !Sum
               }}"""


def test_loads_and_a_product_on_every_other_trip(device):
    step = "\n".join([LOAD_A, LOAD_B, MMA.replace("%next", "%more")])
    body = loop(
        "%trip = arith.divsi %kk, %bk : index",
        is_even("%even", "%trip"),
        choose("%next", "%even", step, "%more", "%sum"),
    )
    a, b, c = operands(*EXTENTS, out="f32")
    taken = np.arange(a.shape[1]) // 32 % 2 == 0
    assert_same(run(device, kernel(body, STORE), a, b, c)[2], product(a.wide * taken, b.wide))


def test_a_whole_loop_in_some_blocks_only(device):
    branch = choose("%product", "%even", loop(result="%full"), "%full", "%zeros")
    a, b, c = operands(*EXTENTS, out="f32")
    taken = np.arange(c.shape[0])[:, None] // 64 % 2 == 0
    result = run(device, kernel(is_even("%even", "%i"), branch, STORE), a, b, c)[2]
    assert_same(result, np.where(taken, product(a.wide, b.wide), 0))


def test_a_store_in_some_blocks_only(device):
    source = kernel(loop(), is_even("%even", "%j"), f"scf.if %even {{ {STORE} }}")
    a, b, c = operands(*EXTENTS, out="f32")
    taken = np.arange(c.shape[1]) // 64 % 2 == 0
    assert_same(run(device, source, a, b, c)[2], np.where(taken, product(a.wide, b.wide), np.nan))


def test_nested_loops_that_carry_one_accumulator(device):
    source = kernel(
        f"""%product = scf.for %pass = %c0 to %passes step %c1 iter_args(%total = %zeros) -> !Sum {{
              {loop(start="%total", result="%inner")}
              scf.yield %inner : !Sum
            }}""",
        STORE,
        more="%passes: index",
    )
    a, b, c = operands(72, 136, 72, out="f32")
    for passes in (0, 3):
        assert_same(run(device, source, a, b, c, passes)[2], product(passes * a.wide, b.wide))


def test_two_loops_one_after_the_other(device):
    source = kernel(loop(result="%first"), loop(start="%first"), STORE)
    a, b, c = operands(72, 136, 72, out="f32")
    assert_same(run(device, source, a, b, c)[2], 2 * product(a.wide, b.wide))


def test_a_store_on_every_trip(device):
    view = "!tile.view<?x?x?xf32>"
    body = loop(
        LOAD_A,
        LOAD_B,
        MMA,
        "%trip = arith.divsi %kk, %bk : index",
        f"tile.store %next, %partial[%trip, %row, %col] : !Sum -> {view}",
    )
    a, b, c = operands(72, 72, 128, out="f32")
    partial = poison("f32", 4, 72, 72)
    result = run(device, kernel(body, STORE, more=f"%partial: {view}"), a, b, c, partial)[3]
    assert_same(result, np.stack([product(a.wide[:, :k], b.wide[:k]) for k in (32, 64, 96, 128)]))


def test_a_trip_count_that_depends_on_the_block(device):
    source = kernel("%end = arith.minsi %row, %k : index", loop(end="%end"), STORE)
    a, b, c = operands(200, 72, 168, out="f32")
    taken = np.arange(168) < np.arange(200)[:, None] // 64 * 64
    assert_same(run(device, source, a, b, c)[2], product(a.wide * taken, b.wide))


def test_an_offset_carried_by_the_loop(device):
    body = f"""
      %product, %end = scf.for %trip = %c0 to %k step %bk
          iter_args(%sum = %zeros, %kk = %c0) -> (!Sum, index) {{
        {LOAD_A}
        {LOAD_B}
        {MMA}
        %further = arith.addi %kk, %bk : index
        scf.yield %next, %further : !Sum, index
      }}"""
    a, b, c = operands(72, 136, 104, out="f32")
    assert_same(run(device, kernel(body, STORE), a, b, c)[2], product(a.wide, b.wide))


def test_tiles_that_trade_places_on_every_trip(device):
    body = """
      %old = tile.load %c[%row, %col] : !Out -> !Sum
      %product, %other = scf.for %trip = %c0 to %k step %c1
          iter_args(%x = %zeros, %y = %old) -> (!Sum, !Sum) {
        %z = arith.addf %x, %y : !Sum
        scf.yield %y, %z : !Sum, !Sum
      }"""
    a, b, _ = operands(70, 70, 7)
    c = ints("f32", 70, 70)
    assert_same(run(device, kernel(body, STORE), a, b, c)[2], 13 * c.wide)


@pytest.mark.targets("any")
@pytest.mark.parametrize("shape", [(1,), (3,), (257,)], ids=str)
def test_a_while_loop_that_a_reduction_ends(device, shape):
    """Halves every element until all are zero."""
    for values in (np.zeros(shape, int), np.arange(1, shape[0] + 1) * 37 % 1000):
        block = Block()
        type = block.load("x", array("i32", values))
        block.add(f"""
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          %ones = tile.splat %one : {type}
          %zeros = tile.splat %zero : {type}
          %trips, %rest, %sums = scf.while (%n = %zero, %t = %x, %s = %zeros)
              : (i32, {type}, {type}) -> (i32, {type}, {type}) {{
            %bits = tile.reduce arith.ori %t axis 0 : {type} -> tensor<i32>
            %any = tile.item %bits : tensor<i32>
            %more = arith.cmpi ne, %any, %zero : i32
            scf.condition(%more) %n, %t, %s : i32, {type}, {type}
          }} do {{
          ^bb0(%n: i32, %t: {type}, %s: {type}):
            %next = arith.addi %n, %one : i32
            %half = arith.shrui %t, %ones : {type}
            %sum = arith.addi %s, %t : {type}
            scf.yield %next, %half, %sum : i32, {type}, {type}
          }}""")
        block.expect(
            "count", "i32", int(values.max()).bit_length(), "tile.splat %trips : tensor<i32>"
        )
        block.expect("sums", "i32", sum(values >> shift for shift in range(10)))
        block.check(device)


def test_a_product_in_a_while_loop_in_a_branch_in_a_loop(device):
    search = f"""
      %end, %found = scf.while (%at = %c0, %so_far = %total) : (index, !Sum) -> (index, !Sum) {{
        %more = arith.cmpi slt, %at, %k : index
        scf.condition(%more) %at, %so_far : index, !Sum
      }} do {{
      ^bb0(%kk: index, %sum: !Sum):
        {LOAD_A}
        {LOAD_B}
        {MMA}
        %further = arith.addi %kk, %bk : index
        scf.yield %further, %next : index, !Sum
      }}"""
    source = kernel(
        f"""%product = scf.for %pass = %c0 to %passes step %c1 iter_args(%total = %zeros) -> !Sum {{
              {is_even("%even", "%pass")}
              {choose("%chosen", "%even", search, "%found", "%total")}
              scf.yield %chosen : !Sum
            }}""",
        STORE,
        more="%passes: index",
    )
    a, b, c = operands(72, 136, 72, out="f32")
    assert_same(run(device, source, a, b, c, 3)[2], product(2 * a.wide, b.wide))


BLOCK_IDS = """
  tile.kernel @ids(%out: !tile.view<?x?x?xi32>) {
    %x = tile.block_id 0
    %y = tile.block_id 1
    %z = tile.block_id 2
    %ny = tile.block_count 1
    %nz = tile.block_count 2
    %xs = arith.muli %x, %ny : index
    %xy = arith.addi %xs, %y : index
    %xys = arith.muli %xy, %nz : index
    %position = arith.addi %xys, %z : index
    %narrow = arith.index_cast %position : index to i32
    %tile = tile.splat %narrow : tensor<1xi32>
    tile.store %tile, %out[%x, %y, %z] : tensor<1xi32> -> !tile.view<?x?x?xi32>
  }"""


@pytest.mark.targets("any")
@pytest.mark.parametrize("grid", [(3, 5, 7), (1, 65537, 1)], ids=str)
def test_every_block_runs_with_its_own_id(device, grid):
    out = array("i32", np.full(grid, -1), strides=(grid[1] * grid[2], grid[2], 1))
    (result,) = run(device, BLOCK_IDS, out, grid=grid, settings={"schedule.warps": 1})
    assert_same(result, np.arange(result.size).reshape(grid))


@pytest.mark.targets("any")
@pytest.mark.parametrize("grid", [(0, 2, 2), (2, 0, 2), (2, 2, 0)], ids=str)
def test_an_empty_grid_does_nothing(device, grid):
    out = poison("i32", 2, 2, 2)
    assert_same(run(device, BLOCK_IDS, out, grid=grid)[0], out.values)


def counting(type, unsigned=""):
    """Stores the number of trips and the last value of the counter."""
    return f"""
      tile.kernel @test(%out: !tile.view<?x{type}>, %from: {type}, %to: {type}, %step: {type}) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        tile.grid %c1
        %zero = arith.constant 0 : {type}
        %one = arith.constant 1 : {type}
        %r:2 = scf.for {unsigned} %i = %from to %to step %step
            iter_args(%n = %zero, %last = %zero) -> ({type}, {type}) : {type} {{
          %more = arith.addi %n, %one : {type}
          scf.yield %more, %i : {type}, {type}
        }}
        %trips = tile.splat %r#0 : tensor<1x{type}>
        %end = tile.splat %r#1 : tensor<1x{type}>
        tile.store %trips, %out[%c0] : tensor<1x{type}> -> !tile.view<?x{type}>
        tile.store %end, %out[%c1] : tensor<1x{type}> -> !tile.view<?x{type}>
      }}"""


@pytest.mark.targets("any", gpu=False)
@pytest.mark.parametrize(
    ("type", "unsigned", "bounds", "expected"),
    [
        ("i8", "", (100, 127, 64), [1, 100]),
        ("i8", "", (-128, 127, 100), [3, 72]),
        ("i8", "", (127, -128, 3), [0, 0]),
        ("i16", "unsigned", (1, -1, -30000), [2, -29999]),
        ("i32", "", (2**31 - 10, 2**31 - 1, 4), [3, 2**31 - 2]),
    ],
)
def test_a_counter_that_wraps_after_its_last_trip(device, type, unsigned, bounds, expected):
    assert_same(run(device, counting(type, unsigned), poison(type, 2), *bounds)[0], expected)


def test_the_interpreter_reports_a_wide_counter_that_overflows():
    with pytest.raises(tilejit.Error, match="counter overflows after its last trip"):
        run(INTERPRETER, counting("i64"), poison("i64", 2), 2**63 - 10, 2**63 - 1, 4)
