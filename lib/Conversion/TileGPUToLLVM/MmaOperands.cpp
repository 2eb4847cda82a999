//===- MmaOperands.cpp - How instructions get at their operands -----------===//

#include "MmaOperands.h"

#include "MmaInstructions.h"
#include "NarrowFloats.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Target/Route.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Coord;
using target::MatrixDescriptor;

//===----------------------------------------------------------------------===//
// RegisterOperand
//===----------------------------------------------------------------------===//

static Coord getPaddedShape(const MmaOp::Matrix &matrix) {
  BufferType buffer = matrix.getBuffer();
  if (!buffer)
    return {matrix.getExtent(0), matrix.getExtent(1)};
  return {buffer.getLayout().getPaddedExtent(0),
          buffer.getLayout().getPaddedExtent(1)};
}

RegisterOperand::RegisterOperand(MmaOp op, const MmaOp::Matrix &matrix,
                                 bool isLhs, ValueRange values,
                                 const layout::RegisterLayout &layout,
                                 Emitter &emit, const Prologue &prologue)
    : emit(emit), buffer(matrix.getBuffer()), values(values),
      kAxis(matrix.kAxis),
      fragment(kAxis == (isLhs ? 1 : 0) ? layout
                                        : layout.transpose(Coord{1, 0}),
               getPaddedShape(matrix), op, emit, prologue) {}

Values RegisterOperand::read(function_ref<bool(int64_t, int64_t)> isWanted) {
  Fragment part = fragment;
  part.registers.clear();
  Values held;
  for (auto [reg, coord] : llvm::enumerate(fragment.registers)) {
    if (!isWanted(coord[kAxis], coord[1 - kAxis]))
      continue;
    part.registers.push_back(coord);
    if (!buffer)
      held.push_back(values[reg]);
  }
  return buffer ? readShared(emit, part, buffer, values[0]) : held;
}

Values RegisterOperand::getStep(int64_t first, int64_t count) {
  return read(
      [&](int64_t k, int64_t) { return first <= k && k < first + count; });
}

std::map<int64_t, Value> RegisterOperand::getRange(int64_t k, int64_t begin,
                                                   int64_t end) {
  SmallVector<int64_t> positions;
  Values elements = read([&](int64_t along, int64_t outer) {
    bool isWanted = along == k && begin <= outer && outer < end;
    if (isWanted)
      positions.push_back(outer);
    return isWanted;
  });
  std::map<int64_t, Value> range;
  for (auto [position, element] : llvm::zip_equal(positions, elements))
    range[position] = element;
  return range;
}

//===----------------------------------------------------------------------===//
// SharedOperand
//===----------------------------------------------------------------------===//

static int64_t getOffset(BufferType buffer, int kAxis, int64_t outer,
                         int64_t k) {
  Coord coord = {outer, outer};
  coord[kAxis] = k;
  return buffer.getLayout().getLinearOffset(coord, buffer.getElementBits());
}

static MatrixDescriptor describe(MmaOp op, bool isLhs) {
  target::MmaTiling tiling = op.getTiling();
  MmaOp::Matrix matrix = op.getMatrix(isLhs);
  return MatrixDescriptor::describe(
             *tiling.atom, matrix.getBuffer().getLayout(), matrix.kAxis,
             isLhs ? tiling.atom->m : tiling.n)
      .value_or(MatrixDescriptor());
}

static Value advance(MmaOp::Matrix matrix, Value address, Value part,
                     int64_t partExtent, Emitter &emit) {
  return emit.add(address,
                  emit.mul(part, getOffset(matrix.getBuffer(), matrix.kAxis,
                                           partExtent, 0)));
}

SharedOperand::SharedOperand(MmaOp op, bool isLhs, Value address, Value part,
                             int64_t partExtent, Emitter &emit)
    : SharedOperand(
          op.getMatrix(isLhs).getBuffer(), op.getMatrix(isLhs).kAxis,
          describe(op, isLhs), op.getAtom()->family,
          advance(op.getMatrix(isLhs), address, part, partExtent, emit), emit) {
}

SharedOperand::SharedOperand(BufferType buffer, int kAxis,
                             const MatrixDescriptor &descriptor,
                             target::MmaFamily family, Value address,
                             Emitter &emit)
    : isKMajor(descriptor.isKMajor), emit(emit), buffer(buffer), kAxis(kAxis) {
  Value start = emit.div(emit.mask(address, MatrixDescriptor::addressMask),
                         MatrixDescriptor::addressUnit);
  // Only the low word varies, and 32-bit sums are half the work.
  uint64_t bits = descriptor.encode(family);
  low = emit.add(start, llvm::Lo_32(bits));
  high = emit.i64(static_cast<int64_t>(bits - llvm::Lo_32(bits)));
}

Value SharedOperand::getDescriptor(int64_t outer, int64_t k) {
  Value word = emit.add(low, getOffset(buffer, kAxis, outer, k) /
                                 MatrixDescriptor::addressUnit);
  return emit.create<LLVM::OrOp>(emit.toI64(word), high);
}

//===----------------------------------------------------------------------===//
// PartialSums
//===----------------------------------------------------------------------===//

PartialSums::PartialSums(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                         const Prologue &prologue)
    : emit(emit),
      registers(op.getTiling().getAccumulatorLayout().getRegisters()) {
  for (bool isLhs : {true, false}) {
    MmaOp::Matrix scales = op.getScales(isLhs);
    if (!scales.value || !op.getSumDepth())
      continue;
    Side &side = sides[isLhs ? 0 : 1];
    side.scales.emplace(op, scales, isLhs,
                        isLhs ? operands.getLhsScale() : operands.getRhsScale(),
                        op.getTiling().getScaleLayout(isLhs, scales.getK()),
                        emit, prologue);
    side.type = scales.element;
    side.block = op.getMatrix(isLhs).getK() / scales.getK();
  }
}

void PartialSums::moveTo(int64_t k) {
  position = k;
  splitRows.clear();
  for (Side &side : sides)
    side.known.clear();
}

Value PartialSums::getScale(Side &side, int64_t outer) {
  // Few enough for the registers, and enough to hide the latency of reading.
  constexpr int64_t extent = 32;
  if (!side.scales)
    return {};
  if (!side.known.contains(outer)) {
    int64_t begin = outer / extent * extent;
    std::map<int64_t, Value> range =
        side.scales->getRange(position / side.block, begin, begin + extent);
    Values values(llvm::make_second_range(range));
    if (!side.type.isF32())
      values = widenNarrow(emit, values, side.type, emit.builder.getF32Type());
    for (auto [key, value] :
         llvm::zip_equal(llvm::make_first_range(range), values))
      side.known[key] = value;
  }
  return side.known.at(outer);
}

static Value getPower(Emitter &emit, int exponent) {
  return emit.materialize(
      emit.builder.getF32FloatAttr(std::ldexp(1.0F, exponent)));
}

/// Whether `scale` is above the moderate ones, and whether it is below them.
static std::pair<Value, Value> findExtremes(Emitter &emit, Value scale) {
  Value size = emit.create<LLVM::FAbsOp>(scale);
  auto compare = [&](LLVM::FCmpPredicate predicate, int exponent) -> Value {
    return emit.create<LLVM::FCmpOp>(predicate, size, getPower(emit, exponent));
  };
  return {compare(LLVM::FCmpPredicate::ogt, target::moderateScale),
          compare(LLVM::FCmpPredicate::olt, -target::moderateScale)};
}

/// A row's scale as a moderate factor and a deferred power of two.
static std::pair<Value, Value> splitScale(Emitter &emit, Value scale) {
  auto [isHuge, isTiny] = findExtremes(emit, scale);
  auto choose = [&](int ifHuge) {
    std::array<Value, 3> options = {getPower(emit, ifHuge),
                                    getPower(emit, -ifHuge), getPower(emit, 0)};
    return emit.select(isHuge, options[0],
                       emit.select(isTiny, options[1], options[2]));
  };
  Value factor =
      emit.create<LLVM::FMulOp>(scale, choose(-target::deferredScale));
  return {factor, choose(target::deferredScale)};
}

Coord PartialSums::getCoord(size_t reg) const {
  return layout::toCoord(registers, static_cast<int64_t>(reg), 2);
}

Value PartialSums::prepare(size_t first, size_t count) {
  for (size_t reg = first; reg < first + count; ++reg)
    getScale(sides[0], getCoord(reg)[0]);
  getScale(sides[1], getCoord(first)[1]);
  if (!sides[0].scales || !sides[1].scales)
    return {};

  Type i1 = emit.builder.getI1Type();
  Value isExtreme = emit.zero(i1);
  for (Value row : llvm::make_second_range(sides[0].known)) {
    auto [isHuge, isTiny] = findExtremes(emit, row);
    for (Value test : {isHuge, isTiny})
      isExtreme = emit.create<LLVM::OrOp>(isExtreme, test);
  }
  return emit.equal(emit.create<NVVM::VoteSyncOp>(i1, emit.i32(-1), isExtreme,
                                                  NVVM::VoteSyncKind::any),
                    0);
}

Values PartialSums::addScaled(ValueRange partial, size_t first,
                              const Values &sums, bool defersExtremes) {
  Values results;
  for (auto [index, term] : llvm::enumerate(partial)) {
    Coord coord = getCoord(first + index);
    SmallVector<Value, 3> factors;
    for (int axis : {0, 1})
      if (Value scale = getScale(sides[axis], coord[axis]))
        factors.push_back(scale);
    if (factors.size() == 2 && defersExtremes) {
      auto &[factor, power] = splitRows[coord[0]];
      if (!factor)
        std::tie(factor, power) = splitScale(emit, factors[0]);
      factors = {factor, factors[1], power};
    }
    Value scaled = term, sum = sums[first + index];
    if (factors.empty()) {
      results.push_back(emit.create<LLVM::FAddOp>(scaled, sum));
      continue;
    }
    for (Value factor : ArrayRef(factors).drop_back())
      scaled = emit.create<LLVM::FMulOp>(scaled, factor);
    results.push_back(emit.create<LLVM::FMAOp>(scaled, factors.back(), sum));
  }
  return results;
}

void PartialSums::add(ValueRange partial, size_t first, Values &sums,
                      Value isModerate) {
  if (!isModerate) {
    llvm::copy(addScaled(partial, first, sums, /*defersExtremes=*/true),
               sums.begin() + first);
    return;
  }
  auto branch = emit.create<scf::IfOp>(partial.getTypes(), isModerate,
                                       /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(emit.builder);
  for (bool isExtreme : {false, true}) {
    // What one arm reads or computes is not there for the other.
    llvm::SaveAndRestore columns(sides[1].known);
    llvm::SaveAndRestore rows(splitRows);
    emit.builder.setInsertionPointToStart(isExtreme ? branch.elseBlock()
                                                    : branch.thenBlock());
    // Pinned, lest LLVM merge the ends of the two arms.
    emit.create<scf::YieldOp>(
        ptx::pin(emit, addScaled(partial, first, sums, isExtreme)));
  }
  llvm::copy(branch.getResults(), sums.begin() + first);
}
