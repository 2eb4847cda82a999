//===- TileGPUOps.td - Operations of the tile_gpu dialect --*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_TILEGPUOPS_TD
#define TILE_DIALECT_TILEGPU_IR_TILEGPUOPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/TileGPU/IR/TileGPUTypes.td"

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits>;

def TileGPU_View : Type<CPred<"::llvm::isa<::mlir::tile::ViewType>($_self)">,
                        "a view", "::mlir::tile::ViewType">;
def TileGPU_Tile : StaticShapeTensorOf<[AnyType]>;

// The upper bounds keep products of these numbers far from overflow.
class TileGPU_Number<list<AttrConstraint> bounds>
    : ConfinedAttr<I64Attr, bounds> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
def TileGPU_Positive : TileGPU_Number<[IntPositive, IntMaxValue<65536>]>;
def TileGPU_Natural : TileGPU_Number<[IntNonNegative, IntMaxValue<0x10000000000>]>;
def TileGPU_RankBit : TileGPU_Number<[IntNonNegative, IntMaxValue<1>]>;

class TileGPU_NamedOp<string mnemonic> : TileGPU_Op<mnemonic,
    [DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let extraClassDefinition = [{
    void $cppClass::getAsmResultNames(::mlir::OpAsmSetValueNameFn setName) {
      setName(getResult(), getName());
    }
  }];
}

//===----------------------------------------------------------------------===//
// Blocks and roles
//===----------------------------------------------------------------------===//

def TileGPU_PhysicalIdOp : TileGPU_Op<"physical_id", [Pure]> {
  let summary = "The position of this block in the physical grid";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def TileGPU_PhysicalCountOp : TileGPU_Op<"physical_count", [Pure]> {
  let summary = "The number of blocks in the physical grid";
  let description = [{
    The physical grid has one axis. `tile.block_count` still gives the logical
    grid. Here and for `tile_gpu.physical_id`, a cluster counts as one block, and
    in a role with teams each team does.
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def TileGPU_ClusterRankOp : TileGPU_Op<"cluster_rank", [Pure]> {
  let summary = "The position of this block in its cluster: 0 for the leader";
  let description = [{
    With `bit`, it is only that bit of the position, as 0 or 1. Under multicast,
    each axis of the grid along which blocks are paired has one, x the lowest.
  }];
  let arguments = (ins OptionalAttr<TileGPU_RankBit>:$bit);
  let results = (outs Index:$result);
  let builders = [OpBuilder<(ins), [{
    build($_builder, $_state, $_builder.getIndexType(), IntegerAttr());
  }]>];
  let assemblyFormat = "(`bit` $bit^)? attr-dict";
}

def TileGPU_ClaimOp : TileGPU_Op<"claim"> {
  let summary = "Asks for the work of a block that has not started";
  let description = [{
    The buffer has 16 bytes, and is a stage of an acquired slot, whose full
    barrier counts them. Every block of the cluster gets the answer. No claim may
    follow one that failed.
  }];
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($buffer))";
  let hasVerifier = 1;
}

def TileGPU_ClaimedOp : TileGPU_Op<"claimed"> {
  let summary = "The physical id that a claim won, or -1 if none was left";
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemRead]>:$buffer);
  let results = (outs Index:$result);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($buffer))";
  let hasVerifier = 1;
}

def TileGPU_RoleOp : TileGPU_Op<"role", [
    HasParent<"::mlir::tile::KernelOp">, NoRegionArguments, NoTerminator,
    SingleBlock]> {
  let summary = "Code that some of a block's warps run";
  let description = [{
    Roles end the kernel and run at the same time. Each takes the next `warps`
    warps of the block. With `registers`, its warpgroups trade registers until
    each thread has that many; warps that round the block up to a whole
    warpgroup trade with the last role and do nothing else. Roles that share a
    warpgroup have the same number. A `leader` role runs only in the first block
    of each cluster. With `teams`, there are that many sets of `warps` warps,
    which relieve each other: see `tile_gpu.take_over`.

    ```mlir
    tile_gpu.role "compute" warps 8 registers 232 { ... }
    tile_gpu.role "load" warps 1 registers 40 { ... }
    ```
  }];
  let arguments = (ins StrAttr:$name, TileGPU_Positive:$warps,
                       OptionalAttr<TileGPU_Positive>:$registers,
                       UnitAttr:$leader,
                       DefaultValuedAttr<TileGPU_Positive, "1">:$teams);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $name (`leader` $leader^)? `warps` $warps (`teams` $teams^)?
    (`registers` $registers^)? attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    /// The position of this role's first warp in the block.
    int64_t getFirstWarp();
    /// Those of all its teams.
    int64_t getAllWarps() { return getWarps() * getTeams(); }
    /// The arrivals that one commit or release by this role makes on a barrier
    /// that `waiter` waits for. A warp synchronizes, and then one of its lanes
    /// arrives for it; a leader hears from both blocks.
    int64_t getNumArrivals(RoleOp waiter) {
      return getWarps() * (waiter.getLeader() && !getLeader() ? 2 : 1);
    }
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

class TileGPU_BatonOp<string mnemonic> : TileGPU_Op<mnemonic> {
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemRead, MemWrite]>:$baton);
  let assemblyFormat = "`via` $baton attr-dict `:` qualified(type($baton))";
  let hasVerifier = 1;
}

def TileGPU_TakeOverOp : TileGPU_BatonOp<"take_over"> {
  let summary = "Waits for the other team, and goes on from its place";
  let description = [{
    Two teams run alternate trips of their role's block loop, and to a channel
    they are one consumer. Each trip takes over before its first wait, and
    hands over after its last. What is left of the trip, the epilogue, then
    overlaps the other team's products.

    The `baton` has 16 bytes, and 16 more for each channel of the kernel.
  }];
}

def TileGPU_HandOverOp : TileGPU_BatonOp<"hand_over"> {
  let summary = "Hands the other team this one's place in every channel";
}

def TileGPU_ClusterSumOp : TileGPU_Op<"cluster_sum",
    [AllTypesMatch<["partial", "result"]>]> {
  let summary = "Adds up the tiles of a cluster's blocks, in its first block";
  let description = [{
    The other blocks get their own tile back. The registers of all threads pass
    through `scratch`. This waits until every other role has ended, so no
    operation on a channel may follow it.
  }];
  let arguments = (ins TileGPU_Tile:$partial,
      Arg<Optional<TileGPU_BufferType>, "", [MemRead, MemWrite]>:$scratch);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $partial (`via` $scratch^ `:` qualified(type($scratch)))? attr-dict `:`
    type($partial)
  }];
  let extraClassDeclaration = [{
    /// For a tile that has a layout.
    BufferType getScratchType();
  }];
  let hasVerifier = 1;
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "Waits for the whole role, and orders its memory accesses";
  let assemblyFormat = "attr-dict";
}

def TileGPU_ProxyFenceOp : TileGPU_Op<"proxy_fence"> {
  let summary = "Orders a thread's shared accesses before asynchronous ones";
  let description = [{
    The tensor cores and the copy engine reach shared memory on a path of their
    own. A barrier or a channel orders them after a thread's ordinary accesses
    only if that thread fenced first.
  }];
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

def TileGPU_AllocOp : TileGPU_NamedOp<"alloc"> {
  let summary = "Reserves shared memory for one or more stages of a tile";
  let description = [{
    The result is stage 0. Before the roles, a buffer lasts for the whole
    kernel. Inside a role it is scratch, which is undefined at first and whose
    memory is reused after its last use.

    Stage i starts at byte `offset + i * stride`.

    ```mlir
    %a = tile_gpu.alloc "a" stages 4 : !tile_gpu.buffer<128x64xbf16, #shared>
    ```
  }];
  let arguments = (ins StrAttr:$name,
                       DefaultValuedAttr<TileGPU_Positive, "1">:$stages,
                       OptionalAttr<TileGPU_Positive>:$alignment,
                       OptionalAttr<TileGPU_Natural>:$stride,
                       OptionalAttr<TileGPU_Natural>:$offset);
  let results = (outs Res<TileGPU_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat =
      "$name (`stages` $stages^)? attr-dict `:` qualified(type($result))";
  let builders = [
    OpBuilder<(ins "BufferType":$type, "::llvm::StringRef":$name,
                   CArg<"int64_t", "1">:$stages), [{
      build($_builder, $_state, type, name, stages, nullptr, nullptr, nullptr);
    }]>
  ];
  let extraClassDeclaration = [{
    bool isScratch();
  }];
}

def TileGPU_StageOp : TileGPU_Op<"stage",
    [Pure, AllTypesMatch<["ring", "result"]>]> {
  let summary = "The stage of an allocation that belongs to a channel's slot";
  let arguments = (ins AnyTypeOf<[TileGPU_BufferType, TileGPU_TmemType]>:$ring,
                       Index:$slot);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$ring `[` $slot `]` attr-dict `:` type($ring)";
  let hasVerifier = 1;
}

def TileGPU_ShareOp : TileGPU_Op<"share", [Pure]> {
  let summary = "A tile's value, in shared memory";
  let description = [{
    This says that a value is needed in shared memory, and not yet how it gets
    there: through a channel if it is a load, and otherwise through scratch.
    The buffer's padding is zero.
  }];
  let arguments = (ins TileGPU_Tile:$value);
  let results = (outs TileGPU_BufferType:$buffer);
  let assemblyFormat =
      "$value attr-dict `:` type($value) `->` qualified(type($buffer))";
  let hasVerifier = 1;
}

def TileGPU_ReadOp : TileGPU_Op<"read"> {
  let summary = "Reads a buffer into registers";
  let description = [{
    A tile usually has its buffer's shape. Of a row-major buffer it may also be
    a window at `offsets`, which must lie inside, or any other shape with as
    many elements.
  }];
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemRead]>:$buffer,
                       Variadic<Index>:$offsets);
  let results = (outs TileGPU_Tile:$value);
  let assemblyFormat = [{
    $buffer (`[` $offsets^ `]`)? attr-dict `:` qualified(type($buffer)) `->`
    type($value)
  }];
  let hasVerifier = 1;
}

def TileGPU_WriteOp : TileGPU_Op<"write"> {
  let summary = "Writes registers to a buffer, leaving its padding alone";
  let description = [{
    Shapes and offsets are as for `tile_gpu.read`. Of the threads that hold an
    element, the first one writes it.
  }];
  let arguments = (ins TileGPU_Tile:$value,
                       Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer,
                       Variadic<Index>:$offsets);
  let assemblyFormat = [{
    $value `,` $buffer (`[` $offsets^ `]`)? attr-dict `:` type($value) `,`
    qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_ClearOp : TileGPU_Op<"clear"> {
  let summary = "Fills a buffer with zeros, padding included";
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($buffer))";
  let hasVerifier = 1;
}

def TileGPU_ShuffleOp : TileGPU_Op<"shuffle", [Pure]> {
  let summary = "Changes a layout in a way that moves nothing between warps";
  let description = [{
    One bit of the lane trades places with one of the register, and the other
    bits of the lane may change places among themselves.
  }];
  let arguments = (ins TileGPU_Tile:$source);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def TileGPU_RenameOp : TileGPU_Op<"rename", [Pure]> {
  let summary = "Changes a layout in a way that moves nothing between threads";
  let arguments = (ins TileGPU_Tile:$source);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def TileGPU_CompactOp : TileGPU_Op<"compact", [Pure]> {
  let summary = "Packs each 16 narrow elements into the start of 16 bytes";
  let description = [{
    This is how a tensor core reads elements of 4 or 6 bits beside ones of 8. The
    result has the source's shape and layout, in which each thread holds runs of
    16 along `axis`. The other bytes are zero.
  }];
  let arguments = (ins TileGPU_Tile:$source, TileGPU_Natural:$axis);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $source `axis` $axis attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

def TileGPU_CombineOp : TileGPU_Op<"combine", [AttrSizedOperandSegments]> {
  let summary = "A reduction or scan, digit by digit";
  let description = [{
    This is `tile.reduce`, or with `scan` `tile.scan`, on tiles with a layout.
    Register digits along `axis` fold within a thread, and lane digits by
    shuffles. Warp digits go through `scratch`, with a barrier of their own.
    Replicas repeat the work, and get the same bits.
  }];
  let arguments = (ins Variadic<TileGPU_Tile>:$inputs,
                       Arg<Optional<TileGPU_BufferType>, "", [MemRead, MemWrite]>:$scratch,
                       TileGPU_Natural:$axis, ArrayAttr:$identities,
                       UnitAttr:$scan, UnitAttr:$reverse);
  let results = (outs Variadic<TileGPU_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    (`scan` $scan^)? (`reverse` $reverse^)? ` ` `(` $inputs `:` type($inputs) `)`
    `axis` $axis `identities` $identities
    (`via` $scratch^ `:` qualified(type($scratch)))? `->` type($results)
    attr-dict-with-keyword $combiner
  }];
  let extraClassDeclaration = [{
    /// A digit of the inputs' layout, and its weight in its unit's index.
    struct Step {
      enum class Unit : uint8_t { Register, Lane, Warp } unit;
      ::tilejit::layout::Digit digit;
      int64_t weight;
    };
    /// The digits along the axis, in the order in which they are combined.
    ::llvm::SmallVector<Step> getSteps();
    /// The bytes that one thread has for one value in the scratch buffer.
    int64_t getSlotBytes();
    int64_t getScratchBytes();
  }];
  let hasVerifier = 1;
}

def TileGPU_YieldOp : TileGPU_Op<"yield",
    [Pure, Terminator, HasParent<"CombineOp">]> {
  let summary = "The results of a combiner";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

include "tile/Dialect/TileGPU/IR/ChannelOps.td"
include "tile/Dialect/TileGPU/IR/CopyOps.td"
include "tile/Dialect/TileGPU/IR/MmaOps.td"
include "tile/Dialect/TileGPU/IR/TmemOps.td"
include "tile/Dialect/TileGPU/IR/TurnOps.td"

#endif // TILE_DIALECT_TILEGPU_IR_TILEGPUOPS_TD
