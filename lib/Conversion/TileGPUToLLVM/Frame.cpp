//===- Frame.cpp - The function that surrounds a kernel's roles -----------===//

#include "Cooperation.h"
#include "Instructions.h"
#include "Lowering.h"
#include "MmaInstructions.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static bool signalsAcrossBlocks(tile::KernelOp kernel) {
  return isPaired(kernel) || Schedule::of(kernel).multicast > 0;
}

/// Waits for all threads of the block, or of its cluster.
static void syncAll(tile::KernelOp kernel, const Prologue &prologue,
                    Emitter &emit) {
  if (prologue.numColumns != 0)
    ptx::fenceTensorWork(emit, /*isAfterSync=*/false);
  if (signalsAcrossBlocks(kernel))
    ptx::syncCluster(emit, /*ordersAccesses=*/isPaired(kernel));
  else
    syncBlock(kernel, emit);
  if (prologue.numColumns != 0)
    ptx::fenceTensorWork(emit, /*isAfterSync=*/true);
}

void tile_gpu::startBlock(tile::KernelOp kernel, Prologue &prologue) {
  auto reserves = kernel.getOps<TmemReserveOp>();
  if (kernel.getOps<ChannelOp>().empty() && reserves.empty() &&
      !containsOp<TakeOverOp>(kernel))
    return;
  // Allocations need the address of tensor memory, so they come after this.
  Operation *first = &*llvm::find_if(kernel.getBodyRegion().front(),
                                     llvm::IsaPred<RoleOp, TmemAllocOp>);
  OpBuilder builder(first);
  Emitter emit(builder, kernel);
  emit.when(emit.equal(ptx::getThreadIndex(emit), 0), [&] {
    for (Value map : llvm::make_second_range(prologue.tensorMaps))
      ptx::prefetchTensorMap(emit, map);
    for (ChannelOp channel : kernel.getOps<ChannelOp>())
      initializeChannel(channel, emit, prologue);
    kernel.walk(
        [&](TakeOverOp take) { initializeBaton(take, emit, prologue); });
    if (!prologue.tensorMaps.empty() || signalsAcrossBlocks(kernel) ||
        getTarget(kernel).has(target::LaunchControl))
      ptx::fenceBarrierInit(emit);
  });

  Value cell;
  for (TmemReserveOp reserve : reserves) {
    prologue.numColumns = reserve.getColumns().value_or(0);
    cell = prologue.getSharedAddress(
        emit, getAlloc(reserve.getCell()).getOffset().value_or(0));
    // A pair reserves together, so both blocks must have started.
    if (isPaired(kernel))
      ptx::syncCluster(emit);
    emit.when(emit.equal(prologue.warpInBlock, 0), [&] {
      ptx::syncWarp(emit);
      ptx::reserveColumns(emit, cell, prologue.numColumns, isPaired(kernel));
    });
  }
  syncAll(kernel, prologue, emit);
  if (cell)
    prologue.columns = ptx::load(emit, cell, emit.i32(0), /*predicate=*/{})[0];
}

/// A block must outlast all use of its tensor memory, and its partner's
/// arrivals.
static void endBlock(tile::KernelOp kernel, const Prologue &prologue) {
  if (prologue.numColumns == 0 && !signalsAcrossBlocks(kernel))
    return;
  auto builder = OpBuilder::atBlockEnd(&kernel.getBodyRegion().front());
  Emitter emit(builder, kernel);
  syncAll(kernel, prologue, emit);
  if (prologue.numColumns != 0)
    emit.when(emit.equal(prologue.warpInBlock, 0), [&] {
      ptx::freeColumns(emit, prologue.columns, prologue.numColumns,
                       isPaired(kernel));
    });
}

/// The registers that a thread starts with if its block trades them.
static int64_t getInitialRegisters(int64_t numWarps,
                                   const target::Target &target) {
  return target::getRegistersAtLaunch(numWarps, target.occupancy) /
         target::registerGranule * target::registerGranule;
}

/// Moves the body of `role` to `emit`, for the warps and blocks that run it.
static void placeRole(RoleOp role, Value isMember, Emitter &emit,
                      Prologue &prologue) {
  auto place = [&] {
    emit.builder.getBlock()->getOperations().splice(
        emit.builder.getInsertionPoint(), role.getBody()->getOperations());
    // Shared memory must outlast the copies that use it.
    if (prologue.storingRoles.contains(role))
      ptx::waitStoresRead(emit, 0);
    if (prologue.copyingRoles.contains(role))
      ptx::waitCopies(emit);
  };
  if (role.getLeader())
    isMember = emit.both(isMember, emit.equal(ptx::getClusterRank(emit), 0));
  if (isMember)
    emit.when(isMember, place);
  else
    place();
}

/// ptxas honours setmaxnreg only if each is in one arm of one chain of ifs. A
/// warpgroup must run the same one, so roles that share it share an arm.
static void branchToRoles(ArrayRef<RoleOp> roles, bool hasTraded,
                          int64_t numWarps, OpBuilder builder,
                          Prologue &prologue) {
  RoleOp first = roles.front();
  Emitter emit(builder, first);
  std::optional<int64_t> registers =
      hasTraded ? std::nullopt : first.getRegisters();
  ArrayRef<RoleOp> arm = roles.take_while([&](RoleOp role) {
    return role == first || (registers && role.getRegisters() == registers);
  });
  RoleOp last = arm.back();
  int64_t end = last.getFirstWarp() + last.getAllWarps();
  Value isMember = emit.less(prologue.warpInBlock, end);
  if (arm.size() != roles.size()) {
    auto branch = emit.create<scf::IfOp>(isMember, /*withElseRegion=*/true);
    branchToRoles(roles.drop_front(arm.size()), hasTraded, numWarps,
                  OpBuilder(branch.elseYield()), prologue);
    builder.setInsertionPoint(branch.thenYield());
  }
  if (registers)
    ptx::setRegisters(emit, *registers,
                      *registers >= getInitialRegisters(numWarps, emit.target));
  if (arm.size() > 1)
    return branchToRoles(arm, /*hasTraded=*/true, numWarps, builder, prologue);
  bool hasIdleWarps = roles.size() == 1 && end < numWarps;
  placeRole(first, hasIdleWarps ? isMember : Value(), emit, prologue);
}

void tile_gpu::finishKernel(tile::KernelOp kernel, Prologue &prologue) {
  int64_t numWarps = getNumWarps(kernel);
  const target::Target &target = getTarget(kernel);
  bool isResident = !prologue.channelRoles.empty() || target.occupancy > 1;
  bool tradesRegisters =
      (*kernel.getOps<RoleOp>().begin()).getRegisters().has_value();
  SmallVector<RoleOp> roles(kernel.getOps<RoleOp>());
  branchToRoles(roles, /*hasTraded=*/false, numWarps, OpBuilder(roles.front()),
                prologue);
  endBlock(kernel, prologue);
  for (RoleOp role : roles)
    role.erase();

  Block &body = kernel.getBodyRegion().front();
  body.eraseArguments(0, kernel.getFunctionType().getNumInputs());
  OpBuilder builder(kernel);
  auto function = LLVM::LLVMFuncOp::create(
      builder, kernel.getLoc(), getEntryName(kernel),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(kernel.getContext()),
                                  llvm::to_vector(body.getArgumentTypes())));
  function.getBody().takeBody(kernel.getBodyRegion());
  function.setAllArgAttrs(prologue.paramAttrs);
  function.setConvergent(true);
  function->setAttr("nvvm.kernel", builder.getUnitAttr());
  function->setAttr("nvvm.reqntid",
                    builder.getDenseI32ArrayAttr(
                        static_cast<int32_t>(numWarps * layout::lanesPerWarp)));
  if (auto size = static_cast<int32_t>(getClusterSize(kernel)); size > 1)
    function->setAttr("nvvm.cluster_dim",
                      builder.getDenseI32ArrayAttr({size, 1, 1}));
  // Or else ptxas saves registers for the sake of blocks that will not come.
  if (isResident && !tradesRegisters)
    function->setAttr(
        "nvvm.minctasm",
        builder.getI32IntegerAttr(static_cast<int32_t>(target.occupancy)));
  if (tradesRegisters)
    function->setAttr("nvvm.maxnreg",
                      builder.getI32IntegerAttr(static_cast<int32_t>(
                          getInitialRegisters(numWarps, target))));
  builder.setInsertionPointToEnd(&body);
  LLVM::ReturnOp::create(builder, kernel.getLoc(), ValueRange());
  kernel.erase();
}
