//===- Shuffle.h - Changing layouts within a warp ---------------*- C++ -*-===//
//
// Tensor cores give each lane two neighbouring scores, and take four
// neighbouring 8-bit operands from it. Along that axis:
//
//                 step 1     step 2     step 4     step 8
//   scores        register   lane 1     lane 2     register
//   operands      register   register   lane 1     lane 2
//
// One bit of the lane, the step of 2, goes to the registers, and the step of 8
// comes from them. The other bits of the lane only change places. So each lane
// needs half of the registers of two others, and two rounds of shuffles do.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_SHUFFLE_H
#define TILE_LAYOUT_SHUFFLE_H

#include "tile/Layout/RegisterLayout.h"

#include <array>

namespace tilejit::layout {

/// A change of layout in which one bit of the lane trades with the registers.
struct Shuffle {
  static constexpr int numLaneBits = 5;

  /// Two registers of the source that differ by the step which goes to the
  /// lanes, and the two of the result that differ by the step which leaves
  /// them.
  struct Pair {
    std::array<int64_t, 2> source, result;
  };

  static std::optional<Shuffle> find(const RegisterLayout &from,
                                     const RegisterLayout &to, size_t rank);

  /// For each bit of a lane in the result, the source's bit with the same step.
  /// The two traded bits stand for each other.
  std::array<int, numLaneBits> sourceBits;
  /// Of a lane in the result.
  int tradedBit;
  /// In the order of the result's registers.
  std::vector<Pair> pairs;
};

} // namespace tilejit::layout

#endif // TILE_LAYOUT_SHUFFLE_H
