//===- MmaOp.cpp - A product, its instruction and its operands ------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using target::MmaFamily;

static SmallVector<int64_t, 2> getShape(Value value) {
  if (auto buffer = dyn_cast<BufferType>(value.getType()))
    return llvm::to_vector<2>(buffer.getShape());
  if (auto tmem = dyn_cast<TmemType>(value.getType()))
    return {tmem.getRows(), tmem.getWidth()};
  return llvm::to_vector<2>(getTileType(value.getType()).getShape());
}

static Type getElementType(Value value) {
  if (auto buffer = dyn_cast<BufferType>(value.getType()))
    return buffer.getElementType();
  if (auto tmem = dyn_cast<TmemType>(value.getType()))
    return tmem.getElementType();
  return getTileType(value.getType()).getElementType();
}

void MmaOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                  Value rhs, Value acc, const target::MmaTiling &tiling) {
  build(builder, state, acc.getType(), lhs, rhs, acc, Value(), Value(), Value(),
        StringRef(tiling.atom->name), tiling.splitM, tiling.splitN, false,
        false, false, false, nullptr, nullptr, nullptr, false);
}

void MmaOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : (*this)->getOpOperands())
    if (isa<BufferType, TmemType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  if (isa<TmemType>(getType()))
    effects.emplace_back(MemoryEffects::Write::get(), &getAccMutable());
}

int64_t MmaOp::Matrix::getExtent(int axis) const {
  return getShape(value)[axis];
}

MmaOp::Matrix MmaOp::getMatrix(bool isLhs) {
  Value value = isLhs ? getLhs() : getRhs();
  bool isTransposed = isLhs ? getTransposeLhs() : getTransposeRhs();
  return {
      value, isLhs != isTransposed ? 1 : 0,
      (isLhs ? getLhsType() : getRhsType()).value_or(getElementType(value))};
}

MmaOp::Matrix MmaOp::getScales(bool isLhs) {
  Value value = isLhs ? getLhsScale() : getRhsScale();
  if (!value)
    return {};
  bool isTransposed = isLhs ? getTransposeLhsScale() : getTransposeRhsScale();
  return {value,
          isa<TmemType>(value.getType()) || isLhs != isTransposed ? 1 : 0,
          getElementType(value)};
}

const target::MmaAtom *MmaOp::getAtom() {
  std::string lhs = spellType(getMatrix(true).element);
  std::string rhs = spellType(getMatrix(false).element);
  std::string acc = spellType(getElementType(getAcc()));
  for (const target::MmaAtom &atom : target::getMmaAtoms())
    if (StringRef(atom.name) == getInstruction() && atom.takes(lhs, rhs, acc) &&
        (atom.scaleBlock == 0 ||
         (getLhsScale() &&
          atom.scaleType == spellType(getScales(true).element))))
      return &atom;
  return nullptr;
}

target::MmaTiling MmaOp::getTiling() {
  Matrix lhs = getMatrix(true), rhs = getMatrix(false);
  target::MmaTiling tiling = target::MmaTiling::cover(
      *getAtom(), lhs.getOuter(), rhs.getOuter(), lhs.getK(), getSplitM(),
      getSplitN(), getSumDepth().has_value());
  tiling.parts = rhs.getK() / lhs.getK();
  return tiling;
}

static LogicalResult verifyPadding(MmaOp op, const MmaOp::Matrix &matrix,
                                   int64_t outer, int64_t k) {
  const layout::SharedLayout &layout = matrix.getBuffer().getLayout();
  if (layout.getPaddedExtent(matrix.kAxis) < k ||
      layout.getPaddedExtent(1 - matrix.kAxis) < outer)
    return op.emitOpError()
           << "reads " << outer << " by " << k
           << " elements, past the padding of " << matrix.getBuffer();
  return success();
}

static LogicalResult verifyOperand(MmaOp op, bool isLhs,
                                   const target::MmaTiling &tiling) {
  const target::MmaAtom &atom = *tiling.atom;
  MmaOp::Matrix matrix = op.getMatrix(isLhs);
  StringRef side = isLhs ? "left" : "right";
  bool isPacked = atom.takesPairs() || (atom.family == MmaFamily::Tensor &&
                                        tile::isSubByte(matrix.element));
  Type held = isPacked ? IntegerType::get(op.getContext(), 8) : matrix.element;
  if (getElementType(matrix.value) != held)
    return op.emitOpError() << "needs a " << side << " operand of " << held;

  if (BufferType buffer = matrix.getBuffer()) {
    int64_t piece = isLhs ? atom.m : tiling.n;
    if (failed(verifyPadding(op, matrix,
                             isLhs ? tiling.getPaddedM() : tiling.getPaddedN(),
                             tiling.getPaddedK() * (isLhs ? 1 : tiling.parts))))
      return failure();
    if (!atom.usesDescriptors())
      return success();
    std::optional<target::MatrixDescriptor> descriptor =
        target::MatrixDescriptor::describe(atom, buffer.getLayout(),
                                           matrix.kAxis, piece);
    if (!descriptor || (isPacked && !descriptor->isKMajor))
      return op.emitOpError() << "has no descriptor for pieces of " << piece
                              << " rows or columns of " << buffer;
    return success();
  }

  if (atom.family == MmaFamily::Tensor || (atom.usesDescriptors() && !isLhs))
    return op.emitOpError() << "needs its " << side << " operand in a buffer";
  if (matrix.kAxis != (isLhs ? 1 : 0) || matrix.getK() != tiling.getPaddedK())
    return op.emitOpError() << "cannot transpose a " << side
                            << " operand in registers, nor pad it along K";
  const layout::RegisterLayout *layout = getLayout(matrix.value.getType());
  layout::RegisterLayout wanted =
      isLhs ? tiling.getLhsLayout() : tiling.getRhsLayout();
  if (layout && *layout != wanted)
    return op.emitOpError() << "needs the " << side << " operand's layout "
                            << LayoutAttr::get(op.getContext(), wanted);
  return success();
}

static LogicalResult verifyScales(MmaOp op, bool isLhs,
                                  const target::MmaTiling &tiling) {
  const target::MmaAtom &atom = *tiling.atom;
  MmaOp::Matrix matrix = op.getMatrix(isLhs);
  MmaOp::Matrix scales = op.getScales(isLhs);
  if (!scales.value && atom.scaleBlock == 0)
    return success();
  if (!scales.value || getShape(scales.value).size() != 2 ||
      scales.getOuter() != matrix.getOuter() || scales.getK() < 1 ||
      matrix.getK() % scales.getK() != 0)
    return op.emitOpError(
        "needs scales for whole blocks of each row or column");

  int64_t block = matrix.getK() / scales.getK();
  bool suits = atom.scaleBlock != 0
                   ? block * atom.getScalesPerStep() == atom.k &&
                         atom.scaleType == spellType(scales.element)
                   : op.getSumDepth() &&
                         block % op.getSumDepth().value_or(1) == 0 &&
                         isa<Float32Type, Float8E8M0FNUType>(scales.element);
  if (!suits || op.getPaired() ||
      (isa<TmemType>(scales.value.getType()) &&
       atom.family != MmaFamily::Tensor))
    return op.emitOpError()
           << "cannot apply scales of " << scales.value.getType()
           << " to blocks of " << block;
  if (!scales.getBuffer() || atom.family == MmaFamily::Tensor)
    return success();
  return verifyPadding(op, scales,
                       isLhs ? tiling.getPaddedM() : tiling.getPaddedN(),
                       tiling.getPaddedK() / block);
}

/// Checks the attributes and the accumulator against the instruction's family.
static LogicalResult verifyForm(MmaOp op, const target::MmaTiling &tiling) {
  const target::MmaAtom &atom = *tiling.atom;
  bool isInTmem = isa<TmemType>(op.getType());
  if (MmaOp::Matrix lhs = op.getMatrix(true);
      tiling.parts > 1 &&
      (op.getSumDepth() || !op.getMatrix(false).getBuffer() ||
       tiling.splitM % tiling.parts != 0 ||
       lhs.getOuter() != tiling.getPaddedM() ||
       lhs.getK() != tiling.getPaddedK()))
    return op.emitOpError()
           << "has " << tiling.parts
           << " parts along K, so it needs equally many warps for each, no "
              "padding "
              "along M or K, no sum_depth, and its right operand in a buffer";
  if (op.isAsync() && !op.needsPending())
    return op.emitOpError()
           << "cannot leave '" << op.getInstruction() << "' pending";
  if (isInTmem != (op.getAccumulates() != nullptr))
    return op.emitOpError("has an `if` exactly if it adds to tensor memory");
  if (std::optional<int64_t> depth = op.getSumDepth();
      depth &&
      (*depth % atom.k != 0 || atom.scaleBlock != 0 || atom.accType != "f32" ||
       atom.family == MmaFamily::Tensor || atom.family == MmaFamily::Scalar))
    return op.emitOpError() << "cannot take sums of " << *depth << " with '"
                            << op.getInstruction() << "'";
  if (atom.family == MmaFamily::Tensor) {
    if (tiling.splitM * tiling.splitN != 1)
      return op.emitOpError("is started by one thread, so it cannot be split");
    if (op.getPaired() &&
        (tiling.repeatM != 1 || 2 * tiling.getPaddedN() > atom.maxN ||
         tiling.getPaddedN() != op.getMatrix(false).getOuter()))
      return op.emitOpError(
          "is paired, so each block needs at most 128 rows, and "
          "a multiple of 16 up to 128 columns of the right operand");
    return success();
  }
  if (isInTmem || op.getPaired())
    return op.emitOpError()
           << "cannot use tensor memory with '" << op.getInstruction() << "'";
  const layout::RegisterLayout *layout = getLayout(op.getType());
  if (layout && *layout != tiling.getAccumulatorLayout())
    return op.emitOpError("needs the accumulator layout ")
           << LayoutAttr::get(op.getContext(), tiling.getAccumulatorLayout());
  return success();
}

LogicalResult MmaOp::verify() {
  Matrix lhs = getMatrix(true);
  Matrix rhs = getMatrix(false);
  SmallVector<int64_t, 2> acc = getShape(getAcc());
  auto agreeAlongK = [&] {
    bool takesParts =
        getAtom() && getAtom()->bundled > 1 && lhs.getK() > 0 && rhs.getK() > 0;
    return takesParts ? rhs.getK() % lhs.getK() == 0 : lhs.getK() == rhs.getK();
  };
  if (getShape(lhs.value).size() != 2 || getShape(rhs.value).size() != 2 ||
      acc.size() != 2 || !agreeAlongK() || lhs.getOuter() != acc[0] ||
      rhs.getOuter() * (getPaired() ? 2 : 1) != acc[1] ||
      std::min({acc[0], acc[1], lhs.getK()}) < 1)
    return emitOpError("needs shapes MxK, KxN and MxN");
  if (!getAtom())
    return emitOpError() << "has no instruction '" << getInstruction()
                         << "' for these element types";
  target::MmaTiling tiling = getTiling();
  if (failed(verifyForm(*this, tiling)))
    return failure();
  for (bool isLhs : {true, false})
    if (failed(verifyOperand(*this, isLhs, tiling)) ||
        failed(verifyScales(*this, isLhs, tiling)))
      return failure();
  return success();
}
