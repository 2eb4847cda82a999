"""What a launch does about pointers, rank 0, tf32, workspaces, printing and assertions."""

import ctypes
import itertools

import numpy as np
import pytest

import tilejit

on_the_cpu = pytest.mark.parametrize("device", ["interp", "sim"])

# y[i] = x[first + i * stride], for i below n.
PICK = """
  !View = !tile.view<?xf32>
  tile.kernel @pick(%x: !tile.ptr<f32>, %y: !tile.ptr<f32>, %first: index, %n: index,
                    %stride: i32) {
    %size = arith.constant 512 : index
    %one = arith.constant 1 : index
    %step = arith.index_cast %stride : i32 to index
    %from = tile.make_view %x offset %first extents [%n] strides [%step] : !View
    %count = tile.extent %from, 0 : !View
    %to = tile.make_view %y extents [%count] strides [%one] : !View
    %blocks = arith.ceildivsi %n, %size : index
    tile.grid %blocks
    %block = tile.block_id 0
    %at = arith.muli %block, %size : index
    %values = tile.load %from[%at] : !View -> tensor<512xf32>
    tile.store %values, %to[%at] : tensor<512xf32> -> !View
  }"""

# y = x + x, where one x goes through the second of two workspaces.
THROUGH_WORKSPACE = """
  !View = !tile.view<?x32x32xi32>
  !Work = !tile.view<32x32xi32, strides = [32, 1]>
  !Tile = tensor<32x32xi32>
  tile.kernel @through(%x: !View, %y: !View) {
    %blocks = tile.extent %y, 0 : !View
    tile.grid %blocks
    %small = tile.workspace : !tile.view<3xi8, strides = [1]>
    %work = tile.workspace : !Work
    %zero = arith.constant 0 : index
    %block = tile.block_id 0
    %given = tile.load %x[%block, %zero, %zero] : !View -> !Tile
    tile.store %given, %work[%zero, %zero] : !Tile -> !Work
    %kept = tile.load %work[%zero, %zero] : !Work -> !Tile
    %sum = arith.addi %kept, %given : !Tile
    tile.store %sum, %y[%block, %zero, %zero] : !Tile -> !View
  }"""

# The product of 64 rows of A, from element `first` on, and B.
POINTER_PRODUCT = """
  !Half = !tile.view<?x?xf16>
  !Single = !tile.view<?x?xf32>
  !Operand = tensor<64x64xf16>
  !Tile = tensor<64x64xf32>
  tile.kernel @product(%pa: !tile.ptr<f16>, %b: !Half, %c: !Single, %first: index, %k: index,
                       %row_stride: index, %column_stride: index) {
    %zero = arith.constant 0 : index
    %size = arith.constant 64 : index
    %a = tile.make_view %pa offset %first extents [%size, %k] strides [%row_stride, %column_stride]
        : !Half
    %start = arith.constant dense<0.0> : !Tile
    %product = scf.for %at = %zero to %k step %size iter_args(%sum = %start) -> !Tile {
      %left = tile.load %a[%zero, %at] : !Half -> !Operand
      %right = tile.load %b[%at, %zero] : !Half -> !Operand
      %next = tile.mma %left, %right, %sum : !Operand, !Operand -> !Tile
      scf.yield %next : !Tile
    }
    tile.store %product, %c[%zero, %zero] : !Tile -> !Single
  }"""


def kernel(source, device="sim"):
    return tilejit.parse(source).kernel(device=device)


def iota(*shape, dtype=np.float32):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape)


@on_the_cpu
@pytest.mark.parametrize(
    ("first", "n", "stride"), [(0, 600, 1), (3, 199, 3), (599, 300, -2), (7, 9, 0)]
)
def test_an_array_of_any_rank_is_a_pointers_buffer(device, first, n, stride):
    x, y = iota(2, 3, 100), np.zeros(n, np.float32)
    kernel(PICK, device)(x, y, first, n, stride)
    assert (y == first + stride * np.arange(n)).all()


@on_the_cpu
@pytest.mark.parametrize(
    ("first", "n", "stride", "message"),
    [
        (0, 51, 2, "argument 0 .'x'.: the view made from it at line 8 .*404 bytes.* has 400"),
        (91, 10, 1, "argument 0 .*offset 91.*needs 404 bytes, but the buffer has 400 bytes"),
        (0, 61, 1, "argument 1 .'y'.* line 10 .*needs 244 bytes, but the buffer has 240 bytes"),
        (1, 3, -1, "reaches 4 bytes before its buffer"),
        (2**62, 1, 1, "more than any memory"),
    ],
)
def test_a_buffer_smaller_than_its_view_is_refused(device, first, n, stride, message):
    y = np.zeros(60, np.float32)
    with pytest.raises(tilejit.Error, match=message):
        kernel(PICK, device)(iota(100) + 1, y, first, n, stride)
    assert not y.any()


@on_the_cpu
def test_a_view_that_no_block_makes_may_lie_anywhere(device):
    guarded = """
      tile.kernel @guarded(%p: !tile.ptr<i32>, %n: index, %wanted: i1) {
        scf.if %wanted {
          %one = arith.constant 1 : index
          %v = tile.make_view %p extents [%n] strides [%one] : !tile.view<?xi32>
          %ones = arith.constant dense<1> : tensor<8xi32>
          tile.store %ones, %v[%one] : tensor<8xi32> -> !tile.view<?xi32>
        }
      }"""
    p = np.zeros(4, np.int32)
    kernel(guarded, device)(p, 1000, False, grid=[1])
    kernel(PICK, device)(iota(4), iota(4), 0, 1000, 1, grid=[0])
    assert not p.any()
    kernel(guarded, device)(p, 3, True, grid=[1])
    assert p.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("bits", [8, 32, 64])
@pytest.mark.parametrize("op", ["addui_extended", "mulsi_extended", "mului_extended"])
def test_a_launch_computes_both_results_of_extended_arithmetic(op, bits):
    word = f"i{bits}"
    high, types = ("i1", f"{word}, i1") if op == "addui_extended" else (word, word)
    # The refusal of the view shows its offset and its stride.
    show = kernel(
        f"""
      tile.kernel @show(%p: !tile.ptr<i8>, %given: {word}, %b: {word}) {{
        %a = arith.bitcast %given : {word} to {word}
        %low, %high = arith.{op} %a, %b : {types}
        %offset = arith.index_cast %low : {word} to index
        %stride = arith.index_cast %high : {high} to index
        %two = arith.constant 2 : index
        %v = tile.make_view %p offset %offset extents [%two] strides [%stride] : !tile.view<?xi8>
      }}""",
        "interp",
    )
    top = 2 ** (bits - 1)
    for a, b in itertools.product([0, 1, -1, top - 1, -top, top // 3, -top // 7], repeat=2):
        x, y = (a, b) if op == "mulsi_extended" else (a % (2 * top), b % (2 * top))
        whole = x + y if op == "addui_extended" else x * y
        low, upper = ((part + top) % (2 * top) - top for part in (whole, whole >> bits))
        stride = -upper if high == "i1" else upper
        with pytest.raises(tilejit.Error, match=rf"offset {low}, .* strides \[{stride}\]"):
            show(np.zeros(0, np.int8), a, b, grid=[1])


def test_a_pointer_takes_no_number_and_no_other_type():
    with pytest.raises(tilejit.Error, match="takes a pointer to f32; pass an array"):
        kernel(PICK)(4096, iota(4), 0, 4, 1)
    with pytest.raises(tilejit.Error, match="type f64, but the kernel takes f32"):
        kernel(PICK)(np.zeros(4), iota(4), 0, 4, 1)


def test_a_stride_of_one_gets_wide_loads():
    def code(stride):
        return kernel(PICK).compile_for(iota(4096), iota(1024), 0, 1024, stride).text

    assert "ld.global.v" in code(1)
    assert "ld.global.v" not in code(3)


@pytest.mark.parametrize(("first", "uses_tma"), [(160, 2), (3, 1)])
def test_a_made_view_gets_a_tensor_map_if_it_is_aligned(first, uses_tma):
    a, b = (iota(6000) % 7).astype(np.float16), (iota(80, 64) % 5).astype(np.float16)
    c = np.zeros((64, 64), np.float32)
    product = kernel(POINTER_PRODUCT)
    product(a, b, c, first, 80, 80, 1, grid=[1])
    assert (c == a[first : first + 64 * 80].reshape(64, 80).astype(np.float32) @ b).all()
    text = product.compile_for(a, b, c, first, 80, 80, 1, format="explanation").text
    assert text.count("to shared memory, by TMA") == uses_tma


def test_every_kind_of_write_is_known():
    source = """
      !View = !tile.view<?xi32>
      !Tile = tensor<4xi32>
      tile.kernel @all(%gathered: !View, %scattered: !View, %added: !View, %swapped: !View,
                       %read: !tile.ptr<i32>, %stored: !tile.ptr<i32>, %n: index) {
        %i = tile.iota 0 : !Tile
        %g = tile.gather %gathered[%i] : !View[!Tile] -> !Tile
        tile.scatter %g, %scattered[%i] : !Tile -> !View[!Tile]
        %a = tile.atomic_rmw add relaxed device %g, %added[%i] : !Tile -> !View[!Tile]
        %s = tile.atomic_cas relaxed device %a, %g, %swapped[%i] : !Tile -> !View[!Tile]
        %from = tile.make_view %read extents [%n] strides [%n] : !View
        %to = tile.make_view %stored extents [%n] strides [%n] : !View
        %t = tile.load %from[%n] : !View -> !Tile
        tile.store %t, %to[%n] : !Tile -> !View
      }"""
    parameters = kernel(source).parameters
    written = [p.name for p in parameters if p.is_written]
    assert written == ["scattered", "added", "swapped", "stored"]
    assert [p.name for p in parameters if p.is_pointer] == ["read", "stored"]


def copy(shape, element):
    view, tile = f"!tile.view<{shape}{element}>", f"tensor<{shape}{element}>"
    at = "%zero" if shape else ""
    return f"""
      tile.kernel @copy(%x: {view}, %y: {view}) {{
        %zero = arith.constant 0 : index
        %t = tile.load %x[{at}] : {view} -> {tile}
        tile.store %t, %y[{at}] : {tile} -> {view}
      }}"""


@on_the_cpu
def test_a_view_of_rank_0_takes_one_element(device):
    y = np.zeros(3, np.int16)
    kernel(copy("", "i16"), device)(np.array(-7, np.int16), y[1, ...], grid=[1])
    assert y.tolist() == [0, -7, 0]
    with pytest.raises(tilejit.Error, match="has rank 1, but the kernel takes rank 0"):
        kernel(copy("", "i16"), device)(y, y, grid=[1])


@on_the_cpu
def test_a_view_of_tf32_takes_f32(device):
    x, y = np.float32([1, 1 + 2**-10, 1 + 2**-11, -3]), np.zeros(4, np.float32)
    kernel(copy("4x", "tf32"), device)(x, y, grid=[1])
    assert y.tolist() == [1, 1 + 2**-10, 1, -3]


@on_the_cpu
def test_each_block_has_a_workspace_of_its_own(device):
    x, y = iota(9, 32, 32, dtype=np.int32), np.zeros((9, 32, 32), np.int32)
    kernel(THROUGH_WORKSPACE, device)(x, y)
    assert (y == 2 * x).all()


@pytest.mark.gpu
def test_workspaces_serve_several_streams_and_a_graph(torch):
    through = kernel(THROUGH_WORKSPACE, "gpu")
    xs = [torch.randint(1000, (5000, 32, 32), dtype=torch.int32, device="cuda") for _ in range(4)]
    ys = [torch.zeros_like(x) for x in xs]
    torch.cuda.synchronize()
    for x, y in zip(xs, ys, strict=True):
        through(x, y, stream=torch.cuda.Stream())
    torch.cuda.synchronize()
    assert all(torch.equal(y, 2 * x) for x, y in zip(xs, ys, strict=True))

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        through(xs[0], ys[0])
    for x in xs[1:]:
        xs[0].copy_(x)
        graph.replay()
        assert torch.equal(ys[0], 2 * x)


CHATTY = """
  tile.kernel @chatty(%n: i32) {
    tile.print "n is {}", %n : i32
    %limit = arith.constant 10 : i32
    %small = arith.cmpi slt, %n, %limit : i32
    tile.assert %small, "n is too large" : i1
  }"""


@on_the_cpu
def test_a_print_reaches_standard_output(device, capfd):
    kernel(CHATTY, device)(-4, grid=[2])
    assert capfd.readouterr().out == "n is -4\n" * 2


@pytest.mark.gpu
def test_a_print_on_a_gpu_reaches_standard_output(torch, capfd):
    chatty = kernel(CHATTY, "gpu")
    chatty(-4, grid=[2])
    torch.cuda.synchronize()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "n is -4\n" * 2


@on_the_cpu
def test_a_failed_assertion_gives_its_message_and_line(device):
    with pytest.raises(tilejit.Error, match=r"<source>:6\b.*n is too large"):
        kernel(CHATTY, device)(10, grid=[1])


GUARDED = """
  tile.kernel @fill(%y: !tile.view<?xf32>, %blocks: index) constants(N = [32, 64, 16]) {
    tile.grid %blocks
    %n = tile.extent %y, 0 : !tile.view<?xf32>
    %limit = tile.constant N : index
    %fits = arith.cmpi sle, %n, %limit : index
    tile.assert %fits, "y is longer than N" : i1
    %zero = arith.constant 0 : index
    %one = arith.constant 1.0 : f32
    %ones = tile.splat %one : tensor<?xf32, #tile.shape<N>>
    tile.store %ones, %y[%zero] : tensor<?xf32, #tile.shape<N>> -> !tile.view<?xf32>
  }"""


def test_the_launch_makes_an_assertion_on_its_arguments():
    fill, y = kernel(GUARDED, "sim"), np.zeros(65, np.float32)
    with pytest.raises(tilejit.Error, match="<source>:7: assertion failed: y is longer than N"):
        fill(y, 1)
    fill(y, 0)
    assert not y.any()
    assert "__assertfail" not in fill.compile().text


def test_constants_that_an_assertion_rules_out_are_not_chosen():
    y = np.zeros(50, np.float32)
    kernel(GUARDED, "sim")(y, 1)
    assert y.all()


def test_a_given_grid_gets_the_first_constants():
    fill = kernel(GUARDED, "sim")
    fill(np.zeros(50, np.float32), 1)
    with pytest.raises(tilejit.Error, match="y is longer than N"):
        fill(np.zeros(50, np.float32), 1, grid=[1])


@pytest.mark.gpu
def test_a_failed_assertion_on_arguments_leaves_the_gpu_usable(torch):
    fill, y = kernel(GUARDED, "gpu"), torch.zeros(65, device="cuda")
    assert "__assertfail" not in fill.compile_for(y, 1).text
    with pytest.raises(tilejit.Error, match="y is longer than N"):
        fill(y, 1)
    fill(y[:64], 1)
    assert y.sum() == 64
