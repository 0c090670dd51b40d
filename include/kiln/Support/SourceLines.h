//===- SourceLines.h - The source that IR was made from ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op has two places: one in the input, which is Kiln's IR file, and often
// one in the source, such as the Python that Triton traced. Diagnostics name
// the first. Compiled code may name only the second, or its bytes would depend
// on where the input lies.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_SUPPORT_SOURCELINES_H
#define KILN_SUPPORT_SOURCELINES_H

#include "mlir/IR/Location.h"

#include <string>

namespace kiln {

/// Marks `place` as one in the input, which the functions below pass over.
mlir::Location markAsInput(mlir::Location place);

/// The line of the source that `loc` stands for; null if it has none.
mlir::FileLineColLoc findSourceLine(mlir::Location loc);

/// The same, but for code that was inlined from another file, the line of the
/// call: a library's lines would tell the user little.
mlir::FileLineColLoc findKernelLine(mlir::Location loc);

/// Where a remark on `loc` belongs: at that line, or else at the input's.
mlir::Location getRemarkLoc(mlir::Location loc);

/// ` (FILE:LINE)`, to end a message about `loc`; empty if it has no source.
std::string citeSourceLine(mlir::Location loc);

/// The place that compiled code may name: the source's line, or else the
/// input's, in a file called `<input>`.
mlir::FileLineColLoc getPortableLine(mlir::Location loc);

} // namespace kiln

#endif // KILN_SUPPORT_SOURCELINES_H
