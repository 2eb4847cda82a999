// C = A B in bf16, summed in f32, for any M, N and K and any strides. C gives M and
// N, and A gives K. What A or B lack of that counts as zero.

!Matrix = !tile.view<?x?xbf16>
!A = tensor<?x?xbf16, #tile.shape<BM, BK>>
!B = tensor<?x?xbf16, #tile.shape<BK, BN>>
!C = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

// What to compile for ahead of time: separate row-major arrays whose rows start
// and end on 16 bytes. A launch looks at the real arguments instead.
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>

tile.kernel @gemm(%a: !Matrix {tile.facts = #rows},   // M x K
                  %b: !Matrix {tile.facts = #rows},   // K x N
                  %c: !Matrix {tile.facts = #rows})   // M x N
    constants(BM = [128, 224, 192, 144, 96, 64, 32, 16],
              BN = [256, 224, 208, 192, 160, 144, 128, 96, 64], BK = 64) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %c, 0 : !Matrix
  %n = tile.extent %c, 1 : !Matrix
  %k = tile.extent %a, 1 : !Matrix

  // One block for each tile of C.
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
    %b_tile = tile.load %b[%kk, %col] : !Matrix -> !B
    %next = tile.mma %a_tile, %b_tile, %sum : !A, !B -> !Sum
    scf.yield %next : !Sum
  }

  %c_tile = arith.truncf %product : !Sum to !C
  tile.store %c_tile, %c[%row, %col] : !C -> !Matrix
}
