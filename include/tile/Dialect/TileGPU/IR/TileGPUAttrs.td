//===- TileGPUAttrs.td - Layouts and schedules -------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_TILEGPUATTRS_TD
#define TILE_DIALECT_TILEGPU_IR_TILEGPUATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/TensorEncoding.td"
include "tile/Dialect/TileGPU/IR/TileGPUDialect.td"

class TileGPU_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<TileGPU_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
}

class TileGPU_LayoutParameter<string type>
    : AttrParameter<"::tilejit::layout::" # type, ""> {
  let cppAccessorType = "const ::tilejit::layout::" # type # " &";
}

def TileGPU_LayoutAttr : TileGPU_Attr<"Layout", "layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "Which register, lane and warp holds each element of a tile";
  let description = [{
    Each unit has a list of digits, least significant first. A digit is
    `EXTENT along AXIS step STEP`, or `EXTENT replicated`. Sorted by step, the
    digits of each axis must form a number without gaps that reaches the
    tile's extent; they may overhang it.

    ```mlir
    #tile_gpu.layout<register = [2 along 1 step 1, 2 along 0 step 8],
                     lane = [4 along 1 step 2, 8 along 0 step 1],
                     warp = [4 along 0 step 16]>
    ```
  }];
  let parameters = (ins TileGPU_LayoutParameter<"RegisterLayout">:$value);
  let hasCustomAssemblyFormat = 1;
}

def TileGPU_SharedAttr : TileGPU_Attr<"Shared", "shared"> {
  let summary = "Where each element of a tile lies in a buffer";
  let description = [{
    The digits of an element's offset, least significant first, and a swizzle
    of 32, 64 or 128 bytes if there is one. What overhangs the tile is padding.

    ```mlir
    #tile_gpu.shared<[64 along 1 step 1, 128 along 0 step 1], swizzle = 128>
    ```
  }];
  let parameters = (ins TileGPU_LayoutParameter<"SharedLayout">:$value);
  let hasCustomAssemblyFormat = 1;
}

class TileGPU_ScheduleField<string text>
    : OptionalParameter<"std::optional<int64_t>", text>;

def TileGPU_ScheduleAttr : TileGPU_Attr<"Schedule", "schedule"> {
  let summary = "The choices that turn a tile program into a GPU program";
  let description = [{
    A field that is given is forced; the passes fill in the others. No field
    changes what a kernel computes.

    ```mlir
    #tile_gpu.schedule<split_m = 1, split_n = 2, stages = 4>
    ```
  }];
  let parameters = (ins
    TileGPU_ScheduleField<"warps that compute, 1 to 32">:$warps,
    TileGPU_ScheduleField<"groups of warps along M of a product">:$split_m,
    TileGPU_ScheduleField<"groups of warps along N of a product">:$split_n,
    TileGPU_ScheduleField<"slots in the innermost channels">:$stages,
    TileGPU_ScheduleField<"1: a physical block runs many logical ones">
      :$persistent,
    TileGPU_ScheduleField<"blocks along x that run before y advances; 0: all">
      :$group_m,
    TileGPU_ScheduleField<"0: do not use the tensor copy engine">:$tensor_maps,
    TileGPU_ScheduleField<"0: a product that needs emulation is an error">
      :$emulation,
    TileGPU_ScheduleField<"physical blocks that share a logical one, 1 or 2">
      :$cluster,
    TileGPU_ScheduleField<"1: a block that is done claims one not yet started">
      :$launch_control,
    TileGPU_ScheduleField<"1: products run beside the work between them">
      :$overlap,
    TileGPU_ScheduleField<"1: warpgroups take turns at starting such products">
      :$turns,
    TileGPU_ScheduleField<"1: a physical block pairs both ends of axis x">
      :$balance,
    TileGPU_ScheduleField<"physical blocks that a multiprocessor holds at once">
      :$occupancy,
    TileGPU_ScheduleField<"sets of computing warps that take blocks in turn">
      :$teams,
    TileGPU_ScheduleField<"1, 2 or 3: neighbours along x, y or both share loads">
      :$multicast,
    TileGPU_ScheduleField<"physical blocks that share the trips of a sum">
      :$split_k,
    TileGPU_ScheduleField<"1: trips with and without a mask get a loop each">
      :$mask_loops
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

#endif // TILE_DIALECT_TILEGPU_IR_TILEGPUATTRS_TD
