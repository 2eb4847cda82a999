//===- Packing.cpp - Narrow elements, and the bytes that hold them --------===//
//
// A thread holds an element of 8 bits or fewer as an i8, with zeros above it.
//
//===----------------------------------------------------------------------===//

#include "Fragment.h"
#include "NarrowFloats.h"
#include "PackedFloats.h"
#include "mlir/IR/Matchers.h"
#include "tile/Target/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Coord;

static int64_t getBits(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

/// `elements` of `bits` each, side by side from the lowest bit of an integer.
static Value join(Emitter &emit, ValueRange elements, int64_t bits) {
  if (elements.size() == 1)
    return elements[0];
  Value word = emit.i32(0);
  for (auto [i, element] : llvm::enumerate(elements))
    word = emit.create<LLVM::OrOp>(
        word, emit.mul(emit.toI32(element), int64_t{1} << (i * bits)));
  return word;
}

static Value extract(Emitter &emit, Value word, Value shift, int64_t bits) {
  Value field =
      emit.create<LLVM::LShrOp>(word, emit.cast(shift, word.getType()));
  field = emit.cast(field, emit.builder.getI8Type());
  return bits == 8 ? field : emit.mask(field, (1 << bits) - 1);
}

/// Each thread has the whole group of each element that it makes.
template <typename OpType>
static Values lowerRegrouping(OpType op, Operands<OpType> operands,
                              Emitter &emit, Prologue &prologue) {
  auto [axis, sourceCount, resultCount] =
      Regrouping::of(op).value_or(Regrouping());
  const layout::Digits &source =
      getLayout(op.getSource().getType())->getRegisters();
  Fragment fragment(op.getType(), op, emit, prologue);
  int64_t bits = getBits(op.getType());
  // Where threads share a group, each has its own place in it.
  Value ownShift;
  if (!getLayout(op.getSource().getType())
           ->regroup(axis, sourceCount, resultCount)
           .value_or(fragment.layout)
           .hasSameThreads(fragment.layout))
    ownShift = emit.mul(emit.rem(fragment.getThreadPosition(
                                     emit, fragment.layout.getLanes())[axis],
                                 resultCount),
                        bits);

  DenseMap<int64_t, Value> groups;
  Values result;
  for (Coord coord : fragment.registers) {
    Value shift = emit.i32(coord[axis] % resultCount * bits);
    int64_t first = coord[axis] / resultCount * sourceCount;
    Values members;
    for (coord[axis] = first; coord[axis] < first + sourceCount; ++coord[axis])
      members.push_back(operands.getSource()[layout::toIndex(source, coord)]);
    coord[axis] = first;
    Value &group = groups[layout::toIndex(source, coord)];
    if (!group)
      group = join(emit, members, getBits(op.getSource().getType()));
    result.push_back(extract(
        emit, group, ownShift ? emit.add(ownShift, shift) : shift, bits));
  }
  return result;
}

static Values lowerCompact(CompactOp op, Operands<CompactOp> operands,
                           Emitter &emit, Prologue &prologue) {
  constexpr int64_t run = target::tmem::elementsPerContainer;
  Fragment fragment(op.getType(), op, emit, prologue);
  Position position =
      fragment.getThreadPosition(emit, fragment.layout.getLanes());
  tile::PackingGroup group =
      tile::getPackingGroup(op.getSource().getType().getElementType());
  Value zero = emit.zero(emit.builder.getI8Type());
  Values elements, result;
  for (auto [coord, element] :
       llvm::zip_equal(fragment.registers, operands.getSource())) {
    // What overhangs the tile would become part of the padding.
    elements.push_back(
        emit.select(fragment.isInside(emit, position, coord), element, zero));
    if (std::ssize(elements) % group.elements != 0)
      continue;
    Value word = join(emit, ArrayRef(elements).take_back(group.elements),
                      getBits(op.getSource().getType()));
    for (int64_t byte = 0; byte < group.bytes; ++byte)
      result.push_back(extract(emit, word, emit.i32(8 * byte), 8));
    if (elements.size() % run == 0)
      result.resize(elements.size(), zero);
  }
  return result;
}

/// Whether `op` widens e2m1, and may lose the signs of zeros.
static bool widensWeights(Operation *op) {
  auto widen = dyn_cast_or_null<arith::ExtFOp>(op);
  return widen && isa<Float4E2M1FNType>(getElementTypeOrSelf(widen.getIn())) &&
         widen.getFastmath() == arith::FastMathFlags::nsz;
}

namespace {
/// Merges the multiplication by e4m3 scales into the widening of weights. It
/// matches by trait, since a benefit counts only among patterns that match
/// alike.
struct LowerScaledWeights : OpTraitConversionPattern<OpTrait::Elementwise> {
  using OpTraitConversionPattern::OpTraitConversionPattern;

  LogicalResult
  matchAndRewrite(Operation *any, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    auto op = dyn_cast<arith::MulFOp>(any);
    if (!op)
      return failure();
    Operation *scales = op.getRhs().getDefiningOp();
    while (isa_and_present<tile::ReshapeOp, tile::BroadcastOp>(scales))
      scales = scales->getOperand(0).getDefiningOp();
    if (!widensWeights(op.getLhs().getDefiningOp()) ||
        !isa_and_present<arith::ExtFOp>(scales) ||
        !isa<Float8E4M3FNType>(getElementTypeOrSelf(scales->getOperand(0))))
      return failure();
    Emitter emit(rewriter, op);
    Values scaled = scaleWeights(emit, operands[0], operands[1]);
    if (scaled.empty())
      return failure();
    rewriter.replaceOpWithMultiple(op, SmallVector<Values>{scaled});
    return success();
  }
};
} // namespace

void tile_gpu::addPackingLowerings(Lowerings &lowerings) {
  lowerings.patterns.add<LowerScaledWeights>(
      lowerings.converter, lowerings.patterns.getContext(), /*benefit=*/2);
  lowerings.add<tile::PackOp>(lowerRegrouping<tile::PackOp>);
  lowerings.add<tile::UnpackOp>(lowerRegrouping<tile::UnpackOp>);
  lowerings.add<CompactOp>(lowerCompact);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

/// The byte from which `extract` took `code`, as its nibble number `nibble`.
static Value findByte(Value code, int nibble) {
  auto mask = code.getDefiningOp<LLVM::AndOp>();
  auto shift = mask ? mask.getLhs().getDefiningOp<LLVM::LShrOp>() : nullptr;
  if (!shift)
    return {};
  auto narrowed = shift.getRhs().getDefiningOp<LLVM::TruncOp>();
  APInt amount;
  bool matches = narrowed &&
                 matchPattern(narrowed.getArg(), m_ConstantInt(&amount)) &&
                 amount == 4 * nibble;
  return matches ? shift.getLhs() : Value();
}

/// The bytes that `codes` were unpacked from, if they are pairs of neighbours.
static Values findBytes(ValueRange codes) {
  Values bytes;
  for (; codes.size() >= 2; codes = codes.drop_front(2)) {
    bytes.push_back(findByte(codes[0], 0));
    if (!bytes.back() || bytes.back() != findByte(codes[1], 1))
      return {};
  }
  return codes.empty() ? bytes : Values();
}

bool tile_gpu::convertsNarrowType(Operation *op) {
  return isa<CastOpInterface>(op) &&
         (tile::isNarrow(getElementTypeOrSelf(op->getOperand(0))) ||
          tile::isNarrow(getElementTypeOrSelf(op->getResult(0))));
}

static Value convertInteger(Operation *op, Value value, Type from, Type to,
                            Emitter &emit) {
  Type type = to.isInteger(4) ? emit.builder.getI8Type() : to;
  if (isa<arith::ExtSIOp>(op)) {
    if (from.isInteger(4))
      value = emit.create<LLVM::AShrOp>(emit.mul(value, 16),
                                        emit.constant(value.getType(), 4));
    if (value.getType() != type)
      value = emit.create<LLVM::SExtOp>(type, value);
  }
  value = emit.cast(value, type);
  return to.isInteger(4) ? emit.mask(value, 15) : value;
}

/// Widens neighbours in the tile together, since they may have been read as one
/// word even if a thread's registers do not have them side by side.
static Values widenInRuns(Operation *op, ValueRange codes, Type from, Type to,
                          Emitter &emit) {
  Type type = op->getOperand(0).getType();
  if (!getLayout(type))
    return widenNarrow(emit, codes, from, to);
  const layout::Digits &registers = getLayout(type)->getRegisters();
  layout::Digits runs;
  for (bool isRun : {true, false})
    for (const layout::Digit &digit : registers)
      if ((digit.step == 1) == isRun)
        runs.push_back(digit);
  SmallVector<int64_t> order;
  Values ordered, results(codes.size());
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    order.push_back(layout::toIndex(
        registers, layout::toCoord(runs, i, getTileType(type).getRank())));
    ordered.push_back(codes[order.back()]);
  }
  for (auto [reg, value] :
       llvm::zip_equal(order, widenNarrow(emit, ordered, from, to)))
    results[reg] = value;
  return results;
}

Values tile_gpu::convertNarrowType(Operation *op, ValueRange source,
                                   Emitter &emit) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::BitcastOp>(op))
    return source;
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return narrowFloats(emit, source, from, to,
                        narrowing.getRoundingmode().value_or(
                            arith::RoundingMode::to_nearest_even));
  if (!isa<arith::ExtFOp>(op))
    return llvm::map_to_vector(source, [&](Value value) {
      return convertInteger(op, value, from, to, emit);
    });
  if (Values bytes = findBytes(source);
      !bytes.empty() && isa<Float4E2M1FNType>(from))
    return (widensWeights(op) ? widenWeights : widenPacked)(emit, bytes, from,
                                                            to);
  return widenInRuns(op, source, from, to, emit);
}
