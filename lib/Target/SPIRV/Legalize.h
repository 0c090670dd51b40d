//===- Legalize.h - LLVM IR that becomes good SPIR-V ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_SPIRV_LEGALIZE_H
#define KILN_LIB_TARGET_SPIRV_LEGALIZE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace kiln::spirv {

/// Rewrites what LLVM's SPIR-V code generator would translate wrongly, or into
/// something that drivers reject.
void legalize(llvm::Module &module);

/// Refuses all that the code generator is not known to take, since it answers
/// anything else with a fatal error.
llvm::Error checkTranslatable(const llvm::Module &module);

} // namespace kiln::spirv

#endif // KILN_LIB_TARGET_SPIRV_LEGALIZE_H
