//===- Fuzzer.cpp - What libFuzzer and the sanitizers call ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  kiln::fuzz({data, size});
  return 0;
}

/// LLVM's libraries are not instrumented, and so do not unpoison what they
/// allocate from an arena or add to a container.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0:"
         "allocator_may_return_null=1:max_allocation_size_mb=64";
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
