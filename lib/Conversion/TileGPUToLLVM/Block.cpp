//===- Block.cpp - A block's views, and its place in the grid -------------===//

#include "Cooperation.h"
#include "Instructions.h"
#include "Lowering.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static Values asIndex(Emitter &emit, Value value) {
  return {emit.cast(value, emit.builder.getIndexType())};
}

static Values lowerMakeView(tile::MakeViewOp op,
                            Operands<tile::MakeViewOp> operands, Emitter &emit,
                            Prologue &prologue) {
  auto toI64 = [&](ValueRange index) { return emit.toI64(index[0]); };
  Value base = prologue.getView(op.getBase()).base;
  if (op.getOffset())
    base = emit.add(
        base, emit.mul(toI64(operands.getOffset()),
                       getStorageBits(op.getType().getElementType()) / 8));
  prologue.setView(op, {base, llvm::map_to_vector(operands.getExtents(), toI64),
                        llvm::map_to_vector(operands.getStrides(), toI64)});
  return {};
}

static Values lowerWorkspace(tile::WorkspaceOp op, Operands<tile::WorkspaceOp>,
                             Emitter &emit, Prologue &prologue) {
  auto toI64 = [&](int64_t value) { return emit.i64(value); };
  Value own = emit.add(
      prologue.workspaces,
      emit.mul(emit.toI64(ptx::getBlockIndex(emit)), prologue.workspaceBytes));
  prologue.setView(op, {emit.add(own, getWorkspaceOffset(op)),
                        llvm::map_to_vector(op.getType().getShape(), toI64),
                        llvm::map_to_vector(op.getType().getStrides(), toI64)});
  return {};
}

static Value countClusters(Operation *op, Emitter &emit) {
  return emit.div(ptx::getBlockCount(emit), getClusterSize(op));
}

static Values lowerPhysicalId(PhysicalIdOp op, Operands<PhysicalIdOp>,
                              Emitter &emit, Prologue &prologue) {
  auto axis = op->getAttrOfType<IntegerAttr>(gridAxisAttrName);
  Value index =
      ptx::getBlockIndex(emit, axis ? axis.getValue().getLimitedValue() : 0);
  Value cluster = emit.div(index, getClusterSize(op));
  Value team = getTeam(op, emit, prologue);
  return asIndex(emit,
                 emit.add(cluster, emit.mul(team, countClusters(op, emit))));
}

static Values lowerPhysicalCount(PhysicalCountOp op, Operands<PhysicalCountOp>,
                                 Emitter &emit, Prologue &) {
  auto role = op->getParentOfType<RoleOp>();
  return asIndex(emit,
                 emit.mul(countClusters(op, emit), role ? role.getTeams() : 1));
}

void tile_gpu::addBlockLowerings(Lowerings &lowerings) {
  lowerings.add<tile::MakeViewOp>(lowerMakeView);
  lowerings.add<tile::IntToPtrOp>(
      [](auto op, auto operands, Emitter &emit, Prologue &prologue) {
        prologue.setView(op, {emit.toI64(operands.getAddress()[0]), {}, {}});
        return Values();
      });
  lowerings.add<tile::WorkspaceOp>(lowerWorkspace);
  lowerings.add<PhysicalIdOp>(lowerPhysicalId);
  lowerings.add<PhysicalCountOp>(lowerPhysicalCount);
  lowerings.add<ClusterRankOp>([](auto op, auto, Emitter &emit, Prologue &) {
    std::optional<int64_t> bit = op.getBit();
    return asIndex(emit, bit ? ptx::getClusterRankBit(emit, *bit)
                             : ptx::getClusterRank(emit));
  });
  lowerings.add<tile::BlockCountOp>(
      [](auto op, auto, Emitter &emit, Prologue &prologue) {
        return asIndex(emit, prologue.logicalGrid[op.getAxis()]);
      });
  lowerings.add<tile::ExtentOp>([](auto op, auto, Emitter &emit,
                                   Prologue &prologue) {
    return asIndex(emit, prologue.getView(op.getView()).extents[op.getAxis()]);
  });
  lowerings.add<tile::AssumeOp>([](auto, auto operands, Emitter &, Prologue &) {
    return Values(operands.getValue());
  });
  lowerings.add<tile::GridOp>(
      [](auto, auto, Emitter &, Prologue &) { return Values(); });
}
