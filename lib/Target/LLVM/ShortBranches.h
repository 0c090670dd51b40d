//===- ShortBranches.h - Library functions without divergence ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_LLVM_SHORTBRANCHES_H
#define KILN_LIB_TARGET_LLVM_SHORTBRANCHES_H

#include "llvm/IR/PassManager.h"

namespace kiln {

/// Where a library function chooses between two short formulas, as `tanhf`
/// does, computes both. A subgroup's lanes take both ways anyway, and without
/// the branch a thread's elements overlap.
struct FlattenShortBranchesPass
    : llvm::PassInfoMixin<FlattenShortBranchesPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &);
};

} // namespace kiln

#endif // KILN_LIB_TARGET_LLVM_SHORTBRANCHES_H
