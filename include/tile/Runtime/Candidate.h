//===- Candidate.h - Settings that a launch may choose ----------*- C++ -*-===//

#ifndef TILE_RUNTIME_CANDIDATE_H
#define TILE_RUNTIME_CANDIDATE_H

#include "tile/Runtime/HostExpr.h"
#include "tilejit/Tuning.h"

#include <optional>

namespace tilejit::runtime {

/// One combination of constants and schedule fields.
struct Candidate {
  Settings settings;
  /// Without an estimate, it ranks last.
  std::optional<HostExpr> cycles;

  bool operator==(const Candidate &) const = default;
};

/// The form in exports and in the disk cache; docs/caching.md describes it. It
/// is binary because estimates have thousands of nodes, which as JSON would
/// take longer to read than all the rest of a cached launch.
std::string writeCandidates(std::span<const Candidate> candidates);

/// Refuses an empty list, and estimates that do not suit `signature`.
Result<std::vector<Candidate>> readCandidates(std::string_view bytes,
                                              const Signature &signature);

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_CANDIDATE_H
