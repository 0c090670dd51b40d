//===- Memory.cpp - Predicated loads --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"

using namespace mlir;
using namespace kiln;

namespace {
/// Given a branch around a load, LLVM's optimiser moves the first use of the
/// value into it, and then each load waits for the one before it. A masked load
/// with one predicate for all its words becomes that branch only afterwards.
struct PredicatedLoadLowering : VendorPattern<simt::LoadOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::LoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getPredicate() || op.getIsVolatile() ||
        op.getCache() == simt::CacheHint::CV)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    unsigned bits = simt::getBitWidth(op.getType());
    unsigned count = llvm::divideCeil(bits, 32);
    auto type = VectorType::get(count, b.getIntegerType(bits / count));

    Value unset =
        LLVM::PoisonOp::create(b, VectorType::get(count, b.getI1Type()));
    Value first = LLVM::InsertElementOp::create(
        b, unset, adaptor.getPredicate(), createLLVMInt(b, 32, 0));
    Value mask = LLVM::ShuffleVectorOp::create(b, first, unset,
                                               SmallVector<int32_t>(count, 0));
    Value other = LLVM::BitcastOp::create(b, type, adaptor.getOther());
    Value words = LLVM::MaskedLoadOp::create(
        b, type, adaptor.getPtr(), mask, other, /*alignment=*/bits / 8,
        /*nontemporal=*/op.getCache() == simt::CacheHint::CS);
    rewriter.replaceOpWithNewOp<LLVM::BitcastOp>(
        op, adaptor.getOther().getType(), words);
    return success();
  }
};
} // namespace

void rocdl::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns,
                                   const Chip &chip) {
  patterns.add<PredicatedLoadLowering>(converter, chip);
}
