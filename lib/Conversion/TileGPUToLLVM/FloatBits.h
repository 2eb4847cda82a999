//===- FloatBits.h - The bits of floats in words ----------------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_FLOATBITS_H
#define TILE_CONVERSION_TILEGPUTOLLVM_FLOATBITS_H

#include "Emitter.h"

#include <cmath>

namespace mlir::tile_gpu::bits {

using Values = SmallVector<Value>;

/// The fields of a float type.
struct Format {
  explicit Format(Type type)
      : semantics(cast<FloatType>(type).getFloatSemantics()),
        width(static_cast<int>(type.getIntOrFloatBitWidth())),
        fractionBits(static_cast<int>(APFloat::semanticsPrecision(semantics)) -
                     1),
        minExponent(APFloat::semanticsMinExponent(semantics)) {}

  int64_t getSignBit() const { return int64_t{1} << (width - 1); }

  /// The bits of a value that the type holds.
  int64_t encode(APFloat value) const {
    bool isInexact = false;
    value.convert(semantics, APFloat::rmNearestTiesToEven, &isInexact);
    return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
  }

  const llvm::fltSemantics &semantics;
  int width, fractionBits, minExponent;
};

/// Multiplies a 16-bit pattern into both halves of a word.
inline constexpr int64_t bothHalves = 0x10001;

inline Value word(Emitter &emit, int64_t bits) {
  return emit.i32(static_cast<int32_t>(bits));
}

inline Value mask(Emitter &emit, Value value, int64_t bits) {
  return emit.mask(value, static_cast<int32_t>(bits));
}

inline Value merge(Emitter &emit, Value lhs, Value rhs) {
  return emit.create<LLVM::OrOp>(lhs, rhs);
}

/// Shifts left, or right by a negative amount.
inline Value shift(Emitter &emit, Value value, int amount) {
  Value by = emit.constant(value.getType(), std::abs(amount));
  if (amount < 0)
    return emit.create<LLVM::LShrOp>(value, by);
  return emit.create<LLVM::ShlOp>(value, by);
}

inline Value callNVVM(Emitter &emit, const Twine &name, Type result,
                      ValueRange operands) {
  return emit
      .create<LLVM::CallIntrinsicOp>(
          result, emit.builder.getStringAttr("llvm.nvvm." + name), operands)
      .getResult(0);
}

/// To f32. LLVM would take a bf16 behind an fpext to fit an f16, and round it.
inline Value widenBF16(Emitter &emit, Value value) {
  Value bits = emit.toI32(emit.bitcast(value, emit.builder.getI16Type()));
  return emit.bitcast(shift(emit, bits, 16), emit.builder.getF32Type());
}

/// Four of the eight bytes of `low` and `high`, named by the low four nibbles
/// of `selector`. A nibble of 8 or more spreads its byte's top bit.
inline Value permute(Emitter &emit, Value low, Value high, Value selector) {
  return callNVVM(emit, "prmt", low.getType(), {low, high, selector});
}

/// Joins what `convert` gives for each `size` neighbours, `growth` values for
/// each. The last group is filled up with zeros.
inline Values mapGroups(Emitter &emit, ValueRange inputs, size_t size,
                        size_t growth,
                        function_ref<Values(ValueRange)> convert) {
  Values padded(inputs), results;
  if (inputs.size() % size != 0)
    padded.resize(llvm::alignTo(inputs.size(), size),
                  emit.zero(inputs[0].getType()));
  for (size_t first = 0; first < padded.size(); first += size)
    llvm::append_range(results, convert(ArrayRef(padded).slice(first, size)));
  results.truncate(inputs.size() * growth);
  return results;
}

inline Values splitPair(Emitter &emit, Value pair, Type element) {
  return emit.unpack(emit.bitcast(pair, emit.builder.getI32Type()), element, 2);
}

inline bool isFp8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(type);
}

/// Finishes a pair of `half` whose fields were filled from those of `from`.
/// Such a number is the code's value times a power of two, even if subnormal.
inline Values correctBias(Emitter &emit, Value bits, Type from, Type half) {
  Format narrow(from), wide(half);
  int64_t factor = wide.encode(
      APFloat(std::ldexp(1.0, narrow.minExponent - wide.minExponent)));
  Type pair = VectorType::get(2, half);
  return splitPair(emit,
                   emit.create<LLVM::FMulOp>(
                       emit.bitcast(bits, pair),
                       emit.bitcast(word(emit, factor * bothHalves), pair)),
                   half);
}

} // namespace mlir::tile_gpu::bits

#endif // TILE_CONVERSION_TILEGPUTOLLVM_FLOATBITS_H
