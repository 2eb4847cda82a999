//===- Mma.cpp - Matrix instructions and their layouts --------------------===//

#include "tile/Target/Mma.h"

#include "tile/Target/TensorMemory.h"

#include <algorithm>
#include <numeric>

using namespace tilejit::layout;

namespace tilejit::target {
namespace {

using enum MmaFamily;

/// The widest instruction whose result fits beside a whole accumulator.
constexpr int64_t maxPartialN = 128;

/// Tensor cores read shared memory in core matrices of 8 rows of 16 bytes.
constexpr int64_t coreRows = 8;

/// Warps that share an instruction each take some of its rows.
int64_t getRowsPerWarp(const MmaAtom &atom) { return atom.m / atom.numWarps; }

/// The elements along K that a lane holds side by side: one register's worth,
/// or in a bundle all that it has.
int64_t getOperandRun(const MmaAtom &atom) {
  return atom.bundled > 1 ? atom.k / 4
                          : std::max<int64_t>(32 / atom.operandBits, 1);
}

Digits getWarpsAlongM(const MmaTiling &tiling, Digit splitAlongN) {
  const MmaAtom &atom = *tiling.atom;
  return {{atom.numWarps, 0, getRowsPerWarp(atom)},
          {tiling.splitM, 0, tiling.repeatM * atom.m},
          splitAlongN};
}

/// The layout that accumulators and left operands share: matrices of 8 rows, in
/// which four lanes hold `run` columns each.
RegisterLayout getFragmentLayout(const MmaTiling &tiling, int64_t run,
                                 int64_t numColumns, Digit splitAlongN) {
  const MmaAtom &atom = *tiling.atom;
  return {{{run, 1, 1},
           {getRowsPerWarp(atom) / coreRows, 0, coreRows},
           {numColumns / (4 * run), 1, 4 * run},
           {tiling.repeatM, 0, atom.m}},
          {{4, 1, run}, {coreRows, 0, 1}},
          getWarpsAlongM(tiling, splitAlongN)};
}

} // namespace

MmaTiling MmaTiling::cover(const MmaAtom &atom, int64_t m, int64_t n, int64_t k,
                           int64_t splitM, int64_t splitN,
                           bool hasPartialSums) {
  int64_t maxN = hasPartialSums ? std::min(atom.maxN, maxPartialN) : atom.maxN;
  if (atom.family == Tensor) {
    n = tmem::getPaddedWidth(n);
    if (n > maxN)
      maxN = std::gcd(n, maxN);
  }
  int64_t repeatN = divideCeil(n, splitN * maxN);
  int64_t width = divideCeil(n, splitN * repeatN * atom.nStep) * atom.nStep;
  return {.atom = &atom,
          .n = width,
          .splitM = splitM,
          .splitN = splitN,
          .repeatM = divideCeil(m, splitM * atom.m),
          .repeatN = repeatN,
          .repeatK = divideCeil(k, atom.k)};
}

RegisterLayout MmaTiling::getAccumulatorLayout() const {
  Digit splitAlongN = {splitN, 1, repeatN * n};
  if (atom->family != Scalar)
    return getFragmentLayout(*this, 2, repeatN * n, splitAlongN);
  return {{{repeatN, 1, n}, {repeatM, 0, atom->m}},
          {{n, 1, 1}, {atom->m, 0, 1}},
          getWarpsAlongM(*this, splitAlongN)};
}

RegisterLayout MmaTiling::getLhsLayout() const {
  if (atom->family != Scalar)
    return getFragmentLayout(*this, getOperandRun(*atom), getPaddedK(),
                             Digit::replicated(splitN));
  return {{{getPaddedK(), 1, 1}, {repeatM, 0, atom->m}},
          {Digit::replicated(n), {atom->m, 0, 1}},
          getWarpsAlongM(*this, Digit::replicated(splitN))};
}

RegisterLayout MmaTiling::getRhsLayout() const {
  Digits warps = {Digit::replicated(atom->numWarps * splitM / parts),
                  {parts, 0, getPaddedK()},
                  {splitN, 1, repeatN * n}};
  if (atom->family == Scalar)
    return {{{getPaddedK(), 0, 1}, {repeatN, 1, n}},
            {{n, 1, 1}, Digit::replicated(atom->m)},
            warps};
  int64_t run = getOperandRun(*atom);
  return {{{run, 0, 1},
           {getPaddedK() / (4 * run), 0, 4 * run},
           {repeatN * n / coreRows, 1, coreRows}},
          {{4, 0, run}, {coreRows, 1, 1}},
          warps};
}

RegisterLayout MmaTiling::getScaleLayout(bool isLhs, int64_t count) const {
  RegisterLayout sums = getAccumulatorLayout().getBroadcastSource(
      isLhs ? Coord{2, 1} : Coord{1, 2}, Coord{2, 2});
  if (atom->scaleBlock == 0) {
    Digits registers = sums.getRegisters();
    registers.push_back({count, isLhs ? 1 : 0, 1});
    return {registers, sums.getLanes(), sums.getWarps()};
  }
  // Of four neighbouring lanes, the first two supply a row each, and the first
  // one a column.
  if (isLhs)
    return {{{count, 1, 1}, {repeatM, 0, atom->m}},
            {{2, 0, coreRows}, Digit::replicated(2), {coreRows, 0, 1}},
            sums.getWarps()};
  return {{{count, 0, 1}, {repeatN, 1, n}},
          {Digit::replicated(4), {coreRows, 1, 1}},
          sums.getWarps()};
}

SharedLayout MmaTiling::getSharedLayout(bool isLhs, int kAxis,
                                        int contiguousAxis,
                                        int64_t elementBits) const {
  int64_t outer = isLhs ? getPaddedM() : getPaddedN();
  bool isKMajor = contiguousAxis == kAxis;
  int64_t depth = getPaddedK() * (isLhs ? 1 : parts);
  int64_t length = alignUp(isKMajor ? depth : outer,
                           SharedLayout::chunkBytes * 8 / elementBits);
  // A descriptor may start inside a panel along K, but not along M or N.
  int64_t granule = length;
  if (atom->usesDescriptors() && !isKMajor)
    granule = isLhs ? atom->m : n;
  int64_t rowElements = std::gcd(granule, int64_t{128} * 8 / elementBits);
  return SharedLayout::fromPanels({contiguousAxis, rowElements,
                                   alignUp(isKMajor ? outer : depth, coreRows),
                                   length / rowElements},
                                  elementBits);
}

int64_t MmaTiling::estimateCycles() const {
  // Each step is bound by the arithmetic or by shared memory, which delivers
  // four operand rows of 32 bytes per cycle.
  int64_t pieces = repeatM * repeatN;
  if (atom->usesDescriptors())
    return splitM * splitN * repeatK * pieces *
           std::max(n / 2, (atom->m + n) / 4);
  int64_t perStep = std::max(2 * pieces, (repeatM * atom->m + repeatN * n) / 4);
  // A scheduler needs a second warp to hide the first one's reads.
  int64_t numWarps = getNumWarps();
  return repeatK * atom->bundled * perStep *
         (numWarps < 2 * warpsPerWarpgroup
              ? std::max(numWarps, warpsPerWarpgroup) + 1
              : numWarps);
}

bool MatrixDescriptor::canTranspose(const MmaAtom &atom) {
  return atom.operandBits == 16 ||
         (atom.family == Tensor && atom.operandBits == 8 && !atom.takesPairs());
}

std::optional<MatrixDescriptor>
MatrixDescriptor::describe(const MmaAtom &atom, const SharedLayout &layout,
                           int kAxis, int64_t pieceExtent) {
  int64_t elementBits = atom.operandBits;
  std::optional<Panels> panels = layout.getPanels(elementBits);
  if (!panels || panels->numRows % coreRows != 0)
    return std::nullopt;
  int64_t swizzle = layout.getSwizzleBytes();
  int64_t rowBytes = panels->rowElements * elementBits / 8;
  if (swizzle == 0 && rowBytes != SharedLayout::chunkBytes)
    return std::nullopt;

  int64_t toNextRows = coreRows * rowBytes;
  int64_t toNextPanel = panels->numRows * rowBytes;
  if (panels->contiguousAxis == kAxis)
    return MatrixDescriptor{true, swizzle != 0 ? addressUnit : toNextPanel,
                            toNextRows, swizzle};
  if (!canTranspose(atom) || pieceExtent % panels->rowElements != 0)
    return std::nullopt;
  if (swizzle == 0)
    return MatrixDescriptor{false, toNextRows, toNextPanel, swizzle};
  return MatrixDescriptor{false, toNextPanel, toNextRows, swizzle};
}

uint64_t MatrixDescriptor::encode(MmaFamily family) const {
  auto field = [](int64_t bytes) {
    return static_cast<uint64_t>((bytes & addressMask) / addressUnit);
  };
  uint64_t mode = 0;
  if (swizzleBytes != 0)
    mode = swizzleBytes == 32 ? 3 : 128 / swizzleBytes;
  uint64_t version = family == Tensor ? 1 : 0;
  return field(leadingByteOffset) << 16 | field(strideByteOffset) << 32 |
         version << 46 | mode << 62;
}

} // namespace tilejit::target
