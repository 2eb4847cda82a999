//===- LaunchRecordTest.cpp - Stored records, and what they plan ----------===//

#include "Helpers.h"
#include "tile/Runtime/LaunchPlan.h"

using namespace tilejit;
using namespace tilejit::runtime;
using namespace tilejit::test;
using enum ElementType;
using testing::ElementsAre;

static LaunchRecord makeRecord() {
  Param view = viewParam("a \"quoted\"", BF16, 2, /*isWritten=*/true);
  view.strides[1] = 1;
  view.facts = {16, 1, {8, 1}, {}, true};
  HostExpr rows = HostExpr::extent(0, 0);
  return {.entry = "entry",
          .target = "sm_90a",
          .signature = {"kernel",
                        {view, scalarParam("n", Index), pointerParam("p", F32)},
                        {{"BM", {128, 64}}}},
          .facts = {view.facts, {.divisor = 8, .isOne = true}, {}},
          .constants = {{"BM", 64}},
          .grid = {HostExpr::binary(HostExpr::Op::CeilDivS, rows,
                                    HostExpr::scalar(1)),
                   HostExpr::select(HostExpr::multiprocessors(), 2, INT64_MIN)},
          .threadsPerBlock = 384,
          .clusterSize = 2,
          .sharedBytes = 200000,
          .workspaceBytes = uint64_t{1} << 40,
          .blocksPerMultiprocessor = 1,
          .overlapsPrevious = true,
          .tensorMaps = {{0,
                          BF16,
                          {HostExpr::extent(0, 1), rows},
                          {HostExpr::stride(0, 0)},
                          {64, 128},
                          128}},
          .madeViews = {{2, 7, {rows, 3}, {5, 9}, 12}},
          .preconditions = {{rows, "no rows"}}};
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

/// Reads the record, written without white space, with one piece replaced.
static Status readEdited(const std::string &from, const std::string &to) {
  std::string text = makeRecord().toJSON();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return LaunchRecord::fromJSON(text.replace(text.find(from), from.size(), to))
      .status();
}

TEST(LaunchRecord, SurvivesARoundTrip) {
  LaunchRecord record = makeRecord();
  record.tensorMaps[0].offset = HostExpr::scalar(1);
  for (auto op = static_cast<int>(HostExpr::Op::Add);
       op < static_cast<int>(HostExpr::Op::Select); ++op)
    record.grid[0] =
        HostExpr::binary(static_cast<HostExpr::Op>(op), record.grid[0], op);
  Result<LaunchRecord> read = LaunchRecord::fromJSON(record.toJSON());
  ASSERT_THAT(read.status(), succeeds());
  EXPECT_EQ(*read, record);
}

TEST(LaunchRecord, RefusesANewerVersion) {
  EXPECT_THAT(
      LaunchRecord::fromJSON(R"({"version": 4})").status(),
      failsWith("has version 4, but this runtime reads up to version 3"));
}

TEST(LaunchRecord, RefusesEveryTruncationAndDeepNesting) {
  std::string text = makeRecord().toJSON();
  for (size_t size = 0; size + 1 < text.size(); size += 7)
    ASSERT_THAT(LaunchRecord::fromJSON(text.substr(0, size)).status(),
                failsWith("malformed launch record"));
  EXPECT_THAT(LaunchRecord::fromJSON(std::string(100000, '[')).status(),
              failsWith("nested"));
}

TEST(LaunchRecord, RefusesWhatALaunchCouldNotFollow) {
  for (auto [from, to, message] : std::to_array<std::array<const char *, 3>>(
           {{R"("entry":)", R"("other":)", "'entry' not found"},
            {":384", ":4294967680",
             "threadsPerBlock must be an integer from 1"},
            {":384", ":384.5", "threadsPerBlock must be an integer from 1"},
            {R"("clusterSize":2)", R"("clusterSize":0)", "clusterSize"},
            {"bf16", "bf17", "unknown element type 'bf17'"},
            {R"("divisor":16)", R"("divisor":0)", "divisor must be"},
            {R"("unitStride":1)", R"("unitStride":2)", "2 for rank 2"},
            {"[8,1]", "[8]", "1 divisors are given for rank 2"},
            {"[null,1]", "[1]", "as many strides as extents"},
            {"[128,64]", "[]", "has no candidates"},
            {"ceildivs", "power", "unknown operation 'power'"},
            {R"("ceildivs",0,1)", R"("ceildivs",0,2)", "does not come before"},
            {R"("ceildivs",0,1)", R"("ceildivs",0)", "takes 2 fields"},
            {R"("extent",0,0)", R"("extent",0,2)", "kernel does not have"},
            {R"("scalar",1)", R"("scalar",0)", "kernel does not have"},
            {R"("param":0)", R"("param":1)", "which is no view"},
            {R"("param":2)", R"("param":0)", "which is no pointer"},
            {R"([["constant",5]],)", "", "as many strides as extents"},
            {"[64,128]", "[64]", "a box of as many"},
            {"[64,128]", "[64,257]", "a box extent must be"},
            {R"("swizzleBytes":128)", R"("swizzleBytes":16)", "swizzleBytes"}}))
    EXPECT_THAT(readEdited(from, to), failsWith(message));
}

//===----------------------------------------------------------------------===//
// Grids and tensor maps
//===----------------------------------------------------------------------===//

static Result<LogicalGrid> getGrid(std::optional<Grid> given, int64_t n = 64,
                                   const LaunchRecord &record = makeRecord()) {
  Call call(record.signature.params,
            {viewAt(64, BF16, {130, 8}), n, viewAt(64, F32, {})});
  return getLogicalGrid(record.grid, given, call.arguments, 4);
}

TEST(LaunchPlan, TakesTheGivenGridOrElseTheDeclaredOne) {
  EXPECT_THAT(getGrid(std::nullopt)->sizes, ElementsAre(3, 2, 1));
  EXPECT_THAT(getGrid(Grid{1, 65537, 9})->sizes, ElementsAre(1, 65537, 9));
  LaunchRecord gridless = makeRecord();
  gridless.grid.clear();
  EXPECT_THAT(getGrid(std::nullopt, 64, gridless).status(),
              failsWith("declares no grid"));
}

TEST(LaunchPlan, NamesTheAxisOfABadGrid) {
  EXPECT_EQ(getGrid(Grid{INT32_MAX})->getNumBlocks(), uint32_t{INT32_MAX});
  EXPECT_EQ(getGrid(Grid{INT64_MAX, 0, INT64_MAX})->getNumBlocks(), 0U);
  EXPECT_THAT(getGrid(Grid{0, 1, -1}).status(), failsWith("size -1 along z"));
  EXPECT_THAT(getGrid(Grid{65536, 32768}).status(),
              failsWith("too large along y"));
  EXPECT_THAT(getGrid(Grid{4, INT64_MAX}).status(),
              failsWith("too large along y"));
  EXPECT_THAT(getGrid(std::nullopt, 0).status(),
              failsWith("along x: division by zero"));
}

TEST(LaunchPlan, CapsPersistentGridsAndKeepsClustersWhole) {
  auto blocks = [](uint32_t logical, uint32_t perMultiprocessor,
                   uint32_t cluster) {
    return getNumPhysicalBlocks(
        {.clusterSize = cluster, .blocksPerMultiprocessor = perMultiprocessor},
        {{logical, 1, 1}}, /*multiprocessors=*/5);
  };
  EXPECT_EQ(blocks(1000, 0, 1), 1000U);
  EXPECT_EQ(blocks(1000, 2, 1), 10U);
  EXPECT_EQ(blocks(7, 2, 1), 7U);
  EXPECT_EQ(blocks(7, 0, 2), 14U);
  EXPECT_EQ(blocks(1000, 1, 2), 4U);
  EXPECT_EQ(blocks(1000, 1, 8), 8U);
  EXPECT_EQ(blocks(INT32_MAX / 2, 0, 2), INT32_MAX - 1U);
}

TEST(LaunchPlan, SaysWhyNoTensorMapFits) {
  auto encode = [](Dims extents, int64_t stride, uint64_t base = 1 << 20) {
    LaunchRecord record = makeRecord();
    Call call(
        record.signature.params,
        {viewAt(base, BF16, extents, {stride, 1}), 1, viewAt(64, F32, {})});
    TensorMapShapes shapes;
    return getTensorMapShapes(record, call.arguments, 1, shapes);
  };
  constexpr int64_t maxExtent = (int64_t{1} << 31) - 1024;
  constexpr int64_t strideLimit = int64_t{1} << 39;
  EXPECT_THAT(encode({maxExtent, 8}, 8), succeeds());
  EXPECT_THAT(encode({2, 8}, strideLimit - 8), succeeds());
  EXPECT_THAT(encode({1, 8}, 3), succeeds());
  EXPECT_THAT(encode({maxExtent + 1, 8}, 8), failsWith("extent 2147482625"));
  EXPECT_THAT(encode({4, 0}, 8), failsWith("extent 0"));
  EXPECT_THAT(encode({4, 8}, 8, 72), failsWith("base"));
  for (int64_t stride : {int64_t{0}, int64_t{-8}, int64_t{12}, strideLimit})
    EXPECT_THAT(encode({2, 8}, stride),
                failsWith("stride " + std::to_string(stride)));
}
