//===- Lowering.h - What the lowering patterns share ------------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_LOWERING_H
#define TILE_CONVERSION_TILEGPUTOLLVM_LOWERING_H

#include "Emitter.h"
#include "mlir/Transforms/DialectConversion.h"
#include "tile/Analysis/KernelInterface.h"

namespace mlir::tile_gpu {

/// A view's parameters as i64 values. The base is an address.
struct ViewParts {
  Value base;
  SmallVector<Value> extents, strides;
};

/// The values that a kernel computes once, at its start.
class Prologue {
public:
  /// Appends the launch record's parameters to the kernel's block, and computes
  /// the values from them.
  Prologue(tile::KernelOp kernel, LLVM::GlobalOp sharedMemory);

  /// A pointer is a view with no axes.
  const ViewParts &getView(Value view) const { return views.at(view); }
  void setView(Value view, ViewParts parts) { views[view] = std::move(parts); }
  Value getTensorMap(const TensorMap &map) const;
  Value getSharedAddress(Emitter &emit, int64_t offset) const {
    return emit.add(sharedBase, offset);
  }
  /// The warp's index within its team, in the role that `op` is part of.
  Value getWarp(Emitter &emit, Operation *op) const;
  /// The thread's index within its team, likewise.
  Value getThread(Emitter &emit, Operation *op) const;

  /// A counter that starts at zero and is private to each thread. Those of one
  /// `owner` differ by `index`.
  Value getCounter(Emitter &emit, Operation *owner, int index);

  /// A pointer to `count` values of `type` on the thread's stack.
  Value allocate(Emitter &emit, Type type, int64_t count);

  /// The attributes of the appended parameters.
  SmallVector<DictionaryAttr> paramAttrs;
  std::array<Value, 3> logicalGrid;
  SmallVector<std::pair<TensorMap, Value>> tensorMaps;
  Value lane, warpInBlock;
  /// The address of all blocks' workspaces, if the kernel has any.
  Value workspaces;
  int64_t workspaceBytes;
  /// The roles that start tensor stores, and asynchronous copies by threads.
  DenseSet<Operation *> storingRoles, copyingRoles;
  /// Who uses a channel.
  struct ChannelRoles {
    SmallVector<RoleOp> producers, consumers;
    /// Those that have the tensor cores use its slots.
    DenseSet<Operation *> tensorRoles;
  };
  DenseMap<Operation *, ChannelRoles> channelRoles;
  /// The block's reserved columns of tensor memory, and the first one's
  /// address.
  int64_t numColumns = 0;
  Value columns;

private:
  Value addParam(Type type, ArrayRef<NamedAttribute> attrs = {});
  ViewParts addViewParams(Emitter &emit, TypedValue<tile::ViewType> view);

  tile::KernelOp kernel;
  DenseMap<Value, ViewParts> views;
  DenseMap<std::pair<Operation *, int>, Value> counters;
  Value sharedBase;
};

/// Lowers one kind of operation by a function, which is given the values that
/// its operands became and returns those of its results. A tile or a pending
/// tile becomes its registers, a buffer or a channel its address.
class Lowerings {
public:
  using Values = SmallVector<Value>;
  template <typename OpType>
  using Operands = typename OpConversionPattern<OpType>::OneToNOpAdaptor;
  template <typename OpType>
  using Function = Values (*)(OpType, Operands<OpType>, Emitter &, Prologue &);

  Lowerings(const TypeConverter &converter, RewritePatternSet &patterns,
            Prologue &prologue)
      : converter(converter), patterns(patterns), prologue(prologue) {}

  template <typename OpType>
  void add(Function<OpType> function) {
    patterns.add<Pattern<OpType>>(*this, function);
  }

  const TypeConverter &converter;
  RewritePatternSet &patterns;

private:
  template <typename OpType>
  struct Pattern : OpConversionPattern<OpType> {
    Pattern(Lowerings &all, Function<OpType> function)
        : OpConversionPattern<OpType>(all.converter, all.patterns.getContext()),
          function(function), prologue(all.prologue) {}

    LogicalResult
    matchAndRewrite(OpType op, Operands<OpType> operands,
                    ConversionPatternRewriter &rewriter) const override {
      Emitter emit(rewriter, op);
      Values results = function(op, operands, emit, prologue);
      // All results of an operation have equally many registers.
      SmallVector<ValueRange> parts;
      for (size_t i = 0, count = op->getNumResults(); i < count; ++i)
        parts.push_back(ValueRange(results).slice(i * results.size() / count,
                                                  results.size() / count));
      rewriter.replaceOpWithMultiple(op, parts);
      return success();
    }

    Function<OpType> function;
    Prologue &prologue;
  };

  Prologue &prologue;
};

using Values = Lowerings::Values;
template <typename OpType>
using Operands = Lowerings::Operands<OpType>;

void addBlockLowerings(Lowerings &lowerings);
void addChannelLowerings(Lowerings &lowerings);
void addCombineLowerings(Lowerings &lowerings);
void addElementwiseLowerings(Lowerings &lowerings);
void addGlobalMemoryLowerings(Lowerings &lowerings);
void addIndexedLowerings(Lowerings &lowerings);
void addOutputLowerings(Lowerings &lowerings);
void addRegisterLowerings(Lowerings &lowerings);
void addSharedMemoryLowerings(Lowerings &lowerings);
void addTmaLowerings(Lowerings &lowerings);
void addWgmmaLowerings(Lowerings &lowerings);
void addNamedBarrierLowerings(Lowerings &lowerings);
void addOverlapLowerings(Lowerings &lowerings);
void addPackingLowerings(Lowerings &lowerings);
void addTensorMemoryLowerings(Lowerings &lowerings);

/// A product by instructions that take both operands from registers.
Values lowerWarpMma(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                    Prologue &prologue);

/// A product into tensor memory.
Values lowerTensorMma(MmaOp op, Operands<MmaOp> operands, Emitter &emit);

/// A product by warpgroups.
Values lowerWgmma(MmaOp op, Operands<MmaOp> operands, Emitter &emit,
                  Prologue &prologue);

/// Whether `op` converts to or from a narrow type, and what it makes of all the
/// `source` registers of a thread.
bool convertsNarrowType(Operation *op);
Values convertNarrowType(Operation *op, ValueRange source, Emitter &emit);

/// Whether `op` is a conversion that upstream's lowering would get wrong.
bool isMisconvertedByLLVM(Operation *op);

/// Waits for all threads of the block.
void syncBlock(tile::KernelOp kernel, Emitter &emit);

/// Waits for all threads of the role that `op` is part of.
void syncRole(Operation *op, Emitter &emit);

/// Initializes the barriers of `channel`, from one thread.
void initializeChannel(ChannelOp channel, Emitter &emit, Prologue &prologue);

/// The tensor cores release slots some time after their role did. This makes
/// the producer wait for that at its end, since the block must not exit before.
void awaitLateReleases(ChannelOp channel, Prologue &prologue);

/// If `role` takes turns, gives its first warpgroup the first one, and has it
/// collect the one that is left at the end.
void frameTurns(RoleOp role, Prologue &prologue);

/// If a product of `loop` takes its left operand from the previous trip, keeps
/// LLVM and ptxas to the order of the work around it.
void protectOverlap(scf::ForOp loop);

/// If a lowered `loop` has a branch with `usualAttrName` that its counter
/// decides, replaces it by a loop for each arm.
void splitUsualTrips(scf::ForOp loop, const Prologue &prologue);

/// Whose barrier a role arrives on.
enum class Reach : uint8_t { OwnBlock, Leader, BothBlocks };
/// For a release, or for an acquire or a commit on behalf of the slot.
Reach getReach(Operation *signal, const Prologue &prologue);

/// The address of the full barrier of `slot`.
Value getFullBarrier(ChannelOp channel, Value slot, Emitter &emit,
                     Prologue &prologue);

/// Advances `counter` in a ring of `size` where `predicate` holds, and returns
/// what it was.
Value takeNext(Emitter &emit, Value counter, int64_t size,
               Value predicate = {});

/// Emits what comes before the roles: barrier set-up, prefetches, and the
/// reservation of tensor memory.
void startBlock(tile::KernelOp kernel, Prologue &prologue);

/// Turns the lowered roles into branches, and the kernel into a function.
void finishKernel(tile::KernelOp kernel, Prologue &prologue);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_LOWERING_H
