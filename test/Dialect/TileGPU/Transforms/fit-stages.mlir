// RUN: tile-opt %s --tile-fit-stages | FileCheck %s

!View = !tile.view<?x?xf16>
!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
// 32 KiB, of which seven fit with 3 KiB to spare.
!Large = !tile_gpu.buffer<32768xi8, #tile_gpu.shared<[32768 along 0 step 1]>>

// CHECK-LABEL: @at_most_eight
// CHECK-SAME: #tile_gpu.schedule<stages = 8>
// CHECK: channel "fixed" depth 2{{$}}
// CHECK: alloc "ring" stages 8
// CHECK: channel "slots" depth 8{{$}}
tile.kernel @at_most_eight() {
  %fixed = tile_gpu.channel "fixed" depth 2
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
  }
}

// CHECK-LABEL: @as_many_as_fit
// CHECK: channel "slots" depth 7{{$}}
tile.kernel @as_many_as_fit() {
  %ring = tile_gpu.alloc "ring" : !Large
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %stage = tile_gpu.stage %ring[%slot] : !Large
  }
}

// CHECK-LABEL: @room_for_staging
// CHECK: channel "slots" depth 6{{$}}
tile.kernel @room_for_staging(%v: !View, %i: index, %x: f16) {
  %ring = tile_gpu.alloc "ring" : !Large
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %stage = tile_gpu.stage %ring[%slot] : !Large
    %t = tile.splat %x : tensor<64x64xf16>
    tile.store %t, %v[%i, %i] : tensor<64x64xf16> -> !View
  }
}

// CHECK-LABEL: @three_stages_before_staging
// CHECK: channel "slots" depth 3{{$}}
tile.kernel @three_stages_before_staging(%v: !View, %i: index, %x: f16)
    attributes {tile_gpu.target = "sm_120a"} {
  %ring = tile_gpu.alloc "ring" : !Large
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %stage = tile_gpu.stage %ring[%slot] : !Large
    %t = tile.splat %x : tensor<64x64xf16>
    tile.store %t, %v[%i, %i] : tensor<64x64xf16> -> !View
  }
}

// CHECK-LABEL: @forced
// CHECK: alloc "ring" stages 11
// CHECK: channel "slots" depth 11{{$}}
tile.kernel @forced()
    attributes {tile_gpu.schedule = #tile_gpu.schedule<stages = 11>} {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "compute" warps 4 {
    %slot = tile_gpu.wait %slots
    %stage = tile_gpu.stage %ring[%slot] : !Buffer
  }
}

!Thin = !tile_gpu.buffer<8x8xf16, #tile_gpu.shared<[8 along 1 step 1, 8 along 0 step 1]>>

// CHECK-LABEL: @room_for_the_cache_beside_short_rows
// CHECK: channel "slots" depth 6{{$}}
tile.kernel @room_for_the_cache_beside_short_rows(%v: !View, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Large
  %thin = tile_gpu.alloc "thin" : !Thin
  %slots = tile_gpu.channel "slots" depth 1 elastic
  tile_gpu.role "load" warps 4 {
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Large
    %rows = tile_gpu.stage %thin[%slot] : !Thin
    tile_gpu.copy %v[%i, %i] into %rows : !View, !Thin
  }
}
