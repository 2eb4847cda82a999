//===- CoverageTest.cpp - The builder reaches the whole language ----------===//

#include "Helpers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/StringSet.h"

namespace tilejit::lang::test {

static void addElementwise(Builder &b) {
  Value truths = b.iota({4}) < 2;
  auto add = [&](Op op, size_t count, DType type, std::string_view spelling) {
    if (spelling.empty())
      return;
    Operands operands(Values(count, b.full({4}, 1, type)));
    if (op == Op::Where)
      operands[0] = truths;
    b.apply(op, operands);
  };
#define TILEJIT_ADD(Name, function, count, forSigned, forUnsigned, forFloat)   \
  add(Op::Name, count, I32, forSigned);                                        \
  add(Op::Name, count, asUnsigned(I32), forUnsigned);                          \
  add(Op::Name, count, F32, forFloat);
  TILEJIT_ELEMENTWISE(TILEJIT_ADD)
#undef TILEJIT_ADD

  const std::vector<DType> types = {I8, asUnsigned(I8), I32, Index, F16, F32};
  for (DType from : types)
    for (DType to : types)
      b.full({4}, 1, from).to(to);
  b.full({4}, 1, F32).bitcast(I32);
}

static void addMemory(Builder &b) {
  Value n = b.constant("N", {8});
  Value view =
      b.makeView(b.pointer("p", I32), {b.assume(b.scalar("n", Index), 8)}, {1});
  b.grid({view.extent(0), b.view("v", F32, 1).extent(0)});
  Value tile = b.load(view, {b.blockId(0) * n + b.blockCount(0)}, {n});
  b.pointerAt(n, F32);
  b.store(b.workspace(I32, {8}), {0}, tile);
  b.scatter(view, {tile}, b.gather(view, {tile}));
  b.compareAndSwap(view, {tile}, 0, b.atomic(Atomic::Add, view, {tile}, 1));
  b.print("{}", {tile});
  b.require(tile > 0, "positive");
}

static void addTiles(Builder &b) {
  Value square = b.full({32, 32}, b.iota({32}).to(F16));
  Value row = b.reshape(b.slice(b.transpose(square), {0, 0}, {1, 32}), {32});
  b.insert(b.concat({row, row}, 0), {0}, b.scan(Op::Add, row, 0));
  b.reduce(Op::Add, row, 0);
  b.inlinePtx("abs.f16 $0, $1;", {row}, {F16});
  Value narrow = b.unpack(b.pack(square.to(E2M1), 1), E2M1, 1);
  b.mmaScaled(narrow, b.full({32, 1}, 1, E8M0), square, {},
              b.mma(square, square));

  b.forRange(0, 4, 1, {}, [&](const Value &i) {
    b.ifElse(i > 1, [&] { b.print("late"); });
    b.whileLoop(
        {i}, [](const Value &j) { return j > 0; },
        [](const Value &j) { return j - 1; });
  });
}

/// What the compiler says of an operation that has only a name.
static std::string judge(mlir::MLIRContext &context, mlir::OperationName name) {
  std::string message;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &error) { message = error.str(); });
  mlir::OpBuilder ir(&context);
  mlir::OwningOpRef<mlir::tile::KernelOp> kernel = mlir::tile::KernelOp::create(
      ir, ir.getUnknownLoc(), "bare", mlir::TypeRange());
  ir.setInsertionPointToEnd(kernel->getBody());
  ir.create(mlir::OperationState(ir.getUnknownLoc(), name));
  (void)mlir::tile::verifySupported(*kernel);
  return message;
}

TEST(Coverage, BuildsEveryOperationOfTheLanguage) {
  Builder b("everything");
  addElementwise(b);
  addMemory(b);
  addTiles(b);
  ASSERT_EQ(getError(b), "");

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.loadDialect<mlir::arith::ArithDialect, mlir::math::MathDialect,
                      mlir::scf::SCFDialect, mlir::tile::TileDialect>();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(getText(b), &context);
  ASSERT_TRUE(module);
  llvm::StringSet<> built;
  module->walk(
      [&](mlir::Operation *op) { built.insert(op->getName().getStringRef()); });

  for (mlir::RegisteredOperationName name : context.getRegisteredOperations())
    if (!built.contains(name.getStringRef()))
      EXPECT_THAT(judge(context, name),
                  HasSubstr("is not part of the tile language"))
          << "the builder cannot make " << name.getStringRef().str();
}

} // namespace tilejit::lang::test
