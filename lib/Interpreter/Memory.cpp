//===- Memory.cpp - The meaning of accesses to memory ---------------------===//

#include "Memory.h"
#include "Box.h"

#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

namespace mlir::tile::interpreter {

//===----------------------------------------------------------------------===//
// Elements in memory
//===----------------------------------------------------------------------===//

unsigned getStorageSize(Type element) {
  return llvm::PowerOf2Ceil(
      llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
}

AddressRange getAddresses(const View &view, Type element) {
  auto base = std::bit_cast<uint64_t>(view.base);
  if (view.bufferSize)
    return {base, base + *view.bufferSize};
  if (llvm::is_contained(view.extents, 0) || isSubByte(element))
    return {base, base};
  uint64_t size = getStorageSize(element);
  AddressRange range = {base, base + size};
  for (auto [extent, stride] : llvm::zip_equal(view.extents, view.strides))
    (stride < 0 ? range.begin : range.end) += size * (extent - 1) * stride;
  return range;
}

namespace {
/// Reads and writes a view's memory as `Storage`, at positions that count
/// elements from its base. It skips, and notes, any outside the buffer. Packed
/// elements are reached bit by bit.
template <typename Storage, bool IsPacked = false>
class Accessor {
public:
  Accessor(const View &view, Type element)
      : base(static_cast<std::byte *>(view.base)), format(element),
        padding(element.isTF32() ? 32 - format.getWidth() : 0),
        reachable(view.reachable) {
    if (view.bufferSize)
      capacity = IsPacked ? *view.bufferSize * 8 / format.getWidth()
                          : *view.bufferSize / sizeof(Storage);
  }

  // Callers need not align their memory, so it is reached through `memcpy`.

  Word read(uint64_t position) {
    Storage bits = 0;
    if (!admit(position))
      return format.fromBits(0);
    if constexpr (IsPacked)
      forEachBit(position, [&](unsigned bit, std::byte &byte, std::byte mask) {
        bits |= ((byte & mask) == mask) << bit;
      });
    else
      std::memcpy(&bits, getAddress(position), sizeof(bits));
    return format.fromBits(format.getWidth() == 1 ? bits != 0
                                                  : bits >> padding);
  }

  void write(uint64_t position, Word word) {
    auto bits = static_cast<Storage>(format.toBits(word) << padding);
    if (!admit(position))
      return;
    if constexpr (IsPacked)
      forEachBit(position, [&](unsigned bit, std::byte &byte, std::byte mask) {
        byte = bits >> bit & 1 ? byte | mask : byte & ~mask;
      });
    else
      std::memcpy(getAddress(position), &bits, sizeof(bits));
  }

  LogicalResult reportStray(Location loc) const {
    if (!stray)
      return success();
    if (!capacity)
      return emitError(loc, "access to the address 0x")
             << Twine::utohexstr(getNumericAddress(*stray))
             << ", which lies in no argument; on the CPU, pass each array "
                "that an address refers to";
    return emitError(loc, "access to element ")
           << *stray << " of a buffer of " << *capacity
           << " elements; check the view's offset, extents and strides";
  }

private:
  bool admit(uint64_t position) {
    auto holds = [&](AddressRange range) {
      uint64_t address = getNumericAddress(position);
      return range.begin <= address && address < range.end &&
             sizeof(Storage) <= range.end - address;
    };
    if (reachable ? llvm::any_of(*reachable, holds)
                  : !capacity || position < *capacity)
      return true;
    if (!stray)
      stray = static_cast<int64_t>(position);
    return false;
  }

  uint64_t getNumericAddress(uint64_t position) const {
    return std::bit_cast<uint64_t>(base) + position * sizeof(Storage);
  }

  std::byte *getAddress(uint64_t position) const {
    return std::bit_cast<std::byte *>(getNumericAddress(position));
  }

  template <typename Visitor>
  void forEachBit(uint64_t position, Visitor visit) const {
    for (unsigned bit = 0; bit < format.getWidth(); ++bit) {
      auto place = static_cast<int64_t>(position * format.getWidth() + bit);
      visit(bit, base[place >> 3], std::byte{1} << (place & 7));
    }
  }

  std::byte *base;
  Format format;
  /// The unused low bits of an element.
  unsigned padding;
  std::optional<ArrayRef<AddressRange>> reachable;
  std::optional<uint64_t> capacity;
  std::optional<int64_t> stray;
};
} // namespace

/// Calls `body` with the accessor that suits the view of `op`.
template <typename OpType, typename Body>
static LogicalResult access(OpType op, const View &view, Body body) {
  Type element = op.getView().getType().getElementType();
  auto run = [&](auto memory) {
    body(memory);
    return memory.reportStray(op.getLoc());
  };
  if (isSubByte(element))
    return run(Accessor<uint8_t, true>(view, element));
  switch (getStorageSize(element)) {
  case 8:
    return run(Accessor<uint64_t>(view, element));
  case 4:
    return run(Accessor<uint32_t>(view, element));
  case 2:
    return run(Accessor<uint16_t>(view, element));
  default:
    return run(Accessor<uint8_t>(view, element));
  }
}

//===----------------------------------------------------------------------===//
// Accesses to a window
//===----------------------------------------------------------------------===//

static LogicalResult checkWholeGroups(Location loc, Type element,
                                      const Twine &role, int64_t count) {
  int64_t group = getPackingGroup(element).elements;
  if (count % group == 0)
    return success();
  return emitError(loc, role) << " is " << count << ", but a view of "
                              << element << " needs a multiple of " << group;
}

LogicalResult checkWholeGroups(Location loc, ViewType type, const View &view) {
  std::optional<int64_t> packed = type.getPackedAxis();
  if (!packed)
    return success();
  auto check = [&](const Twine &role, int64_t count) {
    return checkWholeGroups(loc, type.getElementType(), role, count);
  };
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (axis != *packed && view.extents[axis] > 1 &&
        !llvm::is_contained(view.extents, 0) &&
        failed(check("the stride of axis " + Twine(axis), view.strides[axis])))
      return failure();
  return failure(
      failed(check("the packed axis's extent", view.extents[*packed])) ||
      failed(check("the view's offset", view.offset)));
}

template <typename OpType>
static LogicalResult checkOffsets(OpType op, ArrayRef<Word> offsets) {
  ViewType type = op.getView().getType();
  std::optional<int64_t> packed = type.getPackedAxis();
  if (!packed)
    return success();
  return checkWholeGroups(op.getLoc(), type.getElementType(),
                          "the packed axis's offset", offsets[*packed]);
}

/// The part of a tile at `offsets` that is inside the view, if there is any.
static std::optional<Box> clip(RankedTensorType tile, const View &view,
                               ArrayRef<Word> offsets) {
  SmallVector<int64_t> shape = padShape(tile.getShape(), offsets.size());
  // Settled first, because offsets far outside would overflow below.
  for (auto [offset, size, extent] : llvm::zip(offsets, shape, view.extents))
    if (offset <= -size || std::max<int64_t>(offset, 0) >= extent)
      return std::nullopt;

  Box box;
  box.otherStart = view.offset;
  SmallVector<int64_t> tileStrides = getRowMajorStrides(shape);
  for (auto [axis, offset] : llvm::enumerate(offsets)) {
    int64_t skipped = std::max<int64_t>(-offset, 0);
    int64_t first = offset + skipped;
    int64_t count = std::min(shape[axis] - skipped, view.extents[axis] - first);
    box.axes.push_back({count, tileStrides[axis], view.strides[axis]});
    box.tileStart += skipped * tileStrides[axis];
    box.otherStart += static_cast<uint64_t>(first) * view.strides[axis];
  }
  return box;
}

FailureOr<Elements> load(LoadOp op, const View &view, ArrayRef<Word> offsets) {
  if (failed(checkOffsets(op, offsets)))
    return failure();
  Word fill = op.getFillAttr() ? getConstantWord(op.getFillAttr())
                               : Format(op.getType()).fromBits(0);
  Elements tile(op.getType().getNumElements(), fill);
  std::optional<Box> box = clip(op.getType(), view, offsets);
  if (box && failed(access(op, view, [&](auto &memory) {
        box->forEach([&memory, words = tile.data()](int64_t to, uint64_t from) {
          words[to] = memory.read(from);
        });
      })))
    return failure();
  return tile;
}

LogicalResult store(StoreOp op, ArrayRef<Word> tile, const View &view,
                    ArrayRef<Word> offsets) {
  if (failed(checkOffsets(op, offsets)))
    return failure();
  std::optional<Box> box = clip(op.getValue().getType(), view, offsets);
  if (!box)
    return success();
  return access(op, view, [&](auto &memory) {
    box->forEach([&memory, tile](int64_t from, uint64_t to) {
      memory.write(to, tile[from]);
    });
  });
}

//===----------------------------------------------------------------------===//
// Accesses by index
//===----------------------------------------------------------------------===//

/// The position of element `i`, unless it is masked off or outside the view.
static std::optional<uint64_t> locate(const Places &places, size_t i) {
  if (!places.mask.empty() && places.mask[i] == 0)
    return std::nullopt;
  uint64_t position = places.view.offset;
  for (auto [indices, extent, stride] :
       llvm::zip(places.indices, places.view.extents, places.view.strides)) {
    if (indices[i] < 0 || indices[i] >= extent)
      return std::nullopt;
    position += static_cast<uint64_t>(indices[i]) * stride;
  }
  return position;
}

/// Calls `visit` with the memory, the number and the position of each active
/// element of `count`.
template <typename OpType, typename Visitor>
static LogicalResult forEachActive(OpType op, const Places &places,
                                   size_t count, Visitor visit) {
  return access(op, places.view, [&](auto &memory) {
    for (size_t i = 0; i < count; ++i)
      if (std::optional<uint64_t> position = locate(places, i))
        visit(memory, i, *position);
  });
}

FailureOr<Elements> gather(GatherOp op, const Places &places,
                           ArrayRef<Word> other) {
  Elements tile(other);
  tile.resize(op.getType().getNumElements(), Format(op.getType()).fromBits(0));
  auto read = [&](auto &memory, size_t i, uint64_t position) {
    tile[i] = memory.read(position);
  };
  if (failed(forEachActive(op, places, tile.size(), read)))
    return failure();
  return tile;
}

LogicalResult scatter(ScatterOp op, const Places &places, ArrayRef<Word> tile) {
  auto write = [&](auto &memory, size_t i, uint64_t position) {
    memory.write(position, tile[i]);
  };
  return forEachActive(op, places, tile.size(), write);
}

/// Replaces each active element by `getNew(i, old)`, and gives the old ones.
template <typename OpType>
static FailureOr<Elements> update(OpType op, const Places &places,
                                  function_ref<Word(size_t, Word)> getNew) {
  Elements old(op.getType().getNumElements());
  auto replace = [&](auto &memory, size_t i, uint64_t position) {
    old[i] = memory.read(position);
    memory.write(position, getNew(i, old[i]));
  };
  if (failed(forEachActive(op, places, old.size(), replace)))
    return failure();
  return old;
}

/// The write that follows rounds a float and truncates an integer.
static Word combine(AtomicKind kind, bool isFloat, Word a, Word b) {
  // Sign extension keeps the unsigned order too.
  auto unsignedA = static_cast<uint64_t>(a);
  auto unsignedB = static_cast<uint64_t>(b);
  switch (kind) {
  case AtomicKind::Add:
    return isFloat ? toWord(toDouble(a) + toDouble(b))
                   : static_cast<Word>(unsignedA + unsignedB);
  case AtomicKind::Min:
    return std::min(a, b);
  case AtomicKind::Max:
    return std::max(a, b);
  case AtomicKind::UMin:
    return unsignedA < unsignedB ? a : b;
  case AtomicKind::UMax:
    return unsignedA > unsignedB ? a : b;
  case AtomicKind::And:
    return a & b;
  case AtomicKind::Or:
    return a | b;
  case AtomicKind::Xor:
    return a ^ b;
  case AtomicKind::Exchange:
    return b;
  case AtomicKind::Load:
  case AtomicKind::Store:
    break;
  }
  llvm_unreachable("this kind combines nothing");
}

FailureOr<Elements> atomicRmw(AtomicRmwOp op, const Places &places,
                              ArrayRef<Word> tile) {
  AtomicKind kind = op.getKind();
  if (kind == AtomicKind::Load || kind == AtomicKind::Store) {
    Elements result(tile);
    auto move = [&](auto &memory, size_t i, uint64_t position) {
      if (kind == AtomicKind::Load)
        result[i] = memory.read(position);
      else
        memory.write(position, tile[i]);
    };
    if (failed(forEachActive(op, places, tile.size(), move)))
      return failure();
    return result;
  }
  bool isFloat = isa<FloatType>(op.getType().getElementType());
  return update(op, places, [&](size_t i, Word old) {
    return combine(kind, isFloat, old, tile[i]);
  });
}

FailureOr<Elements> atomicCas(AtomicCasOp op, const Places &places,
                              ArrayRef<Word> expected, ArrayRef<Word> tile) {
  // Two words are equal exactly when their bit patterns are.
  return update(op, places, [&](size_t i, Word old) {
    return old == expected[i] ? tile[i] : old;
  });
}

} // namespace mlir::tile::interpreter
