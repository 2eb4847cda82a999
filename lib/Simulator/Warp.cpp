//===- Warp.cpp - Divergence, waiting and exit ----------------------------===//

#include "Machine.h"

#include <algorithm>

namespace tilejit::sim {

void Warp::reset() {
  const Cluster &cluster = *block->cluster;
  uint64_t threads = volume(cluster.launch.block) - (index * warpSize);
  live = lowBits(std::min<uint64_t>(threads, warpSize));
  paths = {{.lanes = live}};
  carry = divergentSteps = registerBudget = 0;
  clusterArrivals = clusterWaits = 0;
  followsPrevious = !cluster.launch.overlapsPrevious;
  knowledge.reset(id, cluster.warps.size());
  asyncCopies = bulkCopies = {};
  wgmma.reset(cluster.kernel);
  tcgen05 = {};
}

bool Warp::isReady() const {
  return std::ranges::find(paths, Wait::None, &Path::wait) != paths.end();
}

bool Warp::selectPath() {
  // Now and then the path furthest behind yields, lest it spin on a lock that
  // another lane holds.
  bool yields = paths.size() > 1 && (++divergentSteps >> 6) % 64 == 63;
  unsigned favourite = (divergentSteps >> 12) % warpSize;
  const Path *best = nullptr;
  for (const Path &path : paths) {
    if (path.wait != Wait::None)
      continue;
    if (yields && (path.lanes & laneBit(favourite))) {
      best = &path;
      break;
    }
    if (!best || path.pc < best->pc)
      best = &path;
  }
  if (!best)
    return false;
  running = {.pc = best->pc};
  std::erase_if(paths, [&](const Path &path) {
    bool joins = path.pc == running.pc &&
                 (path.wait == Wait::None || path.wait == Wait::Lanes);
    running.lanes |= joins ? path.lanes : 0;
    return joins;
  });
  return true;
}

void Warp::parkPath() {
  if (running.lanes)
    paths.push_back(running);
  running = {};
}

void Warp::wake(Wait wait, std::optional<uint32_t> object) {
  auto wakeOne = [&](Path &path) {
    if (path.wait == wait && path.object == object.value_or(path.object))
      path.wait = Wait::None;
  };
  wakeOne(running);
  std::ranges::for_each(paths, wakeOne);
}

Dim3 Warp::threadId(unsigned lane) const {
  return unflatten((index * warpSize) + lane, block->cluster->launch.block);
}

LaneMask Step::test(Predicate predicate) const {
  const LaneValues &values = (*this)[predicate.row];
  LaneMask holds = 0;
  for (unsigned i = 0; i < warpSize; ++i)
    holds |= static_cast<LaneMask>(values[i] & 1) << i;
  return predicate.negated ? ~holds : holds;
}

void Step::assign(Row row, LaneMask values) const {
  for (unsigned i : EachLane{lanes})
    (*this)[row][i] = (values >> i) & 1;
}

uint64_t Step::uniform(Row row, const Type &type, const char *what) const {
  const LaneValues &values = (*this)[row];
  uint64_t value = type.extend(values[firstLane(lanes)]);
  for (unsigned i : EachLane{lanes})
    if (type.extend(values[i]) != value)
      fail(ErrorKind::InvalidOperand, what,
           " must be the same in all lanes, but is ", Hex{value}, " in lane ",
           firstLane(lanes), " and ", Hex{type.extend(values[i])}, " in lane ",
           i);
  return value;
}

bool Step::meet(LaneMask members) {
  if (!(members & warp.live & ~lanes))
    return true;
  const std::vector<Instruction> &code = cluster.kernel.code;
  auto isPartner = [&](const Path &path) {
    return path.wait == Wait::Lanes && path.object == members &&
           code[pc].meetingClass &&
           code[path.pc].meetingClass == code[pc].meetingClass;
  };
  LaneMask present = lanes;
  for (const Path &path : warp.paths)
    present |= isPartner(path) ? path.lanes : 0;
  if (members & warp.live & ~present) {
    waitAndRetry(Wait::Lanes, members);
    return false;
  }
  for (Path &path : warp.paths)
    if (isPartner(path))
      path = {path.lanes, path.pc + 1};
  lanes = present;
  return true;
}

bool Step::meetWholeWarp() {
  if (warp.live != allLanes)
    fail(
        ErrorKind::InvalidOperand,
        "this instruction needs all 32 lanes, but the warp has only the lanes ",
        Hex{warp.live});
  return meet(allLanes);
}

void Step::wait(Wait wait, uint32_t object) const {
  auto hold = [&](Path &path) {
    if (path.lanes & lanes)
      path = {path.lanes, path.pc, wait, pc, object};
  };
  hold(warp.running);
  std::ranges::for_each(warp.paths, hold);
}

void Step::waitAndRetry(Wait wait, uint32_t object) const {
  warp.running = {lanes, pc, wait, pc, object};
}

void Step::exit() {
  warp.live &= ~lanes;
  warp.running.lanes = 0;
  warp.wake(Wait::Lanes);
  cluster.noteProgress();
  if (warp.live)
    return;
  --block.liveWarps;
  settleBarriers(block);
  if (!block.liveWarps)
    retireBlock(block);
}

} // namespace tilejit::sim
