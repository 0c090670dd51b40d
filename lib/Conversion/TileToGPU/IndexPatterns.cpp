//===- IndexPatterns.cpp - Comparisons with one index ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

namespace {
/// Picks one index out of a thread's by the distance from its first, so that
/// the others need not be computed.
struct CompareDistance : OpConversionPattern<arith::CmpIOp> {
  CompareDistance(const Distribution &distribution, MLIRContext *context)
      : OpConversionPattern(distribution, context, /*benefit=*/2),
        distribution(distribution) {}

  LogicalResult
  matchAndRewrite(arith::CmpIOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    using enum arith::CmpIPredicate;
    if (!llvm::is_contained({eq, ne}, op.getPredicate()) ||
        !op.getRhs().getDefiningOp<tt::SplatOp>() ||
        !getElementTypeOrSelf(op.getLhs()).isInteger(32))
      return failure();
    ThreadBuilder b(op.getLoc(), rewriter, distribution);
    const IndexForm &form = distribution.analysis.getForm(op.getLhs());
    Layout layout = b.getLayout(op);
    IndexBits own = layout.span(Level::Register);
    auto getStep = [&](IndexBits bit) {
      return form.getStep(bit).getConstant();
    };
    if (!own || ((form.irregular | form.seams) & own) ||
        !llvm::all_of(eachBit(own), getStep))
      return failure();
    Value wanted = b.unpack(op.getRhs(), in.getRhs())[0];
    Value distance =
        arith::SubIOp::create(b, wanted, b.unpack(op.getLhs(), in.getLhs())[0]);
    Fragment result = Fragment::build(layout, [&](IndexBits index) {
      uint32_t offset = 0;
      for (IndexBits bit : eachBit(index))
        offset += getStep(bit).value_or(0);
      return arith::CmpIOp::create(b, op.getPredicate(), distance,
                                   b.i32(static_cast<int32_t>(offset)));
    });
    rewriter.replaceOp(op, b.pack(op, result));
    return success();
  }

  const Distribution &distribution;
};
} // namespace

void kiln::populateIndexPatterns(const Distribution &distribution,
                                 RewritePatternSet &patterns) {
  patterns.add<CompareDistance>(distribution, patterns.getContext());
}
