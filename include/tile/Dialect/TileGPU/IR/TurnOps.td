//===- TurnOps.td - Warpgroups that take turns -------------*- tablegen -*-===//
//
// Part of TileGPUOps.td.
//
//===----------------------------------------------------------------------===//

def TileGPU_TakeTurnOp : TileGPU_Op<"take_turn"> {
  let summary = "Waits until it is this warpgroup's turn";
  let description = [{
    The turn goes round the warpgroups of a role, from the first one on. They
    then start their products one after another, so that the tensor cores work
    for one while the others compute element-wise. A turn is passed on in the
    block that took it, and orders no memory.

    ```mlir
    tile_gpu.take_turn
    %next = tile_gpu.mma "wgmma" ...
    tile_gpu.pass_turn
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_PassTurnOp : TileGPU_Op<"pass_turn"> {
  let summary = "Gives the turn to the role's next warpgroup, without waiting";
  let assemblyFormat = "attr-dict";
}
