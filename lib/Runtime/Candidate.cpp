//===- Candidate.cpp - Settings that a launch may choose ------------------===//

#include "tile/Runtime/Candidate.h"

#include "tile/Runtime/Errors.h"

#include <algorithm>
#include <utility>

namespace tilejit::runtime {

/// Unsigned LEB128. A negative number takes ten bytes, but those are rare.
static void appendNumber(std::string &bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

std::string writeCandidates(std::span<const Candidate> candidates) {
  std::string bytes;
  appendNumber(bytes, candidates.size());
  for (const Candidate &candidate : candidates) {
    appendNumber(bytes, candidate.settings.size());
    for (const auto &[name, value] : candidate.settings) {
      appendNumber(bytes, name.size());
      bytes += name;
      appendNumber(bytes, value);
    }
    std::span<const HostExpr::Node> nodes;
    if (candidate.cycles)
      nodes = candidate.cycles->getNodes();
    appendNumber(bytes, nodes.size());
    for (const HostExpr::Node &node : nodes) {
      appendNumber(bytes, static_cast<uint64_t>(node.op));
      for (unsigned i = 0; i < HostExpr::getNumFields(node.op); ++i)
        appendNumber(bytes, node.fields[i]);
    }
  }
  return bytes;
}

namespace {
/// After the first mistake, everything reads as zero or empty.
struct Reader {
  uint64_t readNumber() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
      auto byte = static_cast<uint8_t>(rest.front());
      rest.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80)
        return number;
    }
    return refuse("a number does not end");
  }

  /// Of things that take a byte or more each.
  size_t readCount() {
    uint64_t count = readNumber();
    return count <= rest.size() ? count : refuse("a count exceeds the bytes");
  }

  std::string readText() {
    size_t size = readCount();
    return std::string(std::exchange(rest, rest.substr(size)).substr(0, size));
  }

  HostExpr::Node readNode() {
    uint64_t op = readNumber();
    if (op > static_cast<uint64_t>(HostExpr::Op::Select))
      op = refuse(concat("unknown operation ", op));
    HostExpr::Node node{static_cast<HostExpr::Op>(op)};
    for (unsigned i = 0; i < HostExpr::getNumFields(node.op); ++i)
      node.fields[i] = static_cast<int64_t>(readNumber());
    return node;
  }

  Candidate readCandidate(const Signature &signature) {
    Candidate candidate;
    for (size_t left = readCount(); left != 0; --left) {
      std::string name = readText();
      candidate.settings[name] = static_cast<int64_t>(readNumber());
    }
    std::vector<HostExpr::Node> nodes(readCount());
    std::ranges::generate(nodes, [&] { return readNode(); });
    if (nodes.empty())
      return candidate;
    Result<HostExpr> cycles = HostExpr::fromNodes(std::move(nodes), signature);
    if (cycles.ok())
      candidate.cycles = *std::move(cycles);
    else
      refuse(cycles.status().message());
    return candidate;
  }

  uint64_t refuse(std::string_view reason) {
    if (status.ok())
      status = fail("malformed candidates: ", reason);
    rest = {};
    return 0;
  }

  std::string_view rest;
  Status status;
};
} // namespace

Result<std::vector<Candidate>> readCandidates(std::string_view bytes,
                                              const Signature &signature) {
  Reader reader{bytes};
  std::vector<Candidate> candidates;
  for (size_t left = reader.readCount(); left != 0 && reader.status.ok();
       --left)
    candidates.push_back(reader.readCandidate(signature));
  if (candidates.empty() || !reader.rest.empty())
    reader.refuse(candidates.empty() ? "there is none" : "bytes follow them");
  TILEJIT_TRY(reader.status);
  return candidates;
}

} // namespace tilejit::runtime
