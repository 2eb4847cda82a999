//===- Tma.cpp - Loads and stores by the tensor copy engine ---------------===//

#include "Fragment.h"
#include "Instructions.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Coord;
namespace tma = tilejit::target::tma;

/// Narrows an i64 index to a coordinate that is out of bounds if the index is.
static Value toCoordinate(Emitter &emit, Value index, bool mayBeNegative) {
  Value limit = emit.i64(tma::maxCoordinate);
  if (!mayBeNegative)
    return emit.toI32(emit.create<LLVM::UMinOp>(index, limit));
  index = emit.create<LLVM::SMinOp>(index, limit);
  return emit.toI32(
      emit.create<LLVM::SMaxOp>(index, emit.i64(-tma::maxCoordinate)));
}

/// Reorders `indices` from the view's axes to the map's, after adding the
/// constant `origin` to the last two.
static Values getBoxIndices(Emitter &emit, const TensorMap &map,
                            ValueRange indices, const Coord &origin) {
  auto numLeading = static_cast<int>(indices.size() - origin.size());
  return llvm::map_to_vector(map.axes, [&](int axis) {
    return emit.add(indices[axis],
                    axis < numLeading ? 0 : origin[axis - numLeading]);
  });
}

/// A bit for this block and one for its partner in a multicast.
static Value getReceivers(TmaLoadOp op, Emitter &emit) {
  int64_t distance = int64_t{1} << op.getBit();
  Value first = emit.mask(ptx::getClusterRank(emit),
                          (getClusterSize(op) - 1) & ~distance);
  return emit.create<LLVM::TruncOp>(
      emit.builder.getI16Type(),
      emit.create<LLVM::ShlOp>(emit.i32(1 | 1 << distance), first));
}

static Values lowerTmaLoad(TmaLoadOp op, Operands<TmaLoadOp> operands,
                           Emitter &emit, Prologue &prologue) {
  BufferType buffer = op.getBuffer().getType();
  TensorMap map = TensorMap::of(op);
  // A coordinate that overflows from here on turns negative, and stays outside.
  Values start =
      llvm::map_to_vector(operands.getOffsets(), [&](ValueRange offset) {
        return toCoordinate(emit, emit.toI64(offset[0]),
                            /*mayBeNegative=*/true);
      });
  AcquireOp acquire = getAcquire(op.getBuffer());
  Value barrier =
      getFullBarrier(acquire.getChannel().getDefiningOp<ChannelOp>(),
                     acquire.getSlot(), emit, prologue);
  bool isCountedInPair = getReach(acquire, prologue) == Reach::Leader;
  if (isCountedInPair)
    barrier = ptx::mapToBlock(emit, barrier, emit.i32(0));
  Value issues = ptx::elect(emit);
  if (op->getParentOfType<RoleOp>().getWarps() > 1)
    issues = emit.both(issues, emit.equal(prologue.getWarp(emit, op), 0));

  std::vector<Coord> origins = getBoxes(op).origins;
  auto getOffset = [&](const Coord &origin) {
    return buffer.getLayout().getLinearOffset(origin, buffer.getElementBits());
  };
  Value base = operands.getBuffer()[0];
  Value receivers;
  if (op.getMulticast()) {
    receivers = getReceivers(op, emit);
    // The second block takes the boxes that follow the first one's.
    Value rank = ptx::getClusterRankBit(emit, op.getBit());
    base = emit.add(base, emit.mul(rank, getOffset(origins[1])));
    Value &row = start[map.axes[1]];
    row = emit.add(row, emit.mul(rank, map.box[1]));
  }
  for (size_t i = 0; i < origins.size(); i += op.getMulticast() ? 2 : 1)
    ptx::loadBox(emit, prologue.getTensorMap(map),
                 getBoxIndices(emit, map, start, origins[i]),
                 emit.add(base, getOffset(origins[i])), barrier, receivers,
                 isCountedInPair, issues);
  return {};
}

namespace {
/// The registers that a warp sends in one box.
struct Chunk {
  std::vector<Coord> coords;
  Values values;
};
} // namespace

/// Groups registers by the origin of their chunk, counted from the warp's.
static std::map<Coord, Chunk> cutIntoChunks(const Fragment &fragment,
                                            ValueRange values,
                                            ArrayRef<int64_t> shape) {
  std::map<Coord, Chunk> chunks;
  for (auto [coord, value] : llvm::zip_equal(fragment.registers, values)) {
    Coord within = {coord[0] % shape[0], coord[1] % shape[1]};
    Chunk &chunk = chunks[{coord[0] - within[0], coord[1] - within[1]}];
    chunk.coords.push_back(within);
    chunk.values.push_back(value);
  }
  return chunks;
}

static Values lowerTmaStore(TmaStoreOp op, Operands<TmaStoreOp> operands,
                            Emitter &emit, Prologue &prologue) {
  auto role = op->getParentOfType<RoleOp>();
  prologue.storingRoles.insert(role);
  if (op.getRewrites())
    ptx::waitStoresWritten(emit);
  AllocOp ring = getAlloc(op.getStaging());
  BufferType buffer = ring.getType();
  TensorMap map = TensorMap::of(op);
  Fragment fragment(op.getValue().getType(), op, emit, prologue);
  int64_t numSlots = ring.getStages() / role.getAllWarps();
  int64_t stride = ring.getStride().value_or(0);
  Value ownSlots =
      emit.add(operands.getStaging()[0],
               emit.mul(emit.add(prologue.warpInBlock, -role.getFirstWarp()),
                        numSlots * stride));

  Position warpPosition = fragment.getThreadPosition(emit, {});
  Values start =
      llvm::map_to_vector(operands.getOffsets(), [&](ValueRange offset) {
        return emit.toI64(offset[0]);
      });
  for (auto [index, position] :
       llvm::zip_equal(MutableArrayRef(start).take_back(2), warpPosition))
    index = emit.add(index, emit.toI64(position));
  Value isOwner = emit.isFirstReplica(fragment.warps, fragment.warp);

  for (auto &[origin, chunk] :
       cutIntoChunks(fragment, operands.getValue(), buffer.getShape())) {
    // The oldest copy must have read this slot.
    ptx::waitStoresRead(emit, numSlots - 1);
    ptx::syncWarp(emit);
    Value slot = takeNext(emit, prologue.getCounter(emit, ring, 0), numSlots);
    Value address = emit.add(ownSlots, emit.mul(slot, stride));
    writeShared(emit, fragment.getWarpChunk(buffer.getShape(), chunk.coords),
                chunk.values, buffer, address);
    ptx::fenceProxy(emit);
    ptx::syncWarp(emit);

    Values coordinates = getBoxIndices(emit, map, start, origin);
    for (Value &index : coordinates)
      index = toCoordinate(emit, index, /*mayBeNegative=*/false);
    Value issues = emit.both(ptx::elect(emit), isOwner);
    issues = emit.both(issues, fragment.isInside(emit, warpPosition, origin));
    ptx::storeBox(emit, prologue.getTensorMap(map), coordinates, address,
                  issues);
    ptx::commitStores(emit);
  }
  return {};
}

void tile_gpu::addTmaLowerings(Lowerings &lowerings) {
  lowerings.add<TmaLoadOp>(lowerTmaLoad);
  lowerings.add<TmaStoreOp>(lowerTmaStore);
}
