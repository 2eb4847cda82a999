// RUN: tile-opt %s --tile-insert-fences | FileCheck %s --implicit-check-not=tile_gpu.barrier --implicit-check-not=proxy_fence
// RUN: tile-opt %s --tile-insert-fences --tile-insert-fences | FileCheck %s --implicit-check-not=tile_gpu.barrier --implicit-check-not=proxy_fence

!View = !tile.view<?x?xf16>
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
#fragment = #tile_gpu.layout<
    register = [2 along 1 step 1, 2 along 0 step 8, 8 along 1 step 8],
    lane = [4 along 1 step 2, 8 along 0 step 1], warp = [4 along 0 step 16]>
!Half = tensor<64x64xf16, #fragment>
!Sum = tensor<64x64xf32, #fragment>
!Pending = !tile_gpu.pending<!Sum>

// CHECK-LABEL: @overlapping_bytes
// CHECK: tile_gpu.clear %a
// CHECK-NEXT: tile_gpu.clear %apart
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.read %a
// CHECK-NEXT: tile_gpu.read %a
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.clear %same
tile.kernel @overlapping_bytes() {
  tile_gpu.role "compute" warps 4 {
    %a = tile_gpu.alloc "a" {offset = 0} : !Buffer
    %apart = tile_gpu.alloc "apart" {offset = 8192} : !Buffer
    %same = tile_gpu.alloc "same" {offset = 0} : !Buffer
    tile_gpu.clear %a : !Buffer
    tile_gpu.clear %apart : !Buffer
    %t = tile_gpu.read %a : !Buffer -> !Half
    %u = tile_gpu.read %a : !Buffer -> !Half
    tile_gpu.clear %same : !Buffer
  }
}

// The write must also wait for the previous trip's product.
// CHECK-LABEL: @operand_in_loop
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.write
// CHECK-NEXT: tile_gpu.proxy_fence
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.mma
tile.kernel @operand_in_loop(%n: index) {
  tile_gpu.role "compute" warps 4 {
    %a = tile_gpu.alloc "a" {offset = 0} : !Buffer
    %t = arith.constant dense<1.0> : !Half
    %c = arith.constant dense<0.0> : !Sum
    scf.for %i = %n to %n step %n {
      tile_gpu.write %t, %a : !Half, !Buffer
      %d = tile_gpu.mma "wgmma" split 1, 1 (%a, %a, %c) : !Buffer, !Buffer, !Sum
    }
  }
}

// CHECK-LABEL: @slot_that_the_engine_refills
// CHECK: tile_gpu.read
// CHECK-NEXT: tile_gpu.proxy_fence
// CHECK-NEXT: tile_gpu.release
tile.kernel @slot_that_the_engine_refills(%v: !View, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %a = tile_gpu.stage %ring[%slot] : !Buffer
    %t = tile_gpu.read %a : !Buffer -> !Half
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %slot = tile_gpu.acquire %slots
    %a = tile_gpu.stage %ring[%slot] : !Buffer
    tile_gpu.tma_load %v[%i, %i] into %a : !View, !Buffer
    tile_gpu.commit %slots[%slot]
  }
}

// CHECK-LABEL: @global_memory
// CHECK: tile.store {{.*}} %disjoint
// CHECK-NEXT: tile.store {{.*}} order_class(1)
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.store {{.*}} %y
tile.kernel @global_memory(%x: !View, %y: !View, %i: index, %flag: i1,
                           %disjoint: !View {tile.facts = #rows}) {
  tile_gpu.role "compute" warps 4 {
    %t = tile.load %x[%i, %i] : !View -> !Half
    tile.store %t, %disjoint[%i, %i] : !Half -> !View
    tile.store %t, %y[%i, %i] order_class(1) : !Half -> !View
    scf.if %flag {
      tile.store %t, %y[%i, %i] : !Half -> !View
    }
  }
}

// CHECK-LABEL: @logical_blocks_are_independent
tile.kernel @logical_blocks_are_independent(%x: !View, %n: index) {
  tile_gpu.role "compute" warps 4 {
    %t = arith.constant dense<1.0> : !Half
    scf.for %i = %n to %n step %n {
      tile.store %t, %x[%i, %i] : !Half -> !View
    } {tile_gpu.block_loop}
  }
}

!Counter = !tile.view<i32>
#alone = #tile.facts<disjoint>

// A relaxed atomic is ordered like a store. Any other orders every view.
// CHECK-LABEL: @atomics
// CHECK: tile.store
// CHECK-NEXT: tile.atomic_rmw add relaxed
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.load %count
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.atomic_cas acq_rel
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.load %data
tile.kernel @atomics(%data: !Counter {tile.facts = #alone},
    %count: !Counter {tile.facts = #alone}, %lock: !Counter {tile.facts = #alone}) {
  tile_gpu.role "compute" warps 4 {
    %t = arith.constant dense<1> : tensor<i32>
    tile.store %t, %data[] : tensor<i32> -> !Counter
    %a = tile.atomic_rmw add relaxed device %t, %count[] : tensor<i32> -> !Counter
    %b = tile.load %count[] : !Counter -> tensor<i32>
    tile.store %t, %data[] : tensor<i32> -> !Counter
    %c = tile.atomic_cas acq_rel device %t, %t, %lock[] : tensor<i32> -> !Counter
    %d = tile.load %data[] : !Counter -> tensor<i32>
  }
}

// CHECK-LABEL: @atomic_follows_its_last_trip
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.atomic_rmw
tile.kernel @atomic_follows_its_last_trip(%count: !Counter, %n: index) {
  tile_gpu.role "compute" warps 4 {
    %t = arith.constant dense<1> : tensor<i32>
    scf.for %i = %n to %n step %n {
      %a = tile.atomic_rmw exchange relaxed device %t, %count[] : tensor<i32> -> !Counter
    }
  }
}

// Each region follows the other, and the loop ends after the first: a read
// behind it needs no barrier, but a write does.
// CHECK-LABEL: @while_loop
// CHECK: scf.while
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.read
// CHECK: } do {
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.clear
// CHECK: tile_gpu.read
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile_gpu.clear
tile.kernel @while_loop(%flag: i1) {
  tile_gpu.role "compute" warps 4 {
    %a = tile_gpu.alloc "a" {offset = 0} : !Buffer
    scf.while : () -> () {
      %t = tile_gpu.read %a : !Buffer -> !Half
      scf.condition(%flag)
    } do {
      tile_gpu.clear %a : !Buffer
      scf.yield
    }
    %u = tile_gpu.read %a : !Buffer -> !Half
    tile_gpu.clear %a : !Buffer
  }
}

!Chunk = !tile_gpu.buffer<16x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 16 along 0 step 1], swizzle = 128>>

// CHECK-LABEL: @only_a_tile_that_is_stored_again_waits_for_its_copies
// CHECK: tile_gpu.tma_store {{.*}} via %staging {rewrites}
// CHECK: tile_gpu.tma_store {{.*}} via %other :
tile.kernel @only_a_tile_that_is_stored_again_waits_for_its_copies(
    %x: !View {tile.facts = #rows}, %y: !View {tile.facts = #rows}, %n: index) {
  %staging = tile_gpu.alloc "staging" stages 4 : !Chunk
  %other = tile_gpu.alloc "other" stages 4 : !Chunk
  tile_gpu.role "compute" warps 4 {
    %c0 = arith.constant 0 : index
    %step = arith.constant 64 : index
    %t = arith.constant dense<1.0> : !Half
    scf.for %row = %c0 to %n step %step {
      tile_gpu.tma_store %t, %x[%c0, %c0] via %staging : !Half, !View, !Chunk
      tile_gpu.tma_store %t, %y[%row, %c0] via %other : !Half, !View, !Chunk
    }
  }
}
