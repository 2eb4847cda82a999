//===- TargetTest.cpp - Names, registers and the copy engine's boxes ------===//

#include "tile/Target/Target.h"
#include "tile/Target/Tma.h"

#include <gtest/gtest.h>

using namespace tilejit::layout;
using namespace tilejit::target;

namespace {

TEST(Target, EverySpellingNamesTheSameTarget) {
  EXPECT_EQ(getDefaultTarget().name, "sm_90a");
  for (const char *name : {"sm_90a", "sm_90", "sm90", "90a", "90", "SM_90A"})
    EXPECT_EQ(findTarget(name), &getDefaultTarget()) << name;
}

TEST(Target, NearMissesNameNone) {
  for (const char *name :
       {"", "sm", "sm_", "sm_9", "sm_900", "sm_90b", "sm_80a", "sm__90", "_90",
        "sm_090", "sm_90a ", "\xff"})
    EXPECT_EQ(findTarget(name), nullptr) << name;
}

TEST(Target, EachIsFoundAndListed) {
  std::string message = describeUnknownTarget("sm_1");
  EXPECT_TRUE(message.starts_with("unknown target 'sm_1'")) << message;
  for (const Target &target : getTargets()) {
    EXPECT_EQ(findTarget(target.name), &target);
    EXPECT_EQ(findTarget(std::to_string(target.computeCapability)), &target);
    EXPECT_NE(message.find(target.name), std::string::npos);
    EXPECT_EQ(target.has(WarpgroupMma), target.name == "sm_90a");
  }
}

TEST(Target, ThreadsStartWithTheRegistersOfTheFullestPartition) {
  for (auto [warps, registers] : {std::pair(1, 255),
                                  {8, 255},
                                  {9, 168},
                                  {12, 168},
                                  {13, 128},
                                  {20, 96},
                                  {24, 80},
                                  {28, 72},
                                  {32, 64}})
    EXPECT_EQ(getRegistersAtLaunch(warps), registers) << warps << " warps";
}

TEST(Target, ResidentBlocksShareMemoryAndRegisters) {
  // An H100 has 228 KiB, of which the system takes 1 for each block.
  const Target &hopper = *findTarget("sm_90a");
  for (auto [occupancy, kibibytes] :
       {std::pair(1, 227), {2, 113}, {3, 75}, {4, 56}})
    EXPECT_EQ(
        getShare(hopper, occupancy, /*isStatic=*/false).sharedBytesPerBlock,
        1024 * kibibytes);
  EXPECT_EQ(getRegistersAtLaunch(8, /*occupancy=*/2), 128);
  EXPECT_EQ(getRegistersAtLaunch(8, /*occupancy=*/3), 80);
}

/// Checks that the copy engine, which writes each box densely and swizzles the
/// addresses, fills the buffer as `panels` says.
void expectBoxesFill(const Panels &panels, int64_t bytes) {
  SharedLayout layout = SharedLayout::fromPanels(panels, 8 * bytes);
  std::optional<tma::Boxes> boxes = tma::Boxes::cover(layout, 8 * bytes);
  if (!boxes)
    FAIL() << "no boxes for " << panels.numRows << " rows";
  int inner = boxes->contiguousAxis;
  int64_t rowBytes = boxes->shape[inner] * bytes;
  int64_t rows = boxes->shape[1 - inner];
  int64_t swizzle = layout.getSwizzleBytes();
  ASSERT_LE(std::max(boxes->shape[0], boxes->shape[1]), 256);

  int64_t address = 0;
  for (const Coord &origin : boxes->origins) {
    ASSERT_EQ(address % std::max<int64_t>(128, 8 * swizzle), 0);
    for (int64_t done = 0; done < rows * rowBytes; done += 16, address += 16) {
      Coord coord = origin;
      coord[inner] += done % rowBytes / bytes;
      coord[1 - inner] += done / rowBytes;
      int64_t flip = swizzle == 0 ? 0 : address / 128 % (swizzle / 16) * 16;
      ASSERT_EQ(layout.getOffset(coord, 8 * bytes), address ^ flip);
    }
  }
  EXPECT_EQ(address, layout.getSizeInBytes(8 * bytes));
}

TEST(Tma, BoxesFillABufferAsItsLayoutSays) {
  for (int axis : {0, 1})
    for (int64_t bytes : {1, 2, 4})
      for (int64_t rowBytes : {16, 32, 48, 64, 128, 208})
        for (int64_t rows : {8, 104, 256, 264, 384})
          for (int64_t numPanels : {1, 3})
            expectBoxesFill({axis, rowBytes / bytes, rows, numPanels}, bytes);
}

TEST(Tma, ASingleBoxMayHaveAnyHeight) { expectBoxesFill({1, 8, 9, 1}, 2); }

TEST(Tma, LayoutsThatNoBoxesFillAreRefused) {
  auto cover = [](Panels panels) {
    return tma::Boxes::cover(SharedLayout::fromPanels(panels, 16), 16);
  };
  EXPECT_FALSE(cover({1, 12, 8, 1})) << "rows of 24 bytes";
  EXPECT_FALSE(cover({1, 264, 8, 1})) << "rows of over 256 elements";
  EXPECT_FALSE(cover({1, 8, 9, 2})) << "the second box starts at byte 144";
  EXPECT_FALSE(cover({1, 64, 4, 2})) << "it starts inside a swizzle's period";
}

} // namespace
