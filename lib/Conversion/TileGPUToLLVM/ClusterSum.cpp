//===- ClusterSum.cpp - Sums over the blocks of a cluster -----------------===//

#include "Cooperation.h"
#include "Instructions.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Each thread of the first block reads what its namesakes wrote, in the order
/// of their blocks, so the result is the same in every run.
static Values lowerClusterSum(ClusterSumOp op, Operands<ClusterSumOp> operands,
                              Emitter &emit, Prologue &prologue) {
  constexpr size_t wordsPerAccess = 4;
  Type element = op.getType().getElementType();
  Values sums(operands.getPartial());
  size_t numRegisters = sums.size();
  sums.resize(llvm::alignTo(numRegisters, wordsPerAccess), emit.zero(element));
  Value own =
      emit.add(operands.getScratch()[0],
               emit.mul(prologue.getThread(emit, op), target::maxAccessBytes));
  int64_t bytesPerRegister =
      op->getParentOfType<RoleOp>().getWarps() * layout::lanesPerWarp * 4;
  auto getAddress = [&](Value base, size_t reg) {
    return emit.add(base, static_cast<int64_t>(reg) * bytesPerRegister);
  };

  Value rank = ptx::getClusterRank(emit);
  Value sends = emit.less(emit.i32(0), rank);
  for (size_t reg = 0; reg < sums.size(); reg += wordsPerAccess)
    ptx::store(emit, getAddress(own, reg),
               ArrayRef(sums).slice(reg, wordsPerAccess), sends);
  ptx::syncCluster(emit);

  Value one = emit.i32(1);
  Value end = emit.select(sends, one, emit.i32(getClusterSize(op)));
  auto loop = emit.create<scf::ForOp>(one, end, one, sums);
  {
    OpBuilder::InsertionGuard guard(emit.builder);
    emit.builder.setInsertionPointToStart(loop.getBody());
    Value remote = ptx::mapToBlock(emit, own, loop.getInductionVar());
    for (size_t reg = 0; reg < sums.size(); reg += wordsPerAccess) {
      for (auto [i, word] : llvm::enumerate(
               ptx::loadFromBlock(emit, getAddress(remote, reg), element))) {
        Value sum = loop.getRegionIterArgs()[reg + i];
        sums[reg + i] = element.isF32() ? emit.create<LLVM::FAddOp>(sum, word)
                                        : emit.add(sum, word);
      }
    }
    emit.create<scf::YieldOp>(sums);
  }
  // A block's memory must last until it has been read.
  ptx::syncCluster(emit);
  return loop.getResults().take_front(numRegisters);
}

void tile_gpu::addClusterSumLowering(Lowerings &lowerings) {
  lowerings.add<ClusterSumOp>(lowerClusterSum);
}
