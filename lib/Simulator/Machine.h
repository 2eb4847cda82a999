//===- Machine.h - The state of one running cluster -------------*- C++ -*-===//
//
// Clusters run one after another. Within one, the scheduler picks a warp, the
// warp picks a path, which is a set of lanes at one instruction, and that
// instruction runs for all those lanes at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_MACHINE_H
#define TILE_SIMULATOR_MACHINE_H

#include "CopyQueue.h"
#include "Program.h"
#include "Report.h"
#include "Schedule.h"
#include "Shadow.h"
#include "TensorMemory.h"
#include "WgmmaRegisters.h"

namespace tilejit::sim {

struct Block;
struct Cluster;

/// An undefined value: a NaN in every format, and no valid address.
inline constexpr uint64_t poison = 0x7FFD7FFD7FFD7FFD;

enum class Wait : uint8_t {
  None,
  /// For the lanes in `object`; the instruction runs again when they are there.
  Lanes,
  /// For the other warps to reach the same wgmma.
  Warpgroup,
  /// For the barrier numbered `object`.
  NamedBarrier,
  ClusterBarrier,
  /// A test of the mbarrier at offset `object` has just failed. The path may go
  /// on at any time, but does so only once that is worth while.
  Polling,
  /// In setmaxnreg.inc, for `object` more registers per thread.
  Registers,
  /// In tcgen05.alloc, for `object` free columns.
  Columns,
  /// For a warp of the other block of the pair to allocate or free with it.
  Peer,
};

struct Path {
  LaneMask lanes = 0;
  uint32_t pc = 0;
  Wait wait = Wait::None;
  uint32_t waitPc = 0, object = 0;
};

struct Warp {
  void reset();
  /// Makes a path that can run the running one. Paths at the same instruction
  /// merge, and the one furthest behind goes first, so that lanes reconverge.
  bool selectPath();
  /// Puts the running path back among the others.
  void parkPath();
  bool isReady() const;
  void wake(Wait wait, std::optional<uint32_t> object = std::nullopt);

  Dim3 threadId(unsigned lane) const;

  Block *block = nullptr;
  /// Its number in the block and in the cluster.
  unsigned index = 0, id = 0;
  std::vector<LaneValues> registers;
  /// The local memory of lane 0, then of lane 1, and so on.
  std::vector<std::byte> local;
  LaneMask live = 0, carry = 0;
  Path running;
  std::vector<Path> paths;
  uint32_t divergentSteps = 0;

  Knowledge knowledge;
  std::array<CopyQueue, warpSize> asyncCopies, bulkCopies;
  WgmmaRegisters wgmma;
  TensorStreams tcgen05;
  uint32_t registerBudget = 0;
  /// How often it has arrived at the cluster's barrier and waited there.
  uint64_t clusterArrivals = 0, clusterWaits = 0;
  /// Whether it knows that the kernel before this one has ended.
  bool followsPrevious = true;
};

struct NamedBarrier {
  struct Arrival {
    Warp *warp;
    bool waits;
    /// For bar.red: stores the result, given how many threads voted true of
    /// how many.
    std::function<void(unsigned, unsigned)> reduce;
  };

  std::vector<Arrival> arrivals;
  /// In threads; none for all the block's threads that have not exited.
  std::optional<uint32_t> expected;
  unsigned trueVotes = 0, votes = 0;
  Clock clock;
};

struct MBarrier {
  static constexpr uint32_t maximumCount = (1 << 20) - 1;

  /// The moment at which the current phase completes.
  Moment end() const {
    return {agent, 1, static_cast<Time>(start + phase + 1)};
  }

  uint32_t expected = 0, pending = 0;
  /// The bytes that this phase was told to expect, and those that came.
  int64_t expectedBytes = 0, deliveredBytes = 0;
  /// The number of phases that have completed, that a wait has seen complete,
  /// and that must complete for all bulk copies so far to have landed.
  uint64_t phase = 0, observedPhases = 0, copyPhases = 0;
  uint32_t lastCopyPc = 0;
  /// Copies that were issued in this phase and have yet to signal it.
  unsigned copiesInFlight = 0;
  /// The same for tcgen05.commit, and those of them that another block issued.
  unsigned commitsInFlight = 0, remoteCommits = 0;
  uint32_t lastCommitPc = 0;
  /// Where this phase's count was raised by cp.async.mbarrier.arrive.
  std::vector<std::pair<Moment, uint32_t>> raises;
  unsigned agent = 0;
  Time start = 0;
  /// What this phase's arrivals released, and what a successful wait acquires.
  Clock gathered, completed;
};

struct Block {
  Cluster *cluster = nullptr;
  unsigned rank = 0;
  Dim3 id, idInCluster;
  std::span<Warp> warps;
  unsigned liveWarps = 0;
  /// Indexed by shared address, less the rank.
  std::vector<std::byte> shared;
  Shadow shadow;
  std::array<NamedBarrier, 16> namedBarriers;
  std::map<uint32_t, MBarrier> mbarriers;
  /// Per thread of one warp: what setmaxnreg.dec has given up.
  int64_t freeRegisters = 0;
  TensorMemory tensorMemory;
  /// Where a thread learnt that a try_cancel had failed.
  std::optional<uint32_t> failedCancelPc;
};

/// One execution of one instruction by some lanes of a warp.
struct Step {
  LaneValues &operator[](Row row) const { return warp.registers[row]; }
  /// The lanes, running or not, in which `predicate` holds.
  LaneMask test(Predicate predicate) const;
  /// Writes a predicate in the running lanes.
  void assign(Row row, LaneMask values) const;
  /// The value of an operand that all running lanes must agree on.
  uint64_t uniform(Row row, const Type &type, const char *what) const;

  /// True once all of `members` that have not exited are here; else the path
  /// waits for them and the instruction must return.
  bool meet(LaneMask members);
  /// The same for an instruction that needs all 32 lanes.
  bool meetWholeWarp();
  void wait(Wait wait, uint32_t object = 0) const;
  /// The same, but runs this instruction again afterwards.
  void waitAndRetry(Wait wait, uint32_t object = 0) const;
  void exit();

  /// Calls `visit(key, lanes)` once per distinct `keyOf(lane)`.
  template <typename Key, typename Visit>
  void forEachDistinct(Key keyOf, Visit visit) {
    for (LaneMask rest = lanes; rest;) {
      auto key = keyOf(firstLane(rest));
      LaneMask same = 0;
      for (unsigned other : EachLane{rest})
        same |= keyOf(other) == key ? laneBit(other) : 0;
      lane = firstLane(same);
      visit(key, same);
      rest &= ~same;
    }
  }

  Cluster &cluster;
  Block &block;
  Warp &warp;
  uint32_t pc = 0;
  LaneMask lanes = 0;
  /// The lane whose access is under way, or 32 while the lanes act as one.
  unsigned lane = warpSize;
};

struct Cluster {
  struct AsyncOperation {
    Step origin;
    Action complete;
    uint64_t due;
  };

  Cluster(const Program &program, const Kernel &kernel, const Launch &launch,
          Dim3 shape);
  Cluster(const Cluster &) = delete;
  Cluster &operator=(const Cluster &) = delete;

  /// Runs every cluster of the grid.
  Statistics runGrid();

  /// Has `complete` run when the schedule says, with the step that issued it.
  void defer(const Step &origin, Action complete);
  /// Counts a step for each 1024 products or bytes, so that the step limit also
  /// bounds the time of a loop of large operations.
  void charge(uint64_t work) { steps += work / 1024; }
  /// Something happened that a polling loop may be waiting for.
  void noteProgress() { idleRounds = 0; }
  /// Keeps a cluster from starting and gives its first block, if that succeeds.
  std::optional<Dim3> cancelCluster();

  const Program &program;
  const Kernel &kernel;
  const Launch &launch;
  const Dim3 shape;
  Schedule schedule;

  std::vector<std::byte> parameters, moduleStorage;
  std::byte *moduleData = nullptr;
  std::vector<Allocation> allocations;
  size_t recentAllocation = 0;

  std::vector<Block> blocks;
  std::vector<Warp> warps;
  uint64_t steps = 0;
  unsigned nextAgent = 0;
  bool hasRelaxedBarriers = false;

  /// The cluster's barrier.
  uint64_t barrierPhase = 0;
  Clock barrierGathered, barrierCompleted;
  /// What was released through each address.
  std::map<const std::byte *, Clock> flags;

private:
  void loadModuleData();
  /// The first block of the next cluster that has not started.
  Dim3 takeCluster();
  void start(Dim3 firstBlock);
  void fillRows(Warp &warp) const;
  void run();
  void runWarp(Warp &warp);
  void completeOperation(uint64_t key);
  void completeDueOperations();
  bool wakePollers();

  std::map<uint64_t, AsyncOperation> operations;
  uint64_t issuedOperations = 0, nextDue = 0;
  unsigned idleRounds = 0;
  uint64_t unstarted = 0, nextCluster = 0, clusterStride = 1;
  /// How many more the running cluster may cancel, once it has tried.
  std::optional<uint64_t> cancellable;
};

inline uint64_t volume(Dim3 extents) {
  return uint64_t{extents.x} * extents.y * extents.z;
}

/// The coordinates of a linear index, with x fastest.
inline Dim3 unflatten(uint64_t index, Dim3 extents) {
  return {static_cast<uint32_t>(index % extents.x),
          static_cast<uint32_t>(index / extents.x % extents.y),
          static_cast<uint32_t>(index / extents.x / extents.y)};
}

/// Releases the block's and the cluster's barriers that no longer wait for
/// anyone, after an arrival or an exit.
void settleBarriers(Block &block);
/// Checks that nothing is still using the memories of a finished block.
void retireBlock(Block &block);

} // namespace tilejit::sim

#endif // TILE_SIMULATOR_MACHINE_H
