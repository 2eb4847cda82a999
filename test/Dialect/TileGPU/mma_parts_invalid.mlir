// RUN: tile-opt %s --verify-diagnostics

!Left = tensor<64x64xf16>
!Right = !tile_gpu.buffer<128x8xf16, #tile_gpu.shared<[128 along 0 step 1, 8 along 1 step 1]>>
!Sum = tensor<64x8xf32>

tile.kernel @two_parts(%h: f16, %x: f32) {
  %a = tile.splat %h : !Left
  %b = tile_gpu.alloc "b" : !Right
  %c = tile.splat %x : !Sum
  %d = tile_gpu.mma "mma.sync.x4" split 4, 1 (%a, %b, %c) : !Left, !Right, !Sum
}

tile.kernel @one_warp_for_two_parts(%h: f16, %x: f32) {
  %a = tile.splat %h : !Left
  %b = tile_gpu.alloc "b" : !Right
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{has 2 parts along K, so it needs equally many warps for each}}
  %d = tile_gpu.mma "mma.sync.x4" split 1, 1 (%a, %b, %c) : !Left, !Right, !Sum
}

tile.kernel @parts_without_a_bundle(%h: f16, %x: f32) {
  %a = tile.splat %h : !Left
  %b = tile_gpu.alloc "b" : !Right
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{needs shapes MxK, KxN and MxN}}
  %d = tile_gpu.mma "mma.sync" split 4, 1 (%a, %b, %c) : !Left, !Right, !Sum
}
