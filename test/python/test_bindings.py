"""The Python package. What kernels compute is the subject of test/execution."""

import concurrent.futures
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tilejit

GEMM = Path(__file__).parent.parent.parent / "examples" / "gemm.mlir"
ADD = """
  !View = !tile.view<?xf32>
  !Tile = tensor<?xf32, #tile.shape<N>>
  tile.kernel @add(%x: !View, %y: !View, %amount: f32) constants(N = 32) {
    %n = tile.constant N : index
    %size = tile.extent %y, 0 : !View
    %blocks = arith.ceildivsi %size, %n : index
    tile.grid %blocks
    %block = tile.block_id 0
    %at = arith.muli %block, %n : index
    %old = tile.load %x[%at] : !View -> !Tile
    %amounts = tile.splat %amount : !Tile
    %new = arith.addf %old, %amounts : !Tile
    tile.store %new, %y[%at] : !Tile -> !View
  }"""


def add(device="interp", **options):
    return tilejit.parse(ADD).kernel(device=device, **options)


@pytest.fixture
def x():
    return np.arange(100, dtype=np.float32)


@pytest.fixture
def y():
    return np.zeros(100, np.float32)


def test_a_program_describes_its_kernels():
    program = tilejit.parse(ADD + ADD[ADD.index("tile.kernel") :].replace("@add", "@other"))
    assert program.kernel_names == ["add", "other"]
    kernel = program.kernel("other", device="interp")
    assert kernel.name == "other"
    assert [(p.name, p.type, p.is_view, p.rank, p.is_written) for p in kernel.parameters] == [
        ("x", "f32", True, 1, False),
        ("y", "f32", True, 1, True),
        ("amount", "f32", False, 0, False),
    ]


@pytest.mark.parametrize("device", ["interp", "sim"])
def test_strided_arrays_are_written_in_place(device, x, y):
    add(device)(x[::-2], y[1::2], 0.5)
    assert (y[1::2] == x[::-2] + 0.5).all()
    assert not y[::2].any()


@pytest.mark.parametrize("device", ["interp", "sim"])
def test_bfloat16_arrays_of_ml_dtypes(device):
    a = (np.arange(64).reshape(8, 8) % 5).astype(ml_dtypes.bfloat16)
    c = np.zeros_like(a)
    tilejit.load(GEMM).kernel(device=device)(a, a.T, c)
    assert (c == a.astype(np.float32) @ a.T.astype(np.float32)).all()


@pytest.mark.parametrize("amount", [1, 1.0, True, np.int8(1), np.float16(1), ml_dtypes.bfloat16(1)])
def test_any_real_number_is_a_scalar(x, y, amount):
    add()(x, y, amount)
    assert (y == x + 1).all()


def test_a_producer_that_predates_versioned_capsules(x, y):
    class Old:
        __dlpack_device__ = y.__dlpack_device__

        def __dlpack__(self, stream=None):
            return y.__dlpack__()

    add()(x, Old(), 1)
    assert (y == x + 1).all()


def test_an_export_that_copies_may_be_read_but_not_written(x, y):
    class Copying:
        __dlpack_device__ = x.__dlpack_device__

        def __dlpack__(self, **options):
            return x.__dlpack__(**options, copy=True)

    add()(Copying(), y, 1)
    assert (y == x + 1).all()
    with pytest.raises(tilejit.Error, match=r"argument 1 \('y'\) .* is exported as a copy"):
        add()(y, Copying(), 1)


def test_a_launch_keeps_no_reference_to_an_array(x, y):
    kernel, before = add(), sys.getrefcount(x)
    kernel(x, y, 1)
    with pytest.raises(tilejit.Error):
        kernel(x, y, "one")
    assert sys.getrefcount(x) == before


def test_an_interruption_is_not_blamed_on_an_argument(y):
    class Interrupted:
        __dlpack_device__ = y.__dlpack_device__

        def __dlpack__(self, **options):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add()(Interrupted(), y, 1)


def test_other_threads_run_during_a_compilation():
    kernel, order = tilejit.load(GEMM).kernel(target="sm_90a"), []
    waiting = threading.Event()

    def other():
        waiting.wait()
        order.append("other")

    thread, interval = threading.Thread(target=other), sys.getswitchinterval()
    thread.start()
    # From here on, only a thread that gives up the lock lets the other one run.
    sys.setswitchinterval(1000)
    try:
        waiting.set()
        kernel.compile()
        order.append("compiled")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert order == ["other", "compiled"]


def test_the_cache_goes_where_it_is_told(x, y, tmp_path):
    def files(size):
        add("sim", cache_dir=tmp_path, cache_size=size).prepare(x, y, 1)
        return [path for path in tmp_path.rglob("*") if path.is_file()]

    assert not files(0)
    assert files(2**20)
    assert not y.any()


def test_an_exported_kernel_loads_again(x, y):
    code = add("sim").export(["sm_80", "sm_90a"], examples=[(x, y, 1)])
    tilejit.parse(code).kernel(device="sim", target="sm_80")(x[1:], y[1:], 2)
    assert (y[1:] == x[1:] + 2).all()


def test_a_grid_replaces_that_of_the_kernel(x, y):
    add(settings={"N": 10})(x, y, 1, grid=[2])
    assert np.count_nonzero(y) == 20


def test_a_read_only_array_may_be_read_but_not_written(x, y):
    x.flags.writeable = False
    add()(x, y, 1)
    with pytest.raises(tilejit.Error, match=r"argument 1 \('y'\) .* is read-only"):
        add()(y, x, 1)
    assert (x == np.arange(100)).all()


def test_threads_share_a_kernel(x):
    kernel, outputs = add("sim"), np.zeros((8, 100), np.float32)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: kernel(x, outputs[row], row), range(8)))
    assert (outputs == x + np.arange(8)[:, None]).all()


def test_the_variant_of_a_launch_can_be_inspected(x, y):
    kernel = add("sim", settings={"N": 48}, target="sm_90a")
    variant = kernel.compile_for(x, y, 1)
    assert (variant.target, variant.constants) == ("sm_90a", {"N": 48})
    assert ".entry add" in variant.text
    assert "define " in kernel.compile(format="llvm").text
    assert not y.any()


def test_losing_a_fast_path_is_a_remark():
    odd = np.zeros((65, 65), ml_dtypes.bfloat16)
    variant = tilejit.load(GEMM).kernel(device="sim").compile_for(odd, odd, odd.copy())
    assert any("gemm.mlir:" in remark for remark in variant.remarks)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x, y: add()(x, y), "3 arguments"),
        (lambda x, y: add()(x, y, 1, x), "3 arguments"),
        (lambda x, y: add()(x.astype(np.float64), y, 1), "f64"),
        (lambda x, y: add()(x.astype(np.complex64), y, 1), "unsupported dtype"),
        (lambda x, y: add()(x.astype(">f4"), y, 1), r"argument 0 \('x'\) .* byte order"),
        (lambda x, y: add()(x.reshape(10, 10), y, 1), "rank"),
        (lambda x, y: add()([1.0], y, 1), "a list is neither a number nor a DLPack array"),
        (lambda x, y: add()(x, y, 2**64), "does not fit"),
        (lambda x, y: add()(x, y, 2**63), r"2 \('amount'\) .* does not fit f32"),
        (lambda x, y: add()(x, y, None), r"2 \('amount'\) .* a NoneType is neither"),
        (lambda x, y: add()(x, y, 1, grid=[]), "1 to 3 axes"),
        (lambda x, y: add()(x, y, 1, grid=4), r"as in grid=\(4, 2\), but got 4"),
        (lambda x, y: add()(x, y, 1, grid=[1.5]), "each a 64-bit integer"),
        (lambda x, y: add()(x, y, 1, stream=-1), "-1 is not a stream"),
        (lambda x, y: add(settings={"N": 1.5}), "the setting 'N' is 1.5, but must be an integer"),
        (lambda x, y: add(cache_size=-1), "cache_size is -1"),
        (lambda x, y: add().autotune(x, y, 1, candidates={"N": 8}), "candidates for 'N' are 8"),
        (lambda x, y: add("sim").export(examples=[x, y, 1]), "each example is a tuple"),
        (lambda x, y: add()(x, y, 1, stream="main"), "not a stream"),
        (lambda x, y: add("cpu"), "unknown device 'cpu'; use one of gpu, sim, interp"),
        (lambda x, y: add()(x, y, 1, grid=[1], N=2), r"no keyword 'N'.*settings=\{'N': "),
        (lambda x, y: add(target=90), "a target is a string such as 'sm_90a', not 90"),
        (lambda x, y: add(target=None), "a target is a string"),
        (lambda x, y: add("sim").export([90]), "a target is a string"),
        (lambda x, y: add("sim").export(90), "a target is a string"),
        (lambda x, y: add(autotune=[1, 2]), r"candidates are \[1, 2\], but must be a dict"),
        (lambda x, y: add(settings=[("N", 1)]), "settings are .* must be a dict"),
        (lambda x, y: add(settings={1: 1}), "settings are .* must be a dict by name"),
        (lambda x, y: add(name=0), "the kernel's name is 0"),
        (lambda x, y: tilejit.parse(GEMM), "tilejit.load reads a file"),
        (lambda x, y: add("sim", target="sm_1").compile(), "sm_1"),
        (lambda x, y: add(settings={"M": 1}), "'M'"),
        (lambda x, y: tilejit.parse(ADD).kernel("sub", device="interp"), "sub"),
        (lambda x, y: tilejit.parse("\n  nonsense", "mine.mlir"), "mine.mlir:2:3"),
        (lambda x, y: tilejit.parse(b"\xff\xff"), "<source>:1:1"),
        (lambda x, y: tilejit.load("missing.mlir"), "missing.mlir"),
    ],
)
def test_a_mistake_raises_and_writes_nothing(x, y, mistake, message):
    with pytest.raises(tilejit.Error, match=message):
        mistake(x, y)
    assert not y.any()
