//===- Bytecode.h - MLIR's bytecode, as text --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_BYTECODE_H
#define KILN_LIB_IMPORT_BYTECODE_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace kiln {

/// The generic form of the IR in `file`, with its locations. Null after an
/// error.
std::unique_ptr<llvm::MemoryBuffer> disassemble(llvm::MemoryBufferRef file,
                                                mlir::MLIRContext *context);

} // namespace kiln

#endif // KILN_LIB_IMPORT_BYTECODE_H
