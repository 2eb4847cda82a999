"""Exports cuTile Python kernels as Tile IR without a GPU, and runs what is imported from it."""

import io
import os
import zlib
from pathlib import Path

import cuda.tile as ct
import ml_dtypes
import numpy as np
from cuda.tile import compilation

import tilejit

VERSIONS = ["13.1", "13.2", "13.3", "13.4"]
bfloat16 = ml_dtypes.bfloat16


def aligned(values, dtype=None):
    """A copy that starts at a multiple of 16 bytes, as a GPU's allocations do."""
    values = np.asarray(values, dtype)
    memory = np.zeros(values.nbytes + 16, np.uint8)
    start = -memory.ctypes.data % 16
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def zeros(shape, dtype=np.float32):
    return aligned(np.zeros(shape, dtype))


def integers(shape, dtype=np.float32, low=-4, high=5, seed=0):
    """Small integers, whose sums are exact in any order."""
    return aligned(np.random.default_rng(seed).integers(low, high, shape), dtype)


class Constant:
    """An argument for a parameter that is a `ct.Constant`."""

    def __init__(self, value):
        self.value = value


class ArrayList:
    """A list of arrays, as the launcher's table. On the CPU, other arguments must cover them."""

    def __init__(self, *arrays):
        self.arrays = arrays
        self.table = aligned([[a.ctypes.data, *flatten([a])[1:]] for a in arrays], np.int64)


def _constrain(argument):
    """Specializes on what cuTile's own launcher does."""
    if isinstance(argument, Constant):
        return compilation.ConstantConstraint(argument.value)
    if isinstance(argument, ArrayList):
        item = compilation.ArrayConstraint(
            getattr(ct, argument.arrays[0].dtype.name),
            argument.arrays[0].ndim,
            index_dtype=ct.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
            base_addr_divisible_by=4,
        )
        return compilation.ListConstraint(item, alias_groups=(), elements_may_alias=True)
    if not isinstance(argument, np.ndarray):
        return compilation.ScalarConstraint(ct.int32 if isinstance(argument, int) else ct.float32)
    size = argument.itemsize
    return compilation.ArrayConstraint(
        getattr(ct, "bool_" if argument.dtype == bool else argument.dtype.name),
        argument.ndim,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=[1 if stride == size else None for stride in argument.strides],
        stride_divisible_by=[16 // size if stride % 16 == 0 else 1 for stride in argument.strides],
        shape_divisible_by=[16 if extent % 16 == 0 else 1 for extent in argument.shape],
        base_addr_divisible_by=16 if argument.ctypes.data % 16 == 0 else 1,
    )


def export(kernel, *arguments, version=VERSIONS[-1]):
    signature = compilation.KernelSignature(
        [_constrain(argument) for argument in arguments],
        compilation.CallingConvention.cutile_python_v1(),
        symbol="kernel",
    )
    file = io.BytesIO()
    compilation.export_kernel(
        kernel,
        [signature],
        file,
        output_format="tileir_bytecode",
        gpu_code="sm_100",
        bytecode_version=version,
    )
    bytecode = file.getvalue()
    if folder := os.environ.get("TILEJIT_KEEP_EXPORTS"):
        Path(folder, f"{zlib.crc32(bytecode):08x}").write_bytes(bytecode)
    return bytecode


def flatten(arguments):
    """An array is passed as a pointer, its extents and its strides."""
    flat = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            strides = [stride // argument.itemsize for stride in argument.strides]
            flat += [argument, *argument.shape, *strides]
        elif isinstance(argument, ArrayList):
            flat += [argument.table, len(argument.table)]
        elif not isinstance(argument, Constant):
            flat.append(argument)
    return flat


def launch(device, kernel, *arguments, grid=(1,), version=VERSIONS[-1]):
    """Runs on "interp", or in the simulator for a target, whose PTX it then returns."""
    program = tilejit.parse(export(kernel, *arguments, version=version))
    flat = flatten(arguments)
    if device == "interp":
        program.kernel(device="interp")(*flat, grid=grid)
        return None
    simulated = program.kernel(device="sim", target=device)
    simulated(*flat, grid=grid)
    return simulated.compile_for(*flat).text
