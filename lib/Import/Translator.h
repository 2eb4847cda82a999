//===- Translator.h - Turns one stored function into a kernel ---*- C++ -*-===//

#ifndef TILE_IMPORT_TRANSLATOR_H
#define TILE_IMPORT_TRANSLATOR_H

#include "Flow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/StringMap.h"

namespace tilejit::tile_ir {

using StoredOp = stored::Op;
using stored::ValueId;

/// Thrown for an operation that is ill-formed or has no translation.
struct Refusal {
  mlir::Location loc;
  std::string message;
};

/// One pointer or a tile of them, as a root and a distance from it.
struct Pointer {
  /// The parameters that it may point into. Any other root is the address 0.
  llvm::SmallVector<ValueId, 1> roots;
  /// The number of the root, as an i32, if there are several.
  mlir::Value choice;
  /// In elements, as `index`, with the shape of the pointers.
  mlir::Value offset;
  /// Marks the lock that version 13.1 takes around a print.
  bool isPrintLock = false;
};

/// What a stored value has become. A token becomes nothing.
struct Translation {
  /// A tile, a scalar for rank 0, or a view that has only one root.
  mlir::Value value;
  /// The pointers, or the base of a view.
  Pointer pointer;
  llvm::SmallVector<mlir::Value, 0> extents, strides;
};

/// Rounding modes, by their stored numbers.
enum class Rounding : uint8_t {
  Nearest,
  Zero,
  Down,
  Up,
  Approximate,
  Full,
  IntegerZero,
  Away
};

class Translator;
using Rule = void (*)(Translator &, const StoredOp &);
using Rules = llvm::StringMap<Rule>;

void addArithmeticRules(Rules &rules);
void addConversionRules(Rules &rules);
void addShapeRules(Rules &rules);
void addPointerRules(Rules &rules);
void addAccessRules(Rules &rules);
void addCombiningRules(Rules &rules);
void addTextRules(Rules &rules);

/// Translates the body of the kernel, with all its loops and branches.
void translateBody(Translator &to, const stored::Region &body);

/// Converts between any two float types, with one rounding.
mlir::Value convertFloat(Translator &to, mlir::Value value, mlir::Type element,
                         Rounding rounding = Rounding::Nearest);

/// Reinterprets bits, also those of a tf32.
mlir::Value castBits(Translator &to, mlir::Value value, mlir::Type element);

/// Empty for a scalar.
llvm::ArrayRef<int64_t> getShape(mlir::Type type);
inline llvm::ArrayRef<int64_t> getShape(mlir::Value value) {
  return getShape(value.getType());
}

/// A tile, or the element itself for rank 0.
mlir::Type getShaped(llvm::ArrayRef<int64_t> shape, mlir::Type element);

/// The accessors check what they give, so a rule may meet any decoded input.
/// What it builds from them is left to the verifier.
class Translator : public mlir::ImplicitLocOpBuilder {
public:
  Translator(const stored::Module &module, const stored::Function &function,
             mlir::Location wholeFile);

  /// Appends the kernel to `parent`.
  void translateInto(mlir::ModuleOp parent);
  /// Translates an operation that is no loop, branch or terminator.
  void translate(const StoredOp &op);
  /// Makes `op` the one that locations and refusals speak of.
  void enter(const StoredOp &op);

  [[noreturn]] void refuse(const llvm::Twine &reason) const;
  /// Refuses the operation as ill-formed unless `condition` holds.
  void expect(bool condition, const char *what) const;

  /// The item that the operation's number at `position` picks.
  template <typename T>
  T choose(const StoredOp &op, size_t position,
           std::initializer_list<T> items) const {
    expect(op.numbers[position] < items.size(), "a known mode");
    return items.begin()[op.numbers[position]];
  }
  bool isSigned(const StoredOp &op, size_t position) const {
    return choose(op, position, {false, true});
  }
  Rounding getRounding(const StoredOp &op, size_t position) const;

  // Types.
  const stored::Type &getStoredType(ValueId id) const {
    return *function.types[id];
  }
  mlir::Type convertElement(const stored::Type &type);
  void checkShape(llvm::ArrayRef<int64_t> shape) const;
  /// The type of a tile's translation, which for pointers is their offset's.
  mlir::Type getTileType(ValueId id);
  mlir::Type getResultType(const StoredOp &op);

  // Values.
  Translation &lookup(ValueId id) { return values[id]; }
  mlir::Value getNumbers(ValueId id);
  /// The only operand of a group, or null if it is absent.
  mlir::Value getOperand(const StoredOp &op, size_t group);
  Pointer getPointer(ValueId id);
  /// Numbers, or the offset of pointers.
  mlir::Value getElements(ValueId id);
  /// A scalar integer as an `index`.
  mlir::Value getIndex(ValueId id, bool isSigned);
  void define(ValueId id, mlir::Value value);
  void define(ValueId id, Pointer pointer);
  void defineResult(const StoredOp &op, mlir::Value value);
  /// Defines an integer as an `index` that is known to fit in it.
  void defineFromIndex(ValueId id, mlir::Value index);
  /// The number of a pointer's root, as an i32.
  mlir::Value getChoice(const Pointer &pointer);

  // Building.
  template <typename OpType, typename... Args>
  mlir::Value make(Args &&...args) {
    return OpType::create(*this, std::forward<Args>(args)...);
  }
  /// A conversion that keeps the shape.
  template <typename OpType>
  mlir::Value convert(mlir::Value value, mlir::Type element) {
    return make<OpType>(getShaped(getShape(value), element), value);
  }
  /// An integer operation with a number as its right operand.
  template <typename OpType>
  mlir::Value apply(mlir::Value lhs, int64_t rhs) {
    return make<OpType>(lhs, makeBits(lhs.getType(), rhs));
  }
  mlir::TypedAttr getNumberAttr(mlir::Type element, uint64_t bits);
  /// A scalar or tile with those low bits in each element.
  mlir::Value makeBits(mlir::Type type, uint64_t bits);
  mlir::Value makeIndex(int64_t value) {
    return makeBits(getIndexType(), value);
  }
  /// These take and give a scalar in place of a tile of rank 0.
  mlir::Value reshape(mlir::Value value, llvm::ArrayRef<int64_t> shape);
  mlir::Value broadcast(mlir::Value value, llvm::ArrayRef<int64_t> shape);
  mlir::Value transpose(mlir::Value value, llvm::ArrayRef<int64_t> order);
  /// Between a scalar and a tile of rank 0. All else is left alone.
  mlir::Value toTile(mlir::Value value);
  mlir::Value fromTile(mlir::Value value);

  Flow flow;
  mlir::tile::KernelOp kernel;
  /// A combiner holds only scalar arithmetic.
  bool isInCombiner = false;

private:
  mlir::Location locate(size_t place, mlir::Location otherwise);

  const stored::Module &module;
  const stored::Function &function;
  const StoredOp *current = nullptr;
  std::vector<Translation> values;
  /// For an integer that was narrowed from an `index` without loss, the latter.
  llvm::DenseMap<mlir::Value, mlir::Value> indices;
};

} // namespace tilejit::tile_ir

#endif // TILE_IMPORT_TRANSLATOR_H
