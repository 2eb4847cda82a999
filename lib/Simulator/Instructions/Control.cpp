//===- Control.cpp - Branches, calls and exit -----------------------------===//

#include "Instructions.h"
#include "SystemCalls.h"

#include <algorithm>

namespace tilejit::sim {

namespace {

using Slots = std::vector<Linker::Slot>;

void markControl(Decoder &decoder) {
  decoder.take("uni");
  decoder.instruction.role = Instruction::Role::Control;
}

/// Sends each running lane to its own `targetOf(lane)`.
template <typename Target>
void scatter(Step &step, Target targetOf) {
  step.forEachDistinct(targetOf, [&](uint32_t pc, LaneMask lanes) {
    step.warp.paths.push_back({lanes, pc});
  });
  step.warp.running.lanes = 0;
}

Action decodeBranch(Decoder &decoder) {
  markControl(decoder);
  uint32_t target = decoder.linker.label(decoder.next().name);
  return [=](Step &step) {
    step.warp.running.pc = step.cluster.kernel.targets[target];
  };
}

Action decodeIndexedBranch(Decoder &decoder) {
  markControl(decoder);
  Row index = decoder.input(b32Type);
  std::vector<uint32_t> table = decoder.linker.branchTable(decoder.next().name);
  return [=](Step &step) {
    scatter(step, [&](unsigned lane) {
      step.lane = lane;
      auto entry = static_cast<uint32_t>(step[index][lane]);
      if (entry >= table.size())
        fail(ErrorKind::InvalidOperand, "branch index ", entry, " is past the ",
             table.size(), " targets");
      return step.cluster.kernel.targets[table[entry]];
    });
  };
}

std::byte *slotOf(Step &step, unsigned lane, Linker::Slot slot) {
  return step.warp.local.data() + (lane * step.cluster.kernel.localBytes) +
         slot.offset;
}

void copySlots(Step &step, const Slots &from, const Slots &to) {
  for (unsigned lane : EachLane{step.lanes})
    for (size_t i = 0; i < from.size(); ++i)
      std::copy_n(slotOf(step, lane, from[i]),
                  std::min(from[i].size, to[i].size),
                  slotOf(step, lane, to[i]));
}

Slots takeSlots(Decoder &decoder) {
  Slots slots;
  if (decoder.nextIs(Operand::Kind::List))
    for (const Operand &item : decoder.next().items)
      slots.push_back(decoder.linker.argument(item.name));
  return slots;
}

Action callSystem(SystemCall call, const Slots &results,
                  const Slots &arguments) {
  return [=](Step &step) {
    for (unsigned lane : EachLane{step.lanes}) {
      step.lane = lane;
      std::vector<uint64_t> values(arguments.size());
      for (size_t i = 0; i < values.size(); ++i)
        std::copy_n(slotOf(step, lane, arguments[i]),
                    std::min<size_t>(arguments[i].size, 8),
                    reinterpret_cast<std::byte *>(&values[i]));
      uint32_t result = call(step, values);
      for (Linker::Slot slot : results)
        std::copy_n(reinterpret_cast<const std::byte *>(&result),
                    std::min<size_t>(slot.size, 4), slotOf(step, lane, slot));
    }
  };
}

Action decodeCall(Decoder &decoder) {
  markControl(decoder);
  Slots results = takeSlots(decoder);
  std::string_view name = decoder.next().name;
  Slots arguments = takeSlots(decoder);
  std::optional<Linker::Callee> callee = decoder.linker.callee(name);
  if (!callee) {
    SystemCall call = findSystemCall(name, arguments.size());
    if (!call)
      decoder.unsupported(join({"the external function ", name}));
    return callSystem(call, results, arguments);
  }
  if (results.size() != callee->results.size() ||
      arguments.size() != callee->parameters.size())
    decoder.malformed(join({"does not match the parameters of ", name}));
  decoder.instruction.onReturn = [results, from = callee->results](Step &step) {
    copySlots(step, from, results);
  };
  return [arguments, callee = *callee](Step &step) {
    copySlots(step, arguments, callee.parameters);
    for (unsigned lane : EachLane{step.lanes})
      step[callee.returnAddress][lane] = step.pc + 1;
    step.warp.running.pc = step.cluster.kernel.targets[callee.target];
  };
}

Action decodeExit(Decoder &decoder) {
  markControl(decoder);
  return &Step::exit;
}

Action decodeReturn(Decoder &decoder) {
  std::optional<Row> address = decoder.linker.returnAddress();
  if (!address)
    return decodeExit(decoder);
  markControl(decoder);
  return [row = *address](Step &step) {
    auto addressOf = [&](unsigned lane) {
      return static_cast<uint32_t>(step[row][lane]);
    };
    step.forEachDistinct(addressOf, [&](uint32_t pc, LaneMask lanes) {
      Step returning = step;
      returning.lanes = lanes;
      step.cluster.kernel.code[pc - 1].onReturn(returning);
    });
    scatter(step, addressOf);
  };
}

Action decodeTrap(Decoder &) {
  return [](Step &) { fail(ErrorKind::Trap, "the kernel ran `trap`"); };
}

/// Time is not modelled, and a sleep may take none.
Action decodeSleep(Decoder &decoder) {
  decoder.input(decoder.type({"u32"}));
  return [](Step &) {};
}

/// Only a profiler would count it.
Action decodeEvent(Decoder &decoder) {
  decoder.immediate(0, decoder.take("mask") ? 0xFFFF : 15);
  return [](Step &) {};
}

/// No other kernel really runs, so a wait takes no time.
Action decodeGridDependency(Decoder &decoder) {
  bool waits = decoder.require({"wait", "launch_dependents"}) == "wait";
  return [=](Step &step) { step.warp.followsPrevious |= waits; };
}

} // namespace

void addControlFlow(OpcodeTable &table) {
  table.general.insert({{"bra", decodeBranch},
                        {"brx.idx", decodeIndexedBranch},
                        {"call", decodeCall},
                        {"ret", decodeReturn},
                        {"exit", decodeExit},
                        {"trap", decodeTrap},
                        {"nanosleep", decodeSleep},
                        {"pmevent", decodeEvent},
                        {"griddepcontrol", decodeGridDependency}});
}

} // namespace tilejit::sim
