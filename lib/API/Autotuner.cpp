//===- Autotuner.cpp - What to try, and who has won before ----------------===//

#include "Autotuner.h"

#include "BuildId.h"
#include "Contest.h"
#include "tile/Runtime/Errors.h"
#include "tile/Runtime/Guarded.h"

#include "llvm/ADT/StringRef.h"

#include <cmath>

namespace tilejit::api {

using namespace runtime;

//===----------------------------------------------------------------------===//
// Candidates
//===----------------------------------------------------------------------===//

static bool isScheduleField(std::string_view name) {
  return name.starts_with("schedule.");
}

Status Autotuner::check(const TuningOptions &options,
                        const Settings &fixed) const {
  const KernelSource &source = compiler.getSource();
  Settings firsts;
  for (const auto &[name, values] : options.candidates) {
    if (values.empty())
      return fail("there are no candidates for ", name,
                  "; list some, or leave it out");
    if (fixed.contains(name))
      return fail(name, " is set to ", fixed.at(name),
                  ", so it cannot be tuned too");
    firsts[name] = values.front();
  }
  return source.program->checkSettings(source.index, firsts);
}

/// `untuned` has the constants that the cost model chose.
static Result<std::vector<Settings>>
listCandidates(const PendingLaunch &launch, const TuningOptions &options,
               const Settings &fixed, const Settings &untuned) {
  const Signature &signature = launch.arguments.getSignature();
  std::vector<Constant> axes;
  for (const auto &[name, values] : options.candidates) {
    if (launch.grid && !isScheduleField(name))
      return fail("cannot tune ", name,
                  ", since the launch's grid was made "
                  "for one value of it; let the kernel declare its grid");
    axes.push_back({name, values});
  }
  for (const Constant &constant : signature.constants)
    if (!options.candidates.contains(constant.name))
      axes.push_back(launch.grid
                         ? Constant{constant.name, {untuned.at(constant.name)}}
                         : constant);
  return completeSettings(signature.name, axes, fixed);
}

/// Each differs from `best` in one field that it leaves to the compiler.
static std::vector<Settings> listNeighbours(const Settings &best) {
  const Constant fields[] = {
      {"schedule.warps", {4, 8, 16}},  {"schedule.stages", {2, 3, 4, 6}},
      {"schedule.persistent", {0, 1}}, {"schedule.group_m", {4, 8, 16}},
      {"schedule.cluster", {1, 2}},    {"schedule.occupancy", {2}},
      {"schedule.teams", {2}},         {"schedule.multicast", {1, 2, 3}},
      {"schedule.split_k", {2, 4}}};
  std::vector<Settings> neighbours;
  for (const auto &[name, values] : fields)
    if (!best.contains(name))
      for (int64_t value : values)
        neighbours.emplace_back(best)[name] = value;
  return neighbours;
}

//===----------------------------------------------------------------------===//
// Winners
//===----------------------------------------------------------------------===//

std::string Autotuner::getKey(const PendingLaunch &launch,
                              const TuningOptions &options) {
  Sizes sizes;
  getSizeClass(launch, sizes);
  std::string sizeClass, candidates;
  for (int64_t size : sizes)
    sizeClass += concat(size, " ");
  for (const auto &[name, values] : options.candidates)
    for (int64_t value : values)
      candidates += concat(name, "=", value, " ");
  // The driver turns the PTX into machine code.
  const CurrentGPU &gpu = launch.gpu;
  std::string driver =
      getBuildId(reinterpret_cast<const void *>(gpu.getDriver().cuInit));
  return getDigest({compiler.getCacheKey("winner", variants.getKey(launch)),
                    gpu.getName(), std::to_string(launch.multiprocessors),
                    driver, std::to_string(gpu.getContext().driverVersion),
                    sizeClass, candidates});
}

// An entry is the winner's nanoseconds, and then NAME=VALUE for each setting.
std::optional<Tuning> Autotuner::recall(const std::string &key) {
  if (auto found = known.find(key); found != known.end())
    return found->second;
  std::optional<DiskCache::Parts> parts = compiler.getCache().load(key);
  int64_t nanoseconds = 0;
  if (!parts || parts->empty() ||
      llvm::StringRef(parts->front()).getAsInteger(10, nanoseconds))
    return std::nullopt;
  Tuning tuning{.microseconds = static_cast<double>(nanoseconds) / 1e3};
  for (llvm::StringRef part : std::span(*parts).subspan(1))
    if (auto [name, value] = part.rsplit('=');
        value.getAsInteger(10, tuning.settings[name.str()]))
      return std::nullopt;
  return known[key] = tuning;
}

void Autotuner::remember(const std::string &key, const Tuning &tuning) {
  known[key] = {tuning.settings, tuning.microseconds};
  DiskCache::Parts parts{
      std::to_string(std::llround(tuning.microseconds * 1e3))};
  for (const auto &[name, value] : tuning.settings)
    parts.push_back(concat(name, "=", value));
  compiler.getCache().store(key, std::move(parts));
}

//===----------------------------------------------------------------------===//
// Tuning
//===----------------------------------------------------------------------===//

static Status refuseCapture(const PendingLaunch &launch, void *stream) {
  const Driver &driver = launch.gpu.getDriver();
  CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
  CUresult result =
      driver.cuStreamIsCapturing(static_cast<CUstream>(stream), &state);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
      (result == CUDA_SUCCESS && state != CU_STREAM_CAPTURE_STATUS_NONE))
    return fail("cannot autotune kernel '",
                launch.arguments.getSignature().name,
                "' while a CUDA graph is captured; tune it on arguments of "
                "these sizes before the capture");
  return driver.check(result, "query the stream");
}

bool Autotuner::isRepeatable(const BoundArguments &arguments) const {
  const KernelSource &source = compiler.getSource();
  const std::vector<Param> &params = arguments.getSignature().params;
  for (unsigned read : source.program->getReadParams(source.index))
    for (unsigned i = 0; i < params.size(); ++i)
      if (params[i].isWritten &&
          arguments.getRange(i).overlaps(arguments.getRange(read)))
        return false;
  return true;
}

Result<Tuning> Autotuner::measure(const PendingLaunch &launch,
                                  std::span<const Settings> candidates,
                                  const TuningOptions &options, void *stream) {
  const Driver &driver = launch.gpu.getDriver();
  RelaxedCapture relaxed(driver);
  TILEJIT_TRY(launch.gpu.checkPointers(launch.arguments));
  Snapshot snapshot(launch.gpu, stream);
  TILEJIT_TRY(snapshot.take(launch.arguments));

  Contest contest(variants, launch, options, stream, snapshot,
                  isRepeatable(launch.arguments));
  // Guarded, so that the outputs come back even if the callback throws.
  Status status = guarded([&] {
    TILEJIT_TRY(contest.runRound(candidates));
    for (const auto &[name, values] : options.candidates)
      if (isScheduleField(name))
        return Status();
    return contest.runRound(listNeighbours(contest.getWinner()->getSettings()));
  });
  // Waiting also lets the losers be unloaded.
  Status restored = snapshot.restore();
  Status finished =
      driver.check(driver.cuStreamSynchronize(static_cast<CUstream>(stream)),
                   "restore an output");
  TILEJIT_TRY(status);
  TILEJIT_TRY(restored);
  TILEJIT_TRY(finished);
  variants.setWinner(launch, contest.getWinner());
  return contest.getResult();
}

Result<Tuning> Autotuner::tune(const PendingLaunch &launch,
                               const TuningOptions &options, void *stream) {
  std::string key = getKey(launch, options);
  std::scoped_lock lock(mutex);
  if (std::optional<Tuning> tuning =
          options.force ? std::nullopt : recall(key)) {
    variants.setWinner(launch,
                       variants.getCombination(launch, tuning->settings));
    return *tuning;
  }

  TensorMapShapes shapes;
  Result<Variant *> untuned = variants.select(launch, shapes);
  TILEJIT_TRY(untuned.status());
  Result<LaunchPlan> plan = launch.plan((*untuned)->code.record, shapes);
  TILEJIT_TRY(plan.status());
  if (plan->physicalBlocks == 0)
    return Tuning{(*untuned)->key.settings};

  TILEJIT_TRY(refuseCapture(launch, stream));
  Result<std::vector<Settings>> candidates =
      listCandidates(launch, options, variants.getKey(launch).settings,
                     (*untuned)->code.record.constants);
  TILEJIT_TRY(candidates.status());
  // Tuning must not lose to the cost model, which chooses schedules too.
  const Settings &estimated = (*untuned)->key.settings;
  if (options.candidates.empty() &&
      std::ranges::find(*candidates, estimated) == candidates->end())
    candidates->push_back(estimated);
  Result<Tuning> tuning = measure(launch, *candidates, options, stream);
  if (tuning.ok())
    remember(key, *tuning);
  return tuning;
}

} // namespace tilejit::api
