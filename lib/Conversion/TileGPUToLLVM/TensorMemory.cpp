//===- TensorMemory.cpp - Products into tensor memory, and reading it -----===//

#include "tile/Target/TensorMemory.h"
#include "Instructions.h"
#include "MmaInstructions.h"
#include "MmaOperands.h"

using namespace mlir;
using namespace mlir::tile_gpu;
namespace tmem = tilejit::target::tmem;

/// Runs `body` in the one thread that starts the tensor cores' work, and so
/// also arrives for it.
static void issue(Emitter &emit, function_ref<void()> body) {
  ptx::fenceTensorWork(emit, /*isAfterSync=*/true);
  emit.when(ptx::elect(emit), body);
}

Values tile_gpu::lowerTensorMma(MmaOp op, Operands<MmaOp> operands,
                                Emitter &emit) {
  target::MmaTiling tiling = op.getTiling();
  ptx::MmaForm form(op);
  const target::MmaAtom &atom = form.atom;
  Value whole = emit.i32(0);
  SharedOperand lhs(op, /*isLhs=*/true, operands.getLhs()[0], whole, 0, emit);
  SharedOperand rhs(op, /*isLhs=*/false, operands.getRhs()[0], whole, 0, emit);
  int64_t blocks = op.getPaired() ? 2 : 1;
  tmem::InstructionDescriptor descriptor = {
      atom,         form.lhsType,    form.rhsType,     lhs.isKMajor,
      rhs.isKMajor, blocks * atom.m, blocks * tiling.n};

  auto multiply = [&](int64_t row, int64_t column, int64_t k) {
    ptx::TensorStep step;
    step.sum = emit.add(operands.getAcc()[0],
                        row / atom.m * tiling.getPaddedN() + column);
    step.lhs = lhs.getDescriptor(row, k * atom.k);
    step.rhs = rhs.getDescriptor(column, k * atom.k);
    if (atom.scaleBlock != 0) {
      int64_t scale = k * atom.getScalesPerStep();
      descriptor.firstScale = scale % tmem::scalesPerAtom;
      step.lhsScales = emit.add(
          operands.getLhsScale()[0],
          tmem::getScaleColumn(op.getScales(true).getOuter(), row, scale));
      step.rhsScales = emit.add(
          operands.getRhsScale()[0],
          tmem::getScaleColumn(op.getScales(false).getOuter(), column, scale));
    }
    step.descriptor = descriptor.encode();
    step.accumulates = k == 0 ? operands.getAccumulates()[0]
                              : emit.constant(emit.builder.getI1Type(), 1);
    ptx::tensorMma(emit, atom, step, op.getPaired());
  };
  issue(emit, [&] {
    for (int64_t row = 0; row < tiling.getPaddedM(); row += atom.m)
      for (int64_t column = 0; column < tiling.getPaddedN(); column += tiling.n)
        for (int64_t k = 0; k < tiling.repeatK; ++k)
          multiply(row, column, k);
  });
  return operands.getAcc();
}

static Values lowerTmemCopy(TmemCopyOp op, Operands<TmemCopyOp> operands,
                            Emitter &emit, Prologue &) {
  TmemType type = op.getScales().getType();
  SharedOperand atoms(op.getBuffer().getType(), op.getKAxis().value_or(0),
                      tmem::scaleDescriptor, target::MmaFamily::Tensor,
                      operands.getBuffer()[0], emit);
  issue(emit, [&] {
    for (int64_t scale = 0; scale < type.getWidth();
         scale += tmem::scalesPerAtom) {
      for (int64_t row = 0; row < type.getRows(); row += tmem::numLanes) {
        Value address =
            emit.add(operands.getScales()[0],
                     tmem::getScaleColumn(type.getRows(), row, scale));
        ptx::copyScales(emit, address, atoms.getDescriptor(row, scale));
      }
    }
  });
  return {};
}

static Values lowerTmemLoad(TmemLoadOp op, Operands<TmemLoadOp> operands,
                            Emitter &emit, Prologue &prologue) {
  // All results of one instruction must be in registers at once, even in a
  // block so large that it spills.
  constexpr int64_t maxRepeats = 8;
  Fragment fragment(op.getType(), op, emit, prologue);
  int64_t width = tmem::getPaddedWidth(op.getType().getDimSize(1));
  Position warp = fragment.getThreadPosition(emit, {});
  Value lanes = emit.mul(emit.rem(warp[0], tmem::numLanes), tmem::laneStride);
  Value start = emit.add(emit.add(operands.getSource()[0], lanes), warp[1]);
  start = emit.add(start, emit.mul(emit.div(warp[0], tmem::numLanes), width));

  // Each four registers are 16 lanes by 8 columns, and the next lie to the
  // right.
  Values values;
  int64_t numColumns = fragment.registers.back()[1] / 8 * 8 + 8;
  while (values.size() < fragment.registers.size()) {
    const layout::Coord &coord = fragment.registers[values.size()];
    auto count = static_cast<int64_t>(llvm::bit_floor<uint64_t>(
        std::min((numColumns - coord[1]) / 8, maxRepeats)));
    int64_t offset = coord[0] % tmem::numLanes * tmem::laneStride +
                     coord[0] / tmem::numLanes * width + coord[1];
    llvm::append_range(values,
                       ptx::loadColumns(emit, emit.add(start, offset), count,
                                        op.getType().getElementType()));
  }
  return ptx::waitColumns(emit, values);
}

void tile_gpu::addTensorMemoryLowerings(Lowerings &lowerings) {
  lowerings.add<TmemCopyOp>(lowerTmemCopy);
  lowerings.add<TmemLoadOp>(lowerTmemLoad);
  lowerings.add<TmemAllocOp>(
      [](auto op, auto, Emitter &emit, Prologue &prologue) {
        return Values{emit.add(prologue.columns, op.getColumn().value_or(0))};
      });
  lowerings.add<TmemFenceOp>([](auto op, auto, Emitter &emit, Prologue &) {
    ptx::fenceTensorWork(emit, op.getAfterWait());
    return Values();
  });
  // The start and the end of the block take care of it.
  lowerings.add<TmemReserveOp>(
      [](auto, auto, Emitter &, Prologue &) { return Values(); });
}
