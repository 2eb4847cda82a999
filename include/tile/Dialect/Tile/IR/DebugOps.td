//===- DebugOps.td - Printing and assertions ---------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_IR_DEBUGOPS_TD
#define TILE_DIALECT_TILE_IR_DEBUGOPS_TD

include "tile/Dialect/Tile/IR/TileOpBase.td"

def Tile_PrintOp : Tile_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "Prints one line for each block";
  let description = [{
    Each `{}` in the format stands for one value, `{{` and `}}` for a brace, and
    every other character but NUL for itself. Integers print as signed decimals,
    `i1` as 0 or 1, floats as C's `%g`, and tiles with brackets for each axis, as
    `[[1, 2], [3, 4]]`. A newline follows, unless `no_newline` is given.

    `{:08.3f}` prints each element as C's `%08.3f` does. The flags are `-+ #0`,
    the width and the precision have at most three digits, and the last letter
    is one of `diuoxX` for integers and of `eEfFgGaA` for floats.

    ```mlir
    tile.print "row {} is {:.2f}", %row, %t : index, tensor<8xf32>
    ```
  }];

  let arguments = (ins StrAttr:$format, Variadic<AnyType>:$values,
                       UnitAttr:$no_newline);
  let assemblyFormat = [{
    (`no_newline` $no_newline^)? $format (`,` $values^ `:` type($values))?
    attr-dict
  }];
  let hasVerifier = 1;

  let extraClassDeclaration = [{
    /// The literal text before each value, and then that after the last.
    ::llvm::SmallVector<std::string> getLiterals();
    /// For each value, what follows the colon in its braces, or else nothing.
    ::llvm::SmallVector<std::string> getConversions();
  }];
}

def Tile_AssertOp : Tile_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Stops the launch unless a condition holds";
  let description = [{
    The condition is an `i1` or a tile of them. A false element ends the launch
    with an error that gives the message and the source line.

    ```mlir
    tile.assert %in_range, "a label is out of range" : tensor<64xi1>
    ```
  }];

  let arguments = (ins AnyType:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TILE_IR_DEBUGOPS_TD
