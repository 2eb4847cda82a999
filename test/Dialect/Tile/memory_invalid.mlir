// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a pointer cannot point to 'index'}}
tile.kernel @f(%p: !tile.ptr<index>) {}

// -----

// expected-error @below {{parameter p is a pointer, whose only facts are divisor and disjoint}}
tile.kernel @f(%p: !tile.ptr<f32> {tile.facts = #tile.facts<unit_stride = 0>}) {}

// -----

tile.kernel @f(%p: !tile.ptr<f32>, %i: index) {
  // expected-error @below {{write '?' for every extent and leave out the strides}}
  %v = tile.make_view %p extents [%i] strides [%i] : !tile.view<4xf32>
}

// -----

tile.kernel @f(%p: !tile.ptr<f32>, %i: index) {
  // expected-error @below {{write '?' for every extent and leave out the strides}}
  %v = tile.make_view %p extents [%i] strides [%i] : !tile.view<?xf32, strides = [1]>
}

// -----

tile.kernel @f(%p: !tile.ptr<f32>, %i: index) {
  // expected-error @below {{needs an extent and a stride for each of the view's 1 axes, but has 1 and 0}}
  %v = tile.make_view %p extents [%i] strides [] : !tile.view<?xf32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{needs a positive number as the extent of axis 0}}
  %w = tile.workspace : !tile.view<?xf32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{must be dense and row-major; write strides = [3, 1]}}
  %w = tile.workspace : !tile.view<2x3xf32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{above the limit of 67108864 elements}}
  %w = tile.workspace : !tile.view<8193x8192xf32, strides = [8192, 1]>
}

// -----

tile.kernel @f() {
  // expected-error @below {{above the limit of 67108864 elements}}
  %w = tile.workspace : !tile.view<4611686018427387904x4xf32, strides = [4, 1]>
}

// -----

tile.kernel @f(%f: i1) {
  scf.if %f {
    // expected-error @below {{expects parent op 'tile.kernel'}}
    %w = tile.workspace : !tile.view<f32>
  }
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{needs a tile of indices for each of the view's 1 axes, but has 2}}
  %r = tile.gather %x[%k, %k] : !tile.view<?xf32>[tensor<4xi32>, tensor<4xi32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{needs integers as the indices of axis 0, not 'f32'}}
  %r = tile.gather %x[%t] : !tile.view<?xf32>[tensor<4xf32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  %j = tile.iota 0 : tensor<5xi32>
  // expected-error @below {{needs extents [4] in the indices of axis 0, not [5]}}
  tile.scatter %t, %x[%j] : tensor<4xf32> -> !tile.view<?xf32>[tensor<5xi32>]
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %k = tile.iota 0 : tensor<4xi32>
  %j = tile.iota 0 : tensor<5xi32>
  // expected-error @below {{needs extents [4] in the mask, not [5]}}
  %r = tile.gather %x[%k] mask(%j : tensor<5xi32>)
      : !tile.view<?xf32>[tensor<4xi32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{needs elements of 'i1' in the mask, not 'i32'}}
  %r = tile.gather %x[%k] mask(%k : tensor<4xi32>)
      : !tile.view<?xf32>[tensor<4xi32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %m = arith.constant dense<1.0> : tensor<2x3xf32>
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{needs extents [4] in 'other', not [2, 3]}}
  %r = tile.gather %x[%k] other(%m : tensor<2x3xf32>)
      : !tile.view<?xf32>[tensor<4xi32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{needs elements of 'f32' in 'other', not 'i32'}}
  %r = tile.gather %x[%k] other(%k : tensor<4xi32>)
      : !tile.view<?xf32>[tensor<4xi32>] -> tensor<4xf32>
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{has a tile of 'i32' but a view of 'f32'}}
  %r = tile.atomic_rmw add relaxed device %k, %x[%k]
      : tensor<4xi32> -> !tile.view<?xf32>[tensor<4xi32>]
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{cannot apply 'max' to 'f32'; use i32 or i64}}
  %r = tile.atomic_rmw max relaxed device %t, %x[%k]
      : tensor<4xf32> -> !tile.view<?xf32>[tensor<4xi32>]
}

// -----

tile.kernel @f(%y: !tile.view<?xi8>) {
  %k = tile.iota 0 : tensor<4xi32>
  %b = tile.iota 0 : tensor<4xi8>
  // expected-error @below {{cannot apply 'add' to 'i8'; use i32, i64, f16, bf16, f32 or f64}}
  %r = tile.atomic_rmw add relaxed device %b, %y[%k]
      : tensor<4xi8> -> !tile.view<?xi8>[tensor<4xi32>]
}

// -----

tile.kernel @f(%y: !tile.view<?xi8>) {
  %k = tile.iota 0 : tensor<4xi32>
  %b = tile.iota 0 : tensor<4xi8>
  // expected-error @below {{cannot apply 'exchange' to 'i8'; use i32, i64, f32 or f64}}
  %r = tile.atomic_cas relaxed device %b, %b, %y[%k]
      : tensor<4xi8> -> !tile.view<?xi8>[tensor<4xi32>]
}

// -----

tile.kernel @f(%x: !tile.view<?xf32>) {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  %j = tile.iota 0 : tensor<5xi32>
  // expected-error @below {{needs extents [4] in the indices of axis 0, not [5]}}
  %r = tile.atomic_cas relaxed device %t, %t, %x[%j]
      : tensor<4xf32> -> !tile.view<?xf32>[tensor<5xi32>]
}

// -----

tile.kernel @f(%y: !tile.view<?xi8>) {
  %b = tile.iota 0 : tensor<4xi8>
  // expected-error @below {{cannot load with the order release; use relaxed or acquire}}
  %r = tile.atomic_rmw load release device %b, %y[%b]
      : tensor<4xi8> -> !tile.view<?xi8>[tensor<4xi8>]
}

// -----

tile.kernel @f(%address: index) {
  // expected-error @below {{cannot point to the packed 'i4'; point to i8}}
  %p = tile.int_to_ptr %address : !tile.ptr<i4>
}
