//===- PassGate.cpp - The code generator's passes that do not run ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PassGate.h"

using namespace llvm;

kiln::PassGate::PassGate(const Module &module) {
  constexpr uint64_t mostBlocks = 4096, mostPrepared = 1024;
  for (const Function &function : module) {
    auto skip = [&](StringRef pass) {
      skipped.insert((pass + " function (" + function.getName() + ")").str());
    };
    // In LLVM 22, straight-line strength reduction takes the distance of two
    // sign-extended offsets to be the same where one has wrapped around.
    skip("slsr");
    if (function.size() > mostBlocks)
      skip("machine-sink");
    // ptxas does the same work again.
    if (function.size() > mostPrepared && module.getTargetTriple().isNVPTX())
      skip("codegenprepare");
  }
}
