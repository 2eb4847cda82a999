"""Names and formats stay text, in the PTX, in an explanation and in a drawing."""

import os
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import tilejit

TEXTS = {
    "quotes": b'a"; trap; //\\',
    "lines": b"one\n.entry two()\r\n",
    "comment": b"*/ /* $0 $$ ${0}",
    "percent": b"%s %n %d 100% %%",
    "markup": b"<script>&amp;]]></text>",
    "unicode": "größe 矩阵 \ufffe".encode(),
    "bytes": b"\xff\xc3\x01\x1b[2J",
    "digit": b"0",
    "register": b"%tid",
    "callee": b"vprintf",
    "long": b"x" * 5000,
}
each_text = pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)


def literal(text):
    return '"' + "".join(f"\\{byte:02X}" for byte in text) + '"'


def program(text):
    """Has `text` as a kernel's name, a file's name, a format and a message."""
    doubled = text.replace(b"{", b"{{").replace(b"}", b"}}")
    return tilejit.parse(f"""
      tile.kernel @{literal(text)}(%n: i32, %holds: i1) {{
        tile.print {literal(doubled + b"{}" + doubled)}, %n : i32
        tile.assert %holds, {literal(text)} : i1 loc({literal(text)}:77:1)
      }}""")


@each_text
@pytest.mark.parametrize("device", ["interp", "sim"])
def test_the_exact_text_is_printed_and_reported(text, device, capfdbinary):
    kernel = program(text).kernel(device=device)
    kernel(-5, True, grid=[1])
    assert capfdbinary.readouterr().out == text + b"-5" + text + b"\n"
    with pytest.raises(tilejit.Error) as error:
        kernel(0, False, grid=[1])
    shown = text.decode(errors="backslashreplace")
    assert f"{shown}:77" in str(error.value)
    assert shown.rstrip() in str(error.value).split(":77")[1]


@each_text
def test_a_kernel_is_found_by_the_name_that_its_program_gives(text):
    (name,) = program(text).kernel_names
    assert name.encode(errors="surrogateescape") == text
    assert program(text).kernel(name).name == name


@each_text
def test_ptxas_accepts_the_code(text, tmp_path):
    if not os.environ.get("TILEJIT_PTXAS"):
        pytest.skip("needs ptxas, in TILEJIT_PTXAS")
    ptx = program(text).kernel(target="sm_80").compile().text
    assert len(re.findall(r"^(\.visible )?\.entry", ptx, re.MULTILINE)) == 1
    (tmp_path / "kernel.ptx").write_text(ptx)
    command = [os.environ["TILEJIT_PTXAS"], "-arch=sm_80", "kernel.ptx"]
    subprocess.run(command, cwd=tmp_path, check=True)


@each_text
def test_an_explanation_and_a_drawing_show_a_name_as_text(text):
    kernel = program(text).kernel(target="sm_80")
    title = kernel.compile(format="explanation").text.split("\n")[0]
    assert title.isprintable()
    assert title.endswith(" for sm_80")
    assert not (text.isascii() and text.decode().isprintable()) or text.decode() in title
    drawing = ElementTree.fromstring(kernel.compile(format="drawing").text)
    assert drawing.find("{*}text").text == title


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_tile_run_reads_what_numpy_writes(version, dtype, order, tile_run, tmp_path):
    values = np.arange(24).reshape(2, 3, 4)
    path = tmp_path / "größe ; $x.npy"
    with path.open("wb") as file:
        np.lib.format.write_array(file, values.astype(dtype, order=order), version)
    source = """
      tile.kernel @show(%x: !tile.view<?x?x?xf32>) {
        %zero = arith.constant 0 : index
        %t = tile.load %x[%zero, %zero, %zero] : !tile.view<?x?x?xf32> -> tensor<2x3x4xf32>
        tile.print "{}", %t : tensor<2x3x4xf32>
      }"""
    saved = tmp_path / "saved.npy"
    command = [tile_run, "-", "--device=interp", "--grid=1", f"--save=0={saved}", "--", path]
    shown = subprocess.run(command, input=source, text=True, capture_output=True, check=True)
    assert shown.stdout == f"{np.arange(24).reshape(2, 3, 4).tolist()}\n"
    assert (np.load(saved) == values).all()
