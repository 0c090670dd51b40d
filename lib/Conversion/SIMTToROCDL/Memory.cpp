//===- Memory.cpp - Predicated loads --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/Unpredicate.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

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

/// The instruction takes the first lane's destination, in a scalar register. A
/// lane that is masked off reads a constant of zeros.
struct DirectCopyLowering : VendorPattern<simt::CopyAsyncOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::CopyAsyncOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getDirect())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value source = adaptor.getSource();
    if (op.getPredicate())
      source = selectOrZeros(b, adaptor.getPredicate(), source);
    Value zero = createLLVMInt(b, 32, 0);
    callIntrinsic(b, "amdgcn.load.to.lds", nullptr,
                  {source, readFirstLane(b, adaptor.getDestination()),
                   createLLVMInt(b, 32, op.getBytes()), /*offset*/ zero,
                   /*cachePolicy*/ zero});
    rewriter.eraseOp(op);
    return success();
  }

private:
  /// Addresses that are a constant apart share one read.
  static Value readFirstLane(ImplicitLocOpBuilder &b, Value pointer) {
    auto step = pointer.getDefiningOp<LLVM::GEPOp>();
    if (!step || !llvm::all_of(step.getDynamicIndices(), [](Value index) {
          return matchPattern(index, m_Constant());
        }))
      return callIntrinsic(b, "amdgcn.readfirstlane", pointer.getType(),
                           pointer);
    IRMapping first;
    first.map(step.getBase(), readFirstLane(b, step.getBase()));
    return b.clone(*step, first)->getResult(0);
  }
};

/// Direct loads count with all others from global memory, and not in groups, so
/// this waits for all of them.
struct AwaitCopiesLowering : VendorPattern<simt::AwaitCopiesOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::AwaitCopiesOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // `vmcnt(0)`, with the fields of the other two counters at their largest.
    constexpr int64_t noLoadsLeft = 0x0F70;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callIntrinsic(b, "amdgcn.s.waitcnt", nullptr,
                  createLLVMInt(b, 32, noLoadsLeft));
    // LLVM does not take the wait for an access to memory.
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "wavefront");
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void rocdl::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns,
                                   const Chip &chip) {
  patterns.add<PredicatedLoadLowering>(converter, chip);
  if (chip.directLoad.bytes)
    patterns.add<DirectCopyLowering, AwaitCopiesLowering>(converter, chip);
}
