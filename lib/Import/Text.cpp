//===- Text.cpp - Printing and assertions ---------------------------------===//

#include "Translator.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilejit;
using namespace tilejit::tile_ir;

/// `value` in a type that `tile.print` takes, and cut to the `length` of its
/// conversion.
static Value getPrintable(Translator &to, Value value, StringRef length) {
  Type element = getElementTypeOrSelf(value);
  if (isa<FloatType>(element))
    return element.isF64() ? value : convertFloat(to, value, to.getF32Type());
  if (element.isInteger(4))
    return to.convert<arith::ExtSIOp>(value, to.getI8Type());
  unsigned width = length == "hh" ? 8 : 16;
  if (length.starts_with('h') && element.getIntOrFloatBitWidth() > width)
    return to.convert<arith::TruncIOp>(value, to.getIntegerType(width));
  return value;
}

static StringRef takeRun(StringRef &text, StringRef characters) {
  StringRef run = text.take_front(text.find_first_not_of(characters));
  text = text.drop_front(run.size());
  return run;
}

/// The format is C's.
static void print(Translator &to, const StoredOp &op) {
  StringRef rest = op.bytes;
  bool endsLine = rest.consume_back("\n");
  ArrayRef<ValueId> arguments = op.operands[0];
  std::string format;
  SmallVector<Value> values;
  while (!rest.empty()) {
    if (rest.consume_front("%%")) {
      format += '%';
    } else if (rest.consume_front("%")) {
      StringRef options = takeRun(rest, "0123456789 #+-.");
      StringRef length = takeRun(rest, "hl");
      to.expect(!rest.empty() && llvm::isAlpha(rest.front()) &&
                    !arguments.empty(),
                "a letter and a value for each conversion");
      values.push_back(
          getPrintable(to, to.getNumbers(arguments.consume_front()), length));
      format += ("{:" + options + rest.take_front() + "}").str();
      rest = rest.drop_front();
    } else {
      format.append(StringRef("{}").contains(rest.front()) ? 2 : 1,
                    rest.front());
      rest = rest.drop_front();
    }
  }
  to.expect(arguments.empty(), "a conversion for each value");
  tile::PrintOp::create(to, format, values, !endsLine);
}

void tile_ir::addTextRules(Rules &rules) {
  rules["print"] = print;
  rules["assert"] = [](Translator &to, const StoredOp &op) {
    tile::AssertOp::create(to, to.getOperand(op, 0), StringRef(op.bytes));
  };
}
