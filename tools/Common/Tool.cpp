//===- Tool.cpp - What tile-compile and tile-run share --------------------===//

#include "Common/Tool.h"

#include "tile/Runtime/Errors.h"

#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <iostream>
#include <unistd.h>

namespace cl = llvm::cl;

namespace tilejit::tools {

using runtime::fail;

cl::OptionCategory &getCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

// A list, so that `runTool` and not the parser words the error for several.
static cl::list<std::string> inputPaths(cl::Positional, cl::OneOrMore,
                                        cl::desc("FILE"),
                                        cl::cat(getCategory()));
static cl::opt<std::string>
    kernelName("kernel", cl::desc("The kernel, if FILE has several"),
               cl::value_desc("NAME"), cl::cat(getCategory()));
static cl::list<std::string>
    targets("target", cl::CommaSeparated,
            cl::desc("The architecture, such as sm_90a"),
            cl::value_desc("TARGET"), cl::cat(getCategory()));
static cl::list<std::string>
    settings("set",
             cl::desc("Fix a constant (BN=208) or a field (schedule.stages=4)"),
             cl::value_desc("NAME=VALUE"), cl::cat(getCategory()));
static cl::opt<bool> remarks("remarks",
                             cl::desc("Print what the compiler chose, and why"),
                             cl::cat(getCategory()));

//===----------------------------------------------------------------------===//
// The process
//===----------------------------------------------------------------------===//

static void reportCrash(int) {
  constexpr std::string_view message =
      "internal error: TileJIT crashed. Unless memory ran out, this is a "
      "bug.\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

static void handleSignals() {
  // A closed pipe and a file past its size limit then fail like any write.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  // LLVM aborts when malloc fails, and has no way to return an error then.
  static std::array<char, 1 << 16> memory;
  stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = reportCrash;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    sigaction(signal, &action, nullptr);
}

static Status runToTheEnd(llvm::function_ref<Status()> body) {
  try {
    TILEJIT_TRY(body());
  } catch (const std::bad_alloc &) {
    return Status::error("out of memory");
  }
  return flushOutput();
}

Status flushOutput() {
  return std::cout.flush() ? Status() : fail("cannot write to standard output");
}

int runTool(std::span<char *> words, const char *name, const char *overview,
            llvm::function_ref<Status()> body, const char *strayWordHint) {
  handleSignals();
  cl::HideUnrelatedOptions(getCategory());
  cl::SetVersionPrinter([name](llvm::raw_ostream &out) {
    out << name << " " << TILEJIT_VERSION << "\n";
  });
  bool parsed = cl::ParseCommandLineOptions(
      static_cast<int>(words.size()), words.data(), overview, &llvm::errs());
  // Also after a parse error, which a stray negative number causes.
  if (inputPaths.size() > 1) {
    std::cerr << name << ": error: name one file" << strayWordHint
              << "; see --help\n";
    return 1;
  }
  if (!parsed)
    return 1;

  Status status = runToTheEnd(body);
  if (status.ok())
    return 0;
  // A diagnostic begins with its place, where editors look for it.
  llvm::StringRef firstLine =
      llvm::StringRef(status.message()).split('\n').first;
  if (!firstLine.contains("error: "))
    std::cerr << name << ": error: ";
  std::cerr << status.message() << "\n";
  return 1;
}

//===----------------------------------------------------------------------===//
// The shared options
//===----------------------------------------------------------------------===//

Result<Program> loadProgram() {
  const std::string &path = inputPaths.front();
  return Program::parseFile(path == "-" ? "/dev/stdin" : path);
}

std::vector<std::string> getTargets() { return targets; }

Result<KernelOptions> getKernelOptions() {
  if (targets.size() > 1)
    return fail("only tile-compile --emit=export takes several targets");
  Result<KernelOptions> options = getTargetlessOptions();
  if (options.ok() && !targets.empty())
    options->target = targets.front();
  return options;
}

Result<KernelOptions> getTargetlessOptions() {
  KernelOptions options;
  for (const std::string &setting : settings) {
    auto [name, text] = llvm::StringRef(setting).split('=');
    int64_t value = 0;
    if (name.empty() || text.getAsInteger(10, value))
      return fail("--set takes NAME=INTEGER, but got '", setting, "'");
    if (!options.settings.emplace(name, value).second)
      return fail("--set gives '", name.str(), "' twice");
  }
  return options;
}

Result<Kernel> getKernel(const Program &program, const KernelOptions &options) {
  return program.getKernel(kernelName, options);
}

Status checkOutputPath(const std::string &path) {
  if (path.empty())
    return fail("the output path is empty");
  if (path != "-" && llvm::sys::fs::is_regular_file(path) &&
      llvm::sys::fs::equivalent(path, inputPaths.front()))
    return fail("writing '", path, "' would replace the input file");
  return {};
}

bool wantsRemarks() { return remarks; }

void printRemarks(const Compilation &compilation) {
  if (!remarks)
    return;
  std::cerr << "compiled for " << compilation.target;
  for (const auto &[name, value] : compilation.constants)
    std::cerr << ", " << name << "=" << value;
  std::cerr << "\n";
  for (const std::string &remark : compilation.remarks)
    std::cerr << remark << "\n";
}

} // namespace tilejit::tools
