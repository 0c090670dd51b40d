//===- UpliftWhileLoops.cpp - From scf.while to scf.for -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's scf::upliftWhileToForLoop does not serve: it takes only a bare
// counter that rises, and computes its last value as if the loop always ran and
// nothing overflowed.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_UPLIFTWHILELOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace mlir;
using arith::CmpIPredicate;

/// What each iteration adds to `value`, a scalar of the loop's test. Null
/// unless that is always the same. `b` stands before the loop.
static Value buildStride(TileBuilder &b, scf::WhileOp loop, Value value) {
  Value zero = b.constant(value.getType(), 0);
  if (loop.isDefinedOutsideOfLoop(value))
    return zero;

  if (auto carried = dyn_cast<BlockArgument>(value)) {
    Value next = loop.getYieldedValues()[carried.getArgNumber()];
    for (auto [forwarded, argument] : llvm::zip_equal(
             loop.getConditionOp().getArgs(), loop.getAfterArguments())) {
      auto increments = forwarded == carried
                            ? findIncrements(loop, argument, next)
                            : std::nullopt;
      if (!increments)
        continue;
      Value sum = zero;
      for (auto [amount, isSubtracted] : *increments)
        sum = isSubtracted ? b.binary<arith::SubIOp>(sum, amount)
                           : b.binary<arith::AddIOp>(amount, sum);
      return sum;
    }
    return nullptr;
  }

  Operation *op = value.getDefiningOp();
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return nullptr;
  Value moving = op->getOperand(0), other = op->getOperand(1);
  bool isSwapped = loop.isDefinedOutsideOfLoop(moving);
  if (isSwapped)
    std::swap(moving, other);
  Value stride = loop.isDefinedOutsideOfLoop(other)
                     ? buildStride(b, loop, moving)
                     : nullptr;
  if (stride && isa<arith::MulIOp>(op))
    return b.binary<arith::MulIOp>(stride, other);
  if (stride && isa<arith::SubIOp>(op) && isSwapped)
    return b.binary<arith::SubIOp>(zero, stride);
  return stride;
}

/// Copies the loop's test, for the values `carried`.
static IRMapping cloneTest(OpBuilder &b, scf::WhileOp loop,
                           ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getBeforeArguments(), carried);
  for (Operation &op : loop.getBeforeBody()->without_terminator())
    b.clone(op, mapping);
  return mapping;
}

static SmallVector<Value> getForwarded(scf::WhileOp loop,
                                       const IRMapping &mapping) {
  return llvm::map_to_vector<6>(
      loop.getConditionOp().getArgs(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

namespace {
struct Count {
  Value lower, upper, step;
  /// The value of the test that the counter may stand for, if any.
  Value tested;
};
} // namespace

/// The bounds of an scf.for that runs as often as `loop`, if there is one.
static std::optional<Count> buildCount(scf::WhileOp loop) {
  using enum CmpIPredicate;
  auto test =
      loop.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || !llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate()) ||
      !llvm::all_of(*loop.getBeforeBody(), [](Operation &op) {
        return isMemoryEffectFree(&op) && !op.getNumRegions();
      }))
    return std::nullopt;
  Value tested = test.getLhs(), bound = test.getRhs();
  bool falls = llvm::is_contained({sgt, sge}, test.getPredicate());
  if (loop.isDefinedOutsideOfLoop(tested)) {
    std::swap(tested, bound);
    falls = !falls;
  }
  Type type = tested.getType();
  if (!loop.isDefinedOutsideOfLoop(bound) ||
      !(type.isInteger(32) || type.isInteger(64)))
    return std::nullopt;

  TileBuilder b(loop);
  Count count{nullptr, bound, buildStride(b, loop, tested), tested};
  if (!count.step)
    return std::nullopt;
  count.lower = cloneTest(b, loop, loop.getInits()).lookupOrDefault(tested);
  if (falls) {
    // Unlike negation, -1 - x reverses the order of all integers.
    auto from = [&](int64_t minuend, Value value) {
      return b.binary<arith::SubIOp>(b.constant(type, minuend), value);
    };
    count = {from(-1, count.lower), from(-1, count.upper), from(0, count.step),
             nullptr};
  }
  // If this overflows, the test always holds, and the loop never ends.
  if (llvm::is_contained({sle, sge}, test.getPredicate()))
    count.upper = b.binary<arith::AddIOp>(count.upper, 1);
  if (isSafeStep(count.step))
    return count;

  // Folders compute the trips of a loop with constant bounds, without overflow.
  std::optional<int64_t> step = getConstantIntValue(count.step),
                         upper = getConstantIntValue(count.upper);
  int64_t most = llvm::maxIntN(type.getIntOrFloatBitWidth());
  if (step && (*step <= 0 || (upper && *upper > most - *step)))
    return std::nullopt;
  count.tested = nullptr;
  return count;
}

static LogicalResult uplift(scf::WhileOp loop) {
  moveLoopInvariantCode(loop);
  std::optional<Count> count = buildCount(loop);
  if (!count)
    return failure();

  IRRewriter rewriter(loop);
  auto counted = scf::ForOp::create(rewriter, loop.getLoc(), count->lower,
                                    count->upper, count->step, loop.getInits());
  counted->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  Block *body = counted.getBody();
  if (body->mightHaveTerminator())
    body->getTerminator()->erase();
  rewriter.setInsertionPointToStart(body);
  IRMapping test = cloneTest(rewriter, loop, counted.getRegionIterArgs());
  rewriter.mergeBlocks(loop.getAfterBody(), body, getForwarded(loop, test));
  if (count->tested)
    test.lookup(count->tested).replaceAllUsesWith(counted.getInductionVar());

  rewriter.setInsertionPointAfter(counted);
  test = cloneTest(rewriter, loop, counted.getResults());
  rewriter.replaceOp(loop, getForwarded(loop, test));
  return success();
}

namespace {
struct UpliftWhileLoops
    : tile::impl::UpliftWhileLoopsPassBase<UpliftWhileLoops> {
  void runOnOperation() override {
    bool changed = false;
    getOperation().walk(
        [&](scf::WhileOp loop) { changed |= succeeded(uplift(loop)); });
    if (!changed)
      return;
    // Give the new loops the form that tt-normalize gave the others.
    RewritePatternSet patterns(&getContext());
    tt::populateScalarOffsetPatterns(patterns);
    scf::ForOp::getCanonicalizationPatterns(patterns, &getContext());
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace
