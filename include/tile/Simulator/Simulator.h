//===- Simulator.h - Run PTX text on the CPU, with checks -------*- C++ -*-===//
//
// A functional model of an NVIDIA GPU that runs the PTX text which would go to
// the driver, and stops at the first fault, race or hang with a report.
//
//   Result<Module> module = Module::parse(ptx, "gemm.ptx");
//   if (!module)
//     return fail(module.error().message);
//   Launch launch{.kernel = "gemm", .grid = {4}, .block = {128}};
//   launch.parameters.push_back(bytesOf(data));
//   launch.allocations.push_back({data, size, "argument 0"});
//   Result<Statistics> run = module->run(launch);
//
// Host pointers serve as device addresses. Nothing here throws, prints or uses
// global state, and one module may run on several threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_SIMULATOR_H
#define TILE_SIMULATOR_SIMULATOR_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tilejit::sim {

enum class ErrorKind : uint8_t {
  Syntax,         ///< The text is not well-formed PTX for its target.
  Unsupported,    ///< An instruction or a form that is not modelled.
  InvalidLaunch,  ///< The driver would refuse this launch or tensor map.
  InvalidOperand, ///< A value for which the ISA defines no behaviour.
  Misaligned,
  OutOfBounds,
  Uninitialized,  ///< A read of shared or tensor memory that nothing wrote.
  Race,           ///< Unordered accesses, or a missing proxy fence.
  RegisterHazard, ///< A register of a wgmma, used without its wait or fence.
  Barrier,        ///< Arrivals, bytes or participants that do not add up.
  Deadlock,
  StepLimit,
  Trap, ///< The kernel ran `trap` or failed an assertion.
};

struct Error {
  ErrorKind kind;
  /// The line of the PTX text, from 1; 0 if the error has none.
  unsigned line = 0;
  /// The whole report, "FILE:LINE: KIND: ...", of one or more lines.
  std::string message;
};

/// A value or the error that took its place.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : state(std::move(value)) {}
  Result(Error error) : state(std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return *std::get_if<T>(&state); }
  const T &operator*() const { return *std::get_if<T>(&state); }
  T *operator->() { return std::get_if<T>(&state); }
  const T *operator->() const { return std::get_if<T>(&state); }
  const Error &error() const { return *std::get_if<Error>(&state); }

private:
  std::variant<T, Error> state;
};

//===----------------------------------------------------------------------===//
// Tensor maps
//===----------------------------------------------------------------------===//

/// The arguments of cuTensorMapEncodeTiled. The first five hold the values of
/// the CUtensorMap enumerations of cuda.h. Dimension 0 is the innermost.
struct TensorMapFields {
  uint32_t dataType = 0;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;
  uint32_t oobFill = 0;
  uint32_t l2Promotion = 0;
  uint32_t rank = 0;
  void *globalAddress = nullptr;
  std::array<uint64_t, 5> globalDim{};
  /// In bytes; entry i is the stride of dimension i + 1.
  std::array<uint64_t, 4> globalStrides{};
  std::array<uint32_t, 5> boxDim{};
  std::array<uint32_t, 5> elementStrides{1, 1, 1, 1, 1};
};

/// Opaque bytes that a kernel takes by value or finds in global memory. They
/// mean nothing to a real GPU.
using TensorMap = std::array<std::byte, 128>;

/// Checks the rules of cuTensorMapEncodeTiled and encodes the fields.
Result<TensorMap> encodeTensorMap(const TensorMapFields &fields);

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  bool operator==(const Dim3 &) const = default;
};

/// Host memory that the kernel may access as global memory. Allocations may
/// overlap, and only the bytes that the kernel touches cost anything.
struct Allocation {
  void *base = nullptr;
  uint64_t size = 0;
  /// What reports call it, such as "argument 2".
  std::string name;
};

/// The bytes of a kernel parameter: a number, a pointer or a TensorMap.
template <typename T>
std::vector<std::byte> bytesOf(const T &value) {
  std::vector<std::byte> bytes(sizeof(T));
  std::memcpy(bytes.data(), static_cast<const void *>(&value), sizeof(T));
  return bytes;
}

struct Launch {
  /// May be empty if the module has just one kernel.
  std::string kernel;
  /// In blocks. An extent of 0 runs nothing.
  Dim3 grid;
  Dim3 block;
  /// In blocks; by default the kernel's `.reqnctapercluster`, else 1.
  std::optional<Dim3> cluster;
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::vector<std::byte>> parameters;
  std::vector<Allocation> allocations;
  /// Picks the order of blocks and warps and when asynchronous work completes.
  uint64_t seed = 0;
  /// The most steps that one cluster may take.
  uint64_t stepLimit = 200'000'000;
  /// Orders tcgen05 operations as if their thread-sync fences were all there.
  /// The ISA asks for them, but Triton and CUTLASS leave them out.
  bool impliesTcgen05Fences = false;
  /// The kernel before this one may still run, so a warp must not touch global
  /// memory until it has run `griddepcontrol.wait`.
  bool overlapsPrevious = false;
  /// Receives the kernel's printf output.
  std::function<void(std::string_view)> print;
};

struct Statistics {
  /// An instruction is one step per warp; a wgmma or a bulk copy takes several.
  uint64_t steps = 0;
};

struct ParameterInfo {
  std::string name;
  /// The PTX type without its dot, such as "u64"; "b8" for a structure.
  std::string type;
  uint32_t size = 0;
};

struct KernelInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
};

struct Program;

/// Parsed PTX. Copies are cheap and share the immutable program.
class Module {
public:
  /// Parses and decodes all of `text`; reports call it `name`.
  static Result<Module> parse(std::string_view text,
                              std::string_view name = "<ptx>");

  std::vector<KernelInfo> kernels() const;
  /// The kernel of this name; with no name, the only one.
  Result<KernelInfo> kernel(std::string_view name = {}) const;

  /// Runs a kernel to its end or to its first error, after which global memory
  /// holds whatever had been written.
  Result<Statistics> run(const Launch &launch) const;

private:
  explicit Module(std::shared_ptr<const Program> program)
      : program(std::move(program)) {}

  std::shared_ptr<const Program> program;
};

} // namespace tilejit::sim

#endif // TILE_SIMULATOR_SIMULATOR_H
