//===- Target.h - What each GPU can do --------------------------*- C++ -*-===//
//
// Architecture numbers stop here: everything else asks about capabilities.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_TARGET_H
#define TILE_TARGET_TARGET_H

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tilejit::target {

enum Feature : uint32_t {
  /// What every target has.
  Baseline = 0,
  /// The copy engine that moves boxes described by tensor maps (TMA).
  TensorMaps = 1U << 0,
  /// A wait on a barrier in shared memory sleeps until the phase ends.
  SuspendingWaits = 1U << 1,
  /// Warpgroups can trade registers (setmaxnreg).
  RegisterTrading = 1U << 2,
  /// Warps store 8x8 matrices to shared memory (stmatrix). All can load them.
  MatrixStores = 1U << 3,
  /// Asynchronous matrix products by a warpgroup (wgmma).
  WarpgroupMma = 1U << 4,
  /// A warp can elect a leader (elect.sync).
  LeaderElection = 1U << 5,
  /// Atomic addition of bf16, and conversion to it from integers.
  NativeBF16 = 1U << 6,
  /// Conversions to and from e4m3 and e5m2.
  Fp8Conversions = 1U << 7,
  /// Conversions to and from e2m1, e2m3, e3m2 and e8m0.
  MicroscalingConversions = 1U << 8,
  /// mma.sync on 8-bit floats, where the tensor cores themselves take them.
  WarpFp8Mma = 1U << 9,
  /// mma.sync on floats of 4 to 8 bits, with and without block scales.
  WarpNarrowMma = 1U << 10,
  /// Tensor memory, and products into it by one block or a pair (tcgen05).
  TensorMemory = 1U << 11,
  /// Such products of integers.
  TensorIntegerMma = 1U << 12,
  /// A running block can claim one that has not started.
  LaunchControl = 1U << 13,
  /// A kernel can start before the one ahead of it in its stream has ended.
  DependentLaunch = 1U << 14,
  /// Blocks of a cluster gain from sharing loads, and from adding up their
  /// sums.
  ClusterSharing = 1U << 15,
};

struct Target {
  bool has(Feature feature) const { return (features & feature) == feature; }
  /// Of one block, with 32 registers or more for each thread.
  int64_t getMaxWarps() const { return occupancy <= 2 ? 32 : 16; }

  /// The name that PTX and LLVM use.
  std::string_view name;
  /// Ten times the major version plus the minor version.
  int computeCapability;
  int64_t sharedBytesPerBlock;
  uint32_t features;
  /// The blocks that share a multiprocessor's registers and shared memory.
  int64_t occupancy = 1;
};

// Limits that all targets share.
inline constexpr int64_t warpsPerWarpgroup = 4;
inline constexpr int64_t maxWarpsPerBlock = 32;
inline constexpr int64_t maxOccupancy = 4;
inline constexpr int64_t maxClusterSize = 8;
inline constexpr int64_t registersPerMultiprocessor = 65536;
inline constexpr int64_t maxRegistersPerThread = 255;
inline constexpr int64_t minTradedRegisters = 24;
inline constexpr int64_t registerGranule = 8;
inline constexpr int64_t numNamedBarriers = 16;
inline constexpr int64_t barrierBytes = 8;
inline constexpr int64_t maxBarrierTransactionBytes = (1 << 20) - 1;
inline constexpr int64_t maxAccessBytes = 16;
/// The least that moves between a multiprocessor and memory.
inline constexpr int64_t sectorBytes = 32;
inline constexpr int64_t minAsyncCopyBytes = 4;
/// The answer to a claim under launch control.
inline constexpr int64_t claimBytes = 16;
/// The alignment of the start of a block's shared memory.
inline constexpr int64_t sharedBaseAlignment = 1024;

/// The LLVM feature for the oldest PTX version that covers every target.
inline constexpr std::string_view ptxVersionFeature = "+ptx88";

std::span<const Target> getTargets();

/// The target for IR that names none.
const Target &getDefaultTarget();

/// Finds a target by a name such as `sm_90a`, `sm_90`, `SM90` or `90a`.
const Target *findTarget(std::string_view name);

/// `target`, which is one of `getTargets`, as each of `occupancy` blocks on a
/// multiprocessor sees it. `isStatic` leaves only the shared memory that PTX
/// can declare.
const Target &getShare(const Target &target, int64_t occupancy, bool isStatic);

/// The message for a name that `findTarget` does not know.
std::string describeUnknownTarget(std::string_view name);

/// The registers that each thread of a block of `numWarps` warps starts with.
int64_t getRegistersAtLaunch(int64_t numWarps, int64_t occupancy = 1);

} // namespace tilejit::target

#endif // TILE_TARGET_TARGET_H
