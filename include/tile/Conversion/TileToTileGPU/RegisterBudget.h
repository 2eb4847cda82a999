//===- RegisterBudget.h - How the roles share the registers -----*- C++ -*-===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_REGISTERBUDGET_H
#define TILE_CONVERSION_TILETOTILEGPU_REGISTERBUDGET_H

#include "tile/Target/Target.h"

#include <algorithm>

namespace mlir::tile_gpu {

/// The registers per thread of the warps that compute, and of their helpers.
struct RegisterBudget {
  /// `loadsThroughRegisters` is false if only the copy engine moves data.
  RegisterBudget(const tilejit::target::Target &target, int64_t computeWarps,
                 bool loadsThroughRegisters, int64_t helperWarps = 1) {
    using namespace tilejit::target;
    auto countGroups = [](int64_t warps) {
      return (warps + warpsPerWarpgroup - 1) / warpsPerWarpgroup;
    };
    int64_t groups = countGroups(computeWarps);
    int64_t helpers = countGroups(helperWarps);
    atLaunch = getRegistersAtLaunch((groups + helpers) * warpsPerWarpgroup,
                                    target.occupancy);
    int64_t wanted = loadsThroughRegisters ? 72 : 32;
    int64_t pool = atLaunch * (groups + helpers);
    compute =
        (pool - wanted * helpers) / groups / registerGranule * registerGranule;
    isTraded = target.has(RegisterTrading) &&
               computeWarps % warpsPerWarpgroup == 0 && compute > atLaunch &&
               compute <= maxRegistersPerThread;
    if (!isTraded)
      compute = atLaunch;
    // What rounding left over is of more use to the helpers than to nobody.
    load =
        (pool - compute * groups) / helpers / registerGranule * registerGranule;
  }

  int64_t atLaunch;
  int64_t load;
  int64_t compute;
  /// Whether the two differ from what the threads start with.
  bool isTraded;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_REGISTERBUDGET_H
