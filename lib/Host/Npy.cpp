//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//
//
// A file is the magic string, a two-byte version, the length of the header (two
// bytes in version 1, else four), the header, and the elements. The header is a
// Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4)}
//
//===----------------------------------------------------------------------===//

#include "tile/Host/Npy.h"

#include "tile/Host/Text.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>

namespace tilejit::host {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr uint32_t maxHeaderBytes = 1 << 20;

/// A dtype without its byte order. Reading takes the first match.
struct Dtype {
  std::string_view name;
  ElementType type;
  bool isUnsigned = false;
};

constexpr Dtype dtypes[] = {
    {"b1", ElementType::I1},        {"i1", ElementType::I8},
    {"i2", ElementType::I16},       {"i4", ElementType::I32},
    {"i8", ElementType::I64},       {"i8", ElementType::Index},
    {"u1", ElementType::I8, true},  {"u2", ElementType::I16, true},
    {"u4", ElementType::I32, true}, {"u8", ElementType::I64, true},
    {"f2", ElementType::F16},       {"V2", ElementType::BF16},
    {"f4", ElementType::F32},       {"f4", ElementType::TF32},
    {"f8", ElementType::F64}};

/// NumPy has no narrow types. ml_dtypes saves them one in a byte, under names
/// that do not tell them apart.
constexpr std::string_view codeDtypes[] = {"V1", "f1", "u1", "i1"};

bool isNarrow(ElementType type) {
  return isPacked(type) ||
         (!runtime::isInteger(type) && getStorageBits(type) == 8);
}

struct Header {
  Dtype dtype;
  bool isBigEndian;
  ArrayLayout layout;
};

/// Strips blanks and quotes.
std::string_view trim(std::string_view text) {
  constexpr std::string_view ignored = " \t\r\n'\"";
  text.remove_prefix(std::min(text.find_first_not_of(ignored), text.size()));
  return text.substr(0, text.find_last_not_of(ignored) + 1);
}

/// The entries of a dictionary, with each value as its text.
std::map<std::string_view, std::string_view>
splitDictionary(std::string_view text) {
  std::map<std::string_view, std::string_view> entries;
  text = trim(text);
  if (!text.starts_with('{') || !text.ends_with('}'))
    return entries;
  int depth = 0;
  for (size_t begin = 1, end = 1; end < text.size(); ++end) {
    depth += (text[end] == '(' || text[end] == '[') -
             (text[end] == ')' || text[end] == ']');
    if (depth != 0 || (text[end] != ',' && text[end] != '}'))
      continue;
    std::string_view entry = text.substr(begin, end - begin);
    if (size_t colon = entry.find(':'); colon != entry.npos)
      entries[trim(entry.substr(0, colon))] = trim(entry.substr(colon + 1));
    begin = end + 1;
  }
  return entries;
}

std::optional<std::vector<int64_t>> parseShape(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')'))
    return std::nullopt;
  std::vector<std::string_view> parts =
      split(text.substr(1, text.size() - 2), ',');
  if (trim(parts.back()).empty())
    parts.pop_back();
  std::vector<int64_t> extents;
  for (std::string_view part : parts) {
    part = trim(part);
    if (part.ends_with('L')) // As Python 2 wrote a long.
      part.remove_suffix(1);
    std::optional<int64_t> extent = parseWhole<int64_t>(part);
    if (!extent)
      return std::nullopt;
    extents.push_back(*extent);
  }
  return extents;
}

Result<Header> parseHeader(std::string_view text,
                           std::optional<ElementType> narrow) {
  auto entries = splitDictionary(text);
  std::string_view descr = entries["descr"], order = entries["fortran_order"];
  std::optional<std::vector<int64_t>> extents = parseShape(entries["shape"]);
  if (descr.empty() || !extents || (order != "True" && order != "False"))
    return Status::error("its header is not a dictionary with a valid 'descr', "
                         "'fortran_order' and 'shape'");

  bool hasByteOrder = descr.find_first_of("<>|=") == 0;
  std::string_view name = descr.substr(hasByteOrder);
  const Dtype *dtype = std::ranges::find(dtypes, name, &Dtype::name);
  bool holdsCodes = std::ranges::count(codeDtypes, name) != 0;
  if (narrow && !(holdsCodes && isNarrow(*narrow)))
    return Status::error(
        "only a file of one-byte elements can be given a type, "
        "and only a narrow one such as e4m3; leave out '" +
        std::string(getName(*narrow)) + ":'");
  if (narrow)
    dtype = std::ranges::find(dtypes, ElementType::I8, &Dtype::type);
  else if (holdsCodes && dtype == std::end(dtypes))
    return Status::error("its dtype '" + std::string(descr) +
                         "' does not say which narrow type it holds; name it, "
                         "as in e4m3:FILE.npy");
  if (dtype == std::end(dtypes))
    return Status::error("its dtype '" + std::string(descr.substr(0, 60)) +
                         "' is not supported; save booleans, integers, "
                         "float16, bfloat16, float32 or float64");
  Header header{*dtype, descr[0] == '>', {*std::move(extents)}};
  if (order == "True")
    header.layout.strides = getColumnMajorStrides(header.layout.extents);
  return header;
}

Status readExactly(std::FILE *file, void *destination, size_t bytes,
                   const std::string &what) {
  size_t found = std::fread(destination, 1, bytes, file);
  if (found == bytes)
    return {};
  if (std::ferror(file))
    return Status::error(std::strerror(errno));
  return Status::error("it ends after " + std::to_string(found) + " of the " +
                       std::to_string(bytes) + " bytes of its " + what);
}

Result<Header> readHeader(std::FILE *file, std::optional<ElementType> narrow) {
  std::string start(magic.size() + 2, '\0');
  Status status = readExactly(file, start.data(), start.size(), "signature");
  if (!status.ok())
    return status;
  if (!start.starts_with(magic))
    return Status::error("it is not a .npy file; write one with numpy.save");
  int version = static_cast<uint8_t>(start[magic.size()]);
  if (version < 1 || version > 3)
    return Status::error("its format version is " + std::to_string(version) +
                         ", but only 1 to 3 are known");

  uint32_t length = 0;
  status = readExactly(file, &length, version == 1 ? 2 : 4, "header length");
  if (!status.ok())
    return status;
  if (length > maxHeaderBytes)
    return Status::error("its header claims " + std::to_string(length) +
                         " bytes; the limit is " +
                         std::to_string(maxHeaderBytes));
  std::string text(length, '\0');
  status = readExactly(file, text.data(), length, "header");
  return status.ok() ? parseHeader(text, narrow) : status;
}

/// The array of `type` whose elements have the bytes of `codes` as their bits.
Result<Array> packCodes(const Array &codes, ElementType type) {
  Result<Array> array =
      Array::allocate(type, {codes.getExtents(), codes.getStrides()});
  for (int64_t index = 0; array.ok() && index < codes.getElementCount();
       ++index) {
    uint64_t code = codes.getBits(index);
    bool isSignExtended = type == ElementType::I4 && code >= 0xF8;
    if (code >> getStorageBits(type) != 0 && !isSignExtended)
      return Status::error("element " + std::to_string(index) + " is " +
                           std::to_string(code) + ", which does not fit " +
                           std::string(getName(type)) +
                           "; give a file of packed bytes without a type");
    array->setBits(index, code);
  }
  return array;
}

Result<Array> readArray(std::FILE *file, std::optional<ElementType> narrow) {
  Result<Header> header = readHeader(file, narrow);
  if (!header.ok())
    return header.status();
  Result<Array> array = Array::allocate(header->dtype.type, header->layout);
  if (!array.ok())
    return array;
  array->isUnsigned = header->dtype.isUnsigned;

  size_t bytes = array->getDataBytes();
  if (Status status = readExactly(file, array->getData(), bytes, "elements");
      !status.ok())
    return status;
  if (std::fgetc(file) != EOF)
    return Status::error("it holds more than the " + std::to_string(bytes) +
                         " bytes of elements that its header declares");
  if (header->isBigEndian)
    array->forEachElement([&](std::byte *element) {
      std::reverse(element, element + runtime::getByteSize(array->getType()));
    });
  if (narrow)
    return packCodes(*array, *narrow);
  return array;
}

/// Everything before the elements, padded to a multiple of 64 bytes.
std::string formatHeader(const Array &array) {
  const Dtype *dtype = std::ranges::find_if(dtypes, [&](const Dtype &dtype) {
    return dtype.type == array.getType() &&
           dtype.isUnsigned == array.isUnsigned;
  });
  if (dtype == std::end(dtypes))
    dtype = std::ranges::find(dtypes, array.getType(), &Dtype::type);
  std::string_view name =
      isNarrow(array.getType()) ? codeDtypes[0] : dtype->name;
  std::string text = "{'descr': '<" + std::string(name) +
                     "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : array.getExtents())
    text += std::to_string(extent) + ",";
  text += ")}";

  bool isLong = text.size() > UINT16_MAX - 64;
  size_t lengthBytes = isLong ? 4 : 2;
  text.append(63 - (magic.size() + 2 + lengthBytes + text.size()) % 64, ' ');
  text += '\n';
  std::string start(magic);
  start += {isLong ? '\2' : '\1', '\0'};
  for (size_t byte = 0; byte < lengthBytes; ++byte)
    start += static_cast<char>(text.size() >> 8 * byte);
  return start + text;
}

} // namespace

Result<Array> readNpy(const std::string &path,
                      std::optional<ElementType> narrow) {
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      std::fopen(path.c_str(), "rbe"), std::fclose);
  Result<Array> array = file ? readArray(file.get(), narrow)
                             : Status::error(std::strerror(errno));
  if (array.ok())
    return array;
  return Status::error("cannot read '" + path +
                       "': " + array.status().message());
}

Status writeNpy(OutputFile &file, const Array &array) {
  Status status = file.write(formatHeader(array));
  size_t elementBytes = runtime::getByteSize(array.getType());
  std::string chunk(1 << 20, '\0');
  size_t used = 0;
  auto flush = [&] {
    if (status.ok())
      status = file.write({chunk.data(), used});
    used = 0;
  };
  auto append = [&](const void *element) {
    std::memcpy(&chunk[used], element, elementBytes);
    used += elementBytes;
    if (used == chunk.size())
      flush();
  };
  if (isPacked(array.getType()))
    for (int64_t index = 0; index < array.getElementCount(); ++index) {
      uint64_t code = array.getBits(index);
      append(&code);
    }
  else
    array.forEachElement(append);
  flush();
  return status;
}

Status writeNpy(const std::string &path, const Array &array) {
  Result<OutputFile> file = OutputFile::create(path);
  if (!file.ok())
    return file.status();
  Status status = writeNpy(*file, array);
  return status.ok() ? file->commit() : status;
}

} // namespace tilejit::host
