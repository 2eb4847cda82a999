//===- Arithmetic.cpp - Element-wise arithmetic and comparisons -----------===//

#include "Translator.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilejit;
using namespace tilejit::tile_ir;

static SmallVector<Value> getOperands(Translator &to, const StoredOp &op) {
  SmallVector<Value> values;
  for (size_t group = 0; group < op.operands.size(); ++group)
    values.push_back(to.getOperand(op, group));
  to.expect(llvm::all_equal(ValueRange(values).getTypes()),
            "operands of one type");
  return values;
}

/// Builds by name, so that the many rules share one copy of the code.
static Value build(Translator &to, StringRef name, ValueRange operands) {
  return to
      .OpBuilder::create(to.getLoc(), to.getStringAttr(name), operands,
                         operands[0].getType())
      ->getResult(0);
}

static void translateAs(Translator &to, const StoredOp &op, StringRef name) {
  to.defineResult(op, build(to, name, getOperands(to, op)));
}

template <typename OpType>
static void direct(Translator &to, const StoredOp &op) {
  translateAs(to, op, OpType::getOperationName());
}

template <typename Unsigned, typename Signed>
static void bySign(Translator &to, const StoredOp &op) {
  translateAs(to, op,
              to.isSigned(op, 0) ? Signed::getOperationName()
                                 : Unsigned::getOperationName());
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static void divideIntegers(Translator &to, const StoredOp &op) {
  Rounding rounding = to.getRounding(op, 1);
  if (rounding == Rounding::Up)
    return bySign<arith::CeilDivUIOp, arith::CeilDivSIOp>(to, op);
  if (rounding == Rounding::Down)
    return bySign<arith::DivUIOp, arith::FloorDivSIOp>(to, op);
  to.expect(rounding == Rounding::Zero, "rounding up, down or to zero");
  bySign<arith::DivUIOp, arith::DivSIOp>(to, op);
}

static void negateInteger(Translator &to, const StoredOp &op) {
  Value value = to.getOperand(op, 0);
  to.defineResult(
      op, to.make<arith::SubIOp>(to.makeBits(value.getType(), 0), value));
}

static void multiplyHigh(Translator &to, const StoredOp &op) {
  SmallVector<Value> values = getOperands(to, op);
  to.defineResult(
      op, arith::MulUIExtendedOp::create(to, values[0], values[1]).getHigh());
}

static void compareIntegers(Translator &to, const StoredOp &op) {
  using enum arith::CmpIPredicate;
  SmallVector<Value> values = getOperands(to, op);
  auto predicate = to.isSigned(op, 1)
                       ? to.choose(op, 0, {eq, ne, slt, sle, sgt, sge})
                       : to.choose(op, 0, {eq, ne, ult, ule, ugt, uge});
  to.defineResult(op, to.make<arith::CmpIOp>(predicate, values[0], values[1]));
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

static void compareFloats(Translator &to, const StoredOp &op) {
  using enum arith::CmpFPredicate;
  SmallVector<Value> values = getOperands(to, op);
  Type element = getElementTypeOrSelf(values[0]);
  if (tile::isNarrowFloat(element) || element.isTF32())
    for (Value &value : values)
      value = convertFloat(to, value, to.getF32Type());
  bool isOrdered = to.choose(op, 1, {false, true});
  auto predicate = isOrdered ? to.choose(op, 0, {OEQ, ONE, OLT, OLE, OGT, OGE})
                             : to.choose(op, 0, {UEQ, UNE, ULT, ULE, UGT, UGE});
  to.defineResult(op, to.make<arith::CmpFOp>(predicate, values[0], values[1]));
}

/// Turns a subnormal f32 into a zero of its sign.
static Value flush(Translator &to, Value value) {
  Value bits = castBits(to, value, to.getI32Type());
  Value isTiny = to.make<arith::CmpIOp>(
      arith::CmpIPredicate::eq, to.apply<arith::AndIOp>(bits, 0x7F800000),
      to.makeBits(bits.getType(), 0));
  Value zero =
      castBits(to, to.apply<arith::AndIOp>(bits, 0x80000000), to.getF32Type());
  return to.make<arith::SelectOp>(isTiny, zero, value);
}

static Value buildFlushing(Translator &to, StringRef name,
                           ValueRange operands) {
  auto flushed = llvm::map_to_vector(
      operands, [&](Value value) { return flush(to, value); });
  return flush(to, build(to, name, flushed));
}

namespace {
/// One float operation, as the tile language and as PTX spell it.
struct FloatForm {
  StringRef name;
  std::string instruction;
  bool flushes = false;
  Rounding rounding = Rounding::Nearest;
  /// What follows `.ftz`.
  StringRef suffix;
};
} // namespace

/// The language rounds to nearest and keeps subnormals. All else is inline PTX.
static void translateFloat(Translator &to, const StoredOp &op,
                           const FloatForm &form) {
  SmallVector<Value> operands = getOperands(to, op);
  Type element = getElementTypeOrSelf(operands[0]);
  bool flushes = form.flushes && element.isF32();
  bool isDirected = llvm::is_contained(
      {Rounding::Zero, Rounding::Down, Rounding::Up}, form.rounding);
  if (!isDirected && !flushes) {
    Value result = build(to, form.name, operands);
    auto fast = result.getDefiningOp<arith::ArithFastMathInterface>();
    if (fast && form.rounding == Rounding::Approximate)
      fast->setAttr(
          fast.getFastMathAttrName(),
          to.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::afn));
    return to.defineResult(op, result);
  }
  if (!isDirected && getShape(operands[0]).empty())
    return to.defineResult(op, buildFlushing(to, form.name, operands));

  // PTX has no such modes for 16 bits, but rounding twice in one direction is
  // the same as rounding once.
  Type wide = element.isF64() ? element : to.getF32Type();
  std::string text = form.instruction + (flushes ? ".ftz" : "") +
                     form.suffix.str() + (wide.isF32() ? ".f32 $0" : ".f64 $0");
  for (auto [i, operand] : llvm::enumerate(operands)) {
    text += ", $" + std::to_string(i + 1);
    operand = convertFloat(to, operand, wide);
  }
  auto ptx = tile::InlinePtxOp::create(to, TypeRange(operands[0].getType()),
                                       text + ";", operands);
  if (!isDirected) {
    OpBuilder::InsertionGuard guard(to);
    Block *body = to.createBlock(&ptx.getReference());
    for (size_t i = 0; i < operands.size(); ++i)
      body->addArgument(element, to.getLoc());
    tile::YieldOp::create(to,
                          buildFlushing(to, form.name, body->getArguments()));
  }
  to.defineResult(op, isDirected ? convertFloat(to, ptx.getResult(0), element,
                                                form.rounding)
                                 : ptx.getResult(0));
}

static void translateRounded(Translator &to, const StoredOp &op,
                             StringRef name) {
  StringRef instruction = name.split('.').second.rtrim('f');
  const char *mode =
      to.choose(op, 0, {".rn", ".rz", ".rm", ".rp", ".approx", ".full"});
  translateFloat(to, op,
                 {name, (instruction + mode).str(), (op.flags & 1) != 0,
                  to.getRounding(op, 0)});
}

template <typename OpType>
static void rounded(Translator &to, const StoredOp &op) {
  translateRounded(to, op, OpType::getOperationName());
}

template <typename OpType>
static void approximable(Translator &to, const StoredOp &op) {
  bool approximates = to.getRounding(op, 0) == Rounding::Approximate;
  translateFloat(
      to, op,
      {.name = OpType::getOperationName(),
       .rounding = approximates ? Rounding::Approximate : Rounding::Full});
}

template <typename SkipsNaN, typename KeepsNaN>
static void extremum(Translator &to, const StoredOp &op) {
  bool keepsNaN = (op.flags & 1) != 0;
  translateFloat(to, op,
                 {.name = keepsNaN ? KeepsNaN::getOperationName()
                                   : SkipsNaN::getOperationName(),
                  .instruction = std::string(op.name.substr(0, 3)),
                  .flushes = (op.flags & 2) != 0,
                  .suffix = keepsNaN ? ".NaN" : ""});
}

static void power(Translator &to, const StoredOp &op) {
  Value base = to.getOperand(op, 0), exponent = to.getOperand(op, 1);
  APFloat real(0.0);
  APInt whole;
  if ((matchPattern(exponent, m_ConstantFloat(&real)) &&
       real.isExactlyValue(2)) ||
      (matchPattern(exponent, m_ConstantInt(&whole)) && whole == 2))
    return to.defineResult(op, to.make<arith::MulFOp>(base, base));
  if (op.name == "pow")
    return direct<math::PowFOp>(to, op);
  // A narrower float would lose the parity of a large exponent.
  Type wide = to.getF64Type();
  Value wideBase = convertFloat(to, base, wide);
  Value result = to.make<math::PowFOp>(
      wideBase, to.convert<arith::SIToFPOp>(exponent, wide));
  to.defineResult(op, convertFloat(to, result, getElementTypeOrSelf(base)));
}

void tile_ir::addArithmeticRules(Rules &rules) {
  rules["absi"] = direct<math::AbsIOp>;
  rules["addi"] = direct<arith::AddIOp>;
  rules["subi"] = direct<arith::SubIOp>;
  rules["muli"] = direct<arith::MulIOp>;
  rules["andi"] = direct<arith::AndIOp>;
  rules["ori"] = direct<arith::OrIOp>;
  rules["xori"] = direct<arith::XOrIOp>;
  rules["shli"] = direct<arith::ShLIOp>;
  rules["shri"] = bySign<arith::ShRUIOp, arith::ShRSIOp>;
  rules["remi"] = bySign<arith::RemUIOp, arith::RemSIOp>;
  rules["mini"] = bySign<arith::MinUIOp, arith::MinSIOp>;
  rules["maxi"] = bySign<arith::MaxUIOp, arith::MaxSIOp>;
  rules["divi"] = divideIntegers;
  rules["negi"] = negateInteger;
  rules["mulhii"] = multiplyHigh;
  rules["cmpi"] = compareIntegers;

  rules["cmpf"] = compareFloats;
  rules["addf"] = rounded<arith::AddFOp>;
  rules["subf"] = rounded<arith::SubFOp>;
  rules["mulf"] = rounded<arith::MulFOp>;
  rules["divf"] = rounded<arith::DivFOp>;
  rules["fma"] = rounded<math::FmaOp>;
  rules["sqrt"] = rounded<math::SqrtOp>;
  rules["minf"] = extremum<arith::MinNumFOp, arith::MinimumFOp>;
  rules["maxf"] = extremum<arith::MaxNumFOp, arith::MaximumFOp>;
  rules["exp"] = approximable<math::ExpOp>;
  rules["tanh"] = approximable<math::TanhOp>;
  rules["exp2"] = [](Translator &to, const StoredOp &op) {
    translateFloat(
        to, op,
        {math::Exp2Op::getOperationName(), "ex2.approx", (op.flags & 1) != 0});
  };
  rules["rsqrt"] = [](Translator &to, const StoredOp &op) {
    translateFloat(to, op,
                   {math::RsqrtOp::getOperationName(), "rsqrt.approx",
                    (op.flags & 1) != 0});
  };
  rules["pow"] = rules["fpowi"] = power;
  rules["absf"] = direct<math::AbsFOp>;
  rules["negf"] = direct<arith::NegFOp>;
  rules["remf"] = direct<arith::RemFOp>;
  rules["ceil"] = direct<math::CeilOp>;
  rules["floor"] = direct<math::FloorOp>;
  rules["log"] = direct<math::LogOp>;
  rules["log2"] = direct<math::Log2Op>;
  rules["sin"] = direct<math::SinOp>;
  rules["cos"] = direct<math::CosOp>;
  rules["tan"] = direct<math::TanOp>;
  rules["sinh"] = direct<math::SinhOp>;
  rules["cosh"] = direct<math::CoshOp>;
  rules["atan2"] = direct<math::Atan2Op>;
}
