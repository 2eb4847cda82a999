// RUN: tile-opt %s --tile-skip-masks | FileCheck %s

!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
!Sum = tensor<64x64xf32>
!Places = tensor<64x64xi32>
!Mask = tensor<64x64xi1>

// CHECK-LABEL: @masks
tile.kernel @masks(%n: i32, %limit: i32, %other: f32) {
  %b = tile_gpu.alloc "b" : !Buffer
  tile_gpu.role "compute" warps 4 {
    %others = tile.splat %other : !Sum
    %limits = tile.splat %limit : !Places
    %x = tile_gpu.mma "wgmma" split 1, 1 (%b, %b, %others) : !Buffer, !Buffer, !Sum
    // CHECK: scf.for %[[I:.*]] = %n
    scf.for %i = %n to %n step %n : i32 {
      // CHECK: %[[HIGH:.*]] = arith.addi %[[I]], %c63
      // CHECK-NEXT: %[[PASSES:.*]] = arith.cmpi slt, %[[HIGH]], %limit
      // CHECK: %[[NO_WRAP:.*]] = arith.cmpi sle, %[[I]],
      // CHECK-NEXT: %[[ALL:.*]] = arith.andi %[[PASSES]], %[[NO_WRAP]]
      // CHECK-NEXT: scf.if %[[ALL]]
      // CHECK-NEXT: scf.yield
      // CHECK-NEXT: } else {
      // CHECK: tile.iota 1
      // CHECK: arith.cmpi slt
      // CHECK-NEXT: arith.select
      %firsts = tile.splat %i : !Places
      %across = tile.iota 1 : !Places
      %places = arith.addi %firsts, %across : !Places
      %inside = arith.cmpi slt, %places, %limits : !Places
      %tail = arith.select %inside, %x, %others : !Mask, !Sum
    }

    // A mask that names the exceptions must be false throughout.
    // CHECK: scf.for %[[I:.*]] = %n
    scf.for %i = %n to %n step %n : i32 {
      // CHECK: arith.cmpi uge, %[[I]], %c63
      // CHECK: scf.if
      %bounds = tile.splat %i : !Places
      %down = tile.iota 0 : !Places
      %outside = arith.cmpi ugt, %down, %bounds : !Places
      %inverted = arith.select %outside, %others, %x : !Mask, !Sum
    }

    // Nothing bounds a remainder here, nor a tile's values.
    // CHECK: scf.for
    // CHECK-NOT: scf.if
    scf.for %i = %n to %n step %n : i32 {
      %down = tile.iota 0 : !Places
      %rests = arith.remsi %down, %limits : !Places
      %some = arith.cmpi slt, %rests, %limits : !Places
      %above = arith.cmpi slt, %down, %limits : !Places
      %both = arith.andi %some, %above : !Mask
      %striped = arith.select %both, %x, %others : !Mask, !Sum
      %positive = arith.cmpf ogt, %x, %others : !Sum
      %clipped = arith.select %positive, %x, %others : !Mask, !Sum
    }
  }
}
