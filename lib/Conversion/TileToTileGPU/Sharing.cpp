//===- Sharing.cpp - When teams and blocks can share work -----------------===//

#include "tile/Conversion/TileToTileGPU/Sharing.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static std::optional<StringRef> findCommonObstacle(tile::KernelOp kernel,
                                                   ArrayRef<Product> products) {
  if (products.empty())
    return "the kernel has no product";
  if (hasForeignLauncher(kernel) || Schedule::of(kernel).launchControl == 1)
    return "the compiler does not hand out the blocks";
  if (containsOp<tile::WorkspaceOp>(kernel))
    return "the kernel needs a workspace";
  return std::nullopt;
}

/// A cluster's blocks repeat some of each other's work, which must not show.
static std::optional<StringRef>
findClusterObstacle(tile::KernelOp kernel, ArrayRef<Product> products) {
  if (!getTarget(kernel).has(target::ClusterSharing))
    return "the target does not have it";
  if (containsOp<tile::AtomicRmwOp, tile::AtomicCasOp, tile::PrintOp,
                 tile::AssertOp, tile::InlinePtxOp>(kernel))
    return "the kernel has effects other than stores";
  return findCommonObstacle(kernel, products);
}

std::optional<StringRef>
tile_gpu::findTeamObstacle(tile::KernelOp kernel, ArrayRef<Product> products) {
  if (llvm::any_of(products, [](const Product &product) {
        return product.usesTensorMemory();
      }))
    return "an epilogue from tensor memory has a role of its own";
  return findCommonObstacle(kernel, products);
}

std::optional<StringRef>
tile_gpu::findMulticastObstacle(tile::KernelOp kernel,
                                ArrayRef<Product> products) {
  // A block without a neighbour is run twice, and one copy may read what the
  // other writes.
  if (containsOp<tile::ItemOp>(kernel))
    return "a scalar depends on the values of a tile";
  return findClusterObstacle(kernel, products);
}

std::optional<StringRef>
tile_gpu::findSplitKObstacle(tile::KernelOp kernel,
                             ArrayRef<Product> products) {
  if (std::optional<StringRef> obstacle = findClusterObstacle(kernel, products))
    return obstacle;
  auto loop = dyn_cast<scf::ForOp>(products.front().op->getParentOp());
  // With a small start and step, no block's counter can overflow.
  auto isSmall = [](Value bound) {
    std::optional<int64_t> value = getConstantIntValue(bound);
    return bound.getType().isIndex() && value && llvm::isUInt<32>(*value);
  };
  if (!loop || loop->getParentOp() != kernel ||
      !isSmall(loop.getLowerBound()) || !isSmall(loop.getStep()) ||
      llvm::any_of(products, [&](const Product &product) {
        return product.op->getParentOp() != loop;
      }))
    return "the products, once split to fit, are not all in one outermost loop "
           "with a constant start and step";
  if (!llvm::all_of(loop.getRegionIterArgs(), [](BlockArgument sum) {
        Type element = getElementTypeOrSelf(sum);
        return countAddingProducts(sum) != 0 &&
               (element.isF32() || element.isInteger(32));
      }))
    return "the loop carries more than sums of products in f32 or i32";
  for (Operation &op : kernel.getBodyRegion().front()) {
    if (loop->isBeforeInBlock(&op)
            ? containsOp<scf::ForOp, scf::WhileOp, tile::GridOp>(&op)
            : containsOp<tile::StoreOp, tile::ScatterOp>(&op))
      return "a store comes before the end of the loop, or a loop or the grid "
             "after it";
  }
  return std::nullopt;
}
