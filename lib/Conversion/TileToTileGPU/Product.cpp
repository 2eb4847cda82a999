//===- Product.cpp - A product, and how it will run -----------------------===//

#include "tile/Conversion/TileToTileGPU/Product.h"

#include "Operand.h"
#include "RegisterBudget.h"
#include "Slice.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "tile/Analysis/MemoryOrder.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using target::MmaFamily;

/// A larger operand would crowd out the accumulator.
static constexpr int64_t maxOperandRegisters = 64;
/// Beyond this many rows or columns, every warp reading all of them costs more
/// than wgmma does.
static constexpr int64_t maxThinExtent = 16;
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

RankedTensorType Product::getType() const {
  return cast<RankedTensorType>(op->getResult(0).getType());
}

Value Product::getAcc() const { return op->getOperands().back(); }

Value Product::getOperand(bool isLhs) const {
  if (auto scaled = dyn_cast<tile::MmaScaledOp>(op))
    return isLhs ? scaled.getLhs() : scaled.getRhs();
  return op->getOperand(isLhs ? 0 : 1);
}

Value Product::getScales(bool isLhs) const {
  auto scaled = dyn_cast<tile::MmaScaledOp>(op);
  if (!scaled)
    return {};
  return isLhs ? scaled.getLhsScale() : scaled.getRhsScale();
}

static int64_t getDepth(const Product &product) {
  return cast<RankedTensorType>(product.getOperand(true).getType())
      .getDimSize(1);
}

//===----------------------------------------------------------------------===//
// Finding instructions
//===----------------------------------------------------------------------===//

static target::RouteRequest describe(const Product &product) {
  auto getFormat = [&](bool isLhs) {
    target::OperandFormat format = {
        spellType(getElementTypeOrSelf(product.getOperand(isLhs)))};
    if (Value scales = product.getScales(isLhs)) {
      auto type = cast<RankedTensorType>(scales.getType());
      format.scaleType = spellType(type.getElementType());
      format.scaleBlock = getDepth(product) / type.getDimSize(isLhs ? 1 : 0);
    }
    return format;
  };
  // A sum may carry more precision than it asks for.
  Type sum = product.getType().getElementType();
  auto plain = dyn_cast<tile::MmaOp>(product.op);
  return {getFormat(true),
          getFormat(false),
          sum.isF16() ? "f32" : spellType(sum),
          product.getType().getNumElements() * getDepth(product),
          plain && plain.getFastAccumulation(),
          /*allowsTensorMemory=*/true,
          getDepth(product)};
}

static InFlightDiagnostic emitNoInstruction(const Product &product) {
  return emitError(product.op->getLoc())
         << StringRef(getTarget(product.op).name) << " has no instruction for "
         << product.request.lhs.describe() << " x "
         << product.request.rhs.describe() << " -> "
         << spellType(product.getType().getElementType());
}

static LogicalResult refuseEmulation(const Product &product) {
  target::RouteRequest anywhere = product.request;
  anywhere.allowsTensorMemory = true;
  SmallVector<StringRef> names;
  for (const target::Target &other : target::getTargets())
    if (std::optional<target::Route> route = target::findRoute(other, anywhere);
        route && !route->isEmulated)
      names.push_back(other.name);
  InFlightDiagnostic error = emitNoInstruction(product);
  if (llvm::is_contained(names, StringRef(getTarget(product.op).name)))
    error << " outside tensor memory, where " << product.lostTensorMemory;
  error << ", and schedule.emulation is 0; ";
  if (names.empty())
    return error << "no target has one";
  return error << "the targets that have one are " << llvm::join(names, ", ");
}

/// Whether the operand's buffer will have its elements side by side along K.
static bool liesAlongK(const Product &product, bool isLhs) {
  Operand operand(product.getOperand(isLhs), isLhs);
  if (auto unpack = operand.source.getDefiningOp<tile::UnpackOp>())
    operand.source = unpack.getSource();
  return operand.getContiguousAxis().value_or(1) == operand.kAxis;
}

/// Against a thin operand, expanding the other one is nearly all of the work.
/// That goes fastest from long runs of a row, which wgmma cannot take, since
/// its descriptors fix the order along K.
static void bundleIfThin(Product &product) {
  const target::MmaAtom *bundle = target::findBundle(*product.route.atom);
  bool isLhsThin = !product.isConverted(true);
  if (bundle && product.route.sumDepth == 0 &&
      product.isConverted(true) != product.isConverted(false) &&
      product.getType().getDimSize(isLhsThin ? 0 : 1) <= maxThinExtent &&
      getDepth(product) % bundle->k == 0 && liesAlongK(product, true) &&
      liesAlongK(product, false))
    product.route.atom = bundle;
}

namespace {
/// What a kernel's products into tensor memory hold for as long as it runs.
struct TensorBudget {
  /// Takes what `product` needs, or says why it cannot have that.
  std::string take(const Product &product, const target::MmaTiling &tiling) {
    Slice control;
    control.add(product.op->getParentOp());
    if (control.needsComputeWarps())
      return "it is in a while loop, or its trips depend on the values of a "
             "tile";
    int64_t moreColumns = tiling.repeatM * tiling.getPaddedN();
    for (bool isLhs : {true, false})
      if (int64_t block = tiling.atom->scaleBlock)
        moreColumns += target::tmem::getScaleColumns(
            product.getType().getDimSize(isLhs ? 0 : 1),
            getDepth(product) / block);
    if (columns + moreColumns > target::tmem::numColumns)
      return "it needs " + std::to_string(moreColumns) + " columns, and " +
             std::to_string(target::tmem::numColumns - columns) + " are left";
    int64_t moreBytes = (tiling.getPaddedM() + tiling.getPaddedN()) *
                        tiling.getPaddedK() * tiling.atom->operandBits / 8;
    if (bytes != 0 &&
        bytes + moreBytes > getTarget(product.op).sharedBytesPerBlock / 2)
      return "the operands of earlier products took the shared memory";
    columns += moreColumns;
    bytes += moreBytes;
    return "";
  }

  int64_t columns = 0, bytes = 0;
};
} // namespace

FailureOr<std::vector<Product>> Product::findAll(tile::KernelOp kernel) {
  std::vector<Product> products;
  kernel.walk([&](Operation *op) {
    if (isa<tile::MmaOp, tile::MmaScaledOp>(op))
      products.push_back({op});
  });
  const target::Target &target = getTarget(kernel);
  TensorBudget budget;
  for (Product &product : products) {
    if (product.getType().getRank() != 2)
      return emitError(
          product.op->getLoc(),
          "a batched product has no instruction; run --tile-unbatch-mma");
    product.request = describe(product);
    std::optional<target::Route> route =
        target::findRoute(target, product.request);
    if (route && route->atom->family == MmaFamily::Tensor) {
      product.route = *route;
      product.lostTensorMemory = budget.take(product, product.cover(1, 1));
      product.request.allowsTensorMemory = product.lostTensorMemory.empty();
      route = target::findRoute(target, product.request);
    } else if (route && route->atom->family == MmaFamily::Warp &&
               target.has(target::TensorMemory)) {
      product.lostTensorMemory =
          route->sumDepth != 0
              ? "threads must scale several partial sums; use one block of K "
                "at a time"
              : "it takes no such types on " + std::string(target.name);
    }
    if (!route)
      return emitNoInstruction(product);
    product.route = *route;
    bundleIfThin(product);
    if (route->isEmulated && Schedule::of(kernel).emulation == 0)
      return refuseEmulation(product);
  }
  return products;
}

//===----------------------------------------------------------------------===//
// Placing operands
//===----------------------------------------------------------------------===//

bool Product::isConverted(bool isLhs) const {
  const target::OperandFormat &given = isLhs ? request.lhs : request.rhs;
  const target::OperandFormat &wanted = isLhs ? route.lhs : route.rhs;
  return given.type != wanted.type || given.scaleBlock != wanted.scaleBlock;
}

bool Product::isExpanded(bool isLhs) const {
  if (isConverted(isLhs))
    return true;
  Operand operand(getOperand(isLhs), isLhs);
  if (route.atom->takesPairs())
    return !operand.getPairs();
  if (!operand.source.getDefiningOp<tile::LoadOp>())
    return tile::isNarrow(operand.getType().getElementType());
  return route.atom->usesDescriptors() &&
         !target::MatrixDescriptor::canTranspose(*route.atom) &&
         operand.getContiguousAxis() == 1 - operand.kAxis;
}

/// Whether another product multiplies something that follows from `product`.
static bool feedsProduct(Operation *product) {
  SetVector<Operation *> later;
  getForwardSlice(product, &later);
  later.insert(product);
  return llvm::any_of(later, [&](Operation *op) {
    return op != product && isa<tile::MmaOp, tile::MmaScaledOp>(op) &&
           llvm::any_of(op->getOperands().drop_back(), [&](Value operand) {
             return later.contains(operand.getDefiningOp());
           });
  });
}

bool Product::isSwapped() const {
  if (route.atom->bundled > 1)
    return isExpanded(false);
  if (route.atom->family != MmaFamily::Warpgroup || isExpanded(true))
    return false;
  if (isExpanded(false))
    return true;
  int64_t rows = getType().getDimSize(0);
  return rows < route.atom->m && rows < getType().getDimSize(1) &&
         llvm::all_of(
             std::array{true, false},
             [&](bool isLhs) {
               return Operand(getOperand(isLhs), isLhs)
                          .source.getDefiningOp<tile::LoadOp>() != nullptr;
             }) &&
         !feedsProduct(op);
}

/// Whether a loop carries the sum from trip to trip, unseen by anything else.
static bool isCarried(const Product &product) {
  auto loop = dyn_cast<scf::ForOp>(product.op->getParentOp());
  auto acc = dyn_cast<BlockArgument>(product.getAcc());
  Value result = product.op->getResult(0);
  return loop && acc && acc.getOwner() == loop.getBody() && acc.hasOneUse() &&
         loop.getTiedLoopYieldedValue(acc)->get() == result &&
         result.hasOneUse();
}

/// Into how many parts to cut K, so that `warps` get equal shares of a bundle's
/// `rows`. The sums of the parts are added up after the loop, so few are best;
/// but with the rows of two instructions, a warp uses what it reads of the thin
/// operand twice.
static int64_t countParts(const Product &product, int64_t rows, int64_t warps) {
  const target::MmaAtom &atom = *product.route.atom;
  if (atom.bundled == 1 || !isCarried(product) ||
      !product.getType().getElementType().isF32())
    return 1;
  int64_t best = 1;
  for (int64_t parts = 1; parts <= warps; ++parts) {
    if (warps % parts != 0 || rows % (warps / parts * atom.m) != 0 ||
        getDepth(product) % (parts * atom.k) != 0)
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
      getDepth(*this) / parts / (route.atom->takesPairs() ? 2 : 1), splitM,
      splitN, route.sumDepth != 0 && !usesTensorMemory());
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
      getDepth(*this) % (atom.takesPairs() ? 2 * atom.k : atom.k) == 0;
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
        plan.cycles,
        plan.sumRegisters * warps * layout::lanesPerWarp / lanesPerCycle *
            llvm::divideCeilSigned(getDepth(*this), route.sumDepth) *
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
