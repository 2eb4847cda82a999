//===- TuningTest.cpp - What autotuning measures, keeps and puts back -----===//

#include "StandInCompiler.h"

#include <numeric>
#include <thread>

using namespace tilejit;
using namespace tilejit::test;
using testing::ElementsAre;
using testing::HasSubstr;

static int64_t getTile(const RecordedLaunch &launch) {
  return launch.config.blockDimX;
}
static int64_t getStages(const RecordedLaunch &launch) {
  return launch.config.sharedMemBytes / StandInCompiler::bytesPerStage;
}

/// Least with T = 32 and 3 stages. The cost model likes T = 128.
static double getTime(const RecordedLaunch &launch) {
  return static_cast<double>(300 + getTile(launch) +
                             std::abs(getStages(launch) - 3));
}

namespace {

class Autotuning : public APITest {
protected:
  Autotuning() {
    driver.getMicroseconds = getTime;
    std::iota(data.begin(), data.end(), 0);
    driver.allocations[getAddress()] = {data.size() * sizeof(int), 0};
  }

  uint64_t getAddress(int64_t first = 0) const {
    return std::bit_cast<uint64_t>(&data[first]);
  }
  View view(int64_t count = 128) const { return rows(count, 16, getAddress()); }

  Tuning tune(const Kernel &kernel, const TuningOptions &options = {},
              const LaunchOptions &launchOptions = {}) const {
    Result<Tuning> tuning = kernel.autotune({{view()}}, options, launchOptions);
    EXPECT_THAT(tuning.status(), succeeds());
    return tuning.ok() ? *tuning : Tuning();
  }
  Status tryToTune(const TuningOptions &options = {},
                   const LaunchOptions &launchOptions = {}) const {
    return getKernel().autotune({{view()}}, options, launchOptions).status();
  }
  int64_t launchAndGetTile(const Kernel &kernel, const View &argument) const {
    EXPECT_THAT(kernel.launch({argument}), succeeds());
    return getTile(driver.launches.back());
  }
  /// Makes each launch write to the view, too.
  void scribble() {
    driver.getMicroseconds = [&](const RecordedLaunch &launch) {
      data[5] = -1;
      return getTime(launch);
    };
  }

  std::vector<int> data = std::vector<int>(size_t{16} * 1024);
  const Settings best{{"T", 32}, {"schedule.stages", 3}};
};

} // namespace

TEST_F(Autotuning, FindsTheFastestConstantsAndThenTheirSchedule) {
  Kernel kernel = getKernel();
  Tuning tuning = tune(kernel);
  EXPECT_EQ(tuning.settings, best);
  EXPECT_NEAR(tuning.microseconds, 332, 0.01);
  EXPECT_NEAR(tuning.trials.at(0).microseconds, 431, 0.01);
  EXPECT_EQ(tuning.trials.at(3).problem, "it has the same code as T=32");

  size_t compilations = standIn.requests.size();
  EXPECT_EQ(launchAndGetTile(kernel, view()), 32);
  EXPECT_EQ(getStages(driver.launches.back()), 3);
  EXPECT_EQ(standIn.requests.size(), compilations);
}

TEST_F(Autotuning, TriesEachWayToShareWork) {
  standIn.adjust = [](compiler::Output &output) {
    output.text += std::string(standIn.requests.size(), ' ');
  };
  std::set<std::string> tried;
  for (const auto &trial : tune(getKernel(), {.threads = 1}).trials)
    for (const auto &[name, value] : trial.settings)
      if (trial.problem.empty())
        tried.insert(name + "=" + std::to_string(value));
  EXPECT_THAT(tried, testing::IsSupersetOf(
                         {"schedule.occupancy=2", "schedule.teams=2",
                          "schedule.multicast=1", "schedule.multicast=2",
                          "schedule.multicast=3", "schedule.split_k=2",
                          "schedule.split_k=4"}));
}

TEST_F(Autotuning, LeavesAWinnerAsideForSizesThatItRefuses) {
  standIn.adjust = [](compiler::Output &output) {
    if (output.record.threadsPerBlock == 32)
      output.record.preconditions = {
          {runtime::HostExpr::extent(0, 0) - 127, "not 127"}};
  };
  Kernel kernel = getKernel();
  tune(kernel);
  EXPECT_EQ(launchAndGetTile(kernel, view(126)), 32);
  EXPECT_EQ(launchAndGetTile(kernel, view(127)), 128);
}

TEST_F(Autotuning, AppliesToOneSizeClassOneSetOfFactsAndOneGPU) {
  Kernel kernel = getKernel({.target = "sm_80"});
  tune(kernel);
  EXPECT_EQ(launchAndGetTile(kernel, view(127)), 32);
  EXPECT_EQ(launchAndGetTile(kernel, view(256)), 128);
  EXPECT_EQ(launchAndGetTile(kernel, rows(128, 16, getAddress(1))), 128);
  EXPECT_EQ(launchAndGetTile(kernel, rows(128, 16, onDevice1)), 128);
}

TEST_F(Autotuning, TriesAllCombinationsOfTheGivenCandidates) {
  Tuning tuning =
      tune(getKernel(), {{{"T", {96, 48}}, {"schedule.stages", {1, 4}}}});
  EXPECT_EQ(tuning.trials.size(), 4U);
  EXPECT_EQ(tuning.settings, (Settings{{"T", 48}, {"schedule.stages", 4}}));
}

TEST_F(Autotuning, SkipsWhatDoesNotCompileOrFit) {
  standIn.failingTiles = {32};
  Tuning tuning = tune(getKernel(), {{{"schedule.stages", {300, 3}}}});
  EXPECT_EQ(tuning.settings.at("T"), 64);
  EXPECT_THAT(tuning.trials.at(0).problem, HasSubstr("needs 307200 bytes"));
  EXPECT_EQ(tuning.trials.at(5).problem, "tile 32 does not fit");
  EXPECT_THAT(tryToTune({{{"T", {32}}}}),
              failsWith("tile 32 does not fit\nnote: all 1 candidates"));
}

TEST_F(Autotuning, IsNotFooledByASlowStartADriftOrOutliers) {
  driver.getMicroseconds = [&](const RecordedLaunch &launch) {
    double time = getTime(launch) * (1 + driver.numLaunches * 1e-3);
    return driver.numLaunches < 8 || driver.numLaunches % 29 == 0 ? 9 * time
                                                                  : time;
  };
  EXPECT_EQ(tune(getKernel(), {{{"schedule.stages", {3}}}}).settings, best);
}

TEST_F(Autotuning, MeasuresNothingTheSecondTime) {
  Kernel first = getKernel({.cache = cache});
  Tuning measured = tune(first);
  int launches = driver.numLaunches;
  standIn = {};
  for (const Kernel &kernel : {first, getKernel({.cache = cache})}) {
    Tuning known = tune(kernel);
    EXPECT_EQ(known.settings, best);
    EXPECT_NEAR(known.microseconds, measured.microseconds, 1e-3);
    EXPECT_TRUE(known.trials.empty());
    EXPECT_EQ(launchAndGetTile(kernel, view()), 32);
    EXPECT_EQ(driver.numLaunches, ++launches);
  }
  EXPECT_TRUE(standIn.requests.empty());
}

TEST_F(Autotuning, MeasuresAgainIfAskedOrIfAnythingDiffers) {
  auto measures = [&](const TuningOptions &options = {}, int64_t count = 128) {
    return !getKernel({.cache = cache})
                .autotune({{view(count)}}, options)
                ->trials.empty();
  };
  EXPECT_TRUE(measures());
  EXPECT_FALSE(measures({}, 65));
  EXPECT_TRUE(measures({}, 129));
  EXPECT_TRUE(measures({.force = true}));
  EXPECT_TRUE(measures({{{"T", {32, 16}}}}));
  replaceGPU(90, /*driverVersion=*/13020);
  EXPECT_TRUE(measures());
  driver.multiprocessors = 4;
  replaceGPU(90);
  EXPECT_TRUE(measures());
}

TEST_F(Autotuning, HappensOnceForEachSizeClassIfTheOptionsSaySo) {
  int rounds = 0;
  auto count = [&](const TuningProgress &progress) {
    rounds += progress.stage == TuningProgress::Stage::Compiling &&
              progress.done == 0;
    return true;
  };
  Kernel kernel =
      getKernel({.autotune = TuningOptions{{{"schedule.stages", {3}}}, count}});
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread &thread : threads)
      thread = std::jthread(
          [&] { EXPECT_THAT(kernel.launch({view()}), succeeds()); });
  }
  EXPECT_EQ(launchAndGetTile(kernel, view(100)), 32);
  EXPECT_THAT(kernel.launch({view(0)}), succeeds());
  EXPECT_EQ(rounds, 1);
  EXPECT_EQ(launchAndGetTile(kernel, view(1000)), 32);
  EXPECT_EQ(rounds, 2);
}

TEST_F(Autotuning, IsRefusedDuringACaptureUnlessTheWinnerIsKnown) {
  int stream = 0, other = 0;
  driver.capturing = reinterpret_cast<CUstream>(&stream);
  Kernel kernel = getKernel({.cache = cache, .autotune = TuningOptions()});
  for (void *queue : std::array<void *, 2>{&stream, nullptr})
    EXPECT_THAT(kernel.launch({view()}, {.stream = queue}),
                failsWith("cannot autotune kernel 'rows' while a CUDA graph"));
  EXPECT_EQ(driver.numLaunches, 0);

  tune(getKernel({.cache = cache}), {}, {.stream = &other});
  for (const RecordedLaunch &launch : driver.launches)
    ASSERT_EQ(static_cast<void *>(launch.config.hStream), &other);
  driver.launches.clear();
  EXPECT_THAT(kernel.launch({view()}, {.stream = &stream}), succeeds());
  EXPECT_THAT(driver.launches, ElementsAre(testing::ResultOf(getTile, 32)));
}

TEST_F(Autotuning, KeepsTheConstantsForWhichTheCallerMadeAGrid) {
  EXPECT_EQ(tune(getKernel(), {}, {.grid = Grid{1}}).settings,
            (Settings{{"T", 128}, {"schedule.stages", 3}}));
  EXPECT_THAT(tryToTune({{{"T", {32, 64}}}}, {.grid = Grid{1}}),
              failsWith("cannot tune T, since the launch's grid"));
}

TEST_F(Autotuning, RefusesBadOptions) {
  EXPECT_THAT(tryToTune({{{"T", {}}}}), failsWith("no candidates for T"));
  EXPECT_THAT(getKernel({.settings = {{"T", 8}}})
                  .autotune({{view()}}, {{{"T", {4}}}})
                  .status(),
              failsWith("T is set to 8, so it cannot be tuned too"));
  EXPECT_THAT(getKernel({.device = Device::Simulator}).autotune({}).status(),
              failsWith("autotuning needs a GPU"));
}

TEST_F(Autotuning, RestoresExactlyTheElementsOfAnyView) {
  standIn.rank = 3;
  standIn.readsItsView = true;
  const std::vector<int> before = data;
  for (Dims strides : {Dims{20, 4, 1},
                       {1, 3, 15},
                       {100, 7, 1},
                       {-100, 2, 11},
                       {0, 9, -1},
                       {50, 1, 1},
                       {1000, 90, 8}}) {
    std::set<int64_t> inside;
    for (int64_t i = 0; i < 60; ++i)
      inside.insert(4000 + i / 20 * strides[0] + i / 4 % 5 * strides[1] +
                    i % 4 * strides[2]);
    // Each launch must see the caller's values. Meanwhile, others own the gaps.
    driver.getMicroseconds = [&](const RecordedLaunch &launch) {
      for (int64_t i = 3000; i < 7000; ++i) {
        EXPECT_TRUE(!inside.contains(i) || data[i] == before[i]);
        data[i] = -1;
      }
      return getTime(launch);
    };
    data = before;
    View strided =
        viewAt(getAddress(4000), ElementType::F32, {3, 5, 4}, strides);
    ASSERT_THAT(getKernel()
                    .autotune({{strided}}, {{{"schedule.stages", {3}}}})
                    .status(),
                succeeds());
    for (int64_t i = 3000; i < 7000; ++i)
      ASSERT_EQ(data[i], inside.contains(i) ? before[i] : -1) << i;
  }
}

TEST_F(Autotuning, CopiesRowsThatAreTooFarApartForOneCopy) {
  // The stack is far from the heap.
  alignas(16) std::array<int, 16> far{};
  auto address = std::bit_cast<int64_t>(far.data());
  int64_t stride = (address - std::bit_cast<int64_t>(getAddress())) / 4;
  ASSERT_GT(std::abs(stride), INT32_MAX);
  driver.allocations[address] = {sizeof(far), 0};
  driver.getMicroseconds = [&](const RecordedLaunch &launch) {
    data[0] = far[15] = -1;
    return getTime(launch);
  };
  ASSERT_THAT(getKernel().autotune({{rows(2, stride, getAddress())}}).status(),
              succeeds());
  EXPECT_THAT((std::array{data[0], far[15]}), ElementsAre(0, 0));
}

TEST_F(Autotuning, ReportsProgressAndCanBeCancelledAtAnyStep) {
  scribble();
  TuningOptions options{{{"schedule.stages", {3}}}};
  std::vector<size_t> left;
  options.progress =
      [&, id = std::this_thread::get_id()](const TuningProgress &p) {
        EXPECT_EQ(std::this_thread::get_id(), id);
        left.push_back(p.total - p.done);
        return true;
      };
  ASSERT_THAT(tryToTune(options), succeeds());
  EXPECT_THAT(std::vector(left.begin(), left.begin() + 4),
              ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(left.back(), 0U);

  for (size_t steps = 0; steps < left.size(); ++steps) {
    options.progress = [rest = steps](const TuningProgress &) mutable {
      return rest-- != 0;
    };
    EXPECT_THAT(tryToTune(options), failsWith("autotuning was cancelled"));
    EXPECT_EQ(data[5], 5);
  }
  options.progress = [](const TuningProgress &progress) {
    return progress.done < 5 ? true : throw std::runtime_error("thrown");
  };
  EXPECT_THAT(tryToTune(options), failsWith("thrown"));
  EXPECT_EQ(data[5], 5);
}

TEST_F(Autotuning, NamesTheCandidateThatFaults) {
  driver.getMicroseconds = [&](const RecordedLaunch &launch) {
    if (getTile(launch) == 64)
      driver.pendingFault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return 1.0;
  };
  EXPECT_THAT(
      tryToTune(),
      failsWith("cannot run the kernel with T=64: CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_F(Autotuning, SurvivesAnErrorFromEveryDriverCallAndLeaksNothing) {
  standIn.adjust = [](compiler::Output &output) {
    output.record.workspaceBytes = 256;
    output.text = getEmptyPTX(output.record);
  };
  driver.getMicroseconds = [](const RecordedLaunch &) { return 1000.0; };
  TuningOptions options{
      {{"T", {64}}, {"schedule.stages", {3}}}, {}, /*threads=*/1};
  int errors = 0;
  for (int call = 1; driver.callsUntilFailure == 0; ++call) {
    resetPrimaryContext(0);
    driver.callsUntilFailure = call;
    Status status =
        getKernel({.autotune = options}).launch({rows(64, 32, getAddress())});
    errors += status.ok() ? 0 : 1;
    ASSERT_TRUE(status.ok() ||
                status.message().find("CUDA_ERROR_OUT_OF_MEMORY") !=
                    std::string::npos)
        << status.message();
    ASSERT_EQ(driver.allocations.size(), 3U);
    ASSERT_EQ(driver.numEvents, 0);
  }
  EXPECT_GT(errors, 100);
}
