//===- ExpandPrints.cpp - Prints a tile element by element ----------------===//

#include "Window.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/Tile/Transforms/Split/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDPRINTSPASS
#include "tile/Dialect/Tile/Transforms/Split/TileSplitPasses.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::split;

/// Prints text that the next print continues.
static void printPiece(OpBuilder &builder, Location loc, StringRef format,
                       ValueRange values = {}) {
  PrintOp::create(builder, loc, format, values, /*no_newline=*/true)
      ->setAttr(continuedPrintAttrName, builder.getUnitAttr());
}

/// Prints the part of `tile` that lies at `window` along the first axes,
/// without its outermost brackets.
static void printElements(OpBuilder &builder, Location loc, Value tile,
                          StringRef field, const Window &window = {}) {
  ArrayRef<int64_t> rest =
      getTileType(tile).getShape().drop_front(window.size());
  if (rest.empty()) {
    Value element =
        builder.createOrFold<SliceOp>(loc, getChunkType(tile, window), tile,
                                      getOffsets(builder, loc, window));
    element = ItemOp::create(builder, loc, getElementTypeOrSelf(tile), element);
    return printPiece(builder, loc, field, element);
  }
  Value zero = createIndex(builder, loc, 0);
  forEachWindow(builder, loc, rest.front(), 1, [&](const Window &next) {
    Value follows =
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne,
                              getOffsets(builder, loc, next)[0], zero);
    OpBuilder separator =
        scf::IfOp::create(builder, loc, follows, /*withElseRegion=*/false)
            .getThenBodyBuilder();
    printPiece(separator, loc, ", ");
    Window inner = window;
    inner.push_back(next.front());
    if (rest.size() > 1)
      printPiece(builder, loc, "[");
    printElements(builder, loc, tile, field, inner);
    if (rest.size() > 1)
      printPiece(builder, loc, "]");
  });
}

static void appendLiteral(std::string &format, StringRef literal) {
  for (char letter : literal)
    format.append(letter == '{' || letter == '}' ? 2 : 1, letter);
}

static void expand(PrintOp print) {
  OpBuilder builder(print);
  Location loc = print.getLoc();
  SmallVector<std::string> literals = print.getLiterals();
  std::string format;
  Values scalars;
  for (auto [literal, conversion, value] :
       llvm::zip(literals, print.getConversions(), print.getValues())) {
    appendLiteral(format, literal);
    std::string field = conversion.empty() ? "{}" : "{:" + conversion + "}";
    if (!isa<RankedTensorType>(value.getType())) {
      format += field;
      scalars.push_back(value);
      continue;
    }
    printPiece(builder, loc, format + "[", scalars);
    printElements(builder, loc, value, field);
    format = "]";
    scalars.clear();
  }
  appendLiteral(format, literals.back());
  PrintOp::create(builder, loc, format, scalars, print.getNoNewline());
  print.erase();
}

void tile::expandPrints(KernelOp kernel) {
  kernel.walk([](PrintOp print) {
    if (llvm::any_of(print.getOperandTypes(), llvm::IsaPred<RankedTensorType>))
      expand(print);
  });
}

namespace {
struct ExpandPrintsPass : tile::impl::ExpandPrintsPassBase<ExpandPrintsPass> {
  void runOnOperation() override {
    if (failed(verifySupported(getOperation())))
      return signalPassFailure();
    expandPrints(getOperation());
  }
};
} // namespace
