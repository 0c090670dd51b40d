//===- PointerTables.h - Arrays whose addresses are loaded ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_POINTERTABLES_H
#define KILN_LIB_PLANNER_POINTERTABLES_H

#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::planner {

/// No launch can tell whether the addresses and strides that `kernel` loads are
/// aligned. Adds a copy of the code that follows them, for when they are.
void assumeAlignedTables(tt::FuncOp kernel);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_POINTERTABLES_H
