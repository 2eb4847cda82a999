//===- NarrowFloats.cpp - Floats of 8 bits or fewer -----------------------===//

#include "NarrowFloats.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile_gpu;
using arith::RoundingMode;

using Values = SmallVector<Value>;

namespace {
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
} // namespace

constexpr int f32FractionBits = 23;
constexpr int f32Bias = 127;
constexpr int64_t f32Infinity = 0x7F800000;
/// Multiplies a 16-bit pattern into both halves of a word.
constexpr int64_t bothHalves = 0x10001;

//===----------------------------------------------------------------------===//
// Bits and registers
//===----------------------------------------------------------------------===//

static Value word(Emitter &emit, int64_t bits) {
  return emit.i32(static_cast<int32_t>(bits));
}

static Value mask(Emitter &emit, Value value, int64_t bits) {
  return emit.mask(value, static_cast<int32_t>(bits));
}

static Value merge(Emitter &emit, Value lhs, Value rhs) {
  return emit.create<LLVM::OrOp>(lhs, rhs);
}

/// Shifts left, or right by a negative amount.
static Value shift(Emitter &emit, Value value, int amount) {
  Value by = emit.constant(value.getType(), std::abs(amount));
  if (amount < 0)
    return emit.create<LLVM::LShrOp>(value, by);
  return emit.create<LLVM::ShlOp>(value, by);
}

static Value callNVVM(Emitter &emit, const Twine &name, Type result,
                      ValueRange operands) {
  return emit
      .create<LLVM::CallIntrinsicOp>(
          result, emit.builder.getStringAttr("llvm.nvvm." + name), operands)
      .getResult(0);
}

/// Four of the eight bytes of `low` and `high`, named by the low four nibbles
/// of `selector`. A nibble of 8 or more spreads its byte's top bit.
static Value permute(Emitter &emit, Value low, Value high, Value selector) {
  return callNVVM(emit, "prmt", low.getType(), {low, high, selector});
}

/// Joins what `convert` gives for each `size` neighbours, `growth` values for
/// each. The last group is filled up with zeros.
static Values mapGroups(Emitter &emit, ValueRange inputs, size_t size,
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

static Values splitPair(Emitter &emit, Value pair, Type element) {
  return emit.unpack(emit.bitcast(pair, emit.builder.getI32Type()), element, 2);
}

/// Converts between floats of 16 bits or more, where that is exact.
static Values convertExactly(Emitter &emit, Values values, Type to) {
  Type f32 = emit.builder.getF32Type();
  for (Value &value : values) {
    if (value.getType() == to)
      continue;
    // LLVM would take a bf16 behind an fpext to fit an f16, and round a scale
    // before multiplying by it.
    if (value.getType().isBF16())
      value = emit.bitcast(
          shift(emit,
                emit.toI32(emit.bitcast(value, emit.builder.getI16Type())), 16),
          f32);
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

static bool isFp8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(type);
}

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

/// Finishes a pair of `half` whose fields were filled from those of `from`.
/// Such a number is the code's value times a power of two, even if subnormal.
static Values correctBias(Emitter &emit, Value bits, Type from, Type half) {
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

/// Looks up a byte for each of four e2m1 magnitudes. There are eight of those,
/// so the table is the two data operands of a permutation.
static Value lookUp(Emitter &emit, Value magnitudes,
                    function_ref<int64_t(unsigned)> getByte) {
  std::array<int64_t, 2> table = {};
  for (unsigned code = 0; code < 8; ++code)
    table[code / 4] |= getByte(code) << 8 * (code % 4);
  // The low half must be in a register, which ptxas would fill anew for each
  // lookup if it knew the value. These two masks share no bit.
  Type i32 = emit.builder.getI32Type();
  Value zero = emit.create<LLVM::AndOp>(
      callNVVM(emit, "read.ptx.sreg.lanemask.eq", i32, {}),
      callNVVM(emit, "read.ptx.sreg.lanemask.lt", i32, {}));
  return permute(emit, merge(emit, zero, word(emit, table[0])),
                 word(emit, table[1]), magnitudes);
}

/// Widens the eight e2m1 of a word to an 8-bit float in 9 instructions, or to
/// f16 in 13.
static Values widenByTable(Emitter &emit, Value codes, Type to) {
  auto getTop = [&](unsigned code) {
    return Format(to).encode(
               APFloat(APFloat::Float4E2M1FN(), APInt(4, code))) >>
           (Format(to).width - 8);
  };
  Value allMagnitudes = mask(emit, codes, 0x77777777);
  Value lowNibblesOnTop = shift(emit, codes, 4);
  Values results;
  for (bool isUpper : {false, true}) {
    Value magnitudes =
        isUpper ? shift(emit, allMagnitudes, -16) : allMagnitudes;
    Value signs = permute(emit, lowNibblesOnTop, codes,
                          word(emit, isUpper ? 0x7362 : 0x5140));
    Value tops = merge(emit, lookUp(emit, magnitudes, getTop),
                       mask(emit, signs, 0x80808080));
    if (isFp8(to)) {
      llvm::append_range(results,
                         emit.unpack(tops, emit.builder.getI8Type(), 4));
      continue;
    }
    Value bottoms = word(emit, 0);
    for (int64_t interleave : {0x5140, 0x7362})
      llvm::append_range(
          results,
          splitPair(emit, permute(emit, bottoms, tops, word(emit, interleave)),
                    to));
  }
  return results;
}

/// Where a pair of bf16 has the sign, exponent and fraction of an e2m1.
constexpr int64_t e2m1Fields = 0x81C0 * bothHalves;

/// The word that `byte` was read into, if that was extended with its sign.
static Value findSignedWord(Value byte) {
  auto cut = byte.getDefiningOp<LLVM::TruncOp>();
  return cut && cut.hasNoSignedWrap() && cut.getArg().getType().isInteger(32)
             ? cut.getArg()
             : Value();
}

/// Widens the eight e2m1 of a word to bf16. A table takes as many instructions
/// for the fields, 15, but all of them in the integer pipe.
static Values widenWordToBF16(Emitter &emit, Value codes, Type from) {
  Value even = mask(emit, codes, 0x0F0F0F0F);
  Value odd = mask(emit, shift(emit, codes, -4), 0x0F0F0F0F);
  Values results;
  for (int64_t byte = 0; byte < 4; ++byte) {
    Value pair = permute(emit, even, odd, word(emit, 0x8480 + byte * 0x101));
    Value bits = mask(emit, emit.mul(pair, (1 << 6) + (1 << 12)), e2m1Fields);
    llvm::append_range(
        results, correctBias(emit, bits, from, emit.builder.getBF16Type()));
  }
  return results;
}

/// The same for the two of a byte that was extended with its sign, in 3.
static Values widenByteToBF16(Emitter &emit, Value code, Type from) {
  // Each addend takes the borrow of a negative byte, so that its sign does not
  // spread over the fields above.
  Value magnitudesAndHighSign =
      emit.add(emit.mul(code, (1 << 6) + (1 << 18)), 1 << 14);
  Value lowSign = emit.add(shift(emit, code, 12), 1 << 20);
  Value bits =
      mask(emit, merge(emit, magnitudesAndHighSign, lowSign), e2m1Fields);
  return correctBias(emit, bits, from, emit.builder.getBF16Type());
}

Values tile_gpu::widenPacked(Emitter &emit, ValueRange bytes, Type from,
                             Type to) {
  assert(isa<Float4E2M1FNType>(from) && "only e2m1 has two floats in a byte");
  if (to.isBF16() && llvm::all_of(bytes, findSignedWord))
    return mapGroups(emit, bytes, 1, 2, [&](ValueRange byte) {
      return widenByteToBF16(emit, findSignedWord(byte[0]), from);
    });
  if (to.isBF16())
    return mapGroups(emit, bytes, 4, 2, [&](ValueRange four) {
      return widenWordToBF16(emit, emit.pack(four)[0], from);
    });
  if (isFp8(to) || (to.isF16() && !hasInstructions(emit, from)))
    return mapGroups(emit, bytes, 4, 2, [&](ValueRange four) {
      return widenByTable(emit, emit.pack(four)[0], to);
    });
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
// Widening with an offset
//===----------------------------------------------------------------------===//

/// From 16 to 32, a bf16 has one high byte, and counts eighths in its low one.
/// So this plus any e2m1 is a table's byte beside a constant.
constexpr float e2m1Offset = 24;

static Value getNegativeOffsets(Emitter &emit) {
  Type bf16 = emit.builder.getBF16Type();
  return emit.bitcast(
      word(emit, Format(bf16).encode(APFloat(-e2m1Offset)) * bothHalves),
      VectorType::get(2, bf16));
}

/// A dot product with (0, 1), which unlike a shift leaves the integer pipe to
/// the permutations.
static Value getUpperHalf(Emitter &emit, Value bits) {
  return callNVVM(emit, "idp2a.u.u", bits.getType(),
                  {bits, word(emit, 0x100),
                   emit.constant(emit.builder.getI1Type(), 0), word(emit, 0)});
}

/// The eight e2m1 of a word, each plus the offset, as four pairs of bf16.
static Values addOffset(Emitter &emit, Value codes) {
  Format bf16(emit.builder.getBF16Type());
  auto encode = [&](unsigned code) {
    APFloat value(APFloat::Float4E2M1FN(), APInt(4, code));
    return bf16.encode(APFloat(e2m1Offset + value.convertToFloat()));
  };
  // One lookup takes every code as negative. The other adds the difference, but
  // where the sign bit is set it spreads a table's top bit, which is zero.
  auto getNegative = [&](unsigned code) { return encode(code + 8) & 0xFF; };
  auto getDifference = [&](unsigned code) {
    return encode(code) - encode(code + 8);
  };
  Values pairs;
  Value magnitudes = mask(emit, codes, 0x77777777);
  for (bool isUpper : {false, true}) {
    auto select = [&](Value all) {
      return isUpper ? getUpperHalf(emit, all) : all;
    };
    Value lows = emit.add(lookUp(emit, select(magnitudes), getNegative),
                          lookUp(emit, select(codes), getDifference));
    for (int64_t interleave : {0x4140, 0x4342})
      pairs.push_back(
          emit.bitcast(permute(emit, lows, word(emit, encode(0) >> 8),
                               word(emit, interleave)),
                       VectorType::get(2, emit.builder.getBF16Type())));
  }
  return pairs;
}

Values tile_gpu::widenWeights(Emitter &emit, ValueRange bytes, Type from,
                              Type to) {
  if (!to.isBF16() || llvm::all_of(bytes, findSignedWord))
    return widenPacked(emit, bytes, from, to);
  return mapGroups(emit, bytes, 4, 2, [&](ValueRange four) {
    Values weights;
    for (Value pair : addOffset(emit, emit.pack(four)[0]))
      llvm::append_range(weights, splitPair(emit,
                                            emit.create<LLVM::FAddOp>(
                                                pair, getNegativeOffsets(emit)),
                                            to));
    return weights;
  });
}

Values tile_gpu::scaleWeights(Emitter &emit, ValueRange weights,
                              ValueRange scales) {
  Values results;
  for (size_t i = 0; i < weights.size(); i += 2) {
    Operation *source = weights[i].getDefiningOp();
    while (isa_and_present<LLVM::ExtractElementOp, LLVM::BitcastOp>(source))
      source = source->getOperand(0).getDefiningOp();
    auto sum = dyn_cast_or_null<LLVM::FAddOp>(source);
    if (!sum)
      return {};
    Value factors =
        emit.bitcast(emit.pack(scales.slice(i, 2))[0], sum.getType());
    Value offsets = emit.create<LLVM::FMulOp>(factors, sum.getRhs());
    llvm::append_range(results, splitPair(emit,
                                          emit.create<LLVM::FMAOp>(
                                              sum.getLhs(), factors, offsets),
                                          weights[i].getType()));
  }
  return results;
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
