//===- LowerToBranches.cpp - Loops and conditionals as branches -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERTOBRANCHESPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace mlir;

/// The ops to lower: outer ones first, and in a block the last one first.
static SmallVector<Operation *> findStructured(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::ExecuteRegionOp, scf::ForOp, scf::ForallOp, scf::IfOp,
            scf::IndexSwitchOp, scf::ParallelOp, scf::WhileOp>(op))
      ops.push_back(op);
    // Their bodies must stay one block until they are sequential loops.
    return isa<scf::ForallOp, scf::ParallelOp>(op) ? WalkResult::skip()
                                                   : WalkResult::advance();
  });
  return ops;
}

namespace {

struct LowerToBranches : simt::impl::LowerToBranchesPassBase<LowerToBranches> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    PatternApplicator applicator(frozen);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());

    // A parallel loop becomes sequential ones, which take another round.
    for (SmallVector<Operation *> ops;
         !(ops = findStructured(getOperation())).empty();) {
      for (Operation *op : ops) {
        if (failed(applicator.matchAndRewrite(op, rewriter))) {
          op->emitOpError("cannot be compiled for a GPU");
          return signalPassFailure();
        }
      }
    }
  }
};

} // namespace
