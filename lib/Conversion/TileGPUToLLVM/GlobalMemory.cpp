//===- GlobalMemory.cpp - Bounded loads and stores by threads -------------===//

#include "Fragment.h"
#include "Instructions.h"
#include "tile/Analysis/FactAnalysis.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Coord;

namespace {
/// Finds the elements of a view that lie at constant distances from a thread's
/// position in a tile.
class ViewCursor {
public:
  ViewCursor(Emitter &emit, TypedValue<tile::ViewType> view,
             ArrayRef<ValueRange> offsets, const Position &position,
             const Prologue &prologue)
      : emit(emit), parts(prologue.getView(view)),
        numLeading(offsets.size() - position.size()),
        elementBytes(getStorageBits(view.getType().getElementType()) / 8),
        start(parts.base) {
    for (auto [axis, offset] : llvm::enumerate(offsets)) {
      Value index = emit.toI64(offset[0]);
      if (axis >= numLeading)
        index = emit.add(index, emit.toI64(position[axis - numLeading]));
      indices.push_back(index);
      start = emit.add(
          start, emit.mul(emit.mul(index, parts.strides[axis]), elementBytes));
    }
  }

  Value getAddress(const Coord &coord) {
    Value address = start;
    for (auto [axis, distance] : llvm::enumerate(coord))
      if (distance != 0)
        address = emit.add(address, emit.mul(parts.strides[numLeading + axis],
                                             distance * elementBytes));
    return address;
  }

  Value isInBounds(const Coord &coord) {
    Value all;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      int64_t distance = axis < numLeading ? 0 : coord[axis - numLeading];
      // Compared without sign, a negative index is past the end.
      Value &inBounds = bounds[{axis, distance}];
      if (!inBounds)
        inBounds =
            emit.less(emit.add(indices[axis], distance), parts.extents[axis]);
      all = emit.both(all, inBounds);
    }
    return all;
  }

private:
  Emitter &emit;
  const ViewParts &parts;
  size_t numLeading;
  int64_t elementBytes;
  Value start;
  SmallVector<Value> indices;
  DenseMap<std::pair<size_t, int64_t>, Value> bounds;
};
} // namespace

static Value getStoredFill(Emitter &emit, TypedAttr fill, Type element) {
  if (!fill)
    return emit.zero(emit.getStorageType(element));
  return emit.toStorage(emit.materialize(fill));
}

static Values lowerLoad(tile::LoadOp op, Operands<tile::LoadOp> operands,
                        Emitter &emit, Prologue &prologue) {
  Fragment fragment(op.getType(), op, emit, prologue);
  Position position =
      fragment.getThreadPosition(emit, fragment.layout.getLanes());
  ViewCursor cursor(emit, op.getView(), operands.getOffsets(), position,
                    prologue);
  Type element = op.getType().getElementType();
  Values fill(getVectorWidth(op),
              getStoredFill(emit, op.getFillAttr(), element));

  Values result;
  while (result.size() < fragment.registers.size()) {
    const Coord &coord = fragment.registers[result.size()];
    Value predicate = cursor.isInBounds(coord);
    predicate = emit.both(predicate, fragment.isInside(emit, position, coord));
    for (Value stored :
         ptx::load(emit, cursor.getAddress(coord), fill, predicate))
      result.push_back(emit.fromStorage(stored, element));
  }
  return result;
}

static Values lowerLoadInvariant(LoadInvariantOp op,
                                 Operands<LoadInvariantOp> operands,
                                 Emitter &emit, Prologue &prologue) {
  ViewCursor cursor(emit, op.getView(), operands.getOffsets(), Position(),
                    prologue);
  Value isInBounds = cursor.isInBounds({});
  Value fill = getStoredFill(emit, op.getFillAttr(), op.getType());
  return {emit.fromStorage(
      ptx::load(emit, cursor.getAddress({}), fill, isInBounds)[0],
      op.getType())};
}

static Values lowerStore(tile::StoreOp op, Operands<tile::StoreOp> operands,
                         Emitter &emit, Prologue &prologue) {
  Fragment fragment(op.getValue().getType(), op, emit, prologue);
  Position position =
      fragment.getThreadPosition(emit, fragment.layout.getLanes());
  ViewCursor cursor(emit, op.getView(), operands.getOffsets(), position,
                    prologue);
  Value isOwner = fragment.isOwner(emit);
  size_t width = getVectorWidth(op);
  for (size_t reg = 0; reg < fragment.registers.size(); reg += width) {
    const Coord &coord = fragment.registers[reg];
    Value predicate = emit.both(isOwner, cursor.isInBounds(coord));
    predicate = emit.both(predicate, fragment.isInside(emit, position, coord));
    Values stored =
        llvm::map_to_vector(operands.getValue().slice(reg, width),
                            [&](Value value) { return emit.toStorage(value); });
    ptx::store(emit, cursor.getAddress(coord), stored, predicate);
  }
  return {};
}

/// Loads the `length` elements that belong at `index` of the buffer and after.
static Values loadChunk(CopyOp op, Operands<CopyOp> operands, Value index,
                        int64_t length, Value isActive, Emitter &emit,
                        Prologue &prologue) {
  BufferType buffer = op.getBuffer().getType();
  const layout::Digits &digits = buffer.getLayout().getDigits();
  Position position(2, emit.i32(0));
  emit.advance(position, digits, index);
  ViewCursor cursor(emit, op.getView(), operands.getOffsets(), position,
                    prologue);
  Value zero = getStoredFill(emit, nullptr, buffer.getElementType());
  Value fill = getStoredFill(emit, op.getFillAttr(), buffer.getElementType());

  Values chunk;
  for (Coord coord(2, 0); std::ssize(chunk) < length;
       coord[digits[0].axis] += op.getVector()) {
    Value inTile;
    for (int axis : {0, 1})
      if (buffer.isPadded(axis))
        inTile =
            emit.both(inTile, emit.less(position[axis],
                                        buffer.getShape()[axis] - coord[axis]));
    Values defaults(op.getVector(), emit.select(inTile, fill, zero));
    Value predicate = emit.both(isActive, inTile);
    predicate = emit.both(predicate, cursor.isInBounds(coord));
    llvm::append_range(
        chunk, ptx::load(emit, cursor.getAddress(coord), defaults, predicate));
  }
  return chunk;
}

/// Spreads the buffer, padding included, over the threads as if it were a tile.
static void lowerAsyncCopy(CopyOp op, Operands<CopyOp> operands, Emitter &emit,
                           Prologue &prologue) {
  auto role = op->getParentOfType<RoleOp>();
  prologue.copyingRoles.insert(role);
  BufferType buffer = op.getBuffer().getType();
  const layout::SharedLayout &shared = buffer.getLayout();
  Coord padded = {shared.getPaddedExtent(0), shared.getPaddedExtent(1)};
  if (op.getSkipsPadding())
    padded = buffer.getShape().vec();
  int64_t width = op.getVector();
  Fragment fragment(
      layout::RegisterLayout::coalesced(padded, shared.getDigits()[0].axis,
                                        width, role.getWarps()),
      padded, op, emit, prologue);
  Fragment unpadded(fragment.layout, buffer.getShape(), op, emit, prologue);
  Position position =
      fragment.getThreadPosition(emit, fragment.layout.getLanes());
  ViewCursor cursor(emit, op.getView(), operands.getOffsets(), position,
                    prologue);
  Value isOwner = fragment.isOwner(emit);

  for (auto [i, address] : llvm::enumerate(getSharedAddresses(
           emit, fragment, width, buffer, operands.getBuffer()[0]))) {
    const Coord &coord = fragment.registers[i * width];
    Value reads = cursor.isInBounds(coord);
    reads = emit.both(reads, unpadded.isInside(emit, position, coord));
    Value writes = emit.both(isOwner, fragment.isInside(emit, position, coord));
    ptx::copyAsync(emit, address, cursor.getAddress(coord),
                   width * buffer.getElementBits() / 8, reads, writes);
  }
}

/// Each thread copies the runs whose indices it holds.
static void lowerGatheringCopy(CopyOp op, Operands<CopyOp> operands,
                               Emitter &emit, Prologue &prologue) {
  prologue.copyingRoles.insert(op->getParentOfType<RoleOp>());
  BufferType buffer = op.getBuffer().getType();
  int axis = buffer.getLayout().getDigits()[0].axis;
  int64_t width = op.getVector();
  int64_t elementBytes = buffer.getElementBits() / 8;
  Fragment runs(getTileType(op.getRuns()[0].getType()), op, emit, prologue);
  Position position = runs.getThreadPosition(emit, runs.layout.getLanes());
  Value isOwner = runs.isOwner(emit);
  // The same threads and registers, by the first element of each run.
  auto stretch = [&](layout::Digits digits) {
    for (layout::Digit &digit : digits)
      digit.step *= digit.axis == axis ? width : 1;
    return digits;
  };
  layout::Digits registers = stretch(runs.layout.getRegisters());
  registers.insert(registers.begin(), {width, axis, 1});
  Fragment elements({registers, stretch(runs.layout.getLanes()),
                     stretch(runs.layout.getWarps())},
                    buffer.getShape(), op, emit, prologue);

  const ViewParts &view = prologue.getView(op.getView());
  std::optional<int> unitAxis = tile::getUnitStrideAxis(op.getView());
  for (auto [reg, address] : llvm::enumerate(getSharedAddresses(
           emit, elements, width, buffer, operands.getBuffer()[0]))) {
    Value offset = emit.i64(0);
    Value reads;
    for (auto [viewAxis, indices] : llvm::enumerate(operands.getRuns())) {
      int64_t unit = unitAxis == static_cast<int>(viewAxis) ? width : 1;
      Value index = emit.toSignedI64(emit.freeze(indices[reg]));
      reads = emit.both(
          reads, emit.less(index, emit.div(view.extents[viewAxis], unit)));
      offset = emit.add(
          offset, emit.mul(emit.mul(index, unit), view.strides[viewAxis]));
    }
    ptx::copyAsync(
        emit, address, emit.add(view.base, emit.mul(offset, elementBytes)),
        width * elementBytes, reads,
        emit.both(isOwner, runs.isInside(emit, position, runs.registers[reg])));
  }
}

/// A loop in which each thread fills a few 16-byte chunks per trip, so that the
/// registers that it needs do not grow with the tile.
static Values lowerCopy(CopyOp op, Operands<CopyOp> operands, Emitter &emit,
                        Prologue &prologue) {
  if (op.getAsync()) {
    (op.getRuns().empty() ? lowerAsyncCopy
                          : lowerGatheringCopy)(op, operands, emit, prologue);
    return {};
  }
  constexpr int64_t loadsInFlight = 16;
  constexpr int64_t maxChunksPerTrip = 4;
  BufferType buffer = op.getBuffer().getType();
  int64_t size = layout::countIndices(buffer.getLayout().getDigits());
  int64_t length =
      layout::SharedLayout::chunkBytes * 8 / buffer.getElementBits();
  int64_t stride =
      op->getParentOfType<RoleOp>().getWarps() * layout::lanesPerWarp * length;
  int64_t numChunks =
      std::min({loadsInFlight * op.getVector() / length, maxChunksPerTrip,
                llvm::divideCeilSigned(size, stride)});

  Value own = emit.mul(prologue.getThread(emit, op), length);
  std::array<Value, 3> range = {emit.i32(0), emit.i32(size),
                                emit.i32(numChunks * stride)};
  auto loop = emit.create<scf::ForOp>(range[0], range[1], range[2]);
  OpBuilder::InsertionGuard guard(emit.builder);
  emit.builder.setInsertionPointToStart(loop.getBody());

  SmallVector<std::tuple<Value, Value, Values>> loaded;
  for (int64_t i = 0; i < numChunks; ++i) {
    Value index = emit.add(emit.add(loop.getInductionVar(), own), i * stride);
    Value isActive =
        size % (numChunks * stride) == 0 ? Value() : emit.less(index, size);
    loaded.emplace_back(
        index, isActive,
        loadChunk(op, operands, index, length, isActive, emit, prologue));
  }
  for (auto &[index, isActive, chunk] : loaded)
    ptx::store(emit,
               emit.add(operands.getBuffer()[0],
                        getSwizzledOffset(emit, buffer, index)),
               chunk, isActive);
  return {};
}

void tile_gpu::addGlobalMemoryLowerings(Lowerings &lowerings) {
  lowerings.add<tile::LoadOp>(lowerLoad);
  lowerings.add<tile::StoreOp>(lowerStore);
  lowerings.add<CopyOp>(lowerCopy);
  lowerings.add<LoadInvariantOp>(lowerLoadInvariant);
  lowerings.add<AwaitCopiesOp>([](auto, auto, Emitter &emit, Prologue &) {
    ptx::waitCopies(emit);
    return Values();
  });
}
