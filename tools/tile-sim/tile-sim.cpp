//===- tile-sim.cpp - Runs any PTX file in the simulator ------------------===//

#include "Arguments.h"
#include "Text.h"
#include "tile/Host/Saves.h"
#include "tile/Runtime/Container.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <getopt.h>
#include <iostream>

namespace tilejit::sim {

namespace {

constexpr std::string_view usage =
    R"(usage: tile-sim FILE.ptx --grid X[,Y[,Z]] --block X[,Y[,Z]] [OPTION]... -- ARG...

Runs a PTX kernel on the CPU and reports the first fault, race or hang.

  --kernel NAME          needed if the file has several kernels
  --cluster X[,Y[,Z]]    blocks per cluster
  --shared BYTES         dynamic shared memory per block
  --seed N               picks the schedule; 0 to 6 cover every kind
  --step-limit N         ends a cluster after about so many warp instructions
  --imply-tcgen05-fences does not ask for tcgen05.fence, which Triton leaves out
  --save INDEX=OUT.npy   writes argument INDEX, counted from 0, after the run
  --help, --version

An ARG is a number, a .npy file, a generated array such as random:bf16:64x64,
@INDEX for the array of an earlier argument, or a tensor map:
  tensormap,box=AxB[,swizzle=32|64|128|128x32|128x64][,extents=AxB][,steps=AxB]
           [,fill=nan][,packed=b4x16|b4x16_p64|b6x16_p32],of=ARG
)";

struct Options {
  std::string file;
  Launch launch;
  std::vector<std::string> saves;
  /// What to print instead of running.
  std::string answer;
};

Dim3 parseExtents(std::string_view text, const std::string &option) {
  std::vector<uint64_t> values = parseNumbers(text, ',', option, UINT32_MAX);
  if (values.size() > 3)
    throw ToolError(option + " has at most 3 extents, not " +
                    std::to_string(values.size()));
  values.resize(3, 1);
  return {static_cast<uint32_t>(values[0]), static_cast<uint32_t>(values[1]),
          static_cast<uint32_t>(values[2])};
}

void applyOption(Options &options, const std::string &name,
                 std::string_view value) {
  Launch &launch = options.launch;
  if (name == "--kernel") {
    launch.kernel = value;
  } else if (name == "--grid") {
    launch.grid = parseExtents(value, name);
  } else if (name == "--block") {
    launch.block = parseExtents(value, name);
  } else if (name == "--cluster") {
    launch.cluster = parseExtents(value, name);
  } else if (name == "--shared") {
    launch.dynamicSharedBytes = parseNumber(value, name, UINT32_MAX);
  } else if (name == "--seed") {
    launch.seed = parseNumber(value, name, UINT64_MAX);
  } else if (name == "--step-limit") {
    launch.stepLimit = parseNumber(value, name, UINT64_MAX);
  } else if (name == "--imply-tcgen05-fences") {
    launch.impliesTcgen05Fences = true;
  } else if (name == "--save") {
    options.saves.emplace_back(value);
  } else {
    options.answer =
        name == "--help" ? usage : "tile-sim " TILEJIT_VERSION "\n";
  }
}

Options parseOptions(std::span<char *> words) {
  static constexpr auto known =
      std::to_array<option>({{"kernel", required_argument},
                             {"grid", required_argument},
                             {"block", required_argument},
                             {"cluster", required_argument},
                             {"shared", required_argument},
                             {"seed", required_argument},
                             {"step-limit", required_argument},
                             {"imply-tcgen05-fences", no_argument},
                             {"save", required_argument},
                             {"help", no_argument},
                             {"version", no_argument},
                             {}});
  Options options;
  std::vector<std::string> given;
  int count = static_cast<int>(words.size()), index = 0;
  for (int code = 0; (code = getopt_long(count, words.data(), ":", known.data(),
                                         &index)) != -1;) {
    if (code != 0)
      throw ToolError(std::string(code == ':' ? "a value must follow '"
                                              : "unknown option '") +
                      (optopt ? std::string{'-', static_cast<char>(optopt)}
                              : words[optind - 1]) +
                      "'; see --help");
    given.push_back(std::string("--") + known[index].name);
    applyOption(options, given.back(), optarg ? optarg : "");
  }
  if (!options.answer.empty())
    return options;
  if (count - optind != 1)
    throw ToolError("name one PTX file, and put the kernel's arguments after "
                    "--; see --help");
  options.file = words[optind];
  for (const std::string required : {"--grid", "--block"})
    if (std::ranges::find(given, required) == given.end())
      throw ToolError(required + " is missing; see --help");
  return options;
}

template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    throw ToolError(result.error().message);
  return std::move(*result);
}

void require(const Status &status) {
  if (!status.ok())
    throw ToolError(status.message());
}

std::vector<host::Save> getSaves(const Options &options, const Arrays &arrays) {
  tilejit::Result<std::vector<host::Save>> saves =
      host::parseSaves(options.saves);
  require(saves.status());
  for (const auto &[index, path] : *saves) {
    if (index >= arrays.size() || !arrays[index])
      throw ToolError("--save: argument " + std::to_string(index) +
                      " is not an array");
    if (std::error_code ignored;
        std::filesystem::equivalent(path, options.file, ignored))
      throw ToolError("--save would replace the input " + options.file);
  }
  return *std::move(saves);
}

void simulate(Options &options, std::span<char *const> arguments) {
  Launch &launch = options.launch;
  tilejit::Result<std::string> text = runtime::readFile(options.file);
  require(text.status());
  Module module = unwrap(Module::parse(*text, options.file));
  Arrays arrays =
      bindArguments(unwrap(module.kernel(launch.kernel)), arguments, launch);
  launch.print = [](std::string_view printed) { std::cout << printed; };
  Statistics statistics;
  auto run = [&] {
    statistics = unwrap(module.run(launch));
    return std::cout.flush() ? Status()
                             : Status::error("cannot write to standard output");
  };
  require(host::runAndSave(
      getSaves(options, arrays), run,
      [&](size_t i) -> const host::Array & { return *arrays[i]; }));
  std::cerr << "tile-sim: simulated " << statistics.steps << " steps with seed "
            << launch.seed << "; nothing to report\n";
}

void run(std::span<char *> words) {
  auto dashes = std::ranges::find(words, std::string_view("--"));
  Options options = parseOptions({words.begin(), dashes});
  if (options.answer.empty())
    simulate(options,
             {dashes == words.end() ? dashes : dashes + 1, words.end()});
  else if (!(std::cout << options.answer).flush())
    throw ToolError("cannot write to standard output");
}

} // namespace

} // namespace tilejit::sim

int main(int argc, char **argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    tilejit::sim::run({argv, argv + argc});
    return 0;
  } catch (const std::bad_alloc &) {
    std::cerr << "tile-sim: error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "tile-sim: error: " << error.what() << '\n';
  }
  return 1;
}
