// RUN: tile-opt %s --verify-diagnostics

!View = !tile.view<?x?xf16>
!Buffer = !tile_gpu.buffer<64x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 64 along 0 step 1], swizzle = 128>>
!Chunk = !tile_gpu.buffer<16x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 16 along 0 step 1], swizzle = 128>>
#fragment = #tile_gpu.layout<
    register = [2 along 1 step 1, 2 along 0 step 8, 8 along 1 step 8],
    lane = [4 along 1 step 2, 8 along 0 step 1], warp = [4 along 0 step 16]>
!Half = tensor<64x64xf16, #fragment>
!Sum = tensor<64x64xf32, #fragment>
!Pending = !tile_gpu.pending<!Sum>
#columns = #tile_gpu.layout<register = [32 along 0 step 1],
    lane = [32 along 1 step 1], warp = [2 along 1 step 32, 2 along 0 step 32]>
!Columns = tensor<64x64xf16, #columns>
// Rows of 24 bytes.
!Ragged = !tile_gpu.buffer<3x12xf16,
    #tile_gpu.shared<[12 along 1 step 1, 3 along 0 step 1]>>

tile.kernel @after_role() {
  // expected-error @+1 {{may only be followed by other roles}}
  tile_gpu.role "r" warps 1 {}
  tile_gpu.barrier
}

tile.kernel @tile_before_role(%x: f16) {
  // expected-error @+1 {{must be inside a role; only scalars, the grid, views, buffers and channels may come before the roles}}
  %t = tile.splat %x : !Half
  tile_gpu.role "r" warps 4 {}
}

tile.kernel @role_with_constants() constants(N = 4) {
  // expected-error @+1 {{cannot be in a kernel that has named constants}}
  tile_gpu.role "r" warps 1 {}
}

tile.kernel @role_with_odd_elements() {
  tile_gpu.role "r" warps 1 {
    // expected-error @+1 {{gives 'tensor<4xi24>', which is not a tile}}
    %t = arith.constant dense<0> : tensor<4xi24>
  }
}

tile.kernel @role_holds_too_much(%x: f32) {
  tile_gpu.role "r" warps 2 {
    %most = tile.splat %x : tensor<65536xf32>
    // expected-error @+1 {{gives 'tensor<65537xf32>', but 2 warps can hold at most 65536 elements}}
    %more = tile.splat %x : tensor<65537xf32>
  }
}

tile.kernel @role_with_a_table() {
  tile_gpu.role "r" warps 1 {
    // expected-error @+1 {{must have one value in all elements}}
    %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  }
}

tile.kernel @channel_in_role() {
  tile_gpu.role "r" warps 1 {
    // expected-error @+1 {{must stand directly in the kernel, before the roles}}
    %c = tile_gpu.channel "c" depth 1
  }
}

tile.kernel @commit_foreign_slot() {
  %c = tile_gpu.channel "c" depth 1
  %d = tile_gpu.channel "d" depth 1
  %slot = tile_gpu.acquire %c
  // expected-error @+1 {{needs a slot acquired from its channel in its block}}
  tile_gpu.commit %d[%slot]
}

tile.kernel @stage_by_number(%i: index) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  // expected-error @+1 {{needs a buffer allocated before the roles, and a slot from tile_gpu.acquire or tile_gpu.wait}}
  %b = tile_gpu.stage %ring[%i] : !Buffer
}

tile.kernel @too_few_stages() {
  %ring = tile_gpu.alloc "ring" stages 2 : !Buffer
  %c = tile_gpu.channel "c" depth 3
  %slot = tile_gpu.wait %c
  // expected-error @+1 {{indexes buffer 'ring' of 2 stages by channel 'c' of depth 3}}
  %b = tile_gpu.stage %ring[%slot] : !Buffer
}

tile.kernel @share_converts(%x: f32) {
  %t = tile.splat %x : !Sum
  // expected-error @+1 {{cannot change the shape or the element type}}
  %b = tile_gpu.share %t : !Sum -> !Buffer
}

tile.kernel @read_converts() {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{cannot change the shape or the element type}}
  %t = tile_gpu.read %b : !Buffer -> !Sum
}

tile.kernel @write_reshapes(%x: f16) {
  %t = tile.splat %x : !Half
  %b = tile_gpu.alloc "b" : !Chunk
  // expected-error @+1 {{cannot change the shape or the element type}}
  tile_gpu.write %t, %b : !Half, !Chunk
}

tile.kernel @window_of_a_swizzle(%i: index) {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{can only take a window of a row-major buffer}}
  %t = tile_gpu.read %b[%i, %i] : !Buffer -> !Half
}

tile.kernel @window_too_large(%i: index) {
  %b = tile_gpu.alloc "b" : !Ragged
  // expected-error @+1 {{cannot change the shape or the element type}}
  %t = tile_gpu.read %b[%i, %i] : !Ragged -> tensor<4x2xf16>
}

tile.kernel @window_lacks_an_offset(%i: index, %x: f16) {
  %b = tile_gpu.alloc "b" : !Ragged
  %t = tile.splat %x : tensor<2x2xf16>
  // expected-error @+1 {{cannot change the shape or the element type}}
  tile_gpu.write %t, %b[%i] : tensor<2x2xf16>, !Ragged
}

tile.kernel @reshape_loses_elements() {
  %b = tile_gpu.alloc "b" : !Ragged
  %all = tile_gpu.read %b : !Ragged -> tensor<36xf16>
  // expected-error @+1 {{cannot change the shape or the element type}}
  %some = tile_gpu.read %b : !Ragged -> tensor<35xf16>
}

tile.kernel @clear_ragged() {
  %b = tile_gpu.alloc "b" : !Ragged
  // expected-error @+1 {{needs a multiple of 16 bytes, but the buffer has 72}}
  tile_gpu.clear %b : !Ragged
}

tile.kernel @rename_moves_data(%x: f16) {
  %t = tile.splat %x : !Half
  // expected-error @+1 {{needs two layouts with the same lanes and warps}}
  %r = tile_gpu.rename %t : !Half -> !Columns
}

tile.kernel @shuffle_trades_nothing(%x: f16) {
  %t = tile.splat %x : !Half
  // expected-error @+1 {{whose lanes differ in one step}}
  %r = tile_gpu.shuffle %t : !Half -> !Half
}

tile.kernel @odd_vector(%v: !View, %i: index) {
  // expected-error @+1 {{'tile_gpu.vector' must be a power of two on a load or store}}
  %t = tile.load %v[%i, %i] {tile_gpu.vector = 3} : !View -> !Half
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

!Line = tensor<32xf32, #tile_gpu.layout<register = [], lane = [32 along 0 step 1], warp = []>>
!Wide = tensor<64xf32, #tile_gpu.layout<register = [], lane = [32 along 0 step 1],
                                        warp = [2 along 0 step 32]>>
!Small = !tile_gpu.buffer<255xi8, #tile_gpu.shared<[255 along 0 step 1]>>

tile.kernel @combine_without_layout(%x: f32) {
  %t = tile.splat %x : tensor<32xf32>
  // expected-error @+1 {{needs inputs that have a layout and the axis}}
  %r = tile_gpu.combine scan (%t : tensor<32xf32>) axis 0 identities [0.0 : f32] -> !Line {
  ^bb0(%a: f32, %b: f32):
    tile_gpu.yield %a : f32
  }
}

tile.kernel @combine_past_the_rank(%x: f32) {
  %t = tile.splat %x : !Line
  // expected-error @+1 {{needs inputs that have a layout and the axis}}
  %r = tile_gpu.combine scan (%t : !Line) axis 1 identities [0.0 : f32] -> !Line {
  ^bb0(%a: f32, %b: f32):
    tile_gpu.yield %a : f32
  }
}

tile.kernel @combine_from_a_string(%x: f32) {
  %t = tile.splat %x : !Line
  // expected-error @+1 {{needs numbers as identities}}
  %r = tile_gpu.combine scan (%t : !Line) axis 0 identities ["zero"] -> !Line {
  ^bb0(%a: f32, %b: f32):
    tile_gpu.yield %a : f32
  }
}

tile.kernel @reduction_keeps_its_axis(%x: f32) {
  %t = tile.splat %x : !Line
  // expected-error @+1 {{and the results 'tensor<f32, #tile_gpu.layout<register = [], lane = [32 replicated], warp = []>>'}}
  %r = tile_gpu.combine (%t : !Line) axis 0 identities [0.0 : f32] -> !Line {
  ^bb0(%a: f32, %b: f32):
    tile_gpu.yield %a : f32
  }
}

tile.kernel @combiner_of_one_value(%x: f32) {
  %t = tile.splat %x : !Line
  // expected-error @+1 {{needs a combiner from all left and all right values}}
  %r = tile_gpu.combine scan (%t : !Line) axis 0 identities [0.0 : f32] -> !Line {
  ^bb0(%a: f32):
    tile_gpu.yield %a : f32
  }
}

tile.kernel @warps_with_little_scratch(%x: f32) {
  %t = tile.splat %x : !Wide
  %s = tile_gpu.alloc "s" : !Small
  // expected-error @+1 {{needs 256 bytes of scratch, but has 255}}
  %r = tile_gpu.combine scan (%t : !Wide) axis 0 identities [0.0 : f32] via %s : !Small -> !Wide {
  ^bb0(%a: f32, %b: f32):
    tile_gpu.yield %a : f32
  }
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

tile.kernel @copy_offsets(%v: !View, %i: index) {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{has 1 offsets for a view of rank 2}}
  tile_gpu.copy %v[%i] into %b : !View, !Buffer
}

tile.kernel @copy_converts(%v: !tile.view<?x?xf32>, %i: index) {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{a view of at least that rank with the same element type}}
  tile_gpu.copy %v[%i, %i] into %b : !tile.view<?x?xf32>, !Buffer
}

tile.kernel @copy_ragged(%v: !View, %i: index) {
  %b = tile_gpu.alloc "b" : !Ragged
  // expected-error @+1 {{needs a buffer of panels whose rows are a multiple of 16 bytes}}
  tile_gpu.copy %v[%i, %i] into %b : !View, !Ragged
}

tile.kernel @copy_fill(%v: !View, %i: index) {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{needs a fill of the element type}}
  tile_gpu.copy %v[%i, %i] into %b {fill = 1.0 : f32} : !View, !Buffer
}

tile.kernel @async_copy_too_narrow(%v: !View, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %c = tile_gpu.channel "c" depth 1
  %slot = tile_gpu.acquire %c
  %b = tile_gpu.stage %ring[%slot] : !Buffer
  // expected-error @+1 {{is async, so it takes no fill and must move at least 4 bytes at a time}}
  tile_gpu.copy async %v[%i, %i] into %b : !View, !Buffer
}

tile.kernel @load_without_slot(%v: !View, %i: index) {
  %b = tile_gpu.alloc "b" : !Buffer
  // expected-error @+1 {{needs the stage of a slot acquired in its block}}
  tile_gpu.tma_load %v[%i, %i] into %b : !View, !Buffer
}

!Deep = !tile.view<?x?x?x?x?x?xf16>
tile.kernel @load_rank(%v: !Deep, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Buffer
  %c = tile_gpu.channel "c" depth 1
  %slot = tile_gpu.acquire %c
  %b = tile_gpu.stage %ring[%slot] : !Buffer
  // expected-error @+1 {{has a view of rank 6, but the limit is 5}}
  tile_gpu.tma_load %v[%i, %i, %i, %i, %i, %i] into %b : !Deep, !Buffer
}

// The second panel starts at byte 144.
!Panels = !tile_gpu.buffer<9x16xf16,
    #tile_gpu.shared<[8 along 1 step 1, 9 along 0 step 1, 2 along 1 step 8]>>
tile.kernel @load_misaligned_boxes(%v: !View, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Panels
  %c = tile_gpu.channel "c" depth 1
  %slot = tile_gpu.acquire %c
  %b = tile_gpu.stage %ring[%slot] : !Panels
  // expected-error @+1 {{has a buffer that no aligned boxes fill}}
  tile_gpu.tma_load %v[%i, %i] into %b : !View, !Panels
}

tile.kernel @store_across_warps(%v: !View, %i: index, %x: f16) {
  %b = tile_gpu.alloc "b" stages 4 : !Buffer
  %t = tile.splat %x : !Half
  // expected-error @+1 {{needs a tile that each warp holds as whole chunks}}
  tile_gpu.tma_store %t, %v[%i, %i] via %b : !Half, !View, !Buffer
}

!Boxes = !tile_gpu.buffer<16x16xf16,
    #tile_gpu.shared<[8 along 1 step 1, 16 along 0 step 1, 2 along 1 step 8]>>
tile.kernel @store_two_boxes(%v: !View, %i: index, %x: f16) {
  %b = tile_gpu.alloc "b" stages 4 : !Boxes
  %t = tile.splat %x : !Half
  // expected-error @+1 {{needs a staging buffer that is a single box}}
  tile_gpu.tma_store %t, %v[%i, %i] via %b : !Half, !View, !Boxes
}

tile.kernel @store_uneven_stages(%v: !View, %i: index, %x: f16) {
  %b = tile_gpu.alloc "b" stages 6 : !Chunk
  %t = tile.splat %x : !Half
  // expected-error @+1 {{with equally many stages for each warp}}
  tile_gpu.tma_store %t, %v[%i, %i] via %b : !Half, !View, !Chunk
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

tile.kernel @product_shapes(%x: f32) {
  %a = tile_gpu.alloc "a" : !Chunk
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{needs shapes MxK, KxN and MxN}}
  %d = tile_gpu.mma "wgmma" split 1, 1 (%a, %a, %c) : !Chunk, !Chunk, !Sum
}

tile.kernel @product_instruction(%x: f32) {
  %a = tile_gpu.alloc "a" : !Buffer
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{has no instruction 'abacus' for these element types}}
  %d = tile_gpu.mma "abacus" split 1, 1 (%a, %a, %c) : !Buffer, !Buffer, !Sum
}

tile.kernel @synchronous_instruction(%x: f32) {
  %a = tile_gpu.alloc "a" : !Buffer
  %c = tile.splat %x : !Sum
  %p = tile_gpu.begin %c : !Sum
  // expected-error @+1 {{cannot leave 'mma.sync' pending}}
  %q = tile_gpu.mma "mma.sync" split 4, 1 (%a, %a, %p) : !Buffer, !Buffer, !Pending
}

tile.kernel @accumulator_layout(%x: f32) {
  %a = tile_gpu.alloc "a" : !Buffer
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{needs the accumulator layout #tile_gpu.layout<}}
  %d = tile_gpu.mma "wgmma" split 1, 2 (%a, %a, %c) : !Buffer, !Buffer, !Sum
}

!Free = tensor<64x64xf32>
tile.kernel @too_little_padding(%x: f32) {
  %a = tile_gpu.alloc "a" : !Buffer
  %c = tile.splat %x : !Free
  // expected-error @+1 {{reads 128 by 64 elements, past the padding of}}
  %d = tile_gpu.mma "wgmma" split 2, 1 (%a, %a, %c) : !Buffer, !Buffer, !Free
}

tile.kernel @piece_inside_panel(%x: f32) {
  %a = tile_gpu.alloc "a" : !Buffer
  %c = tile.splat %x : !Free
  // expected-error @+1 {{has no descriptor for pieces of 32 rows or columns}}
  %d = tile_gpu.mma "wgmma" split 1, 2 (%a, %a, %c) : !Buffer, !Buffer, !Free
}

tile.kernel @transposed_registers(%x: f32, %h: f16) {
  %a = tile.splat %h : !Half
  %b = tile_gpu.alloc "b" : !Buffer
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{cannot transpose}}
  %d = tile_gpu.mma "wgmma" split 1, 1 (%a, %b, %c) {transpose_lhs} : !Half, !Buffer, !Sum
}

tile.kernel @operand_layout(%x: f32, %h: f16) {
  %a = tile.splat %h : !Columns
  %b = tile_gpu.alloc "b" : !Buffer
  %c = tile.splat %x : !Sum
  // expected-error @+1 {{needs the left operand's layout #tile_gpu.layout<}}
  %d = tile_gpu.mma "wgmma" split 1, 1 (%a, %b, %c) : !Columns, !Buffer, !Sum
}

!Baton = !tile_gpu.buffer<16xi8, #tile_gpu.shared<[16 along 0 step 1]>>

tile.kernel @baton_without_teams() {
  %baton = tile_gpu.alloc "baton" : !Baton
  tile_gpu.role "r" warps 4 {
    // expected-error @+1 {{needs a role of two teams, and a buffer allocated before the roles}}
    tile_gpu.take_over via %baton : !Baton
  }
}

tile.kernel @baton_without_room_for_a_channel() {
  %baton = tile_gpu.alloc "baton" : !Baton
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "r" warps 4 teams 2 {
    // expected-error @+1 {{needs a baton of 32 bytes}}
    tile_gpu.hand_over via %baton : !Baton
  }
}

tile.kernel @cluster_sum_of_halves(%x: f16) {
  tile_gpu.role "r" warps 4 {
    %own = tile.splat %x : !Half
    // expected-error @+1 {{needs a tile of f32 or i32}}
    %sum = tile_gpu.cluster_sum %own : !Half
  }
}

tile.kernel @cluster_sum_without_scratch(%x: f32) {
  tile_gpu.role "r" warps 4 {
    %own = tile.splat %x : !Sum
    // expected-error @+1 {{has a layout, so it needs scratch of '!tile_gpu.buffer<4096xf32}}
    %sum = tile_gpu.cluster_sum %own : !Sum
  }
}

!Period = !tile_gpu.buffer<8x64xf16,
    #tile_gpu.shared<[64 along 1 step 1, 8 along 0 step 1], swizzle = 128>>

tile.kernel @multicast_of_one_period_of_the_swizzle(%v: !View, %i: index) {
  %ring = tile_gpu.alloc "ring" : !Period
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "r" warps 1 {
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Period
    // expected-error @+1 {{has a buffer whose boxes have no aligned halves}}
    tile_gpu.tma_load multicast %v[%i, %i] into %stage : !View, !Period
  }
}

tile.kernel @an_index_for_each_element_instead_of_each_run(%v: !View) {
  %ring = tile_gpu.alloc "ring" : !Period
  %slots = tile_gpu.channel "slots" depth 1
  tile_gpu.role "r" warps 1 {
    %all = arith.constant dense<0> : tensor<8x64xi32>
    %slot = tile_gpu.acquire %slots
    %stage = tile_gpu.stage %ring[%slot] : !Period
    // expected-error @+1 {{and have tiles of 8x8 indices}}
    tile_gpu.copy async %v[] runs(%all, %all : tensor<8x64xi32>, tensor<8x64xi32>)
        into %stage {vector = 8} : !View, !Period
  }
}
