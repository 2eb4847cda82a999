// Pointers, rank 0, tf32, workspaces, printing and assertions on each device.

// DEFINE: %{run} = tile-run %s --grid 1 --kernel
// DEFINE: %{expect} = 2>&1 | FileCheck %s --check-prefix

// The interpreter's run for --check and the CPU's timed runs print nothing.
// RUN: %{run} last --device interp --bench -- iota:f32:4x5 20 zeros:f32: %{expect}=LAST
// RUN: %{run} last --device sim --check --bench --save 0=%t.npy -- iota:f32:4x5 20 zeros:f32: \
// RUN:   %{expect}=LAST
// RUN: %on-stand-in %{run} last --check -- %t.npy 20 zeros:f32: %{expect}=LAST
// LAST: the last of 20 is [19]
// LAST-NOT: the last

// RUN: not %{run} last --device sim -- iota:f32:4x5 21 zeros:f32: %{expect}=SMALL
// RUN: %on-stand-in not %{run} last -- iota:f32:4x5 21 zeros:f32: %{expect}=SMALL
// SMALL: error: argument 0 ('x'): {{.*}} needs 84 bytes, but the buffer has 80 bytes

// RUN: not %{run} last --device interp -- iota:f32:4 0 zeros:f32: %{expect}=ASSERT
// RUN: not %{run} last --device sim -- iota:f32:4 0 zeros:f32: %{expect}=ASSERT
// RUN: %on-stand-in not %{run} last -- iota:f32:4 0 zeros:f32: 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=ASSERT,GPU
tile.kernel @last(%x: !tile.ptr<f32>, %n: index, %y: !tile.view<f32>) {
  %one = arith.constant 1 : index
  // Depends on the block, so that it is the device that asserts.
  %block = tile.block_id 0
  %has_any = arith.cmpi sgt, %n, %block : index
  // ASSERT: tile-run-language.mlir:[[@LINE+2]]:{{.*}}there is no last element
  // GPU: error: an assertion failed on the GPU
  tile.assert %has_any, "there is no last element" : i1
  %view = tile.make_view %x extents [%n] strides [%one] : !tile.view<?xf32>
  %at = arith.subi %n, %one : index
  %last = tile.load %view[%at] : !tile.view<?xf32> -> tensor<f32>
  tile.print "the last of {} is {}", %n, %last : index, tensor<f32>
  tile.store %last, %y[] : tensor<f32> -> !tile.view<f32>
}

// RUN: %{run} staged --device sim --check=exact -- random:f32:300 poison:tf32:300
// RUN: %on-stand-in %{run} staged --check=exact -- random:tf32:300 poison:f32:300
// RUN: tile-compile %s --kernel staged --target sm_80 --emit=launch-record %{expect}=RECORD
// RECORD: "workspaceBytes": 1280,
!Work = !tile.view<300xtf32, strides = [1]>
tile.kernel @staged(%x: !tile.view<?xtf32>, %y: !tile.view<?xtf32>) {
  %zero = arith.constant 0 : index
  %work = tile.workspace : !Work
  %given = tile.load %x[%zero] : !tile.view<?xtf32> -> tensor<300xtf32>
  tile.store %given, %work[%zero] : tensor<300xtf32> -> !Work
  %kept = tile.load %work[%zero] : !Work -> tensor<300xtf32>
  tile.store %kept, %y[%zero] : tensor<300xtf32> -> !tile.view<?xtf32>
}
