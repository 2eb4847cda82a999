//===- Overlap.cpp - Loops whose products run across trips ----------------===//
//
// ptxas schedules across everything but a loop's back edge and a few special
// instructions. Left to itself, it would undo --tile-overlap-products.
//
//===----------------------------------------------------------------------===//

#include "InlinePTX.h"
#include "Lowering.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static Values getWords(Emitter &emit, Value vector) {
  Values words;
  for (int64_t i = 0; i < cast<VectorType>(vector.getType()).getDimSize(0); ++i)
    words.push_back(emit.create<LLVM::ExtractElementOp>(vector, emit.i32(i)));
  return words;
}

/// Carries a product's operand as whole words. Narrow elements would each take
/// a register, and be packed again in every trip.
static void carryWords(scf::ForOp loop, BlockArgument carried) {
  auto tile = cast<RankedTensorType>(carried.getType());
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Type words = VectorType::get(getLayout(tile)->getNumRegisters() *
                                   getStorageBits(tile.getElementType()) / 32,
                               builder.getI32Type());
  for (OpOperand *use :
       {loop.getTiedLoopInit(carried), loop.getTiedLoopYieldedValue(carried)}) {
    builder.setInsertionPoint(use->getOwner());
    use->set(UnrealizedConversionCastOp::create(builder, words, use->get())
                 .getResult(0));
  }
  for (Value value : {Value(carried), Value(loop.getTiedLoopResult(carried))}) {
    value.setType(words);
    builder.setInsertionPointAfterValue(value);
    auto unpack = UnrealizedConversionCastOp::create(builder, tile, value);
    value.replaceAllUsesExcept(unpack.getResult(0), unpack);
  }
}

void tile_gpu::protectOverlap(scf::ForOp loop) {
  for (MmaOp mma : loop.getOps<MmaOp>()) {
    auto carried = dyn_cast<BlockArgument>(mma.getLhs());
    auto await =
        mma.isAsync() ? dyn_cast<AwaitOp>(*mma->user_begin()) : nullptr;
    if (!await || !carried || carried.getOwner() != loop.getBody() ||
        !getLayout(carried.getType()) || !carried.hasOneUse())
      continue;
    carryWords(loop, carried);

    OpBuilder builder(await);
    Emitter emit(builder, await);
    // ptxas moves a wait up past all arithmetic, but moves little across this
    // instruction, which only counts an event for profilers.
    ptx::InlinePTX(emit).finish("pmevent 0;");
    // LLVM must not give the next trip's operand these registers any sooner.
    builder.setInsertionPointAfter(await);
    ptx::InlinePTX use(emit);
    use(ValueRange(getWords(emit, carried)));
    use.finish("");
  }
}

/// Between a tile and the vector of its words, in either direction.
static Values lowerCast(UnrealizedConversionCastOp op,
                        Operands<UnrealizedConversionCastOp> operands,
                        Emitter &emit, Prologue &) {
  ValueRange source = operands.getInputs()[0];
  Type type = op.getType(0);
  if (const layout::RegisterLayout *layout = getLayout(type)) {
    Type element = getElementTypeOrSelf(type);
    if (tile::isNarrow(element))
      element = emit.builder.getI8Type();
    else if (element.isTF32())
      element = emit.builder.getF32Type();
    return emit.unpack(getWords(emit, source[0]), element,
                       layout->getNumRegisters());
  }
  Value vector = emit.create<LLVM::PoisonOp>(type);
  for (auto [i, word] : llvm::enumerate(emit.pack(source)))
    vector = emit.create<LLVM::InsertElementOp>(
        vector, word, emit.i32(static_cast<int64_t>(i)));
  return {vector};
}

void tile_gpu::addOverlapLowerings(Lowerings &lowerings) {
  lowerings.add<UnrealizedConversionCastOp>(lowerCast);
}
