// RUN: tile-opt %s --tile-select-mma --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=tile.mma --implicit-check-not=tile.transpose

!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>
!Tile = tensor<64x64xf16>
!Sum = tensor<64x64xf32>
#one_group = #tile_gpu.schedule<split_m = 1, split_n = 1>

// Each warpgroup's 104 columns are 208 bytes, which no swizzle divides.
// CHECK-LABEL: @widest_swizzle
// CHECK: %[[A:.*]] = tile_gpu.share {{.*}}<[64 along 1 step 1, 192 along 0 step 1], swizzle = 128>
// CHECK: %[[B:.*]] = tile_gpu.share {{.*}}<[8 along 1 step 1, 64 along 0 step 1, 26 along 1 step 8]>
// CHECK: tile_gpu.mma "wgmma" split 1, 2 (%[[A]], %[[B]],
tile.kernel @widest_swizzle(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 1, split_n = 2>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<192x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x208xf16>
  %c = arith.constant dense<0.0> : tensor<192x208xf32>
  %d = tile.mma %a, %b, %c : tensor<192x64xf16>, tensor<64x208xf16> -> tensor<192x208xf32>
  tile.store %d, %out[%i, %i] : tensor<192x208xf32> -> !Out
}

// With few rows, the transpose needs less padding.
// CHECK-LABEL: @padded
// CHECK: tile_gpu.share {{.*}}buffer<50x64xf16, #tile_gpu.shared<[64 along 1 step 1, 56 along 0 step 1]
// CHECK: tile_gpu.share {{.*}}buffer<64x61xf16, #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1]
// CHECK: tile.transpose
// CHECK: tile_gpu.mma "wgmma" {{.*}} tensor<61x50xf32>
// CHECK: tile.transpose
tile.kernel @padded(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 1, split_n = 1>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<50x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x61xf16>
  %c = arith.constant dense<0.0> : tensor<50x61xf32>
  %d = tile.mma %a, %b, %c : tensor<50x64xf16>, tensor<64x61xf16> -> tensor<50x61xf32>
  tile.store %d, %out[%i, %i] : tensor<50x61xf32> -> !Out
}

// One buffer, contiguous like its source, serves as both operands.
// CHECK-LABEL: @gram
// CHECK: %[[A:.*]] = tile_gpu.share {{.*}}<[64 along 0 step 1, 64 along 1 step 1], swizzle = 128>
// CHECK: tile_gpu.mma "wgmma" split 1, 1 (%[[A]], %[[A]], %{{.*}}) {transpose_rhs}
tile.kernel @gram(%v: !View {tile.facts = #tile.facts<unit_stride = 0>}, %i: index)
    attributes {tile_gpu.schedule = #one_group} {
  %a = tile.load %v[%i, %i] : !View -> !Tile
  %b = tile.transpose %a [1, 0] : !Tile -> !Tile
  %c = arith.constant dense<0.0> : !Sum
  %d = tile.mma %a, %b, %c : !Tile, !Tile -> !Sum
}

// CHECK-LABEL: @computed_operands_and_f16_sum
// CHECK: %[[A:.*]] = arith.negf
// CHECK: %[[B:.*]] = tile_gpu.share %[[A]]
// CHECK: %[[C:.*]] = arith.extf
// CHECK: %[[D:.*]] = tile_gpu.mma "wgmma" split 1, 1 (%[[A]], %[[B]], %[[C]])
// CHECK: arith.truncf %[[D]] : tensor<64x64xf32> to tensor<64x64xf16>
tile.kernel @computed_operands_and_f16_sum(%v: !View, %i: index)
    attributes {tile_gpu.schedule = #one_group} {
  %t = tile.load %v[%i, %i] : !View -> !Tile
  %a = arith.negf %t : !Tile
  %d = tile.mma %a, %a, %t : !Tile, !Tile -> !Tile
}
