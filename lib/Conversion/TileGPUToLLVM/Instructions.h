//===- Instructions.h - The PTX instructions that kernels use ---*- C++ -*-===//
//
// Most are NVVM operations. Inline PTX stands in where NVVM has no predicated
// form, or no way to tie registers to an asynchronous instruction.
//
// Shared addresses are i32, global addresses i64, and a null predicate is true.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_INSTRUCTIONS_H
#define TILE_CONVERSION_TILEGPUTOLLVM_INSTRUCTIONS_H

#include "Emitter.h"

namespace mlir::tile_gpu::ptx {

// Threads.

Value getThreadIndex(Emitter &emit);
Value getBlockIndex(Emitter &emit, uint64_t axis = 0);
Value getBlockCount(Emitter &emit, uint64_t axis = 0);
/// The `word` of `lane`.
Value readLane(Emitter &emit, Value word, Value lane);
/// Lane 0's `value`, which tells ptxas that all lanes have the same.
Value makeUniform(Emitter &emit, Value value);
/// The `value` of the lane whose index differs from this one's by the bit
/// `bit`.
Value exchangeLanes(Emitter &emit, Value value, int64_t bit);
/// A bit for each lane in which `predicate` holds.
Value vote(Emitter &emit, Value predicate);
/// True in one lane of the warp, always the same one.
Value elect(Emitter &emit);
void syncWarp(Emitter &emit);
void syncThreads(Emitter &emit, Value barrier, int64_t numThreads);
void setRegisters(Emitter &emit, int64_t count, bool isIncrease);

// Clusters.

Value getClusterRank(Emitter &emit);
/// 0 or 1.
Value getClusterRankBit(Emitter &emit, int64_t bit);
/// A barrier of all threads of the cluster that have not ended. Ordering their
/// accesses too means waiting for those in flight.
void syncCluster(Emitter &emit, bool ordersAccesses = true);
/// Where the block of `rank` has the shared `address`.
Value mapToBlock(Emitter &emit, Value address, Value rank);
/// Loads four words of `type` from an address that `mapToBlock` gave.
SmallVector<Value> loadFromBlock(Emitter &emit, Value address, Type type);

// Launch control.

/// Asks for a cluster that has not started. The answer's bytes go to `barrier`.
void claim(Emitter &emit, Value answer, Value barrier, bool toAllBlocks,
           Value predicate);
/// The first block of the cluster that `answer` names, or -1.
Value readClaim(Emitter &emit, Value answer);

// Ordinary accesses. The address's type says which memory is meant.

/// Loads as many elements as `defaults` has, or gives those.
SmallVector<Value> load(Emitter &emit, Value address, ValueRange defaults,
                        Value predicate);
void store(Emitter &emit, Value address, ValueRange elements, Value predicate);
/// Each word is this lane's part of an 8x8 matrix of 16-bit elements.
SmallVector<Value> loadMatrices(Emitter &emit, Value address, int64_t count,
                                bool transpose);
void storeMatrices(Emitter &emit, Value address, ValueRange words,
                   bool transpose);
void fenceProxy(Emitter &emit);

// Atomics. Each gives the old element, or zero where `predicate` is false.

struct AtomicForm {
  tile::MemoryOrder order;
  tile::MemoryScope scope;
};
Value atomic(Emitter &emit, AtomicForm form, tile::AtomicKind kind,
             Value address, Value value, Value predicate);
Value compareAndSwap(Emitter &emit, AtomicForm form, Value address,
                     Value expected, Value value, Value predicate);

// Element-wise work.

/// An i64 as an f32 whose last bit is set if it is inexact, so that rounding it
/// further gives what rounding the integer would.
Value roundToOdd(Emitter &emit, Value integer, bool isSigned);

/// A user's PTX, in which the results are numbered before the inputs.
SmallVector<Value> userText(Emitter &emit, StringRef text, ValueRange inputs,
                            ArrayRef<Type> results);

// Asynchronous copies by threads.

/// Copies `bytes` from global memory, or zeros where `reads` is false.
void copyAsync(Emitter &emit, Value destination, Value source, int64_t bytes,
               Value reads, Value predicate);
/// Keeps the barrier's phase from ending before this thread's copies have.
void holdBarrierForCopies(Emitter &emit, Value barrier);
void waitCopies(Emitter &emit);

// Barriers in shared memory.

void initBarrier(Emitter &emit, Value barrier, int64_t arrivals);
void fenceBarrierInit(Emitter &emit);
/// Waits until the phase with `parity` is over.
void waitBarrier(Emitter &emit, Value barrier, Value parity, bool acrossBlocks);
/// `expectedBytes` may be null. `acrossBlocks` takes a barrier of any block.
void arrive(Emitter &emit, Value barrier, Value expectedBytes,
            bool acrossBlocks, Value predicate);
/// Tells any block that this warp is done reading, which needs no fence.
void arriveAfterReads(Emitter &emit, Value barrier, Value predicate);

// The tensor copy engine.

void prefetchTensorMap(Emitter &emit, Value map);
/// If `receivers` is not null, each block whose bit it has gets the box, and
/// counts it, at the same addresses. With `isCountedInPair`, the barrier may be
/// in either block of a pair.
void loadBox(Emitter &emit, Value map, ValueRange coordinates, Value address,
             Value barrier, Value receivers, bool isCountedInPair,
             Value predicate);
void storeBox(Emitter &emit, Value map, ValueRange coordinates, Value address,
              Value predicate);
void commitStores(Emitter &emit);
/// Waits until all but the newest `keep` groups have read their buffers.
void waitStoresRead(Emitter &emit, int64_t keep);
/// Waits until all of the thread's stores have reached global memory.
void waitStoresWritten(Emitter &emit);

} // namespace mlir::tile_gpu::ptx

#endif // TILE_CONVERSION_TILEGPUTOLLVM_INSTRUCTIONS_H
