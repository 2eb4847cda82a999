//===- Element.cpp - Numbers to and from their bytes ----------------------===//

#include "tile/Host/Element.h"

#include "tile/Runtime/SmallFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace tilejit::host {

static_assert(std::endian::native == std::endian::little);

namespace {

using runtime::SmallFloat;
using runtime::tensorFloat;

/// The format of the types whose bits are just those of a `SmallFloat`.
std::optional<SmallFloat> getSmallFloat(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return runtime::halfFloat;
  case ElementType::BF16:
    return runtime::brainFloat;
  case ElementType::E4M3:
    return SmallFloat{4, 3, 1};
  case ElementType::E5M2:
    return SmallFloat{5, 2};
  case ElementType::E3M2:
    return SmallFloat{3, 2, 0};
  case ElementType::E2M3:
    return SmallFloat{2, 3, 0};
  case ElementType::E2M1:
    return SmallFloat{2, 1, 0};
  default:
    return std::nullopt;
  }
}

constexpr int scaleBias = 127;
constexpr uint64_t scaleNaN = 0xFF;

uint64_t encodeScale(double value) {
  if (std::isnan(value))
    return scaleNaN;
  double magnitude = std::clamp(std::abs(value), 0x1p-127, 0x1p127);
  int exponent = std::ilogb(magnitude);
  return scaleBias + exponent + (magnitude >= std::ldexp(1.5, exponent));
}

constexpr std::pair<std::string_view, ElementType> shortNames[] = {
    {"e4m3", ElementType::E4M3}, {"e5m2", ElementType::E5M2},
    {"e3m2", ElementType::E3M2}, {"e2m3", ElementType::E2M3},
    {"e2m1", ElementType::E2M1}, {"e8m0", ElementType::E8M0}};

} // namespace

Result<ElementType> parseElementType(std::string_view name) {
  std::string known;
  for (int number = 0; !getName(ElementType(number)).empty(); ++number) {
    if (getName(ElementType(number)) == name)
      return ElementType(number);
    known.append(number ? ", " : "").append(getName(ElementType(number)));
  }
  for (auto [shortName, type] : shortNames) {
    if (shortName == name)
      return type;
    known.append(", ").append(shortName);
  }
  return Status::error("unknown element type '" + std::string(name) +
                       "'; use one of " + known);
}

uint64_t encodeElement(ElementType type, double value) {
  if (std::optional<SmallFloat> format = getSmallFloat(type))
    return format->encode(value);
  switch (type) {
  case ElementType::E8M0:
    return encodeScale(value);
  case ElementType::TF32:
    return tensorFloat.encode(value) << 13;
  case ElementType::F32:
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  case ElementType::F64:
    return std::bit_cast<uint64_t>(value);
  case ElementType::I1:
    return static_cast<int64_t>(value) & 1;
  default:
    return static_cast<int64_t>(value) &
           (~uint64_t{0} >> (64 - getStorageBits(type)));
  }
}

double decodeElement(ElementType type, uint64_t bits) {
  if (std::optional<SmallFloat> format = getSmallFloat(type))
    return format->decode(bits);
  switch (type) {
  case ElementType::E8M0:
    return (bits & 0xFF) == scaleNaN
               ? NAN
               : std::ldexp(1.0, static_cast<uint8_t>(bits) - scaleBias);
  case ElementType::TF32:
  case ElementType::F32:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case ElementType::F64:
    return std::bit_cast<double>(bits);
  default:
    int unused = 64 - getStorageBits(type);
    return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  }
}

} // namespace tilejit::host
