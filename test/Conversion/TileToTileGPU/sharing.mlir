// RUN: tile-opt %s --tile-select-mma --tile-form-block-loop --tile-specialize-warps \
// RUN:   --tile-derive-barrier-counts | FileCheck %s

!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
!Half = tensor<64x64xf16>
!Sum = tensor<64x64xf32>

// Only %y is the same for neighbours along x. A team has 4 warps, and the slot
// hears from one team of each block.
// CHECK-LABEL: @teams_and_multicast
// CHECK: tile_gpu.channel "x.y.slots" {{.*}} {empty_arrivals = 8 : i64, full_arrivals = 1 : i64}
// CHECK: tile_gpu.role "compute" warps 4 teams 2
// CHECK: %[[EXISTS:.*]] = arith.cmpi ult
// CHECK: tile_gpu.take_over via %baton
// CHECK-NEXT: scf.for
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: tile_gpu.hand_over via %baton
// CHECK-NEXT: scf.if %[[EXISTS]] {
// CHECK-NEXT: tile.store
// CHECK: tile_gpu.tma_load %x
// CHECK: tile_gpu.tma_load multicast %y
// CHECK-NEXT: tile_gpu.commit {{.*}} {bytes = 16384 : i64}
tile.kernel @teams_and_multicast(%x: !View {tile.facts = #rows},
    %y: !View {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<teams = 2, multicast = 1>} {
  %c0 = arith.constant 0 : index
  %step = arith.constant 64 : index
  %id = tile.block_id 0
  %row = arith.muli %id, %step : index
  %zeros = arith.constant dense<0.0> : !Sum
  %sum = scf.for %k = %c0 to %n step %step iter_args(%c = %zeros) -> !Sum {
    %a = tile.load %x[%row, %k] : !View -> !Half
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %d = tile.mma %a, %b, %c : !Half, !Half -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%row, %c0] : !Sum -> !Out
}

// Each operand has another partner, so a slot hears from three blocks.
// CHECK-LABEL: @multicast_along_both_axes
// CHECK: tile_gpu.channel "x.y.slots" {{.*}} {empty_arrivals = 12 : i64
// CHECK: tile_gpu.tma_load multicast %x{{.*}} {bit = 1 : i64}
// CHECK: tile_gpu.tma_load multicast %y{{[^{]*}} :
tile.kernel @multicast_along_both_axes(%x: !View {tile.facts = #rows},
    %y: !View {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, multicast = 3>} {
  %c0 = arith.constant 0 : index
  %step = arith.constant 64 : index
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %step : index
  %col = arith.muli %j, %step : index
  %zeros = arith.constant dense<0.0> : !Sum
  %sum = scf.for %k = %c0 to %n step %step iter_args(%c = %zeros) -> !Sum {
    %a = tile.load %x[%row, %k] : !View -> !Half
    %b = tile.load %y[%k, %col] : !View -> !Half
    %d = tile.mma %a, %b, %c : !Half, !Half -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%row, %col] : !Sum -> !Out
}

// CHECK-LABEL: @split_k
// CHECK-SAME: persistent = 0
// CHECK: %[[RANK:.*]] = tile_gpu.cluster_rank
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[RANK]]
// CHECK: %[[START:.*]] = arith.select %[[FIRST]]
// CHECK: %[[PARTIAL:.*]] = scf.for {{.*}} step %c192 iter_args(%{{.*}} = %[[START]])
// CHECK: %[[SUM:.*]] = tile_gpu.cluster_sum %[[PARTIAL]]
// CHECK-NEXT: scf.if %[[FIRST]] {
// CHECK-NEXT: tile.store %[[SUM]]
tile.kernel @split_k(%x: !View {tile.facts = #rows},
    %y: !View {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_k = 3>} {
  %c0 = arith.constant 0 : index
  %step = arith.constant 64 : index
  %ones = arith.constant dense<1.0> : !Sum
  %sum = scf.for %k = %c0 to %n step %step iter_args(%c = %ones) -> !Sum {
    %a = tile.load %x[%c0, %k] : !View -> !Half
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %d = tile.mma %a, %b, %c : !Half, !Half -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%c0, %c0] : !Sum -> !Out
}

// CHECK-LABEL: @gathered_rows
// CHECK: tile_gpu.role "load" warps 4
// CHECK: tile_gpu.copy async %x[] runs(%{{.*}}, %{{.*}} : tensor<64x8xi32>, tensor<64x8xindex>)
// CHECK-SAME: {vector = 8 : i64}
// CHECK-NEXT: tile_gpu.await_copies
// CHECK-NEXT: tile_gpu.commit
tile.kernel @gathered_rows(%x: !View {tile.facts = #rows}, %y: !View {tile.facts = #rows},
    %picks: !tile.view<?x?xi32> {tile.facts = #tile.facts<disjoint>}, %out: !Out, %n: index) {
  %c0 = arith.constant 0 : index
  %step = arith.constant 64 : index
  %pick = tile.load %picks[%c0, %c0] : !tile.view<?x?xi32> -> tensor<64x1xi32>
  %rows = tile.broadcast %pick : tensor<64x1xi32> -> tensor<64x64xi32>
  %across = tile.iota 1 : tensor<64x64xindex>
  %zeros = arith.constant dense<0.0> : !Sum
  %sum = scf.for %k = %c0 to %n step %step iter_args(%c = %zeros) -> !Sum {
    %starts = tile.splat %k : tensor<64x64xindex>
    %columns = arith.addi %starts, %across : tensor<64x64xindex>
    %a = tile.gather %x[%rows, %columns] : !View[tensor<64x64xi32>, tensor<64x64xindex>] -> !Half
    %b = tile.load %y[%k, %c0] : !View -> !Half
    %d = tile.mma %a, %b, %c : !Half, !Half -> !Sum
    scf.yield %d : !Sum
  }
  tile.store %sum, %out[%c0, %c0] : !Sum -> !Out
}
