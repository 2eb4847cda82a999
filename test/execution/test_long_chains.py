"""Scalars at the end of long chains of operations, which no analysis may choke on."""

import numpy as np
import pytest

from arrays import ints, operands, poison
from harness import assert_same, product, run
from programs import LOAD_B, MMA, STORE, kernel, loop

pytestmark = pytest.mark.targets("sm_90a")


def test_an_offset_that_is_doubled_many_times(device):
    doublings = "\n".join(f"%v{i + 1} = arith.addi %v{i}, %v{i} : index" for i in range(50))
    source = f"""
      tile.kernel @test(%y: !tile.view<?xf32>, %n: index) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %ones = arith.constant dense<1.0> : tensor<32xf32>
        scf.for %v0 = %c0 to %n step %c1 {{
          {doublings}
          tile.store %ones, %y[%v50] : tensor<32xf32> -> !tile.view<?xf32>
        }}
      }}"""
    assert_same(run(device, source, poison("f32", 32), 2, grid=[1])[0], np.ones(32))


def test_a_view_that_is_too_deep_for_the_launch_loads_without_a_tensor_map(device):
    steps = [
        f"%e{i + 1} = arith.{'ori' if i % 2 else 'xori'} %e{i}, %z : index" for i in range(1100)
    ]
    source = kernel(
        "%e0 = arith.addi %m, %z : index",
        *steps,
        "%view = tile.make_view %p extents [%e1100, %bk] strides [%bk, %c1] : !In",
        loop("%a_tile = tile.load %view[%row, %kk] : !In -> !A", LOAD_B, MMA),
        STORE,
        more="%p: !tile.ptr<bf16>, %z: index",
    )
    (a, b, c), rows = operands(64, 64, 32, out="f32"), ints("bf16", 64, 32, seed=7, strides=(32, 1))
    assert_same(run(device, source, a, b, c, rows, 0)[2], product(rows.wide, b.wide))
