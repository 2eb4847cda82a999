//===- ChannelOps.td - Handing slots between roles ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_CHANNELOPS_TD
#define TILE_DIALECT_TILEGPU_IR_CHANNELOPS_TD

def TileGPU_ChannelOp : TileGPU_NamedOp<"channel"> {
  let summary = "Declares a ring of slots that roles hand to each other";
  let description = [{
    A producer acquires a slot, fills the stages that belong to it, and commits
    it. Each consumer waits for the slot, reads, and releases it. Slots travel
    in order, and each role keeps its own place in the ring, so no operation
    names a phase.

    Each slot has a *full* barrier, which expects `full_arrivals`, and an
    *empty* barrier, which expects `empty_arrivals`. They start at `offset`.
    The depth of an `elastic` channel is left to `--tile-fit-stages`.

    ```mlir
    %operands = tile_gpu.channel "operands" depth 4
    ```
  }];
  let arguments = (ins StrAttr:$name, TileGPU_Positive:$depth,
                       UnitAttr:$elastic,
                       OptionalAttr<TileGPU_Natural>:$full_arrivals,
                       OptionalAttr<TileGPU_Natural>:$empty_arrivals,
                       OptionalAttr<TileGPU_Natural>:$offset);
  let results = (outs Res<TileGPU_ChannelType, "", [MemAlloc]>:$result);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "int64_t":$depth), [{
      build($_builder, $_state, name, depth, false, nullptr, nullptr, nullptr);
    }]>
  ];
  let assemblyFormat = "$name `depth` $depth (`elastic` $elastic^)? attr-dict";
  let hasVerifier = 1;
}

class TileGPU_TakeSlotOp<string mnemonic> : TileGPU_Op<mnemonic> {
  let arguments = (ins TileGPU_ChannelType:$channel);
  let results = (outs Index:$slot);
  let assemblyFormat = "$channel attr-dict";
}

def TileGPU_AcquireOp : TileGPU_TakeSlotOp<"acquire"> {
  let summary = "Waits until every consumer has released the next slot";
}

def TileGPU_WaitOp : TileGPU_TakeSlotOp<"wait"> {
  let summary = "Waits until the next slot is committed and its copies landed";
}

def TileGPU_CommitOp : TileGPU_Op<"commit"> {
  let summary = "Hands an acquired slot to the consumers";
  let description = [{
    `bytes` is what the slot's `tile_gpu.tma_load`s and `tile_gpu.claim` will
    deliver. If the role starts products into tensor memory on a channel's
    slots, its commit or release takes effect only once they are finished.
  }];
  let arguments = (ins TileGPU_ChannelType:$channel, Index:$slot,
                       OptionalAttr<TileGPU_Natural>:$bytes);
  let assemblyFormat = "$channel `[` $slot `]` attr-dict";
  let hasVerifier = 1;
}

def TileGPU_ReleaseOp : TileGPU_Op<"release"> {
  let summary = "Returns the oldest slot that this role holds";
  let description = [{
    Does nothing if the role holds no more than `keep` slots. So a loop that
    releases one trip late needs no first-trip test, and is right for any
    number of trips:

    ```mlir
    scf.for ... {
      %slot = tile_gpu.wait %operands
      ...
      tile_gpu.release %operands keep 1
    }
    tile_gpu.release %operands
    ```
  }];
  let arguments = (ins TileGPU_ChannelType:$channel,
                       DefaultValuedAttr<TileGPU_Natural, "0">:$keep);
  let assemblyFormat = "$channel (`keep` $keep^)? attr-dict";
}

#endif // TILE_DIALECT_TILEGPU_IR_CHANNELOPS_TD
