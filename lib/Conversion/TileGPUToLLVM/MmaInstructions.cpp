//===- MmaInstructions.cpp - The tensor cores' instructions ---------------===//

#include "MmaInstructions.h"

#include "InlinePTX.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using llvm::formatv;
using ptx::InlinePTX;
using target::spellForPTX;

ptx::MmaForm::MmaForm(MmaOp op)
    : atom(*op.getAtom()), lhsType(spellType(op.getMatrix(true).element)),
      rhsType(spellType(op.getMatrix(false).element)), n(op.getTiling().n) {}

/// Such as ".kind::mxf4.block_scale.scale_vec::2X".
static std::string spellKind(const target::MmaAtom &atom) {
  std::string text =
      atom.kind.empty() ? "" : ".kind::" + std::string(atom.kind);
  if (atom.scaleBlock != 0)
    text += formatv(".block_scale.scale_vec::{0}X", atom.getScalesPerStep());
  return text;
}

//===----------------------------------------------------------------------===//
// Warp products
//===----------------------------------------------------------------------===//

SmallVector<Value> ptx::mmaSync(Emitter &emit, const MmaForm &form,
                                ValueRange lhs, ValueRange rhs,
                                ValueRange accumulator, ValueRange lhsScales,
                                ValueRange rhsScales) {
  const target::MmaAtom &atom = form.atom;
  InlinePTX ptx(emit, accumulator);
  auto pass = [&](ValueRange elements, std::string_view type) {
    if (atom.operandBits == 64)
      return ptx(elements);
    SmallVector<Value> words = emit.pack(elements);
    // Alone in a byte, an e2m1 takes bits 2 to 5.
    if (spellForPTX(type) == "e2m1" && !atom.takesPairs())
      for (Value &word : words)
        word = emit.mul(word, 4);
    return ptx(words);
  };
  std::string left = pass(lhs, form.lhsType);
  std::string right = pass(rhs, form.rhsType);
  std::string scaleType, scales;
  if (atom.scaleBlock != 0) {
    scaleType = ".u" + std::string(spellForPTX(atom.scaleType));
    // The low bytes of the first lanes that may supply them.
    for (ValueRange bytes : {lhsScales, rhsScales})
      scales += ", " + ptx(emit.toI32(emit.pack(bytes)[0])) + ", {0, 0}";
  }
  return ptx.finish(formatv(
      "mma.sync.aligned.m{0}n{1}k{2}.row.col{3}.{4}.{5}.{6}.{4}{7} "
      "{8}, {9}, {10}, {8}{11};",
      atom.m, form.n, atom.takesPairs() ? 2 * atom.k : atom.k / atom.bundled,
      spellKind(atom), spellForPTX(atom.accType), spellForPTX(form.lhsType),
      spellForPTX(form.rhsType), scaleType, ptx.getUpdated(), left, right,
      scales));
}

//===----------------------------------------------------------------------===//
// Warpgroup products
//===----------------------------------------------------------------------===//

SmallVector<Value> ptx::pin(Emitter &emit, ValueRange values) {
  return InlinePTX(emit, values).finish("");
}

void ptx::fenceWgmma(Emitter &emit) {
  emit.create<NVVM::WgmmaFenceAlignedOp>();
}

SmallVector<Value> ptx::wgmma(Emitter &emit, const MmaForm &form,
                              ArrayRef<WgmmaStep> steps, ValueRange accumulator,
                              bool overwrites) {
  InlinePTX ptx(emit, accumulator, /*readsUpdated=*/!overwrites);
  const target::MmaAtom &atom = form.atom;
  SmallVector<std::string> lines;
  for (const WgmmaStep &step : steps) {
    bool isLhsShared = step.lhs.size() == 1;
    std::string lhs = isLhsShared ? ptx(step.lhs[0]) : ptx(step.lhs);
    std::string transposes;
    if (target::MatrixDescriptor::canTranspose(atom)) {
      if (isLhsShared)
        transposes += form.isLhsKMajor ? ", 0" : ", 1";
      transposes += form.isRhsKMajor ? ", 0" : ", 1";
    }
    // The two ones keep the signs of both operands.
    lines.push_back(
        formatv("wgmma.mma_async.sync.aligned.m{0}n{1}k{2}.{3}.{4}."
                "{5} {6}, {7}, {8}, {9}, 1, 1{10};",
                atom.m, form.n, atom.k, atom.accType, spellForPTX(form.lhsType),
                spellForPTX(form.rhsType), ptx.getUpdated(), lhs, ptx(step.rhs),
                overwrites && lines.empty() ? 0 : 1, transposes));
  }
  return ptx.finish(llvm::join(lines, "\n\t"));
}

void ptx::commitWgmma(Emitter &emit) {
  emit.create<NVVM::WgmmaGroupSyncAlignedOp>();
}

SmallVector<Value> ptx::waitWgmma(Emitter &emit, int64_t keep,
                                  ValueRange accumulator) {
  return InlinePTX(emit, accumulator)
      .finish("wgmma.wait_group.sync.aligned " + Twine(keep) + ";");
}

//===----------------------------------------------------------------------===//
// Tensor memory
//===----------------------------------------------------------------------===//

static std::string spellTensor(StringRef name, bool isPaired) {
  return formatv("tcgen05.{0}.cta_group::{1}", name, isPaired ? 2 : 1);
}

void ptx::reserveColumns(Emitter &emit, Value cell, int64_t columns,
                         bool isPaired) {
  InlinePTX ptx(emit);
  ptx.finish(formatv(
      "{0}.sync.aligned.shared::cta.b32 [{1}], {2};\n\t{3}.sync.aligned;",
      spellTensor("alloc", isPaired), ptx(cell), columns,
      spellTensor("relinquish_alloc_permit", isPaired)));
}

void ptx::freeColumns(Emitter &emit, Value address, int64_t columns,
                      bool isPaired) {
  InlinePTX ptx(emit);
  ptx.finish(formatv("{0}.sync.aligned.b32 {1}, {2};",
                     spellTensor("dealloc", isPaired), ptx(address), columns));
}

void ptx::fenceTensorWork(Emitter &emit, bool isAfterSync) {
  InlinePTX(emit).finish(isAfterSync ? "tcgen05.fence::after_thread_sync;"
                                     : "tcgen05.fence::before_thread_sync;");
}

void ptx::tensorMma(Emitter &emit, const target::MmaAtom &atom,
                    const TensorStep &step, bool isPaired) {
  InlinePTX ptx(emit);
  std::string operands = "[" + ptx(step.sum) + "]";
  for (Value value : {step.lhs, step.rhs, emit.i32(step.descriptor)})
    operands += ", " + ptx(value);
  for (Value scales : {step.lhsScales, step.rhsScales})
    if (scales)
      operands += ", [" + ptx(scales) + "]";
  ptx.finish(spellTensor("mma", isPaired) + spellKind(atom) + " " + operands +
             ", " + ptx(step.accumulates) + ";");
}

void ptx::copyScales(Emitter &emit, Value address, Value descriptor) {
  InlinePTX ptx(emit);
  std::string place = ptx(address);
  ptx.finish(formatv("{0}.32x128b.warpx4 [{1}], {2};",
                     spellTensor("cp", /*isPaired=*/false), place,
                     ptx(descriptor)));
}

void ptx::arriveAfterTensorWork(Emitter &emit, Value barrier, bool isPaired,
                                bool inBothBlocks, Value predicate) {
  InlinePTX ptx(emit);
  std::string operands = "[" + ptx(barrier) + "]";
  if (inBothBlocks)
    operands += ", " + ptx(emit.constant(emit.builder.getI16Type(), 0b11));
  ptx.finish(formatv("{0}.mbarrier::arrive::one.shared::cluster{1}.b64 {2};",
                     spellTensor("commit", isPaired),
                     inBothBlocks ? ".multicast::cluster" : "", operands),
             predicate);
}

SmallVector<Value> ptx::loadColumns(Emitter &emit, Value address, int64_t count,
                                    Type element) {
  InlinePTX ptx(emit, SmallVector<Value>(4 * count, emit.zero(element)),
                /*readsUpdated=*/false);
  return ptx.finish(
      formatv("tcgen05.ld.sync.aligned.16x256b.x{0}.b32 {1}, [{2}];", count,
              ptx.getUpdated(), ptx(address)));
}

SmallVector<Value> ptx::waitColumns(Emitter &emit, ValueRange values) {
  return InlinePTX(emit, values).finish("tcgen05.wait::ld.sync.aligned;");
}
