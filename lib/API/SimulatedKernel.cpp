//===- SimulatedKernel.cpp - One variant, run by the simulator ------------===//

#include "SimulatedKernel.h"

#include "tile/Runtime/Errors.h"

#include <bit>

namespace tilejit::api {

using namespace runtime;

static void addView(const BoundArguments &arguments, unsigned view,
                    sim::Launch &launch) {
  launch.parameters.push_back(sim::bytesOf(arguments.getAddress(view)));
  for (int64_t extent : arguments.getExtents(view))
    launch.parameters.push_back(sim::bytesOf(extent));
  for (int64_t stride : arguments.getStrides(view))
    launch.parameters.push_back(sim::bytesOf(stride));

  // Only the view's own range, so that any access beyond it is reported.
  if (ByteRange range = arguments.getRange(view); !range.empty())
    launch.allocations.push_back(
        {std::bit_cast<void *>(range.begin), range.end - range.begin,
         describeArgument(arguments.getSignature(), view)});
}

static void addArguments(const BoundArguments &arguments, sim::Launch &launch) {
  const std::vector<Param> &params = arguments.getSignature().params;
  for (unsigned i = 0; i < params.size(); ++i) {
    if (params[i].isView)
      addView(arguments, i, launch);
    else
      launch.parameters.emplace_back(sim::bytesOf(arguments.getBits(i)))
          .resize(getByteSize(params[i].type));
  }
}

static Status addTensorMap(const TensorMapShape &shape, sim::Launch &launch) {
  sim::Result<sim::TensorMap> map =
      sim::encodeTensorMap({.dataType = shape.type,
                            .swizzle = shape.swizzle,
                            .rank = shape.rank,
                            .globalAddress = shape.base,
                            .globalDim = shape.extents,
                            .globalStrides = shape.strideBytes,
                            .boxDim = shape.box});
  if (!map)
    return fail(map.error().message);
  launch.parameters.push_back(sim::bytesOf(*map));
  return {};
}

static void addWorkspace(size_t bytes, std::vector<uint8_t> &memory,
                         sim::Launch &launch) {
  // Not zero, since on a GPU it holds whatever was there.
  memory.assign(bytes + LaunchRecord::workspaceAlignment, 0xA5);
  void *start = memory.data();
  size_t room = memory.size();
  std::align(LaunchRecord::workspaceAlignment, bytes, start, room);
  launch.parameters.push_back(sim::bytesOf(start));
  launch.allocations.push_back({start, bytes, "the workspace"});
}

Status SimulatedKernel::launch(const LaunchPlan &plan, uint64_t seed,
                               const compiler::Printer &print) {
  const sim::Result<sim::Module> &parsed = module.get(
      [&] { return sim::Module::parse(ptx, record.entry + ".ptx"); });
  if (!parsed)
    return fail(parsed.error().message);

  sim::Launch launch{.kernel = record.entry,
                     .grid = {plan.physicalBlocks},
                     .block = {record.threadsPerBlock},
                     .dynamicSharedBytes = record.sharedBytes,
                     .seed = seed,
                     .overlapsPrevious = record.overlapsPrevious,
                     .print = print};
  if (record.clusterSize > 1)
    launch.cluster = sim::Dim3{record.clusterSize};
  addArguments(plan.arguments, launch);
  for (uint32_t size : plan.grid.sizes)
    launch.parameters.push_back(sim::bytesOf(size));
  for (const TensorMapShape &shape : plan.tensorMaps)
    TILEJIT_TRY(addTensorMap(shape, launch));

  Result<size_t> bytes = getWorkspaceBytes(record, plan.physicalBlocks);
  TILEJIT_TRY(bytes.status());
  std::vector<uint8_t> memory;
  if (*bytes != 0)
    addWorkspace(*bytes, memory, launch);

  sim::Result<sim::Statistics> result = parsed->run(launch);
  return result ? Status() : fail(result.error().message);
}

} // namespace tilejit::api
