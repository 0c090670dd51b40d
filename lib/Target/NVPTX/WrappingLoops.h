//===- WrappingLoops.h - Loops that ptxas must not unroll -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_NVPTX_WRAPPINGLOOPS_H
#define KILN_LIB_TARGET_NVPTX_WRAPPINGLOOPS_H

#include "llvm/IR/Function.h"

namespace kiln::nvptx {

/// ptxas unrolls a loop as if its counter could not overflow. This forbids that
/// where the counter may jump the bound, wrap around, and then reach it.
void keepWrappingLoopsRolled(llvm::Function &function);

} // namespace kiln::nvptx

#endif // KILN_LIB_TARGET_NVPTX_WRAPPINGLOOPS_H
