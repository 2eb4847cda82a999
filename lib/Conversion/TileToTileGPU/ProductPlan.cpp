//===- ProductPlan.cpp - A product's registers and cycles -----------------===//

#include "Operand.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Conversion/TileToTileGPU/Product.h"
#include "tile/Conversion/TileToTileGPU/RegisterBudget.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using target::MmaFamily;

/// A larger operand would crowd out the accumulator.
static constexpr int64_t maxOperandRegisters = 64;
/// Scales that are widened, and the addresses of their scratch.
static constexpr int64_t narrowScaleRegisters = 24;
/// Roughly what reading, widening and scaling one element takes.
static constexpr int64_t instructionsPerExpansion = 4;
static constexpr int64_t lanesPerCycle = 128;
/// The barriers around an operand that passes through scratch.
static constexpr int64_t cyclesPerScratch = 200;
/// What each warp spends on taking a slot and giving it back.
static constexpr int64_t cyclesPerTrip = 50;
/// Awaiting a product before its operand's registers can be filled again.
static constexpr int64_t cyclesPerRefill = 200;

/// Into how many parts to cut K, so that `warps` get equal shares of a bundle's
/// `rows`. The sums of the parts are added up after the loop, so few are best;
/// but with the rows of two instructions, a warp uses what it reads of the thin
/// operand twice.
static int64_t countParts(const Product &product, int64_t rows, int64_t warps) {
  const target::MmaAtom &atom = *product.route.atom;
  if (atom.bundled == 1 || countAddingProducts(product.getAcc()) != 1 ||
      !product.getType().getElementType().isF32())
    return 1;
  int64_t best = 1;
  for (int64_t parts = 1; parts <= warps; ++parts) {
    if (warps % parts != 0 || rows % (warps / parts * atom.m) != 0 ||
        product.getDepth() % (parts * atom.k) != 0)
      continue;
    best = parts;
    if (rows * parts / warps >= 2 * atom.m)
      break;
  }
  return best;
}

target::MmaTiling Product::cover(int64_t splitM, int64_t splitN) const {
  int64_t m = getType().getDimSize(0);
  int64_t n = getType().getDimSize(1);
  if (isSwapped()) {
    std::swap(m, n);
    std::swap(splitM, splitN);
  }
  int64_t parts = countParts(*this, m, splitM);
  target::MmaTiling tiling = target::MmaTiling::cover(
      *route.atom, m * parts, n,
      getDepth() / parts / (route.atom->takesPairs() ? 2 : 1), splitM, splitN,
      route.sumDepth != 0 && !usesTensorMemory());
  tiling.parts = parts;
  return tiling;
}

/// Whether `tile` can go from global to shared memory without registers.
static bool isCopied(Value tile) {
  if (auto gather = tile.getDefiningOp<tile::GatherOp>())
    return gather->hasOneUse() && !getProgramLoops(gather).empty();
  return tile.getDefiningOp<tile::LoadOp>() != nullptr;
}

void Product::placeOperands(Plan &plan, int64_t spareRegisters) const {
  const target::MmaTiling &tiling = plan.tiling;
  const target::MmaAtom &atom = *tiling.atom;
  // Registers past the end of K hold anything, whereas padding holds zeros.
  bool hasWholeSteps =
      getDepth() % (atom.takesPairs() ? 2 * atom.k : atom.k) == 0;
  for (bool isLhs : {true, false}) {
    bool side = isLhs != isSwapped();
    Operand operand(getOperand(side), side);
    bool &isInRegisters = isLhs ? plan.isLhsInRegisters : plan.isRhsInRegisters;
    int64_t elements = 0, registers = 0;
    if (atom.family == MmaFamily::Warp ||
        (atom.family == MmaFamily::Warpgroup && isLhs)) {
      elements = (isLhs ? tiling.getLhsLayout() : tiling.getRhsLayout())
                     .getNumRegisters();
      registers = elements * atom.operandBits / 32;
      isInRegisters = hasWholeSteps;
    }
    if (!isExpanded(side)) {
      isInRegisters &= isLhs && !atom.takesPairs() &&
                       registers <= maxOperandRegisters &&
                       !isCopied(operand.source);
      continue;
    }
    // A bundle's runs stay packed until their turn comes.
    if (atom.bundled > 1)
      registers = registers * operand.getType().getElementTypeBitWidth() /
                  atom.operandBits;
    isInRegisters &= plan.otherRegisters + registers <= spareRegisters;
    if (isInRegisters) {
      plan.otherRegisters += registers;
      plan.cycles += atom.usesDescriptors() ? cyclesPerRefill : 0;
      plan.cycles += elements * instructionsPerExpansion *
                     llvm::divideCeilSigned(tiling.getNumWarps(),
                                            target::warpsPerWarpgroup);
    } else {
      plan.cycles += operand.getType().getNumElements() *
                         (instructionsPerExpansion + 1) / lanesPerCycle +
                     cyclesPerScratch;
    }
  }
}

Product::Plan Product::plan(const Schedule &schedule) const {
  const target::MmaAtom &atom = *route.atom;
  int64_t warps = schedule.warps.value_or(atom.numWarps);
  // Beside wider instructions, the warps of a group spread along M.
  int64_t splitN = schedule.splitN.value_or(1);
  int64_t splitM = warps / atom.numWarps / splitN;
  Plan plan = {usesTensorMemory() ? cover(1, 1) : cover(splitM, splitN)};
  plan.cycles = plan.tiling.estimateCycles();
  layout::RegisterLayout sums =
      usesTensorMemory()
          ? target::tmem::getRegisterLayout(getType().getDimSize(0),
                                            getType().getDimSize(1), warps)
          : plan.tiling.getAccumulatorLayout();
  plan.sumRegisters = sums.getNumRegisters() * (atom.accType == "f64" ? 2 : 1);

  bool isScaled = request.lhs.isScaled() || request.rhs.isScaled();
  if (route.sumDepth != 0) {
    plan.otherRegisters =
        plan.sumRegisters / (plan.tiling.repeatM * plan.tiling.repeatN);
    if (atom.family == MmaFamily::Warpgroup &&
        route.rhs.scaleType == "f8E8M0FNU")
      plan.otherRegisters += narrowScaleRegisters;
    // Threads add one partial sum while the tensor cores make another.
    plan.cycles = std::max(
        plan.cycles, plan.sumRegisters * warps * layout::lanesPerWarp /
                         lanesPerCycle *
                         llvm::divideCeilSigned(getDepth(), route.sumDepth) *
                         (isScaled ? 3 : 1));
  }
  int64_t budget = RegisterBudget(getTarget(op), warps, isScaled).compute;
  int64_t multiplying = plan.cycles;
  placeOperands(plan, budget - plan.sumRegisters - reservedRegisters);
  if (atom.bundled > 1) {
    // Reads hide behind the expansion, given a second warp on each scheduler.
    int64_t expanding = plan.cycles - multiplying;
    if (warps <= target::warpsPerWarpgroup)
      expanding += expanding / 3;
    // The parts' sums pass through shared memory once in about eight trips.
    int64_t adding =
        plan.tiling.parts > 1
            ? (2 * warps * plan.sumRegisters + cyclesPerScratch) / 8
            : 0;
    plan.cycles = std::max(multiplying, expanding) +
                  std::min(multiplying, expanding) / 8 + adding +
                  cyclesPerTrip *
                      llvm::divideCeilSigned(warps, target::warpsPerWarpgroup);
  }
  return plan;
}
