//===- CopyOps.td - Between global and shared memory -------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_COPYOPS_TD
#define TILE_DIALECT_TILEGPU_IR_COPYOPS_TD

def TileGPU_CopyOp : TileGPU_Op<"copy", [AttrSizedOperandSegments]> {
  let summary = "Loads a tile into a buffer with ordinary instructions";
  let description = [{
    This is `tile.load` for any strides and alignment. The buffer's padding
    becomes zero. Threads load `vector` elements at a time.

    An `async` copy bypasses the registers, and may outlast the operation. It
    fills a stage of an acquired slot, whose commit covers it. It moves at least
    4 bytes at a time, and can only fill with zero. With `skips_padding` it
    leaves the padding alone.

    With `runs` in place of offsets it is an async `tile.gather`, of runs of
    `vector` elements along the buffer's rows. There is a tile of indices for each
    axis of the view, with an element for each run. Along the axis of stride 1
    they count runs.
  }];
  let arguments = (ins Arg<TileGPU_View, "", [MemRead]>:$view,
                       Variadic<Index>:$offsets, Variadic<TileGPU_Tile>:$runs,
                       Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer,
                       OptionalAttr<TypedAttrInterface>:$fill,
                       DefaultValuedAttr<TileGPU_Positive, "1">:$vector,
                       UnitAttr:$async, UnitAttr:$skips_padding);
  let assemblyFormat = [{
    (`async` $async^)? $view `[` $offsets `]`
    (`runs` `(` $runs^ `:` type($runs) `)`)? `into` $buffer attr-dict `:`
    qualified(type($view)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_AwaitCopiesOp : TileGPU_Op<"await_copies"> {
  let summary = "Waits until this thread's `async` copies have landed";
  let description = [{
    Only then can a fence order them before the tensor cores.
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_LoadInvariantOp : TileGPU_Op<"load_invariant", [NoMemoryEffect]> {
  let summary = "Loads one element of memory that the kernel never writes";
  let description = [{
    Outside the view it gives `fill`, or zero. Every role gets the same value, so
    offsets and trip counts that depend on it do not hold the loader back.
  }];
  let arguments = (ins TileGPU_View:$view, Variadic<Index>:$offsets,
                       OptionalAttr<TypedAttrInterface>:$fill);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $view `[` $offsets `]` attr-dict `:` qualified(type($view)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileGPU_TmaLoadOp : TileGPU_Op<"tma_load"> {
  let summary = "Starts the copy engine on loading a tile into a slot's stage";
  let description = [{
    The buffer must be a stage of an acquired slot, whose full barrier counts
    the bytes. Elements outside the view become zero. The buffer's padding is
    loaded as if it belonged to the tile. Tensor maps follow from the view and
    the buffer's layout, and the launch builds them.

    Two blocks of a cluster run a `multicast` load with the same operands: those
    whose ranks differ only in `bit`. Each fetches half of the tile for both, so
    both must release the slot. All slots of a channel must have the same bits.
  }];
  let arguments = (ins Arg<TileGPU_View, "", [MemRead]>:$view,
                       Variadic<Index>:$offsets,
                       Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer,
                       UnitAttr:$multicast,
                       DefaultValuedOptionalAttr<TileGPU_RankBit, "0">:$bit);
  let assemblyFormat = [{
    (`multicast` $multicast^)? $view `[` $offsets `]` `into` $buffer attr-dict
    `:` qualified(type($view)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_TmaStoreOp : TileGPU_Op<"tma_store"> {
  let summary = "Stores a tile through shared memory and the copy engine";
  let description = [{
    Each warp cuts its elements into chunks of the staging buffer's shape, and
    sends them through its own share of that buffer's stages. Warps never wait
    for each other, and the copies may outlast the operation. Offsets must not
    be negative.

    With `rewrites`, which `--tile-insert-fences` derives, a loop may store the
    same tile again. Each warp then has the same part of it as before, and waits
    for its earlier copies to land.
  }];
  let arguments = (ins TileGPU_Tile:$value,
                       Arg<TileGPU_View, "", [MemWrite]>:$view,
                       Variadic<Index>:$offsets,
                       Arg<TileGPU_BufferType, "", [MemWrite]>:$staging,
                       UnitAttr:$rewrites);
  let assemblyFormat = [{
    $value `,` $view `[` $offsets `]` `via` $staging attr-dict `:` type($value)
    `,` qualified(type($view)) `,` qualified(type($staging))
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TILEGPU_IR_COPYOPS_TD
