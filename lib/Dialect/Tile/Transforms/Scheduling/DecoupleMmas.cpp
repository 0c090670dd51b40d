//===- DecoupleMmas.cpp - MMAs that run ahead of their epilogue -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TmemAccumulator.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_DECOUPLEMMASPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void decouple(MmaOp mma, TmemAccumulator accumulator, unsigned stages) {
  Operation *loop = mma->getParentOp();
  auto kernel = loop->getParentOfType<tt::FuncOp>();

  // At first, the issuer has every stage.
  TileBuilder b(kernel.front().findAncestorOpInBlock(*loop));
  b.setLoc(mma.getLoc());
  for (unsigned stage = 0; stage < stages; ++stage)
    accumulator.release(b);

  b.setInsertionPoint(loop);
  accumulator.acquire(b);

  b.setInsertionPointAfter(loop);
  accumulator.commit(b);
  accumulator.wait(b);
  Value result = accumulator.read(b);
  accumulator.release(b);
  Value accumulates = accumulator.carryFlag(b, result);

  b.setInsertionPoint(mma);
  accumulator.issue(b, accumulates);
  mma.erase();
}

namespace {
struct DecoupleMmas : tile::impl::DecoupleMmasPassBase<DecoupleMmas> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    std::optional<unsigned> stages = getPlan(kernel).accumulatorStages;
    if (!stages)
      return markAllAnalysesPreserved();

    TmemAllocation memory(kernel);
    int64_t column = 0;
    WalkResult result = kernel.walk([&](MmaOp mma) -> WalkResult {
      if (!mma.getInstruction().usesTensorMemory || !getCarriedAccumulator(mma))
        return mma.emitError("only a tcgen05 MMA that accumulates in a loop "
                             "can be decoupled");
      TmemAccumulator accumulator(mma, memory, column, *stages);
      column += *stages * TmemAccumulator::countColumns(mma);
      decouple(mma, accumulator, *stages);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    memory.freeBefore(kernel.front().getTerminator());
  }
};
} // namespace
