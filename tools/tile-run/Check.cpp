//===- Check.cpp - Comparing a result with the interpreter's --------------===//

#include "Check.h"

#include "tile/Runtime/Errors.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace tilejit::tools {

using runtime::concat;
using runtime::fail;

/// A narrow result is rounded from a wider one, and may land on a neighbour. A
/// wide result carries the error of a long sum, taken in another order.
static double getRelativeTolerance(ElementType type) {
  switch (type) {
  case ElementType::BF16:
    return 0x1p-6;
  case ElementType::F16:
  case ElementType::TF32:
    return 0x1p-9;
  case ElementType::F64:
    return 0x1p-40;
  // Also for the narrow floats, which are rounded from f32.
  default:
    return 0x1p-13;
  }
}

/// The error of a sum follows its terms, even where they cancel. The median
/// stands for their size, as one huge value must not excuse the others.
static double getTypicalMagnitude(const host::Array &array) {
  std::vector<double> magnitudes;
  for (int64_t i = 0; i < array.getElementCount(); ++i) {
    double value = host::decodeElement(array.getType(), array.getBits(i));
    if (std::isfinite(value) && value != 0)
      magnitudes.push_back(std::fabs(value));
  }
  if (magnitudes.empty())
    return 0;
  auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

static bool isClose(ElementType type, double actual, double expected,
                    double typical) {
  if (std::isnan(expected))
    return std::isnan(actual);
  if (std::isinf(expected))
    return actual == expected;
  // Below the normal range, neighbours stay the same distance apart.
  double smallest = type == ElementType::F16   ? 0x1p-14
                    : type == ElementType::F64 ? 0x1p-1022
                                               : 0x1p-126;
  return std::fabs(actual - expected) <=
         getRelativeTolerance(type) *
             std::max({std::fabs(expected), typical, smallest});
}

/// Whether two finite narrow floats have no other between them.
static bool areNeighbours(ElementType type, uint64_t a, uint64_t b) {
  auto getOrdinal = [&](uint64_t bits) {
    int64_t sign = int64_t{1} << (getStorageBits(type) - 1);
    auto code = static_cast<int64_t>(bits);
    return type != ElementType::E8M0 && code >= sign ? sign - code : code;
  };
  return std::isfinite(host::decodeElement(type, a)) &&
         std::isfinite(host::decodeElement(type, b)) &&
         std::abs(getOrdinal(a) - getOrdinal(b)) == 1;
}

static std::string describePosition(std::span<const int64_t> extents,
                                    int64_t position) {
  std::string text;
  for (size_t axis = extents.size(); axis-- > 0;) {
    text = concat(axis == 0 ? "" : ", ", position % extents[axis], text);
    position /= extents[axis];
  }
  return concat("[", text, "]");
}

static std::string describeElement(ElementType type, uint64_t bits) {
  return concat(std::setprecision(type == ElementType::F64 ? 17 : 10),
                host::decodeElement(type, bits), " (0x", std::hex, bits, ")");
}

Status compareArrays(const host::Array &actual, const host::Array &expected,
                     bool exact, std::optional<ElementType> precision) {
  ElementType type = actual.getType();
  bool isApproximate = !exact && !runtime::isInteger(type);
  double typical = isApproximate ? getTypicalMagnitude(expected) : 0;

  // A step of a narrow float is too coarse to allow everywhere, yet a value
  // near a tie may round either way.
  int64_t count = actual.getElementCount(), first = 0, differences = 0;
  int64_t spareSteps =
      isApproximate && getStorageBits(type) <= 8 ? (count + 63) / 64 : 0;
  for (int64_t position = 0; position < count; ++position) {
    uint64_t got = actual.getBits(position),
             wanted = expected.getBits(position);
    bool agrees =
        got == wanted ||
        (isApproximate &&
         isClose(precision.value_or(type), host::decodeElement(type, got),
                 host::decodeElement(type, wanted), typical));
    if (!agrees && spareSteps > 0 && areNeighbours(type, got, wanted))
      --spareSteps;
    else if (!agrees && differences++ == 0)
      first = position;
  }
  if (differences != 0)
    return fail(differences, " of ", count,
                " elements differ from the interpreter's; the first is ",
                describePosition(actual.getExtents(), first), ", which is ",
                describeElement(type, actual.getBits(first)), " and should be ",
                describeElement(type, expected.getBits(first)));

  if (std::optional<size_t> offset = actual.findDamagedPadding())
    return fail("the kernel wrote outside the view, ",
                static_cast<int64_t>(*offset - actual.getDataOffset()),
                " bytes from its first element");
  return {};
}

} // namespace tilejit::tools
