//===- Header.h - A bundle as a C header ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_HEADER_H
#define KILN_BUNDLE_HEADER_H

#include "kiln/Bundle/Bundle.h"

namespace kiln {

/// A C header that holds `bundle`, with a typed function that launches each
/// kernel through kiln-c/Runtime.h. Its identifiers start with `prefix`, made
/// valid. Of the bundle's strings, only letters and digits reach its code.
std::string getHeader(const Bundle &bundle, llvm::StringRef prefix);

} // namespace kiln

#endif // KILN_BUNDLE_HEADER_H
