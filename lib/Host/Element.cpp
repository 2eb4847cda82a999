//===- Element.cpp - Numbers to and from their bytes ----------------------===//

#include "tile/Host/Element.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace tilejit::host {

static_assert(std::endian::native == std::endian::little);

namespace {

/// A signed binary format that is narrower than float.
struct SmallFloat {
  int exponentBits, fractionBits;
  /// How many of the largest magnitudes are not finite. If there are several,
  /// the first is infinity.
  uint64_t specialCount = uint64_t{1} << fractionBits;

  int getMinExponent() const { return 2 - (1 << (exponentBits - 1)); }
  uint64_t getSignBit() const {
    return uint64_t{1} << (exponentBits + fractionBits);
  }
  uint64_t getFirstSpecial() const { return getSignBit() - specialCount; }

  uint64_t encode(double value) const {
    bool saturates = getSignBit() <= 0x80;
    if (std::isnan(value))
      return saturates ? getSignBit() - 1
                       : getFirstSpecial() + specialCount / 2;
    uint64_t sign = std::signbit(value) ? getSignBit() : 0;
    uint64_t limit = getFirstSpecial() - saturates;
    if (std::isinf(value))
      return sign | limit;
    int exponent = std::max(std::ilogb(value), getMinExponent());
    // The significand's leading one, and any carry, add to the exponent field.
    auto significand = static_cast<uint64_t>(
        std::nearbyint(std::ldexp(std::abs(value), fractionBits - exponent)));
    uint64_t field = exponent - getMinExponent();
    return sign | std::min((field << fractionBits) + significand, limit);
  }

  double decode(uint64_t bits) const {
    uint64_t magnitude = bits & (getSignBit() - 1);
    double value =
        magnitude == getFirstSpecial() && specialCount > 1 ? INFINITY : NAN;
    if (magnitude < getFirstSpecial()) {
      int field = std::max(static_cast<int>(magnitude >> fractionBits) - 1, 0);
      uint64_t significand = magnitude - (uint64_t(field) << fractionBits);
      value = std::ldexp(significand, field + getMinExponent() - fractionBits);
    }
    return bits & getSignBit() ? -value : value;
  }
};

constexpr SmallFloat tensorFloat{8, 10};

/// The format of the types whose bits are just those of a `SmallFloat`.
std::optional<SmallFloat> getSmallFloat(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return SmallFloat{5, 10};
  case ElementType::BF16:
    return SmallFloat{8, 7};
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
