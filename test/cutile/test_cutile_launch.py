"""cuTile's own launcher starts our code: on the stand-in driver, which simulates it, or a GPU."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tilejit
from tilejit.cutile import _hook, tileiras_path

pytest.importorskip("cuda.tile")

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
STAND_IN = Path(os.environ.get("TILEJIT_BUILD", ROOT / "build")) / "test" / "stand-in-driver"
PROGRAMS = HERE / "cutile_programs.py"
KERNELS = ["grid", "matmul", "persistent_matmul", "layer_norm", "attention"]
HOOKED = "-m", "tilejit.cutile"
GPU = pytest.param(None, id="gpu", marks=pytest.mark.gpu)


@pytest.fixture
def python(monkeypatch, tmp_path):
    """Runs Python, on a stand-in of some compute capability or else on the GPU."""
    package = Path(tilejit.__file__).resolve().parent.parent
    for folder in package, HERE, ROOT / "benchmarks", tmp_path:
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_TILE_CACHE_DIR", "off")

    def run(*arguments, capability=90, status=0):
        if capability:
            if not STAND_IN.is_dir():
                pytest.skip("needs the stand-in driver of a build")
            monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN), prepend=os.pathsep)
            monkeypatch.setenv("STAND_IN_CAPABILITY", str(capability))
        result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.mark.parametrize("capability", [80, 90, 100, 120, GPU])
def test_hook_gives_right_values(python, capability):
    output = python(*HOOKED, PROGRAMS, *KERNELS, capability=capability)
    assert "attention ok" in output
    if capability:
        has_maps = capability >= 90 and _hook.builds_tensor_maps()
        assert ("tensor maps: 0" not in output) == has_maps


def test_persistent_and_causal_kernels_keep_every_fast_path(python):
    assert "fast_paths ok" in python(PROGRAMS, "fast_paths")


def test_driver_that_misencodes_small_maps_gets_none(python, monkeypatch):
    monkeypatch.setenv("STAND_IN_VERSION", "13010")
    assert python(*HOOKED, PROGRAMS, "matmul", capability=120) == "matmul ok\ntensor maps: 0\n"


@pytest.mark.parametrize("capability", [90, GPU])
def test_arrays_that_no_tensor_map_describes(python, capability):
    assert "arrays ok" in python(*HOOKED, PROGRAMS, "indescribable_arrays", capability=capability)


@pytest.mark.gpu
def test_lists_of_arrays(python):
    assert "lists ok" in python(*HOOKED, PROGRAMS, "lists", capability=None)


@pytest.mark.parametrize("capability", [80, 90, GPU])
def test_executable_gives_right_values(python, capability, monkeypatch, tmp_path):
    from cuda.tile._compile import _find_pip_tileiras

    if _find_pip_tileiras():
        pytest.skip("NVIDIA's compiler comes before PATH")
    if capability:
        # The simulator runs no cubin, so this assembler passes the PTX on.
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "ptxas").write_text('#!/bin/sh\nexec cp "$3" "$5"\n')
        (tmp_path / "bin" / "ptxas").chmod(0o755)
        monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tileiras_path().parent), prepend=os.pathsep)
    assert "attention ok" in python(PROGRAMS, *KERNELS, capability=capability)


def test_enable_reaches_this_process_and_its_children(python):
    output = python(
        "-c",
        "import cutile_programs as programs, tilejit.cutile\n"
        "tilejit.cutile.enable()\n"
        "programs.grid()\n"
        "programs.child()",
    )
    assert "grid ok" in output


def test_compiler_error_names_the_python_line(python):
    output = python(*HOOKED, PROGRAMS, "spill", status=1)
    assert "this launcher gives it none; use smaller tiles" in output
    assert re.search(r'cutile_programs.py", line \d+, col [-\d]+, in _scan_twice', output)


def test_importing_enables_nothing(python):
    code = "import tilejit.cutile, cuda.tile as ct; print(ct.kernel._compile.__module__)"
    assert python("-c", code) == "cuda.tile._execution\n"
    assert python(*HOOKED, "-c", code) == "tilejit.cutile._hook\n"


def test_other_programs_keep_their_start_up(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customized', flush=True)")
    code = "import sys; print('tilejit' in sys.modules, sys.argv[1:]); sys.exit(3)"
    output = python(*HOOKED, "-c", code, "--flag", status=3)
    assert output == "customized\n" * 2 + "False ['--flag']\n"


def test_options_that_could_drop_the_hook_are_refused(python):
    assert python(*HOOKED, "-I", PROGRAMS, status=1).startswith("usage:")


def test_unknown_version_names_the_supported_ones(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", lambda _: "1.60.0")
    with pytest.raises(tilejit.Error, match=r"1\.60\.0 is installed, but .* are 1\.6, "):
        tilejit.cutile.enable()


SUITE = """
import os
import cuda.tile as ct
import cutile_programs as programs
import pytest

@pytest.mark.parametrize("time", range(2))
def test_launch(time):
    programs.grid()

def test_front_end_alone():
    with pytest.raises(TypeError):
        ct.launch(0, (1,), programs.MATMUL, ())

def test_in_a_child():
    programs.child()

def test_crash():
    programs.grid()
    os._exit(9)

@pytest.mark.skipif(True, reason="feature requires Blackwell or newer")
def test_wrong():
    programs.grid()
    assert False
"""


def test_conformance_counts_only_cases_that_reach_the_compiler(python, tmp_path):
    (file := tmp_path / "test_suite.py").write_text(SUITE)
    output = python(HERE / "conformance.py", file, "--logs", tmp_path / "logs", status=1)
    assert output.startswith("3 of 5 cases that reach the compiler pass\n")
    assert "1  crash or hang" in output
    assert "1  wrong value or failed check" in output
