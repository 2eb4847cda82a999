// Y = alpha X W^T with activations in bf16 and weights in NVFP4: e2m1, two to a byte
// along K, where each 16 share an e4m3 scale. alpha is the whole tensor's scale.
//
// Small BM and large BK suit decoding, with a few rows of X; the opposite, prefill.

!Matrix = !tile.view<?x?xbf16>
!Weights = !tile.view<?x?xf4E2M1FN, strides = [?, 1]>
!Scales = !tile.view<?x?xf8E4M3FN>
!X = tensor<?x?xbf16, #tile.shape<BM, BK>>
!Wt = tensor<?x?xf4E2M1FN, #tile.shape<BN, BK>>
!W = tensor<?x?xf4E2M1FN, #tile.shape<BK, BN>>
!WtScale = tensor<?x?xf8E4M3FN, #tile.shape<BN, BK / 16>>
!WScale = tensor<?x?xf8E4M3FN, #tile.shape<BK / 16, BN>>
!Y = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

// What to compile for ahead of time. A launch looks at the real arguments instead.
// The facts of a packed view count bytes.
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
#weights = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [16, 1],
                       extent_divisors = [1, 16], disjoint>
#scales = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [16, 1],
                      extent_divisors = [1, 16], disjoint>

tile.kernel @linear_nvfp4(%x: !Matrix {tile.facts = #rows},          // M x K
                          %w: !Weights {tile.facts = #weights},      // N x K
                          %scales: !Scales {tile.facts = #scales},   // N x K/16
                          %y: !Matrix {tile.facts = #rows},          // M x N
                          %alpha: f32)
    constants(BM = [16, 8, 32, 64, 128, 256], BN = [64, 128, 224],
              BK = [512, 256, 128, 64]) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %bk = tile.constant BK : index
  %m = tile.extent %y, 0 : !Matrix
  %n = tile.extent %y, 1 : !Matrix
  %k = tile.extent %x, 1 : !Matrix

  %tiles_m = arith.ceildivsi %m, %bm : index
  %tiles_n = arith.ceildivsi %n, %bn : index
  tile.grid %tiles_m, %tiles_n
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %bm : index
  %col = arith.muli %j, %bn : index

  %block_size = arith.constant 16 : index
  %start = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tile.splat %zero : !Sum
  %product = scf.for %kk = %start to %k step %bk iter_args(%sum = %zeros) -> !Sum {
    %x_tile = tile.load %x[%row, %kk] : !Matrix -> !X
    %w_rows = tile.load %w[%col, %kk] : !Weights -> !Wt
    %w_tile = tile.transpose %w_rows [1, 0] : !Wt -> !W
    %block = arith.divsi %kk, %block_size : index
    %scale_rows = tile.load %scales[%col, %block] : !Scales -> !WtScale
    %scale = tile.transpose %scale_rows [1, 0] : !WtScale -> !WScale
    %next = tile.mma_scaled %x_tile, %w_tile scale %scale, %sum
        : !X, !W scale !WScale -> !Sum
    scf.yield %next : !Sum
  }

  %alphas = tile.splat %alpha : !Sum
  %scaled = arith.mulf %product, %alphas : !Sum
  %y_tile = arith.truncf %scaled : !Sum to !Y
  tile.store %y_tile, %y[%row, %col] : !Y -> !Matrix
}
