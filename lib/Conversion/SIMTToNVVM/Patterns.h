//===- Patterns.h - The parts of the NVVM conversion ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTONVVM_PATTERNS_H
#define KILN_LIB_CONVERSION_SIMTTONVVM_PATTERNS_H

#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"

namespace kiln::nvvm {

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
