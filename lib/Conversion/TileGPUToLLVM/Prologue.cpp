//===- Prologue.cpp - Parameters and thread indices -----------------------===//

#include "Instructions.h"
#include "Lowering.h"
#include "tile/Analysis/FactAnalysis.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Value Prologue::addParam(Type type, ArrayRef<NamedAttribute> attrs) {
  paramAttrs.push_back(DictionaryAttr::get(kernel.getContext(), attrs));
  return kernel.getBodyRegion().addArgument(type, kernel.getLoc());
}

ViewParts Prologue::addViewParams(Emitter &emit,
                                  TypedValue<tile::ViewType> view) {
  Type i64 = emit.builder.getI64Type();
  auto addEach = [&](ArrayRef<int64_t> known) {
    return llvm::map_to_vector(known, [&](int64_t value) {
      Value param = addParam(i64);
      return ShapedType::isStatic(value) ? emit.i64(value) : param;
    });
  };
  SmallVector<int64_t> strides(view.getType().getStrides());
  if (std::optional<int> axis = tile::getUnitStrideAxis(view))
    strides[*axis] = 1;
  return {addParam(i64), addEach(view.getType().getShape()), addEach(strides)};
}

static Prologue::ChannelRoles findChannelRoles(ChannelOp channel) {
  Prologue::ChannelRoles roles = {findRoles<CommitOp>(channel),
                                  findRoles<WaitOp>(channel)};
  for (Operation *taker : channel->getUsers())
    for (Operation *stage : taker->getUsers())
      if (llvm::any_of(stage->getUsers(), startsTensorWork))
        roles.tensorRoles.insert(taker->getParentOfType<RoleOp>());
  return roles;
}

Prologue::Prologue(tile::KernelOp kernel, LLVM::GlobalOp sharedMemory)
    : workspaceBytes(getWorkspaceBytes(kernel)), kernel(kernel) {
  auto builder = OpBuilder::atBlockBegin(&kernel.getBodyRegion().front());
  Emitter emit(builder, kernel);

  for (Value param : llvm::to_vector(kernel.getArguments())) {
    Type type = param.getType();
    if (auto view = dyn_cast<TypedValue<tile::ViewType>>(param))
      views[view] = addViewParams(emit, view);
    else if (isa<tile::PointerType>(type))
      views[param] = {addParam(builder.getI64Type()), {}, {}};
    else
      param.replaceAllUsesWith(
          emit.fromStorage(addParam(emit.getStorageType(type)), type));
  }
  for (auto [axis, count] : llvm::enumerate(logicalGrid))
    count = hasForeignLauncher(kernel) ? ptx::getBlockCount(emit, axis)
                                       : addParam(builder.getI32Type());
  // Without all three attributes, LLVM would copy the map to local memory.
  constexpr int64_t mapBytes = target::tma::tensorMapBytes;
  SmallVector<NamedAttribute> byValue = {
      {LLVM::LLVMDialect::getByValAttrName(),
       TypeAttr::get(LLVM::LLVMArrayType::get(builder.getI8Type(), mapBytes))},
      {LLVM::LLVMDialect::getAlignAttrName(),
       builder.getI64IntegerAttr(mapBytes)},
      {"nvvm.grid_constant", builder.getUnitAttr()}};
  for (const TensorMap &map : getTensorMaps(kernel))
    tensorMaps.emplace_back(
        map,
        addParam(LLVM::LLVMPointerType::get(kernel.getContext()), byValue));

  if (workspaceBytes != 0)
    workspaces = addParam(builder.getI64Type());

  for (ChannelOp channel : kernel.getOps<ChannelOp>())
    channelRoles[channel] = findChannelRoles(channel);

  Value thread = ptx::getThreadIndex(emit);
  lane = emit.rem(thread, layout::lanesPerWarp);
  warpInBlock = ptx::makeUniform(emit, emit.div(thread, layout::lanesPerWarp));
  sharedBase = emit.create<LLVM::PtrToIntOp>(
      builder.getI32Type(), emit.create<LLVM::AddressOfOp>(sharedMemory));
}

Value Prologue::getTensorMap(const TensorMap &map) const {
  return llvm::find_if(tensorMaps,
                       [&](const auto &entry) { return entry.first == map; })
      ->second;
}

Value Prologue::getWarp(Emitter &emit, Operation *op) const {
  auto role = op->getParentOfType<RoleOp>();
  Value warp = emit.add(warpInBlock, -role.getFirstWarp());
  return role.getTeams() == 1 ? warp : emit.rem(warp, role.getWarps());
}

Value Prologue::getThread(Emitter &emit, Operation *op) const {
  return emit.add(emit.mul(getWarp(emit, op), layout::lanesPerWarp), lane);
}

Value Prologue::allocate(Emitter &emit, Type type, int64_t count) {
  // Slots of the entry block are made once, and become registers if they can.
  OpBuilder::InsertionGuard guard(emit.builder);
  emit.builder.setInsertionPointAfterValue(sharedBase);
  return emit.create<LLVM::AllocaOp>(
      LLVM::LLVMPointerType::get(kernel.getContext()), type, emit.i32(count));
}

Value Prologue::getCounter(Emitter &emit, Operation *owner, int index) {
  Value &counter = counters[{owner, index}];
  if (!counter) {
    counter = allocate(emit, emit.builder.getI32Type(), 1);
    OpBuilder::InsertionGuard guard(emit.builder);
    emit.builder.setInsertionPointAfterValue(counter);
    emit.create<LLVM::StoreOp>(emit.i32(0), counter);
  }
  return counter;
}
