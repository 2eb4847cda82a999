//===- Flow.h - Where tokens and pointers come from -------------*- C++ -*-===//

#ifndef TILE_IMPORT_FLOW_H
#define TILE_IMPORT_FLOW_H

#include "Bytecode.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

namespace tilejit::tile_ir {

/// Groups the tokens and the pointers of a function that flow into each other,
/// through operations, branches and loops.
class Flow {
public:
  explicit Flow(const stored::Function &function);

  /// The ordering class of the access that gives `token`. Two accesses share
  /// one if a chain of tokens leads from one to the other.
  uint32_t getOrderClass(stored::ValueId token);

  /// The parameters that `pointer` may have been derived from. If it may come
  /// from an integer too, one result of `int_to_ptr` follows for all of those.
  llvm::ArrayRef<stored::ValueId> getRoots(stored::ValueId pointer);

  bool isParameter(stored::ValueId value) const {
    return value < function.body.arguments.size();
  }
  bool isConstant(stored::ValueId value) const {
    return constants.contains(value);
  }

private:
  /// Where the terminators of a region send their operands.
  struct Targets {
    llvm::ArrayRef<stored::ValueId> yields, continues, breaks;
  };

  void visit(const stored::Region &region, Targets targets);
  void visit(const stored::Op &op, Targets targets);
  void connect(llvm::ArrayRef<stored::ValueId> from,
               llvm::ArrayRef<stored::ValueId> to);
  stored::ValueId findLeader(stored::ValueId value);

  const stored::Function &function;
  std::vector<stored::ValueIds> successors;
  stored::ValueIds origins, leaders, addresses;
  llvm::DenseSet<stored::ValueId> constants;
  llvm::DenseMap<stored::ValueId, uint32_t> classes;
  llvm::DenseMap<stored::ValueId, llvm::SmallVector<stored::ValueId>> roots;
};

} // namespace tilejit::tile_ir

#endif // TILE_IMPORT_FLOW_H
