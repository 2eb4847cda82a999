//===- VerifySupported.cpp - What belongs to the language -----------------===//
//
// The dialects that the language borrows from have more operations and types
// than it does. This is the one list; the interpreter and the lowering each
// implement all of it.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t maxTileElements = int64_t{1} << 24;
constexpr unsigned maxNestingDepth = 64;

static bool isSupportedArithOp(Operation *op) {
  using namespace arith;
  return isa<arith::ConstantOp, SelectOp, CmpIOp, CmpFOp>(op) ||
         isa<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp,
             FloorDivSIOp, RemSIOp, RemUIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp,
             AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp, ShRUIOp, AddUIExtendedOp,
             MulSIExtendedOp, MulUIExtendedOp>(op) ||
         isa<NegFOp, AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, MinimumFOp,
             MaximumFOp, MinNumFOp, MaxNumFOp>(op) ||
         isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp, ExtFOp,
             TruncFOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp, BitcastOp>(op);
}

static bool isSupportedMathOp(Operation *op) {
  using namespace math;
  return isa<AbsIOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp>(op) ||
         isa<AbsFOp, CopySignOp, FmaOp, CeilOp, FloorOp, RoundOp, RoundEvenOp,
             TruncOp, IsFiniteOp, IsInfOp, IsNaNOp>(op) ||
         isa<SqrtOp, RsqrtOp, CbrtOp, PowFOp, ExpOp, Exp2Op, ExpM1Op, LogOp,
             Log2Op, Log10Op, Log1pOp, ErfOp, ErfcOp>(op) ||
         isa<SinOp, CosOp, TanOp, AsinOp, AcosOp, AtanOp, Atan2Op, SinhOp,
             CoshOp, TanhOp, AsinhOp, AcoshOp, AtanhOp>(op);
}

static bool isSupportedOp(Operation *op) {
  return isa_and_present<TileDialect>(op->getDialect()) ||
         isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp,
             scf::YieldOp>(op) ||
         isSupportedArithOp(op) || isSupportedMathOp(op);
}

static LogicalResult verifyTileShape(Operation *op, RankedTensorType tile) {
  if (!isTileType(tile) || tile.getEncoding())
    return op->emitOpError("gives ")
           << tile
           << ", but a tile has extents that are positive numbers or named by "
              "#tile.shape, and no other encoding";
  if (tile.getRank() > maxRank)
    return op->emitOpError("gives a tile of rank ")
           << tile.getRank() << "; the limit is " << maxRank;
  uint64_t elements = 1;
  for (int64_t extent : tile.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements, extent);
  if (elements > maxTileElements)
    return op->emitOpError("gives ")
           << tile << ", above the limit of " << maxTileElements
           << " elements; loop over smaller tiles";
  return success();
}

static LogicalResult verifyDefinedType(Operation *op, Type type) {
  if (isa<MakeViewOp, WorkspaceOp, IntToPtrOp>(op))
    return success();
  if (isa<ViewType, PointerType>(type))
    return op->emitOpError("cannot carry or choose ")
           << type << "; carry or choose the integers that a view is made from";
  auto tile = dyn_cast<RankedTensorType>(type);
  if (tile && failed(verifyTileShape(op, tile)))
    return failure();
  Type scalar = tile ? tile.getElementType() : type;
  if (!isScalarType(scalar))
    return op->emitOpError("uses the type ")
           << scalar << "; scalars and the elements of tiles are index, "
           << storableTypeNames;
  return success();
}

/// tf32 is a format for memory and for tile.mma, and has no arithmetic.
static LogicalResult verifyUseOfTF32(Operation *op) {
  auto isTF32 = [](Type type) { return getElementTypeOrSelf(type).isTF32(); };
  auto isF32 = [](Type type) { return getElementTypeOrSelf(type).isF32(); };
  if (llvm::none_of(op->getOperandTypes(), isTF32) &&
      llvm::none_of(op->getResultTypes(), isTF32))
    return success();
  bool computes =
      isa<ReduceOp, ScanOp, PrintOp>(op) || isSupportedMathOp(op) ||
      (isSupportedArithOp(op) && !isa<arith::ConstantOp, arith::SelectOp>(op));
  bool converts =
      isa<arith::TruncFOp, arith::ExtFOp>(op) &&
      (isF32(op->getOperand(0).getType()) || isF32(op->getResult(0).getType()));
  if (computes && !converts)
    return op->emitOpError("does not work on tf32; convert to f32 with "
                           "arith.extf, and from f32 with arith.truncf");
  return success();
}

static LogicalResult verifyNarrowExtension(arith::ExtFOp op) {
  auto from = cast<FloatType>(getElementTypeOrSelf(op.getIn()));
  auto to = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  for (uint64_t code = 0; code < uint64_t{1} << from.getWidth(); ++code) {
    APFloat value(from.getFloatSemantics(), APInt(from.getWidth(), code));
    bool losesBits = !isSignedNarrowFloat(to) && isNarrowFloat(to);
    if (!losesBits && !value.isNaN())
      value.convert(to.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                    &losesBits);
    if (losesBits)
      return op.emitOpError("cannot hold every ")
             << from << " in " << to
             << "; widen to f32, and round that with arith.truncf";
  }
  return success();
}

/// Narrow types are moved, converted and multiplied as matrices, and no more.
static LogicalResult verifyUseOfNarrowTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  if (auto gather = dyn_cast<GatherOp>(op))
    types.assign(llvm::to_vector(gather.getIndices().getTypes()));
  else if (auto scatter = dyn_cast<ScatterOp>(op))
    types.assign(llvm::to_vector(scatter.getIndices().getTypes()));
  else if (auto atomic = dyn_cast<AtomicRmwOp>(op))
    types.assign(llvm::to_vector(atomic.getIndices().getTypes()));
  else if (auto loop = dyn_cast<scf::ForOp>(op))
    types.assign(1, loop.getStep().getType());
  else if (isa<ReduceOp, ScanOp, PrintOp, IotaOp, AssumeOp, AtomicCasOp>(op) ||
           isSupportedMathOp(op) || isSupportedArithOp(op))
    llvm::append_range(types, op->getResultTypes());
  else
    return success();

  auto *narrow = llvm::find_if(
      types, [](Type type) { return isNarrow(getElementTypeOrSelf(type)); });
  if (narrow == types.end())
    return success();
  if (auto extension = dyn_cast<arith::ExtFOp>(op))
    return verifyNarrowExtension(extension);
  if (isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp, arith::TruncFOp,
          arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return success();
  Type element = getElementTypeOrSelf(*narrow);
  return op->emitOpError("does not work on ")
         << element << "; widen with "
         << (element.isInteger()
                 ? "arith.extsi or arith.extui, and narrow with arith.trunci"
                 : "arith.extf, and narrow with arith.truncf");
}

/// Checks the attributes of supported operations.
static LogicalResult verifyForm(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (!isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue()))
      return op->emitOpError("must have one value in all elements; load other "
                             "tiles from a view");
  if (auto truncate = dyn_cast<arith::TruncFOp>(op)) {
    std::optional<arith::RoundingMode> mode = truncate.getRoundingmode();
    if (mode && *mode != arith::RoundingMode::to_nearest_even &&
        !isNarrowFloat(getElementTypeOrSelf(truncate.getType())))
      return op->emitOpError("cannot round '")
             << stringifyRoundingMode(*mode)
             << "', only to_nearest_even, unless the result has 8 bits or "
                "fewer";
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    std::optional<APInt> step = loop.getConstantStep();
    if (step &&
        (loop.getUnsignedCmp() ? step->isZero() : step->isNonPositive()))
      return op->emitOpError("needs a positive step, not ")
             << step->getSExtValue();
  }
  return success();
}

static LogicalResult verifyRegion(Region &region, unsigned depth) {
  for (Operation &op : region.getOps()) {
    if (!isSupportedOp(&op))
      return op.emitOpError("is not part of the tile language; see the list of "
                            "operations in docs/language.md");
    SmallVector<Type> defined(op.getResultTypes());
    for (Region &nested : op.getRegions())
      llvm::append_range(defined, nested.getArgumentTypes());
    for (Type type : defined)
      if (failed(verifyDefinedType(&op, type)))
        return failure();
    if (failed(verifyUseOfTF32(&op)) || failed(verifyUseOfNarrowTypes(&op)) ||
        failed(verifyForm(&op)))
      return failure();
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
        depth == maxNestingDepth)
      return op.emitOpError("nests control flow deeper than the limit of ")
             << maxNestingDepth;
    for (Region &nested : op.getRegions())
      if (failed(verifyRegion(nested, depth + 1)))
        return failure();
  }
  return success();
}

LogicalResult tile::verifySupported(KernelOp kernel) {
  if (!kernel.getConstants().empty())
    return emitError(kernel.getLoc(), "kernel @")
           << kernel.getSymName()
           << " has unbound constants; run --tile-specialize first";
  return verifyRegion(kernel.getBodyRegion(), 0);
}
