"""Turns a seed into a valid program, with its arguments, target and schedule."""

import re

# These, and what they import, register the rules.
import chains  # noqa: F401
import products  # noqa: F401
import quantized  # noqa: F401
import reductions  # noqa: F401
import reports  # noqa: F401
from accesses import load, output
from case import Case, View
from draft import Counter, Draft, Edits
from ir import size_of

TARGETS = {"sm_80": 2, "sm_86": 1, "sm_89": 1, "sm_90a": 5, "sm_120a": 1.5, "sm_121a": 1.5}
TARGETS |= {"sm_100a": 2, "sm_103a": 1.5}
# A Hopper card runs the PTX of these.
GPU_TARGETS = {target: TARGETS[target] for target in ("sm_80", "sm_86", "sm_89", "sm_90a")}
# The most elements in a tile. The last is more than a block's registers hold.
SIZES = {64: 15, 512: 35, 2048: 35, 8192: 11, 32768: 3, 2**18: 1}


class Generator(Draft):
    def plain_value(self, shape, element, limit):
        if shape is None and element != "tf32":
            return self.parameter(1 if limit != 0 else 0, element)
        return load(self, shape, element, limit)

    def observe(self, value):
        output(self, value)

    def shape(self):
        if self.max_elements < max(SIZES):
            return super().shape()
        return self.choice([(2**17,), (100003,), (512, 512), (257, 300), (3, 40000), (5, 64, 257)])

    def choose_grid(self):
        """Returns the grid, unless the kernel states it."""
        grid = [1]
        if self.quirk("blocks", 0.7):
            grids = [[2], [3], [5], [1, 3], [2, 2], [3, 2], [2, 1, 2], [2, 3, 2], [7]]
            grid = self.choice(
                [g for g in grids if size_of(g) * self.max_elements <= 2**16] or [[2]]
            )

        linear = self.constant(0)
        for axis, size in reversed(list(enumerate(grid))):
            if size > 1:
                id = self.emit(f"tile.block_id {axis}", None, "index")
                count = self.emit(f"tile.block_count {axis}", None, "index")
                if self.block_ids:
                    linear = self.apply("arith.addi", self.apply("arith.muli", linear, count), id)
                else:
                    linear = id
                self.block_ids.append(Counter(id, size - 1))
        self.linear_id = Counter(linear, size_of(grid) - 1)
        self.scope.counters += self.block_ids

        if self.quirk("nothing", 0.005):
            grid[-1] = 0
        if not self.quirk("grid", 0.6):
            return grid
        sizes = [self.with_constant("arith.ceildivsi", self.number(8 * n - 3), 8) for n in grid]
        self.define([], f"tile.grid {', '.join(map(str, sizes))}", has_effect=True)
        return None

    def choose_schedule(self):
        fields = {
            "stages": [1, 2, 2, 3, 4, 5],
            "warps": [1, 2, 4, 4, 8, 8, 12, 16],
            "split_m": [1, 2, 2, 3, 4],
            "split_n": [1, 2, 2, 4],
            "persistent": [0, 1, 1],
            "group_m": [0, 1, 2, 3],
            "tensor_maps": [0, 0, 1],
            "overlap": [0, 1],
            "turns": [0, 1],
            "balance": [0, 1, 1],
            "mask_loops": [0, 1],
        }
        if self.target not in GPU_TARGETS:
            fields["launch_control"] = [0, 1, 1, 1]
        fields |= {"occupancy": [2, 2, 3, 4], "teams": [2]}
        if self.target == "sm_90a":
            fields |= {"multicast": [1, 2, 3], "split_k": [2, 3, 4]}
        is_forced = self.chance(0.5)
        values = {name: self.choice(options) for name, options in fields.items()}
        return {f"schedule.{n}": v for n, v in values.items() if is_forced and self.quirk(n, 0.35)}

    def name_extent(self, body):
        """Writes one extent as the kernel's constant N."""

        def rewrite(match):
            extents = ["N" if n == str(self.named_extent) else n for n in match[1].split("x")[:-1]]
            if "N" not in extents:
                return match[0]
            shape = "".join("?x" if n == "N" else f"{n}x" for n in extents)
            return f"tensor<{shape}{match[2]}, #tile.shape<{', '.join(extents)}>>"

        constant = f"arith.constant {self.named_extent} : index"
        body = body.replace(constant, "tile.constant N : index")
        return re.sub(r"tensor<((?:\d+x)+)(\w+)>", rewrite, body)

    def generate(self, targets):
        self.target, simulator_seed = self.choice(targets), self.random.getrandbits(31)
        self.max_elements = self.choice(SIZES)
        self.untidiness = self.choice([0.1, 0.5, 1.2])
        is_large = self.max_elements > 8192
        statements = 1 if is_large else self.choice({1: 4, 2: 3, 3: 1.5, 4: 0.5})
        self.node.fuel = self.choice({2: 3, 3: 1} if is_large else {2: 2, 3: 4, 4: 3, 5: 0.7})
        with self.child():
            settings = self.choose_schedule()
        with self.child():
            if self.quirk("named", 0.15):
                self.named_extent = self.choice([3, 8, 16, 32, 64])
        with self.child():
            grid = self.choose_grid()
        for _ in range(statements):
            self.statement()

        used = set()
        body = "".join(f"  {line}\n" for line in self.scope.render(used))
        # On the CPU, an address must lie inside an argument.
        used |= {memory.name for memory in self.memories if memory.address in used}
        parameters = [entry for name, entry in self.parameters.items() if name in used]
        header = "tile.kernel @random(" + ",".join(f"\n    {text}" for text, _ in parameters) + ")"
        # These operations would need it divided in other types.
        divides = rf"tile\.(mma_scaled|pack|unpack) .*[<x]{self.named_extent}x"
        if self.named_extent and not re.search(divides, body):
            header += f" constants(N = [{self.named_extent}])"
            body = self.name_extent(body)
        arguments = [argument for _, argument in parameters]
        live = {argument.buffer for argument in arguments if isinstance(argument, View)}
        buffers = {m.view.buffer: m.buffer for m in self.memories if m.view.buffer in live}
        source = f"{header} {{\n{body}}}\n"
        return Case(source, buffers, arguments, grid, self.target, settings, simulator_seed)


def generate(seed, targets=TARGETS, edits=None):
    return Generator(seed, edits or Edits()).generate(targets)
