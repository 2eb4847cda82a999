//===- Tma.h - Rules of the tensor copy engine ------------------*- C++ -*-===//

#ifndef TILE_TARGET_TMA_H
#define TILE_TARGET_TMA_H

#include "tile/Layout/SharedLayout.h"

namespace tilejit::target::tma {

inline constexpr int64_t maxRank = 5;
inline constexpr int64_t maxBoxExtent = 256;
/// Bases, strides, box origins and box rows are multiples of this many bytes.
inline constexpr int64_t globalAlignment = 16;
inline constexpr int64_t sharedAlignment = 128;
inline constexpr int64_t tensorMapBytes = 128;
/// Coordinates have 32 bits. The runtime makes no tensor map with a larger
/// extent than this, so a coordinate clamped to it is still out of bounds.
inline constexpr int64_t maxCoordinate = (int64_t{1} << 31) - 1024;

/// The equal boxes that together fill a buffer.
struct Boxes {
  /// The boxes for `layout`, if the copy engine can produce that layout. Each
  /// run of `parts` boxes lies in one panel.
  static std::optional<Boxes> cover(const layout::SharedLayout &layout,
                                    int64_t elementBits, int64_t parts = 1);

  int contiguousAxis;
  /// One box's extents, by the buffer's axes.
  layout::Coord shape;
  /// The first element of each box.
  std::vector<layout::Coord> origins;
};

} // namespace tilejit::target::tma

#endif // TILE_TARGET_TMA_H
