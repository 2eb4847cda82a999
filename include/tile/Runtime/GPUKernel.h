//===- GPUKernel.h - One variant, loaded into CUDA contexts -----*- C++ -*-===//

#ifndef TILE_RUNTIME_GPUKERNEL_H
#define TILE_RUNTIME_GPUKERNEL_H

#include "tile/Runtime/CurrentGPU.h"
#include "tile/Runtime/LaunchPlan.h"

#include <shared_mutex>

namespace tilejit::runtime {

/// Loads PTX into each context in which it is launched. Thread-safe.
class GPUKernel {
public:
  /// Both must outlive this object.
  GPUKernel(const std::string &ptx, const LaunchRecord &record)
      : ptx(ptx), record(record) {}
  GPUKernel(const GPUKernel &) = delete;
  GPUKernel &operator=(const GPUKernel &) = delete;
  ~GPUKernel();

  /// Loads the code into the context, unless it is there.
  Status load(const CurrentGPU &gpu, const BoundArguments &arguments) {
    return getEntry(gpu, arguments).status();
  }

  /// Queues the launch, which must have blocks. The arguments must have the
  /// facts of the record.
  Status launch(const CurrentGPU &gpu, const LaunchPlan &plan, void *stream);

private:
  struct Entry {
    CUfunction function = nullptr;
    /// For a persistent kernel in clusters, as many as the GPU holds at once.
    uint32_t maxBlocks = UINT32_MAX;
  };
  struct Loaded {
    GPUContext context;
    CUmodule module = nullptr;
    Entry entry;
  };

  const Entry *findEntry(const GPUContext &context) const;
  Result<Entry> getEntry(const CurrentGPU &gpu,
                         const BoundArguments &arguments);

  const std::string &ptx;
  const LaunchRecord &record;
  std::shared_mutex mutex;
  std::vector<Loaded> loaded;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_GPUKERNEL_H
