//===- CandidateTest.cpp - Candidates as files hold them ------------------===//

#include "tile/Runtime/Candidate.h"

#include "GPUTest.h"

using namespace tilejit::runtime;
using namespace tilejit::test;
using namespace std::string_literals;

static Signature withOneVector() {
  return {.params = {{.isView = true, .extents = {64}, .strides = {1}}}};
}

static Candidate estimated() {
  return {{{"BM", 128}, {"schedule.split_k", -2}},
          HostExpr::extent(0, 0) * HostExpr::multiprocessors() + INT64_MIN};
}

static tilejit::Status read(std::string_view bytes) {
  return readCandidates(bytes, withOneVector()).status();
}

TEST(Candidates, ComeBackWithAndWithoutAnEstimate) {
  std::vector<Candidate> candidates = {estimated(), {}, {{{"BM", 64}}, {}}};
  EXPECT_EQ(*readCandidates(writeCandidates(candidates), withOneVector()),
            candidates);
}

TEST(Candidates, HaveTheDocumentedBytes) {
  HostExpr rows = HostExpr::extent(0, 0);
  Candidate candidate{{{"BM", 128}}, HostExpr::select(rows, rows * 3, rows)};
  EXPECT_EQ(writeCandidates(std::vector{candidate}),
            "\1\1\2BM\x80\1\4"
            "\2\0\0\0\3\7\0\1\x25\0\2\0"s);
}

TEST(Candidates, AreRefusedWhenCutShortOrExtended) {
  std::string bytes = writeCandidates(std::vector{estimated()});
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT(read(bytes.substr(0, size)), failsWith("malformed")) << size;
  EXPECT_THAT(read(bytes + '\0'), failsWith("bytes follow them"));
  EXPECT_THAT(read("\0"s), failsWith("there is none"));
}

TEST(Candidates, AreRefusedForASignatureWithoutTheirArgument) {
  EXPECT_THAT(
      readCandidates(writeCandidates(std::vector{estimated()}), {}).status(),
      failsWith("malformed candidates"));
}

TEST(Candidates, AreRefusedWithImpossibleNumbers) {
  EXPECT_THAT(read("\1\0\1\0\7"s), succeeds());
  EXPECT_THAT(read("\1\0\1\x26\7"s), failsWith("unknown operation 38"));
  EXPECT_THAT(read("\1\0\xFF\xFF\xFF\xFF\x7F\0\7"s),
              failsWith("a count exceeds"));
  EXPECT_THAT(read(std::string(11, '\xFF')), failsWith("does not end"));
}
