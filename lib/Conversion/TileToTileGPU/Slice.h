//===- Slice.h - The part of a program that one role needs ------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_SLICE_H
#define TILE_CONVERSION_TILETOTILEGPU_SLICE_H

#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// Some operations of a kernel, with the values and the control flow that they
/// depend on. Each role is such a slice of the whole program, so all roles take
/// the same branches and make the same trips.
class Slice {
public:
  void add(Operation *op) {
    keep(op);
    while (!worklist.empty())
      keepDefinition(worklist.pop_back_val());
  }

  /// Whether the slice computes with tiles, or has a loop whose trips cannot be
  /// counted beforehand.
  bool needsComputeWarps() const;

  /// Whether another role can compute the slice's tiles ahead of time: they
  /// depend on no sum, and computing them twice gives one value.
  bool canRunAhead() const;

  const DenseSet<Operation *> &getOps() const { return ops; }
  /// The elements of its largest tile.
  int64_t getLargestTile() const;

  void cloneInto(RoleOp role);

private:
  void keep(Value value) {
    if (values.insert(value).second)
      worklist.push_back(value);
  }
  void keep(Operation *op);
  void keepDefinition(Value value);
  void clone(OpBuilder &builder, Operation *op);
  void cloneBody(Block &from, Block &to, ArrayRef<unsigned> results);

  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> worklist;
  IRMapping mapping;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_SLICE_H
