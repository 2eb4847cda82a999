//===- Print.cpp - The text of tile.print ---------------------------------===//

#include "Print.h"

#include "llvm/ADT/StringExtras.h"

#include <clocale>
#include <cstdio>

namespace mlir::tile::interpreter {

/// C's formatting, whatever the process's locale.
template <typename Number>
static std::string formatAsC(const Twine &conversion, Number number) {
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string format = ("%" + conversion).str();
  locale_t previous = uselocale(plain);
  std::string text(std::snprintf(nullptr, 0, format.c_str(), number), '\0');
  std::ignore =
      std::snprintf(text.data(), text.size() + 1, format.c_str(), number);
  uselocale(previous);
  return text;
}

static std::string formatNumber(Word word, Type type, StringRef conversion) {
  if (isa<FloatType>(type))
    return formatAsC(conversion.empty() ? "g" : conversion, toDouble(word));
  if (conversion.empty())
    conversion = "d";
  bool isSigned =
      StringRef("di").contains(conversion.back()) && !type.isInteger(1);
  return formatAsC(conversion.drop_back() + "ll" + conversion.take_back(),
                   isSigned ? word
                            : static_cast<Word>(Format(type).toBits(word)));
}

static std::string formatTile(ArrayRef<Word> words, ArrayRef<int64_t> shape,
                              Type element, StringRef conversion) {
  size_t step = shape.empty() ? 1 : words.size() / shape.front();
  SmallVector<std::string> parts;
  for (; !words.empty(); words = words.drop_front(step))
    parts.push_back(shape.size() > 1
                        ? formatTile(words.take_front(step), shape.drop_front(),
                                     element, conversion)
                        : formatNumber(words.front(), element, conversion));
  return "[" + llvm::join(parts, ", ") + "]";
}

std::string formatLine(PrintOp op, ArrayRef<ArrayRef<Word>> values) {
  SmallVector<std::string> literals = op.getLiterals();
  std::string line;
  for (auto [literal, conversion, words, type] :
       llvm::zip(literals, op.getConversions(), values, op.getOperandTypes())) {
    auto tile = dyn_cast<RankedTensorType>(type);
    line += literal + (tile ? formatTile(words, tile.getShape(),
                                         tile.getElementType(), conversion)
                            : formatNumber(words.front(), type, conversion));
  }
  return line + literals.back() + (op.getNoNewline() ? "" : "\n");
}

} // namespace mlir::tile::interpreter
