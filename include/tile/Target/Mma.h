//===- Mma.h - Matrix instructions and their layouts ------------*- C++ -*-===//

#ifndef TILE_TARGET_MMA_H
#define TILE_TARGET_MMA_H

#include "tile/Layout/RegisterLayout.h"
#include "tile/Layout/SharedLayout.h"
#include "tile/Target/Target.h"

namespace tilejit::target {

enum class MmaFamily : uint8_t {
  /// tcgen05: one thread starts it, and it adds to tensor memory.
  Tensor,
  /// wgmma: asynchronous, and reads shared memory through descriptors.
  Warpgroup,
  /// mma.sync: takes its operands from registers.
  Warp,
  /// No tensor core: a warp's lanes form a 4x8 grid, and multiply and add.
  Scalar,
};

/// One row of the instruction table. Types are spelled as in MLIR.
struct MmaAtom {
  bool takes(std::string_view lhsType, std::string_view rhsType,
             std::string_view sumType) const;

  /// Whether the tensor cores read shared memory themselves, asynchronously.
  bool usesDescriptors() const {
    return family == MmaFamily::Tensor || family == MmaFamily::Warpgroup;
  }
  /// Whether operands are bytes of two elements each. `k` then counts bytes.
  bool takesPairs() const { return kind.starts_with("mxf4"); }
  /// The scales that one instruction takes for each row or column.
  int64_t getScalesPerStep() const {
    return (takesPairs() ? 2 * k : k) / scaleBlock;
  }

  std::string_view name;
  MmaFamily family;
  Feature feature;
  /// Each operand may have any of these, whatever the other has.
  std::span<const std::string_view> operandTypes;
  std::string_view accType;
  /// What an element takes in a register or a buffer.
  int64_t operandBits;
  /// The warps that hold one instruction's result.
  int64_t numWarps;
  int64_t m, k;
  /// N is any multiple of `nStep` up to `maxN`.
  int64_t nStep, maxN;
  /// PTX's `.kind`, if the instruction has one.
  std::string_view kind;
  /// Both operands have a scale of this type for each `scaleBlock` along K.
  std::string_view scaleType;
  int64_t scaleBlock = 0;
  /// Whether its sums keep only about 14 bits, whatever the accumulator's type.
  bool losesBits = false;
  /// How many instructions along K this stands for. The order of a sum is free,
  /// so each lane gives them its elements from one unbroken run.
  int64_t bundled = 1;
};

/// The best come first.
std::span<const MmaAtom> getMmaAtoms();

/// A type of the table as PTX spells it, such as "e4m3" or "s8".
std::string_view spellForPTX(std::string_view type);

/// How instructions cover an MxNxK product. Groups of `atom->numWarps` warps
/// split the result `splitM` by `splitN`, and each group repeats an instruction
/// of width `n` over its part. What reaches past the product is padding.
struct MmaTiling {
  /// The tiling with the widest instruction and the least padding. With
  /// `hasPartialSums` one instruction's result must fit beside the accumulator.
  static MmaTiling cover(const MmaAtom &atom, int64_t m, int64_t n, int64_t k,
                         int64_t splitM, int64_t splitN,
                         bool hasPartialSums = false);

  int64_t getPaddedM() const { return splitM * repeatM * atom->m; }
  int64_t getPaddedN() const { return splitN * repeatN * n; }
  int64_t getPaddedK() const { return repeatK * atom->k; }
  int64_t getNumWarps() const { return splitM * splitN * atom->numWarps; }

  /// An instruction's elements are consecutive registers, ordered by the
  /// repetition along N and then along M.
  layout::RegisterLayout getAccumulatorLayout() const;

  /// The layouts of operands in registers. Within one step along K, an
  /// instruction's elements are consecutive.
  layout::RegisterLayout getLhsLayout() const;
  layout::RegisterLayout getRhsLayout() const;

  /// The layout of `count` scales for each row or column: as a block-scaled
  /// mma.sync takes them, or else as the accumulator's threads need them.
  layout::RegisterLayout getScaleLayout(bool isLhs, int64_t count) const;

  /// The layout with the widest swizzle for an operand in shared memory that
  /// has K along `kAxis` and is contiguous along `contiguousAxis`.
  layout::SharedLayout getSharedLayout(bool isLhs, int kAxis,
                                       int contiguousAxis,
                                       int64_t elementBits) const;

  /// The multiprocessor cycles that the whole product takes, roughly.
  int64_t estimateCycles() const;

  const MmaAtom *atom;
  int64_t n;
  int64_t splitM, splitN;
  int64_t repeatM, repeatN, repeatK;
  /// The left operand and the result are stacks of this many parts along M.
  /// Each part has warps of its own, and meets its own stretch of the right
  /// operand, which is that many times as long as K.
  int64_t parts = 1;
};

/// How a matrix instruction finds an operand in shared memory.
struct MatrixDescriptor {
  /// The descriptor for pieces of `pieceExtent` along M or N, if the hardware
  /// can read such pieces of `layout`.
  static std::optional<MatrixDescriptor>
  describe(const MmaAtom &atom, const layout::SharedLayout &layout, int kAxis,
           int64_t pieceExtent);

  /// Whether `atom` reads operands that are contiguous along M or N.
  static bool canTranspose(const MmaAtom &atom);

  /// The 64 descriptor bits, with a start address of zero.
  uint64_t encode(MmaFamily family) const;

  /// The start address is stored in the low bits, in units of this many bytes.
  static constexpr int64_t addressUnit = 16;
  static constexpr int64_t addressMask = 0x3FFFF;

  bool isKMajor;
  int64_t leadingByteOffset;
  int64_t strideByteOffset;
  int64_t swizzleBytes;
};

} // namespace tilejit::target

#endif // TILE_TARGET_MMA_H
