//===- CheckTest.cpp - What tile-run's --check accepts and refuses --------===//

#include "tile-run/Check.h"

#include "Helpers.h"

#include <cmath>
#include <cstring>

using namespace tilejit;
using namespace tilejit::test;
using enum ElementType;

/// A column with padding between its elements.
static host::Array makeColumn(ElementType type,
                              const std::vector<double> &values) {
  host::Array array =
      *host::Array::allocate(type, {{std::ssize(values), 1}, {3, 1}});
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    uint64_t bits = host::encodeElement(type, values[i]);
    std::memcpy(array.getElement(i), &bits, runtime::getByteSize(type));
  }
  return array;
}

static Status compare(ElementType type, const std::vector<double> &actual,
                      const std::vector<double> &expected, bool exact = false) {
  return tools::compareArrays(makeColumn(type, actual),
                              makeColumn(type, expected), exact);
}

TEST(Check, NamesTheFirstDifference) {
  EXPECT_THAT(
      compare(F32, {1, 5, 6}, {1, 2, 3}),
      failsWith(
          "2 of 3 elements differ from the interpreter's; the first is "
          "[1, 0], which is 5 (0x40a00000) and should be 2 (0x40000000)"));
}

TEST(Check, FitsTheToleranceToTheType) {
  for (auto [type, allowed] : {std::pair{BF16, 0x1p-6},
                               {F16, 0x1p-9},
                               {F32, 0x1p-13},
                               {F64, 0x1p-40}}) {
    EXPECT_THAT(compare(type, {1 + allowed}, {1}), succeeds());
    EXPECT_FALSE(compare(type, {1 + 2 * allowed}, {1}).ok());
    EXPECT_FALSE(compare(type, {1 + allowed}, {1}, /*exact=*/true).ok());
  }
  EXPECT_FALSE(compare(I32, {1000001}, {1000000}).ok());
}

TEST(Check, ScalesTheToleranceToTheBulkOfTheData) {
  EXPECT_THAT(compare(F32, {1e4, 1e4, 0.5}, {1e4, 1e4, 0}), succeeds());
  EXPECT_FALSE(compare(F32, {1e30, 1, 1, 0.5}, {1e30, 1, 1, 0}).ok());
  EXPECT_FALSE(compare(F32, {0, 0}, {1e-20, 1e-20}).ok());
}

TEST(Check, MatchesNaNAndInfinityOnlyWithThemselves) {
  double nan = std::nan(""), infinity = HUGE_VAL;
  EXPECT_THAT(compare(F32, {-nan, infinity}, {nan, infinity}), succeeds());
  for (auto [a, b] : {std::pair{nan, 1.0},
                      {infinity, 1e38},
                      {infinity, -infinity},
                      {infinity, nan}}) {
    EXPECT_FALSE(compare(F32, {a}, {b}).ok());
    EXPECT_FALSE(compare(F32, {b}, {a}).ok());
  }
}

TEST(Check, LetsFewNarrowFloatsRoundToANeighbour) {
  auto compareRows = [](ElementType type, const std::vector<double> &start,
                        double rest, bool exact = false) {
    host::Array actual = *host::Array::allocate(type, {{128}});
    host::Array expected = *host::Array::allocate(type, {{128}});
    for (int64_t i = 0; i < 128; ++i) {
      actual.setBits(i, host::encodeElement(
                            type, i < std::ssize(start) ? start[i] : rest));
      expected.setBits(i, host::encodeElement(type, rest));
    }
    return tools::compareArrays(actual, expected, exact);
  };
  EXPECT_THAT(compareRows(E2M1, {3, 6}, 4), succeeds());
  EXPECT_THAT(compareRows(E2M1, {-0.0, 0.5, -0.5}, 0), succeeds());
  EXPECT_THAT(compareRows(E8M0, {1, 4}, 2), succeeds());
  EXPECT_THAT(compareRows(E2M1, {3, 6, 3}, 4), failsWith("1 of 128 elements"));
  EXPECT_THAT(compareRows(E2M1, {4, 2}, 4), failsWith("[1], which is 2 (0x4)"));
  EXPECT_FALSE(compareRows(E2M1, {3}, 4, /*exact=*/true).ok());
  EXPECT_FALSE(compareRows(E4M3, {std::nan("")}, 448).ok());
  EXPECT_FALSE(compareRows(I4, {3}, 4).ok());
}

TEST(Check, SeesAStoreBetweenRows) {
  host::Array actual = makeColumn(F32, {1, 2});
  actual.getData()[5] ^= std::byte{1};
  EXPECT_THAT(tools::compareArrays(actual, makeColumn(F32, {1, 2}), false),
              failsWith("outside the view, 5 bytes from its first element"));
}
