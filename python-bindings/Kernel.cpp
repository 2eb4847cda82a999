//===- Kernel.cpp - Programs and kernels, for Python ----------------------===//

#include "Call.h"
#include "Module.h"
#include "tilejit/Program.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tilejit::python {

using Candidates = decltype(TuningOptions::candidates);

static nb::list decodeEach(const std::vector<std::string> &texts) {
  nb::list list;
  for (const std::string &text : texts)
    list.append(decode(text));
  return list;
}

//===----------------------------------------------------------------------===//
// Autotuning
//===----------------------------------------------------------------------===//

/// Running Python here also lets it raise KeyboardInterrupt, which cancels.
static bool showProgress(const std::string &kernelName,
                         const TuningProgress &progress) {
  nb::gil_scoped_acquire acquired;
  if (PyErr_Occurred())
    return false;
  try {
    bool isCompiling = progress.stage == TuningProgress::Stage::Compiling;
    nb::module_::import_("tilejit._progress")
        .attr("show")(decode(kernelName),
                      isCompiling ? "compiling" : "measuring", progress.done,
                      progress.total);
    return true;
  } catch (nb::python_error &error) {
    error.restore();
    return false;
  }
}

static TuningOptions getTuningOptions(std::string kernelName,
                                      Candidates candidates) {
  return {.candidates = std::move(candidates),
          .progress = std::bind_front(showProgress, std::move(kernelName))};
}

static Tuning autotune(const CheckedKernel &kernel, const nb::tuple &objects,
                       Candidates candidates, bool force, unsigned threads,
                       nb::handle stream, nb::handle grid) {
  Call call(kernel, objects, stream, grid);
  call.checkFor(kernel);
  TuningOptions options =
      getTuningOptions(kernel.getName(), std::move(candidates));
  options.force = force;
  options.threads = threads;
  return unwrap(withoutGIL(
      [&] { return kernel.autotune(call.arguments, options, call.options); }));
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static void launch(const CheckedKernel &kernel, const nb::args &objects,
                   nb::handle stream, nb::handle grid) {
  Call(kernel, objects, stream, grid).launch(kernel);
}

/// A second overload, so that a correct launch builds no dictionary.
static void refuseKeywords(const CheckedKernel &kernel, const nb::args &,
                           const nb::kwargs &keywords) {
  for (auto [name, value] : keywords) {
    std::string quoted = nb::repr(name).c_str();
    if (quoted != "'stream'" && quoted != "'grid'")
      throw Error("a launch of kernel '" + kernel.getName() +
                  "' has no keyword " + quoted +
                  "; pass arguments by position, and fix a constant with "
                  "program.kernel(settings={" +
                  quoted + ": ...})");
  }
  throw nb::next_overload();
}

static void limit(CheckedKernel &kernel, size_t index, std::string typeName,
                  int64_t lowest, uint64_t highest) {
  kernel.ranges.push_back({index, std::move(typeName), lowest, highest});
}

static void prepare(const CheckedKernel &kernel, const nb::tuple &objects) {
  Call call(kernel, objects);
  check(withoutGIL([&] { return kernel.prepare(call.arguments); }));
}

static Compilation compile(const CheckedKernel &kernel, Format format) {
  return unwrap(withoutGIL([&] { return kernel.compile(format); }));
}

static Compilation compileFor(const CheckedKernel &kernel,
                              const nb::tuple &objects, Format format) {
  Call call(kernel, objects);
  return unwrap(
      withoutGIL([&] { return kernel.compileFor(call.arguments, format); }));
}

static nb::bytes exportCode(const CheckedKernel &kernel,
                            std::vector<std::string> targets,
                            const std::vector<nb::tuple> &examples) {
  ExportOptions options{.targets = std::move(targets)};
  std::vector<Call> calls;
  for (const nb::tuple &example : examples)
    options.examples.push_back(calls.emplace_back(kernel, example).arguments);
  std::string code =
      unwrap(withoutGIL([&] { return kernel.exportCode(options); }));
  return nb::bytes(code.data(), code.size());
}

static CheckedKernel getKernel(const Program &program, const nb::bytes &name,
                               Device device, std::string target,
                               Settings settings, uint64_t seed,
                               const nb::bytes &cacheFolder,
                               std::optional<uint64_t> cacheBytes,
                               std::optional<Candidates> candidates) {
  KernelOptions options{.device = device,
                        .target = std::move(target),
                        .settings = std::move(settings),
                        .simulatorSeed = seed,
                        .cache = {toString(cacheFolder), cacheBytes}};
  std::string wanted = toString(name);
  if (candidates) {
    std::vector<std::string> names = program.getKernelNames();
    options.autotune = getTuningOptions(names.size() == 1 ? names[0] : wanted,
                                        *std::move(candidates));
  }
  return CheckedKernel(unwrap(program.getKernel(wanted, options)));
}

static Program parse(const nb::bytes &source, const nb::bytes &name) {
  std::string text = toString(source), fileName = toString(name);
  return unwrap(withoutGIL([&] { return Program::parse(text, fileName); }));
}

static Program parseFile(const nb::bytes &path) {
  std::string name = toString(path);
  return unwrap(withoutGIL([&] { return Program::parseFile(name); }));
}

static void defineValues(nb::module_ &module) {
  nb::enum_<Device>(module, "Device")
      .value("gpu", Device::GPU)
      .value("sim", Device::Simulator)
      .value("interp", Device::Interpreter);
  nb::enum_<Format>(module, "Format")
      .value("ptx", Format::PTX)
      .value("llvm", Format::LLVM)
      .value("tile-gpu", Format::TileGPU)
      .value("launch-record", Format::LaunchRecord)
      .value("explanation", Format::Explanation)
      .value("drawing", Format::Drawing);
  nb::class_<Parameter>(module, "Parameter")
      .def_prop_ro("name", [](const Parameter &p) { return decode(p.name); })
      .def_prop_ro("type", [](const Parameter &p) { return getName(p.type); })
      .def_ro("is_view", &Parameter::isView)
      .def_ro("is_pointer", &Parameter::isPointer)
      .def_ro("rank", &Parameter::rank)
      .def_ro("is_written", &Parameter::isWritten);
  nb::class_<Compilation>(module, "Compilation")
      .def_ro("text", &Compilation::text)
      .def_ro("target", &Compilation::target)
      .def_ro("constants", &Compilation::constants)
      .def_prop_ro("remarks",
                   [](const Compilation &c) { return decodeEach(c.remarks); });
  nb::class_<Trial>(module, "Trial")
      .def_ro("settings", &Trial::settings)
      .def_ro("microseconds", &Trial::microseconds)
      .def_prop_ro("problem", [](const Trial &t) { return decode(t.problem); });
  nb::class_<Tuning>(module, "Tuning")
      .def_ro("settings", &Tuning::settings)
      .def_ro("microseconds", &Tuning::microseconds)
      .def_ro("trials", &Tuning::trials, nb::rv_policy::copy);
}

void defineKernel(nb::module_ &module) {
  defineValues(module);
  nb::class_<CheckedKernel>(module, "Kernel")
      .def(nb::init<const CheckedKernel &>())
      .def_prop_ro("name",
                   [](const CheckedKernel &k) { return decode(k.getName()); })
      .def_prop_ro("parameters", &Kernel::getParameters, nb::rv_policy::copy)
      .def("__call__", launch, nb::arg("arguments"),
           nb::arg("stream") = nb::none(), nb::arg("grid") = nb::none(),
           "Launches the kernel, compiling the variant that suits the "
           "arguments on first use.")
      .def("__call__", refuseKeywords)
      .def("_limit", limit)
      .def("_prepare", prepare)
      .def("_compile", compile)
      .def("_compile_for", compileFor)
      .def("_export", exportCode)
      .def("_autotune", autotune, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg().none());
  nb::class_<Program>(module, "Program")
      .def_prop_ro(
          "kernel_names",
          [](const Program &p) { return decodeEach(p.getKernelNames()); })
      .def("get_kernel", getKernel, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());

  module.def("check_gpu", [] { check(withoutGIL(checkGPU)); });
  module.def("parse", parse);
  module.def("parse_file", parseFile);
}

} // namespace tilejit::python
