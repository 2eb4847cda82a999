//===- Wgmma.cpp - Asynchronous products by warpgroups --------------------===//

#include "MmaInstructions.h"
#include "MmaOperands.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// The operands of one warpgroup's instructions.
class Steps {
public:
  Steps(MmaOp op, Operands<MmaOp> operands, Value group, Emitter &emit)
      : form(op), tiling(op.getTiling()),
        rhs(op, /*isLhs=*/false, operands.getRhs()[0],
            emit.rem(emit.div(group, tiling.splitM), tiling.splitN),
            tiling.repeatN * tiling.n, emit) {
    if (op.getMatrix(true).getBuffer())
      lhs.emplace(op, /*isLhs=*/true, operands.getLhs()[0],
                  emit.rem(group, tiling.splitM), tiling.repeatM * form.atom.m,
                  emit);
    else
      lhsWords = emit.pack(operands.getLhs());
    form.isLhsKMajor = !lhs || lhs->isKMajor;
    form.isRhsKMajor = rhs.isKMajor;
  }

  /// Makes the registers of steps [`begin`, `end`) along K final, and fences.
  void prepare(Emitter &emit, int64_t begin, int64_t end) {
    int64_t count = (std::min(end, tiling.repeatK) - begin) * getWordsPerStep();
    for (int64_t m = 0; m < tiling.repeatM && !lhs; ++m) {
      MutableArrayRef<Value> words = MutableArrayRef(lhsWords).slice(
          (m * tiling.repeatK + begin) * getWordsPerStep(), count);
      llvm::copy(ptx::pin(emit, words), words.begin());
    }
    ptx::fenceWgmma(emit);
  }

  /// Those of piece `index` of the accumulator, for steps [`begin`, `end`)
  /// along K.
  SmallVector<ptx::WgmmaStep> get(int64_t index, int64_t begin, int64_t end) {
    int64_t m = index / tiling.repeatN;
    int64_t wordsPerStep = getWordsPerStep();
    SmallVector<ptx::WgmmaStep> steps;
    for (int64_t k = begin; k < std::min(end, tiling.repeatK); ++k) {
      ptx::WgmmaStep &step = steps.emplace_back();
      if (lhs)
        step.lhs = {lhs->getDescriptor(m * form.atom.m, k * form.atom.k)};
      else
        step.lhs.assign(ArrayRef(lhsWords).slice(
            (m * tiling.repeatK + k) * wordsPerStep, wordsPerStep));
      step.rhs =
          rhs.getDescriptor(index % tiling.repeatN * tiling.n, k * form.atom.k);
    }
    return steps;
  }

  ptx::MmaForm form;
  target::MmaTiling tiling;

private:
  int64_t getWordsPerStep() const {
    return std::ssize(lhsWords) / (tiling.repeatM * tiling.repeatK);
  }

  SharedOperand rhs;
  std::optional<SharedOperand> lhs;
  Values lhsWords;
};
} // namespace

/// Whether `op` adds to zeros, which then need not be written first.
static bool startsFromZero(MmaOp op) {
  auto begin = op.getAcc().getDefiningOp<BeginOp>();
  if (!begin)
    return false;
  Value first = begin.getValue();
  while (
      isa_and_present<tile::SplatOp, tile::TransposeOp>(first.getDefiningOp()))
    first = first.getDefiningOp()->getOperand(0);
  return matchPattern(first, m_PosZeroFloat());
}

/// Whether threads compute the left operand on their way to `op`. One that a
/// loop carries arrives through a cast. ptxas makes a group of each batch, so
/// needless batches would also make a partial wait cover more than it asks for.
static bool computesLhs(MmaOp op) {
  Operation *source = op.getLhs().getDefiningOp();
  return !op.getMatrix(true).getBuffer() && source &&
         source->getBlock() == op->getBlock() &&
         !isa<UnrealizedConversionCastOp>(source);
}

Values tile_gpu::lowerWgmma(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                            Prologue &prologue) {
  Steps steps(op, operands,
              emit.div(prologue.getWarp(emit, op), op.getAtom()->numWarps),
              emit);
  const target::MmaTiling &tiling = steps.tiling;
  int64_t numPieces = tiling.repeatM * tiling.repeatN;
  Values sums(operands.getAcc());
  size_t pieceSize = sums.size() / numPieces;
  auto start = [&](int64_t piece, int64_t k, int64_t count) {
    return ptx::wgmma(emit, steps.form, steps.get(piece, k, k + count),
                      ArrayRef(sums).slice(piece * pieceSize, pieceSize),
                      /*overwrites=*/!op.isAsync() ||
                          (k == 0 && startsFromZero(op)));
  };

  if (op.isAsync()) {
    // The first steps can run while threads still compute the later operands.
    constexpr int64_t stepsPerBatch = 4;
    int64_t batch = computesLhs(op) ? stepsPerBatch : tiling.repeatK;
    for (int64_t k = 0; k < tiling.repeatK; k += batch) {
      steps.prepare(emit, k, k + batch);
      for (int64_t piece = 0; piece < numPieces; ++piece)
        llvm::copy(start(piece, k, batch), sums.begin() + piece * pieceSize);
    }
    ptx::commitWgmma(emit);
    return sums;
  }

  // While this warpgroup adds a sum up, the tensor cores work for another.
  PartialSums partialSums(op, operands, emit, prologue);
  int64_t stepsPerSum = op.getSumDepth().value_or(0) / tiling.atom->k;
  for (int64_t k = 0; k < tiling.repeatK; k += stepsPerSum) {
    for (int64_t piece = 0; piece < numPieces; ++piece) {
      steps.prepare(emit, k, k + stepsPerSum);
      Values partial = start(piece, k, stepsPerSum);
      ptx::commitWgmma(emit);
      partialSums.moveTo(k * tiling.atom->k);
      Value isModerate = partialSums.prepare(piece * pieceSize, pieceSize);
      partialSums.add(ptx::waitWgmma(emit, 0, partial), piece * pieceSize, sums,
                      isModerate);
      // Or else LLVM may put the sums off, and keep several partial ones alive.
      llvm::copy(
          ptx::pin(emit, ArrayRef(sums).slice(piece * pieceSize, pieceSize)),
          sums.begin() + piece * pieceSize);
    }
  }
  return sums;
}

void tile_gpu::addWgmmaLowerings(Lowerings &lowerings) {
  lowerings.add<BeginOp>([](BeginOp op, auto operands, Emitter &emit,
                            Prologue &) {
    auto mma = op->hasOneUse() ? dyn_cast<MmaOp>(*op->user_begin()) : nullptr;
    return mma && startsFromZero(mma) ? Values(operands.getValue())
                                      : ptx::pin(emit, operands.getValue());
  });
  lowerings.add<AwaitOp>([](auto op, auto operands, Emitter &emit, Prologue &) {
    return ptx::waitWgmma(emit, op.getKeep(), operands.getPending());
  });
  lowerings.add<DrainOp>([](auto op, auto, Emitter &emit, Prologue &) {
    return ptx::waitWgmma(emit, op.getKeep(), {});
  });
}
