//===- SpecializeWarps.cpp - A role for each kind of work -----------------===//

#include "FormChannels.h"
#include "Slice.h"
#include "tile/Conversion/TileToTileGPU/Passes.h"
#include "tile/Conversion/TileToTileGPU/RegisterBudget.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tile/Conversion/TileToTileGPU/TileToTileGPUPasses.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// The slices of one program, by role.
class RoleSlices {
public:
  RoleSlices(scf::ForOp blockLoop, const Duties &duties);

  Slice &operator[](Role role) { return slices[static_cast<size_t>(role)]; }

private:
  std::array<Slice, numRoles> slices;
};
} // namespace

RoleSlices::RoleSlices(scf::ForOp blockLoop, const Duties &duties) {
  blockLoop.walk([&](Operation *op) {
    if (duties.contains(op) || hasEffect<MemoryEffects::Write>(op))
      (*this)[duties.lookup_or(op, Role::Compute)].add(op);
  });
  // So far a channel has one wait and one release. Whoever waits, releases.
  blockLoop.walk([&](ReleaseOp release) {
    Operation *wait =
        *llvm::find_if(release.getChannel().getUsers(), llvm::IsaPred<WaitOp>);
    if (llvm::none_of(slices, [&](const Slice &slice) {
          return slice.getOps().contains(wait);
        }))
      (*this)[Role::Compute].add(wait);
    for (Slice &slice : slices)
      if (slice.getOps().contains(wait))
        slice.add(release);
  });
}

/// Enough warps that none of their threads has more than `perThread` of `work`.
static int64_t countWarps(int64_t work, int64_t perThread, int64_t most) {
  auto wanted = static_cast<int64_t>(llvm::PowerOf2Ceil(
      llvm::divideCeilSigned(work, perThread * layout::lanesPerWarp)));
  return std::clamp<int64_t>(wanted, 1, most);
}

static int64_t countHelperWarps(Role role, const Slice &slice,
                                bool usesTensorMemory) {
  if (role == Role::Prepare)
    return countWarps(slice.getLargestTile(), 128,
                      2 * target::warpsPerWarpgroup);
  // One thread can keep the copy engine or the tensor cores busy.
  int64_t copies = 0;
  for (Operation *op : slice.getOps())
    if (auto copy = dyn_cast<CopyOp>(op))
      copies +=
          ShapedType::getNumElements(copy.getBuffer().getType().getShape()) /
          copy.getVector();
  if (copies == 0 || usesTensorMemory)
    return countWarps(copies, 12, target::warpsPerWarpgroup);
  return target::warpsPerWarpgroup;
}

static void formRoles(tile::KernelOp kernel, scf::ForOp blockLoop,
                      const Duties &duties, int64_t computeWarps) {
  constexpr std::array<StringLiteral, numRoles> names = {
      "compute", "prepare", "copy", "epilogue_load", "load", "mma"};
  RoleSlices slices(blockLoop, duties);
  bool usesTensorMemory = !slices[Role::Mma].getOps().empty();
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
  builder.setInsertionPointAfter(blockLoop);
  for (auto [index, name] : llvm::enumerate(names)) {
    auto role = static_cast<Role>(index);
    if (role != Role::Compute && slices[role].getOps().empty())
      continue;
    int64_t warps = role == Role::Compute ? computeWarps
                                          : countHelperWarps(role, slices[role],
                                                             usesTensorMemory);
    slices[role].cloneInto(RoleOp::create(
        builder, name, warps, nullptr, role == Role::Mma && isPaired(kernel)));
  }
}

/// Whether the accumulators that `role` reads from tensor memory leave room.
static bool holdsSums(RoleOp role, int64_t registers) {
  constexpr int64_t forEpilogue = 40;
  int64_t elements = 0;
  role.walk(
      [&](AccumulatorOp sum) { elements += sum.getType().getNumElements(); });
  return elements != 0 && !containsOp<MmaOp>(role) &&
         elements / (role.getWarps() * layout::lanesPerWarp) + forEpilogue <=
             registers;
}

static LogicalResult shareRegisters(tile::KernelOp kernel) {
  SmallVector<RoleOp> helpers(kernel.getOps<RoleOp>());
  RoleOp compute = helpers.front();
  helpers.erase(helpers.begin());
  int64_t helperWarps = getNumWarps(kernel) - compute.getAllWarps();
  if (int64_t most = getTarget(kernel).getMaxWarps();
      getNumWarps(kernel) > most)
    return emitOverfull(kernel, kernel.getLoc())
           << compute.getAllWarps() << " warps that compute and " << helperWarps
           << " that help do not fit, since a block has at most " << most
           << "; use fewer warps";
  if (helpers.empty())
    return success();
  RegisterBudget budget(getTarget(kernel), compute.getAllWarps(),
                        llvm::any_of(helpers, containsOp<CopyOp, WriteOp>),
                        helperWarps);
  if (!budget.isTraded || holdsSums(compute, budget.atLaunch))
    return success();
  compute.setRegisters(budget.compute);
  for (RoleOp helper : helpers)
    helper.setRegisters(budget.load);
  return success();
}

/// Both call a function, and ptxas lets no wgmma run across a call.
static void remarkOnCalls(tile::KernelOp kernel) {
  auto isPending = [](MmaOp mma) -> WalkResult {
    return failure(mma.needsPending());
  };
  if (!kernel.walk(isPending).wasInterrupted())
    return;
  kernel.walk([](Operation *op) {
    if (isa<tile::PrintOp, tile::AssertOp>(op))
      emitRemark(op->getLoc(), "the kernel's products will not overlap, "
                               "because this calls a function");
  });
}

namespace {
struct SpecializeWarpsPass
    : tile_gpu::impl::SpecializeWarpsPassBase<SpecializeWarpsPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    Block &body = kernel.getBodyRegion().front();
    if (hasRoles(kernel))
      return;
    std::optional<int64_t> warps = Schedule::of(kernel).warps;
    if (!warps || body.empty() || !body.back().hasAttr(blockLoopAttrName)) {
      emitError(kernel.getLoc(),
                "roles need a schedule and a block loop; run "
                "--tile-select-mma and --tile-form-block-loop");
      return signalPassFailure();
    }
    remarkOnCalls(kernel);
    auto blockLoop = cast<scf::ForOp>(body.back());
    OpBuilder declare(blockLoop);
    Duties duties;
    formLoadChannels(kernel, declare, duties);
    formGatherChannels(kernel, declare, duties);
    formTensorChannels(kernel, declare, duties);
    formRoles(kernel, blockLoop, duties, *warps);
    if (Schedule::of(kernel).launchControl == 1)
      formScheduler(kernel, declare);
    if (Schedule::of(kernel).teams == 2)
      formTeams(*kernel.getOps<RoleOp>().begin(), declare);
    blockLoop.erase();
    if (failed(shareRegisters(kernel)))
      return signalPassFailure();
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (!isa<tile::WorkspaceOp>(op) && isOpTriviallyDead(&op))
        op.erase();
  }
};
} // namespace
