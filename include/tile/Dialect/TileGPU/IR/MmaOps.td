//===- MmaOps.td - Products and their accumulators ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_MMAOPS_TD
#define TILE_DIALECT_TILEGPU_IR_MMAOPS_TD

def TileGPU_Operand : AnyTypeOf<[TileGPU_BufferType, TileGPU_Tile]>;
def TileGPU_Scales
    : AnyTypeOf<[TileGPU_BufferType, TileGPU_TmemType, TileGPU_Tile]>;

def TileGPU_MmaOp : TileGPU_Op<"mma", [
    AllTypesMatch<["acc", "result"]>, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A matrix product by one kind of instruction";
  let description = [{
    Operands are buffers, or tiles where the instruction takes registers. With
    `transpose_lhs` and its like, a buffer holds its operand's transpose. With
    `lhs_type` or `rhs_type`, the operand's bytes hold packed elements of that
    type. Groups of warps share the result, `split_m` by `split_n`.

    | Instruction | Accumulator that can be lowered | Finished |
    |---|---|---|
    | "fma", "mma.sync", "mma.sync.KIND" | a tile | at once |
    | "wgmma" | `!tile_gpu.pending` | when awaited or drained |
    | "wgmma" with `sum_depth` | a tile | at once |
    | "tcgen05.KIND" | `!tile_gpu.tmem` | when its slot is committed |

    Operands must stay as they are until then. A product into tensor memory
    overwrites it unless `if` is true. A `paired` one runs in the leader of two
    blocks, each of which has its own rows, and half of the right operand.

    "mma.sync.x4" is four instructions, for which a lane holds 16 neighbours
    along K. Its right operand may be P times as long as its left one. The left
    operand and the result are then stacks of P parts along M, and part i meets
    the i-th stretch of the right operand.

    With `sum_depth`, the instruction sums that many elements along K at a time,
    and threads add each such sum to the accumulator, times its scales. Otherwise
    the instruction applies the scales. Scales that are still tiles need
    `--tile-legalize-scale-layout`.

    ```mlir
    %next = tile_gpu.mma "wgmma" split 2, 1 (%a, %b, %acc) : !a, !b, !pending
    %d = tile_gpu.mma "mma.sync.mxf8f6f4" split 2, 4 (%a, %b, %c)
        lhs_scale(%sa : !sa) rhs_scale(%sb : !sb) : !a, !b, !c
    ```
  }];
  let arguments = (ins
    TileGPU_Operand:$lhs, TileGPU_Operand:$rhs,
    AnyTypeOf<[TileGPU_Tile, TileGPU_PendingType, TileGPU_TmemType]>:$acc,
    Optional<TileGPU_Scales>:$lhs_scale, Optional<TileGPU_Scales>:$rhs_scale,
    Optional<I1>:$accumulates,
    StrAttr:$instruction, TileGPU_Positive:$split_m, TileGPU_Positive:$split_n,
    UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs,
    UnitAttr:$transpose_lhs_scale, UnitAttr:$transpose_rhs_scale,
    OptionalAttr<TypeAttr>:$lhs_type, OptionalAttr<TypeAttr>:$rhs_type,
    OptionalAttr<TileGPU_Positive>:$sum_depth, UnitAttr:$paired);
  let results = (outs AnyType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$lhs, "::mlir::Value":$rhs,
                   "::mlir::Value":$acc,
                   "const ::tilejit::target::MmaTiling &":$tiling)>
  ];
  let assemblyFormat = [{
    $instruction `split` $split_m `,` $split_n ` ` `(` $lhs `,` $rhs `,` $acc `)`
    (`lhs_scale` `(` $lhs_scale^ `:` type($lhs_scale) `)`)?
    (`rhs_scale` `(` $rhs_scale^ `:` type($rhs_scale) `)`)?
    (`if` $accumulates^)? attr-dict `:` type($lhs) `,` type($rhs) `,` type($acc)
  }];
  let extraClassDeclaration = [{
    /// An operand or its scales, whichever way they are held.
    struct Matrix {
      int64_t getExtent(int axis) const;
      int64_t getK() const { return getExtent(kAxis); }
      /// The extent along M or N.
      int64_t getOuter() const { return getExtent(1 - kAxis); }
      BufferType getBuffer() const {
        return ::llvm::dyn_cast<BufferType>(value.getType());
      }

      /// Null for scales that are absent.
      ::mlir::Value value;
      int kAxis;
      /// For packed bytes, the type that they hold.
      ::mlir::Type element;
    };
    Matrix getMatrix(bool isLhs);
    Matrix getScales(bool isLhs);

    bool isAsync() { return ::llvm::isa<PendingType>(getType()); }
    bool usesDescriptors() { return getAtom()->usesDescriptors(); }
    bool usesTensorMemory() {
      return getAtom()->family == ::tilejit::target::MmaFamily::Tensor;
    }
    /// Whether it is lowered on a `!tile_gpu.pending`.
    bool needsPending() {
      return usesDescriptors() && !usesTensorMemory() && !getSumDepth();
    }
    /// The table's row for this instruction and these types, if it has one.
    const ::tilejit::target::MmaAtom *getAtom();
    /// For a pair, that of one block's operands.
    ::tilejit::target::MmaTiling getTiling();
  }];
  let hasVerifier = 1;
}

def TileGPU_BeginOp : TileGPU_Op<"begin", [
    TypesMatchWith<"the result is the pending tile", "value", "result",
                   "PendingType::get($_self)">]> {
  let summary = "Hands a tile to the tensor cores as an accumulator";
  let arguments = (ins TileGPU_Tile:$value);
  let results = (outs TileGPU_PendingType:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def TileGPU_AwaitOp : TileGPU_Op<"await", [
    TypesMatchWith<"the operand is the pending tile", "result", "pending",
                   "PendingType::get($_self)">]> {
  let summary = "Waits for products, and gives an accumulator back";
  let description = [{
    Only the newest `keep` products may still run afterwards. At least so many
    must have started after the accumulator's own, in the same block.
  }];
  let arguments = (ins TileGPU_PendingType:$pending,
                       DefaultValuedAttr<TileGPU_Natural, "0">:$keep);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = "$pending (`keep` $keep^)? attr-dict `:` type($result)";
}

def TileGPU_DrainOp : TileGPU_Op<"drain"> {
  let summary = "Waits until only the newest `keep` products may be running";
  let arguments = (ins TileGPU_Natural:$keep);
  let assemblyFormat = "`keep` $keep attr-dict";
}

#endif // TILE_DIALECT_TILEGPU_IR_MMAOPS_TD
