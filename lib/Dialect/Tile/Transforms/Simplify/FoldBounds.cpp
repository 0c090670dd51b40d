//===- FoldBounds.cpp - Known comparisons, and first iterations -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_FOLDBOUNDSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The test by which the body of `loop` branches in its first iteration.
static arith::CmpIOp findFirstIterationTest(scf::ForOp loop) {
  for (scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
        test && test.getPredicate() == arith::CmpIPredicate::eq &&
        test.getLhs() == loop.getInductionVar() &&
        isEqualConstantIntOrValue(test.getRhs(), loop.getLowerBound()))
      return test;
  return nullptr;
}

static void peelFirstIteration(scf::ForOp loop) {
  arith::CmpIOp test = findFirstIterationTest(loop);
  std::optional<APInt> trips = loop.getStaticTripCount();
  // A dot's loads would lose their pipeline, and inner loops double the code.
  if (!test || !trips || trips->ule(1) || findFirstDot(loop) ||
      !loop.getOps<LoopLikeOpInterface>().empty())
    return;
  TileBuilder b(loop);
  IRMapping first;
  first.map(loop.getInductionVar(), loop.getLowerBound());
  first.map(loop.getRegionIterArgs(), loop.getInitArgs());
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, first);
  for (auto [initial, next] :
       llvm::zip_equal(loop.getInitArgsMutable(), loop.getYieldedValues()))
    initial.set(first.lookupOrDefault(next));
  loop.setLowerBound(
      b.binary<arith::AddIOp>(loop.getLowerBound(), loop.getStep()));
  test.replaceAllUsesWith(b.constant(test.getType(), 0));
}

namespace {
struct FoldBounds : tile::impl::FoldBoundsPassBase<FoldBounds> {
  void runOnOperation() override {
    getOperation().walk(peelFirstIteration);
    AddressAnalysis analysis(getOperation());
    getOperation().walk([&](arith::CmpIOp comparison) {
      if (std::optional<int64_t> known =
              analysis.getForm(comparison).getConstant())
        comparison.replaceAllUsesWith(
            TileBuilder(comparison).constant(comparison.getType(), *known));
    });
  }
};
} // namespace
