//===- Executor.h - Steps through the body of a kernel ----------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_EXECUTOR_H
#define TILE_LIB_INTERPRETER_EXECUTOR_H

#include "Combining.h"
#include "Elementwise.h"
#include "Format.h"
#include "Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Interpreter/Interpreter.h"

#include <vector>

namespace mlir::tile::interpreter {

/// Runs a supported kernel on arguments that fit its parameters.
class Executor {
public:
  Executor(KernelOp kernel, ArrayRef<HostArgument> arguments,
           PrintFunction print);

  /// Runs only the operations that the grid's sizes depend on.
  FailureOr<GridSize> evaluateGrid(GridOp grid);

  LogicalResult runBlock(GridSize id, GridSize count);

private:
  void findLastUses(Block &block);
  void bindParams(ArrayRef<HostArgument> arguments);

  const Elements &get(Value value) const { return values.at(value); }
  Word getScalar(Value value) const { return get(value).front(); }
  SmallVector<Word> getScalars(ValueRange scalars) const;
  SmallVector<ArrayRef<Word>> getAll(ValueRange operands) const;
  /// Empty for an optional operand that is absent.
  ArrayRef<Word> getOptional(Value value) const;
  Columns copyAll(ValueRange operands) const;
  const View &getView(Value view) const { return views.at(view); }
  template <typename OpType>
  Places getPlaces(OpType op) const;

  LogicalResult define(Value value, Elements elements);
  /// These two fail if the operation did, and so gave nothing.
  LogicalResult tryDefine(Value value, std::optional<Elements> elements);
  LogicalResult tryDefineAll(ValueRange targets,
                             std::optional<Columns> columns);
  /// Assigns all at once, as a loop may yield its own arguments in any order.
  void assign(ValueRange targets, ValueRange sources);

  /// Runs a block and assigns what it yields to `targets`.
  LogicalResult run(Block &block, ValueRange targets);
  LogicalResult runUpToTerminator(Block &block);
  /// Runs a combiner or a reference at each position of `arguments`.
  FailureOr<Columns> apply(Region &region, Columns arguments);

  LogicalResult run(Operation *op);
  LogicalResult runMemoryOp(Operation *op);
  LogicalResult runTileOp(Operation *op);
  LogicalResult runWhile(scf::WhileOp loop);
  LogicalResult runFor(scf::ForOp loop);
  LogicalResult runIf(scf::IfOp branch);
  LogicalResult runAssume(AssumeOp assume);
  LogicalResult runAssert(AssertOp check);
  LogicalResult runMakeView(MakeViewOp op);
  LogicalResult runWorkspace(WorkspaceOp op);
  LogicalResult runInlinePtx(InlinePtxOp op);
  template <typename OpType>
  LogicalResult runCombiningOp(OpType op,
                               FailureOr<Columns> (*meaning)(OpType, Columns,
                                                             RegionFunction));
  LogicalResult runElementwise(Operation *op);
  void releaseAfter(Operation *op);

  KernelOp kernel;
  PrintFunction print;
  GridSize blockId = {};
  GridSize blockCount = {};

  DenseMap<Value, Elements> values;
  /// A pointer is a view of rank 0.
  DenseMap<Value, View> views;
  SmallVector<AddressRange> argumentMemory;
  DenseMap<Value, std::vector<std::byte>> workspaces;
  DenseMap<Value, ElementFunction> elementFunctions;
  /// The results that are dead after each operation. Dropping them keeps memory
  /// in proportion to the live tiles, however long the program is.
  DenseMap<Operation *, SmallVector<Value, 2>> deadAfter;
};

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_EXECUTOR_H
