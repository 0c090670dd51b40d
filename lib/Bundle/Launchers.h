//===- Launchers.h - A header's launch functions ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_BUNDLE_LAUNCHERS_H
#define KILN_LIB_BUNDLE_LAUNCHERS_H

#include "kiln/Bundle/Bundle.h"

namespace kiln {

/// The runs of letters and digits in `text`, joined by single underscores: C++
/// reserves double ones.
std::string keepWords(llvm::StringRef text);

/// C functions for each family of `bundle`, which take a `<prefix>_module`.
std::string getLaunchers(const Bundle &bundle, llvm::StringRef prefix);

} // namespace kiln

#endif // KILN_LIB_BUNDLE_LAUNCHERS_H
