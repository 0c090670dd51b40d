//===- SeparateSoftmax.cpp - An online softmax in two passes --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/SeparateSoftmax.h"
#include "Iterations.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/Softmax.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The reduction that gives one of the two operands of `op`.
static tt::ReduceOp getReducedOperand(Operation *op) {
  for (Value operand : op->getOperands())
    if (auto reduce = operand.getDefiningOp<tt::ReduceOp>();
        reduce && reduce->getBlock() == op->getBlock() &&
        getCombiningKind(reduce.getCombiner()) == getCombiningKind(op))
      return reduce;
  return nullptr;
}

/// Adds a loop before `loop`, in which each place of a tile combines what it
/// gives to the `reductions`, beginning with `starts`. Returns their results
/// over all iterations. The `known` values stand for some of the loop's.
static SmallVector<Value> reduceAfterLoop(scf::ForOp loop,
                                          ArrayRef<tt::ReduceOp> reductions,
                                          ValueRange starts, IRMapping known) {
  TileBuilder b(loop);
  SmallVector<Value> initial;
  for (auto [reduce, start] : llvm::zip_equal(reductions, starts))
    initial.push_back(
        b.createOrFold<tt::SplatOp>(reduce->getOperand(0).getType(), start));
  auto buildBody = [&](OpBuilder &nested, Location loc, Value counter,
                       ValueRange parts) {
    TileBuilder inside(nested, loc);
    known.map(loop.getInductionVar(), counter);
    SmallVector<Value> next;
    for (auto [index, part] : llvm::enumerate(parts)) {
      tt::ReduceOp reduce = reductions[index];
      next.push_back(arith::getReductionOp(
          *getCombiningKind(reduce.getCombiner()), inside, reduce.getLoc(),
          part,
          inside.recompute(reduce->getOperand(0), loop.getRegion(), known)));
    }
    scf::YieldOp::create(inside, next);
  };
  auto pass = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                                 loop.getStep(), initial, buildBody,
                                 loop.getUnsignedCmp());
  SmallVector<Value> wholes;
  for (auto [reduce, parts] : llvm::zip_equal(reductions, pass.getResults())) {
    Operation *whole = b.clone(*reduce);
    whole->setOperand(0, parts);
    wholes.push_back(whole->getResult(0));
  }
  return wholes;
}

LogicalResult tile::separateSoftmax(scf::ForOp loop) {
  if (llvm::any_of(loop.getResults(), isTile) || !onlyLoads(loop))
    return failure();
  auto softmax = Accumulation::find(loop, loop.getRegionIterArgs());
  if (!softmax || !softmax->candidate)
    return failure();

  Value maximum = softmax->candidate->getOwner()->getResult(0), lowest;
  SmallVector<tt::ReduceOp> peak, totals;
  SmallVector<Value> zeros;
  for (auto [initial, next] :
       llvm::zip_equal(loop.getInitArgs(), loop.getYieldedValues())) {
    tt::ReduceOp reduce = getReducedOperand(next.getDefiningOp());
    if (!reduce ||
        (next != maximum && !matchPattern(initial, m_AnyZeroFloat())))
      return failure();
    (next == maximum ? peak : totals).push_back(reduce);
    (next == maximum ? lowest : zeros.emplace_back()) = initial;
  }

  IRMapping known;
  known.map(maximum, reduceAfterLoop(loop, peak, lowest, known).front());
  SmallVector<Value> sums = reduceAfterLoop(loop, totals, zeros, known);
  const Value *sum = sums.begin();
  for (auto [result, next] :
       llvm::zip_equal(loop.getResults(), loop.getYieldedValues()))
    result.replaceAllUsesWith(next == maximum ? known.lookup(maximum) : *sum++);
  loop.erase();
  return success();
}
