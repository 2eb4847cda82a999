//===- MmaAtoms.cpp - The table of matrix instructions --------------------===//

#include "tile/Target/Mma.h"

#include <algorithm>
#include <array>

namespace tilejit::target {
namespace {

using enum MmaFamily;
using Types = std::span<const std::string_view>;

constexpr std::string_view e4m3 = "f8E4M3FN", e8m0 = "f8E8M0FNU";
constexpr auto narrow = std::to_array<std::string_view>(
    {e4m3, "f8E5M2", "f6E3M2FN", "f6E2M3FN", "f4E2M1FN"});
constexpr Types fp8 = Types(narrow).first(2), fp4 = Types(narrow).last(1);
constexpr std::array<std::string_view, 1> f16 = {"f16"}, bf16 = {"bf16"},
                                          tf32 = {"tf32"}, f32 = {"f32"},
                                          f64 = {"f64"}, i8 = {"i8"};

/// Every tensor core consumes this many bits along K at a time.
constexpr int64_t stepBits = 256;

constexpr std::string_view getKind(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

constexpr MmaAtom tensor(std::string_view name, Types types, int64_t bits,
                         std::string_view acc = "f32",
                         Feature feature = TensorMemory) {
  return {name, Tensor, feature,         types, acc, bits,
          4,    128,    stepBits / bits, 16,    256, getKind(name)};
}

constexpr MmaAtom warpgroup(Types types, int64_t bits) {
  return {"wgmma", Warpgroup, WarpgroupMma,    types, "f32", bits,
          4,       64,        stepBits / bits, 8,     256};
}

constexpr MmaAtom warp(Types types, int64_t bits, std::string_view acc = "f32",
                       Feature feature = Baseline) {
  return {
      "mma.sync",      Warp, feature, types, acc, bits, 1, bits == 64 ? 8 : 16,
      stepBits / bits, 8,    8};
}

constexpr MmaAtom narrowWarp(std::string_view name, Types types) {
  MmaAtom atom = warp(types, 8, "f32", WarpNarrowMma);
  atom.name = name;
  atom.kind = getKind(name);
  return atom;
}

/// With four, a lane reads 4-bit operands in 8 bytes that have one scale, and
/// 16-bit ones without bank conflicts.
constexpr MmaAtom bundle(MmaAtom atom) {
  atom.name = "mma.sync.x4";
  atom.bundled = 4;
  atom.k *= atom.bundled;
  return atom;
}

constexpr MmaAtom scalar(Types types, int64_t bits, std::string_view acc) {
  return {"fma", Scalar, Baseline, types, acc, bits, 1, 4, 4, 8, 8};
}

constexpr MmaAtom scaled(MmaAtom atom, std::string_view type, int64_t block) {
  atom.scaleType = type;
  atom.scaleBlock = block;
  return atom;
}

constexpr MmaAtom lossy(MmaAtom atom) {
  atom.losesBits = true;
  return atom;
}

constexpr auto atoms = std::to_array<MmaAtom>({
    tensor("tcgen05.f16", f16, 16),
    tensor("tcgen05.f16", bf16, 16),
    tensor("tcgen05.tf32", tf32, 32),
    tensor("tcgen05.i8", i8, 8, "i32", TensorIntegerMma),
    tensor("tcgen05.f8f6f4", narrow, 8),
    scaled(tensor("tcgen05.mxf4", fp4, 8), e8m0, 32),
    scaled(tensor("tcgen05.mxf4nvf4", fp4, 8), e8m0, 16),
    scaled(tensor("tcgen05.mxf4nvf4", fp4, 8), e4m3, 16),
    scaled(tensor("tcgen05.mxf8f6f4", narrow, 8), e8m0, 32),

    warpgroup(f16, 16),
    warpgroup(bf16, 16),
    lossy(warpgroup(fp8, 8)),

    warp(f16, 16),
    warp(bf16, 16),
    bundle(warp(f16, 16)),
    bundle(warp(bf16, 16)),
    warp(tf32, 32),
    warp(i8, 8, "i32"),
    warp(f64, 64, "f64"),
    lossy(warp(fp8, 8, "f32", WarpFp8Mma)),
    narrowWarp("mma.sync.f8f6f4", narrow),
    scaled(narrowWarp("mma.sync.mxf4", fp4), e8m0, 32),
    scaled(narrowWarp("mma.sync.mxf4nvf4", fp4), e4m3, 16),
    scaled(narrowWarp("mma.sync.mxf8f6f4", narrow), e8m0, 32),

    scalar(f16, 16, "f32"),
    scalar(bf16, 16, "f32"),
    scalar(tf32, 32, "f32"),
    scalar(f32, 32, "f32"),
    scalar(f64, 64, "f64"),
    scalar(i8, 8, "i32"),
});

} // namespace

std::span<const MmaAtom> getMmaAtoms() { return atoms; }

bool MmaAtom::takes(std::string_view lhsType, std::string_view rhsType,
                    std::string_view sumType) const {
  return sumType == accType && std::ranges::count(operandTypes, lhsType) != 0 &&
         std::ranges::count(operandTypes, rhsType) != 0;
}

std::string_view spellForPTX(std::string_view type) {
  constexpr auto spellings =
      std::to_array<std::pair<std::string_view, std::string_view>>(
          {{"i8", "s8"},
           {"i32", "s32"},
           {e4m3, "e4m3"},
           {"f8E5M2", "e5m2"},
           {"f6E3M2FN", "e3m2"},
           {"f6E2M3FN", "e2m3"},
           {"f4E2M1FN", "e2m1"},
           {e8m0, "e8m0"}});
  for (auto [name, spelling] : spellings)
    if (name == type)
      return spelling;
  return type;
}

} // namespace tilejit::target
