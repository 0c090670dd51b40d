//===- Operands.h - Operands straight from their loads ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SPIRV_OPERANDS_H
#define KILN_TARGET_SPIRV_OPERANDS_H

namespace llvm {
class Module;
} // namespace llvm

namespace kiln::spirv {

/// Makes the integer vectors that convergent calls take of the very elements
/// that were loaded. SIMT IR moves narrow elements in words, and Intel's
/// compiler would carry out each step that takes those apart and joins them.
void forwardOperands(llvm::Module &module);

} // namespace kiln::spirv

#endif // KILN_TARGET_SPIRV_OPERANDS_H
