"""What `@tilejit.kernel` makes: its specializations, and all that a loaded kernel offers."""

import collections
import gc
import re
import runpy
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilejit
import tilejit.language as tl

EXAMPLES = Path(__file__).parents[2] / "examples"


def load_example(name):
    return runpy.run_path(str(EXAMPLES / "python" / f"{name}.py"))


@tilejit.kernel(device="interp")
def scale(x, factor, *, N: tl.Constant = (64, 32), then=lambda tile: tile):
    """Scales a vector."""
    tl.grid(tl.ceil_divide(x.shape[0], N))
    at = tl.block_id(0) * N
    x.store(at, then(x.load(at, N) * factor).to(x.dtype))


def test_it_looks_like_its_function():
    assert (scale.name, scale.__name__, scale.__doc__) == ("scale", "scale", "Scales a vector.")
    assert repr(scale).startswith("<tilejit.KernelFunction scale(x, factor, *")


def test_it_is_built_once_for_each_element_type_and_rank():
    built = []

    @tilejit.kernel(device="interp")
    def note(x, n: tl.i32):
        built.append((x.dtype, x.ndim))

    for x in [np.zeros(3), np.zeros(70)[::2], np.zeros((2, 2)), np.zeros(3, np.uint8), np.zeros(1)]:
        note(x, 1, grid=[1])
        note(n=True, x=x, grid=[1])
    assert built == [(tl.f64, 1), (tl.f64, 2), (tl.u8, 1)]


@pytest.mark.parametrize(
    ("dtype", "factor", "type"),
    [(np.float16, 0.1, "f32"), (np.float64, 0.1, "f64"), (np.int16, 3, "index"), (int, True, "i1")],
)
def test_a_number_gets_its_type_from_the_call(dtype, factor, type):
    x = np.arange(100).astype(dtype)
    scale(x, factor)
    np.testing.assert_array_equal(x, (np.arange(100) * factor).astype(dtype))
    assert scale.specialize(x, factor).parameters[1].type == type


def test_keywords_are_compile_time_values_and_constants():
    x = np.ones(100, np.float32)
    negated = scale.configure(then=lambda tile: -tile, device="sim")
    negated(x, 2.0, N=48)
    assert x.tolist() == [-2] * 100
    assert negated.compile_for(x, 2.0, N=48).constants == {"N": 48}
    assert negated.compile_for(x, 2.0, settings={"N": 16}).constants == {"N": 16}
    assert "constants(N = [64, 32])" in negated.text(x, 2.0)
    assert "constants(N = [8, 4])" in negated.text(x, 2.0, N=[8, 4])
    assert "negf" not in scale.text(x, 2.0)


def test_settings_are_merged_name_by_name():
    @tilejit.kernel(device="sim", settings={"M": 2})
    def fill(x, *, M: tl.Constant = 8, N: tl.Constant = 8):
        x.store((0, 0), tl.zeros((M, N)))

    x, configured = np.ones((8, 8), np.float32), fill.configure(settings={"N": 4})
    assert fill.compile_for(x, settings={"N": 16}).constants == {"M": 2, "N": 16}
    assert configured.compile_for(x).constants == {"M": 2, "N": 4}
    assert configured.compile_for(x, settings={"M": 1}).constants == {"M": 1, "N": 4}


def test_equal_keywords_of_different_types_give_different_kernels():
    @tilejit.kernel(device="interp")
    def show(*, value):
        print(tl.full((), value))

    assert len({show.text(value=value) for value in (0, 0.0, -0.0, False)}) == 4


def test_annotations_give_types_requirements_and_facts():
    @tilejit.kernel
    def annotated(
        a: Annotated[tl.View, tl.view(tl.tf32, extents=(4, None), strides=(None, 1), divisor=16)],
        p: "tl.pointer(tl.u8, disjoint=True)",
        n: tl.scalar(tl.i32, divisor=8),
        half: tl.f16,
        real: float,
        flag: bool,
    ):
        assert a.shape[0] == 4

    assert [p.type for p in annotated.parameters] == ["tf32", "i8", "i32", "f16", "f32", "i1"]
    text = annotated.text()
    assert (
        "%a: !tile.view<4x?xtf32, strides = [?, 1]> {tile.facts = #tile.facts<divisor = 16>}"
        in text
    )
    assert "%p: !tile.ptr<i8> {tile.facts = #tile.facts<disjoint>}" in text
    assert "%n: i32 {tile.facts = #tile.facts<divisor = 8>}" in text


def test_its_text_is_a_program():
    x = np.ones(70, np.float32)
    tilejit.parse(scale.text(tl.view(tl.f32, 1), float)).kernel(device="sim")(x, 3.0)
    assert x.tolist() == [3] * 70


def test_it_exports():
    x = np.ones(70, np.float32)
    exported = scale.export("sm_90a", examples=[(x, 3.0)], device="sim")
    tilejit.parse(exported).kernel(device="sim")(x, 3.0)
    assert x.tolist() == [3] * 70


def test_it_prepares_without_running():
    x = np.ones(256, np.float32)
    scale.prepare(x, 2.0, device="sim")
    assert x.tolist() == [1] * 256
    with pytest.raises(tilejit.Error, match="does not work on f32"):
        scale.prepare(x, 2.0, device="sim", then=lambda tile: ~tile)


def test_its_methods_take_arguments_by_name():
    x, simulated = np.ones(256, np.float32), scale.configure(device="sim")
    simulated.prepare(factor=2.0, x=x)
    assert simulated.compile_for(x, factor=2.0, N=16).constants == {"N": 16}
    assert simulated.text(x=tl.view(tl.f32, 1), factor=float) == simulated.text(x, 2.0)
    # The arguments pass, and only the device is refused.
    with pytest.raises(tilejit.Error, match="GPU"):
        simulated.autotune(x, factor=2.0, force=True)
    with pytest.raises(tilejit.Error, match=r"\('x'\) .* is missing"):
        simulated.prepare(factor=2.0)


def test_the_order_of_keywords_makes_no_new_kernel():
    x = np.ones(4)
    assert scale.specialize(x, 2.0, N=8, seed=1) is scale.specialize(x, 2.0, seed=1, N=8)


@pytest.mark.parametrize("name", ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"])
def test_an_integer_must_fit_its_annotation_with_its_sign(name):
    dtype = getattr(tl, name)

    @tilejit.kernel(device="interp")
    def put(x, n: dtype):
        tl.grid(1)
        x[0] = n

    x = np.zeros(1, f"{name[0]}{dtype.bits // 8}")
    limits = np.iinfo(x.dtype)
    for launch in put, put.specialize(x, 0):
        for n in limits.min, limits.max:
            launch(x, n)
            assert x[0] == n
        n = -1 if dtype.is_unsigned else limits.max + 1
        with pytest.raises(tilejit.Error, match=rf"\('n'\) .* is {n}, but {name} holds"):
            launch(x, n)


def test_threads_build_it_at_once():
    fresh = scale.configure()
    arrays = [np.ones(40, dtype) for dtype in (np.float16, np.float32, np.float64, bfloat16)] * 2
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: fresh(x.copy(), 2.0), arrays))
        assert len(set(pool.map(lambda x: fresh.specialize(x, 2.0), arrays))) == 4


def test_it_is_freed():
    fresh = scale.configure()
    fresh(np.ones(4), 2.0)
    reference = weakref.ref(fresh)
    del fresh
    gc.collect()
    assert reference() is None


def count_instructions(ptx):
    return collections.Counter(re.findall(r"^\s*(?:@\S+\s+)?([a-z][\w.:]+)", ptx, re.MULTILINE))


@pytest.mark.parametrize(
    ("target", "instructions"),
    [("sm_90a", ["wgmma.mma_async", "cp.async.bulk.tensor"]), ("sm_80", ["mma.sync", "cp.async"])],
)
def test_the_gemm_gets_the_schedule_of_the_one_in_text(target, instructions):
    arrays = [np.empty((4096, 4096), bfloat16) for _ in range(3)]
    ours = load_example("gemm")["gemm"].configure(device="sim", target=target)
    written = tilejit.load(EXAMPLES / "gemm.mlir").kernel(device="sim", target=target)
    got, expected = ours.compile_for(*arrays), written.compile_for(*arrays)
    assert (got.constants, got.remarks) == (expected.constants, [])
    assert all(instruction in got.text for instruction in instructions)
    assert count_instructions(got.text) == count_instructions(expected.text)


@pytest.mark.parametrize("name", ["gemm", "softmax"])
def test_an_example_runs(name, capsys):
    load_example(name)["main"]()
    assert "is right" in capsys.readouterr().out


@pytest.mark.gpu
def test_the_examples_run_on_pytorch_tensors(torch):
    a = torch.randint(-4, 5, (1000, 520), device="cuda").bfloat16()
    b = torch.randint(-4, 5, (520, 776), device="cuda").bfloat16()
    c = torch.empty(1000, 776, dtype=torch.bfloat16, device="cuda")
    gemm, softmax = load_example("gemm")["gemm"], load_example("softmax")["softmax"]
    gemm(a, b, c)
    assert torch.equal(c, (a.double() @ b.double()).bfloat16())

    x = torch.randn(300, 1000, device="cuda")
    y = torch.empty_like(x)
    softmax(x, y, WIDTH=1000)
    torch.testing.assert_close(y, x.softmax(1))
