// O = softmax(scale Q K^T) V for each head, in bf16 with f32 inside. A block
// takes BM queries past the keys, BN at a time, and never holds more scores than
// those. A head may have up to D features.
//
// Consecutive heads of Q may share one of K and V. With `causal`, a query sees
// no later key, where the last query stands beside the last key. `scale` must be
// positive.

!Heads = !tile.view<?x?x?x?xbf16>   // batch x head x position x feature
!Q = tensor<?x?xbf16, #tile.shape<BM, D>>
!KV = tensor<?x?xbf16, #tile.shape<BN, D>>
!KT = tensor<?x?xbf16, #tile.shape<D, BN>>
!Sum = tensor<?x?xf32, #tile.shape<BM, D>>
!Scores = tensor<?x?xf32, #tile.shape<BM, BN>>
!Weights = tensor<?x?xbf16, #tile.shape<BM, BN>>
!Places = tensor<?x?xi32, #tile.shape<BM, BN>>
!Mask = tensor<?x?xi1, #tile.shape<BM, BN>>
!PerRow = tensor<?xf32, #tile.shape<BM>>
!Column = tensor<?x1xf32, #tile.shape<BM, 1>>

#heads = #tile.facts<divisor = 16, unit_stride = 3, stride_divisors = [8, 8, 8, 1],
                     extent_divisors = [1, 1, 1, 8], disjoint>

tile.kernel @attention(%q: !Heads {tile.facts = #heads}, %k: !Heads {tile.facts = #heads},
                       %v: !Heads {tile.facts = #heads}, %o: !Heads {tile.facts = #heads},
                       %scale: f32, %causal: i1)
    constants(BM = [128, 192], BN = 128, D = [128, 64]) {
  %bm = tile.constant BM : index
  %bn = tile.constant BN : index
  %batches = tile.extent %q, 0 : !Heads
  %heads = tile.extent %q, 1 : !Heads
  %queries = tile.extent %q, 2 : !Heads
  %kv_heads = tile.extent %k, 1 : !Heads
  %keys = tile.extent %k, 2 : !Heads
  %start = arith.constant 0 : index
  %next = arith.constant 1 : index

  %d = tile.constant D : index
  %features = tile.extent %q, 3 : !Heads
  %value_features = tile.extent %v, 3 : !Heads
  %widest = arith.maxsi %features, %value_features : index
  %fits = arith.cmpi sle, %widest, %d : index
  tile.assert %fits, "a head is larger than D; set D to its size" : i1

  %tiles = arith.ceildivsi %queries, %bm : index
  tile.grid %tiles, %heads, %batches
  %i = tile.block_id 0
  %head = tile.block_id 1
  %batch = tile.block_id 2
  %row = arith.muli %i, %bm : index
  %scaled_head = arith.muli %head, %kv_heads : index
  %kv_head = arith.divui %scaled_head, %heads : index

  // The block's first query sees the keys up to `diagonal`, and each further
  // query one more.
  %lag = arith.subi %keys, %queries : index
  %beside = arith.addi %row, %lag : index
  %diagonal = arith.select %causal, %beside, %keys : index
  %past_last = arith.addi %diagonal, %bm : index
  %end = arith.minsi %past_last, %keys : index
  %diagonal32 = arith.index_cast %diagonal : index to i32
  %last_key = arith.subi %keys, %next : index
  %last_key32 = arith.index_cast %last_key : index to i32

  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  // Finite, so that a query which has seen no key yet makes no NaN.
  %lowest = arith.constant 0xFF7FFFFF : f32
  // exp(x) is exp2(x log2 e), and the GPU has an instruction for exp2.
  %log2_e = arith.constant 1.44269504 : f32
  %factor = arith.mulf %scale, %log2_e : f32
  %no_sum = tile.splat %zero : !Sum
  %no_total = tile.splat %zero : !PerRow
  %no_peak = tile.splat %lowest : !PerRow

  // The weights so far are relative to `peak`, each row's largest exponent.
  %q_tile = tile.load %q[%batch, %head, %row, %start] : !Heads -> !Q
  %all:3 = scf.for %col = %start to %end step %bn
      iter_args(%sum = %no_sum, %total = %no_total, %peak = %no_peak) -> (!Sum, !PerRow, !PerRow) {
    %k_tile = tile.load %k[%batch, %kv_head, %col, %start] : !Heads -> !KV
    %k_turned = tile.transpose %k_tile [1, 0] : !KV -> !KT
    %zeros = tile.splat %zero : !Scores
    %products = tile.mma %q_tile, %k_turned, %zeros : !Q, !KT -> !Scores

    %col32 = arith.index_cast %col : index to i32
    %ahead = arith.subi %diagonal32, %col32 : i32
    %last = arith.subi %last_key32, %col32 : i32
    %down = tile.iota 0 : !Places
    %across = tile.iota 1 : !Places
    %aheads = tile.splat %ahead : !Places
    %lasts = tile.splat %last : !Places
    %besides = arith.addi %aheads, %down : !Places
    %last_seen = arith.minsi %besides, %lasts : !Places
    %is_seen = arith.cmpi sle, %across, %last_seen : !Places
    %nothing = tile.splat %minus_infinity : !Scores
    %scores = arith.select %is_seen, %products, %nothing : !Mask, !Scores

    %best = tile.reduce arith.maxnumf %scores axis 1 : !Scores -> !PerRow
    %row_factors = tile.splat %factor : !PerRow
    %own_peak = arith.mulf %best, %row_factors : !PerRow
    %new_peak = arith.maxnumf %peak, %own_peak : !PerRow
    %shift = arith.negf %new_peak : !PerRow
    %shift_column = tile.reshape %shift : !PerRow -> !Column
    %shifts = tile.broadcast %shift_column : !Column -> !Scores
    %factors = tile.splat %factor : !Scores
    %exponents = math.fma %scores, %factors, %shifts : !Scores
    %weights = math.exp2 %exponents fastmath<afn> : !Scores

    // What was summed under the old peak fades.
    %drop = arith.subf %peak, %new_peak : !PerRow
    %fade = math.exp2 %drop fastmath<afn> : !PerRow
    %own_total = tile.reduce arith.addf %weights axis 1 : !Scores -> !PerRow
    %new_total = math.fma %total, %fade, %own_total : !PerRow
    %fade_column = tile.reshape %fade : !PerRow -> !Column
    %fades = tile.broadcast %fade_column : !Column -> !Sum
    %faded = arith.mulf %sum, %fades : !Sum

    %rounded = arith.truncf %weights : !Scores to !Weights
    %v_tile = tile.load %v[%batch, %kv_head, %col, %start] : !Heads -> !KV
    %new_sum = tile.mma %rounded, %v_tile, %faded : !Weights, !KV -> !Sum
    scf.yield %new_sum, %new_total, %new_peak : !Sum, !PerRow, !PerRow
  }

  // The largest weight is 1, so only a query that sees no key has a total under
  // a half. It gets zeros.
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %halves = tile.splat %half : !PerRow
  %ones = tile.splat %one : !PerRow
  %divisor = arith.maxnumf %all#1, %halves : !PerRow
  %share = arith.divf %ones, %divisor fastmath<afn> : !PerRow
  %share_column = tile.reshape %share : !PerRow -> !Column
  %shares = tile.broadcast %share_column : !Column -> !Sum
  %mean = arith.mulf %all#0, %shares : !Sum
  %o_tile = arith.truncf %mean : !Sum to !Q
  tile.store %o_tile, %o[%batch, %head, %row, %start] : !Q -> !Heads
}
