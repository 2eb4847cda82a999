//===- Text.h - Parsing numbers and lists -----------------------*- C++ -*-===//

#ifndef TILE_HOST_TEXT_H
#define TILE_HOST_TEXT_H

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace tilejit::host {

/// The number that is all of `text`, if it fits a T.
template <typename T, typename... Base>
std::optional<T> parseWhole(std::string_view text, Base... base) {
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

inline std::vector<std::string_view> split(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != text.npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

} // namespace tilejit::host

#endif // TILE_HOST_TEXT_H
