//===- CodeSource.h - Where a kernel's variants come from -------*- C++ -*-===//

#ifndef TILE_RUNTIME_CODESOURCE_H
#define TILE_RUNTIME_CODESOURCE_H

#include "tile/Runtime/Candidate.h"
#include "tile/Runtime/LaunchRecord.h"

namespace tilejit::runtime {

/// Names one variant of a kernel.
struct VariantKey {
  /// As PTX spells it.
  std::string target;
  /// One entry per parameter.
  std::vector<ParamFacts> facts;
  Settings settings;
  bool useTensorMaps = true;

  std::string toJSON() const;
};

struct Code {
  std::string ptx;
  LaunchRecord record;
  std::vector<std::string> remarks;
};

/// The compiler, or an exported file. Thread-safe.
class CodeSource {
public:
  virtual ~CodeSource() = default;

  /// The ways to complete the settings of `key`, at least one.
  virtual Result<std::vector<Candidate>>
  getCandidates(const VariantKey &key) const = 0;
  /// The record says which facts the code assumes. They may differ from the
  /// key's.
  virtual Result<Code> getCode(const VariantKey &key) const = 0;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_CODESOURCE_H
