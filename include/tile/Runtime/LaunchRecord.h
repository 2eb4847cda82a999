//===- LaunchRecord.h - All that a launch needs beside the PTX --*- C++ -*-===//
//
// The PTX entry takes, in order:
//   - for each parameter of the signature: a view as a pointer, an i64 per
//     extent and an i64 per stride, static or not; a pointer alone; a scalar
//     in its own size (i1 as one byte that is 0 or 1, index as i64);
//   - three u32, the logical grid;
//   - each tensor map by value: 128 bytes, aligned to 128;
//   - a pointer to the workspace, if `workspaceBytes` is not 0. Physical
//     block i has the bytes from `i * workspaceBytes` on.
//
// The physical grid has one dimension, and the kernel loops over logical block
// ids itself. There is one block per logical block, rounded up to whole
// clusters; a persistent kernel gets at most `blocksPerMultiprocessor` blocks
// on each multiprocessor, rounded down to whole clusters, and no more clusters
// than the GPU holds at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LAUNCHRECORD_H
#define TILE_RUNTIME_LAUNCHRECORD_H

#include "tile/Runtime/HostExpr.h"
#include "tile/Runtime/Signature.h"

#include <map>

namespace tilejit::runtime {

/// How to build a tensor map from the arguments. Axes are innermost first, and
/// the innermost has stride 1. Elements out of bounds are read as zero.
struct TensorMapRecipe {
  /// The view or pointer that gives the base address.
  unsigned param = 0;
  ElementType type = ElementType::F32;
  std::vector<HostExpr> extents;
  /// In elements, for every axis but the innermost.
  std::vector<HostExpr> strides;
  std::vector<uint32_t> box;
  /// 0, 32, 64 or 128.
  uint32_t swizzleBytes = 0;
  /// The elements from the base address to the map's first.
  HostExpr offset;

  bool operator==(const TensorMapRecipe &) const = default;
};

/// A view that every block makes from a pointer, and that depends on the
/// arguments alone. Its offset and strides count elements.
struct MadeView {
  unsigned param = 0;
  HostExpr offset;
  std::vector<HostExpr> extents;
  std::vector<HostExpr> strides;
  /// In the source, or 0 if it has none.
  unsigned line = 0;

  bool operator==(const MadeView &) const = default;
};

/// An assertion that the launch makes in the kernel's place.
struct Precondition {
  /// True unless it is 0.
  HostExpr condition;
  /// The whole error, with its place in the source.
  std::string message;

  bool operator==(const Precondition &) const = default;
};

struct LaunchRecord {
  /// The version of the JSON form and of the parameter list above.
  static constexpr int64_t version = 3;

  /// Of the start of the workspace.
  static constexpr size_t workspaceAlignment = 256;

  /// The name of the PTX entry.
  std::string entry;
  /// As PTX spells it: "sm_90a".
  std::string target;
  Signature signature;
  /// What the code assumes, for each parameter.
  std::vector<ParamFacts> facts;
  /// The value of each constant of the signature.
  std::map<std::string, int64_t> constants;

  /// The logical grid, x first, with up to 3 axes. If it is empty, the launch
  /// must give one.
  std::vector<HostExpr> grid;
  uint32_t threadsPerBlock = 0;
  uint32_t clusterSize = 1;
  /// Dynamic shared memory.
  uint32_t sharedBytes = 0;
  /// Uninitialized global memory for each physical block, for one launch.
  uint64_t workspaceBytes = 0;
  /// 0 if the kernel is not persistent.
  uint32_t blocksPerMultiprocessor = 0;
  /// The code waits for the kernel ahead of it in its stream before it touches
  /// global memory, and so may be launched before that one ends.
  bool overlapsPrevious = false;
  std::vector<TensorMapRecipe> tensorMaps;
  std::vector<MadeView> madeViews;
  std::vector<Precondition> preconditions;

  std::string toJSON(bool isIndented = true) const;
  /// Refuses a malformed or inconsistent record, and one of a newer version.
  static Result<LaunchRecord> fromJSON(std::string_view text);

  bool operator==(const LaunchRecord &) const = default;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_LAUNCHRECORD_H
