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

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PassManager.h"

namespace kiln {

/// Does the work of `loop-rotate` in a function with very many loops. That pass
/// would update the dominators of all that follows each one.
struct RotateManyLoopsPass : llvm::PassInfoMixin<RotateManyLoopsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

/// Keeps the code generator's strength reduction from the functions with the
/// most index arithmetic, and the passes that sink instructions from those with
/// the most blocks.
class SlowPassGate : public llvm::OptPassGate {
public:
  explicit SlowPassGate(const llvm::Module &module);

  bool isEnabled() const override { return !skipped.empty(); }

  bool shouldRunPass(llvm::StringRef pass,
                     llvm::StringRef unit) const override {
    return !skipped.contains((pass + " " + unit).str());
  }

private:
  /// Passes and functions, as the pass manager describes them.
  llvm::StringSet<> skipped;
};

} // namespace kiln

#endif // KILN_LIB_TARGET_LLVM_HUGEFUNCTIONS_H
