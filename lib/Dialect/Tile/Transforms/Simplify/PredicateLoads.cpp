//===- PredicateLoads.cpp - Masks in place of branches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PREDICATELOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `side` of a branch only computes on tiles that it loads, and those
/// are like one that each iteration of `loop` loads anyway.
static bool isFurtherStream(Block &side, scf::ForOp loop) {
  auto isUsual = [&](tt::LoadOp load) {
    return !load.getIsVolatile() &&
           llvm::any_of(loop.getOps<tt::LoadOp>(), [&](tt::LoadOp other) {
             return other.getType() == load.getType();
           });
  };
  return !side.getOps<tt::LoadOp>().empty() &&
         llvm::all_of(side, [&](Operation &op) {
           auto load = dyn_cast<tt::LoadOp>(op);
           return load ? isUsual(load) : isPure(&op) && !op.getNumRegions();
         });
}

/// Moves the loads of `side` before `branch`, with all that comes before them.
static void predicate(scf::IfOp branch, Block &side) {
  TileBuilder b(branch);
  Value isTaken = branch.getCondition();
  if (&side != branch.thenBlock())
    isTaken = b.binary<arith::XOrIOp>(isTaken, 1);
  while (!side.getOps<tt::LoadOp>().empty()) {
    Operation *op = &side.front();
    op->moveBefore(branch);
    auto load = dyn_cast<tt::LoadOp>(op);
    if (!load)
      continue;
    b.setInsertionPoint(load);
    Value mask = b.stretch(isTaken, getShape(load));
    // Where the side is not taken, its own mask may be poison.
    if (Value own = load.getMask())
      mask =
          arith::SelectOp::create(b, mask, own, b.constant(own.getType(), 0));
    load.getMaskMutable().assign(mask);
  }
}

namespace {
struct PredicateLoads : tile::impl::PredicateLoadsPassBase<PredicateLoads> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      // Beside dots, the tiles would hold registers that those need.
      if (findFirstDot(loop))
        return;
      for (scf::IfOp branch : loop.getOps<scf::IfOp>())
        for (Region *side : branch.getRegions())
          if (!side->empty() && isFurtherStream(side->front(), loop))
            predicate(branch, side->front());
    });
  }
};
} // namespace
