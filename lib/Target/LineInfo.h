//===- LineInfo.h - Source lines in compiled code ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_LINEINFO_H
#define KILN_LIB_TARGET_LINEINFO_H

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"

namespace kiln {

/// Has the kernels of `module`, which is in the LLVM dialect, translated with
/// debug locations. One whose IR names no source gets none.
void addLineInfo(mlir::Operation *module, mlir::LLVM::DIEmissionKind kind);

} // namespace kiln

#endif // KILN_LIB_TARGET_LINEINFO_H
