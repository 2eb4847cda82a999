// D = alpha A B[g] + beta C in bf16, where consecutive groups of rows each have
// a matrix B[g] of their own. The groups' sizes are read on the device, so a
// kernel that routes tokens to experts can write them just before.

!Matrix = !tile.view<?x?xbf16>
!Matrices = !tile.view<?x?x?xbf16>
!Ends = !tile.view<?xi32>
!A = tensor<?x?xbf16, #tile.shape<BM, BK>>
!B = tensor<?x?xbf16, #tile.shape<BK, BN>>
!C = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
#stack = #tile.facts<divisor = 16, unit_stride = 2, stride_divisors = [8, 8, 1],
                     extent_divisors = [1, 1, 8], disjoint>
#dense = #tile.facts<divisor = 16, disjoint>

tile.kernel @gemm_grouped(
    %a: !Matrix {tile.facts = #rows},            // M x K
    %b: !Matrices {tile.facts = #stack},         // groups x K x N
    %c: !Matrix {tile.facts = #rows},            // M x N, not read if beta is 0
    %d: !tile.ptr<bf16> {tile.facts = #dense},   // M x N, dense and row-major
    %ends: !Ends {tile.facts = #dense},          // the row after each group
    %alpha: f32, %beta: f32)
    constants(BM = [128, 64], BN = [256, 128, 64], BK = 64) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %a, 0 : !Matrix
  %n = tile.extent %c, 1 : !Matrix
  %k = tile.extent %a, 1 : !Matrix
  %groups = tile.extent %ends, 0 : !Ends
  %start = arith.constant 0 : index
  %one = arith.constant 1 : index

  // Each group may end in a partial tile, so this many blocks are enough.
  %whole_tiles = arith.divsi %m, %bm : index
  %tiles_m = arith.addi %whole_tiles, %groups : index
  %tiles_n = arith.ceildivsi %n, %bn : index
  tile.grid %tiles_m, %tiles_n
  %i = tile.block_id 0
  %j = tile.block_id 1
  %col = arith.muli %j, %bn : index

  // Count off each group's tiles until this block's turn comes. For a block that
  // is left over it never does.
  %group, %row, %end, %all_rows, %all_tiles = scf.for %g = %start to %groups step %one
      iter_args(%own_group = %start, %own_row = %start, %own_end = %start,
                %first = %start, %before = %start) -> (index, index, index, index, index) {
    %entry = tile.load %ends[%g] : !Ends -> tensor<i32>
    %word = tile.item %entry : tensor<i32>
    %stated = arith.index_cast %word : i32 to index
    %inside = arith.minsi %stated, %m : index
    %next = arith.maxsi %inside, %first : index
    %size = arith.subi %next, %first : index
    %tiles = arith.ceildivui %size, %bm : index
    %turn = arith.subi %i, %before : index
    %is_own = arith.cmpi ult, %turn, %tiles : index
    %passed = arith.maxsi %turn, %start : index
    %skipped = arith.muli %passed, %bm : index
    %tile_row = arith.addi %first, %skipped : index
    %new_group = arith.select %is_own, %g, %own_group : index
    %new_row = arith.select %is_own, %tile_row, %own_row : index
    %new_end = arith.select %is_own, %next, %own_end : index
    %after = arith.addi %before, %tiles : index
    scf.yield %new_group, %new_row, %new_end, %next, %after : index, index, index, index, index
  }

  %has_rows = arith.cmpi slt, %row, %end : index
  scf.if %has_rows {
    %zero = arith.constant 0.0 : f32
    %zeros = tile.splat %zero : !Sum
    %product = scf.for %kk = %start to %k step %bk iter_args(%sum = %zeros) -> !Sum {
      %a_tile = tile.load %a[%row, %kk] : !Matrix -> !A
      %b_tile = tile.load %b[%group, %kk, %col] : !Matrices -> !B
      %next = tile.mma %a_tile, %b_tile, %sum : !A, !B -> !Sum
      scf.yield %next : !Sum
    }
    %alphas = tile.splat %alpha : !Sum
    %scaled = arith.mulf %alphas, %product : !Sum

    %reads_c = arith.cmpf une, %beta, %zero : f32
    %d_tile = scf.if %reads_c -> !C {
      %c_tile = tile.load %c[%row, %col] : !Matrix -> !C
      %c_wide = arith.extf %c_tile : !C to !Sum
      %betas = tile.splat %beta : !Sum
      %total = math.fma %betas, %c_wide, %scaled : !Sum
      %rounded = arith.truncf %total : !Sum to !C
      scf.yield %rounded : !C
    } else {
      %rounded = arith.truncf %scaled : !Sum to !C
      scf.yield %rounded : !C
    }

    // A group's last tile goes to a view that ends with the group. The others go to
    // one that the launch knows, which lets the copy engine store them.
    %rows_left = arith.subi %end, %row : index
    %is_whole = arith.cmpi sge, %rows_left, %bm : index
    scf.if %is_whole {
      %all = tile.make_view %d extents [%m, %n] strides [%n, %one] : !Matrix
      tile.store %d_tile, %all[%row, %col] : !C -> !Matrix
    } else {
      %own = tile.make_view %d extents [%end, %n] strides [%n, %one] : !Matrix
      tile.store %d_tile, %own[%row, %col] : !C -> !Matrix
    }
  }
}
