//===- LayoutTest.cpp - Laws of layouts, at every coordinate --------------===//

#include "tile/Layout/Exchange.h"
#include "tile/Layout/Shuffle.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

using namespace tilejit::layout;
using testing::HasSubstr;
using testing::Optional;

namespace {

int64_t countElements(const Coord &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

bool isInside(const Coord &coord, const Coord &shape) {
  return std::ranges::equal(coord, shape, std::less());
}

/// The position of `coord` in row-major order, unless it overhangs.
std::optional<int64_t> linearize(const Coord &coord, const Coord &shape) {
  if (!isInside(coord, shape))
    return std::nullopt;
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + coord[axis];
  return position;
}

/// Calls `visit(reg, lane, warp, coord)` for everything that `layout` holds.
void forEachElement(const RegisterLayout &layout, size_t rank, auto visit) {
  for (int64_t warp = 0; warp < layout.getNumWarps(); ++warp)
    for (int64_t lane = 0; lane < lanesPerWarp; ++lane)
      for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg)
        visit(reg, lane, warp, layout.getCoord(reg, lane, warp, rank));
}

/// The elements of each thread.
std::vector<std::set<Coord>> getHoldings(const RegisterLayout &layout,
                                         size_t rank) {
  std::vector<std::set<Coord>> held(layout.getNumWarps() * lanesPerWarp);
  forEachElement(layout, rank,
                 [&](auto, auto lane, auto warp, const Coord &coord) {
                   held[warp * lanesPerWarp + lane].insert(coord);
                 });
  return held;
}

/// Expects each register to keep its element, or to go on overhanging.
void expectReshaped(const RegisterLayout &from, const Coord &shape,
                    const RegisterLayout &to, const Coord &newShape) {
  ASSERT_EQ(to.findError(newShape), std::nullopt);
  ASSERT_EQ(to.getNumRegisters(), from.getNumRegisters());
  forEachElement(
      from, shape.size(), [&](auto reg, auto lane, auto warp, const Coord &at) {
        ASSERT_EQ(
            linearize(to.getCoord(reg, lane, warp, newShape.size()), newShape),
            linearize(at, shape));
      });
}

/// A random layout for each seed. Its digits reach exactly `shape`.
class RandomLayout : public testing::TestWithParam<int> {
protected:
  RandomLayout() : random(GetParam()), rank(pick(1, 3)), shape(rank, 1) {
    std::vector<std::pair<Digits *, int64_t>> wanted(5, {&lanes, 2});
    for (Digits *unit : {&registers, &registers, &registers, &warps})
      wanted.emplace_back(unit, pick(1, 5));
    std::ranges::shuffle(wanted, random);
    for (auto [unit, extent] : wanted) {
      auto axis = static_cast<int>(pick(0, std::ssize(shape) - 1));
      if (unit != &registers && pick(0, 5) == 0) {
        unit->push_back(Digit::replicated(extent));
        continue;
      }
      unit->push_back({extent, axis, shape[axis]});
      shape[axis] *= extent;
    }
    if (pick(0, 1) == 0)
      for (Digits *unit : {&registers, &lanes})
        std::ranges::shuffle(*unit, random);
  }

  int64_t pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  }
  RegisterLayout getLayout() const { return {registers, lanes, warps}; }
  /// A shape with `count` elements.
  Coord pickFactors(int64_t count) {
    Coord factors(pick(1, 3), 1);
    for (int64_t prime = 2; count > 1; ++prime)
      for (; count % prime == 0; count /= prime)
        factors[pick(0, std::ssize(factors) - 1)] *= prime;
    return factors;
  }
  Digits getAllDigits() const {
    Digits all = registers;
    all.insert(all.end(), lanes.begin(), lanes.end());
    all.insert(all.end(), warps.begin(), warps.end());
    return all;
  }

  std::mt19937 random;
  size_t rank;
  Coord shape;
  Digits registers, lanes, warps;
};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLayout, testing::Range(0, 40));

TEST_P(RandomLayout, CanonicalFormKeepsTheMeaning) {
  Digits digits = getAllDigits();
  Digits canonical = canonicalize(digits);
  EXPECT_EQ(canonicalize(canonical), canonical);
  ASSERT_EQ(countIndices(canonical), countIndices(digits));
  for (int64_t index = 0; index < countIndices(digits); ++index)
    ASSERT_EQ(toCoord(canonical, index, rank), toCoord(digits, index, rank));
}

TEST_P(RandomLayout, SplittingDigitsGivesAnEqualLayout) {
  Digits split;
  for (Digit digit : canonicalize(lanes))
    for (; digit.extent > 1; digit.extent /= 2, digit.step *= 2)
      split.push_back({2, digit.axis, digit.step});
  EXPECT_EQ(RegisterLayout(registers, split, warps), getLayout());
}

TEST_P(RandomLayout, AnIndexIsTheFirstThatHoldsItsCoordinate) {
  Digits digits = getAllDigits();
  std::map<Coord, int64_t> first;
  for (int64_t index = 0; index < countIndices(digits); ++index)
    first.emplace(toCoord(digits, index, rank), index);
  ASSERT_EQ(std::ssize(first), countElements(shape));
  for (const auto &[coord, index] : first) {
    ASSERT_TRUE(isInside(coord, shape));
    ASSERT_EQ(toIndex(digits, coord), index);
  }
}

TEST_P(RandomLayout, FitsExactlyTheShapesThatItReaches) {
  EXPECT_EQ(getLayout().findError(shape), std::nullopt);
  EXPECT_EQ(getLayout().findError(Coord(rank, 1)), std::nullopt);
  for (size_t axis = 0; axis < rank; ++axis) {
    EXPECT_EQ(getReach(getAllDigits(), static_cast<int>(axis)), shape[axis]);
    Coord larger = shape;
    ++larger[axis];
    EXPECT_NE(getLayout().findError(larger), std::nullopt);
  }
}

TEST_P(RandomLayout, TransposingPermutesEveryCoordinate) {
  Coord permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::ranges::shuffle(permutation, random);
  Coord inverse(rank);
  for (size_t axis = 0; axis < rank; ++axis)
    inverse[permutation[axis]] = static_cast<int64_t>(axis);

  RegisterLayout transposed = getLayout().transpose(permutation);
  EXPECT_EQ(transposed.transpose(inverse), getLayout());
  forEachElement(getLayout(), rank,
                 [&](auto reg, auto lane, auto warp, const Coord &coord) {
                   Coord moved = transposed.getCoord(reg, lane, warp, rank);
                   for (size_t axis = 0; axis < rank; ++axis)
                     ASSERT_EQ(moved[axis], coord[permutation[axis]]);
                 });
}

TEST_P(RandomLayout, AThreadHoldsJustTheSourcesThatItBroadcasts) {
  int64_t added = pick(0, std::ssize(shape) - 1);
  Coord sourceShape(shape.begin() + added, shape.end());
  for (int64_t &extent : sourceShape)
    extent = pick(0, 1) == 0 ? 1 : extent;
  RegisterLayout source = getLayout().getBroadcastSource(sourceShape, shape);
  ASSERT_EQ(source.findError(sourceShape), std::nullopt);

  std::vector<std::set<Coord>> needed(source.getNumWarps() * lanesPerWarp);
  forEachElement(getLayout(), rank,
                 [&](auto, auto lane, auto warp, const Coord &at) {
                   Coord origin(at.begin() + added, at.end());
                   std::ranges::transform(origin, sourceShape, origin.begin(),
                                          std::modulus());
                   needed[warp * lanesPerWarp + lane].insert(origin);
                 });
  EXPECT_EQ(getHoldings(source, sourceShape.size()), needed);
  EXPECT_EQ(source.getNumRegisters(), std::ssize(needed[0]));
}

TEST_P(RandomLayout, AThreadHoldsJustTheGroupsThatItUnpacks) {
  auto axis = static_cast<int>(pick(0, std::ssize(shape) - 1));
  for (auto [from, to] : {std::pair(1, 2), {2, 1}, {3, 4}, {4, 3}}) {
    std::optional<RegisterLayout> groups = getLayout().regroup(axis, from, to);
    ASSERT_TRUE(groups || from != 1);
    if (!groups || shape[axis] % from != 0)
      continue;
    std::vector<std::set<Coord>> needed(groups->getNumWarps() * lanesPerWarp);
    forEachElement(getLayout(), rank,
                   [&](auto, auto lane, auto warp, const Coord &at) {
                     Coord member = at;
                     for (int64_t i = 0; i < to; ++i) {
                       member[axis] = at[axis] / from * to + i;
                       needed[warp * lanesPerWarp + lane].insert(member);
                     }
                   });
    EXPECT_EQ(getHoldings(*groups, rank), needed);
  }
}

TEST_P(RandomLayout, AThreadHoldsTheTotalsThatItContributesTo) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    auto dropAxis = [&](Coord coord) {
      coord.erase(coord.begin() + axis);
      return coord;
    };
    RegisterLayout reduced = getLayout().reduce(axis, rank);
    ASSERT_EQ(reduced.findError(dropAxis(shape)), std::nullopt);
    std::vector<std::set<Coord>> totals(reduced.getNumWarps() * lanesPerWarp);
    forEachElement(getLayout(), rank,
                   [&](auto, auto lane, auto warp, const Coord &at) {
                     totals[warp * lanesPerWarp + lane].insert(dropAxis(at));
                   });
    EXPECT_EQ(getHoldings(reduced, rank - 1), totals);
    EXPECT_EQ(reduced.getNumRegisters(), std::ssize(totals[0]));
  }
}

TEST_P(RandomLayout, FlatteningIsFreeAndCanBeUndone) {
  Coord line = {countElements(shape)};
  std::optional<RegisterLayout> flat = getLayout().reshape(shape, line);
  if (!flat)
    FAIL() << "the layout has no flat form";
  expectReshaped(getLayout(), shape, *flat, line);
  EXPECT_EQ(flat->reshape(line, shape), getLayout());
}

TEST_P(RandomLayout, AFreeReshapeKeepsEachElementInItsRegister) {
  for (int trial = 0; trial < 8; ++trial) {
    // Every other tile is smaller than the layout along one axis.
    Coord tile = shape;
    int64_t &extent = tile[pick(0, std::ssize(tile) - 1)];
    extent = trial % 2 == 0 ? extent : pick(1, extent);
    Coord newShape = pickFactors(countElements(tile));
    if (auto reshaped = getLayout().reshape(tile, newShape))
      expectReshaped(getLayout(), tile, *reshaped, newShape);
  }
}

TEST(RegisterLayout, AReshapeNeedsEvenDigitsAndOverhangOnlyAtTheEnd) {
  RegisterLayout line({{3, 0, 32}}, {{32, 0, 1}}, {});
  EXPECT_EQ(line.reshape(Coord{96}, Coord{12, 8}),
            RegisterLayout({{3, 0, 4}}, {{8, 1, 1}, {4, 0, 1}}, {}));
  EXPECT_EQ(line.reshape(Coord{96}, Coord{8, 12}), std::nullopt);

  RegisterLayout rows({{3, 0, 1}}, {{32, 1, 1}}, {});
  EXPECT_EQ(rows.reshape(Coord{2, 32}, Coord{64}), line);
  EXPECT_EQ(rows.reshape(Coord{3, 30}, Coord{90}), std::nullopt);
}

TEST_P(RandomLayout, AFreeSliceTakesElementsOfTheSameThread) {
  std::vector<std::set<Coord>> held = getHoldings(getLayout(), rank);
  Digits threads = lanes;
  threads.insert(threads.end(), warps.begin(), warps.end());
  for (int trial = 0; trial < 4; ++trial) {
    Coord offsets, window;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      int64_t period = getReach(threads, axis);
      offsets.push_back(period * pick(0, (shape[axis] - 1) / period));
      window.push_back(pick(1, shape[axis] - offsets.back()));
    }
    std::optional<RegisterLayout> sliced = getLayout().slice(offsets, window);
    if (!sliced)
      FAIL() << "a window that starts on a period is refused";
    ASSERT_EQ(sliced->findError(window), std::nullopt);
    forEachElement(*sliced, rank, [&](auto, auto lane, auto warp, Coord at) {
      std::ranges::transform(at, offsets, at.begin(), std::plus());
      ASSERT_TRUE(held[warp * lanesPerWarp + lane].contains(at));
    });
  }
}

TEST(RegisterLayout, ASliceMustStartWhereTheThreadsRepeat) {
  RegisterLayout layout({{2, 0, 1}, {3, 0, 64}}, {{32, 0, 2}}, {});
  for (int64_t offset = 0; offset <= 128; ++offset)
    EXPECT_EQ(layout.slice(Coord{offset}, Coord{64}).has_value(),
              offset % 64 == 0)
        << offset;
}

TEST_P(RandomLayout, AnExchangeBufferHasOnePlaceForEachElement) {
  int64_t bits = 8 << pick(0, 3);
  Coord tile = {8 * pick(1, 9),
                1024 / bits * pick(1, 2) + 3 * (pick(0, 3) / 3)};
  auto from = RegisterLayout::coalesced(tile, 1, 1 << pick(0, 1), 4);
  auto to = RegisterLayout::coalesced(tile, 0, 1 << pick(0, 1), 4);
  SharedLayout shared = chooseExchangeLayout(tile, from, to, bits);
  ASSERT_EQ(shared.findError(tile, bits), std::nullopt);
  ASSERT_EQ(shared.getSizeInBytes(bits), countElements(tile) * bits / 8);

  std::set<int64_t> offsets;
  for (int64_t i = 0; i < countElements(tile); ++i)
    offsets.insert(shared.getOffset(Coord{i / tile[1], i % tile[1]}, bits));
  EXPECT_EQ(std::ssize(offsets), countElements(tile));
  EXPECT_EQ(*offsets.rbegin(), shared.getSizeInBytes(bits) - bits / 8);
}

TEST(Exchange, PassesCountTheWordsOfTheBusiestBank) {
  SharedLayout shared = SharedLayout::rowMajor(Coord{32, 32});
  auto count = [&](const Digits &registers, const Digits &lanes) {
    return countBankPasses({registers, lanes, {}}, shared, 2, 32);
  };
  EXPECT_EQ(count({}, {{32, 1, 1}}), 1);
  EXPECT_EQ(count({}, {Digit::replicated(32)}), 1);
  EXPECT_EQ(count({}, {{16, 1, 1}, {2, 0, 1}}), 2);
  EXPECT_EQ(count({}, {{32, 0, 1}}), 32);
  EXPECT_EQ(count({{3, 0, 1}}, {{32, 1, 1}}), 3);
  // A vector takes the passes of its bytes, and no more.
  EXPECT_EQ(count({{4, 1, 1}}, {{8, 1, 4}, {4, 0, 1}}), 4);
}

TEST(Exchange, ASwizzleTakesTheConflictsOutOfATransposition) {
  Coord shape = {32, 32};
  RegisterLayout byRow({{32, 0, 1}}, {{32, 1, 1}}, {});
  RegisterLayout byColumn({{32, 1, 1}}, {{32, 0, 1}}, {});
  SharedLayout plain = SharedLayout::rowMajor(shape);
  EXPECT_EQ(chooseExchangeLayout(shape, byRow, byRow, 32), plain);
  EXPECT_EQ(countBankPasses(byColumn, plain, 2, 32), 256);

  // No layout moves 4096 bytes in fewer than 32 passes.
  SharedLayout chosen = chooseExchangeLayout(shape, byRow, byColumn, 32);
  EXPECT_EQ(countBankPasses(byRow, chosen, 2, 32), 32);
  EXPECT_EQ(countBankPasses(byColumn, chosen, 2, 32), 32);
}

TEST_P(RandomLayout, AShuffleFindsEachElementWithAPartner) {
  for (Digit &digit : lanes)
    if (digit.isReplicated())
      digit = {2, 0, std::exchange(shape[0], 2 * shape[0])};
  registers.push_back({2, 0, shape[0]});
  RegisterLayout from = getLayout();
  EXPECT_FALSE(Shuffle::find(from, from, rank));
  std::swap(registers.back(), lanes.front());
  std::ranges::shuffle(registers, random);
  std::ranges::shuffle(lanes, random);
  RegisterLayout to = getLayout();
  std::optional<Shuffle> shuffle = Shuffle::find(from, to, rank);
  if (!shuffle)
    FAIL();

  std::set<int64_t> filled;
  for (int64_t lane = 0; lane < lanesPerWarp; ++lane) {
    for (int64_t side : {0, 1}) {
      int64_t partner = 0;
      for (int bit = 0; bit < Shuffle::numLaneBits; ++bit)
        partner |= (bit == shuffle->tradedBit ? side : lane >> bit & 1)
                   << shuffle->sourceBits[bit];
      for (const auto &[source, result] : shuffle->pairs) {
        ASSERT_EQ(from.getCoord(source[lane >> shuffle->tradedBit & 1], partner,
                                0, rank),
                  to.getCoord(result[side], lane, 0, rank));
        filled.insert(result[side]);
      }
    }
  }
  EXPECT_EQ(std::ssize(filled), to.getNumRegisters());
}

TEST_P(RandomLayout, ReorderingRegistersMovesNothingBetweenThreads) {
  RegisterLayout renamed({registers.rbegin(), registers.rend()}, lanes, warps);
  EXPECT_TRUE(renamed.hasSameThreads(getLayout()));
  EXPECT_EQ(getHoldings(renamed, rank), getHoldings(getLayout(), rank));

  RegisterLayout moved(registers, {lanes.rbegin(), lanes.rend()}, warps);
  EXPECT_EQ(moved.hasSameThreads(getLayout()),
            getHoldings(moved, rank) == getHoldings(getLayout(), rank));
}

TEST_P(RandomLayout, RunsAreAlignedAndStayInTheirThreadOrWarp) {
  RegisterLayout layout = getLayout();
  std::set<std::pair<int64_t, Coord>> inWarp;
  forEachElement(layout, rank, [&](auto, auto, auto warp, const Coord &coord) {
    inWarp.emplace(warp, coord);
  });
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    int64_t run = layout.getRegisterRun(axis);
    int64_t warpRun = layout.getWarpRun(axis);
    forEachElement(
        layout, rank, [&](auto reg, auto lane, auto warp, const Coord &at) {
          Coord start = at;
          start[axis] -= at[axis] % run;
          ASSERT_EQ(layout.getCoord(reg - reg % run, lane, warp, rank), start);
          start[axis] =
              at[axis] - at[axis] % warpRun + (at[axis] + 1) % warpRun;
          ASSERT_TRUE(inWarp.contains({warp, start}));
        });
  }
}

TEST_P(RandomLayout, ACoalescedLayoutHoldsAnyTileInVectors) {
  Coord tile(rank);
  std::ranges::generate(tile, [&] { return pick(1, 23); });
  auto axis = static_cast<int>(pick(0, std::ssize(tile) - 1));
  int64_t width = int64_t{1} << pick(0, 3);
  int64_t numWarps = pick(1, 7);
  RegisterLayout layout =
      RegisterLayout::coalesced(tile, axis, width, numWarps);
  ASSERT_EQ(layout.findError(tile), std::nullopt);
  EXPECT_EQ(layout.getNumWarps(), numWarps);
  EXPECT_EQ(layout.getRegisterRun(axis) % width, 0);
  if (tile[axis] > width)
    EXPECT_EQ(layout.getCoord(0, 1, 0, rank)[axis], width);

  std::set<Coord> held;
  forEachElement(layout, rank, [&](auto, auto, auto, const Coord &coord) {
    if (isInside(coord, tile))
      held.insert(coord);
  });
  EXPECT_EQ(std::ssize(held), countElements(tile));
}

TEST_P(RandomLayout, PanelsFillTheirBufferWithoutOverlap) {
  int64_t bytes = int64_t{1} << pick(0, 3);
  Panels panels = {static_cast<int>(pick(0, 1)), 16 * pick(1, 8) / bytes,
                   pick(2, 20), pick(1, 3)};
  SharedLayout layout = SharedLayout::fromPanels(panels, 8 * bytes);
  EXPECT_EQ(layout.getPanels(8 * bytes), panels);

  Coord tile(2, panels.numRows);
  tile[panels.contiguousAxis] = panels.rowElements * panels.numPanels;
  EXPECT_EQ(layout.findError(tile, 8 * bytes), std::nullopt);
  std::set<int64_t> offsets;
  for (int64_t i = 0; i < tile[0]; ++i)
    for (int64_t j = 0; j < tile[1]; ++j)
      offsets.insert(layout.getOffset(Coord{i, j}, 8 * bytes));
  EXPECT_EQ(std::ssize(offsets), countElements(tile));
  EXPECT_EQ(*offsets.rbegin() + bytes, layout.getSizeInBytes(8 * bytes));
}

TEST(SharedLayout, ASwizzleSpreadsEightRowsOverAllBanks) {
  for (int64_t rowBytes : {32, 64, 128}) {
    SharedLayout layout = SharedLayout::fromPanels({1, rowBytes, 8, 1}, 8);
    EXPECT_EQ(layout.getAlignment(), 8 * rowBytes);
    for (int64_t column = 0; column < rowBytes; column += 16) {
      std::set<int64_t> banks;
      for (int64_t row = 0; row < 8; ++row)
        banks.insert(layout.getOffset(Coord{row, column}, 8) / 4 % 32);
      EXPECT_EQ(banks.size(), 8U) << rowBytes << " bytes, column " << column;
    }
  }
}

TEST(SharedLayout, RowMajorHasTheLastAxisFastest) {
  SharedLayout layout = SharedLayout::rowMajor(Coord{3, 5, 7});
  EXPECT_EQ(layout.getOffset(Coord{2, 3, 4}, 32), 4 * (2 * 35 + 3 * 7 + 4));
  EXPECT_EQ(layout.getSizeInBytes(32), 4 * 105);
  EXPECT_EQ(layout.getPanels(32), std::nullopt);
}

TEST(Digits, AGapOrAnOverlapIsAnError) {
  Coord shape = {8};
  EXPECT_THAT(findCoverageError({{2, 0, 1}, {4, 0, 4}}, shape),
              Optional(HasSubstr("step 4, but the digits below it reach 2")));
  EXPECT_THAT(findCoverageError({{4, 0, 1}, {4, 0, 2}}, shape),
              Optional(HasSubstr("step 2, but the digits below it reach 4")));
}

} // namespace
