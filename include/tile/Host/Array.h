//===- Array.h - A strided array in host memory -----------------*- C++ -*-===//

#ifndef TILE_HOST_ARRAY_H
#define TILE_HOST_ARRAY_H

#include "tile/Host/Element.h"
#include "tile/Runtime/Signature.h"

#include <memory>
#include <span>
#include <vector>

namespace tilejit::host {

/// Where the elements of an array lie in its buffer, counted in elements.
struct ArrayLayout {
  std::vector<int64_t> extents;
  /// Of any sign. Left empty, the array is dense and row-major.
  std::vector<int64_t> strides;
  /// From the start of the buffer to the element at the lowest address.
  int64_t offset = 0;
};

/// The strides of a dense array whose first axis is contiguous.
std::vector<int64_t> getColumnMajorStrides(std::span<const int64_t> extents);

/// A strided view and the buffer that it owns. The buffer is page-aligned, and
/// costs memory only where it is touched, so strides may be huge. What the view
/// does not cover holds canaries, unless the array is sparse.
///
/// Elements of 4 or 6 bits are packed along the axis whose stride is 1.
class Array {
public:
  /// An array of zeros.
  static Result<Array> allocate(ElementType type, ArrayLayout layout);

  /// A copy with the same layout, and the same padding unless it is sparse.
  Result<Array> clone() const;

  ElementType getType() const { return type; }
  const std::vector<int64_t> &getExtents() const { return layout.extents; }
  const std::vector<int64_t> &getStrides() const { return layout.strides; }
  int64_t getElementCount() const { return elementCount; }

  /// The element whose indices are all 0.
  std::byte *getData() const { return buffer.get() + dataOffset; }
  /// The bytes from `getData()` to the end of the highest element.
  size_t getDataBytes() const { return viewEnd - dataOffset; }

  /// The whole buffer, with the padding around the view: what to copy to a
  /// device and back. `getData()` lies `getDataOffset()` bytes into it.
  std::span<std::byte> getBuffer() const {
    return {buffer.get(), buffer.get_deleter().bytes};
  }
  size_t getDataOffset() const { return dataOffset; }

  /// Whether the buffer is so much larger than the elements that nobody should
  /// touch all of it.
  bool isSparse() const;

  /// The offset in the buffer of the first canary byte that was overwritten.
  std::optional<size_t> findDamagedPadding() const;

  /// The element at position `index` in row-major order. Of a packed array,
  /// the byte at that position.
  std::byte *getElement(int64_t index) const;

  /// The bits of the element at position `index`, packed or not.
  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);

  /// Calls `visit(std::byte *)` for each element, or for each byte of a packed
  /// array, in row-major order.
  template <typename Visit>
  void forEachElement(Visit &&visit) const {
    int64_t width = storage.extents.empty() ? 1 : storage.extents.back();
    int64_t step =
        width > 1 ? storage.strides.back() * runtime::getByteSize(type) : 0;
    for (int64_t first = 0; first < storedCount; first += width) {
      std::byte *row = getElement(first);
      for (int64_t column = 0; column < width; ++column)
        visit(row + column * step);
    }
  }

  /// Element types are signless. This only keeps the dtype of a .npy file.
  bool isUnsigned = false;

private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte *address) const;
  };

  Array() = default;
  /// Whether the elements fill the bytes that they span, each once.
  bool isDense() const;
  void fillPadding();
  /// How many bits from `getData()` the element at position `index` starts.
  int64_t getBitOffset(int64_t index) const;

  ElementType type = ElementType::F32;
  ArrayLayout layout;
  /// The same, but in bytes for a packed type.
  ArrayLayout storage;
  int64_t elementCount = 0, storedCount = 0;
  size_t viewBegin = 0, dataOffset = 0, viewEnd = 0;
  std::unique_ptr<std::byte, Unmap> buffer{nullptr, Unmap{0}};
};

} // namespace tilejit::host

#endif // TILE_HOST_ARRAY_H
