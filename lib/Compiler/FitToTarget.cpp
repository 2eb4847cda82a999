//===- FitToTarget.cpp - Splitting tiles until a kernel fits --------------===//
//
// Only the passes that place buffers and registers know what a kernel needs. So
// this asks them, rather than keep an estimate that could disagree.
//
//===----------------------------------------------------------------------===//

#include "FitToTarget.h"

#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/Tile/Transforms/Split/Passes.h"

using namespace mlir;
using tile::KernelOp;
using tile::SplitLimits;
using tile_gpu::hasRoles;
using tile_gpu::Schedule;

static bool isForced(KernelOp kernel) {
  Schedule schedule = Schedule::of(kernel);
  return schedule.stages || schedule.warps || schedule.splitM ||
         schedule.splitN;
}

/// The largest stage of which two fit, beside their barriers.
static int64_t getMaxStageBytes(KernelOp kernel) {
  constexpr int64_t barrierBytes = 1024;
  return (tile_gpu::getTarget(kernel).sharedBytesPerBlock - barrierBytes) / 2;
}

/// Halves the largest tile, unless it is too small to be the trouble.
static bool shrinkTiles(SplitLimits &limits, const tile::Measure &tiles) {
  // A block of scaled elements is never cut, so it may exceed the limit.
  int64_t largest = std::min(tiles.largest, limits.maxElements);
  if (largest <= tilejit::layout::lanesPerWarp)
    return false;
  limits = {.maxElements = largest / 2};
  return true;
}

static void assign(KernelOp kernel, OwningOpRef<KernelOp> source) {
  kernel.getBodyRegion().takeBody(source->getBodyRegion());
  kernel->setDiscardableAttrs((*source)->getDiscardableAttrDictionary());
}

FailureOr<bool> tilejit::compiler::splitAndPlan(KernelOp kernel) {
  if (failed(tile::unpackViews(kernel)))
    return failure();
  tile::unbatchProducts(kernel);
  // Each try starts from the whole tiles, so that chunks do not nest.
  OwningOpRef<KernelOp> whole = kernel.clone();
  for (SplitLimits limits;; assign(kernel, whole->clone())) {
    if (!isForced(kernel))
      limits.maxOperandBytes = getMaxStageBytes(kernel);
    bool isSplit = tile::splitTiles(kernel, limits);
    if (succeeded(tile_gpu::planSchedule(kernel)))
      return isSplit;
    if (!kernel->hasAttr(tile_gpu::overfullAttrName) || isForced(*whole) ||
        !shrinkTiles(limits, tile::measureTiles(kernel)))
      return failure();
  }
}

namespace {

/// What came of lowering a kernel under some limits.
struct Attempt {
  SplitLimits limits;
  /// Of the split kernel. Their operations are gone.
  tile::Measure tiles, operands;
  int64_t slices = 0;
  bool fits = false;
  std::vector<Diagnostic> diagnostics;
};

/// Lowers one simplified kernel, in place.
class Fitter {
public:
  Fitter(KernelOp kernel, function_ref<LogicalResult()> lower)
      : kernel(kernel), original(kernel.clone()), lower(lower) {}

  LogicalResult run();

private:
  Attempt attempt(const SplitLimits &limits);
  bool shrinkOperands(SplitLimits &limits, const Attempt &last) const;
  /// Halves what is likeliest to have made `last` fail, and notes why.
  bool tighten(SplitLimits &limits, const Attempt &last);
  Attempt addStages(Attempt single);
  void remarkOnSplitting(const SplitLimits &limits);

  KernelOp kernel;
  OwningOpRef<KernelOp> original;
  function_ref<LogicalResult()> lower;
  std::string whyTiles = "no block can hold them";
  std::string whyOperands;
};

} // namespace

Attempt Fitter::attempt(const SplitLimits &limits) {
  Attempt result = {.limits = limits};
  ScopedDiagnosticHandler hold(kernel.getContext(), [&](Diagnostic &said) {
    result.diagnostics.push_back(std::move(said));
  });
  assign(kernel, original->clone());
  tile::splitTiles(kernel, limits);
  result.tiles = tile::measureTiles(kernel);
  result.operands = tile::measureOperands(kernel);
  kernel.walk([&](tile::SliceOp) { ++result.slices; });
  result.fits = succeeded(lower());
  return result;
}

bool Fitter::shrinkOperands(SplitLimits &limits, const Attempt &last) const {
  // Either they are not what fills the memory, or K is as short as can be.
  int64_t stageBytes = getMaxStageBytes(kernel);
  if (last.operands.total <= stageBytes ||
      last.operands.largest > limits.maxOperandBytes)
    return false;
  limits.maxOperandBytes = std::min(last.operands.largest / 2, stageBytes);
  return true;
}

/// The first error of `attempt`, without its advice.
static std::string getComplaint(const Attempt &attempt) {
  for (const Diagnostic &said : attempt.diagnostics)
    if (said.getSeverity() == DiagnosticSeverity::Error)
      return StringRef(said.str()).split(';').first.str();
  return "";
}

bool Fitter::tighten(SplitLimits &limits, const Attempt &last) {
  // Registers are planned before roles exist, and shared memory after.
  if (hasRoles(kernel) && shrinkOperands(limits, last)) {
    whyOperands = getComplaint(last);
    return true;
  }
  whyTiles = getComplaint(last);
  return shrinkTiles(limits, last.tiles);
}

/// With one stage, loads and products take turns. A shorter K cures that,
/// unless an operand that was computed would have to be sliced.
Attempt Fitter::addStages(Attempt single) {
  SplitLimits limits = single.limits;
  if (Schedule::of(kernel).stages != 1 || !shrinkOperands(limits, single))
    return single;
  OwningOpRef<KernelOp> lowered = kernel.clone();
  Attempt shorter = attempt(limits);
  if (shorter.fits && shorter.slices <= single.slices &&
      Schedule::of(kernel).stages > 1) {
    whyOperands = "two stages would not fit in shared memory";
    return shorter;
  }
  assign(kernel, std::move(lowered));
  return single;
}

void Fitter::remarkOnSplitting(const SplitLimits &limits) {
  tile::Measure tiles = tile::measureTiles(*original);
  if (tiles.largest > limits.maxElements)
    emitRemark(tiles.op->getLoc())
        << "tiles of more than " << limits.maxElements << " elements (this has "
        << tiles.largest << ") are computed in chunks, because " << whyTiles;
  tile::Measure operands = tile::measureOperands(*original);
  if (operands.largest > limits.maxOperandBytes)
    emitRemark(operands.op->getLoc())
        << "products with operands of more than " << limits.maxOperandBytes
        << " bytes (these have " << operands.largest
        << ") are split along K, because " << whyOperands;
}

LogicalResult Fitter::run() {
  SplitLimits limits;
  Attempt last = attempt(limits);
  if (!isForced(*original)) {
    while (!last.fits && kernel->hasAttr(tile_gpu::overfullAttrName) &&
           tighten(limits, last))
      last = attempt(limits);
    if (last.fits)
      last = addStages(std::move(last));
  }
  remarkOnSplitting(last.limits);
  for (Diagnostic &said : last.diagnostics)
    kernel.getContext()->getDiagEngine().emit(std::move(said));
  return success(last.fits);
}

namespace {

/// Kernels go one after another, since a diagnostic handler hears all threads.
class FitToTargetPass
    : public PassWrapper<FitToTargetPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FitToTargetPass)

  FitToTargetPass(OpPassManager lowering, StringRef target)
      : lowering(std::move(lowering)), target(target) {}

  StringRef getArgument() const override { return "tile-fit-to-target"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    lowering.getDependentDialects(registry);
  }

  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(fit(kernel)))
        signalPassFailure();
  }

private:
  LogicalResult fit(KernelOp kernel) {
    auto lower = [&] { return runPipeline(lowering, kernel); };
    if (failed(tile_gpu::setTarget(kernel, target)))
      return failure();
    if (hasRoles(kernel))
      return lower();
    if (failed(tile::specialize(kernel, {})) ||
        failed(tile::unpackViews(kernel)))
      return failure();
    tile::simplify(kernel);
    tile::unbatchProducts(kernel);
    tile::expandPrints(kernel);
    auto simplifyAndLower = [&] {
      tile::simplify(kernel);
      return lower();
    };
    return Fitter(kernel, simplifyAndLower).run();
  }

  OpPassManager lowering;
  std::string target;
};

} // namespace

std::unique_ptr<Pass>
tilejit::compiler::createFitToTargetPass(OpPassManager lowering,
                                         StringRef target) {
  return std::make_unique<FitToTargetPass>(std::move(lowering), target);
}
