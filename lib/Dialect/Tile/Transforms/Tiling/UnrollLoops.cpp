//===- UnrollLoops.cpp - More loads in flight -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Iterations.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Fills `unrolled` with `factor` iterations of `loop`.
static void unroll(scf::ForOp loop, scf::ForOp unrolled, unsigned factor) {
  int64_t step = *getConstantIntValue(loop.getStep());
  setOpPlan(unrolled, getOpPlan(loop));
  TileBuilder b(loop);
  b.setInsertionPointToStart(unrolled.getBody());
  SmallVector<Value> carried(unrolled.getRegionIterArgs());
  for (unsigned copy = 0; copy < factor; ++copy) {
    IRMapping mapping;
    mapping.map(
        loop.getInductionVar(),
        b.binary<arith::AddIOp>(unrolled.getInductionVar(), copy * step));
    mapping.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, mapping);
    carried = llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  }
  scf::YieldOp::create(b, carried);
}

namespace {
struct UnrollLoops : tile::impl::UnrollLoopsPassBase<UnrollLoops> {
  void runOnOperation() override {
    std::optional<AddressAnalysis> analysis;
    getOperation().walk([&](scf::ForOp loop) {
      unsigned factor = takeFromPlan(loop, &OpPlan::unroll).value_or(1);
      // Loads in different branches would not be in flight together.
      if (factor == 1 || !loop.getOps<scf::IfOp>().empty())
        return;
      if (!analysis)
        analysis.emplace(getOperation());
      // Only from a counter that is never negative are the copies' addresses
      // known as well as the loop's.
      if (!analysis->getForm(loop.getLowerBound()).range.isAllNonNegative())
        return;
      if (scf::ForOp unrolled = splitOffGroups(loop, factor))
        unroll(loop, unrolled, factor);
    });
  }
};
} // namespace
