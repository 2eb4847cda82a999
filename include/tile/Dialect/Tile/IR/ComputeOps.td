//===- ComputeOps.td - Products, reductions and inline PTX -*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_IR_COMPUTEOPS_TD
#define TILE_DIALECT_TILE_IR_COMPUTEOPS_TD

include "tile/Dialect/Tile/IR/TileOpBase.td"

def Tile_MmaOp : Tile_Op<"mma", [Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "Matrix product plus accumulator";
  let description = [{
    Computes `lhs [M, K] x rhs [K, N] + acc [M, N]`. Sums are taken in any order
    and carry at least the accumulator's precision. Operands are never rounded
    to a narrower type. Tiles of rank 3 have a leading batch axis, with one
    extent in all three.

    | `lhs` and `rhs` | `acc` |
    |---|---|
    | `f16` | `f16` or `f32` |
    | `bf16`, `tf32`, `f32` | `f32` |
    | `f64` | `f64` |
    | `i8` or `i4`, signed | `i32`, wrapping |
    | any two of `f8E4M3FN`, `f8E5M2`, `f6E3M2FN`, `f6E2M3FN`, `f4E2M1FN` | `f16` or `f32` |

    `fast_accumulation` lets the sums of narrow floats carry fewer bits than the
    accumulator where that is faster, as on Hopper. It changes no other product.

    ```mlir
    %next = tile.mma %a, %b, %sum
        : tensor<128x64xbf16>, tensor<64x208xbf16> -> tensor<128x208xf32>
    ```
  }];

  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Tile_Tile:$acc,
                       UnitAttr:$fast_accumulation);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_MmaScaledOp : Tile_Op<"mma_scaled", [
    Pure, AttrSizedOperandSegments,
    // With AllTypesMatch, ODS would look for `acc` as if both scales were there.
    TypesMatchWith<"the accumulator has the result's type", "result", "acc",
                   "$_self">]> {
  let summary = "Matrix product of block-scaled operands, plus accumulator";
  let description = [{
    As `tile.mma` with an `f32` accumulator, but each block of `V` elements
    along K has a scale. The scales of `lhs` are `[M, K / V]` and those of `rhs`
    are `[K / V, N]`; their shapes give `V`. Each side has a format of its own:

    | Elements | Scales | `V` |
    |---|---|---|
    | `f8E4M3FN`, `f8E5M2`, `f6E3M2FN`, `f6E2M3FN` | `f8E8M0FNU` | 32 |
    | `f4E2M1FN` | `f8E8M0FNU` | 16 or 32 |
    | `f4E2M1FN` | `f8E4M3FN`, not negative | 16 |
    | `f8E4M3FN`, `f8E5M2` | `f32` | 128 |
    | `f16`, `bf16`, on at most one side | none | |

    With two scales, each term is the exact product of two elements and their
    scales, so nothing overflows on the way to a finite term. With one, the
    scaled side is first multiplied by its scales in `f32`, and rounded to the
    other side's type.

    ```mlir
    %next = tile.mma_scaled %a scale %sa, %b scale %sb, %sum
        : tensor<128x64xf8E4M3FN> scale tensor<128x2xf8E8M0FNU>,
          tensor<64x32xf4E2M1FN> scale tensor<2x32xf8E8M0FNU> -> tensor<128x32xf32>
    %y = tile.mma_scaled %x, %w scale %sw, %sum
        : tensor<128x64xbf16>,
          tensor<64x32xf4E2M1FN> scale tensor<4x32xf8E4M3FN> -> tensor<128x32xf32>
    ```
  }];

  let arguments = (ins Tile_Tile:$lhs, Optional<Tile_Tile>:$lhs_scale,
                       Tile_Tile:$rhs, Optional<Tile_Tile>:$rhs_scale,
                       Tile_Tile:$acc);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs (`scale` $lhs_scale^)? `,` $rhs (`scale` $rhs_scale^)? `,` $acc attr-dict
    `:` type($lhs) (`scale` type($lhs_scale)^)? `,`
    type($rhs) (`scale` type($rhs_scale)^)? `->` type($result)
  }];
  let hasVerifier = 1;

  let extraClassDeclaration = [{
    /// The elements along K that share a scale, or 0 for a side without scales.
    int64_t getLhsBlockSize();
    int64_t getRhsBlockSize();
  }];
}

class Tile_CombiningOp<string mnemonic> : Tile_Op<mnemonic, [
    RecursivelySpeculatable, RecursiveMemoryEffects]> {
  dag commonArguments = (ins Variadic<Tile_Tile>:$inputs, Tile_Axis:$axis,
                             ArrayAttr:$identities);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_ReduceOp : Tile_CombiningOp<"reduce"> {
  let summary = "Combines the elements along one axis, which it drops";
  let description = [{
    The inputs have one shape. The combiner takes a left scalar for each input,
    then a right scalar for each, and yields their combination. It holds scalar
    `arith` and `math` operations and may use scalars from outside.

    The combiner must be associative and commutative. The order is the
    compiler's choice, and the same in every run. The identities, one for each
    input, may be mixed in any number of times, including none.

    ```mlir
    %low, %high = tile.reduce %x, %x axis 0
        identities [127 : i8, -128 : i8]
        : tensor<64xi8>, tensor<64xi8> -> tensor<i8>, tensor<i8> {
    ^bb0(%low0: i8, %high0: i8, %low1: i8, %high1: i8):
      %min = arith.minsi %low0, %low1 : i8
      %max = arith.maxsi %high0, %high1 : i8
      tile.yield %min, %max : i8, i8
    }
    ```

    With one input, naming an `arith` addition, multiplication, minimum, maximum
    or bitwise operation gives both the combiner and its identity:

    ```mlir
    %sums = tile.reduce arith.addf %x axis 1 : tensor<4x8xf32> -> tensor<4xf32>
    ```
  }];

  let arguments = commonArguments;
}

def Tile_ScanOp : Tile_CombiningOp<"scan"> {
  let summary = "Combines each element with all before it along one axis";
  let description = [{
    The scan is inclusive, and runs from the last element with `reverse`. The
    combiner and identities are those of `tile.reduce`, but the combiner need
    not be commutative: its left values come earlier in the scan's direction.

    ```mlir
    %suffix_sums = tile.scan arith.addi %x axis 1 reverse : tensor<4x8xi32>
    ```
  }];

  let arguments = !con(commonArguments, (ins UnitAttr:$reverse));
}

def Tile_InlinePtxOp : Tile_Op<"inline_ptx", [Pure]> {
  let summary = "Applies PTX instructions to each element";
  let description = [{
    In the text, `$0`, `$1` and so on name one element of each result and then
    of each input, and `$$` is a dollar. Inputs and results have one shape and
    elements of `i1`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32` or `f64`. The text
    must have no effect but its results, since it may run any number of times.
    On scalars, the operation may also stand in a combiner.

    The optional `reference` says what the text computes. It takes a scalar for
    each input and holds what a combiner may hold. The interpreter needs it; the
    compiler ignores it.

    ```mlir
    %y = tile.inline_ptx "abs.f32 $0, $1;" (%x)
        : (tensor<64xf32>) -> tensor<64xf32> reference {
    ^bb0(%element: f32):
      %magnitude = math.absf %element : f32
      tile.yield %magnitude : f32
    }
    ```
  }];

  let arguments = (ins StrAttr:$text, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region MaxSizedRegion<1>:$reference);
  let assemblyFormat = [{
    $text ` ` `(` $inputs `)` attr-dict `:` functional-type($inputs, $results)
    (`reference` $reference^)?
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [
    Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp", "InlinePtxOp"]>]> {
  let summary = "Ends a combiner or a reference with its results";
  let description = [{
    ```mlir
    tile.yield %value, %position : f32, i32
    ```
  }];

  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILE_DIALECT_TILE_IR_COMPUTEOPS_TD
