//===- RecognizeExtremes.cpp - Minima and maxima in reductions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Combiner.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace kiln::tile {
#define GEN_PASS_DEF_RECOGNIZEEXTREMESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `value` only goes, through selects and loops, into comparisons and
/// single-valued reductions.
static bool endsInReduction(Value value) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      auto loop = dyn_cast<scf::ForOp>(user->getParentOp());
      if (isa<arith::SelectOp>(user)) {
        reached.insert(user->getResult(0));
      } else if (loop && isa<scf::YieldOp>(user)) {
        reached.insert(loop.getResult(use.getOperandNumber()));
        reached.insert(loop.getRegionIterArg(use.getOperandNumber()));
      } else if (!isa<arith::CmpFOp>(user) &&
                 !(isa<tt::ReduceOp, tt::ReduceReturnOp>(user) &&
                   user->getNumOperands() == 1)) {
        return false;
      }
    }
  }
  return true;
}

/// select(mask & (a > b | a != a), a, b) -> select(mask, maximumf(a, b), b)
static void recognize(arith::SelectOp select) {
  Value a = select.getTrueValue(), b = select.getFalseValue();
  SmallVector<Value> comparisons, masks, pending{select.getCondition()};
  for (unsigned budget = 16; !pending.empty(); --budget) {
    if (budget == 0)
      return;
    Value condition = pending.pop_back_val();
    if (comparesOnly(condition, a, b))
      comparisons.push_back(condition);
    else if (auto both = condition.getDefiningOp<arith::AndIOp>())
      llvm::append_range(pending, both.getOperands());
    else
      masks.push_back(condition);
  }
  std::optional<arith::AtomicRMWKind> kind =
      getSelectedExtreme(comparisons, a, b);
  if (!kind || !endsInReduction(select))
    return;

  TileBuilder builder(select);
  Value extreme = arith::getReductionOp(*kind, builder, select.getLoc(), a, b);
  for (Value mask : masks)
    extreme = arith::SelectOp::create(builder, mask, extreme, b);
  select.replaceAllUsesWith(extreme);
  select.erase();
}

/// Makes two comparisons of the four with which an argmax orders floats.
static void shortenCondition(arith::SelectOp select) {
  Value a = select.getTrueValue(), b = select.getFalseValue(),
        condition = select.getCondition();
  std::optional<FloatTest> test = FloatTest::match(condition, a, b);
  if (!test)
    return;
  using enum arith::CmpFPredicate;
  TileBuilder builder(condition.getDefiningOp());
  Value order = arith::CmpFOp::create(builder, test->predicate, a, b);
  Value nan = arith::CmpFOp::create(builder, test->holdsIfNaN ? UNO : ORD,
                                    test->overruling, test->overruling);
  condition.replaceAllUsesWith(test->holdsIfNaN
                                   ? builder.binary<arith::OrIOp>(order, nan)
                                   : builder.both(order, nan));
}

/// max(x * c) -> max(x) * c for a constant c > 0. Rounding keeps the order, so
/// that is exact. The product's other users can then fuse it with a sum.
static void hoistScale(tt::ReduceOp reduce) {
  using enum arith::AtomicRMWKind;
  auto product = reduce->getOperand(0).getDefiningOp<arith::MulFOp>();
  APFloat scale(0.0);
  if (!product || !matchPattern(product.getRhs(), m_ConstantFloat(&scale)) ||
      !scale.isNormal() || scale.isNegative() ||
      !llvm::is_contained({maximumf, maxnumf, minimumf, minnumf},
                          getCombiningKind(reduce->getRegion(0))))
    return;
  reduce->setOperand(0, product.getLhs());
  Value extreme = reduce->getResult(0);
  TileBuilder b(reduce->getNextNode());
  b.setLoc(product.getLoc());
  Value factor = arith::ConstantOp::create(
      b, b.getFloatAttr(getElementTypeOrSelf(extreme), scale));
  auto scaled = arith::MulFOp::create(
      b, extreme, b.stretch(factor, tt::getShape(extreme.getType())));
  extreme.replaceAllUsesExcept(scaled, scaled);
  hoistScale(reduce);
}

namespace {

struct RecognizeExtremes
    : tile::impl::RecognizeExtremesPassBase<RecognizeExtremes> {
  void runOnOperation() override {
    getOperation().walk(shortenCondition);
    getOperation().walk(recognize);
    getOperation().walk(hoistScale);
  }
};

} // namespace
