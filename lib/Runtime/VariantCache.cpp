//===- VariantCache.cpp - Choosing and keeping variants -------------------===//

#include "tile/Runtime/VariantCache.h"

#include "tile/Runtime/Errors.h"

#include <bit>

namespace tilejit::runtime {

Status Variant::enqueue(const PendingLaunch &launch,
                        const TensorMapShapes &shapes, void *stream) {
  Result<LaunchPlan> plan = launch.plan(code.record, shapes);
  if (!plan.ok() || plan->physicalBlocks == 0)
    return plan.status();
  return onGPU.launch(launch.gpu, *plan, stream);
}

//===----------------------------------------------------------------------===//
// One combination of settings
//===----------------------------------------------------------------------===//

static Result<std::unique_ptr<Variant>>
makeVariant(const CodeSource &source, VariantKey key, bool useTensorMaps) {
  key.useTensorMaps = useTensorMaps;
  Result<Code> code = source.getCode(key);
  TILEJIT_TRY(code.status());
  // A kernel written in tile_gpu keeps the facts that its source states.
  const LaunchRecord &record = code->record;
  for (size_t i = 0; i < record.facts.size(); ++i)
    if (Status status = checkFacts(key.facts[i], record.facts[i]); !status.ok())
      return fail(describeArgument(record.signature, i), ": ",
                  status.message());
  return std::make_unique<Variant>(std::move(key), *std::move(code));
}

Result<Variant *> Combination::getVariant(bool useTensorMaps) {
  const auto &variant = variants[useTensorMaps].get(
      [&] { return makeVariant(source, key, useTensorMaps); });
  if (!variant.ok())
    return variant.status();
  return variant->get();
}

static Status getShapes(const Variant &variant, const PendingLaunch &launch,
                        TensorMapShapes &shapes) {
  shapes.clear();
  return getTensorMapShapes(variant.code.record, launch.arguments,
                            launch.multiprocessors, shapes);
}

static bool runsNothing(const Variant &variant, const PendingLaunch &launch) {
  Result<LogicalGrid> grid =
      getLogicalGrid(variant.code.record.grid, launch.grid, launch.arguments,
                     launch.multiprocessors);
  return grid.ok() && grid->getNumBlocks() == 0;
}

static Result<Variant *> ifItFits(Variant *variant,
                                  const PendingLaunch &launch) {
  if (variant->code.record.sharedBytes <= launch.maxSharedBytes)
    return variant;
  return fail("the code for ", launch.target, " needs ",
              variant->code.record.sharedBytes,
              " bytes of shared memory, but this ", launch.gpu.getName(),
              " has ", launch.maxSharedBytes,
              " for a block; compile for its own architecture");
}

Result<Variant *> Combination::select(const PendingLaunch &launch,
                                      TensorMapShapes &shapes) {
  Result<Variant *> fast = getVariant(/*useTensorMaps=*/true);
  if (!fast.ok())
    return fast;
  Status encodable = getShapes(**fast, launch, shapes);
  if (encodable.ok() || runsNothing(**fast, launch))
    return ifItFits(*fast, launch);

  Result<Variant *> general = getVariant(/*useTensorMaps=*/false);
  if (!general.ok())
    return fail(encodable.message(),
                ", and the kernel does not compile without one:\n",
                general.status().message());
  TILEJIT_TRY(getShapes(**general, launch, shapes));
  return ifItFits(*general, launch);
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

/// Appends the extents and integers, and the strides too if `withStrides`.
static void appendSizes(const BoundArguments &arguments, bool withStrides,
                        Sizes &sizes) {
  const std::vector<Param> &params = arguments.getSignature().params;
  for (unsigned i = 0; i < params.size(); ++i) {
    if (params[i].isView) {
      for (int64_t extent : arguments.getExtents(i))
        sizes.append(extent);
      if (withStrides)
        for (int64_t stride : arguments.getStrides(i))
          sizes.append(stride);
    } else if (isInteger(params[i].type)) {
      sizes.append(arguments.getInteger(i));
    }
  }
}

void getSizeClass(const PendingLaunch &launch, Sizes &sizes) {
  size_t first = sizes.size();
  appendSizes(launch.arguments, /*withStrides=*/false, sizes);
  if (launch.grid)
    for (int64_t size : {launch.grid->x, launch.grid->y, launch.grid->z})
      sizes.append(size);
  for (int64_t &size : std::span(sizes).subspan(first))
    size = size <= 0 ? std::max<int64_t>(size, -1)
                     : 1 + std::bit_width(static_cast<uint64_t>(size - 1));
}

//===----------------------------------------------------------------------===//
// The combinations for one target and one set of facts
//===----------------------------------------------------------------------===//

class VariantCache::Family {
public:
  Family(const CodeSource &source, VariantKey key)
      : key(std::move(key)), source(source) {}

  Result<Variant *> selectCheapest(const PendingLaunch &launch,
                                   TensorMapShapes &shapes);
  Variant *selectWinner(const PendingLaunch &launch, TensorMapShapes &shapes);
  std::shared_ptr<Combination> getCombination(const Settings &settings);
  void setWinner(const PendingLaunch &launch,
                 const std::shared_ptr<Combination> &winner);

  const VariantKey key;

private:
  struct Estimated {
    Combination *combination;
    std::optional<HostExpr> cycles;
    /// A grid that the launch gives was made for these, and for no others.
    bool hasDefaultConstants;
  };
  struct Choice {
    std::vector<int64_t> sizes;
    Combination *combination = nullptr;
  };

  /// The last choices for those sizes that have one hash.
  struct Recent {
    std::array<Choice, 8> choices;
    size_t numRanked = 0;
  };

  Recent &getRecent(const Sizes &sizes);
  Result<std::vector<Estimated>> getCandidates(const Signature &signature);
  /// The combination that is kept for the settings of `combination`.
  Combination *keep(const std::shared_ptr<Combination> &combination);
  Combination *recall(const auto &choices, const Sizes &sizes);
  Result<Variant *> rank(std::span<const Estimated> all,
                         const PendingLaunch &launch, const Sizes &sizes,
                         TensorMapShapes &shapes);

  const CodeSource &source;
  Lazy<Result<std::vector<Estimated>>> candidates;
  std::atomic<bool> hasWinners = false;

  /// Guards the members below.
  std::mutex mutex;
  std::map<Settings, std::shared_ptr<Combination>> kept;
  std::vector<Choice> winners;
  /// Ranking takes as long as many launches, and a server sees many batch
  /// sizes.
  std::array<Recent, 64> recent;
};

std::shared_ptr<Combination>
VariantCache::Family::getCombination(const Settings &settings) {
  std::scoped_lock lock(mutex);
  if (auto found = kept.find(settings); found != kept.end())
    return found->second;
  return std::make_shared<Combination>(
      source, VariantKey{key.target, key.facts, settings});
}

Combination *
VariantCache::Family::keep(const std::shared_ptr<Combination> &combination) {
  std::scoped_lock lock(mutex);
  return kept.try_emplace(combination->getSettings(), combination)
      .first->second.get();
}

auto VariantCache::Family::getCandidates(const Signature &signature)
    -> Result<std::vector<Estimated>> {
  Result<std::vector<Candidate>> offered = source.getCandidates(key);
  TILEJIT_TRY(offered.status());
  Settings defaults;
  for (const Constant &constant : signature.constants)
    if (!key.settings.contains(constant.name))
      defaults[constant.name] = constant.candidates.front();
  std::vector<Estimated> all;
  for (Candidate &candidate : *offered)
    all.push_back({keep(getCombination(candidate.settings)),
                   std::move(candidate.cycles),
                   std::ranges::includes(candidate.settings, defaults)});
  return all;
}

Combination *VariantCache::Family::recall(const auto &choices,
                                          const Sizes &sizes) {
  std::scoped_lock lock(mutex);
  for (const Choice &choice : choices)
    if (std::ranges::equal(choice.sizes, sizes))
      return choice.combination;
  return nullptr;
}

auto VariantCache::Family::getRecent(const Sizes &sizes) -> Recent & {
  std::string_view bytes(reinterpret_cast<const char *>(sizes.data()),
                         sizes.size() * sizeof(int64_t));
  return recent[std::hash<std::string_view>()(bytes) % recent.size()];
}

static int64_t evaluateCycles(const std::optional<HostExpr> &estimate,
                              const PendingLaunch &launch) {
  if (!estimate)
    return INT64_MAX;
  Result<int64_t> cycles =
      estimate->evaluate(launch.arguments, launch.multiprocessors);
  return cycles.ok() ? *cycles : INT64_MAX;
}

Result<Variant *> VariantCache::Family::rank(std::span<const Estimated> all,
                                             const PendingLaunch &launch,
                                             const Sizes &sizes,
                                             TensorMapShapes &shapes) {
  // Cycles, then position: a tie goes to the earlier candidates.
  InlineVector<std::pair<int64_t, size_t>, 64> ranking;
  for (size_t i = 0; i < all.size(); ++i)
    if (!launch.grid || all[i].hasDefaultConstants)
      ranking.append({evaluateCycles(all[i].cycles, launch), i});
  std::ranges::sort(ranking);
  if (ranking.size() == 0)
    return fail(
        "the launch gives a grid, but there is no code for the kernel's "
        "first constants; set those that the grid was made for");

  Status firstFailure;
  for (auto [cycles, position] : ranking) {
    Result<Variant *> variant =
        all[position].combination->select(launch, shapes);
    if (variant.ok()) {
      std::scoped_lock lock(mutex);
      // All at once, so that a later size allocates nothing.
      if (recent.back().choices.back().sizes.capacity() == 0)
        for (Recent &some : recent)
          for (Choice &choice : some.choices)
            choice.sizes.reserve(sizes.size());
      auto &[choices, numRanked] = getRecent(sizes);
      Choice &oldest = choices[numRanked++ % choices.size()];
      oldest.sizes.assign(sizes.begin(), sizes.end());
      oldest.combination = all[position].combination;
      return variant;
    }
    if (firstFailure.ok())
      firstFailure = variant.status();
  }
  if (ranking.size() == 1)
    return firstFailure;
  return fail(firstFailure.message(), "\nnote: all ", ranking.size(),
              " combinations of the kernel's constants failed");
}

Result<Variant *>
VariantCache::Family::selectCheapest(const PendingLaunch &launch,
                                     TensorMapShapes &shapes) {
  const auto &all = candidates.get(
      [&] { return getCandidates(launch.arguments.getSignature()); });
  if (!all.ok())
    return all.status();
  if (all->size() == 1 && (!launch.grid || all->front().hasDefaultConstants))
    return all->front().combination->select(launch, shapes);

  // All that the choice can depend on.
  Sizes sizes;
  sizes.append(launch.grid ? 1 : 0);
  sizes.append(launch.multiprocessors);
  appendSizes(launch.arguments, /*withStrides=*/true, sizes);
  if (Combination *choice = recall(getRecent(sizes).choices, sizes))
    if (Result<Variant *> variant = choice->select(launch, shapes);
        variant.ok())
      return variant;
  return rank(*all, launch, sizes, shapes);
}

static void getWinnerKey(const PendingLaunch &launch, Sizes &sizes) {
  sizes.append(launch.gpu.getContext().device);
  getSizeClass(launch, sizes);
}

Variant *VariantCache::Family::selectWinner(const PendingLaunch &launch,
                                            TensorMapShapes &shapes) {
  if (!hasWinners.load(std::memory_order_relaxed))
    return nullptr;
  Sizes sizes;
  getWinnerKey(launch, sizes);
  Combination *winner = recall(winners, sizes);
  if (!winner)
    return nullptr;
  // It won on other sizes of this class, and may not take these.
  Result<Variant *> variant = winner->select(launch, shapes);
  return variant.ok() &&
                 checkPreconditions((*variant)->code.record.preconditions,
                                    launch.arguments, launch.multiprocessors)
                     .ok()
             ? *variant
             : nullptr;
}

void VariantCache::Family::setWinner(
    const PendingLaunch &launch, const std::shared_ptr<Combination> &winner) {
  Sizes sizes;
  getWinnerKey(launch, sizes);
  Choice choice{{sizes.begin(), sizes.end()}, keep(winner)};
  std::scoped_lock lock(mutex);
  std::erase_if(winners,
                [&](const Choice &old) { return old.sizes == choice.sizes; });
  winners.push_back(std::move(choice));
  hasWinners = true;
}

//===----------------------------------------------------------------------===//
// The cache
//===----------------------------------------------------------------------===//

VariantCache::VariantCache(const CodeSource &source, Settings settings)
    : source(source), settings(std::move(settings)) {}

VariantCache::~VariantCache() = default;

VariantCache::Family &VariantCache::getFamily(const PendingLaunch &launch) {
  InlineVector<ParamFacts, 32> facts;
  for (unsigned i = 0; i < launch.arguments.getSignature().params.size(); ++i)
    facts.append(measureFacts(launch.arguments, i));
  auto find = [&]() -> Family * {
    for (const std::unique_ptr<Family> &family : families)
      if (family->key.target == launch.target &&
          std::ranges::equal(family->key.facts, facts))
        return family.get();
    return nullptr;
  };
  {
    std::shared_lock lock(mutex);
    if (Family *family = find())
      return *family;
  }
  std::scoped_lock lock(mutex);
  if (Family *family = find())
    return *family;
  return *families.emplace_back(
      std::make_unique<Family>(source, VariantKey{std::string(launch.target),
                                                  {facts.begin(), facts.end()},
                                                  settings}));
}

Result<Variant *> VariantCache::select(const PendingLaunch &launch,
                                       TensorMapShapes &shapes) {
  Family &family = getFamily(launch);
  if (Variant *winner = family.selectWinner(launch, shapes))
    return winner;
  return family.selectCheapest(launch, shapes);
}

Variant *VariantCache::selectWinner(const PendingLaunch &launch,
                                    TensorMapShapes &shapes) {
  return getFamily(launch).selectWinner(launch, shapes);
}

const VariantKey &VariantCache::getKey(const PendingLaunch &launch) {
  return getFamily(launch).key;
}

std::shared_ptr<Combination>
VariantCache::getCombination(const PendingLaunch &launch,
                             const Settings &complete) {
  return getFamily(launch).getCombination(complete);
}

void VariantCache::setWinner(const PendingLaunch &launch,
                             const std::shared_ptr<Combination> &winner) {
  getFamily(launch).setWinner(launch, winner);
}

} // namespace tilejit::runtime
