//===- RouteTest.cpp - Native and emulated products -----------------------===//

#include "tile/Target/Route.h"

#include <gtest/gtest.h>

using namespace tilejit::target;

namespace {

OperandFormat mx(const char *type, int64_t block = 32) {
  return {type, "f8E8M0FNU", block};
}
OperandFormat nvfp4() { return {"f4E2M1FN", "f8E4M3FN", 16}; }

/// The instruction's name, or how the product is emulated.
std::string route(const char *target, const RouteRequest &request) {
  std::optional<Route> found = findRoute(*findTarget(target), request);
  if (!found)
    return "none";
  return found->isEmulated ? found->describeEmulation(request)
                           : std::string(found->atom->name);
}

TEST(Route, TakesTheInstructionForExactlyItsFormats) {
  OperandFormat fp4 = mx("f4E2M1FN");
  EXPECT_EQ(route("sm_120a", {fp4, fp4, "f32"}), "mma.sync.mxf4");
  EXPECT_EQ(route("sm_121a", {nvfp4(), nvfp4(), "f32"}), "mma.sync.mxf4nvf4");
  EXPECT_EQ(route("sm_120a", {mx("f6E3M2FN"), fp4, "f32"}),
            "mma.sync.mxf8f6f4");
  EXPECT_EQ(route("sm_103a", {mx("f4E2M1FN", 16), mx("f4E2M1FN", 16), "f32"}),
            "tcgen05.mxf4nvf4");
  EXPECT_EQ(route("sm_100a", {{"i8"}, {"i8"}, "i32"}), "tcgen05.i8");
  EXPECT_EQ(route("sm_103a", {{"i8"}, {"i8"}, "i32"}), "mma.sync");
}

TEST(Route, NeverMultipliesAnOperandByAScaleThatCouldOverflowIt) {
  EXPECT_EQ(route("sm_90a", {mx("f8E4M3FN"), mx("f8E5M2"), "f32"}),
            "by wgmma, with scales applied to each sum of 32");
  EXPECT_EQ(route("sm_80", {mx("f4E2M1FN"), nvfp4(), "f32"}),
            "by mma.sync on operands scaled into f16, with scales applied to "
            "each sum of 32");
  EXPECT_EQ(route("sm_120a", {mx("f4E2M1FN", 16), mx("f8E4M3FN"), "f32"}),
            "by mma.sync on operands widened to f16, with scales applied to "
            "each sum of 16");
  EXPECT_EQ(route("sm_90a", {nvfp4(), nvfp4(), "f32"}),
            "by wgmma on operands scaled into f16");
}

TEST(Route, LeavesToLossySumsOnlyTheWidenedTypesThatTheyKeepExact) {
  OperandFormat fp4 = mx("f4E2M1FN");
  EXPECT_EQ(route("sm_90a", {fp4, fp4, "f32"}),
            "by wgmma on operands widened to e4m3, with scales applied to each "
            "sum of 32");
  EXPECT_EQ(route("sm_90a", {fp4, mx("f6E3M2FN"), "f32"}),
            "by wgmma on operands widened to f16, with scales applied to each "
            "sum of 32");
  EXPECT_EQ(route("sm_90a", {{"f4E2M1FN"}, {"f4E2M1FN"}, "f32"}),
            "by wgmma on operands widened to f16");
}

TEST(Route, ScalesWeightsIntoTheOtherSidesType) {
  EXPECT_EQ(route("sm_90a", {{"bf16"}, mx("f4E2M1FN"), "f32"}),
            "by wgmma on operands scaled into bf16");
  EXPECT_EQ(route("sm_100a", {nvfp4(), {"f16"}, "f32"}),
            "by tcgen05.f16 on operands scaled into f16");
}

TEST(Route, PromotesLossySumsUnlessAskedNotTo) {
  auto getDepth = [](const char *target, bool isFast) {
    RouteRequest request = {{"f8E4M3FN"}, {"f8E5M2"}, "f32", INT64_MAX, isFast};
    return findRoute(*findTarget(target), request)
        .value_or(Route{.sumDepth = -1})
        .sumDepth;
  };
  EXPECT_EQ(getDepth("sm_90a", false), 128);
  EXPECT_EQ(getDepth("sm_90a", true), 0);
  EXPECT_EQ(getDepth("sm_89", false), 32);
  EXPECT_EQ(getDepth("sm_120a", false), 0);
}

} // namespace
