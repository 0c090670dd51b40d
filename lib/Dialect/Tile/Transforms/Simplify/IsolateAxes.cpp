//===- IsolateAxes.cpp - Index tiles of their own for each loop -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Simplify/IsolateAxes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ISOLATEAXESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Gives `loop` its own copies of the index tiles that it takes from outside,
/// so that sharing them does not tie its axes to those of other loops.
static void isolateIndices(scf::ForOp loop,
                           const DenseMap<Value, bool> &isCopyable) {
  TileBuilder b(loop);
  IRMapping copies;
  auto isCopied = [&](OpResult tile) {
    return isCopyable.lookup(tile) && loop.isDefinedOutsideOfLoop(tile);
  };
  loop.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(b.recompute(operand.get(), isCopied, copies));
  });
}

void tile::isolateLoops(tt::FuncOp kernel) {
  DenseMap<Value, bool> isCopyable;
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && loop.getOps<scf::ForOp>().empty() &&
        llvm::none_of(loop.getOps(), [](Operation &inner) {
          return isa<tt::DotOp, tt::DotScaledOp>(inner);
        }))
      loops.push_back(loop);
    if (op->getNumResults() == 1 &&
        isa<TensorType>(op->getResultTypes().front()))
      isCopyable[op->getResult(0)] =
          isa<tt::BroadcastOp>(op) ||
          (isPure(op) && !op->getNumRegions() &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return !isa<TensorType>(operand.getType()) ||
                    isCopyable.lookup(operand);
           }));
  });
  for (scf::ForOp loop : loops)
    isolateIndices(loop, isCopyable);

  IRRewriter rewriter(kernel);
  (void)runRegionDCE(rewriter, kernel.getBody());
}

namespace {
struct IsolateAxes : tile::impl::IsolateAxesPassBase<IsolateAxes> {
  void runOnOperation() override { isolateLoops(getOperation()); }
};
} // namespace
