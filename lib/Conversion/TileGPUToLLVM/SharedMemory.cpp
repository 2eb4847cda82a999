//===- SharedMemory.cpp - Between registers and buffers -------------------===//

#include "Fragment.h"
#include "InlinePTX.h"
#include "Instructions.h"
#include "MmaInstructions.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Coord;

namespace {

/// Finds the addresses, in a buffer, of a thread's position plus constants.
class Addresser {
public:
  /// `lanes` say where each lane points.
  Addresser(Emitter &emit, const Fragment &fragment, layout::Digits lanes,
            BufferType buffer, Value base);

  /// Each eight lanes have an origin of their own if there are several.
  Value getAddress(ArrayRef<Coord> origins);

  Position position;
  /// Keeps LLVM from turning the constants into `or`s, which inline PTX cannot
  /// absorb as offsets.
  bool hidesAlignment = false;

private:
  Value computeAddress(ArrayRef<Coord> origins);

  Emitter &emit;
  Value lane;
  BufferType buffer;
  Value base;
  /// What `position` is in each thread.
  std::vector<Coord> allPositions;
  /// Computed addresses with thread 0's offset, by how far each thread's offset
  /// lies from that.
  std::map<std::vector<int64_t>, std::pair<Value, int64_t>> known;
};

/// One instruction that moves `count` of the ordered registers from `first` on.
struct Transfer {
  size_t first, count;
  Value address;
  Value predicate;
};

/// The instructions that move a fragment to or from a buffer: 8x8 matrices
/// where the layouts allow it, and else the widest vectors.
struct TransferPlan {
  TransferPlan(Emitter &emit, const Fragment &fragment, BufferType buffer,
               Value base, bool isWrite);

  bool movesMatrices = false;
  bool transposes = false;
  /// The registers, in the order in which they move.
  SmallVector<size_t> order;
  SmallVector<Transfer> transfers;
};

} // namespace

static constexpr int64_t matrixExtent = 8;

Value tile_gpu::getSwizzledOffset(Emitter &emit, BufferType buffer,
                                  Value index) {
  Value offset = emit.mul(index, buffer.getElementBits() / 8);
  int64_t mask = buffer.getLayout().getSwizzleMask();
  if (mask == 0)
    return offset;
  return emit.create<LLVM::XOrOp>(
      offset,
      emit.mask(emit.div(offset, 1 << layout::SharedLayout::swizzleShift),
                mask));
}

/// The buffer's contiguous digit, or one of extent 1.
static layout::Digit getRow(BufferType buffer) {
  const layout::Digits &digits = buffer.getLayout().getDigits();
  return !digits.empty() && digits[0].step == 1 ? digits[0]
                                                : layout::Digit{1, 0, 1};
}

/// Whether each `width` registers hold an aligned run along `axis`.
static bool holdsRuns(ArrayRef<Coord> registers, int axis, size_t width) {
  if (registers.size() % width != 0)
    return false;
  for (size_t reg = 0; reg < registers.size(); ++reg) {
    Coord expected = registers[reg - reg % width];
    if (expected[axis] % static_cast<int64_t>(width) != 0)
      return false;
    expected[axis] += static_cast<int64_t>(reg % width);
    if (registers[reg] != expected)
      return false;
  }
  return true;
}

/// Whether each warp holds whole matrices of 8 rows of 16 bytes, a word to a
/// lane, which the buffer has as rows or, if of 16-bit elements, as columns.
static bool holdsMatrices(const Fragment &fragment, BufferType buffer) {
  const layout::Digits &lanes = fragment.layout.getLanes();
  int64_t run = 32 / buffer.getElementBits();
  if (fragment.shape.size() != 2 || run == 0 || lanes[0].isReplicated())
    return false;
  int axis = lanes[0].axis;
  layout::Digit row = getRow(buffer);
  return lanes == layout::Digits{{4, axis, run}, {8, 1 - axis, 1}} &&
         row.extent % (4 * run) == 0 && (row.axis == axis || run == 2) &&
         holdsRuns(fragment.registers, axis, run) &&
         llvm::none_of(fragment.registers, [&](const Coord &coord) {
           return fragment.mayOverhang(coord, 0) ||
                  fragment.mayOverhang(coord, 1);
         });
}

/// The most elements that one instruction can move, if the registers go in
/// `order`.
static size_t findWidth(const Fragment &fragment, ArrayRef<size_t> order,
                        BufferType buffer) {
  if (!fragment.isAligned)
    return 1;
  layout::Digit row = getRow(buffer);
  SmallVector<Coord> registers = llvm::map_to_vector(
      order, [&](size_t reg) { return fragment.registers[reg]; });
  size_t width = std::gcd(row.extent,
                          target::maxAccessBytes * 8 / buffer.getElementBits());
  while (width > 1 && (fragment.shape[row.axis] % width != 0 ||
                       !holdsRuns(registers, row.axis, width)))
    width /= 2;
  return width;
}

/// Orders the registers row by row, where rows run along `axis`.
static SmallVector<size_t> sortByRows(const Fragment &fragment, int axis) {
  SmallVector<std::pair<Coord, size_t>> keys;
  for (auto [reg, coord] : llvm::enumerate(fragment.registers)) {
    Coord &key = keys.emplace_back(coord, reg).first;
    if (!key.empty())
      key.push_back(std::exchange(key[axis], 0));
  }
  llvm::sort(keys);
  return llvm::to_vector(llvm::make_second_range(keys));
}

TransferPlan::TransferPlan(Emitter &emit, const Fragment &fragment,
                           BufferType buffer, Value base, bool isWrite)
    : order(llvm::to_vector(llvm::seq(fragment.registers.size()))) {
  layout::Digit row = getRow(buffer);
  size_t numRegisters = fragment.registers.size();
  Value isOwner = isWrite ? fragment.isOwner(emit) : Value();
  // ldmatrix and stmatrix take no predicate.
  movesMatrices = (!isWrite || emit.target.has(target::MatrixStores)) &&
                  !isOwner && fragment.isAligned &&
                  holdsMatrices(fragment, buffer);
  if (movesMatrices) {
    transposes = fragment.layout.getLanes()[0].axis != row.axis;
    // A lane names one row of one matrix.
    Addresser addresser(emit, fragment, {{matrixExtent, 1 - row.axis, 1}},
                        buffer, base);
    size_t run = 32 / buffer.getElementBits();
    for (size_t reg = 0; reg < numRegisters; reg += transfers.back().count) {
      size_t count = llvm::bit_floor(std::min(numRegisters - reg, 4 * run));
      SmallVector<Coord, 4> origins;
      for (size_t next = 0; next < count; next += run)
        origins.push_back(fragment.registers[reg + next]);
      transfers.push_back({reg, count, addresser.getAddress(origins), Value()});
    }
    return;
  }

  size_t width = findWidth(fragment, order, buffer);
  SmallVector<size_t> byRows = sortByRows(fragment, row.axis);
  if (size_t wider = findWidth(fragment, byRows, buffer); wider > width) {
    width = wider;
    order = byRows;
  }
  Addresser addresser(emit, fragment, fragment.layout.getLanes(), buffer, base);
  addresser.hidesAlignment = numRegisters > width;
  for (size_t reg = 0; reg < numRegisters; reg += width) {
    const Coord &coord = fragment.registers[order[reg]];
    Value address = addresser.getAddress(coord);
    transfers.push_back(
        {reg, width, address,
         emit.both(isOwner,
                   fragment.isInside(emit, addresser.position, coord))});
  }
}

Addresser::Addresser(Emitter &emit, const Fragment &fragment,
                     layout::Digits lanes, BufferType buffer, Value base)
    : position(fragment.getThreadPosition(emit, lanes)), emit(emit),
      lane(fragment.lane), buffer(buffer), base(base) {
  layout::Digits threads = std::move(lanes);
  threads.push_back(layout::Digit::replicated(layout::lanesPerWarp /
                                              layout::countIndices(threads)));
  llvm::append_range(threads, fragment.warps);
  for (int64_t thread = 0; thread < layout::countIndices(threads); ++thread)
    allPositions.push_back(
        layout::toCoord(threads, thread, fragment.shape.size()));
}

Value Addresser::getAddress(ArrayRef<Coord> origins) {
  // Most addresses are a constant away from an earlier one, which LLVM cannot
  // see through the swizzle. Trying every thread can.
  std::vector<int64_t> offsets;
  Coord coord;
  for (auto [thread, start] : llvm::enumerate(allPositions)) {
    const Coord &origin = origins[thread / matrixExtent % origins.size()];
    coord = start;
    for (auto [sum, part] : llvm::zip_equal(coord, origin))
      sum += part;
    offsets.push_back(
        buffer.getLayout().getOffset(coord, buffer.getElementBits()));
  }
  int64_t first = offsets.front();
  for (int64_t &offset : offsets)
    offset -= first;

  auto &[address, knownFirst] = known[offsets];
  if (!address) {
    std::tie(address, knownFirst) = std::pair(computeAddress(origins), first);
    if (hidesAlignment)
      address = ptx::pin(emit, address)[0];
  }
  return emit.add(address, first - knownFirst);
}

Value Addresser::computeAddress(ArrayRef<Coord> origins) {
  Value which = emit.rem(emit.div(lane, matrixExtent), std::ssize(origins));
  Position element;
  for (auto [axis, start] : llvm::enumerate(position)) {
    Value origin = emit.i32(origins[0][axis]);
    for (int64_t i = 1; i < std::ssize(origins); ++i) {
      Value isMine = emit.equal(which, i);
      origin = emit.select(isMine, emit.i32(origins[i][axis]), origin);
    }
    element.push_back(emit.add(start, origin));
  }

  Value index = emit.i32(0);
  int64_t weight = 1;
  for (const layout::Digit &digit : buffer.getLayout().getDigits()) {
    Value value =
        emit.rem(emit.div(element[digit.axis], digit.step), digit.extent);
    index = emit.add(index, emit.mul(value, weight));
    weight *= digit.extent;
  }
  return emit.add(base, getSwizzledOffset(emit, buffer, index));
}

void tile_gpu::writeShared(Emitter &emit, const Fragment &fragment,
                           ValueRange values, BufferType buffer,
                           Value address) {
  TransferPlan plan(emit, fragment, buffer, address, /*isWrite=*/true);
  for (const Transfer &transfer : plan.transfers) {
    Values elements = llvm::map_to_vector(
        ArrayRef(plan.order).slice(transfer.first, transfer.count),
        [&](size_t reg) { return emit.toStorage(values[reg]); });
    if (plan.movesMatrices)
      ptx::storeMatrices(emit, transfer.address, emit.pack(elements),
                         plan.transposes);
    else
      ptx::store(emit, transfer.address, elements, transfer.predicate);
  }
}

Values tile_gpu::getSharedAddresses(Emitter &emit, const Fragment &fragment,
                                    int64_t width, BufferType buffer,
                                    Value address) {
  Addresser addresser(emit, fragment, fragment.layout.getLanes(), buffer,
                      address);
  Values addresses;
  for (size_t reg = 0; reg < fragment.registers.size(); reg += width)
    addresses.push_back(addresser.getAddress(fragment.registers[reg]));
  return addresses;
}

/// Reads a byte so that extending it with its sign is free, which is how packed
/// weights are expanded.
static Value readSignedByte(Emitter &emit, Value address) {
  ptx::InlinePTX ptx(emit, emit.i32(0), /*readsUpdated=*/false);
  Value word = ptx.finish("ld.shared.s8 $0, [" + ptx(address) + "];")[0];
  return emit.create<LLVM::TruncOp>(emit.builder.getI8Type(), word,
                                    LLVM::IntegerOverflowFlags::nsw);
}

Values tile_gpu::readShared(Emitter &emit, const Fragment &fragment,
                            BufferType buffer, Value address) {
  TransferPlan plan(emit, fragment, buffer, address, /*isWrite=*/false);
  Type type = emit.getStorageType(buffer.getElementType());
  Value zero = emit.zero(type);
  Values stored;
  for (const Transfer &transfer : plan.transfers) {
    auto count = static_cast<int64_t>(transfer.count);
    if (count == 1 && !transfer.predicate &&
        buffer.getElementType().isInteger(8)) {
      stored.push_back(readSignedByte(emit, transfer.address));
      continue;
    }
    llvm::append_range(
        stored, plan.movesMatrices
                    ? emit.unpack(ptx::loadMatrices(
                                      emit, transfer.address,
                                      count * buffer.getElementBits() / 32,
                                      plan.transposes),
                                  type, count)
                    : ptx::load(emit, transfer.address, Values(count, zero),
                                transfer.predicate));
  }
  Values registers(stored.size());
  for (auto [reg, value] : llvm::zip_equal(plan.order, stored))
    registers[reg] = value;
  return registers;
}

namespace {
/// The part of a buffer that a read or write covers.
struct Window {
  Window(Operation *op, RankedTensorType tile, BufferType whole, Value base,
         ArrayRef<ValueRange> offsets, Emitter &emit, Prologue &prologue)
      : fragment(tile, op, emit, prologue), buffer(whole), address(base) {
    fragment.isAligned = offsets.empty();
    if (offsets.empty() && tile.getShape() != whole.getShape())
      buffer = BufferType::get(tile.getShape(), tile.getElementType(),
                               layout::SharedLayout::rowMajor(tile.getShape()));
    int64_t stride = whole.getElementBits() / 8;
    for (size_t axis = offsets.size(); axis-- > 0;) {
      address =
          emit.add(address, emit.mul(emit.toI32(offsets[axis][0]), stride));
      stride *= whole.getShape()[axis];
    }
  }

  Fragment fragment;
  BufferType buffer;
  Value address;
};
} // namespace

static Values lowerRead(ReadOp op, Operands<ReadOp> operands, Emitter &emit,
                        Prologue &prologue) {
  Window window(op, op.getType(), op.getBuffer().getType(),
                operands.getBuffer()[0], operands.getOffsets(), emit, prologue);
  Values values =
      readShared(emit, window.fragment, window.buffer, window.address);
  for (Value &value : values)
    value = emit.fromStorage(value, op.getType().getElementType());
  return values;
}

static Values lowerWrite(WriteOp op, Operands<WriteOp> operands, Emitter &emit,
                         Prologue &prologue) {
  Window window(op, op.getValue().getType(), op.getBuffer().getType(),
                operands.getBuffer()[0], operands.getOffsets(), emit, prologue);
  writeShared(emit, window.fragment, operands.getValue(), window.buffer,
              window.address);
  return {};
}

static Values lowerClear(ClearOp op, Operands<ClearOp> operands, Emitter &emit,
                         Prologue &prologue) {
  constexpr int64_t width = target::maxAccessBytes;
  int64_t size = op.getBuffer().getType().getSizeInBytes();
  int64_t stride =
      op->getParentOfType<RoleOp>().getWarps() * layout::lanesPerWarp * width;
  Value offset = emit.mul(prologue.getThread(emit, op), width);
  Value address = emit.add(operands.getBuffer()[0], offset);
  Values zeros(width / 4, emit.i32(0));
  for (int64_t done = 0; done < size; done += stride) {
    Value isInside = emit.less(offset, size - done);
    ptx::store(emit, emit.add(address, done), zeros, isInside);
  }
  return {};
}

void tile_gpu::addSharedMemoryLowerings(Lowerings &lowerings) {
  lowerings.add<ReadOp>(lowerRead);
  lowerings.add<WriteOp>(lowerWrite);
  lowerings.add<ClearOp>(lowerClear);
  lowerings.add<AllocOp>([](auto op, auto, Emitter &emit, Prologue &prologue) {
    return Values{prologue.getSharedAddress(emit, op.getOffset().value_or(0))};
  });
  lowerings.add<StageOp>([](auto op, auto operands, Emitter &emit, Prologue &) {
    auto columns = dyn_cast<TmemType>(op.getType());
    Value offset =
        emit.mul(emit.toI32(operands.getSlot()[0]),
                 columns ? columns.getNumColumns()
                         : getAlloc(op.getRing()).getStride().value_or(0));
    return Values{emit.add(operands.getRing()[0], offset)};
  });
  lowerings.add<ProxyFenceOp>([](auto, auto, Emitter &emit, Prologue &) {
    ptx::fenceProxy(emit);
    return Values();
  });
}
