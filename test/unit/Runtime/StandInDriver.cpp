//===- StandInDriver.cpp - A libcuda.so.1 for machines with no GPU --------===//

// Export what cuda.h declares, under the versioned names that it gives.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "StandInDriver.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <span>
#include <utility>

using namespace tilejit;
using namespace tilejit::test;

struct CUfunc_st {
  sim::Module module;
  sim::KernelInfo info;
  unsigned long long contextId;
  /// From `.reqntid`, or 1.
  unsigned requiredThreads;
  unsigned maxSharedBytes = 48 * 1024;
};

struct CUmod_st {
  CUfunc_st function;
};

struct CUctx_st {
  int device;
  unsigned long long id;
  std::list<CUmod_st> modules;
};

struct CUevent_st {
  double microseconds;
};

static std::mutex mutex;
static std::array<CUctx_st, 2> contexts{{{0, 0}, {1, 1}}};
static thread_local std::vector<CUcontext> contextStack;
static thread_local CUstreamCaptureMode captureMode =
    CU_STREAM_CAPTURE_MODE_GLOBAL;
/// The sum of `getMicroseconds` over all launches.
static double pretendedMicroseconds = 0;

StandInDriver &tilejit::test::getStandInDriver() {
  static StandInDriver state;
  return state;
}

void *standInLastStream() { return getStandInDriver().lastStream; }

void tilejit::test::resetPrimaryContext(int device) {
  contexts.at(device).id += contexts.size();
  contexts.at(device).modules.clear();
}

static bool isCleanUp(std::string_view name) {
  return std::ranges::any_of(
      std::array{"Free", "Destroy", "Unload", "Pop", "Exchange"},
      [&](const char *verb) { return name.find(verb) != name.npos; });
}

/// Runs `body` as the entry point `name`, unless that is set to fail.
template <typename Body>
static CUresult call(std::string_view name, Body body) {
  std::scoped_lock lock(mutex);
  StandInDriver &state = getStandInDriver();
  if (auto found = state.failures.find(name); found != state.failures.end())
    return found->second;
  if (state.callsUntilFailure > 0 && !isCleanUp(name)) {
    --state.callsUntilFailure;
    if (state.callsUntilFailure == 0)
      return CUDA_ERROR_OUT_OF_MEMORY;
  }
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return CUDA_SUCCESS;
  } else {
    return body();
  }
}

template <typename Body>
static CUresult callInContext(std::string_view name, Body body) {
  return contextStack.empty() ? CUDA_ERROR_INVALID_CONTEXT : call(name, body);
}

/// The device that holds all `bytes` at `address`.
static std::optional<int> findDevice(CUdeviceptr address, size_t bytes) {
  for (auto [base, allocation] : getStandInDriver().allocations)
    if (base <= address && address + bytes <= base + allocation.first)
      return allocation.second;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Errors, devices and contexts
//===----------------------------------------------------------------------===//

CUresult cuGetErrorName(CUresult error, const char **pStr) {
#define NAMED(error)                                                           \
  {                                                                            \
    error, #error                                                              \
  }
  static const std::map<CUresult, const char *> names{
      NAMED(CUDA_ERROR_ILLEGAL_ADDRESS), NAMED(CUDA_ERROR_INVALID_CONTEXT),
      NAMED(CUDA_ERROR_INVALID_HANDLE),  NAMED(CUDA_ERROR_INVALID_PTX),
      NAMED(CUDA_ERROR_INVALID_VALUE),   NAMED(CUDA_ERROR_NO_DEVICE),
      NAMED(CUDA_ERROR_NOT_FOUND),       NAMED(CUDA_ERROR_OUT_OF_MEMORY)};
#undef NAMED
  *pStr = names.contains(error) ? names.at(error) : nullptr;
  return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  *pStr = "from the stand-in driver";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  return std::getenv("STAND_IN_HAS_NO_DEVICE") ? CUDA_ERROR_NO_DEVICE
                                               : call(__func__, [] {});
}

CUresult cuDriverGetVersion(int *driverVersion) {
  return call(__func__, [&] { *driverVersion = getStandInDriver().version; });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return call(__func__, [&] {
    *device = ordinal;
    return ordinal == 0 || ordinal == 1 ? CUDA_SUCCESS
                                        : CUDA_ERROR_INVALID_DEVICE;
  });
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  return call(__func__, [&] {
    std::ignore = std::snprintf(name, len, "stand-in GPU %d", dev);
  });
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib,
                              CUdevice dev) {
  return call(__func__, [&] {
    *pi = 0;
    int capability = getStandInDriver().capabilities.at(dev);
    if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
      *pi = capability / 10;
    if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
      *pi = capability % 10;
    if (attrib == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
      *pi = capability == 80                       ? 166912
            : capability >= 90 && capability < 120 ? 232448
                                                   : 101376;
    if (attrib == CU_DEVICE_ATTRIBUTE_MAX_PITCH)
      *pi = INT32_MAX;
    if (attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
      *pi = getStandInDriver().multiprocessors;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  return call(__func__, [&] { *pctx = &contexts.at(dev); });
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  return call(__func__, [&] {
    *pctx = contextStack.empty() ? nullptr : contextStack.back();
  });
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  return call(__func__, [&] {
    if (!contextStack.empty())
      contextStack.pop_back();
    if (ctx)
      contextStack.push_back(ctx);
  });
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  return call(__func__, [&] { contextStack.push_back(ctx); });
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
  return callInContext(__func__, [&] {
    *pctx = contextStack.back();
    contextStack.pop_back();
  });
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId) {
  return call(__func__, [&] { *ctxId = ctx->id; });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return callInContext(__func__,
                       [&] { *device = contextStack.back()->device; });
}

CUresult cuCtxSynchronize() {
  return callInContext(__func__,
                       [] { return getStandInDriver().pendingFault; });
}

CUresult cuStreamSynchronize(CUstream hStream) {
  return callInContext(__func__, [&] {
    const StandInDriver &state = getStandInDriver();
    if (state.capturing == hStream ||
        (state.capturing && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED))
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return state.pendingFault;
  });
}

CUresult cuStreamIsCapturing(CUstream hStream,
                             CUstreamCaptureStatus *captureStatus) {
  return callInContext(__func__, [&] {
    const std::optional<CUstream> &capturing = getStandInDriver().capturing;
    *captureStatus = capturing == hStream ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE;
    return capturing && !hStream ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT
                                 : CUDA_SUCCESS;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return call(__func__, [&] { std::swap(*mode, captureMode); });
}

//===----------------------------------------------------------------------===//
// Memory and events
//===----------------------------------------------------------------------===//

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
  return callInContext(__func__, [&] {
    void *memory = nullptr;
    if (bytesize == 0)
      return CUDA_ERROR_INVALID_VALUE;
    if (posix_memalign(&memory, 256, bytesize) != 0)
      return CUDA_ERROR_OUT_OF_MEMORY;
    *dptr = std::bit_cast<CUdeviceptr>(memory);
    getStandInDriver().allocations[*dptr] = {bytesize,
                                             contextStack.back()->device};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return callInContext(__func__, [&] {
    if (getStandInDriver().allocations.erase(dptr) == 0)
      return CUDA_ERROR_INVALID_VALUE;
    std::free(std::bit_cast<void *>(dptr));
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream) {
  return cuMemAlloc(dptr, bytesize);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream) { return cuMemFree(dptr); }

static CUresult copy(void *to, const void *from, size_t bytes,
                     CUdeviceptr onDevice) {
  if (!findDevice(onDevice, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost,
                      size_t bytes) {
  return callInContext(__func__, [&] {
    return copy(std::bit_cast<void *>(dstDevice), srcHost, bytes, dstDevice);
  });
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t bytes) {
  return callInContext(__func__, [&] {
    return copy(dstHost, std::bit_cast<void *>(srcDevice), bytes, srcDevice);
  });
}

static CUresult copyOnDevice(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  if (!findDevice(from, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  return copy(std::bit_cast<void *>(to), std::bit_cast<void *>(from), bytes,
              to);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes,
                       CUstream) {
  return callInContext(__func__, [&] { return copyOnDevice(dst, src, bytes); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *pCopy, CUstream) {
  return callInContext(__func__, [&] {
    const CUDA_MEMCPY3D &c = *pCopy;
    if (c.Depth != 1 || std::min(c.srcPitch, c.dstPitch) < c.WidthInBytes ||
        std::max(c.srcPitch, c.dstPitch) > INT32_MAX)
      return CUDA_ERROR_INVALID_VALUE;
    CUresult result = CUDA_SUCCESS;
    for (size_t row = 0; row < c.Height && result == CUDA_SUCCESS; ++row)
      result = copyOnDevice(c.dstDevice + row * c.dstPitch,
                            c.srcDevice + row * c.srcPitch, c.WidthInBytes);
    return result;
  });
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute,
                               CUdeviceptr ptr) {
  return call(__func__, [&] {
    std::optional<int> device = findDevice(ptr, 1);
    if (!device)
      return CUDA_ERROR_INVALID_VALUE;
    *static_cast<int *>(data) = attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
                                    ? *device
                                    : int{CU_MEMORYTYPE_DEVICE};
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent *phEvent, unsigned) {
  return callInContext(__func__, [&] {
    *phEvent = new CUevent_st;
    ++getStandInDriver().numEvents;
  });
}

CUresult cuEventDestroy(CUevent hEvent) {
  return call(__func__, [&] {
    delete hEvent;
    --getStandInDriver().numEvents;
  });
}

CUresult cuEventRecord(CUevent hEvent, CUstream) {
  return call(__func__, [&] {
    std::chrono::duration<double, std::micro> now =
        std::chrono::steady_clock::now().time_since_epoch();
    hEvent->microseconds = getStandInDriver().getMicroseconds
                               ? pretendedMicroseconds
                               : now.count();
  });
}

CUresult cuEventSynchronize(CUevent) {
  return call(__func__, [] { return getStandInDriver().pendingFault; });
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart,
                            CUevent hEnd) {
  return call(__func__, [&] {
    *pMilliseconds =
        static_cast<float>((hEnd->microseconds - hStart->microseconds) / 1e3);
  });
}

//===----------------------------------------------------------------------===//
// Modules and launches
//===----------------------------------------------------------------------===//

static void writeErrorLog(const std::string &text, unsigned numOptions,
                          const CUjit_option *options, void **values) {
  std::map<CUjit_option, void *> given;
  for (unsigned i = 0; i < numOptions; ++i)
    given[options[i]] = values[i];
  std::ignore = std::snprintf(
      static_cast<char *>(given[CU_JIT_ERROR_LOG_BUFFER]),
      std::bit_cast<size_t>(given[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]), "%s",
      text.c_str());
}

static unsigned findRequiredThreads(std::string_view ptx) {
  constexpr std::string_view directive = ".reqntid";
  size_t place = ptx.find(directive);
  return place == ptx.npos
             ? 1
             : std::strtoul(&ptx[place + directive.size()], nullptr, 10);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image,
                            unsigned numOptions, CUjit_option *options,
                            void **optionValues) {
  return callInContext(__func__, [&] {
    // Behave as if some thread were capturing a graph.
    if (captureMode != CU_STREAM_CAPTURE_MODE_RELAXED)
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    auto parsed = sim::Module::parse(static_cast<const char *>(image));
    if (!parsed) {
      writeErrorLog(parsed.error().message, numOptions, options, optionValues);
      return CUDA_ERROR_INVALID_PTX;
    }
    CUcontext context = contextStack.back();
    *module = &context->modules.emplace_back(
        CUmod_st{{*parsed, *parsed->kernel(), context->id,
                  findRequiredThreads(static_cast<const char *>(image))}});
    ++getStandInDriver().numLoads;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  CUstreamCaptureMode mode =
      std::exchange(captureMode, CU_STREAM_CAPTURE_MODE_RELAXED);
  CUresult result = cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
  captureMode = mode;
  return result;
}

CUresult cuModuleUnload(CUmodule hmod) {
  return callInContext(__func__, [&] {
    ++getStandInDriver().numUnloads;
    contextStack.back()->modules.remove_if(
        [&](CUmod_st &module) { return &module == hmod; });
  });
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod,
                             const char *name) {
  return callInContext(__func__, [&] {
    *hfunc = &hmod->function;
    return hmod->function.info.name == name ? CUDA_SUCCESS
                                            : CUDA_ERROR_NOT_FOUND;
  });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib,
                            int value) {
  return call(__func__, [&] {
    if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        value > 232448)
      return CUDA_ERROR_INVALID_VALUE;
    hfunc->maxSharedBytes = value;
    return CUDA_SUCCESS;
  });
}

CUresult cuOccupancyMaxActiveClusters(int *numClusters, CUfunction func,
                                      const CUlaunchConfig *config) {
  return callInContext(__func__, [&] {
    if (config->numAttrs == 0 ||
        std::cmp_greater(config->sharedMemBytes, func->maxSharedBytes))
      return CUDA_ERROR_INVALID_VALUE;
    *numClusters = getStandInDriver().residentClusters.value_or(1 << 16);
    return CUDA_SUCCESS;
  });
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *tensorMap, CUtensorMapDataType tensorDataType,
    cuuint32_t tensorRank, void *globalAddress, const cuuint64_t *globalDim,
    const cuuint64_t *globalStrides, const cuuint32_t *boxDim,
    const cuuint32_t *elementStrides, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2Promotion,
    CUtensorMapFloatOOBfill oobFill) {
  return callInContext(__func__, [&] {
    if (!getStandInDriver().isRecording)
      return CUDA_SUCCESS;
    sim::TensorMapFields fields{tensorDataType, interleave,  swizzle,
                                oobFill,        l2Promotion, tensorRank,
                                globalAddress};
    std::copy_n(globalDim, tensorRank, fields.globalDim.begin());
    std::copy_n(globalStrides, tensorRank - 1, fields.globalStrides.begin());
    std::copy_n(boxDim, tensorRank, fields.boxDim.begin());
    std::copy_n(elementStrides, tensorRank, fields.elementStrides.begin());
    sim::Result<sim::TensorMap> map = sim::encodeTensorMap(fields);
    if (!map || std::bit_cast<uintptr_t>(tensorMap) % 64 != 0)
      return CUDA_ERROR_INVALID_VALUE;
    *tensorMap = std::bit_cast<CUtensorMap>(*map);
    // As an old driver for Blackwell does. The simulator cannot use such a map.
    if (getStandInDriver().capabilities.at(contextStack.back()->device) >=
            100 &&
        !getStandInDriver().runsKernels)
      tensorMap->opaque[1] |= uint64_t{1} << 21;
    getStandInDriver().tensorMaps.push_back(fields);
    return CUDA_SUCCESS;
  });
}

static void run(const CUfunc_st &function, const RecordedLaunch &recorded) {
  const CUlaunchConfig &config = recorded.config;
  sim::Launch launch{
      .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
      .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
      .cluster = sim::Dim3{recorded.clusterSize},
      .dynamicSharedBytes = config.sharedMemBytes,
      .parameters = recorded.params,
      .overlapsPrevious = recorded.overlapsPrevious,
      .print = [](std::string_view text) {
        std::ignore = std::fwrite(text.data(), 1, text.size(), stdout);
      }};
  // CU_LAUNCH_KERNEL_REQUIRED_BLOCK_DIM asks for the kernel's own block.
  if (config.blockDimX * config.blockDimY * config.blockDimZ == 1)
    launch.block = sim::Dim3{function.requiredThreads};
  for (auto [base, allocation] : getStandInDriver().allocations)
    launch.allocations.push_back(
        {std::bit_cast<void *>(base), allocation.first, "an allocation"});
  if (auto result = function.module.run(launch); !result) {
    std::ignore = std::fprintf(stderr, "%s\n", result.error().message.c_str());
    getStandInDriver().pendingFault =
        result.error().kind == sim::ErrorKind::Trap
            ? CUDA_ERROR_ASSERT
            : CUDA_ERROR_ILLEGAL_ADDRESS;
  }
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f,
                          void **kernelParams, void **) {
  return callInContext(__func__, [&] {
    unsigned cluster = 1;
    for (unsigned i = 0; i < config->numAttrs; ++i)
      if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        cluster = config->attrs[i].value.clusterDim.x;
    if (f->contextId != contextStack.back()->id)
      return CUDA_ERROR_INVALID_HANDLE;
    if (config->gridDimX == 0 || config->gridDimX % cluster != 0 ||
        config->sharedMemBytes > f->maxSharedBytes)
      return CUDA_ERROR_INVALID_VALUE;

    StandInDriver &state = getStandInDriver();
    ++state.numLaunches;
    state.lastStream = config->hStream;
    if (!state.isRecording)
      return CUDA_SUCCESS;
    RecordedLaunch launch{*config, cluster, contextStack.back()->device};
    for (const CUlaunchAttribute &attribute :
         std::span(config->attrs, config->numAttrs))
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        launch.overlapsPrevious =
            attribute.value.programmaticStreamSerializationAllowed != 0;
    for (const sim::ParameterInfo &param : f->info.parameters) {
      const auto *bytes = static_cast<const std::byte *>(*kernelParams++);
      launch.params.emplace_back(bytes, bytes + param.size);
    }
    if (state.runsKernels)
      run(*f, launch);
    if (state.getMicroseconds)
      pretendedMicroseconds += state.getMicroseconds(launch);
    state.launches.push_back(std::move(launch));
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY,
                        unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
  CUlaunchConfig config{gridDimX,  gridDimY,  gridDimZ,       blockDimX,
                        blockDimY, blockDimZ, sharedMemBytes, hStream};
  return cuLaunchKernelEx(&config, f, kernelParams, extra);
}
