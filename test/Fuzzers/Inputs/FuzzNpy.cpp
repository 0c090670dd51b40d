//===- FuzzNpy.cpp - Fuzzes the reader of .npy files ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "kiln/Launch/Npy.h"

void kiln::fuzz(llvm::StringRef input) {
  for (llvm::StringRef name : {"i1", "i8", "bf16", "f16", "f32", "i64"})
    llvm::consumeError(
        parseNpy(input, llvm::cantFail(lookupDType(name))).takeError());
}
