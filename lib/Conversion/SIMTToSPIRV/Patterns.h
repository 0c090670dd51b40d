//===- Patterns.h - The parts of the SPIR-V conversion ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTOSPIRV_PATTERNS_H
#define KILN_LIB_CONVERSION_SIMTTOSPIRV_PATTERNS_H

#include "kiln/Conversion/SIMTToLLVM/VendorPattern.h"

namespace kiln::spirv {

/// Brings types, parameters, shared memory and assertions into the forms that
/// an OpenCL kernel can have.
mlir::LogicalResult prepareKernels(mlir::gpu::GPUModuleOp module,
                                   bool keepPredicates);

/// A thread whose assertion fails prints that, and traps. The kernel gains the
/// parameter that lowerTraps() needs.
void expandAssertions(mlir::gpu::GPUFuncOp kernel);

enum class Signedness : uint8_t { Signed, Unsigned };

/// The symbol of OpenCL's function `name`, which is overloaded as in C++.
std::string mangleBuiltin(llvm::StringRef name, mlir::TypeRange parameters,
                          Signedness signedness);

mlir::Value callBuiltin(mlir::ImplicitLocOpBuilder &b, llvm::StringRef name,
                        mlir::Type resultType, mlir::ValueRange args,
                        Signedness signedness = Signedness::Signed);

/// The symbol of OpenCL's counterpart to a function of MathFunctions.h; empty
/// if it has none.
std::string getMathBuiltin(mlir::MLIRContext *context,
                           llvm::StringRef function);

/// Whether populateMathPatterns() has a formula for `function`.
bool hasMathFormula(llvm::StringRef function);

/// The narrower float that `value` widens, or null.
mlir::Value getUnwidened(mlir::Value value);

void populateCommunicationPatterns(const mlir::LLVMTypeConverter &converter,
                                   mlir::RewritePatternSet &patterns,
                                   const Chip &chip);
void populateDebuggingPatterns(const mlir::LLVMTypeConverter &converter,
                               mlir::RewritePatternSet &patterns,
                               const Chip &chip);
void populateMatrixPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns,
                            const Chip &chip);
void populateMathPatterns(const mlir::LLVMTypeConverter &converter,
                          mlir::RewritePatternSet &patterns, const Chip &chip);

} // namespace kiln::spirv

#endif // KILN_LIB_CONVERSION_SIMTTOSPIRV_PATTERNS_H
