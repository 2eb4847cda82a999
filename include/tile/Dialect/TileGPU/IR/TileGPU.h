//===- TileGPU.h - The tile_gpu dialect -------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_TILEGPU_H
#define TILE_DIALECT_TILEGPU_IR_TILEGPU_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Target/Mma.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TensorEncoding.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::tile_gpu {

namespace layout = tilejit::layout;
namespace target = tilejit::target;

/// The bits that an element takes in a buffer: at least a byte.
int64_t getStorageBits(Type elementType);

/// An element type as MLIR and the instruction table spell it.
std::string spellType(Type elementType);

} // namespace mlir::tile_gpu

#include "tile/Dialect/TileGPU/IR/TileGPUDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUTypes.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUOps.h.inc"

namespace mlir::tile_gpu {

/// Beyond this many elements in a thread, code becomes too large to compile.
inline constexpr int64_t maxElementsPerThread = 1024;

/// On a kernel.
inline constexpr llvm::StringLiteral targetAttrName = "tile_gpu.target";
inline constexpr llvm::StringLiteral scheduleAttrName = "tile_gpu.schedule";
/// On a kernel that a pass refused for lack of registers or shared memory.
inline constexpr llvm::StringLiteral overfullAttrName = "tile_gpu.overfull";
/// On the loop whose trips are logical blocks, and hence unordered.
inline constexpr llvm::StringLiteral blockLoopAttrName = "tile_gpu.block_loop";
/// On an `scf.if` directly in a loop, whose condition holds in most trips. With
/// `mask_loops` in the schedule, each of its arms gets a loop of its own.
inline constexpr llvm::StringLiteral usualAttrName = "tile_gpu.usual";
/// On a `tile.load` or `tile.store`: the elements that one instruction moves.
inline constexpr llvm::StringLiteral vectorAttrName = "tile_gpu.vector";

/// A `#tile_gpu.schedule` in a form that is easy to change.
struct Schedule {
  struct Field {
    llvm::StringLiteral name;
    std::optional<int64_t> Schedule::*member;
    int64_t min, max;
  };
  /// In the order of the attribute's parameters.
  static llvm::ArrayRef<Field> getFields();

  static Schedule of(tile::KernelOp kernel);
  void attachTo(tile::KernelOp kernel) const;

  /// Sets a field by name, unless the name is unknown or the value out of
  /// range.
  LogicalResult set(StringRef name, int64_t value,
                    function_ref<InFlightDiagnostic()> emitError);

  /// The axes of the grid along which neighbours share loads. The first has the
  /// lowest bit of a block's rank in its cluster.
  SmallVector<int64_t, 2> getMulticastAxes() const;

  std::optional<int64_t> warps, splitM, splitN, stages, persistent, groupM,
      tensorMaps, emulation, cluster, launchControl, overlap, turns, balance,
      occupancy, teams, multicast, splitK, maskLoops;
};

/// Whether `op` is, or has inside it, an operation of one of the types.
template <typename... OpTypes>
bool containsOp(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        return isa<OpTypes...>(nested) ? WalkResult::interrupt()
                                       : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Checks that each pending accumulator goes on to exactly one product, await
/// or loop, in the block that made it.
LogicalResult verifyPendingValues(tile::KernelOp kernel);

/// Starts the error that a kernel lacks registers or shared memory.
InFlightDiagnostic emitOverfull(tile::KernelOp kernel, Location loc);

/// Whether `kernel` was written in this dialect, or its warps are specialized.
inline bool hasRoles(tile::KernelOp kernel) {
  return !kernel.getOps<RoleOp>().empty();
}

/// The kernel that `op` is or is part of.
tile::KernelOp getKernel(Operation *op);

/// The target of the kernel that `op` is or is part of, with the share of a
/// multiprocessor that one of its blocks has.
const target::Target &getTarget(Operation *op);

/// The tile itself, or the one that a `!tile_gpu.pending` will become.
RankedTensorType getTileType(Type type);

/// The layout of a tile or pending tile, or null if it has none.
const layout::RegisterLayout *getLayout(Type type);

/// `type`, a tile, with `layout`.
RankedTensorType withLayout(Type type, const layout::RegisterLayout &layout);

/// Whether all tiles that `op` takes and gives must have one layout.
bool actsOnEachElement(Operation *op);

/// Whether `op` is an exponential or the like, which a slow unit computes.
bool isLibraryFunction(Operation *op);

/// The offsets of `slice`, clamped as it clamps them, if they are constants.
std::optional<layout::Coord> getStaticOffsets(tile::SliceOp slice);

/// Builds the test whether `loop` makes a trip with this `counter`.
Value makesTrip(OpBuilder &builder, scf::ForOp loop, Value counter);

/// Whether two physical blocks share the rows of each logical block of `op`'s
/// kernel.
bool isPaired(Operation *op);

/// The physical blocks that run together, for whichever reason.
int64_t getClusterSize(Operation *op);

/// The bits of the rank in which the blocks differ whose multicast loads help
/// to fill the slots of `channel`. Each such block must learn of a release.
unsigned getMulticastBits(ChannelOp channel);

/// The roles in which an `OpType` uses `channel`.
template <typename OpType>
SmallVector<RoleOp> findRoles(ChannelOp channel) {
  return llvm::filter_to_vector(
      getKernel(channel).getOps<RoleOp>(), [&](RoleOp role) {
        return llvm::any_of(channel->getUsers(), [&](Operation *user) {
          return isa<OpType>(user) && role->isAncestor(user);
        });
      });
}

/// Whether the tensor cores read `buffer`, or any stage of it, by a descriptor.
bool isReadByTensorCores(Value buffer);

/// Whether `op` starts work that the tensor cores do in tensor memory.
bool startsTensorWork(Operation *op);

/// The axis of a `tile.pack` or `tile.unpack`, and the elements along it that
/// make a group in its source and in its result.
struct Regrouping {
  static std::optional<Regrouping> of(Operation *op);

  int axis;
  int64_t source, result;
};

/// The allocation that `buffer` is, or is a stage of. Null for a share, and for
/// tensor memory.
AllocOp getAlloc(Value buffer);

/// The operations that use any stage of `alloc`, apart from the stages.
SmallVector<Operation *> getAccesses(Value alloc);

/// The channel whose slot `slot` is, or null if it is not a slot.
ChannelOp getChannelOfSlot(Value slot);

/// The acquire whose slot `buffer` is a stage of, or null.
AcquireOp getAcquire(Value buffer);

/// Writes `tile` to `buffer`, and zeros to its padding.
void writePadded(ImplicitLocOpBuilder &builder, Value tile, Value buffer);

/// The warps of a block: those of its roles, rounded up to whole warpgroups if
/// they trade registers.
int64_t getNumWarps(tile::KernelOp kernel);

/// The elements that one instruction of a `tile.load` or `tile.store` moves.
int64_t getVectorWidth(Operation *access);

/// Whether a warp of `layout` holds whole chunks of `chunkShape` in whole
/// registers, and those chunks make up `shape`.
bool splitsIntoWarpChunks(const layout::RegisterLayout &layout,
                          ArrayRef<int64_t> shape,
                          ArrayRef<int64_t> chunkShape);

} // namespace mlir::tile_gpu

#endif // TILE_DIALECT_TILEGPU_IR_TILEGPU_H
