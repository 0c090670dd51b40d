//===- Files.h - Whole files in and out -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_FILES_H
#define KILN_BUNDLE_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>

namespace kiln {

/// The contents of `path`, or an error that names it.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// The path of the file that `referrer` calls `path`: relative paths start from
/// the directory of `referrer`.
std::string resolveBeside(llvm::StringRef referrer, llvm::StringRef path);

struct OutputFile {
  std::string path;
  /// Written one after another.
  llvm::SmallVector<llvm::StringRef, 2> pieces;
};

/// Writes every file under a temporary name and then renames them all, so that
/// a failed write leaves no partial output and existing files stay whole. The
/// path `-` is standard output.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files);

inline llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents) {
  return writeFiles(OutputFile{path.str(), {contents}});
}

} // namespace kiln

#endif // KILN_BUNDLE_FILES_H
