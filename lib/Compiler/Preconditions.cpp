//===- Preconditions.cpp - Assertions that a launch can make --------------===//

#include "Preconditions.h"

#include "HostExprBuilder.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"
#include "tile/Runtime/Errors.h"

using namespace mlir;
using namespace tilejit;

/// In the words of the simulator.
static std::string describeFailure(tile::AssertOp assertion) {
  std::string text = "assertion failed: " + assertion.getMessage().str();
  if (auto place = assertion.getLoc()->findInstanceOf<FileLineColLoc>())
    return runtime::concat(place.getFilename().str(), ":", place.getLine(),
                           ": ", text);
  return text;
}

static bool onlyReads(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return isa<tile::GridOp>(op) ||
         (effects &&
          llvm::all_of(*effects,
                       [](const MemoryEffects::EffectInstance &effect) {
                         return isa<MemoryEffects::Read>(effect.getEffect());
                       }));
}

std::vector<runtime::Precondition>
compiler::takePreconditions(tile::KernelOp kernel) {
  std::vector<runtime::Precondition> preconditions;
  if (tile_gpu::hasForeignLauncher(kernel))
    return preconditions;
  HostExprBuilder exprs;
  for (Operation &op : llvm::make_early_inc_range(kernel.getOps())) {
    auto assertion = dyn_cast<tile::AssertOp>(op);
    if (!assertion && !onlyReads(&op))
      break;
    if (!assertion)
      continue;
    if (std::optional<runtime::HostExpr> condition =
            exprs.build(assertion.getCondition())) {
      preconditions.push_back(
          {*std::move(condition), describeFailure(assertion)});
      assertion.erase();
    }
  }
  return preconditions;
}
