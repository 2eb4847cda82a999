"""A program with everything that its launch needs, and the file that holds both."""

import dataclasses
import json
import shlex

import ml_dtypes
import numpy as np

from ir import is_float

# An i1 is a byte, so that it can hold other true values than 1.
DTYPES = {
    "i1": np.uint8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "f32": np.float32,
    "f64": np.float64,
}
# In elements, so a multiple of 256 bytes.
MARGIN = 256


def reach(shape, strides):
    """The lowest and the highest offset of an element from the first."""
    ends = [max(extent - 1, 0) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(min(end, 0) for end in ends), sum(max(end, 0) for end in ends)


def aligned_copy(array):
    raw = np.empty(array.nbytes + 256, np.uint8)
    copy = raw[-raw.ctypes.data % 256 :][: array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


@dataclasses.dataclass
class Scalar:
    number: float
    # If this is set, the number counts elements of that buffer, and the kernel gets the address.
    buffer: str = ""


@dataclasses.dataclass
class View:
    """An argument that is part of a buffer. Counts are in elements."""

    buffer: str
    shape: list
    strides: list
    offset: int

    def of(self, elements):
        size = elements.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, elements.dtype, elements, self.offset * size, strides)


@dataclasses.dataclass
class Buffer:
    """An array with canaries around it and between its rows, and how to compare it."""

    element: str
    shape: list
    strides: list
    offset: int
    seed: int
    bound: int | None = None  # Of the first contents; see `ir.Value`.
    loose: bool = False
    ulps: int = 0
    # For bytes that hold chosen codes: those codes, their width, and the packed axis.
    codes: list | None = None

    @property
    def view(self):
        return View("", self.shape, self.strides, self.offset)

    def contents(self):
        size = self.offset + reach(self.shape, self.strides)[1] + 1 + MARGIN
        elements = np.empty(size, DTYPES[self.element])
        # NaN in every float type, so that reading a canary spoils the result.
        elements.view(np.uint8)[:] = 0xFF if is_float(self.element) else 0xC3
        with np.errstate(all="ignore"):
            values = self._values(np.random.default_rng(self.seed))
            self.view.of(elements)[...] = np.asarray(values).astype(elements.dtype)
        return elements

    def _packed(self, random, codes, width, axis):
        rows = [*self.shape[:axis], *self.shape[axis + 1 :]]
        chosen = random.choice(codes, [*rows, self.shape[axis] * 8 // width, 1]).astype(np.uint8)
        bits = np.unpackbits(chosen, axis=-1, count=width, bitorder="little")
        packed = np.packbits(bits.reshape(*rows, self.shape[axis] * 8), axis=-1, bitorder="little")
        return np.moveaxis(packed, -1, axis)

    def _values(self, random):
        if self.element == "i1":
            return random.choice([0, 0, 0, 0, 1, 1, 2, 128], self.shape)
        if self.codes:
            return self._packed(random, *self.codes)
        if self.bound is not None:
            return random.integers(-self.bound, self.bound, self.shape, endpoint=True)
        if is_float(self.element):
            info = ml_dtypes.finfo(DTYPES[self.element])
            usual = random.normal(0, 3, self.shape)
            edges = [0, -0.0, 0.5, -2.5, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal]
            edges = np.array(edges, np.float64)
        else:
            info = np.iinfo(DTYPES[self.element])
            usual = random.integers(info.min, info.max, self.shape, endpoint=True)
            edges = [0, 1, -1, info.min, info.max]
        is_edge = random.random(self.shape) < 0.03
        return np.where(is_edge, random.choice(edges, self.shape), usual)


@dataclasses.dataclass
class Case:
    source: str
    buffers: dict
    arguments: list
    grid: list | None  # None if the kernel has its own.
    target: str
    settings: dict
    simulator_seed: int

    def dump(self, comment=""):
        """An MLIR file, whose comments hold the launch."""
        launch = {name: getattr(self, name) for name in ("target", "settings", "grid")}
        records = [("launch", {**launch, "simulator_seed": self.simulator_seed})]
        records += [("buffer", {"name": name, **vars(b)}) for name, b in self.buffers.items()]
        records += [(type(a).__name__.lower(), vars(a)) for a in self.arguments]
        lines = [f"// {line}".rstrip() for line in comment.splitlines()]
        lines += ["// With other values and no overlap:", f"//   {self.command()}", "", self.source]
        return "\n".join(lines + [f"//! {kind} {json.dumps(r)}" for kind, r in records]) + "\n"

    @staticmethod
    def load(text):
        buffers, arguments, launch = {}, [], {}
        for line in text.splitlines():
            if not line.startswith("//! "):
                continue
            _, kind, record = line.split(" ", 2)
            record = json.loads(record)
            if kind == "launch":
                launch = record
            elif kind == "buffer":
                name = record.pop("name")
                buffers[name] = Buffer(**record)
            else:
                arguments.append({"scalar": Scalar, "view": View}[kind](**record))
        return Case(text, buffers, arguments, **launch)

    def command(self):
        """The nearest `tile-run` command line, for use in a debugger."""
        words = ["tile-run", "FILE", "--device", "sim", "--check", "--target", self.target]
        words += [f"--set={name}={value}" for name, value in self.settings.items()]
        words += ["--grid", ",".join(map(str, self.grid))] if self.grid else []
        return shlex.join([*words, "--", *map(self._describe, self.arguments)])

    def _describe(self, argument):
        if isinstance(argument, Scalar):
            return str(argument.number)
        shape, strides = ("x".join(map(str, x)) for x in (argument.shape, argument.strides))
        layout = f":strides={strides}" if strides else ""
        layout += f":offset={argument.offset % 16}" if argument.offset % 16 else ""
        return f"ints:{self.buffers[argument.buffer].element}:{shape}{layout}"
