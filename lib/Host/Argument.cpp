//===- Argument.cpp - Kernel arguments on a command line ------------------===//

#include "tile/Host/Argument.h"

#include "Generate.h"
#include "tile/Host/Npy.h"
#include "tile/Host/Text.h"

#include <filesystem>

namespace tilejit::host {
namespace {

std::string quote(std::string_view text) {
  return "'" + std::string(text) + "'";
}

Result<Pattern> parsePattern(std::string_view name) {
  constexpr std::pair<std::string_view, Pattern> patterns[] = {
      {"random", Pattern::Random},    {"ints", Pattern::Ints},
      {"zeros", Pattern::Zeros},      {"ones", Pattern::Ones},
      {"iota", Pattern::Iota},        {"poison", Pattern::Poison},
      {"positive", Pattern::Positive}};
  std::string known;
  for (auto [patternName, pattern] : patterns) {
    if (patternName == name)
      return pattern;
    known.append(known.empty() ? "" : ", ").append(patternName);
  }
  return Status::error("unknown kind of array " + quote(name) +
                       "; use one of " + known);
}

/// Parses "3x4". The empty list is the shape of a single element.
Result<std::vector<int64_t>> parseAxes(std::string_view text) {
  std::vector<int64_t> values;
  if (text.empty())
    return values;
  for (std::string_view part : split(text, 'x')) {
    std::optional<int64_t> value = parseWhole<int64_t>(part);
    if (!value)
      return Status::error(quote(text) +
                           " is not a list of 64-bit integers such as 128x64");
    values.push_back(*value);
  }
  return values;
}

Status applyOption(std::string_view option, ArrayLayout &layout,
                   uint64_t &seed) {
  size_t equals = option.find('=');
  std::string_view name = option.substr(0, equals);
  std::string_view value =
      equals == option.npos ? "" : option.substr(equals + 1);
  std::optional<int64_t> number = parseWhole<int64_t>(value);
  if (name == "strides" && !value.empty()) {
    Result<std::vector<int64_t>> strides = parseAxes(value);
    if (!strides.ok())
      return strides.status();
    layout.strides = *std::move(strides);
  } else if (option == "order=F") {
    layout.strides = getColumnMajorStrides(layout.extents);
  } else if (option == "order=C") {
    layout.strides.clear();
  } else if (name == "offset" && number) {
    layout.offset = *number;
  } else if (name == "seed" && number) {
    seed = *number;
  } else {
    return Status::error("bad option " + quote(option) +
                         "; use strides=AxB, order=C, order=F, offset=N or "
                         "seed=N");
  }
  return {};
}

Result<Array> generateArray(std::string_view text, uint64_t seed) {
  std::vector<std::string_view> fields = split(text, ':');
  if (fields.size() < 3)
    return Status::error("expected a 64-bit number, a .npy file, or "
                         "KIND:TYPE:SHAPE such as random:bf16:128x64");
  Result<Pattern> pattern = parsePattern(fields[0]);
  if (!pattern.ok())
    return pattern.status();
  Result<ElementType> type = parseElementType(fields[1]);
  if (!type.ok())
    return type.status();
  Result<std::vector<int64_t>> extents = parseAxes(fields[2]);
  if (!extents.ok())
    return extents.status();

  ArrayLayout layout{*std::move(extents)};
  for (std::string_view option : std::span(fields).subspan(3))
    if (Status status = applyOption(option, layout, seed); !status.ok())
      return status;
  Result<Array> array = Array::allocate(*type, std::move(layout));
  if (array.ok())
    generate(*array, *pattern, seed);
  return array;
}

std::optional<Argument> parseNumber(std::string_view text) {
  if (text.starts_with('+'))
    text.remove_prefix(1);
  if (std::optional<int64_t> value = parseWhole<int64_t>(text))
    return Argument(*value);
  if (std::optional<uint64_t> value =
          text.starts_with("0x") ? parseWhole<uint64_t>(text.substr(2), 16)
                                 : parseWhole<uint64_t>(text))
    return Argument(static_cast<int64_t>(*value));
  if (std::optional<double> value = parseWhole<double>(text))
    return Argument(*value);
  return std::nullopt;
}

bool isPath(std::string_view text) {
  std::error_code ignored;
  return text.ends_with(".npy") || std::filesystem::exists(text, ignored);
}

/// Reads FILE or TYPE:FILE.
Result<Array> readFile(std::string_view text) {
  size_t colon = text.find(':');
  std::error_code ignored;
  if (colon != text.npos && !std::filesystem::exists(text, ignored))
    if (Result<ElementType> type = parseElementType(text.substr(0, colon));
        type.ok())
      return readNpy(std::string(text.substr(colon + 1)), *type);
  return readNpy(std::string(text));
}

} // namespace

Result<Argument> parseArgument(std::string_view text, size_t position) {
  if (std::optional<Argument> number = parseNumber(text))
    return *std::move(number);
  bool isFile = isPath(text);
  Result<Array> array = isFile ? readFile(text) : generateArray(text, position);
  if (array.ok())
    return Argument(*std::move(array));
  return Status::error("argument " + std::to_string(position) +
                       (isFile ? "" : " (" + quote(text) + ")") + ": " +
                       array.status().message());
}

Result<size_t> parseAlias(std::string_view text, size_t position,
                          const std::function<bool(size_t)> &isArray) {
  std::optional<size_t> earlier = parseWhole<size_t>(text.substr(1));
  if (!earlier)
    return Status::error("@N takes the position of an earlier array");
  if (*earlier >= position || !isArray(*earlier))
    return Status::error("argument " + std::to_string(*earlier) +
                         " is not an earlier array");
  return *earlier;
}

} // namespace tilejit::host
