//===- ExternalTool.h - Runs a vendor's program -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_LLVM_EXTERNALTOOL_H
#define KILN_TARGET_LLVM_EXTERNALTOOL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kiln {

/// `given`, which must exist, or if that is empty the first of `places` that
/// does. The error for the latter has `advice`, and lists the places.
llvm::Expected<std::string> findFile(llvm::StringRef name,
                                     llvm::StringRef given,
                                     llvm::ArrayRef<std::string> places,
                                     const llvm::Twine &advice);

struct ToolOutput {
  std::string bytes;
  /// What the program printed.
  std::string log;
};

/// Runs `program arguments... INPUT outputFlag OUTPUT` on temporary files,
/// without a shell. With an empty `outputFlag`, the result is the program's
/// standard output. An error holds what the program printed.
llvm::Expected<ToolOutput>
runExternalTool(llvm::StringRef program,
                llvm::ArrayRef<llvm::StringRef> arguments,
                llvm::StringRef input, llvm::StringRef inputExtension,
                llvm::StringRef outputFlag = "-o");

} // namespace kiln

#endif // KILN_TARGET_LLVM_EXTERNALTOOL_H
