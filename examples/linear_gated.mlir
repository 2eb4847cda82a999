// Y = silu(X G) * (X U) in bf16, summed in f32: the first half of a gated
// feed-forward layer. Both products read the same tile of X.

!Matrix = !tile.view<?x?xbf16>
!X = tensor<?x?xbf16, #tile.shape<BM, BK>>
!W = tensor<?x?xbf16, #tile.shape<BK, BN>>
!Y = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, BN>>

// What to compile for ahead of time. A launch looks at the real arguments instead.
#rows = #tile.facts<divisor = 16, unit_stride = 1, stride_divisors = [8, 1],
                    extent_divisors = [1, 8], disjoint>

tile.kernel @linear_gated(%x: !Matrix {tile.facts = #rows},      // M x K
                          %gate: !Matrix {tile.facts = #rows},   // K x N
                          %up: !Matrix {tile.facts = #rows},     // K x N
                          %y: !Matrix {tile.facts = #rows})      // M x N
    constants(BM = [128, 64], BN = [128, 64], BK = 64) {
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

  %start = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tile.splat %zero : !Sum
  %gates, %values = scf.for %kk = %start to %k step %bk
      iter_args(%gate_sum = %zeros, %up_sum = %zeros) -> (!Sum, !Sum) {
    %x_tile = tile.load %x[%row, %kk] : !Matrix -> !X
    %gate_tile = tile.load %gate[%kk, %col] : !Matrix -> !W
    %up_tile = tile.load %up[%kk, %col] : !Matrix -> !W
    %next_gate = tile.mma %x_tile, %gate_tile, %gate_sum : !X, !W -> !Sum
    %next_up = tile.mma %x_tile, %up_tile, %up_sum : !X, !W -> !Sum
    scf.yield %next_gate, %next_up : !Sum, !Sum
  }

  // silu(x) = h + h tanh(h), where h = x / 2.
  %half = arith.constant 0.5 : f32
  %halves = tile.splat %half : !Sum
  %h = arith.mulf %gates, %halves : !Sum
  %tanh = math.tanh %h fastmath<afn> : !Sum
  %activated = math.fma %h, %tanh, %h : !Sum
  %gated = arith.mulf %activated, %values : !Sum
  %y_tile = arith.truncf %gated : !Sum to !Y
  tile.store %y_tile, %y[%row, %col] : !Y -> !Matrix
}
