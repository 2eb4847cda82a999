"""What the importer keeps of a file, and what it says of a bad one."""

import inspect
import random
import re
import subprocess

import cuda.tile as ct
import numpy as np
import pytest

import tilejit
from exporting import export, zeros

HEADER = b"\x7fTileIR\0\x0d\x04\0\0"
RETURN, YIELD = bytes([92, 0, 0]), bytes([109, 0, 0])


@ct.kernel
def accumulate(x, y, out):
    total = ct.zeros((16,), ct.float32)
    for i in range(ct.num_tiles(x, 0, 16)):
        if i != 3:
            total += ct.cumsum(ct.load(x, i, 16), 0)
    ct.store(out, 0, total + ct.gather(y, ct.arange(16, dtype=ct.int32)))
    ct.store(out, 1, ct.load(out, 0, 16))


@pytest.fixture(scope="module")
def bytecode():
    return export(accumulate, zeros(64), zeros(16), zeros(32))


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def section(identifier, payload):
    return bytes([identifier]) + number(len(payload)) + payload


def table(*items):
    starts = np.cumsum([0, *map(len, items[:-1])]).astype("<u4")
    return number(len(items)).ljust(4, b"\xcb") + starts.tobytes() + b"".join(items)


def file_with(body):
    """One kernel, whose parameter is an i1."""
    types = table(b"\0", bytes([13, 0, 0]), bytes([16, 1, 1, 0]))
    function = bytes([1, 0, 2, 2, 0]) + number(len(body)) + body
    return HEADER + section(2, function) + section(5, types) + section(1, table(b"k")) + b"\0"


def nested_branches(depth):
    """Each has a first arm of two operations, and a second that only yields."""
    opening, closing = bytes([50, 0, 0, 2, 1, 0, 2]), YIELD + bytes([1, 0, 1]) + YIELD
    return file_with(opening * depth + bytes([4, 1, 0, 0]) + closing * depth + RETURN)


def error_of(data):
    with pytest.raises(tilejit.Error) as caught:
        tilejit.parse(data, "k.tileirbc")
    return str(caught.value)


def test_the_tools_take_bytecode_and_keep_facts_and_order(bytecode, tile_run, tmp_path):
    path = tmp_path / "k.tileirbc"
    path.write_bytes(bytecode)

    def run(tool, *arguments):
        command = [tile_run.with_name(tool), path, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    text = run("tile-opt")
    assert text.count("!tile.ptr<f32> {tile.facts = #tile.facts<divisor = 16>}") == 3
    assert "divisible_by 16" in text
    accesses = re.findall(r"tile\.(?:load|gather|store) .*", text)
    classes = [re.findall(r"order_class\((\d+)\)", line) for line in accesses]
    assert classes == [[], ["1"], ["2"], ["2"], ["2"]]
    assert ".entry kernel" in run("tile-compile", "--target", "sm_90a")
    arrays = ["ones:f32:64", "64", "1", "ones:f32:16", "16", "1", "zeros:f32:32", "32", "1"]
    run(
        "tile-run", "--device", "sim", "--target", "sm_90a", "--grid", "1", "--check", "--", *arrays
    )


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(i for i, line in enumerate(lines) if text in line)


def test_a_refusal_names_the_line_and_its_caller():
    def show(x):
        ct.printf("%1000d", x.shape[0])

    def kernel(x):
        show(x)

    message = error_of(export(ct.kernel(kernel), zeros(4)))
    assert re.search(rf"test_reading.py:{line_of(show, 'printf')}:\d+: error: .*'1000d'", message)
    assert f"test_reading.py:{line_of(kernel, 'show(x)')}:" in message


@pytest.mark.parametrize("version", [(13, 0), (13, 5), (14, 1)])
def test_other_versions_are_named(bytecode, version):
    message = error_of(bytecode[:8] + bytes(version) + bytecode[10:])
    assert "version {}.{} is not supported; write 13.1 to 13.4".format(*version) in message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (file_with(number(999)), "at byte 20: opcode 999 is unknown"),
        (file_with(bytes([4, 1, 0, 7])), "at byte 23: value 7 is not among the 1"),
        (file_with(bytes([4, 9, 0, 0])), "at byte 21: type 9 is not among the 3"),
        (file_with(bytes([92]) + number(2**60)), f"at byte 21: a count of {2**60} does not fit"),
        (file_with(b"\xff" * 11), "at byte 20: a number has more than 64 bits"),
        (file_with(bytes([4, 0, 0, 0]) + RETURN), "'andi' at byte 20: it is ill-formed"),
        (file_with(YIELD), "'yield' at byte 20: it is ill-formed"),
        (file_with(bytes([86, 1, 0]) + RETURN), "'ptr_to_int' at byte 20: the tile language has"),
        (HEADER + section(1, number(2**31)) + b"\0", f"at byte 14: a count of {2**31}"),
        (HEADER + section(5, table(bytes([12, 0, 0]))) + b"\0", "type 0 is not among the 0"),
        (HEADER + section(9, b"") + b"\0", "at byte 12: section 9 is unknown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_corrupt_files_give_the_offset(data, message):
    assert message in error_of(data)


def test_nesting_is_bounded():
    assert tilejit.parse(nested_branches(64)).kernel(device="interp").name == "k"
    for depth in (65, 100_000):
        assert "deeper than the limit" in error_of(nested_branches(depth))


def test_every_truncation_gives_an_offset(bytecode):
    for size in range(8, len(bytecode), 7):
        offset = re.search(r"k.tileirbc: error: .* at byte (\d+)", error_of(bytecode[:size]))
        assert int(offset[1]) <= size


def test_changed_bytes_give_a_kernel_or_an_error(bytecode):
    generator, refused = random.Random(0), []
    for _ in range(400):
        changed = bytearray(bytecode)
        changed[generator.randrange(12, 600)] = generator.randrange(128)
        try:
            tilejit.parse(bytes(changed))
        except tilejit.Error as error:
            refused.append(str(error))
    assert len(refused) > 200
    assert all("error: " in message for message in refused)
