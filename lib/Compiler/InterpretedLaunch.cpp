//===- InterpretedLaunch.cpp - A launch, on the interpreter ---------------===//

#include "InterpretedLaunch.h"

#include "Describe.h"
#include "HostExprBuilder.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Interpreter/Interpreter.h"
#include "tile/Runtime/LaunchPlan.h"

using namespace mlir;
using namespace tilejit;

static tile::HostArgument
toHostArgument(const runtime::BoundArguments &arguments, unsigned position) {
  const runtime::Param &param = arguments.getSignature().params[position];
  if (!param.isView)
    return tile::HostScalar{arguments.getBits(position)};
  auto *base = std::bit_cast<void *>(arguments.getAddress(position));
  if (runtime::ByteRange range = arguments.getRange(position); param.isPointer)
    return tile::HostPointer{base, range.end - range.begin};
  auto extents = llvm::to_vector<4>(arguments.getExtents(position));
  auto strides = llvm::to_vector<4>(arguments.getStrides(position));
  // The interpreter counts the elements of a packed view, not its bytes.
  for (size_t axis = 0; isPacked(param.type) && axis < extents.size(); ++axis) {
    int64_t &size = param.isPackedAlong(axis) ? extents[axis] : strides[axis];
    size = size / runtime::getGroupBytes(param.type) * getGroupSize(param.type);
  }
  return tile::HostView{base, extents, strides};
}

Status compiler::checkMadeViews(tile::KernelOp original,
                                const runtime::BoundArguments &arguments,
                                const std::optional<Grid> &grid) {
  if (describeMadeViews(original).empty())
    return {};
  // The interpreter reports a bad grid, or a bad packed view, itself.
  ScopedDiagnosticHandler silence(original.getContext(), [](Diagnostic &) {});
  OwningOpRef<tile::KernelOp> unpacked = original.clone();
  tile::KernelOp kernel = *unpacked;
  if (failed(tile::unpackViews(kernel)))
    return {};
  std::vector<runtime::MadeView> views = describeMadeViews(kernel);
  std::vector<runtime::HostExpr> declared =
      HostExprBuilder().buildGrid(kernel).value_or(
          std::vector<runtime::HostExpr>());
  Result<runtime::LogicalGrid> blocks =
      runtime::getLogicalGrid(declared, grid, arguments, /*multiprocessors=*/1);
  if (!blocks.ok() || blocks->getNumBlocks() == 0)
    return {};
  return runtime::checkMadeViews(views, arguments, /*multiprocessors=*/1);
}

LogicalResult compiler::interpretLaunch(
    tile::KernelOp kernel, const runtime::BoundArguments &arguments,
    const std::optional<Grid> &grid, const Printer &print) {
  SmallVector<tile::HostArgument> values;
  for (unsigned position = 0; position < kernel.getNumArguments(); ++position)
    values.push_back(toHostArgument(arguments, position));
  std::optional<tile::GridSize> size;
  if (grid)
    size = {grid->x, grid->y, grid->z};
  return tile::interpret(kernel, values, size, print);
}
