//===- Lines.h - Source lines in SPIR-V -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_SPIRV_LINES_H
#define KILN_LIB_TARGET_SPIRV_LINES_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace llvm {
class AsmPrinter;
} // namespace llvm

namespace kiln::spirv {

/// Turns debug locations into `OpLine`, which LLVM 22's back end never writes.
class LineTable {
public:
  /// Has `printer` write a draft of the line before each instruction.
  void watch(llvm::AsmPrinter &printer);

  /// Names the files in what the printer wrote, and drops the needless lines.
  std::string complete(llvm::StringRef draft) const;

private:
  llvm::SetVector<llvm::StringRef> files;
};

} // namespace kiln::spirv

#endif // KILN_LIB_TARGET_SPIRV_LINES_H
