//===- Call.h - The arguments and options of one call -----------*- C++ -*-===//
//
// Python numbers and PyTorch tensors are read here, in tens of nanoseconds
// each. All else goes through tilejit/_arguments.py, which knows each library's
// habits and gives back a number or a DLPack capsule.
//
//===----------------------------------------------------------------------===//

#ifndef PYTHON_BINDINGS_CALL_H
#define PYTHON_BINDINGS_CALL_H

#include "Support.h"
#include "tilejit/Kernel.h"

namespace tilejit::python {

/// The class `_core.Kernel`. Integers have no sign in the library, so it would
/// take 200 for an i8 that a Python annotation calls signed.
struct CheckedKernel : Kernel {
  /// The values that one scalar parameter takes.
  struct Range {
    size_t index;
    std::string typeName;
    int64_t lowest;
    uint64_t highest;
  };

  explicit CheckedKernel(Kernel kernel) : Kernel(std::move(kernel)) {}

  std::vector<Range> ranges;
};

/// Takes a stream or its handle, a grid of 1 to 3 numbers, or None for either.
class Call {
public:
  /// Gives "argument 1 ('y') of kernel 'add'" for 1.
  using Namer = std::function<std::string(size_t)>;

  /// What an `Argument` does not tell of the object that it came from.
  struct Origin {
    bool isBool = false;
    /// An integer from 2^63 on, which only an i64 can take.
    bool isLargeUnsigned = false;
    /// Why the array may not be written, or empty.
    std::string whyReadOnly;
    /// Keeps the memory and the shape alive.
    nb::object capsule;
    /// Those that replace the capsule's, if any do.
    std::vector<int64_t> strides;
  };

  /// `objects` must outlive the call.
  Call(const nb::tuple &objects, nb::handle stream, nb::handle grid,
       const Namer &name);
  Call(const Kernel &kernel, const nb::tuple &objects,
       nb::handle stream = nb::none(), nb::handle grid = nb::none());

  /// Refuses what `kernel` could not know to be wrong, if it ran.
  void checkFor(const CheckedKernel &kernel) const;

  void launch(const CheckedKernel &kernel) const;

  std::vector<Argument> arguments;
  std::vector<Origin> origins;
  LaunchOptions options;

private:
  bool readNumber(size_t index, nb::handle object);
  bool readTensor(size_t index, nb::handle object);
  void readExported(size_t index, nb::handle object);
  void readCapsule(size_t index, nb::handle capsule);
  void checkRange(const Kernel &kernel,
                  const CheckedKernel::Range &range) const;

  bool hasStream = false;
};

inline bool isOnGPU(const DLPackTensor &tensor) {
  constexpr int32_t cuda = 2, cudaManaged = 13;
  return tensor.deviceType == cuda || tensor.deviceType == cudaManaged;
}

/// Runs `function` without the GIL. A callback from the library leaves its
/// exception pending, and that one is raised in place of the library's failure.
template <typename Function>
auto withoutGIL(Function function) {
  auto result = [&] {
    nb::gil_scoped_release released;
    return function();
  }();
  if (PyErr_Occurred())
    throw nb::python_error();
  return result;
}

} // namespace tilejit::python

#endif // PYTHON_BINDINGS_CALL_H
