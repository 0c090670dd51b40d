//===- Zebin.h - From vISA to a loadable binary -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_ZEBIN_H
#define KILN_LIB_TARGET_VISA_ZEBIN_H

#include "kiln/Dialect/VISA/IR/VISA.h"
#include "mlir/IR/BuiltinOps.h"

namespace kiln::visa {

/// An OpenCL C program whose kernels have those of `module` as their inline
/// assembly. From it, Intel's compiler adds what a driver needs: the loading of
/// arguments, scratch space, and the description of both.
std::string printWrapper(mlir::ModuleOp module);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_ZEBIN_H
