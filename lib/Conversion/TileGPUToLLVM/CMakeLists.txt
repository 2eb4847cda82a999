tilejit_library(TileGPUToLLVM
  Block.cpp
  Channels.cpp
  ClusterSum.cpp
  Combine.cpp
  DependentLaunch.cpp
  Elementwise.cpp
  Emitter.cpp
  Fragment.cpp
  Frame.cpp
  GlobalMemory.cpp
  Indexed.cpp
  InlinePTX.cpp
  Instructions.cpp
  MmaInstructions.cpp
  MmaOperands.cpp
  NamedBarriers.cpp
  NarrowFloats.cpp
  Output.cpp
  Overlap.cpp
  PackedFloats.cpp
  Packing.cpp
  Prologue.cpp
  Registers.cpp
  SharedMemory.cpp
  SplitTrips.cpp
  Teams.cpp
  TensorMemory.cpp
  TileGPUToLLVM.cpp
  Tma.cpp
  WarpMma.cpp
  Wgmma.cpp
  LINK MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM
       MLIRGPUToNVVMTransforms MLIRMathToLLVM MLIRNVVMDialect
       MLIRSCFToControlFlow MLIRSCFTransforms TileGPUTransforms)

# The LLVM dialect is too large to parse for each file, and needed nowhere else.
target_precompile_headers(TileGPUToLLVM PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Transforms/DialectConversion.h>)
add_dependencies(TileGPUToLLVM tilejit-generated)
