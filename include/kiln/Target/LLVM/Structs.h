//===- Structs.h - Structs as their members ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_LLVM_STRUCTS_H
#define KILN_TARGET_LLVM_STRUCTS_H

namespace llvm {
class Function;
} // namespace llvm

namespace kiln {

/// Replaces the structs that phis and selects pass on by their members, unless
/// one is also used whole. A loop that carries a memref leaves such a struct.
/// vISA has no structs, and LLVM's SPIR-V back end gives the phi a wrong type.
void splitStructs(llvm::Function &kernel);

} // namespace kiln

#endif // KILN_TARGET_LLVM_STRUCTS_H
