// RUN: tile-opt %s --tile-plan-schedule=target=SM90 | FileCheck %s

!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>

// CHECK-LABEL: @whole_rows_win_a_tie
// CHECK-SAME: warps = 8, split_m = 2, split_n = 1, persistent = 1, group_m = 16
// CHECK-SAME: tile_gpu.target = "sm_90a"
tile.kernel @whole_rows_win_a_tie(%v: !View, %out: !Out, %i: index) {
  %a = tile.load %v[%i, %i] : !View -> tensor<128x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x256xf16>
  %c = arith.constant dense<0.0> : tensor<128x256xf32>
  %d = tile.mma %a, %b, %c : tensor<128x64xf16>, tensor<64x256xf16> -> tensor<128x256xf32>
  tile.store %d, %out[%i, %i] : tensor<128x256xf32> -> !Out
}

// Two warpgroups along M would pad 192 rows to 256.
// CHECK-LABEL: @no_padding
// CHECK-SAME: warps = 8, split_m = 1, split_n = 2
tile.kernel @no_padding(%v: !View, %out: !Out, %i: index) {
  %a = tile.load %v[%i, %i] : !View -> tensor<192x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x208xf16>
  %c = arith.constant dense<0.0> : tensor<192x208xf32>
  %d = tile.mma %a, %b, %c : tensor<192x64xf16>, tensor<64x208xf16> -> tensor<192x208xf32>
  tile.store %d, %out[%i, %i] : tensor<192x208xf32> -> !Out
}

// CHECK-LABEL: @forced_fields_stay
// CHECK-SAME: warps = 12, split_m = 3, split_n = 1, stages = 3, persistent = 0, group_m = 5
tile.kernel @forced_fields_stay(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 3, split_n = 1, stages = 3, persistent = 0, group_m = 5>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<192x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x200xf16>
  %c = arith.constant dense<0.0> : tensor<192x200xf32>
  %d = tile.mma %a, %b, %c : tensor<192x64xf16>, tensor<64x200xf16> -> tensor<192x200xf32>
  tile.store %d, %out[%i, %i] : tensor<192x200xf32> -> !Out
}

// CHECK-LABEL: @no_product
// CHECK-SAME: warps = 16, persistent = 0, group_m = 0
tile.kernel @no_product(%v: !View, %i: index, %x: f16) {
  %t = tile.splat %x : tensor<128x128xf16>
  tile.store %t, %v[%i, %i] : tensor<128x128xf16> -> !View
}

// CHECK-LABEL: @has_roles() attributes {tile_gpu.target = "sm_90a"}
tile.kernel @has_roles() {
  tile_gpu.role "compute" warps 4 {}
}
