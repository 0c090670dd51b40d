//===- DirectLoad.h - Filling a shared tile directly ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_DIRECTLOAD_H
#define KILN_LIB_CONVERSION_TILETOGPU_DIRECTLOAD_H

#include "ThreadBuilder.h"

namespace kiln {

/// Builds a thread's share of `op`, for which isDirectLoad() holds.
void loadDirectly(tile::AsyncLoadOp op, mlir::Value destination,
                  ThreadBuilder &b);

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_DIRECTLOAD_H
