//===- Axis.cpp - One dimension across many tiles -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Axis.h"

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Fails if `tile` has the axis twice.
bool Axis::reach(Value tile, unsigned dimension) {
  return !isTile(tile) ||
         dimensions.try_emplace(tile, dimension).first->second == dimension;
}

/// Follows the axis from `tile` to the other tiles of `op`.
bool Axis::cross(Operation *op, Value tile, unsigned dimension) {
  auto reachAll = [&](ValueRange tiles, unsigned along) {
    return llvm::all_of(tiles,
                        [&](Value other) { return reach(other, along); });
  };
  if (isControlFlow(op)) {
    if (op->hasTrait<OpTrait::IsTerminator>())
      op = op->getParentOp();
    return llvm::all_of(getChannels(op), [&](const Channel &channel) {
      SmallVector<Value> values = channel.getValues();
      return !llvm::is_contained(values, tile) || reachAll(values, dimension);
    });
  }

  ops.insert(op);
  bool isResult = tile.getDefiningOp() == op;
  ValueRange own = op->getOperands(), others = op->getResults();
  if (isResult)
    std::swap(own, others);
  auto withGap = [&](unsigned gap, bool opens) {
    return opens ? dimension + (dimension >= gap)
                 : dimension - (dimension > gap);
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tt::MakeRangeOp, tt::SplatOp, ub::PoisonOp>(
          [](auto) { return true; })
      .Case([](arith::ConstantOp constant) {
        return isa<SplatElementsAttr>(constant.getValue());
      })
      .Case([&](tt::ExpandDimsOp expand) {
        return reachAll(others, withGap(expand.getAxis(), !isResult));
      })
      .Case([&](tt::BroadcastOp broadcast) {
        return broadcast.getSrc().getType().getDimSize(dimension) == 1 ||
               reachAll(others, dimension);
      })
      .Case([&](tt::TransOp trans) {
        ArrayRef<int32_t> order = trans.getOrder();
        return reachAll(others, isResult ? order[dimension]
                                         : llvm::find(order, dimension) -
                                               order.begin());
      })
      .Case([&](tt::ReduceOp reduce) {
        return reachAll(own, dimension) &&
               ((!isResult && reduce.getAxis() == dimension) ||
                reachAll(others, withGap(reduce.getAxis(), isResult)));
      })
      .Default([&](Operation *) {
        return (isPointwise(op) || getAccessedPointers(op) ||
                isa<tt::AssertOp>(op)) &&
               reachAll(own, dimension) && reachAll(others, dimension);
      });
}

std::optional<Axis> Axis::find(tt::MakeRangeOp range) {
  Axis axis;
  axis.size = range.getType().getNumElements();
  if (axis.size == 1)
    return std::nullopt;
  axis.reach(range, 0);
  for (size_t next = 0; next < axis.dimensions.size(); ++next) {
    auto [tile, dimension] = axis.dimensions.begin()[next];
    SmallVector<Operation *> neighbours(tile.getUsers());
    Operation *definition = tile.getDefiningOp();
    neighbours.push_back(definition ? definition
                                    : tile.getParentBlock()->getParentOp());
    for (Operation *op : neighbours)
      if (!axis.cross(op, tile, dimension))
        return std::nullopt;
  }
  return axis;
}

SmallVector<tt::MakeRangeOp> Axis::getRanges() const {
  SmallVector<tt::MakeRangeOp> ranges;
  for (Operation *op : ops)
    if (auto range = dyn_cast<tt::MakeRangeOp>(op))
      ranges.push_back(range);
  return ranges;
}

IndexBits Axis::getBits(Value tile) const {
  return axisBits(tt::getShape(tile.getType()), dimensions.lookup(tile));
}

bool Axis::isReducedBy(Operation *op) const {
  auto reduce = dyn_cast<tt::ReduceOp>(op);
  return reduce && contains(op->getOperand(0)) &&
         dimensions.lookup(op->getOperand(0)) == reduce.getAxis();
}

bool Axis::isAlone() const {
  return llvm::all_of(dimensions.keys(), [&](Value tile) {
    return cast<ShapedType>(tile.getType()).getNumElements() == size;
  });
}

bool Axis::crossesControlFlow() const {
  return llvm::any_of(dimensions.keys(), [](Value tile) {
    return isa<BlockArgument>(tile) || isControlFlow(tile.getDefiningOp());
  });
}

bool Axis::keepsPlace(const Dependence &dependence) const {
  Value first = getAccessedPointers(dependence.earlier),
        second = getAccessedPointers(dependence.later);
  return dependence.kind == Dependence::Kind::Memory && contains(first) &&
         contains(second) &&
         dependence.elements.keeps(getBits(first), getBits(second));
}

void Axis::fenceStores(const DependenceAnalysis &dependences,
                       bool widens) const {
  Operation *kernel = ops.front()->getParentOfType<tt::FuncOp>();
  llvm::SetVector<Operation *> places;
  for (Operation *store :
       llvm::make_filter_range(dependences.getOps(kernel), writesThrough))
    for (const Dependence &dependence :
         dependences.findPredecessors(store, kernel)) {
      // An order of all pairs does not rest on indices.
      if (!dependence.elements.getDomain() ||
          writesThrough(dependence.earlier) ||
          !(ops.contains(store) || ops.contains(dependence.earlier)) ||
          (!widens && keepsPlace(dependence)))
        continue;
      Operation *place = store;
      while (!place->getParentOp()->isAncestor(dependence.earlier))
        place = place->getParentOp();
      places.insert(place);
    }
  for (Operation *place : places) {
    TileBuilder b(place);
    LoadFenceOp::create(b);
  }
}

Value Axis::spread(TileBuilder &builder, Value line, Value tile) const {
  return builder.spread(line, dimensions.lookup(tile),
                        tt::getShape(tile.getType()));
}

Value Axis::buildCoordinates(TileBuilder &builder, Value tile) const {
  return builder.coordinates(tt::getShape(tile.getType()),
                             dimensions.lookup(tile));
}

void Axis::resize(int64_t newSize) {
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

Axis Axis::clone(IRMapping &copies) const {
  Axis copy;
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

LogicalResult Axis::moveAfter(Operation *anchor) {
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

void Axis::renumber(Value coordinates) {
  for (tt::MakeRangeOp range : getRanges())
    range.replaceAllUsesWith(TileBuilder(range).binary<arith::AddIOp>(
        coordinates, range.getStart()));
}

LogicalResult Axis::rotate(Value amount) {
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

void tile::restrictAccess(TileBuilder &builder, Operation *access, Value mask) {
  llvm::TypeSwitch<Operation *>(access)
      .Case<tt::LoadOp, tt::StoreOp, CopyAsyncOp>([&](auto op) {
        op.getMaskMutable().assign(builder.both(mask, op.getMask()));
      });
}
