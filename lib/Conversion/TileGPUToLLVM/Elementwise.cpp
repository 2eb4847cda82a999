//===- Elementwise.cpp - Arithmetic on each register of a tile ------------===//

#include "FloatBits.h"
#include "Fragment.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile_gpu;

/// Rounds an f32 to the nearest tf32, with ties to even.
static Value roundToTF32(Emitter &emit, Value value) {
  Value bits = emit.bitcast(value, emit.builder.getI32Type());
  Value isOdd = emit.mask(emit.div(bits, tf32Unit), 1);
  Value rounded =
      emit.mask(emit.add(emit.add(bits, isOdd), tf32Unit / 2 - 1), -tf32Unit);
  // The carry could turn a NaN into something else.
  Value isNaN =
      emit.create<LLVM::FCmpOp>(LLVM::FCmpPredicate::uno, value, value);
  return emit.bitcast(
      emit.select(isNaN, emit.i32(INT32_MAX & -tf32Unit), rounded),
      value.getType());
}

bool tile_gpu::isMisconvertedByLLVM(Operation *op) {
  // It takes a bf16 to fit an f16, and moves arithmetic on it into that type.
  if (isa<arith::ExtFOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).isBF16();
  // It gives true for zero.
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return getElementTypeOrSelf(op->getResult(0)).isInteger(1);
  if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isBF16())
    return false;
  // It loses the sign of an i1, and otherwise rounds twice, by way of f32.
  return getElementTypeOrSelf(op->getOperand(0)).isInteger(1) ||
         !getTarget(op).has(target::NativeBF16);
}

static Value convertToBF16(Emitter &emit, Value integer, bool isSigned) {
  Value wide = isSigned ? emit.toSignedI64(integer) : emit.toI64(integer);
  return emit.create<LLVM::FPTruncOp>(emit.builder.getBF16Type(),
                                      ptx::roundToOdd(emit, wide, isSigned));
}

/// What a conversion that `isMisconvertedByLLVM` makes of `value`.
static Value convertByHand(Operation *op, Value value, Emitter &emit) {
  if (isa<arith::ExtFOp>(op)) {
    Type type = getElementTypeOrSelf(op->getResult(0));
    value = bits::widenBF16(emit, value);
    return type.isF64() ? emit.create<LLVM::FPExtOp>(type, value) : value;
  }
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return convertToBF16(emit, value, isa<arith::SIToFPOp>(op));
  Value size = emit.create<LLVM::FAbsOp>(value);
  return emit.create<LLVM::FCmpOp>(
      LLVM::FCmpPredicate::oge, size,
      emit.materialize(emit.builder.getFloatAttr(value.getType(), 1)));
}

/// LLVM does not pair products of 16-bit floats by itself, and expanding
/// weights is little else.
static Values multiplyPairs(ValueRange lhs, ValueRange rhs, Emitter &emit) {
  Type element = lhs[0].getType();
  auto type = VectorType::get(2, element);
  Values words;
  for (auto [a, b] : llvm::zip_equal(emit.pack(lhs), emit.pack(rhs))) {
    Value left = emit.bitcast(a, type);
    words.push_back(emit.bitcast(
        emit.create<LLVM::FMulOp>(left, emit.bitcast(b, type)), a.getType()));
  }
  return emit.unpack(words, element, std::ssize(lhs));
}

static bool isApproximateExponential(Operation *op) {
  return isa<math::ExpOp, math::Exp2Op>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isF32() &&
         arith::bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op)
                                       .getFastMathFlagsAttr()
                                       .getValue(),
                                   arith::FastMathFlags::afn);
}

/// One instruction, where keeping subnormal results would take four.
static Value exponentiate(Operation *op, Value value, Emitter &emit) {
  if (isa<math::ExpOp>(op))
    value = emit.create<LLVM::FMulOp>(
        value, emit.materialize(
                   emit.builder.getF32FloatAttr(std::numbers::log2e_v<float>)));
  return bits::callNVVM(emit, "ex2.approx.ftz", value.getType(), value);
}

/// Whether `tile` is an iota, perhaps stretched, that is too wide to wrap.
static bool holdsCoordinates(Value tile) {
  while (auto broadcast = tile.getDefiningOp<tile::BroadcastOp>())
    tile = broadcast.getSource();
  return tile.getDefiningOp<tile::IotaOp>() &&
         getStorageBits(getElementTypeOrSelf(tile)) >= 32;
}

/// Takes the thread's own position off both sides of a signed comparison with
/// coordinates. Those become constants, where each would need a register.
static Values compareCoordinates(arith::CmpIOp op,
                                 ArrayRef<ValueRange> operands, Emitter &emit) {
  using enum arith::CmpIPredicate;
  int side = holdsCoordinates(op.getRhs()) ? 1 : 0;
  if (!holdsCoordinates(op->getOperand(side)) ||
      !llvm::is_contained({slt, sle, sgt, sge}, op.getPredicate()))
    return {};
  Value own = operands[side][0];
  // All negative bounds compare alike, and this one cannot wrap.
  Value lowest = emit.create<arith::ConstantOp>(
      emit.builder.getIntegerAttr(own.getType(), -1));
  Values results;
  for (auto [lhs, rhs] : llvm::zip_equal(operands[0], operands[1])) {
    std::array<Value, 2> sides = {lhs, rhs};
    sides[1 - side] = emit.create<arith::MaxSIOp>(sides[1 - side], lowest);
    for (Value &value : sides)
      value = emit.create<arith::SubIOp>(value, own);
    results.push_back(
        emit.create<arith::CmpIOp>(op.getPredicate(), sides[0], sides[1]));
  }
  return results;
}

namespace {
/// Repeats an element-wise operation for each register.
struct LowerElementwise : OpTraitConversionPattern<OpTrait::Elementwise> {
  using OpTraitConversionPattern::OpTraitConversionPattern;

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter emit(rewriter, op);
    SmallVector<Values> results = {applyToAll(op, operands, emit)};
    if (results[0].empty())
      results = applyToEach(op, operands, emit);
    rewriter.replaceOpWithMultiple(op, std::move(results));
    return success();
  }

  SmallVector<Values> applyToEach(Operation *op, ArrayRef<ValueRange> operands,
                                  Emitter &emit) const {
    SmallVector<Values> results(op->getNumResults());
    for (size_t reg = 0; reg < operands.back().size(); ++reg) {
      // The condition of a select may be one value for the whole tile.
      Values inputs = llvm::map_to_vector(operands, [&](ValueRange values) {
        return values[values.size() == 1 ? 0 : reg];
      });
      for (auto [values, scalar] :
           llvm::zip_equal(results, apply(op, inputs, emit)))
        values.push_back(scalar);
    }
    return results;
  }

  /// For the operations that take neighbouring registers together.
  static Values applyToAll(Operation *op, ArrayRef<ValueRange> operands,
                           Emitter &emit) {
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return compareCoordinates(compare, operands, emit);
    if (convertsNarrowType(op))
      return convertNarrowType(op, operands[0], emit);
    if (isa<arith::MulFOp>(op) && operands[0].size() % 2 == 0 &&
        getStorageBits(operands[0][0].getType()) == 16)
      return multiplyPairs(operands[0], operands[1], emit);
    return {};
  }

  Values apply(Operation *op, const Values &inputs, Emitter &emit) const {
    if (isa<arith::ExtFOp>(op) &&
        getElementTypeOrSelf(op->getOperand(0)).isTF32())
      return inputs;
    if (isa<arith::TruncFOp>(op) &&
        getElementTypeOrSelf(op->getResult(0)).isTF32())
      return {roundToTF32(emit, inputs[0])};
    if (isMisconvertedByLLVM(op))
      return {convertByHand(op, inputs[0], emit)};
    if (isApproximateExponential(op))
      return {exponentiate(op, inputs[0], emit)};
    Operation *scalar = op->clone();
    scalar->setOperands(inputs);
    for (Value result : scalar->getResults())
      result.setType(typeConverter->convertType(getElementTypeOrSelf(result)));
    return emit.builder.insert(scalar)->getResults();
  }
};
} // namespace

static Values lowerInlinePtx(tile::InlinePtxOp op,
                             Operands<tile::InlinePtxOp> operands,
                             Emitter &emit, Prologue &) {
  SmallVector<Type> types =
      llvm::map_to_vector(op.getResults(), [](Value result) {
        return getElementTypeOrSelf(result);
      });
  size_t numRegisters = operands.getInputs()[0].size();
  Values all(types.size() * numRegisters);
  for (size_t reg = 0; reg < numRegisters; ++reg) {
    Values inputs = llvm::map_to_vector(
        operands.getInputs(), [&](ValueRange values) { return values[reg]; });
    for (auto [i, result] :
         llvm::enumerate(ptx::userText(emit, op.getText(), inputs, types)))
      all[i * numRegisters + reg] = result;
  }
  return all;
}

void tile_gpu::addElementwiseLowerings(Lowerings &lowerings) {
  lowerings.patterns.add<LowerElementwise>(lowerings.converter,
                                           lowerings.patterns.getContext());
  lowerings.add<tile::InlinePtxOp>(lowerInlinePtx);
}
