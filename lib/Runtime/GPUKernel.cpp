//===- GPUKernel.cpp - One variant, loaded into CUDA contexts -------------===//

#include "tile/Runtime/GPUKernel.h"

#include "tile/Runtime/Errors.h"

#include <bit>
#include <mutex>

namespace tilejit::runtime {

namespace {
/// The driver's description of a launch of `record`.
struct LaunchConfig : CUlaunchConfig {
  LaunchConfig(const LaunchRecord &record, uint32_t blocks, CUstream stream)
      : CUlaunchConfig{.gridDimX = blocks,
                       .gridDimY = 1,
                       .gridDimZ = 1,
                       .blockDimX = record.threadsPerBlock,
                       .blockDimY = 1,
                       .blockDimZ = 1,
                       .sharedMemBytes = record.sharedBytes,
                       .hStream = stream} {
    attrs = attributes.data();
    if (record.clusterSize > 1)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {
          record.clusterSize, 1, 1};
  }
  LaunchConfig(const LaunchConfig &) = delete;
  LaunchConfig &operator=(const LaunchConfig &) = delete;

  CUlaunchAttributeValue &add(CUlaunchAttributeID id) {
    attributes[numAttrs].id = id;
    return attributes[numAttrs++].value;
  }

  std::array<CUlaunchAttribute, 2> attributes{};
};
} // namespace

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

static Status loadModule(const Driver &driver, const std::string &ptx,
                         CUmodule &module) {
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER,
                     CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // An integer option is passed in place of the pointer.
  std::array<void *, 2> values{log.data(),
                               std::bit_cast<void *>(log.size() - 1)};
  Status status = driver.check(
      driver.cuModuleLoadDataEx(&module, ptx.c_str(), options.size(),
                                options.data(), values.data()),
      "load the kernel");
  if (status.ok() || log.front() == '\0')
    return status;
  return fail(status.message(), "\n", log.data());
}

static Status prepareFunction(const Driver &driver, CUmodule module,
                              const LaunchRecord &record,
                              CUfunction &function) {
  TILEJIT_TRY(driver.check(
      driver.cuModuleGetFunction(&function, module, record.entry.c_str()),
      "find the kernel in its PTX"));
  // More than 48 KiB must be asked for.
  CUresult result = driver.cuFuncSetAttribute(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      static_cast<int>(record.sharedBytes));
  return driver.check(
      result, concat("reserve ", record.sharedBytes, " bytes of shared memory")
                  .c_str());
}

/// A cluster lies within one group of multiprocessors, so some of those stay
/// unused. A persistent cluster that had to wait for room would start its share
/// only when the others had finished theirs.
static Status limitToResident(const Driver &driver, CUfunction function,
                              const LaunchRecord &record, uint32_t &maxBlocks) {
  if (record.clusterSize == 1 || record.blocksPerMultiprocessor == 0)
    return {};
  LaunchConfig config(record, record.clusterSize, /*stream=*/nullptr);
  int clusters = 0;
  TILEJIT_TRY(driver.check(
      driver.cuOccupancyMaxActiveClusters(&clusters, function, &config),
      "count the clusters that the GPU holds"));
  maxBlocks = std::max(clusters, 1) * record.clusterSize;
  return {};
}

auto GPUKernel::findEntry(const GPUContext &context) const -> const Entry * {
  for (const Loaded &module : loaded)
    if (module.context.id == context.id)
      return &module.entry;
  return nullptr;
}

auto GPUKernel::getEntry(const CurrentGPU &gpu, const BoundArguments &arguments)
    -> Result<Entry> {
  {
    std::shared_lock lock(mutex);
    if (const Entry *entry = findEntry(gpu.getContext()))
      return *entry;
  }
  std::scoped_lock lock(mutex);
  if (const Entry *entry = findEntry(gpu.getContext()))
    return *entry;

  const Driver &driver = gpu.getDriver();
  RelaxedCapture relaxed(driver);
  TILEJIT_TRY(gpu.checkTarget(record.target));
  TILEJIT_TRY(gpu.checkPointers(arguments));
  CUmodule module = nullptr;
  TILEJIT_TRY(loadModule(driver, ptx, module));
  Entry entry;
  Status status = prepareFunction(driver, module, record, entry.function);
  if (status.ok())
    status = limitToResident(driver, entry.function, record, entry.maxBlocks);
  if (!status.ok()) {
    driver.cuModuleUnload(module);
    return status;
  }
  loaded.push_back({gpu.getContext(), module, entry});
  return entry;
}

GPUKernel::~GPUKernel() {
  for (Loaded &entry : loaded) {
    const Driver &driver = *Driver::get();
    // A context that was destroyed or reset took its modules with it.
    unsigned long long id = 0;
    if (driver.cuCtxGetId(entry.context.handle, &id) != CUDA_SUCCESS ||
        id != entry.context.id ||
        driver.cuCtxPushCurrent(entry.context.handle) != CUDA_SUCCESS)
      continue;
    RelaxedCapture relaxed(driver);
    driver.cuModuleUnload(entry.module);
    driver.cuCtxPopCurrent(&entry.context.handle);
  }
}

//===----------------------------------------------------------------------===//
// Launching
//===----------------------------------------------------------------------===//

static Status encode(const Driver &driver, const TensorMapShape &shape,
                     CUtensorMap &map) {
  static constexpr std::array<cuuint32_t, TensorMapShape::maxRank> everyElement{
      1, 1, 1, 1, 1};
  return driver.check(driver.cuTensorMapEncodeTiled(
                          &map, shape.type, shape.rank, shape.base,
                          shape.extents.data(), shape.strideBytes.data(),
                          shape.box.data(), everyElement.data(),
                          CU_TENSOR_MAP_INTERLEAVE_NONE, shape.swizzle,
                          CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                      "encode a tensor map");
}

/// Drivers up to CUDA 13.1 set a bit that is right only for a tensor of 128 KiB
/// or more. It has an effect from Blackwell on. CUTLASS and Triton clear it
/// too.
static void correctSmallMap(const GPUContext &context,
                            const TensorMapShape &shape, CUtensorMap &map) {
  constexpr uint64_t smallBytes = uint64_t{128} << 10;
  if (context.capability < 100 || context.driverVersion > 13010)
    return;
  uint64_t bytes = shape.extents[0] * shape.elementBytes;
  for (size_t axis = 1; axis < shape.rank; ++axis)
    bytes += std::min(shape.extents[axis] - 1, smallBytes) *
             shape.strideBytes[axis - 1];
  if (bytes < smallBytes)
    map.opaque[1] &= ~(uint64_t{1} << 21);
}

/// Weights, and the buffers of a caching allocator, come again and again, so
/// each thread keeps its recent maps. A map depends on nothing but its shape.
static Status getTensorMap(const CurrentGPU &gpu, const TensorMapShape &shape,
                           CUtensorMap &map) {
  struct Entry {
    unsigned long long contextId;
    TensorMapShape shape;
    std::array<std::byte, sizeof(CUtensorMap)> bytes;
  };
  constexpr int indexBits = 7;
  constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
  thread_local std::array<Entry, 1 << indexBits> recent;
  uint64_t hash =
      (std::bit_cast<uint64_t>(shape.base) + shape.box[0]) * goldenRatio;
  Entry &entry = recent[hash >> (64 - indexBits)];
  const GPUContext &context = gpu.getContext();
  if (entry.contextId == context.id && entry.shape == shape) {
    map = std::bit_cast<CUtensorMap>(entry.bytes);
    return {};
  }
  TILEJIT_TRY(encode(gpu.getDriver(), shape, map));
  correctSmallMap(context, shape, map);
  entry = {context.id, shape, std::bit_cast<decltype(entry.bytes)>(map)};
  return {};
}

Status GPUKernel::launch(const CurrentGPU &gpu, const LaunchPlan &plan,
                         void *stream) {
  Result<Entry> entry = getEntry(gpu, plan.arguments);
  TILEJIT_TRY(entry.status());
  const Driver &driver = gpu.getDriver();

  // The driver copies as many bytes as each parameter has, which for a narrow
  // scalar are the low bytes of its word. It writes to none of them.
  static_assert(std::endian::native == std::endian::little);
  InlineVector<const void *, 160> params;
  for (const int64_t &word : plan.arguments.getWords())
    params.append(&word);
  for (const uint32_t &size : plan.grid.sizes)
    params.append(&size);
  InlineVector<CUtensorMap, 8> maps;
  for (const TensorMapShape &shape : plan.tensorMaps)
    TILEJIT_TRY(getTensorMap(gpu, shape, maps.append({})));
  for (const CUtensorMap &map : maps)
    params.append(&map);

  auto *queue = static_cast<CUstream>(stream);
  LaunchConfig config(record, std::min(plan.physicalBlocks, entry->maxBlocks),
                      queue);
  // Only a kernel can be overlapped, and a workspace's allocation comes
  // between.
  if (record.overlapsPrevious && record.workspaceBytes == 0)
    config.add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
  auto start = [&] {
    return driver.check(
        driver.cuLaunchKernelEx(&config, entry->function,
                                const_cast<void **>(params.data()), nullptr),
        "launch the kernel");
  };
  if (record.workspaceBytes == 0)
    return start();

  // Memory in stream order serves concurrent launches and graphs alike.
  Result<size_t> bytes = getWorkspaceBytes(record, plan.physicalBlocks);
  TILEJIT_TRY(bytes.status());
  RelaxedCapture relaxed(driver);
  CUdeviceptr workspace = 0;
  if (CUresult result = driver.cuMemAllocAsync(&workspace, *bytes, queue);
      result != CUDA_SUCCESS)
    return driver.check(
        result, concat("allocate a workspace of ", *bytes, " bytes").c_str());
  params.append(&workspace);
  Status status = start();
  Status freed = driver.check(driver.cuMemFreeAsync(workspace, queue),
                              "free the kernel's workspace");
  return status.ok() ? freed : status;
}

} // namespace tilejit::runtime
