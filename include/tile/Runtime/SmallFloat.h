//===- SmallFloat.h - Numbers in formats narrower than float ----*- C++ -*-===//

#ifndef TILE_RUNTIME_SMALLFLOAT_H
#define TILE_RUNTIME_SMALLFLOAT_H

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace tilejit::runtime {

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

  /// Rounds once, to nearest even. Formats of up to 8 bits saturate.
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

inline constexpr SmallFloat halfFloat{5, 10}, brainFloat{8, 7},
    tensorFloat{8, 10};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_SMALLFLOAT_H
