//===- Exporter.cpp - Compiling the variants of an export -----------------===//

#include "Exporter.h"

#include "Parallel.h"
#include "tile/Runtime/Container.h"
#include "tile/Runtime/Errors.h"
#include "tile/Runtime/ExportFile.h"

namespace tilejit::api {

using namespace runtime;
using Facts = std::vector<ParamFacts>;
using Family = ExportFile::Family;

static bool areEquivalent(const Facts &a, const Facts &b) {
  return implies(a, b) && implies(b, a);
}

/// The facts of each example, then the stated ones, and then none.
static Result<std::vector<Facts>>
listFacts(const Signature &signature,
          std::span<const std::vector<Argument>> examples) {
  std::vector<Facts> all;
  for (const std::vector<Argument> &example : examples) {
    BoundArguments bound(signature);
    if (Status status = bound.bind(example, std::nullopt); !status.ok())
      return fail("example ", all.size(), ": ", status.message());
    Facts &measured = all.emplace_back();
    for (unsigned i = 0; i < signature.params.size(); ++i)
      measured.push_back(measureFacts(bound, i));
  }
  Facts &stated = all.emplace_back();
  for (const Param &param : signature.params)
    stated.push_back(param.facts);
  all.emplace_back(signature.params.size());
  return all;
}

/// Leaves out the candidates that do not compile.
static Result<Family> compileFamily(const CachingCompiler &compiler,
                                    const VariantKey &key) {
  Result<std::vector<Candidate>> candidates = compiler.getCandidates(key);
  TILEJIT_TRY(candidates.status());
  // With the cost model's schedules, the file would be several times as large.
  std::erase_if(*candidates, [&](const Candidate &candidate) {
    return std::ranges::any_of(candidate.settings, [&](const auto &setting) {
      return setting.first.starts_with("schedule.") &&
             !key.settings.contains(setting.first);
    });
  });
  std::vector<Result<Code>> codes(candidates->size(), fail("not compiled"));
  TILEJIT_TRY(forEachInParallel(codes.size(), /*threads=*/0, [&](size_t i) {
    codes[i] =
        compiler.getCode({key.target, key.facts, (*candidates)[i].settings});
    return Status();
  }));

  Family family;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (!codes[i].ok())
      continue;
    family.candidates.push_back(
        {codes[i]->record.constants, (*candidates)[i].cycles});
    family.codes.push_back(*std::move(codes[i]));
  }
  if (family.codes.empty())
    return codes.front().status();
  return family;
}

static Status addFamilies(const CachingCompiler &compiler, VariantKey key,
                          std::span<const Facts> all,
                          std::vector<Family> &families) {
  size_t first = families.size();
  auto isCovered = [&](const Facts &facts) {
    return std::ranges::any_of(
        std::span(families).subspan(first), [&](const Family &family) {
          return areEquivalent(family.getRecord().facts, facts);
        });
  };
  for (const Facts &facts : all) {
    if (isCovered(facts))
      continue;
    key.facts = facts;
    // A schedule that was forced for the fast code need not fit the general
    // one.
    if (&facts == &all.back())
      std::erase_if(key.settings, [](const auto &setting) {
        return setting.first.starts_with("schedule.");
      });
    Result<Family> family = compileFamily(compiler, key);
    if (!family.ok())
      return fail(family.status().message(), "\nnote: while exporting for ",
                  key.target);
    // A kernel written in tile_gpu keeps its stated facts.
    if (!isCovered(family->getRecord().facts))
      families.push_back(*std::move(family));
  }
  return {};
}

Result<std::string>
exportVariants(const CachingCompiler &compiler, const Settings &settings,
               std::span<const std::string> targets,
               std::span<const std::vector<Argument>> examples) {
  Result<std::vector<Facts>> all = listFacts(compiler.getSignature(), examples);
  TILEJIT_TRY(all.status());
  std::vector<Family> families;
  for (const std::string &target : targets)
    TILEJIT_TRY(addFamilies(compiler, {.target = target, .settings = settings},
                            *all, families));
  std::string contents = ExportFile::write(families);
  if (contents.size() > maxFileBytes)
    return fail("the export has ", contents.size(), " bytes, but the limit is ",
                maxFileBytes, "; set some constants, or name fewer targets");
  return contents;
}

} // namespace tilejit::api
