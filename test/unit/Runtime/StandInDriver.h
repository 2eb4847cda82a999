//===- StandInDriver.h - A libcuda.so.1 for machines with no GPU ----------===//
//
// It keeps the driver's rules on contexts, tensor maps and shared memory,
// records what it is asked, and runs kernels on the simulator. Its "device
// memory" is host memory. A program that links it finds it by dlopen too.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_UNIT_RUNTIME_STANDINDRIVER_H
#define TILE_TEST_UNIT_RUNTIME_STANDINDRIVER_H

#include "tile/Simulator/Simulator.h"

#include <cuda.h>

#include <cstdlib>
#include <map>

namespace tilejit::test {

struct RecordedLaunch {
  CUlaunchConfig config;
  unsigned clusterSize;
  int device;
  /// As many bytes for each parameter as the PTX declares.
  std::vector<std::vector<std::byte>> params;
  bool overlapsPrevious = false;

  template <typename T>
  T getParam(size_t index) const {
    T value{};
    if (params.at(index).size() == sizeof(T))
      std::memcpy(&value, params[index].data(), sizeof(T));
    return value;
  }
};

struct StandInDriver {
  /// Of each device. Reset its context after a change to these three.
  std::array<int, 2> capabilities{90, 80};
  int version = 13000;
  int multiprocessors = 3;
  /// How many clusters fit at once, if not as many as the multiprocessors hold.
  std::optional<int> residentClusters;
  /// The result to give in place of running the entry point of that name.
  std::map<std::string, CUresult, std::less<>> failures;
  /// If positive, counts the calls down, and the one that reaches 0 runs out of
  /// memory. Calls that only release or restore something do not count.
  int callsUntilFailure = 0;
  /// A kernel's fault shows at every later synchronization.
  CUresult pendingFault = CUDA_SUCCESS;
  /// The stream that is capturing a graph.
  std::optional<CUstream> capturing;
  /// If set, events measure the sum of these times, and not the real one.
  std::function<double(const RecordedLaunch &)> getMicroseconds;
  bool runsKernels = true;
  /// If not, launches and tensor maps are only counted, and allocate nothing.
  bool isRecording = std::getenv("STAND_IN_ONLY_COUNTS") == nullptr;

  int numLoads = 0, numUnloads = 0, numLaunches = 0, numEvents = 0;
  CUstream lastStream = nullptr;
  std::vector<RecordedLaunch> launches;
  std::vector<sim::TensorMapFields> tensorMaps;
  /// The size and the device of each live allocation.
  std::map<CUdeviceptr, std::pair<size_t, int>> allocations;
};

/// Use this only while no other thread calls the driver.
[[gnu::visibility("default")]] StandInDriver &getStandInDriver();

/// As cuDevicePrimaryCtxReset: the handle stays, but it is another context.
[[gnu::visibility("default")]] void resetPrimaryContext(int device);

} // namespace tilejit::test

/// For Python's ctypes: the stream of the last launch.
extern "C" [[gnu::visibility("default")]] void *standInLastStream();

#endif // TILE_TEST_UNIT_RUNTIME_STANDINDRIVER_H
