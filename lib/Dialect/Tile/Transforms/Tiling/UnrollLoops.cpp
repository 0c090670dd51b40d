//===- UnrollLoops.cpp - More loads in flight -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/ReductionLoops.h"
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

/// Puts a loop of `factor` iterations at a time before `loop`, which then does
/// only those that are left.
static void unroll(scf::ForOp loop, int64_t step, unsigned factor) {
  TileBuilder b(loop);
  Value lower = loop.getLowerBound();
  Value length = b.binary<arith::SubIOp>(
      b.binary<arith::MaxSIOp>(loop.getUpperBound(), lower), lower);
  Value left = b.binary<arith::RemUIOp>(length, step * factor);
  Value end =
      b.binary<arith::AddIOp>(b.binary<arith::SubIOp>(length, left), lower);
  Value stride = b.constant(lower.getType(), step * factor);
  auto unrolled =
      scf::ForOp::create(b, lower, end, stride, loop.getInitArgs(),
                         [](OpBuilder &, Location, Value, ValueRange) {});

  setOpPlan(unrolled, getOpPlan(loop));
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
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(unrolled.getResults());
}

namespace {
struct UnrollLoops : tile::impl::UnrollLoopsPassBase<UnrollLoops> {
  void runOnOperation() override {
    // The step of the unrolled loop must not overflow.
    constexpr int64_t largestStep = 1 << 26;
    std::optional<AddressAnalysis> analysis;
    getOperation().walk([&](scf::ForOp loop) {
      unsigned factor = takeFromPlan(loop, &OpPlan::unroll).value_or(1);
      int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      // Loads in different branches would not be in flight together.
      if (factor == 1 || step <= 0 || step > largestStep / factor ||
          !loop.getOps<scf::IfOp>().empty())
        return;
      if (!analysis)
        analysis.emplace(getOperation());
      if (stepsBy(loop, step, *analysis))
        unroll(loop, step, factor);
    });
  }
};
} // namespace
