// Each reason for which a large tile goes through a workspace.
// RUN: tile-opt %s --tile-split-tiles="max-elements=256" --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not="tensor<1024x" --implicit-check-not="tensor<32x32x"

!View = !tile.view<?xf32, strides = [1]>
!Matrix = !tile.view<?x?xf32>
!Tile = tensor<1024xf32>
!Square = tensor<32x32xf32>
#apart = #tile.facts<disjoint>

// CHECK-LABEL: @shift_in_place
// CHECK: %[[W:.*]] = tile.workspace : !tile.view<1024xf32, strides = [1]>
// CHECK: scf.for
// CHECK: tile.load %x
// CHECK: tile.store %{{.*}}, %[[W]]
// CHECK: scf.for
// CHECK: tile.load %[[W]]
// CHECK: tile.store %{{.*}}, %x
tile.kernel @shift_in_place(%x: !View, %i: index, %j: index) {
  // expected-remark @below {{a tile of type 'tensor<1024xf32>' goes through global memory, because its user may overwrite}}
  %t = tile.load %x[%i] : !View -> !Tile
  tile.store %t, %x[%j] : !Tile -> !View
}

// The stride may be 0, and then each chunk would read what the last one wrote.
tile.kernel @in_place_with_any_stride(%x: !tile.view<?xf32>, %i: index) {
  %t = tile.load %x[%i] : !tile.view<?xf32> -> !Tile
  // expected-remark @below {{its user may overwrite}}
  %n = arith.negf %t : !Tile
  tile.store %n, %x[%i] : !Tile -> !tile.view<?xf32>
}

tile.kernel @store_later_in_the_loop(%x: !View, %y: !View {tile.facts = #apart}, %i: index) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  // expected-remark @below {{what it reads may change before its use}}
  %t = tile.load %x[%i] : !View -> !Tile
  scf.for %j = %i to %i step %i {
    tile.store %t, %y[%j] : !Tile -> !View
    tile.store %zero, %x[%j] : tensor<1xf32> -> !View
  }
}

// Another block may write %x once it has seen the flag.
tile.kernel @release(%x: !View {tile.facts = #apart}, %y: !View, %flag: !tile.view<i32>, %i: index) {
  %one = arith.constant dense<1> : tensor<i32>
  // expected-remark @below {{what it reads may change before its use}}
  %t = tile.load %x[%i] : !View -> !Tile
  %old = tile.atomic_rmw add release device %one, %flag[] : tensor<i32> -> !tile.view<i32>
  tile.store %t, %y[%i] : !Tile -> !View
}

// An insert into the carried tile writes only its own part.
// CHECK-LABEL: @carried
// CHECK: scf.for %{{.*}} = %i to %n step %i {
// CHECK-NOT: scf.for
// CHECK: tile.store {{.*}} tensor<4xf32>
tile.kernel @carried(%y: !View, %i: index, %n: index) {
  %zeros = arith.constant dense<0.0> : !Tile
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  // expected-remark @below {{a loop or a branch passes it on}}
  %t = scf.for %j = %i to %n step %i iter_args(%old = %zeros) -> !Tile {
    %new = tile.insert %ones, %old[%j] : tensor<4xf32> -> !Tile
    scf.yield %new : !Tile
  }
  tile.store %t, %y[%i] : !Tile -> !View
}

tile.kernel @rearranged(%x: !View, %y: !Matrix, %i: index) {
  %half = tile.load %x[%i] : !View -> tensor<512xf32>
  // expected-remark @below {{it is made of parts}}
  %t = tile.concat %half, %half axis 0 : tensor<512xf32>, tensor<512xf32> -> !Tile
  // expected-remark @below {{tile.scan cannot repeat}}
  %s = tile.scan arith.addf %t axis 0 : !Tile
  // expected-remark @below {{it is reshaped}}
  %r = tile.reshape %s : !Tile -> !Square
  tile.store %r, %y[%i, %i] : !Square -> !Matrix
}

// CHECK-LABEL: @product_with_two_users
// CHECK: tile.mma
// CHECK-NOT: tile.mma
tile.kernel @product_with_two_users(%y: !Matrix, %z: !Matrix, %i: index, %s: f32) {
  %t = tile.splat %s : !Square
  // expected-remark @below {{computing it again for each use costs more}}
  %d = tile.mma %t, %t, %t : !Square, !Square -> !Square
  tile.store %d, %y[%i, %i] : !Square -> !Matrix
  tile.store %d, %z[%i, %i] : !Square -> !Matrix
}

// An address may lie in any argument, but not in the workspace.
// CHECK-LABEL: @through_an_address
// CHECK: tile.workspace
// CHECK-NOT: tile.workspace
tile.kernel @through_an_address(%address: index, %y: !View {tile.facts = #apart}, %i: index) {
  %p = tile.int_to_ptr %address : !tile.ptr<f32>
  %x = tile.make_view %p extents [%i] strides [%i] : !tile.view<?xf32>
  // expected-remark @below {{its user may overwrite memory}}
  %t = tile.load %x[%i] : !tile.view<?xf32> -> !Tile
  tile.store %t, %y[%i] : !Tile -> !View
}
