//===- PackedCandidates.cpp - Candidates in the disk cache ----------------===//

#include "PackedCandidates.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

namespace tilejit::api {

using namespace runtime;

std::string packCandidates(std::span<const Candidate> candidates) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  for (const Candidate &candidate : candidates) {
    llvm::encodeULEB128(candidate.settings.size(), stream);
    for (const auto &[name, value] : candidate.settings) {
      stream << name << '\0';
      llvm::encodeSLEB128(value, stream);
    }
    std::span<const HostExpr::Node> nodes;
    if (candidate.cycles)
      nodes = candidate.cycles->getNodes();
    llvm::encodeULEB128(nodes.size(), stream);
    for (const HostExpr::Node &node : nodes) {
      stream << static_cast<char>(node.op);
      for (int64_t field : node.fields)
        llvm::encodeSLEB128(field, stream);
    }
  }
  return bytes;
}

std::vector<Candidate> unpackCandidates(std::string_view bytes,
                                        const Signature &signature) {
  llvm::DataExtractor data(llvm::StringRef(bytes), /*IsLittleEndian=*/true,
                           /*AddressSize=*/8);
  llvm::DataExtractor::Cursor at(0);
  std::vector<Candidate> candidates;
  bool isValid = true;
  while (at && !data.eof(at)) {
    Candidate &candidate = candidates.emplace_back();
    for (uint64_t left = data.getULEB128(at); at && left != 0; --left) {
      std::string name = data.getCStrRef(at).str();
      candidate.settings[name] = data.getSLEB128(at);
    }
    std::vector<HostExpr::Node> nodes;
    for (uint64_t left = data.getULEB128(at); at && left != 0; --left) {
      HostExpr::Node &node = nodes.emplace_back();
      node.op = static_cast<HostExpr::Op>(data.getU8(at));
      isValid &= node.op <= HostExpr::Op::Select;
      for (int64_t &field : node.fields)
        field = data.getSLEB128(at);
    }
    if (nodes.empty())
      continue;
    Result<HostExpr> cycles = HostExpr::fromNodes(std::move(nodes), signature);
    isValid &= cycles.ok();
    if (cycles.ok())
      candidate.cycles = *std::move(cycles);
  }
  if (llvm::errorToBool(at.takeError()) || !isValid)
    candidates.clear();
  return candidates;
}

} // namespace tilejit::api
