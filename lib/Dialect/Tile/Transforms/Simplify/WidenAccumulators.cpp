//===- WidenAccumulators.cpp - f32 sums in loops of f16 dots --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dots.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

namespace kiln::tile {
#define GEN_PASS_DEF_WIDENACCUMULATORSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void widen(scf::ForOp loop) {
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    tt::DotOp dot = getAccumulatingDot(loop, carried);
    if (!dot || !dot.getType().getElementType().isF16())
      continue;
    TileBuilder b(loop);
    RankedTensorType narrow = dot.getType(),
                     wide = narrow.clone(b.getF32Type());
    OpOperand *initial = loop.getTiedLoopInit(carried);
    initial->set(arith::ExtFOp::create(b, wide, initial->get()));
    Value sum = loop.getTiedLoopResult(carried);
    for (Value value : std::array<Value, 3>{carried, dot, sum})
      value.setType(wide);
    b.setInsertionPointAfter(loop);
    auto rounded = arith::TruncFOp::create(b, narrow, sum);
    sum.replaceAllUsesExcept(rounded, rounded);
  }
}

namespace {
struct WidenAccumulators
    : tile::impl::WidenAccumulatorsPassBase<WidenAccumulators> {
  void runOnOperation() override { getOperation().walk(widen); }
};
} // namespace
