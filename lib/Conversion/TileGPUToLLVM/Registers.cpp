//===- Registers.cpp - Filling, picking and trading registers -------------===//

#include "Fragment.h"
#include "Instructions.h"
#include "tile/Layout/Shuffle.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The registers of `op`'s result, each taken from the register of its source
/// that has the coordinate which `toSource` gives.
static Values
pickRegisters(Operation *op, ValueRange source,
              function_ref<layout::Coord(const layout::Coord &)> toSource) {
  Type type = op->getResult(0).getType();
  const layout::Digits &from =
      getLayout(op->getOperand(0).getType())->getRegisters();
  const layout::RegisterLayout &to = *getLayout(type);
  Values result;
  for (int64_t reg = 0; reg < to.getNumRegisters(); ++reg) {
    layout::Coord coord =
        layout::toCoord(to.getRegisters(), reg, getTileType(type).getRank());
    result.push_back(source[layout::toIndex(from, toSource(coord))]);
  }
  return result;
}

static Values lowerBroadcast(tile::BroadcastOp op,
                             Operands<tile::BroadcastOp> operands, Emitter &,
                             Prologue &) {
  // The source has no digits along the axes that stretch.
  int64_t rank = op.getSource().getType().getRank();
  return pickRegisters(op, operands.getSource(), [&](const layout::Coord &c) {
    return layout::Coord(c.end() - rank, c.end());
  });
}

static Values lowerSlice(tile::SliceOp op, Operands<tile::SliceOp> operands,
                         Emitter &, Prologue &) {
  layout::Coord offsets = getStaticOffsets(op).value_or(layout::Coord());
  return pickRegisters(op, operands.getSource(), [&](layout::Coord coord) {
    for (auto [index, offset] : llvm::zip_equal(coord, offsets))
      index += offset;
    return coord;
  });
}

/// Swaps the two lists of words in the threads where `condition` holds.
static void swapIf(Emitter &emit, Value condition,
                   std::array<Values, 2> &words) {
  for (auto [first, second] : llvm::zip_equal(words[0], words[1]))
    std::tie(first, second) = std::pair{emit.select(condition, second, first),
                                        emit.select(condition, first, second)};
}

/// In the first round a lane reads from the partner whose traded bit equals its
/// own, and in the second from the other one. So no lane is asked for both of
/// its halves at once.
static Values lowerShuffle(ShuffleOp op, Operands<ShuffleOp> operands,
                           Emitter &emit, Prologue &prologue) {
  std::optional<layout::Shuffle> shuffle =
      layout::Shuffle::find(*getLayout(op.getSource().getType()),
                            *getLayout(op.getType()), op.getType().getRank());
  if (!shuffle)
    llvm_unreachable("the verifier refuses other layouts");
  ValueRange source = operands.getSource();
  Type element = source[0].getType(), stored = emit.getStorageType(element);
  size_t count = llvm::alignTo(shuffle->pairs.size(),
                               llvm::divideCeil(32, getStorageBits(stored)));
  std::array<Values, 2> halves;
  for (auto [side, half] : llvm::enumerate(halves)) {
    for (const layout::Shuffle::Pair &pair : shuffle->pairs)
      half.push_back(emit.toStorage(emit.freeze(source[pair.source[side]])));
    half.resize(count, emit.zero(stored));
    half = emit.pack(half);
  }

  auto getBit = [&](int bit) {
    return emit.mask(emit.div(prologue.lane, 1 << bit), 1);
  };
  Value partner = emit.i32(0);
  for (int bit = 0; bit < layout::Shuffle::numLaneBits; ++bit)
    partner =
        emit.add(partner, emit.mul(getBit(bit), 1 << shuffle->sourceBits[bit]));
  int leavingBit = shuffle->sourceBits[shuffle->tradedBit];
  swapIf(emit, emit.equal(getBit(leavingBit), 1), halves);
  for (Values &half : halves) {
    for (Value &word : half)
      word = ptx::readLane(emit, word, partner);
    partner = emit.create<LLVM::XOrOp>(partner, emit.i32(1 << leavingBit));
  }
  swapIf(emit, emit.equal(getBit(shuffle->tradedBit), 1), halves);

  Values result(source.size());
  for (auto [side, half] : llvm::enumerate(halves))
    for (auto [pair, value] :
         llvm::zip(shuffle->pairs,
                   emit.unpack(half, stored, static_cast<int64_t>(count))))
      result[pair.result[side]] =
          emit.fromStorage(value, op.getType().getElementType());
  return result;
}

static Values lowerIota(tile::IotaOp op, Operands<tile::IotaOp>, Emitter &emit,
                        Prologue &prologue) {
  Fragment fragment(op.getType(), op, emit, prologue);
  Value start = fragment.getThreadPosition(
      emit, fragment.layout.getLanes())[op.getAxis()];
  return llvm::map_to_vector(
      fragment.registers, [&](const layout::Coord &coord) {
        return emit.cast(emit.add(start, coord[op.getAxis()]),
                         op.getType().getElementType());
      });
}

static Values fill(Type type, Value scalar) {
  const layout::RegisterLayout *layout = getLayout(type);
  return Values(layout ? layout->getNumRegisters() : 1, scalar);
}

/// For an operation that only renames axes.
template <typename OpType>
static Values keepRegisters(OpType, Operands<OpType> operands, Emitter &,
                            Prologue &) {
  return operands.getSource();
}

void tile_gpu::addRegisterLowerings(Lowerings &lowerings) {
  lowerings.add<tile::BroadcastOp>(lowerBroadcast);
  lowerings.add<RenameOp>([](auto op, auto operands, Emitter &, Prologue &) {
    return pickRegisters(op, operands.getSource(),
                         [](const layout::Coord &coord) { return coord; });
  });
  lowerings.add<ShuffleOp>(lowerShuffle);
  lowerings.add<tile::SliceOp>(lowerSlice);
  lowerings.add<tile::IotaOp>(lowerIota);
  lowerings.add<tile::TransposeOp>(keepRegisters<tile::TransposeOp>);
  lowerings.add<tile::ReshapeOp>(keepRegisters<tile::ReshapeOp>);
  lowerings.add<tile::ItemOp>(keepRegisters<tile::ItemOp>);
  lowerings.add<tile::SplatOp>(
      [](auto op, auto operands, Emitter &, Prologue &) {
        return fill(op.getType(), operands.getValue()[0]);
      });
  lowerings.add<arith::ConstantOp>(
      [](arith::ConstantOp op, auto, Emitter &emit, Prologue &) {
        TypedAttr number = op.getValue();
        if (auto elements = dyn_cast<DenseElementsAttr>(number))
          number = elements.getSplatValue<TypedAttr>();
        return fill(op.getType(), emit.materialize(number));
      });
}
