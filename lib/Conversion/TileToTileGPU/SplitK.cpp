//===- SplitK.cpp - The trips of a sum, shared by a cluster ---------------===//

#include "SplitK.h"

using namespace mlir;
using namespace mlir::tile_gpu;

void tile_gpu::splitTrips(scf::ForOp loop, int64_t numBlocks) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value rank = ClusterRankOp::create(builder);
  Value isFirst =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, rank, index(0));
  // Neighbouring trips then run at the same time, and share pages of memory.
  loop.setLowerBound(arith::AddIOp::create(
      builder, loop.getLowerBound(),
      arith::MulIOp::create(builder, rank, loop.getStep())));
  loop.setStep(
      builder.createOrFold<arith::MulIOp>(loop.getStep(), index(numBlocks)));
  for (OpOperand &initial : loop.getInitArgsMutable()) {
    // Adding -0.0 changes nothing, not even the sign of a zero.
    RankedTensorType type = getTileType(initial.get().getType());
    Value zeros = arith::ConstantOp::create(
        builder, type.getElementType().isF32()
                     ? TypedAttr(DenseElementsAttr::get(type, -0.0F))
                     : builder.getZeroAttr(type));
    initial.set(
        arith::SelectOp::create(builder, isFirst, initial.get(), zeros));
  }

  builder.setInsertionPointAfter(loop);
  for (Value partial : loop.getResults()) {
    auto sum = ClusterSumOp::create(builder, partial.getType(), partial,
                                    /*scratch=*/nullptr);
    partial.replaceAllUsesExcept(sum, sum);
  }
  auto branch = scf::IfOp::create(builder, isFirst);
  Block *rest = branch.thenBlock();
  rest->getOperations().splice(rest->begin(), loop->getBlock()->getOperations(),
                               builder.getInsertionPoint(),
                               loop->getBlock()->end());
}
