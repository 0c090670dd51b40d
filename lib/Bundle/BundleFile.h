//===- BundleFile.h - The frame of a bundle's file --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The reader and the writer have a file each, so that the runtime links only
// zstd's decoder.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_BUNDLE_BUNDLEFILE_H
#define KILN_LIB_BUNDLE_BUNDLEFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"

namespace kiln::file {

inline constexpr llvm::StringLiteral magic = "KILNBNDL";
/// From this version on, the body is a zstd frame.
inline constexpr uint32_t compressedVersion = 2;
inline constexpr uint32_t newestVersion = 2;

struct Header {
  char magic[8];
  llvm::support::ulittle32_t version;
  llvm::support::ulittle32_t manifestSize;
  llvm::support::ulittle64_t fileSize;
};

/// Ends the file, and covers all that precedes it.
using Checksum = uint64_t;

} // namespace kiln::file

#endif // KILN_LIB_BUNDLE_BUNDLEFILE_H
