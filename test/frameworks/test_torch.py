"""PyTorch tensors as arguments: those of the CPU on the simulator, and those of the GPU."""

import concurrent.futures

import pytest

import tilejit

torch = pytest.importorskip("torch")


class Older(torch.Tensor):
    """As before PyTorch 2.10."""

    __dlpack_c_exchange_api__ = None


@pytest.fixture
def place(device):
    return "cuda" if device == "gpu" else "cpu"


@pytest.fixture
def x(place):
    return torch.arange(100.0, device=place)


@pytest.fixture
def y(place):
    return torch.zeros(100, device=place)


either_path = pytest.mark.parametrize("kind", [torch.Tensor, Older])


@either_path
def test_slices_are_written_in_place(add, device, x, y, kind):
    add(device)(x[50:].as_subclass(kind), y[1::2].as_subclass(kind), 0.5)
    assert y[1::2].equal(x[50:] + 0.5)
    assert not y[::2].any()


@pytest.mark.skipif(torch.__version__ < "2.10", reason="needs DLPack's C exchange API")
def test_a_tensor_is_read_without_python(add, device, x, y, monkeypatch):
    monkeypatch.setattr(tilejit._arguments, "export", None)
    monkeypatch.setattr(tilejit._arguments, "current_stream", None)
    add(device)(x, y, 1)
    assert y.equal(x + 1)


def test_a_parameter_of_a_model_can_be_read(add, device, x, y):
    add(device)(torch.nn.Parameter(x), y, 1)
    assert y.equal(x + 1)


def test_an_empty_tensor_launches_nothing(add, device, y):
    add(device)(y.new_empty(0), y, 1)
    assert not y.any()


def test_a_new_thread_can_launch(add, device, x, y):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(add(device), x, y, 1).result()
    assert y.equal(x + 1)


def widen(element, device):
    view, tile = f"!tile.view<?x{element}, strides = [1]>", f"tensor<16x{element}>"
    source = f"""
      tile.kernel @widen(%x: {view}, %y: !tile.view<?xf32>) {{
        %zero = arith.constant 0 : index
        %narrow = tile.load %x[%zero] : {view} -> {tile}
        %wide = arith.extf %narrow : {tile} to tensor<16xf32>
        tile.store %wide, %y[%zero] : tensor<16xf32> -> !tile.view<?xf32>
      }}"""
    return tilejit.parse(source).kernel(device="gpu" if device == "gpu" else "interp")


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("bf16", torch.bfloat16),
        ("f8E4M3FN", torch.float8_e4m3fn),
        ("f8E5M2", torch.float8_e5m2),
        ("f8E8M0FNU", torch.float8_e8m0fnu),
    ],
)
def test_narrow_floats(device, y, element, dtype):
    values = torch.tensor([0.25, 1, 2, 64])
    widen(element, device)(values.to(dtype).to(y.device), y, grid=[1])
    assert y[:4].tolist() == values.tolist()


@pytest.mark.parametrize("dtype", [torch.float4_e2m1fn_x2, torch.uint8])
def test_pairs_of_4_bit_floats(device, y, dtype):
    pairs = torch.tensor([0x21, 0xF7], dtype=torch.uint8, device=y.device).view(dtype)
    widen("f4E2M1FN", device)(pairs, y, grid=[1])
    assert y[:5].tolist() == [0.5, 1, 6, -6, 0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: torch.complex(x, x).conj().imag, "negation is pending; call resolve_neg"),
        (lambda x: torch.complex(x, x).conj().imag[3, None], "negation is pending"),
        (lambda x: x.to_sparse(), "cannot be passed"),
        (lambda x: x.to("meta"), "meta"),
        (lambda x: x.double(), "f64, but the kernel takes f32"),
        (lambda x: x.cfloat(), "unsupported dtype"),
    ],
)
def test_an_unusable_tensor_is_named_in_one_line(add, device, x, y, spoil, message):
    with pytest.raises(tilejit.Error, match=rf"argument 0 \('x'\).*{message}") as raised:
        add(device)(spoil(x), y, 1)
    assert "\n" not in str(raised.value)
    assert not y.any()


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["gpu"])
class TestOnTheGPU:
    @either_path
    @pytest.mark.parametrize("explicit", [False, True])
    def test_a_launch_waits_its_turn_on_the_stream(self, add, x, y, explicit, kind):
        kernel, stream = add("gpu"), torch.cuda.Stream()
        arguments = x.as_subclass(kind), y.as_subclass(kind), 1
        kernel(*arguments)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(100_000_000)
            x.fill_(7)
            if not explicit:
                kernel(*arguments)
        if explicit:
            kernel(*arguments, stream=stream)
        torch.cuda.synchronize()
        assert (y == 8).all()

    def test_a_graph_replays_a_product(self, examples, place):
        a, b, c = (torch.ones(256, 256, dtype=torch.bfloat16, device=place) for _ in range(3))
        gemm, graph = tilejit.load(examples / "gemm.mlir").kernel(), torch.cuda.CUDAGraph()
        gemm(a, b, c)
        with torch.cuda.graph(graph):
            gemm(a, b, c)
        a.fill_(2)
        graph.replay()
        assert (c == 512).all()

    @pytest.mark.parametrize("is_captured", [False, True])
    def test_overlapping_launches_see_what_came_before(self, examples, place, is_captured):
        gemm, add = (tilejit.load(examples / f"{name}.mlir").kernel() for name in ("gemm", "add"))
        x, y, z = (torch.zeros(512, 512, dtype=torch.bfloat16, device=place) for _ in range(3))
        shift = torch.eye(512, dtype=torch.bfloat16, device=place).roll(1, 1)
        step = torch.eye(512, dtype=torch.bfloat16, device=place)

        def chain():
            x.zero_()
            for _ in range(100):
                gemm(x, shift, y)
                add(y.view(-1), step.view(-1), z.view(-1))
                gemm(z, shift, x)
            y.copy_(x)
            gemm(y, shift, x)

        chain()
        if is_captured:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                chain()
            graph.replay()
        assert (x == sum(step.roll(2 * turn + 2, 1) for turn in range(100))).all()

    def test_memory_must_suit_the_device(self, add, x, y):
        with pytest.raises(tilejit.Error, match="memory"):
            add("gpu")(x.cpu(), y, 1)
        with pytest.raises(tilejit.Error, match="memory"):
            add("interp")(x, y, 1)
