//===- RolledLoops.h - Loops that ptxas must not unroll ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_NVPTX_ROLLEDLOOPS_H
#define KILN_LIB_TARGET_NVPTX_ROLLEDLOOPS_H

#include "llvm/IR/Function.h"

namespace kiln::nvptx {

/// Forbids ptxas to unroll the loops that it would get wrong.
void keepLoopsRolled(llvm::Function &function);

} // namespace kiln::nvptx

#endif // KILN_LIB_TARGET_NVPTX_ROLLEDLOOPS_H
