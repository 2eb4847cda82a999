//===- Array.cpp - A strided array in host memory -------------------------===//

#include "tile/Host/Array.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include <sys/mman.h>
#include <unistd.h>

namespace tilejit::host {
namespace {

/// The canaries behind the view.
constexpr size_t guardBytes = 256;

/// Half of the address space; sums below it cannot overflow.
constexpr double maxBytes = 0x1p46;

/// A NaN in every float type that has one, so that reading the padding shows in
/// a result.
std::byte getCanary(ElementType type) {
  return std::byte(runtime::isInteger(type) ? 0xC3 : 0xFF);
}

Status checkLayout(const ArrayLayout &layout, size_t elementBytes) {
  if (layout.strides.size() != layout.extents.size())
    return Status::error("the shape has " +
                         std::to_string(layout.extents.size()) +
                         " axes, but there are " +
                         std::to_string(layout.strides.size()) + " strides");
  if (layout.offset < 0)
    return Status::error("the offset " + std::to_string(layout.offset) +
                         " is negative");
  double count = 1, span = static_cast<double>(layout.offset) + 1;
  for (size_t axis = 0; axis < layout.extents.size(); ++axis) {
    int64_t extent = layout.extents[axis];
    if (extent < 0)
      return Status::error("the extent " + std::to_string(extent) +
                           " is negative");
    double steps = std::max<int64_t>(extent - 1, 0);
    count *= steps + 1;
    span += steps * std::abs(static_cast<double>(layout.strides[axis]));
  }
  if (std::max(count, span) * elementBytes > maxBytes)
    return Status::error("the array is larger than the limit of 2^46 bytes");
  return {};
}

/// The layout of the bytes of a packed array.
Result<ArrayLayout> countBytes(ElementType type, ArrayLayout layout) {
  std::string name(getName(type));
  std::optional<size_t> packed;
  for (size_t axis = 0; axis < layout.extents.size(); ++axis)
    if (layout.strides[axis] == 1 && (!packed || layout.extents[axis] != 1))
      packed = axis;
  if (!packed)
    return Status::error(name + " is packed, and needs an axis of stride 1");

  std::vector<std::pair<std::string, int64_t *>> counts = {
      {"the packed axis's extent", &layout.extents[*packed]},
      {"the offset", &layout.offset}};
  bool isEmpty = std::ranges::count(layout.extents, 0) != 0;
  for (size_t axis = 0; axis < layout.extents.size(); ++axis)
    if (axis != *packed && layout.extents[axis] > 1 && !isEmpty)
      counts.emplace_back("the stride of axis " + std::to_string(axis),
                          &layout.strides[axis]);
  int group = getGroupSize(type);
  auto broken = std::ranges::find_if(
      counts, [&](const auto &count) { return *count.second % group != 0; });
  if (broken != counts.end())
    return Status::error(broken->first + " is " +
                         std::to_string(*broken->second) + ", but " + name +
                         " needs a multiple of " + std::to_string(group));
  for (auto &[role, count] : counts)
    *count = *count * getStorageBits(type) / 8;
  return layout;
}

/// How many elements from the first the one at position `index` lies.
int64_t locate(const ArrayLayout &layout, int64_t index) {
  int64_t offset = 0;
  for (size_t axis = layout.extents.size(); axis-- > 0;) {
    offset += index % layout.extents[axis] * layout.strides[axis];
    index /= layout.extents[axis];
  }
  return offset;
}

size_t getPhysicalMemory() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

} // namespace

std::vector<int64_t> getColumnMajorStrides(std::span<const int64_t> extents) {
  std::vector<int64_t> strides;
  uint64_t stride = 1; // Wraps only for shapes that `allocate` refuses.
  for (int64_t extent : extents) {
    strides.push_back(stride);
    stride *= std::max<int64_t>(extent, 1);
  }
  return strides;
}

void Array::Unmap::operator()(std::byte *address) const {
  munmap(address, bytes);
}

Result<Array> Array::allocate(ElementType type, ArrayLayout layout) {
  if (layout.strides.empty()) {
    layout.strides = getColumnMajorStrides(
        std::vector(layout.extents.rbegin(), layout.extents.rend()));
    std::ranges::reverse(layout.strides);
  }
  size_t elementBytes = runtime::getByteSize(type);
  if (Status status = checkLayout(layout, elementBytes); !status.ok())
    return status;

  Result<ArrayLayout> storage =
      isPacked(type) ? countBytes(type, layout) : layout;
  if (!storage.ok())
    return storage.status();

  int64_t count = 1, below = 0, above = 1;
  for (size_t axis = 0; axis < layout.extents.size(); ++axis) {
    count *= storage->extents[axis];
    int64_t reach = std::max<int64_t>(storage->extents[axis] - 1, 0) *
                    storage->strides[axis];
    (reach < 0 ? below : above) += std::abs(reach);
  }
  if (count == 0)
    below = above = 0;
  if (count * elementBytes > getPhysicalMemory())
    return Status::error(
        "the elements take " + std::to_string(count * elementBytes) +
        " bytes, but the machine has " + std::to_string(getPhysicalMemory()));

  Array array;
  array.type = type;
  array.storedCount = count;
  array.elementCount =
      isPacked(type) ? count * 8 / getStorageBits(type) : count;
  array.viewBegin = storage->offset * elementBytes;
  array.dataOffset = array.viewBegin + below * elementBytes;
  array.viewEnd = array.dataOffset + above * elementBytes;
  array.layout = std::move(layout);
  array.storage = *std::move(storage);

  size_t bytes = array.viewEnd + guardBytes;
  void *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    return Status::error("cannot allocate " + std::to_string(bytes) +
                         " bytes: " + std::strerror(errno));
  array.buffer = {static_cast<std::byte *>(address), Unmap{bytes}};
  if (!array.isSparse())
    array.fillPadding();
  return array;
}

Result<Array> Array::clone() const {
  Result<Array> copy = allocate(type, layout);
  if (!copy.ok())
    return copy;
  copy->isUnsigned = isUnsigned;
  if (isSparse())
    forEachElement([&](std::byte *element) {
      std::memcpy(copy->getData() + (element - getData()), element,
                  runtime::getByteSize(type));
    });
  else
    std::ranges::copy(getBuffer(), copy->buffer.get());
  return copy;
}

bool Array::isSparse() const {
  constexpr size_t cheapBytes = 64 << 20;
  size_t elementBytes = runtime::getByteSize(type);
  return viewEnd > 4 * elementBytes * storedCount + cheapBytes;
}

bool Array::isDense() const {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < storage.extents.size(); ++axis)
    if (storage.extents[axis] > 1)
      axes.emplace_back(std::abs(storage.strides[axis]), storage.extents[axis]);
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (auto [stride, extent] : axes) {
    if (stride != covered)
      return false;
    covered *= extent;
  }
  return true;
}

void Array::fillPadding() {
  std::span<std::byte> bytes = getBuffer();
  if (isDense()) {
    std::ranges::fill(bytes.first(viewBegin), getCanary(type));
    std::ranges::fill(bytes.subspan(viewEnd), getCanary(type));
    return;
  }
  std::ranges::fill(bytes, getCanary(type));
  size_t elementBytes = runtime::getByteSize(type);
  forEachElement(
      [&](std::byte *element) { std::memset(element, 0, elementBytes); });
}

std::optional<size_t> Array::findDamagedPadding() const {
  if (isSparse())
    return std::nullopt;
  std::span<std::byte> bytes = getBuffer();
  size_t elementBytes = runtime::getByteSize(type);
  bool dense = isDense();
  std::vector<bool> covered(dense ? 0 : bytes.size() / elementBytes);
  if (!dense)
    forEachElement([&](std::byte *element) {
      covered[(element - bytes.data()) / elementBytes] = true;
    });

  std::byte canary = getCanary(type);
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    if (dense && offset == viewBegin)
      offset = viewEnd;
    if (bytes[offset] != canary && (dense || !covered[offset / elementBytes]))
      return offset;
  }
  return std::nullopt;
}

std::byte *Array::getElement(int64_t index) const {
  return getData() + locate(storage, index) * runtime::getByteSize(type);
}

int64_t Array::getBitOffset(int64_t index) const {
  return locate(layout, index) * getStorageBits(type);
}

// These two go through the word that starts with the element's first byte. The
// guard keeps that inside the buffer.

uint64_t Array::getBits(int64_t index) const {
  int64_t offset = getBitOffset(index);
  uint64_t word = 0;
  std::memcpy(&word, getData() + (offset >> 3), sizeof word);
  return word >> (offset & 7) & ~uint64_t{0} >> (64 - getStorageBits(type));
}

void Array::setBits(int64_t index, uint64_t bits) {
  int64_t offset = getBitOffset(index);
  uint64_t mask = ~uint64_t{0} >> (64 - getStorageBits(type)) << (offset & 7);
  uint64_t word = 0;
  std::memcpy(&word, getData() + (offset >> 3), sizeof word);
  word = (word & ~mask) | (bits << (offset & 7) & mask);
  std::memcpy(getData() + (offset >> 3), &word, sizeof word);
}

} // namespace tilejit::host
