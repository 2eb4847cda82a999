//===- MemoryOps.td - Views and accesses to memory ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_IR_MEMORYOPS_TD
#define TILE_DIALECT_TILE_IR_MEMORYOPS_TD

include "tile/Dialect/Tile/IR/TileEnums.td"
include "tile/Dialect/Tile/IR/TileOpBase.td"

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

def Tile_MakeViewOp : Tile_Op<"make_view", [
    Pure, AttrSizedOperandSegments,
    TypesMatchWith<"the pointer has the view's element type", "result", "base",
                   "::mlir::tile::PointerType::get(::llvm::cast<"
                   "::mlir::tile::ViewType>($_self).getElementType())">]> {
  let summary = "A view of the memory behind a pointer";
  let description = [{
    The view starts `offset` elements from the pointer, and has one extent and
    one stride for each axis. Extents must not be negative. Every extent and
    stride of the result's type is `?`, but for the stride of a packed axis,
    which is 1 in the type and the constant 1 as an operand.

    ```mlir
    %v = tile.make_view %p offset %first extents [%m, %n] strides [%n, %one]
        : !tile.view<?x?xf32>
    ```
  }];

  let arguments = (ins Tile_PointerType:$base, Optional<Index>:$offset,
                       Variadic<Index>:$extents, Variadic<Index>:$strides);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = [{
    $base (`offset` $offset^)? `extents` ` ` `[` $extents `]`
    `strides` ` ` `[` $strides `]` attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_IntToPtrOp : Tile_Op<"int_to_ptr", [Pure]> {
  let summary = "The pointer to an address";
  let description = [{
    The address counts bytes, and is a multiple of the element's size. The
    memory there may be that of any argument. No launch knows of it, so views of
    it are neither checked nor given tensor maps. The element is not packed.

    ```mlir
    %p = tile.int_to_ptr %address : !tile.ptr<f32>
    ```
  }];

  let arguments = (ins Index:$address);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = "$address attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_WorkspaceOp : Tile_Op<"workspace", [HasParent<"KernelOp">]> {
  let summary = "Global memory that is private to the block";
  let description = [{
    The memory starts uninitialized, overlaps nothing and lasts until the block
    ends. The view is static, dense and row-major.

    ```mlir
    %w = tile.workspace : !tile.view<512x1024xf32, strides = [1024, 1]>
    ```
  }];

  let results = (outs Res<Tile_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_ExtentOp : Tile_Op<"extent", [Pure]> {
  let summary = "The extent of a view along one axis";
  let description = [{
    ```mlir
    %k = tile.extent %a, 1 : !tile.view<?x?xbf16>
    ```
  }];

  let arguments = (ins Tile_ViewType:$view, Tile_Axis:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$view `,` $axis attr-dict `:` qualified(type($view))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Accesses to a window
//===----------------------------------------------------------------------===//

defvar Tile_OrderClass =
    DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative]>, "0">;

def Tile_LoadOp : Tile_Op<"load"> {
  let summary = "Reads a tile from a view";
  let description = [{
    The offsets, one for each axis of the view, are signed, count elements and
    locate the tile's first element. A tile of lower rank spans the view's
    trailing axes. Elements outside the view, on either side, read as `fill`,
    whose bits are all zero by default. Along a packed axis, the offset and the
    tile's extent are whole groups.

    A block's loads and stores keep program order within an `order_class`
    (0 by default) and are unordered across classes.

    ```mlir
    %t = tile.load %a[%row, %k] : !tile.view<?x?xbf16> -> tensor<128x64xbf16>
    %u = tile.load %b[%batch, %i] fill(0xFF800000 : f32) order_class(1)
        : !tile.view<?x?xf32> -> tensor<208xf32>
    ```
  }];

  let arguments = (ins
    Arg<Tile_ViewType, "", [MemRead]>:$view,
    Variadic<Index>:$offsets,
    OptionalAttr<TypedAttrInterface>:$fill,
    Tile_OrderClass:$order_class);
  let results = (outs Tile_Tile:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$view,
                   "::mlir::ValueRange":$offsets), [{
      build($_builder, $_state, type, view, offsets, ::mlir::TypedAttr());
    }]>
  ];
  let assemblyFormat = [{
    $view `[` $offsets `]` (`fill` `(` $fill^ `)`)?
    (`order_class` `(` $order_class^ `)`)? attr-dict
    `:` qualified(type($view)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store"> {
  let summary = "Writes a tile to a view";
  let description = [{
    Offsets and `order_class` are those of `tile.load`. Elements outside the
    view are dropped. Where the view maps several elements to one address, any
    one of them is kept.

    ```mlir
    tile.store %t, %c[%row, %column] : tensor<128x256xbf16> -> !tile.view<?x?xbf16>
    ```
  }];

  let arguments = (ins
    Tile_Tile:$value,
    Arg<Tile_ViewType, "", [MemWrite]>:$view,
    Variadic<Index>:$offsets,
    Tile_OrderClass:$order_class);
  let assemblyFormat = [{
    $value `,` $view `[` $offsets `]` (`order_class` `(` $order_class^ `)`)?
    attr-dict `:` type($value) `->` qualified(type($view))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Accesses by index
//===----------------------------------------------------------------------===//

defvar Tile_IndexedFormat = [{
  $view `[` $indices `]` (`mask` `(` $mask^ `:` type($mask) `)`)?
}];
defvar Tile_IndexedTypesFormat = [{
  qualified(type($view)) (`[` type($indices)^ `]`)?
}];
defvar Tile_IndexedWriteFormat = !strconcat("$value `,`", Tile_IndexedFormat, [{
  (`order_class` `(` $order_class^ `)`)? attr-dict `:` type($value) `->`
}], Tile_IndexedTypesFormat);

def Tile_GatherOp : Tile_Op<"gather", [AttrSizedOperandSegments]> {
  let summary = "Reads each element of a tile from its own place in a view";
  let description = [{
    There is one tile of signed indices for each axis of the view. The indices,
    `mask` and `other` have the result's shape. An element that is masked off or
    outside the view touches no memory and gives `other`, which is zero by
    default. `order_class` is that of `tile.load`.

    ```mlir
    %t = tile.gather %table[%rows, %columns] mask(%m : tensor<64xi1>)
        : !tile.view<?x?xf32>[tensor<64xi32>, tensor<64xindex>] -> tensor<64xf32>
    ```
  }];

  let arguments = (ins
    Arg<Tile_ViewType, "", [MemRead]>:$view,
    Variadic<Tile_Tile>:$indices,
    Optional<Tile_Tile>:$mask,
    Optional<Tile_Tile>:$other,
    Tile_OrderClass:$order_class);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = !strconcat(Tile_IndexedFormat, [{
    (`other` `(` $other^ `:` type($other) `)`)?
    (`order_class` `(` $order_class^ `)`)? attr-dict `:`
  }], Tile_IndexedTypesFormat, "`->` type($result)");
  let hasVerifier = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter", [AttrSizedOperandSegments]> {
  let summary = "Writes each element of a tile to its own place in a view";
  let description = [{
    Indices and `mask` are those of `tile.gather`. Elements that are masked off
    or outside the view are dropped. Of several with one address, any one is kept.
    The view must not be packed.

    ```mlir
    tile.scatter %t, %out[%places]
        : tensor<64xf32> -> !tile.view<?xf32>[tensor<64xi32>]
    ```
  }];

  let arguments = (ins
    Tile_Tile:$value,
    Arg<Tile_ViewType, "", [MemWrite]>:$view,
    Variadic<Tile_Tile>:$indices,
    Optional<Tile_Tile>:$mask,
    Tile_OrderClass:$order_class);
  let assemblyFormat = Tile_IndexedWriteFormat;
  let hasVerifier = 1;
}

def Tile_AtomicRmwOp : Tile_Op<"atomic_rmw", [
    AttrSizedOperandSegments, AllTypesMatch<["value", "result"]>]> {
  let summary = "Atomically combines each element with one in memory";
  let description = [{
    Gives the values that memory held before. Indices and `mask` are those of
    `tile.gather`; an element that is masked off or outside the view does nothing
    and gives zero. Every other element acts exactly once, and elements with one
    address act in any order.

    | Kind | Elements |
    |---|---|
    | `add` | `i32`, `i64`, `f16`, `bf16`, `f32`, `f64` |
    | `min`, `max`, `umin`, `umax`, `and`, `or`, `xor` | `i32`, `i64` |
    | `exchange` | `i32`, `i64`, `f32`, `f64` |
    | `load`, `store` | any that fill whole bytes, which `tf32` does not |

    A `load` only reads, and a `store` only writes. Where they read nothing they
    give `value`. A `load` cannot release, nor a `store` acquire.

    The order is `relaxed`, `acquire`, `release` or `acq_rel`, and covers all of
    the block's accesses. The scope is `block`, `device` or `system`. On a GPU,
    `add` on `f32` flushes subnormal operands and results to zero.

    ```mlir
    %old = tile.atomic_rmw add relaxed device %ones, %counts[%bins]
        : tensor<64xi32> -> !tile.view<?xi32>[tensor<64xi32>]
    ```
  }];

  let arguments = (ins
    Tile_AtomicKind:$kind,
    Tile_Tile:$value,
    Arg<Tile_ViewType, "", [MemRead, MemWrite]>:$view,
    Variadic<Tile_Tile>:$indices,
    Optional<Tile_Tile>:$mask,
    Tile_MemoryOrder:$order,
    Tile_MemoryScope:$scope,
    Tile_OrderClass:$order_class);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = !strconcat("$kind $order $scope ", Tile_IndexedWriteFormat);
  let hasVerifier = 1;
}

def Tile_AtomicCasOp : Tile_Op<"atomic_cas", [
    AttrSizedOperandSegments, AllTypesMatch<["value", "expected", "result"]>]> {
  let summary = "Atomically replaces each element that has the expected bits";
  let description = [{
    Writes `value` where memory holds the bits of `expected`, and gives what
    memory held before. Elements are `i32`, `i64`, `f32` or `f64`. All else is as
    for `tile.atomic_rmw`.

    ```mlir
    %old = tile.atomic_cas acquire device %free, %taken, %lock[]
        : tensor<i32> -> !tile.view<i32>
    ```
  }];

  let arguments = (ins
    Tile_Tile:$expected,
    Tile_Tile:$value,
    Arg<Tile_ViewType, "", [MemRead, MemWrite]>:$view,
    Variadic<Tile_Tile>:$indices,
    Optional<Tile_Tile>:$mask,
    Tile_MemoryOrder:$order,
    Tile_MemoryScope:$scope,
    Tile_OrderClass:$order_class);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat =
      !strconcat("$order $scope $expected `,`", Tile_IndexedWriteFormat);
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TILE_IR_MEMORYOPS_TD
