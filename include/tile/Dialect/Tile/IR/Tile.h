//===- Tile.h - The tile dialect --------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_IR_TILE_H
#define TILE_DIALECT_TILE_IR_TILE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tile/Dialect/Tile/IR/TileDialect.h.inc"
#include "tile/Dialect/Tile/IR/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileTypes.h.inc"

namespace mlir::tile {

/// The largest rank of a view or tile.
inline constexpr int64_t maxRank = 8;

/// Whether memory can hold elements of `type`.
bool isStorableType(Type type);
/// The types that `isStorableType` accepts, for messages.
inline constexpr StringLiteral storableTypeNames =
    "i1, i4, i8, i16, i32, i64, f16, bf16, tf32, f32, f64, f8E4M3FN, f8E5M2, "
    "f6E3M2FN, f6E2M3FN, f4E2M1FN or f8E8M0FNU";

/// Whether `type` is one of the six floats of 8 bits or fewer, e8m0 included.
bool isNarrowFloat(Type type);
/// Whether `type` is a narrow float that products take: any but e8m0.
bool isSignedNarrowFloat(Type type);
/// Whether `type` is a narrow float or i4. These have no arithmetic.
bool isNarrow(Type type);
/// Whether `type` has 4 or 6 bits, and so is packed in memory.
bool isSubByte(Type type);

/// The fewest elements that fill whole bytes, and the bytes that they fill.
struct PackingGroup {
  int64_t elements, bytes;
};
/// 2 elements in 1 byte, or 4 in 3. `type` must be sub-byte.
PackingGroup getPackingGroup(Type type);

/// The view of, or pointer to, the bytes of a packed one. Null for other types.
Type getUnpackedType(Type type);

/// Whether `type` is storable or `index`: a scalar, or the element of a tile.
bool isScalarType(Type type);

/// Whether `type` is a tensor whose extents are positive numbers or named by a
/// `ShapeAttr`.
bool isTileType(Type type);

/// The extents of a tile, static or named. Equal extents compare equal.
SmallVector<ExtentAttr> getExtents(RankedTensorType tile);

/// Where a slice or insert with `offsets` puts `part` inside `whole`.
SmallVector<Value> clampOffsets(OpBuilder &builder, Location loc,
                                ValueRange offsets, RankedTensorType part,
                                RankedTensorType whole);

} // namespace mlir::tile

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/TileOps.h.inc"

#endif // TILE_DIALECT_TILE_IR_TILE_H
