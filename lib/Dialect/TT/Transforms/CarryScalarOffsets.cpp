//===- CarryScalarOffsets.cpp - Scalars in place of carried tiles ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace kiln::tt {
#define GEN_PASS_DEF_CARRYSCALAROFFSETSPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;

static bool isUniform(Value tile) {
  SplatElementsAttr constant;
  return tile.getDefiningOp<SplatOp>() ||
         matchPattern(tile, m_Constant(&constant));
}

static Value getUniformElement(TileBuilder &b, Value tile) {
  SplatElementsAttr constant;
  if (matchPattern(tile, m_Constant(&constant)))
    return arith::ConstantOp::create(b, constant.getSplatValue<IntegerAttr>());
  return tile.getDefiningOp<SplatOp>().getSrc();
}

/// The uniform operands that are added to or subtracted from `start` to give
/// `end`; none if that is not all that happens.
static SmallVector<OpOperand *> findSteps(Value start, Value end) {
  SmallVector<OpOperand *> steps;
  while (end != start) {
    Operation *op = end.getDefiningOp();
    if (!isa_and_present<AddPtrOp, arith::AddIOp, arith::SubIOp>(op))
      return {};
    bool isSwapped = isa<arith::AddIOp>(op) && isUniform(op->getOperand(0));
    steps.push_back(&op->getOpOperand(isSwapped ? 0 : 1));
    if (!isUniform(steps.back()->get()))
      return {};
    end = op->getOperand(isSwapped ? 1 : 0);
  }
  return steps;
}

/// Makes `value`, which was a tile, the offset of that tile from `initial`.
static void turnIntoOffset(TileBuilder &b, RewriterBase &rewriter, Value value,
                           Value initial, Type offsetType) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  value.setType(offsetType);
  b.setInsertionPointAfterValue(value);
  Value offsets =
      SplatOp::create(b, withElementType(initial.getType(), offsetType), value);
  Value tile = getElementTypeOrSelf(initial).isInteger()
                   ? Value(arith::AddIOp::create(b, initial, offsets))
                   : AddPtrOp::create(b, initial, offsets);
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(tile); });
}

/// scf.for iter_args(%p = %p0) {      scf.for iter_args(%n = 0) {
///   use(%p)                      ->    use(%p0 + splat(%n))
///   yield %p + splat(%k)               yield %n + %k
/// }                                  }
static bool carryOffset(scf::ForOp loop, BlockArgument carried,
                        RewriterBase &rewriter) {
  OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
  SmallVector<OpOperand *> steps = findSteps(carried, yielded->get());
  if (steps.empty())
    return false;

  // Integers wrap in their own width. Each step of a pointer is extended first.
  Type element = getElementTypeOrSelf(carried);
  Type offsetType = element.isInteger() ? element : rewriter.getI64Type();
  OpOperand *init = loop.getTiedLoopInit(carried);
  Value initial = init->get();
  TileBuilder b(rewriter, loop.getLoc());
  rewriter.modifyOpInPlace(loop, [&] {
    b.setInsertionPoint(loop);
    init->set(b.constant(offsetType, 0));
    turnIntoOffset(b, rewriter, carried, initial, offsetType);
    turnIntoOffset(b, rewriter, loop.getTiedLoopResult(carried), initial,
                   offsetType);

    b.setInsertionPoint(yielded->getOwner());
    Value offset = carried;
    for (OpOperand *step : llvm::reverse(steps)) {
      Value amount = getUniformElement(b, step->get());
      if (!element.isInteger())
        amount = b.toI64(amount);
      offset = isa<arith::SubIOp>(step->getOwner())
                   ? Value(arith::SubIOp::create(b, offset, amount))
                   : arith::AddIOp::create(b, offset, amount);
    }
    yielded->set(offset);
  });
  return true;
}

static LogicalResult carryOffsets(scf::ForOp loop, PatternRewriter &rewriter) {
  bool changed = false;
  for (BlockArgument carried : loop.getRegionIterArgs())
    if (isTile(carried.getType()))
      changed |= carryOffset(loop, carried, rewriter);
  return success(changed);
}

void kiln::tt::populateScalarOffsetPatterns(RewritePatternSet &patterns) {
  patterns.add(carryOffsets);
}

namespace {
struct CarryScalarOffsets
    : kiln::tt::impl::CarryScalarOffsetsPassBase<CarryScalarOffsets> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateScalarOffsetPatterns(patterns);
    // Inner loops come first: their results are then steps of the outer loop.
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
