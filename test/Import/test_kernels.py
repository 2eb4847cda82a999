"""Imported kernels compute what NumPy does."""

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tilejit
from exporting import VERSIONS, ArrayList, aligned, bfloat16, integers, launch, zeros

pytestmark = pytest.mark.parametrize("device", ["interp", "sm_90a"])


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_reads_the_fields_that_changed(device, version, capfd):
    @ct.kernel
    def kernel(x, out):
        total = ct.zeros((16, 16), ct.float32)
        for k in range(ct.num_tiles(x, 1, (16, 16))):
            part = ct.load(x, (0, k), (16, 16), padding_mode=ct.PaddingMode.ZERO, latency=2)
            total = ct.mma(part, ct.transpose(part), total)
        whole = -ct.astype(total, ct.int32)
        ct.store(out, (0, 0), ct.tanh(total / 64) + ct.exp(total / 512) + whole)
        ct.printf("{%d} 100%% %f\n", x.shape[1], 0.5)

    x, out = integers((16, 40)), zeros((16, 16))
    launch(device, kernel, x, out, version=version)
    total = x @ x.T
    assert_allclose(out, np.tanh(total / 64) + np.exp(total / 512) - total, rtol=1e-5)
    assert capfd.readouterr().out == "{40} 100% 0.500000\n"


def test_views_permute_pad_and_clip(device):
    @ct.kernel
    def kernel(x, out):
        i = ct.bid(0)
        t = ct.load(x, (0, i, 0), (8, 1, 4), order=(2, 0, 1), padding_mode=ct.PaddingMode.NEG_INF)
        ct.store(out, (i, 0, 0), ct.permute(t, (1, 0, 2)), order=(1, 2, 0))

    x, out = integers((3, 4, 6)), zeros((3, 3, 8))
    launch(device, kernel, x, out, grid=(3,))
    padded = np.pad(x, [(0, 0), (0, 0), (0, 2)], constant_values=-np.inf)
    assert_array_equal(out, padded.transpose(1, 0, 2)[:3])


def test_strided_and_gathering_views(device):
    @ct.kernel
    def kernel(x, rows, windows, picked):
        view = x.tiled_view((2, 4), traversal_steps=(1, 3))
        ct.store(windows, (0, 0), view.load((3, 2)) + view.num_tiles(1))
        chosen = ct.load(rows, 0, 4)
        part = ct.load_advanced_indexing(x, (chosen, ct.Slice(3, 4)))
        ct.store_advanced_indexing(picked, (chosen, ct.Slice(1, 4)), part)

    x, rows = integers((8, 16)), aligned([5, 0, 7, 2], np.int32)
    windows, picked = zeros((2, 4)), zeros((8, 8))
    launch(device, kernel, x, rows, windows, picked)
    assert_array_equal(windows, x[3:5, 6:10] + 6)
    expected = np.zeros_like(picked)
    expected[rows, 1:5] = x[rows, 3:7]
    assert_array_equal(picked, expected)


def test_pointers_gather_scatter_and_slice(device):
    @ct.kernel
    def kernel(x, places, out, start):
        at = ct.load(places, 0, 8)
        values = ct.gather(x.slice(0, start, 12), at, padding_value=-9)
        ct.scatter(out, 7 - ct.arange(8, dtype=ct.int32), values + ct.gather(x, 1))

    x, places = aligned(np.arange(16), np.float32), aligned([0, 3, -1, 9, 8, 2, 50, 7], np.int32)
    out = zeros(8)
    launch(device, kernel, x, places, out, 3)
    assert_array_equal(out[::-1], np.array([3, 6, -9, -9, 11, 5, -9, 10]) + 1)


@pytest.mark.parametrize("swaps", [0, 1, 2])
def test_a_loop_may_choose_between_arrays(device, swaps):
    @ct.kernel
    def kernel(a, b, count):
        for _ in range(count):
            a, b = b, a
        ct.store(a, 0, ct.load(b, 0, 4) + 10)

    a, b = aligned([1, 2, 3, 4], np.int32), aligned([5, 6, 7, 8], np.int32)
    launch(device, kernel, a, b, swaps)
    expected = [[1, 2, 3, 4], [11, 12, 13, 14]] if swaps % 2 else [[15, 16, 17, 18], [5, 6, 7, 8]]
    assert_array_equal([a, b], expected)


def test_loops_continue_and_break_and_kernels_return(device):
    def count(n):
        total, i = 0, 0
        while i < 20:
            i += 1
            if i % 3 == 0:
                continue
            if i > n:
                if i % 2 == 0:
                    break
                total += 100
            for j in range(1, i, 2):
                if j == 3:
                    continue
                total += j
        return total * 100 + i

    @ct.kernel
    def kernel(out):
        n = ct.bid(0)
        if n == 2:
            return
        ct.scatter(out, n, count(n * 4))

    out = zeros(7, np.int32)
    launch(device, kernel, out, grid=(7,))
    assert_array_equal(out, [0 if n == 2 else count(n * 4) for n in range(7)])


def test_accesses_to_one_array_keep_their_order(device):
    @ct.kernel
    def kernel(x):
        for _ in range(3):
            ct.store(x, (0, 0), ct.load(x, (0, 0), (32, 32), order="F") + 1)

    x = integers((32, 32))
    expected = x.T + 3
    launch(device, kernel, x)
    assert_array_equal(x, expected)


def test_atomics_and_a_lock(device):
    @ct.kernel
    def kernel(lock, total, counts, sums):
        while ct.atomic_cas(lock, 0, 0, 1, memory_order=ct.MemoryOrder.ACQUIRE) == 1:
            pass
        ct.store(total, 0, ct.load(total, 0, 4) + ct.bid(0))
        ct.atomic_xchg(lock, 0, 0, memory_order=ct.MemoryOrder.RELEASE)
        ct.atomic_add(counts, ct.arange(8, dtype=ct.int32) % 3, 1)
        sums.tiled_view((4,)).atomic_store_add((1,), ct.full((4,), 0.5, ct.float32))

    lock, total, counts, sums = zeros(1, np.int32), zeros(4), zeros(3, np.int32), zeros(7)
    launch(device, kernel, lock, total, counts, sums, grid=(4,))
    assert_array_equal(total, 6)
    assert_array_equal(counts, [12, 12, 8])
    assert_array_equal(sums, [0, 0, 0, 0, 2, 2, 2])


def test_a_swap_outside_its_array_gives_the_expected_value(device):
    @ct.kernel
    def kernel(x, out):
        ct.store(out, 0, ct.atomic_cas(x, ct.arange(4, dtype=ct.int32), 5, 9))

    x, out = aligned([5, 6], np.int32), zeros(4, np.int32)
    launch(device, kernel, x, out)
    assert_array_equal(x, [9, 6])
    assert_array_equal(out, [5, 6, 5, 5])


def test_loads_and_stores_with_a_memory_order(device):
    @ct.kernel
    def kernel(x, out):
        scope, padding = ct.MemoryScope.DEVICE, ct.PaddingMode.POS_INF
        t = ct.load(
            x, 0, 8, padding_mode=padding, memory_order=ct.MemoryOrder.ACQUIRE, memory_scope=scope
        )
        ct.store(out, 0, t, memory_order=ct.MemoryOrder.RELEASE, memory_scope=scope)

    x, out = aligned([1, 0, -2], np.float32), zeros(5)
    launch(device, kernel, x, out)
    assert_array_equal(out, [1, 0, -2, np.inf, np.inf])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float16, ml_dtypes.float8_e5m2, np.float64])
def test_elements_of_any_width_take_a_memory_order(device, dtype):
    @ct.kernel
    def kernel(x, out):
        scope = ct.MemoryScope.SYS
        t = ct.load(x, 0, 8, memory_order=ct.MemoryOrder.ACQUIRE, memory_scope=scope)
        ct.store(out, 0, t, memory_order=ct.MemoryOrder.RELAXED, memory_scope=scope)

    x, out = aligned([1, 0, -2, 3, 0, 6, 7], dtype), aligned(np.ones(8), dtype)
    launch(device, kernel, x, out[:5])
    assert out.tobytes() == x[:5].tobytes() + np.ones(3, dtype).tobytes()


def test_lists_of_arrays(device):
    @ct.kernel
    def kernel(inputs, outputs, spare, _):
        total = ct.zeros((8,), ct.float32)
        for i in range(len(inputs)):
            total += ct.load(inputs[i], 0, 8, padding_mode=ct.PaddingMode.ZERO)
            target = spare if i == 1 else outputs[i]
            ct.store(target, 0, total)
        ct.scatter(outputs[1], ct.arange(2, dtype=ct.int32) * 3, -1.0)

    memory, spare = zeros((6, 8)), zeros(8)
    memory[:3] = integers((3, 8))
    inputs = ArrayList(memory[0], memory[1, :4], memory[2])
    sums = np.cumsum([memory[0], memory[1] * (np.arange(8) < 4), memory[2]], 0)
    launch(device, kernel, inputs, ArrayList(*memory[3:]), spare, memory)
    assert_array_equal(memory[3:], [sums[0], [-1, 0, 0, -1, 0, 0, 0, 0], sums[2]])
    assert_array_equal(spare, sums[1])


def test_the_arrays_of_a_list_may_overlap(device):
    @ct.kernel
    def kernel(arrays, x):
        ct.store(arrays[0], 0, ct.arange(256, dtype=ct.int32))
        ct.store(arrays[1], 0, ct.load(arrays[2], 0, 128) * 2)

    x = zeros((2, 256), np.int32)
    launch(device, kernel, ArrayList(x[0], x[1], x[0, 128:]), x)
    assert_array_equal(x[1, :128], np.arange(128, 256) * 2)


def test_a_list_that_leads_outside_the_arguments_is_an_error(device):
    @ct.kernel
    def kernel(arrays):
        ct.store(arrays[0], 0, ct.ones(4, ct.float32))

    with pytest.raises(tilejit.Error, match=r"lies in no argument|out of bounds"):
        launch(device, kernel, ArrayList(zeros(4)))


def test_prints_follow_their_formats(device, capfd):
    @ct.kernel
    def kernel(x):
        t = ct.load(x, (0, 0), (2, 2))
        ct.printf("%+7.2f|%-4d|%#x|%hhx\n", t / 8, x.shape[0], x.shape[0] - 3, x.shape[0] + 256)
        ct.printf("%llu %o %.1E %a\n", ct.uint64(0xFFFFFFFFFFFFFFFF), 8, 1500.0, 0.5)

    launch(device, kernel, aligned([[1, -2], [30, 4]], np.float32))
    assert capfd.readouterr().out.splitlines() == [
        "[[  +0.12,   -0.25], [  +3.75,   +0.50]]|2   |0xffffffff|2",
        "18446744073709551615 10 1.5E+03 0x1p-1",
    ]


def test_a_kernel_may_wait_for_the_one_before(device):
    @ct.kernel
    def kernel(x):
        ct.grid_dependency_control_launch_dependents()
        ct.grid_dependency_control_wait()
        ct.store(x, 0, ct.load(x, 0, 4) + 1)

    x = zeros(4)
    ptx = launch(device, kernel, x)
    assert_array_equal(x, 1)
    assert device == "interp" or ptx.index("griddepcontrol.wait") < ptx.index("ld.global")


def test_reductions_and_scans(device):
    @ct.kernel
    def kernel(x, sums, places, suffixes, latest):
        t = ct.load(x, (0, 0), (4, 16))
        ct.store(sums, 0, ct.sum(t, 0) + ct.max(t))
        ct.store(places, 0, ct.argmin(t, 1))
        ct.store(suffixes, (0, 0), ct.cumsum(t, 1, reverse=True))
        ct.store(latest, (0, 0), ct.scan(t, 1, lambda a, b: ct.where(b != 0, b, a), 0.0))

    x = integers((4, 16), low=-1, high=2)
    sums, places, suffixes, latest = zeros(16), zeros(4, np.int32), zeros((4, 16)), zeros((4, 16))
    launch(device, kernel, x, sums, places, suffixes, latest)
    assert_array_equal(sums, x.sum(0) + x.max())
    assert_array_equal(places, x.argmin(1))
    assert_array_equal(suffixes, x[:, ::-1].cumsum(1)[:, ::-1])
    last_nonzero = np.maximum.accumulate(np.where(x != 0, np.arange(16), 0), 1)
    assert_array_equal(latest, np.take_along_axis(x, last_nonzero, 1))


def test_windows_joins_and_constants(device):
    @ct.kernel
    def kernel(x, out, which):
        t = ct.load(x, (0, 0), (4, 8))
        part = ct.extract(t, (1, which), (2, 4)) * ct.astile((1, 1, -2, 3), dtype=ct.float32)
        signs = ct.astile((True, False, False, True), dtype=ct.bool_)
        both = ct.cat((part, ct.where(signs, part, 7.0)), 1)
        ct.store(out, (0, 0), ct.insert(t, (0, 0), both))

    x, out = integers((4, 8)), zeros((4, 8))
    launch(device, kernel, x, out, 1)
    part = x[2:, 4:] * [1, 1, -2, 3]
    assert_array_equal(out, np.block([[part, np.where([1, 0, 0, 1], part, 7)], [x[2:]]]))


@pytest.mark.parametrize("dtype", [np.int32, np.uint8])
def test_integer_arithmetic_follows_the_sign(device, dtype):
    def compute(a, b, minimum):
        return a // b, a % b, a >> 1, minimum(a, b), (a < b) + (a ^ b)

    @ct.kernel
    def kernel(x, y, out):
        results = compute(ct.load(x, (0, 0), (1, 16)), ct.load(y, (0, 0), (1, 16)), ct.minimum)
        for row in ct.static_iter(range(5)):
            ct.store(out, (row, 0), results[row])

    x = aligned(integers((1, 16), np.int32, -100, 100).astype(dtype))
    y = aligned(np.array([[3, -7, 11, -2] * 4]).astype(dtype))
    out = zeros((5, 16), dtype)
    launch(device, kernel, x, y, out)
    assert_array_equal(out, np.concatenate(compute(x, y, np.minimum)))


def test_flushing_to_zero(device):
    @ct.kernel
    def kernel(x, out):
        t = ct.load(x, 0, 4)
        ct.store(out, 0, ct.mul(t, 0.25, flush_to_zero=True))
        ct.store(out, 1, ct.maximum(t, 0.0, flush_to_zero=True))

    x, out = aligned([2.0**-130, 2.0**-125, 8, -4], np.float32), zeros(8)
    launch(device, kernel, x, out)
    assert_array_equal(out, [0, 0, 2, -1, 0, 2.0**-125, 8, 0])


@pytest.mark.parametrize("name", ["float16", "tfloat32"])
@pytest.mark.parametrize(
    ("mode", "steps"), [("RN", [1, 0, 0, 1]), ("RZ", [0, 0, 0, 0])], ids=["nearest", "zero"]
)
def test_conversions_round_as_told(device, name, mode, steps):
    dtype, rounding, step = getattr(ct, name), ct.RoundingMode[mode], 2.0**-10

    @ct.kernel
    def kernel(x, out):
        narrow = ct.astype(ct.load(x, 0, 4), dtype, rounding_mode=rounding)
        ct.store(out, 0, ct.astype(narrow, ct.float32))

    signs = np.array([1, 1, -1, -1])
    x, out = aligned(signs * (1 + step * np.array([0.75, 0.25, 0.25, 0.75])), np.float32), zeros(4)
    launch(device, kernel, x, out)
    assert_array_equal(out, signs * (1 + step * np.array(steps)))


@pytest.mark.parametrize(("mode", "steps"), [("RP", [1, 1, 0, 0]), ("RM", [0, 0, 1, 1])])
def test_doubles_round_up_and_down(device, mode, steps):
    rounding = ct.RoundingMode[mode]

    @ct.kernel
    def kernel(x, out):
        ct.store(out, 0, ct.astype(ct.load(x, 0, 4), ct.float32, rounding_mode=rounding))

    signs, step = np.array([1, 1, -1, -1]), 2.0**-23
    x, out = aligned(signs * (1 + step * np.array([0.75, 0.25, 0.25, 0.75]))), zeros(4)
    launch(device, kernel, x, out)
    assert_array_equal(out, signs * (1 + step * np.array(steps)))


def test_arithmetic_that_rounds_up_needs_compiled_code(device):
    @ct.kernel
    def kernel(x):
        ct.store(x, 0, ct.add(ct.load(x, 0, 2), 2.0**-30, rounding_mode=ct.RoundingMode.RP))

    x = aligned([1, -1], np.float32)
    if device == "interp":
        with pytest.raises(tilejit.Error, match="reference"):
            launch(device, kernel, x)
    else:
        launch(device, kernel, x)
        assert_array_equal(x, [1 + 2.0**-23, -1 + 2.0**-24])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32, np.float64])
def test_sums_and_scans_round_in_their_direction(device, dtype):
    if device == "interp":
        pytest.skip("the interpreter runs no PTX")

    @ct.kernel
    def kernel(x, out):
        t = ct.load(x, 0, 2)
        ct.store(out, 0, ct.sum(t, keepdims=True, rounding_mode=ct.RoundingMode.RP))
        ct.store(out, 1, ct.sum(-t, keepdims=True, rounding_mode=ct.RoundingMode.RZ))
        ct.store(out, 1, ct.cumsum(-t, rounding_mode=ct.RoundingMode.RM))
        ct.store(out, 2, ct.add(t, ct.ones(2, t.dtype), rounding_mode=ct.RoundingMode.RP))

    step = float(ml_dtypes.finfo(dtype).eps)
    x, out = aligned([1, step / 4], dtype), zeros(6, dtype)
    launch(device, kernel, x, out)
    assert_array_equal(out.astype(np.float64), [1 + step, -1, -1, -1 - step, 2, 1 + step])


def test_conversions_between_formats_of_one_width(device):
    @ct.kernel
    def kernel(x, out):
        t = ct.astype(ct.astype(ct.load(x, 0, 16), ct.float8_e4m3fn), ct.float8_e5m2)
        ct.store(out, 0, ct.astype(ct.astype(t, ct.float16), ct.bfloat16))

    x, out = integers(16, np.int32, -100, 100), zeros(16, bfloat16)
    launch(device, kernel, x, out)
    expected = x.astype(np.float32).astype(ml_dtypes.float8_e4m3fn).astype(np.float32)
    assert_array_equal(out.astype(np.float32), expected.astype(ml_dtypes.float8_e5m2))


def test_floats_convert_to_bool(device):
    @ct.kernel
    def kernel(x, out):
        ct.store(out, 0, ct.astype(ct.load(x, 0, 4), ct.bool_))

    out = zeros(4, bool)
    launch(device, kernel, aligned([0, 0.25, -0.0, -3], np.float32), out)
    assert_array_equal(out, [False, True, False, True])


def test_wide_elements_pack_low_byte_first(device):
    @ct.kernel
    def kernel(x, raw, halves):
        packed = ct.pack_to_bytes(ct.load(x, 0, 8))
        ct.store(raw, 0, packed)
        ct.store(halves, 0, ct.unpack_from_bytes(packed, ct.int16))

    x, raw, halves = aligned(np.arange(8) / 7, np.float32), zeros(32, np.uint8), zeros(16, np.int16)
    launch(device, kernel, x, raw, halves)
    assert_array_equal(raw, x.view(np.uint8))
    assert_array_equal(halves, x.view(np.int16))


@pytest.mark.parametrize("right", [np.int8, np.uint8])
def test_integer_products_take_unsigned_operands_and_saturate(device, right):
    @ct.kernel
    def kernel(a, b, c):
        x, y = ct.load(a, (0, 0), (16, 32)), ct.load(b, (0, 0), (32, 16))
        ct.store(c, (0, 0), ct.mma(x, y, ct.load(c, (0, 0), (16, 16))))

    a = integers((16, 32), np.uint8, 0, 256)
    b = integers((32, 16), np.uint8, 0, 256, seed=1).view(right)
    c = zeros((16, 16), np.int32)
    c[0], c[1] = 2**31 - 5, -(2**31) + 5
    expected = np.clip(c + a.astype(np.int64) @ b, -(2**31), 2**31 - 1)
    launch(device, kernel, a, b, c)
    assert_array_equal(c, expected)


def test_a_false_assertion_in_a_helper_stops_the_launch(device):
    def check(values):
        ct.assert_(values > 0, "not positive")  # noqa: PT009

    @ct.kernel
    def kernel(x):
        check(ct.load(x, 0, 4))

    launch(device, kernel, aligned([1, 2, 3, 4], np.int32))
    with pytest.raises(tilejit.Error, match="not positive"):
        launch(device, kernel, aligned([1, 2, 0, 4], np.int32))
