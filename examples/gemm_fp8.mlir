// C = A B^T with A and B in e4m3 and C in bf16, in three ways. FP8 tensor cores
// read both operands along K, so B is stored N x K.

!Matrix = !tile.view<?x?xf8E4M3FN>
!Scales = !tile.view<?x?xf32>
!Result = !tile.view<?x?xbf16>
!A = tensor<?x?xf8E4M3FN, #tile.shape<BM, BK>>
!Bt = tensor<?x?xf8E4M3FN, #tile.shape<BN, BK>>
!B = tensor<?x?xf8E4M3FN, #tile.shape<BK, BN>>
!AScale = tensor<?x?xf32, #tile.shape<BM, BK / 128>>
!BtScale = tensor<?x?xf32, #tile.shape<BN, BK / 128>>
!BScale = tensor<?x?xf32, #tile.shape<BK / 128, BN>>
!C = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

// What to compile for ahead of time. A launch looks at the real arguments instead.
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [16, 1],
                    extent_divisors = [1, 16], disjoint>
#scales = #tile.facts<divisor = 16, unit_stride = 1, disjoint>
#result = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                      extent_divisors = [1, 8], disjoint>

// Sums in f32.
tile.kernel @gemm_fp8(%a: !Matrix {tile.facts = #rows},     // M x K
                      %b: !Matrix {tile.facts = #rows},     // N x K
                      %c: !Result {tile.facts = #result})   // M x N
    constants(BM = [128, 64], BN = [128, 256, 64], BK = 128) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %c, 0 : !Result
  %n = tile.extent %c, 1 : !Result
  %k = tile.extent %a, 1 : !Matrix

  %tiles_m = arith.ceildivsi %m, %bm : index
  %tiles_n = arith.ceildivsi %n, %bn : index
  tile.grid %tiles_m, %tiles_n
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %bm : index
  %col = arith.muli %j, %bn : index

  %start = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tile.splat %zero : !Sum
  %product = scf.for %kk = %start to %k step %bk iter_args(%sum = %zeros) -> !Sum {
    %a_tile = tile.load %a[%row, %kk] : !Matrix -> !A
    %b_rows = tile.load %b[%col, %kk] : !Matrix -> !Bt
    %b_tile = tile.transpose %b_rows [1, 0] : !Bt -> !B
    %next = tile.mma %a_tile, %b_tile, %sum : !A, !B -> !Sum
    scf.yield %next : !Sum
  }

  %c_tile = arith.truncf %product : !Sum to !C
  tile.store %c_tile, %c[%row, %col] : !C -> !Result
}

// Leaves the sums to the tensor cores, which on Hopper keep fewer bits.
tile.kernel @gemm_fp8_fast(%a: !Matrix {tile.facts = #rows},     // M x K
                           %b: !Matrix {tile.facts = #rows},     // N x K
                           %c: !Result {tile.facts = #result})   // M x N
    constants(BM = [128, 64], BN = [256, 128, 64], BK = 128) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %c, 0 : !Result
  %n = tile.extent %c, 1 : !Result
  %k = tile.extent %a, 1 : !Matrix

  %tiles_m = arith.ceildivsi %m, %bm : index
  %tiles_n = arith.ceildivsi %n, %bn : index
  tile.grid %tiles_m, %tiles_n
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %bm : index
  %col = arith.muli %j, %bn : index

  %start = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tile.splat %zero : !Sum
  %product = scf.for %kk = %start to %k step %bk iter_args(%sum = %zeros) -> !Sum {
    %a_tile = tile.load %a[%row, %kk] : !Matrix -> !A
    %b_rows = tile.load %b[%col, %kk] : !Matrix -> !Bt
    %b_tile = tile.transpose %b_rows [1, 0] : !Bt -> !B
    %next = tile.mma %a_tile, %b_tile, %sum {fast_accumulation} : !A, !B -> !Sum
    scf.yield %next : !Sum
  }

  %c_tile = arith.truncf %product : !Sum to !C
  tile.store %c_tile, %c[%row, %col] : !C -> !Result
}

// Each 128 elements along K have an f32 scale.
tile.kernel @gemm_fp8_scaled(%a: !Matrix {tile.facts = #rows},            // M x K
                             %a_scales: !Scales {tile.facts = #scales},   // M x K/128
                             %b: !Matrix {tile.facts = #rows},            // N x K
                             %b_scales: !Scales {tile.facts = #scales},   // N x K/128
                             %c: !Result {tile.facts = #result})          // M x N
    constants(BM = [128, 64], BN = [128, 256, 64], BK = 128) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %c, 0 : !Result
  %n = tile.extent %c, 1 : !Result
  %k = tile.extent %a, 1 : !Matrix

  %tiles_m = arith.ceildivsi %m, %bm : index
  %tiles_n = arith.ceildivsi %n, %bn : index
  tile.grid %tiles_m, %tiles_n
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %bm : index
  %col = arith.muli %j, %bn : index

  %block_size = arith.constant 128 : index
  %start = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tile.splat %zero : !Sum
  %product = scf.for %kk = %start to %k step %bk iter_args(%sum = %zeros) -> !Sum {
    %a_tile = tile.load %a[%row, %kk] : !Matrix -> !A
    %b_rows = tile.load %b[%col, %kk] : !Matrix -> !Bt
    %b_tile = tile.transpose %b_rows [1, 0] : !Bt -> !B
    %block = arith.divsi %kk, %block_size : index
    %a_scale = tile.load %a_scales[%row, %block] : !Scales -> !AScale
    %b_scale_rows = tile.load %b_scales[%col, %block] : !Scales -> !BtScale
    %b_scale = tile.transpose %b_scale_rows [1, 0] : !BtScale -> !BScale
    %next = tile.mma_scaled %a_tile scale %a_scale, %b_tile scale %b_scale, %sum
        : !A scale !AScale, !B scale !BScale -> !Sum
    scf.yield %next : !Sum
  }

  %c_tile = arith.truncf %product : !Sum to !C
  tile.store %c_tile, %c[%row, %col] : !C -> !Result
}
