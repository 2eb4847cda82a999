//===- ContainerTest.cpp - The frame of stored files, and exports in it ---===//

#include "tile/Runtime/Container.h"

#include "GPUTest.h"
#include "tile/Runtime/ExportFile.h"

using namespace tilejit;
using namespace tilejit::runtime;
using namespace tilejit::test;
using namespace std::string_literals;

static constexpr ContainerFormat format{"EXPT", 1, "a test file"};
static const std::vector<std::string> parts{"a\0b"s, ""};

TEST(Container, HasTheDocumentedBytes) {
  // The checksum is from Python's zlib.crc32.
  std::string bytes = "\x89TileJITEXPT\1\0\0\0\x2F\0\0\0\0\0\0\0"
                      "\3\0\0\0\0\0\0\0a\0b\0\0\0\0\0\0\0\0\xA3\xF8\x6B\x02"s;
  EXPECT_EQ(format.write(parts), bytes);
  EXPECT_EQ(*format.read(bytes), parts);
}

TEST(Container, NoticesEveryTruncationAndEveryFlippedBit) {
  std::string bytes = format.write(parts);
  for (size_t size = 1; size < bytes.size(); ++size)
    EXPECT_THAT(format.read(bytes.substr(0, size)).status(),
                failsWith("is truncated"));
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    EXPECT_FALSE(format.read(changed).ok());
  }
}

TEST(Container, ReadsOlderVersionsOfItsOwnKindOnly) {
  constexpr ContainerFormat newer{"EXPT", 2}, other{"CACH", 1};
  EXPECT_THAT(newer.read(format.write(parts)).status(), succeeds());
  EXPECT_THAT(
      format.read(newer.write(parts)).status(),
      failsWith(
          "has format version 2, but this library reads up to version 1"));
  EXPECT_THAT(format.read(other.write(parts)).status(),
              failsWith("but not a test file"));
}

TEST(ExportFile, RefusesPartsThatDoNotFitTogether) {
  LaunchRecord record{.entry = "e", .target = "sm_80", .threadsPerBlock = 32};
  std::string one = writeCandidates(std::vector<Candidate>(1));
  std::string two = writeCandidates(std::vector<Candidate>(2));
  std::string first = record.toJSON();
  record.signature.name = "other";
  std::string second = record.toJSON();
  auto read = [](const std::vector<std::string> &list) {
    return ExportFile::read(format.write(list), "f").status();
  };
  EXPECT_THAT(read({one, first, ""}), succeeds());
  EXPECT_THAT(read({}), failsWith("cannot load 'f': a family has no code"));
  EXPECT_THAT(read({"", first, ""}), failsWith("malformed candidates"));
  EXPECT_THAT(read({one, "{}", ""}), failsWith("malformed launch record"));
  EXPECT_THAT(read({two, first, ""}), failsWith("a candidate has no code"));
  EXPECT_THAT(read({two, first, "", second, ""}), failsWith("disagree"));
  EXPECT_THAT(read({one, first, "", one, second, ""}),
              failsWith("mixes several"));
}
