//===- TextOps.cpp - Operations that hold a user's text -------------------===//

#include "Checks.h"

#include "mlir/IR/Builders.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// PrintOp and AssertOp
//===----------------------------------------------------------------------===//

namespace {
/// A format, cut at each `{}` and `{:...}`.
struct Pieces {
  explicit Pieces(StringRef format);

  SmallVector<std::string> literals = {""}, conversions;
  std::optional<size_t> loneBrace;
};
} // namespace

Pieces::Pieces(StringRef format) {
  for (StringRef rest = format; !rest.empty();) {
    char first = rest.front();
    if (rest.starts_with("{}") ||
        (rest.starts_with("{:") && rest.contains('}'))) {
      StringRef field;
      std::tie(field, rest) = rest.split('}');
      conversions.emplace_back(field.substr(2));
      literals.emplace_back();
      continue;
    }
    bool isBrace = first == '{' || first == '}';
    if (isBrace && !rest.drop_front().starts_with(first)) {
      loneBrace = format.size() - rest.size();
      return;
    }
    literals.back() += first;
    rest = rest.drop_front(isBrace ? 2 : 1);
  }
}

SmallVector<std::string> PrintOp::getLiterals() {
  return Pieces(getFormat()).literals;
}

SmallVector<std::string> PrintOp::getConversions() {
  return Pieces(getFormat()).conversions;
}

/// A conversion goes to a printf, so only the known forms pass.
static LogicalResult verifyConversion(PrintOp op, StringRef conversion,
                                      Type element) {
  static const llvm::Regex options("^[-+ #0]{0,5}[0-9]{0,3}(\\.[0-9]{0,3})?$");
  StringRef letters = isa<FloatType>(element) ? "eEfFgGaA" : "diuoxX";
  if (conversion.empty() || (letters.contains(conversion.back()) &&
                             options.match(conversion.drop_back())))
    return success();
  return op.emitOpError("cannot print ")
         << element << " as '" << conversion
         << "'; write flags, a width and a .precision of at most three digits "
            "each, and then one letter of "
         << letters;
}

LogicalResult PrintOp::verify() {
  Pieces pieces(getFormat());
  if (pieces.loneBrace)
    return emitOpError("has a lone brace at byte ")
           << *pieces.loneBrace
           << " of its format; write {} for a value, and {{ or }} for a brace";
  if (pieces.conversions.size() != getValues().size())
    return emitOpError("needs one {} for each of its ")
           << getValues().size() << " values, but has "
           << pieces.conversions.size();
  for (auto [conversion, type] :
       llvm::zip_equal(pieces.conversions, getValues().getTypes())) {
    if (!type.isIntOrIndexOrFloat() && !isTileType(type))
      return emitOpError("prints scalars and tiles, not ") << type;
    if (failed(verifyConversion(*this, conversion, getElementTypeOrSelf(type))))
      return failure();
  }
  return verifyHasNoNul(*this, "format", getFormat());
}

LogicalResult AssertOp::verify() {
  Type type = getCondition().getType();
  if (!(isTileType(type) ? getElementTypeOrSelf(type) : type).isInteger(1))
    return emitOpError("needs an i1 or a tile of them, not ") << type;
  return verifyHasNoNul(*this, "message", getMessage());
}

//===----------------------------------------------------------------------===//
// InlinePtxOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyPlaceholders(InlinePtxOp op) {
  unsigned count = op.getNumResults() + op.getNumOperands();
  StringRef text = op.getText();
  for (size_t at = text.find('$'); at != StringRef::npos;
       at = text.find('$', at + 2)) {
    StringRef rest = text.drop_front(at + 1);
    if (rest.starts_with('$'))
      continue;
    StringRef digits = rest.take_while(llvm::isDigit);
    unsigned number = 0;
    if (digits.getAsInteger(10, number) || number >= count)
      return op.emitOpError("has '$")
             << digits << "' at byte " << at << " of its text; write $0 to $"
             << count - 1 << " for the results and inputs, and $$ for a dollar";
  }
  return success();
}

LogicalResult InlinePtxOp::verify() {
  if (getInputs().empty() || getResults().empty())
    return emitOpError("needs at least one input and one result");
  SmallVector<Value> tiles(getResults());
  llvm::append_range(tiles, getInputs());
  bool takesTiles = isTileType(tiles.front().getType());
  for (auto [number, tile] : llvm::enumerate(tiles)) {
    Type element = getElementTypeOrSelf(tile);
    if (!isStorableType(element) || element.isInteger(8) || element.isTF32() ||
        isNarrow(element))
      return emitOpError("has no register for the ")
             << element << " of $" << number
             << "; use i1, i16, i32, i64, f16, bf16, f32 or f64";
    if (takesTiles ? !isTileType(tile.getType()) : tile.getType() != element)
      return emitOpError("needs only tiles or only scalars, but $")
             << number << " is " << tile.getType();
    if (takesTiles && failed(verifyExtents(*this, "$" + Twine(number), tile,
                                           getExtentsOf(tiles.front()))))
      return failure();
  }
  if (failed(verifyHasNoNul(*this, "text", getText())))
    return failure();
  return verifyPlaceholders(*this);
}

LogicalResult InlinePtxOp::verifyRegions() {
  if (getReference().empty())
    return success();
  return verifyScalarRegion(getReference(), "reference",
                            getElementTypes(getInputs()),
                            getElementTypes(getResults()));
}
