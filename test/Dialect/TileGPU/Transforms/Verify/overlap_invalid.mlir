// RUN: tile-opt %s --tile-align-smem-stages --tile-allocate-smem --tile-derive-barrier-counts \
// RUN:   --tile-verify-schedule --verify-diagnostics

!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
!Sum = tensor<64x64xf32, #tile_gpu.layout<
    register = [2 along 1 step 1, 2 along 0 step 8, 8 along 1 step 8],
    lane = [4 along 1 step 2, 8 along 0 step 1], warp = [4 along 0 step 16]>>
!Pending = !tile_gpu.pending<!Sum>

tile.kernel @keeps_its_own_product(%x: f32) {
  %b = tile_gpu.alloc "b" : !Buffer
  tile_gpu.role "compute" warps 4 {
    %init = tile.splat %x : !Sum
    %begun = tile_gpu.begin %init : !Sum
    %sum = tile_gpu.mma "wgmma" split 1, 1 (%b, %b, %begun) : !Buffer, !Buffer, !Pending
    // expected-error @+1 {{keeps 1 products running, but only 0 started after its own}}
    %done = tile_gpu.await %sum keep 1 : !Sum
  }
}

tile.kernel @releases_what_a_kept_product_reads(%x: f32) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "compute" warps 4 {
    %init = tile.splat %x : !Sum
    %one = tile_gpu.begin %init : !Sum
    %other = tile_gpu.begin %init : !Sum
    %slot = tile_gpu.wait %slots
    %b = tile_gpu.stage %ring[%slot] : !Buffer
    %first = tile_gpu.mma "wgmma" split 1, 1 (%b, %b, %one) : !Buffer, !Buffer, !Pending
    %second = tile_gpu.mma "wgmma" split 1, 1 (%b, %b, %other) : !Buffer, !Buffer, !Pending
    %early = tile_gpu.await %first keep 1 : !Sum
    // expected-error @+1 {{this may release a slot that a product still reads}}
    tile_gpu.release %slots
    %late = tile_gpu.await %second : !Sum
  }
  tile_gpu.role "load" warps 1 {
    %slot = tile_gpu.acquire %slots
    tile_gpu.commit %slots[%slot]
  }
}

tile.kernel @keeps_the_turn() {
  tile_gpu.role "compute" warps 8 {
    // expected-error @+1 {{needs a 'tile_gpu.pass_turn' later in its block}}
    tile_gpu.take_turn
  }
}

tile.kernel @passes_twice() {
  tile_gpu.role "compute" warps 8 {
    tile_gpu.take_turn
    tile_gpu.pass_turn
    // expected-error @+1 {{passes on a turn that its block has not taken}}
    tile_gpu.pass_turn
  }
}

tile.kernel @barrier_in_a_turn() {
  tile_gpu.role "compute" warps 8 {
    tile_gpu.take_turn
    // expected-error @+1 {{cannot be part of a turn}}
    tile_gpu.barrier
    tile_gpu.pass_turn
  }
}

tile.kernel @one_warpgroup() {
  // expected-error @+1 {{role 'compute' has 4 warps, but turns need 2 to 14 whole warpgroups}}
  tile_gpu.role "compute" warps 4 {
    tile_gpu.take_turn
    tile_gpu.pass_turn
  }
}

tile.kernel @two_roles() {
  tile_gpu.role "one" warps 8 {
    tile_gpu.take_turn
    tile_gpu.pass_turn
  }
  // expected-error @+1 {{only one role can take turns}}
  tile_gpu.role "other" warps 8 {
    tile_gpu.take_turn
    tile_gpu.pass_turn
  }
}
