//===- Compiler.h - From source text to PTX and a launch record -*- C++ -*-===//
//
// The compiler as the API sees it. This header includes nothing of MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_COMPILER_COMPILER_H
#define TILE_COMPILER_COMPILER_H

#include "tile/Runtime/BoundArguments.h"
#include "tile/Runtime/CodeSource.h"
#include "tile/Runtime/LaunchRecord.h"
#include "tilejit/Kernel.h"

namespace tilejit::compiler {

/// Names one variant of one kernel.
struct Request {
  /// A position in `Source::getSignatures()`.
  size_t kernel = 0;
  /// Any spelling that `target::findTarget` knows.
  std::string target;
  /// Constants, and schedule fields with their "schedule." prefix. A constant
  /// that is left out takes its first candidate.
  Settings settings;
  /// One entry per parameter, or none for the facts that the source states.
  std::vector<runtime::ParamFacts> facts;
  bool useTensorMaps = true;
  Format format = Format::PTX;
};

struct Output {
  /// The code or record in the requested format.
  std::string text;
  runtime::LaunchRecord record;
  std::vector<std::string> remarks;
};

/// Takes the text of `tile.print`.
using Printer = std::function<void(std::string_view)>;

/// A parsed and verified module. Its members may be called from any thread.
class Source {
public:
  /// Parses MLIR text or bytecode, which messages call `fileName`.
  static Result<std::shared_ptr<Source>> parse(std::string_view contents,
                                               std::string_view fileName);
  ~Source();

  const std::vector<runtime::Signature> &getSignatures() const;

  /// The positions of the views and pointers that `kernel` may read through.
  const std::vector<unsigned> &getReadParams(size_t kernel) const;

  /// Refuses a name that `kernel` does not have, and a value out of range.
  Status checkSettings(size_t kernel, const Settings &settings) const;

  Result<Output> compile(const Request &request) const;

  /// Each of `choices` in place of the settings of `request`, and the same with
  /// other schedules that are worth a look. Each has roughly the cycles that a
  /// launch takes, unless it cannot be planned. Only the comparison between
  /// candidates for one kernel means anything.
  std::vector<runtime::Candidate>
  estimate(Request request, std::span<const Settings> choices) const;

  /// Runs the tile program on host memory. Schedule fields have no effect.
  Status interpret(size_t kernel, const Settings &settings,
                   const runtime::BoundArguments &arguments,
                   const std::optional<Grid> &grid, const Printer &print) const;

private:
  struct Impl;
  explicit Source(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace tilejit::compiler

#endif // TILE_COMPILER_COMPILER_H
