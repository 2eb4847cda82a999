//===- Candidates.cpp - The schedules that a launch chooses among ---------===//

#include "Candidates.h"

#include "CostModel.h"
#include "FitToTarget.h"
#include "HostExprBuilder.h"
#include "Preconditions.h"
#include "tile/Conversion/TileToTileGPU/Sharing.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tilejit::compiler::countBytes;
using tilejit::runtime::Candidate;
using tilejit::runtime::HostExpr;

/// Tiles that fit as they are should win over tiles that must be split.
static constexpr int64_t splitPenalty = 2;

/// Whether teams would be a gain: one warpgroup keeps the tensor cores busy
/// alone, and has the registers for the sums and what the epilogue loads.
static bool suitsTeams(tile::KernelOp kernel, ArrayRef<Product> products,
                       const Schedule &teams) {
  constexpr int64_t mostRegisters = 192;
  constexpr int64_t bytesPerRegister =
      4 * target::warpsPerWarpgroup * layout::lanesPerWarp;
  int64_t registers = 0;
  for (const Product &product : products) {
    Product::Plan plan = product.plan(teams);
    if (product.route.atom->family != target::MmaFamily::Warpgroup ||
        plan.otherRegisters != 0 || product.isExpanded(true) ||
        product.isExpanded(false))
      return false;
    registers += plan.sumRegisters;
  }
  kernel.walk([&](tile::LoadOp load) {
    if (!load->getParentOfType<scf::ForOp>())
      registers += countBytes(load) / bytesPerRegister;
  });
  return registers <= mostRegisters;
}

/// The ways to share work that the kernel allows, as changes to `planned`.
static std::vector<Schedule> listSchedules(tile::KernelOp kernel,
                                           ArrayRef<Product> products,
                                           const Schedule &planned) {
  std::vector<Schedule> all = {planned};
  // The estimates for sharing do not cover reductions.
  if (containsOp<tile::ReduceOp, tile::ScanOp>(kernel))
    return all;
  Schedule teams = planned;
  teams.teams = 2;
  teams.splitM = teams.splitN = 1;
  teams.warps = target::warpsPerWarpgroup;
  if (!findTeamObstacle(kernel, products) &&
      suitsTeams(kernel, products, teams))
    all.push_back(teams);
  // A tie goes to the earlier one, and teams run a little faster along y.
  if (!findMulticastObstacle(kernel, products))
    for (const Schedule &single : std::vector<Schedule>(all))
      for (int64_t multicast :
           single.teams > 1 ? std::array{2, 1, 3} : std::array{1, 2, 3})
        all.emplace_back(single).multicast = multicast;

  int64_t sumBytes = 0;
  for (const Product &product : products)
    sumBytes += countBytes(product.op->getResult(0));
  if (!findSplitKObstacle(kernel, products) &&
      sumBytes <= getTarget(kernel).sharedBytesPerBlock / 4)
    for (int64_t splitK : {2, 4})
      all.emplace_back(planned).splitK = splitK;
  return all;
}

static bool leavesScheduleOpen(tile::KernelOp kernel) {
  Schedule schedule = Schedule::of(kernel);
  return llvm::all_of(Schedule::getFields(), [&](const Schedule::Field &field) {
    return !(schedule.*field.member) || field.member == &Schedule::emulation;
  });
}

FailureOr<std::vector<Candidate>>
tilejit::compiler::estimateSchedules(tile::KernelOp kernel) {
  bool isOpen = leavesScheduleOpen(kernel);
  std::vector<runtime::Precondition> preconditions = takePreconditions(kernel);
  FailureOr<bool> isSplit = splitAndPlan(kernel);
  if (failed(isSplit))
    return failure();
  FailureOr<std::vector<HostExpr>> grid = HostExprBuilder().buildGrid(kernel);
  FailureOr<std::vector<Product>> products = Product::findAll(kernel);
  if (failed(grid) || failed(products))
    return failure();
  // The caller's grid was made for certain constants, so none may look better.
  if (grid->empty())
    return std::vector<Candidate>{{{}, HostExpr()}};

  Schedule planned = Schedule::of(kernel);
  std::vector<Candidate> candidates;
  for (const Schedule &schedule :
       isOpen && !*isSplit ? listSchedules(kernel, *products, planned)
                           : std::vector<Schedule>{planned}) {
    if (isOpen && schedule.multicast > 1 && grid->size() < 2)
      continue;
    Candidate &candidate = candidates.emplace_back();
    HostExpr cycles = estimateCycles(kernel, *products, schedule, *grid) *
                      (*isSplit ? splitPenalty : 1);
    for (const runtime::Precondition &precondition : preconditions)
      cycles = HostExpr::select(precondition.condition, cycles, INT64_MAX);
    candidate.cycles = std::move(cycles);
    for (const Schedule::Field &field : Schedule::getFields())
      if (const std::optional<int64_t> &value = schedule.*field.member;
          value && value != planned.*field.member)
        candidate.settings[("schedule." + field.name).str()] = *value;
  }
  return candidates;
}
