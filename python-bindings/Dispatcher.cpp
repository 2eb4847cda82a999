//===- Dispatcher.cpp - Picks a kernel by the types of a call's arguments -===//
//
// The base class of what `@tilejit.kernel` makes. It asks the subclass for a
// kernel once for each combination of argument types and keywords, so that
// later calls run no Python.
//
//===----------------------------------------------------------------------===//

#include "Call.h"
#include "Module.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <bit>

namespace tilejit::python {

namespace {

/// What decides the kernel, of one argument. Its bytes are part of a key.
struct ArgumentType {
  enum class Kind : uint8_t { Array, Int, Float, Bool };

  Kind kind = Kind::Array;
  ElementType type = {};
  uint8_t rank = 0;
  bool isUnsigned = false;
  bool isOnGPU = false;
};
static_assert(std::has_unique_object_representations_v<ArgumentType>);

/// A call, with the run-time arguments all in their positions.
struct Request {
  nb::tuple arguments;
  nb::object stream = nb::none(), grid = nb::none();
  /// The other keywords, or null.
  nb::object keywords;
};

struct Dispatcher {
  /// Of the run-time parameters, in order.
  nb::tuple names;
  nb::dict kernels;
};

} // namespace

static std::string describeKernel(nb::handle self) {
  nb::object name = nb::getattr(self, "__name__", nb::type_name(self.type()));
  return std::string("kernel ") + nb::repr(name).c_str();
}

static std::string describeArgument(nb::handle self, size_t index) {
  const nb::tuple &names = nb::inst_ptr<Dispatcher>(self)->names;
  std::string name =
      index < names.size()
          ? std::string(" (") + nb::repr(names[index]).c_str() + ")"
          : "";
  return "argument " + std::to_string(index) + name + " of " +
         describeKernel(self);
}

/// Moves run-time arguments that were passed by name out of `keywords`.
static nb::tuple placeArguments(nb::handle self, const nb::tuple &given,
                                const nb::dict &keywords) {
  const nb::tuple &names = nb::inst_ptr<Dispatcher>(self)->names;
  for (size_t i = 0; i < std::min(given.size(), names.size()); ++i)
    if (keywords.contains(names[i]))
      throw Error(describeArgument(self, i) + " is given twice");
  if (given.size() >= names.size())
    return given;
  nb::list placed(given);
  for (size_t i = given.size(); i < names.size(); ++i) {
    if (!keywords.contains(names[i]))
      throw Error(describeArgument(self, i) + " is missing");
    placed.append(keywords.attr("pop")(names[i]));
  }
  return nb::tuple(placed);
}

static Request readRequest(nb::handle self, const nb::tuple &arguments,
                           const nb::dict &keywords) {
  Request request{arguments};
  for (auto [name, value] : keywords) {
    if (PyUnicode_CompareWithASCIIString(name.ptr(), "stream") == 0) {
      request.stream = nb::borrow(value);
    } else if (PyUnicode_CompareWithASCIIString(name.ptr(), "grid") == 0) {
      request.grid = nb::borrow(value);
    } else {
      if (!request.keywords.is_valid())
        request.keywords = nb::dict();
      request.keywords[name] = value;
    }
  }
  if (request.keywords.is_valid())
    request.arguments =
        placeArguments(self, arguments, nb::borrow<nb::dict>(request.keywords));
  return request;
}

static ArgumentType getType(nb::handle self, const Call &call, size_t index) {
  using Kind = ArgumentType::Kind;
  const Argument &argument = call.arguments[index];
  const auto *tensor = std::get_if<DLPackTensor>(&argument);
  if (std::holds_alternative<double>(argument))
    return {.kind = Kind::Float};
  if (!tensor)
    return {.kind = call.origins[index].isBool ? Kind::Bool : Kind::Int};

  std::optional<ElementType> type = getElementType(*tensor);
  if (!type)
    throw Error(describeArgument(self, index) +
                " has an unsupported dtype (DLPack code " +
                std::to_string(tensor->typeCode) + ", " +
                std::to_string(tensor->bits) + " bits)");
  if (std::cmp_greater(tensor->rank, Dims::maxRank))
    throw Error(describeArgument(self, index) + " has rank " +
                std::to_string(tensor->rank) + ", but the limit is " +
                std::to_string(Dims::maxRank));
  constexpr uint8_t unsignedCode = 1;
  return {.type = *type,
          .rank = static_cast<uint8_t>(tensor->rank),
          .isUnsigned = tensor->typeCode == unsignedCode,
          .isOnGPU = isOnGPU(*tensor)};
}

static nb::object makeKey(nb::handle value, int depth = 0);

static void appendItems(nb::list &parts, const nb::dict &items, int depth = 0) {
  for (auto [name, value] : items) {
    parts.append(makeKey(name, depth));
    parts.append(makeKey(value, depth));
  }
}

/// Python takes 1, 1.0 and True for one key, and 0.0 and -0.0 too, but as
/// constants they give different code. Lists and dictionaries count by content.
static nb::object makeKey(nb::handle value, int depth) {
  PyObject *object = value.ptr();
  if (PyLong_CheckExact(object) || PyUnicode_CheckExact(object))
    return nb::borrow(value);
  if (PyFloat_Check(object))
    return nb::make_tuple(value.type(),
                          std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(object)));
  // NumPy's other floats have signed zeros too.
  if (PyNumber_Check(object) && !PyBool_Check(object))
    return nb::make_tuple(value.type(), value, nb::repr(value));
  if (!PyDict_Check(object) && !PyTuple_Check(object) && !PyList_Check(object))
    return nb::make_tuple(value.type(), value);

  constexpr int depthLimit = 64;
  if (depth == depthLimit)
    throw Error("a keyword's value is nested more than " +
                std::to_string(depthLimit) + " deep");
  nb::list parts;
  parts.append(value.type());
  if (PyDict_Check(object))
    appendItems(parts, nb::borrow<nb::dict>(value), depth + 1);
  else
    for (nb::handle item : value)
      parts.append(makeKey(item, depth + 1));
  return nb::tuple(parts);
}

[[noreturn]] static void explainFailedLookUp(nb::handle self,
                                             const nb::dict &keywords) {
  nb::python_error error;
  for (auto [name, value] : keywords)
    if (PyObject_Hash(makeKey(value).ptr()) == -1) {
      PyErr_Clear();
      throw Error(std::string("the keyword ") + nb::repr(name).c_str() +
                  " of " + describeKernel(self) + " is a " +
                  nb::inst_name(value).c_str() +
                  ", but a compile-time value must be hashable");
    }
  throw std::move(error);
}

static nb::tuple makeCheckedKey(nb::handle self, const nb::dict &keywords) {
  nb::list parts;
  appendItems(parts, keywords);
  nb::tuple key(parts);
  if (PyObject_Hash(key.ptr()) == -1)
    explainFailedLookUp(self, keywords);
  return key;
}

static nb::object findKernel(nb::handle self, const Request &request,
                             const Call &call) {
  std::vector<ArgumentType> types(call.arguments.size());
  for (size_t i = 0; i < types.size(); ++i)
    types[i] = getType(self, call, i);
  nb::object key = nb::bytes(types.data(), types.size() * sizeof(ArgumentType));
  if (request.keywords.is_valid()) {
    nb::list parts;
    parts.append(key);
    appendItems(parts, nb::borrow<nb::dict>(request.keywords));
    key = nb::tuple(parts);
  }

  const nb::dict &kernels = nb::inst_ptr<Dispatcher>(self)->kernels;
  if (PyObject *found = PyDict_GetItemWithError(kernels.ptr(), key.ptr()))
    return nb::borrow(found);
  if (PyErr_Occurred())
    explainFailedLookUp(self, nb::borrow<nb::dict>(request.keywords));

  nb::list list;
  for (ArgumentType type : types)
    list.append(type);
  nb::object kernel = self.attr("_specialize")(
      list, request.keywords.is_valid() ? request.keywords : nb::dict());
  // Of threads that got here together the first wins, since a kernel that is
  // dropped unloads its code.
  return kernels.attr("setdefault")(key, kernel);
}

static Call readCall(nb::handle self, const Request &request) {
  return {request.arguments, request.stream, request.grid,
          [&](size_t index) { return describeArgument(self, index); }};
}

static void launch(nb::pointer_and_handle<Dispatcher> self,
                   const nb::args &arguments, const nb::kwargs &keywords) {
  Request request = readRequest(self.h, arguments, keywords);
  Call call = readCall(self.h, request);
  nb::object kernel = findKernel(self.h, request, call);
  call.launch(nb::cast<const CheckedKernel &>(kernel));
}

static nb::object resolve(nb::pointer_and_handle<Dispatcher> self,
                          const nb::args &arguments,
                          const nb::kwargs &keywords) {
  Request request = readRequest(self.h, arguments, keywords);
  return findKernel(self.h, request, readCall(self.h, request));
}

/// A keyword's value may be a function whose module holds the dispatcher. The
/// dictionary can break such a cycle by itself.
static int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self))
    Py_VISIT(nb::inst_ptr<Dispatcher>(self)->kernels.ptr());
  return 0;
}

void defineDispatcher(nb::module_ &module) {
  nb::class_<ArgumentType>(module, "ArgumentType")
      .def_prop_ro("kind",
                   [](ArgumentType type) {
                     constexpr std::array names{"array", "int", "float",
                                                "bool"};
                     return names[static_cast<size_t>(type.kind)];
                   })
      .def_prop_ro("type",
                   [](ArgumentType type) {
                     return type.kind == ArgumentType::Kind::Array
                                ? getName(type.type)
                                : "";
                   })
      .def_ro("rank", &ArgumentType::rank)
      .def_ro("is_unsigned", &ArgumentType::isUnsigned)
      .def_ro("on_gpu", &ArgumentType::isOnGPU);

  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverse)}, {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(
          "__init__",
          [](Dispatcher *self, const nb::iterable &names) {
            new (self) Dispatcher{nb::tuple(names)};
          },
          nb::arg("names") = nb::tuple())
      .def("__call__", launch)
      .def("_resolve", resolve)
      .def("_place",
           [](nb::pointer_and_handle<Dispatcher> self, const nb::tuple &given,
              const nb::dict &keywords) {
             return placeArguments(self.h, given, keywords);
           })
      .def("_make_key", [](nb::pointer_and_handle<Dispatcher> self,
                           const nb::dict &keywords) {
        return makeCheckedKey(self.h, keywords);
      });
}

} // namespace tilejit::python
