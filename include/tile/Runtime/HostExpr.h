//===- HostExpr.h - Integer expressions that a launch evaluates -*- C++ -*-===//
//
// The compiler states a grid, the shape of a tensor map or a cost as a function
// of the launch's arguments:
//
//   HostExpr rows = HostExpr::extent(/*param=*/0, /*axis=*/0);
//   HostExpr blocks = HostExpr::binary(HostExpr::Op::CeilDivS, rows, 128);
//
// Values have 64 bits and wrap. For narrower arithmetic, follow an operation
// with `signExtend`, and `zeroExtend` the operands of an unsigned one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_HOSTEXPR_H
#define TILE_RUNTIME_HOSTEXPR_H

#include "tilejit/Status.h"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tilejit::runtime {

class BoundArguments;
struct Signature;

class HostExpr {
public:
  /// Stored candidates hold these numbers, so new ones go at the end.
  enum class Op : uint8_t {
    // Leaves.
    Constant,
    Scalar,
    Extent,
    Stride,
    Multiprocessors,
    // Binary operations, which mean what they do in the arith dialect.
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    RemS,
    RemU,
    MinS,
    MinU,
    MaxS,
    MaxU,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    // Comparisons, which are binary too and give 0 or 1.
    Eq,
    Ne,
    LtS,
    LeS,
    GtS,
    GeS,
    LtU,
    LeU,
    GtU,
    GeU,
    // Binary: extend the left operand from as many bits as the right one says.
    SignExtend,
    ZeroExtend,
    // Ternary.
    Select,
  };

  /// A leaf holds its value, or its parameter and axis. Any other node holds
  /// the positions of its operands, which come before it. The rest is 0.
  struct Node {
    Op op = Op::Constant;
    std::array<int64_t, 3> fields{};

    bool operator==(const Node &) const = default;
  };

  /// A constant.
  HostExpr(int64_t value = 0) : nodes{{Op::Constant, {value}}} {}

  /// An integer argument, sign-extended.
  static HostExpr scalar(unsigned param);
  static HostExpr extent(unsigned param, unsigned axis);
  /// In elements.
  static HostExpr stride(unsigned param, unsigned axis);
  static HostExpr multiprocessors();

  static HostExpr binary(Op op, const HostExpr &lhs, const HostExpr &rhs);
  /// Any condition but 0 is true. An error in the other arm does not count.
  static HostExpr select(const HostExpr &condition, const HostExpr &ifTrue,
                         const HostExpr &ifFalse);
  /// Extends the low `bits` bits, from 1 to 64.
  HostExpr signExtend(unsigned bits) const;
  HostExpr zeroExtend(unsigned bits) const;

  friend HostExpr operator+(const HostExpr &lhs, const HostExpr &rhs) {
    return binary(Op::Add, lhs, rhs);
  }
  friend HostExpr operator-(const HostExpr &lhs, const HostExpr &rhs) {
    return binary(Op::Sub, lhs, rhs);
  }
  friend HostExpr operator*(const HostExpr &lhs, const HostExpr &rhs) {
    return binary(Op::Mul, lhs, rhs);
  }

  /// Fails on a division by zero, or on a shift by 64 bits or more.
  Result<int64_t> evaluate(const BoundArguments &arguments,
                           int64_t multiprocessors) const;

  /// The last node is the result. Equal subexpressions are stored once.
  std::span<const Node> getNodes() const { return nodes; }
  /// The inverse of `getNodes`. Refuses nodes that are out of order, or that
  /// name an argument or axis that `signature` lacks.
  static Result<HostExpr> fromNodes(std::vector<Node> nodes,
                                    const Signature &signature);
  /// How many of a node's fields are in use.
  static unsigned getNumFields(Op op);

  bool operator==(const HostExpr &) const = default;

private:
  static HostExpr leaf(Node node);
  /// Adds the nodes of `other`, and returns the position of its result.
  int64_t append(const HostExpr &other);

  std::vector<Node> nodes;
};

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_HOSTEXPR_H
