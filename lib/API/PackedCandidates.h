//===- PackedCandidates.h - Candidates in the disk cache --------*- C++ -*-===//
//
// A kernel's estimates have thousands of nodes, and reading them as JSON would
// take longer than all the rest of a cached launch. The form needs no version,
// since a build sees only its own entries.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_API_PACKEDCANDIDATES_H
#define TILE_API_PACKEDCANDIDATES_H

#include "tile/Runtime/CodeSource.h"

namespace tilejit::api {

std::string packCandidates(std::span<const runtime::Candidate> candidates);

/// Gives none if `bytes` are not what `packCandidates` made for `signature`.
std::vector<runtime::Candidate>
unpackCandidates(std::string_view bytes, const runtime::Signature &signature);

} // namespace tilejit::api

#endif // TILE_API_PACKEDCANDIDATES_H
