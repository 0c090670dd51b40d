//===- ForwardLoads.cpp - Loads of what was just loaded -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetOperations.h"

namespace kiln::tile {
#define GEN_PASS_DEF_FORWARDLOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The conditions that `mask` is the conjunction of.
static SetVector<Value> getFactors(Value mask) {
  SetVector<Value> factors;
  if (mask)
    factors.insert(mask);
  for (size_t next = 0; next < factors.size(); ++next)
    if (auto both = factors[next].getDefiningOp<arith::AndIOp>())
      factors.insert_range(both.getOperands());
  factors.remove_if([](Value factor) {
    return factor.getDefiningOp<arith::AndIOp>() ||
           matchPattern(factor, m_One());
  });
  return factors;
}

/// Whether all that is computed from the floats in `value` is dropped where
/// `condition` is false.
static bool isSeenOnlyUnder(Value value, Value condition,
                            DenseSet<Value> &visited) {
  return !visited.insert(value).second ||
         llvm::all_of(value.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           if (auto select = dyn_cast<arith::SelectOp>(user);
               select && getFactors(select.getCondition()).contains(condition))
             return use == select.getTrueValueMutable();
           return isPointwise(user) && isPure(user) &&
                  user->getNumResults() == 1 &&
                  isa<FloatType>(getElementTypeOrSelf(user->getResult(0))) &&
                  isSeenOnlyUnder(user->getResult(0), condition, visited);
         });
}

/// Whether `wider` reads all that `load` does.
static bool covers(tt::LoadOp wider, tt::LoadOp load) {
  return llvm::set_is_subset(getFactors(wider.getMask()),
                             getFactors(load.getMask()));
}

/// Replaces `load` by an `earlier` one that covers it.
static void forward(tt::LoadOp earlier, tt::LoadOp load) {
  SetVector<Value> further = getFactors(load.getMask());
  further.set_subtract(getFactors(earlier.getMask()));
  bool isHidden = llvm::all_of(further, [&](Value condition) {
    DenseSet<Value> visited;
    return isSeenOnlyUnder(load, condition, visited);
  });
  Value result = earlier;
  if (load.getMask() &&
      !(isHidden && earlier.fillsWithZeros() && load.fillsWithZeros())) {
    TileBuilder b(load);
    Value other = load.getOther();
    result =
        arith::SelectOp::create(b, load.getMask(), earlier,
                                other ? other : b.constant(load.getType(), 0));
  }
  load.replaceAllUsesWith(result);
  load.erase();
}

/// Forwards from the one of `loads` that covers the others, if it can go first.
static void forwardFromWidest(ArrayRef<tt::LoadOp> loads) {
  if (loads.size() < 2)
    return;
  tt::LoadOp first = loads.front(), widest = first;
  DominanceInfo dominance;
  for (tt::LoadOp load : loads)
    if (!covers(widest, load) && covers(load, widest) &&
        llvm::all_of(load->getOperands(), [&](Value operand) {
          return dominance.properlyDominates(operand, first);
        }))
      widest = load;
  if (widest != first)
    widest->moveBefore(first);
  for (tt::LoadOp load : loads)
    if (load != widest && covers(widest, load))
      forward(widest, load);
}

/// Only a stretch that computes element by element is searched. Across anything
/// else, memory may change, or the tile would hold registers for long.
static void forwardLoads(Block *block) {
  llvm::MapVector<std::pair<Value, unsigned>, SmallVector<tt::LoadOp>> groups;
  unsigned stretch = 0;
  for (Operation &op : *block) {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (load ? load.getIsVolatile()
             : op.getNumRegions() || isDot(&op) || !isMemoryEffectFree(&op))
      ++stretch;
    else if (load && getElementTypeOrSelf(load.getType()).isIntOrFloat())
      groups[{load.getPtr(), stretch}].push_back(load);
  }
  for (const auto &[place, loads] : groups)
    forwardFromWidest(loads);
}

namespace {
struct ForwardLoads : tile::impl::ForwardLoadsPassBase<ForwardLoads> {
  void runOnOperation() override { getOperation().walk(forwardLoads); }
};
} // namespace
