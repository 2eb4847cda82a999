//===- Runs.h - Index tiles, one element for each run -----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_RUNS_H
#define TILE_CONVERSION_TILETOTILEGPU_RUNS_H

#include "tile/Analysis/FactAnalysis.h"

namespace mlir::tile_gpu {

/// Looks at integer tiles in aligned runs of `width` elements along an axis.
class Runs {
public:
  enum class Kind : uint8_t {
    Unknown,
    /// The elements of a run are equal.
    Uniform,
    /// They count up by one, from a multiple of the width.
    Counting
  };

  Runs(int64_t width, const tile::FactAnalysis &facts)
      : width(width), facts(facts) {}

  Kind classify(Value tile, int axis);

  /// The first element of each run of a `tile` whose kind is known. It is
  /// computed where the tile is.
  Value getFirsts(Value tile, int axis);

private:
  Kind classifyElementwise(Operation *op, int axis);
  /// Whether the width divides every element.
  bool isAligned(Value tile, int depth = 0) const;

  int64_t width;
  const tile::FactAnalysis &facts;
  DenseMap<std::pair<Value, int>, Kind> kinds;
  DenseMap<std::pair<Value, int>, Value> firsts;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_RUNS_H
