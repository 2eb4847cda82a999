//===- Text.cpp - Numbers on tile-sim's command line ----------------------===//

#include "Text.h"

#include "tile/Host/Text.h"

namespace tilejit::sim {

uint64_t parseNumber(std::string_view text, std::string_view what,
                     uint64_t limit) {
  std::optional<uint64_t> value = host::parseWhole<uint64_t>(text);
  if (!value || *value > limit)
    throw ToolError(std::string(what) + " needs a number from 0 to " +
                    std::to_string(limit) + ", not '" + std::string(text) +
                    "'");
  return *value;
}

std::vector<uint64_t> parseNumbers(std::string_view text, char separator,
                                   std::string_view what, uint64_t limit) {
  std::vector<uint64_t> numbers;
  for (std::string_view part : host::split(text, separator))
    numbers.push_back(parseNumber(part, what, limit));
  return numbers;
}

} // namespace tilejit::sim
