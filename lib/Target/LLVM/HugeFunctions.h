//===- HugeFunctions.h - Linear time for huge kernels -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The time of a few of LLVM's passes grows with the square of a function. These
// step in for functions far larger than those that people write.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_LLVM_HUGEFUNCTIONS_H
#define KILN_LIB_TARGET_LLVM_HUGEFUNCTIONS_H

#include "llvm/IR/PassManager.h"

namespace kiln {

/// Does the work of `loop-rotate` in a function with very many loops. That pass
/// would update the dominators of all that follows each one.
struct RotateManyLoopsPass : llvm::PassInfoMixin<RotateManyLoopsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kiln

#endif // KILN_LIB_TARGET_LLVM_HUGEFUNCTIONS_H
