//===- Patterns.h - The parts of the NVVM conversion ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTONVVM_PATTERNS_H
#define KILN_LIB_CONVERSION_SIMTTONVVM_PATTERNS_H

#include "PTXStatement.h"
#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"
#include "kiln/Dialect/NVGPU/IR/NVGPU.h"

namespace kiln::nvvm {

/// Writes `op` as PTX, and returns its result if it has one.
template <typename Op>
using StatementWriter = mlir::Value(Op op, typename Op::Adaptor adaptor,
                                    PTXStatement &ptx);

template <typename Op>
struct StatementPattern : VendorPattern<Op> {
  StatementPattern(const mlir::LLVMTypeConverter &converter, const Chip &chip,
                   StatementWriter<Op> *write)
      : VendorPattern<Op>(converter, chip), write(write) {}

  mlir::LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  mlir::ConversionPatternRewriter &rewriter) const override {
    mlir::ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    PTXStatement ptx(b);
    if (mlir::Value result = write(op, adaptor, ptx))
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return mlir::success();
  }

  StatementWriter<Op> *write;
};

/// Adds a pattern for the op that each of the functions takes.
template <typename... Ops>
void addStatements(const mlir::LLVMTypeConverter &converter,
                   mlir::RewritePatternSet &patterns, const Chip &chip,
                   StatementWriter<Ops> *...writers) {
  (patterns.add<StatementPattern<Ops>>(converter, chip, writers), ...);
}

StatementWriter<nvgpu::TMALoadTiledOp> loadTiled;

void populateBoxPatterns(const mlir::LLVMTypeConverter &converter,
                         mlir::RewritePatternSet &patterns, const Chip &chip);
void populateTensorMemoryPatterns(const mlir::LLVMTypeConverter &converter,
                                  mlir::RewritePatternSet &patterns,
                                  const Chip &chip);
void populateCommunicationPatterns(const mlir::LLVMTypeConverter &converter,
                                   mlir::RewritePatternSet &patterns,
                                   const Chip &chip);
void populateDebuggingPatterns(const mlir::LLVMTypeConverter &converter,
                               mlir::RewritePatternSet &patterns,
                               const Chip &chip);
void populateMatrixPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            const Chip &chip);
void populateArithmeticPatterns(const mlir::LLVMTypeConverter &converter,
                                mlir::RewritePatternSet &patterns,
                                const Chip &chip);
void populateInlineAsmPatterns(const mlir::LLVMTypeConverter &converter,
                               mlir::RewritePatternSet &patterns,
                               const Chip &chip);
void populateMemoryPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            const Chip &chip);

/// Reports the mistakes in a statement that LLVM would not survive.
mlir::LogicalResult checkInlineAsm(simt::InlineAsmOp op);

} // namespace kiln::nvvm

#endif // KILN_LIB_CONVERSION_SIMTTONVVM_PATTERNS_H
