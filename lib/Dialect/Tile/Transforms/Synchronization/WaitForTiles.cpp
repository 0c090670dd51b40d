//===- WaitForTiles.cpp - Waits for shared tiles --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Support/Walk.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_WAITFORTILESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Waits for each tile that is filled in place before it is read, and before
/// anything can overwrite its source.
static void addWaits(tt::FuncOp kernel) {
  SmallVector<Operation *> fills;
  kernel.walk([&](Operation *op) {
    if (isa<AsyncLoadOp, WriteOp>(op) &&
        op->getOperand(1).getDefiningOp<AllocOp>())
      fills.push_back(op);
  });
  if (fills.empty())
    return;
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  // A later tile's wait may serve the earlier ones.
  for (Operation *fill : llvm::reverse(fills)) {
    auto load = dyn_cast<AsyncLoadOp>(fill);
    Operation *deadline =
        load ? findDeadline(load, dependences)
             : getReaders(fill->getOperand(1), *fill->getBlock()).first;
    Operation *place = fill->getNextNode();
    // A warpgroup that waited in its ping-pong turn would keep the others from
    // the wait. What a TMA store overwrites is no longer known.
    while (place != deadline && !isa<WaitTilesOp, PingPongWaitOp>(place) &&
           !place->hasTrait<OpTrait::IsTerminator>() &&
           !(load && containsOp<TMAStoreOp>(place)))
      place = place->getNextNode();
    auto wait = dyn_cast<WaitTilesOp>(place);
    // The wait's fence would also wait for the loads of the next iteration.
    TileBuilder b(wait || load ? place : fill->getNextNode());
    if (!wait)
      b.setInsertionPoint(wait = WaitTilesOp::create(b, IntegerAttr()));
    if (load && wait.getPending() != 0U) {
      CommitLoadsOp::create(b);
      wait.setPending(0);
    }
  }
}

namespace {
struct WaitForTiles : tile::impl::WaitForTilesPassBase<WaitForTiles> {
  void runOnOperation() override { addWaits(getOperation()); }
};
} // namespace
