//===- PipelineOrder.h - Cursors that need no count of their own -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_PIPELINEORDER_H
#define KILN_LIB_CONVERSION_TILETOGPU_PIPELINEORDER_H

#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {

/// Whether each stage of `pipeline` is released in the block that waits for it,
/// before the next one is waited for.
bool releasesAtOnce(tile::PipelineOp pipeline);

/// Those who wait for full stages, and those who wait for empty ones.
enum class Side : uint8_t { Consumers, Producers };

/// The first pipeline in which that `side` is always at the same stage as in
/// `pipeline`. That may be itself.
tile::PipelineOp findLeader(tile::PipelineOp pipeline, Side side);

/// Whether `wait`, for a stage of `pipeline`, is the last in its block that has
/// the same leader.
bool endsStep(mlir::Operation *wait, tile::PipelineOp pipeline, Side side);

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_PIPELINEORDER_H
