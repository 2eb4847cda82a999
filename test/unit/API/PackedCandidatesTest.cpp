//===- PackedCandidatesTest.cpp - Candidates as the disk cache holds them ===//

#include "API/PackedCandidates.h"

#include <gtest/gtest.h>

using namespace tilejit::api;
using namespace tilejit::runtime;

static Signature withOneVector() {
  return {.params = {{.isView = true, .extents = {64}, .strides = {1}}}};
}

static Candidate estimated() {
  return {{{"BM", 128}, {"schedule.split_k", -2}},
          HostExpr::extent(0, 0) * HostExpr::multiprocessors() + 7};
}

TEST(PackedCandidates, ComeBackWithAndWithoutAnEstimate) {
  std::vector<Candidate> candidates = {estimated(), {}, {{{"BM", 64}}, {}}};
  std::vector<Candidate> back =
      unpackCandidates(packCandidates(candidates), withOneVector());
  ASSERT_EQ(back.size(), candidates.size());
  for (size_t i = 0; i < back.size(); ++i) {
    EXPECT_EQ(back[i].settings, candidates[i].settings);
    EXPECT_EQ(back[i].cycles, candidates[i].cycles);
  }
}

TEST(PackedCandidates, AreRefusedWhenCutShort) {
  std::string bytes = packCandidates(std::vector{estimated()});
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_TRUE(
        unpackCandidates(bytes.substr(0, size), withOneVector()).empty())
        << size;
}

TEST(PackedCandidates, AreRefusedForASignatureWithoutTheirArgument) {
  EXPECT_TRUE(
      unpackCandidates(packCandidates(std::vector{estimated()}), {}).empty());
}

TEST(PackedCandidates, AreRefusedWithAnUnknownOperation) {
  std::string bytes = packCandidates(std::vector<Candidate>{{{}, HostExpr(7)}});
  ASSERT_EQ(unpackCandidates(bytes, {}).size(), 1U);
  // The counts of settings and of nodes come first.
  bytes[2] = static_cast<char>(static_cast<int>(HostExpr::Op::Select) + 1);
  EXPECT_TRUE(unpackCandidates(bytes, {}).empty());
}
