//===- ArgumentList.cpp - The arguments after "--" ------------------------===//

#include "Common/ArgumentList.h"

#include "tile/Runtime/Errors.h"

namespace tilejit::tools {

using runtime::fail;

Result<ArgumentList> ArgumentList::parse(std::span<const char *const> words) {
  ArgumentList list;
  for (size_t position = 0; position < words.size(); ++position) {
    std::string_view word = words[position];
    if (word.starts_with('@')) {
      Result<size_t> earlier = host::parseAlias(word, position, [&](size_t i) {
        return list.getArray(i) != nullptr;
      });
      if (!earlier.ok())
        return fail("argument ", position, " ('", word,
                    "'): ", earlier.status().message());
      list.owners.push_back(list.getOwner(*earlier));
      list.values.emplace_back(int64_t{0});
      continue;
    }
    Result<host::Argument> value = host::parseArgument(word, position);
    TILEJIT_TRY(value.status());
    list.owners.push_back(position);
    list.values.push_back(*std::move(value));
  }
  return list;
}

Result<ArgumentList> ArgumentList::clone() const {
  ArgumentList copy;
  copy.owners = owners;
  for (const host::Argument &value : values) {
    if (const auto *integer = std::get_if<int64_t>(&value)) {
      copy.values.emplace_back(*integer);
    } else if (const auto *real = std::get_if<double>(&value)) {
      copy.values.emplace_back(*real);
    } else {
      Result<host::Array> array = std::get<host::Array>(value).clone();
      TILEJIT_TRY(array.status());
      copy.values.emplace_back(*std::move(array));
    }
  }
  return copy;
}

std::vector<Argument> ArgumentList::getArguments() const {
  std::vector<Argument> arguments;
  for (size_t position = 0; position < size(); ++position) {
    if (const host::Array *array = getArray(position))
      arguments.emplace_back(View{.data = array->getData(),
                                  .type = array->getType(),
                                  .extents = {array->getExtents()},
                                  .strides = {array->getStrides()},
                                  .memory = Memory::Host,
                                  .bufferBytes = array->getDataBytes()});
    else if (const auto *integer = std::get_if<int64_t>(&values[position]))
      arguments.emplace_back(*integer);
    else
      arguments.emplace_back(std::get<double>(values[position]));
  }
  return arguments;
}

} // namespace tilejit::tools
