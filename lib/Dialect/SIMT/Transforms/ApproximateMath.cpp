//===- ApproximateMath.cpp - Math by special functions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <numbers>

namespace kiln::simt {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

static bool isCoarserThanF32(Type type) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  return APFloat::semanticsMinExponent(element.getFloatSemantics()) > -100;
}

/// Whether the uses of `value` could tell a subnormal f32 from zero.
static bool showsSubnormals(Value value) {
  auto hides = [&](Operation *user) {
    if (isa<arith::TruncFOp>(user))
      return isCoarserThanF32(user->getResult(0).getType());
    APFloat addend(0.0F);
    return matchPattern(user, m_Op<arith::AddFOp>(matchers::m_Any(),
                                                  m_ConstantFloat(&addend))) &&
           ilogb(addend) > -100;
  };
  return !isCoarserThanF32(value.getType()) &&
         !llvm::all_of(value.getUsers(), hides);
}

/// For `exp(...) + c` with a `c` of at least one, gives that sum.
static arith::AddFOp matchAtLeastOne(Value value) {
  auto sum = value.getDefiningOp<arith::AddFOp>();
  auto power = sum ? sum.getLhs().getDefiningOp<ApproximateOp>() : nullptr;
  APFloat addend(0.0F);
  return power && power.getFunction() == SpecialFunction::Exp2 &&
                 matchPattern(sum.getRhs(), m_ConstantFloat(&addend)) &&
                 addend.convertToFloat() >= 1
             ? sum
             : nullptr;
}

/// Both operands are scaled if the reciprocal would not be a normal number.
/// Divisions by one value then share all but two multiplications.
///   x / y   becomes   (x * s) * rcp(y * s)
static Value divide(ImplicitLocOpBuilder &b, Value x, Value y) {
  Type type = x.getType();
  if (APFloat divisor(0.0F); matchPattern(y, m_ConstantFloat(&divisor)))
    if (float inverse = 1 / divisor.convertToFloat(); std::isnormal(inverse))
      return arith::MulFOp::create(b, x, createFloat(b, type, inverse));

  // In a sigmoid, scaling by a quarter is exact whether it is needed or not.
  arith::AddFOp sum = matchAtLeastOne(y);
  if (sum && matchPattern(x, m_OneFloat())) {
    Value quarter = createFloat(b, type, 0x1p-2F);
    Value scaled = math::FmaOp::create(
        b, sum.getLhs(), quarter,
        b.createOrFold<arith::MulFOp>(sum.getRhs(), quarter));
    return arith::MulFOp::create(
        b, ApproximateOp::create(b, SpecialFunction::Rcp, /*ftz=*/true, scaled),
        quarter);
  }

  Value size = math::AbsFOp::create(b, y), scale = createFloat(b, type, 1);
  auto scaleIf = [&](arith::CmpFPredicate compare, float limit, float factor) {
    Value isBeyond =
        arith::CmpFOp::create(b, compare, size, createFloat(b, type, limit));
    scale = arith::SelectOp::create(b, isBeyond, createFloat(b, type, factor),
                                    scale);
  };
  scaleIf(arith::CmpFPredicate::OGT, 0x1p126F, 0x1p-2F);
  if (!sum)
    scaleIf(arith::CmpFPredicate::OLT, 0x1p-126F, 0x1p24F);
  Value reciprocal =
      ApproximateOp::create(b, SpecialFunction::Rcp, /*ftz=*/true,
                            arith::MulFOp::create(b, y, scale));
  return arith::MulFOp::create(b, arith::MulFOp::create(b, x, scale),
                               reciprocal);
}

/// The SFU flushes a subnormal operand to zero, so that is scaled first.
static Value takeRoot(ImplicitLocOpBuilder &b, SpecialFunction root, Value x) {
  Type type = x.getType();
  Value isSubnormal = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT,
                                            math::AbsFOp::create(b, x),
                                            createFloat(b, type, 0x1p-126F));
  auto scale = [&](Value value, float factor) {
    return arith::MulFOp::create(
        b, value,
        arith::SelectOp::create(b, isSubnormal, createFloat(b, type, factor),
                                createFloat(b, type, 1)));
  };
  return scale(ApproximateOp::create(b, root, /*ftz=*/true, scale(x, 0x1p24F)),
               root == SpecialFunction::Sqrt ? 0x1p-12F : 0x1p12F);
}

/// Computes `op` on `operands` of f32.
static Value approximate(ImplicitLocOpBuilder &b, Operation *op,
                         ValueRange operands, bool ftz) {
  Value x = operands.front();
  if (isa<arith::DivFOp>(op))
    return divide(b, x, operands.back());
  if (isa<math::ExpOp>(op)) {
    // No exponential tells the zeros apart.
    auto negation = x.getDefiningOp<arith::SubFOp>();
    if (negation && matchPattern(negation.getLhs(), m_AnyZeroFloat()))
      x = arith::NegFOp::create(b, negation.getRhs());
    bool mayFlush = !showsSubnormals(op->getResult(0)) ||
                    bitEnumContainsAll(cast<math::ExpOp>(op).getFastmath(),
                                       arith::FastMathFlags::afn);
    Value log2e = createFloat(b, x.getType(), std::numbers::log2e_v<float>);
    return ApproximateOp::create(b, SpecialFunction::Exp2,
                                 /*ftz=*/mayFlush,
                                 arith::MulFOp::create(b, x, log2e));
  }
  SpecialFunction function = isa<math::Exp2Op>(op)   ? SpecialFunction::Exp2
                             : isa<math::SqrtOp>(op) ? SpecialFunction::Sqrt
                                                     : SpecialFunction::Rsqrt;
  if (!ftz && function != SpecialFunction::Exp2)
    return takeRoot(b, function, x);
  return ApproximateOp::create(b, function, ftz, x);
}

static void replace(Operation *op, bool ftz) {
  Type type = op->getResult(0).getType();
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  auto vector = dyn_cast<VectorType>(type);
  if (width > 32 || (vector && vector.getRank() == 0))
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Type single = withElementType(type, b.getF32Type());
  SmallVector<Value> operands = op->getOperands();
  if (type != single)
    for (Value &operand : operands)
      operand = b.createOrFold<arith::ExtFOp>(single, operand);
  Value result = approximate(b, op, operands, ftz);
  if (type != single)
    result = arith::TruncFOp::create(b, type, result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

namespace {
struct ApproximateMath : simt::impl::ApproximateMathPassBase<ApproximateMath> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *chip = requireChip(getOperation());
    if (!chip)
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      if (isa<math::ExpOp, math::Exp2Op, math::SqrtOp, math::RsqrtOp>(op) ||
          (isa<arith::DivFOp>(op) && !chip->roundsDivision))
        replace(op, ftz);
    });
  }
};
} // namespace
