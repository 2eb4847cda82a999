//===- OverlapProducts.cpp - One product beside the work after another ----===//

#include "RotateLoop.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_OVERLAPPRODUCTSPASS
#include "tile/Dialect/TileGPU/Transforms/TileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// Addresses, counters and temporaries need about this many registers.
static constexpr int64_t spareRegisters = 20;

static int64_t countRegisters(Value tile) {
  const layout::RegisterLayout *layout = getLayout(tile.getType());
  if (!layout)
    return 0;
  Type element = getTileType(tile.getType()).getElementType();
  return llvm::divideCeilSigned(
      layout->getNumRegisters() * getStorageBits(element), 32);
}

/// The await of `mma`, if it has one and a begin to itself, in its block.
static AwaitOp getOwnAwait(MmaOp mma) {
  auto begin = mma.getAcc().getDefiningOp<BeginOp>();
  if (!begin || begin->getBlock() != mma->getBlock())
    return nullptr;
  return dyn_cast<AwaitOp>(*mma->user_begin());
}

/// The one operation within `scope` that is an `OpType` on `channel`, or null.
template <typename OpType>
static OpType getOnlyUse(ChannelOp channel, Operation *scope) {
  auto uses = llvm::filter_to_vector(channel->getUsers(), [&](Operation *user) {
    return isa<OpType>(user) && scope->isAncestor(user);
  });
  return uses.size() == 1 ? cast<OpType>(uses.front()) : nullptr;
}

namespace {
/// Puts the last product of a loop off until the next trip's first has started.
class Overlapper {
public:
  explicit Overlapper(scf::ForOp loop) : loop(loop) {}

  /// Whether the loop has a last product that only adds to a carried sum, and
  /// whose left operand is computed after its first product.
  bool matches();
  /// Says what prevents the rest, if anything does.
  std::optional<std::string> findObstacle();
  void apply();
  Location getLoc() { return products.back().getLoc(); }

private:
  bool collectSum();
  void collectFeeders(Value value, SetVector<Operation *> &ops);
  bool collectSlot(Value buffer);
  int64_t countLiveRegisters();
  void holdLeftOperand();
  bool endsOverlap(Operation *op);
  Rotation planTrip();
  Rotation planProducerTrip();

  scf::ForOp loop, producerLoop;
  SmallVector<MmaOp> products;
  /// What makes the last product's left operand, what changes the sum before
  /// it, what starts it, and what finishes it.
  SetVector<Operation *> operand, rescale, start, finish;
  AcquireOp acquire;
};
} // namespace

/// Whether `op` reads scratch that its block wrote once, and for it alone.
static bool endsExchange(Operation *op) {
  auto read = dyn_cast<ReadOp>(op);
  auto scratch = read ? read.getBuffer().getDefiningOp<AllocOp>() : nullptr;
  return scratch && scratch->getBlock() == op->getBlock() &&
         scratch.getResult().hasNUses(2);
}

/// Adds what merely converts or moves a tile into `value`, for no other user.
void Overlapper::collectFeeders(Value value, SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != loop.getBody() || !op->hasOneUse())
    return;
  if (!endsExchange(op) && !isa<arith::TruncFOp, arith::ConstantOp, RenameOp,
                                ShuffleOp, tile::BroadcastOp, tile::ReshapeOp,
                                tile::TransposeOp, tile::SplatOp>(op))
    return;
  for (Value source : op->getOperands())
    collectFeeders(source, ops);
  ops.insert(op);
}

/// Finds the chain from the carried sum to the last product's accumulator.
bool Overlapper::collectSum() {
  MmaOp last = products.back();
  AwaitOp await = getOwnAwait(last);
  if (!await->hasOneUse() ||
      *await->user_begin() != loop.getBody()->getTerminator())
    return false;
  Value sum = loop.getRegionIterArgs()[await->use_begin()->getOperandNumber()];
  while (sum.hasOneUse()) {
    Operation *op = *sum.user_begin();
    if (op == last.getAcc().getDefiningOp())
      return true;
    if (op->getBlock() != loop.getBody() || !isPure(op) ||
        op->getNumResults() != 1 || op->getNumRegions() != 0)
      break;
    for (Value other : op->getOperands())
      collectFeeders(other, rescale);
    rescale.insert(op);
    sum = op->getResult(0);
  }
  return false;
}

bool Overlapper::matches() {
  loop.walk([&](MmaOp mma) { products.push_back(mma); });
  if (products.size() < 2 || loop->hasAttr(blockLoopAttrName) ||
      llvm::any_of(products, [&](MmaOp mma) {
        return mma->getParentOp() != loop || !getOwnAwait(mma);
      }))
    return false;
  for (auto [mma, next] : llvm::zip(products, llvm::drop_begin(products)))
    if (next->isBeforeInBlock(getOwnAwait(mma)))
      return false;
  Operation *lhs = products.back().getLhs().getDefiningOp();
  return lhs && lhs->getBlock() == loop.getBody() &&
         getTileType(products.back().getLhs().getType()) &&
         products.front()->isBeforeInBlock(lhs) && collectSum();
}

/// Takes the slot of `buffer` along, if it serves the last product alone and
/// its producer can follow.
bool Overlapper::collectSlot(Value buffer) {
  auto stage = buffer.getDefiningOp<StageOp>();
  auto wait = stage ? stage.getSlot().getDefiningOp<WaitOp>() : nullptr;
  if (!wait || wait->getParentOp() != loop || !wait->hasOneUse() ||
      !stage->hasOneUse())
    return false;
  ChannelOp channel = getChannelOfSlot(wait);
  tile::KernelOp kernel = getKernel(loop);
  auto release = getOnlyUse<ReleaseOp>(channel, kernel);
  auto commit = getOnlyUse<CommitOp>(channel, kernel);
  acquire = getOnlyUse<AcquireOp>(channel, kernel);
  if (!release || !commit || !acquire || !getOnlyUse<WaitOp>(channel, kernel) ||
      release->getParentOp() != loop || release.getKeep() != 0 ||
      commit->getBlock() != acquire->getBlock() ||
      commit->isBeforeInBlock(acquire))
    return false;
  producerLoop = dyn_cast<scf::ForOp>(acquire->getParentOp());
  if (!producerLoop || producerLoop == loop || containsOp<WaitOp>(producerLoop))
    return false;
  // Only numbers can be carried to the next trip, and no view or buffer.
  for (Operation *op = acquire; op != commit; op = op->getNextNode())
    if (!isa<AcquireOp, StageOp, TmaLoadOp, CopyOp, AwaitCopiesOp>(op) ||
        llvm::any_of(op->getOperands(), [&](Value value) {
          return isa<tile::ViewType>(value.getType()) &&
                 !producerLoop.isDefinedOutsideOfLoop(value);
        }))
      return false;
  start.insert(wait);
  start.insert(stage);
  finish.insert(release);
  return true;
}

/// While both products run, a thread holds the first one's result, the last
/// one's left operand, and all that outlasts a trip.
int64_t Overlapper::countLiveRegisters() {
  SetVector<Value> live;
  getUsedValuesDefinedAbove(loop.getRegion(), live);
  live.insert_range(loop.getRegionIterArgs());
  live.insert(products.front().getResult());
  Value lhs = products.back().getLhs();
  live.insert(lhs);
  // An operand that cannot be made last lives beside the previous trip's.
  return spareRegisters + (operand.empty() ? countRegisters(lhs) : 0) +
         llvm::sum_of(llvm::map_range(live, countRegisters), int64_t{0});
}

static int64_t getRegisterBudget(Operation *op) {
  return op->getParentOfType<RoleOp>().getRegisters().value_or(
      target::getRegistersAtLaunch(getNumWarps(getKernel(op)),
                                   getTarget(op).occupancy));
}

std::optional<std::string> Overlapper::findObstacle() {
  if (!loop.getStep().getType().isIndex() &&
      !matchPattern(loop.getStep(), m_One()))
    return "the loop's counter may wrap after its first trip; use an index";
  // Peeling a trip would give the store's staging buffer a second user.
  if (containsOp<TmaStoreOp>(loop))
    return "its loop stores a tile by TMA";
  MmaOp last = products.back();
  finish.insert(getOwnAwait(last));
  if (!collectSlot(last.getRhs()))
    return "its right operand is not a load that runs ahead for it alone";
  // Roles that hand each other several slots in a trip must keep their order.
  if (containsOp<AcquireOp>(loop) ||
      loop.walk([&](WaitOp wait) -> WalkResult {
            return success(wait->getParentOp() == loop &&
                           getOnlyUse<WaitOp>(getChannelOfSlot(wait), loop));
          })
          .wasInterrupted())
    return "a load runs ahead in a loop or branch inside its loop";
  start.insert(last.getAcc().getDefiningOp());
  start.insert(last);
  collectFeeders(last.getLhs(), operand);
  if (int64_t needed = countLiveRegisters();
      needed > getRegisterBudget(loop) &&
      Schedule::of(getKernel(loop)).overlap != 1)
    return "that would take " + std::to_string(needed) +
           " registers, and a thread has " +
           std::to_string(getRegisterBudget(loop));
  return std::nullopt;
}

/// Reads the first product's left operand into registers once, if every trip
/// has the same and there is room. That saves the product a third of its reads
/// of shared memory, and frees the slot for the next block's load.
void Overlapper::holdLeftOperand() {
  MmaOp first = products.front();
  auto stage = first.getLhs().getDefiningOp<StageOp>();
  target::MmaTiling tiling = first.getTiling();
  if (!stage || stage->getBlock() != loop->getBlock() || !stage->hasOneUse() ||
      first.getTransposeLhs() || first.getLhsType() ||
      first.getMatrix(true).getK() != tiling.getPaddedK())
    return;
  auto buffer = cast<BufferType>(stage.getType());
  ImplicitLocOpBuilder builder(stage.getLoc(), loop);
  auto read =
      ReadOp::create(builder,
                     withLayout(RankedTensorType::get(buffer.getShape(),
                                                      buffer.getElementType()),
                                tiling.getLhsLayout()),
                     stage, ValueRange());
  if (countLiveRegisters() + countRegisters(read) > getRegisterBudget(loop))
    return read.erase();
  first.getLhsMutable().set(read);
  auto release = getOnlyUse<ReleaseOp>(getChannelOfSlot(stage.getSlot()),
                                       loop->getParentOfType<RoleOp>());
  if (release && release->getBlock() == loop->getBlock() &&
      stage.getSlot().hasOneUse())
    release->moveBefore(loop);
}

/// Whether the late product must be over before `op`. Awaiting a further
/// product would wait for it anyway. A library function of a whole tile keeps a
/// slow unit busy, and the work that needs the late product fills its gaps.
bool Overlapper::endsOverlap(Operation *op) {
  if (isa<MmaOp>(op))
    return true;
  return isLibraryFunction(op) &&
         countRegisters(op->getResult(0)) >= countRegisters(products.front());
}

Rotation Overlapper::planTrip() {
  Rotation trip;
  trip.late.insert_range(start);
  trip.late.insert_range(finish);
  SmallVector<Operation *> others;
  for (Operation &op : loop.getBody()->without_terminator())
    if (!trip.late.contains(&op) && !operand.contains(&op) &&
        !rescale.contains(&op))
      others.push_back(&op);
  auto *afterFirst = std::next(llvm::find(others, products.front()));
  auto *end = std::find_if(
      std::next(llvm::find(others, getOwnAwait(products.front()))),
      others.end(), [&](Operation *op) { return endsOverlap(op); });

  trip.order.append(others.begin(), afterFirst);
  llvm::append_range(trip.order, start);
  trip.order.append(afterFirst, end);
  llvm::append_range(trip.order, finish);
  trip.order.append(end, others.end());
  // These take the registers that the late product has left.
  llvm::append_range(trip.order, operand);
  llvm::append_range(trip.order, rescale);
  return trip;
}

/// Each slot is free once the consumer has ended an earlier trip, so any order
/// within a trip is safe. The late slot is needed last.
Rotation Overlapper::planProducerTrip() {
  SmallVector<Operation *> fill = {acquire};
  while (!isa<CommitOp>(fill.back()))
    fill.push_back(fill.back()->getNextNode());
  Rotation trip;
  trip.late.insert_range(fill);
  for (Operation &op : producerLoop.getBody()->without_terminator())
    if (!trip.late.contains(&op))
      trip.order.push_back(&op);
  llvm::append_range(trip.order, fill);
  return trip;
}

/// The slots that `rotated` was the last to need are free before the last late
/// product, so their next loads can start.
static void releaseBeforeLastProduct(scf::ForOp rotated) {
  auto branch = cast<scf::IfOp>(rotated->getParentOp());
  OpBuilder taken(rotated->getNextNode());
  OpBuilder skipped(branch.elseYield());
  while (auto release = dyn_cast_if_present<ReleaseOp>(branch->getNextNode())) {
    taken.clone(*release);
    skipped.clone(*release);
    release.erase();
  }
}

void Overlapper::apply() {
  holdLeftOperand();
  scf::ForOp rotated = rotateLoop(loop, planTrip());
  rotateLoop(producerLoop, planProducerTrip());
  MmaOp first = *rotated.getOps<MmaOp>().begin();
  getOwnAwait(first).setKeep(1);
  releaseBeforeLastProduct(rotated);
  // A second copy of the body takes a few registers, which such a loop has.
  Schedule schedule = Schedule::of(getKernel(rotated));
  schedule.maskLoops = schedule.maskLoops.value_or(1);
  schedule.attachTo(getKernel(rotated));
}

namespace {
struct OverlapProductsPass
    : tile_gpu::impl::OverlapProductsPassBase<OverlapProductsPass> {
  void runOnOperation() override {
    if (Schedule schedule = Schedule::of(getOperation());
        schedule.overlap == 0 || schedule.teams > 1)
      return;
    // A loop that matches has no other around or inside it that does.
    SmallVector<Overlapper, 1> found;
    getOperation().walk([&](scf::ForOp loop) {
      if (Overlapper overlapper(loop); overlapper.matches())
        found.push_back(overlapper);
    });
    for (Overlapper &overlapper : found) {
      if (std::optional<std::string> obstacle = overlapper.findObstacle())
        emitRemark(overlapper.getLoc(),
                   "this product does not overlap the next trip, because ")
            << *obstacle;
      else
        overlapper.apply();
    }
  }
};
} // namespace
