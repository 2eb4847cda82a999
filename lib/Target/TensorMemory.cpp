//===- TensorMemory.cpp - Tensor memory, and products into it -------------===//

#include "tile/Target/TensorMemory.h"

#include <array>
#include <numeric>

using namespace tilejit::layout;

namespace tilejit::target::tmem {

int64_t getPaddedWidth(int64_t n) {
  // A second instruction along N must start with an atom of scales.
  int64_t step = n <= 256 ? 16 : numLanes;
  return divideCeil(n, step) * step;
}

int64_t getAccumulatorColumns(int64_t m, int64_t n) {
  return divideCeil(m, numLanes) * getPaddedWidth(n);
}

RegisterLayout getRegisterLayout(int64_t m, int64_t n, int64_t numWarps) {
  // A warp reaches a quarter of the lanes. Warpgroups share rows, then columns.
  int64_t groups = numWarps / warpsPerWarpgroup;
  int64_t splitM = std::gcd(groups, divideCeil(m, numLanes));
  int64_t splitN = std::gcd(groups / splitM, getPaddedWidth(n) / 8);
  int64_t repeatM = divideCeil(m, numLanes) / splitM;
  int64_t width = getPaddedWidth(n) / splitN;
  return {{{2, 1, 1},
           {2, 0, 8},
           {width / 8, 1, 8},
           {2, 0, 16},
           {repeatM, 0, numLanes}},
          {{4, 1, 2}, {8, 0, 1}},
          {{warpsPerWarpgroup, 0, lanesPerWarp},
           {splitM, 0, repeatM * numLanes},
           {splitN, 1, width},
           Digit::replicated(groups / splitM / splitN)}};
}

int64_t getScaleColumns(int64_t rows, int64_t scalesPerRow) {
  return divideCeil(rows, numLanes) * divideCeil(scalesPerRow, scalesPerAtom) *
         columnsPerAtom;
}

int64_t getScaleColumn(int64_t rows, int64_t row, int64_t scale) {
  // An instruction of width 256 reads two atoms side by side.
  return (scale / scalesPerAtom * divideCeil(rows, numLanes) + row / numLanes) *
         columnsPerAtom;
}

SharedLayout getScaleLayout(int64_t rows, int64_t scalesPerRow, int kAxis) {
  int rowAxis = 1 - kAxis;
  return {{{scalesPerAtom, kAxis, 1},
           {4, rowAxis, 32},
           {32, rowAxis, 1},
           {divideCeil(scalesPerRow, scalesPerAtom), kAxis, scalesPerAtom},
           {divideCeil(rows, numLanes), rowAxis, numLanes}},
          0};
}

static int64_t encodeType(const MmaAtom &atom, std::string_view type) {
  if (atom.takesPairs())
    return 1;
  constexpr auto codes =
      std::to_array<std::pair<std::string_view, int64_t>>({{"bf16", 1},
                                                           {"tf32", 2},
                                                           {"i8", 1},
                                                           {"f8E5M2", 1},
                                                           {"f6E2M3FN", 3},
                                                           {"f6E3M2FN", 4},
                                                           {"f4E2M1FN", 5}});
  for (auto [name, code] : codes)
    if (name == type)
      return code;
  return 0; // f16 and e4m3.
}

uint32_t InstructionDescriptor::encode() const {
  auto flag = [](bool isSet, int bit) { return isSet ? int64_t{1} << bit : 0; };
  int64_t bits = encodeType(atom, lhsType) << 7 |
                 encodeType(atom, rhsType) << 10 | flag(!isLhsKMajor, 15) |
                 flag(!isRhsKMajor, 16) | (n / 8) << 17 | (m / 16) << 24;
  if (atom.scaleBlock == 0)
    bits |= (atom.accType == "i32" ? 2 : 1) << 4;
  else
    bits |= firstScale << 4 | firstScale << 29 |
            flag(atom.scaleType == "f8E8M0FNU", 23);
  return static_cast<uint32_t>(bits);
}

} // namespace tilejit::target::tmem
