//===- LegalizeScaleLayout.cpp - Scales as instructions need them ---------===//

#include "Operand.h"
#include "tile/Analysis/SharedMemory.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Target/TensorMemory.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LEGALIZESCALELAYOUTPASS
#include "tile/Conversion/TileToTileGPU/TileToTileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// A buffer from which threads read the scales of each instruction.
static Value shareForThreads(MmaOp mma, bool isLhs, const Operand &scales) {
  target::MmaTiling tiling = mma.getTiling();
  int64_t block = mma.getMatrix(isLhs).getK() / mma.getScales(isLhs).getK();
  SmallVector<int64_t, 2> padded(2, isLhs ? tiling.getPaddedM()
                                          : tiling.getPaddedN());
  padded[scales.kAxis] = tiling.getPaddedK() / block;
  // Threads that scale sums need many columns at one place along K.
  int wanted = mma.getSumDepth() ? 1 - scales.kAxis : scales.kAxis;
  return scales.share(
      getPlainSharedLayout(scales.getType().clone(padded),
                           scales.getContiguousAxis().value_or(wanted)));
}

/// Each thread of a warpgroup needs the scales of a quarter of all columns, so
/// those are better widened once than by everyone who reads them.
static void widenColumnScales(MmaOp mma, Operand &scales) {
  OpBuilder builder(mma);
  if (scales.getType().getElementType().isF32())
    return;
  if (scales.source.getParentBlock() != mma->getBlock())
    builder.setInsertionPointAfterValue(scales.source);
  scales.source = arith::ExtFOp::create(
      builder, mma.getLoc(), scales.getType().clone(builder.getF32Type()),
      scales.source);
}

static Value copyToTensorMemory(const Operand &scales) {
  RankedTensorType type = scales.getType();
  int64_t rows = type.getDimSize(1 - scales.kAxis);
  int64_t width = type.getDimSize(scales.kAxis);
  ShareOp atoms =
      scales.share(target::tmem::getScaleLayout(rows, width, scales.kAxis));
  ImplicitLocOpBuilder builder(atoms.getLoc(), atoms.getContext());
  builder.setInsertionPointAfter(atoms);
  Value columns = TmemAllocOp::create(
      builder, TmemType::get(rows, width, type.getElementType()), "scales");
  TmemCopyOp::create(builder, atoms, columns);
  return columns;
}

static LogicalResult legalize(MmaOp mma, bool isLhs) {
  Value tile = mma.getScales(isLhs).value;
  if (!tile || !getTileType(tile.getType()))
    return success();
  if (mma.usesTensorMemory() && mma->getParentOfType<RoleOp>())
    return mma.emitOpError(
        "is already in a role, so its scales cannot be sent to tensor "
        "memory; fill a buffer of atoms and use tile_gpu.tmem_copy");
  Operand scales(tile, mma.getScales(isLhs).kAxis == 1);
  if (!isLhs && mma.getSumDepth() && mma.usesDescriptors())
    widenColumnScales(mma, scales);
  Value legal = mma.usesTensorMemory() ? copyToTensorMemory(scales)
                                       : shareForThreads(mma, isLhs, scales);
  bool isTransposed =
      !mma.usesTensorMemory() && scales.kAxis != (isLhs ? 1 : 0);
  if (isLhs) {
    mma.getLhsScaleMutable().assign(legal);
    mma.setTransposeLhsScale(isTransposed);
  } else {
    mma.getRhsScaleMutable().assign(legal);
    mma.setTransposeRhsScale(isTransposed);
  }
  eraseUnusedOperand(tile);
  return success();
}

namespace {
struct LegalizeScaleLayoutPass
    : tile_gpu::impl::LegalizeScaleLayoutPassBase<LegalizeScaleLayoutPass> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isa<tile::MmaScaledOp>(op)) {
        op->emitOpError("has no instruction yet; run --tile-select-mma");
        return signalPassFailure();
      }
      if (auto mma = dyn_cast<MmaOp>(op))
        if (failed(legalize(mma, true)) || failed(legalize(mma, false)))
          signalPassFailure();
    });
  }
};
} // namespace
