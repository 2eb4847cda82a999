"""cuTile programs that know nothing of TileJIT and check their results. Arguments name them."""

import os
import subprocess
import sys

import cuda.tile as ct
import numpy as np
from device_arrays import Array, driver

import cutile_kernels

STREAM = 0
random = np.random.default_rng(0)


def integers(*shape, dtype=np.float16):
    return random.integers(-3, 4, shape).astype(dtype)


@ct.kernel
def _number_blocks(out, base, scale, is_negated):
    x, y, z = ct.bid(0), ct.bid(1), ct.bid(2)
    number = ((z * ct.num_blocks(1) + y) * ct.num_blocks(0) + x + base) * scale + ct.num_blocks(2)
    if is_negated:
        number = -number
    ct.store(out, (z, y, x), ct.full((1, 1, 1), number, ct.float32))


def grid():
    out = Array(np.zeros((2, 3, 5), np.float32))
    ct.launch(STREAM, (5, 3, 2), _number_blocks, (out, 7, 0.5, True))
    np.testing.assert_array_equal(out.read().ravel(), -((np.arange(30) + 7) * 0.5 + 2))


MATMUL = ct.kernel(cutile_kernels.matmul)


def multiply(a, b, rows):
    c = Array(np.full((rows, 144), np.nan, np.float32))
    ct.launch(STREAM, (ct.cdiv(rows, 64), 2), MATMUL, (a, b, c, 64, 128, 64))
    return c.read()


def matmul():
    a, b = integers(80, 208), integers(208, 144)
    np.testing.assert_array_equal(multiply(Array(a), Array(b), 80), a.astype(np.float32) @ b)


def persistent_matmul():
    a, b, c = integers(144, 80), integers(80, 144), Array(np.full((144, 144), np.nan, np.float16))
    kernel = ct.kernel(cutile_kernels.persistent_matmul)
    ct.launch(STREAM, (2,), kernel, (Array(a), Array(b), c, 64, 128, 64))
    np.testing.assert_array_equal(c.read(), a.astype(np.float32) @ b)


@ct.kernel
def _multiply_lists(lefts, rights, outs):
    i = ct.bid(0)
    left = ct.load(lefts[i], (0, 0), (64, 64), padding_mode=ct.PaddingMode.ZERO)
    right = ct.load(rights[i], (0, 0), (64, 64), padding_mode=ct.PaddingMode.ZERO)
    ct.store(outs[i], (0, 0), ct.mma(left, right, ct.zeros((64, 64), ct.float32)))


def lists():
    pairs = [(integers(m, k), integers(k, n)) for m, n, k in [(64, 48, 32), (16, 64, 64)]]
    outs = [Array(np.zeros((len(a), b.shape[1]), np.float32)) for a, b in pairs]
    lefts, rights = ([Array(pair[side]) for pair in pairs] for side in (0, 1))
    ct.launch(STREAM, (2,), _multiply_lists, (lefts, rights, outs))
    for (a, b), out in zip(pairs, outs, strict=True):
        np.testing.assert_array_equal(out.read(), a.astype(np.float32) @ b)


def indescribable_arrays():
    """After a launch that may use tensor maps, those that the same code could not serve."""
    matmul()
    a, b = integers(80, 208), integers(208, 144)
    repeated = Array(a, strides=(0, 2))
    expected = np.tile(a[0].astype(np.float32) @ b, (80, 1))
    np.testing.assert_array_equal(multiply(repeated, Array(b), 80), expected)
    np.testing.assert_array_equal(multiply(Array(a, (80, 0)), Array(b, (0, 144)), 80), 0)


def layer_norm():
    x, weight, bias = (integers(*shape, dtype=np.float32) for shape in [(3, 256), (256,), (256,)])
    y = Array(np.zeros_like(x))
    arguments = Array(x), Array(weight), Array(bias), y, 256
    ct.launch(STREAM, (3,), ct.kernel(cutile_kernels.layer_norm), arguments)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(y.read(), normal * weight + bias, atol=1e-4)


def attention():
    q, k, v = random.standard_normal((3, 2, 128, 64)).astype(np.float16)
    for is_causal in 0, 1:
        out = Array(np.zeros_like(q))
        arguments = Array(q), Array(k), Array(v), out, 64, 64, is_causal
        ct.launch(STREAM, (2, 2), ct.kernel(cutile_kernels.attention), arguments)
        weights = np.exp(q.astype(np.float32) @ k.transpose(0, 2, 1) / 8)
        weights = np.tril(weights) if is_causal else weights
        expected = weights / weights.sum(2, keepdims=True) @ v
        np.testing.assert_allclose(out.read(), expected, atol=3e-3)


@ct.kernel
def _scan_twice(x):
    tile = ct.load(x, (0, 0), (1024, 1024))
    ct.store(x, (0, 0), ct.cumsum(ct.cumsum(tile, 0), 1))


def spill():
    ct.launch(STREAM, (1,), _scan_twice, (Array(np.zeros((8, 8), np.float32)),))


def fast_paths():
    """The suite's kernels keep them, and have the signatures that its peer is compiled for."""
    from cuda.tile._cext import default_tile_context

    import cutile_peer
    import tilejit
    from tilejit.cutile import _hook

    for case in "persistent_matmul:256", "causal_attention:256":
        problem = cutile_peer.describe(cutile_peer.parse_case(case))
        kernel = ct.kernel(problem.function)
        signature = ct.compilation.KernelSignature.from_kernel_args(
            kernel,
            (*(Array(integers(*shape)) for shape in problem.shapes), *problem.constants),
            ct.compilation.CallingConvention.cutile_python_v1(),
        ).with_mangled_symbol(problem.function.__name__)
        assert signature.symbol == cutile_peer.predict_signature(problem).symbol
        program = tilejit.parse(_hook.export_bytecode(kernel, signature, default_tile_context))
        compiled = program.kernel(target="sm_90a", settings={"launcher.foreign": 1})
        remarks = compiled.compile(format="launch-record").remarks
        assert not remarks, remarks


def child():
    subprocess.run([sys.executable, __file__, "grid"], check=True)


if __name__ == "__main__":
    if capability := os.environ.get("STAND_IN_CAPABILITY"):
        driver.standInPretend(int(capability), int(os.environ.get("STAND_IN_VERSION", 13020)))
    for name in sys.argv[1:]:
        globals()[name]()
        print(name, "ok", flush=True)
    if capability:
        print("tensor maps:", driver.standInCountTensorMaps())
