//===- Printer.h - From the visa dialect to text ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_VISA_PRINTER_H
#define KILN_TARGET_VISA_PRINTER_H

#include "kiln/Dialect/VISA/IR/VISA.h"
#include "mlir/IR/BuiltinOps.h"

namespace kiln::visa {

/// Prints the kernels of `module` as a `.visaasm` file. Comments say what each
/// input is, and hold the constant data.
std::string printAssembly(mlir::ModuleOp module);

/// Prints `kernel` as a block within another, in which the variable of its n-th
/// `visa.input` is called `inputNames[n]`. The block is left at its end.
std::string printBlock(KernelOp kernel, llvm::ArrayRef<std::string> inputNames);

/// Registers `visa-print`, which writes printAssembly() to standard output.
void registerPrintPass();

} // namespace kiln::visa

#endif // KILN_TARGET_VISA_PRINTER_H
