// RUN: tile-opt %s --tile-align-smem-stages --tile-allocate-smem --tile-verify-schedule --verify-diagnostics

!View = !tile.view<?x?xf16>
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
!Baton = !tile_gpu.buffer<32xi8, #tile_gpu.shared<[32 along 0 step 1]>>
!Words = tensor<128xf32, #tile_gpu.layout<register = [], lane = [32 along 0 step 1],
                                          warp = [4 along 0 step 32]>>
!Runs = tensor<64x8xi32, #tile_gpu.layout<register = [16 along 0 step 4],
                                          lane = [8 along 1 step 1, 4 along 0 step 1], warp = []>>
!Partial = !tile_gpu.buffer<512xf32, #tile_gpu.shared<[512 along 0 step 1]>>

tile.kernel @never_hands_over(%n: index, %flag: i1) {
  %baton = tile_gpu.alloc "baton" : !Baton
  // expected-error @+1 {{must hand over in every trip}}
  tile_gpu.role "compute" warps 4 teams 2 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      tile_gpu.take_over via %baton : !Baton
    } {tile_gpu.block_loop}
  }
}

tile.kernel @hands_over_twice(%n: index, %flag: i1) {
  %baton = tile_gpu.alloc "baton" : !Baton
  tile_gpu.role "compute" warps 4 teams 2 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      tile_gpu.take_over via %baton : !Baton
      tile_gpu.hand_over via %baton : !Baton
      // expected-error @+1 {{is out of order}}
      tile_gpu.hand_over via %baton : !Baton
    } {tile_gpu.block_loop}
  }
}

tile.kernel @hands_over_in_one_branch(%n: index, %flag: i1) {
  %baton = tile_gpu.alloc "baton" : !Baton
  tile_gpu.role "compute" warps 4 teams 2 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      tile_gpu.take_over via %baton : !Baton
      // expected-error @+1 {{takes or hands over on some of its paths only}}
      scf.if %flag {
        tile_gpu.hand_over via %baton : !Baton
      }
    } {tile_gpu.block_loop}
  }
}

tile.kernel @teams_with_scratch(%n: index, %flag: i1) {
  %baton = tile_gpu.alloc "baton" : !Baton
  // expected-error @+1 {{cannot have scratch memory}}
  tile_gpu.role "compute" warps 4 teams 2 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      tile_gpu.take_over via %baton : !Baton
      %scratch = tile_gpu.alloc "scratch" : !Buffer
      tile_gpu.hand_over via %baton : !Baton
    } {tile_gpu.block_loop}
  }
}

tile.kernel @teams_without_a_block_loop() {
  // expected-error @+1 {{needs a persistent block loop that takes over in one place}}
  tile_gpu.role "compute" warps 4 teams 2 {
  }
}

tile.kernel @count_leaves_out_the_other_block(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 1>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  // expected-error @+1 {{expects 4 arrivals, but 8 arrive: 8 from role 'compute' in two blocks}}
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 4}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.physical_id
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
  }
}

tile.kernel @blocks_ask_for_different_tiles(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 1>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 8}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.cluster_rank
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{may differ between the blocks}}
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
  }
}

tile.kernel @partners_ask_for_different_tiles(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 3>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 8}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.cluster_rank bit 1
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{may differ between the blocks}}
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage {bit = 1} : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
  }
}

tile.kernel @second_bit_in_a_pair(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 1>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 8}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.physical_id
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{needs a cluster of four blocks}}
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage {bit = 1} : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
  }
}

tile.kernel @one_slot_is_not_shared(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 1>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 8}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
    %second = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.physical_id
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{every slot of its channel needs one}}
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
    %second = tile_gpu.acquire %slots
    %again = tile_gpu.stage %ring[%second] : !Buffer
    tile_gpu.tma_load %x[%row, %c0] into %again : !View, !Buffer
    tile_gpu.commit %slots[%second] {bytes = 8192}
  }
}

tile.kernel @multicast_without_a_cluster(%x: !View {tile.facts = #rows})
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 0>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 8}
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    tile_gpu.release %slots
  }
  tile_gpu.role "load" warps 1 {
    %c0 = arith.constant 0 : index
    %row = tile_gpu.physical_id
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{is a multicast, but the schedule has none}}
    tile_gpu.tma_load multicast %x[%row, %c0] into %stage : !View, !Buffer
    tile_gpu.commit %slots[%slot] {bytes = 8192}
  }
}

// expected-error @+1 {{the schedule may have one of cluster, multicast and split_k}}
tile.kernel @two_uses_of_a_cluster()
    attributes {tile_gpu.schedule = #tile_gpu.schedule<multicast = 1, split_k = 2>} {
  tile_gpu.role "compute" warps 4 {
  }
}

tile.kernel @sum_in_a_branch(%n: index, %flag: i1)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<persistent = 0, split_k = 2>} {
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 4}
  tile_gpu.role "compute" warps 4 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      %own = arith.constant dense<1.0> : !Words
      %scratch = tile_gpu.alloc "partial" : !Partial
      scf.if %flag {
        // expected-error @+1 {{to stand directly in the first role's block loop}}
        %sum = tile_gpu.cluster_sum %own via %scratch : !Partial : !Words
      }
    } {tile_gpu.block_loop}
  }
}

tile.kernel @channel_after_a_sum(%n: index, %flag: i1)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<persistent = 0, split_k = 2>} {
  %slots = tile_gpu.channel "slots" depth 1 {full_arrivals = 1, empty_arrivals = 4}
  tile_gpu.role "compute" warps 4 {
    %first = tile_gpu.physical_id
    %step = tile_gpu.physical_count
    scf.for %i = %first to %n step %step {
      %own = arith.constant dense<1.0> : !Words
      %scratch = tile_gpu.alloc "partial" : !Partial
      %sum = tile_gpu.cluster_sum %own via %scratch : !Partial : !Words
      // expected-error @+1 {{uses a channel after a sum over the cluster}}
      %slot = tile_gpu.wait %slots
    } {tile_gpu.block_loop}
  }
}

tile.kernel @runs_that_may_be_misaligned(%x: !tile.view<?xf16, strides = [1]>) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "load" warps 1 {
    %runs = arith.constant dense<0> : !Runs
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
    // expected-error @+1 {{moves runs of 8 elements, but the facts allow 1}}
    tile_gpu.copy async %x[] runs(%runs : !Runs) into %stage {vector = 8}
        : !tile.view<?xf16, strides = [1]>, !Buffer
    tile_gpu.commit %slots[%slot]
  }
}
