//===- DecomposeOps.cpp - Expresses rare ops by common ones ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace kiln::tt {
#define GEN_PASS_DEF_DECOMPOSEOPSPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;

/// cat(a, b) -> reshape(trans(join(a, b)))
static LogicalResult decomposeCat(CatOp op, PatternRewriter &rewriter) {
  TileBuilder b(rewriter, op.getLoc());
  Value halves =
      b.moveLastDimTo(JoinOp::create(b, op.getLhs(), op.getRhs()), 0);
  rewriter.replaceOp(op, b.reshape(halves, op.getType().getShape()));
  return success();
}

/// Spells the op as Triton did before it had one.
template <typename Op>
static LogicalResult decomposeGridDependency(Op op, PatternRewriter &rewriter) {
  StringRef action = Op::getOperationName().split("grid_dependency_").second;
  ElementwiseInlineAsmOp::create(
      rewriter, op.getLoc(), TypeRange(rewriter.getI32Type()),
      ("griddepcontrol." + action + "; // $0").str(), "=r", /*pure=*/false,
      /*packed_element=*/1, ValueRange());
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult dropAssumption(LLVM::AssumeOp op,
                                    PatternRewriter &rewriter) {
  rewriter.eraseOp(op);
  return success();
}

void kiln::tt::populateDecompositionPatterns(RewritePatternSet &patterns) {
  patterns.add(decomposeCat);
  patterns.add(decomposeGridDependency<GridDependencyWaitOp>);
  patterns.add(decomposeGridDependency<GridDependencyLaunchDependentsOp>);
  patterns.add(dropAssumption);
  populateAtomicAccessPatterns(patterns);
}

namespace {
struct DecomposeOps : kiln::tt::impl::DecomposeOpsPassBase<DecomposeOps> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateDecompositionPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
