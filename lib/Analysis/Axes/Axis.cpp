//===- Axis.cpp - A dimension that tiles share ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Axis.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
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
                isa<tt::AssertOp, tt::ScanOp>(op)) &&
               reachAll(own, dimension) && reachAll(others, dimension);
      });
}

std::optional<Axis> Axis::find(tt::MakeRangeOp range, bool allowScans) {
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
      if ((isa<tt::ScanOp>(op) && !allowScans) ||
          !axis.cross(op, tile, dimension))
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

bool Axis::isScannedBy(Operation *op) const {
  auto scan = dyn_cast<tt::ScanOp>(op);
  return scan && contains(op->getOperand(0)) &&
         dimensions.lookup(op->getOperand(0)) == scan.getAxis();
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

void kiln::forEachAxis(tt::FuncOp kernel, function_ref<void(Axis)> visit) {
  SmallVector<tt::MakeRangeOp> ranges;
  kernel.walk([&](tt::MakeRangeOp range) { ranges.push_back(range); });
  DenseSet<Operation *> done;
  for (tt::MakeRangeOp range : ranges) {
    std::optional<Axis> axis =
        done.contains(range) ? std::nullopt : Axis::find(range);
    if (!axis)
      continue;
    done.insert_range(axis->getRanges());
    visit(std::move(*axis));
  }
}
