//===- LoadThroughRegisters.cpp - Copies that the threads make ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_LOADTHROUGHREGISTERSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
struct LoadThroughRegisters
    : tile::impl::LoadThroughRegistersPassBase<LoadThroughRegisters> {
  void runOnOperation() override {
    getOperation().walk([](AsyncLoadOp copy) {
      if (getOpPlan(copy).transfer != Transfer::Registers)
        return;
      TileBuilder b(copy);
      auto load = tt::LoadOp::create(b, copy.getSource(), copy.getMask(),
                                     /*other=*/Value());
      setOpPlan(load, getOpPlan(copy));
      // All loads are under way before the first one is waited for.
      if (Operation *reader =
              getReaders(copy.getDestination(), *copy->getBlock()).first)
        b.setInsertionPoint(reader);
      WriteOp::create(b, load, copy.getDestination());
      copy.erase();
    });
  }
};
} // namespace
