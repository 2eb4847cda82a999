//===- Instructions.cpp - The PTX instructions that kernels use -----------===//

#include "Instructions.h"

#include "InlinePTX.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace mlir::tile_gpu::ptx;
using llvm::formatv;

static Value toSharedPointer(Emitter &emit, Value address) {
  return emit.create<LLVM::IntToPtrOp>(
      LLVM::LLVMPointerType::get(
          emit.builder.getContext(),
          static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared)),
      address);
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

Value ptx::getThreadIndex(Emitter &emit) {
  return emit.create<NVVM::ThreadIdXOp>(emit.builder.getI32Type());
}

Value ptx::getBlockIndex(Emitter &emit, uint64_t axis) {
  Type i32 = emit.builder.getI32Type();
  if (axis == 0)
    return emit.create<NVVM::BlockIdXOp>(i32);
  if (axis == 1)
    return emit.create<NVVM::BlockIdYOp>(i32);
  return emit.create<NVVM::BlockIdZOp>(i32);
}

Value ptx::getBlockCount(Emitter &emit, uint64_t axis) {
  Type i32 = emit.builder.getI32Type();
  if (axis == 0)
    return emit.create<NVVM::GridDimXOp>(i32);
  if (axis == 1)
    return emit.create<NVVM::GridDimYOp>(i32);
  return emit.create<NVVM::GridDimZOp>(i32);
}

Value ptx::readLane(Emitter &emit, Value word, Value lane) {
  Value allLanes = emit.i32(-1);
  return emit.create<NVVM::ShflOp>(word.getType(), allLanes, word, lane,
                                   emit.i32(layout::lanesPerWarp - 1),
                                   NVVM::ShflKind::idx, nullptr);
}

Value ptx::makeUniform(Emitter &emit, Value value) {
  return readLane(emit, value, emit.i32(0));
}

Value ptx::exchangeLanes(Emitter &emit, Value value, int64_t bit) {
  Value stored = emit.toStorage(value);
  SmallVector<Value> words = emit.pack(stored);
  for (Value &word : words) {
    std::array<Value, 4> operands = {emit.i32(-1), emit.toI32(word),
                                     emit.i32(bit),
                                     emit.i32(layout::lanesPerWarp - 1)};
    word = emit.cast(emit.create<NVVM::ShflOp>(emit.builder.getI32Type(),
                                               operands[0], operands[1],
                                               operands[2], operands[3],
                                               NVVM::ShflKind::bfly, nullptr),
                     word.getType());
  }
  return emit.fromStorage(emit.unpack(words, stored.getType(), 1)[0],
                          value.getType());
}

Value ptx::vote(Emitter &emit, Value predicate) {
  return emit.create<NVVM::VoteSyncOp>(emit.builder.getI32Type(), emit.i32(-1),
                                       predicate, NVVM::VoteSyncKind::ballot);
}

Value ptx::elect(Emitter &emit) {
  if (!emit.target.has(target::LeaderElection))
    return emit.equal(emit.rem(getThreadIndex(emit), layout::lanesPerWarp), 0);
  return emit.create<NVVM::ElectSyncOp>(emit.builder.getI1Type(), Value());
}

void ptx::syncWarp(Emitter &emit) {
  emit.create<NVVM::SyncWarpOp>(emit.i32(-1));
}

void ptx::syncThreads(Emitter &emit, Value barrier, int64_t numThreads) {
  auto op = emit.create<NVVM::BarrierOp>(barrier);
  OpBuilder::InsertionGuard guard(emit.builder);
  emit.builder.setInsertionPoint(op);
  op.getNumberOfThreadsMutable().assign(emit.i32(numThreads));
}

void ptx::setRegisters(Emitter &emit, int64_t count, bool isIncrease) {
  emit.create<NVVM::SetMaxRegisterOp>(
      static_cast<uint32_t>(count), isIncrease
                                        ? NVVM::SetMaxRegisterAction::increase
                                        : NVVM::SetMaxRegisterAction::decrease);
}

//===----------------------------------------------------------------------===//
// Clusters and launch control
//===----------------------------------------------------------------------===//

Value ptx::getClusterRankBit(Emitter &emit, int64_t bit) {
  return emit.mask(emit.div(getClusterRank(emit), int64_t{1} << bit), 1);
}

Value ptx::getClusterRank(Emitter &emit) {
  return emit.create<NVVM::ClusterId>(emit.builder.getI32Type());
}

void ptx::syncCluster(Emitter &emit, bool ordersAccesses) {
  if (ordersAccesses)
    emit.create<NVVM::ClusterArriveOp>(/*aligned=*/nullptr);
  else
    emit.create<NVVM::ClusterArriveRelaxedOp>(/*aligned=*/nullptr);
  emit.create<NVVM::ClusterWaitOp>(/*aligned=*/nullptr);
}

Value ptx::mapToBlock(Emitter &emit, Value address, Value rank) {
  return userText(emit, "mapa.shared::cluster.u32 $0, $1, $2;", {address, rank},
                  address.getType())[0];
}

SmallVector<Value> ptx::loadFromBlock(Emitter &emit, Value address, Type type) {
  InlinePTX ptx(emit, SmallVector<Value>(4, emit.zero(type)),
                /*readsUpdated=*/false);
  return ptx.finish(formatv("ld.shared::cluster.v4.b32 {0}, [{1}];",
                            ptx.getUpdated(), ptx(address)));
}

void ptx::claim(Emitter &emit, Value answer, Value barrier, bool toAllBlocks,
                Value predicate) {
  InlinePTX ptx(emit);
  std::string place = ptx(answer);
  ptx.finish(formatv("clusterlaunchcontrol.try_cancel.async.shared::cta"
                     ".mbarrier::complete_tx::bytes{0}.b128 [{1}], [{2}];",
                     toAllBlocks ? ".multicast::cluster::all" : "", place,
                     ptx(barrier)),
             predicate);
}

Value ptx::readClaim(Emitter &emit, Value answer) {
  InlinePTX ptx(emit, emit.i32(-1));
  return ptx.finish(
      "{\n\t.reg .b128 answer;\n\t.reg .pred won;\n\t"
      "ld.shared.b128 answer, [" +
      ptx(answer) +
      "];\n\t"
      "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 won, answer;\n\t"
      "@won clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 "
      "$0, answer;\n\t}")[0];
}

//===----------------------------------------------------------------------===//
// Ordinary accesses
//===----------------------------------------------------------------------===//

/// Such as "global.v4.b32".
static std::string getAccessSuffix(Value address, ValueRange elements) {
  int64_t bits = std::ssize(elements) * getStorageBits(elements[0].getType());
  std::string suffix = address.getType().isInteger(32) ? "shared" : "global";
  if (bits > 32)
    suffix += ".v" + std::to_string(bits / 32);
  return suffix + ".b" + std::to_string(std::min<int64_t>(bits, 32));
}

SmallVector<Value> ptx::load(Emitter &emit, Value address, ValueRange defaults,
                             Value predicate) {
  // LLVM takes quadratic time over a constant that thousands of operands copy,
  // so the results are not tied to the defaults, and zeros are spelled out.
  bool areZero = llvm::all_of(defaults, [](Value value) {
    return value.getDefiningOp<LLVM::ZeroOp>();
  });
  SmallVector<Value> words = emit.pack(defaults);
  InlinePTX ptx(emit, words, /*readsUpdated=*/false);
  std::string text;
  if (predicate) {
    for (auto [i, word] : llvm::enumerate(words))
      text += formatv("mov.b{0} ${1}, {2};\n\t", getStorageBits(word.getType()),
                      i, areZero ? "0" : ptx(word));
    text += "@" + ptx(predicate) + " ";
  }
  words = ptx.finish(text + formatv("ld.{0} {1}, [{2}];",
                                    getAccessSuffix(address, defaults),
                                    ptx.getUpdated(), ptx(address)));
  return emit.unpack(words, defaults[0].getType(), std::ssize(defaults));
}

void ptx::store(Emitter &emit, Value address, ValueRange elements,
                Value predicate) {
  InlinePTX ptx(emit);
  std::string words = ptx(emit.pack(elements));
  ptx.finish(formatv("st.{0} [{1}], {2};", getAccessSuffix(address, elements),
                     ptx(address), words),
             predicate);
}

static NVVM::MMALayout getMatrixLayout(bool transpose) {
  return transpose ? NVVM::MMALayout::col : NVVM::MMALayout::row;
}

static NVVM::LdStMatrixShapeAttr getMatrixShape(Emitter &emit) {
  return NVVM::LdStMatrixShapeAttr::get(emit.builder.getContext(), 8, 8);
}

SmallVector<Value> ptx::loadMatrices(Emitter &emit, Value address,
                                     int64_t count, bool transpose) {
  Type type =
      packTypes(emit, SmallVector<Type>(count, emit.builder.getI32Type()));
  return unpackResults(
      emit, emit.create<NVVM::LdMatrixOp>(
                type, toSharedPointer(emit, address),
                static_cast<uint32_t>(count), getMatrixLayout(transpose),
                getMatrixShape(emit), NVVM::LdStMatrixEltType::B16));
}

void ptx::storeMatrices(Emitter &emit, Value address, ValueRange words,
                        bool transpose) {
  emit.create<NVVM::StMatrixOp>(
      toSharedPointer(emit, address), words, getMatrixLayout(transpose),
      getMatrixShape(emit), NVVM::LdStMatrixEltType::B16);
}

void ptx::fenceProxy(Emitter &emit) {
  emit.create<NVVM::FenceProxyOp>(
      NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(emit.builder.getContext(),
                                 NVVM::SharedSpace::shared_cta));
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

/// Such as "atom.acquire.gpu.global".
static std::string spellAtomic(ptx::AtomicForm form, StringRef name = "atom") {
  constexpr std::array scopes = {"cta", "gpu", "sys"};
  return formatv("{0}.{1}.{2}.global", name,
                 tile::stringifyMemoryOrder(form.order),
                 scopes[static_cast<size_t>(form.scope)]);
}

static std::string spellOperation(tile::AtomicKind kind, Type type) {
  using enum tile::AtomicKind;
  if (kind == Add && isa<FloatType>(type))
    return (getStorageBits(type) == 16 ? "add.noftz." : "add.") +
           spellType(type);
  // In the order of the kinds.
  constexpr std::array names = {"add.u", "min.s", "max.s", "min.u", "max.u",
                                "and.b", "or.b",  "xor.b", "exch.b"};
  return names[static_cast<size_t>(kind)] +
         std::to_string(getStorageBits(type));
}

/// An ordered load or store. It gives `value` unless it loads another.
static Value moveOrdered(Emitter &emit, AtomicForm form, bool isLoad,
                         Value address, Value value, Value predicate) {
  Value stored = emit.toStorage(value);
  int64_t bits = getStorageBits(stored.getType());
  InlinePTX ptx(emit,
                bits < 32 ? emit.pack(stored) : SmallVector<Value>{stored});
  SmallVector<Value> words = ptx.finish(
      formatv(isLoad ? "{0}.b{1} $0, [{2}];" : "{0}.b{1} [{2}], $0;",
              spellAtomic(form, isLoad ? "ld" : "st"), bits, ptx(address)),
      predicate);
  if (!isLoad)
    return value;
  stored = bits < 32 ? emit.unpack(words, stored.getType(), 1)[0] : words[0];
  return emit.fromStorage(stored, value.getType());
}

Value ptx::atomic(Emitter &emit, AtomicForm form, tile::AtomicKind kind,
                  Value address, Value value, Value predicate) {
  if (kind == tile::AtomicKind::Load || kind == tile::AtomicKind::Store)
    return moveOrdered(emit, form, kind == tile::AtomicKind::Load, address,
                       value, predicate);
  Type type = value.getType();
  InlinePTX ptx(emit, emit.zero(type));
  std::string place = ptx(address);
  std::string operand = ptx(value);
  if (!type.isBF16() || emit.target.has(target::NativeBF16))
    return ptx.finish(formatv("{0}.{1} $0, [{2}], {3};", spellAtomic(form),
                              spellOperation(kind, type), place, operand),
                      predicate)[0];

  // Guess the old value, and try again with what was there instead.
  std::string skip = predicate ? "@!" + ptx(predicate) + " bra done;\n" : "";
  return ptx.finish(
      "{\n\t.reg .pred changed;\n\t.reg .b16 guess, old, one, sum;\n\t" + skip +
      "\tmov.b16 one, 0x3F80;\n\tmov.b16 old, 0;\nretry:\n\tmov.b16 guess, "
      "old;\n\tfma.rn.bf16 sum, guess, one, " +
      operand + ";\n\t" + spellAtomic(form) + ".cas.b16 old, [" + place +
      "], guess, sum;\n\tsetp.ne.b16 changed, old, guess;\n\t@changed bra "
      "retry;\n\tmov.b16 $0, old;\ndone:\n\t}")[0];
}

Value ptx::compareAndSwap(Emitter &emit, AtomicForm form, Value address,
                          Value expected, Value value, Value predicate) {
  InlinePTX ptx(emit, emit.zero(value.getType()));
  std::array<std::string, 3> operands = {ptx(address), ptx(expected),
                                         ptx(value)};
  return ptx.finish(formatv("{0}.cas.b{1} $0, [{2}], {3}, {4};",
                            spellAtomic(form), getStorageBits(value.getType()),
                            operands[0], operands[1], operands[2]),
                    predicate)[0];
}

//===----------------------------------------------------------------------===//
// Element-wise work
//===----------------------------------------------------------------------===//

Value ptx::roundToOdd(Emitter &emit, Value integer, bool isSigned) {
  Type word = emit.builder.getI32Type();
  auto convert = [&](StringRef rounding) {
    std::string text =
        formatv("cvt.{0}.f32.{1}64 $0, $1;", rounding, isSigned ? "s" : "u");
    return userText(emit, text, integer, word)[0];
  };
  // Of two neighbouring floats, one is odd.
  Value below = convert("rm");
  Value above = convert("rp");
  return emit.bitcast(
      emit.select(emit.equal(emit.mask(below, 1), 1), below, above),
      emit.builder.getF32Type());
}

SmallVector<Value> ptx::userText(Emitter &emit, StringRef text,
                                 ValueRange inputs, ArrayRef<Type> results) {
  // The text may write a result before it has read every input.
  SmallVector<std::string> constraints;
  for (Type type : results)
    constraints.push_back("=&" + getConstraint(type));
  for (Type type : inputs.getTypes())
    constraints.push_back(getConstraint(type));
  return unpackResults(
      emit, emit.create<LLVM::InlineAsmOp>(
                packTypes(emit, results), inputs, text,
                llvm::join(constraints, ","), /*has_side_effects=*/false,
                /*is_align_stack=*/false, LLVM::TailCallKind::None,
                /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr));
}

//===----------------------------------------------------------------------===//
// Asynchronous copies by threads
//===----------------------------------------------------------------------===//

void ptx::copyAsync(Emitter &emit, Value destination, Value source,
                    int64_t bytes, Value reads, Value predicate) {
  Value size = emit.i32(bytes);
  size = emit.select(reads, size, emit.i32(0));
  InlinePTX ptx(emit);
  std::string to = ptx(destination);
  std::string from = ptx(source);
  // Only the widest copy can bypass the L1 cache.
  ptx.finish(formatv("cp.async.{0}.shared.global [{1}], [{2}], {3}, {4};",
                     bytes == target::maxAccessBytes ? "cg" : "ca", to, from,
                     bytes, ptx(size)),
             predicate);
}

void ptx::holdBarrierForCopies(Emitter &emit, Value barrier) {
  // This adds a pending arrival now and makes it later, so counts stay as they
  // are.
  emit.create<NVVM::CpAsyncMBarrierArriveOp>(toSharedPointer(emit, barrier),
                                             /*noinc=*/false);
}

void ptx::waitCopies(Emitter &emit) {
  InlinePTX(emit).finish("cp.async.wait_all;");
}

//===----------------------------------------------------------------------===//
// Barriers in shared memory
//===----------------------------------------------------------------------===//

void ptx::initBarrier(Emitter &emit, Value barrier, int64_t arrivals) {
  Value pointer = toSharedPointer(emit, barrier);
  emit.create<NVVM::MBarrierInitOp>(pointer, emit.i32(arrivals), Value());
}

void ptx::fenceBarrierInit(Emitter &emit) {
  emit.create<NVVM::FenceMbarrierInitOp>();
}

void ptx::waitBarrier(Emitter &emit, Value barrier, Value parity,
                      bool acrossBlocks) {
  InlinePTX ptx(emit);
  std::string address = ptx(barrier);
  std::string operands = "done, [" + address + "], " + ptx(parity);
  // A warp that polls without a pause takes issue slots from those that work.
  std::string attempt =
      emit.target.has(target::SuspendingWaits)
          ? formatv("mbarrier.try_wait.parity{0}.shared::cta.b64 {1}",
                    acrossBlocks ? ".acquire.cluster" : "", operands)
                .str()
          : "mbarrier.test_wait.parity.shared::cta.b64 " + operands +
                ";\n\t@!done nanosleep.u32 20";
  ptx.finish("{\n\t.reg .pred done;\nretry:\n\t" + attempt +
             ";\n\t@!done bra retry;\n\t}");
}

void ptx::arrive(Emitter &emit, Value barrier, Value expectedBytes,
                 bool acrossBlocks, Value predicate) {
  InlinePTX ptx(emit);
  std::string bytes = expectedBytes ? ", " + ptx(expectedBytes) : "";
  ptx.finish(formatv("mbarrier.arrive{0}{1}.b64 _, [{2}]{3};",
                     expectedBytes ? ".expect_tx" : "",
                     acrossBlocks ? ".release.cluster.shared::cluster"
                                  : ".shared::cta",
                     ptx(barrier), bytes),
             predicate);
}

void ptx::arriveAfterReads(Emitter &emit, Value barrier, Value predicate) {
  InlinePTX ptx(emit);
  ptx.finish("mbarrier.arrive.shared::cluster.b64 _, [" + ptx(barrier) + "];",
             predicate);
}

//===----------------------------------------------------------------------===//
// The tensor copy engine
//===----------------------------------------------------------------------===//

void ptx::prefetchTensorMap(Emitter &emit, Value map) {
  InlinePTX ptx(emit);
  ptx.finish("prefetch.tensormap [" + ptx(map) + "];");
}

static std::string spellBox(InlinePTX &ptx, Value map, ValueRange coordinates) {
  std::string name = ptx(map);
  return "[" + name + ", " + ptx(coordinates) + "]";
}

void ptx::loadBox(Emitter &emit, Value map, ValueRange coordinates,
                  Value address, Value barrier, Value receivers,
                  bool isCountedInPair, Value predicate) {
  InlinePTX ptx(emit);
  std::string destination = ptx(address);
  std::string box = spellBox(ptx, map, coordinates);
  std::string operands =
      formatv("[{0}], {1}, [{2}]", destination, box, ptx(barrier));
  StringRef suffix = isCountedInPair ? ".cta_group::2" : "";
  if (receivers) {
    suffix = ".multicast::cluster";
    operands += ", " + ptx(receivers);
  }
  ptx.finish(formatv("cp.async.bulk.tensor.{0}d.shared::{1}.global"
                     ".mbarrier::complete_tx::bytes{2} {3};",
                     coordinates.size(), suffix.empty() ? "cta" : "cluster",
                     suffix, operands),
             predicate);
}

void ptx::storeBox(Emitter &emit, Value map, ValueRange coordinates,
                   Value address, Value predicate) {
  InlinePTX ptx(emit);
  std::string box = spellBox(ptx, map, coordinates);
  ptx.finish(formatv("cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group "
                     "{1}, [{2}];",
                     coordinates.size(), box, ptx(address)),
             predicate);
}

void ptx::commitStores(Emitter &emit) {
  emit.create<NVVM::CpAsyncBulkCommitGroupOp>();
}

void ptx::waitStoresWritten(Emitter &emit) {
  emit.create<NVVM::CpAsyncBulkWaitGroupOp>(0, /*read=*/nullptr);
}

void ptx::waitStoresRead(Emitter &emit, int64_t keep) {
  emit.create<NVVM::CpAsyncBulkWaitGroupOp>(static_cast<uint32_t>(keep),
                                            emit.builder.getUnitAttr());
}
