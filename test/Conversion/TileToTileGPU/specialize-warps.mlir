// RUN: tile-opt %s --tile-select-mma --tile-form-block-loop --tile-specialize-warps \
// RUN:   --verify-diagnostics | FileCheck %s

!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
!A = tensor<128x64xf16>
!B = tensor<64x64xf16>
!Sum = tensor<128x64xf32>
#two_groups = #tile_gpu.schedule<split_m = 2, split_n = 1>

// CHECK-LABEL: @operands_share_a_channel
// CHECK: %[[SLOTS:.*]] = tile_gpu.channel "x.y.slots" depth 1 elastic
// CHECK-NEXT: tile_gpu.role "compute" warps 8 registers 232
// CHECK-NOT: tile.load
// CHECK: scf.for {{.*}} iter_args
// CHECK: %[[FULL:.*]] = tile_gpu.wait %[[SLOTS]]
// CHECK-NEXT: %[[A:.*]] = tile_gpu.stage %[[X:.*]][%[[FULL]]]
// CHECK-NEXT: %[[B:.*]] = tile_gpu.stage %[[Y:.*]][%[[FULL]]]
// CHECK-NEXT: tile_gpu.mma {{.*}} (%[[A]], %[[B]],
// CHECK-NEXT: tile_gpu.release %[[SLOTS]]
// CHECK: tile.store
// CHECK: tile_gpu.role "load" warps 1 registers 40
// CHECK-NOT: iter_args
// CHECK: %[[FREE:.*]] = tile_gpu.acquire %[[SLOTS]]
// CHECK-NEXT: %[[A:.*]] = tile_gpu.stage %[[X]][%[[FREE]]]
// CHECK-NEXT: tile_gpu.tma_load %x[{{.*}}] into %[[A]]
// CHECK-NEXT: %[[B:.*]] = tile_gpu.stage %[[Y]][%[[FREE]]]
// CHECK-NEXT: tile_gpu.tma_load %y[{{.*}}] into %[[B]]
// CHECK-NEXT: tile_gpu.commit %[[SLOTS]][%[[FREE]]]
// CHECK-NEXT: }
tile.kernel @operands_share_a_channel(%x: !View {tile.facts = #rows},
    %y: !View {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #two_groups} {
  %i = arith.constant 0 : index
  %step = arith.constant 64 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %sum = scf.for %k = %i to %n step %step iter_args(%c = %zeros) -> !Sum {
    %a = tile.load %x[%i, %k] : !View -> !A
    %b = tile.load %y[%k, %i] : !View -> !B
    %d = tile.mma %a, %b, %c : !A, !B -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%i, %i] : !Sum -> !Out
}

// Only the innermost channels are elastic, and the addend is read from a slot.
// CHECK-LABEL: @outer_load_and_addend
// CHECK: %[[OUTER:.*]] = tile_gpu.channel "x.slots" depth 1{{$}}
// CHECK: %[[ADDEND:.*]] = tile_gpu.channel "z.slots" depth 1 elastic
// CHECK: tile_gpu.wait %[[OUTER]]
// CHECK: scf.for
// CHECK: tile_gpu.wait %[[ADDEND]]
// CHECK: tile_gpu.read
// CHECK-NEXT: tile_gpu.release %[[ADDEND]]
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: tile_gpu.release %[[OUTER]]
tile.kernel @outer_load_and_addend(%x: !View {tile.facts = #rows},
    %z: !View {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #two_groups} {
  %i = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %a = tile.load %x[%i, %i] : !View -> !A
  %sum = scf.for %k = %i to %n step %n iter_args(%c = %zeros) -> !Sum {
    %t = tile.load %z[%k, %i] : !View -> !B
    %b = arith.addf %t, %t : !B
    %d = tile.mma %a, %b, %c : !A, !B -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%i, %i] : !Sum -> !Out
}

// CHECK-LABEL: @lost_fast_paths
// CHECK: tile_gpu.role "load" warps 4
// CHECK: tile_gpu.copy %x{{.*}} {fill = 1.000000e+00 : f16, vector = 8 : i64}
// CHECK: tile_gpu.copy async %x{{.*}} {vector = 4 : i64}
// CHECK-NEXT: tile_gpu.await_copies
// CHECK-COUNT-2: tile_gpu.copy
tile.kernel @lost_fast_paths(%x: !View {tile.facts = #rows}, %any: !View,
    %deep: !tile.view<?x?x?x?x?x?xf16>, %out: !Out)
    attributes {tile_gpu.schedule = #two_groups} {
  %i = arith.constant 0 : index
  %four = arith.constant 4 : index
  %c = arith.constant dense<0.0> : !Sum
  // expected-remark @+1 {{the copy engine is not used, because it can only fill with zero}}
  %a = tile.load %x[%i, %i] fill(1.0 : f16) : !View -> !A
  // expected-remark @+1 {{the base, strides and offset align rows to 8 bytes, not 16}}
  %b = tile.load %x[%i, %four] : !View -> !B
  %d = tile.mma %a, %b, %c : !A, !B -> !Sum
  // expected-remark @+1 {{no axis of the tile is known to have stride 1}}
  %e = tile.load %any[%i, %i] : !View -> !A
  // expected-remark @+1 {{the view has rank 6, and the limit is 5}}
  %f = tile.load %deep[%i, %i, %i, %i, %i, %i] : !tile.view<?x?x?x?x?x?xf16> -> !B
  %g = tile.mma %e, %f, %d : !A, !B -> !Sum
  tile.store %g, %out[%i, %i] : !Sum -> !Out
}

// CHECK-LABEL: @short_k_and_no_maps
// CHECK-NOT: tma_load
tile.kernel @short_k_and_no_maps(%x: !View {tile.facts = #rows}, %out: !Out)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<tensor_maps = 0>} {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : !Sum
  // expected-remark @+1 {{the tile's K is not a multiple of the instruction's, and the padding must be zero}}
  %a = tile.load %x[%i, %i] : !View -> tensor<128x24xf16>
  %b = arith.constant dense<1.0> : tensor<24x64xf16>
  %d = tile.mma %a, %b, %c : tensor<128x24xf16>, tensor<24x64xf16> -> !Sum
  // expected-remark @+1 {{rules out tensor maps}}
  %e = tile.load %x[%i, %i] : !View -> !A
  %f = arith.constant dense<1.0> : !B
  %g = tile.mma %e, %f, %d : !A, !B -> !Sum
  tile.store %g, %out[%i, %i] : !Sum -> !Out
}

// With no channel, no role loads.
// CHECK-LABEL: @reads_its_own_store
// CHECK: tile_gpu.role "compute"
// CHECK: tile.store
// CHECK-NEXT: tile.load
// CHECK-NOT: tile_gpu.role
tile.kernel @reads_its_own_store(%x: !View {tile.facts = #rows}, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : !Sum
  %a = arith.constant dense<1.0> : !A
  // expected-note @+1 {{the store is here}}
  tile.store %a, %x[%i, %i] : !A -> !View
  // expected-remark @+1 {{this load cannot run ahead, because it may read what its block stored}}
  %b = tile.load %x[%i, %i] : !View -> !B
  %d = tile.mma %a, %b, %c : !A, !B -> !Sum
  tile.store %d, %out[%i, %i] : !Sum -> !Out
}

// CHECK-LABEL: @load_in_a_while_loop
// CHECK: scf.while
// CHECK: tile.load
// CHECK-NOT: tile_gpu.role
tile.kernel @load_in_a_while_loop(%x: !View {tile.facts = #rows}, %out: !Out, %more: i1) {
  %i = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : !Sum
  %a = arith.constant dense<1.0> : !A
  %sum = scf.while (%c = %zeros) : (!Sum) -> !Sum {
    scf.condition(%more) %c : !Sum
  } do {
  ^bb0(%c: !Sum):
    // expected-remark @+1 {{this load cannot run ahead, because it is in a while loop}}
    %b = tile.load %x[%i, %i] : !View -> !B
    %d = tile.mma %a, %b, %c : !A, !B -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%i, %i] : !Sum -> !Out
}

// The other operand still runs ahead.
// CHECK-LABEL: @offset_from_a_tile
// CHECK: tile_gpu.role "compute"
// CHECK: tile.item
// CHECK: tile.load %y
// CHECK: tile_gpu.role "load"
// CHECK-NOT: tile.item
// CHECK: tile_gpu.tma_load %x
// CHECK-NOT: %y
tile.kernel @offset_from_a_tile(%x: !View {tile.facts = #rows},
    %y: !View {tile.facts = #rows}, %table: !tile.view<i32>, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : !Sum
  %entry = tile.load %table[] : !tile.view<i32> -> tensor<i32>
  %number = tile.item %entry : tensor<i32>
  %row = arith.index_cast %number : i32 to index
  %a = tile.load %x[%i, %i] : !View -> !A
  // expected-remark @+1 {{depends on the values of a tile}}
  %b = tile.load %y[%row, %i] : !View -> !B
  %d = tile.mma %a, %b, %c : !A, !B -> !Sum
  tile.store %d, %out[%i, %i] : !Sum -> !Out
}

// The tensor cores would need a fence after an asynchronous copy; FMAs do not.
// CHECK-LABEL: @async_copy_replaces_the_engine
// CHECK: tile_gpu.copy async %x{{.*}} {vector = 2 : i64}
tile.kernel @async_copy_replaces_the_engine(%x: !View {tile.facts = #rows}, %out: !Out) {
  %i = arith.constant 0 : index
  %two = arith.constant 2 : index
  %c = arith.constant dense<0.0> : tensor<4x4xf32>
  // expected-remark @+1 {{the copy engine is not used}}
  %a = tile.load %x[%i, %two] : !View -> tensor<4x4xf16>
  %d = tile.mma %a, %a, %c : tensor<4x4xf16>, tensor<4x4xf16> -> tensor<4x4xf32>
  tile.store %d, %out[%i, %i] : tensor<4x4xf32> -> !Out
}

// CHECK-LABEL: @assertion_beside_wgmma
tile.kernel @assertion_beside_wgmma(%x: !View {tile.facts = #rows}, %out: !Out, %ok: i1) {
  %i = arith.constant 0 : index
  // expected-remark @+1 {{the kernel's products will not overlap, because this calls a function}}
  tile.assert %ok, "not ok" : i1
  %a = tile.load %x[%i, %i] : !View -> !A
  %b = tile.load %x[%i, %i] : !View -> !B
  %zeros = arith.constant dense<0.0> : !Sum
  %sum = tile.mma %a, %b, %zeros : !A, !B -> !Sum
  tile.store %sum, %out[%i, %i] : !Sum -> !Out
}
