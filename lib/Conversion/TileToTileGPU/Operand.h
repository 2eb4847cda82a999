//===- Operand.h - Where an operand comes from ------------------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_OPERAND_H
#define TILE_CONVERSION_TILETOTILEGPU_OPERAND_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// A matrix that a product takes, with its transposes taken off.
struct Operand {
  /// K runs along axis 1 of a left `value`, and along axis 0 of a right one.
  Operand(Value value, bool isLhs);

  RankedTensorType getType() const {
    return cast<RankedTensorType>(source.getType());
  }
  /// The axis along which memory holds the source, if that is a load and known.
  std::optional<int> getContiguousAxis() const;
  /// The bytes that the source was unpacked from along K, if it was.
  Value getPairs() const;

  /// Shares the source where it is defined, so that this happens outside the
  /// loops that do not change it.
  ShareOp share(const layout::SharedLayout &layout) const;

  Value source;
  bool isTransposed = false;
  /// Of the source.
  int kAxis;
};

/// Erases the transposes and unpacking that led to `value`, if nothing uses it.
void eraseUnusedOperand(Value value);

/// Whether each bit of a scalar or tile constant is zero, as in what an
/// asynchronous copy fills in.
bool hasZeroBits(Attribute constant);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_OPERAND_H
