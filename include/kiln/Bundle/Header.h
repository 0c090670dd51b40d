//===- Header.h - A bundle as part of a C program ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_HEADER_H
#define KILN_BUNDLE_HEADER_H

#include "kiln/Bundle/Bundle.h"

namespace kiln {

/// A bundle, without what only tuning and front ends read, and a typed C
/// function that launches each of its families through kiln-c/Runtime.h. Of the
/// bundle's strings, only letters and digits reach the code.
class Embedding {
public:
  /// Identifiers start with `prefix`, made valid.
  Embedding(Bundle bundle, llvm::StringRef prefix);

  /// A header that holds the bundle too.
  std::string getHeader() const;

  /// A header that changes only if a function's type or choices do. It links
  /// with either of the two below, and with no other bundle's.
  std::string getDeclarations() const;
  /// The bundle as a file of C, which is C++ too.
  std::string getSource() const;
  /// The bundle as an ELF object for the machine that Kiln runs on.
  llvm::Expected<std::string> getObject() const;

private:
  std::string getSymbol() const;
  std::string getBytes() const;

  Bundle bundle;
  std::string prefix;
  std::string launchers;
};

} // namespace kiln

#endif // KILN_BUNDLE_HEADER_H
