//===- LaunchPlan.cpp - A launch record, applied to arguments -------------===//

#include "tile/Runtime/LaunchPlan.h"

#include "Arithmetic.h"
#include "tile/Runtime/Errors.h"

namespace tilejit::runtime {

//===----------------------------------------------------------------------===//
// Grids
//===----------------------------------------------------------------------===//

static constexpr int64_t maxBlocks = INT32_MAX;
static constexpr std::string_view axisNames = "xyz";

static Result<LogicalGrid> checkGrid(const std::array<int64_t, 3> &sizes) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (sizes[axis] < 0)
      return fail("the grid has the negative size ", sizes[axis], " along ",
                  axisNames[axis]);
  LogicalGrid grid;
  if (std::ranges::find(sizes, 0) != sizes.end())
    return grid;

  int64_t blocks = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (sizes[axis] > maxBlocks || blocks * sizes[axis] > maxBlocks)
      return fail("the grid of ", sizes[0], " x ", sizes[1], " x ", sizes[2],
                  " blocks is too large along ", axisNames[axis],
                  ": the limit is ", maxBlocks,
                  " blocks in all; use larger tiles");
    blocks *= sizes[axis];
    grid.sizes[axis] = sizes[axis];
  }
  return grid;
}

Result<LogicalGrid> getLogicalGrid(std::span<const HostExpr> declared,
                                   const std::optional<Grid> &given,
                                   const BoundArguments &arguments,
                                   int64_t multiprocessors) {
  if (given)
    return checkGrid({given->x, given->y, given->z});
  if (declared.empty())
    return fail("kernel '", arguments.getSignature().name,
                "' declares no grid, so the launch must give one");
  std::array<int64_t, 3> sizes{1, 1, 1};
  for (size_t axis = 0; axis < declared.size(); ++axis) {
    Result<int64_t> size = declared[axis].evaluate(arguments, multiprocessors);
    if (!size.ok())
      return fail("cannot compute the grid along ", axisNames[axis], ": ",
                  size.status().message());
    sizes[axis] = *size;
  }
  return checkGrid(sizes);
}

uint32_t getNumPhysicalBlocks(const LaunchRecord &record,
                              const LogicalGrid &grid,
                              int64_t multiprocessors) {
  int64_t cluster = record.clusterSize;
  int64_t limit = maxBlocks;
  if (record.blocksPerMultiprocessor != 0)
    limit = std::min(limit, record.blocksPerMultiprocessor * multiprocessors);
  // A cluster runs one logical block, or more; then spare clusters end at once.
  return std::min<int64_t>(grid.getNumBlocks(),
                           std::max<int64_t>(limit / cluster, 1)) *
         cluster;
}

//===----------------------------------------------------------------------===//
// Memory, and other demands on arguments
//===----------------------------------------------------------------------===//

Result<size_t> getWorkspaceBytes(const LaunchRecord &record,
                                 uint32_t physicalBlocks) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(record.workspaceBytes, physicalBlocks, &bytes))
    return fail("a workspace of ", record.workspaceBytes, " bytes for each of ",
                physicalBlocks, " blocks is more than any memory holds");
  return static_cast<size_t>(bytes);
}

static Status checkMadeView(const MadeView &view,
                            const BoundArguments &arguments,
                            int64_t multiprocessors) {
  Status status;
  auto evaluate = [&](const HostExpr &expr) {
    Result<int64_t> value = expr.evaluate(arguments, multiprocessors);
    if (!value.ok())
      status = fail("cannot be computed: ", value.status().message());
    return value.ok() ? *value : 0;
  };
  auto evaluateEach = [&](std::span<const HostExpr> exprs) {
    std::array<int64_t, Dims::maxRank> values{};
    std::ranges::transform(exprs, values.begin(), evaluate);
    return Dims(std::span(values).first(exprs.size()));
  };
  int64_t offset = evaluate(view.offset);
  Dims extents = evaluateEach(view.extents);
  Dims strides = evaluateEach(view.strides);
  TILEJIT_TRY(status);
  return arguments.checkInside(view.param, offset, extents, strides);
}

Status checkMadeViews(std::span<const MadeView> views,
                      const BoundArguments &arguments,
                      int64_t multiprocessors) {
  for (const MadeView &view : views)
    if (Status status = checkMadeView(view, arguments, multiprocessors);
        !status.ok())
      return fail(describeArgument(arguments.getSignature(), view.param),
                  ": the view made from it ",
                  view.line == 0 ? "" : concat("at line ", view.line, " "),
                  status.message());
  return {};
}

Status checkPreconditions(std::span<const Precondition> preconditions,
                          const BoundArguments &arguments,
                          int64_t multiprocessors) {
  for (const auto &[condition, message] : preconditions) {
    Result<int64_t> holds = condition.evaluate(arguments, multiprocessors);
    if (!holds.ok())
      return fail(message, "\nnote: cannot compute its condition: ",
                  holds.status().message());
    if (*holds == 0)
      return fail(message);
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Tensor maps
//===----------------------------------------------------------------------===//

/// Coordinates are signed 32-bit numbers, and a box may start past the edge.
static constexpr int64_t maxExtent = (int64_t{1} << 31) - 1024;
static constexpr int64_t strideBytesLimit = int64_t{1} << 40;

static CUtensorMapDataType getDataType(ElementType type) {
  switch (type) {
  case ElementType::I16:
    return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  case ElementType::I32:
    return CU_TENSOR_MAP_DATA_TYPE_UINT32;
  case ElementType::I64:
  case ElementType::Index:
    return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  case ElementType::F16:
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  case ElementType::BF16:
    return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  // A copy must move bits, and a map of TFLOAT32 may round them.
  case ElementType::TF32:
  case ElementType::F32:
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  case ElementType::F64:
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  // The other types take a byte, or are bound as views of bytes.
  default:
    return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  }
}

static CUtensorMapSwizzle getSwizzle(uint32_t bytes) {
  switch (bytes) {
  case 32:
    return CU_TENSOR_MAP_SWIZZLE_32B;
  case 64:
    return CU_TENSOR_MAP_SWIZZLE_64B;
  case 128:
    return CU_TENSOR_MAP_SWIZZLE_128B;
  default:
    return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

static Status getShape(const TensorMapRecipe &recipe,
                       const BoundArguments &arguments, int64_t multiprocessors,
                       TensorMapShape &shape) {
  Result<int64_t> offset = recipe.offset.evaluate(arguments, multiprocessors);
  if (!offset.ok())
    return offset.status();
  uint64_t address = arguments.getAddress(recipe.param) +
                     static_cast<uint64_t>(*offset) * getByteSize(recipe.type);
  if (address % vectorBytes != 0)
    return fail("its base is not a multiple of 16 bytes");
  shape.type = getDataType(recipe.type);
  shape.swizzle = getSwizzle(recipe.swizzleBytes);
  shape.rank = recipe.extents.size();
  shape.elementBytes = getByteSize(recipe.type);
  shape.base = reinterpret_cast<void *>(address);

  for (size_t axis = 0; axis < shape.rank; ++axis) {
    Result<int64_t> extent =
        recipe.extents[axis].evaluate(arguments, multiprocessors);
    if (!extent.ok())
      return extent.status();
    if (*extent < 1 || *extent > maxExtent)
      return fail("extent ", *extent, " is outside 1 to ", maxExtent);
    shape.extents[axis] = *extent;
    shape.box[axis] = recipe.box[axis];
  }
  for (size_t axis = 0; axis + 1 < shape.rank; ++axis) {
    Result<int64_t> stride =
        recipe.strides[axis].evaluate(arguments, multiprocessors);
    if (!stride.ok())
      return stride.status();
    int64_t bytes = 0;
    if (__builtin_mul_overflow(*stride, getByteSize(recipe.type), &bytes) ||
        bytes <= 0 || bytes >= strideBytesLimit || bytes % vectorBytes != 0)
      return fail("stride ", *stride,
                  " is not a positive multiple of 16 bytes below 2^40");
    shape.strideBytes[axis] = bytes;
  }
  if (arguments.getRange(recipe.param).empty())
    return fail("its buffer is empty");
  return {};
}

Status getTensorMapShapes(const LaunchRecord &record,
                          const BoundArguments &arguments,
                          int64_t multiprocessors, TensorMapShapes &shapes) {
  for (const TensorMapRecipe &recipe : record.tensorMaps) {
    Status status =
        getShape(recipe, arguments, multiprocessors, shapes.append({}));
    if (!status.ok())
      return fail("no tensor map can describe ",
                  describeArgument(arguments.getSignature(), recipe.param),
                  ": ", status.message());
  }
  return {};
}

} // namespace tilejit::runtime
