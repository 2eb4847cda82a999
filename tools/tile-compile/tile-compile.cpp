//===- tile-compile.cpp - Compiles a kernel ahead of time -----------------===//

#include "Assembler.h"
#include "Common/ArgumentList.h"
#include "Common/Tool.h"
#include "tile/Host/OutputFile.h"
#include "tile/Runtime/Errors.h"

#include "llvm/Support/StringSaver.h"

#include <filesystem>
#include <iostream>
#include <set>

using namespace tilejit;
using namespace tilejit::tools;
namespace cl = llvm::cl;

namespace {
enum class Emit : uint8_t { PTX, Cubin, LLVM, TileGPU, LaunchRecord, Export };
} // namespace

static cl::opt<Emit> emit(
    "emit", cl::desc("What to write"), cl::init(Emit::PTX),
    cl::values(
        clEnumValN(Emit::PTX, "ptx", "PTX text (the default)"),
        clEnumValN(Emit::Cubin, "cubin", "machine code, from ptxas"),
        clEnumValN(Emit::LLVM, "llvm", "LLVM IR"),
        clEnumValN(Emit::TileGPU, "tile-gpu", "the tile_gpu dialect"),
        clEnumValN(Emit::LaunchRecord, "launch-record",
                   "how to launch the PTX, as JSON"),
        clEnumValN(Emit::Export, "export",
                   "a file that runs on any arguments without the compiler")),
    cl::cat(getCategory()));
static cl::opt<std::string>
    outputPath("o", cl::desc("Write here, and not to standard output"),
               cl::value_desc("OUT"), cl::init("-"), cl::cat(getCategory()));
static cl::opt<bool> explain(
    "explain",
    cl::desc(
        "Print the schedule, the shared memory, the barriers and the remarks"),
    cl::cat(getCategory()));
static cl::opt<std::string>
    drawingPath("explain-svg",
                cl::desc("Draw the shared memory and each tile's layout"),
                cl::value_desc("FILE"), cl::cat(getCategory()));

static cl::list<std::string>
    examples("example",
             cl::desc("Export fast code for arguments like these too, written "
                      "as for tile-run"),
             cl::value_desc("'ARG...'"), cl::cat(getCategory()));

static Format getFormat() {
  switch (emit) {
  case Emit::LLVM:
    return Format::LLVM;
  case Emit::TileGPU:
    return Format::TileGPU;
  case Emit::LaunchRecord:
    return Format::LaunchRecord;
  default:
    return Format::PTX;
  }
}

static Status writeExport(const Kernel &kernel) {
  ExportOptions options{.targets = getTargets()};
  std::vector<ArgumentList> lists;
  for (const std::string &example : examples) {
    llvm::BumpPtrAllocator allocator;
    llvm::StringSaver saver(allocator);
    llvm::SmallVector<const char *> words;
    cl::TokenizeGNUCommandLine(example, saver, words);
    Result<ArgumentList> list = ArgumentList::parse(words);
    TILEJIT_TRY(list.status());
    options.examples.push_back(
        lists.emplace_back(*std::move(list)).getArguments());
  }
  Result<std::string> contents = kernel.exportCode(options);
  TILEJIT_TRY(contents.status());
  return host::writeFile(outputPath, *contents);
}

static Status writeCode(const Kernel &kernel) {
  if (emit == Emit::Export)
    return writeExport(kernel);
  Result<Compilation> compilation = kernel.compile(getFormat());
  TILEJIT_TRY(compilation.status());
  printRemarks(*compilation);
  if (emit != Emit::Cubin)
    return host::writeFile(outputPath, compilation->text);

  Result<Assembly> assembly = assemble(*compilation, wantsRemarks());
  TILEJIT_TRY(assembly.status());
  std::cerr << assembly->log;
  return host::writeFile(outputPath, assembly->cubin);
}

static Result<std::string> measureResources(const Kernel &kernel) {
  if (Result<std::string> ptxas = findPtxas(); !ptxas.ok())
    return "Registers and spills are not known: " + ptxas.status().message() +
           "\n";
  Result<Compilation> ptx = kernel.compile();
  TILEJIT_TRY(ptx.status());
  Result<Assembly> assembly = assemble(*ptx, /*verbose=*/true);
  TILEJIT_TRY(assembly.status());
  return describeResources(assembly->log);
}

static Status printExplanation(const Kernel &kernel) {
  Result<Compilation> explanation = kernel.compile(Format::Explanation);
  TILEJIT_TRY(explanation.status());
  TILEJIT_TRY(host::writeFile("-", explanation->text));
  Result<std::string> resources = measureResources(kernel);
  TILEJIT_TRY(resources.status());
  return host::writeFile("-", "\n" + *resources);
}

static Status writeDrawing(const Kernel &kernel) {
  Result<Compilation> drawing = kernel.compile(Format::Drawing);
  TILEJIT_TRY(drawing.status());
  return host::writeFile(drawingPath, drawing->text);
}

static bool wantsDrawing() { return drawingPath.getNumOccurrences() != 0; }

/// An explanation takes the place of the code, unless that is asked for too.
static bool wantsCode() {
  return (!explain && !wantsDrawing()) || outputPath.getNumOccurrences() != 0 ||
         emit.getNumOccurrences() != 0;
}

static Status checkOutputs() {
  std::vector<std::string> paths;
  if (wantsCode())
    paths.push_back(outputPath);
  if (wantsDrawing())
    paths.push_back(drawingPath);
  if (explain)
    paths.emplace_back("-");
  std::set<std::filesystem::path> seen;
  for (const std::string &path : paths) {
    TILEJIT_TRY(checkOutputPath(path));
    std::error_code error;
    std::filesystem::path place = std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, error), error);
    if (!seen.insert(error ? std::filesystem::path(path) : place).second)
      return runtime::fail("two outputs would go to ",
                           path == "-" ? "standard output" : "'" + path + "'",
                           "; give -o and --explain-svg a file each");
  }
  return {};
}

static Status compile() {
  TILEJIT_TRY(checkOutputs());
  if (emit != Emit::Export && !examples.empty())
    return runtime::fail("--example needs --emit=export");
  if (emit == Emit::Export && wantsRemarks())
    return runtime::fail("--remarks describes one variant, but an export holds "
                         "many; use it with tile-run or another --emit");
  bool onlyExports = emit == Emit::Export && !explain && !wantsDrawing();
  Result<KernelOptions> options =
      onlyExports ? getTargetlessOptions() : getKernelOptions();
  TILEJIT_TRY(options.status());
  Result<Program> program = loadProgram();
  TILEJIT_TRY(program.status());
  Result<Kernel> kernel = getKernel(*program, *options);
  TILEJIT_TRY(kernel.status());

  if (explain)
    TILEJIT_TRY(printExplanation(*kernel));
  if (wantsDrawing())
    TILEJIT_TRY(writeDrawing(*kernel));
  return wantsCode() ? writeCode(*kernel) : Status();
}

int main(int argc, char **argv) {
  return runTool(
      {argv, argv + argc}, "tile-compile",
      "Compiles a tile kernel for the facts that its source states.\n",
      compile);
}
