//===- RowLengths.cpp - Variants for rows that are read again -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Assumptions.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/NarrowLoops.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/SeparateSoftmax.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// Replaces `model`, and the loops beside it that have its bounds, by their
/// first iterations.
static void inlineLoopsLike(scf::ForOp model) {
  auto isAlike = [&](scf::ForOp loop) {
    return loop.getLowerBound() == model.getLowerBound() &&
           loop.getUpperBound() == model.getUpperBound() &&
           loop.getStep() == model.getStep();
  };
  IRRewriter rewriter(model);
  for (scf::ForOp loop : llvm::filter_to_vector(
           model->getBlock()->getOps<scf::ForOp>(), isAlike)) {
    loop.setUpperBound(loop.getStep());
    (void)loop.promoteIfSingleIteration(rewriter);
  }
}

std::optional<Expr> planner::assumeOneTile(tt::FuncOp kernel) {
  SmallVector<Rereads> rows = findRereads(kernel, AddressAnalysis(kernel));
  if (rows.empty())
    return std::nullopt;
  tt::LoadOp first = rows.front().front();
  BlockArgument length = getLengthArgument(first);
  int64_t tile = countElements(first);
  scf::ForOp loop = getLoop(first);
  bool mayBeSkipped = getLoopEnd(loop) != loop.getUpperBound();
  if (!length || mayBeSkipped || !isZeroInteger(loop.getLowerBound()) ||
      tile > tuning::promotion::longestOneTile)
    return std::nullopt;

  inlineLoopsLike(loop);
  // The loops' copies of the indices fold, and become one.
  (void)applyPatternsGreedily(kernel, FrozenRewritePatternSet());
  IRRewriter rewriter(kernel);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);

  setMaxValue(kernel, length.getArgNumber(), tile);
  Expr value = getParameter(length);
  return value > 0 && value <= tile;
}

void planner::prepareToKeepRows(tt::FuncOp kernel) {
  SmallVector<Rereads> rows = findRereads(kernel, AddressAnalysis(kernel));
  SetVector<scf::ForOp> loops;
  for (const Rereads &loads : rows)
    loops.insert(getLoop(loads.front()));
  bool hasChanged = false;
  for (scf::ForOp loop : loops)
    hasChanged |= succeeded(separateSoftmax(loop));
  if (hasChanged)
    rows = findRereads(kernel, AddressAnalysis(kernel));

  loops.clear();
  int64_t longest = 0;
  for (const Rereads &loads : rows) {
    loops.insert_range(llvm::map_range(loads, getLoop));
    longest = std::max(longest, countElements(loads.front()->getResult(0)));
  }
  if (longest > tuning::promotion::longestKeptTile)
    narrowLoops(loops.getArrayRef(), tuning::promotion::longestKeptTile);
}

std::optional<Expr> planner::assumeRowsFit(tt::FuncOp kernel, int64_t bytes) {
  BlockArgument length;
  int64_t bytesPerPosition = 0, step = 1;
  for (const Rereads &loads : findRereads(kernel, AddressAnalysis(kernel))) {
    tt::LoadOp load = loads.front();
    BlockArgument bound = getLengthArgument(load);
    if (!bound || (length && length != bound))
      continue;
    length = bound;
    bytesPerPosition += getStorageBytes(getElementTypeOrSelf(load.getType()));
    step = std::max(step, tt::getShape(load.getType()).back());
  }
  if (!length)
    return std::nullopt;

  int64_t longest = llvm::alignDown(bytes / bytesPerPosition, step);
  int64_t shortest =
      std::max(tuning::promotion::shortestBytes / bytesPerPosition, step);
  if (longest <= shortest)
    return std::nullopt;
  setMaxValue(kernel, length.getArgNumber(), longest);
  Expr value = getParameter(length);
  return value > shortest && value <= longest;
}
