//===- Memory.h - The meaning of accesses to memory -------------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_MEMORY_H
#define TILE_LIB_INTERPRETER_MEMORY_H

#include "Format.h"

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Interpreter/Interpreter.h"

namespace mlir::tile::interpreter {

/// The addresses from `begin` on, up to but without `end`.
struct AddressRange {
  uint64_t begin, end;
};

/// A view while a kernel runs.
struct View : HostView {
  /// How many elements from `base` element (0, ..., 0) lies.
  int64_t offset = 0;
  /// If known, the bytes from `base` on to which accesses must keep.
  std::optional<uint64_t> bufferSize = std::nullopt;
  /// For a view made from an address, the memory to which accesses must keep.
  std::optional<ArrayRef<AddressRange>> reachable = std::nullopt;
};

/// The bytes that one element of that scalar type takes in memory, rounded up.
unsigned getStorageSize(Type element);

/// The addresses that an argument with such elements spans.
AddressRange getAddresses(const View &view, Type element);

/// Checks that a packed view's rows start and end with whole groups.
LogicalResult checkWholeGroups(Location loc, ViewType type, const View &view);

FailureOr<Elements> load(LoadOp op, const View &view, ArrayRef<Word> offsets);
LogicalResult store(StoreOp op, ArrayRef<Word> tile, const View &view,
                    ArrayRef<Word> offsets);

/// Where the elements of an indexed access go.
struct Places {
  const View &view;
  /// A tile for each axis of the view.
  SmallVector<ArrayRef<Word>> indices;
  /// Empty if there is none.
  ArrayRef<Word> mask;
};

/// `other` is empty if the operation has none.
FailureOr<Elements> gather(GatherOp op, const Places &places,
                           ArrayRef<Word> other);

// Elements with one address act in row-major order.
LogicalResult scatter(ScatterOp op, const Places &places, ArrayRef<Word> tile);
FailureOr<Elements> atomicRmw(AtomicRmwOp op, const Places &places,
                              ArrayRef<Word> tile);
FailureOr<Elements> atomicCas(AtomicCasOp op, const Places &places,
                              ArrayRef<Word> expected, ArrayRef<Word> tile);

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_MEMORY_H
