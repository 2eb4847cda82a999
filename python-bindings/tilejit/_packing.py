"""Converts between arrays of ml_dtypes, with one value in each byte, and packed bytes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ._core import Error

if TYPE_CHECKING:
    from numpy import uint8
    from numpy.typing import DTypeLike, NDArray

PACKED_BITS = {"float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6, "int4": 4, "uint4": 4}


def _get_bits(name: str) -> int:
    if name not in PACKED_BITS:
        raise Error(f"{name} is not a packed type; those are {', '.join(PACKED_BITS)}")
    return PACKED_BITS[name]


def _get_dtype_name(array: object) -> str:
    import numpy as np

    if not isinstance(array, np.ndarray):
        advice = "; use numpy.frombuffer" if isinstance(array, bytes | bytearray) else ""
        raise Error(f"expected a NumPy array, but got a {type(array).__name__}{advice}")
    return str(array.dtype.name)


def _regroup(array: NDArray[uint8], axis: int, bits: int, new_bits: int) -> NDArray[uint8]:
    """Reads the low `bits` of each byte along `axis` as one string, and cuts that anew."""
    import numpy as np

    if axis not in range(-array.ndim, array.ndim):
        raise Error(f"an array of rank {array.ndim} has no axis {axis!r}")
    rows = np.moveaxis(array, axis, -1)
    *outer, extent = rows.shape
    if extent * bits % new_bits:
        group = math.lcm(bits, new_bits) // bits
        raise Error(f"axis {axis} has extent {extent}, which is not a multiple of {group}")
    string = np.unpackbits(rows[..., None], axis=-1, count=bits, bitorder="little")
    pieces = string.reshape(*outer, extent * bits // new_bits, new_bits)
    joined = np.packbits(pieces, axis=-1, bitorder="little")[..., 0]
    return np.moveaxis(np.ascontiguousarray(joined), -1, axis)


def pack(array: NDArray[Any], axis: int = -1) -> NDArray[uint8]:
    """The bytes of a NumPy array of a 4- or 6-bit type, packed and contiguous along `axis`."""
    bits = _get_bits(_get_dtype_name(array))
    return _regroup(array.view("uint8"), axis, bits, 8)


def unpack(packed: NDArray[Any], dtype: DTypeLike, axis: int = -1) -> NDArray[Any]:
    """The inverse of `pack`."""
    import numpy as np

    if _get_dtype_name(packed) not in ("int8", "uint8"):
        raise Error(f"packed bytes are uint8 or int8, but got {packed.dtype.name}")
    try:
        bits = _get_bits(np.dtype(dtype).name)
    except TypeError:
        raise Error(
            f"{dtype!r} is no NumPy type; use one of ml_dtypes: {', '.join(PACKED_BITS)}"
        ) from None
    return _regroup(packed.view("uint8"), axis, 8, bits).view(dtype)
