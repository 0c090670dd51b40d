//===- Respell.h - Upgrades the text of other releases ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Triton's text names no release, and is not read as one: each rule looks for
// one spelling that the tt dialect lacks, and leaves any other text alone.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_IMPORT_RESPELL_H
#define KILN_LIB_IMPORT_RESPELL_H

#include "SourceEditor.h"

#include "kiln/Import/Import.h"

namespace kiln {

/// On a function: `f8E4M3FNUZ` in its file is known to be that format.
inline constexpr llvm::StringLiteral kExactFormatsAttrName = "tt.exact_formats";

/// Refuses a module that has TritonGPU's attributes. Single passes can work on
/// one that has no tiles, but it holds no kernel to compile.
mlir::LogicalResult refuseTTGIRModules(const SourceEditor &editor);

/// Adds the edits that give a whole file the tt dialect's spelling.
mlir::LogicalResult respell(SourceEditor &editor, const ImportOptions &options);

/// The part of `respell` that deals with the syntax of single ops. Returns
/// whether any was spelled as only Triton 2 does.
mlir::FailureOr<bool> respellOps(SourceEditor &editor);

} // namespace kiln

#endif // KILN_LIB_IMPORT_RESPELL_H
