//===- Saves.cpp - The files that --save names ----------------------------===//

#include "tile/Host/Saves.h"

#include "tile/Host/Npy.h"
#include "tile/Host/Text.h"
#include "tile/Runtime/Errors.h"

#include <filesystem>
#include <set>

namespace tilejit::host {

using runtime::fail;

Result<std::vector<Save>> parseSaves(std::span<const std::string> options) {
  std::vector<Save> saves;
  std::set<std::filesystem::path> seen;
  for (const std::string &option : options) {
    size_t equals = option.find('=');
    std::optional<size_t> position =
        parseWhole<size_t>(option.substr(0, equals));
    std::string path = equals == option.npos ? "" : option.substr(equals + 1);
    if (!position || path.empty())
      return fail("--save takes INDEX=OUT.npy, but got '", option, "'");
    if (!seen.insert(namesStandardOutput(path) ? "-" : path).second)
      return fail("--save names '", path, "' twice");
    saves.push_back({*position, path});
  }
  return saves;
}

Status runAndSave(std::span<const Save> saves,
                  const std::function<Status()> &run,
                  const std::function<const Array &(size_t)> &getArray) {
  std::vector<OutputFile> files;
  for (const Save &save : saves) {
    Result<OutputFile> file = OutputFile::create(save.path);
    TILEJIT_TRY(file.status());
    files.push_back(*std::move(file));
  }
  TILEJIT_TRY(run());
  for (size_t i = 0; i < saves.size(); ++i)
    TILEJIT_TRY(writeNpy(files[i], getArray(saves[i].position)));
  for (OutputFile &file : files)
    TILEJIT_TRY(file.commit());
  return {};
}

} // namespace tilejit::host
