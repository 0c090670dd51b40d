//===- SinkIntoBranches.cpp - Compute indices where they are used ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Iterators.h"

namespace kiln::simt {
#define GEN_PASS_DEF_SINKINTOBRANCHESPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace mlir;

/// Whether `block` is all of one side of a branch, and not a loop's body.
static bool isSideOfBranch(Block *block) {
  Block *before = block->getSinglePredecessor();
  return before && before->getNumSuccessors() == 2 &&
         block->getNumSuccessors() == 1 && block->getSuccessor(0) != before;
}

static bool isIndexArithmetic(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::CmpIOp, arith::ExtSIOp,
             arith::ExtUIOp, LLVM::GEPOp>(op);
}

static void sink(Operation *op) {
  if (!isIndexArithmetic(op) || op->use_empty() ||
      !llvm::all_of(op->getUsers(), [&](Operation *user) {
        return user->getBlock() != op->getBlock() &&
               isSideOfBranch(user->getBlock());
      }))
    return;
  llvm::SmallDenseMap<Block *, Value> copies;
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    Block *side = use.getOwner()->getBlock();
    Value &copy = copies[side];
    if (!copy)
      copy = OpBuilder::atBlockBegin(side).clone(*op)->getResult(0);
    use.set(copy);
  }
  op->erase();
}

namespace {
struct SinkIntoBranches
    : simt::impl::SinkIntoBranchesPassBase<SinkIntoBranches> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(sink);
  }
};
} // namespace
