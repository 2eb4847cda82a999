//===- Cooperation.h - Teams, and sums over a cluster -----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_COOPERATION_H
#define TILE_CONVERSION_TILEGPUTOLLVM_COOPERATION_H

#include "Lowering.h"

namespace mlir::tile_gpu {

/// The running warp's team, in the role of `op`.
Value getTeam(Operation *op, Emitter &emit, const Prologue &prologue);

/// Initializes the barriers in the baton of `take`, from one thread.
void initializeBaton(TakeOverOp take, Emitter &emit, Prologue &prologue);

/// The slot and the lap that a consumer waits for next, in one word.
Value getConsumerPlace(ChannelOp channel, Emitter &emit, Prologue &prologue);
/// Moves a consumer that holds no slot there.
void setConsumerPlace(ChannelOp channel, Value place, Emitter &emit,
                      Prologue &prologue);

void addTeamLowerings(Lowerings &lowerings);
void addClusterSumLowering(Lowerings &lowerings);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_COOPERATION_H
