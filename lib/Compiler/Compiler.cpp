//===- Compiler.cpp - From source text to PTX and a launch record ---------===//

#include "tile/Compiler/Compiler.h"

#include "Candidates.h"
#include "Describe.h"
#include "Explain.h"
#include "ForeignLaunch.h"
#include "HostExprBuilder.h"
#include "InterpretedLaunch.h"
#include "PTXEmitter.h"
#include "ParsedModule.h"
#include "Preconditions.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Analysis/KernelInterface.h"
#include "tile/Compiler/Pipeline.h"
#include "tile/Conversion/TileGPUToLLVM/Passes.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Runtime/Errors.h"

using namespace mlir;
using namespace tilejit;
using namespace tilejit::compiler;

struct Source::Impl {
  std::string contents;
  std::string fileName;
  std::vector<runtime::Signature> signatures;
  std::vector<std::vector<unsigned>> readParams;
};

/// Sets the schedule's fields, and returns the constants.
static FailureOr<llvm::StringMap<int64_t>>
applySettings(tile::KernelOp kernel, const Settings &settings) {
  auto fail = [&] { return emitError(kernel.getLoc()); };
  auto schedule = tile_gpu::Schedule::of(kernel);
  llvm::StringMap<int64_t> constants;
  // Only settings choose the launcher, or the runtime would not know of it.
  resetLauncherFields(kernel);
  for (const auto &[key, value] : settings) {
    StringRef name = key;
    if (name.consume_front("schedule.")) {
      if (failed(schedule.set(name, value, fail)))
        return failure();
      schedule.attachTo(kernel);
    } else if (name.starts_with("launcher.")) {
      if (failed(setLauncherField(kernel, name, value)))
        return failure();
    } else {
      constants[name] = value;
    }
  }
  if (failed(tile::checkConstants(kernel, constants)) ||
      failed(adaptToLauncher(kernel)))
    return failure();
  return constants;
}

/// `kernel`, specialized for `request`; null after an error.
static tile::KernelOp prepare(tile::KernelOp kernel, const Request &request) {
  if (!kernel || failed(tile_gpu::setTarget(kernel, request.target)))
    return nullptr;
  FailureOr<llvm::StringMap<int64_t>> constants =
      applySettings(kernel, request.settings);
  if (failed(constants))
    return nullptr;
  // Its author chose instructions for the facts that it states.
  if (tile_gpu::hasRoles(kernel))
    return kernel;

  if (!request.useTensorMaps) {
    auto schedule = tile_gpu::Schedule::of(kernel);
    schedule.tensorMaps = 0;
    schedule.attachTo(kernel);
  }
  applyFacts(kernel, request.facts);
  return failed(tile::specialize(kernel, *constants)) ? nullptr : kernel;
}

/// The same, with packed views as the bytes that a launch passes for them.
static tile::KernelOp prepareToCompile(tile::KernelOp kernel,
                                       const Request &request) {
  kernel = prepare(kernel, request);
  if (kernel && !tile_gpu::hasRoles(kernel) &&
      failed(tile::unpackViews(kernel)))
    return nullptr;
  return kernel;
}

/// What a record takes from the request, and from the kernel before any pass.
static runtime::LaunchRecord startRecord(tile::KernelOp kernel,
                                         const runtime::Signature &signature,
                                         const Request &request) {
  runtime::LaunchRecord record{.signature = signature,
                               .madeViews = describeMadeViews(kernel)};
  bool keepsStatedFacts = request.facts.empty() || tile_gpu::hasRoles(kernel);
  for (auto [position, param] : llvm::enumerate(signature.params))
    record.facts.push_back(keepsStatedFacts ? param.facts
                                            : request.facts[position]);
  for (const runtime::Constant &constant : signature.constants) {
    auto set = request.settings.find(constant.name);
    record.constants[constant.name] =
        set == request.settings.end() ? constant.candidates[0] : set->second;
  }
  return record;
}

static FailureOr<std::string> emit(ParsedModule &parsed, tile::KernelOp kernel,
                                   const runtime::LaunchRecord &record,
                                   Format format) {
  ModuleOp module = parsed.get();
  const target::Target &target = tile_gpu::getTarget(kernel);
  bool isLowered = format == Format::PTX || format == Format::LLVM;
  std::string entry = tile_gpu::getEntryName(kernel);
  PassManager passes(module.getContext());
  if (isLowered)
    passes.addPass(tile_gpu::createTileGPUToLLVMPass());
  else
    passes.addNestedPass<tile::KernelOp>(tile_gpu::createVerifySchedulePass());
  if (failed(passes.run(module)))
    return failure();

  if (isLowered) {
    SymbolTable::setSymbolName(module.lookupSymbol(entry), record.entry);
    return emitPTX(module, target, /*stopAtLLVM=*/format == Format::LLVM);
  }
  if (format == Format::LaunchRecord)
    return record.toJSON();
  if (format == Format::Explanation)
    return explain(kernel, record, parsed.remarks);
  if (format == Format::Drawing)
    return draw(kernel, record);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text;
}

Source::Source(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Source::~Source() = default;

Result<std::shared_ptr<Source>> Source::parse(std::string_view contents,
                                              std::string_view fileName) {
  ParsedModule module(contents, fileName);
  if (!module.get())
    return module.getFailure();
  auto impl =
      std::make_unique<Impl>(std::string(contents), std::string(fileName));
  for (tile::KernelOp kernel : module.get().getOps<tile::KernelOp>()) {
    impl->signatures.push_back(describeSignature(kernel));
    impl->readParams.push_back(findReadParams(kernel));
  }
  return std::shared_ptr<Source>(new Source(std::move(impl)));
}

const std::vector<runtime::Signature> &Source::getSignatures() const {
  return impl->signatures;
}

const std::vector<unsigned> &Source::getReadParams(size_t kernel) const {
  return impl->readParams[kernel];
}

Status Source::checkSettings(size_t kernel, const Settings &settings) const {
  if (settings.empty())
    return {};
  ParsedModule module(impl->contents, impl->fileName);
  if (failed(applySettings(module.keepKernel(kernel), settings)))
    return module.getFailure();
  return {};
}

Result<Output> Source::compile(const Request &request) const {
  ParsedModule module(impl->contents, impl->fileName);
  tile::KernelOp kernel =
      prepareToCompile(module.keepKernel(request.kernel), request);
  if (!kernel)
    return module.getFailure();

  Output output{
      .record = startRecord(kernel, impl->signatures[request.kernel], request)};
  runtime::LaunchRecord &record = output.record;
  record.preconditions = takePreconditions(kernel);
  FailureOr<std::vector<runtime::HostExpr>> grid =
      HostExprBuilder().buildGrid(kernel);
  PassManager passes(kernel.getContext());
  addTileGPUPasses(passes, /*target=*/"");
  if (failed(grid) || failed(passes.run(module.get())) ||
      failed(describeLaunch(kernel, record)) ||
      failed(describeForLauncher(kernel, record)))
    return module.getFailure();
  record.grid = *grid;

  FailureOr<std::string> text = emit(module, kernel, record, request.format);
  if (failed(text))
    return module.getFailure();
  output.text = std::move(*text);
  output.remarks = std::move(module.remarks);
  return output;
}

std::vector<runtime::Candidate>
Source::estimate(Request request, std::span<const Settings> choices) const {
  ParsedModule module(impl->contents, impl->fileName);
  tile::KernelOp original = module.keepKernel(request.kernel);
  // Compiling a choice reports what is wrong with it.
  ScopedDiagnosticHandler silence(original.getContext(), [](Diagnostic &) {});
  std::vector<runtime::Candidate> candidates;
  for (const Settings &settings : choices) {
    request.settings = settings;
    OwningOpRef<ModuleOp> copy = module.get().clone();
    tile::KernelOp kernel =
        prepareToCompile(*copy->getOps<tile::KernelOp>().begin(), request);
    FailureOr<std::vector<runtime::Candidate>> schedules = failure();
    if (kernel)
      schedules = estimateSchedules(kernel);
    for (runtime::Candidate &candidate :
         std::move(schedules).value_or(std::vector<runtime::Candidate>(1))) {
      candidate.settings.insert(settings.begin(), settings.end());
      candidates.push_back(std::move(candidate));
    }
  }
  return candidates;
}

Status Source::interpret(size_t kernel, const Settings &settings,
                         const runtime::BoundArguments &arguments,
                         const std::optional<Grid> &grid,
                         const Printer &print) const {
  ParsedModule module(impl->contents, impl->fileName);
  tile::KernelOp op = prepare(module.keepKernel(kernel),
                              {.kernel = kernel, .settings = settings});
  if (!op)
    return module.getFailure();
  if (tile_gpu::hasRoles(op)) {
    emitError(op.getLoc(), "cannot interpret a kernel written in tile_gpu");
    return module.getFailure();
  }

  TILEJIT_TRY(checkMadeViews(op, arguments, grid));
  if (failed(interpretLaunch(op, arguments, grid, print)))
    return module.getFailure();
  return {};
}
