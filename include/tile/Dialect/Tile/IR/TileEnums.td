//===- TileEnums.td - Choices of the atomic operations -----*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_IR_TILEENUMS_TD
#define TILE_DIALECT_TILE_IR_TILEENUMS_TD

include "mlir/IR/EnumAttr.td"

class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::tile";
}

def Tile_AtomicKind : Tile_Enum<"AtomicKind", "how an atomic combines two values", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Min", 1, "min">,
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"UMin", 3, "umin">,
  I32EnumAttrCase<"UMax", 4, "umax">,
  I32EnumAttrCase<"And", 5, "and">,
  I32EnumAttrCase<"Or", 6, "or">,
  I32EnumAttrCase<"Xor", 7, "xor">,
  I32EnumAttrCase<"Exchange", 8, "exchange">,
  I32EnumAttrCase<"Load", 9, "load">,
  I32EnumAttrCase<"Store", 10, "store">]>;

def Tile_MemoryOrder : Tile_Enum<"MemoryOrder", "which other accesses an atomic orders", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">,
  I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">,
  I32EnumAttrCase<"AcqRel", 3, "acq_rel">]>;

def Tile_MemoryScope : Tile_Enum<"MemoryScope", "with whom an atomic synchronizes", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">]>;

#endif // TILE_DIALECT_TILE_IR_TILEENUMS_TD
