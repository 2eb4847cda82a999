// RUN: tile-opt %s --tile-select-mma=target=sm_90a --mlir-print-local-scope | FileCheck %s

#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [16, 1],
                    extent_divisors = [1, 16], disjoint>
#eight_warps = #tile_gpu.schedule<warps = 8>
!Weights = !tile.view<?x?xf8E4M3FN>
!Scales = !tile.view<?x?xf8E8M0FNU>
!Matrix = !tile.view<?x?xbf16>
!Out = !tile.view<?x?xf32>
!Sum = tensor<64x16xf32>

// Eight warps share 64 rows as four parts of K, which are added up after the loop.
// CHECK-LABEL: @shared_depth
// CHECK: %[[STACK:.*]] = scf.for {{.*}} -> (tensor<256x16xf32>)
// CHECK: tile_gpu.mma "mma.sync.x4" split 8, 1 {{.*}} : tensor<256x64xbf16>, !tile_gpu.buffer<16x256xbf16
// CHECK: tile.reshape %[[STACK]] {{.*}} -> tensor<4x64x16xf32>
// CHECK: tile.reduce
tile.kernel @shared_depth(%w: !Weights {tile.facts = #rows}, %s: !Scales,
                          %x: !Matrix {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #eight_warps} {
  %i = arith.constant 0 : index
  %step = arith.constant 256 : index
  %first = tile.load %out[%i, %i] : !Out -> !Sum
  %last = scf.for %k = %i to %n step %step iter_args(%sum = %first) -> !Sum {
    %a = tile.load %w[%i, %k] : !Weights -> tensor<64x256xf8E4M3FN>
    %sa = tile.load %s[%i, %i] : !Scales -> tensor<64x8xf8E8M0FNU>
    %rows = tile.load %x[%i, %k] : !Matrix -> tensor<16x256xbf16>
    %b = tile.transpose %rows [1, 0] : tensor<16x256xbf16> -> tensor<256x16xbf16>
    %next = tile.mma_scaled %a scale %sa, %b, %sum
        : tensor<64x256xf8E4M3FN> scale tensor<64x8xf8E8M0FNU>, tensor<256x16xbf16> -> !Sum
    scf.yield %next : !Sum
  }
  tile.store %last, %out[%i, %i] : !Sum -> !Out
}

// A sum that each trip looks at stays whole.
// CHECK-LABEL: @watched_sum
// CHECK: scf.for {{.*}} -> (tensor<64x16xf32>)
// CHECK: tile_gpu.mma "mma.sync.x4" {{.*}} : tensor<64x256xbf16>
// CHECK-NOT: tile.reduce
tile.kernel @watched_sum(%w: !Weights {tile.facts = #rows}, %s: !Scales,
                         %x: !Matrix {tile.facts = #rows}, %out: !Out, %n: index)
    attributes {tile_gpu.schedule = #eight_warps} {
  %i = arith.constant 0 : index
  %step = arith.constant 256 : index
  %first = arith.constant dense<0.0> : !Sum
  %last = scf.for %k = %i to %n step %step iter_args(%sum = %first) -> !Sum {
    %a = tile.load %w[%i, %k] : !Weights -> tensor<64x256xf8E4M3FN>
    %sa = tile.load %s[%i, %i] : !Scales -> tensor<64x8xf8E8M0FNU>
    %rows = tile.load %x[%i, %k] : !Matrix -> tensor<16x256xbf16>
    %b = tile.transpose %rows [1, 0] : tensor<16x256xbf16> -> tensor<256x16xbf16>
    %next = tile.mma_scaled %a scale %sa, %b, %sum
        : tensor<64x256xf8E4M3FN> scale tensor<64x8xf8E8M0FNU>, tensor<256x16xbf16> -> !Sum
    tile.store %next, %out[%i, %k] : !Sum -> !Out
    scf.yield %next : !Sum
  }
}
