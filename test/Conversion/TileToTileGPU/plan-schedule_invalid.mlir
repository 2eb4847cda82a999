// RUN: tile-opt %s --tile-plan-schedule --verify-diagnostics

!View = !tile.view<?x?xf16>
!Out = !tile.view<?x?xf32>

// expected-error @+1 {{no split has the forced schedule #tile_gpu.schedule<warps = 8, split_m = 3>: warps must be 4 * split_m * split_n, and at most 28}}
tile.kernel @contradiction(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, split_m = 3>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<192x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x64xf16>
  %c = arith.constant dense<0.0> : tensor<192x64xf32>
  %d = tile.mma %a, %b, %c : tensor<192x64xf16>, tensor<64x64xf16> -> tensor<192x64xf32>
  tile.store %d, %out[%i, %i] : tensor<192x64xf32> -> !Out
}

// expected-error @+1 {{and at most 28}}
tile.kernel @no_warps_left_to_load(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 4, split_n = 2>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<256x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x64xf16>
  %c = arith.constant dense<0.0> : tensor<256x64xf32>
  %d = tile.mma %a, %b, %c : tensor<256x64xf16>, tensor<64x64xf16> -> tensor<256x64xf32>
  tile.store %d, %out[%i, %i] : tensor<256x64xf32> -> !Out
}

tile.kernel @forced_split_spills(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 1, split_n = 1>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<128x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x256xf16>
  %c = arith.constant dense<0.0> : tensor<128x256xf32>
  // expected-error @+1 {{a 128x256 accumulator on 4 warps needs 256 + 24 registers per thread, but the limit is 255; use a smaller tile or another split}}
  %d = tile.mma %a, %b, %c : tensor<128x64xf16>, tensor<64x256xf16> -> tensor<128x256xf32>
  tile.store %d, %out[%i, %i] : tensor<128x256xf32> -> !Out
}

tile.kernel @no_split_fits(%v: !View, %out: !Out, %i: index) {
  %a = tile.load %v[%i, %i] : !View -> tensor<256x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x256xf16>
  %c = arith.constant dense<0.0> : tensor<256x256xf32>
  // expected-error @+1 {{a 256x256 accumulator on}}
  %d = tile.mma %a, %b, %c : tensor<256x64xf16>, tensor<64x256xf16> -> tensor<256x256xf32>
  tile.store %d, %out[%i, %i] : tensor<256x256xf32> -> !Out
}

tile.kernel @tile_too_large(%v: !View, %i: index, %x: f16)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 1>} {
  // expected-error @+1 {{a tile has 65536 elements, but 1 warps can hold at most 32768; use a smaller tile}}
  %t = tile.splat %x : tensor<256x256xf16>
  tile.store %t, %v[%i, %i] : tensor<256x256xf16> -> !View
}

// The threads could trade up to enough registers, but start with too few.
tile.kernel @instruction_wider_than_the_registers_at_launch(%v: !View, %out: !Out, %i: index)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<split_m = 3, split_n = 1>} {
  %a = tile.load %v[%i, %i] : !View -> tensor<192x64xf16>
  %b = tile.load %v[%i, %i] : !View -> tensor<64x256xf16>
  %c = arith.constant dense<0.0> : tensor<192x256xf32>
  // expected-error @+1 {{needs 130 + 24 registers per thread, but the limit is 128}}
  %d = tile.mma %a, %b, %c : tensor<192x64xf16>, tensor<64x256xf16> -> tensor<192x256xf32>
  tile.store %d, %out[%i, %i] : tensor<192x256xf32> -> !Out
}
