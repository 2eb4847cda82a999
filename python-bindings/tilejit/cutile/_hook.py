"""Takes the place of `cuda.tile.kernel._compile`, which the launcher calls on a cache miss.

That method is private and has changed between releases, so only known ones are accepted.
"""

import contextlib
import functools
import importlib.metadata
import json
import re
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._core import Error
from .._kernel import parse
from ._tensor_maps import Program, TensorMap, UnsupportedError, describe_tensor_map

VERSIONS = ("1.6", "1.7", "1.8", "1.9")
# The launchers of later releases build none.
VERSION_WITH_TENSOR_MAPS = "1.6"
BYTECODE_VERSION = "13.4"

_front_end_lock = threading.RLock()


class Code(NamedTuple):
    """What `_compile` returns. The driver takes PTX wherever it takes a cubin."""

    image: bytes
    entry: str
    shared_bytes: Program
    tensor_maps: list[TensorMap] | tuple[()]


def check_version() -> str:
    """Returns the major and minor version of the installed cuda-tile."""
    advice = f"the supported versions are {', '.join(VERSIONS)}"
    try:
        installed = importlib.metadata.version("cuda-tile")
    except importlib.metadata.PackageNotFoundError:
        raise Error(f"the package cuda-tile is not installed; {advice}") from None
    version = ".".join(installed.split(".")[:2])
    if version not in VERSIONS:
        raise Error(f"cuda-tile {installed} is installed, but {advice}")
    return version


@functools.cache
def builds_tensor_maps() -> bool:
    return check_version() == VERSION_WITH_TENSOR_MAPS


def compile_bytecode(bytecode: bytes, name: str, target: str, use_tensor_maps: bool) -> Code:
    settings = {"launcher.foreign": 1, "schedule.tensor_maps": int(use_tensor_maps)}
    kernel = parse(bytecode, name).kernel(target=target, settings=settings)
    record = json.loads(kernel.compile(format="launch-record").text)
    types = [parameter.type for parameter in kernel.parameters]
    try:
        maps = [describe_tensor_map(recipe, types) for recipe in record["tensorMaps"]]
    except UnsupportedError:
        return compile_bytecode(bytecode, name, target, use_tensor_maps=False)
    return Code(
        kernel.compile().text.encode(),
        record["entry"],
        Program(["Const"], [record["sharedBytes"]]),
        maps if builds_tensor_maps() else (),
    )


@contextlib.contextmanager
def _keeping_loops_whole() -> Iterator[None]:
    """The front end cuts a loop in two where a branch turns, as at the mask of causal attention.

    Each part would get its own ring of buffers, and no product would overlap the next trip.
    """
    module: Any = importlib.import_module("cuda.tile._compile")
    with _front_end_lock:
        split_loops, module.split_loops = module.split_loops, lambda _: None
        try:
            yield
        finally:
            module.split_loops = split_loops


@_keeping_loops_whole()
def export_bytecode(kernel: Any, signature: Any, context: Any) -> bytes:
    from cuda.tile._compile import compile_tile, parse_bytecode_version

    # Given no target, the front end lets narrow types through for every GPU.
    result = compile_tile(
        kernel._annotated_function,
        (signature,),
        None,
        kernel._compiler_options,
        context,
        bytecode_version=parse_bytecode_version(BYTECODE_VERSION),
        return_bytecode=True,
        return_cubin=False,
    )
    return bytes(result.bytecode)


def _as_cutile_error(error: Error, name: str, target: str) -> Exception:
    from cuda.tile._exception import FunctionDesc, Loc, TileCompilerExecutionError

    message, place = str(error), Loc.unknown()
    if located := re.match(r"(.+):(\d+):(\d+): error: (.*)", message):
        # cuTile quotes the source line itself, and cannot print a place that has no function.
        file, line, column, message = located[1], int(located[2]), int(located[3]), located[4]
        place = Loc(line, column, file, function=FunctionDesc(name, file, line, column))
    converted: Exception = TileCompilerExecutionError(
        1, message, place, f"--gpu-name {target}", "TileJIT"
    )
    return converted


def compile_kernel(
    kernel: Any, signature: Any, context: Any, capability: tuple[int, int] | None = None
) -> Code:
    from cuda.tile._cext import get_compute_capability, get_driver_version

    major, minor = capability or get_compute_capability()
    name, target = kernel._pyfunc.__name__, f"sm_{major}{minor}"
    bytecode = export_bytecode(kernel, signature, context)
    use_tensor_maps = builds_tensor_maps() and not hasattr(kernel, "_tilejit_is_general")
    # These drivers encode small maps wrongly, and this launcher does not correct them.
    if major >= 10 and get_driver_version() <= (13, 1):
        use_tensor_maps = False
    try:
        return compile_bytecode(bytecode, name, target, use_tensor_maps)
    except Error as error:
        raise _as_cutile_error(error, name, target) from None


def _with_general_variant(launch: Any) -> Any:
    """The launcher picks code before it knows whether tensor maps can describe the arrays.

    If they cannot, it raises before it has queued anything, and a twin without maps runs instead.
    """

    @functools.wraps(launch)
    def launch_either(stream: Any, grid: Any, kernel: Any, arguments: Any, /, **more: Any) -> Any:
        try:
            return launch(stream, grid, kernel, arguments, **more)
        except (OverflowError, RuntimeError, ValueError) as error:
            if "tensor map: " not in str(error):
                raise
        if not hasattr(kernel, "_tilejit_general"):
            twin = kernel.replace_hints()
            twin._tilejit_is_general = True
            kernel._tilejit_general = twin
        return launch(stream, grid, kernel._tilejit_general, arguments, **more)

    return launch_either


def install() -> None:
    # As an attribute of `cuda`, the module does not exist until its import has ended.
    module: Any = importlib.import_module("cuda.tile")
    if module.kernel._compile is compile_kernel:
        return
    module.kernel._compile = compile_kernel
    if builds_tensor_maps():
        module.launch = _with_general_variant(module.launch)
