# Needs nothing of LLVM's back end, so a project with its own MLIR can link it.
tilejit_library(TilePipeline MLIR
  FitToTarget.cpp
  Pipeline.cpp
  Registration.cpp
  LINK TileGPUToLLVM TileSplit TileToTileGPU)

tilejit_library(TileCompiler MLIR
  BytecodeLimits.cpp
  Candidates.cpp
  Compiler.cpp
  CostModel.cpp
  Describe.cpp
  DiagnosticPrinter.cpp
  Explain.cpp
  ExplainParts.cpp
  ExplainSVG.cpp
  ForeignLaunch.cpp
  HostExprBuilder.cpp
  InterpretedLaunch.cpp
  Libdevice.cpp
  PTXEmitter.cpp
  ParsedModule.cpp
  Preconditions.cpp
  SourceChecks.cpp
  TextLimits.cpp
  LINK TileImport TileInterpreter TilePipeline TileRuntime
       MLIRBuiltinToLLVMIRTranslation MLIRLLVMIRTransforms
       MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation MLIRParser
       LLVMFrontendOpenMP LLVMLinker LLVMNVPTXCodeGen LLVMNVPTXDesc
       LLVMNVPTXInfo LLVMPasses)
set_source_files_properties(Libdevice.cpp PROPERTIES
  COMPILE_DEFINITIONS "TILEJIT_LIBDEVICE=\"${TILEJIT_LIBDEVICE}\""
  OBJECT_DEPENDS "${TILEJIT_LIBDEVICE}"
  SKIP_PRECOMPILE_HEADERS ON)
