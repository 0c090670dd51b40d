//===- SimplifyIndices.cpp - Less index arithmetic for each element -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SIMPLIFYINDICESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace mlir;

/// If an operand of `op` is a splat, its scalar and the other operand.
static std::pair<Value, Value> separateSplat(Operation *op) {
  for (unsigned side : {0, 1})
    if (auto splat = op->getOperand(side).getDefiningOp<tt::SplatOp>())
      return {splat.getSrc(), op->getOperand(1 - side)};
  return {};
}

/// addptr(splat(p), splat(a) + x) -> addptr(splat(addptr(p, a)), x)
static void hoistOffsets(tt::AddPtrOp op) {
  auto base = op.getPtr().getDefiningOp<tt::SplatOp>();
  auto sum = op.getOffset().getDefiningOp<arith::AddIOp>();
  // A narrower sum could wrap around.
  if (!base || !sum || !getElementTypeOrSelf(sum.getType()).isInteger(64))
    return;
  auto [uniform, rest] = separateSplat(sum);
  if (!uniform)
    return;
  TileBuilder b(op);
  Value moved = b.addPointer(base.getSrc(), uniform);
  op->setOperands({b.stretch(moved, tt::getShape(op.getType())), rest});
  hoistOffsets(op);
}

/// extsi(x) == splat(a) -> x == splat(trunci(a)) && extsi(trunci(a)) == a,
/// and the same for its negation.
static void narrowEquality(arith::CmpIOp op) {
  auto [wide, other] = separateSplat(op);
  auto extension = wide ? other.getDefiningOp<arith::ExtSIOp>() : nullptr;
  bool isEqual = op.getPredicate() == arith::CmpIPredicate::eq;
  if (!extension || !(isEqual || op.getPredicate() == arith::CmpIPredicate::ne))
    return;
  TileBuilder b(op);
  Value narrow = b.resize(wide, getElementTypeOrSelf(extension.getIn()));
  Value low = b.compare(op.getPredicate(), extension.getIn(), narrow);
  Value high =
      b.compare(op.getPredicate(), b.resize(narrow, wide.getType()), wide);
  op.replaceAllUsesWith(isEqual ? b.both(low, high)
                                : b.binary<arith::OrIOp>(low, high));
  op.erase();
}

/// uitofp(mask) -> select(mask, 1.0, 0.0)
static void selectOneOrZero(arith::UIToFPOp op) {
  if (!getElementTypeOrSelf(op.getIn()).isInteger(1))
    return;
  TileBuilder b(op);
  Value one = b.constant(op.getType(), 1), zero = b.constant(op.getType(), 0);
  op->replaceAllUsesWith(arith::SelectOp::create(b, op.getIn(), one, zero));
  op.erase();
}

namespace {
struct SimplifyIndices : tile::impl::SimplifyIndicesPassBase<SimplifyIndices> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<tt::AddPtrOp>(hoistOffsets)
          .Case<arith::CmpIOp>(narrowEquality)
          .Case<arith::UIToFPOp>(selectOneOrZero);
    });
  }
};
} // namespace
