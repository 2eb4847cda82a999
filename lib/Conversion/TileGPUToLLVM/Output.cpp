//===- Output.cpp - Printing and assertions -------------------------------===//
//
// Users' text reaches the PTX only as the bytes of an array.
//
//===----------------------------------------------------------------------===//

#include "Fragment.h"
#include "Instructions.h"
#include "tile/Dialect/Tile/Transforms/Split/Passes.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The device's printf takes no more arguments than this.
static constexpr size_t maxPrintArguments = 32;
/// LLVM's address space.
static constexpr unsigned globalMemory = 1;

static LLVM::LLVMPointerType getPointerType(Emitter &emit) {
  return LLVM::LLVMPointerType::get(emit.builder.getContext());
}

/// The address of a new constant that holds `text` and a NUL.
static Value addString(Operation *op, StringRef text, Emitter &emit) {
  Block *module = op->getParentOfType<ModuleOp>().getBody();
  // Outside the kernel, and so not the conversion's business.
  auto builder = OpBuilder::atBlockBegin(module);
  auto global = LLVM::GlobalOp::create(
      builder, emit.loc,
      LLVM::LLVMArrayType::get(builder.getI8Type(), text.size() + 1),
      /*isConstant=*/true, LLVM::Linkage::Internal,
      "_text_" + std::to_string(module->getOperations().size()),
      builder.getStringAttr(text.str() + '\0'), /*alignment=*/1, globalMemory);
  return emit.create<LLVM::AddrSpaceCastOp>(
      getPointerType(emit), emit.create<LLVM::AddressOfOp>(global));
}

/// Calls a function that the driver provides.
static void callDriver(Operation *op, StringRef name, Type result,
                       ValueRange arguments, Emitter &emit) {
  auto module = op->getParentOfType<ModuleOp>();
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        builder, builder.getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(arguments.getTypes())));
  }
  emit.create<LLVM::CallOp>(function, arguments);
}

static void callPrintf(Operation *op, StringRef format, ValueRange arguments,
                       Emitter &emit, Prologue &prologue) {
  Type word = emit.builder.getI64Type();
  Value list = arguments.empty()
                   ? emit.zero(getPointerType(emit))
                   : prologue.allocate(emit, word, std::ssize(arguments));
  for (auto [i, argument] : llvm::enumerate(arguments))
    emit.create<LLVM::StoreOp>(
        argument, emit.create<LLVM::GEPOp>(
                      list.getType(), word, list,
                      ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(i))));
  callDriver(op, "vprintf", emit.builder.getI32Type(),
             {addString(op, format, emit), list}, emit);
}

/// `value` as the 64 bits that printf takes.
static Value promote(Value value, bool isSigned, Emitter &emit) {
  Type type = value.getType();
  if (!isa<FloatType>(type))
    return isSigned && !type.isInteger(1) ? emit.toSignedI64(value)
                                          : emit.toI64(value);
  return type.isF64()
             ? value
             : emit.create<LLVM::FPExtOp>(emit.builder.getF64Type(), value);
}

/// A line may take many calls, which those of other blocks must not come
/// between. So whoever prints holds this lock, until the line is out.
static Value getPrintLock(Operation *op, Emitter &emit) {
  constexpr llvm::StringLiteral name = "_print_lock";
  auto module = op->getParentOfType<ModuleOp>();
  auto lock = module.lookupSymbol<LLVM::GlobalOp>(name);
  if (!lock) {
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    lock = LLVM::GlobalOp::create(builder, emit.loc, builder.getI32Type(),
                                  /*isConstant=*/false, LLVM::Linkage::Internal,
                                  name, builder.getI32IntegerAttr(0),
                                  /*alignment=*/4, globalMemory);
  }
  return emit.create<LLVM::PtrToIntOp>(emit.builder.getI64Type(),
                                       emit.create<LLVM::AddressOfOp>(lock));
}

static Value exchangeLock(Value lock, bool takes, Emitter &emit) {
  ptx::AtomicForm form = {takes ? tile::MemoryOrder::Acquire
                                : tile::MemoryOrder::Release,
                          tile::MemoryScope::Device};
  return ptx::atomic(emit, form, tile::AtomicKind::Exchange, lock,
                     emit.i32(takes ? 1 : 0), /*predicate=*/{});
}

static void takeLock(Value lock, Emitter &emit) {
  emit.create<scf::WhileOp>(
      TypeRange(), ValueRange(),
      [&](OpBuilder &, Location, ValueRange) {
        emit.create<scf::ConditionOp>(
            emit.equal(exchangeLock(lock, /*takes=*/true, emit), 1),
            ValueRange());
      },
      [&](OpBuilder &, Location, ValueRange) { emit.create<scf::YieldOp>(); });
}

static Values lowerPrint(tile::PrintOp op, Operands<tile::PrintOp> operands,
                         Emitter &emit, Prologue &prologue) {
  emit.when(emit.equal(prologue.getThread(emit, op), 0), [&] {
    Value lock = getPrintLock(op, emit);
    Value holdsLock = prologue.getCounter(emit, getKernel(op), 0);
    emit.when(
        emit.equal(
            emit.create<LLVM::LoadOp>(emit.builder.getI32Type(), holdsLock), 0),
        [&] { takeLock(lock, emit); });

    std::string format;
    Values arguments;
    SmallVector<std::string> conversions = op.getConversions();
    for (auto [i, literal] : llvm::enumerate(op.getLiterals())) {
      for (char c : literal)
        format.append(c == '%' ? 2 : 1, c);
      if (i == op.getValues().size())
        break;
      if (arguments.size() == maxPrintArguments)
        callPrintf(op, std::exchange(format, {}), std::exchange(arguments, {}),
                   emit, prologue);
      Value value = operands.getValues()[i][0];
      bool isFloat = isa<FloatType>(value.getType());
      StringRef conversion = conversions[i];
      if (conversion.empty())
        conversion = isFloat ? "g" : "d";
      arguments.push_back(
          promote(value, StringRef("di").contains(conversion.back()), emit));
      format += ("%" + conversion.drop_back() + (isFloat ? "" : "ll") +
                 conversion.take_back())
                    .str();
    }
    callPrintf(op, op->hasAttr("no_newline") ? format : format + '\n',
               arguments, emit, prologue);

    bool isContinued = op->hasAttr(tile::continuedPrintAttrName);
    emit.create<LLVM::StoreOp>(emit.i32(isContinued ? 1 : 0), holdsLock);
    if (!isContinued)
      exchangeLock(lock, /*takes=*/false, emit);
  });
  return {};
}

static Values lowerAssert(tile::AssertOp op, Operands<tile::AssertOp> operands,
                          Emitter &emit, Prologue &prologue) {
  auto isFalse = [&](Value value) { return emit.equal(emit.freeze(value), 0); };
  Value fails;
  if (RankedTensorType tile = getTileType(op.getCondition().getType())) {
    Fragment fragment(tile, op, emit, prologue);
    Position position =
        fragment.getThreadPosition(emit, fragment.layout.getLanes());
    fails = emit.zero(emit.builder.getI1Type());
    for (auto [coord, value] :
         llvm::zip_equal(fragment.registers, operands.getCondition())) {
      Value isInside = fragment.isInside(emit, position, coord);
      fails =
          emit.create<LLVM::OrOp>(fails, emit.both(isInside, isFalse(value)));
    }
    fails = emit.both(fails, fragment.isOwner(emit));
  } else {
    fails = isFalse(operands.getCondition()[0]);
    fails = emit.both(fails, emit.equal(prologue.getThread(emit, op), 0));
  }

  emit.when(fails, [&] {
    auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
    callDriver(
        op, "__assertfail", LLVM::LLVMVoidType::get(op.getContext()),
        {addString(op, op.getMessage(), emit),
         addString(op, place ? place.getFilename().getValue() : "", emit),
         emit.i32(place ? place.getLine() : 0),
         addString(op, getKernel(op).getSymName(), emit),
         /*charSize=*/emit.i64(1)},
        emit);
    // Otherwise the code after it would save its registers for the call.
    emit.create<LLVM::Trap>();
  });
  return {};
}

void tile_gpu::addOutputLowerings(Lowerings &lowerings) {
  lowerings.add<tile::PrintOp>(lowerPrint);
  lowerings.add<tile::AssertOp>(lowerAssert);
}
