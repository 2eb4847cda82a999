//===- Driver.h - The CUDA driver, loaded at run time -----------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVER_H
#define TILE_RUNTIME_DRIVER_H

#include "tilejit/Status.h"

#include <cuda.h>

/// Every entry point in use. cuda.h renames some to their current version, in
/// the members below and in the names that are looked up alike.
#define TILEJIT_DRIVER_FUNCTIONS(X)                                            \
  X(cuCtxGetCurrent)                                                           \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxGetId)                                                                \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuCtxSynchronize)                                                          \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDriverGetVersion)                                                        \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventRecord)                                                             \
  X(cuEventSynchronize)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuGetErrorName)                                                            \
  X(cuGetErrorString)                                                          \
  X(cuInit)                                                                    \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAlloc)                                                                \
  X(cuMemAllocAsync)                                                           \
  X(cuMemFree)                                                                 \
  X(cuMemFreeAsync)                                                            \
  X(cuMemcpy3DAsync)                                                           \
  X(cuMemcpyAsync)                                                             \
  X(cuMemcpyDtoH)                                                              \
  X(cuMemcpyHtoD)                                                              \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuOccupancyMaxActiveClusters)                                              \
  X(cuPointerGetAttribute)                                                     \
  X(cuStreamIsCapturing)                                                       \
  X(cuStreamSynchronize)                                                       \
  X(cuTensorMapEncodeTiled)                                                    \
  X(cuThreadExchangeStreamCaptureMode)

namespace tilejit::runtime {

struct Driver {
  /// The initialized driver of this process, or why there is none.
  static const Result<Driver> &get();

  /// Loads and initializes the driver in `library`.
  static Result<Driver> load(const char *library);

  /// A failure reads "cannot <action>: <the driver's name and text for it>".
  Status check(CUresult result, const char *action) const {
    return result == CUDA_SUCCESS ? Status() : describe(result, action);
  }

#define TILEJIT_DECLARE(name) decltype(&::name) name = nullptr;
  TILEJIT_DRIVER_FUNCTIONS(TILEJIT_DECLARE)
#undef TILEJIT_DECLARE

private:
  Status describe(CUresult result, const char *action) const;
};

/// While any thread captures a graph, the driver refuses calls that might
/// synchronize, and spoils the capture. Loading code, or working on another
/// stream, is no part of the graph, so this scope lifts that rule for the
/// calling thread.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &driver) : driver(driver) {
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver.cuThreadExchangeStreamCaptureMode(&mode); }

private:
  const Driver &driver;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_DRIVER_H
