//===- tile-run.cpp - Runs a kernel on a GPU or on the CPU ----------------===//

#include "Bench.h"
#include "Check.h"
#include "Common/Tool.h"
#include "GPUArguments.h"
#include "Tune.h"
#include "tile/Host/OutputFile.h"
#include "tile/Host/Saves.h"
#include "tile/Runtime/Errors.h"

#include <iostream>

using namespace tilejit;
using namespace tilejit::tools;
using runtime::fail;
namespace cl = llvm::cl;

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

namespace {
enum class CheckMode : uint8_t { None, Close, Exact };
} // namespace

static cl::opt<Device> deviceOption(
    "device", cl::desc("Where to run; by default a GPU, or else sim"),
    cl::values(clEnumValN(Device::GPU, "gpu", "the first GPU"),
               clEnumValN(Device::Simulator, "sim", "the PTX simulator"),
               clEnumValN(Device::Interpreter, "interp", "the interpreter")),
    cl::cat(getCategory()));
static cl::opt<std::string>
    gridOption("grid", cl::desc("Logical blocks, in place of the kernel's own"),
               cl::value_desc("X[,Y[,Z]]"), cl::cat(getCategory()));
static cl::list<std::string>
    saveOptions("save", cl::desc("Write an argument, from 0, after the run"),
                cl::value_desc("INDEX=OUT.npy"), cl::cat(getCategory()));
static cl::opt<CheckMode>
    checkMode("check", cl::desc("Compare every array with the interpreter's"),
              cl::ValueOptional, cl::init(CheckMode::None),
              cl::values(clEnumValN(CheckMode::Close, "", "within a tolerance"),
                         clEnumValN(CheckMode::Exact, "exact", "bit for bit")),
              cl::cat(getCategory()));
static cl::opt<bool> bench("bench", cl::desc("Print the median time"),
                           cl::cat(getCategory()));
static cl::opt<uint64_t> seed("seed", cl::desc("The simulator's schedule"),
                              cl::value_desc("N"), cl::cat(getCategory()));
static cl::opt<int> multiprocessors(
    "multiprocessors", cl::desc("How many the simulator has; 2 by default"),
    cl::value_desc("N"), cl::init(KernelOptions().simulatorMultiprocessors),
    cl::cat(getCategory()));
static cl::extrahelp argumentHelp(R"(
The kernel's arguments follow "--". Each is a number, a .npy file, @N for the
array at the earlier position N, or a generated array. An array that is given
for a pointer is its buffer.

  KIND:TYPE:SHAPE[:OPTION]...    such as random:bf16:4096x4096:order=F
  KIND      random, positive, ints, zeros, ones, iota or poison
  OPTION    strides=4100x1, order=F, offset=2 or seed=7
)");

static Result<LaunchOptions> getLaunchOptions() {
  if (gridOption.getNumOccurrences() == 0)
    return LaunchOptions();
  llvm::SmallVector<llvm::StringRef> words;
  llvm::StringRef(gridOption).split(words, ',');
  std::array<int64_t, 3> sizes{1, 1, 1};
  for (size_t axis = 0; axis < words.size(); ++axis)
    if (axis >= sizes.size() || words[axis].getAsInteger(10, sizes[axis]))
      return fail("--grid takes one to three integers, X[,Y[,Z]], but got '",
                  gridOption.getValue(), "'");
  return LaunchOptions{.grid = Grid{sizes[0], sizes[1], sizes[2]}};
}

static Result<std::vector<host::Save>>
getSaves(const std::vector<Parameter> &parameters, bool tunes) {
  Result<std::vector<host::Save>> saves =
      host::parseSaves({saveOptions.begin(), saveOptions.end()});
  TILEJIT_TRY(saves.status());
  bool prints = checkMode != CheckMode::None || bench || tunes;
  for (const auto &[position, path] : *saves) {
    if (position >= parameters.size() || !parameters[position].isView)
      return fail("--save names argument ", position, ", but the kernel has ",
                  "no view there; positions count from 0");
    TILEJIT_TRY(checkOutputPath(path));
    if (prints && host::namesStandardOutput(path))
      return fail("--save cannot share standard output with --check, --bench, "
                  "--autotune or --try; give it a file");
  }
  return saves;
}

/// Enters the GPU if it is the device. Says which device it chose, if it chose.
static Result<Device> chooseDevice(runtime::CurrentGPU &gpu) {
  if (deviceOption.getNumOccurrences() != 0) {
    if (deviceOption == Device::GPU)
      TILEJIT_TRY(gpu.enter());
    return deviceOption.getValue();
  }
  if (!checkGPU().ok()) {
    std::cerr << "device: the simulator on the CPU, as there is no usable GPU "
                 "(--device gpu says why)\n";
    return Device::Simulator;
  }
  TILEJIT_TRY(gpu.enter());
  std::cerr << "device: GPU, " << gpu.getName() << "\n";
  return Device::GPU;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

namespace {

/// One run of a kernel, with its check and its timing.
struct Run {
  /// Leaves the results of one launch in `list`.
  Status onGPU(const runtime::CurrentGPU &gpu);
  Status onCPU();

  /// Whether `compileFor`, which knows no grid, gives the launch's variant.
  bool canTellVariant() const { return !launchOptions.grid || hasAllConstants; }
  /// Sets the other constants to their defaults, as a launch with a grid does.
  Status setDefaultConstants();
  /// Compiles for `arguments` and, for --check, interprets the same variant.
  Status prepare(std::span<const Argument> arguments);
  Status check() const;
  /// For the launches that repeat the one whose text the user sees.
  LaunchOptions getSilentOptions() const {
    return {.grid = launchOptions.grid, .print = [](std::string_view) {}};
  }

  const Program &program;
  Kernel kernel;
  const KernelOptions &options;
  const LaunchOptions &launchOptions;
  const std::optional<TuningOptions> &tuningOptions;
  const ArgumentList &list;
  std::optional<ArgumentList> expected;
  bool hasAllConstants = false;
};

} // namespace

Status Run::setDefaultConstants() {
  // An exported kernel does not compile; any other failure is the launch's to
  // report, which knows more about the arguments.
  Result<Compilation> defaults = kernel.compile(Format::TileGPU);
  if (!defaults.ok())
    return {};
  KernelOptions complete = options;
  complete.settings.merge(defaults->constants);
  Result<Kernel> fixed = getKernel(program, complete);
  TILEJIT_TRY(fixed.status());
  kernel = *fixed;
  hasAllConstants = true;
  return {};
}

Status Run::prepare(std::span<const Argument> arguments) {
  if (options.device == Device::Interpreter)
    return {};
  // The interpreter too takes the default of a constant that is not set.
  KernelOptions oracleOptions{.device = Device::Interpreter,
                              .settings = options.settings};
  // A tuned kernel must stay, since it holds the winner.
  if (launchOptions.grid && !tuningOptions)
    TILEJIT_TRY(setDefaultConstants());
  if (canTellVariant()) {
    Result<Compilation> compilation = kernel.compileFor(arguments);
    TILEJIT_TRY(compilation.status());
    printRemarks(*compilation);
    oracleOptions.settings = compilation->constants;
  } else if (wantsRemarks()) {
    std::cerr
        << "no remarks: the variant that runs on this --grid is not known\n";
  }
  if (checkMode == CheckMode::None)
    return {};

  Result<ArgumentList> copy = list.clone();
  TILEJIT_TRY(copy.status());
  Result<Kernel> oracle = getKernel(program, oracleOptions);
  Status status = oracle.ok()
                      ? oracle->launch(copy->getArguments(), getSilentOptions())
                      : oracle.status();
  if (!status.ok())
    return fail("--check cannot interpret the kernel:\n", status.message());
  expected = *std::move(copy);
  return {};
}

Status Run::check() const {
  if (!expected)
    return {};
  const std::vector<Parameter> &parameters = kernel.getParameters();
  std::vector<bool> isWritten(list.size());
  for (size_t i = 0; i < list.size(); ++i)
    if (parameters[i].isWritten)
      isWritten[list.getOwner(i)] = true;

  bool exact = checkMode == CheckMode::Exact;
  for (size_t i = 0; i < list.size(); ++i) {
    if (!list.getArray(i) || list.getOwner(i) != i)
      continue;
    Status status = compareArrays(*list.getArray(i), *expected->getArray(i),
                                  exact || !isWritten[i], parameters[i].type);
    if (!status.ok())
      return fail(
          "check failed: ", runtime::describeArgument(i, parameters[i].name),
          ": ", status.message());
  }
  std::cout << "check passed: every array "
            << (exact ? "equals" : "agrees with") << " the interpreter's\n";
  return {};
}

Status Run::onGPU(const runtime::CurrentGPU &gpu) {
  GPUArguments copies(gpu, list);
  Result<std::vector<Argument>> arguments = copies.upload();
  TILEJIT_TRY(arguments.status());
  if (tuningOptions)
    TILEJIT_TRY(autotune(kernel, *arguments, *tuningOptions, launchOptions));
  TILEJIT_TRY(prepare(*arguments));
  auto launch = [&] { return kernel.launch(*arguments, launchOptions); };
  TILEJIT_TRY(launch());
  TILEJIT_TRY(copies.download());
  TILEJIT_TRY(check());
  if (!bench)
    return {};

  Result<std::vector<double>> samples = sampleOnGPU(gpu.getDriver(), launch);
  TILEJIT_TRY(samples.status());
  std::cout << "time: " << describeMedian(*samples) << " on " << gpu.getName()
            << "\n";
  return {};
}

Status Run::onCPU() {
  auto time = [&](const ArgumentList &values, const LaunchOptions &how) {
    std::vector<Argument> arguments = values.getArguments();
    return timeOnCPU([&] { return kernel.launch(arguments, how); });
  };
  TILEJIT_TRY(prepare(list.getArguments()));
  Result<double> first = time(list, launchOptions);
  TILEJIT_TRY(first.status());
  TILEJIT_TRY(check());
  if (!bench)
    return {};

  // Further launches must not change what is saved.
  Result<ArgumentList> scratch = list.clone();
  TILEJIT_TRY(scratch.status());
  Result<std::vector<double>> samples =
      sampleOnCPU(*first, [&] { return time(*scratch, getSilentOptions()); });
  TILEJIT_TRY(samples.status());
  std::cout << "time: " << describeMedian(*samples)
            << (options.device == Device::Simulator ? " simulated"
                                                    : " interpreted")
            << " on the CPU; this is not GPU time\n";
  return {};
}

static Status runKernel(std::span<char *const> words) {
  Result<KernelOptions> options = getKernelOptions();
  TILEJIT_TRY(options.status());
  Result<LaunchOptions> launchOptions = getLaunchOptions();
  TILEJIT_TRY(launchOptions.status());
  Result<std::optional<TuningOptions>> tuningOptions = getTuningOptions();
  TILEJIT_TRY(tuningOptions.status());
  Result<Program> program = loadProgram();
  TILEJIT_TRY(program.status());

  runtime::CurrentGPU gpu;
  Result<Device> device = chooseDevice(gpu);
  TILEJIT_TRY(device.status());
  if (*device == Device::Interpreter && checkMode != CheckMode::None)
    return fail("--check would compare the interpreter with itself; use "
                "--device sim or gpu");
  if (*tuningOptions && *device != Device::GPU)
    return fail(
        "autotuning needs a GPU: times on the CPU say nothing about one");
  options->device = *device;
  options->simulatorSeed = seed;
  options->simulatorMultiprocessors = multiprocessors;
  Result<Kernel> kernel = getKernel(*program, *options);
  TILEJIT_TRY(kernel.status());

  const std::vector<Parameter> &parameters = kernel->getParameters();
  Result<std::vector<host::Save>> saves =
      getSaves(parameters, tuningOptions->has_value());
  TILEJIT_TRY(saves.status());
  TILEJIT_TRY(runtime::checkArgumentCount(kernel->getName(), parameters.size(),
                                          words.size()));
  Result<ArgumentList> list = ArgumentList::parse(words);
  TILEJIT_TRY(list.status());

  Run run{*program, *kernel, *options, *launchOptions, *tuningOptions, *list};
  auto launch = [&] {
    TILEJIT_TRY(*device == Device::GPU ? run.onGPU(gpu) : run.onCPU());
    return flushOutput();
  };
  return host::runAndSave(*saves, launch, [&](size_t i) -> const host::Array & {
    return *list->getArray(i);
  });
}

int main(int argc, char **argv) {
  // The option parser must not see the arguments: it reads "@0" as a file.
  char **end = argv + argc;
  char **dashes = std::find(argv, end, std::string_view("--"));
  std::span<char *const> words(dashes == end ? end : dashes + 1, end);
  return runTool(
      {argv, dashes}, "tile-run",
      "Runs a tile kernel: tile-run FILE [options] -- ARG...\n",
      [&] { return runKernel(words); },
      ", and put the kernel's arguments after --");
}
