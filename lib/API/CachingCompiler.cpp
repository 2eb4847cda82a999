//===- CachingCompiler.cpp - The compiler, behind the disk cache ----------===//

#include "CachingCompiler.h"

#include "Parallel.h"
#include "tile/Runtime/Errors.h"

#include "llvm/Support/MathExtras.h"

namespace tilejit::api {

using namespace runtime;

compiler::Request CachingCompiler::getRequest(const VariantKey &key) const {
  return {source.index, key.target, key.settings, key.facts, key.useTensorMaps};
}

std::string CachingCompiler::getCacheKey(std::string_view kind,
                                         const VariantKey &key) const {
  return getDigest(
      {kind, source.digest, std::to_string(source.index), key.toJSON()});
}

Result<compiler::Output> CachingCompiler::compile(const VariantKey &key,
                                                  Format format) const {
  compiler::Request request = getRequest(key);
  request.format = format;
  return source.program->compile(request);
}

Result<std::vector<Candidate>>
CachingCompiler::getCandidates(const VariantKey &key) const {
  const Signature &signature = getSignature();
  Result<std::vector<Settings>> all =
      completeSettings(signature.name, signature.constants, key.settings);
  TILEJIT_TRY(all.status());

  std::string cacheKey = getCacheKey("candidates", key);
  if (auto parts = cache.load(cacheKey); parts && parts->size() == 1)
    if (auto stored = readCandidates(parts->front(), signature); stored.ok())
      return stored;

  // A batch parses the source once, which takes as long as a few estimates.
  constexpr size_t batchSize = 8;
  std::vector<std::vector<Candidate>> batches(
      llvm::divideCeil(all->size(), batchSize));
  auto estimate = [&](size_t i) {
    std::span rest = std::span(*all).subspan(i * batchSize);
    batches[i] = source.program->estimate(
        getRequest(key), rest.first(std::min(batchSize, rest.size())));
    return Status();
  };
  TILEJIT_TRY(batches.size() == 1
                  ? estimate(0)
                  : forEachInParallel(batches.size(), /*threads=*/0, estimate));
  std::vector<Candidate> candidates;
  for (std::vector<Candidate> &batch : batches)
    std::ranges::move(batch, std::back_inserter(candidates));
  cache.store(cacheKey, {writeCandidates(candidates)});
  return candidates;
}

Result<Code> CachingCompiler::getCode(const VariantKey &key) const {
  // An entry is a record, the PTX and the remarks, or else just an error. That
  // is kept too, or each process would try again what does not fit.
  std::string cacheKey = getCacheKey("code", key);
  if (auto parts = cache.load(cacheKey); parts && !parts->empty()) {
    if (parts->size() == 1)
      return Status::error(parts->front());
    if (auto record = LaunchRecord::fromJSON(parts->front()); record.ok())
      return Code{std::move((*parts)[1]),
                  *std::move(record),
                  {parts->begin() + 2, parts->end()}};
  }

  Result<compiler::Output> output = compile(key, Format::PTX);
  if (!output.ok()) {
    cache.store(cacheKey, {output.status().message()});
    return output.status();
  }
  DiskCache::Parts parts{output->record.toJSON(/*isIndented=*/false),
                         output->text};
  parts.insert(parts.end(), output->remarks.begin(), output->remarks.end());
  cache.store(cacheKey, std::move(parts));
  return Code{std::move(output->text), std::move(output->record),
              std::move(output->remarks)};
}

} // namespace tilejit::api
