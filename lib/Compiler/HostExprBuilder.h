//===- HostExprBuilder.h - IR values that a launch can compute --*- C++ -*-===//

#ifndef TILE_COMPILER_HOSTEXPRBUILDER_H
#define TILE_COMPILER_HOSTEXPRBUILDER_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/HostExpr.h"

namespace tilejit::compiler {

/// Restates integers of a specialized kernel as functions of its arguments.
class HostExprBuilder {
public:
  /// Nothing, if `value` depends on more than the arguments, or lies at the end
  /// of a chain of more than `maxLaunchDepth` operations.
  std::optional<runtime::HostExpr> build(mlir::Value value);

  /// The kernel's grid, which is empty if it declares none.
  mlir::FailureOr<std::vector<runtime::HostExpr>>
  buildGrid(mlir::tile::KernelOp kernel);

private:
  std::optional<runtime::HostExpr> translateExtent(mlir::tile::ExtentOp extent);
  std::optional<runtime::HostExpr> translate(mlir::Value value);

  llvm::DenseMap<mlir::Value, std::optional<runtime::HostExpr>> known;
  int depth = 0;
};

} // namespace tilejit::compiler

#endif // TILE_COMPILER_HOSTEXPRBUILDER_H
