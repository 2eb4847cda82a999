//===- Product.h - A product, and how it will run ---------------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_PRODUCT_H
#define TILE_CONVERSION_TILETOTILEGPU_PRODUCT_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Target/Route.h"

namespace mlir::tile_gpu {

/// Addresses, counters and descriptors need about this many registers.
inline constexpr int64_t reservedRegisters = 24;

/// A `tile.mma` or `tile.mma_scaled` that has found an instruction.
class Product {
public:
  /// What a schedule makes of a product. Its sides are the instruction's.
  struct Plan {
    target::MmaTiling tiling;
    bool isLhsInRegisters = false, isRhsInRegisters = false;
    /// For each thread: the accumulator, and what partial sums and expanded
    /// operands need beside it.
    int64_t sumRegisters = 0, otherRegisters = 0;
    int64_t cycles = 0;
  };

  /// All of a kernel's, in order. It is an error if one has no instruction.
  static FailureOr<std::vector<Product>> findAll(tile::KernelOp kernel);

  RankedTensorType getType() const;
  /// K, in elements.
  int64_t getDepth() const;
  Value getAcc() const;
  Value getOperand(bool isLhs) const;
  /// Null if that side has none.
  Value getScales(bool isLhs) const;

  bool usesTensorMemory() const {
    return route.atom->family == target::MmaFamily::Tensor;
  }
  /// Whether the operand changes its type, or is multiplied by its scales.
  bool isConverted(bool isLhs) const;
  /// Whether the operand must pass through registers because of its format.
  bool isExpanded(bool isLhs) const;
  /// Whether the instruction computes the transpose, so that an expanded right
  /// operand becomes the one that it can take from registers, or so that it
  /// needs less padding.
  bool isSwapped() const;

  Plan plan(const Schedule &schedule) const;

  Operation *op;
  target::RouteRequest request;
  target::Route route;
  /// If the target has tensor memory and this does without: the reason.
  std::string lostTensorMemory;

private:
  target::MmaTiling cover(int64_t splitM, int64_t splitN) const;
  void placeOperands(Plan &plan, int64_t spareRegisters) const;
};

/// If a loop carries `sum`, and nothing in it sees that but products that add
/// to it: how many they are. Otherwise 0.
int64_t countAddingProducts(Value sum);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_PRODUCT_H
