//===- KernelInterface.cpp - What the code and its launch must agree on ---===//

#include "tile/Analysis/KernelInterface.h"

#include "tile/Analysis/FactAnalysis.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile_gpu;

std::string tile_gpu::getEntryName(tile::KernelOp kernel) {
  StringRef name = kernel.getSymName();
  // Names that start with an underscore are left to us and to libdevice.
  if (!name.empty() && llvm::isAlpha(name.front()) &&
      llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
      !llvm::is_contained({"WARP_SZ", "function_name", "inlined_at", "vprintf"},
                          name))
    return name.str();
  std::string escaped = "_kernel_";
  for (char c : name)
    escaped += llvm::isAlnum(c) ? std::string(1, c)
                                : "_" + llvm::toHex(StringRef(&c, 1));
  return escaped;
}

int64_t tile_gpu::getSharedBytes(tile::KernelOp kernel) {
  int64_t bytes = 0;
  kernel.walk([&](Operation *op) {
    if (auto alloc = dyn_cast<AllocOp>(op))
      bytes = std::max(bytes, alloc.getOffset().value_or(0) +
                                  (alloc.getStages() - 1) *
                                      alloc.getStride().value_or(0) +
                                  alloc.getType().getSizeInBytes());
    if (auto channel = dyn_cast<ChannelOp>(op))
      bytes =
          std::max(bytes, channel.getOffset().value_or(0) +
                              2 * channel.getDepth() * target::barrierBytes);
  });
  return bytes;
}

/// The bytes of the workspaces before `end`, or of all if that is null.
static int64_t sumWorkspaces(tile::KernelOp kernel, tile::WorkspaceOp end) {
  int64_t bytes = 0;
  for (tile::WorkspaceOp workspace : kernel.getOps<tile::WorkspaceOp>()) {
    if (workspace == end)
      break;
    tile::ViewType view = workspace.getType();
    int64_t size = llvm::product_of(view.getShape()) *
                   (getStorageBits(view.getElementType()) / 8);
    bytes += layout::alignUp(size, tile::workspaceAlignment);
  }
  return bytes;
}

int64_t tile_gpu::getWorkspaceBytes(tile::KernelOp kernel) {
  return sumWorkspaces(kernel, nullptr);
}

int64_t tile_gpu::getWorkspaceOffset(tile::WorkspaceOp workspace) {
  return sumWorkspaces(getKernel(workspace), workspace);
}

target::tma::Boxes tile_gpu::getBoxes(Operation *copy) {
  auto buffer = cast<BufferType>(copy->getOperands().back().getType());
  auto load = dyn_cast<TmaLoadOp>(copy);
  if (std::optional<target::tma::Boxes> boxes =
          target::tma::Boxes::cover(buffer.getLayout(), buffer.getElementBits(),
                                    load && load.getMulticast() ? 2 : 1))
    return *boxes;
  llvm_unreachable("the verifier refuses buffers that no boxes fill");
}

TensorMap TensorMap::of(Operation *copy) {
  auto load = dyn_cast<TmaLoadOp>(copy);
  auto store = dyn_cast<TmaStoreOp>(copy);
  TypedValue<tile::ViewType> view = load ? load.getView() : store.getView();
  BufferType buffer = (load ? load.getBuffer() : store.getStaging()).getType();
  target::tma::Boxes boxes = getBoxes(copy);

  int leading = static_cast<int>(view.getType().getRank()) - 2;
  int inner = boxes.contiguousAxis;
  TensorMap map = {view,
                   {leading + inner, leading + 1 - inner},
                   {boxes.shape[inner], boxes.shape[1 - inner]},
                   buffer.getLayout().getSwizzleBytes()};
  for (int axis = leading - 1; axis >= 0; --axis) {
    map.axes.push_back(axis);
    map.box.push_back(1);
  }
  return map;
}

SmallVector<TensorMap> tile_gpu::getTensorMaps(tile::KernelOp kernel) {
  SmallVector<TensorMap> maps;
  kernel.walk([&](Operation *op) {
    if (isa<TmaLoadOp, TmaStoreOp>(op) &&
        !llvm::is_contained(maps, TensorMap::of(op)))
      maps.push_back(TensorMap::of(op));
  });
  return maps;
}
