//===- Explain.cpp - What the compiler chose, as text ---------------------===//

#include "Explain.h"

#include "ExplainParts.h"
#include "tile/Runtime/Errors.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace tilejit;
using namespace tilejit::compiler;
using runtime::concat;

using Row = std::vector<std::string>;
using Table = std::vector<Row>;

/// A title above aligned columns.
static std::string formatSection(const std::string &title, Table table) {
  std::vector<size_t> widths;
  for (Row &row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [cell, width] : llvm::zip(row, widths)) {
      cell = makePrintable(cell);
      if (&cell != &row.back())
        width = std::max(width, cell.size());
    }
  }
  std::string text = "\n" + title + "\n";
  for (const Row &row : table) {
    std::string line;
    for (auto [cell, width] : llvm::zip(row, widths))
      line +=
          "  " + cell + std::string(width - std::min(width, cell.size()), ' ');
    text += StringRef(line).rtrim(' ').str() + "\n";
  }
  return table.empty() ? text + "  none\n" : text;
}

//===----------------------------------------------------------------------===//
// Blocks and roles
//===----------------------------------------------------------------------===//

static Table explainSchedule(tile::KernelOp kernel,
                             const runtime::LaunchRecord &record) {
  Table table;
  auto schedule = Schedule::of(kernel);
  SmallVector<std::string> fields;
  for (const Schedule::Field &field : Schedule::getFields())
    if (std::optional<int64_t> value = schedule.*field.member)
      fields.push_back(concat(field.name.str(), "=", *value));
  if (!fields.empty())
    table.push_back({"fields", llvm::join(fields, ", ")});
  table.push_back({"block", describeCount(record.threadsPerBlock, "thread")});
  if (record.clusterSize > 1)
    table.push_back(
        {"cluster",
         concat(record.clusterSize,
                schedule.multicast > 0
                    ? " neighbouring logical blocks share their loads"
                    : " blocks share each logical block")});
  table.push_back(
      {"grid",
       record.blocksPerMultiprocessor == 0
           ? "one block for each logical block"
           : concat("persistent, at most ",
                    describeCount(record.blocksPerMultiprocessor, "block"),
                    " on each multiprocessor")});
  if (record.workspaceBytes != 0)
    table.push_back(
        {"workspace", concat(record.workspaceBytes,
                             " bytes of global memory for each block")});
  return table;
}

static std::string describeWarps(int64_t first, int64_t count) {
  return count == 1 ? concat("warp ", first)
                    : concat("warps ", first, "-", first + count - 1);
}

static Table explainRoles(tile::KernelOp kernel) {
  Table table;
  int64_t used = 0, all = getNumWarps(kernel);
  for (RoleOp role : kernel.getOps<RoleOp>()) {
    table.push_back({role.getName().str(),
                     describeWarps(role.getFirstWarp(), role.getAllWarps())});
    if (role.getTeams() > 1)
      table.back().push_back(concat("in ", role.getTeams(), " teams"));
    if (std::optional<int64_t> registers = role.getRegisters())
      table.back().push_back(
          concat("trades to ", *registers, " registers for each thread"));
    if (role.getLeader())
      table.back().emplace_back("in the first block of a cluster");
    used += role.getAllWarps();
  }
  if (used < all)
    table.push_back(
        {"(idle)", describeWarps(used, all - used), "only gives up registers"});
  return table;
}

//===----------------------------------------------------------------------===//
// Products and accesses
//===----------------------------------------------------------------------===//

static std::string describePlace(MmaOp mma, bool isLhs) {
  return mma.getMatrix(isLhs).getBuffer() ? "shared memory" : "registers";
}

static Row explainProduct(MmaOp mma) {
  const target::MmaAtom &atom = *mma.getAtom();
  target::MmaTiling tiling = mma.getTiling();
  int64_t blocks = mma.getPaired() ? 2 : 1;
  std::string types = spellType(mma.getMatrix(true).element);
  if (mma.getMatrix(false).element != mma.getMatrix(true).element)
    types += " x " + spellType(mma.getMatrix(false).element);
  std::string how =
      mma.usesTensorMemory()
          ? concat("one thread for ", describeCount(blocks, "block"), ",")
          : concat(tiling.splitM, "x", tiling.splitN, " groups of ",
                   describeCount(atom.numWarps, "warp"), ", each");
  how += concat(" repeating it ", tiling.repeatM, "x", tiling.repeatN, "x",
                tiling.repeatK, " times along M, N and K; left operand in ",
                describePlace(mma, true));
  if (!mma.getMatrix(false).getBuffer())
    how += "; right operand in registers";
  if (std::optional<int64_t> depth = mma.getSumDepth())
    how += concat("; threads add up sums of ", *depth);
  return {describeLines({mma}),
          concat(blocks * mma.getMatrix(true).getOuter(), "x",
                 blocks * mma.getMatrix(false).getOuter(), "x", atom.accType),
          concat(atom.name, " m", blocks * atom.m, "n", blocks * tiling.n, "k",
                 atom.takesPairs() ? 2 * atom.k : atom.k, " ", types),
          how};
}

static Table explainProducts(tile::KernelOp kernel) {
  Table table;
  kernel.walk([&](MmaOp mma) { table.push_back(explainProduct(mma)); });
  return table;
}

static std::string describeVector(int64_t elements, Type element) {
  return describeCount(elements * getStorageBits(element) / 8, "byte") +
         " for each thread and instruction";
}

static Table explainAccesses(tile::KernelOp kernel) {
  Table table;
  auto add = [&](Operation *op, const char *kind, auto type, std::string how) {
    table.push_back({describeLines(op), kind,
                     describeTile(type.getShape(), type.getElementType()),
                     std::move(how)});
  };
  auto addPlain = [&](Operation *op, const char *kind, RankedTensorType type) {
    add(op, kind, type,
        describeVector(getVectorWidth(op), type.getElementType()));
  };
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](tile::LoadOp load) { addPlain(op, "load", load.getType()); })
        .Case([&](tile::StoreOp store) {
          addPlain(op, "store", store.getValue().getType());
        })
        .Case([&](CopyOp copy) {
          BufferType type = copy.getBuffer().getType();
          add(op, "load", type,
              concat("to shared memory, ",
                     copy.getAsync() ? "by cp.async, " : "") +
                  describeVector(copy.getVector(), type.getElementType()));
        })
        .Case([&](TmaLoadOp load) {
          add(op, "load", load.getBuffer().getType(),
              concat("to shared memory, by TMA",
                     load.getMulticast() ? " multicast" : ""));
        })
        .Case([&](TmaStoreOp store) {
          add(op, "store", store.getValue().getType(),
              "through shared memory, by TMA");
        });
  });
  return table;
}

//===----------------------------------------------------------------------===//
// Shared memory and barriers
//===----------------------------------------------------------------------===//

static Table explainSharedMemory(tile::KernelOp kernel) {
  Table table;
  for (const SharedRegion &region : getSharedRegions(kernel))
    table.push_back({concat(region.offset, "-", region.getEnd() - 1),
                     region.name, region.contents});
  return table;
}

static std::string explainTensorMemory(tile::KernelOp kernel) {
  Table table;
  for (TmemAllocOp alloc : kernel.getOps<TmemAllocOp>()) {
    TmemType type = alloc.getType();
    int64_t first = alloc.getColumn().value_or(0);
    table.push_back(
        {concat(first, "-",
                first + alloc.getStages() * type.getNumColumns() - 1),
         alloc.getName().str(),
         concat(describeCount(alloc.getStages(), "stage"), " of ",
                describeTile({type.getRows(), type.getWidth()},
                             type.getElementType()))});
  }
  return table.empty() ? "" : formatSection("Columns of tensor memory", table);
}

/// The roles in which an `OpType` uses `channel`.
template <typename OpType>
static std::string describeUsers(ChannelOp channel) {
  SmallVector<StringRef> names = llvm::map_to_vector(
      findRoles<OpType>(channel), [](RoleOp role) { return role.getName(); });
  return names.empty() ? "no role" : llvm::join(names, " and ");
}

static std::string describeCopiedBytes(ChannelOp channel) {
  llvm::SetVector<int64_t> counts;
  for (Operation *user : channel->getUsers())
    if (auto commit = dyn_cast<CommitOp>(user))
      counts.insert(commit.getBytes().value_or(0));
  counts.remove(0);
  std::string text;
  for (int64_t bytes : counts)
    text += concat(text.empty() ? " and " : " or ", bytes);
  bool claims = llvm::any_of(findRoles<CommitOp>(channel), containsOp<ClaimOp>);
  return text.empty()
             ? text
             : text + (claims ? " bytes of an answer" : " bytes from TMA");
}

static void explainChannel(ChannelOp channel, Table &table) {
  table.push_back(
      {channel.getName().str(), concat(channel.getDepth(), " full"),
       concat(describeCount(channel.getFullArrivals().value_or(0), "arrival"),
              " from ", describeUsers<CommitOp>(channel),
              describeCopiedBytes(channel), "; awaited by ",
              describeUsers<WaitOp>(channel))});
  table.push_back(
      {channel.getName().str(), concat(channel.getDepth(), " empty"),
       concat(describeCount(channel.getEmptyArrivals().value_or(0), "arrival"),
              " from ", describeUsers<ReleaseOp>(channel), "; awaited by ",
              describeUsers<AcquireOp>(channel))});
}

static Table explainBarriers(tile::KernelOp kernel) {
  Table table;
  for (ChannelOp channel : kernel.getOps<ChannelOp>())
    explainChannel(channel, table);
  for (RoleOp role : kernel.getOps<RoleOp>()) {
    SmallVector<Operation *> uses;
    role.walk([&](Operation *op) {
      auto combine = dyn_cast<CombineOp>(op);
      if (isa<BarrierOp>(op) || (combine && combine.getScratch()))
        uses.push_back(op);
    });
    if (uses.empty())
      continue;
    std::string lines = describeLines(uses);
    table.push_back({role.getName().str(), "role",
                     concat("all its ", role.getWarps() * layout::lanesPerWarp,
                            " threads arrive and wait, in ",
                            describeCount(std::ssize(uses), "place"),
                            lines.empty() ? "" : ": ", lines)});
  }
  return table;
}

std::string compiler::explain(tile::KernelOp kernel,
                              const runtime::LaunchRecord &record,
                              ArrayRef<std::string> remarks) {
  Table remarkRows;
  for (const std::string &remark : remarks)
    remarkRows.push_back({remark});
  return makePrintable(describeVariant(record)) + "\n" +
         formatSection("Schedule", explainSchedule(kernel, record)) +
         formatSection("Roles", explainRoles(kernel)) +
         formatSection("Products", explainProducts(kernel)) +
         formatSection("Loads and stores", explainAccesses(kernel)) +
         formatSection(describeSharedUse(kernel), explainSharedMemory(kernel)) +
         explainTensorMemory(kernel) +
         formatSection("Barriers", explainBarriers(kernel)) +
         formatSection("Remarks", remarkRows);
}
