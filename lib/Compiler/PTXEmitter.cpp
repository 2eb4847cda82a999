//===- PTXEmitter.cpp - From the LLVM dialect to PTX ----------------------===//

#include "PTXEmitter.h"

#include "Libdevice.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/BDCE.h"
#include "llvm/Transforms/Scalar/CorrelatedValuePropagation.h"
#include "llvm/Transforms/Scalar/DivRemPairs.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/Reassociate.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace tilejit;

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const target::Target &target) {
  llvm::Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target *const nvptx = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Options are global, but only to the copy of LLVM in this library. Shared
    // addresses have 32 bits. The other two take quadratic time to save moves
    // that ptxas removes anyway.
    for (auto [option, value] :
         {std::pair<const char *, const char *>("nvptx-short-ptr", "true"),
          {"disable-peephole", "true"},
          {"terminal-rule", "false"}})
      llvm::cl::getRegisteredOptions()[option]->addOccurrence(0, "", value);
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(nvptx->createTargetMachine(
      triple, target.name, target::ptxVersionFeature, options, std::nullopt));
}

namespace {
/// Turns off straight-line strength reduction, which takes quadratic time on
/// the long blocks that tiles unroll to, and gains nothing that ptxas does not.
struct PassGate : llvm::OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef name, llvm::StringRef) const override {
    return name != "slsr" && name != "Straight line strength reduction";
  }
};
} // namespace

/// Makes the PTX say which source line each instruction comes from.
static mlir::LogicalResult addLineInfo(mlir::ModuleOp module) {
  // A PTX string has no escapes, so a file name keeps only harmless characters.
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([](mlir::FileLineColRange place) {
    std::string name = place.getFilename().str();
    for (char &c : name)
      if (!llvm::isAlnum(c) && !llvm::StringRef("/._-+ ").contains(c))
        c = '_';
    return mlir::FileLineColLoc::get(
        place.getContext(), name, place.getStartLine(), place.getStartColumn());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/true);
  // The pass looks for a function around every call site, and a global has
  // none.
  for (auto global : module.getOps<mlir::LLVM::GlobalOp>())
    global->setLoc(mlir::UnknownLoc::get(module.getContext()));
  mlir::PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(mlir::LLVM::createDIScopeForLLVMFuncOpPass(
      {mlir::LLVM::DIEmissionKind::DebugDirectivesOnly}));
  return passes.run(module);
}

static llvm::Error linkLibdevice(llvm::Module &module) {
  if (llvm::none_of(module, [](const llvm::Function &function) {
        return function.getName().starts_with("__nv_");
      }))
    return llvm::Error::success();
  llvm::Expected<std::unique_ptr<llvm::Module>> library =
      llvm::getLazyBitcodeModule({compiler::getLibdevice(), "libdevice"},
                                 module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  bool hasFailed = llvm::Linker::linkModules(
      module, std::move(*library), llvm::Linker::LinkOnlyNeeded,
      [](llvm::Module &linked, const llvm::StringSet<> &imported) {
        llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
          return !imported.contains(value.getName());
        });
      });
  return hasFailed ? llvm::createStringError("its symbols do not resolve")
                   : llvm::Error::success();
}

/// The part of LLVM's O2 that changes a kernel, whose tiles are unrolled and
/// vectorized already and whose accesses are inline PTX.
static llvm::FunctionPassManager getScalarPasses() {
  using namespace llvm;
  auto hoist = [](bool speculates) {
    LICMOptions options;
    options.AllowSpeculation = speculates;
    return LICMPass(options);
  };
  LoopPassManager rotate, count;
  rotate.addPass(hoist(false));
  rotate.addPass(LoopRotatePass());
  rotate.addPass(hoist(true));
  count.addPass(IndVarSimplifyPass());
  count.addPass(LoopDeletionPass());

  FunctionPassManager passes;
  passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  passes.addPass(InstCombinePass());
  passes.addPass(SimplifyCFGPass());
  passes.addPass(ReassociatePass());
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(rotate),
                                                 /*UseMemorySSA=*/true));
  passes.addPass(SimplifyCFGPass());
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(count)));
  passes.addPass(GVNPass());
  passes.addPass(SCCPPass());
  passes.addPass(CorrelatedValuePropagationPass());
  passes.addPass(BDCEPass());
  passes.addPass(InstCombinePass());
  passes.addPass(JumpThreadingPass());
  passes.addPass(ADCEPass());
  passes.addPass(
      createFunctionToLoopPassAdaptor(hoist(true), /*UseMemorySSA=*/true));
  passes.addPass(DivRemPairsPass());
  passes.addPass(SimplifyCFGPass());
  return passes;
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  // MLIR cannot say this of inline assembly. Without it, LLVM may move or copy
  // a collective instruction into branches that split a warp.
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->isInlineAsm())
        call->setConvergent();

  llvm::PassBuilder builder(&machine);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager passes;
  // The target's own passes settle libdevice's questions about the GPU.
  builder.invokePipelineStartEPCallbacks(passes, llvm::OptimizationLevel::O2);
  llvm::FunctionPassManager tidy;
  tidy.addPass(llvm::SimplifyCFGPass());
  tidy.addPass(llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
  tidy.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::createModuleToFunctionPassAdaptor(std::move(tidy)));
  passes.addPass(
      llvm::createModuleToPostOrderCGSCCPassAdaptor(llvm::InlinerPass()));
  passes.addPass(llvm::GlobalDCEPass());
  passes.addPass(llvm::createModuleToFunctionPassAdaptor(getScalarPasses()));
  passes.run(module, modules);
}

mlir::FailureOr<std::string> compiler::emitPTX(mlir::ModuleOp module,
                                               const target::Target &target,
                                               bool stopAtLLVM) {
  mlir::MLIRContext &context = *module.getContext();
  mlir::registerBuiltinDialectTranslation(context);
  mlir::registerLLVMDialectTranslation(context);
  mlir::registerNVVMDialectTranslation(context);
  if (mlir::failed(addLineInfo(module)))
    return mlir::failure();
  PassGate gate;
  llvm::LLVMContext llvmContext;
  llvmContext.setOptPassGate(gate);
  std::unique_ptr<llvm::Module> translated =
      mlir::translateModuleToLLVMIR(module, llvmContext, "tilejit");
  if (!translated)
    return mlir::failure();

  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(target);
  translated->setTargetTriple(machine->getTargetTriple());
  translated->setDataLayout(machine->createDataLayout());
  if (llvm::Error error = linkLibdevice(*translated))
    return mlir::emitError(module.getLoc(), "cannot link libdevice: ")
           << llvm::toString(std::move(error));
  optimize(*translated, *machine);

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (stopAtLLVM) {
    translated->print(stream, nullptr);
    return std::string(text);
  }
  {
    // The printer flushes when its pass manager goes.
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                     llvm::CodeGenFileType::AssemblyFile))
      return mlir::emitError(module.getLoc(), "LLVM cannot emit PTX");
    passes.run(*translated);
  }
  return std::string(text);
}
