//===- ErrorMatchers.h - Checking llvm::Error in tests ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_UNITTESTS_ERRORMATCHERS_H
#define KILN_UNITTESTS_ERRORMATCHERS_H

#include "llvm/Support/Error.h"

#include <gtest/gtest.h>

namespace kiln {

inline testing::AssertionResult succeeds(llvm::Error error) {
  if (error)
    return testing::AssertionFailure() << toString(std::move(error));
  return testing::AssertionSuccess();
}

/// Whether it is an error whose message contains `text`.
inline testing::AssertionResult failsWith(llvm::Error error,
                                          llvm::StringRef text) {
  std::string message = error ? toString(std::move(error)) : "success";
  if (llvm::StringRef(message).contains(text))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got: " << message;
}

template <typename T>
testing::AssertionResult failsWith(llvm::Expected<T> value,
                                   llvm::StringRef text) {
  return failsWith(value.takeError(), text);
}

/// The value; an error ends the test program with its message.
template <typename T>
decltype(auto) valueOf(llvm::Expected<T> value) {
  return llvm::ExitOnError("unexpected error: ")(std::move(value));
}

} // namespace kiln

#endif // KILN_UNITTESTS_ERRORMATCHERS_H
