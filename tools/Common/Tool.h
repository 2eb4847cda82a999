//===- Tool.h - What tile-compile and tile-run share ------------*- C++ -*-===//

#ifndef TILE_TOOLS_COMMON_TOOL_H
#define TILE_TOOLS_COMMON_TOOL_H

#include "tilejit/Program.h"

#include "llvm/Support/CommandLine.h"

namespace tilejit::tools {

/// The options that --help lists.
llvm::cl::OptionCategory &getCategory();

/// Parses the options in `words`, the first of which is the program's name,
/// and calls `body`. Returns the exit status, which is 1 after a message for
/// every failure, a closed pipe and exhausted memory included.
/// `strayWordHint` continues the message "name one file".
int runTool(std::span<char *> words, const char *name, const char *overview,
            llvm::function_ref<Status()> body, const char *strayWordHint = "");

/// Fails if anything written to `std::cout` was lost.
Status flushOutput();

/// The program in FILE.
Result<Program> loadProgram();

/// Options with --target and --set filled in. Refuses several targets.
Result<KernelOptions> getKernelOptions();
/// The same with no target, and each one that --target names.
Result<KernelOptions> getTargetlessOptions();
std::vector<std::string> getTargets();

/// The kernel that --kernel names.
Result<Kernel> getKernel(const Program &program, const KernelOptions &options);

/// Refuses an output path that would replace FILE.
Status checkOutputPath(const std::string &path);

bool wantsRemarks();

/// With --remarks, prints the target, constants and remarks to standard error.
void printRemarks(const Compilation &compilation);

} // namespace tilejit::tools

#endif // TILE_TOOLS_COMMON_TOOL_H
