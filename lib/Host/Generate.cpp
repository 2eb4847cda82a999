//===- Generate.cpp - Test data -------------------------------------------===//

#include "Generate.h"

#include <cmath>
#include <cstring>
#include <numbers>

namespace tilejit::host {
namespace {

/// SplitMix64. Unlike <random>'s distributions, it is the same everywhere.
class Random {
public:
  explicit Random(uint64_t seed) : state(mix(seed)) {}

  uint64_t nextBits() { return mix(state += 0x9E3779B97F4A7C15); }

  /// By the Box-Muller transform.
  double nextNormal() {
    double radius = std::sqrt(-2 * std::log(1 - nextUniform()));
    return radius * std::cos(2 * std::numbers::pi * nextUniform());
  }

private:
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  double nextUniform() { return (nextBits() >> 11) * 0x1p-53; }

  uint64_t state;
};

template <typename Word, typename Next>
void fillWords(Array &array, Next next) {
  array.forEachElement([&](std::byte *element) {
    auto word = static_cast<Word>(next());
    std::memcpy(element, &word, sizeof word);
  });
}

/// Sets each element, in row-major order, to the low bits of `next()`.
template <typename Next>
void fill(Array &array, Next next) {
  if (isPacked(array.getType())) {
    for (int64_t index = 0; index < array.getElementCount(); ++index)
      array.setBits(index, next());
    return;
  }
  switch (runtime::getByteSize(array.getType())) {
  case 1:
    return fillWords<uint8_t>(array, next);
  case 2:
    return fillWords<uint16_t>(array, next);
  case 4:
    return fillWords<uint32_t>(array, next);
  default:
    return fillWords<uint64_t>(array, next);
  }
}

/// Draws from `count` values that are encoded once, which is what makes large
/// arrays quick.
template <typename Value>
void fillFromPool(Array &array, Random &random, size_t count, Value value) {
  std::vector<uint64_t> pool(count);
  for (size_t index = 0; index < count; ++index)
    pool[index] = encodeElement(array.getType(), value(index));
  fill(array, [&] { return pool[(random.nextBits() >> 32) * count >> 32]; });
}

} // namespace

void generate(Array &array, Pattern pattern, uint64_t seed) {
  ElementType type = array.getType();
  uint64_t mask = type == ElementType::I1 ? 1 : ~uint64_t{0};
  Random random(seed);
  switch (pattern) {
  case Pattern::Random:
    if (runtime::isInteger(type))
      return fill(array, [&] { return random.nextBits() & mask; });
    return fillFromPool(array, random, 1 << 16,
                        [&](size_t) { return random.nextNormal(); });
  case Pattern::Positive:
    return fillFromPool(array, random, 1 << 16, [&](size_t) {
      return 1 + std::abs(random.nextNormal());
    });
  case Pattern::Ints:
    return fillFromPool(array, random, 9,
                        [](size_t index) { return index - 4.0; });
  case Pattern::Zeros:
    return;
  case Pattern::Ones:
    return fill(array, [one = encodeElement(type, 1)] { return one; });
  case Pattern::Iota:
    return fill(array, [type, index = 0.0]() mutable {
      return encodeElement(type, index++);
    });
  case Pattern::Poison:
    uint64_t poison = runtime::isInteger(type) ? 0xA5A5A5A5A5A5A5A5 & mask
                                               : encodeElement(type, NAN);
    return fill(array, [poison] { return poison; });
  }
}

} // namespace tilejit::host
