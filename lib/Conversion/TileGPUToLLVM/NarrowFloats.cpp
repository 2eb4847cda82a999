//===- NarrowFloats.cpp - Floats of 8 bits or fewer -----------------------===//

#include "NarrowFloats.h"

#include "FloatBits.h"
#include "PackedFloats.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace mlir::tile_gpu::bits;
using arith::RoundingMode;

constexpr int f32FractionBits = 23;
constexpr int f32Bias = 127;
constexpr int64_t f32Infinity = 0x7F800000;

/// Converts between floats of 16 bits or more, where that is exact.
static Values convertExactly(Emitter &emit, Values values, Type to) {
  Type f32 = emit.builder.getF32Type();
  for (Value &value : values) {
    if (value.getType() == to)
      continue;
    if (value.getType().isBF16())
      value = widenBF16(emit, value);
    else if (!value.getType().isF32())
      value = emit.create<LLVM::FPExtOp>(f32, value);
    if (to.isF64())
      value = emit.create<LLVM::FPExtOp>(to, value);
    else if (to != f32)
      value = emit.create<LLVM::FPTruncOp>(to, value);
  }
  return values;
}

//===----------------------------------------------------------------------===//
// The cvt instructions
//===----------------------------------------------------------------------===//

static bool hasInstructions(Emitter &emit, Type narrow) {
  return isFp8(narrow) ? emit.target.has(target::Fp8Conversions)
                       : emit.target.has(target::MicroscalingConversions);
}

/// PTX's name for two of `narrow`, such as e4m3x2.
static std::string getPairName(Type narrow) {
  if (isa<Float8E8M0FNUType>(narrow))
    return "ue8m0x2";
  Format format(narrow);
  return "e" + std::to_string(format.width - 1 - format.fractionBits) + "m" +
         std::to_string(format.fractionBits) + "x2";
}

/// Widens an i16 of two codes, or of two e2m1 nibbles, to f16; e8m0 to bf16.
static Values widenByInstruction(Emitter &emit, Value pair, Type from) {
  bool isScale = isa<Float8E8M0FNUType>(from);
  Type half = isScale ? emit.builder.getBF16Type() : emit.builder.getF16Type();
  return splitPair(
      emit,
      callNVVM(emit,
               getPairName(from) + (isScale ? ".to.bf16x2" : ".to.f16x2.rn"),
               VectorType::get(2, half), pair),
      half);
}

/// The suffix of the instruction that rounds so, if the target has one.
static std::optional<StringRef> findRounding(Emitter &emit, Type to,
                                             RoundingMode mode) {
  if (!hasInstructions(emit, to))
    return std::nullopt;
  if (!isa<Float8E8M0FNUType>(to)) {
    if (mode == RoundingMode::to_nearest_even)
      return isFp8(to) ? ".rn" : ".rn.satfinite";
  } else if (mode == RoundingMode::upward) {
    return ".rp.satfinite";
  } else if (mode == RoundingMode::toward_zero ||
             mode == RoundingMode::downward) {
    return ".rz.satfinite";
  }
  return std::nullopt;
}

/// Narrows two f32, or two f16 to an 8-bit float.
static Values narrowByInstruction(Emitter &emit, ValueRange values, Type to,
                                  StringRef rounding) {
  Type i8 = emit.builder.getI8Type(), i16 = emit.builder.getI16Type();
  Type from = values[0].getType();
  std::string name = getPairName(to) + rounding.str();
  // Of two operands, the first lands in the upper half.
  Value pair = from.isF16() ? callNVVM(emit, "f16x2.to." + name, i16,
                                       emit.bitcast(emit.pack(values)[0],
                                                    VectorType::get(2, from)))
                            : callNVVM(emit, "ff.to." + name, i16,
                                       {values[1], values[0]});
  if (!isa<Float4E2M1FNType>(to))
    return emit.unpack(pair, i8, 2);
  Value nibbles = emit.cast(pair, i8);
  return {emit.mask(nibbles, 0xF), shift(emit, nibbles, -4)};
}

//===----------------------------------------------------------------------===//
// Widening
//===----------------------------------------------------------------------===//

/// Widens a word with a code in each half.
static Values widenByMultiplying(Emitter &emit, Value codes, Type from,
                                 Type half) {
  Format narrow(from), wide(half);
  if (isa<Float8E5M2Type>(from))
    return splitPair(emit, shift(emit, codes, 8), half);
  Value magnitudes = mask(emit, codes, (narrow.getSignBit() - 1) * bothHalves);
  Value signs = mask(emit, shift(emit, codes, wide.width - narrow.width),
                     wide.getSignBit() * bothHalves);
  Value bits =
      merge(emit, signs,
            shift(emit, magnitudes, wide.fractionBits - narrow.fractionBits));
  // Only e4m3's NaN, 0x7F, carries into bit 7, which then fills the exponent.
  if (isa<Float8E4M3FNType>(from))
    bits = merge(emit, bits,
                 emit.mul(mask(emit, emit.add(magnitudes, bothHalves),
                               0x80 * bothHalves),
                          0xFF));
  return correctBias(emit, bits, from, half);
}

/// Widens a word with an e8m0 in each half, which is the exponent of a bf16.
/// That would make the least value zero, and the NaN an infinity.
static Values widenScales(Emitter &emit, Value codes) {
  Type bf16 = emit.builder.getBF16Type(), pair = VectorType::get(2, bf16);
  auto repeat = [&](int64_t bits) {
    return emit.bitcast(word(emit, bits * bothHalves), pair);
  };
  Value powers = emit.bitcast(shift(emit, codes, 7), pair);
  Value raised = emit.create<LLVM::MaxNumOp>(powers, repeat(0x40));
  return splitPair(emit, emit.create<LLVM::FMAOp>(powers, repeat(0), raised),
                   bf16);
}

/// Widens to f16 or bf16, whichever is the shorter way to `to`.
static Values widenToHalves(Emitter &emit, ValueRange codes, Type from,
                            Type to) {
  bool isE5M2 = isa<Float8E5M2Type>(from);
  bool isE2M1 = isa<Float4E2M1FNType>(from);
  if (hasInstructions(emit, from) && !isE5M2)
    return mapGroups(emit, codes, 2, 1, [&](ValueRange two) {
      Values bytes(two);
      if (isE2M1)
        bytes = {merge(emit, two[0], shift(emit, two[1], 4))};
      return widenByInstruction(emit, emit.pack(bytes)[0], from);
    });

  Type half = to.isBF16() && !isE5M2 ? to : emit.builder.getF16Type();
  return mapGroups(emit, codes, 4, 1, [&](ValueRange four) {
    Value bytes = emit.pack(four)[0];
    Values halves;
    for (int64_t spread : {0x4140, 0x4342}) {
      Value two = permute(emit, bytes, word(emit, 0), word(emit, spread));
      llvm::append_range(halves,
                         isa<Float8E8M0FNUType>(from)
                             ? widenScales(emit, two)
                             : widenByMultiplying(emit, two, from, half));
    }
    return halves;
  });
}

Values tile_gpu::widenNarrow(Emitter &emit, ValueRange codes, Type from,
                             Type to) {
  if (from == to)
    return codes;
  if (!tile::isNarrowFloat(to))
    return convertExactly(emit, widenToHalves(emit, codes, from, to), to);
  Type f16 = emit.builder.getF16Type();
  return narrowFloats(emit, widenNarrow(emit, codes, from, f16), f16, to,
                      RoundingMode::to_nearest_even);
}

Values tile_gpu::widenPacked(Emitter &emit, ValueRange bytes, Type from,
                             Type to) {
  assert(isa<Float4E2M1FNType>(from) && "only e2m1 has two floats in a byte");
  if (to.isBF16() || isFp8(to) || (to.isF16() && !hasInstructions(emit, from)))
    return expandPacked(emit, bytes, from, to);
  Type f16 = emit.builder.getF16Type();
  if (to == f16)
    return mapGroups(emit, bytes, 1, 2, [&](ValueRange byte) {
      return widenByInstruction(emit, emit.pack(byte)[0], from);
    });
  Values halves = widenPacked(emit, bytes, from, f16);
  if (tile::isNarrowFloat(to))
    return narrowFloats(emit, halves, f16, to, RoundingMode::to_nearest_even);
  return convertExactly(emit, halves, to);
}

//===----------------------------------------------------------------------===//
// Narrowing
//===----------------------------------------------------------------------===//

/// An f64 as an f32 whose last bit is set if it is inexact, so that rounding it
/// further gives what rounding the f64 would.
static Value roundToOdd(Emitter &emit, Value value) {
  Type f32 = emit.builder.getF32Type();
  Value cut = callNVVM(emit, "d2f.rz", f32, value);
  Value isInexact = emit.create<LLVM::FCmpOp>(
      LLVM::FCmpPredicate::one, value,
      emit.create<LLVM::FPExtOp>(value.getType(), cut));
  return emit.bitcast(merge(emit, emit.bitcast(cut, emit.builder.getI32Type()),
                            emit.toI32(isInexact)),
                      f32);
}

static Value addRounding(Emitter &emit, Value lhs, Value rhs,
                         RoundingMode mode) {
  StringRef suffix = mode == RoundingMode::upward        ? "rp"
                     : mode == RoundingMode::downward    ? "rm"
                     : mode == RoundingMode::toward_zero ? "rz"
                                                         : "rn";
  return callNVVM(emit, "add." + suffix + ".f", lhs.getType(), {lhs, rhs});
}

/// Rounds the bits of an f32, other than a NaN, to a signed narrow float. Added
/// to a power of two whose last place is the result's, the value is rounded by
/// the adder and its significand lands in the low bits of the sum.
static Value narrowByAdding(Emitter &emit, Value bits, Type to,
                            RoundingMode mode) {
  Type f32 = emit.builder.getF32Type();
  Format narrow(to);
  int extraBits = f32FractionBits - narrow.fractionBits;
  int64_t largest = Format(f32).encode(APFloat::getLargest(narrow.semantics));
  int64_t least = int64_t{narrow.minExponent + f32Bias} << f32FractionBits;

  Value magnitude = emit.create<LLVM::UMinOp>(mask(emit, bits, INT32_MAX),
                                              word(emit, largest));
  Value exponent = emit.create<LLVM::UMaxOp>(mask(emit, magnitude, f32Infinity),
                                             word(emit, least));
  Value power = emit.add(exponent, int64_t{extraBits} << f32FractionBits);
  Value sign = mask(emit, bits, INT32_MIN);
  if (mode == RoundingMode::to_nearest_away) {
    magnitude = merge(emit, magnitude, word(emit, 1));
  } else if (mode == RoundingMode::upward || mode == RoundingMode::downward) {
    magnitude = merge(emit, magnitude, sign);
    power = merge(emit, power, sign);
  }
  Value sum = addRounding(emit, emit.bitcast(magnitude, f32),
                          emit.bitcast(power, f32), mode);
  // The significand's leading one, and any carry, add to the exponent field.
  Value code = emit.add(emit.bitcast(sum, bits.getType()),
                        shift(emit, emit.add(exponent, -least), -extraBits));
  return merge(emit, code, shift(emit, sign, narrow.width - 32));
}

/// Rounds the magnitude of the bits of an f32, other than a NaN, to an e8m0.
static Value narrowToScale(Emitter &emit, Value bits, RoundingMode mode) {
  constexpr int64_t half = 1 << (f32FractionBits - 1);
  Value magnitude = mask(emit, bits, INT32_MAX);
  // The least scale, whose code is 0, is the subnormal f32 with the bits
  // `half`.
  auto roundUpFrom = [&](int64_t firstAboveLeast, int64_t increment) {
    magnitude = emit.select(emit.less(magnitude, firstAboveLeast),
                            word(emit, 0), emit.add(magnitude, increment));
  };
  if (mode == RoundingMode::upward)
    roundUpFrom(half + 1, 2 * half - 1);
  else if (mode != RoundingMode::downward && mode != RoundingMode::toward_zero)
    roundUpFrom(half + half / 2, half);
  return emit.create<LLVM::UMinOp>(shift(emit, magnitude, -f32FractionBits),
                                   word(emit, 0xFE));
}

static Value narrowInSoftware(Emitter &emit, Value value, Type to,
                              RoundingMode mode) {
  Value bits = emit.bitcast(value, emit.builder.getI32Type());
  bool isScale = isa<Float8E8M0FNUType>(to);
  Value code = isScale ? narrowToScale(emit, bits, mode)
                       : narrowByAdding(emit, bits, to, mode);
  // This is a NaN, or else the largest value of a type that has none.
  int64_t allOnes = isScale ? 0xFF : Format(to).getSignBit() - 1;
  Value isNaN =
      emit.create<LLVM::FCmpOp>(LLVM::FCmpPredicate::uno, value, value);
  return emit.cast(emit.select(isNaN, word(emit, allOnes), code),
                   emit.builder.getI8Type());
}

Values tile_gpu::narrowFloats(Emitter &emit, ValueRange values, Type from,
                              Type to, RoundingMode mode) {
  Type f32 = emit.builder.getF32Type();
  std::optional<StringRef> rounding = findRounding(emit, to, mode);
  Values inputs(values);
  if (tile::isNarrowFloat(from))
    inputs = widenNarrow(emit, values, from, f32);
  else if (from.isF64())
    inputs = llvm::map_to_vector(
        values, [&](Value value) { return roundToOdd(emit, value); });
  else if (!rounding || !from.isF16() || !isFp8(to))
    inputs = convertExactly(emit, inputs, f32);

  if (rounding)
    return mapGroups(emit, inputs, 2, 1, [&](ValueRange two) {
      return narrowByInstruction(emit, two, to, *rounding);
    });
  return llvm::map_to_vector(inputs, [&](Value value) {
    return narrowInSoftware(emit, value, to, mode);
  });
}
