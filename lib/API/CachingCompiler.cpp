//===- CachingCompiler.cpp - The compiler, behind the disk cache ----------===//

#include "CachingCompiler.h"

#include "tile/Runtime/Errors.h"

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

  std::vector<Candidate> candidates =
      source.program->estimate(getRequest(key), *all);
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
