"""Launches a case on one device, and returns all that the kernel wrote and printed."""

import contextlib
import ctypes
import dataclasses
import os
import tempfile

from case import Scalar, aligned_copy
from ir import is_float


class ManagedTensor(ctypes.Structure):
    """DLManagedTensor of dlpack.h."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class Exported:
    """A view of host or GPU memory. PyTorch cannot make one with negative strides."""

    def __init__(self, view, element, size, address, on_gpu):
        dimensions = ctypes.c_int64 * len(view.shape)
        self.tensor = ManagedTensor(
            data=address + view.offset * size,
            device=(2 if on_gpu else 1, 0),
            rank=len(view.shape),
            code={"i1": 6, "bf16": 4}.get(element, 2 if is_float(element) else 0),
            bits=8 * size,
            lanes=1,
            shape=dimensions(*view.shape),
            strides=dimensions(*view.strides),
        )

    def __dlpack_device__(self):
        return tuple(self.tensor.device)

    def __dlpack__(self, **_):
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", None)


@dataclasses.dataclass
class Results:
    buffers: dict
    printed: list  # Sorted, since blocks print in any order.


@contextlib.contextmanager
def captured_lines():
    """Collects the process's standard output, to which the driver and the library write."""
    lines, saved = [], os.dup(1)
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), 1)
        try:
            yield lines
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(saved, 1)
            os.close(saved)
        file.seek(0)
        lines += file.read().decode(errors="backslashreplace").splitlines()


class Arguments:
    """A copy of a case's buffers on a device, and the kernel's arguments within them."""

    def __init__(self, case, contents, on_gpu=False):
        self.case, self.contents, self.on_gpu = case, contents, on_gpu
        if on_gpu:
            import torch

            self.copies = {n: torch.from_numpy(x.view("u1")).cuda() for n, x in contents.items()}
        else:
            self.copies = {name: aligned_copy(x) for name, x in contents.items()}
        self.values = [self._export(argument) for argument in case.arguments]

    def _export(self, argument):
        if not argument.buffer:
            return argument.number
        name, copy = argument.buffer, self.copies[argument.buffer]
        address = copy.data_ptr() if self.on_gpu else copy.ctypes.data
        element, size = self.case.buffers[name].element, self.contents[name].itemsize
        if isinstance(argument, Scalar):
            return address + argument.number * size
        return Exported(argument, element, size, address, self.on_gpu)

    def launch(self, kernel):
        with captured_lines() as lines:
            kernel(*self.values, grid=self.case.grid)
            buffers = self._download() if self.on_gpu else self.copies
        return Results(buffers, sorted(lines))

    def _download(self):
        import torch

        # This also makes the driver write what the kernel printed.
        torch.cuda.synchronize()
        return {n: x.cpu().numpy().view(self.contents[n].dtype) for n, x in self.copies.items()}
