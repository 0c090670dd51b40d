//===- GenX.h - The LLVM IR of Intel's vector compiler ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_GENX_H
#define KILN_LIB_TARGET_VISA_GENX_H

#include "Builtins.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace kiln::visa {

/// Parses text or bitcode, gives its kernels the calling convention of such,
/// and replaces GenX's intrinsics by LLVM's instructions and builtins. Null
/// after an error in the file `loc`.
std::unique_ptr<llvm::Module> importGenX(llvm::MemoryBufferRef file,
                                         llvm::LLVMContext &context,
                                         mlir::FileLineColLoc loc);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_GENX_H
