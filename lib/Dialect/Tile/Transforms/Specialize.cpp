//===- Specialize.cpp - Binds a kernel's named constants ------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/IR/Verifier.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESPECIALIZE
#include "tile/Dialect/Tile/Transforms/TilePasses.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using Bindings = llvm::StringMap<int64_t>;

LogicalResult tile::checkConstants(KernelOp kernel, const Bindings &values) {
  for (const auto &[name, value] : values) {
    if (!kernel.lookupConstant(name))
      return kernel.emitUnknownConstant(kernel.getLoc(), name);
    if (value <= 0)
      return emitError(kernel.getLoc(), "constant ")
             << name << " is " << value << ", but must be positive";
  }
  return success();
}

/// Completes `values` with the kernel's defaults.
static FailureOr<Bindings> bindConstants(KernelOp kernel,
                                         const Bindings &values) {
  if (failed(checkConstants(kernel, values)))
    return failure();
  Bindings bindings = values;
  for (NamedConstantAttr constant : kernel.getConstants())
    bindings.try_emplace(constant.getName(), constant.getCandidates().front());
  return bindings;
}

static FailureOr<int64_t> evaluate(ExtentAttr extent, const Bindings &bindings,
                                   Location loc) {
  auto reject = [&](StringRef problem) {
    InFlightDiagnostic error = emitError(loc);
    error << "extent " << extent.str() << problem << " with ";
    llvm::interleaveComma(extent.getNames(), error, [&](StringAttr name) {
      error << name.getValue() << " = " << bindings.lookup(name);
    });
    return error;
  };
  int64_t product = extent.getNumerator();
  for (StringAttr name : extent.getNames())
    if (llvm::MulOverflow(product, bindings.lookup(name), product))
      return reject(" does not fit 64 bits");
  if (product % extent.getDenominator() != 0)
    return reject(" is not a whole number");
  return product / extent.getDenominator();
}

static LogicalResult makeStatic(Value value, const Bindings &bindings) {
  auto tile = dyn_cast<RankedTensorType>(value.getType());
  if (!tile || !isa_and_present<ShapeAttr>(tile.getEncoding()))
    return success();
  SmallVector<int64_t> shape;
  for (ExtentAttr extent : getExtents(tile)) {
    FailureOr<int64_t> size = evaluate(extent, bindings, value.getLoc());
    if (failed(size))
      return failure();
    shape.push_back(*size);
  }
  value.setType(RankedTensorType::get(shape, tile.getElementType()));
  return success();
}

static LogicalResult materialize(ConstantOp op, const Bindings &bindings) {
  int64_t value = bindings.lookup(op.getName());
  Type type = op.getType();
  if (!type.isIndex() && !llvm::isIntN(type.getIntOrFloatBitWidth(), value))
    return emitError(op.getLoc(), "constant ")
           << op.getName() << " = " << value << " does not fit a signed "
           << type;
  OpBuilder builder(op);
  op.replaceAllUsesWith(arith::ConstantOp::create(builder, op.getLoc(),
                                                  IntegerAttr::get(type, value))
                            .getResult());
  op.erase();
  return success();
}

static LogicalResult specializeOp(Operation *op, const Bindings &bindings) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return materialize(constant, bindings);

  SmallVector<Value> defined(op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(defined, region.getArguments());
  for (Value value : defined)
    if (failed(makeStatic(value, bindings)))
      return failure();

  // A dense constant repeats its type, whose encoding may just have gone.
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (auto dense = dyn_cast<DenseElementsAttr>(constant.getValue()))
      constant.setValueAttr(
          dense.reshape(cast<ShapedType>(constant.getType())));
  return success();
}

LogicalResult tile::specialize(KernelOp kernel, const Bindings &values) {
  FailureOr<Bindings> bindings = bindConstants(kernel, values);
  if (failed(bindings))
    return failure();

  // Work on a copy, so that a caller can try other values after a failure.
  OwningOpRef<KernelOp> copy = kernel.clone();
  copy->removeNamedConstantsAttr();
  WalkResult result = copy->getBody()->walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult {
        bool isLeaf = op->getNumRegions() == 0;
        if (failed(specializeOp(op, *bindings)))
          return WalkResult::interrupt();
        // Only a skipped operation may have been erased.
        return isLeaf ? WalkResult::skip() : WalkResult::advance();
      });
  if (result.wasInterrupted() || failed(verifySupported(*copy)))
    return failure();
  // Some upstream verifiers let any `?` match another, and only now see sizes.
  if (failed(verify(*copy)))
    return failure();

  kernel.removeNamedConstantsAttr();
  kernel.getBodyRegion().takeBody(copy->getBodyRegion());
  return success();
}

namespace {
struct SpecializePass : tile::impl::TileSpecializeBase<SpecializePass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Bindings> values = parseSettings();
    if (failed(values) || failed(specializeKernels(*values)))
      signalPassFailure();
  }

private:
  FailureOr<Bindings> parseSettings() {
    Bindings values;
    for (StringRef setting : set) {
      auto [name, text] = setting.split('=');
      if (text.trim().getAsInteger(10, values[name.trim()]))
        return emitError(getOperation().getLoc(), "cannot read the setting '")
               << setting << "'; write NAME=INTEGER";
    }
    return values;
  }

  /// A setting applies to the kernels that declare it. One that none declares
  /// is passed on all the same, to be reported.
  LogicalResult specializeKernels(const Bindings &values) {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });

    if (kernels.empty() && !values.empty())
      return emitError(getOperation().getLoc(),
                       "there is no kernel whose constants could be set");

    SmallVector<Bindings> valuesByKernel(kernels.size());
    for (const auto &[name, value] : values) {
      auto declares = [&](KernelOp kernel) {
        return kernel.lookupConstant(name) != nullptr;
      };
      bool isKnown = llvm::any_of(kernels, declares);
      for (auto [kernel, own] : llvm::zip(kernels, valuesByKernel))
        if (!isKnown || declares(kernel))
          own[name] = value;
    }
    for (auto [kernel, own] : llvm::zip(kernels, valuesByKernel))
      if (failed(specialize(kernel, own)))
        return failure();
    return success();
  }
};
} // namespace
