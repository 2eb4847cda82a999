//===- Saves.h - The files that --save names --------------------*- C++ -*-===//

#ifndef TILE_HOST_SAVES_H
#define TILE_HOST_SAVES_H

#include "tile/Host/Array.h"

#include <functional>

namespace tilejit::host {

/// Writes argument `position` to `path` after a run.
struct Save {
  size_t position;
  std::string path;
};

/// Each option is INDEX=OUT.npy. Refuses a path that is named twice.
Result<std::vector<Save>> parseSaves(std::span<const std::string> options);

/// Calls `run` and then writes the arrays, replacing no file until all are
/// written. A path that cannot be written fails first, and wastes no run.
Status runAndSave(std::span<const Save> saves,
                  const std::function<Status()> &run,
                  const std::function<const Array &(size_t)> &getArray);

} // namespace tilejit::host

#endif // TILE_HOST_SAVES_H
