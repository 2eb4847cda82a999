//===- Registers.cpp - Filling and picking a thread's registers
//---------------===//

#include "Fragment.h"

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
