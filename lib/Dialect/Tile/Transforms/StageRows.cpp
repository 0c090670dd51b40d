//===- StageRows.cpp - Keeps a row on chip between loops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Axis.h"
#include "Misalignment.h"
#include "Rereads.h"
#include "Residency.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"

namespace kiln::tile {
#define GEN_PASS_DEF_STAGEROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The most positions that the loop of `load` visits, if that is a modest
/// number.
static std::optional<int64_t> getExtent(tt::LoadOp load,
                                        const AddressAnalysis &analysis) {
  constexpr int64_t longest = 1 << 28;
  scf::ForOp loop = getLoop(load);
  int64_t end = analysis.getForm(loop.getUpperBound())
                    .range.getSignedMax()
                    .getSExtValue();
  int64_t start = analysis.getForm(loop.getLowerBound())
                      .range.getSignedMin()
                      .getSExtValue();
  if (end <= start || end - start > longest)
    return std::nullopt;
  return llvm::alignTo(end - start, tt::getShape(load.getType()).back());
}

namespace {
/// One allocation for the rows whose length an argument gives. They lie end to
/// end, so a launch with short rows needs only its start.
class RowPool {
public:
  /// An array for the row of `load`, of at most `extent` elements and `spare`
  /// more.
  Value allocate(tt::LoadOp load, BlockArgument length, int64_t extent,
                 int64_t spare);

private:
  SharedAllocOp pool;
  /// Where the next array starts, and the same in the launch plan's terms.
  Value offset;
  Expr needed = 0;
};
} // namespace

Value RowPool::allocate(tt::LoadOp load, BlockArgument length, int64_t extent,
                        int64_t spare) {
  Type element = getElementTypeOrSelf(load.getType());
  int64_t elementBytes = getStorageBytes(element);
  int64_t granule =
      std::max<int64_t>(tt::getShape(load.getType()).back(), sharedAlignment);
  int64_t mostBytes = (llvm::alignTo(extent, granule) + spare) * elementBytes;

  TileBuilder b(&length.getOwner()->front());
  b.setLoc(load.getLoc());
  if (pool) {
    pool.setCount(pool.getCount() + mostBytes);
    b.setInsertionPointAfterValue(offset);
  } else {
    pool = allocateShared(b, b.getI8Type(), mostBytes)
               .getDefiningOp<SharedAllocOp>();
    offset = b.constant(b.getI32Type(), 0);
  }
  Value array =
      b.bitcast(b.addPointer(pool, offset),
                tt::PointerType::get(element, tt::kSharedAddressSpace));

  Value count = b.resize(b.binary<arith::MaxSIOp>(length, 0), b.getI32Type());
  count = b.binary<arith::AndIOp>(b.binary<arith::AddIOp>(count, granule - 1),
                                  -granule);
  offset = arith::AddIOp::create(
      b, offset,
      b.binary<arith::MulIOp>(b.binary<arith::AddIOp>(count, spare),
                              elementBytes));
  needed =
      needed +
      (Expr::ceilDiv(Expr::max(getParameter(length), 0), granule) * granule +
       spare) *
          elementBytes;
  pool->setAttr(simt::neededBytesName, b.getStringAttr(needed.str()));
  return array;
}

/// Leaves `load` only the elements where `isKept` holds, and the rest to a
/// copy.
static void splitLoad(TileBuilder &b, tt::LoadOp load, Value isKept,
                      bool isLast) {
  Value isRest = b.binary<arith::XOrIOp>(isKept, -1);
  auto rest = cast<tt::LoadOp>(b.clone(*load));
  // The cache should hold the rest for as long as it is needed.
  if (rest.getEvict() == tt::EvictionPolicy::Normal &&
      rest.getCache() == tt::CacheModifier::None)
    rest.setEvict(isLast ? tt::EvictionPolicy::First
                         : tt::EvictionPolicy::Last);
  addRemark(rest, "reads the row's end from global memory again: it is too "
                  "long for shared memory");
  TileBuilder before(rest);
  restrictAccess(before, rest, isRest);
  restrictAccess(b, load, isKept);
  load.getOtherMutable().assign(rest);
}

/// Adds a loop that copies what `loads` read to a shared array, and makes them
/// read that. The array is as misaligned as the row, so that the copies are
/// wide. It has only the first `kept` of the row's `extent` positions.
static void stage(const Rereads &loads, int64_t extent, int64_t kept,
                  RowPool &pool, const Chip &chip,
                  const AddressAnalysis &analysis) {
  tt::LoadOp first = loads.front();
  scf::ForOp loop = getLoop(first);
  ArrayRef<int64_t> shape = tt::getShape(first.getType());
  Access access(first.getPtr(), analysis);
  int64_t vectorLength = chip.maxAccessBytes / access.elementBytes;
  Value shift =
      buildMisalignment(getMisalignment(access, vectorLength, chip).value_or(0),
                        vectorLength, loop->getParentOfType<tt::FuncOp>());

  TileBuilder b(loop);
  b.setLoc(first.getLoc());
  if (!DominanceInfo().properlyDominates(shift, loop))
    shift = b.constant(b.getI32Type(), 0);
  // Rows that one loop reads are all in flight together.
  if (auto wait = dyn_cast_if_present<WaitCopiesOp>(loop->getPrevNode()))
    wait.erase();
  BlockArgument length = getLengthArgument(first);
  Value array =
      length && kept == extent &&
              analysis.getForm(loop.getLowerBound()).getConstant() == 0
          ? pool.allocate(first, length, extent, vectorLength)
          : allocateShared(b, getElementTypeOrSelf(first.getType()),
                           kept + vectorLength);
  auto getSlots = [&](scf::ForOp reader) {
    Value start = b.binary<arith::SubIOp>(reader.getInductionVar(),
                                          reader.getLowerBound());
    start = b.binary<arith::AddIOp>(b.resize(start, b.getI32Type()), shift);
    return b.binary<arith::AddIOp>(b.coordinates(shape, shape.size() - 1),
                                   start);
  };

  Value begin = loop.getLowerBound(), end = loop.getUpperBound();
  if (kept < extent) {
    Value count =
        b.binary<arith::SubIOp>(b.binary<arith::MaxSIOp>(end, begin), begin);
    end = b.binary<arith::AddIOp>(begin, b.binary<arith::MinSIOp>(count, kept));
  }
  auto copy = scf::ForOp::create(b, begin, end, loop.getStep());
  WaitCopiesOp::create(b);
  b.setInsertionPointToStart(copy.getBody());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), copy.getInductionVar());
  Value source = b.recompute(first.getPtr(), loop.getRegion(), mapping);
  Value mask = first.getMask()
                   ? b.recompute(first.getMask(), loop.getRegion(), mapping)
                   : Value();
  CopyAsyncOp::create(b, source, b.addPointer(array, getSlots(copy)), mask);

  for (tt::LoadOp load : loads) {
    b.setInsertionPoint(load);
    Value slots = getSlots(getLoop(load));
    // Unlike a bound on positions, one on slots cuts no vector.
    if (kept < extent)
      splitLoad(b, load, b.compare(arith::CmpIPredicate::ult, slots, kept),
                load == loads.back());
    addRemark(load, "reads a copy of the row that is kept in shared memory");
    load.getPtrMutable().assign(b.addPointer(array, slots));
    load.setCache(tt::CacheModifier::None);
    load.setEvict(tt::EvictionPolicy::Normal);
  }
}

/// Moves the scalar loads that follow `wait` before it, where their latency is
/// hidden.
static void hoistScalarLoads(WaitCopiesOp wait) {
  auto kernel = wait->getParentOfType<tt::FuncOp>();
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  DominanceInfo dominance;
  auto hoist = [&](auto &self, Operation *op) -> bool {
    bool isReady = llvm::all_of(op->getOperands(), [&](Value operand) {
      Operation *source = operand.getDefiningOp();
      return dominance.properlyDominates(operand, wait) ||
             (isPure(source) && !source->getNumRegions() && self(self, source));
    });
    if (isReady)
      op->moveBefore(wait);
    return isReady;
  };
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           std::next(wait->getIterator()), wait->getBlock()->end())))
    if (auto load = dyn_cast<tt::LoadOp>(op);
        load && !isTile(load) && !load.isPoll() &&
        dependences.findPredecessors(load, {wait, load}).empty())
      hoist(hoist, load);
}

/// Few long rows fit on a unit, or in its share of the cache, so each needs
/// many threads.
static unsigned chooseThreads(ArrayRef<Rereads> rows, int64_t bytes,
                              const Chip &chip) {
  constexpr int64_t fewestThreads = 128;
  // A reduction in each iteration needs this many elements to pay for it.
  int64_t elementsPerReduction = bytes > longRowBytes ? 16 : 32;
  int64_t threads = bytes > getStagingBudget(chip) ? chip.maxBlockThreads
                    : bytes > longRowBytes         ? 4 * fewestThreads
                    : bytes == longRowBytes        ? 2 * fewestThreads
                                                   : fewestThreads;
  for (const Rereads &loads : rows)
    for (tt::LoadOp load : loads)
      if (reducesEachTile(load))
        threads = std::min(threads, tt::getShape(load.getType()).back() /
                                        elementsPerReduction);
  return std::max(threads, fewestThreads);
}

static void remarkOnRereads(const Rereads &loads, StringRef cause) {
  for (tt::LoadOp load : llvm::drop_begin(loads))
    addRemark(load, "reads the row from global memory again: " + cause);
}

namespace {

struct StageRows : tile::impl::StageRowsPassBase<StageRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    AddressAnalysis analysis(kernel);
    SmallVector<Rereads> rows = findRereads(kernel, analysis);
    if (getRequiredBlocks(kernel) > 1) {
      for (const Rereads &loads : rows)
        remarkOnRereads(loads, "other programs need the shared memory");
      return;
    }
    auto getElementBytes = [](const Rereads &loads) -> int64_t {
      return getStorageBytes(
          getElementTypeOrSelf(tt::LoadOp(loads.front()).getType()));
    };
    auto getBytes = [&](const Rereads &loads) {
      return getExtent(loads.front(), analysis).value_or(0) *
             getElementBytes(loads);
    };
    int64_t total = 0;
    for (int64_t bytes : llvm::map_range(rows, getBytes))
      total += bytes >= shortestStagedBytes ? bytes : 0;
    int64_t budget = getStagingBudget(*chip);
    std::optional<LoneBudget> lone = getLoneBudget(kernel, *chip, rows);
    bool takesUnit = lone && total > budget && total <= lone->longestRows;
    if (takesUnit)
      budget = lone->mostKept;
    if (int64_t scratch = getScratchBeside(*chip, std::min(total, budget));
        total && scratch < getScratchBytes(kernel))
      setScratchBytes(kernel, scratch);

    RowPool pool;
    for (const Rereads &loads : rows) {
      tt::LoadOp first = loads.front();
      int64_t bytes = getBytes(loads), elementBytes = getElementBytes(loads);
      int64_t tileBytes = tt::getShape(first.getType()).back() * elementBytes;
      int64_t kept =
          std::min<int64_t>(bytes, llvm::alignDown(budget, tileBytes));
      if (kept >= shortestStagedBytes && (kept == bytes || takesUnit)) {
        budget -= kept;
        stage(loads, bytes / elementBytes, kept / elementBytes, pool, *chip,
              analysis);
        continue;
      }
      StringRef cause = !bytes           ? "its length has no known bound here"
                        : bytes > budget ? "it is too long for shared memory"
                                         : "the cache will hold it";
      remarkOnRereads(loads, cause);
    }
    SmallVector<WaitCopiesOp> waits;
    kernel.walk([&](WaitCopiesOp wait) { waits.push_back(wait); });
    llvm::for_each(waits, hoistScalarLoads);
    if (total && !getSubgroups(kernel))
      setSubgroups(kernel,
                   chooseThreads(rows, total, *chip) / chip->subgroupSize);
  }
};

} // namespace
