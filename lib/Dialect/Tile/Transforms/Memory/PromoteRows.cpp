//===- PromoteRows.cpp - Rows that stay in shared memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Misalignment.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Support/Walk.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PROMOTEROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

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

static bool awaitsPromotion(Operation *scope) {
  return containsOp<tt::LoadOp>(scope, [](tt::LoadOp load) {
    return getOpPlan(load).promote.has_value();
  });
}

/// Makes `rest` the load of the part of a row that shared memory does not hold.
static void markRest(tt::LoadOp rest, bool isLast) {
  // The cache should hold it for as long as it is needed.
  if (rest.getEvict() == tt::EvictionPolicy::Normal &&
      rest.getCache() == tt::CacheModifier::None)
    rest.setEvict(isLast ? tt::EvictionPolicy::First
                         : tt::EvictionPolicy::Last);
  addRemark(rest, "reads the row's end from global memory again: it is too "
                  "long for shared memory");
}

/// Ends the loop of `load` after `kept` positions, and leaves the rest to a
/// copy. The stores of the first then wait for no load. Fails for a loop that
/// carries values, which later passes would no longer see as one reduction, and
/// for one whose bounds another row's copy still needs.
static LogicalResult splitLoop(tt::LoadOp load, int64_t kept, bool isLast) {
  scf::ForOp loop = getLoop(load);
  if (loop.getNumResults() || !isZeroInteger(loop.getLowerBound()) ||
      kept % tt::getShape(load.getType()).back() || awaitsPromotion(loop))
    return failure();
  TileBuilder b(loop);
  Value middle = b.constant(loop.getStep().getType(), kept);
  Value end = b.binary<arith::MinSIOp>(loop.getUpperBound(), middle);
  IRMapping copies;
  b.setInsertionPointAfter(loop);
  cast<scf::ForOp>(b.clone(*loop, copies)).setLowerBound(middle);
  loop.setUpperBound(end);
  markRest(copies.lookup(load.getResult()).getDefiningOp<tt::LoadOp>(), isLast);
  return success();
}

/// Leaves `load` only the elements where `isKept` holds, and the rest to a
/// copy.
static void splitLoad(TileBuilder &b, tt::LoadOp load, Value isKept,
                      bool isLast) {
  Value isRest = b.binary<arith::XOrIOp>(isKept, -1);
  auto rest = cast<tt::LoadOp>(b.clone(*load));
  markRest(rest, isLast);
  TileBuilder before(rest);
  restrictAccess(before, rest, isRest);
  restrictAccess(b, load, isKept);
  load.getOtherMutable().assign(rest);
}

/// Adds a loop that copies what `loads` read to a shared array, and makes them
/// read that. The array is as misaligned as the row, so that the copies are
/// wide. It has only the first `kept` of the row's `extent` positions.
static void promote(const Rereads &loads, int64_t extent, int64_t kept,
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
  setOpPlan(
      CopyAsyncOp::create(b, source, b.addPointer(array, getSlots(copy)), mask),
      getOpPlan(first));

  for (tt::LoadOp load : loads) {
    bool isLast = load == loads.back(),
         isWhole = kept == extent || succeeded(splitLoop(load, kept, isLast));
    b.setInsertionPoint(load);
    Value slots = getSlots(getLoop(load));
    // Unlike a bound on positions, one on slots cuts no vector.
    if (!isWhole)
      splitLoad(b, load, b.compare(arith::CmpIPredicate::ult, slots, kept),
                isLast);
    addRemark(load, "reads a copy of the row that is kept in shared memory");
    load.getPtrMutable().assign(b.addPointer(array, slots));
    load.setCache(tt::CacheModifier::None);
    load.setEvict(tt::EvictionPolicy::Normal);
  }
}

/// The op that reads global memory for `op`, if that is a scalar load or the
/// loop that copies a row.
static Operation *getEarlyRead(Operation *op) {
  if (auto load = dyn_cast<tt::LoadOp>(op))
    return isTile(load) || load.isPoll() ? nullptr : op;
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return nullptr;
  auto effects = llvm::filter_to_vector(llvm::make_pointer_range(loop.getOps()),
                                        std::not_fn(isPure));
  return effects.size() == 1 && isa<CopyAsyncOp>(effects.front())
             ? effects.front()
             : nullptr;
}

/// Moves the scalar loads and the copies that follow `wait` before it, where
/// their latency is hidden.
static void hoistReads(WaitCopiesOp wait) {
  auto kernel = wait->getParentOfType<tt::FuncOp>();
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  DominanceInfo dominance;
  auto hoist = [&](auto &self, Operation *op) -> bool {
    SetVector<Value> inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    bool isReady = llvm::all_of(inputs, [&](Value input) {
      Operation *source = input.getDefiningOp();
      return dominance.properlyDominates(input, wait) ||
             ((isPure(source) || isa<SharedAllocOp>(source)) &&
              !source->getNumRegions() && self(self, source));
    });
    if (isReady)
      op->moveBefore(wait);
    return isReady;
  };
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           std::next(wait->getIterator()), wait->getBlock()->end())))
    if (Operation *read = getEarlyRead(&op);
        read && dependences.mayHoist(read, wait))
      hoist(hoist, &op);
}

namespace {
struct PromoteRows : tile::impl::PromoteRowsPassBase<PromoteRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();
    if (!awaitsPromotion(kernel))
      return markAllAnalysesPreserved();

    AddressAnalysis analysis(kernel);
    RowPool pool;
    for (const Rereads &loads : findRereads(kernel, analysis)) {
      std::optional<int64_t> kept =
                                 takeFromPlan(loads.front(), &OpPlan::promote),
                             extent = getExtent(loads.front(), analysis);
      if (kept && extent)
        promote(loads, *extent, std::min(*kept, *extent), pool, *chip,
                analysis);
    }
    SmallVector<WaitCopiesOp> waits;
    kernel.walk([&](WaitCopiesOp wait) { waits.push_back(wait); });
    llvm::for_each(waits, hoistReads);
  }
};
} // namespace
