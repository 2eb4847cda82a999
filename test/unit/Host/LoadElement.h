//===- LoadElement.h - Reading an element back ------------------*- C++ -*-===//

#ifndef TEST_UNIT_HOST_LOADELEMENT_H
#define TEST_UNIT_HOST_LOADELEMENT_H

#include "tile/Host/Element.h"
#include "tile/Runtime/Signature.h"

#include <cstring>

namespace tilejit::host {

inline double loadElement(ElementType type, const std::byte *address) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, runtime::getByteSize(type));
  return decodeElement(type, bits);
}

} // namespace tilejit::host

#endif // TEST_UNIT_HOST_LOADELEMENT_H
