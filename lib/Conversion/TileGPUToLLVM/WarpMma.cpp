//===- WarpMma.cpp - Products whose operands are in registers -------------===//

#include "MmaInstructions.h"
#include "MmaOperands.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Converts stored operands to the type of the sum.
static void widen(Emitter &emit, Values &stored, Type element, Type sum) {
  for (Value &value : stored) {
    value = emit.fromStorage(value, element);
    if (sum.isInteger())
      value = emit.create<LLVM::SExtOp>(sum, value);
    else if (value.getType() != sum)
      value = emit.create<LLVM::FPExtOp>(sum, value);
  }
}

static Value addProducts(Emitter &emit, ValueRange lhs, ValueRange rhs,
                         Value sum) {
  for (auto [a, b] : llvm::zip_equal(lhs, rhs))
    sum = sum.getType().isInteger() ? emit.add(emit.mul(a, b), sum)
                                    : emit.create<LLVM::FMAOp>(a, b, sum);
  return sum;
}

/// Piece `index` of `count` equal ones.
static ArrayRef<Value> getPiece(ArrayRef<Value> all, int64_t index,
                                int64_t count) {
  return all.slice(index * all.size() / count, all.size() / count);
}

/// Runs the instructions of a bundle. `lhs` has the runs of two rows.
static Values multiplyBundle(Emitter &emit, const ptx::MmaForm &form,
                             ArrayRef<Value> lhs, ArrayRef<Value> rhs,
                             Values sum) {
  int64_t count = form.atom.bundled;
  for (int64_t i = 0; i < count; ++i) {
    Values left;
    for (int64_t half : {0, 1})
      for (int64_t row : {0, 1})
        llvm::append_range(
            left, getPiece(getPiece(lhs, row, 2), 2 * i + half, 2 * count));
    sum = ptx::mmaSync(emit, form, left, getPiece(rhs, i, count), sum, {}, {});
  }
  return sum;
}

namespace {
/// What a thread holds of one operand for one instruction along K.
struct Step {
  Values elements, scales;
};

/// Reads one operand, and the scales that its instruction takes, step by step.
class StepReader {
public:
  StepReader(MmaOp op, Operands<MmaOp> operands, bool isLhs, Emitter &emit,
             Prologue &prologue)
      : atom(*op.getAtom()), emit(emit), element(op.getMatrix(isLhs).element),
        elements(op, op.getMatrix(isLhs), isLhs,
                 isLhs ? operands.getLhs() : operands.getRhs(),
                 isLhs ? op.getTiling().getLhsLayout()
                       : op.getTiling().getRhsLayout(),
                 emit, prologue) {
    if (atom.scaleBlock == 0)
      return;
    target::MmaTiling tiling = op.getTiling();
    scales.emplace(
        op, op.getScales(isLhs), isLhs,
        isLhs ? operands.getLhsScale() : operands.getRhsScale(),
        tiling.getScaleLayout(isLhs, tiling.repeatK * atom.getScalesPerStep()),
        emit, prologue);
  }

  Step read(int64_t index, Type sum) {
    Step step = {elements.getStep(index * atom.k, atom.k)};
    if (atom.family == target::MmaFamily::Scalar)
      widen(emit, step.elements, element, sum);
    if (scales)
      step.scales = scales->getStep(index * atom.getScalesPerStep(),
                                    atom.getScalesPerStep());
    return step;
  }

private:
  const target::MmaAtom &atom;
  Emitter &emit;
  Type element;
  RegisterOperand elements;
  std::optional<RegisterOperand> scales;
};
} // namespace

Values tile_gpu::lowerWarpMma(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                              Prologue &prologue) {
  target::MmaTiling tiling = op.getTiling();
  ptx::MmaForm form(op);
  StepReader lhs(op, operands, /*isLhs=*/true, emit, prologue);
  StepReader rhs(op, operands, /*isLhs=*/false, emit, prologue);
  PartialSums partialSums(op, operands, emit, prologue);
  Values sums(operands.getAcc());
  Type type = sums[0].getType();
  size_t pieceSize = sums.size() / (tiling.repeatM * tiling.repeatN);
  auto multiply = [&](const Step &left, const Step &right, int64_t m, int64_t n,
                      ValueRange sum) -> Values {
    ArrayRef<Value> a = getPiece(left.elements, m, tiling.repeatM);
    ArrayRef<Value> b = getPiece(right.elements, n, tiling.repeatN);
    if (form.atom.family == target::MmaFamily::Scalar)
      return {addProducts(emit, a, b, sum[0])};
    if (form.atom.bundled > 1)
      return multiplyBundle(emit, form, a, b, sum);
    return ptx::mmaSync(emit, form, a, b, sum,
                        getPiece(left.scales, m, tiling.repeatM),
                        getPiece(right.scales, n, tiling.repeatN));
  };

  int64_t stepsPerSum = op.getSumDepth().value_or(form.atom.k) / form.atom.k;
  for (int64_t k = 0; k < tiling.repeatK; k += stepsPerSum) {
    SmallVector<std::pair<Step, Step>> steps;
    for (int64_t i = k; i < std::min(k + stepsPerSum, tiling.repeatK); ++i) {
      Step left = lhs.read(i, type);
      steps.emplace_back(left, rhs.read(i, type));
    }
    partialSums.moveTo(k * form.atom.k);
    for (int64_t index = 0; index < tiling.repeatM * tiling.repeatN; ++index) {
      size_t first = index * pieceSize;
      Values piece = op.getSumDepth()
                         ? Values(pieceSize, emit.zero(type))
                         : Values(ArrayRef(sums).slice(first, pieceSize));
      for (auto &[left, right] : steps)
        piece = multiply(left, right, index / tiling.repeatN,
                         index % tiling.repeatN, piece);
      if (op.getSumDepth())
        partialSums.add(piece, first, sums);
      else
        llvm::copy(piece, sums.begin() + first);
    }
  }
  return sums;
}
