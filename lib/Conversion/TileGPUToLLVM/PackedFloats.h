//===- PackedFloats.h - Expanding bytes of two e2m1 -------------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTOLLVM_PACKEDFLOATS_H
#define TILE_CONVERSION_TILEGPUTOLLVM_PACKEDFLOATS_H

#include "Emitter.h"

namespace mlir::tile_gpu {

/// `widenPacked` without a conversion instruction, to a float of 8 or 16 bits.
SmallVector<Value> expandPacked(Emitter &emit, ValueRange bytes, Type from,
                                Type to);

/// `widenPacked` in fewer instructions, where the sign of a zero does not
/// matter.
SmallVector<Value> widenWeights(Emitter &emit, ValueRange bytes, Type from,
                                Type to);

/// What `widenWeights` gave, times scales that were e4m3, for no further
/// instruction on each weight. Empty if those weights do not allow it.
SmallVector<Value> scaleWeights(Emitter &emit, ValueRange weights,
                                ValueRange scales);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTOLLVM_PACKEDFLOATS_H
