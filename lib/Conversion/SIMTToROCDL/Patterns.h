//===- Patterns.h - The parts of the conversion for AMD ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTOROCDL_PATTERNS_H
#define KILN_LIB_CONVERSION_SIMTTOROCDL_PATTERNS_H

#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"

namespace kiln::rocdl {

void populateCommunicationPatterns(const mlir::LLVMTypeConverter &converter,
                                   mlir::RewritePatternSet &patterns,
                                   const Chip &chip);
void populateDebuggingPatterns(const mlir::LLVMTypeConverter &converter,
                               mlir::RewritePatternSet &patterns,
                               const Chip &chip);
void populateMathPatterns(const mlir::LLVMTypeConverter &converter,
                          mlir::RewritePatternSet &patterns, const Chip &chip);
void populateMatrixPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            const Chip &chip);
void populateMemoryPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            const Chip &chip);

/// ocml's symbol for a function of MathFunctions.h; empty if it has none.
std::string getOCMLSymbol(llvm::StringRef function);

/// Whether ocml, a composition or a pattern computes the function `name`.
bool hasMathFunction(llvm::StringRef name);

/// LLVM's name for `scope`.
llvm::StringRef getSyncScope(simt::Scope scope);

} // namespace kiln::rocdl

#endif // KILN_LIB_CONVERSION_SIMTTOROCDL_PATTERNS_H
