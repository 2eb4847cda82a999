//===- Pointers.h - Pointers, views and what is assumed of them -*- C++ -*-===//

#ifndef TILE_IMPORT_POINTERS_H
#define TILE_IMPORT_POINTERS_H

#include "Translator.h"

namespace tilejit::tile_ir {

/// A view with the base, extents and strides of `parts`, relative to `root`.
mlir::Value makeView(Translator &to, ValueId root, const Translation &parts);

/// The translation of a view of tiles.
const Translation &getTileView(Translator &to, ValueId id);

} // namespace tilejit::tile_ir

#endif // TILE_IMPORT_POINTERS_H
