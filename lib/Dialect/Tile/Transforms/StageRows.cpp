//===- StageRows.cpp - Keeps a row on chip between sweeps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sweeps.h"

#include "kiln/Analysis/Access.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static scf::ForOp getSweep(Operation *op) {
  return cast<scf::ForOp>(op->getParentOp());
}

/// Whether `a` and `b` are the same function of their sweeps' counters.
static bool areAlike(Value a, scf::ForOp aSweep, Value b, scf::ForOp bSweep,
                     DenseSet<std::pair<Value, Value>> &known) {
  if (a == b || known.contains({a, b}) ||
      (a == aSweep.getInductionVar() && b == bSweep.getInductionVar()))
    return true;
  Operation *x = a ? a.getDefiningOp() : nullptr,
            *y = b ? b.getDefiningOp() : nullptr;
  if (!x || !y || !isPure(x) || x->getNumResults() != 1 || x->getNumRegions() ||
      x->getName() != y->getName() || a.getType() != b.getType() ||
      x->getAttrDictionary() != y->getAttrDictionary() ||
      !llvm::equal(x->getOperands(), y->getOperands(), [&](Value u, Value v) {
        return areAlike(u, aSweep, v, bSweep, known);
      }))
    return false;
  known.insert({a, b});
  return true;
}

/// Whether `later` reads what `first` did, and nothing can have changed that.
static bool readsAgain(tt::LoadOp first, tt::LoadOp later,
                       const AddressAnalysis &analysis) {
  scf::ForOp from = getSweep(first), to = getSweep(later);
  DenseSet<std::pair<Value, Value>> known;
  if (from == to || from.getLowerBound() != to.getLowerBound() ||
      from.getUpperBound() != to.getUpperBound() ||
      !areAlike(first.getPtr(), from, later.getPtr(), to, known) ||
      !areAlike(first.getMask(), from, later.getMask(), to, known))
    return false;

  // Through another argument, only an update in place may write the row. That
  // is harmless once no load of the row follows.
  const IndexForm &row = analysis.getForm(first.getPtr());
  auto isHarmless = [&](Operation *op) -> WalkResult {
    if (!isa<tt::StoreOp>(op))
      return success(isa<tt::LoadOp, tt::AssertOp>(op) || op->getNumRegions() ||
                     isMemoryEffectFree(op));
    Value pointers = getAccessedPointers(op);
    bool isRowLike =
        tt::getShape(pointers.getType()) == tt::getShape(first.getType());
    return success(!mayShareRoot(row, analysis.getForm(pointers)) &&
                   (!isRowLike ||
                    (op->getParentOp() == to && later->isBeforeInBlock(op))));
  };
  return llvm::none_of(
      llvm::make_range(from->getIterator(), std::next(to->getIterator())),
      [&](Operation &op) { return op.walk(isHarmless).wasInterrupted(); });
}

SmallVector<Rereads> tile::findRereads(ArrayRef<scf::ForOp> sweeps,
                                       const AddressAnalysis &analysis) {
  SmallVector<Rereads> groups;
  for (scf::ForOp sweep : sweeps) {
    for (tt::LoadOp load : sweep.getOps<tt::LoadOp>()) {
      if (!analysis.getForm(load.getPtr()).getVaryingBits())
        continue;
      auto *group = llvm::find_if(groups, [&](const Rereads &loads) {
        return readsAgain(loads.front(), load, analysis);
      });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(load);
    }
  }
  llvm::erase_if(groups, [](const Rereads &loads) { return loads.size() < 2; });
  return groups;
}

scf::ForOp tile::stage(const Rereads &loads, const Axis &axis, Value shift,
                       int64_t capacity) {
  tt::LoadOp first = loads.front();
  scf::ForOp sweep = getSweep(first);
  TileBuilder b(sweep);
  b.setLoc(first.getLoc());
  Value array =
      allocateShared(b, getElementTypeOrSelf(first.getType()), capacity);
  auto getSlots = [&](scf::ForOp loop) {
    Value start =
        b.binary<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    start = b.binary<arith::AddIOp>(b.resize(start, b.getI32Type()), shift);
    return b.addPointer(
        array, b.binary<arith::AddIOp>(axis.buildCoordinates(b, first), start));
  };

  auto copy = scf::ForOp::create(b, sweep.getLowerBound(),
                                 sweep.getUpperBound(), sweep.getStep());
  AwaitCopiesOp::create(b);
  b.setInsertionPointToStart(copy.getBody());
  IRMapping mapping;
  mapping.map(sweep.getInductionVar(), copy.getInductionVar());
  Value source = b.recompute(first.getPtr(), sweep.getRegion(), mapping);
  Value mask = first.getMask()
                   ? b.recompute(first.getMask(), sweep.getRegion(), mapping)
                   : Value();
  CopyAsyncOp::create(b, source, getSlots(copy), mask);

  for (tt::LoadOp load : loads) {
    b.setInsertionPoint(load);
    load.getPtrMutable().assign(getSlots(getSweep(load)));
    load.setCache(tt::CacheModifier::None);
    load.setEvict(tt::EvictionPolicy::Normal);
  }
  return copy;
}
