//===- Promotion.cpp - Which rows stay in shared memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Promotion.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::promotion;

/// Whether the loop of `load` reduces each tile, not only once after the last.
static bool reducesEachTile(tt::LoadOp load) {
  return !getLoop(load).getOps<tt::ReduceOp>().empty();
}

/// The bytes of rows that a block may keep if it shares its compute unit with
/// another, which computes while it waits for memory.
static int64_t getPairedBudget(const Chip &chip) {
  return std::min<int64_t>(getSharedAllowance(chip, 2),
                           chip.maxSharedBytesPerBlock / 2) -
         spareBytes;
}

/// Whether `op` may need more shared memory than a change of layout does.
static bool mayNeedRoom(Operation *op) {
  return isa<tt::DotOp, tt::GatherOp, tt::HistogramOp>(op) ||
         llvm::any_of(op->getResultTypes(), [](Type type) {
           return llvm::count_if(tt::getShape(type),
                                 [](int64_t size) { return size > 1; }) > 1;
         });
}

namespace {
/// The bytes of rows for a block that has a compute unit to itself.
struct LoneBudget {
  int64_t mostKept;
  /// The most of rows that are worth the unit, even if their ends do not fit.
  int64_t longestRows;
};
} // namespace

/// Nothing if `kernel` is better off sharing its unit, however long its `rows`.
static std::optional<LoneBudget>
getLoneBudget(tt::FuncOp kernel, const Chip &chip, ArrayRef<Rereads> rows) {
  // A kernel that only maps and reduces its rows seldom changes a layout.
  auto isPlain = [&](Operation *op) {
    if (isa<tt::ReduceOp>(op))
      return op->getNumResults() == 1;
    Value pointers = getAccessedPointers(op);
    if (!pointers || countElements(pointers) == 1)
      return !isa<tt::ScanOp>(op);
    return rows.size() == 1 &&
           pointers.getType() == getAccessedPointers(rows[0][0]).getType() &&
           (isa<tt::StoreOp>(op) || llvm::is_contained(rows[0], op));
  };
  bool allPlain = true;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    allPlain &= isPlain(op);
    return success(!mayNeedRoom(op));
  });
  int64_t room = getSharedAllowance(chip, 1);
  if (room < leastLoneBytes || search.wasInterrupted())
    return std::nullopt;
  room -= spareBytes +
          (allPlain ? plainScratchBytes : scratchBytes + lingeringBytes);

  // Threads that meet for each tile have too few loads in flight for the end.
  bool mustFit = llvm::any_of(rows, [](const Rereads &loads) {
    return llvm::any_of(loads, reducesEachTile);
  });
  return LoneBudget{room, mustFit ? room : room * longestRowPercent / 100};
}

SmallVector<int64_t> planner::getRowClasses(tt::FuncOp kernel) {
  if (getRequiredBlocks(kernel) > 1)
    return {};
  const Chip &chip = *simt::getChip(kernel);
  SmallVector<int64_t> classes{longRowBytes, getPairedBudget(chip)};
  if (std::optional<LoneBudget> lone = getLoneBudget(
          kernel, chip, findRereads(kernel, AddressAnalysis(kernel))))
    classes.push_back(lone->longestRows);
  return classes;
}

/// Few long rows fit on a compute unit, or in its share of the cache, so each
/// needs many threads.
static unsigned chooseThreads(ArrayRef<Rereads> rows, int64_t bytes,
                              const AddressAnalysis &analysis,
                              const Chip &chip) {
  // Each warp pays for the ragged ends of a misaligned row.
  bool areAligned = llvm::none_of(rows, [&](const Rereads &loads) {
    return isNarrow(loads.front(), analysis);
  });
  int64_t elementsPerReduction = bytes > longRowBytes
                                     ? longRowElementsPerReduction
                                     : shortRowElementsPerReduction;
  bool areLong =
      bytes > std::min<int64_t>(longRowBytes * rows.size(), shortRowsBytes);
  int64_t threads =
      bytes > getPairedBudget(chip) ? chip.maxBlockThreads
      : areLong                     ? longRowThreads
      : bytes >= longRowBytes && (areAligned || bytes > longRowBytes)
          ? 2 * shortRowThreads
          : shortRowThreads;
  for (const Rereads &loads : rows)
    for (tt::LoadOp load : llvm::make_filter_range(loads, reducesEachTile))
      threads = std::min(threads, tt::getShape(load.getType()).back() /
                                      elementsPerReduction);
  return std::max(threads, shortRowThreads);
}

static void remarkOnRereads(const Rereads &loads, StringRef cause) {
  for (tt::LoadOp load : llvm::drop_begin(loads))
    addRemark(load, "reads the row from global memory again: " + cause);
}

std::optional<unsigned>
planner::planPromotion(tt::FuncOp kernel, const AddressAnalysis &analysis) {
  const Chip &chip = *simt::getChip(kernel);
  SmallVector<Rereads> rows = findRereads(kernel, analysis);
  auto isCommon = [&](const Rereads &loads) {
    return isSameInAllPrograms(
        Access(getAccessedPointers(loads.front()), analysis));
  };
  if (bool isShared = getRequiredBlocks(kernel) > 1;
      isShared || llvm::all_of(rows, isCommon)) {
    for (const Rereads &loads : rows)
      remarkOnRereads(loads, isShared ? "other programs need the shared memory"
                                      : "all programs read it, from the cache");
    return std::nullopt;
  }
  auto getElementBytes = [](tt::LoadOp load) -> int64_t {
    return getStorageBytes(getElementTypeOrSelf(load.getType()));
  };
  auto getBytes = [&](const Rereads &loads) {
    return getExtent(loads.front(), analysis).value_or(0) *
           getElementBytes(loads.front());
  };
  int64_t total = 0;
  for (int64_t bytes : llvm::map_range(rows, getBytes))
    total += bytes >= shortestBytes ? bytes : 0;
  int64_t budget = getPairedBudget(chip);
  std::optional<LoneBudget> lone = getLoneBudget(kernel, chip, rows);
  bool takesUnit = lone && total > budget && total <= lone->longestRows;
  budget =
      std::min(takesUnit ? lone->mostKept : budget, getSharedBudget(kernel, 1));
  int64_t room =
      chip.maxSharedBytesPerBlock - std::min(total, budget) - spareBytes;
  if (total)
    limitScratch(kernel, std::max(room - lingeringBytes, room / 2));

  for (const Rereads &loads : rows) {
    tt::LoadOp first = loads.front();
    int64_t bytes = getBytes(loads), elementBytes = getElementBytes(first);
    int64_t tileBytes = tt::getShape(first.getType()).back() * elementBytes;
    int64_t kept = std::min<int64_t>(bytes, llvm::alignDown(budget, tileBytes));
    if (kept >= shortestBytes && (kept == bytes || takesUnit)) {
      budget -= kept;
      setInPlan(first, &OpPlan::promote, kept / elementBytes);
      continue;
    }
    StringRef cause = !bytes           ? "its length has no known bound here"
                      : bytes > budget ? "it is too long for shared memory"
                                       : "the cache will hold it";
    remarkOnRereads(loads, cause);
  }
  if (!total)
    return std::nullopt;
  // The assembler would save registers for a second block that cannot come.
  if (takesUnit && chip.hasAsyncCopy && !getPlan(kernel).blocks)
    setInPlan(kernel, &Plan::blocks, 1U);
  return chooseThreads(rows, total, analysis, chip);
}
