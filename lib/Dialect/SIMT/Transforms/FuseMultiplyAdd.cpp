//===- FuseMultiplyAdd.cpp - Fused multiply-adds --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace kiln::simt {
#define GEN_PASS_DEF_FUSEMULTIPLYADDPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

/// Beside an f32 addend below this, a product that it cancels has a rounding
/// error of about 2^-17. So passes over a row agree, if only one of them
/// fuses.
static constexpr double hugeAddend = 0x1p8;
/// What may still multiply that error on its way to an exponential.
static constexpr double largestGain = 16;

static bool isSum(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp>(op);
}

static bool mayFuse(Operation *op) {
  return isSum(op) &&
         arith::bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op)
                                       .getFastMathFlagsAttr()
                                       .getValue(),
                                   arith::FastMathFlags::contract);
}

/// Replaces `sum`, whose operand `side` is `x * y`.
static void fuse(Operation *sum, unsigned side, Value x, Value y) {
  ImplicitLocOpBuilder b(sum->getLoc(), sum);
  Value addend = sum->getOperand(1 - side);
  if (isa<arith::SubFOp>(sum)) {
    Value &subtracted = side == 0 ? addend : x;
    subtracted = arith::NegFOp::create(b, subtracted);
  }
  sum->replaceAllUsesWith(math::FmaOp::create(b, x, y, addend));
  sum->erase();
}

/// The product that `value` is, or is an element of, if it has no use but in
/// sums that may fuse.
static arith::MulFOp findProduct(Value value, Block *block) {
  auto elements = value.getDefiningOp<vector::ToElementsOp>();
  auto product =
      (elements ? elements.getSource() : value).getDefiningOp<arith::MulFOp>();
  bool isFree = product && product->getBlock() == block &&
                (!elements || product->hasOneUse()) &&
                llvm::all_of(value.getUsers(), mayFuse);
  return isFree ? product : nullptr;
}

//===----------------------------------------------------------------------===//
// Exponents
//===----------------------------------------------------------------------===//

/// Whether all that becomes of `value` is an exponent, not much magnified.
static bool isExponent(Value value, double gain = 1) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    if (auto function = dyn_cast<ApproximateOp>(user))
      return function.getFunction() == SpecialFunction::Exp2;
    APFloat factor(1.0F);
    if (!isa<arith::SelectOp, arith::NegFOp>(user) &&
        !matchPattern(user, m_Op<arith::MulFOp>(matchers::m_Any(),
                                                m_ConstantFloat(&factor))))
      return false;
    double total = gain * std::abs(factor.convertToDouble());
    return total <= largestGain && isExponent(user->getResult(0), total);
  });
}

/// The scalars that `vector` repeats, if they are few.
static std::optional<SetVector<Value>> findRepeated(Value vector) {
  Operation *op = vector.getDefiningOp();
  if (!isa_and_present<vector::FromElementsOp, vector::BroadcastOp>(op) ||
      isa<VectorType>(op->getOperand(0).getType()))
    return std::nullopt;
  SetVector<Value> scalars(llvm::from_range, op->getOperands());
  if (cast<VectorType>(vector.getType()).getNumElements() <
      costs::fewestSharingAddend * static_cast<int64_t>(scalars.size()))
    return std::nullopt;
  return scalars;
}

/// For `(y * a) * factor` with two constants, gives `y` and their product.
/// Otherwise `x` and `factor` as they are.
static std::pair<Value, Value> joinConstants(ImplicitLocOpBuilder &b, Value x,
                                             Value factor) {
  auto inner = x.getDefiningOp<arith::MulFOp>();
  APFloat first(0.0F), second(0.0F);
  if (!inner || !inner->hasOneUse() || inner->getBlock() != b.getBlock() ||
      !matchPattern(inner.getRhs(), m_ConstantFloat(&first)) ||
      !matchPattern(factor, m_ConstantFloat(&second)) ||
      !(first * second).isNormal())
    return {x, factor};
  return {inner.getLhs(),
          createFloat(b, x.getType(), (first * second).convertToDouble())};
}

/// Fuses the elements of `sum` whose addend is not huge. For the others, `x`
/// becomes the rounded product and its factor one.
static LogicalResult fuseUnlessHuge(Operation *sum, unsigned side) {
  auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
  Value addend = sum->getOperand(1 - side);
  std::optional<SetVector<Value>> addends = findRepeated(addend);
  if (!product || !product->hasOneUse() ||
      product->getBlock() != sum->getBlock() || !addends ||
      !getElementTypeOrSelf(addend).isF32() || !isExponent(sum->getResult(0)))
    return failure();
  Value x = product.getLhs(), factor = product.getRhs();
  if (findRepeated(x))
    std::swap(x, factor);
  if (!findRepeated(factor) && !matchPattern(factor, m_Constant()))
    return failure();

  ImplicitLocOpBuilder b(sum->getLoc(), sum);
  auto isHuge = [&](Value value) -> Value {
    Value limit = createFloat(b, value.getType(), hugeAddend);
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OGE,
                                 math::AbsFOp::create(b, value), limit);
  };
  Value anyHuge = isHuge(addends->front());
  for (Value other : llvm::drop_begin(*addends))
    anyHuge = arith::OrIOp::create(b, anyHuge, isHuge(other));
  auto [source, scale] = joinConstants(b, x, factor);
  auto round = [&](OpBuilder &nested, Location loc) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(nested.getBlock());
    Value huge = isHuge(addend), one = createFloat(b, x.getType(), 1);
    Value rounded = arith::MulFOp::create(
        b, x, arith::SelectOp::create(b, huge, factor, one));
    scf::YieldOp::create(
        b, ValueRange{rounded, arith::SelectOp::create(b, huge, one, factor)});
  };
  auto keep = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(nested, loc, ValueRange{source, scale});
  };
  auto factors = scf::IfOp::create(b, anyHuge, round, keep);
  fuse(sum, side, factors.getResult(0), factors.getResult(1));
  product.erase();
  if (source != x)
    x.getDefiningOp()->moveBefore(&factors.thenBlock()->front());
  return success();
}

//===----------------------------------------------------------------------===//
// Scales
//===----------------------------------------------------------------------===//

/// Makes `(x * a) * b` into `x * (a * b)`, if the elements share few such
/// scales. Where their product leaves the normal range, a branch that is seldom
/// taken keeps the order.
static void joinScales(arith::MulFOp outer) {
  auto inner = outer.getLhs().getDefiningOp<arith::MulFOp>();
  if (!inner || !inner->hasOneUse() || !getElementTypeOrSelf(inner).isF32())
    return;
  Value x = inner.getLhs(), first = inner.getRhs(), second = outer.getRhs();
  std::optional<SetVector<Value>> firsts = findRepeated(first),
                                  seconds = findRepeated(second);
  if (!firsts || !seconds || std::min(firsts->size(), seconds->size()) > 1)
    return;

  ImplicitLocOpBuilder b(outer.getLoc(), outer);
  Value leavesRange;
  for (Value a : *firsts) {
    for (Value c : *seconds) {
      auto compare = [&](arith::CmpFPredicate how, Value value, double limit) {
        return arith::CmpFOp::create(b, how, value,
                                     createFloat(b, b.getF32Type(), limit));
      };
      using enum arith::CmpFPredicate;
      Value size = math::AbsFOp::create(b, arith::MulFOp::create(b, a, c));
      // The scales of masked rows are zero, which either order keeps.
      Value isTiny = compare(OLT, size, 0x1p-126);
      isTiny = arith::AndIOp::create(b, isTiny, compare(UNE, a, 0));
      Value leaves =
          arith::OrIOp::create(b, isTiny, compare(OGT, size, 0x1p127));
      leavesRange =
          leavesRange ? arith::OrIOp::create(b, leavesRange, leaves) : leaves;
    }
  }
  auto inOrder = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(
        nested, loc,
        ValueRange{arith::MulFOp::create(nested, loc, x, first), second});
  };
  auto joined = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(
        nested, loc,
        ValueRange{x, arith::MulFOp::create(nested, loc, first, second)});
  };
  auto factors = scf::IfOp::create(b, leavesRange, inOrder, joined);
  outer->setOperands(factors.getResults());
  inner.erase();
}

namespace {
struct FuseMultiplyAdd : simt::impl::FuseMultiplyAddPassBase<FuseMultiplyAdd> {
  void runOnOperation() override;
};
} // namespace

void FuseMultiplyAdd::runOnOperation() {
  // All is decided first, as a product's other sums must still be there.
  SmallVector<std::tuple<Operation *, unsigned, arith::MulFOp>> fusions;
  SmallVector<Operation *> others;
  getOperation().walk([&](Operation *sum) {
    if (!isSum(sum) || getElementTypeOrSelf(sum->getResult(0)).isFloat(8))
      return;
    for (unsigned side : {0, 1})
      if (auto product = findProduct(sum->getOperand(side), sum->getBlock()))
        return static_cast<void>(fusions.emplace_back(sum, side, product));
    others.push_back(sum);
  });

  for (auto [sum, side, product] : fusions) {
    joinScales(product);
    auto taken = cast<OpResult>(sum->getOperand(side));
    OpBuilder builder(sum);
    auto getFactor = [&](Value whole) -> Value {
      if (taken.getOwner() == product)
        return whole;
      return vector::ExtractOp::create(builder, product.getLoc(), whole,
                                       taken.getResultNumber());
    };
    Value x = getFactor(product.getLhs()), y = getFactor(product.getRhs());
    fuse(sum, side, x, y);
    if (product->use_empty())
      product.erase();
  }
  for (Operation *sum : others)
    if (failed(fuseUnlessHuge(sum, 0)))
      (void)fuseUnlessHuge(sum, 1);
}
