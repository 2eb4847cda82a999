//===- VariantTest.cpp - Which variant a launch uses, and when ------------===//

#include "StandInCompiler.h"
#include "tile/Runtime/CurrentGPU.h"

#include <atomic>
#include <thread>

using namespace tilejit;
using namespace tilejit::runtime;
using namespace tilejit::test;
using enum ElementType;

static std::atomic<size_t> numAllocations;

void *operator new(size_t bytes) {
  ++numAllocations;
  return std::malloc(bytes);
}
void *operator new(size_t bytes, std::align_val_t alignment) {
  ++numAllocations;
  return std::aligned_alloc(static_cast<size_t>(alignment), bytes);
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace {

class Variants : public APITest {
protected:
  int64_t chooseTile(int64_t count) const {
    Result<Compilation> used = kernel.compileFor({{rows(count)}});
    EXPECT_THAT(used.status(), succeeds());
    return used.ok() ? used->constants.at("T") : 0;
  }

  Kernel kernel = getKernel();
};

} // namespace

TEST_F(Variants, AreSharedByArgumentsWithTheSameFacts) {
  kernel = getKernel({.settings = {{"T", 64}, {"schedule.stages", 4}}});
  for (int64_t count : {2, 64, 1000})
    ASSERT_THAT(kernel.launch({rows(count, 32, onDevice0 + 16 * count)}),
                succeeds());
  ASSERT_EQ(standIn.requests.size(), 1U);
  EXPECT_EQ(standIn.requests[0].settings,
            (Settings{{"T", 64}, {"schedule.stages", 4}}));
  EXPECT_EQ(driver.numLoads, 1);

  ASSERT_THAT(kernel.launch({rows(64, 16, onDevice0 + 4)}), succeeds());
  EXPECT_EQ(standIn.requests.at(1).facts.at(0).divisor, 1);
}

TEST_F(Variants, TakeTheCheapestConstantsForEachSize) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(chooseTile(1024), 128);
    EXPECT_EQ(chooseTile(192), 64);
    EXPECT_EQ(chooseTile(20), 32);
  }
  EXPECT_EQ(standIn.requests.size(), 3U);
}

TEST_F(Variants, KeepTheFirstConstantsForAGivenGrid) {
  EXPECT_EQ(chooseTile(20), 32);
  ASSERT_THAT(kernel.launch({rows(20)}, {.grid = Grid{1}}), succeeds());
  EXPECT_EQ(driver.launches.back().config.blockDimX, 128U);

  standIn.failingTiles = {128};
  EXPECT_THAT(getKernel().launch({rows(20)}, {.grid = Grid{1}}),
              failsWith("tile 128 does not fit"));
}

TEST_F(Variants, SkipConstantsThatDoNotCompileAndDoNotRetryThem) {
  standIn.failingTiles = {128};
  EXPECT_EQ(chooseTile(1024), 64);
  EXPECT_EQ(chooseTile(2048), 64);
  EXPECT_EQ(standIn.requests.size(), 2U);
}

TEST_F(Variants, ReportTheCheapestFailureIfNoneCompiles) {
  standIn.failingTiles = {128, 64, 32};
  EXPECT_THAT(kernel.launch({rows(20)}),
              failsWith("tile 32 does not fit\nnote: all 3 combinations"));
}

TEST_F(Variants, DropTensorMapsOnlyForArgumentsThatNeedIt) {
  for (int64_t stride : {16, 0, -16, 16})
    ASSERT_THAT(kernel.launch({rows(128, stride, onDevice0 + 65536)}),
                succeeds());
  std::vector<size_t> numParams;
  numParams.reserve(driver.launches.size());
  for (const RecordedLaunch &launch : driver.launches)
    numParams.push_back(launch.params.size());
  EXPECT_THAT(numParams, testing::ElementsAre(9, 8, 8, 9));
  EXPECT_EQ(standIn.requests.size(), 2U);
}

TEST_F(Variants, HoldAFixedKernelToItsOwnFacts) {
  standIn.isFixed = true;
  EXPECT_THAT(kernel.launch({rows(128, 16, onDevice0 + 4)}),
              failsWith("argument 0 ('a'): the kernel needs its address or "
                        "value to be a multiple of 16"));
  EXPECT_THAT(
      kernel.launch({rows(128, 0)}),
      failsWith("no tensor map can describe argument 0 ('a'): stride 0"));
  EXPECT_EQ(driver.numLaunches, 0);
}

TEST_F(Variants, LaunchNothingForAnEmptyGrid) {
  standIn.isFixed = true;
  EXPECT_THAT(kernel.launch({rows(0)}), succeeds());
  EXPECT_THAT(kernel.launch({rows(128)}, {.grid = Grid{4, 0}}), succeeds());
  EXPECT_EQ(driver.numLaunches, 0);
}

TEST_F(Variants, FitPersistentGridsToTheGPU) {
  ASSERT_THAT(kernel.launch({rows(1280)}), succeeds());
  EXPECT_EQ(driver.launches.at(0).config.gridDimX, 3U);
  EXPECT_EQ(driver.launches[0].getParam<uint32_t>(5), 10U);
}

TEST_F(Variants, RunWholeClustersOverTheFullGridUnlessPersistent) {
  // Each block stores its rank in its cluster, and the cluster's size.
  standIn.adjust = [](compiler::Output &output) {
    output.record.clusterSize = 2;
    output.record.blocksPerMultiprocessor = 0;
    output.text.replace(output.text.find("ret;"), 0, R"(
      .reg .b32 %r<4>; .reg .b64 %rd<2>;
      ld.param.u64 %rd0, [p0];
      mov.u32 %r0, %ctaid.x;
      mov.u32 %r1, %cluster_ctarank;
      mov.u32 %r2, %cluster_nctarank;
      mad.lo.u32 %r3, %r2, 10, %r1;
      mad.wide.u32 %rd1, %r0, 4, %rd0;
      atom.global.exch.b32 %r3, [%rd1], %r3;)");
  };
  driver.runsKernels = true;
  for (Device device : {Device::Simulator, Device::GPU}) {
    std::vector<int> data(size_t{16} * 7 * 32);
    View view{data.data(), F32, {int64_t{7} * 32, 16}};
    view.memory = device == Device::GPU ? Memory::Device : Memory::Host;
    driver.allocations = {
        {std::bit_cast<CUdeviceptr>(view.data), {data.size() * 4, 0}}};
    ASSERT_THAT(
        getKernel({.device = device, .settings = {{"T", 32}}}).launch({view}),
        succeeds());
    // Each of the 7 logical blocks has a cluster.
    for (int block = 0; block < 16; ++block)
      EXPECT_EQ(data[block], block < 14 ? 20 + block % 2 : 0);
    EXPECT_THAT(getKernel({.device = device, .settings = {{"T", 32}}})
                    .launch({view}, {.grid = Grid{INT32_MAX / 2 + 1}})
                    .message(),
                testing::HasSubstr("with clusters of 2 at most 1073741823"));
  }
}

TEST_F(Variants, SkipCodeThatNeedsMoreSharedMemoryThanTheGPUHas) {
  standIn.adjust = [](compiler::Output &output) {
    output.record.sharedBytes = output.record.constants.at("T") * 1024;
  };
  replaceGPU(86);
  kernel = getKernel({.target = "sm_80"});
  EXPECT_EQ(chooseTile(1024), 64);
  EXPECT_THAT(getKernel({.target = "sm_80", .settings = {{"T", 128}}})
                  .launch({rows(8)}),
              failsWith("needs 131072 bytes of shared memory, but this "
                        "stand-in GPU 0 has 101376"));
}

TEST_F(Variants, RefuseAViewThatSaysItIsOnAnotherGPU) {
  View view = rows(128, 16, onDevice1);
  view.device = 1;
  ASSERT_THAT(kernel.launch({view}), succeeds());
  EXPECT_EQ(driver.launches.at(0).device, 1);

  CurrentGPU first;
  ASSERT_THAT(first.enter(), succeeds());
  EXPECT_THAT(
      kernel.launch({view}),
      failsWith("argument 0 ('a') is on GPU 1, but the launch is on GPU 0"));
  EXPECT_EQ(driver.numLaunches, 1);
}

TEST_F(Variants, AreLoadedByPrepareWithoutALaunch) {
  ASSERT_THAT(kernel.prepare({{rows(128)}}), succeeds());
  EXPECT_EQ(driver.numLaunches, 0);
  driver.failures["cuModuleLoadDataEx"] = CUDA_ERROR_INVALID_PTX;
  EXPECT_THAT(kernel.launch({rows(128)}), succeeds());
}

TEST_F(Variants, FollowTheArchitectureOfEachDevice) {
  ASSERT_THAT(kernel.launch({rows(128, 16, onDevice0)}), succeeds());
  ASSERT_THAT(kernel.launch({rows(128, 16, onDevice1)}), succeeds());
  EXPECT_EQ(standIn.requests.at(0).target, "sm_90a");
  EXPECT_EQ(standIn.requests.at(1).target, "sm_80");
}

TEST_F(Variants, AreNotCompiledForAGPUThatCannotRunThem) {
  EXPECT_THAT(getKernel({.target = "SM90"}).launch({rows(128, 16, onDevice1)}),
              failsWith("code for sm_90a cannot run on this stand-in GPU 1"));
  EXPECT_TRUE(standIn.requests.empty());
}

TEST_F(Variants, AreDescribedInAnyFormatWithoutALaunch) {
  Result<Compilation> used =
      kernel.compileFor({{rows(20)}}, Format::LaunchRecord);
  ASSERT_THAT(used.status(), succeeds());
  Result<LaunchRecord> record = LaunchRecord::fromJSON(used->text);
  ASSERT_THAT(record.status(), succeeds());
  EXPECT_EQ(record->constants.at("T"), 32);
  EXPECT_EQ(record->facts.at(0).unitStride, 1U);
  EXPECT_EQ(driver.numLaunches, 0);
}

TEST_F(Variants, AreCompiledAheadOfTimeForTheStatedFacts) {
  Result<Compilation> compiled = getKernel({.target = "sm120"}).compile();
  ASSERT_THAT(compiled.status(), succeeds());
  EXPECT_EQ(compiled->target, "sm_120a");
  EXPECT_TRUE(standIn.requests.at(0).facts.empty());
}

TEST_F(Variants, AreCompiledAndLoadedOnceAmongThreads) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([copy = kernel] {
        for (int launch = 0; launch < 100; ++launch)
          EXPECT_THAT(copy.launch({rows(launch % 2 ? 20 : 1024)}), succeeds());
      });
  }
  EXPECT_EQ(standIn.requests.size(), 2U);
  EXPECT_EQ(driver.numLoads, 2);
  EXPECT_EQ(driver.numLaunches, 800);
}

TEST_F(Variants, AreLaunchedAgainWithoutAllocating) {
  driver.isRecording = false;
  auto countAllocations = [&] {
    size_t before = numAllocations;
    for (int64_t count : {1024, 1024, 20})
      EXPECT_TRUE(kernel.launch({rows(count)}).ok());
    return numAllocations - before;
  };
  EXPECT_GT(countAllocations(), 0U);
  EXPECT_EQ(countAllocations(), 0U);
  size_t before = numAllocations;
  for (int64_t count = 2048; count < 8192; count += 128)
    EXPECT_TRUE(kernel.launch({rows(count)}).ok());
  EXPECT_EQ(numAllocations, before);
}

TEST_F(Variants, SurviveRunningOutOfMemory) {
  standIn.isOutOfMemory = true;
  EXPECT_THAT(kernel.launch({rows(128)}), failsWith("out of memory"));
  standIn.isOutOfMemory = false;
  EXPECT_THAT(kernel.launch({rows(128)}), succeeds());
}
