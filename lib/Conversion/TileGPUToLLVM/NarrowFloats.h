//===- NarrowFloats.h - Floats of 8 bits or fewer ---------------*- C++ -*-===//
//
// A thread holds a narrow float as an i8 with the code in its low bits and
// zeros above. These functions take all of a thread's registers at once, since
// the instructions convert neighbours together. They use `cvt` where the target
// has it, and give the same bits without, but for the sign and payload of a
// widened NaN.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_NARROWFLOATS_H
#define TILE_CONVERSION_TILEGPUTOLLVM_NARROWFLOATS_H

#include "Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile_gpu {

/// The values of `codes` as `to`, which is any float that holds them all.
SmallVector<Value> widenNarrow(Emitter &emit, ValueRange codes, Type from,
                               Type to);

/// The two values of each byte of e2m1 codes, the low nibble first. It is
/// cheapest if each four bytes come from one word, in order, or for bf16 if
/// each was read from shared memory by itself.
SmallVector<Value> widenPacked(Emitter &emit, ValueRange bytes, Type from,
                               Type to);

/// The codes of `values`, which are of any float type, rounded once and
/// saturated to the narrow float `to`.
SmallVector<Value> narrowFloats(Emitter &emit, ValueRange values, Type from,
                                Type to, arith::RoundingMode mode);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_NARROWFLOATS_H
