//===- Describe.cpp - Between a kernel's IR and the runtime's records -----===//

#include "Describe.h"

#include "HostExprBuilder.h"
#include "tile/Analysis/FactAnalysis.h"
#include "tile/Analysis/KernelInterface.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace tilejit;
using compiler::HostExprBuilder;
using runtime::HostExpr;
using runtime::MadeView;

static_assert(tile::workspaceAlignment ==
              runtime::LaunchRecord::workspaceAlignment);

static ElementType describeType(Type type) {
  // A kernel's verifier admits only types that the runtime knows.
  return runtime::parseElementType(spellType(type)).value_or(ElementType::F32);
}

static runtime::ParamFacts describeFacts(tile::FactsAttr attr) {
  runtime::ParamFacts facts;
  if (!attr)
    return facts;
  facts.divisor = attr.getDivisor();
  if (std::optional<int64_t> axis = attr.getUnitStride())
    facts.unitStride = static_cast<unsigned>(*axis);
  facts.strideDivisors = Dims(std::span(attr.getStrideDivisors()));
  facts.extentDivisors = Dims(std::span(attr.getExtentDivisors()));
  facts.disjoint = attr.getDisjoint();
  return facts;
}

static bool isWritten(Value memory) {
  return llvm::any_of(memory.getUsers(), [&](Operation *user) {
    if (auto made = dyn_cast<tile::MakeViewOp>(user))
      return isWritten(made);
    return hasEffect<MemoryEffects::Write>(user, memory);
  });
}

static bool isRead(Value memory) {
  return llvm::any_of(memory.getUsers(), [&](Operation *user) {
    if (auto made = dyn_cast<tile::MakeViewOp>(user))
      return isRead(made);
    return !isa<MemoryEffectOpInterface>(user) ||
           hasEffect<MemoryEffects::Read>(user, memory);
  });
}

std::vector<unsigned> compiler::findReadParams(tile::KernelOp kernel) {
  std::vector<unsigned> read;
  for (BlockArgument param : kernel.getArguments())
    if (isa<tile::ViewType, tile::PointerType>(param.getType()) &&
        isRead(param))
      read.push_back(param.getArgNumber());
  return read;
}

/// Calls `visit` with each stride of a made view that is a parameter, perhaps
/// cast to `index`, and with that parameter's position.
static void
forEachStrideParam(tile::KernelOp kernel,
                   function_ref<void(OpOperand &, unsigned)> visit) {
  kernel.walk([&](tile::MakeViewOp made) {
    for (OpOperand &stride : made.getStridesMutable()) {
      Value source = stride.get();
      while (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp,
                             arith::ExtSIOp, arith::ExtUIOp>(
          source.getDefiningOp()))
        source = source.getDefiningOp()->getOperand(0);
      auto param = dyn_cast<BlockArgument>(source);
      if (param && param.getOwner()->getParentOp() == kernel)
        visit(stride, param.getArgNumber());
    }
  });
}

static runtime::Param describeParam(tile::KernelOp kernel, unsigned position) {
  Value argument = kernel.getArgument(position);
  runtime::Param param{.facts = describeFacts(kernel.getFacts(position))};
  if (auto name = kernel.getArgAttrOfType<StringAttr>(
          position, tile::TileDialect::nameAttrName))
    param.name = name.getValue();
  Type type = kernel.getDeclaredType(position);
  if (auto view = dyn_cast<tile::ViewType>(type)) {
    param.isView = true;
    param.extents = view.getShape().vec();
    param.strides = view.getStrides().vec();
    type = view.getElementType();
  } else if (auto pointer = dyn_cast<tile::PointerType>(type)) {
    param.isView = param.isPointer = true;
    type = pointer.getElementType();
  }
  param.type = describeType(type);
  param.isWritten = param.isView && isWritten(argument);
  return param;
}

runtime::Signature compiler::describeSignature(tile::KernelOp kernel) {
  runtime::Signature signature;
  signature.name = kernel.getSymName();
  for (unsigned position = 0; position < kernel.getNumArguments(); ++position)
    signature.params.push_back(describeParam(kernel, position));
  forEachStrideParam(kernel, [&](OpOperand &, unsigned position) {
    signature.params[position].isStride = true;
  });
  for (tile::NamedConstantAttr constant : kernel.getConstants())
    signature.constants.push_back(
        {constant.getName().str(), constant.getCandidates().vec()});
  return signature;
}

void compiler::applyFacts(tile::KernelOp kernel,
                          ArrayRef<runtime::ParamFacts> facts) {
  auto toList = [](const Dims &dims) {
    return ArrayRef(dims.begin(), dims.end());
  };
  for (auto [position, param] : llvm::enumerate(facts)) {
    tile::FactsAttr attr;
    if (param != runtime::ParamFacts{.isOne = param.isOne})
      attr =
          tile::FactsAttr::get(kernel.getContext(), param.divisor,
                               param.unitStride, toList(param.strideDivisors),
                               toList(param.extentDivisors), param.disjoint);
    kernel.setFacts(position, attr);
  }
  forEachStrideParam(kernel, [&](OpOperand &stride, unsigned position) {
    if (position >= facts.size() || !facts[position].isOne)
      return;
    OpBuilder builder(stride.getOwner());
    stride.set(arith::ConstantIndexOp::create(builder,
                                              stride.getOwner()->getLoc(), 1));
  });
}

unsigned compiler::getLine(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

static std::optional<MadeView> describeView(tile::MakeViewOp made,
                                            HostExprBuilder &exprs) {
  if (made.getBase().getDefiningOp())
    return std::nullopt;
  bool isKnown = true;
  auto build = [&](Value value) {
    std::optional<HostExpr> expr = value ? exprs.build(value) : HostExpr(0);
    isKnown &= expr.has_value();
    return expr.value_or(0);
  };
  MadeView view{.param =
                    cast<BlockArgument>(Value(made.getBase())).getArgNumber(),
                .offset = build(made.getOffset()),
                .line = compiler::getLine(made)};
  for (auto [extent, stride] :
       llvm::zip(made.getExtents(), made.getStrides())) {
    view.extents.push_back(build(extent));
    view.strides.push_back(build(stride));
  }
  return isKnown ? std::optional(std::move(view)) : std::nullopt;
}

/// Any view, as a function of the arguments.
static std::optional<MadeView> describeView(Value view,
                                            HostExprBuilder &exprs) {
  if (auto made = view.getDefiningOp<tile::MakeViewOp>())
    return describeView(made, exprs);
  auto param = dyn_cast<BlockArgument>(view);
  if (!param)
    return std::nullopt;
  MadeView whole{.param = param.getArgNumber()};
  for (int axis = 0; axis < cast<tile::ViewType>(view.getType()).getRank();
       ++axis) {
    whole.extents.push_back(HostExpr::extent(whole.param, axis));
    whole.strides.push_back(HostExpr::stride(whole.param, axis));
  }
  return whole;
}

std::vector<MadeView> compiler::describeMadeViews(tile::KernelOp kernel) {
  std::vector<MadeView> views;
  HostExprBuilder exprs;
  kernel.walk([&](tile::MakeViewOp made) {
    if (!isa<tile::KernelOp, RoleOp>(made->getParentOp()))
      return;
    if (std::optional<MadeView> view = describeView(made, exprs))
      views.push_back(*std::move(view));
  });
  return views;
}

static runtime::TensorMapRecipe describeTensorMap(const TensorMap &map,
                                                  const MadeView &view) {
  Type element = cast<tile::ViewType>(map.view.getType()).getElementType();
  runtime::TensorMapRecipe recipe{.param = view.param,
                                  .type = describeType(element),
                                  .offset = view.offset};
  for (int axis : map.axes) {
    recipe.extents.push_back(view.extents[axis]);
    if (axis != map.axes.front())
      recipe.strides.push_back(view.strides[axis]);
  }
  recipe.box.assign(map.box.begin(), map.box.end());
  recipe.swizzleBytes = map.swizzleBytes;
  return recipe;
}

LogicalResult compiler::describeLaunch(tile::KernelOp kernel,
                                       runtime::LaunchRecord &record) {
  record.entry = getEntryName(kernel);
  record.target = getTarget(kernel).name;
  record.threadsPerBlock = getNumWarps(kernel) * layout::lanesPerWarp;
  record.sharedBytes = getSharedBytes(kernel);
  record.clusterSize = getClusterSize(kernel);
  record.workspaceBytes = getWorkspaceBytes(kernel);
  record.blocksPerMultiprocessor =
      Schedule::of(kernel).persistent.value_or(0) * getTarget(kernel).occupancy;
  HostExprBuilder exprs;
  for (const TensorMap &map : getTensorMaps(kernel)) {
    std::optional<MadeView> view = describeView(map.view, exprs);
    if (!view)
      return emitError(map.view.getLoc(),
                       "a launch cannot compute this view, so it can have no "
                       "tensor map; set schedule.tensor_maps=0");
    record.tensorMaps.push_back(describeTensorMap(map, *view));
  }
  return success();
}
