//===- PassGate.h - The code generator's passes that do not run -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_LLVM_PASSGATE_H
#define KILN_LIB_TARGET_LLVM_PASSGATE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"

namespace kiln {

/// Skips the passes that give wrong code, and those that would take too long on
/// a function of very many blocks.
class PassGate : public llvm::OptPassGate {
public:
  explicit PassGate(const llvm::Module &module);

  bool isEnabled() const override { return true; }

  bool shouldRunPass(llvm::StringRef pass,
                     llvm::StringRef unit) const override {
    return !skipped.contains((pass + " " + unit).str());
  }

private:
  /// Passes and functions, as the pass manager describes them.
  llvm::StringSet<> skipped;
};

} // namespace kiln

#endif // KILN_LIB_TARGET_LLVM_PASSGATE_H
