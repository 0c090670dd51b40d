//===- Placement.cpp - Where instances lie in merged tiles ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Placement.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;

SmallVector<int64_t> Stacking::merge(ArrayRef<int64_t> shape,
                                     int64_t count) const {
  SmallVector<int64_t> merged(shape);
  if (isNew)
    merged.insert(merged.begin() + dimension, 1);
  merged[dimension] *= count;
  return merged;
}

//===----------------------------------------------------------------------===//
// Stepped ranges
//===----------------------------------------------------------------------===//

/// What each instance adds to the `scalar` of the one before. With `isPlain`,
/// the scalar must be the instance's number times that, which cannot overflow.
static std::optional<int64_t> getStep(Value scalar, const Variance &variance,
                                      bool isPlain = false) {
  if (scalar == variance.getNumber())
    return 1;
  Operation *op = scalar.getDefiningOp();
  if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
    return getStep(op->getOperand(0), variance, /*isPlain=*/true);
  if (isa_and_present<arith::MulIOp>(op)) {
    auto step = getStep(op->getOperand(0), variance, isPlain);
    int64_t factor = getConstantIntValue(op->getOperand(1)).value_or(0);
    if (step && factor > 0 && llvm::isInt<32>(factor) && llvm::isInt<32>(*step))
      return *step * factor;
  }
  if (isa_and_present<arith::AddIOp>(op) && !isPlain)
    for (unsigned side : {0, 1})
      if (!variance.varies(op->getOperand(1 - side)))
        return getStep(op->getOperand(side), variance);
  return std::nullopt;
}

/// The dimension along which `tile` counts up from zero.
static std::optional<unsigned> getRangeDimension(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (auto range = dyn_cast_if_present<tt::MakeRangeOp>(op))
    return range.getStart() == 0 ? std::optional(0U) : std::nullopt;
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp, tt::ExpandDimsOp>(op))
    return std::nullopt;
  std::optional<unsigned> dimension = getRangeDimension(op->getOperand(0));
  if (auto expand = dyn_cast<tt::ExpandDimsOp>(op); expand && dimension)
    *dimension += expand.getAxis() <= *dimension;
  return dimension;
}

std::optional<SteppedRange> SteppedRange::match(Operation *op,
                                                const Variance &variance) {
  if (!isa<arith::AddIOp>(op))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    auto splat = op->getOperand(side).getDefiningOp<tt::SplatOp>();
    Value range = op->getOperand(1 - side);
    std::optional<unsigned> dimension = getRangeDimension(range);
    if (splat && dimension &&
        getStep(splat.getSrc(), variance) == countElements(range))
      return SteppedRange{splat.getSrc(), range, *dimension};
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

/// The place in `source` that has the same elements before it as `place` has in
/// `result`.
static std::optional<Stacking> undoReshape(ArrayRef<int64_t> source,
                                           ArrayRef<int64_t> result,
                                           Stacking place) {
  int64_t outer = llvm::product_of(result.take_front(place.dimension));
  auto dimensions = llvm::to_vector(llvm::seq<unsigned>(source.size()));
  // Instances are best concatenated along a dimension that is not empty.
  if (!place.isNew)
    std::ranges::reverse(dimensions);
  for (unsigned dimension : dimensions)
    if (llvm::product_of(source.take_front(dimension)) == outer)
      return Stacking{dimension, place.isNew};
  return std::nullopt;
}

std::optional<Stacking> Placement::getWanted(OpOperand &use, Stacking place) {
  using Result = std::optional<Stacking>;
  auto [dimension, isNew] = place;
  auto unless = [&](bool isRefused) {
    return isRefused ? Result() : Result(place);
  };
  ArrayRef<int64_t> shape = tt::getShape(use.get().getType());
  return llvm::TypeSwitch<Operation *, Result>(use.getOwner())
      .Case([](tt::SplatOp) { return Stacking(); })
      .Case([&](tt::ExpandDimsOp op) {
        return Stacking{dimension - (dimension > op.getAxis()),
                        isNew || dimension == op.getAxis()};
      })
      .Case([&](tt::ReduceOp op) {
        return Stacking{dimension + (dimension + !isNew > op.getAxis()), isNew};
      })
      .Case([&](tt::ScanOp op) {
        return unless(!isNew && dimension == op.getAxis());
      })
      .Case([&](tt::TransOp op) -> Result {
        return isNew ? unless(dimension != 0)
                     : Stacking{unsigned(op.getOrder()[dimension]), false};
      })
      .Case([&](tt::ReshapeOp op) {
        return undoReshape(shape, op.getType().getShape(), place);
      })
      .Case([&](tt::JoinOp) {
        return unless(dimension >= shape.size() && place != Stacking());
      })
      .Default([&](Operation *) { return place; });
}

SmallVector<std::pair<OpOperand *, Stacking>, 2>
Placement::getSummed(Operation *sum) {
  if (auto reduce = dyn_cast<tt::ReduceOp>(sum))
    return {{&sum->getOpOperand(0), {reduce.getAxis(), false}}};
  unsigned last = tt::getShape(sum->getResult(0).getType()).size() - 1;
  return {{&sum->getOpOperand(0), {last, false}},
          {&sum->getOpOperand(1), {last - 1, false}}};
}

Stacking Placement::get(Operation *op) const {
  if (op->getNumResults())
    return get(op->getResult(0));
  for (Value operand : op->getOperands())
    if (places.contains(operand))
      return get(operand);
  return {};
}

/// The op that defines `value`, or the control flow that hands it on.
static Operation *getSource(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : value.getParentBlock()->getParentOp();
}

void Placement::assign(Value value, Stacking place) {
  // A splat is made anew for each use.
  if (!isTile(value) || !variance->varies(value) || places.contains(value) ||
      value.getDefiningOp<tt::SplatOp>())
    return;
  Operation *op = getSource(value);
  SmallVector<Value> alike(op->getResults());
  for (const Channel &channel : getChannels(op))
    if (llvm::is_contained(channel.targets, value))
      alike.assign(channel.targets);
  if (op->getNumOperands() && !getWanted(op->getOpOperand(0), place))
    place = {};
  for (Value each : alike)
    places.try_emplace(each, place);
}

/// Places the tiles of the owner of `use` to suit it.
void Placement::spread(OpOperand &use) {
  Stacking place = get(use.get());
  Operation *op = use.getOwner();
  if (isControlFlow(op)) {
    for (Value target : getForwardedValues(use))
      assign(target, place);
    return;
  }
  if (!op->getNumResults()) {
    for (Value operand : op->getOperands())
      assign(operand, place);
    return;
  }
  Value result = op->getResult(0);
  unsigned rank = tt::getShape(result.getType()).size();
  for (bool isNew : {true, false})
    for (unsigned step : llvm::seq(rank + isNew))
      if (Stacking own{isNew ? step : rank - 1 - step, isNew};
          getWanted(use, own) == place)
        return assign(result, own);
}

/// A tile's users say more of its best place than its sources do, so each round
/// goes back as far as it can before it goes on.
void Placement::flood() {
  for (size_t traced = flooded; flooded < places.size(); ++flooded) {
    for (; traced < places.size(); ++traced) {
      auto [value, place] = places.begin()[traced];
      Operation *op = getSource(value);
      for (const Channel &channel : getChannels(op))
        if (llvm::is_contained(channel.targets, value))
          for (OpOperand *source : channel.sources)
            assign(source->get(), place);
      if (!isControlFlow(op))
        for (OpOperand &use : op->getOpOperands())
          assign(use.get(), *getWanted(use, place));
    }
    for (OpOperand &use : places.begin()[flooded].first.getUses())
      spread(use);
  }
}

/// The instances are further rows of a dot, or further columns.
llvm::Error Placement::placeDot(tt::DotOp dot) {
  bool isWider = variance->varies(dot.getB());
  if (isWider && variance->varies(dot.getA()))
    return llvm::createStringError("they share no operand of a dot");
  assign(dot.getResult(),
         {unsigned(dot.getType().getRank()) - 2 + isWider, false});
  return llvm::Error::success();
}

static bool canMerge(Operation *op) {
  if (!isa<tt::FuncOp>(op->getParentOp()) && !isControlFlow(op->getParentOp()))
    return false;
  if (auto load = dyn_cast<tt::LoadOp>(op))
    return !load.getIsVolatile();
  return isControlFlow(op) || (isPointwise(op) && isMemoryEffectFree(op)) ||
         isa<tt::StoreOp, tt::AtomicRMWOp, tt::AssertOp, tt::DotOp,
             tt::ReduceOp, tt::ScanOp, tt::SplatOp, tt::ExpandDimsOp,
             tt::BroadcastOp, tt::ReshapeOp, tt::TransOp, tt::JoinOp,
             tt::SplitOp, tile::CopyAsyncOp>(op);
}

llvm::Expected<Placement> Placement::find(const Variance &variance,
                                          ArrayRef<Operation *> sums) {
  Placement placement(variance);
  for (Operation *sum : sums)
    for (auto [use, place] : getSummed(sum))
      placement.assign(use->get(), place);
  SmallVector<Operation *> ops = variance.getOps();
  for (Operation *op : ops) {
    if (!canMerge(op))
      return llvm::createStringError(
          "each has a " + op->getName().getStringRef() + " of its own");
    if (auto dot = dyn_cast<tt::DotOp>(op))
      if (llvm::Error error = placement.placeDot(dot))
        return std::move(error);
  }
  placement.flood();
  for (Operation *op : ops) {
    if (auto stepped = SteppedRange::match(op, variance)) {
      placement.assign(op->getResult(0), {stepped->dimension, false});
      placement.flood();
    }
  }
  return placement;
}
