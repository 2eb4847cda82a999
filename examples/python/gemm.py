"""C = A B, summed in f32, for any sizes and strides. Runs on the simulator, with no GPU."""

import numpy as np

import tilejit
import tilejit.language as tl


@tilejit.kernel
def gemm(
    a: tl.View,
    b: tl.View,
    c: tl.View,
    *,
    BM: tl.Constant = (128, 64),
    BN: tl.Constant = (256, 192, 128, 64),
    BK: tl.Constant = 64,
) -> None:
    m, n = c.shape
    tl.grid(tl.ceil_divide(m, BM), tl.ceil_divide(n, BN))
    row, col = tl.block_id(0) * BM, tl.block_id(1) * BN

    total = tl.zeros((BM, BN), tl.f32)
    for k in range(0, a.shape[1], BK):
        total += a.load((row, k), (BM, BK)) @ b.load((k, col), (BK, BN))
    c.store((row, col), total.to(c.dtype))


def main() -> None:
    random = np.random.default_rng(0)
    a = random.integers(-4, 5, (200, 136)).astype(np.float16)
    b = random.integers(-4, 5, (136, 72)).astype(np.float16)
    c = np.empty((200, 72), np.float16)
    # On a GPU this is gemm(a, b, c), with PyTorch, CuPy or JAX arrays.
    gemm(a, b, c, device="sim")
    np.testing.assert_array_equal(c, a @ b)
    print("the product is right, with", gemm.compile_for(a, b, c, device="sim").constants)


if __name__ == "__main__":
    main()
