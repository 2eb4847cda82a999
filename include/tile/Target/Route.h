//===- Route.h - How a target computes a product ----------------*- C++ -*-===//
//
// A product takes the first of these that the target allows:
//
//  1. An instruction for exactly its types and scales.
//  2. If one side has 16 bits and no scales, the other is scaled into that
//  type.
//  3. Scales of e4m3 are multiplied into f16 operands, which is exact.
//  4. Other scales multiply each block's partial sum, which cannot overflow
//     where scaling an operand would.
//  5. Operands that no instruction takes are widened, which is exact too.
//
// Where the product's shape calls for it, a bundle then replaces the
// instruction.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_ROUTE_H
#define TILE_TARGET_ROUTE_H

#include "tile/Target/Mma.h"

namespace tilejit::target {

/// An operand's element type and its scales, spelled as in MLIR.
struct OperandFormat {
  bool isScaled() const { return scaleBlock != 0; }
  /// Such as "e2m1 with e8m0 scales per 32".
  std::string describe() const;

  std::string type;
  std::string scaleType;
  int64_t scaleBlock = 0;
};

struct RouteRequest {
  OperandFormat lhs, rhs;
  std::string accType;
  /// The number of multiplications.
  int64_t volume = INT64_MAX;
  bool allowsLostBits = false;
  bool allowsTensorMemory = true;
  /// The extent along K, or 0 for any. Tensor memory holds one partial sum.
  int64_t depth = 0;
};

struct Route {
  /// Completes the sentence "this product is emulated".
  std::string describeEmulation(const RouteRequest &request) const;

  const MmaAtom *atom;
  /// What the operands are converted to. A side that lost its scales here is
  /// multiplied by them.
  OperandFormat lhs, rhs;
  /// If not 0, the instruction sums only this many elements along K, and
  /// threads scale each such sum and add it to the accumulator.
  int64_t sumDepth = 0;
  bool isEmulated = false;
};

/// A partial sum lies between 2^-32 and 2^39. So if its row's scale is beyond 2
/// to the power of +-`moderateScale`, 2 to the +-`deferredScale` of it are
/// applied only after the column's. No step then leaves f32 unless the whole
/// term does.
inline constexpr int moderateScale = 88, deferredScale = 48;

std::optional<Route> findRoute(const Target &target,
                               const RouteRequest &request);

/// The bundle of mma.sync that can stand in for `atom`, or null.
const MmaAtom *findBundle(const MmaAtom &atom);

} // namespace tilejit::target

#endif // TILE_TARGET_ROUTE_H
