//===- PipelineLoops.cpp - Software pipelining ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Overlap.h"
#include "Schedule.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Overlaps the MMAs of the loops whose operands a producer warp loads.
static void overlapMmas(tt::FuncOp kernel, Partition partition) {
  auto roles = kernel.getOps<SpecializeWarpsOp>();
  if (roles.empty())
    return;
  Value pingPong;
  kernel.walk([&](scf::ForOp loop) {
    bool mayDelay = takeFromPlan(loop, &OpPlan::overlap);
    if (!loop.getOps<AsyncLoadOp>().empty() || keepMmasInFlight(loop) ||
        !mayDelay)
      return;
    delayChainedMma(loop, [&] {
      MmaOp mma = *loop.getOps<MmaOp>().begin();
      unsigned warpgroup = mma.getInstruction().subgroups;
      if (TileBuilder b(*roles.begin());
          !pingPong && partition.subgroups > warpgroup)
        pingPong = PingPongOp::create(b, b.getType<PingPongType>(), warpgroup);
      return pingPong;
    });
  });
}

namespace {
struct PipelineLoops : tile::impl::PipelineLoopsPassBase<PipelineLoops> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = requireLayouts(kernel);
    if (failed(partition))
      return signalPassFailure();
    overlapMmas(kernel, *partition);

    llvm::SetVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) {
      if (llvm::any_of(loop.getOps(), [](Operation &op) {
            return getOpPlan(&op).stages > 1U;
          }))
        loops.insert(loop);
    });
    for (scf::ForOp loop : loops) {
      // The analyses know only the ops that were there when they were made.
      AddressAnalysis addresses(kernel);
      expand(loop, Schedule::find(loop, DependenceAnalysis(kernel, addresses)));
    }
    if (!loops.empty())
      eraseDeadOps(kernel);
  }
};
} // namespace
