//===- JSON.h - Reading JSON that users wrote -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_JSON_H
#define KILN_BUNDLE_JSON_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

namespace kiln {

/// `llvm::json::parse`, but it skips a byte-order mark and limits nesting.
llvm::Expected<llvm::json::Value> parseJSON(llvm::StringRef text);

/// Refuses an object with a key that is not in `known`.
llvm::Error checkKeys(const llvm::json::Object &object,
                      llvm::ArrayRef<llvm::StringRef> known);

} // namespace kiln

#endif // KILN_BUNDLE_JSON_H
