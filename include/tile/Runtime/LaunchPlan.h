//===- LaunchPlan.h - A launch record, applied to arguments -----*- C++ -*-===//
//
// What a GPU and the simulator have in common: the sizes of the grid and of the
// workspace, the kernel's demands on its arguments, and the shapes of the
// tensor maps.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LAUNCHPLAN_H
#define TILE_RUNTIME_LAUNCHPLAN_H

#include "tile/Runtime/BoundArguments.h"
#include "tile/Runtime/LaunchRecord.h"
#include "tilejit/Launch.h"

#include <cuda.h>

namespace tilejit::runtime {

/// A grid with no negative size and at most 2^31 - 1 blocks.
struct LogicalGrid {
  std::array<uint32_t, 3> sizes{};

  uint32_t getNumBlocks() const { return sizes[0] * sizes[1] * sizes[2]; }
};

/// The grid that the launch gives, or else the one that the kernel declares.
Result<LogicalGrid> getLogicalGrid(std::span<const HostExpr> declared,
                                   const std::optional<Grid> &given,
                                   const BoundArguments &arguments,
                                   int64_t multiprocessors);

uint32_t getNumPhysicalBlocks(const LaunchRecord &record,
                              const LogicalGrid &grid, int64_t multiprocessors);

/// The workspace of all physical blocks together.
Result<size_t> getWorkspaceBytes(const LaunchRecord &record,
                                 uint32_t physicalBlocks);

/// Fails unless each view lies in the buffer of its pointer.
Status checkMadeViews(std::span<const MadeView> views,
                      const BoundArguments &arguments, int64_t multiprocessors);

/// Fails with the message of the first that does not hold.
Status checkPreconditions(std::span<const Precondition> preconditions,
                          const BoundArguments &arguments,
                          int64_t multiprocessors);

/// The arguments of cuTensorMapEncodeTiled that vary.
struct TensorMapShape {
  static constexpr size_t maxRank = 5;

  CUtensorMapDataType type;
  CUtensorMapSwizzle swizzle;
  uint32_t rank, elementBytes;
  void *base;
  std::array<uint64_t, maxRank> extents;
  std::array<uint64_t, maxRank - 1> strideBytes;
  std::array<uint32_t, maxRank> box;

  bool operator==(const TensorMapShape &) const = default;
};

using TensorMapShapes = InlineVector<TensorMapShape, 8>;

/// Appends the shape of each tensor map of `record`. Fails, with the reason, if
/// one cannot describe these arguments; a variant without tensor maps can.
Status getTensorMapShapes(const LaunchRecord &record,
                          const BoundArguments &arguments,
                          int64_t multiprocessors, TensorMapShapes &shapes);

/// One launch of a variant.
struct LaunchPlan {
  const BoundArguments &arguments;
  LogicalGrid grid;
  uint32_t physicalBlocks;
  std::span<const TensorMapShape> tensorMaps;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_LAUNCHPLAN_H
