// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @f(%i: index) {
  // expected-error @below {{has a lone brace at byte 2 of its format}}
  tile.print "a {0}", %i : index
}

// -----

tile.kernel @f(%i: index) {
  // expected-error @below {{has a lone brace at byte 2 of its format}}
  tile.print "{}}", %i : index
}

// -----

tile.kernel @f(%i: index) {
  // expected-error @below {{for each of its 1 values, but has 0}}
  tile.print "%d", %i : index
}

// -----

tile.kernel @f(%p: !tile.ptr<f32>) {
  // expected-error @below {{prints scalars and tiles, not '!tile.ptr<f32>'}}
  tile.print "{}", %p : !tile.ptr<f32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{has a NUL at byte 1 of its format}}
  tile.print "a\00"
}

// -----

tile.kernel @f() {
  %k = tile.iota 0 : tensor<4xi32>
  // expected-error @below {{needs an i1 or a tile of them, not 'tensor<4xi32>'}}
  tile.assert %k, "" : tensor<4xi32>
}

// -----

tile.kernel @f(%f: i1) {
  // expected-error @below {{has a NUL at byte 0 of its message}}
  tile.assert %f, "\00" : i1
}

// -----

tile.kernel @f() {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{has '$2' at byte 8 of its text; write $0 to $1 for the results and inputs}}
  %r = tile.inline_ptx "mov $0, $2;" (%t) : (tensor<4xf32>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{has '$' at byte 2 of its text}}
  %r = tile.inline_ptx "$$$" (%t) : (tensor<4xf32>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{has '$4294967296' at byte 0}}
  %r = tile.inline_ptx "$4294967296" (%t) : (tensor<4xf32>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{has a NUL at byte 0 of its text}}
  %r = tile.inline_ptx "\00" (%t) : (tensor<4xf32>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  // expected-error @below {{needs at least one input and one result}}
  %r = tile.inline_ptx "" () : () -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %b = tile.iota 0 : tensor<4xi8>
  // expected-error @below {{has no register for the 'i8' of $1}}
  %r = tile.inline_ptx "" (%b) : (tensor<4xi8>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %j = tile.iota 0 : tensor<5xi32>
  // expected-error @below {{needs extents [4] in $1, not [5]}}
  %r = tile.inline_ptx "" (%j) : (tensor<5xi32>) -> tensor<4xf32>
}

// -----

tile.kernel @f() {
  %t = arith.constant dense<1.0> : tensor<4xf32>
  // expected-error @below {{needs a reference that takes ('f32'), not ('i32')}}
  %r = tile.inline_ptx "" (%t) : (tensor<4xf32>) -> tensor<4xf32> reference {
  ^bb0(%l: i32):
    tile.yield %l : i32
  }
}

// -----

tile.kernel @f(%i: index) {
  // expected-error @below {{cannot print 'index' as 's'; write flags, a width and a .precision}}
  tile.print "{:s}", %i : index
}

// -----

tile.kernel @f(%x: f32) {
  // expected-error @below {{cannot print 'f32' as '%n%f'}}
  tile.print "{:%n%f}", %x : f32
}

// -----

tile.kernel @f(%x: f32) {
  // expected-error @below {{needs only tiles or only scalars, but $1 is 'f32'}}
  %r = tile.inline_ptx "" (%x) : (f32) -> tensor<4xf32>
}
