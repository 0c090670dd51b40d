//===- ForwardLoads.cpp - Loads of what was just loaded -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetOperations.h"

namespace kiln::tile {
#define GEN_PASS_DEF_FORWARDLOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Adds the conditions that `mask` is the conjunction of.
static void addFactors(Value mask, SetVector<Value> &factors) {
  if (!mask || matchPattern(mask, m_One()) || !factors.insert(mask))
    return;
  if (auto both = mask.getDefiningOp<arith::AndIOp>())
    for (Value operand : both.getOperands())
      addFactors(operand, factors);
}

static SetVector<Value> getFactors(Value mask) {
  SetVector<Value> factors;
  addFactors(mask, factors);
  factors.remove_if(
      [](Value factor) { return bool(factor.getDefiningOp<arith::AndIOp>()); });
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
               select && select.getCondition() == condition)
             return use == select.getTrueValueMutable();
           return isPointwise(user) && isPure(user) &&
                  !isa<tt::ElementwiseInlineAsmOp>(user) &&
                  user->getNumResults() == 1 &&
                  isa<FloatType>(getElementTypeOrSelf(user->getResult(0))) &&
                  isSeenOnlyUnder(user->getResult(0), condition, visited);
         });
}

static bool fillsWithZeros(tt::LoadOp load) {
  Value other = load.getOther();
  return !other || matchPattern(other, m_Zero()) ||
         matchPattern(other, m_PosZeroFloat());
}

/// Replaces `load`, if the mask of `earlier` lets through all that it reads.
static LogicalResult forward(tt::LoadOp earlier, tt::LoadOp load) {
  SetVector<Value> further = getFactors(load.getMask()),
                   common = getFactors(earlier.getMask());
  if (!llvm::set_is_subset(common, further))
    return failure();
  further.set_subtract(common);
  bool isHidden = llvm::all_of(further, [&](Value condition) {
    DenseSet<Value> visited;
    return isSeenOnlyUnder(load, condition, visited);
  });
  Value result = earlier;
  if (load.getMask() &&
      !(isHidden && fillsWithZeros(earlier) && fillsWithZeros(load))) {
    TileBuilder b(load);
    Value other = load.getOther();
    result =
        arith::SelectOp::create(b, load.getMask(), earlier,
                                other ? other : b.constant(load.getType(), 0));
  }
  load.replaceAllUsesWith(result);
  load.erase();
  return success();
}

/// Only a stretch that computes element by element is searched. Across anything
/// else, memory may change, or the tile would hold registers for long.
static void forwardLoads(Block *block) {
  DenseMap<Value, tt::LoadOp> loads;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (load ? load.getIsVolatile()
             : op.getNumRegions() || isa<tt::DotOp, tt::DotScaledOp>(op) ||
                   !isMemoryEffectFree(&op))
      loads.clear();
    else if (load && getElementTypeOrSelf(load.getType()).isIntOrFloat())
      if (auto [entry, isNew] = loads.try_emplace(load.getPtr(), load);
          !isNew && failed(forward(entry->second, load)))
        entry->second = load;
  }
}

namespace {
struct ForwardLoads : tile::impl::ForwardLoadsPassBase<ForwardLoads> {
  void runOnOperation() override { getOperation().walk(forwardLoads); }
};
} // namespace
