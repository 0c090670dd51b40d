//===- LowerSubgroupOps.cpp - Rotations, broadcasts and cluster ids -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERSUBGROUPOPSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

static LogicalResult checkMovable(Operation *op) {
  Type type = op->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(type);
  Type element = vector ? vector.getElementType() : type;
  if ((!vector || (vector.getRank() == 1 && !vector.isScalable())) &&
      (element.isIndex() || isSupportedNumber(element)))
    return success();
  return op->emitOpError("cannot move a value of type ") << type;
}

static LogicalResult lower(gpu::RotateOp op, const Chip &chip) {
  if (failed(checkMovable(op)))
    return failure();
  auto width = static_cast<int32_t>(op.getWidth());
  if (op.getWidth() > chip.subgroupSize)
    return op.emitOpError("rotates ")
           << width << " lanes, but a subgroup of " << chip.name << " has "
           << chip.subgroupSize;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value lane = createLaneId(b);
  Value moved = arith::AddIOp::create(
      b, lane, createI32(b, static_cast<int32_t>(op.getOffset())));
  Value source = arith::OrIOp::create(
      b, arith::AndIOp::create(b, lane, createI32(b, -width)),
      arith::AndIOp::create(b, moved, createI32(b, width - 1)));
  Value all = createI32(b, static_cast<int32_t>(chip.subgroupSize));
  Value result = mapWords(b, op.getValue(), [&](Value word) {
    auto shuffle =
        gpu::ShuffleOp::create(b, word, source, all, gpu::ShuffleMode::IDX);
    shuffle->setAttr(segmentName, op.getWidthAttr());
    return shuffle.getShuffleResult();
  });
  Value valid = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, lane,
                                      createI32(b, width));
  op->replaceAllUsesWith(ValueRange{result, valid});
  op.erase();
  return success();
}

static LogicalResult lower(gpu::SubgroupBroadcastOp op, const Chip &) {
  if (failed(checkMovable(op)))
    return failure();
  if (op.getType().isSignlessInteger(32))
    return success();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  op.replaceAllUsesWith(mapWords(b, op.getSrc(), [&](Value word) -> Value {
    return gpu::SubgroupBroadcastOp::create(b, word, op.getLane(),
                                            op.getBroadcastType());
  }));
  op.erase();
  return success();
}

/// A kernel that declares no cluster size runs in clusters of one block.
template <typename OpTy>
static LogicalResult lowerClusterId(OpTy op) {
  gpu::Dimension axis = op.getDimension();
  int32_t blocks = 1;
  if (auto kernel = op->template getParentOfType<gpu::GPUFuncOp>();
      kernel && kernel.getKnownClusterSize())
    blocks = (*kernel.getKnownClusterSize())[llvm::to_underlying(axis)];

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value id = arith::ConstantIndexOp::create(b, blocks);
  if (std::is_same_v<OpTy, gpu::ClusterIdOp>)
    id = arith::DivUIOp::create(b, gpu::BlockIdOp::create(b, axis), id);
  else if (std::is_same_v<OpTy, gpu::ClusterBlockIdOp>)
    id = arith::RemUIOp::create(b, gpu::BlockIdOp::create(b, axis), id);
  else if (std::is_same_v<OpTy, gpu::ClusterDimOp>)
    id = arith::DivUIOp::create(b, gpu::GridDimOp::create(b, axis), id);
  op.replaceAllUsesWith(id);
  op.erase();
  return success();
}

namespace {
struct LowerSubgroupOps
    : simt::impl::LowerSubgroupOpsPassBase<LowerSubgroupOps> {
  void runOnOperation() override {
    const Chip *chip = requireChip(getOperation());
    auto rewrite = [&](Operation *op) -> WalkResult {
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<gpu::RotateOp, gpu::SubgroupBroadcastOp>(
              [&](auto op) { return lower(op, *chip); })
          .Case<gpu::ClusterBlockIdOp, gpu::ClusterDimBlocksOp,
                gpu::ClusterDimOp, gpu::ClusterIdOp>(
              [](auto op) { return lowerClusterId(op); })
          .Default(success());
    };
    if (!chip || getOperation().walk(rewrite).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
