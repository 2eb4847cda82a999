"""Arrays of the types of ml_dtypes, and packed bytes."""

import ml_dtypes
import numpy as np
import pytest

import tilejit

BYTE_TYPES = {"f8E4M3FN": "float8_e4m3fn", "f8E5M2": "float8_e5m2", "f8E8M0FNU": "float8_e8m0fnu"}
PACKED_FLOATS = {
    "f4E2M1FN": "float4_e2m1fn",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
}


def widen(element, strides="?, 1"):
    view, tile = f"!tile.view<?x?x{element}, strides = [{strides}]>", f"tensor<8x16x{element}>"
    source = f"""
      tile.kernel @widen(%x: {view}, %y: !tile.view<?x?xf32>) {{
        %zero = arith.constant 0 : index
        %narrow = tile.load %x[%zero, %zero] : {view} -> {tile}
        %wide = arith.extf %narrow : {tile} to tensor<8x16xf32>
        tile.store %wide, %y[%zero, %zero] : tensor<8x16xf32> -> !tile.view<?x?xf32>
      }}"""
    return tilejit.parse(source).kernel(device="interp")


def codes(name, limit):
    return (np.arange(8 * 12, dtype=np.uint8).reshape(8, 12) % limit).view(getattr(ml_dtypes, name))


@pytest.mark.parametrize(("element", "name"), BYTE_TYPES.items())
def test_floats_of_8_bits_are_passed_as_they_are(element, name):
    x, y = codes(name, 96), np.zeros((8, 12), np.float32)
    widen(element)(x, y, grid=[1])
    assert (y == x.astype(np.float32)).all()


def test_one_float_of_8_bits_is_not_taken_for_another():
    with pytest.raises(tilejit.Error, match=r"\('x'\).* f8E5M2, but the kernel takes f8E4M3FN"):
        widen("f8E4M3FN")(codes("float8_e5m2", 96), np.zeros((8, 12), np.float32), grid=[1])


@pytest.mark.parametrize(("axis", "strides"), [(0, "1, ?"), (1, "?, 1")])
@pytest.mark.parametrize(("element", "name"), PACKED_FLOATS.items())
def test_a_kernel_reads_what_pack_makes(element, name, axis, strides):
    x, y = codes(name, 13 if "float4" in name else 61), np.zeros((8, 12), np.float32)
    packed = tilejit.pack(x, axis)
    widen(element, strides)(packed, y, grid=[1])
    assert (y == x.astype(np.float32)).all()
    assert tilejit.unpack(packed, x.dtype, axis).tobytes() == x.tobytes()


def test_the_low_bits_come_first():
    assert tilejit.pack(np.array([1, -2, -8, 7], ml_dtypes.int4)).tolist() == [0xE1, 0x78]
    assert tilejit.unpack(np.uint8([0xE1]), ml_dtypes.int4).tolist() == [1, -2]
    sixes = np.uint8([0x01, 0x02, 0x03, 0x3F]).view(ml_dtypes.float6_e2m3fn)
    assert tilejit.pack(sixes).tolist() == [0x81, 0x30, 0xFC]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: widen("f4E2M1FN")(x, x, grid=[1]), r"0 \('x'\).* not stored packed.*\.pack"),
        (lambda x: tilejit.pack(x[:, :3]), "extent 3, which is not a multiple of 2"),
        (lambda x: tilejit.pack(x, 2), "rank 2 has no axis 2"),
        (lambda x: tilejit.pack(np.zeros(4, np.float32)), "float32 is not a packed type"),
        (lambda x: tilejit.pack([1, 2]), "expected a NumPy array, but got a list"),
        (lambda x: tilejit.unpack(b"ab", x.dtype), "use numpy.frombuffer"),
        (lambda x: tilejit.unpack(np.uint8([1]), tilejit.language.e2m1), "e2m1 is no NumPy type"),
        (lambda x: tilejit.unpack(x, x.dtype), "packed bytes are uint8 or int8"),
        (lambda x: tilejit.unpack(np.uint8([1, 2]), "float6_e2m3fn"), "not a multiple of 3"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(tilejit.Error, match=message):
        mistake(codes("float4_e2m1fn", 16))
