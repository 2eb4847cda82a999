//===- LaunchRecordJSON.cpp - Launch records as JSON ----------------------===//

#include "tile/Runtime/CodeSource.h"
#include "tile/Runtime/Errors.h"
#include "tile/Runtime/LaunchPlan.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace tilejit::runtime {

using JSON = nlohmann::ordered_json;

/// Indexed by HostExpr::Op.
static constexpr auto opNames = std::to_array<std::string_view>(
    {"constant", "scalar",   "extent",    "stride", "multiprocessors",
     "add",      "sub",      "mul",       "divs",   "divu",
     "ceildivs", "ceildivu", "floordivs", "rems",   "remu",
     "mins",     "minu",     "maxs",      "maxu",   "and",
     "or",       "xor",      "shl",       "shrs",   "shru",
     "eq",       "ne",       "lts",       "les",    "gts",
     "ges",      "ltu",      "leu",       "gtu",    "geu",
     "sext",     "zext",     "select"});
static_assert(opNames.size() == static_cast<size_t>(HostExpr::Op::Select) + 1);

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

template <typename Range, typename Write>
static JSON writeList(const Range &range, Write write) {
  JSON list = JSON::array();
  for (const auto &element : range)
    list.push_back(write(element));
  return list;
}

/// A dynamic size is null.
static JSON writeSize(int64_t size) {
  return size == dynamic ? JSON() : JSON(size);
}

static JSON writeNode(const HostExpr::Node &node) {
  JSON list = JSON::array({opNames[static_cast<size_t>(node.op)]});
  for (unsigned i = 0; i < HostExpr::getNumFields(node.op); ++i)
    list.push_back(node.fields[i]);
  return list;
}

static JSON writeExpr(const HostExpr &expr) {
  return writeList(expr.getNodes(), writeNode);
}

static JSON writeFacts(const ParamFacts &facts) {
  return {{"divisor", facts.divisor},
          {"unitStride", facts.unitStride ? JSON(*facts.unitStride) : JSON()},
          {"strideDivisors", writeList(facts.strideDivisors, writeSize)},
          {"extentDivisors", writeList(facts.extentDivisors, writeSize)},
          {"disjoint", facts.disjoint},
          {"isOne", facts.isOne}};
}

static JSON writeParam(const Param &param) {
  return {{"name", param.name},
          {"isView", param.isView},
          {"type", getName(param.type)},
          {"extents", writeList(param.extents, writeSize)},
          {"strides", writeList(param.strides, writeSize)},
          {"facts", writeFacts(param.facts)},
          {"isWritten", param.isWritten},
          {"isPointer", param.isPointer},
          {"isStride", param.isStride}};
}

static JSON writeConstant(const Constant &constant) {
  return {{"name", constant.name}, {"candidates", constant.candidates}};
}

static JSON writeSignature(const Signature &signature) {
  return {{"name", signature.name},
          {"params", writeList(signature.params, writeParam)},
          {"constants", writeList(signature.constants, writeConstant)}};
}

static JSON writeRecipe(const TensorMapRecipe &recipe) {
  return {{"param", recipe.param},
          {"type", getName(recipe.type)},
          {"extents", writeList(recipe.extents, writeExpr)},
          {"strides", writeList(recipe.strides, writeExpr)},
          {"box", recipe.box},
          {"swizzleBytes", recipe.swizzleBytes},
          {"offset", writeExpr(recipe.offset)}};
}

static JSON writeMadeView(const MadeView &view) {
  return {{"param", view.param},
          {"offset", writeExpr(view.offset)},
          {"extents", writeList(view.extents, writeExpr)},
          {"strides", writeList(view.strides, writeExpr)},
          {"line", view.line}};
}

static JSON writePrecondition(const Precondition &precondition) {
  return {{"condition", writeExpr(precondition.condition)},
          {"message", precondition.message}};
}

static std::string print(const JSON &json, bool isIndented = false) {
  // A name in MLIR need not be UTF-8.
  return json.dump(isIndented ? 2 : -1, ' ', false,
                   JSON::error_handler_t::replace) +
         "\n";
}

std::string LaunchRecord::toJSON(bool isIndented) const {
  JSON json = {{"version", version},
               {"entry", entry},
               {"target", target},
               {"signature", writeSignature(signature)},
               {"facts", writeList(facts, writeFacts)},
               {"constants", constants},
               {"grid", writeList(grid, writeExpr)},
               {"threadsPerBlock", threadsPerBlock},
               {"clusterSize", clusterSize},
               {"sharedBytes", sharedBytes},
               {"workspaceBytes", workspaceBytes},
               {"blocksPerMultiprocessor", blocksPerMultiprocessor},
               {"overlapsPrevious", overlapsPrevious},
               {"tensorMaps", writeList(tensorMaps, writeRecipe)},
               {"madeViews", writeList(madeViews, writeMadeView)},
               {"preconditions", writeList(preconditions, writePrecondition)}};
  return print(json, isIndented);
}

std::string VariantKey::toJSON() const {
  return print({{"target", target},
                {"facts", writeList(facts, writeFacts)},
                {"settings", settings},
                {"useTensorMaps", useTensorMaps}});
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

// The JSON library throws on a missing or mistyped field. The checks here do
// the same, and `fromJSON` turns both into a Status.
template <typename... Parts>
static void require(bool condition, const Parts &...parts) {
  if (!condition)
    throw std::invalid_argument(concat(parts...));
}

/// The library's own conversions would truncate.
template <typename T>
static T readInteger(const JSON &json, std::string_view what,
                     T min = std::numeric_limits<T>::min(),
                     T max = std::numeric_limits<T>::max()) {
  auto isInRange = [&](auto value) {
    return std::cmp_less_equal(min, value) && std::cmp_less_equal(value, max);
  };
  require(json.is_number_integer() &&
              (json.is_number_unsigned() ? isInRange(json.get<uint64_t>())
                                         : isInRange(json.get<int64_t>())),
          what, " must be an integer from ", min, " to ", max);
  return json.get<T>();
}

template <typename T, typename... Limits>
static T readField(const JSON &object, const char *key, Limits... limits) {
  return readInteger<T>(object.at(key), key, limits...);
}

template <typename Read>
static auto readList(const JSON &list, Read read) {
  std::vector<decltype(read(list))> result;
  for (const JSON &element : list.get_ref<const JSON::array_t &>())
    result.push_back(read(element));
  return result;
}

static ElementType readType(const JSON &json) {
  auto name = json.get<std::string>();
  if (std::optional<ElementType> type = parseElementType(name))
    return *type;
  throw std::invalid_argument(concat("unknown element type '", name, "'"));
}

static int64_t readValue(const JSON &json) {
  return readInteger<int64_t>(json, "a value");
}

static int64_t readSize(const JSON &json) {
  return json.is_null() ? dynamic : readValue(json);
}

static HostExpr::Node readNode(const JSON &json) {
  auto name = json.at(0).get<std::string>();
  const auto *found = std::ranges::find(opNames, name);
  require(found != opNames.end(), "unknown operation '", name, "'");
  HostExpr::Node node{static_cast<HostExpr::Op>(found - opNames.begin())};
  unsigned count = HostExpr::getNumFields(node.op);
  require(json.size() == count + 1, "'", name, "' takes ", count, " fields");
  for (unsigned i = 0; i < count; ++i)
    node.fields[i] = readValue(json[i + 1]);
  return node;
}

static HostExpr readExpr(const JSON &json, const Signature &signature) {
  Result<HostExpr> expr =
      HostExpr::fromNodes(readList(json, readNode), signature);
  require(expr.ok(), expr.status().message());
  return *std::move(expr);
}

static std::vector<HostExpr> readExprs(const JSON &list,
                                       const Signature &signature) {
  return readList(list,
                  [&](const JSON &json) { return readExpr(json, signature); });
}

static Dims readDivisors(const JSON &list, size_t rank) {
  std::vector<int64_t> divisors = readList(list, [](const JSON &json) {
    return readInteger<int64_t>(json, "a divisor", 1);
  });
  require(divisors.empty() || divisors.size() == rank, divisors.size(),
          " divisors are given for rank ", rank);
  return {divisors};
}

static ParamFacts readFacts(const JSON &json, size_t rank) {
  ParamFacts facts{
      .divisor = readField<int64_t>(json, "divisor", 1),
      .strideDivisors = readDivisors(json.at("strideDivisors"), rank),
      .extentDivisors = readDivisors(json.at("extentDivisors"), rank),
      .disjoint = json.at("disjoint").get<bool>(),
      .isOne = json.at("isOne").get<bool>()};
  if (!json.at("unitStride").is_null()) {
    auto axis = readField<unsigned>(json, "unitStride");
    require(axis < rank, "unitStride is ", axis, " for rank ", rank);
    facts.unitStride = axis;
  }
  return facts;
}

static Param readParam(const JSON &json) {
  Param param{.name = json.at("name").get<std::string>(),
              .isView = json.at("isView").get<bool>(),
              .type = readType(json.at("type")),
              .extents = readList(json.at("extents"), readSize),
              .strides = readList(json.at("strides"), readSize),
              .isWritten = json.at("isWritten").get<bool>(),
              .isPointer = json.at("isPointer").get<bool>(),
              .isStride = json.at("isStride").get<bool>()};
  require(param.isView || !param.isPointer, "pointer '", param.name,
          "' needs isView");
  size_t maxRank = param.isView && !param.isPointer ? Dims::maxRank : 0;
  require(param.getRank() <= maxRank && param.strides.size() == param.getRank(),
          "parameter '", param.name,
          "' needs as many strides as extents, and "
          "at most ",
          maxRank);
  param.facts = readFacts(json.at("facts"), param.getRank());
  return param;
}

static Constant readConstant(const JSON &json) {
  Constant constant{json.at("name").get<std::string>(),
                    readList(json.at("candidates"), readValue)};
  require(!constant.candidates.empty(), "constant '", constant.name,
          "' has no candidates");
  return constant;
}

static Signature readSignature(const JSON &json) {
  return {json.at("name").get<std::string>(),
          readList(json.at("params"), readParam),
          readList(json.at("constants"), readConstant)};
}

static TensorMapRecipe readRecipe(const JSON &json,
                                  const Signature &signature) {
  auto readBoxExtent = [](const JSON &extent) {
    return readInteger<uint32_t>(extent, "a box extent", 1, 256);
  };
  TensorMapRecipe recipe{readField<unsigned>(json, "param"),
                         readType(json.at("type")),
                         readExprs(json.at("extents"), signature),
                         readExprs(json.at("strides"), signature),
                         readList(json.at("box"), readBoxExtent),
                         readField<uint32_t>(json, "swizzleBytes"),
                         readExpr(json.at("offset"), signature)};
  require(recipe.param < signature.params.size() &&
              signature.params[recipe.param].isView,
          "a tensor map is of parameter ", recipe.param, ", which is no view");
  size_t rank = recipe.extents.size();
  require(rank <= TensorMapShape::maxRank && recipe.box.size() == rank &&
              recipe.strides.size() + 1 == rank,
          "a tensor map needs 1 to 5 extents, a box of as many, and one stride "
          "fewer");
  uint32_t swizzle = recipe.swizzleBytes;
  require(swizzle == 0 || swizzle == 32 || swizzle == 64 || swizzle == 128,
          "swizzleBytes must be 0, 32, 64 or 128");
  return recipe;
}

static MadeView readMadeView(const JSON &json, const Signature &signature) {
  MadeView view{readField<unsigned>(json, "param"),
                readExpr(json.at("offset"), signature),
                readExprs(json.at("extents"), signature),
                readExprs(json.at("strides"), signature),
                readField<unsigned>(json, "line")};
  require(view.param < signature.params.size() &&
              signature.params[view.param].isPointer,
          "a view is made from parameter ", view.param,
          ", which is no pointer");
  require(view.extents.size() <= Dims::maxRank &&
              view.strides.size() == view.extents.size(),
          "a made view needs as many strides as extents, and at most ",
          Dims::maxRank);
  return view;
}

static Settings readSettings(const JSON &object) {
  Settings settings;
  for (const auto &[name, value] : object.get_ref<const JSON::object_t &>())
    settings[name] = readValue(value);
  return settings;
}

static LaunchRecord readRecord(const JSON &json, int64_t version) {
  LaunchRecord record{
      .entry = json.at("entry").get<std::string>(),
      .target = json.at("target").get<std::string>(),
      .signature = readSignature(json.at("signature")),
      .threadsPerBlock = readField<uint32_t>(json, "threadsPerBlock", 1, 1024),
      .clusterSize = readField<uint32_t>(json, "clusterSize", 1, 8),
      .sharedBytes = readField<uint32_t>(json, "sharedBytes", 0, INT32_MAX),
      .workspaceBytes = readField<uint64_t>(json, "workspaceBytes"),
      .blocksPerMultiprocessor =
          readField<uint32_t>(json, "blocksPerMultiprocessor"),
      .overlapsPrevious =
          version >= 2 && json.at("overlapsPrevious").get<bool>()};
  const Signature &signature = record.signature;

  const JSON &facts = json.at("facts");
  require(facts.size() == signature.params.size(), "it has facts for ",
          facts.size(), " of ", signature.params.size(), " parameters");
  for (size_t i = 0; i < facts.size(); ++i)
    record.facts.push_back(
        readFacts(facts.at(i), signature.params[i].getRank()));
  record.constants = readSettings(json.at("constants"));
  record.grid = readExprs(json.at("grid"), signature);
  require(record.grid.size() <= 3, "the grid has more than 3 axes");
  record.tensorMaps = readList(json.at("tensorMaps"), [&](const JSON &recipe) {
    return readRecipe(recipe, signature);
  });
  record.madeViews = readList(json.at("madeViews"), [&](const JSON &view) {
    return readMadeView(view, signature);
  });
  if (version >= 3)
    for (const JSON &one :
         json.at("preconditions").get_ref<const JSON::array_t &>())
      record.preconditions.push_back({readExpr(one.at("condition"), signature),
                                      one.at("message").get<std::string>()});
  return record;
}

/// The library copies values recursively, so depth is limited while parsing.
static bool limitDepth(int depth, JSON::parse_event_t, JSON &) {
  require(depth <= 32, "it is nested more than 32 deep");
  return true;
}

Result<LaunchRecord> LaunchRecord::fromJSON(std::string_view text) {
  try {
    JSON json = JSON::parse(text, limitDepth);
    auto found = readField<int64_t>(json, "version", 1);
    if (found > version)
      return fail("the launch record has version ", found,
                  ", but this runtime reads up to version ", version,
                  "; use a newer TileJIT, or compile again");
    return readRecord(json, found);
  } catch (const std::exception &error) {
    return fail("malformed launch record: ", error.what());
  }
}

} // namespace tilejit::runtime
