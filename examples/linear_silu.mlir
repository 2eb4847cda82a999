// Y = silu(X W + bias) in bf16, summed in f32. The activation may be approximate,
// since its result is rounded to 8 bits.

!Matrix = !tile.view<?x?xbf16>
!Vector = !tile.view<?xbf16>
!X = tensor<?x?xbf16, #tile.shape<BM, BK>>
!W = tensor<?x?xbf16, #tile.shape<BK, BN>>
!Bias = tensor<?xbf16, #tile.shape<BN>>
!WideBias = tensor<?xf32, #tile.shape<BN>>
!Y = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

// What to compile for ahead of time. A launch looks at the real arguments instead.
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>
#dense = #tile.facts<divisor = 16, unit_stride = 0, extent_divisors = [8], disjoint>

tile.kernel @linear_silu(%x: !Matrix {tile.facts = #rows},       // M x K
                         %w: !Matrix {tile.facts = #rows},       // K x N
                         %bias: !Vector {tile.facts = #dense},   // N
                         %y: !Matrix {tile.facts = #rows})       // M x N
    constants(BM = [128, 64], BN = [256, 192, 128, 64], BK = 64) {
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

  // The sum starts from the bias.
  %offsets = tile.load %bias[%col] : !Vector -> !Bias
  %wide = arith.extf %offsets : !Bias to !WideBias
  %initial = tile.broadcast %wide : !WideBias -> !Sum
  %start = arith.constant 0 : index
  %total = scf.for %kk = %start to %k step %bk iter_args(%sum = %initial) -> !Sum {
    %x_tile = tile.load %x[%row, %kk] : !Matrix -> !X
    %w_tile = tile.load %w[%kk, %col] : !Matrix -> !W
    %next = tile.mma %x_tile, %w_tile, %sum : !X, !W -> !Sum
    scf.yield %next : !Sum
  }

  // silu(x) = h + h tanh(h), where h = x / 2.
  %half = arith.constant 0.5 : f32
  %halves = tile.splat %half : !Sum
  %h = arith.mulf %total, %halves : !Sum
  %tanh = math.tanh %h fastmath<afn> : !Sum
  %activated = math.fma %h, %tanh, %h : !Sum
  %y_tile = arith.truncf %activated : !Sum to !Y
  tile.store %y_tile, %y[%row, %col] : !Y -> !Matrix
}
