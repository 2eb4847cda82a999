//===- GPUKernelTest.cpp - What the runtime asks of the driver ------------===//

#include "tile/Runtime/GPUKernel.h"

#include "GPUTest.h"
#include "tile/Runtime/Errors.h"

#include <thread>

using namespace tilejit;
using namespace tilejit::runtime;
using namespace tilejit::test;
using enum ElementType;
using testing::ElementsAre;

namespace {

class GPULaunch : public GPUTest {
protected:
  /// The kernel is made from the record as it is at the first launch.
  Status launch(uint64_t address = onDevice0) {
    if (!kernel) {
      if (ptx.empty())
        ptx = getEmptyPTX(record);
      kernel = std::make_unique<GPUKernel>(ptx, record);
    }
    Call call(record.signature.params,
              {true, viewAt(address, BF16, {100, 72}, {80, 1}), -3, 1.0});
    TILEJIT_TRY(call.status);
    CurrentGPU gpu;
    TILEJIT_TRY(gpu.enter(&call.arguments));
    TensorMapShapes shapes;
    TILEJIT_TRY(getTensorMapShapes(record, call.arguments, 1, shapes));
    return kernel->launch(gpu, {call.arguments, {{5, 6, 7}}, 12, shapes},
                          &stream);
  }

  void addTensorMap(uint32_t swizzleBytes) {
    record.tensorMaps.push_back(
        {1,
         BF16,
         {HostExpr::extent(1, 1), HostExpr::extent(1, 0)},
         {HostExpr::stride(1, 0)},
         {16, 48},
         swizzleBytes});
  }

  LaunchRecord record{
      .entry = "entry",
      .target = "sm_80",
      .signature = {"kernel",
                    {scalarParam("flag", I1), viewParam("a", BF16, 2),
                     scalarParam("n", I16), scalarParam("x", F32)}},
      .threadsPerBlock = 384,
      .sharedBytes = 200000};
  std::string ptx;
  std::unique_ptr<GPUKernel> kernel;
  int stream = 0;
};

} // namespace

TEST_F(GPULaunch, PacksParametersInTheDocumentedOrder) {
  ASSERT_THAT(launch(), succeeds());
  using sim::bytesOf;
  EXPECT_THAT(driver.launches.at(0).params,
              ElementsAre(bytesOf(uint8_t{1}), bytesOf(onDevice0),
                          bytesOf(int64_t{100}), bytesOf(int64_t{72}),
                          bytesOf(int64_t{80}), bytesOf(int64_t{1}),
                          bytesOf(int16_t{-3}), bytesOf(1.0F), bytesOf(5),
                          bytesOf(6), bytesOf(7)));
}

TEST_F(GPULaunch, UsesTheRecordsShapeAndTheCallersStream) {
  record.clusterSize = 2;
  ASSERT_THAT(launch(), succeeds());
  const CUlaunchConfig &config = driver.launches.at(0).config;
  EXPECT_THAT(
      (std::array{config.gridDimX, config.gridDimY, config.gridDimZ,
                  config.blockDimX, config.blockDimY, config.blockDimZ}),
      ElementsAre(12, 1, 1, 384, 1, 1));
  EXPECT_EQ(config.sharedMemBytes, 200000U);
  EXPECT_EQ(static_cast<void *>(config.hStream), &stream);
  EXPECT_EQ(driver.launches[0].clusterSize, 2U);
}

TEST_F(GPULaunch, StartsNoMorePersistentClustersThanTheGPUHolds) {
  record.clusterSize = 4;
  record.blocksPerMultiprocessor = 4;
  driver.residentClusters = 2;
  ASSERT_THAT(launch(), succeeds());
  EXPECT_EQ(driver.launches.at(0).config.gridDimX, 8U);
}

TEST_F(GPULaunch, OverlapsThePreviousKernelOnlyIfTheCodeWaitsForIt) {
  record.clusterSize = 2;
  ASSERT_THAT(launch(), succeeds());
  record.overlapsPrevious = true;
  ASSERT_THAT(launch(), succeeds());
  EXPECT_FALSE(driver.launches.at(0).overlapsPrevious);
  EXPECT_TRUE(driver.launches.at(1).overlapsPrevious);
  EXPECT_EQ(driver.launches[1].clusterSize, 2U);
}

TEST_F(GPULaunch, PassesTensorMapsByValueAfterTheGrid) {
  // More maps than fit in place, so that their alignment is tested on the heap.
  for (uint32_t swizzleBytes : {0, 32, 64, 128, 0, 0, 0, 0, 0})
    addTensorMap(swizzleBytes);
  ASSERT_THAT(launch(), succeeds());
  std::array swizzles{CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B,
                      CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B};
  for (size_t i = 0; i < swizzles.size(); ++i) {
    const sim::TensorMapFields &fields = driver.tensorMaps.at(i);
    EXPECT_EQ(fields.dataType, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16);
    EXPECT_EQ(fields.swizzle, swizzles[i]);
    EXPECT_EQ(fields.interleave, CU_TENSOR_MAP_INTERLEAVE_NONE);
    EXPECT_EQ(fields.oobFill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    EXPECT_EQ(fields.l2Promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
    EXPECT_EQ(std::bit_cast<uint64_t>(fields.globalAddress), onDevice0);
    EXPECT_THAT(fields.globalDim, ElementsAre(72, 100, 0, 0, 0));
    EXPECT_THAT(fields.globalStrides, ElementsAre(160, 0, 0, 0));
    EXPECT_THAT(fields.boxDim, ElementsAre(16, 48, 0, 0, 0));
    EXPECT_EQ(driver.launches.at(0).getParam<sim::TensorMap>(11 + i),
              *sim::encodeTensorMap(fields));
  }
}

TEST_F(GPULaunch, EncodesAMapAgainOnlyIfItsShapeOrContextIsNew) {
  addTensorMap(128);
  auto getMap = [&](uint64_t address) {
    EXPECT_THAT(launch(address), succeeds());
    return driver.launches.back().getParam<sim::TensorMap>(11);
  };
  sim::TensorMap first = getMap(onDevice0);
  EXPECT_EQ(getMap(onDevice0), first);
  EXPECT_EQ(driver.tensorMaps.size(), 1U);
  resetPrimaryContext(0);
  EXPECT_EQ(getMap(onDevice0), first);
  EXPECT_EQ(driver.tensorMaps.size(), 2U);
  record.tensorMaps[0].extents[1] = 99;
  EXPECT_NE(getMap(onDevice0), first);
  for (uint64_t address = onDevice0 + 16; address < onDevice0 + 8192;
       address += 16) {
    getMap(address);
    ASSERT_EQ(std::bit_cast<uint64_t>(driver.tensorMaps.back().globalAddress),
              address);
  }
}

TEST_F(GPULaunch, CorrectsSmallTensorMapsOfOldDriversFromBlackwellOn) {
  addTensorMap(128);
  auto keepsTheBit = [&](int capability, int version, int64_t rows) {
    replaceGPU(capability, version);
    record.tensorMaps[0].extents[1] = rows;
    EXPECT_THAT(launch(), succeeds());
    auto map = driver.launches.back().getParam<CUtensorMap>(11);
    return (map.opaque[1] >> 21 & 1) != 0;
  };
  // Rows are 160 bytes apart, and have 144.
  EXPECT_FALSE(keepsTheBit(100, 13010, 819));
  EXPECT_FALSE(keepsTheBit(120, 12090, 1));
  EXPECT_TRUE(keepsTheBit(100, 13010, 820));
  EXPECT_TRUE(keepsTheBit(100, 13020, 819));
}

TEST_F(GPULaunch, AsksForAWorkspaceForEachPhysicalBlock) {
  record.workspaceBytes = 4096;
  driver.failures["cuMemAlloc_v2"] = CUDA_ERROR_OUT_OF_MEMORY;
  EXPECT_THAT(launch(),
              failsWith("cannot allocate a workspace of 49152 bytes"));
  record.workspaceBytes = uint64_t{1} << 62;
  EXPECT_THAT(launch(), failsWith("for each of 12 blocks is more than any"));
  EXPECT_EQ(driver.numLaunches, 0);
}

TEST_F(GPULaunch, FreesItsWorkspaceWhateverHappens) {
  record.workspaceBytes = 4096;
  ASSERT_THAT(launch(), succeeds());
  EXPECT_NE(driver.launches.at(0).getParam<uint64_t>(11), 0U);
  driver.failures["cuLaunchKernelEx"] = CUDA_ERROR_INVALID_VALUE;
  EXPECT_THAT(launch(), failsWith("cannot launch the kernel"));
  EXPECT_EQ(driver.allocations.size(), 2U);
}

TEST_F(GPULaunch, LoadsOncePerContextAndUnloads) {
  for (uint64_t address : {onDevice0, onDevice1, onDevice0, onDevice1})
    ASSERT_THAT(launch(address), succeeds());
  EXPECT_EQ(driver.numLoads, 2);
  kernel.reset();
  EXPECT_EQ(driver.numUnloads, 2);
}

TEST_F(GPULaunch, ForgetsTheModulesOfAContextThatWasReset) {
  ASSERT_THAT(launch(), succeeds());
  resetPrimaryContext(0);
  ASSERT_THAT(launch(), succeeds());
  kernel.reset();
  EXPECT_EQ(driver.numLoads, 2);
  EXPECT_EQ(driver.numUnloads, 1);
}

TEST_F(GPULaunch, BorrowsTheArgumentsContextOnANewThread) {
  std::thread([&] {
    EXPECT_THAT(launch(onDevice1), succeeds());
    CUcontext current = nullptr;
    cuCtxGetCurrent(&current);
    EXPECT_EQ(current, nullptr);
  }).join();
  EXPECT_EQ(driver.launches.at(0).device, 1);
}

TEST_F(GPULaunch, KeepsToTheCallersContext) {
  CUcontext context = nullptr, popped = nullptr;
  cuDevicePrimaryCtxRetain(&context, 1);
  cuCtxPushCurrent(context);
  EXPECT_THAT(launch(onDevice0), succeeds());
  cuCtxPopCurrent(&popped);
  EXPECT_EQ(popped, context);
  EXPECT_EQ(driver.launches.at(0).device, 1);
}

TEST_F(GPULaunch, NamesEachDriverErrorAndRecovers) {
  addTensorMap(128);
  for (const char *function :
       {"cuCtxGetCurrent", "cuCtxPushCurrent_v2", "cuCtxGetId",
        "cuModuleLoadDataEx", "cuModuleGetFunction", "cuFuncSetAttribute",
        "cuTensorMapEncodeTiled", "cuLaunchKernelEx"}) {
    driver.failures = {{function, CUDA_ERROR_OUT_OF_MEMORY}};
    EXPECT_THAT(
        launch(),
        failsWith("CUDA_ERROR_OUT_OF_MEMORY (from the stand-in driver)"))
        << function;
  }
  driver.failures = {{"cuLaunchKernelEx", CUDA_ERROR_UNKNOWN}};
  EXPECT_THAT(launch(), failsWith("CUDA error 999"));
  driver.failures.clear();
  EXPECT_THAT(launch(), succeeds());
  EXPECT_EQ(driver.numLoads - driver.numUnloads, 1);
}

TEST_F(GPULaunch, QuotesTheLogOfAFailedLoad) {
  ptx = "not PTX";
  EXPECT_THAT(
      launch(),
      failsWith("CUDA_ERROR_INVALID_PTX (from the stand-in driver)\n<ptx>:1"));
}

TEST_F(GPULaunch, RefusesATargetThatTheGPUCannotRun) {
  record.target = "sm_90a";
  EXPECT_THAT(launch(onDevice1),
              failsWith("code for sm_90a cannot run on this stand-in GPU 1, "
                        "which has compute capability 8.0"));
}

TEST_F(GPULaunch, RefusesAHostPointerOnTheFirstLaunch) {
  EXPECT_THAT(launch(4096),
              failsWith("argument 1 ('a') is not in memory that CUDA"));
  EXPECT_EQ(driver.numLaunches, 0);
}

TEST_F(GPULaunch, SaysWhyThereIsNoDriver) {
  EXPECT_THAT(Driver::load("libabsent.so.1").status(),
              failsWith("no CUDA driver was found (libabsent.so.1"));
  EXPECT_THAT(Driver::load("libm.so.6").status(),
              failsWith("too old: it lacks cu"));
  driver.failures["cuInit"] = CUDA_ERROR_NO_DEVICE;
  EXPECT_THAT(Driver::load("libcuda.so.1").status(),
              failsWith("CUDA_ERROR_NO_DEVICE"));
}

TEST(Targets, RunWherePTXSaysTheyDo) {
  for (const char *target : {"sm_80", "sm_86", "sm_89"})
    EXPECT_TRUE(canRun(90, target));
  EXPECT_TRUE(canRun(90, "sm_90a"));
  EXPECT_TRUE(canRun(103, "sm_100f"));
  EXPECT_FALSE(canRun(86, "sm_89"));
  EXPECT_FALSE(canRun(100, "sm_90a"));
  EXPECT_FALSE(canRun(120, "sm_100f"));
  EXPECT_FALSE(canRun(90, "sm_"));
}
