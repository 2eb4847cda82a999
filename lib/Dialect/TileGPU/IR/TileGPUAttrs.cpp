//===- TileGPUAttrs.cpp - Syntax and checks of attributes and types -------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/IR/DialectImplementation.h"
#include "tile/Target/TensorMemory.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using layout::Digit;
using layout::Digits;

// MLIR's uniquer finds these by argument-dependent lookup.
// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
namespace tilejit::layout {
static llvm::hash_code hash_value(const Digit &digit) {
  return llvm::hash_combine(digit.extent, digit.axis, digit.step);
}
static llvm::hash_code hash_value(const RegisterLayout &layout) {
  return llvm::hash_combine(llvm::ArrayRef(layout.getRegisters()),
                            llvm::ArrayRef(layout.getLanes()),
                            llvm::ArrayRef(layout.getWarps()));
}
static llvm::hash_code hash_value(const SharedLayout &layout) {
  return llvm::hash_combine(llvm::ArrayRef(layout.getDigits()),
                            layout.getSwizzleBytes());
}
} // namespace tilejit::layout
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUTypes.cpp.inc"

void TileGPUDialect::registerAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/TileGPU/IR/TileGPUAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "tile/Dialect/TileGPU/IR/TileGPUTypes.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

static ParseResult parseDigit(AsmParser &parser, Digit &digit) {
  if (parser.parseInteger(digit.extent))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("replicated"))) {
    digit = Digit::replicated(digit.extent);
    return success();
  }
  return failure(
      parser.parseKeyword("along") || parser.parseInteger(digit.axis) ||
      parser.parseKeyword("step") || parser.parseInteger(digit.step));
}

static ParseResult parseDigits(AsmParser &parser, Digits &digits) {
  // Bounds every product of extents and steps.
  constexpr int64_t limit = int64_t{1} << 28;
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        SMLoc loc = parser.getCurrentLocation();
        Digit digit = {};
        if (parseDigit(parser, digit))
          return failure();
        if (digit.extent < 1 || (digit != Digit::replicated(digit.extent) &&
                                 (digit.axis < 0 || digit.step < 1)))
          return parser.emitError(loc, "a digit needs a positive extent and "
                                       "step, and an axis from 0");
        if (digit.step > limit ||
            digit.extent > limit / layout::countIndices(digits))
          return parser.emitError(loc, "digits may count to at most ") << limit;
        digits.push_back(digit);
        return success();
      });
}

static void printDigits(AsmPrinter &printer, const Digits &digits) {
  printer << '[';
  llvm::interleaveComma(digits, printer, [&](const Digit &digit) {
    if (digit.isReplicated())
      printer << digit.extent << " replicated";
    else
      printer << digit.extent << " along " << digit.axis << " step "
              << digit.step;
  });
  printer << ']';
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  Digits registers, lanes, warps;
  auto parseUnit = [&](StringRef name, Digits &digits) {
    return parser.parseKeyword(name) || parser.parseEqual() ||
           parseDigits(parser, digits);
  };
  if (parser.parseLess() || parseUnit("register", registers) ||
      parser.parseComma() || parseUnit("lane", lanes) || parser.parseComma() ||
      parseUnit("warp", warps) || parser.parseGreater())
    return {};
  return get(parser.getContext(), {registers, lanes, warps});
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<register = ";
  printDigits(printer, getValue().getRegisters());
  printer << ", lane = ";
  printDigits(printer, getValue().getLanes());
  printer << ", warp = ";
  printDigits(printer, getValue().getWarps());
  printer << '>';
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (ShapedType::isDynamicShape(shape))
    return emitError() << "only a tile of static shape can have a layout";
  if (std::optional<std::string> error = getValue().findError(shape))
    return emitError() << "the layout does not fit the tile: " << *error;
  return success();
}

Attribute SharedAttr::parse(AsmParser &parser, Type) {
  Digits digits;
  int64_t swizzleBytes = 0;
  if (parser.parseLess() || parseDigits(parser, digits))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("swizzle") || parser.parseEqual() ||
       parser.parseInteger(swizzleBytes)))
    return {};
  if (parser.parseGreater())
    return {};
  return get(parser.getContext(), {digits, swizzleBytes});
}

void SharedAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printDigits(printer, getValue().getDigits());
  if (int64_t bytes = getValue().getSwizzleBytes())
    printer << ", swizzle = " << bytes;
  printer << '>';
}

//===----------------------------------------------------------------------===//
// BufferType
//===----------------------------------------------------------------------===//

Type BufferType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  SharedAttr encoding;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType) || parser.parseComma() ||
      parser.parseAttribute(encoding) || parser.parseGreater())
    return {};
  return parser.getChecked<BufferType>(loc, parser.getContext(),
                                       ArrayRef(shape), elementType, encoding);
}

void BufferType::print(AsmPrinter &printer) const {
  printer << '<';
  for (int64_t extent : getShape())
    printer << extent << 'x';
  printer << getElementType() << ", " << getEncoding() << '>';
}

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> shape, Type elementType,
                                 SharedAttr encoding) {
  if (!elementType.isIntOrIndexOrFloat() ||
      !llvm::is_contained({8, 16, 32, 64}, getStorageBits(elementType)))
    return emitError() << "a buffer cannot hold " << elementType;
  if (llvm::is_contained(shape, 0))
    return emitError() << "a buffer needs at least one element";
  if (std::optional<std::string> error =
          encoding.getValue().findError(shape, getStorageBits(elementType)))
    return emitError() << "the layout does not fit the buffer: " << *error;
  return success();
}

//===----------------------------------------------------------------------===//
// TmemType
//===----------------------------------------------------------------------===//

int64_t TmemType::getNumColumns() const {
  return holdsScales()
             ? target::tmem::getScaleColumns(getRows(), getWidth())
             : target::tmem::getAccumulatorColumns(getRows(), getWidth());
}

LogicalResult TmemType::verify(function_ref<InFlightDiagnostic()> emitError,
                               int64_t rows, int64_t width, Type elementType) {
  constexpr int64_t limit = int64_t{1} << 24;
  if (std::min(rows, width) < 1 || std::max(rows, width) > limit)
    return emitError() << "tensor memory needs extents from 1 to " << limit;
  if (!elementType.isF32() && !elementType.isSignlessInteger(32) &&
      !isa<Float8E4M3FNType, Float8E8M0FNUType>(elementType))
    return emitError() << "tensor memory cannot hold " << elementType;
  return success();
}

//===----------------------------------------------------------------------===//
// Schedules
//===----------------------------------------------------------------------===//

ArrayRef<Schedule::Field> Schedule::getFields() {
  constexpr int64_t maxSplit = target::maxWarpsPerBlock;
  static constexpr auto fields = std::to_array<Field>({
      {"warps", &Schedule::warps, 1, target::maxWarpsPerBlock},
      {"split_m", &Schedule::splitM, 1, maxSplit},
      {"split_n", &Schedule::splitN, 1, maxSplit},
      {"stages", &Schedule::stages, 1, 1024},
      {"persistent", &Schedule::persistent, 0, 1},
      {"group_m", &Schedule::groupM, 0, 1 << 16},
      {"tensor_maps", &Schedule::tensorMaps, 0, 1},
      {"emulation", &Schedule::emulation, 0, 1},
      {"cluster", &Schedule::cluster, 1, 2},
      {"launch_control", &Schedule::launchControl, 0, 1},
      {"overlap", &Schedule::overlap, 0, 1},
      {"turns", &Schedule::turns, 0, 1},
      {"balance", &Schedule::balance, 0, 1},
      {"occupancy", &Schedule::occupancy, 1, target::maxOccupancy},
      {"teams", &Schedule::teams, 1, 2},
      {"multicast", &Schedule::multicast, 0, 3},
      {"split_k", &Schedule::splitK, 1, target::maxClusterSize},
      {"mask_loops", &Schedule::maskLoops, 0, 1},
  });
  return fields;
}

Schedule Schedule::of(tile::KernelOp kernel) {
  auto attr = kernel->getAttrOfType<ScheduleAttr>(scheduleAttrName);
  if (!attr)
    return {};
  return {attr.getWarps(),         attr.getSplitM(),     attr.getSplitN(),
          attr.getStages(),        attr.getPersistent(), attr.getGroupM(),
          attr.getTensorMaps(),    attr.getEmulation(),  attr.getCluster(),
          attr.getLaunchControl(), attr.getOverlap(),    attr.getTurns(),
          attr.getBalance(),       attr.getOccupancy(),  attr.getTeams(),
          attr.getMulticast(),     attr.getSplitK(),     attr.getMaskLoops()};
}

void Schedule::attachTo(tile::KernelOp kernel) const {
  kernel->setAttr(scheduleAttrName,
                  ScheduleAttr::get(kernel.getContext(), warps, splitM, splitN,
                                    stages, persistent, groupM, tensorMaps,
                                    emulation, cluster, launchControl, overlap,
                                    turns, balance, occupancy, teams, multicast,
                                    splitK, maskLoops));
}

SmallVector<int64_t, 2> Schedule::getMulticastAxes() const {
  SmallVector<int64_t, 2> axes;
  for (int64_t axis : {0, 1})
    if ((multicast.value_or(0) >> axis & 1) != 0)
      axes.push_back(axis);
  return axes;
}

static LogicalResult checkRange(const Schedule::Field &field, int64_t value,
                                function_ref<InFlightDiagnostic()> emitError) {
  if (value < field.min || value > field.max)
    return emitError() << "schedule field '" << field.name << "' is " << value
                       << ", but must be from " << field.min << " to "
                       << field.max;
  return success();
}

LogicalResult Schedule::set(StringRef name, int64_t value,
                            function_ref<InFlightDiagnostic()> emitError) {
  for (const Field &field : getFields()) {
    if (field.name != name)
      continue;
    if (failed(checkRange(field, value, emitError)))
      return failure();
    this->*field.member = value;
    return success();
  }
  InFlightDiagnostic error = emitError();
  error << "unknown schedule field '" << name << "'; the fields are ";
  llvm::interleaveComma(getFields(), error,
                        [&](const Field &field) { error << field.name; });
  return error;
}

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, std::optional<int64_t> warps,
    std::optional<int64_t> splitM, std::optional<int64_t> splitN,
    std::optional<int64_t> stages, std::optional<int64_t> persistent,
    std::optional<int64_t> groupM, std::optional<int64_t> tensorMaps,
    std::optional<int64_t> emulation, std::optional<int64_t> cluster,
    std::optional<int64_t> launchControl, std::optional<int64_t> overlap,
    std::optional<int64_t> turns, std::optional<int64_t> balance,
    std::optional<int64_t> occupancy, std::optional<int64_t> teams,
    std::optional<int64_t> multicast, std::optional<int64_t> splitK,
    std::optional<int64_t> maskLoops) {
  Schedule schedule = {
      warps,      splitM,    splitN,  stages,        persistent, groupM,
      tensorMaps, emulation, cluster, launchControl, overlap,    turns,
      balance,    occupancy, teams,   multicast,     splitK,     maskLoops};
  for (const Schedule::Field &field : Schedule::getFields()) {
    std::optional<int64_t> value = schedule.*field.member;
    if (value && failed(checkRange(field, *value, emitError)))
      return failure();
  }
  return success();
}
