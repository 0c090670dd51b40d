//===- DivisionPatterns.cpp - Integer divisions that can be cheaper -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace kiln;
using namespace mlir;

static bool isNatural(Value value, const Distribution &distribution) {
  return distribution.analysis.knows(value) &&
         distribution.analysis.getForm(value).range.isAllNonNegative();
}

/// The quotient of two i32s by way of the divisor's reciprocal, which is
/// computed before `loop`.
static Value divideByReciprocal(Value dividend, Value divisor, Operation *loop,
                                TileBuilder &b) {
  auto i32 = [&](int64_t value) { return b.constant(b.getI32Type(), value); };
  auto getSign = [&](Value value) -> Value {
    return arith::ShRSIOp::create(b, value, i32(31));
  };
  auto applySign = [&](Value value, Value sign) -> Value {
    return arith::SubIOp::create(b, arith::XOrIOp::create(b, value, sign),
                                 sign);
  };
  Value size, reciprocal;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(loop);
    // The loop may not run, and a divisor of zero is then no fault.
    Value magnitude = applySign(divisor, getSign(divisor));
    size = arith::MaxUIOp::create(b, magnitude, i32(1));
    reciprocal = arith::DivUIOp::create(b, i32(-1), size);
  }
  // For a magnitude up to 2^31, the estimate is short by one at most.
  Value magnitude = applySign(dividend, getSign(dividend));
  Value estimate =
      arith::MulUIExtendedOp::create(b, magnitude, reciprocal).getHigh();
  Value rest = arith::SubIOp::create(b, magnitude,
                                     arith::MulIOp::create(b, estimate, size));
  Value isShort =
      arith::CmpIOp::create(b, arith::CmpIPredicate::uge, rest, size);
  Value quotient = arith::AddIOp::create(
      b, estimate, arith::ExtUIOp::create(b, b.getI32Type(), isShort));
  return applySign(quotient,
                   getSign(arith::XOrIOp::create(b, dividend, divisor)));
}

void kiln::hoistReciprocals(Operation *kernel) {
  kernel->walk([](Operation *op) {
    auto loop = op->getParentOfType<scf::ForOp>();
    if (!isa<arith::DivSIOp, arith::RemSIOp>(op) ||
        !op->getResult(0).getType().isInteger(32) || !loop)
      return;
    Value dividend = op->getOperand(0), divisor = op->getOperand(1);
    if (matchPattern(divisor, m_Constant()) ||
        !loop.isDefinedOutsideOfLoop(divisor) ||
        loop.isDefinedOutsideOfLoop(dividend) ||
        !loop.getOps<scf::ForOp>().empty())
      return;
    TileBuilder b(op);
    Value result = divideByReciprocal(dividend, divisor, loop, b);
    if (isa<arith::RemSIOp>(op))
      result = arith::SubIOp::create(b, dividend,
                                     arith::MulIOp::create(b, result, divisor));
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
}

namespace {
/// A code generator does not know the ranges of a tile's indices.
template <typename SignedOp, typename UnsignedOp>
struct Divide : ThreadPattern<SignedOp> {
  using ThreadPattern<SignedOp>::ThreadPattern;

  LogicalResult
  matchAndRewrite(SignedOp op, SignedOp::Adaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isNatural(op.getLhs(), this->distribution) ||
        !isNatural(op.getRhs(), this->distribution))
      return failure();
    rewriter.replaceOpWithNewOp<UnsignedOp>(op, in.getLhs(), in.getRhs());
    return success();
  }
};
} // namespace

void kiln::populateDivisionPatterns(const Distribution &distribution,
                                    RewritePatternSet &patterns) {
  patterns.add<Divide<arith::DivSIOp, arith::DivUIOp>,
               Divide<arith::RemSIOp, arith::RemUIOp>>(distribution,
                                                       patterns.getContext());
}
