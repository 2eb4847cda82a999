//===- RunTest.cpp - What built kernels compute ---------------------------===//

#include "Helpers.h"

#include <cmath>

namespace tilejit::lang::test {

using Built = OnDevice;
INSTANTIATE_TEST_SUITE_P(Devices, Built,
                         testing::Values(Device::Interpreter,
                                         Device::Simulator));

TEST_P(Built, DividesAsCppOrAsPythonDoes) {
  Value x = b.iota({4}, 0, I32) * 5 - 7, y = b.scalar("y", I32);
  b.print("{} {} {} {} {}",
          {x / y, x % y, floorDivide(x, y), mod(x, y), mod(x, 4)});
  EXPECT_EQ(run({-3}), "[2, 0, -1, -2] [-1, -2, 0, 2] [2, 0, -1, -3] "
                       "[-1, -2, 0, -1] [1, 2, 3, 0]\n");
}

TEST_P(Built, ChoosesOperationsByTheSign) {
  Value bits = b.scalar("bits", I8), number = bits.to(asUnsigned(I8));
  for (const Value &x : {bits, number})
    b.print("{} {} {} {} {} {}", {x, x >> 1, x / 3, x < 1, x.to(F32), ~x});
  EXPECT_EQ(run({-8}), "-8 -4 -2 1 -8 7\n248 124 82 0 248 7\n");
}

TEST_P(Built, AssignsWithOperators) {
  Value x = b.scalar("x", I32);
  ((((x += 9) -= 2) *= 6) /= 4) %= 100;
  ((((x <<= 3) >>= 1) |= 3) &= 62) ^= 1;
  b.print("{} {}", {x, -x});
  EXPECT_EQ(run({1}), "51 -51\n");
}

TEST_P(Built, LoopsWithAStepOfEitherSign) {
  Value start = b.scalar("start", I32), stop = b.scalar("stop", Index);
  Value step = b.scalar("step", Index);
  for (const Operand &by : Operands{step, 3, -3}) {
    auto [count, digits] =
        b.forRange(start, stop, by, {0, 0},
                   [](const Value &i, const Value &n, const Value &sofar) {
                     return Operands{n + 1, sofar * 10 + i};
                   })
            .first<2>();
    b.print("{}:{} ", {count, digits}, {.newline = false});
  }
  EXPECT_EQ(run({1, 8, 2}), "4:1357 3:147 0:0 ");
  EXPECT_EQ(run({9, 3, -2}), "3:975 0:0 2:96 ");
  EXPECT_THAT(run({1, 8, 0}), HasSubstr("the step of a loop must not be zero"));
}

TEST_P(Built, CarriesValuesThroughWhileAndIf) {
  Values end = b.whileLoop(
      {b.scalar("n", I32), 0}, [](const Values &all) { return all[0] != 1; },
      [&](const Value &n, const Value &steps) {
        Values next = b.ifElse(
            n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; });
        return Operands{next[0], steps + 1};
      });
  b.print("{}", {end[1]});
  EXPECT_EQ(run({27}), "111\n");
}

TEST_P(Built, DividesOnlyOnTheBranchThatIsTaken) {
  Value y = b.scalar("y", I32);
  b.print(
      "{}",
      b.ifElse(y != 0, [&] { return floorDivide(12, y); }, [] { return -1; }));
  EXPECT_EQ(run({0}), "-1\n");
  EXPECT_EQ(run({5}), "2\n");
}

TEST_P(Built, ReducesAndScansWithACombinerThatBranches) {
  std::vector<float> data = {1, 7, 3, 7, -2};
  Value x = b.load(b.view("x", F32, 1), {0}, {5});
  Values best = b.reduce(
      {x, b.iota({5})}, 0, {-INFINITY, INT64_MAX}, [&](const Values &all) {
        auto [left, leftAt, right, rightAt] = all.first<4>();
        return b.ifElse((left > right) | ((left == right) & (leftAt < rightAt)),
                        [&] { return Operands{left, leftAt}; },
                        [&] { return Operands{right, rightAt}; });
      });
  Values running =
      b.scan({x}, 0, {-INFINITY},
             [](const Value &p, const Value &q) { return maximum(p, q); },
             {.reverse = true});
  b.print("{} at {}; {} {}",
          {best[0], best[1], running[0], b.scan(Op::Add, x, -1)});
  EXPECT_EQ(run({viewOf(data, F32)}),
            "7 at 1; [7, 7, 7, 7, -2] [1, 8, 11, 18, 16]\n");
}

TEST_P(Built, ReducesWithTheIdentityOfEachOperation) {
  Value x = b.iota({3}, 0, I8) - 4, u = x.to(asUnsigned(I8)), f = x.to(F32);
  for (const Value &tile : {x, u, f})
    for (Op op : {Op::Multiply, Op::Minimum, Op::MaxNumber})
      b.print("{} ", {b.reduce(op, tile, 0)}, {.newline = false});
  for (Op op : {Op::BitAnd, Op::BitOr, Op::BitXor})
    b.print("{} ", {b.reduce(op, u, 0)}, {.newline = false});
  EXPECT_EQ(run(), "-24 -4 -2 232 252 254 -24 -4 -2 252 255 255 ");
}

TEST_P(Built, GathersScattersAndCountsThroughAMadeView) {
  std::vector<int32_t> data = {9, 10, 20, 30, 0, 0};
  Value view = b.makeView(b.pointer("p", I32), {5}, {1}, 1), at = b.iota({4});
  b.print("{}", {b.gather(view, {3 - at}, {.mask = at > 0, .other = -1})});
  b.scatter(view, {at}, 5, {.mask = at == 1});
  b.atomic(Atomic::Add, view, {3}, b.iota({4}, 0, I32));
  b.print("{}", {b.compareAndSwap(view, {4}, 0, 8, {.order = Order::AcqRel})});
  EXPECT_EQ(run({viewOf(data, I32)}), "[-1, 30, 20, 10]\n0\n");
  EXPECT_THAT(data, ElementsAre(9, 10, 5, 30, 6, 8));
}

TEST_P(Built, TakesUnsignedIndicesAndAtomicsAsUnsigned) {
  std::vector<uint32_t> data(256, 1);
  Value view = b.view("x", asUnsigned(I32), 1);
  b.atomic(Atomic::Max, view, {b.full({}, 200, asUnsigned(I8))}, 0xF0000000U);
  EXPECT_EQ(run({viewOf(data, I32)}), "");
  EXPECT_EQ(data[200], 0xF0000000U);
}

TEST_P(Built, RearrangesTilesWithNamedExtents) {
  Value n = b.constant("N", {2});
  Value x = b.transpose(b.reshape(b.iota({2 * n}), {2, n}));
  Value column = b.slice(x, {0, 1}, {n, 1});
  b.print("{}", {b.insert(b.concat({x, column}, -1), {0, 0}, -column)});
  EXPECT_EQ(run({}, {{"N", 3}}), "[[-3, 3, 3], [-4, 4, 4], [-5, 5, 5]]\n");
}

TEST_P(Built, AppliesInlinePtxOrItsReference) {
  Values sums = b.inlinePtx(
      "add.s32 $0, $1, $2;", {b.iota({3}, 0, I32), b.scalar("y", I32)}, {I32},
      [](const Value &x, const Value &y) { return x + y; });
  b.print("{}", sums);
  EXPECT_EQ(run({10}), "[10, 11, 12]\n");
}

TEST_P(Built, NamesTheLineOfAFailedRequirement) {
  b.require(b.iota({4}) < b.scalar("n", Index), "too few");
  constexpr int line = __LINE__ - 1;
  EXPECT_THAT(run({3}), HasSubstr(placeOf(line)));
  EXPECT_EQ(run({4}), "");
}

} // namespace tilejit::lang::test
