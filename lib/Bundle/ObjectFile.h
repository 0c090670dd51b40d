//===- ObjectFile.h - Bytes as an ELF object --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_BUNDLE_OBJECTFILE_H
#define KILN_LIB_BUNDLE_OBJECTFILE_H

#include "llvm/Support/Error.h"

namespace kiln {

/// An object for this machine that defines the constant array `symbol`, and its
/// size as the 64-bit `<symbol>_size`.
llvm::Expected<std::string> getObjectFile(llvm::StringRef symbol,
                                          llvm::StringRef bytes);

} // namespace kiln

#endif // KILN_LIB_BUNDLE_OBJECTFILE_H
