//===- Arguments.cpp - Command-line words as kernel parameters ------------===//

#include "Arguments.h"

#include "Text.h"
#include "tile/Host/Argument.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace tilejit::sim {

namespace {

/// The CUtensorMapDataType that moves elements of this type unchanged.
uint32_t tensorTypeOf(const host::Array &array) {
  switch (array.getType()) {

  case ElementType::I16:
    return 1;
  case ElementType::I32:
    return array.isUnsigned ? 2 : 3;
  case ElementType::I64:
  case ElementType::Index:
    return array.isUnsigned ? 4 : 5;
  case ElementType::F16:
    return 6;
  case ElementType::TF32:
  case ElementType::F32:
    return 7;
  case ElementType::F64:
    return 8;
  case ElementType::BF16:
    return 9;
  default:
    return 0;
  }
}

/// Sets one entry per axis. A tensor map lists the innermost axis first.
template <typename T>
void setAxes(std::array<T, 5> &axes, std::string_view key,
             std::string_view text, uint32_t rank) {
  std::vector<uint64_t> values =
      parseNumbers(text, 'x', key, std::numeric_limits<T>::max());
  if (values.size() != rank)
    throw ToolError(std::string(key) + " has " + std::to_string(values.size()) +
                    " axes, but the array has " + std::to_string(rank));
  std::ranges::reverse_copy(values, axes.begin());
}

/// Takes the bytes of the array as elements of 4 or 6 bits.
void setPacking(TensorMapFields &fields, std::string_view name) {
  constexpr std::array<std::string_view, 3> names{"b4x16", "b4x16_p64",
                                                  "b6x16_p32"};
  constexpr uint32_t firstDataType = 13;
  const auto *found = std::ranges::find(names, name);
  if (found == names.end())
    throw ToolError("packed= is b4x16, b4x16_p64 or b6x16_p32, not '" +
                    std::string(name) + "'");
  if (fields.dataType != 0)
    throw ToolError("packed= needs an array of bytes, and may be given once");
  fields.dataType = firstDataType + (found - names.begin());
  fields.globalDim[0] = fields.globalDim[0] * 8 / (name[1] - '0');
}

void applyOption(TensorMapFields &fields, std::string_view option) {
  static const std::map<std::string_view, uint32_t> swizzles = {
      {"swizzle=0", 0},   {"swizzle=32", 1},     {"swizzle=64", 2},
      {"swizzle=128", 3}, {"swizzle=128x32", 4}, {"swizzle=128x64", 6}};
  std::string_view key = option.substr(0, option.find('='));
  std::string_view value =
      option.substr(std::min(key.size() + 1, option.size()));
  if (key == "box")
    setAxes(fields.boxDim, key, value, fields.rank);
  else if (key == "extents")
    setAxes(fields.globalDim, key, value, fields.rank);
  else if (key == "steps")
    setAxes(fields.elementStrides, key, value, fields.rank);
  else if (swizzles.contains(option))
    fields.swizzle = swizzles.at(option);
  else if (key == "packed")
    setPacking(fields, value);
  else if (option == "fill=nan")
    fields.oobFill = 1;
  else
    throw ToolError("unknown tensor map option '" + std::string(option) +
                    "'; there are box=, extents=, steps=, "
                    "swizzle=0|32|64|128|128x32|128x64, packed= and fill=nan");
}

/// `options` is a list in which each option follows a comma.
TensorMap describe(const host::Array &array, std::string_view options) {
  const std::vector<int64_t> &extents = array.getExtents(),
                             &strides = array.getStrides();
  if (extents.empty() || extents.size() > 5 || strides.back() != 1)
    throw ToolError(
        "a tensor map needs an array of 1 to 5 axes whose last is contiguous");
  TensorMapFields fields{.dataType = tensorTypeOf(array),
                         .rank = static_cast<uint32_t>(extents.size()),
                         .globalAddress = array.getData()};
  std::ranges::reverse_copy(extents, fields.globalDim.begin());
  for (size_t i = 0; i + 1 < fields.rank; ++i)
    fields.globalStrides[i] =
        strides[fields.rank - 2 - i] * runtime::getByteSize(array.getType());
  while (!options.empty()) {
    size_t end = std::min(options.find(',', 1), options.size());
    applyOption(fields, options.substr(1, end - 1));
    options.remove_prefix(end);
  }
  Result<TensorMap> map = encodeTensorMap(fields);
  if (!map)
    throw ToolError(map.error().message);
  return *map;
}

std::vector<std::byte> encodeNumber(const host::Argument &number,
                                    const ParameterInfo &parameter) {
  const auto *integer = std::get_if<int64_t>(&number);
  if (parameter.size == 0 || parameter.size > sizeof(uint64_t))
    throw ToolError("a number cannot fill a parameter of " +
                    std::to_string(parameter.size) + " bytes");
  uint64_t bits = integer ? *integer : 0;
  // LLVM declares floats as .b32 and .b64, so a fraction is taken at its word.
  bool isFloat = parameter.type.find('f') != std::string::npos ||
                 (!integer && parameter.type[0] == 'b' && parameter.size >= 4);
  if (isFloat) {
    ElementType type = parameter.size == 8       ? ElementType::F64
                       : parameter.size == 4     ? ElementType::F32
                       : parameter.type == "f16" ? ElementType::F16
                                                 : ElementType::BF16;
    bits = host::encodeElement(type, integer ? static_cast<double>(*integer)
                                             : std::get<double>(number));
  } else if (unsigned width = 8 * parameter.size;
             !integer || (width < 64 && *integer >> width != 0 &&
                          *integer >> (width - 1) != -1)) {
    throw ToolError("the parameter is a ." + parameter.type +
                    ", which takes an integer of " + std::to_string(width) +
                    " bits");
  }
  std::vector<std::byte> bytes = bytesOf(bits);
  bytes.resize(parameter.size);
  return bytes;
}

/// From the lowest element to the highest: the padding is out of bounds.
Allocation allocationOf(const host::Array &array, size_t position) {
  int64_t below = 0;
  for (size_t i = 0; array.getElementCount() && i < array.getExtents().size();
       ++i)
    below -= std::min<int64_t>(array.getStrides()[i], 0) *
             (array.getExtents()[i] - 1);
  below *= runtime::getByteSize(array.getType());
  return {array.getData() - below, array.getDataBytes() + below,
          "argument " + std::to_string(position)};
}

class Binder {
public:
  explicit Binder(Launch &launch) : launch(launch) {}

  void bind(std::string_view word, const ParameterInfo &parameter) {
    constexpr std::string_view tensorMap = "tensormap", of = ",of=";
    std::optional<std::string_view> options;
    if (word.starts_with(tensorMap) &&
        word.substr(tensorMap.size()).starts_with(',')) {
      size_t end = word.find(of);
      if (end == std::string_view::npos)
        throw ToolError("a tensor map ends with of=ARRAY, as in "
                        "tensormap,box=64x64,of=a.npy");
      options = word.substr(tensorMap.size(), end - tensorMap.size());
      word.remove_prefix(end + of.size());
    }
    host::Argument number = read(word);
    const host::Array *array = arrays.back().get();
    if (options && !array)
      throw ToolError("a tensor map describes an array, not a number");
    if (options)
      launch.parameters.push_back(bytesOf(describe(*array, *options)));
    else if (array)
      launch.parameters.push_back(bytesOf(array->getData()));
    else
      launch.parameters.push_back(encodeNumber(number, parameter));
  }

  Arrays arrays;

private:
  /// Appends to `arrays`, and returns the argument if it is a number.
  host::Argument read(std::string_view word) {
    size_t position = arrays.size();
    if (word.starts_with('@')) {
      tilejit::Result<size_t> earlier = host::parseAlias(
          word, position, [&](size_t i) { return arrays[i] != nullptr; });
      if (!earlier.ok())
        throw ToolError(earlier.status().message());
      arrays.push_back(arrays[*earlier]);
      return int64_t{0};
    }
    tilejit::Result<host::Argument> argument =
        host::parseArgument(word, position);
    if (!argument.ok())
      throw std::runtime_error(argument.status().message());
    auto *array = std::get_if<host::Array>(&*argument);
    arrays.push_back(array ? std::make_shared<host::Array>(std::move(*array))
                           : nullptr);
    if (!array)
      return *std::move(argument);
    launch.allocations.push_back(allocationOf(*arrays.back(), position));
    return int64_t{0};
  }

  Launch &launch;
};

} // namespace

Arrays bindArguments(const KernelInfo &kernel, std::span<char *const> words,
                     Launch &launch) {
  if (words.size() != kernel.parameters.size())
    throw ToolError("'" + kernel.name + "' takes " +
                    std::to_string(kernel.parameters.size()) +
                    " arguments after --, not " + std::to_string(words.size()));
  Binder binder(launch);
  for (size_t i = 0; i < words.size(); ++i) {
    try {
      binder.bind(words[i], kernel.parameters[i]);
    } catch (const ToolError &error) {
      throw ToolError("argument " + std::to_string(i) + " ('" + words[i] +
                      "'): " + error.what());
    }
  }
  return std::move(binder.arrays);
}

} // namespace tilejit::sim
