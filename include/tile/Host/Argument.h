//===- Argument.h - Kernel arguments on a command line ----------*- C++ -*-===//
//
// An argument is a number, the path of a .npy file, or a generated array:
//
//   KIND:TYPE:SHAPE[:OPTION]...       random:bf16:4096x4096:order=F
//
// KIND    random   normal floats, or integers of any value
//         positive 1 plus the magnitude of a normal float, as for scales
//         ints     integers from -4 to 4, so that results compare exactly
//         zeros, ones, iota (the row-major position)
//         poison   NaN, or bytes of 0xA5 for an integer type
// OPTION  strides=4100x1   in elements, of any sign
//         order=F          column-major (C is row-major)
//         offset=2         elements between the aligned buffer and the view
//         seed=7           replaces the position of the argument
//
// TYPE:FILE.npy reads a narrow type from a file with one element in each byte.
//
// Values depend on kind, type, seed and row-major position, not on the layout.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HOST_ARGUMENT_H
#define TILE_HOST_ARGUMENT_H

#include "tile/Host/Array.h"

#include <functional>
#include <variant>

namespace tilejit::host {

/// An integer of 2^63 or more keeps its bits.
using Argument = std::variant<Array, int64_t, double>;

/// Parses, reads or generates the argument at `position`, counted from 0. The
/// error names the position and the text.
Result<Argument> parseArgument(std::string_view text, size_t position);

/// The N of "@N", which stands at `position` for the array at the earlier
/// position N. The caller names the argument in the error.
Result<size_t> parseAlias(std::string_view text, size_t position,
                          const std::function<bool(size_t)> &isArray);

} // namespace tilejit::host

#endif // TILE_HOST_ARGUMENT_H
