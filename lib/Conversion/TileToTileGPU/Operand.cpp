//===- Operand.cpp - Where an operand comes from --------------------------===//

#include "Operand.h"

#include "mlir/IR/Matchers.h"

#include "tile/Analysis/FactAnalysis.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Operand::Operand(Value value, bool isLhs) : source(value) {
  while (auto transpose = source.getDefiningOp<tile::TransposeOp>()) {
    isTransposed ^= transpose.getPermutation()[0] == 1;
    source = transpose.getSource();
  }
  kAxis = isLhs != isTransposed ? 1 : 0;
}

std::optional<int> Operand::getContiguousAxis() const {
  auto load = source.getDefiningOp<tile::LoadOp>();
  return load ? tile::Access(load).getContiguousAxis() : std::nullopt;
}

Value Operand::getPairs() const {
  auto unpack = source.getDefiningOp<tile::UnpackOp>();
  return unpack && std::cmp_equal(unpack.getAxis(), kAxis) ? unpack.getSource()
                                                           : Value();
}

ShareOp Operand::share(const layout::SharedLayout &layout) const {
  OpBuilder builder(source.getContext());
  builder.setInsertionPointAfterValue(source);
  return ShareOp::create(
      builder, source.getLoc(),
      BufferType::get(getType().getShape(), getType().getElementType(), layout),
      source);
}

void tile_gpu::eraseUnusedOperand(Value value) {
  for (Operation *op = value.getDefiningOp();
       isa_and_present<tile::TransposeOp, tile::UnpackOp>(op) &&
       op->use_empty();
       op = value.getDefiningOp()) {
    value = op->getOperand(0);
    op->erase();
  }
}

bool tile_gpu::hasZeroBits(Attribute constant) {
  return matchPattern(constant, m_Zero()) ||
         matchPattern(constant, m_PosZeroFloat());
}
