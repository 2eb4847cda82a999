//===- MmaOperands.h - How instructions get at their operands ---*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_MMAOPERANDS_H
#define TILE_CONVERSION_TILEGPUTOLLVM_MMAOPERANDS_H

#include "Fragment.h"

#include <map>

namespace mlir::tile_gpu {

/// Gives a thread some of its elements of an operand or of scales, a few at a
/// time, so that few registers are in use at once.
class RegisterOperand {
public:
  /// `layout` has the orientation of the product, whatever a buffer has.
  RegisterOperand(MmaOp op, const MmaOp::Matrix &matrix, bool isLhs,
                  ValueRange values, const layout::RegisterLayout &layout,
                  Emitter &emit, const Prologue &prologue);

  /// The elements at `count` positions along K from `first` on.
  Values getStep(int64_t first, int64_t count);
  /// Those at `k`, by their registers' coordinates in [`begin`, `end`) along M
  /// or N.
  std::map<int64_t, Value> getRange(int64_t k, int64_t begin, int64_t end);

private:
  Values read(function_ref<bool(int64_t k, int64_t outer)> isWanted);

  Emitter &emit;
  BufferType buffer;
  ValueRange values;
  int kAxis;
  Fragment fragment;
};

/// The descriptors of an operand in shared memory.
class SharedOperand {
public:
  /// Covers the part that starts `part` times `partExtent` along M or N.
  SharedOperand(MmaOp op, bool isLhs, Value address, Value part,
                int64_t partExtent, Emitter &emit);
  SharedOperand(BufferType buffer, int kAxis,
                const target::MatrixDescriptor &descriptor,
                target::MmaFamily family, Value address, Emitter &emit);

  /// The descriptor of the piece at `outer` along M or N, and `k` along K.
  Value getDescriptor(int64_t outer, int64_t k);

  bool isKMajor;

private:
  Emitter &emit;
  BufferType buffer;
  int kAxis;
  Value low, high;
};

/// Adds the partial sums of a product with `sum_depth` to its accumulator.
class PartialSums {
public:
  PartialSums(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
              const Prologue &prologue);

  /// Goes on to sums that start at `k`, and lets go of the scales read so far.
  void moveTo(int64_t k);
  /// Reads the first scales for `count` registers from `first` on. With scales
  /// on both sides, returns whether all of the warp's rows have moderate ones.
  Value prepare(size_t first, size_t count);
  /// Adds `partial` to the registers of `sums` from `first` on. Where
  /// `isModerate` is given and true, that takes a multiplication less.
  void add(ValueRange partial, size_t first, Values &sums,
           Value isModerate = {});

private:
  struct Side {
    std::optional<RegisterOperand> scales;
    Type type;
    int64_t block = 1;
    /// By the coordinate along M or N.
    std::map<int64_t, Value> known;
  };
  /// Null if the side has no scales.
  Value getScale(Side &side, int64_t outer);
  layout::Coord getCoord(size_t reg) const;
  /// The new values of the registers of `sums` from `first` on.
  Values addScaled(ValueRange partial, size_t first, const Values &sums,
                   bool defersExtremes);

  Emitter &emit;
  layout::Digits registers;
  std::array<Side, 2> sides;
  /// Each row's scale, as a moderate factor and a power of two.
  std::map<int64_t, std::pair<Value, Value>> splitRows;
  int64_t position = 0;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_MMAOPERANDS_H
