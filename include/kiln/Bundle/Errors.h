//===- Errors.h - Making errors and giving them a place ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_ERRORS_H
#define KILN_BUNDLE_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln {

/// An error whose message is `llvm::formatv(format, values...)`.
template <typename... Values>
llvm::Error makeError(const char *format, const Values &...values) {
  return llvm::createStringError(llvm::formatv(format, values...).str());
}

/// Puts "`place`: " before the message. Success stays success.
inline llvm::Error addPlace(const llvm::Twine &place, llvm::Error error) {
  if (!error)
    return error;
  return llvm::createStringError(place + ": " + toString(std::move(error)));
}

template <typename T>
llvm::Expected<T> addPlace(const llvm::Twine &place, llvm::Expected<T> value) {
  if (!value)
    return addPlace(place, value.takeError());
  return value;
}

} // namespace kiln

#endif // KILN_BUNDLE_ERRORS_H
