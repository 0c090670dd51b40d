//===- Passes.h - The passes that make plans --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PLANNER_PASSES_H
#define KILN_PLANNER_PASSES_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Pass/Pass.h"

namespace kiln::planner {

#define GEN_PASS_DECL
#include "kiln/Planner/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Planner/Passes.h.inc"

} // namespace kiln::planner

#endif // KILN_PLANNER_PASSES_H
