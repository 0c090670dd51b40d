//===- LoadsInFlight.h - Bound the masked loads in flight -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_AMDGPU_LOADSINFLIGHT_H
#define KILN_LIB_TARGET_AMDGPU_LOADSINFLIGHT_H

#include "llvm/IR/Function.h"

namespace kiln::amdgpu {

/// LLVM gives each masked load a branch, and sinks all the arithmetic between
/// the loads to the block that uses its result. A sum of hundreds of loads
/// would keep them all live, spill them, and take the register allocator
/// quadratic time. This pins the partial sums in place whenever the loads would
/// fill a good part of the registers. It must run before the optimiser.
void limitLoadsInFlight(llvm::Function &function);

} // namespace kiln::amdgpu

#endif // KILN_LIB_TARGET_AMDGPU_LOADSINFLIGHT_H
