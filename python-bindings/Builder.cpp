//===- Builder.cpp - The private module tilejit._core.builder -------------===//
//
// tilejit/_frontend is its only user. A failed call raises at once, and every
// call is placed where `Builder.at` last said.
//
//===----------------------------------------------------------------------===//

#include "tilejit/Builder.h"

#include "Module.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tilejit::python {

namespace {

using namespace lang;

/// Nearly every member of `Builder` ends in a `Location`, which this supplies.
struct PlacedBuilder {
  PlacedBuilder(std::string_view name, const nb::bytes &fileName, unsigned line,
                unsigned column)
      : file(toString(fileName)), line(line), column(column),
        builder(name, Location(file, line, column)) {}

  /// Calls `step` with the location, and raises if that failed.
  template <typename Step>
  auto call(Step step) {
    // A region moves the place while the call is under way.
    std::string fileName = file;
    Location at(fileName, line, column);
    if constexpr (std::is_void_v<decltype(step(at))>) {
      step(at);
      check(builder.getStatus());
    } else {
      auto result = step(at);
      check(builder.getStatus());
      return result;
    }
  }

  std::string file;
  unsigned line, column;
  Builder builder;
};

Operand toOperand(nb::handle object) {
  if (nb::isinstance<Value>(object))
    return nb::cast<Value>(object);
  if (nb::isinstance<nb::bool_>(object))
    return nb::cast<bool>(object);
  if (nb::isinstance<nb::float_>(object))
    return nb::cast<double>(object);
  if (int64_t number = 0; nb::try_cast(object, number))
    return number;
  return nb::cast<uint64_t>(object);
}

Operands toOperands(nb::handle objects) {
  Operands operands;
  for (nb::handle object : objects)
    operands.push_back(toOperand(object));
  return operands;
}

Body toBody(nb::handle function) {
  if (function.is_none())
    return {};
  return [function](const Values &arguments) {
    return toOperands(function(std::vector<Value>(arguments)));
  };
}

/// How Python passes a `T`, and how that becomes one.
template <typename T>
struct Passed {
  using Type = T;
  static T convert(T value) { return value; }
};
template <>
struct Passed<Operand> {
  using Type = nb::handle;
  static constexpr auto convert = toOperand;
};
template <>
struct Passed<Operands> {
  using Type = nb::handle;
  static constexpr auto convert = toOperands;
};
template <>
struct Passed<Body> {
  using Type = std::optional<nb::callable>;
  static Body convert(const Type &function) {
    return function ? toBody(*function) : Body();
  }
};
template <>
struct Passed<std::optional<Operand>> {
  using Type = std::optional<nb::object>;
  static std::optional<Operand> convert(const Type &object) {
    if (!object || object->is_none())
      return std::nullopt;
    return toOperand(*object);
  }
};

/// Options are passed as a tuple of their fields.
template <typename Options, typename... Fields>
struct PassedAsTuple {
  using Type = nb::tuple;
  static Options convert(const nb::tuple &fields) {
    size_t next = 0;
    return {Passed<Fields>::convert(
        nb::cast<typename Passed<Fields>::Type>(fields[next++]))...};
  }
};
using Maybe = std::optional<Operand>;
using Numbers = std::vector<int64_t>;
using Sizes = std::vector<std::optional<int64_t>>;
#define TILEJIT_OPTIONS(Options, ...)                                          \
  template <>                                                                  \
  struct Passed<Options> : PassedAsTuple<Options, __VA_ARGS__> {}
TILEJIT_OPTIONS(Facts, int64_t, std::optional<int64_t>, Numbers, Numbers, bool);
TILEJIT_OPTIONS(ViewOptions, Sizes, Sizes, Facts);
TILEJIT_OPTIONS(LoadOptions, Maybe, int);
TILEJIT_OPTIONS(StoreOptions, int);
TILEJIT_OPTIONS(GatherOptions, Maybe, Maybe, int);
TILEJIT_OPTIONS(ScatterOptions, Maybe, int);
TILEJIT_OPTIONS(AtomicOptions, Maybe, Order, Scope, int);
TILEJIT_OPTIONS(MmaOptions, bool);
TILEJIT_OPTIONS(ReduceOptions, bool);
TILEJIT_OPTIONS(ScanOptions, bool);
TILEJIT_OPTIONS(PrintOptions, bool);
#undef TILEJIT_OPTIONS

template <typename Returned, typename... Parameters, size_t... I>
auto wrap(Returned (Builder::*member)(Parameters...),
          std::index_sequence<I...>) {
  using All = std::tuple<std::remove_cvref_t<Parameters>...>;
  using Given = std::conditional_t<std::is_same_v<Returned, Values>,
                                   std::vector<Value>, Returned>;
  return [member](PlacedBuilder &self,
                  typename Passed<std::tuple_element_t<I, All>>::Type... given)
             -> Given {
    return self.call([&](Location at) {
      return (self.builder.*member)(
          Passed<std::tuple_element_t<I, All>>::convert(given)..., at);
    });
  };
}

template <typename Returned, typename... Parameters>
auto wrap(Returned (Builder::*member)(Parameters...)) {
  return wrap(member, std::make_index_sequence<sizeof...(Parameters) - 1>());
}

template <typename Options>
using Named = Value (Builder::*)(Op, const Value &, int, const Options &,
                                 Location);
template <typename Options>
using Custom = Values (Builder::*)(const Operands &, int, const Operands &,
                                   const Body &, const Options &, Location);

template <typename Enum>
void defineEnum(nb::module_ &module, const char *name,
                std::initializer_list<const char *> enumerators) {
  nb::enum_<Enum> bound(module, name);
  for (unsigned position = 0; const char *enumerator : enumerators)
    bound.value(enumerator, static_cast<Enum>(position++));
}

void defineValues(nb::module_ &module) {
#define TILEJIT_NAME(Name, function, ...) #function,
  defineEnum<Op>(module, "Op", {TILEJIT_ELEMENTWISE(TILEJIT_NAME)});
#undef TILEJIT_NAME
  defineEnum<Math>(module, "Math", {"exact", "fast"});
  defineEnum<Rounding>(module, "Rounding",
                       {"nearest_even", "toward_zero", "down", "up"});
  defineEnum<Atomic>(module, "Atomic",
                     {"add", "min", "max", "and", "or", "xor", "exchange"});
  defineEnum<Order>(module, "Order",
                    {"relaxed", "acquire", "release", "acq_rel"});
  defineEnum<Scope>(module, "Scope", {"block", "device", "system"});
  defineEnum<Value::Kind>(module, "Kind",
                          {"null", "scalar", "tile", "view", "pointer"});

  nb::class_<DType>(module, "DType")
      .def("__init__",
           [](DType *self, std::string_view name, bool isUnsigned) {
             for (uint8_t i = 0; !getName(ElementType(i)).empty(); ++i)
               if (getName(ElementType(i)) == name)
                 return void(new (self) DType(ElementType(i), isUnsigned));
             throw Error("there is no element type '" + std::string(name) +
                         "'");
           })
      .def_prop_ro("element", [](DType type) { return getName(type.element); })
      .def_ro("is_unsigned", &DType::isUnsigned);
  nb::class_<Value>(module, "Value")
      .def_prop_ro("kind", &Value::getKind)
      .def_prop_ro("type", &Value::getType)
      .def_prop_ro("rank", &Value::getRank)
      .def("static_extent", &Value::getStaticExtent)
      .def("describe", &Value::describe);
}

} // namespace

void defineBuilder(nb::module_ &parent) {
  nb::module_ module = parent.def_submodule("builder");
  defineValues(module);
  nb::class_<PlacedBuilder>(module, "Builder")
      .def(nb::init<std::string_view, const nb::bytes &, unsigned, unsigned>())
      .def("at",
           [](PlacedBuilder &self, const nb::bytes &file, unsigned line,
              unsigned column) {
             self.file = toString(file);
             self.line = line;
             self.column = column;
           })
      .def("build",
           [](PlacedBuilder &self) { return unwrap(self.builder.build()); })
      .def("text",
           [](PlacedBuilder &self) {
             return decode(unwrap(self.builder.getText()));
           })
      .def("extent",
           [](PlacedBuilder &self, const Value &value, int axis) {
             return self.call(
                 [&](Location at) { return value.extent(axis, at); });
           })
      .def("to",
           [](PlacedBuilder &self, const Value &value, DType type,
              Rounding rounding) {
             return self.call(
                 [&](Location at) { return value.to(type, rounding, at); });
           })
      .def("bitcast",
           [](PlacedBuilder &self, const Value &value, DType type) {
             return self.call(
                 [&](Location at) { return value.bitcast(type, at); });
           })
      .def("view", wrap(&Builder::view))
      .def("pointer", wrap(&Builder::pointer))
      .def("scalar", wrap(&Builder::scalar))
      .def("constant", wrap(&Builder::constant))
      .def("grid", wrap(&Builder::grid))
      .def("block_id", wrap(&Builder::blockId))
      .def("block_count", wrap(&Builder::blockCount))
      .def("assume", wrap(&Builder::assume))
      .def("pointer_at", wrap(&Builder::pointerAt))
      .def("make_view", wrap(&Builder::makeView))
      .def("workspace", wrap(&Builder::workspace))
      .def("load", wrap(&Builder::load))
      .def("store", wrap(&Builder::store))
      .def("gather", wrap(&Builder::gather))
      .def("scatter", wrap(&Builder::scatter))
      .def("atomic", wrap(&Builder::atomic))
      .def("compare_and_swap", wrap(&Builder::compareAndSwap))
      .def("full", wrap(&Builder::full))
      .def("iota", wrap(&Builder::iota))
      .def("reshape", wrap(&Builder::reshape))
      .def("transpose", wrap(&Builder::transpose))
      .def("slice", wrap(&Builder::slice))
      .def("insert", wrap(&Builder::insert))
      .def("concat", wrap(&Builder::concat))
      .def("pack", wrap(&Builder::pack))
      .def("unpack", wrap(&Builder::unpack))
      .def("apply", wrap(&Builder::apply))
      .def("mma", wrap(&Builder::mma))
      .def("mma_scaled", wrap(&Builder::mmaScaled))
      .def("reduce", wrap(Named<ReduceOptions>(&Builder::reduce)))
      .def("scan", wrap(Named<ScanOptions>(&Builder::scan)))
      .def("reduce_with", wrap(Custom<ReduceOptions>(&Builder::reduce)))
      .def("scan_with", wrap(Custom<ScanOptions>(&Builder::scan)))
      .def("inline_ptx", wrap(&Builder::inlinePtx))
      .def("for_range", wrap(&Builder::forRange))
      .def("while_loop", wrap(&Builder::whileLoop))
      .def("if_else", wrap(&Builder::ifElse))
      .def("print", wrap(&Builder::print))
      .def("require", wrap(&Builder::require));
}

} // namespace tilejit::python
