// RUN: tile-opt %s --tile-select-mma --tile-form-block-loop --tile-specialize-warps \
// RUN:   --tile-assign-layouts --tile-fit-stages --tile-legalize-accumulator-store \
// RUN:   --tile-overlap-products --tile-align-smem-stages --tile-allocate-smem \
// RUN:   --tile-derive-barrier-counts --tile-insert-fences --tile-take-turns \
// RUN:   --tile-verify-schedule --verify-diagnostics | FileCheck %s

!View = !tile.view<?x64xf16, strides = [64, 1]>
!Tall = tensor<128x64xf16>
!Square = tensor<64x64xf16>
!Sum = tensor<128x64xf32>
#aligned = #tile.facts<divisor = 16, disjoint>

// CHECK-LABEL: @chain
// CHECK: role "compute"
// CHECK: tile_gpu.read
// CHECK: tile_gpu.release %a.slots
// CHECK: scf.if
// CHECK: tile_gpu.mma
// CHECK-NOT: tile_gpu.mma
// CHECK: scf.for {{.*}} iter_args
// CHECK: tile_gpu.wait %b.slots
// CHECK: tile_gpu.take_turn
// CHECK-NEXT: %[[FIRST:.*]] = tile_gpu.mma
// CHECK: tile_gpu.wait %c.slots
// CHECK: %[[LATE:.*]] = tile_gpu.mma
// CHECK-NEXT: tile_gpu.pass_turn
// CHECK-NEXT: tile_gpu.await %[[FIRST]] keep 1
// CHECK-NEXT: tile_gpu.release %b.slots
// CHECK-NEXT: math.absf
// CHECK-NEXT: tile_gpu.await %[[LATE]] :
// CHECK-NEXT: tile_gpu.release %c.slots
// CHECK-NEXT: math.exp2
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: arith.negf
// CHECK: scf.yield
// CHECK: tile_gpu.wait %c.slots
// CHECK: tile_gpu.mma
// CHECK: } else {
// CHECK: role "load"
// CHECK: scf.if
// CHECK: tile_gpu.tma_load %b
// CHECK: %[[LAST:.*]] = scf.for %[[NOW:.*]] = {{.*}} iter_args(%[[BEFORE:.*]] = %c0)
// CHECK: tile_gpu.tma_load %b[%[[NOW]],
// CHECK: tile_gpu.tma_load %c[%[[BEFORE]],
// CHECK: scf.yield %[[NOW]]
// CHECK: tile_gpu.tma_load %c[%[[LAST]],
tile.kernel @chain(%a: !View {tile.facts = #aligned}, %b: !View {tile.facts = #aligned},
                   %c: !View {tile.facts = #aligned}, %n: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<turns = 1>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %x = tile.load %a[%c0, %c0] : !View -> !Tall
  %total = scf.for %i = %c0 to %n step %c64 iter_args(%sum = %zeros) -> !Sum {
    %y = tile.load %b[%i, %c0] : !View -> !Square
    %first = tile.mma %x, %y, %zeros : !Tall, !Square -> !Sum
    %sizes = math.absf %first : !Sum
    %powers = math.exp2 %sizes : !Sum
    %p = arith.truncf %powers : !Sum to !Tall
    %z = tile.load %c[%i, %c0] : !View -> !Square
    %turned = arith.negf %sum : !Sum
    %next = tile.mma %p, %z, %turned : !Tall, !Square -> !Sum
    scf.yield %next : !Sum
  }
  %result = arith.truncf %total : !Sum to !Tall
  tile.store %result, %a[%c0, %c0] : !Tall -> !View
}

// The next trip's first product needs this trip's last.
// CHECK-LABEL: @recurrence
// CHECK-NOT: keep
// CHECK-NOT: take_turn
tile.kernel @recurrence(%a: !View {tile.facts = #aligned}, %b: !View {tile.facts = #aligned},
                        %c: !View {tile.facts = #aligned}, %n: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !Sum
  %total = scf.for %i = %c0 to %n step %c64 iter_args(%sum = %ones) -> !Sum {
    %x = arith.truncf %sum : !Sum to !Tall
    %y = tile.load %b[%i, %c0] : !View -> !Square
    %first = tile.mma %x, %y, %ones : !Tall, !Square -> !Sum
    %p = arith.truncf %first : !Sum to !Tall
    %z = tile.load %c[%i, %c0] : !View -> !Square
    %next = tile.mma %p, %z, %sum : !Tall, !Square -> !Sum
    scf.yield %next : !Sum
  }
  %result = arith.truncf %total : !Sum to !Tall
  tile.store %result, %a[%c0, %c0] : !Tall -> !View
}

// CHECK-LABEL: @one_slot_for_both
// CHECK-NOT: keep
tile.kernel @one_slot_for_both(%a: !View {tile.facts = #aligned},
                               %b: !View {tile.facts = #aligned}, %n: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %x = tile.load %a[%c0, %c0] : !View -> !Tall
  %total = scf.for %i = %c0 to %n step %c64 iter_args(%sum = %zeros) -> !Sum {
    %y = tile.load %b[%i, %c0] : !View -> !Square
    %first = tile.mma %x, %y, %zeros : !Tall, !Square -> !Sum
    %p = arith.truncf %first : !Sum to !Tall
    // expected-remark @+1 {{this product does not overlap the next trip, because its right operand is not a load that runs ahead for it alone}}
    %next = tile.mma %p, %y, %sum : !Tall, !Square -> !Sum
    scf.yield %next : !Sum
  }
  %result = arith.truncf %total : !Sum to !Tall
  tile.store %result, %a[%c0, %c0] : !Tall -> !View
}

// CHECK-LABEL: @too_many_registers
// CHECK-NOT: keep
tile.kernel @too_many_registers(%a: !View {tile.facts = #aligned},
                                %b: !View {tile.facts = #aligned},
                                %c: !View {tile.facts = #aligned}, %n: index) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %wide_zeros = arith.constant dense<0.0> : tensor<128x256xf32>
  %x = tile.load %a[%c0, %c0] : !View -> !Tall
  %total = scf.for %i = %c0 to %n step %c256 iter_args(%sum = %zeros) -> !Sum {
    %y = tile.load %b[%i, %c0] : !View -> tensor<256x64xf16>
    %turned = tile.transpose %y [1, 0] : tensor<256x64xf16> -> tensor<64x256xf16>
    %first = tile.mma %x, %turned, %wide_zeros : !Tall, tensor<64x256xf16> -> tensor<128x256xf32>
    %p = arith.truncf %first : tensor<128x256xf32> to tensor<128x256xf16>
    %z = tile.load %c[%i, %c0] : !View -> tensor<256x64xf16>
    // expected-remark-re @+1 {{does not overlap the next trip, because that would take {{[0-9]+}} registers, and a thread has}}
    %next = tile.mma %p, %z, %sum : tensor<128x256xf16>, tensor<256x64xf16> -> !Sum
    scf.yield %next : !Sum
  }
  %result = arith.truncf %total : !Sum to !Tall
  tile.store %result, %a[%c0, %c0] : !Tall -> !View
}

// CHECK-LABEL: @scores_are_stored
// CHECK-NOT: keep
// CHECK: tile_gpu.tma_store
// CHECK-NOT: keep
tile.kernel @scores_are_stored(%a: !View {tile.facts = #aligned},
                               %b: !View {tile.facts = #aligned},
                               %c: !View {tile.facts = #aligned},
                               %d: !View {tile.facts = #aligned}, %n: index) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %x = tile.load %a[%c0, %c0] : !View -> !Tall
  %total = scf.for %i = %c0 to %n step %c128 iter_args(%sum = %zeros) -> !Sum {
    %y = tile.load %b[%i, %c0] : !View -> !Square
    %first = tile.mma %x, %y, %zeros : !Tall, !Square -> !Sum
    %p = arith.truncf %first : !Sum to !Tall
    tile.store %p, %d[%i, %c0] : !Tall -> !View
    %z = tile.load %c[%i, %c0] : !View -> !Square
    // expected-remark @+1 {{does not overlap the next trip, because its loop stores a tile by TMA}}
    %next = tile.mma %p, %z, %sum : !Tall, !Square -> !Sum
    scf.yield %next : !Sum
  }
  %result = arith.truncf %total : !Sum to !Tall
  tile.store %result, %a[%c0, %c0] : !Tall -> !View
}
