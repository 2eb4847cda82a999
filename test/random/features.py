"""What a full run must reach: every operation and type of the language, and every fast path."""

import re
from pathlib import Path

from ir import ELEMENTS, NARROW

DOCS = Path(__file__).parent.parent.parent / "docs"
SCHEDULE = ["stages", "warps", "split_m", "split_n", "persistent", "group_m", "tensor_maps"]
SCHEDULE += ["launch_control", "occupancy", "teams", "multicast", "split_k"]
SCHEDULE += ["overlap", "turns", "balance", "mask_loops"]

IN_PTX = {
    "wgmma, A in shared memory": r"wgmma\.mma_async\S+\s+\{[^}]*\},\s*%",
    "wgmma, A in registers": r"wgmma\.mma_async\S+\s+\{[^}]*\},\s*\{",
    **{
        f"mma.sync on {operand}": rf"mma\.sync\S+\.{operand}\.{operand}\."
        for operand in ("f16", "bf16", "tf32", "s8", "f64")
    },
    "wgmma on FP8": r"wgmma\.mma_async\S+\.e[45]m[32]\.e[45]m[32]",
    "mma.sync on FP8, FP6 or FP4": r"mma\.sync\S+kind::f8f6f4",
    "mma.sync with block scales": r"mma\.sync\S+block_scale",
    "narrowing by cvt": r"cvt\.r[nzp]\.satfinite\.u?e\dm\dx2",
    "tcgen05.mma": r"tcgen05\.mma",
    "tcgen05.mma by two blocks": r"tcgen05\.mma\.cta_group::2",
    "tcgen05.mma with block scales": r"tcgen05\.mma\S+block_scale",
    "cluster launch control": r"try_cancel",
    "TMA load": r"cp\.async\.bulk\.tensor\.\dd\.shared::",
    "TMA multicast": r"bytes\.multicast::cluster",
    "TMA store": r"cp\.async\.bulk\.tensor\.\dd\.global\.",
    "cp.async": r"cp\.async\.c[ag]\.",
    "ldmatrix": r"ldmatrix\S+\.x\d\.shared",
    "ldmatrix, transposed": r"ldmatrix\S+\.trans",
    "stmatrix": r"stmatrix",
    "vector load": r"ld\.global\S*\.v[24]",
    "vector store": r"st\.global\S*\.v[24]",
    "reduction by shuffles": r"shfl\.sync\.bfly",
    "register trading": r"setmaxnreg",
}
IN_TILE_GPU = {
    "FMA product": r'tile_gpu\.mma "fma"',
    "bundled mma.sync": r'tile_gpu\.mma "mma\.sync\.x4"',
    "plain copy": r"tile_gpu\.copy %",
    "gathering copy": r"tile_gpu\.copy async \S+ runs",
    "teams": r"tile_gpu\.hand_over",
    "sum over a cluster": r"tile_gpu\.cluster_sum",
    "ring of stages": r"tile_gpu\.channel \S+ depth [2-9]",
    "pipelined loop": r"tile_gpu\.drain keep [1-9]",
    "overlapped products": r"tile_gpu\.await \S+ keep 1",
    "turns": r"tile_gpu\.take_turn",
    "skipped mask": r"= scf\.if .*\n\s*scf\.yield .*\n\s*\} else \{[^}]*tile\.iota",
    "register rename": r"tile_gpu\.rename",
    "shuffled layout": r"tile_gpu\.shuffle",
    "persistent blocks": r"persistent = 1",
    "reduction across warps": r"tile_gpu\.combine +\(.* via ",
    "scan across warps": r"tile_gpu\.combine scan .* via ",
    "free reshape": r"tile\.reshape",
    "free slice": r"tile\.slice",
    # A read of a whole buffer that changes the shape, and one that does not.
    "exchanged reshape": r"tile_gpu\.read %\w+ : \S+<((?:\d+x)+)[a-z].*-> tensor<(?!\1[a-z])",
    "exchanged layout": r"tile_gpu\.read %exchange\w* : \S+<((?:\d+x)+)[a-z].*-> tensor<\1[a-z]",
}
IN_REMARKS = {
    "tiles in chunks": "are computed in chunks",
    "product split along K": "are split along K",
    "spill to a workspace": "goes through global memory",
}
PATHS = [*IN_PTX, *IN_TILE_GPU, *IN_REMARKS, *(f"forced {name}" for name in SCHEDULE)]


def was_split(lowered):
    return any(text in remark for text in IN_REMARKS.values() for remark in lowered.remarks)


def fast_paths(lowered, ptx, settings):
    texts = [(IN_PTX, ptx), (IN_TILE_GPU, lowered.text), (IN_REMARKS, "\n".join(lowered.remarks))]
    found = {name for table, text in texts for name in table if re.search(table[name], text)}
    return frozenset(found | {name.replace("schedule.", "forced ") for name in settings})


def chosen_schedule(lowered):
    fields = re.findall(r"(\w+) = (\d+)", re.search(r"#tile_gpu\.schedule<(.*?)>", lowered)[1])
    return {f"schedule.{name}": int(value) for name, value in fields}


def language():
    """The operations and types, as the manual lists them: a new one is missed until generated."""
    reference = (DOCS / "reference" / "tile-dialect.md").read_text()
    ops = re.findall(r"^### `(tile\.\w+)`", reference, re.MULTILINE)
    manual = (DOCS / "language.md").read_text()
    for dialect, row in re.findall(r"^\| `(arith|math)`, [^|]*\|(.*)\|$", manual, re.MULTILINE):
        ops += [f"{dialect}.{name}" for name in re.findall(r"`(\w+)`", row)]
    ops += ["scf.for", "scf.if", "scf.while"]
    return [*ops, *ELEMENTS, *NARROW, *(f"rank {n}" for n in range(5))]


def used_in(source):
    tiles = re.findall(r"tensor<((?:[\d?]+x)*)(\w+)", source)
    ops = re.findall(r"(?<![!#])\b(?:tile|arith|math|scf)\.\w+", source)
    return {*ops, *(f"rank {shape.count('x')}" for shape, _ in tiles), *(e for _, e in tiles)}
