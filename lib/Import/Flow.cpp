//===- Flow.cpp - Where tokens and pointers come from ---------------------===//

#include "Flow.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace tilejit::tile_ir;
using namespace stored;
using llvm::ArrayRef;

Flow::Flow(const Function &function)
    : function(function), successors(function.types.size()),
      leaders(function.types.size()) {
  std::iota(leaders.begin(), leaders.end(), 0);
  visit(function.body, {});

  // Every chain of tokens starts at one that orders nothing. Only edges that
  // an access reaches count, or all accesses would fall into one class.
  std::vector<bool> isReached(leaders.size());
  ValueIds pending = origins;
  for (ValueId value = 0; value < leaders.size(); ++value)
    if (function.types[value]->holdsPointers())
      pending.push_back(value);
  while (!pending.empty()) {
    ValueId value = pending.back();
    pending.pop_back();
    if (isReached[value])
      continue;
    isReached[value] = true;
    for (ValueId next : successors[value]) {
      leaders[findLeader(next)] = findLeader(value);
      pending.push_back(next);
    }
  }
  for (ValueId parameter : function.body.arguments)
    if (function.types[parameter]->holdsPointers())
      roots[findLeader(parameter)].push_back(parameter);
  for (ValueId address : addresses)
    if (auto &known = roots[findLeader(address)];
        known.empty() || isParameter(known.back()))
      known.push_back(address);
}

ValueId Flow::findLeader(ValueId value) {
  while (leaders[value] != value)
    value = leaders[value] = leaders[leaders[value]];
  return value;
}

uint32_t Flow::getOrderClass(ValueId token) {
  return classes.try_emplace(findLeader(token), classes.size()).first->second;
}

ArrayRef<ValueId> Flow::getRoots(ValueId pointer) {
  auto found = roots.find(findLeader(pointer));
  return found == roots.end() ? ArrayRef<ValueId>() : found->second;
}

void Flow::connect(ArrayRef<ValueId> from, ArrayRef<ValueId> to) {
  for (auto [source, target] : llvm::zip(from, to)) {
    const Type &first = *function.types[source],
               &second = *function.types[target];
    if ((first.tag == TypeTag::Token && second.tag == TypeTag::Token) ||
        (first.holdsPointers() && second.holdsPointers()))
      successors[source].push_back(target);
  }
}

void Flow::visit(const Region &region, Targets targets) {
  for (const Op &op : region.ops)
    visit(op, targets);
}

void Flow::visit(const Op &op, Targets targets) {
  if (op.name == "yield")
    return connect(op.operands[0], targets.yields);
  if (op.name == "continue")
    return connect(op.operands[0], targets.continues);
  if (op.name == "break")
    return connect(op.operands[0], targets.breaks);

  for (const Region &region : op.regions) {
    if (op.name == "for" || op.name == "loop") {
      ArrayRef<ValueId> carried = region.arguments, initial = op.operands[0];
      if (op.name == "for") {
        carried = carried.take_back(op.results.size());
        initial = initial.take_back(op.results.size());
        connect(carried, op.results);
      }
      connect(initial, carried);
      visit(region, {{}, carried, op.results});
    } else {
      visit(region, {op.results, targets.continues, targets.breaks});
    }
  }
  if (!op.regions.empty() || op.results.empty())
    return;

  // An operation gives its token or pointer last.
  ValueId result = op.results.back();
  for (const ValueIds &group : op.operands)
    for (ValueId operand : group)
      connect(operand, result);
  if (op.name == "constant")
    constants.insert(result);
  if (op.name == "int_to_ptr" && function.types[result]->holdsPointers() &&
      !isConstant(op.operands[0][0]))
    addresses.push_back(result);
  if (function.types[result]->tag == TypeTag::Token &&
      op.name != "make_token" && op.name != "join_tokens")
    origins.push_back(result);
}
