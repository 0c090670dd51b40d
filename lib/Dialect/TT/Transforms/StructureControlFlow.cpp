//===- StructureControlFlow.cpp - Turns branches into scf ops -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tt {
#define GEN_PASS_DEF_STRUCTURECONTROLFLOWPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln::tt;

namespace {
struct BranchLifter : ControlFlowToSCFTransformation {
  FailureOr<Operation *> createUnreachableTerminator(Location loc, OpBuilder &,
                                                     Region &) override {
    return emitError(loc) << "this loop has no exit";
  }
};
} // namespace

static LogicalResult liftBranches(RewriterBase &rewriter, Operation *op) {
  (void)eraseUnreachableBlocks(rewriter, op->getRegions());
  for (Region &region : op->getRegions()) {
    BranchLifter lifter;
    DominanceInfo dominance;
    if (failed(transformCFGToSCF(region, lifter, dominance)))
      return failure();
  }
  return success();
}

/// Replaces `op` by a block that yields its results.
static void replaceWithBlock(RewriterBase &rewriter, Operation *op,
                             Block &block) {
  Operation *yield = block.getTerminator();
  rewriter.inlineBlockBefore(&block, op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
}

/// Tests the cases in turn, from the outermost `scf.if`.
static void expandSwitch(RewriterBase &rewriter, scf::IndexSwitchOp op) {
  Location loc = op.getLoc();
  Value flag = op.getArg();
  rewriter.setInsertionPoint(op);
  // Tile kernels have no index type; a lifted switch is on a cast integer.
  auto cast = flag.getDefiningOp<arith::IndexCastUIOp>();
  auto fitsUncast = [&](int64_t value) {
    return llvm::isUIntN(cast.getIn().getType().getIntOrFloatBitWidth(), value);
  };
  flag = cast && llvm::all_of(op.getCases(), fitsUncast)
             ? cast.getIn()
             : arith::IndexCastOp::create(rewriter, loc, rewriter.getI64Type(),
                                          flag);
  Region &otherwise = op.getDefaultRegion();
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    Region laterTests;
    laterTests.takeBody(otherwise);
    rewriter.createBlock(&otherwise);
    Value matches = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, flag,
        arith::ConstantIntOp::create(rewriter, loc, flag.getType(), value));
    auto test = scf::IfOp::create(rewriter, loc, op.getResultTypes(), matches,
                                  /*addThenBlock=*/false,
                                  /*addElseBlock=*/false);
    test.getThenRegion().takeBody(region);
    test.getElseRegion().takeBody(laterTests);
    scf::YieldOp::create(rewriter, loc, test.getResults());
  }
  replaceWithBlock(rewriter, op, otherwise.front());
  if (cast && cast->use_empty())
    rewriter.eraseOp(cast);
}

namespace {
struct StructureControlFlow
    : kiln::tt::impl::StructureControlFlowPassBase<StructureControlFlow> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    WalkResult lifted = getOperation()->walk(
        [&](Operation *op) { return WalkResult(liftBranches(rewriter, op)); });
    if (lifted.wasInterrupted())
      return signalPassFailure();

    getOperation()->walk([&](Operation *op) {
      if (auto switchOp = dyn_cast<scf::IndexSwitchOp>(op))
        expandSwitch(rewriter, switchOp);
      else if (auto execute = dyn_cast<scf::ExecuteRegionOp>(op))
        replaceWithBlock(rewriter, op, execute.getRegion().front());
    });
  }
};
} // namespace
