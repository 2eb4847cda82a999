//===- Pipeline.cpp - The passes, in order --------------------------------===//

#include "tile/Compiler/Pipeline.h"

#include "FitToTarget.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile_gpu;

void tilejit::compiler::addTileGPUPasses(OpPassManager &modulePasses,
                                         StringRef target) {
  OpPassManager passes(tile::KernelOp::getOperationName());
  passes.addPass(createOrderBlocksPass());
  // These four skip what a kernel written in tile_gpu has done by hand. The
  // first one plans the schedule too.
  passes.addPass(createSelectMmaPass());
  passes.addPass(createLegalizeScaleLayoutPass());
  passes.addPass(createFormBlockLoopPass());
  passes.addPass(createSpecializeWarpsPass());

  passes.addPass(createSkipMasksPass());
  passes.addPass(createAssignLayoutsPass());
  passes.addPass(createFitStagesPass());
  passes.addPass(createLegalizeAccumulatorStorePass());
  passes.addPass(createOverlapProductsPass());
  passes.addPass(createPipelineLoopsPass());
  passes.addPass(createAlignSmemStagesPass());
  passes.addPass(createAllocateSmemPass());
  passes.addPass(createAllocateTmemPass());
  passes.addPass(createDeriveBarrierCountsPass());
  passes.addPass(createInsertFencesPass());
  passes.addPass(createTakeTurnsPass());

  modulePasses.addPass(createFitToTargetPass(std::move(passes), target));
}
