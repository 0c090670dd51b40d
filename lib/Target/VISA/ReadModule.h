//===- ReadModule.h - Reads a user's LLVM IR --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_READMODULE_H
#define KILN_LIB_TARGET_VISA_READMODULE_H

#include "Builtins.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace kiln::visa {

/// Parses and verifies text or bitcode, and gives each instruction its place in
/// the text. Null after an error in the file `loc`.
std::unique_ptr<llvm::Module> readModule(llvm::MemoryBufferRef file,
                                         llvm::LLVMContext &context,
                                         mlir::FileLineColLoc loc);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_READMODULE_H
