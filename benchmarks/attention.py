"""Suite `attention`: forward attention in bf16, by examples/attention.mlir.

A case is BATCHxHEADSxLENGTHxSIZE, where HEADS may be 32/8 for grouped heads, and then `:causal`
if it is. Its peers are PyTorch's attention with cuDNN and with the flash kernel.

A further word names another example, whose peer `torch` is what PyTorch chooses by itself:

    window     1024 keys back; PyTorch gets a mask     backward   the three gradients
    packed     lengths from 1/2 to 3/2 of LENGTH       fp8        e4m3; PyTorch runs bf16
    decode     one query, and pages of 128 keys; PyTorch gets a dense cache
"""

import dataclasses
import functools
import importlib.util
import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import tilejit
from measure import EXAMPLES, Case, CaseError, Request, Tensors

BACKENDS = {"cudnn": SDPBackend.CUDNN_ATTENTION, "flash": SDPBackend.FLASH_ATTENTION}
PEERS = [*BACKENDS, "torch"]
CASES = [
    *(
        f"{32768 // length}x16x{length}x{size}{mask}"
        for size, length, mask in itertools.product((64, 128), (2048, 8192), ("", ":causal"))
    ),
    "4x32/8x8192x128:causal",
    "4x16x8192x128:causal:window",
    "16x16x2048x128:causal:packed",
    "4x16x8192x128:fp8",
    "64x32/8x4096x128:decode",
    "4x16x8192x128:backward",
    "4x16x8192x128:causal:backward",
]
CASE_PATTERN = re.compile(
    r"([1-9]\d*)x([1-9]\d*)(?:/([1-9]\d*))?x([1-9]\d*)x([1-9]\d*)(:causal)?"
    r"(?::(window|packed|fp8|decode|backward))?"
)
RATE = "TFLOP/s"

WINDOW = 1024
PAGE = 128

# The examples import their helpers. At the end of the path, they hide no suite.
sys.path.append(str(EXAMPLES / "python"))


@dataclasses.dataclass(frozen=True)
class Problem:
    batch: int
    heads: int
    kv_heads: int
    length: int
    size: int
    causal: bool

    @property
    def scale(self) -> float:
        return float(self.size**-0.5)

    @property
    def work(self) -> float:
        pairs = self.length**2 / (2 if self.causal else 1)
        return 4 * self.batch * self.heads * pairs * self.size / 1e12

    def make_tensors(self) -> Tensors:
        counts = self.heads, self.kv_heads, self.kv_heads, self.heads
        return tuple(_normal(self.batch, count, self.length, self.size) for count in counts)


def _normal(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, dtype=torch.bfloat16, device="cuda")


@functools.cache
def _import_example(name: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / "python" / f"{name}.py")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _specialize(
    function: Any, request: Request, *arguments: object, **keywords: object
) -> tilejit.Kernel:
    kernel: tilejit.Kernel = function.specialize(
        *arguments, settings=request.settings, target=request.target, **keywords
    )
    return kernel


def _attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, **options: Any) -> torch.Tensor:
    return scaled_dot_product_attention(q, k, v, enable_gqa=q.shape[1] != k.shape[1], **options)


def _exact(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, **options: Any) -> torch.Tensor:
    """In f32, with the heads that share one of K at a time, since the scores are large."""
    result = torch.empty_like(q, dtype=torch.float32)
    group = q.shape[1] // k.shape[1]
    with sdpa_kernel(SDPBackend.MATH):
        for batch, head in itertools.product(range(q.shape[0]), range(k.shape[1])):
            own = slice(batch, batch + 1), slice(head * group, (head + 1) * group)
            shared = own[0], slice(head, head + 1)
            result[own] = _attend(q[own].float(), k[shared].float(), v[shared].float(), **options)
    return result


def _forward(problem: Problem, request: Request) -> Case:
    def peer(backend: SDPBackend, *tensors: torch.Tensor) -> torch.Tensor:
        with sdpa_kernel(backend):
            return _attend(*tensors[:3], is_causal=problem.causal)

    return Case(
        request.load("attention", {"D": problem.size}),
        {n: functools.partial(peer, b) for n, b in BACKENDS.items() if n in request.peers},
        problem.make_tensors,
        lambda q, k, v, o: _exact(q, k, v, is_causal=problem.causal),
        problem.work,
        (problem.scale, problem.causal),
    )


def _window(problem: Problem, request: Request) -> Case:
    seen = torch.ones(problem.length, problem.length, dtype=torch.bool, device="cuda")
    seen = (seen.tril() if problem.causal else seen).triu(1 - WINDOW)
    keywords = {"causal": problem.causal, "window": WINDOW, "D": problem.size}
    function = _import_example("attention").attention
    return Case(
        _specialize(function, request, *problem.make_tensors(), problem.scale, **keywords),
        {"torch": lambda q, k, v, o: _attend(q, k, v, attn_mask=seen)},
        problem.make_tensors,
        lambda q, k, v, o: _exact(q, k, v, attn_mask=seen),
        4 * problem.batch * problem.heads * int(seen.sum()) * problem.size / 1e12,
        (problem.scale,),
    )


def _fp8(problem: Problem, request: Request) -> Case:
    def make_tensors() -> Tensors:
        *inputs, o = problem.make_tensors()
        q, k, v = (x.to(torch.float8_e4m3fn) for x in inputs)
        # The tensor cores take FP8 only along the axis that they sum over.
        return q, k, v.mT.contiguous().mT, o.to(q.dtype)

    wide = problem.make_tensors()[:3]
    function = _import_example("attention").attention
    keywords = {"causal": problem.causal, "D": problem.size}
    return Case(
        _specialize(function, request, *make_tensors(), problem.scale, **keywords),
        {},
        make_tensors,
        lambda q, k, v, o: _exact(q, k, v, is_causal=problem.causal),
        problem.work,
        (problem.scale,),
        yardsticks={"torch": lambda *_: _attend(*wide, is_causal=problem.causal)},
    )


def _packed(problem: Problem, request: Request) -> Case:
    if not problem.causal:
        raise CaseError("the example for packed sequences is causal; add :causal")
    lengths = torch.randint(problem.length // 2, problem.length * 3 // 2 + 1, (problem.batch,))
    starts = [0, *itertools.accumulate(lengths.tolist())]
    scalars = problem.scale, int(lengths.max())

    def make_tensors() -> Tensors:
        counts = problem.heads, problem.kv_heads, problem.kv_heads, problem.heads
        *inputs, o = (_normal(count, starts[-1], problem.size) for count in counts)
        return *inputs, torch.tensor(starts, dtype=torch.int32, device="cuda"), o

    def reference(*tensors: torch.Tensor) -> torch.Tensor:
        parts = (x[None].split(lengths.tolist(), 2) for x in tensors[:3])
        return torch.cat([_exact(*own, is_causal=True) for own in zip(*parts, strict=True)], 2)[0]

    def peer(*tensors: torch.Tensor) -> torch.Tensor:
        """The operator behind PyTorch's attention on jagged tensors."""
        inputs = (x.transpose(0, 1) for x in tensors[:3])
        bounds = tensors[3], tensors[3], scalars[1], scalars[1]
        results = torch.ops.aten._flash_attention_forward(*inputs, *bounds, 0.0, True, False)
        return results[0].transpose(0, 1)

    function = _import_example("attention_ragged").packed_attention
    return Case(
        _specialize(function, request, *make_tensors(), *scalars, D=problem.size),
        {"torch": peer},
        make_tensors,
        reference,
        2 * problem.heads * int(lengths.square().sum()) * problem.size / 1e12,
        scalars,
    )


def _decode(problem: Problem, request: Request) -> Case:
    batch, kv_heads, size = problem.batch, problem.kv_heads, problem.size
    count = -(-problem.length // PAGE)

    def make_tensors() -> Tensors:
        q, o = (_normal(batch, kv_heads, problem.heads // kv_heads, size) for _ in range(2))
        k, v = (_normal(batch * count, kv_heads, PAGE, size) for _ in range(2))
        pages = torch.randperm(batch * count, device="cuda").int().view(batch, count)
        return q, k, v, pages, pages.new_full((batch,), problem.length), o

    @functools.cache
    def unpage(cache: torch.Tensor, pages: torch.Tensor) -> torch.Tensor:
        return cache[pages].transpose(1, 2).flatten(2, 3)[:, :, : problem.length].contiguous()

    def on_dense(attend: Callable[..., torch.Tensor], *tensors: torch.Tensor) -> torch.Tensor:
        q, k, v, pages, _, _ = tensors
        queries = q.view(batch, problem.heads, 1, size)
        return attend(queries, unpage(k, pages), unpage(v, pages)).view(q.shape)

    function = _import_example("attention_ragged").paged_decode
    return Case(
        _specialize(function, request, *make_tensors(), problem.scale, PAGE=PAGE, D=size),
        {"torch": functools.partial(on_dense, _attend)},
        make_tensors,
        functools.partial(on_dense, _exact),
        4 * batch * problem.heads * problem.length * size / 1e12,
        (problem.scale,),
    )


def _backward(problem: Problem, request: Request) -> Case:
    """Checks dK, which needs both kernels."""
    if problem.heads != problem.kv_heads:
        raise CaseError("the backward example has no grouped heads")
    example = _import_example("attention_backward")
    keywords = {"causal": problem.causal, "D": problem.size}
    outputs, graphs, query_gradients = {}, {}, {}

    def make_tensors() -> Tensors:
        q, k, v, do = problem.make_tensors()
        outputs[q], query_gradients[q], dv, dk = problem.make_tensors()
        levels, drifts = (torch.empty(q.shape[:3], device="cuda") for _ in range(2))
        example.forward(q, k, v, outputs[q], levels, problem.scale, **keywords)
        leaves = [x.detach().requires_grad_() for x in (q, k, v)]
        graphs[q] = _attend(*leaves, is_causal=problem.causal), leaves
        return q, k, v, do, levels, drifts, dv, dk

    def peer(*tensors: torch.Tensor) -> torch.Tensor:
        return torch.autograd.grad(*graphs[tensors[0]], tensors[3], retain_graph=True)[1]

    def reference(*tensors: torch.Tensor) -> torch.Tensor:
        result = torch.empty_like(tensors[1], dtype=torch.float32)
        for place in itertools.product(range(problem.batch), range(problem.heads)):
            q, k, v, do = (x[place][None, None].float() for x in tensors[:4])
            o = _exact(q, k.requires_grad_(), v, is_causal=problem.causal)
            result[place] = torch.autograd.grad(o, k, do)[0][0, 0]
        return result

    class BothKernels(Case):
        def launch_ours(self, *tensors: torch.Tensor) -> None:
            q = tensors[0]
            arguments = *tensors[:3], outputs[q], *tensors[3:6], query_gradients[q], problem.scale
            example.backward_queries(*arguments, **keywords)
            super().launch_ours(*tensors)

    return BothKernels(
        _specialize(example.backward_keys, request, *make_tensors(), problem.scale, **keywords),
        {"torch": peer},
        make_tensors,
        reference,
        2.5 * problem.work,
        (problem.scale,),
    )


VARIANTS: dict[str | None, Callable[[Problem, Request], Case]] = {
    None: _forward,
    "window": _window,
    "packed": _packed,
    "fp8": _fp8,
    "decode": _decode,
    "backward": _backward,
}


def prepare(case: re.Match[str], request: Request) -> Case:
    batch, heads, kv_heads, length, size = (int(text or case[2]) for text in case.groups()[:5])
    if heads % kv_heads != 0:
        raise CaseError(f"{heads} heads of Q are no multiple of the {kv_heads} of K and V")
    torch.manual_seed(0)
    problem = Problem(batch, heads, kv_heads, length, size, causal=bool(case[6]))
    return VARIANTS[case[7]](problem, request)
