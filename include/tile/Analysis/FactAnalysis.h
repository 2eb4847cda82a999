//===- FactAnalysis.h - Alignment and sign of integers and views ----------===//

#ifndef TILE_ANALYSIS_FACTANALYSIS_H
#define TILE_ANALYSIS_FACTANALYSIS_H

#include "tile/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// The bytes that divide the address of each workspace.
inline constexpr int64_t workspaceAlignment = 256;
/// The longest chain of operations that a launch computes.
inline constexpr int maxLaunchDepth = 1024;

/// A tile of `shape` at `offsets` of `view`. It spans the view's last axes.
struct Access {
  explicit Access(LoadOp load)
      : Access(load.getView(), load.getOffsets(), load.getType().getShape()) {}
  explicit Access(StoreOp store)
      : Access(store.getView(), store.getOffsets(),
               store.getValue().getType().getShape()) {}
  Access(TypedValue<ViewType> view, ValueRange offsets, ArrayRef<int64_t> shape)
      : view(view), offsets(offsets), shape(shape) {}

  /// The view's axis that the tile's axis `tileAxis` runs along.
  int getViewAxis(int tileAxis) const {
    return static_cast<int>(offsets.size() - shape.size()) + tileAxis;
  }
  int64_t getElementBytes() const;

  /// The tile's axis whose stride is known to be 1.
  std::optional<int> getContiguousAxis() const;

  TypedValue<ViewType> view;
  ValueRange offsets;
  ArrayRef<int64_t> shape;
};

/// The facts stated on the parameter that `value` is, or null.
FactsAttr getFacts(Value value);

/// The parameter or workspace whose memory `view` covers.
Value getRoot(Value view);

/// What messages and buffers call `view`.
std::string getViewName(Value view);

/// Whether a launch can compute `value`, an integer or a view, on the host.
bool isLaunchInvariant(Value value);

/// The axis of `view` whose stride is known to be 1.
std::optional<int> getUnitStrideAxis(TypedValue<ViewType> view);

/// Propagates the facts of parameters and of `tile.assume` through a kernel.
/// Divisors are powers of two. Nothing is known of values made later.
class FactAnalysis {
public:
  explicit FactAnalysis(Operation *kernel);

  int64_t getDivisor(Value value) const { return lookup(value).divisor; }
  bool isNonNegative(Value value) const { return lookup(value).isNonNegative; }

  /// The bytes that divide the address at which each row of the tile starts. It
  /// depends on the base, the strides and the tile's origin together.
  int64_t getRowAlignment(const Access &access) const;

  /// The bytes that divide the length of the view's rows.
  int64_t getRowLengthDivisor(const Access &access) const;

  /// The most elements along the contiguous axis, up to `maxBytes`, that are
  /// always aligned and never straddle an edge of the tile or of the view.
  int64_t getVectorWidth(const Access &access, int64_t maxBytes) const;

  /// The same for any offset that is a multiple of it; 0 if no stride is 1.
  int64_t getRunWidth(TypedValue<ViewType> view, int64_t maxBytes) const;

private:
  struct Fact {
    int64_t divisor = 1;
    bool isNonNegative = false;
    bool operator==(const Fact &) const = default;
  };

  Fact lookup(Value value) const { return facts.lookup(value); }
  int64_t getBaseDivisor(TypedValue<ViewType> view) const;
  int64_t getExtentDivisor(TypedValue<ViewType> view, int axis) const;
  int64_t getStrideDivisor(TypedValue<ViewType> view, int axis) const;
  Fact infer(Operation *op) const;
  /// Lowers what is known of `value` to what `fact` allows too.
  void meet(Value value, Fact fact);
  void meet(ValueRange values, ValueRange sources);
  void visit(Block &block);

  DenseMap<Value, Fact> facts;
  bool changed = false;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_FACTANALYSIS_H
