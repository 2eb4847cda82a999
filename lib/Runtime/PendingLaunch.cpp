//===- PendingLaunch.cpp - A launch, from arguments to a plan -------------===//

#include "tile/Runtime/PendingLaunch.h"

#include "tile/Runtime/Errors.h"

namespace tilejit::runtime {

Status PendingLaunch::beginOnGPU(std::span<const Argument> values,
                                 const TargetList &targets) {
  TILEJIT_TRY(arguments.bind(values, Memory::Device));
  TILEJIT_TRY(gpu.enter(&arguments));
  Result<std::string_view> chosen = targets.choose(gpu);
  if (!chosen.ok())
    return chosen.status();
  target = *chosen;
  multiprocessors = gpu.getContext().multiprocessors;
  maxSharedBytes = gpu.getContext().maxSharedBytes;
  return {};
}

Status PendingLaunch::beginOnSimulator(std::span<const Argument> values,
                                       std::string_view simulated, int count) {
  target = simulated;
  multiprocessors = count;
  return arguments.bind(values, Memory::Host);
}

Result<LaunchPlan> PendingLaunch::plan(const LaunchRecord &record,
                                       const TensorMapShapes &shapes) const {
  Result<LogicalGrid> blocks =
      getLogicalGrid(record.grid, grid, arguments, multiprocessors);
  if (!blocks.ok())
    return blocks.status();
  if (record.blocksPerMultiprocessor == 0 &&
      blocks->getNumBlocks() > INT32_MAX / record.clusterSize)
    return fail("the grid has ", blocks->getNumBlocks(),
                " blocks, but with clusters of ", record.clusterSize,
                " at most ", INT32_MAX / record.clusterSize,
                " can be launched; set schedule.cluster=1");
  if (blocks->getNumBlocks() != 0) {
    TILEJIT_TRY(
        checkPreconditions(record.preconditions, arguments, multiprocessors));
    TILEJIT_TRY(checkMadeViews(record.madeViews, arguments, multiprocessors));
  }
  return LaunchPlan{arguments, *blocks,
                    getNumPhysicalBlocks(record, *blocks, multiprocessors),
                    shapes};
}

} // namespace tilejit::runtime
