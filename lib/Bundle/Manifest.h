//===- Manifest.h - A bundle's description in JSON --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_BUNDLE_MANIFEST_H
#define KILN_LIB_BUNDLE_MANIFEST_H

#include "kiln/Bundle/Bundle.h"
#include "llvm/Support/JSON.h"

namespace kiln {

/// Describes everything but the binaries' bytes.
llvm::json::Value toManifest(const Bundle &bundle);
llvm::json::Value toManifest(const Kernel &kernel);

/// `payload` holds the binaries' bytes, one after another.
llvm::Expected<Bundle> fromManifest(const llvm::json::Value &manifest,
                                    llvm::StringRef payload);

} // namespace kiln

#endif // KILN_LIB_BUNDLE_MANIFEST_H
