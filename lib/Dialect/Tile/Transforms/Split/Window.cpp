//===- Window.cpp - Parts of a tile, and loops that cover it --------------===//

#include "Window.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::split;

/// A number that divides an offset: that of all the terms which it adds up.
static int64_t findDivisor(Value offset) {
  if (!offset)
    return 0;
  int64_t divisor = 0;
  SetVector<Value> terms;
  terms.insert(offset);
  for (size_t i = 0; i < terms.size(); ++i) {
    Value term = terms[i];
    if (auto sum = term.getDefiningOp<arith::AddIOp>())
      terms.insert_range(sum->getOperands());
    else if (scf::ForOp loop = scf::getForInductionVarOwner(term))
      divisor = std::gcd(
          divisor,
          std::gcd(getConstantIntValue(loop.getLowerBound()).value_or(1),
                   getConstantIntValue(loop.getStep()).value_or(1)));
    else
      divisor = std::gcd(divisor, getConstantIntValue(term).value_or(1));
  }
  return divisor;
}

bool Span::isWhole(int64_t unit) const {
  return size % unit == 0 && findDivisor(offset) % unit == 0;
}

Window split::getWholeWindow(ArrayRef<int64_t> shape) {
  return llvm::map_to_vector<4>(
      shape, [](int64_t extent) { return Span{nullptr, extent}; });
}

Shape split::getShape(const Window &window) {
  return llvm::map_to_vector<4>(window, [](Span span) { return span.size; });
}

RankedTensorType split::getChunkType(Value tile, const Window &window) {
  return getTileType(tile).clone(getShape(window));
}

Value split::createIndex(OpBuilder &builder, Location loc, int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

Value split::addOffset(OpBuilder &builder, Location loc, Value base,
                       Value offset) {
  return offset ? builder.createOrFold<arith::AddIOp>(loc, base, offset) : base;
}

Span split::rescale(OpBuilder &builder, Location loc, Span span, int64_t from,
                    int64_t to) {
  if (span.offset && from != 1)
    span.offset = builder.createOrFold<arith::DivSIOp>(
        loc, span.offset, createIndex(builder, loc, from));
  if (span.offset && to != 1)
    span.offset = builder.createOrFold<arith::MulIOp>(
        loc, span.offset, createIndex(builder, loc, to));
  return {span.offset, span.size / from * to};
}

Values split::getOffsets(OpBuilder &builder, Location loc, ValueRange origin,
                         const Window &window) {
  Values offsets = origin.drop_back(window.size());
  for (auto [start, span] : llvm::zip(origin.take_back(window.size()), window))
    offsets.push_back(addOffset(builder, loc, start, span.offset));
  return offsets;
}

Values split::getOffsets(OpBuilder &builder, Location loc,
                         const Window &window) {
  return llvm::map_to_vector<2>(window, [&](Span span) {
    return span.offset ? span.offset : createIndex(builder, loc, 0);
  });
}

static int64_t floorToPowerOfTwo(int64_t value) {
  return static_cast<int64_t>(llvm::bit_floor(static_cast<uint64_t>(value)));
}

int64_t split::chooseChunkSize(int64_t extent, int64_t limit,
                               int64_t minGranule) {
  limit = std::max<int64_t>(limit, 1);
  if (extent <= limit)
    return extent;
  int64_t power = floorToPowerOfTwo(limit);
  for (int64_t granule = power; granule >= minGranule; granule /= 2)
    for (int64_t size = limit - limit % granule; 2 * size > limit;
         size -= granule)
      if (extent % size == 0)
        return size;
  return power;
}

Shape split::chooseChunkShape(ArrayRef<int64_t> shape, int64_t limit,
                              bool isSquare) {
  Shape chunk(shape);
  limit = std::max<int64_t>(limit, 1);
  for (size_t axis = shape.size(); axis-- > 0;) {
    int64_t share = limit;
    if (isSquare && axis > 0 && axis + 1 == shape.size()) {
      int64_t side = int64_t{1} << (llvm::Log2_64(limit) / 2);
      share /= std::min(shape[axis - 1], side);
    }
    chunk[axis] = chooseChunkSize(shape[axis], share);
    limit /= chunk[axis];
  }
  return chunk;
}

Values split::forEachSpan(OpBuilder &builder, Location loc, int64_t extent,
                          int64_t size, ValueRange initial,
                          function_ref<Values(Span, ValueRange)> body) {
  int64_t rest = extent % size;
  Values values;
  if (extent - rest == size) {
    values = body({nullptr, size}, initial);
  } else {
    Value lower = createIndex(builder, loc, 0);
    Value upper = createIndex(builder, loc, extent - rest);
    auto loop = scf::ForOp::create(builder, loc, lower, upper,
                                   createIndex(builder, loc, size), initial);
    OpBuilder::InsertionGuard guard(builder);
    loop.getBody()->clear();
    builder.setInsertionPointToStart(loop.getBody());
    Values next =
        body({loop.getInductionVar(), size}, loop.getRegionIterArgs());
    scf::YieldOp::create(builder, loc, next);
    llvm::append_range(values, loop.getResults());
  }
  if (rest == 0)
    return values;
  return body({createIndex(builder, loc, extent - rest), rest}, values);
}

/// Completes `window`, which has the spans of the first axes.
static void extendWindow(OpBuilder &builder, Location loc,
                         ArrayRef<int64_t> shape, ArrayRef<int64_t> chunk,
                         Window &window,
                         function_ref<void(const Window &)> body) {
  size_t axis = window.size();
  if (axis == shape.size())
    return body(window);
  forEachSpan(builder, loc, shape[axis], chunk[axis], {},
              [&](Span span, ValueRange) {
                window.push_back(span);
                extendWindow(builder, loc, shape, chunk, window, body);
                window.pop_back();
                return Values();
              });
}

void split::forEachWindow(OpBuilder &builder, Location loc,
                          ArrayRef<int64_t> shape, ArrayRef<int64_t> chunk,
                          function_ref<void(const Window &)> body) {
  Window window;
  extendWindow(builder, loc, shape, chunk, window, body);
}

bool split::isPointwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() ||
         isa<arith::ConstantOp, SplatOp, InlinePtxOp, GatherOp>(op);
}

Operation *split::cloneWithShape(OpBuilder &builder, Operation *op,
                                 ValueRange operands, ArrayRef<int64_t> shape) {
  Operation *copy = builder.clone(*op);
  for (auto [use, operand] : llvm::zip_equal(copy->getOpOperands(), operands))
    use.set(operand);
  for (Value result : copy->getResults())
    result.setType(RankedTensorType::get(shape, getElementTypeOrSelf(result)));
  if (auto constant = dyn_cast<arith::ConstantOp>(copy)) {
    Attribute value = constant.getValue();
    if (auto splat = dyn_cast<SplatElementsAttr>(value))
      value = splat.getSplatValue<Attribute>();
    constant.setValueAttr(DenseElementsAttr::get(getTileType(constant), value));
  }
  return copy;
}

void split::eraseDeadOps(KernelOp kernel) {
  SmallVector<Operation *> ops;
  kernel.getBodyRegion().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      op->erase();
}
