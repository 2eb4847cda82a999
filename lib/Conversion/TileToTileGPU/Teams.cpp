//===- Teams.cpp - Two teams that take alternate blocks -------------------===//

#include "FormChannels.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Hands over on each path through `block`, as soon as its waits are done.
static void handOverAfterWaits(Block &block, Value baton) {
  auto builder = OpBuilder::atBlockBegin(&block);
  for (Operation &op : llvm::reverse(block)) {
    if (!containsOp<WaitOp>(&op))
      continue;
    builder.setInsertionPointAfter(&op);
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch)
      break;
    scf::IfOp::ensureTerminator(branch.getElseRegion(), builder, op.getLoc());
    for (Region &region : op.getRegions())
      handOverAfterWaits(region.front(), baton);
    return;
  }
  HandOverOp::create(builder, baton.getLoc(), baton);
}

void tile_gpu::formTeams(RoleOp role, OpBuilder &declare) {
  auto loops = role.getOps<scf::ForOp>();
  if (loops.empty())
    return;
  role.setTeams(2);
  auto numChannels = static_cast<int64_t>(
      llvm::range_size(getKernel(role).getOps<ChannelOp>()));
  layout::Coord shape = {2 * target::barrierBytes * (1 + numChannels)};
  Value baton =
      AllocOp::create(declare, role.getLoc(),
                      BufferType::get(shape, declare.getI8Type(),
                                      layout::SharedLayout::rowMajor(shape)),
                      "baton");

  Block &trip = *(*loops.begin()).getBody();
  handOverAfterWaits(trip, baton);
  // What comes before the first wait overlaps the other team's products too.
  OpBuilder builder(&*llvm::find_if(
      trip, [](Operation &op) { return containsOp<WaitOp, HandOverOp>(&op); }));
  TakeOverOp::create(builder, role.getLoc(), baton);
}
