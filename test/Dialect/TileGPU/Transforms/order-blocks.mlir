// RUN: tile-opt %s --tile-order-blocks | FileCheck %s

!Views = !tile.view<?x?x?xf16>
!Tile = tensor<64x64xf16>

// CHECK-LABEL: @triangle
// CHECK-SAME: schedule<group_m = 0, balance = 1>
// CHECK: tile_gpu.physical_count
tile.kernel @triangle(%a: !Views) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = tile.block_id 0
  scf.for %i = %c0 to %x step %c1 {
    %t = tile.load %a[%c0, %i, %c0] : !Views -> !Tile
    %p = tile.mma %t, %t, %t : !Tile, !Tile -> !Tile
  }
}

// Both bounds move with x, and each y has operands of its own.
// CHECK-LABEL: @band
// CHECK-SAME: schedule<group_m = 0>
// CHECK-NOT: tile_gpu.physical_count
tile.kernel @band(%a: !Views, %width: index) {
  %c1 = arith.constant 1 : index
  %x = tile.block_id 0
  %y = tile.block_id 1
  %end = arith.addi %x, %width : index
  scf.for %i = %x to %end step %c1 {
    %t = tile.load %a[%y, %i, %c1] : !Views -> !Tile
    %p = tile.mma %t, %t, %t : !Tile, !Tile -> !Tile
  }
}

// CHECK-LABEL: @shares_along_both_axes
// CHECK-NOT: schedule
// CHECK-NOT: tile_gpu.physical_count
tile.kernel @shares_along_both_axes(%a: !Views, %n: index) {
  %x = tile.block_id 0
  %y = tile.block_id 1
  %rows = tile.load %a[%n, %x, %n] : !Views -> !Tile
  %columns = tile.load %a[%n, %n, %y] : !Views -> !Tile
  %p = tile.mma %rows, %columns, %rows : !Tile, !Tile -> !Tile
}
