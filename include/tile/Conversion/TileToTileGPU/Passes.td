//===- Passes.td - From the plain program to roles and channels -----------===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_PASSES_TD
#define TILE_CONVERSION_TILETOTILEGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

class TileToTileGPU_Pass<string name> : Pass<name, "::mlir::tile::KernelOp"> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect"];
}

defvar TileToTileGPU_TargetOption =
    Option<"target", "target", "std::string", [{""}],
           "The GPU to compile for; by default the kernel's, or sm_90a">;

def PlanSchedulePass : TileToTileGPU_Pass<"tile-plan-schedule"> {
  let summary = "Completes the kernel's schedule";
  let description = [{
    Simplifies the program, and fills in each field of `tile_gpu.schedule` that
    the user left open, apart from `stages`, which `--tile-fit-stages` chooses
    once the buffers are known.

    Among the splits whose accumulators fit the registers, the one that keeps
    the tensor cores busy for the fewest cycles wins. It is an error if the
    fields contradict each other, or if no split that they allow fits.

    ```mlir
    tile_gpu.schedule = #tile_gpu.schedule<split_n = 2>
    // becomes, for a 192x208 product,
    tile_gpu.schedule = #tile_gpu.schedule<warps = 8, split_m = 1, split_n = 2,
                                           persistent = 1, group_m = 12>
    ```

    A scalar from memory that a kernel with products never writes becomes a
    `tile_gpu.load_invariant`. If products into tensor memory have 256 rows and
    all else splits by rows, `cluster` becomes 2, and the kernel that of one half.

    With `split_k`, each block of a cluster gets its share of the products' loop,
    which a `tile_gpu.cluster_sum` follows. It is an error if the kernel does not
    allow that, or `teams` or `multicast`.

    A kernel that already has roles only gets its target.
  }];
  let options = [TileToTileGPU_TargetOption];
}

def SelectMmaPass : TileToTileGPU_Pass<"tile-select-mma"> {
  let summary = "Gives each product an instruction of the target";
  let description = [{
    Afterwards no `tile.mma` or `tile.mma_scaled` is left, or there is an error at
    the product that names its types and the target. The schedule is planned
    first.

    An operand is read from shared memory, in the layout with the widest
    swizzle that is contiguous along the same axis as its source. A transpose
    costs nothing. A left operand that was computed stays in registers. Buffers
    are padded up to whole instructions, and an f16 accumulator is widened.

    Without an instruction for its formats, a product is emulated exactly, with a
    remark: operands are widened or scaled in registers, and scales that could
    overflow an operand are left to `sum_depth`. For wgmma, an expanded right
    operand changes places with the left one. With `emulation` = 0 that is an
    error, which names the targets that have the instruction. Scales stay tiles.

    ```mlir
    %d = tile.mma %a, %b, %c
    // becomes
    %sa = tile_gpu.share %a
    %sb = tile_gpu.share %b
    %d = tile_gpu.mma "wgmma" split 2, 1 (%sa, %sb, %c)
    ```
  }];
  let options = [TileToTileGPU_TargetOption];
}

def LegalizeScaleLayoutPass : TileToTileGPU_Pass<"tile-legalize-scale-layout"> {
  let summary = "Pads and lays out scales for each product's instruction";
  let description = [{
    Afterwards no `tile_gpu.mma` has a tile for scales. Padding is zero, which is
    a NaN in no format. The buffers then get their alignment and their copies as
    any others do, so the width of a copy follows from the real alignment.

    Where threads supply the scales, they are shared in a buffer that covers all
    instructions and is contiguous as their source is. For tensor memory they are
    shared as atoms of 128 rows by 4 scales, whatever their extents, and copied.

    ```mlir
    %d = tile_gpu.mma "tcgen05.mxf4" ... lhs_scale(%s : tensor<128x8xf8E8M0FNU>)
    // becomes
    %atoms = tile_gpu.share %s
    %t = tile_gpu.tmem_alloc "scales" : !tile_gpu.tmem<128, 8, f8E8M0FNU>
    tile_gpu.tmem_copy %atoms into %t
    %d = tile_gpu.mma "tcgen05.mxf4" ... lhs_scale(%t : !tile_gpu.tmem<...>)
    ```

    It is an error if a scaled product has no instruction yet.
  }];
}

def FormBlockLoopPass : TileToTileGPU_Pass<"tile-form-block-loop"> {
  let summary = "Makes each physical block loop over logical blocks";
  let description = [{
    Wraps the kernel's body, or each role's, in a loop that starts at the
    physical block's id and advances by the number of physical blocks, and
    computes `tile.block_id` from the loop's counter. With `persistent` = 0 there is a
    physical block for each logical one, and the loop makes a single trip.

    With `group_m` = G, consecutive logical blocks cover G positions along x
    before they advance along y, so that blocks which run at the same time find
    each other's operands in the L2 cache. Every other group runs backwards along
    y.

    With `multicast`, the loop runs over pairs or squares of neighbours, of which
    `tile_gpu.cluster_rank` picks one. Stores are skipped if that one is missing.

    A kernel that reads `tile_gpu.physical_id` is left alone.
  }];
}

def SpecializeWarpsPass : TileToTileGPU_Pass<"tile-specialize-warps"> {
  let summary = "Moves loads into channels, filled by warps of their own";
  let description = [{
    A load becomes a slot of a channel if a product reads it, or if it shares a
    loop with one. Loads that are needed until the same product share a channel.
    The copy engine fills the slot where that is legal, and `tile_gpu.copy`
    otherwise. A load that may read what its own block wrote stays where it is.
    An operand that a loop gathers in whole runs gets a channel too. Each lost
    fast path gets a remark. With `multicast`, loads that are the same in both
    blocks are shared, and with `teams` the role "compute" has two.

    The producers' halves, with the loops and scalars that they need, become
    the role "load", which gives most of its registers to the role "compute".
    With products into tensor memory, or `launch_control`, there are more roles,
    each only if the program needs it:

    | Role | Work |
    |---|---|
    | "mma" | starts the products, into the slots of a channel for each sum |
    | "load", "copy" | loads for them, by the copy engine and by threads |
    | "prepare" | computes operands and scale atoms that depend on no sum |
    | "epilogue_load" | the other loads of rank 2 |
    | "compute" | all else: the epilogue |
    | "schedule" | claims blocks, for all roles |

    ```mlir
    %a = tile.load %view[%i, %k]
    %sa = tile_gpu.share %a
    %d = tile_gpu.mma ... (%sa, ...)
    // becomes, in "load",
    %slot = tile_gpu.acquire %channel
    %stage = tile_gpu.stage %ring[%slot]
    tile_gpu.tma_load %view[%i, %k] into %stage
    tile_gpu.commit %channel[%slot]
    // and in "compute",
    %slot = tile_gpu.wait %channel
    %sa = tile_gpu.stage %ring[%slot]
    %d = tile_gpu.mma ... (%sa, ...)
    tile_gpu.release %channel
    ```
  }];
}

#endif // TILE_CONVERSION_TILETOTILEGPU_PASSES_TD
