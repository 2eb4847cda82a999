//===- Memory.cpp - Checked access to every state space -------------------===//

#include "Memory.h"

#include "Describe.h"

#include <algorithm>

namespace tilejit::sim {

static_assert(std::endian::native == std::endian::little,
              "values are copied between registers and memory byte by byte");

namespace {

constexpr uint64_t windowMask = uint64_t{0xFF} << 56;

bool contains(uint64_t start, uint64_t length, uint64_t address,
              uint64_t size) {
  return address - start <= length && size <= length - (address - start);
}

uint64_t startOf(const Allocation &allocation) {
  return reinterpret_cast<uintptr_t>(allocation.base);
}

const char *nameOf(Space space) {
  switch (space) {
  case Space::Shared:
  case Space::Cluster:
    return "shared";
  case Space::Local:
    return "local";
  case Space::Parameter:
    return "parameter";
  default:
    return "global";
  }
}

/// An address as an offset from the nearest allocation.
std::string describeGlobal(const Cluster &cluster, uint64_t address) {
  std::string text = join({"global address ", Hex{address}});
  auto distance = [&](const Allocation &allocation) {
    uint64_t start = startOf(allocation);
    return address < start
               ? start - address
               : address - std::min(address, start + allocation.size);
  };
  auto nearest = std::ranges::min_element(cluster.allocations, {}, distance);
  if (nearest == cluster.allocations.end() || distance(*nearest) >> 36)
    return text + " (near no allocation)";
  return join({text, " (offset ",
               static_cast<int64_t>(address - startOf(*nearest)), " of ",
               nearest->name, ", which has ", nearest->size, " bytes)"});
}

std::byte *locateGlobal(Cluster &cluster, uint64_t address, uint64_t size) {
  size_t count = cluster.allocations.size();
  size_t &index = cluster.recentAllocation;
  for (size_t tried = 0; tried < count; ++tried) {
    const Allocation &allocation = cluster.allocations[index];
    if (contains(startOf(allocation), allocation.size, address, size))
      return static_cast<std::byte *>(allocation.base) +
             (address - startOf(allocation));
    index = index + 1 == count ? 0 : index + 1;
  }
  fail(ErrorKind::OutOfBounds, "access of ", size, " bytes at ",
       describeGlobal(cluster, address));
}

Block &blockOf(Step &step, Space space, uint64_t address) {
  uint64_t rank = address >> rankShift;
  if (rank == step.block.rank)
    return step.block;
  if (space == Space::Shared || rank >= step.cluster.blocks.size())
    fail(ErrorKind::OutOfBounds, "shared address ", Hex{address},
         " is outside the shared memory of this ",
         space == Space::Shared ? "block" : "cluster");
  return step.cluster.blocks[rank];
}

std::byte *locatePrivate(std::span<std::byte> memory, uint64_t start,
                         Space space, uint64_t address, uint64_t size) {
  if (!contains(start, memory.size(), address, size))
    fail(ErrorKind::OutOfBounds, "access of ", size, " bytes at offset ",
         static_cast<int64_t>(address - start), " of the ", memory.size(),
         " bytes of ", nameOf(space), " memory");
  return memory.data() + (address - start);
}

[[noreturn, gnu::noinline]] void reportMisaligned(Step &step, Space space,
                                                  uint64_t address,
                                                  uint64_t alignment) {
  std::string where = join({nameOf(space), " address ", Hex{address}});
  if (windowOf(space) == 0)
    where = describeGlobal(step.cluster, address);
  else if (space == Space::Shared || space == Space::Cluster)
    where = describeShared(blockOf(step, space, address),
                           address & lowBits(rankShift));
  fail(ErrorKind::Misaligned, where, " must be a multiple of ", alignment,
       ", but is ", address % alignment, " past one");
}

[[noreturn, gnu::noinline]] void
report(const Block &block, const Hazard &hazard, const Access &access) {
  const Cluster &cluster = *block.cluster;
  std::string what = join({"this ", traitsOf(access.kind).name, " of ",
                           describeShared(block, hazard.offset)});
  if (hazard.kind == Hazard::Kind::Unwritten)
    fail(ErrorKind::Uninitialized, what,
         " finds bytes that nothing has written");

  const Access &earlier = hazard.earlier;
  const char *name = traitsOf(earlier.kind).name;
  std::string why = join({" is not ordered after the ", name, " below"});
  if (hazard.kind == Hazard::Kind::Unfenced)
    why = join({" follows the ", name,
                " below with no fence.proxy.async between them"});
  else if (earlier.completion)
    why =
        join({" is not ordered after the completion of the ", name, " below"});
  fail(ErrorKind::Race, what, why, "\n  the ", name, " is by ",
       describeLanes(cluster.warps[earlier.moment.first / warpSize],
                     earlier.moment.lanes),
       "\n    at ", describeInstruction(cluster, earlier.pc));
}

/// Orders through memory matter only to the checks of shared memory.
bool tracksOrders(const Step &step) {
  return step.block.shared.size() > sharedStart;
}

/// Past a bound all further addresses share one clock, which can hide a race
/// but keeps an array of atomic counters from costing a clock each.
const std::byte *flagKey(const Cluster &cluster, const Location &location) {
  constexpr size_t maximumFlags = 4096;
  return cluster.flags.size() < maximumFlags ||
                 cluster.flags.contains(location.data)
             ? location.data
             : nullptr;
}

} // namespace

Space spaceOf(uint64_t genericAddress) {
  for (Space space : {Space::Cluster, Space::Local, Space::Parameter})
    if ((genericAddress & windowMask) == windowOf(space))
      return space;
  return Space::Global;
}

Location locateInBlock(Block &block, uint64_t offset, uint64_t size) {
  uint64_t end = block.shared.size();
  if (!contains(sharedStart, end - sharedStart, offset, size))
    fail(ErrorKind::OutOfBounds, "access of ", size, " bytes at ",
         describeShared(block, offset), "; the block's ", end - sharedStart,
         " bytes run from ", Hex{sharedStart}, " to ", Hex{end});
  if (!block.liveWarps)
    fail(ErrorKind::OutOfBounds, "access to ", describeShared(block, offset),
         ", which has exited; a cluster barrier must keep it alive");
  return {Space::Shared, block.shared.data() + offset, &block,
          static_cast<uint32_t>(offset)};
}

Location locate(Step &step, Space space, uint64_t address, uint64_t size,
                uint64_t alignment) {
  if (space == Space::Generic) {
    space = spaceOf(address);
    address -= windowOf(space);
  }
  if (address & (alignment - 1))
    reportMisaligned(step, space, address, alignment);
  if (space == Space::Global && !step.warp.followsPrevious)
    fail(ErrorKind::Race, "access to ", describeGlobal(step.cluster, address),
         " while the kernel before may still run; put griddepcontrol.wait "
         "ahead of it");
  if (space == Space::Global || space == Space::Constant)
    return {space, locateGlobal(step.cluster, address, size)};
  if (space == Space::Shared || space == Space::Cluster)
    return locateInBlock(blockOf(step, space, address),
                         address & lowBits(rankShift), size);
  if (space == Space::Parameter && address < localStart)
    return {space,
            locatePrivate(step.cluster.parameters, 0, space, address, size)};
  uint64_t bytes = step.cluster.kernel.localBytes;
  std::span frame =
      std::span(step.warp.local).subspan(step.lane * bytes, bytes);
  return {Space::Local,
          locatePrivate(frame, localStart, Space::Local, address, size)};
}

Location locateShared(Step &step, Space space, uint64_t address, uint64_t size,
                      uint64_t alignment) {
  Location location = locate(step, space, address, size, alignment);
  if (!location.block)
    fail(ErrorKind::InvalidOperand, "address ", Hex{address}, " is in ",
         nameOf(location.space), " memory, not in shared memory");
  return location;
}

Location locateWritable(Step &step, const Address &address, unsigned lane,
                        uint64_t size) {
  Location location = locate(step, address, lane, size, size);
  if (location.space == Space::Parameter || location.space == Space::Constant)
    fail(ErrorKind::InvalidOperand,
         "kernel parameters and constant memory are read-only");
  return location;
}

void track(Block &block, uint32_t offset, uint32_t size, const Access &access,
           const Viewpoint &view, bool changesNothing) {
  if (auto hazard =
          block.shadow.record(offset, size, access, view, changesNothing))
    report(block, *hazard, access);
}

void track(Step &step, const Location &location, uint32_t size, AccessKind kind,
           bool changesNothing) {
  if (!location.block)
    return;
  const Knowledge &knowledge = step.warp.knowledge;
  track(*location.block, location.offset, size,
        {kind, step.pc, knowledge.now(laneBit(step.lane))},
        knowledge.viewOf(step.lane), changesNothing);
}

Order Order::take(Decoder &decoder, bool strongByDefault) {
  std::string_view name = decoder.takeAny(
      {"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  decoder.takeScope();
  return {name.empty() ? strongByDefault : name != "weak",
          name == "acquire" || name == "acq_rel",
          name == "release" || name == "acq_rel"};
}

void Order::publish(Step &step, const Location &location) const {
  Knowledge &knowledge = step.warp.knowledge;
  if (!strong || !tracksOrders(step) || !(releases || knowledge.hasFenced()))
    return;
  Clock &flag = step.cluster.flags[flagKey(step.cluster, location)];
  if (releases)
    knowledge.release(laneBit(step.lane), flag);
  else
    knowledge.releaseRelaxed(flag);
}

void Order::observe(Step &step, const Location &location) const {
  if (!strong)
    return;
  auto flag = step.cluster.flags.find(flagKey(step.cluster, location));
  if (flag == step.cluster.flags.end())
    return;
  if (acquires)
    step.warp.knowledge.acquire(laneBit(step.lane), flag->second);
  else
    step.warp.knowledge.acquireRelaxed(flag->second);
}

} // namespace tilejit::sim
