//===- Executor.cpp - Steps through the body of a kernel ------------------===//

#include "Executor.h"
#include "Print.h"
#include "Tiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

namespace mlir::tile::interpreter {

Executor::Executor(KernelOp kernel, ArrayRef<HostArgument> arguments,
                   PrintFunction print)
    : kernel(kernel), print(print) {
  kernel.walk([&](Block *block) { findLastUses(*block); });
  bindParams(arguments);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

void Executor::findLastUses(Block &block) {
  for (Operation &op : block) {
    for (Value result : op.getResults()) {
      Operation *last = &op;
      for (Operation *user : result.getUsers()) {
        Operation *sibling = block.findAncestorOpInBlock(*user);
        if (last->isBeforeInBlock(sibling))
          last = sibling;
      }
      deadAfter[last].push_back(result);
    }
  }
}

void Executor::releaseAfter(Operation *op) {
  auto dead = deadAfter.find(op);
  if (dead != deadAfter.end())
    for (Value value : dead->second)
      values.erase(value);
}

/// Counts `view` in bytes if its parameter was packed and no longer is.
static HostView adaptView(HostView view, Type declared, Type actual) {
  if (declared == actual)
    return view;
  auto type = cast<ViewType>(declared);
  PackingGroup group = getPackingGroup(type.getElementType());
  for (auto [extent, stride, stated] :
       llvm::zip_equal(view.extents, view.strides, type.getStrides())) {
    int64_t &count = stated == 1 ? extent : stride;
    count = count / group.elements * group.bytes;
  }
  return view;
}

void Executor::bindParams(ArrayRef<HostArgument> arguments) {
  for (auto [param, argument] : llvm::zip(kernel.getArguments(), arguments)) {
    if (const auto *scalar = std::get_if<HostScalar>(&argument))
      values[param] = {Format(param.getType()).fromBits(scalar->bits)};
    else if (const auto *pointer = std::get_if<HostPointer>(&argument))
      views[param] = {{pointer->base, {}, {}}, /*offset=*/0, pointer->size};
    else
      views[param] = {adaptView(std::get<HostView>(argument),
                                kernel.getDeclaredType(param.getArgNumber()),
                                param.getType())};
    if (auto view = dyn_cast<ViewType>(param.getType()))
      argumentMemory.push_back(
          getAddresses(views[param], view.getElementType()));
    else if (auto pointer = dyn_cast<PointerType>(param.getType()))
      argumentMemory.push_back(
          getAddresses(views[param], pointer.getElementType()));
  }
}

SmallVector<Word> Executor::getScalars(ValueRange scalars) const {
  return llvm::map_to_vector(scalars,
                             [&](Value value) { return getScalar(value); });
}

SmallVector<ArrayRef<Word>> Executor::getAll(ValueRange operands) const {
  return llvm::map_to_vector(
      operands, [&](Value value) -> ArrayRef<Word> { return get(value); });
}

ArrayRef<Word> Executor::getOptional(Value value) const {
  return value ? ArrayRef<Word>(get(value)) : ArrayRef<Word>();
}

Columns Executor::copyAll(ValueRange operands) const {
  return llvm::map_to_vector<2>(operands,
                                [&](Value value) { return get(value); });
}

template <typename OpType>
Places Executor::getPlaces(OpType op) const {
  return {getView(op.getView()), getAll(op.getIndices()),
          getOptional(op.getMask())};
}

LogicalResult Executor::define(Value value, Elements elements) {
  values[value] = std::move(elements);
  return success();
}

LogicalResult Executor::tryDefine(Value value,
                                  std::optional<Elements> elements) {
  return elements ? define(value, std::move(*elements)) : failure();
}

LogicalResult Executor::tryDefineAll(ValueRange targets,
                                     std::optional<Columns> columns) {
  if (!columns)
    return failure();
  for (auto [target, column] : llvm::zip_equal(targets, *columns))
    values[target] = std::move(column);
  return success();
}

void Executor::assign(ValueRange targets, ValueRange sources) {
  Columns copies = copyAll(sources);
  for (auto [target, copy] : llvm::zip_equal(targets, copies))
    values[target] = std::move(copy);
}

static size_t countElements(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.getNumElements() : 1;
}

//===----------------------------------------------------------------------===//
// Grids and blocks
//===----------------------------------------------------------------------===//

FailureOr<GridSize> Executor::evaluateGrid(GridOp grid) {
  DenseSet<Operation *> needed = {grid};
  for (Operation &op : llvm::reverse(*kernel.getBody()))
    if (needed.contains(&op))
      for (Value operand : op.getOperands())
        needed.insert(operand.getDefiningOp());
  for (Operation &op : *kernel.getBody())
    if (needed.contains(&op) && failed(run(&op)))
      return failure();

  GridSize size = {1, 1, 1};
  llvm::copy(getScalars(grid.getSizes()), size.begin());
  return size;
}

LogicalResult Executor::runBlock(GridSize id, GridSize count) {
  blockId = id;
  blockCount = count;
  return runUpToTerminator(*kernel.getBody());
}

LogicalResult Executor::runUpToTerminator(Block &block) {
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      break;
    if (failed(run(&op)))
      return failure();
    releaseAfter(&op);
  }
  return success();
}

LogicalResult Executor::run(Block &block, ValueRange targets) {
  if (failed(runUpToTerminator(block)))
    return failure();
  assign(targets, block.back().getOperands());
  releaseAfter(&block.back());
  return success();
}

FailureOr<Columns> Executor::apply(Region &region, Columns arguments) {
  // The region's scalars hold an element for each position. Those that do not
  // depend on an argument hold just one.
  size_t positions = arguments.front().size();
  Block &body = region.front();
  if (failed(tryDefineAll(body.getArguments(), std::move(arguments))) ||
      failed(runUpToTerminator(body)))
    return failure();
  Columns results = copyAll(body.back().getOperands());
  releaseAfter(&body.back());
  for (Value argument : body.getArguments())
    values.erase(argument);
  for (Elements &result : results)
    result.resize(positions, Word{result.front()});
  return results;
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

LogicalResult Executor::run(Operation *operation) {
  return TypeSwitch<Operation *, LogicalResult>(operation)
      .Case([&](scf::ForOp op) { return runFor(op); })
      .Case([&](scf::IfOp op) { return runIf(op); })
      .Case([&](scf::WhileOp op) { return runWhile(op); })
      .Case([&](AssertOp op) { return runAssert(op); })
      .Case([&](AssumeOp op) { return runAssume(op); })
      .Case([&](GridOp) { return success(); })
      .Case([&](BlockIdOp op) { return define(op, {blockId[op.getAxis()]}); })
      .Case([&](BlockCountOp op) {
        return define(op, {blockCount[op.getAxis()]});
      })
      .Case([&](IntToPtrOp op) {
        views[op] = {
            {std::bit_cast<void *>(getScalar(op.getAddress())), {}, {}}};
        views[op].reachable = argumentMemory;
        return success();
      })
      .Case([&](PrintOp op) {
        print(formatLine(op, getAll(op.getValues())));
        return success();
      })
      .Case([&](arith::ConstantOp op) {
        return define(op, Elements(countElements(op.getType()),
                                   getConstantWord(op.getValue())));
      })
      .Default([&](Operation *op) {
        if (!isa<TileDialect>(op->getDialect()))
          return runElementwise(op);
        auto isView = llvm::IsaPred<ViewType>;
        bool hasView = llvm::any_of(op->getOperandTypes(), isView) ||
                       llvm::any_of(op->getResultTypes(), isView);
        return hasView ? runMemoryOp(op) : runTileOp(op);
      });
}

LogicalResult Executor::runMemoryOp(Operation *operation) {
  return TypeSwitch<Operation *, LogicalResult>(operation)
      .Case([&](MakeViewOp op) { return runMakeView(op); })
      .Case([&](WorkspaceOp op) { return runWorkspace(op); })
      .Case([&](ExtentOp op) {
        return define(op, {getView(op.getView()).extents[op.getAxis()]});
      })
      .Case([&](LoadOp op) {
        return tryDefine(
            op, load(op, getView(op.getView()), getScalars(op.getOffsets())));
      })
      .Case([&](StoreOp op) {
        return store(op, get(op.getValue()), getView(op.getView()),
                     getScalars(op.getOffsets()));
      })
      .Case([&](GatherOp op) {
        return tryDefine(op,
                         gather(op, getPlaces(op), getOptional(op.getOther())));
      })
      .Case([&](ScatterOp op) {
        return scatter(op, getPlaces(op), get(op.getValue()));
      })
      .Case([&](AtomicRmwOp op) {
        return tryDefine(op, atomicRmw(op, getPlaces(op), get(op.getValue())));
      })
      .Case([&](AtomicCasOp op) {
        return tryDefine(op, atomicCas(op, getPlaces(op), get(op.getExpected()),
                                       get(op.getValue())));
      })
      .DefaultUnreachable(
          "verifySupported admits an operation with no meaning");
}

LogicalResult Executor::runTileOp(Operation *operation) {
  return TypeSwitch<Operation *, LogicalResult>(operation)
      .Case([&](MmaOp op) {
        return define(
            op, mma(op, get(op.getLhs()), get(op.getRhs()), get(op.getAcc())));
      })
      .Case([&](MmaScaledOp op) {
        return tryDefine(
            op, mmaScaled(op, get(op.getLhs()), getOptional(op.getLhsScale()),
                          get(op.getRhs()), getOptional(op.getRhsScale()),
                          get(op.getAcc())));
      })
      .Case<PackOp, UnpackOp>([&](auto op) {
        return define(op, regroup(op.getSource().getType(), op.getType(),
                                  op.getAxis(), get(op.getSource())));
      })
      .Case([&](ReduceOp op) { return runCombiningOp(op, reduce); })
      .Case([&](ScanOp op) { return runCombiningOp(op, scan); })
      .Case([&](InlinePtxOp op) { return runInlinePtx(op); })
      .Case([&](SplatOp op) {
        return define(op, Elements(countElements(op.getType()),
                                   getScalar(op.getValue())));
      })
      .Case<ItemOp, ReshapeOp>(
          [&](auto op) { return define(op, get(op.getSource())); })
      .Case([&](IotaOp op) { return define(op, iota(op)); })
      .Case([&](BroadcastOp op) {
        return define(op, broadcast(op, get(op.getSource())));
      })
      .Case([&](TransposeOp op) {
        return define(op, transpose(op, get(op.getSource())));
      })
      .Case([&](SliceOp op) {
        return define(
            op, slice(op, get(op.getSource()), getScalars(op.getOffsets())));
      })
      .Case([&](InsertOp op) {
        return define(op, insert(op, get(op.getValue()), get(op.getDest()),
                                 getScalars(op.getOffsets())));
      })
      .Case([&](ConcatOp op) {
        return define(op, concat(op, getAll(op.getInputs())));
      })
      .DefaultUnreachable(
          "verifySupported admits an operation with no meaning");
}

static uint64_t countTrips(Word lower, Word upper, uint64_t step, Format format,
                           bool isUnsigned) {
  bool isEmpty = isUnsigned ? format.toBits(lower) >= format.toBits(upper)
                            : lower >= upper;
  if (isEmpty)
    return 0;
  // The distance always fits the unsigned type, even if not the signed one.
  uint64_t distance = (format.toBits(upper) - format.toBits(lower)) &
                      llvm::maxUIntN(format.getWidth());
  return llvm::divideCeil(distance, step);
}

LogicalResult Executor::runFor(scf::ForOp loop) {
  Word lower = getScalar(loop.getLowerBound());
  Word signedStep = getScalar(loop.getStep());
  if (signedStep == 0 || (signedStep < 0 && !loop.getUnsignedCmp()))
    return emitError(loop.getLoc(), "the loop's step must be positive, not ")
           << signedStep;

  Value counter = loop.getInductionVar();
  Format format(counter.getType());
  uint64_t step = format.toBits(signedStep);
  uint64_t trips = countTrips(lower, getScalar(loop.getUpperBound()), step,
                              format, loop.getUnsignedCmp());

  auto last = static_cast<Word>(lower + (trips - 1) * step);
  auto next = static_cast<Word>(last + step);
  bool isWide = counter.getType().isIndex() || counter.getType().isInteger(64);
  if (isWide && trips != 0 &&
      countTrips(last, next, step, format, loop.getUnsignedCmp()) == 0)
    return emitError(loop.getLoc(),
                     "the loop's counter overflows after its last trip");

  assign(loop.getRegionIterArgs(), loop.getInitArgs());
  for (uint64_t trip = 0; trip < trips; ++trip) {
    values[counter] = {format.fromBits(lower + trip * step)};
    if (failed(run(*loop.getBody(), loop.getRegionIterArgs())))
      return failure();
  }
  assign(loop.getResults(), loop.getRegionIterArgs());
  for (Value carried : loop.getRegionIterArgs())
    values.erase(carried);
  return success();
}

LogicalResult Executor::runWhile(scf::WhileOp loop) {
  scf::ConditionOp test = loop.getConditionOp();
  assign(loop.getBeforeArguments(), loop.getInits());
  for (bool goesOn = true; goesOn;) {
    if (failed(runUpToTerminator(*loop.getBeforeBody())))
      return failure();
    goesOn = getScalar(test.getCondition()) != 0;
    assign(goesOn ? ValueRange(loop.getAfterArguments()) : loop.getResults(),
           test.getArgs());
    releaseAfter(test);
    if (goesOn && failed(run(*loop.getAfterBody(), loop.getBeforeArguments())))
      return failure();
  }
  for (Region *region : loop.getRegions())
    for (Value carried : region->getArguments())
      values.erase(carried);
  return success();
}

LogicalResult Executor::runIf(scf::IfOp branch) {
  Region &taken = getScalar(branch.getCondition()) != 0
                      ? branch.getThenRegion()
                      : branch.getElseRegion();
  return taken.empty() ? success() : run(taken.front(), branch.getResults());
}

LogicalResult Executor::runAssume(AssumeOp assume) {
  Word value = getScalar(assume.getValue());
  if (value % static_cast<Word>(assume.getDivisor()) != 0)
    return emitError(assume.getLoc(), "false assumption: ")
           << value << " is not divisible by " << assume.getDivisor();
  return define(assume, {value});
}

LogicalResult Executor::runAssert(AssertOp check) {
  ArrayRef<Word> conditions = get(check.getCondition());
  const Word *falseOne = llvm::find(conditions, 0);
  if (falseOne == conditions.end())
    return success();
  InFlightDiagnostic error = emitError(check.getLoc(), "assertion failed");
  error << " in block (" << ArrayRef(blockId) << ")";
  if (isa<TensorType>(check.getCondition().getType()))
    error << " at element " << falseOne - conditions.begin();
  return error << ": " << check.getMessage();
}

LogicalResult Executor::runMakeView(MakeViewOp op) {
  View view = getView(op.getBase());
  view.offset = op.getOffset() ? getScalar(op.getOffset()) : 0;
  view.extents = getScalars(op.getExtents());
  view.strides = getScalars(op.getStrides());
  for (auto [axis, extent] : llvm::enumerate(view.extents))
    if (extent < 0)
      return emitError(op.getLoc(), "the view has the negative extent ")
             << extent << " along axis " << axis;
  if (failed(checkWholeGroups(op.getLoc(), op.getType(), view)))
    return failure();
  views[op] = std::move(view);
  return success();
}

LogicalResult Executor::runWorkspace(WorkspaceOp op) {
  ViewType type = op.getType();
  // As floats these bytes are NaNs, which show a read of what was not written.
  std::vector<std::byte> &bytes = workspaces[op];
  bytes.assign(ShapedType::getNumElements(type.getShape()) *
                   getStorageSize(type.getElementType()),
               std::byte{0xFF});
  views[op] = {{bytes.data(), llvm::to_vector<4>(type.getShape()),
                llvm::to_vector<4>(type.getStrides())}};
  return success();
}

LogicalResult Executor::runInlinePtx(InlinePtxOp op) {
  if (op.getReference().empty())
    return emitError(op.getLoc(), "cannot interpret PTX; add a 'reference' "
                                  "region that computes the same");
  // In a combiner, one element stands for all if it depends on no argument.
  Columns inputs = copyAll(op.getInputs());
  size_t size = 1;
  for (const Elements &input : inputs)
    size = std::max(size, input.size());
  for (Elements &input : inputs)
    input.resize(size, Word{input.front()});
  return tryDefineAll(op.getResults(),
                      apply(op.getReference(), std::move(inputs)));
}

template <typename OpType>
LogicalResult Executor::runCombiningOp(
    OpType op, FailureOr<Columns> (*meaning)(OpType, Columns, RegionFunction)) {
  auto combine = [&](Columns arguments) {
    return apply(op.getCombiner(), std::move(arguments));
  };
  return tryDefineAll(op.getResults(),
                      meaning(op, copyAll(op.getInputs()), combine));
}

LogicalResult Executor::runElementwise(Operation *op) {
  // One element stands for all where it is the condition of a select, or a
  // value in a combiner that depends on no argument.
  SmallVector<ArrayRef<Word>> operands = getAll(op->getOperands());
  size_t size = llvm::max_element(operands, [](auto a, auto b) {
                  return a.size() < b.size();
                })->size();
  Columns repeated(operands.size());
  for (auto [operand, copies] : llvm::zip(operands, repeated))
    if (operand.size() != size) {
      copies.assign(size, operand.front());
      operand = copies;
    }
  if (operands.size() == 2 &&
      failed(checkDivision(op, operands[0], operands[1])))
    return failure();
  operands.resize(3, ArrayRef<Word>(operands.back()));

  Columns results;
  for (OpResult result : op->getResults()) {
    ElementFunction &function = elementFunctions[result];
    if (!function)
      function = getElementFunction(result);
    assert(function && "verifySupported admits an operation with no meaning");

    ArrayRef<Word> a = operands[0];
    ArrayRef<Word> b = operands[1];
    ArrayRef<Word> c = operands[2];
    Elements &elements = results.emplace_back(size);
    for (size_t i = 0; i < size; ++i)
      elements[i] = function(a[i], b[i], c[i]);
  }
  return tryDefineAll(op->getResults(), std::move(results));
}

} // namespace mlir::tile::interpreter
