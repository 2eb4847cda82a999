//===- FormChannels.h - Hand-overs between roles, as channels ---*- C++ -*-===//
//
// Channels are formed while the kernel is still one program: a channel's
// producer and consumer halves stand side by side, where the value was handed
// over. Roles are then slices of that program, so they cannot deadlock where it
// would not.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TILETOTILEGPU_FORMCHANNELS_H
#define TILE_CONVERSION_TILETOTILEGPU_FORMCHANNELS_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile_gpu {

/// In the order of their warps. Without tensor memory, `Load` fills all slots.
enum class Role : uint8_t { Compute, Prepare, Copy, EpilogueLoad, Load, Mma };
inline constexpr size_t numRoles = static_cast<size_t>(Role::Mma) + 1;

/// The operations that a certain role must run. Any other write is `Compute`'s.
using Duties = DenseMap<Operation *, Role>;

/// Turns the loads that are worth it into channels of depth 1. `declare`
/// inserts before the first operation that belongs to a role.
void formLoadChannels(tile::KernelOp kernel, OpBuilder &declare,
                      Duties &duties);

/// The same for gathers of whole runs that a product in a loop reads.
void formGatherChannels(tile::KernelOp kernel, OpBuilder &declare,
                        Duties &duties);

/// Then hands products into tensor memory their other operands, and takes their
/// results, through channels too.
void formTensorChannels(tile::KernelOp kernel, OpBuilder &declare,
                        Duties &duties);

/// Makes each role's block loop go on with the blocks that a new role claims.
void formScheduler(tile::KernelOp kernel, OpBuilder &declare);

/// Gives the role that computes two teams.
void formTeams(RoleOp role, OpBuilder &declare);

bool usesTensorMemory(tile::KernelOp kernel);

/// The operation of `share`'s block after which nothing needs it, or its copy
/// in tensor memory.
Operation *findLastUser(ShareOp share);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOTILEGPU_FORMCHANNELS_H
