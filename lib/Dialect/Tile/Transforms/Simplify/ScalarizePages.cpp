//===- ScalarizePages.cpp - One page number for a whole tile --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SCALARIZEPAGESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace mlir;

/// Copies `op` for the first elements of its operands, which `firsts` maps.
static Value cloneForFirst(TileBuilder &b, Operation *op, IRMapping &firsts) {
  Value result = b.clone(*op, firsts)->getResult(0);
  result.setType(getElementTypeOrSelf(result));
  return result;
}

/// Computes the first element of `value`. Null if that takes more than
/// arithmetic on scalars.
static Value buildFirst(TileBuilder &b, Value value, IRMapping &firsts) {
  if (!isTile(value) || firsts.contains(value))
    return firsts.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  Value first;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    first = b.constant(getElementTypeOrSelf(value), constant.getSExtValue());
  else if (auto range = dyn_cast_if_present<tt::MakeRangeOp>(op))
    first = b.constant(b.getI32Type(), range.getStart());
  else if (isa_and_present<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp>(op))
    first = buildFirst(b, op->getOperand(0), firsts);
  else if (op && isPointwise(op) && isMemoryEffectFree(op) &&
           op->getNumResults() == 1 &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return buildFirst(b, operand, firsts);
           }))
    first = cloneForFirst(b, op, firsts);
  firsts.map(value, first);
  return first;
}

static bool isUniformLoad(Operation *op, const AddressAnalysis &analysis) {
  return isa<tt::LoadOp>(op) &&
         !analysis.getForm(op->getResult(0)).getVaryingBits();
}

/// Whether `op` takes the same multiple of its divisor from every element.
static bool isUniformRemainder(Operation *op, const AddressAnalysis &analysis) {
  if (!isa<arith::RemSIOp, arith::RemUIOp>(op))
    return false;
  const IndexForm &form = analysis.getForm(op->getResult(0));
  return !form.irregular && !form.seams;
}

static void scalarize(Operation *op) {
  TileBuilder b(op);
  IRMapping firsts;
  if (!llvm::all_of(op->getOperands(), [&](Value operand) {
        return buildFirst(b, operand, firsts);
      }))
    return;
  Value tile = op->getResult(0), first = cloneForFirst(b, op, firsts);
  if (isa<tt::LoadOp>(op)) {
    tile.replaceAllUsesWith(b.stretch(first, tt::getShape(tile.getType())));
  } else {
    Value dividend = op->getOperand(0);
    tile.replaceAllUsesWith(b.binary<arith::SubIOp>(
        dividend, b.binary<arith::SubIOp>(firsts.lookup(dividend), first)));
  }
  op->erase();
}

namespace {
struct ScalarizePages : tile::impl::ScalarizePagesPassBase<ScalarizePages> {
  void runOnOperation() override {
    AddressAnalysis analysis(getOperation());
    SmallVector<Operation *> found;
    getOperation().walk([&](scf::ForOp loop) {
      if (loop.getOps<tt::DotOp>().empty())
        return;
      for (Operation &op : *loop.getBody())
        if ((isUniformLoad(&op, analysis) ||
             isUniformRemainder(&op, analysis)) &&
            isTile(op.getResult(0)))
          found.push_back(&op);
    });
    llvm::for_each(found, scalarize);
  }
};
} // namespace
