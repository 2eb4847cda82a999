//===- Target.cpp - What each GPU can do ----------------------------------===//

#include "tile/Target/Target.h"

#include "tile/Layout/RegisterLayout.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace tilejit::target {
namespace {

constexpr uint32_t sinceHopper =
    TensorMaps | SuspendingWaits | RegisterTrading | MatrixStores |
    LeaderElection | NativeBF16 | Fp8Conversions | DependentLaunch;
constexpr uint32_t sinceBlackwell =
    sinceHopper | MicroscalingConversions | LaunchControl;

constexpr auto targets = std::to_array<Target>({
    {"sm_80", 80, 166912, 0},
    {"sm_86", 86, 101376, 0},
    {"sm_89", 89, 101376, Fp8Conversions | WarpFp8Mma},
    {"sm_90a", 90, 232448, sinceHopper | WarpgroupMma | ClusterSharing},
    {"sm_100a", 100, 232448, sinceBlackwell | TensorMemory | TensorIntegerMma},
    {"sm_103a", 103, 232448, sinceBlackwell | TensorMemory},
    {"sm_120a", 120, 101376, sinceBlackwell | WarpNarrowMma},
    {"sm_121a", 121, 101376, sinceBlackwell | WarpNarrowMma},
});

} // namespace

std::span<const Target> getTargets() { return targets; }

const Target &getDefaultTarget() { return *findTarget("sm_90a"); }

const Target *findTarget(std::string_view name) {
  std::string lowered;
  for (unsigned char letter : name)
    lowered += static_cast<char>(std::tolower(letter));
  std::string_view version = lowered;
  if (version.starts_with("sm"))
    version.remove_prefix(version.starts_with("sm_") ? 3 : 2);

  for (const Target &target : targets)
    if (version == target.name.substr(3) ||
        version == std::to_string(target.computeCapability))
      return &target;
  return nullptr;
}

static constexpr Target divide(Target target, int64_t occupancy,
                               bool isStatic) {
  // The system keeps this much for each block, and allots it in such units.
  constexpr int64_t reserved = 1024;
  int64_t &bytes = target.sharedBytesPerBlock;
  bytes = (bytes + reserved) / occupancy / reserved * reserved - reserved;
  // ptxas allows more only in code for one architecture alone.
  if (isStatic && !target.name.ends_with('a'))
    bytes = std::min<int64_t>(bytes, 49152);
  target.occupancy = occupancy;
  return target;
}

const Target &getShare(const Target &target, int64_t occupancy, bool isStatic) {
  static constexpr auto shares = [] {
    std::array<std::array<Target, 2 * maxOccupancy>, targets.size()> all{};
    for (size_t i = 0; i < targets.size(); ++i)
      for (int64_t j = 0; j < 2 * maxOccupancy; ++j)
        all[i][j] = divide(targets[i], j / 2 + 1, j % 2 == 1);
    return all;
  }();
  return shares[&target - targets.data()]
               [2 * (occupancy - 1) + (isStatic ? 1 : 0)];
}

std::string describeUnknownTarget(std::string_view name) {
  std::string message =
      "unknown target '" + std::string(name) + "'; the targets are";
  for (const Target &target : targets)
    message.append(&target == targets.data() ? " " : ", ").append(target.name);
  return message;
}

int64_t getRegistersAtLaunch(int64_t numWarps, int64_t occupancy) {
  // Each of a multiprocessor's four partitions has a quarter of the registers,
  // so the fullest partition sets the limit.
  int64_t warpgroups = (numWarps + warpsPerWarpgroup - 1) / warpsPerWarpgroup;
  int64_t share = registersPerMultiprocessor / occupancy /
                  (warpgroups * warpsPerWarpgroup * layout::lanesPerWarp);
  return std::min(maxRegistersPerThread,
                  share / registerGranule * registerGranule);
}

} // namespace tilejit::target
