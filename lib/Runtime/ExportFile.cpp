//===- ExportFile.cpp - A kernel's variants, compiled ahead ---------------===//
//
// For each family the container has its candidates, and then for each
// candidate its launch record and its PTX.
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/ExportFile.h"

#include "tile/Runtime/Container.h"
#include "tile/Runtime/Errors.h"

namespace tilejit::runtime {

using Family = ExportFile::Family;

static constexpr ContainerFormat format{"EXPT", 1, "an exported kernel"};

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

std::string ExportFile::write(std::span<const Family> families) {
  std::vector<std::string> parts;
  for (const Family &family : families) {
    parts.push_back(writeCandidates(family.candidates));
    for (const Code &code : family.codes) {
      parts.push_back(code.record.toJSON(/*isIndented=*/false));
      parts.push_back(code.ptx);
    }
  }
  return format.write(parts);
}

/// Takes the family's parts from the front of `parts`.
static Result<Family> readFamily(std::span<std::string> &parts) {
  if (parts.size() < 3)
    return fail("a family has no code");
  Result<LaunchRecord> first = LaunchRecord::fromJSON(parts[1]);
  TILEJIT_TRY(first.status());
  auto candidates = readCandidates(parts[0], first->signature);
  TILEJIT_TRY(candidates.status());
  Family family{*std::move(candidates)};

  for (parts = parts.subspan(1); family.codes.size() < family.candidates.size();
       parts = parts.subspan(2)) {
    if (parts.size() < 2)
      return fail("a candidate has no code");
    Result<LaunchRecord> record = LaunchRecord::fromJSON(parts[0]);
    TILEJIT_TRY(record.status());
    if (record->signature != first->signature ||
        record->target != first->target || record->facts != first->facts)
      return fail("the variants of a family disagree");
    family.codes.push_back({std::move(parts[1]), *std::move(record)});
  }
  return family;
}

Result<ExportFile> ExportFile::read(std::string_view contents,
                                    std::string_view fileName) {
  Result<std::vector<std::string>> parts = format.read(contents);
  if (!parts.ok())
    return fail("'", fileName, "' ", parts.status().message());

  ExportFile file;
  for (std::span<std::string> rest = *parts;
       file.families.empty() || !rest.empty();) {
    Result<Family> family = readFamily(rest);
    if (!family.ok())
      return fail("cannot load '", fileName, "': ", family.status().message());
    const LaunchRecord &record =
        file.families.emplace_back(*std::move(family)).getRecord();
    if (record.signature != file.getSignature())
      return fail("cannot load '", fileName, "': it mixes several kernels");
    if (std::ranges::find(file.targets, record.target) == file.targets.end())
      file.targets.push_back(record.target);
  }
  return file;
}

//===----------------------------------------------------------------------===//
// Choosing
//===----------------------------------------------------------------------===//

static bool includes(const Candidate &candidate, const Settings &settings) {
  return std::ranges::includes(candidate.settings, settings);
}

static const Code *findCode(const Family &family, const VariantKey &key) {
  for (size_t i = 0; i < family.codes.size(); ++i)
    if (includes(family.candidates[i], key.settings) &&
        (key.useTensorMaps || family.codes[i].record.tensorMaps.empty()))
      return &family.codes[i];
  return nullptr;
}

Result<const Family *> ExportFile::findFamily(const VariantKey &key) const {
  const Family *best = nullptr, *last = nullptr;
  for (const Family &family : families) {
    const LaunchRecord &record = family.getRecord();
    if (record.target != key.target || !findCode(family, key))
      continue;
    last = &family;
    if (implies(key.facts, record.facts) &&
        (!best || (implies(record.facts, best->getRecord().facts) &&
                   !implies(best->getRecord().facts, record.facts))))
      best = &family;
  }
  // If none suits, the launch will name the fact that it lacks.
  if (last)
    return best ? best : last;
  for (const auto &[name, value] : key.settings)
    if (name.starts_with("schedule."))
      return fail("cannot set ", name,
                  ": an exported kernel's schedule is fixed");
  return fail("kernel '", getSignature().name, "' was not exported for ",
              key.target, key.settings.empty() ? "" : " with ",
              describeSettings(key.settings),
              key.useTensorMaps ? "" : " without tensor maps");
}

Result<std::vector<Candidate>>
ExportFile::getCandidates(const VariantKey &key) const {
  Result<const Family *> family = findFamily(key);
  TILEJIT_TRY(family.status());
  std::vector<Candidate> candidates = (*family)->candidates;
  std::erase_if(candidates, [&](const Candidate &candidate) {
    return !includes(candidate, key.settings);
  });
  return candidates;
}

Result<Code> ExportFile::getCode(const VariantKey &key) const {
  Result<const Family *> family = findFamily(key);
  TILEJIT_TRY(family.status());
  return *findCode(**family, key);
}

} // namespace tilejit::runtime
