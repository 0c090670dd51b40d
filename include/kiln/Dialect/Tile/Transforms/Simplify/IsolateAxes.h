//===- IsolateAxes.h - Index tiles of their own for each loop ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_ISOLATEAXES_H
#define KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_ISOLATEAXES_H

#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::tile {

/// Does to `kernel` what the pass `tile-isolate-axes` does.
void isolateLoops(tt::FuncOp kernel);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_TRANSFORMS_SIMPLIFY_ISOLATEAXES_H
