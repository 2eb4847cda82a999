//===- TileGPUToLLVM.cpp - The lowering's two steps -----------------------===//

#include "Cooperation.h"
#include "DependentLaunch.h"
#include "Lowering.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "tile/Conversion/TileGPUToLLVM/Passes.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_TILEGPUTOLLVMPASS
#include "tile/Conversion/TileGPUToLLVM/TileGPUToLLVMPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static LogicalResult convertType(Type type, SmallVectorImpl<Type> &results) {
  if (const layout::RegisterLayout *layout = getLayout(type)) {
    (void)convertType(getTileType(type).getElementType(), results);
    results.append(layout->getNumRegisters() - 1, results.back());
  } else if (isa<BufferType, TmemType, ChannelType>(type)) {
    results.push_back(IntegerType::get(type.getContext(), 32));
  } else if (tile::isNarrow(type)) {
    results.push_back(IntegerType::get(type.getContext(), 8));
  } else if (type.isTF32()) {
    results.push_back(Float32Type::get(type.getContext()));
  } else if (!isa<tile::ViewType, tile::PointerType>(type)) {
    // The parts of views are in the prologue's table.
    results.push_back(type);
  }
  return success();
}

/// ptxas serializes all products if a path on which one is running joins one on
/// which none is, before the wait. So a loop that may make no trip gets a
/// branch around it, and waits inside that.
static void waitBeforeJoining(scf::ForOp loop) {
  if (llvm::none_of(loop->getUsers(), llvm::IsaPred<AwaitOp>))
    return;
  // A loop for each arm of a branch would make such joins too.
  for (scf::IfOp inner : loop.getOps<scf::IfOp>())
    inner->removeAttr(usualAttrName);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value makesTrips = makesTrip(builder, loop, loop.getLowerBound());
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), makesTrips,
                                  /*withElseRegion=*/true);
  loop->replaceAllUsesWith(branch);
  loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointAfter(loop);
  DrainOp::create(builder, 0);
  scf::YieldOp::create(builder, loop.getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
}

/// A counter of fewer than 64 bits may wrap after its last trip, and never
/// reach the end. Such a loop counts its trips instead.
static void countTrips(scf::ForOp loop) {
  Value lower = loop.getLowerBound(), step = loop.getStep();
  Type type = step.getType();
  if (type.isIndex() || type.isInteger(64) || matchPattern(step, m_One()))
    return;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value zero = arith::ConstantIntOp::create(builder, type, 0);
  Value runs = makesTrip(builder, loop, lower);
  Value length = arith::SelectOp::create(
      builder, runs,
      arith::SubIOp::create(builder, loop.getUpperBound(), lower), zero);
  loop.setUpperBound(arith::CeilDivUIOp::create(builder, length, step));
  loop.setLowerBound(zero);
  loop.setStep(arith::ConstantIntOp::create(builder, type, 1));
  loop.setUnsignedCmp(true);

  builder.setInsertionPointToStart(loop.getBody());
  auto distance = arith::MulIOp::create(builder, loop.getInductionVar(), step);
  loop.getInductionVar().replaceAllUsesExcept(
      arith::AddIOp::create(builder, lower, distance), distance);
}

static Values lowerMma(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                       Prologue &prologue) {
  if (op.usesTensorMemory())
    return lowerTensorMma(op, operands, emit);
  return (op.usesDescriptors() ? lowerWgmma : lowerWarpMma)(op, operands, emit,
                                                            prologue);
}

/// Rewrites a kernel as the scalar program of one thread.
static LogicalResult lowerKernel(tile::KernelOp kernel,
                                 LLVM::GlobalOp sharedMemory) {
  MLIRContext *context = kernel.getContext();
  // LLVM would hoist work out of such a loop, ahead of the first loads, before
  // it saw that there is no second trip.
  IRRewriter rewriter(context);
  kernel.walk([&](scf::ForOp loop) {
    if (loop->hasAttr(blockLoopAttrName))
      (void)loop.promoteIfSingleIteration(rewriter);
  });
  kernel.walk(waitBeforeJoining);
  kernel.walk(countTrips);
  Prologue prologue(kernel, sharedMemory);
  startBlock(kernel, prologue);
  if (kernel->hasAttr(overlapAttrName))
    awaitPreviousKernel(kernel, prologue);
  for (ChannelOp channel : kernel.getOps<ChannelOp>())
    awaitLateReleases(channel, prologue);
  for (RoleOp role : kernel.getOps<RoleOp>())
    frameTurns(role, prologue);
  kernel.walk(protectOverlap);

  TypeConverter converter;
  converter.addConversion(convertType);
  ConversionTarget target(*context);
  // The terminators go when their regions do.
  target.addLegalOp<tile::KernelOp, RoleOp, tile::YieldOp, YieldOp>();
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  target.addDynamicallyLegalDialect<arith::ArithDialect, math::MathDialect>(
      [&](Operation *op) {
        return converter.isLegal(op) && !isMisconvertedByLLVM(op);
      });

  RewritePatternSet patterns(context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  Lowerings lowerings(converter, patterns, prologue);
  for (auto add :
       {addBlockLowerings, addChannelLowerings, addCombineLowerings,
        addGlobalMemoryLowerings, addIndexedLowerings, addOutputLowerings,
        addPackingLowerings, addElementwiseLowerings, addRegisterLowerings,
        addTensorMemoryLowerings, addSharedMemoryLowerings, addTmaLowerings,
        addNamedBarrierLowerings, addOverlapLowerings, addWgmmaLowerings,
        addTeamLowerings, addClusterSumLowering})
    add(lowerings);
  lowerings.add<MmaOp>(lowerMma);
  // The lowerings look at the original operands, which this mode keeps.
  ConversionConfig config;
  config.allowPatternRollback = true;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(kernel, target, std::move(patterns), config)))
    return failure();
  if (Schedule::of(kernel).maskLoops == 1)
    kernel.walk([&](scf::ForOp loop) { splitUsualTrips(loop, prologue); });
  finishKernel(kernel, prologue);
  return success();
}

/// Goes from the last operation to the first, because lowering one moves all
/// that follows it in its block.
static void lowerControlFlow(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();

  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      ops.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  for (Operation *op : llvm::reverse(ops))
    (void)applicator.matchAndRewrite(op, rewriter);
}

/// Leaves scalar arithmetic and branches to upstream.
static LogicalResult lowerScalars(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateLibDeviceConversionPatterns(converter, patterns, /*benefit=*/2);
  // One instruction does these exactly, where libdevice approximates or rounds
  // 16-bit types twice.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return root && llvm::is_contained({math::SqrtOp::getOperationName(),
                                       math::FmaOp::getOperationName()},
                                      root->getStringRef());
  });

  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalOp<ModuleOp, UnrealizedConversionCastOp>();
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  // Some folders disagree with the operations: atan2(0, 0) would become NaN.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;
  config.buildMaterializations = false;
  if (failed(applyFullConversion(module, target, std::move(patterns), config)))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// Declares `staticBytes` of shared memory, or if that is 0, the launch's.
static LLVM::GlobalOp declareSharedMemory(ModuleOp module,
                                          int64_t staticBytes) {
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  return LLVM::GlobalOp::create(
      builder, module.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), staticBytes),
      /*isConstant=*/false,
      staticBytes == 0 ? LLVM::Linkage::External : LLVM::Linkage::Internal,
      "_shared_memory", /*value=*/Attribute(), target::sharedBaseAlignment,
      static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared));
}

namespace {
struct TileGPUToLLVMPass
    : tile_gpu::impl::TileGPUToLLVMPassBase<TileGPUToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<tile::KernelOp> kernels(module.getOps<tile::KernelOp>());
    if (kernels.empty())
      return;
    OpPassManager verify(ModuleOp::getOperationName());
    verify.addNestedPass<tile::KernelOp>(createVerifySchedulePass());
    if (failed(runPipeline(verify, module)))
      return signalPassFailure();

    int64_t staticBytes = 0;
    for (tile::KernelOp kernel : kernels)
      if (kernel->hasAttr(staticSharedAttrName))
        staticBytes = std::max(staticBytes, getSharedBytes(kernel));
    LLVM::GlobalOp sharedMemory = declareSharedMemory(module, staticBytes);
    for (tile::KernelOp kernel : kernels)
      if (failed(lowerKernel(kernel, sharedMemory)))
        return signalPassFailure();
    lowerControlFlow(module);
    if (failed(lowerScalars(module)))
      signalPassFailure();
  }
};
} // namespace
