//===- Element.h - Numbers to and from their bytes --------------*- C++ -*-===//

#ifndef TILE_HOST_ELEMENT_H
#define TILE_HOST_ELEMENT_H

#include "tilejit/ElementType.h"
#include "tilejit/Status.h"

namespace tilejit::host {

/// The type with the given MLIR name, or a narrow float's short name such as
/// e4m3. The error lists the names.
Result<ElementType> parseElementType(std::string_view name);

/// The bits of `value` as a `type`. Floats round once, to the nearest even,
/// and those of 8 bits or fewer saturate as in `arith.truncf`. Integers wrap,
/// and `value` must then fit an int64_t.
uint64_t encodeElement(ElementType type, double value);

/// The value that the low bits of `bits` have as a `type`. Integers are signed.
double decodeElement(ElementType type, uint64_t bits);

} // namespace tilejit::host

#endif // TILE_HOST_ELEMENT_H
