//===- TypingTest.cpp - Literals, widening, broadcasting and shapes -------===//

#include "Helpers.h"

#include <cmath>

namespace tilejit::lang::test {

static std::vector<DType> getAllTypes() {
  std::vector<DType> types;
  for (uint8_t i = 0; !getName(ElementType(i)).empty(); ++i)
    types.emplace_back(ElementType(i));
  for (ElementType integer : {I4, I8, I16, I32, I64})
    types.push_back(asUnsigned(integer));
  return types;
}

/// The type of a sum, or the error.
static std::string describeSum(DType left, const Operand &right) {
  Builder b("sum");
  Value sum = b.full({}, 1, left) + right;
  return b.getStatus().ok() ? sum.describe() : getError(b);
}

static std::string describeSum(DType left, DType right) {
  Builder b("sum");
  Value sum = b.full({}, 1, left) + b.full({}, 1, right);
  return b.getStatus().ok() ? sum.describe() : getError(b);
}

TEST(Typing, WidensOnlyToATypeThatHoldsEveryValue) {
  EXPECT_EQ(describeSum(F16, F32), "f32");
  EXPECT_EQ(describeSum(F64, BF16), "f64");
  EXPECT_EQ(describeSum(E4M3, F16), "f16");
  EXPECT_EQ(describeSum(I8, I32), "i32");
  EXPECT_EQ(describeSum(asUnsigned(I8), I16), "i16");
  EXPECT_EQ(describeSum(asUnsigned(I8), asUnsigned(I32)), "u32");
  EXPECT_EQ(describeSum(I64, Index), "index");
  EXPECT_EQ(describeSum(I1, F16), "f16");
  EXPECT_EQ(describeSum(I16, F32), "f32");
  EXPECT_THAT(describeSum(F16, BF16), HasSubstr("mixes f16 and bf16"));
  EXPECT_THAT(describeSum(E8M0, F16), HasSubstr("mixes f8E8M0FNU and f16"));
  EXPECT_THAT(describeSum(I32, F32), HasSubstr("mixes i32 and f32"));
  EXPECT_THAT(describeSum(I8, asUnsigned(I32)), HasSubstr("mixes i8 and u32"));
  EXPECT_THAT(describeSum(Index, asUnsigned(I64)),
              HasSubstr("mixes index and u64"));
  EXPECT_THAT(describeSum(I1, I1), HasSubstr("'add' does not work on i1"));
}

TEST(Typing, GivesALiteralTheTypeThatItMeetsIfItFits) {
  EXPECT_EQ(describeSum(F16, 0.1), "f16");
  EXPECT_EQ(describeSum(F16, 2048), "f16");
  EXPECT_EQ(describeSum(F32, -INFINITY), "f32");
  EXPECT_EQ(describeSum(I8, -128), "i8");
  EXPECT_EQ(describeSum(I1, 2.5), "f32");
  EXPECT_EQ(describeSum(I1, 1), "index");
  EXPECT_EQ(describeSum(asUnsigned(I64), UINT64_MAX), "u64");
  EXPECT_THAT(describeSum(F16, 2049), HasSubstr("2049, which f16 cannot hold"));
  EXPECT_THAT(describeSum(F16, 1e5), HasSubstr("which f16 cannot hold"));
  EXPECT_THAT(describeSum(F16, 1e-12), HasSubstr("which f16 cannot hold"));
  EXPECT_THAT(describeSum(I8, 128), HasSubstr("range of i8, -128 to 127"));
  EXPECT_THAT(describeSum(asUnsigned(I8), -1), HasSubstr("u8, 0 to 255"));
  EXPECT_THAT(describeSum(I32, 2.0), HasSubstr("2.0, which is not an integer"));
}

TEST(Typing, TakesOnlyExactLiteralsForNarrowFloats) {
  auto fits = [](ElementType type, double number) {
    Builder b("narrow");
    b.full({2}, number, type);
    return b.build().ok();
  };
  EXPECT_TRUE(fits(E2M1, -6) && fits(E8M0, 0x1p-127) && fits(E4M3, NAN) &&
              fits(E5M2, INFINITY));
  for (double number : {0.0, -1.0, 3.0, 0x1p200, 0x1p-200, double(INFINITY)})
    EXPECT_FALSE(fits(E8M0, number)) << number;
  for (double number : {7.0, 0.3, 1e9, double(NAN), double(INFINITY)})
    EXPECT_FALSE(fits(E2M1, number)) << number;
  EXPECT_FALSE(fits(E4M3, 512));
}

TEST(Typing, ConvertsBetweenAllTypesWithOneRounding) {
  for (DType from : getAllTypes()) {
    for (DType to : getAllTypes()) {
      Builder b("convert");
      Value tile = b.full({4}, 1, from);
      Value converted = tile.to(to);
      std::string name =
          tile.describe() + " to " + std::string(getName(to.element));
      bool isWide =
          getStorageBits(from.element) >= 32 && from != F32 && from != TF32;
      bool isFormat = to == TF32 || (to.element >= E4M3 && to.element <= E8M0);
      bool roundsTwice = isWide && isFormat && (from != F64 || to == TF32);
      EXPECT_EQ(b.getText().ok(), !roundsTwice) << name << getError(b);
      EXPECT_TRUE(roundsTwice || converted.getType() == to) << name;
    }
  }
}

TEST(Typing, BroadcastsScalarsAndAxesOfOne) {
  Builder b("broadcast");
  Value m = b.constant("M", {8}), n = b.constant("N", {8});
  Value column = b.iota({m, 1}, 0, I32), row = b.iota({n}, 0, I32);
  EXPECT_EQ((column * row + 1).describe(), "i32[M, N]");
  EXPECT_EQ((row < n).describe(), "i1[N]");
  EXPECT_EQ((row + n).describe(), "i32[N]");
  EXPECT_EQ(where(column > 0, 1, 0.5).describe(), "f32[M, 1]");
  EXPECT_EQ(b.reduce(Op::Add, row, 0).getKind(), Value::Kind::Scalar);
  EXPECT_EQ(getError(b), "");
  b.iota({m}) + row;
  EXPECT_THAT(getError(b), HasSubstr("cannot broadcast [M] and [N]"));
}

TEST(Typing, KeepsArithmeticOnConstantsSymbolic) {
  Builder b("shapes");
  Value m = b.constant("M", {64}), n = b.constant("N", {8});
  Value tile = b.iota({2 * m, m / 32, m * n / m, m + m / 2, m - m / 4});
  EXPECT_EQ(tile.describe(), "index[2 * M, M / 32, N, 3 * M / 2, 3 * M / 4]");
  EXPECT_EQ(b.iota({tile.extent(1) * 2, 3}).describe(), "index[M / 16, 3]");
  EXPECT_EQ(b.concat({b.iota({m}), b.iota({m / 2})}, 0).describe(),
            "index[3 * M / 2]");
  EXPECT_EQ(b.concat({b.iota({m}), b.iota({n})}, 0, 72).describe(),
            "index[72]");
  EXPECT_EQ(tile.getStaticExtent(0), std::nullopt);
  EXPECT_EQ(b.iota({m, 5}).getStaticExtent(-1), 5);
  EXPECT_EQ(getError(b), "");
}

TEST(Typing, RefusesAQuotientThatIsNotWholeEvenIfItCancels) {
  Builder b("cancel");
  b.iota({b.constant("N", {7}) / 2 * 2});
  EXPECT_THAT(getError(b), HasSubstr("N / 2 is not a whole number with N = 7"));
}

TEST(Typing, RefusesAStepThatWouldRoundToZero) {
  Builder b("step");
  b.forRange(0, 8, b.constant("N", {16}) / 32, {}, [](const Values &) {});
  EXPECT_THAT(getError(b), HasSubstr("N / 32 is not a whole number"));
}

TEST(Typing, KeepsTheDigitsOfALoneLiteralAmongF64) {
  Builder b("wide");
  Value truth = b.scalar("truth", I1);
  EXPECT_EQ(where(truth, 0.1, 0.2).describe(), "f32");
  b.view("x", F64, 1);
  EXPECT_EQ(where(truth, 0.1, 0.2).describe(), "f64");
}

TEST(Typing, MarksOnlyWhatIsAskedAsFast) {
  Builder b("fast");
  Value x = b.scalar("x", F32);
  b.print("{} {}", {exp(x), x / x});
  EXPECT_THAT(getText(b), Not(HasSubstr("fastmath")));
  b.print("{} {}", {exp(x, Math::Fast), divide(x, x, Math::Fast)});
  EXPECT_THAT(getText(b), HasSubstr("math.exp %x fastmath<afn>"));
  EXPECT_THAT(getText(b), HasSubstr("arith.divf %x, %x fastmath<arcp>"));
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Whether the last call succeeded. If not, its error must name this file.
static bool isAccepted(const Builder &b) {
  Status status = b.getStatus();
  EXPECT_TRUE(status.ok() || status.message().starts_with(__FILE__))
      << status.message();
  return status.ok();
}

TEST(Products, AcceptOrExplainEveryTripleOfTypes) {
  int accepted = 0;
  for (DType lhs : getAllTypes())
    for (DType rhs : getAllTypes())
      for (DType sum : getAllTypes()) {
        Builder b("product");
        b.mma(b.full({16, 32}, 1, lhs), b.full({32, 8}, 1, rhs),
              b.full({16, 8}, 1, sum));
        accepted += isAccepted(b);
      }
  // f16 twice; bf16, tf32, f32, f64, i8 and i4; 5 x 5 narrow floats twice.
  EXPECT_EQ(accepted, 2 + 6 + 50);
}

TEST(Products, AcceptOrExplainEveryScaledFormat) {
  struct Side {
    DType elements;
    std::optional<DType> scales;
  };
  auto tryProduct = [](Side lhs, Side rhs, DType sum) {
    Builder b("scaled");
    auto makeScales = [&](Side side, bool isLeft) -> std::optional<Value> {
      if (!side.scales)
        return std::nullopt;
      int blocks = side.scales == F32 ? 1 : side.scales == E4M3 ? 8 : 4;
      return b.full(isLeft ? Shape{16, blocks} : Shape{blocks, 8}, 1,
                    side.scales);
    };
    b.mmaScaled(b.full({16, 128}, 1, lhs.elements), makeScales(lhs, true),
                b.full({128, 8}, 1, rhs.elements), makeScales(rhs, false),
                b.full({16, 8}, 1, sum));
    return isAccepted(b);
  };

  const Side usual{E4M3, E8M0};
  int left = 0, right = 0, sums = 0;
  for (DType type : getAllTypes()) {
    std::vector<Side> sides = {{type}};
    for (DType scales : getAllTypes())
      sides.push_back({type, scales});
    for (Side side : sides) {
      left += tryProduct(side, usual, F32);
      right += tryProduct(usual, side, F32);
    }
    sums += tryProduct(usual, usual, type);
  }
  // Five by e8m0, one by e4m3, two by f32, and two without scales.
  EXPECT_EQ(left, 10);
  EXPECT_EQ(right, 10);
  EXPECT_EQ(sums, 1);
}

TEST(Products, FuseASumOnlyIfNothingElseUsesTheProduct) {
  for (bool isShared : {false, true}) {
    Builder b("fuse");
    Value x = b.load(b.view("x", F32, 2), {0, 0}, {8, 8});
    Value product = b.mma(x, x);
    b.print("{} {}", {x * 2 + product, isShared ? product : x});
    EXPECT_EQ(getText(b).find("arith.addf") != std::string::npos, isShared);
  }
}

TEST(Products, GetTheScheduleOfTheGemmInText) {
  Builder b("gemm");
  ViewOptions rows{.facts = {16, 1, {8, 1}, {1, 8}, /*disjoint=*/true}};
  Value x = b.view("a", BF16, 2, rows), y = b.view("b", BF16, 2, rows);
  Value z = b.view("c", BF16, 2, rows);
  Value bm = b.constant("BM", {128, 64}), bn = b.constant("BN", {256, 128, 64});
  Value bk = b.constant("BK", {64});
  b.grid({ceilDivide(z.extent(0), bm), ceilDivide(z.extent(1), bn)});
  Value row = b.blockId(0) * bm, col = b.blockId(1) * bn;
  Values sums =
      b.forRange(0, x.extent(1), bk, {b.full({bm, bn}, 0.0)},
                 [&](const Value &k, const Value &sum) {
                   Value left = b.load(x, {row, k}, {bm, bk});
                   return sum + b.mma(left, b.load(y, {k, col}, {bk, bn}));
                 });
  b.store(z, {row, col}, sums[0].to(BF16));

  auto compile = [](const Result<Program> &program, Format format) {
    if (!program.ok())
      return program.status().message();
    Result<Compilation> code =
        program->getKernel({}, {.target = "sm_90a"})->compile(format);
    return code.ok() ? code->text : code.status().message();
  };
  Result<Program> written = Program::parseFile(TILEJIT_EXAMPLES "/gemm.mlir");
  // The example has more candidates, which come before the grid in a record.
  auto describeLaunch = [&](const Result<Program> &program) {
    std::string record = compile(program, Format::LaunchRecord);
    return record.substr(record.find("\"grid\""));
  };
  EXPECT_EQ(describeLaunch(b.build()), describeLaunch(written));
  std::string ptx = compile(b.build(), Format::PTX);
  EXPECT_THAT(ptx, HasSubstr("wgmma.mma_async.sync.aligned.m64n256k16"));
  EXPECT_THAT(ptx, HasSubstr("cp.async.bulk.tensor"));
}

} // namespace tilejit::lang::test
