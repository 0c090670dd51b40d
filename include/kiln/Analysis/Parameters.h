//===- Parameters.h - A kernel's arguments in launch plans ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_PARAMETERS_H
#define KILN_ANALYSIS_PARAMETERS_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln {

/// What the launch plan calls an argument of a kernel.
Expr getParameter(mlir::BlockArgument argument);

} // namespace kiln

#endif // KILN_ANALYSIS_PARAMETERS_H
