//===- Tma.cpp - Rules of the tensor copy engine --------------------------===//

#include "tile/Target/Tma.h"

#include <algorithm>

using namespace tilejit::layout;

namespace tilejit::target::tma {

std::optional<Boxes> Boxes::cover(const SharedLayout &layout,
                                  int64_t elementBits, int64_t parts) {
  std::optional<Panels> panels = layout.getPanels(elementBits);
  if (!panels || panels->rowElements > maxBoxExtent)
    return std::nullopt;
  int64_t rowBytes = panels->rowElements * elementBits / 8;
  if (rowBytes % globalAlignment != 0)
    return std::nullopt;

  // Every box after the first must start on the swizzle's period too.
  int64_t alignment = std::max(sharedAlignment, layout.getAlignment());
  auto tilesBuffer = [&](int64_t rows) {
    bool isOnlyBox = rows == panels->numRows && panels->numPanels == 1;
    return panels->numRows % (rows * parts) == 0 &&
           (isOnlyBox || rows * rowBytes % alignment == 0);
  };
  int64_t rows = std::min(panels->numRows, maxBoxExtent);
  while (rows > 0 && !tilesBuffer(rows))
    --rows;
  if (rows == 0)
    return std::nullopt;

  auto orient = [&](int64_t column, int64_t row) {
    return panels->contiguousAxis == 0 ? Coord{column, row}
                                       : Coord{row, column};
  };
  Boxes boxes = {panels->contiguousAxis, orient(panels->rowElements, rows), {}};
  for (int64_t panel = 0; panel < panels->numPanels; ++panel)
    for (int64_t row = 0; row < panels->numRows; row += rows)
      boxes.origins.push_back(orient(panel * panels->rowElements, row));
  return boxes;
}

} // namespace tilejit::target::tma
