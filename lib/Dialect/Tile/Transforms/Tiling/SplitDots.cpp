//===- SplitDots.cpp - Dots in steps along K ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SPLITDOTSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The lower and the upper half of `tile` along `axis`.
static ValueRange halve(TileBuilder &b, Value tile, unsigned axis) {
  SmallVector<int64_t> shape(tt::getShape(tile.getType()));
  shape[axis] /= 2;
  shape.insert(shape.begin() + axis, 2);
  auto order = llvm::to_vector(llvm::seq<int32_t>(shape.size()));
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  Value pairs = tt::TransOp::create(b, b.reshape(tile, shape), order);
  return tt::SplitOp::create(b, pairs).getResults();
}

static Value multiply(TileBuilder &b, tt::DotOp model, Value lhs, Value rhs,
                      Value accumulator, unsigned steps) {
  if (steps == 1) {
    Operation *step = b.clone(*model);
    step->setOperands({lhs, rhs, accumulator});
    step->getResult(0).setType(accumulator.getType());
    return step->getResult(0);
  }
  unsigned columns = model.getType().getRank() - 1;
  ValueRange lefts = halve(b, lhs, columns),
             rights = halve(b, rhs, columns - 1);
  for (auto [left, right] : llvm::zip_equal(lefts, rights))
    accumulator = multiply(b, model, left, right, accumulator, steps / 2);
  return accumulator;
}

static void split(tt::DotOp dot, unsigned steps) {
  addRemark(dot, "is walked along K in " + Twine(steps) +
                     " steps: its operands are too large for shared memory");
  TileBuilder b(dot);
  // A step sums imprecisely only if the dot did, and no further.
  int64_t depth = dot.getA().getType().getShape().back();
  if (int64_t imprecise = dot.getMaxNumImpreciseAcc(); imprecise <= depth)
    dot.setMaxNumImpreciseAcc(imprecise == depth ? depth / steps : 0);
  // A narrow result is rounded once, after the last step.
  Type result = dot.getType().getElementType();
  Type wide = result.isFloat(8) || result.isFloat(16) ? b.getF32Type() : result;
  Value sum = multiply(b, dot, dot.getA(), dot.getB(),
                       b.convert(dot.getC(), wide), steps);
  dot.replaceAllUsesWith(b.convert(sum, result));
  dot.erase();
}

namespace {
struct SplitDots : tile::impl::SplitDotsPassBase<SplitDots> {
  void runOnOperation() override {
    getOperation().walk([](tt::DotOp dot) {
      int64_t steps =
          std::min<int64_t>(takeFromPlan(dot, &OpPlan::kSteps).value_or(1),
                            dot.getA().getType().getShape().back());
      if (steps > 1)
        split(dot, steps);
    });
  }
};
} // namespace
