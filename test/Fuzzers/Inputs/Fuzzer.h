//===- Fuzzer.h - What the fuzzers share ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TEST_FUZZERS_INPUTS_FUZZER_H
#define KILN_TEST_FUZZERS_INPUTS_FUZZER_H

#include "llvm/ADT/StringRef.h"

namespace kiln {

/// Each fuzzer defines this. It may refuse `input`, but must not crash.
void fuzz(llvm::StringRef input);

} // namespace kiln

#endif // KILN_TEST_FUZZERS_INPUTS_FUZZER_H
