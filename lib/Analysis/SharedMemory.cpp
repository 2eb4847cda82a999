//===- SharedMemory.cpp - What buffers need, and where they go ------------===//

#include "tile/Analysis/SharedMemory.h"

#include "tile/Target/Tma.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t maxUnsharedBytes = 2048;

int64_t tile_gpu::getRequiredAlignment(AllocOp alloc) {
  int64_t alignment = std::max(alloc.getAlignment().value_or(1),
                               alloc.getType().getLayout().getAlignment());
  if (llvm::any_of(getAccesses(alloc), llvm::IsaPred<TmaLoadOp, TmaStoreOp>))
    alignment = std::max(alignment, target::tma::sharedAlignment);
  return alignment;
}

int64_t tile_gpu::getStageStride(AllocOp alloc) {
  return layout::alignUp(alloc.getType().getSizeInBytes(),
                         getRequiredAlignment(alloc));
}

/// Whether the scratch `earlier` is still needed at `later`, in the same role.
static bool isLiveAt(AllocOp earlier, AllocOp later) {
  Block *block = earlier->getBlock();
  Operation *position = block->findAncestorOpInBlock(*later);
  if (!position)
    return false;
  // A product may read its operands until something awaits it.
  auto getEnd = [&](Operation *user) {
    Operation *end = block->findAncestorOpInBlock(*user);
    if (auto mma = dyn_cast<MmaOp>(user); mma && mma.isAsync())
      while (llvm::any_of(end->getResultTypes(), llvm::IsaPred<PendingType>) &&
             !end->use_empty())
        end = block->findAncestorOpInBlock(**end->user_begin());
    return end;
  };
  return llvm::any_of(earlier->getUsers(), [&](Operation *user) {
    return !getEnd(user)->isBeforeInBlock(position);
  });
}

SharedMemoryMap::SharedMemoryMap(tile::KernelOp kernel) {
  SmallVector<AllocOp> allocs(kernel.getOps<AllocOp>());
  // Lasting buffers come first, the strictest at the front, which leaves no
  // gaps between them. Scratch stays in program order.
  std::ranges::sort(allocs, [](AllocOp lhs, AllocOp rhs) {
    int64_t left = getRequiredAlignment(lhs);
    int64_t right = getRequiredAlignment(rhs);
    return left != right ? left > right : lhs->isBeforeInBlock(rhs);
  });
  kernel.walk([&](AllocOp alloc) {
    if (alloc.isScratch())
      allocs.push_back(alloc);
  });

  struct Range {
    AllocOp alloc;
    int64_t begin, end;
    bool isPermanent;
  };
  SmallVector<Range> placed; // Sorted by where they begin.
  AllocOp previous;
  for (AllocOp alloc : allocs) {
    int64_t bytes = alloc.getStages() * getStageStride(alloc);
    // Roles run at the same time, so each starts past all that came before.
    auto role = alloc->getParentOfType<RoleOp>();
    if (previous && previous->getParentOfType<RoleOp>() != role)
      placed = {{previous, 0, size, /*isPermanent=*/true}};
    // Reusing the previous buffer at once would cost a barrier, which a few
    // bytes are not worth.
    llvm::erase_if(placed, [&](const Range &other) {
      return !other.isPermanent && !isLiveAt(other.alloc, alloc) &&
             (other.alloc != previous || bytes > maxUnsharedBytes ||
              other.end - other.begin > maxUnsharedBytes);
    });
    previous = alloc;
    int64_t begin = 0;
    for (const Range &other : placed)
      if (other.begin < begin + bytes && begin < other.end)
        begin = layout::alignUp(other.end, getRequiredAlignment(alloc));
    placed.insert(llvm::partition_point(
                      placed, [&](const Range &r) { return r.begin < begin; }),
                  {alloc, begin, begin + bytes, !alloc.isScratch()});
    offsets[alloc] = begin;
    size = std::max(size, begin + bytes);
  }

  for (ChannelOp channel : kernel.getOps<ChannelOp>()) {
    offsets[channel] = size;
    size += 2 * channel.getDepth() * target::barrierBytes;
  }
}

LogicalResult SharedMemoryMap::checkFit(tile::KernelOp kernel,
                                        StringRef advice) const {
  const target::Target &target = getTarget(kernel);
  if (size <= target.sharedBytesPerBlock)
    return success();
  InFlightDiagnostic error = emitOverfull(kernel, kernel.getLoc());
  error << "the kernel needs " << size << " bytes of shared memory, but "
        << StringRef(target.name) << " has " << target.sharedBytesPerBlock
        << "; " << advice;
  for (Operation *op : llvm::make_first_range(offsets))
    if (auto alloc = dyn_cast<AllocOp>(op);
        alloc && alloc.getStages() * getStageStride(alloc) >= size / 16)
      error.attachNote(alloc.getLoc())
          << "buffer '" << alloc.getName() << "' takes " << alloc.getStages()
          << " x " << getStageStride(alloc) << " bytes";
  return error;
}

layout::SharedLayout tile_gpu::getPlainSharedLayout(RankedTensorType tile,
                                                    int contiguousAxis) {
  int64_t bits = getStorageBits(tile.getElementType());
  int64_t length = layout::alignUp(tile.getDimSize(contiguousAxis),
                                   layout::SharedLayout::chunkBytes * 8 / bits);
  int64_t rowElements = std::gcd(length, int64_t{128} * 8 / bits);
  // Whole periods of the swizzle keep every panel aligned.
  int64_t numRows = layout::alignUp(tile.getDimSize(1 - contiguousAxis), 8);
  return layout::SharedLayout::fromPanels(
      {contiguousAxis, rowElements, numRows, length / rowElements}, bits);
}
