//===- Iterations.cpp - A loop in terms of its iterations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Iterations.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// What each iteration adds to an integer that only the loop uses.
static std::optional<SmallVector<Increment>> findSteps(scf::ForOp loop,
                                                       BlockArgument carried) {
  if (!carried.getType().isInteger() ||
      !loop.getTiedLoopResult(carried).use_empty())
    return std::nullopt;
  return findIncrements(loop, carried,
                        loop.getTiedLoopYieldedValue(carried)->get());
}

bool tile::isInduction(scf::ForOp loop, BlockArgument carried) {
  return findSteps(loop, carried).has_value();
}

std::optional<std::pair<Expr, Expr>> tile::countTrips(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  AddressAnalysis analysis(kernel);
  LaunchAlgebra algebra(kernel, analysis);
  Polynomial upper = algebra.evaluate(loop.getUpperBound()),
             length = upper - algebra.evaluate(loop.getLowerBound()),
             step = algebra.evaluate(loop.getStep());
  if (!hasPlainCounter(loop) || !algebra.isFixed(length) ||
      !algebra.isFixed(step))
    return std::nullopt;
  algebra.requireAtLeast(length, 0);
  algebra.requireAtLeast(step, 1);
  algebra.requireWidth(upper + step,
                       loop.getStep().getType().getIntOrFloatBitWidth());
  std::optional<Expr> condition = algebra.getCondition();
  if (!condition)
    return std::nullopt;
  return {{Expr::ceilDiv(algebra.getHighest(length), algebra.getHighest(step)),
           *condition}};
}

void tile::closeInductions(TileBuilder &b, scf::ForOp loop, Value number) {
  auto advance = [&](Value start, const Increment &increment) {
    Value distance = b.binary<arith::MulIOp>(b.resize(number, start.getType()),
                                             increment.amount);
    return increment.isSubtracted ? b.binary<arith::SubIOp>(start, distance)
                                  : b.binary<arith::AddIOp>(start, distance);
  };
  loop.getInductionVar().replaceAllUsesWith(
      advance(loop.getLowerBound(), {loop.getStep(), /*isSubtracted=*/false}));
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    std::optional<SmallVector<Increment>> increments = findSteps(loop, carried);
    if (!increments)
      continue;
    carried.replaceAllUsesWith(llvm::accumulate(
        *increments, loop.getTiedLoopInit(carried)->get(), advance));
    loop.getTiedLoopYieldedValue(carried)->set(carried);
  }
}
