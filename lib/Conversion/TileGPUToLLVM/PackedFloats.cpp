//===- PackedFloats.cpp - Expanding bytes of two e2m1 ---------------------===//

#include "PackedFloats.h"

#include "FloatBits.h"
#include "NarrowFloats.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace mlir::tile_gpu::bits;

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

Values tile_gpu::expandPacked(Emitter &emit, ValueRange bytes, Type from,
                              Type to) {
  if (to.isBF16() && llvm::all_of(bytes, findSignedWord))
    return mapGroups(emit, bytes, 1, 2, [&](ValueRange byte) {
      return widenByteToBF16(emit, findSignedWord(byte[0]), from);
    });
  if (to.isBF16())
    return mapGroups(emit, bytes, 4, 2, [&](ValueRange four) {
      return widenWordToBF16(emit, emit.pack(four)[0], from);
    });
  return mapGroups(emit, bytes, 4, 2, [&](ValueRange four) {
    return widenByTable(emit, emit.pack(four)[0], to);
  });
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
