//===- TileGPUDialect.cpp - The dialect, and queries about its IR ---------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Dialect/TileGPU/IR/Launcher.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile_gpu;

#include "tile/Dialect/TileGPU/IR/TileGPUDialect.cpp.inc"

namespace {
/// Prints each layout once, at the top of the file.
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<LayoutAttr, SharedAttr>(attr))
      return AliasResult::NoAlias;
    os << (isa<LayoutAttr>(attr) ? "layout" : "shared");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGPUDialect::initialize() {
  registerAttributesAndTypes();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileGPU/IR/TileGPUOps.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
}

LogicalResult TileGPUDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute attr) {
  StringRef name = attr.getName();
  Attribute value = attr.getValue();
  auto require = [&](bool holds, StringRef what) -> LogicalResult {
    if (!holds)
      return op->emitError() << "'" << name << "' must be " << what;
    return success();
  };

  if (name == targetAttrName) {
    auto text = dyn_cast<StringAttr>(value);
    if (text && !target::findTarget(text.getValue()))
      return op->emitError(target::describeUnknownTarget(text.getValue()));
    return require(text && isa<tile::KernelOp>(op), "a string on a kernel");
  }
  if (name == scheduleAttrName)
    return require(isa<ScheduleAttr>(value) && isa<tile::KernelOp>(op),
                   "a #tile_gpu.schedule on a kernel");
  if (name == overfullAttrName)
    return require(isa<tile::KernelOp>(op), "on a kernel");
  if (name == blockLoopAttrName)
    return require(isa<scf::ForOp, scf::WhileOp>(op), "on a loop");
  if (name == usualAttrName)
    return require(isa<scf::IfOp>(op), "on a branch");
  if (name == vectorAttrName) {
    auto width = dyn_cast<IntegerAttr>(value);
    return require(width && width.getType().isSignlessInteger(64) &&
                       width.getValue().isPowerOf2() && width.getInt() > 0 &&
                       isa<tile::LoadOp, tile::StoreOp>(op),
                   "a power of two on a load or store");
  }
  return op->emitError() << "unknown attribute '" << name << "'";
}

int64_t tile_gpu::getStorageBits(Type elementType) {
  if (elementType.isIndex())
    return 64;
  if (elementType.isTF32())
    return 32;
  if (elementType.isInteger(1) || tile::isSubByte(elementType))
    return 8;
  return elementType.getIntOrFloatBitWidth();
}

std::string tile_gpu::spellType(Type elementType) {
  return llvm::to_string(elementType);
}

static LogicalResult verifyPendingValue(Value value) {
  if (!isa<PendingType>(value.getType()))
    return success();
  if (value.use_empty())
    return emitError(value.getLoc(), "this accumulator is never awaited");
  Operation *user = *value.user_begin();
  if (!value.hasOneUse() || user->getBlock() != value.getParentBlock())
    return emitError(value.getLoc(),
                     "this accumulator may be used several times while "
                     "pending; await it first");
  if (isa<scf::YieldOp>(user))
    user = user->getParentOp();
  if (!isa<MmaOp, AwaitOp, scf::ForOp>(user))
    return user->emitOpError(
        "cannot take a pending accumulator; await it first");
  return success();
}

LogicalResult tile_gpu::verifyPendingValues(tile::KernelOp kernel) {
  WalkResult result = kernel.walk([](Block *block) -> WalkResult {
    SmallVector<Value> values(block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(values, op.getResults());
    return success(llvm::all_of(values, [](Value value) {
      return succeeded(verifyPendingValue(value));
    }));
  });
  return failure(result.wasInterrupted());
}

InFlightDiagnostic tile_gpu::emitOverfull(tile::KernelOp kernel, Location loc) {
  kernel->setAttr(overfullAttrName, UnitAttr::get(kernel.getContext()));
  return emitError(loc);
}

tile::KernelOp tile_gpu::getKernel(Operation *op) {
  if (auto kernel = dyn_cast<tile::KernelOp>(op))
    return kernel;
  return op->getParentOfType<tile::KernelOp>();
}

const target::Target &tile_gpu::getTarget(Operation *op) {
  tile::KernelOp kernel = getKernel(op);
  auto name = kernel->getAttrOfType<StringAttr>(targetAttrName);
  const target::Target &named =
      name ? *target::findTarget(name.getValue()) : target::getDefaultTarget();
  auto schedule = kernel->getAttrOfType<ScheduleAttr>(scheduleAttrName);
  return target::getShare(named,
                          schedule ? schedule.getOccupancy().value_or(1) : 1,
                          kernel->hasAttr(staticSharedAttrName));
}

RankedTensorType tile_gpu::getTileType(Type type) {
  if (auto pending = dyn_cast<PendingType>(type))
    return pending.getTile();
  return dyn_cast<RankedTensorType>(type);
}

const layout::RegisterLayout *tile_gpu::getLayout(Type type) {
  RankedTensorType tile = getTileType(type);
  auto attr = dyn_cast_or_null<LayoutAttr>(tile ? tile.getEncoding() : nullptr);
  return attr ? &attr.getValue() : nullptr;
}

RankedTensorType tile_gpu::withLayout(Type type,
                                      const layout::RegisterLayout &layout) {
  return cast<RankedTensorType>(type).cloneWithEncoding(
      LayoutAttr::get(type.getContext(), layout));
}

bool tile_gpu::actsOnEachElement(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() ||
         isa<tile::GatherOp, tile::ScatterOp, tile::AtomicRmwOp,
             tile::AtomicCasOp, tile::InlinePtxOp, tile::ScanOp, BeginOp,
             AwaitOp, CompactOp, CopyOp, ClusterSumOp>(op);
}

std::optional<layout::Coord> tile_gpu::getStaticOffsets(tile::SliceOp slice) {
  layout::Coord offsets;
  for (auto [offset, outer, inner] : llvm::zip_equal(
           slice.getOffsets(), slice.getSource().getType().getShape(),
           slice.getType().getShape())) {
    std::optional<int64_t> value = getConstantIntValue(offset);
    if (!value)
      return std::nullopt;
    offsets.push_back(std::clamp<int64_t>(*value, 0, outer - inner));
  }
  return offsets;
}

bool tile_gpu::isLibraryFunction(Operation *op) {
  return isa_and_present<math::MathDialect>(op->getDialect()) &&
         !isa<math::FmaOp, math::AbsFOp, math::CopySignOp>(op);
}

Value tile_gpu::makesTrip(OpBuilder &builder, scf::ForOp loop, Value counter) {
  return arith::CmpIOp::create(builder, loop.getLoc(),
                               loop.getUnsignedCmp()
                                   ? arith::CmpIPredicate::ult
                                   : arith::CmpIPredicate::slt,
                               counter, loop.getUpperBound());
}

bool tile_gpu::isPaired(Operation *op) {
  return Schedule::of(getKernel(op)).cluster == 2;
}

int64_t tile_gpu::getClusterSize(Operation *op) {
  Schedule schedule = Schedule::of(getKernel(op));
  if (schedule.multicast > 0)
    return int64_t{1} << schedule.getMulticastAxes().size();
  return schedule.cluster == 2 ? 2 : schedule.splitK.value_or(1);
}

unsigned tile_gpu::getMulticastBits(ChannelOp channel) {
  unsigned bits = 0;
  for (Operation *taker : channel->getUsers())
    for (Operation *stage : taker->getUsers())
      for (Operation *user : stage->getUsers())
        if (auto load = dyn_cast<TmaLoadOp>(user); load && load.getMulticast())
          bits |= 1U << load.getBit();
  return bits;
}

bool tile_gpu::isReadByTensorCores(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    if (auto mma = dyn_cast<MmaOp>(user))
      return mma.usesDescriptors() &&
             (mma.getLhs() == buffer || mma.getRhs() == buffer);
    return isa<TmemCopyOp>(user) ||
           (isa<StageOp>(user) && isReadByTensorCores(user->getResult(0)));
  });
}

bool tile_gpu::startsTensorWork(Operation *op) {
  return isa<TmemCopyOp>(op) ||
         (isa<MmaOp>(op) && isa<TmemType>(op->getResult(0).getType()));
}

std::optional<Regrouping> Regrouping::of(Operation *op) {
  if (auto unpack = dyn_cast_or_null<tile::UnpackOp>(op)) {
    tile::PackingGroup group =
        tile::getPackingGroup(unpack.getType().getElementType());
    return Regrouping{static_cast<int>(unpack.getAxis()), group.bytes,
                      group.elements};
  }
  if (auto pack = dyn_cast_or_null<tile::PackOp>(op)) {
    tile::PackingGroup group =
        tile::getPackingGroup(pack.getSource().getType().getElementType());
    return Regrouping{static_cast<int>(pack.getAxis()), group.elements,
                      group.bytes};
  }
  return std::nullopt;
}

AllocOp tile_gpu::getAlloc(Value buffer) {
  if (auto stage = buffer.getDefiningOp<StageOp>())
    buffer = stage.getRing();
  return buffer.getDefiningOp<AllocOp>();
}

SmallVector<Operation *> tile_gpu::getAccesses(Value alloc) {
  SmallVector<Operation *> accesses;
  for (Operation *user : alloc.getUsers()) {
    if (isa<StageOp>(user))
      llvm::append_range(accesses, user->getUsers());
    else
      accesses.push_back(user);
  }
  return accesses;
}

ChannelOp tile_gpu::getChannelOfSlot(Value slot) {
  Operation *taker = slot.getDefiningOp();
  if (!isa_and_present<AcquireOp, WaitOp>(taker))
    return nullptr;
  return taker->getOperand(0).getDefiningOp<ChannelOp>();
}

AcquireOp tile_gpu::getAcquire(Value buffer) {
  auto stage = buffer.getDefiningOp<StageOp>();
  return stage ? stage.getSlot().getDefiningOp<AcquireOp>() : nullptr;
}

void tile_gpu::writePadded(ImplicitLocOpBuilder &builder, Value tile,
                           Value buffer) {
  auto type = cast<BufferType>(buffer.getType());
  if (layout::countIndices(type.getLayout().getDigits()) !=
      ShapedType::getNumElements(type.getShape()))
    ClearOp::create(builder, buffer);
  WriteOp::create(builder, tile, buffer, ValueRange());
}

int64_t tile_gpu::getNumWarps(tile::KernelOp kernel) {
  int64_t numWarps = 0;
  bool tradesRegisters = false;
  for (RoleOp role : kernel.getOps<RoleOp>()) {
    numWarps += role.getAllWarps();
    tradesRegisters |= role.getRegisters().has_value();
  }
  return tradesRegisters ? llvm::alignTo(numWarps, target::warpsPerWarpgroup)
                         : numWarps;
}

int64_t tile_gpu::getVectorWidth(Operation *access) {
  auto width = access->getAttrOfType<IntegerAttr>(vectorAttrName);
  return width ? width.getInt() : 1;
}

bool tile_gpu::splitsIntoWarpChunks(const layout::RegisterLayout &layout,
                                    ArrayRef<int64_t> shape,
                                    ArrayRef<int64_t> chunkShape) {
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    int64_t extent = chunkShape[axis];
    if (shape[axis] % extent != 0 || layout.getWarpRun(axis) % extent != 0 ||
        extent % layout::getReach(layout.getLanes(), axis) != 0)
      return false;
  }
  return true;
}
