//===- ArrayArguments.h - DLPack and packed views as plain ones -*- C++ -*-===//
//
// Each message lacks its subject, the argument.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_ARRAYARGUMENTS_H
#define TILE_RUNTIME_ARRAYARGUMENTS_H

#include "tile/Runtime/Signature.h"

namespace tilejit::runtime {

Result<View> convertTensor(const Param &param, const DLPackTensor &tensor);

/// The bytes that hold a view for a parameter of a packed type. `view` has the
/// parameter's rank and explicit strides, and counts elements or, if its type
/// is i8, bytes.
Result<View> getPackedBytes(const Param &param, View view);

/// The extent or stride that `param` requires of a bound view, which for a
/// packed type counts bytes; or `dynamic`.
int64_t getRequiredExtent(const Param &param, size_t axis);
int64_t getRequiredStride(const Param &param, size_t axis);

} // namespace tilejit::runtime

#endif // TILE_RUNTIME_ARRAYARGUMENTS_H
