//===- BoundArguments.cpp - Arguments checked against a signature ---------===//

#include "tile/Runtime/BoundArguments.h"

#include "Arithmetic.h"
#include "ArrayArguments.h"
#include "tile/Runtime/Errors.h"
#include "tile/Runtime/SmallFloat.h"

#include <bit>
#include <cmath>
#include <utility>

namespace tilejit::runtime {

namespace {

/// No view spans more elements, so that offsets in bytes cannot overflow.
constexpr int64_t spanLimit = int64_t{1} << 57;

/// The offsets, in elements, of a view's lowest and highest element.
struct Reach {
  int64_t lowest = 0, highest = 0;

  int64_t size() const { return highest - lowest + 1; }
};

} // namespace

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

static std::string describe(const Dims &dims, const char *separator) {
  std::string text;
  for (int64_t value : dims)
    text += concat(text.empty() ? "" : separator, value);
  return text;
}

static Status checkMemory(Memory given, Memory needed) {
  if (given == needed)
    return {};
  if (needed == Memory::Device)
    return fail("is in host memory, but the kernel runs on the GPU; copy it "
                "there, or use the simulator");
  return fail("is in device memory, but the simulator and the interpreter "
              "need host memory");
}

/// Few frameworks have arrays of tf32, of index or of the narrow types, so
/// those that hold the same bits will do.
static bool standsFor(ElementType given, ElementType needed) {
  using enum ElementType;
  return given == needed || (given == F32 && needed == TF32) ||
         (given == I64 && needed == Index) ||
         (given == I8 && needed != I1 && getStorageBits(needed) <= 8);
}

static Status checkShape(const Param &param, const View &view) {
  if (!standsFor(view.type, param.type))
    return fail("has elements of type ", getName(view.type),
                ", but the kernel takes ", getName(param.type));
  size_t rank = param.isPointer ? view.extents.getRank() : param.getRank();
  if (view.extents.getRank() != rank)
    return fail("has rank ", view.extents.getRank(),
                ", but the kernel takes rank ", rank);
  if (rank > Dims::maxRank)
    return fail("has rank ", rank, ", but the limit is ", Dims::maxRank);
  if (!view.strides.empty() && view.strides.getRank() != rank)
    return fail("has ", rank, " extents but ", view.strides.getRank(),
                " strides");
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t extent = view.extents[axis];
    if (extent < 0)
      return fail("has the negative extent ", extent, " along axis ", axis);
    if (param.isPointer || param.extents[axis] == dynamic)
      continue;
    int64_t required = view.type == param.type ? param.extents[axis]
                                               : getRequiredExtent(param, axis);
    if (extent != required)
      return fail("has extent ", extent, " along axis ", axis,
                  ", but the kernel takes ", required);
  }
  return {};
}

/// Saturates, and leaves the refusal of so large a view to `getReach`.
static Dims getDenseStrides(const Dims &extents) {
  Dims strides = extents;
  int64_t stride = 1;
  for (size_t axis = extents.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, extents[axis], &stride))
      stride = spanLimit;
  }
  return strides;
}

static bool hasNoElements(const Dims &extents) {
  return std::ranges::find(extents, 0) != extents.end();
}

/// For a view that is not empty. Gives nothing past `spanLimit`.
static std::optional<Reach> getReach(const Dims &extents, const Dims &strides) {
  Reach reach;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    int64_t last = 0;
    if (__builtin_mul_overflow(extents[axis] - 1, strides[axis], &last) ||
        last > spanLimit || last < -spanLimit)
      return std::nullopt;
    (last < 0 ? reach.lowest : reach.highest) += last;
  }
  return reach.size() <= spanLimit ? std::optional(reach) : std::nullopt;
}

static Result<ByteRange> locate(const View &view, const Dims &strides,
                                const Reach &reach) {
  auto address = reinterpret_cast<uint64_t>(view.data);
  auto size = static_cast<uint64_t>(getByteSize(view.type));
  if (address == 0)
    return fail("is a null pointer, but has extents ",
                describe(view.extents, "x"));
  if ((address & (size - 1)) != 0)
    return fail("starts at ", view.data, ", which is not a multiple of ", size,
                " bytes, the size of ", getName(view.type));
  uint64_t before = -reach.lowest * size;
  uint64_t after = (reach.highest + 1) * size;
  if (view.bufferBytes && after > *view.bufferBytes)
    return fail("needs ", after, " bytes for extents ",
                describe(view.extents, "x"), " and strides [",
                describe(strides, ", "), "], but its buffer has ",
                *view.bufferBytes, " bytes");
  if (before > address || address + after < address)
    return fail("starts at ", view.data, ", so strides [",
                describe(strides, ", "), "] leave the address space");
  return ByteRange{address - before, address + after};
}

/// Frameworks put anything in a stride that addresses nothing. Such an axis
/// becomes the unit-stride axis if the view needs one; the others get the
/// stride of a padded outer axis, which vector accesses and tensor maps accept.
static void chooseFreeStrides(const Param &param, unsigned freeAxes,
                              int64_t span, Dims &strides) {
  auto isFree = [&](size_t axis) { return (freeAxes >> axis & 1) != 0; };
  bool hasUnitStride = false;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    hasUnitStride |= !isFree(axis) && strides[axis] == 1;

  std::optional<unsigned> stated = param.facts.unitStride;
  size_t unitAxis =
      stated && isFree(*stated) ? *stated : std::bit_width(freeAxes) - 1;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (!isFree(axis))
      continue;
    int64_t granule = commonMultiple(vectorBytes / getByteSize(param.type),
                                     param.facts.getStrideDivisor(axis));
    if (isPacked(param.type))
      granule = commonMultiple(granule, getGroupBytes(param.type));
    bool isUnit = !hasUnitStride && axis == unitAxis;
    strides[axis] = isUnit ? 1 : ((span - 1) / granule + 1) * granule;
  }
}

static Status normalizeStrides(const Param &param, const Dims &extents,
                               bool isEmpty, int64_t span, Dims &strides) {
  unsigned freeAxes = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    bool matters = !isEmpty && extents[axis] > 1;
    int64_t required = getRequiredStride(param, axis);
    if (required == dynamic)
      freeAxes |= matters ? 0 : 1U << axis;
    else if (!matters)
      strides[axis] = required;
    else if (strides[axis] != required)
      return fail("has stride ", strides[axis], " along axis ", axis,
                  ", but the kernel takes ", required);
  }
  if (freeAxes != 0)
    chooseFreeStrides(param, freeAxes, span, strides);
  return {};
}

Status BoundArguments::bindArray(const Param &param, const Argument &argument,
                                 std::optional<Memory> memory) {
  if (const auto *tensor = std::get_if<DLPackTensor>(&argument)) {
    Result<View> converted = convertTensor(param, *tensor);
    return converted.ok() ? bindArray(param, *converted, memory)
                          : converted.status();
  }
  const View *view = std::get_if<View>(&argument);
  if (!view && param.isPointer)
    return fail("is a number, but the kernel takes a pointer to ",
                getName(param.type), "; pass an array as its buffer");
  if (!view)
    return fail("is a number, but the kernel takes a view of ",
                getName(param.type), " with rank ", param.getRank());
  TILEJIT_TRY(checkShape(param, *view));
  if (memory)
    TILEJIT_TRY(checkMemory(view->memory, *memory));
  if (!isPacked(param.type))
    return bindView(param, *view);

  View strided = *view;
  if (strided.strides.empty())
    strided.strides = getDenseStrides(view->extents);
  Result<View> bytes = getPackedBytes(param, strided);
  TILEJIT_TRY(bytes.status());
  Status status = bindView(param, *bytes);
  if (status.ok() || view->type != param.type)
    return status;
  return fail(status.message(),
              "\nnote: these sizes count the bytes into which ",
              getName(param.type), " is packed");
}

Status BoundArguments::bindView(const Param &param, const View &view) {
  Dims strides =
      view.strides.empty() ? getDenseStrides(view.extents) : view.strides;
  bool isEmpty = hasNoElements(view.extents);
  int64_t span = 1;
  if (!isEmpty) {
    std::optional<Reach> reach = getReach(view.extents, strides);
    if (!reach)
      return fail("is larger than any memory, with extents ",
                  describe(view.extents, "x"), " and strides [",
                  describe(strides, ", "), "]");
    if (param.isPointer && reach->lowest < 0)
      return fail("has strides [", describe(strides, ", "),
                  "], but a pointer's buffer must start at the pointer; pass "
                  "an array without negative strides");
    Result<ByteRange> range = locate(view, strides, *reach);
    if (!range.ok())
      return range.status();
    slots.back().range = *range;
    slots.back().device = view.device;
    span = reach->size();
  }
  words.append(reinterpret_cast<int64_t>(view.data));
  if (param.isPointer)
    return {};

  TILEJIT_TRY(normalizeStrides(param, view.extents, isEmpty, span, strides));
  for (int64_t extent : view.extents)
    words.append(extent);
  for (int64_t stride : strides)
    words.append(stride);
  return {};
}

Status BoundArguments::checkInside(unsigned pointer, int64_t offset,
                                   const Dims &extents,
                                   const Dims &strides) const {
  auto refuse = [&](const auto &...problem) {
    return fail("has offset ", offset, ", extents [", describe(extents, ", "),
                "] and strides [", describe(strides, ", "), "]", problem...);
  };
  if (std::ranges::any_of(extents, [](int64_t extent) { return extent < 0; }))
    return refuse(", but no extent may be negative");
  if (hasNoElements(extents))
    return {};
  std::optional<Reach> reach = getReach(extents, strides);
  if (!reach || offset > spanLimit || offset < -spanLimit)
    return refuse(", which is more than any memory holds");

  ByteRange buffer = getRange(pointer);
  int64_t size = getByteSize(signature.params[pointer].type);
  int64_t begin = (offset + reach->lowest) * size;
  int64_t end = (offset + reach->highest + 1) * size;
  if (begin < 0)
    return refuse(", so it reaches ", -begin, " bytes before its buffer");
  if (std::cmp_greater(end, buffer.end - buffer.begin))
    return refuse(", so it needs ", end, " bytes, but the buffer has ",
                  buffer.end - buffer.begin, " bytes");
  return {};
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

static unsigned getIntegerBits(ElementType type) {
  return type == ElementType::I1 ? 1 : getStorageBits(type);
}

static uint64_t encodeFloat(double value, ElementType type) {
  switch (type) {
  case ElementType::F16:
    return halfFloat.encode(value);
  case ElementType::BF16:
    return brainFloat.encode(value);
  case ElementType::TF32:
    return tensorFloat.encode(value) << 13;
  case ElementType::F32:
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  default:
    return std::bit_cast<uint64_t>(value);
  }
}

Status BoundArguments::bindScalar(const Param &param,
                                  const Argument &argument) {
  if (std::holds_alternative<View>(argument) ||
      std::holds_alternative<DLPackTensor>(argument))
    return fail("is a view, but the kernel takes a scalar of type ",
                getName(param.type));
  const int64_t *integer = std::get_if<int64_t>(&argument);
  double real =
      integer ? static_cast<double>(*integer) : std::get<double>(argument);
  if (!isInteger(param.type)) {
    words.append(static_cast<int64_t>(encodeFloat(real, param.type)));
    return {};
  }
  if (!integer)
    return fail("is the floating-point number ", real,
                ", but the kernel takes an integer of type ",
                getName(param.type));
  unsigned bits = getIntegerBits(param.type);
  if (signExtend(*integer, bits) != *integer &&
      zeroExtend(*integer, bits) != *integer)
    return fail("is ", *integer, ", which does not fit in ",
                getName(param.type));
  words.append(zeroExtend(*integer, bits));
  return {};
}

int64_t BoundArguments::getInteger(unsigned scalar) const {
  return signExtend(getBits(scalar),
                    getIntegerBits(signature.params[scalar].type));
}

//===----------------------------------------------------------------------===//
// Argument lists
//===----------------------------------------------------------------------===//

Status checkArgumentCount(std::string_view kernel, size_t needed,
                          size_t given) {
  if (given == needed)
    return {};
  return fail("kernel '", kernel, "' takes ", needed,
              needed == 1 ? " argument" : " arguments", ", but got ", given);
}

Status BoundArguments::bind(std::span<const Argument> arguments,
                            std::optional<Memory> memory) {
  TILEJIT_TRY(checkArgumentCount(signature.name, signature.params.size(),
                                 arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Param &param = signature.params[i];
    slots.append({words.size(), {}});
    Status status = param.isView ? bindArray(param, arguments[i], memory)
                                 : bindScalar(param, arguments[i]);
    if (!status.ok())
      return fail(describeArgument(signature, i), " ", status.message());
  }
  return {};
}

std::string describeArgument(size_t position, std::string_view name) {
  return name.empty() ? concat("argument ", position)
                      : concat("argument ", position, " ('", name, "')");
}

} // namespace tilejit::runtime
