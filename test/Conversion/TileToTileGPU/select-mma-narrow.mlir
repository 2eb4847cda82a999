// RUN: tile-opt %s --tile-select-mma=target=sm_120a | FileCheck %s --check-prefixes=CHECK,NATIVE
// RUN: tile-opt %s --tile-select-mma=target=sm_100a | FileCheck %s --check-prefixes=CHECK,TENSOR
// RUN: tile-opt %s --tile-select-mma=target=sm_90a 2>%t | FileCheck %s --check-prefixes=CHECK,HOPPER
// RUN: FileCheck %s --check-prefix=REMARK < %t

#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [16, 1],
                    extent_divisors = [1, 16], disjoint>
!Bytes = !tile.view<?x?xi8>
!Scales = !tile.view<?x?xf8E8M0FNU>
!Out = !tile.view<?x?xf32>
!Fp8 = !tile.view<?x?xf8E4M3FN>
!Sum = tensor<64x64xf32>

// CHECK-LABEL: @fp8
// NATIVE-COUNT-2: tile_gpu.mma "mma.sync.f8f6f4"
// TENSOR-COUNT-2: tile_gpu.mma "tcgen05.f8f6f4" split 1, 1
// HOPPER: tile_gpu.mma "wgmma" {{.*}} {sum_depth = 128 : i64, transpose_rhs}
// HOPPER: tile_gpu.mma "wgmma" {{.*}} {transpose_rhs}
tile.kernel @fp8(%x: !Fp8 {tile.facts = #rows}, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : !Sum
  %a = tile.load %x[%i, %i] : !Fp8 -> tensor<64x256xf8E4M3FN>
  %b = tile.transpose %a [1, 0] : tensor<64x256xf8E4M3FN> -> tensor<256x64xf8E4M3FN>
  %d = tile.mma %a, %b, %c : tensor<64x256xf8E4M3FN>, tensor<256x64xf8E4M3FN> -> !Sum
  %e = tile.mma %a, %b, %d {fast_accumulation}
      : tensor<64x256xf8E4M3FN>, tensor<256x64xf8E4M3FN> -> !Sum
  tile.store %e, %out[%i, %i] : !Sum -> !Out
}

// Bytes that are packed along K go to the instruction as they are, and those that
// are packed along N are repacked.
// CHECK-LABEL: @mxfp4
// NATIVE: %[[A:.*]] = tile.load {{.*}} -> tensor<64x32xi8>
// NATIVE: %[[SHARED:.*]] = tile_gpu.share %[[A]]
// NATIVE: %[[B:.*]] = tile.pack %{{.*}} axis 0
// NATIVE: tile_gpu.mma "mma.sync.mxf4" {{.*}} (%[[SHARED]], %[[B]], {{.*}} lhs_scale({{.*}} rhs_scale({{.*}} {lhs_type = f4E2M1FN, rhs_type = f4E2M1FN}
// TENSOR: %[[B:.*]] = tile.pack %{{.*}} axis 0
// TENSOR: tile_gpu.share %[[B]]
// TENSOR: tile_gpu.mma "tcgen05.mxf4"
// HOPPER-COUNT-2: arith.extf {{.*}} to tensor<64x64xf8E4M3FN>
// HOPPER: tile_gpu.mma "wgmma" {{.*}} lhs_scale({{.*}} rhs_scale({{.*}} {sum_depth = 32 : i64}
// REMARK: remark: this product is emulated by wgmma on operands widened to e4m3, with scales applied to each sum of 32, because sm_90a has no instruction for e2m1 with e8m0 scales per 32 x e2m1 with e8m0 scales per 32
// REMARK: remark: the right operand is expanded into shared memory
tile.kernel @mxfp4(%x: !Bytes {tile.facts = #rows}, %y: !Bytes {tile.facts = #rows},
                   %s: !Scales, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : !Sum
  %xs = tile.load %x[%i, %i] : !Bytes -> tensor<64x32xi8>
  %ys = tile.load %y[%i, %i] : !Bytes -> tensor<64x32xi8>
  %a = tile.unpack %xs axis 1 : tensor<64x32xi8> -> tensor<64x64xf4E2M1FN>
  %b = tile.unpack %ys axis 1 : tensor<64x32xi8> -> tensor<64x64xf4E2M1FN>
  %sa = tile.load %s[%i, %i] : !Scales -> tensor<64x2xf8E8M0FNU>
  %sb = tile.load %s[%i, %i] : !Scales -> tensor<2x64xf8E8M0FNU>
  %d = tile.mma_scaled %a scale %sa, %b scale %sb, %c
      : tensor<64x64xf4E2M1FN> scale tensor<64x2xf8E8M0FNU>,
        tensor<64x64xf4E2M1FN> scale tensor<2x64xf8E8M0FNU> -> !Sum
  tile.store %d, %out[%i, %i] : !Sum -> !Out
}

// Weights are scaled in registers. For wgmma they become the left operand.
// CHECK-LABEL: @weights_only
// CHECK: %[[W:.*]] = arith.mulf {{.*}} : tensor<64x64xbf16>
// NATIVE: tile_gpu.mma "mma.sync" {{.*}} (%{{.*}}, %[[W]], %{{[^)]*}}) :
// TENSOR: tile_gpu.share %[[W]]
// HOPPER: %[[LEFT:.*]] = tile.transpose %[[W]]
// HOPPER: %[[D:.*]] = tile_gpu.mma "wgmma" split 1, 1 (%[[LEFT]], {{.*}}, tensor<64x16xf32>
// HOPPER: tile.transpose %[[D]]
// REMARK: remark: this product is emulated by wgmma on operands scaled into bf16
tile.kernel @weights_only(%x: !tile.view<?x?xbf16> {tile.facts = #rows},
                          %y: !Bytes {tile.facts = #rows}, %s: !Scales, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : tensor<16x64xf32>
  %a = tile.load %x[%i, %i] : !tile.view<?x?xbf16> -> tensor<16x64xbf16>
  %ys = tile.load %y[%i, %i] : !Bytes -> tensor<32x64xi8>
  %b = tile.unpack %ys axis 0 : tensor<32x64xi8> -> tensor<64x64xf4E2M1FN>
  %sb = tile.load %s[%i, %i] : !Scales -> tensor<2x64xf8E8M0FNU>
  %d = tile.mma_scaled %a, %b scale %sb, %c
      : tensor<16x64xbf16>,
        tensor<64x64xf4E2M1FN> scale tensor<2x64xf8E8M0FNU> -> tensor<16x64xf32>
  tile.store %d, %out[%i, %i] : tensor<16x64xf32> -> !Out
}

// Against few rows, weights that are packed along K go in long runs.
// CHECK-LABEL: @few_rows
// NATIVE: tile_gpu.mma "mma.sync.x4" {{.*}} tensor<64x16xf32>
// TENSOR: tile_gpu.mma "tcgen05.f16"
// HOPPER: tile_gpu.mma "mma.sync.x4" {{.*}} tensor<64x16xf32>
tile.kernel @few_rows(%x: !tile.view<?x?xbf16> {tile.facts = #rows},
                      %y: !Bytes {tile.facts = #rows}, %s: !Scales, %out: !Out) {
  %i = arith.constant 0 : index
  %c = arith.constant dense<0.0> : tensor<16x64xf32>
  %a = tile.load %x[%i, %i] : !tile.view<?x?xbf16> -> tensor<16x64xbf16>
  %ys = tile.load %y[%i, %i] : !Bytes -> tensor<64x32xi8>
  %rows = tile.unpack %ys axis 1 : tensor<64x32xi8> -> tensor<64x64xf4E2M1FN>
  %b = tile.transpose %rows [1, 0] : tensor<64x64xf4E2M1FN> -> tensor<64x64xf4E2M1FN>
  %sb = tile.load %s[%i, %i] : !Scales -> tensor<2x64xf8E8M0FNU>
  %d = tile.mma_scaled %a, %b scale %sb, %c
      : tensor<16x64xbf16>,
        tensor<64x64xf4E2M1FN> scale tensor<2x64xf8E8M0FNU> -> tensor<16x64xf32>
  tile.store %d, %out[%i, %i] : tensor<16x64xf32> -> !Out
}
