//===- Call.cpp - The arguments and options of one call from Python -------===//

#include "Call.h"

#include "Exchange.h"

#include <unordered_map>

namespace tilejit::python {

namespace {

/// What is wrong with the argument being read.
struct BadArgument {
  std::string problem;
};

} // namespace

static nb::object getHelper(const char *name) {
  return nb::module_::import_("tilejit._arguments").attr(name);
}

static std::string describeArgument(const Kernel &kernel, size_t index) {
  const std::vector<Parameter> &parameters = kernel.getParameters();
  std::string name =
      index < parameters.size() ? " ('" + parameters[index].name + "')" : "";
  return "argument " + std::to_string(index) + name + " of kernel '" +
         kernel.getName() + "'";
}

/// The first line only, since PyTorch appends a C++ backtrace.
static std::string summarize(const nb::python_error &error) {
  std::string text = toString(nb::borrow<nb::bytes>(
      nb::str(error.value()).attr("encode")("utf-8", "backslashreplace")));
  return text.substr(0, text.find('\n'));
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

bool Call::readNumber(size_t index, nb::handle object) {
  PyObject *number = object.ptr();
  if (PyFloat_CheckExact(number)) {
    arguments[index] = PyFloat_AS_DOUBLE(number);
    return true;
  }
  if (!PyLong_Check(number))
    return false;
  int overflow = 0;
  int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
  if (overflow) {
    uint64_t large = 0;
    if (!nb::try_cast(object, large))
      throw BadArgument{"is an integer that does not fit in 64 bits"};
    value = static_cast<int64_t>(large);
  }
  arguments[index] = value;
  origins[index].isBool = PyBool_Check(number);
  origins[index].isLargeUnsigned = overflow != 0;
  return true;
}

static const dlpack::ExchangeAPI *lookUpExchangeAPI(nb::handle type) {
  nb::object capsule = getHelper("exchange_api")(type);
  if (!PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api"))
    return nullptr;
  const auto *api = static_cast<const dlpack::ExchangeAPI *>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (api && api->version.major != dlpack::majorVersion)
    api = api->previous;
  return api && api->describe ? api : nullptr;
}

/// Null unless `type` is a PyTorch tensor that can be read without Python.
static const dlpack::ExchangeAPI *getExchangeAPI(nb::handle type) {
  // The GIL guards the table. Its types are kept, lest an address be reused.
  static std::unordered_map<PyObject *, const dlpack::ExchangeAPI *> known;
  if (auto found = known.find(type.ptr()); found != known.end())
    return found->second;
  const dlpack::ExchangeAPI *api = lookUpExchangeAPI(type);
  known[type.inc_ref().ptr()] = api;
  return api;
}

/// DLPack cannot say that the elements of a tensor are yet to be negated, and
/// asking PyTorch costs more than all the rest. Only the imaginary part of a
/// conjugate is in that state, and no two of its elements are adjacent.
static bool isNegationPending(nb::handle object, const dlpack::Tensor &tensor) {
  for (int32_t axis = 0; tensor.strides && axis < tensor.ndim; ++axis)
    if (tensor.strides[axis] == 1 && tensor.shape[axis] > 1)
      return false;
  static PyObject *name = PyUnicode_InternFromString("is_neg");
  nb::object result = nb::steal(PyObject_CallMethodNoArgs(object.ptr(), name));
  if (!result.is_valid())
    throw nb::python_error();
  return result.is(Py_True);
}

bool Call::readTensor(size_t index, nb::handle object) {
  const dlpack::ExchangeAPI *api = getExchangeAPI(object.type());
  if (!api)
    return false;
  dlpack::Tensor described;
  if (api->describe(object.ptr(), &described) != 0)
    throw nb::python_error();
  if (isNegationPending(object, described))
    return false;
  const auto &tensor = arguments[index].emplace<DLPackTensor>(described);
  if (!hasStream && isOnGPU(tensor)) {
    if (api->getCurrentStream(tensor.deviceType, tensor.deviceId,
                              &options.stream) != 0)
      throw nb::python_error();
    hasStream = true;
  }
  return true;
}

/// Leaves the capsule unconsumed, so that it frees the tensor itself.
void Call::readCapsule(size_t index, nb::handle capsule) {
  auto open = [&](const char *name) {
    return PyCapsule_IsValid(capsule.ptr(), name)
               ? PyCapsule_GetPointer(capsule.ptr(), name)
               : nullptr;
  };
  Origin &origin = origins[index];
  origin.capsule = nb::borrow(capsule);
  if (const auto *tensor = static_cast<dlpack::Tensor *>(open("dltensor"))) {
    arguments[index] = DLPackTensor(*tensor);
    return;
  }

  using dlpack::VersionedTensor;
  const auto *managed =
      static_cast<VersionedTensor *>(open("dltensor_versioned"));
  if (!managed || managed->version.major != dlpack::majorVersion)
    throw BadArgument{"did not export a capsule of DLPack 0 or 1"};
  if (managed->flags & VersionedTensor::isPadded)
    throw BadArgument{"has one element in each byte; pass packed bytes"};
  if (managed->flags & VersionedTensor::isReadOnly)
    origin.whyReadOnly = "is read-only";
  if (managed->flags & VersionedTensor::isCopy)
    origin.whyReadOnly = "is exported as a copy";
  arguments[index] = DLPackTensor(managed->tensor);
}

void Call::readExported(size_t index, nb::handle object) {
  nb::object exported =
      getHelper("export")(object, reinterpret_cast<uintptr_t>(options.stream));
  if (readNumber(index, exported))
    return;
  readCapsule(index, exported.attr("capsule"));
  auto &tensor = std::get<DLPackTensor>(arguments[index]);
  Origin &origin = origins[index];
  if (nb::object code = exported.attr("type_code"); !code.is_none())
    tensor.typeCode = nb::cast<uint8_t>(code);
  if (nb::object why = exported.attr("why_read_only"); !why.is_none())
    origin.whyReadOnly = nb::str(why).c_str();
  for (nb::handle stride : exported.attr("strides"))
    origin.strides.push_back(nb::cast<int64_t>(stride));
  if (std::ssize(origin.strides) == tensor.rank)
    tensor.strides = origin.strides.data();
}

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

static void *readStream(nb::handle stream) {
  uintptr_t handle = 0;
  if (!PyLong_CheckExact(stream.ptr()) || !nb::try_cast(stream, handle))
    handle = nb::cast<uintptr_t>(getHelper("stream_handle")(stream));
  return reinterpret_cast<void *>(handle);
}

static Grid readGrid(nb::handle grid) {
  Py_ssize_t rank =
      PySequence_Check(grid.ptr()) ? PySequence_Size(grid.ptr()) : 0;
  PyErr_Clear();
  std::array<int64_t, 3> sizes{1, 1, 1};
  bool isValid = rank >= 1 && rank <= 3;
  for (Py_ssize_t axis = 0; isValid && axis < rank; ++axis)
    isValid = nb::try_cast(grid[nb::int_(axis)], sizes[axis]);
  if (!isValid)
    throw Error(std::string("a grid has 1 to 3 axes, each a 64-bit integer, "
                            "as in grid=(4, 2), but got ") +
                nb::repr(grid).c_str());
  return {sizes[0], sizes[1], sizes[2]};
}

//===----------------------------------------------------------------------===//
// The whole call
//===----------------------------------------------------------------------===//

Call::Call(const nb::tuple &objects, nb::handle stream, nb::handle grid,
           const Namer &name)
    : arguments(objects.size(), int64_t{0}), origins(objects.size()),
      hasStream(!stream.is_none()) {
  if (hasStream)
    options.stream = readStream(stream);
  if (!grid.is_none())
    options.grid = readGrid(grid);

  auto naming = [&](size_t index, auto read) {
    try {
      read(objects[index]);
    } catch (const BadArgument &bad) {
      throw Error(name(index) + " " + bad.problem);
    } catch (const nb::python_error &error) {
      if (!error.matches(PyExc_Exception))
        throw;
      throw Error(name(index) + " cannot be passed: " + summarize(error));
    }
  };

  // An export must be told the stream, which any other argument may decide.
  std::vector<size_t> toExport;
  for (size_t i = 0; i < arguments.size(); ++i)
    naming(i, [&](nb::handle object) {
      if (!readNumber(i, object) && !readTensor(i, object))
        toExport.push_back(i);
    });
  if (!hasStream && !toExport.empty())
    options.stream = readStream(getHelper("current_stream")(objects));
  for (size_t i : toExport)
    naming(i, [&](nb::handle object) { readExported(i, object); });
}

Call::Call(const Kernel &kernel, const nb::tuple &objects, nb::handle stream,
           nb::handle grid)
    : Call(objects, stream, grid,
           [&](size_t index) { return describeArgument(kernel, index); }) {}

void Call::checkRange(const Kernel &kernel,
                      const CheckedKernel::Range &range) const {
  const auto *value = std::get_if<int64_t>(&arguments.at(range.index));
  if (!value)
    return;
  bool isNegative = *value < 0 && !origins[range.index].isLargeUnsigned;
  auto bits = static_cast<uint64_t>(*value);
  if (isNegative ? *value < range.lowest : bits > range.highest)
    throw Error(describeArgument(kernel, range.index) + " is " +
                (isNegative ? std::to_string(*value) : std::to_string(bits)) +
                ", but " + range.typeName + " holds " +
                std::to_string(range.lowest) + " to " +
                std::to_string(range.highest));
}

void Call::checkFor(const CheckedKernel &kernel) const {
  const std::vector<Parameter> &parameters = kernel.getParameters();
  // The library reports a wrong count.
  if (parameters.size() != origins.size())
    return;
  for (const CheckedKernel::Range &range : kernel.ranges)
    checkRange(kernel, range);
  for (size_t i = 0; i < origins.size(); ++i) {
    if (parameters[i].isWritten && !origins[i].whyReadOnly.empty())
      throw Error(describeArgument(kernel, i) + " is written by the kernel, " +
                  "but it " + origins[i].whyReadOnly);
    if (origins[i].isLargeUnsigned && parameters[i].type != ElementType::I64)
      throw Error(describeArgument(kernel, i) +
                  " is an integer of 2^63 or more, which does not fit " +
                  std::string(getName(parameters[i].type)));
  }
}

void Call::launch(const CheckedKernel &kernel) const {
  checkFor(kernel);
  check(withoutGIL([&] { return kernel.launch(arguments, options); }));
}

} // namespace tilejit::python
