//===- Product.cpp - The instruction for a product ------------------------===//

#include "tile/Conversion/TileToTileGPU/Product.h"

#include "Operand.h"
#include "Slice.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using target::MmaFamily;

/// Beyond this many rows or columns, every warp reading all of them costs more
/// than wgmma does.
static constexpr int64_t maxThinExtent = 16;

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

int64_t Product::getDepth() const {
  return cast<RankedTensorType>(getOperand(true).getType()).getDimSize(1);
}

static target::RouteRequest describe(const Product &product) {
  auto getFormat = [&](bool isLhs) {
    target::OperandFormat format = {
        spellType(getElementTypeOrSelf(product.getOperand(isLhs)))};
    if (Value scales = product.getScales(isLhs)) {
      auto type = cast<RankedTensorType>(scales.getType());
      format.scaleType = spellType(type.getElementType());
      format.scaleBlock = product.getDepth() / type.getDimSize(isLhs ? 1 : 0);
    }
    return format;
  };
  // A sum may carry more precision than it asks for.
  Type sum = product.getType().getElementType();
  auto plain = dyn_cast<tile::MmaOp>(product.op);
  return {getFormat(true),
          getFormat(false),
          sum.isF16() ? "f32" : spellType(sum),
          product.getType().getNumElements() * product.getDepth(),
          plain && plain.getFastAccumulation(),
          /*allowsTensorMemory=*/true,
          product.getDepth()};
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
      product.getDepth() % bundle->k == 0 && liesAlongK(product, true) &&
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
            product.getDepth() / block);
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
  auto getPaddedSize = [&](int64_t rows, int64_t columns) {
    return layout::alignUp(rows, route.atom->m) *
           layout::alignUp(columns, route.atom->nStep);
  };
  int64_t m = getType().getDimSize(0), n = getType().getDimSize(1);
  return getPaddedSize(n, m) < getPaddedSize(m, n) &&
         llvm::all_of(
             std::array{true, false},
             [&](bool isLhs) {
               return Operand(getOperand(isLhs), isLhs)
                          .source.getDefiningOp<tile::LoadOp>() != nullptr;
             }) &&
         !feedsProduct(op);
}

int64_t tile_gpu::countAddingProducts(Value sum) {
  auto carried = dyn_cast<BlockArgument>(sum);
  auto loop = dyn_cast<scf::ForOp>(sum.getParentBlock()->getParentOp());
  if (!carried || !loop)
    return 0;
  for (int64_t count = 0; sum.hasOneUse(); ++count) {
    OpOperand &use = *sum.use_begin();
    Operation *user = use.getOwner();
    if (&use == loop.getTiedLoopYieldedValue(carried))
      return count;
    if (!isa<tile::MmaOp, tile::MmaScaledOp>(user) ||
        user->getParentOp() != loop || &use != &user->getOpOperands().back())
      break;
    sum = user->getResult(0);
  }
  return 0;
}
