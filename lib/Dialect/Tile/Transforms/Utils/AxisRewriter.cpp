//===- AxisRewriter.cpp - Renumbering an axis -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

void AxisRewriter::fenceStores(const DependenceAnalysis &dependences,
                               bool widens) const {
  auto losesOrder = [&](const Dependence &dependence) {
    // An order of all pairs does not rest on indices.
    return dependence.elements.getDomain() &&
           (ops.contains(dependence.later) ||
            ops.contains(dependence.earlier)) &&
           (widens || !keepsPlace(dependence));
  };
  tile::fenceStores(ops.front()->getParentOfType<tt::FuncOp>(), dependences,
                    losesOrder);
}

Value AxisRewriter::spread(TileBuilder &builder, Value line, Value tile) const {
  return builder.spread(line, dimensions.lookup(tile),
                        tt::getShape(tile.getType()));
}

Value AxisRewriter::buildCoordinates(TileBuilder &builder, Value tile) const {
  return builder.coordinates(tt::getShape(tile.getType()),
                             dimensions.lookup(tile));
}

void AxisRewriter::resize(int64_t newSize) {
  size = newSize;
  for (auto [tile, dimension] : dimensions) {
    SmallVector<int64_t> shape(tt::getShape(tile.getType()));
    shape[dimension] = size;
    auto type = RankedTensorType::get(shape, getElementTypeOrSelf(tile));
    tile.setType(type);
    if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
      constant.setValueAttr(
          cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
    else if (auto range = tile.getDefiningOp<tt::MakeRangeOp>())
      range.setEnd(range.getStart() + size);
  }
}

AxisRewriter AxisRewriter::clone(IRMapping &copies) const {
  AxisRewriter copy;
  copy.size = size;
  for (Operation *op : topologicalSort(ops)) {
    TileBuilder b(op);
    b.setInsertionPointAfter(op);
    copy.ops.insert(b.clone(*op, copies));
    for (Value result : op->getResults()) {
      if (contains(result))
        copy.dimensions[copies.lookup(result)] = dimensions.lookup(result);
      else
        copies.erase(result);
    }
  }
  return copy;
}

LogicalResult AxisRewriter::moveAfter(Operation *anchor) {
  DominanceInfo dominance;
  llvm::SetVector<Operation *> early;
  auto require = [&](Operation *op) {
    if (!dominance.properlyDominates(anchor, op))
      early.insert(op);
  };
  llvm::for_each(getRanges(), require);
  for (size_t next = 0; next < early.size(); ++next) {
    Operation *op = early[next];
    if (!isPure(op) || op->getNumRegions() || !op->getNumResults() ||
        !dominance.properlyDominates(op, anchor))
      return failure();
    llvm::for_each(op->getUsers(), require);
  }
  early = topologicalSort(early);
  for (Operation *op : llvm::reverse(early))
    op->moveAfter(anchor);
  return success();
}

void AxisRewriter::renumber(Value coordinates) {
  for (tt::MakeRangeOp range : getRanges())
    range.replaceAllUsesWith(TileBuilder(range).binary<arith::AddIOp>(
        coordinates, range.getStart()));
}

LogicalResult AxisRewriter::rotate(Value amount) {
  TileBuilder b(getRanges().front());
  b.setInsertionPointAfterValue(amount);
  Value coordinates = b.binary<arith::AndIOp>(
      b.binary<arith::SubIOp>(tt::MakeRangeOp::create(b, 0, size), amount),
      size - 1);
  if (failed(moveAfter(coordinates.getDefiningOp())))
    return failure();
  renumber(coordinates);
  return success();
}

void tile::isolateLines(tt::FuncOp kernel) {
  auto isCopied = [](OpResult tile) {
    Operation *op = tile.getOwner();
    return isPure(op) && !op->getNumRegions() &&
           tt::getShape(tile.getType()).size() == 1;
  };
  kernel.walk([&](Operation *user) {
    Value pointers = getAccessedPointers(user);
    if (!pointers && !isa<tt::ExpandDimsOp>(user))
      return;
    TileBuilder b(user);
    IRMapping copies;
    for (OpOperand &operand : user->getOpOperands())
      if (getElementTypeOrSelf(operand.get()).isInteger() ||
          operand.get() == pointers)
        operand.set(b.recompute(operand.get(), isCopied, copies));
  });
  IRRewriter rewriter(kernel);
  (void)runRegionDCE(rewriter, kernel.getBody());
}

void tile::restrictAccess(TileBuilder &builder, Operation *access, Value mask) {
  llvm::TypeSwitch<Operation *>(access)
      .Case<tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp, CopyAsyncOp>(
          [&](auto op) {
            op.getMaskMutable().assign(builder.both(mask, op.getMask()));
          });
}
