//===- FlushSmallTerms.cpp - Subnormal terms beside a one -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Softmax.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace kiln::tile {
#define GEN_PASS_DEF_FLUSHSMALLTERMSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using arith::AtomicRMWKind;

/// The tile that `scalar` is the maximum of, or null.
static Value getMaximized(Value scalar) {
  auto reduce = scalar.getDefiningOp<tt::ReduceOp>();
  if (!reduce || !isFloatMaximum(getCombiningKind(reduce.getCombiner())))
    return nullptr;
  return skipRenumbering(reduce->getOperand(0));
}

/// The sum of all of `tile`, if that is its only use. Otherwise null.
static Value getTotal(Value tile) {
  if (!tile.hasOneUse())
    return nullptr;
  Operation *user = *tile.user_begin();
  if (onlyRenumbers(user))
    return getTotal(user->getResult(0));
  auto reduce = dyn_cast<tt::ReduceOp>(user);
  return reduce && !isTile(user->getResult(0)) &&
                 getCombiningKind(reduce.getCombiner()) == AtomicRMWKind::addf
             ? user->getResult(0)
             : Value();
}

namespace {
/// `next = op(kept, term)`, which a loop carries on as `carried`.
struct Update {
  static std::optional<Update> find(Operation *op, Value term);
  scf::ForOp getLoop() const {
    return cast<scf::ForOp>(carried.getOwner()->getParentOp());
  }
  /// Whether it takes the maximum of its terms and nothing else.
  bool isMaximumOfTerms() const {
    return isFloatMaximum(getCombiningKind(op)) && kept == carried &&
           matchPattern(getLoop().getTiedLoopInit(carried)->get(),
                        m_NegInfFloat());
  }

  Operation *op;
  Value kept;
  BlockArgument carried;
};
} // namespace

std::optional<Update> Update::find(Operation *op, Value term) {
  auto loop = op ? dyn_cast<scf::ForOp>(op->getParentOp()) : nullptr;
  if (!loop || !getCombiningKind(op) ||
      !llvm::is_contained(op->getOperands(), term))
    return std::nullopt;
  for (auto [carried, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (next == op->getResult(0))
      return Update{op, op->getOperand(op->getOperand(0) == term), carried};
  return std::nullopt;
}

/// The addition that is the only use of `term`, as an update.
static std::optional<Update> findAddition(Value term) {
  return term && term.hasOneUse() && isa<arith::AddFOp>(*term.user_begin())
             ? Update::find(*term.user_begin(), term)
             : std::nullopt;
}

/// Whether `powers`, which are `exp(x - maximum)`, go into an online softmax's
/// sum. That is at least one from the iteration of the largest `x` on.
static bool joinRunningSum(Value powers, Value x, Value maximum) {
  std::optional<Update> sum = findAddition(getTotal(powers));
  auto rescale = sum ? sum->kept.getDefiningOp<arith::MulFOp>() : nullptr;
  if (!rescale || !llvm::is_contained(rescale->getOperands(), sum->carried) ||
      getRescaledMaximum(
          rescale->getOperand(rescale.getLhs() == sum->carried)) != maximum)
    return false;
  Operation *step = maximum.getDefiningOp();
  return llvm::any_of(step->getOperands(), [&](Value candidate) {
    std::optional<Update> peak = Update::find(step, candidate);
    return getMaximized(candidate) == x && peak && peak->isMaximumOfTerms() &&
           peak->getLoop() == sum->getLoop();
  });
}

static tt::LoadOp getLoad(Value floats) {
  auto extension = floats.getDefiningOp<arith::ExtFOp>();
  return (extension ? extension.getIn() : floats).getDefiningOp<tt::LoadOp>();
}

/// The same for the sum of a loop whose row an earlier one took the maximum of.
static bool joinSecondPass(Value powers, Value x, Value maximum) {
  std::optional<Update> sum = findAddition(powers);
  auto peaks = dyn_cast_if_present<OpResult>(getMaximized(maximum));
  auto earlier = peaks ? dyn_cast<scf::ForOp>(peaks.getOwner()) : nullptr;
  tt::LoadOp again = getLoad(x);
  if (!sum || sum->kept != sum->carried || !sum->carried.hasOneUse() ||
      !sum->op->hasOneUse() || !earlier || !again ||
      getLoop(again) != sum->getLoop() ||
      !getTotal(sum->getLoop().getTiedLoopResult(sum->carried)))
    return false;
  Operation *step =
      earlier.getYieldedValues()[peaks.getResultNumber()].getDefiningOp();
  auto kernel = earlier->getParentOfType<tt::FuncOp>();
  auto isSameRow = [&](Value candidate) {
    std::optional<Update> peak = Update::find(step, candidate);
    tt::LoadOp first = getLoad(candidate);
    return peak && peak->isMaximumOfTerms() && first &&
           getLoop(first) == earlier && first.getOther() == again.getOther() &&
           llvm::any_of(findRereads(kernel, AddressAnalysis(kernel)),
                        [&](const Rereads &loads) {
                          return llvm::is_contained(loads, first) &&
                                 llvm::is_contained(loads, again);
                        });
  };
  return step && llvm::any_of(step->getOperands(), isSameRow);
}

namespace {
struct FlushSmallTerms : tile::impl::FlushSmallTermsPassBase<FlushSmallTerms> {
  void runOnOperation() override {
    getOperation().walk([](math::ExpOp powers) {
      auto difference = powers.getOperand().getDefiningOp<arith::SubFOp>();
      auto spread = difference
                        ? difference.getRhs().getDefiningOp<tt::SplatOp>()
                        : nullptr;
      if (!spread)
        return;
      Value x = difference.getLhs(), maximum = spread.getSrc();
      if ((getTotal(powers) && getMaximized(maximum) == x) ||
          joinRunningSum(powers, x, maximum) ||
          joinSecondPass(powers, x, maximum))
        powers.setFastmath(powers.getFastmath() | arith::FastMathFlags::afn);
    });
  }
};
} // namespace
