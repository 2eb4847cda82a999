//===- Builder.h - Writing a kernel in C++ ----------------------*- C++ -*-===//
//
//   using namespace tilejit::lang;
//   Builder b("scale");
//   Value x = b.view("x", ElementType::F32, /*rank=*/1);
//   Value factor = b.scalar("factor", ElementType::F32);
//   Value n = b.constant("N", {1024, 256});
//   b.grid({ceilDivide(x.extent(0), n)});
//   Value at = b.blockId(0) * n;
//   b.store(x, {at}, b.load(x, {at}, {n}) * factor);
//   Result<Program> program = b.build();
//
// No call needs a check: the builder keeps the first error, with its caller's
// line, and `build` reports it. docs/builder.md has the rules for types.
//
//===----------------------------------------------------------------------===//

#ifndef TILEJIT_BUILDER_H
#define TILEJIT_BUILDER_H

#include "tilejit/Elementwise.h"
#include "tilejit/Program.h"

namespace tilejit::lang {

/// What to compile for when no arguments are at hand. A launch measures the
/// real ones. Divisors are powers of two.
struct Facts {
  /// Of an address in bytes, or of an integer's value.
  int64_t divisor = 1;
  /// The axis whose stride is 1.
  std::optional<int64_t> unitStride;
  /// In elements; none, or one for each axis.
  std::vector<int64_t> strideDivisors, extentDivisors;
  /// The argument overlaps no other.
  bool disjoint = false;
};

struct ViewOptions {
  /// None, or one for each axis. A number is a requirement on the argument. A
  /// view of 4- or 6-bit elements is packed along its axis of stride 1, which
  /// is the last by default.
  std::vector<std::optional<int64_t>> extents, strides;
  Facts facts;
};

struct LoadOptions {
  /// The literal that elements outside the view read as; zero by default.
  std::optional<Operand> fill;
  int orderClass = 0;
};

struct StoreOptions {
  int orderClass = 0;
};

struct GatherOptions {
  std::optional<Operand> mask;
  /// What elements that are masked off or outside give; zero by default.
  std::optional<Operand> other;
  int orderClass = 0;
};

struct ScatterOptions {
  std::optional<Operand> mask;
  int orderClass = 0;
};

enum class Atomic : uint8_t { Add, Min, Max, And, Or, Xor, Exchange };
enum class Order : uint8_t { Relaxed, Acquire, Release, AcqRel };
enum class Scope : uint8_t { Block, Device, System };

struct AtomicOptions {
  std::optional<Operand> mask;
  Order order = Order::Relaxed;
  Scope scope = Scope::Device;
  int orderClass = 0;
};

struct MmaOptions {
  /// Lets a product of narrow floats sum with less than the accumulator's
  /// precision.
  bool fastAccumulation = false;
};

struct ReduceOptions {
  /// Leaves the axis in place with extent 1, so that the result broadcasts.
  bool keepAxis = false;
};

struct ScanOptions {
  bool reverse = false;
};

struct PrintOptions {
  bool newline = true;
};

/// Extents of a tile: positive literals, named constants, extents of other
/// tiles, and their products and exact quotients. `{}` is a scalar.
using Shape = Operands;

/// Builds one kernel. Copies share it, and one thread at a time may use them
/// and their values. A negative axis counts from the last.
class TILEJIT_EXPORT Builder {
public:
  explicit Builder(std::string_view kernelName, Location at = {});
  // Moving copies, so that no builder is ever empty.
  Builder(const Builder &) = default;
  Builder &operator=(const Builder &) = default;

  /// The first error so far.
  Status getStatus() const;
  /// The kernel so far, checked with the first candidate of each constant.
  Result<Program> build() const;
  /// The same kernel as MLIR text.
  Result<std::string> getText() const;

  // Parameters, in the order of these calls.

  Value view(std::string_view name, DType type, int rank,
             const ViewOptions &options = {}, Location at = {});
  Value pointer(std::string_view name, DType type, const Facts &facts = {},
                Location at = {});
  Value scalar(std::string_view name, DType type, const Facts &facts = {},
               Location at = {});

  // Constants and blocks.

  /// A positive index that the compiler, the autotuner or a setting fixes.
  Value constant(std::string_view name, const std::vector<int64_t> &candidates,
                 Location at = {});
  void grid(const Operands &sizes, Location at = {});
  Value blockId(int axis, Location at = {});
  Value blockCount(int axis, Location at = {});
  /// `value`, with the promise that it is a multiple of a power of two.
  Value assume(const Operand &value, int64_t divisor, Location at = {});

  // Memory.

  /// The pointer to an address in bytes. No launch checks the memory there.
  Value pointerAt(const Operand &address, DType type, Location at = {});
  Value makeView(const Value &pointer, const Operands &extents,
                 const Operands &strides,
                 const std::optional<Operand> &offset = {}, Location at = {});
  /// A view of uninitialized global memory that only this block sees.
  Value workspace(DType type, const std::vector<int64_t> &extents,
                  Location at = {});
  Value load(const Value &view, const Operands &offsets, const Shape &shape,
             const LoadOptions &options = {}, Location at = {});
  void store(const Value &view, const Operands &offsets, const Operand &tile,
             const StoreOptions &options = {}, Location at = {});
  Value gather(const Value &view, const Operands &indices,
               const GatherOptions &options = {}, Location at = {});
  void scatter(const Value &view, const Operands &indices, const Operand &tile,
               const ScatterOptions &options = {}, Location at = {});
  /// Both give what memory held before.
  Value atomic(Atomic kind, const Value &view, const Operands &indices,
               const Operand &tile, const AtomicOptions &options = {},
               Location at = {});
  Value compareAndSwap(const Value &view, const Operands &indices,
                       const Operand &expected, const Operand &tile,
                       const AtomicOptions &options = {}, Location at = {});

  // Making and rearranging tiles.

  /// `value`, broadcast to `shape`. It must fit `type` without rounding.
  Value full(const Shape &shape, const Operand &value,
             std::optional<DType> type = {}, Location at = {});
  Value iota(const Shape &shape, int axis = -1, DType type = ElementType::Index,
             Location at = {});
  Value reshape(const Value &tile, const Shape &shape, Location at = {});
  /// Axis `i` of the result is axis `permutation[i]`. By default, the last two
  /// axes change places.
  Value transpose(const Value &tile, const std::vector<int> &permutation = {},
                  Location at = {});
  Value slice(const Value &tile, const Operands &offsets, const Shape &shape,
              Location at = {});
  Value insert(const Value &tile, const Operands &offsets, const Value &window,
               Location at = {});
  /// `extent` states the joined extent where it is a sum of unlike constants.
  Value concat(const Operands &tiles, int axis,
               const std::optional<Operand> &extent = {}, Location at = {});
  /// The bytes that hold a tile of 4- or 6-bit elements, and back.
  Value pack(const Value &tile, int axis, Location at = {});
  Value unpack(const Value &bytes, DType type, int axis, Location at = {});

  // Computation.

  Value apply(Op op, const Operands &operands, Math math = Math::Exact,
              Location at = {});
  /// `lhs x rhs + acc`. Without `acc` the sums are f32, f64 or i32, and a tile
  /// that is then added to the product becomes its accumulator.
  Value mma(const Value &lhs, const Value &rhs,
            const std::optional<Operand> &acc = {},
            const MmaOptions &options = {}, Location at = {});
  Value mmaScaled(const Value &lhs, const std::optional<Value> &lhsScale,
                  const Value &rhs, const std::optional<Value> &rhsScale,
                  const std::optional<Operand> &acc = {}, Location at = {});

  /// `op` is a sum, a product, a minimum, a maximum or a bitwise operation.
  Value reduce(Op op, const Value &tile, int axis,
               const ReduceOptions &options = {}, Location at = {});
  Value scan(Op op, const Value &tile, int axis,
             const ScanOptions &options = {}, Location at = {});
  /// `combiner` takes a left scalar for each tile, then a right one for each.
  /// The identities are literals.
  Values reduce(const Operands &tiles, int axis, const Operands &identities,
                const Body &combiner, const ReduceOptions &options = {},
                Location at = {});
  Values scan(const Operands &tiles, int axis, const Operands &identities,
              const Body &combiner, const ScanOptions &options = {},
              Location at = {});

  /// In `text`, $0, $1 and so on are one element of each result and then of
  /// each input. The interpreter runs `reference` on scalars instead.
  Values inlinePtx(std::string_view text, const Operands &inputs,
                   const std::vector<DType> &results,
                   const Body &reference = {}, Location at = {});

  // Control flow. Carried values keep the types that they start with.

  /// As Python's `range`, with a step of either sign. `body` takes the index
  /// and the carried values, and returns their next values.
  Values forRange(const Operand &start, const Operand &stop,
                  const Operand &step, const Operands &initial,
                  const Body &body, Location at = {});
  /// `condition` and `body` both take the carried values.
  Values whileLoop(const Operands &initial, const Body &condition,
                   const Body &body, Location at = {});
  Values ifElse(const Operand &condition, const Body &then,
                const Body &otherwise = {}, Location at = {});

  // Debugging.

  /// Each {} in `format` stands for one value.
  void print(std::string_view format, const Operands &values = {},
             const PrintOptions &options = {}, Location at = {});
  /// Stops the launch unless all of `condition` holds.
  void require(const Operand &condition, std::string_view message,
               Location at = {});

private:
  std::shared_ptr<State> state;
};

} // namespace tilejit::lang

#endif // TILEJIT_BUILDER_H
