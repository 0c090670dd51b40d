//===- SelectPatterns.cpp - Masks between MMAs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mask.h"
#include "Patterns.h"
#include "kiln/Chip/Costs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace kiln;
using namespace mlir;

/// The most tests that skipping `select` would be worth.
static unsigned countAffordableTests(arith::SelectOp select, ThreadBuilder &b) {
  if (!isa<TensorType>(select.getCondition().getType()) ||
      !isa<FloatType>(getElementTypeOrSelf(select)) ||
      !b.distribution.hasAsyncMma || !isa<scf::ForOp>(select->getParentOp()) ||
      select->getBlock()->getOps<tile::MmaOp>().empty())
    return 0;
  unsigned elements = b.getLayout(select).size(Level::Register);
  return elements < costs::fewestSkipped ? 0 : elements / costs::skippedPerTest;
}

namespace {
/// The mask of a loop's scores is mostly a bound that only a few iterations
/// meet. A thread whose elements all pass it branches round the selects.
struct SkipFullMask : ThreadPattern<arith::SelectOp> {
  using ThreadPattern::ThreadPattern;

  LogicalResult
  matchAndRewrite(arith::SelectOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    ThreadBuilder b(op.getLoc(), rewriter, distribution);
    unsigned mostTests = countAffordableTests(op, b);
    Value isFull =
        mostTests ? Mask(op.getCondition(), b).coverThread(mostTests) : nullptr;
    if (!isFull)
      return failure();
    auto skip = [&](OpBuilder &nested, Location loc) {
      scf::YieldOp::create(nested, loc, in.getTrueValue());
    };
    auto select = [&](OpBuilder &nested, Location loc) {
      scf::YieldOp::create(
          nested, loc,
          arith::SelectOp::create(nested, loc, in.getOperands()).getResult());
    };
    rewriter.replaceOp(op, scf::IfOp::create(b, isFull, skip, select));
    return success();
  }
};
} // namespace

void kiln::populateSelectPatterns(const Distribution &distribution,
                                  RewritePatternSet &patterns) {
  patterns.add<SkipFullMask>(distribution, patterns.getContext());
}
