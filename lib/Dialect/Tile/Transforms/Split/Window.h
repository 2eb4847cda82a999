//===- Window.h - Parts of a tile, and loops that cover it ------*- C++ -*-===//
//
// A window always lies inside its tile. Where the chunks do not divide an
// extent, the rest gets a smaller window after the loop, so there is nothing to
// mask: no garbage reaches a sum or a divisor, and no store passes the tile.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILE_TRANSFORMS_SPLIT_WINDOW_H
#define TILE_DIALECT_TILE_TRANSFORMS_SPLIT_WINDOW_H

#include "mlir/IR/Builders.h"
#include "tile/Dialect/Tile/IR/Tile.h"

namespace mlir::tile::split {

using Shape = SmallVector<int64_t, 4>;
using Values = SmallVector<Value, 2>;

inline RankedTensorType getTileType(Value tile) {
  return cast<RankedTensorType>(tile.getType());
}

/// A range along one axis.
struct Span {
  bool operator==(const Span &) const = default;

  /// Whether the offset and the size are known to be multiples of `unit`.
  bool isWhole(int64_t unit) const;

  /// An index, or null for 0.
  Value offset;
  int64_t size;
};

/// A box of elements: one span for each axis of a tile.
using Window = SmallVector<Span, 4>;

Window getWholeWindow(ArrayRef<int64_t> shape);
Shape getShape(const Window &window);

/// The type of what `window` holds of `tile`.
RankedTensorType getChunkType(Value tile, const Window &window);

Value createIndex(OpBuilder &builder, Location loc, int64_t value);

/// The sum of two indices, of which `offset` may be null.
Value addOffset(OpBuilder &builder, Location loc, Value base, Value offset);

/// A span of whole units of `from` elements, where each unit has `to` instead.
Span rescale(OpBuilder &builder, Location loc, Span span, int64_t from,
             int64_t to);

/// Where `window` starts, if its tile starts at `origin` and spans the last
/// axes.
Values getOffsets(OpBuilder &builder, Location loc, ValueRange origin,
                  const Window &window);

/// Where `window` starts in its own tile.
Values getOffsets(OpBuilder &builder, Location loc, const Window &window);

/// A size of at most `limit` for the chunks of `extent`. It keeps rows aligned,
/// and leaves no rest where that costs little. Unless it is all of `extent`, it
/// is a multiple of `minGranule` if `limit` allows. The default fills whole
/// vectors of any type.
int64_t chooseChunkSize(int64_t extent, int64_t limit, int64_t minGranule = 16);

/// A shape of at most `limit` elements for the chunks of `shape`. It is as long
/// as can be along the last axes; `isSquare` treats the last two alike.
Shape chooseChunkShape(ArrayRef<int64_t> shape, int64_t limit, bool isSquare);

/// Emits `body` for spans of `size` that cover `extent` in rising order: in a
/// loop, and once more for the rest. Each passes values on to the next.
Values forEachSpan(OpBuilder &builder, Location loc, int64_t extent,
                   int64_t size, ValueRange initial,
                   function_ref<Values(Span, ValueRange)> body);

/// Emits `body` for windows of `chunk` that cover `shape`, in row-major order.
void forEachWindow(OpBuilder &builder, Location loc, ArrayRef<int64_t> shape,
                   ArrayRef<int64_t> chunk,
                   function_ref<void(const Window &)> body);

/// Whether each element of the results of `op` comes from the same element of
/// its tile operands, and perhaps from memory.
bool isPointwise(Operation *op);

/// A copy of `op` with other operands, whose results have `shape`. A constant
/// gets that shape too.
Operation *cloneWithShape(OpBuilder &builder, Operation *op,
                          ValueRange operands, ArrayRef<int64_t> shape);

/// Erases what has neither uses nor effects.
void eraseDeadOps(KernelOp kernel);

} // namespace mlir::tile::split

#endif // TILE_DIALECT_TILE_TRANSFORMS_SPLIT_WINDOW_H
