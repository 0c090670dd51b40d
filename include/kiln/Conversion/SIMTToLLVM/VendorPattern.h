//===- VendorPattern.h - The base of a vendor's patterns --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H
#define KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/SIMTToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

namespace kiln {

template <typename OpTy>
struct VendorPattern : mlir::ConvertOpToLLVMPattern<OpTy> {
  using Base = VendorPattern;

  VendorPattern(const mlir::LLVMTypeConverter &converter, const Chip &chip)
      : mlir::ConvertOpToLLVMPattern<OpTy>(converter, vendorPatternBenefit),
        chip(chip) {}

  const Chip &chip;
};

/// Takes what `simt-legalize` leaves: an i32 shuffle whose second result is
/// unused.
struct ShufflePattern : VendorPattern<mlir::gpu::ShuffleOp> {
  using VendorPattern::VendorPattern;

  virtual mlir::Value shuffle(mlir::ImplicitLocOpBuilder &b,
                              mlir::gpu::ShuffleOp op,
                              OpAdaptor adaptor) const = 0;

  mlir::LogicalResult
  matchAndRewrite(mlir::gpu::ShuffleOp op, OpAdaptor adaptor,
                  mlir::ConversionPatternRewriter &rewriter) const final {
    if (!op.getValue().getType().isInteger(32) || !op.getValid().use_empty())
      return mlir::failure();
    mlir::ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, {shuffle(b, op, adaptor),
                            mlir::LLVM::PoisonOp::create(b, b.getI1Type())});
    return mlir::success();
  }
};

} // namespace kiln

#endif // KILN_CONVERSION_SIMTTOLLVM_VENDORPATTERN_H
