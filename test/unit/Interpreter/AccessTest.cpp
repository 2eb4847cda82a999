//===- AccessTest.cpp - Pointers, indexed accesses, atomics and output ----===//

#include "Fixture.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;
using testing::ElementsAre;

namespace {

using Ints = std::vector<int32_t>;

template <typename T>
HostPointer pointerTo(std::vector<T> &data) {
  return {data.data(), data.size() * sizeof(T)};
}

class PointerTest : public InterpreterTest {
protected:
  /// Runs `access` on a view `%v` of `data`. It may use the tile `%places`,
  /// which holds 0 to 3, and gives the tile `%t`.
  std::string use(StringRef access, int64_t offset, int64_t extent,
                  int64_t stride, bool isSized = true) {
    std::string text = formatv(R"(!V = !tile.view<?xi32>
      !T = tensor<4xi32>
      tile.kernel @f(%p: !tile.ptr<i32>, %o: index, %n: index, %s: index, %out: !V) {{
        %v = tile.make_view %p offset %o extents [%n] strides [%s] : !V
        %zero = arith.constant 0 : index
        %places = tile.iota 0 : !T
        {0}
        tile.store %t, %out[%zero] : !T -> !V
      })",
                               access);
    HostPointer pointer = isSized ? pointerTo(data) : HostPointer{&data[2]};
    return run(parse(text), {pointer, integer(offset), integer(extent),
                             integer(stride), viewOf(output)});
  }

  static constexpr StringLiteral load = "%t = tile.load %v[%zero] : !V -> !T";
  Ints data = {1, 2, 3, 4, 5, 6};
  Ints output = Ints(4);
};

TEST_F(PointerTest, AMadeViewHasItsOffsetExtentAndStride) {
  EXPECT_EQ(use(load, 5, 3, -2), "");
  EXPECT_THAT(output, ElementsAre(6, 4, 2, 0));
}

TEST_F(PointerTest, WithoutASizeAViewMayStartBeforeThePointer) {
  EXPECT_EQ(use(load, -2, 4, 1, /*isSized=*/false), "");
  EXPECT_THAT(output, ElementsAre(1, 2, 3, 4));
}

TEST_F(PointerTest, OnlyAccessesMustKeepToTheBuffer) {
  EXPECT_EQ(use(load, 2, 1000, 1), "");
  EXPECT_THAT(output, ElementsAre(3, 4, 5, 6));
}

TEST_F(PointerTest, EveryKindOfAccessOutsideTheBufferIsReported) {
  auto stray = [](int64_t element) {
    return formatv("line 7: access to element {0} of a buffer of 6 elements; "
                   "check the view's offset, extents and strides",
                   element)
        .str();
  };
  StringRef store = R"(tile.store %places, %v[%zero] : !T -> !V
      %t = tile.iota 0 : !T)";
  StringRef gather = "%t = tile.gather %v[%places] : !V[!T] -> !T";
  StringRef scatter = R"(tile.scatter %places, %v[%places] : !T -> !V[!T]
      %t = tile.iota 0 : !T)";
  StringRef rmw = R"(%t = tile.atomic_rmw or relaxed block %places, %v[%places]
      : !T -> !V[!T])";
  StringRef cas = R"(%t = tile.atomic_cas relaxed block %places, %places,
      %v[%places] : !T -> !V[!T])";
  for (StringRef access : {StringRef(load), store, gather, scatter, rmw, cas}) {
    EXPECT_EQ(use(access, 3, 4, 1), stray(6));
    EXPECT_EQ(use(access, -1, 4, 1), stray(-1));
    EXPECT_EQ(use(access, 0, 4, INT64_MAX), stray(INT64_MAX));
  }
}

TEST_F(PointerTest, ANegativeExtentIsReported) {
  EXPECT_EQ(use(load, 0, -1, 1),
            "line 4: the view has the negative extent -1 along axis 0");
}

TEST_F(PointerTest, ArgumentsMustBeOfTheirParametersKind) {
  KernelOp kernel = parse("tile.kernel @f(%p: !tile.ptr<i32>, %n: i32) {}");
  EXPECT_EQ(run(kernel, {integer(0), integer(0)}),
            "line 1: argument p must be a pointer");
  EXPECT_EQ(run(kernel, {pointerTo(data), pointerTo(data)}),
            "line 1: argument n must be a scalar");
}

TEST_F(PointerTest, AViewOfRankZeroIsOneElement) {
  EXPECT_EQ(use(R"(
      %w = tile.make_view %p offset %o extents [] strides [] : !tile.view<i32>
      %one = tile.load %w[] : !tile.view<i32> -> tensor<i32>
      tile.store %one, %v[%s] : tensor<i32> -> !V
      %t = tile.gather %w[] : !tile.view<i32> -> !T)",
                4, 2, 1),
            "");
  EXPECT_THAT(output, ElementsAre(5, 5, 5, 5));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4, 5, 5));
}

class AccessTest : public InterpreterTest {
protected:
  /// Applies an atomic to `memory`, and gives the old values.
  template <typename T>
  std::vector<T> atomic(StringRef head, StringRef type, std::vector<T> &memory,
                        Ints places, std::vector<T> values,
                        std::vector<T> expected = {}) {
    std::string text = formatv(R"(
      !V = !tile.view<?x{1}>
      !T = tensor<{2}x{1}>
      !Places = tensor<{2}xi32>
      tile.kernel @f(%m: !V, %p: !tile.view<?xi32>, %v: !V, %e: !V) {{
        %zero = arith.constant 0 : index
        %places = tile.load %p[%zero] : !tile.view<?xi32> -> !Places
        %values = tile.load %v[%zero] : !V -> !T
        %expected = tile.load %e[%zero] : !V -> !T
        %old = {0} %values, %m[%places] : !T -> !V[!Places]
        tile.store %old, %v[%zero] : !T -> !V
      })",
                               head, type, values.size());
    EXPECT_EQ(run(parse(text), {viewOf(memory), viewOf(places), viewOf(values),
                                viewOf(expected)}),
              "");
    return values;
  }

  /// Runs `body` in a kernel of that many blocks, and gives what it printed.
  std::string print(StringRef body, int64_t blocks = 1) {
    std::string output;
    KernelOp kernel = parse(("tile.kernel @f() {" + body + "}").str());
    EXPECT_TRUE(kernel &&
                succeeded(interpret(kernel, {}, GridSize{blocks, 1, 1},
                                    [&](StringRef line) { output += line; })))
        << errors;
    return output;
  }
};

TEST_F(AccessTest, GatherAndScatterSkipWhatIsMaskedOrOutside) {
  KernelOp kernel = parse(R"(
    !M = !tile.view<?x?xi32>
    !T = tensor<6xi32>
    !Rows = tensor<6xi8>
    !Mask = tensor<6xi1>
    tile.kernel @f(%x: !M, %y: !M, %r: !tile.view<?xi8>, %c: !tile.view<?xi32>,
                   %m: !tile.view<?xi1>) {
      %zero = arith.constant 0 : index
      %rows = tile.load %r[%zero] : !tile.view<?xi8> -> !Rows
      %columns = tile.load %c[%zero] : !tile.view<?xi32> -> !T
      %mask = tile.load %m[%zero] : !tile.view<?xi1> -> !Mask
      %other = tile.iota 0 : !T
      %t = tile.gather %x[%rows, %columns] mask(%mask : !Mask) other(%other : !T)
          : !M[!Rows, !T] -> !T
      tile.scatter %t, %y[%rows, %columns] mask(%mask : !Mask) : !T -> !M[!Rows, !T]
      tile.store %t, %c[%zero] : !T -> !tile.view<?xi32>
    })");
  Ints x = {10, 20, 30, 40, 50, 60};
  Ints y(6, -1);
  std::vector<int8_t> rows = {1, 0, -1, 0, 1, 2};
  Ints columns = {2, 1, 2, 3, 0, 0};
  std::vector<int8_t> mask = {1, 1, 1, 1, 0, 1};
  HostView columnMajor = {y.data(), {2, 3}, {1, 2}};
  EXPECT_EQ(run(kernel, {viewOf(x, {2, 3}), columnMajor, viewOf(rows),
                         viewOf(columns), viewOf(mask)}),
            "");
  EXPECT_THAT(columns, ElementsAre(60, 20, 2, 3, 4, 5));
  EXPECT_THAT(y, ElementsAre(-1, -1, 20, -1, -1, 60));
}

TEST_F(AccessTest, EachKindOfAtomicCombinesItsOwnWay) {
  for (auto [kind, result] :
       std::initializer_list<std::pair<StringRef, int>>{{"add", 6},
                                                        {"min", -6},
                                                        {"max", 12},
                                                        {"umin", 12},
                                                        {"umax", -6},
                                                        {"and", 8},
                                                        {"or", -2},
                                                        {"xor", -10},
                                                        {"exchange", -6}}) {
    std::string head = formatv("tile.atomic_rmw {0} acq_rel system", kind);
    Ints narrow = {12};
    std::vector<int64_t> wide = {12};
    EXPECT_THAT(atomic(head, "i32", narrow, {0}, {-6}), ElementsAre(12));
    EXPECT_THAT(atomic(head, "i64", wide, {0}, {-6}), ElementsAre(12));
    EXPECT_EQ(narrow[0], result) << head;
    EXPECT_EQ(wide[0], result) << head;
  }
}

TEST_F(AccessTest, AtomicsActOnceForEachDuplicateAndGiveZeroOutside) {
  Ints counts = {100, INT32_MAX};
  EXPECT_THAT(atomic("tile.atomic_rmw add relaxed device", "i32", counts,
                     {0, 2, 0, 1, -1}, {1, 2, 4, 1, 16}),
              ElementsAre(100, 0, 101, INT32_MAX, 0));
  EXPECT_THAT(counts, ElementsAre(105, INT32_MIN));
}

TEST_F(AccessTest, AtomicSumsRoundAtEachStep) {
  // In f16, 2048 + 1 is a tie that rounds back to 2048; 1 + 1 is exact.
  std::vector<uint16_t> sums = {0x6800, 0x3C00};
  atomic("tile.atomic_rmw add relaxed device", "f16", sums, {0, 0, 1},
         {0x3C00, 0x3C00, 0x3C00});
  EXPECT_THAT(sums, ElementsAre(0x6800, 0x4000));
}

TEST_F(AccessTest, CompareAndSwapComparesBits) {
  constexpr uint32_t minusZero = 0x80000000;
  constexpr uint32_t nan = 0x7F800001;
  std::vector<uint32_t> memory = {minusZero, nan, nan};
  EXPECT_THAT(atomic("tile.atomic_cas acquire block %expected,", "f32", memory,
                     {0, 1, 2}, {7, 7, 7}, {0, nan, 0x7FC00001}),
              ElementsAre(minusZero, nan, nan));
  EXPECT_THAT(memory, ElementsAre(minusZero, 7, nan));
}

TEST_F(AccessTest, TF32InMemoryIsAnF32WithoutItsLowBits) {
  std::vector<uint32_t> memory = {0x3F803FFF, 0xFF801FFF, 0x7FC00001, 0};
  EXPECT_EQ(run(parse(R"(
    tile.kernel @f(%x: !tile.view<?xtf32>) {
      %before = arith.constant -1 : index
      %zero = arith.constant 0 : index
      %t = tile.load %x[%before] fill(-2.5 : tf32) : !tile.view<?xtf32> -> tensor<4xtf32>
      tile.store %t, %x[%zero] : tensor<4xtf32> -> !tile.view<?xtf32>
    })"),
                {viewOf(memory)}),
            "");
  EXPECT_THAT(memory, ElementsAre(std::bit_cast<uint32_t>(-2.5F), 0x3F802000,
                                  0xFF800000, 0x7FC00000));
}

TEST_F(AccessTest, WorkspacesArePrivateToTheirBlockAndToEachOther) {
  EXPECT_EQ(print(R"(
      %a = tile.workspace : !tile.view<2x2xi32, strides = [2, 1]>
      %b = tile.workspace : !tile.view<2x2xi32, strides = [2, 1]>
      %zero = arith.constant 0 : index
      %id = tile.block_id 0
      %row = tile.iota 0 : tensor<2xi32>
      tile.store %row, %a[%id, %zero] : tensor<2xi32> -> !tile.view<2x2xi32, strides = [2, 1]>
      %t = tile.load %a[%zero, %zero] : !tile.view<2x2xi32, strides = [2, 1]> -> tensor<2x2xi32>
      %u = tile.load %b[%id, %zero] : !tile.view<2x2xi32, strides = [2, 1]> -> tensor<2xi32>
      tile.print "{} {}", %t, %u : tensor<2x2xi32>, tensor<2xi32>)",
                  2),
            "[[0, 1], [-1, -1]] [-1, -1]\n[[-1, -1], [0, 1]] [-1, -1]\n");
}

TEST_F(AccessTest, PrintWritesNumbersAsCDoes) {
  EXPECT_EQ(print(R"(
      %a = arith.constant true
      %b = arith.constant 255 : i8
      %c = arith.constant 0.1 : f16
      %d = arith.constant -1234567.0 : f64
      %e = arith.constant dense<0xFF800000> : tensor<f32>
      tile.print "{} {} {} {} {}", %a, %b, %c, %d, %e : i1, i8, f16, f64, tensor<f32>)"),
            "1 -1 0.0999756 -1.23457e+06 [-inf]\n");
}

TEST_F(AccessTest, PrintKeepsItsTextLiteral) {
  EXPECT_EQ(print(R"(
      %id = tile.block_id 0
      tile.print "%s 100% {{{}}} \"é\"\n", %id : index)",
                  2),
            "%s 100% {0} \"é\"\n\n%s 100% {1} \"é\"\n\n");
}

TEST_F(AccessTest, PrintGoesToTheStandardOutputByDefault) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(run(parse(R"(tile.kernel @f() { tile.print "hello" })"), {}), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "hello\n");
}

TEST_F(AccessTest, AFalseAssertionStopsTheLaunch) {
  KernelOp kernel =
      parse(R"(tile.kernel @f(%limit: index, %x: !tile.view<?xi1>) {
      %id = tile.block_id 0
      %ids = tile.splat %id : tensor<3xindex>
      %steps = tile.iota 0 : tensor<3xindex>
      %sums = arith.addi %ids, %steps : tensor<3xindex>
      %limits = tile.splat %limit : tensor<3xindex>
      %below = arith.cmpi slt, %sums, %limits : tensor<3xindex>
      tile.assert %below, "too large" : tensor<3xi1>
      tile.store %below, %x[%id] : tensor<3xi1> -> !tile.view<?xi1>
    })");
  std::vector<int8_t> written(5);
  EXPECT_EQ(
      run(kernel, {integer(3), viewOf(written)}, GridSize{3, 1, 1}),
      "line 8: assertion failed in block (1, 0, 0) at element 2: too large");
  EXPECT_THAT(written, ElementsAre(1, 1, 1, 0, 0));
  EXPECT_EQ(run(kernel, {integer(5), viewOf(written)}, GridSize{3, 1, 1}), "");
}

} // namespace
