//===- ForeignLaunch.cpp - Compiling for a launcher that is not ours ------===//

#include "ForeignLaunch.h"

#include "tile/Dialect/TileGPU/IR/Launcher.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace tilejit;

void compiler::resetLauncherFields(tile::KernelOp kernel) {
  kernel->removeAttr(foreignAttrName);
  kernel->removeAttr(staticSharedAttrName);
  kernel->setAttr(overlapAttrName, UnitAttr::get(kernel.getContext()));
}

LogicalResult compiler::setLauncherField(tile::KernelOp kernel, StringRef name,
                                         int64_t value) {
  if (name != foreignAttrName && name != staticSharedAttrName &&
      name != overlapAttrName)
    return emitError(kernel.getLoc())
           << "unknown setting '" << name << "'; the launcher's are "
           << foreignAttrName << ", " << overlapAttrName << " and "
           << staticSharedAttrName;
  if (value != 0 && value != 1)
    return emitError(kernel.getLoc())
           << name << " is " << value << ", but must be 0 or 1";
  if (value == 1)
    kernel->setAttr(name, UnitAttr::get(kernel.getContext()));
  else
    kernel->removeAttr(name);
  return success();
}

LogicalResult compiler::adaptToLauncher(tile::KernelOp kernel) {
  if (!getTarget(kernel).has(target::DependentLaunch))
    kernel->removeAttr(overlapAttrName);
  bool isStatic = kernel->hasAttr(staticSharedAttrName);
  if (!hasForeignLauncher(kernel)) {
    if (!isStatic)
      return success();
    return emitError(kernel.getLoc())
           << staticSharedAttrName << " needs " << foreignAttrName << "=1";
  }
  if (containsOp<RoleOp>(kernel))
    return emitError(kernel.getLoc(), "a kernel written in tile_gpu cannot "
                                      "have a foreign launcher");
  for (BlockArgument param : kernel.getArguments())
    if (isa<tile::ViewType>(param.getType()))
      return emitError(param.getLoc())
             << "parameter " << param.getArgNumber()
             << " is a view, but a foreign launcher passes only pointers and "
                "scalars; make the view with tile.make_view";

  Schedule schedule = Schedule::of(kernel);
  for (const Schedule::Field &field : Schedule::getFields()) {
    if (!llvm::is_contained({&Schedule::persistent, &Schedule::groupM,
                             &Schedule::cluster, &Schedule::launchControl},
                            field.member))
      continue;
    // The lowest value of each means one physical block per logical one, in
    // the hardware's order.
    std::optional<int64_t> &value = schedule.*field.member;
    if (value.value_or(field.min) != field.min)
      return emitError(kernel.getLoc())
             << "schedule." << field.name << " must be " << field.min
             << " under a foreign launcher, which chooses the grid itself";
    value = field.min;
  }
  schedule.attachTo(kernel);
  return success();
}

LogicalResult compiler::describeForLauncher(tile::KernelOp kernel,
                                            runtime::LaunchRecord &record) {
  record.overlapsPrevious = kernel->hasAttr(overlapAttrName);
  if (!hasForeignLauncher(kernel))
    return success();
  if (record.workspaceBytes != 0)
    return emitError((*kernel.getOps<tile::WorkspaceOp>().begin()).getLoc())
           << "each block needs " << record.workspaceBytes
           << " bytes of global memory for tiles that it cannot hold, and this "
              "launcher gives it none; use smaller tiles";

  // The launcher looks the entry up by the kernel's name. Python's private
  // names begin with an underscore, which few of our own symbols do.
  StringRef name = kernel.getSymName();
  if (name.size() > 1 && name.starts_with('_') && !name.starts_with("__nv") &&
      !name.starts_with("_shared_memory") && name != "__assertfail" &&
      llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    record.entry = name;

  if (kernel->hasAttr(staticSharedAttrName))
    record.sharedBytes = 0;
  return success();
}
