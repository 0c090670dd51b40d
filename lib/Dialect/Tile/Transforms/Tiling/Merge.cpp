//===- Merge.cpp - One tile for several instances -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Group.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/Placement.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Preparation
//===----------------------------------------------------------------------===//

/// Masks the instances past the end of the group. Along a concatenated
/// dimension that is a bound on the index, as a kernel's own masks are. Returns
/// the most that an instance adds to such an index.
static int64_t maskMissing(const Group &group, const Variance &variance,
                           const Placement &placement) {
  int64_t longestStep = 1;
  for (Operation *op : variance.getOps()) {
    predicate(op, [&](TileBuilder &b, Value like) {
      using arith::CmpIPredicate::slt;
      ArrayRef<int64_t> shape = tt::getShape(like.getType());
      auto [dimension, isNew] = placement.get(op);
      if (isNew)
        return b.stretch(b.compare(slt, group.number, group.end), shape);
      int64_t size = shape[dimension];
      longestStep = std::max(longestStep, size);
      Value range = tt::MakeRangeOp::create(b, 0, size);
      Value indices = b.binary<arith::AddIOp>(
          range, b.binary<arith::MulIOp>(group.number, size));
      Value end = b.binary<arith::MulIOp>(group.end, size);
      return b.spread(b.compare(slt, indices, end), dimension, shape);
    });
  }
  return longestStep;
}

/// Keeps a store after a load at its own index, where merging would give the
/// two elements different indices.
static void fenceRenumbered(tt::FuncOp kernel, const Variance &variance,
                            const Placement &placement) {
  AddressAnalysis addresses(kernel);
  DataDependence data;
  auto countOuter = [&](Operation *access) -> int64_t {
    ArrayRef<int64_t> shape =
        tt::getShape(getAccessedPointers(access).getType());
    return variance.varies(access) ? llvm::product_of(shape.take_front(
                                         placement.get(access).dimension))
                                   : 0;
  };
  fenceStores(kernel, DependenceAnalysis(kernel, addresses),
              [&](const Dependence &pair) {
                Value loaded = getAccessedPointers(pair.earlier),
                      stored = getAccessedPointers(pair.later);
                int64_t count = countElements(loaded);
                if (count != countElements(stored) ||
                    countOuter(pair.earlier) == countOuter(pair.later))
                  return false;
                auto flow = data.find(pair.earlier, pair.later);
                return !flow ||
                       flow->join(IndexMap::identity(count - 1)) != *flow;
              });
}

//===----------------------------------------------------------------------===//
// Merging
//===----------------------------------------------------------------------===//

namespace {

class Merger {
public:
  Merger(const Group &group, const Variance &variance,
         const Placement &placement)
      : group(group), variance(variance), placement(placement),
        first(variance, group.first) {}

  /// Returns the longest step of a range.
  int64_t run(ArrayRef<Operation *> sums);

private:
  RankedTensorType getType(Value value, Stacking place) const {
    return RankedTensorType::get(place.merge(getShape(value), group.size),
                                 getElementTypeOrSelf(value));
  }

  /// All instances of `value`, at `place`.
  Value get(Value value, Stacking place);
  Value move(Value value, Stacking to);
  Value repeat(Value value, Stacking place);
  Value splat(TileBuilder &b, Value scalar, Value like, Stacking place);

  /// Builds what `op` does for all instances, and returns its results.
  SmallVector<Value> build(Operation *op, Stacking place);
  Value buildRange(TileBuilder &b, const SteppedRange &stepped, Value sum);
  Operation *copy(TileBuilder &b, Operation *op, Stacking place);

  const Group &group;
  const Variance &variance;
  const Placement &placement;
  Instance first;
  /// By value, dimension and whether that is new.
  DenseMap<std::tuple<Value, unsigned, unsigned>, Value> merged;
  int64_t longestStep = 1;
};

} // namespace

static TileBuilder buildAfter(Value value) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return {builder, value.getLoc()};
}

/// Repeats each slice along `dimension` so many `times`.
static Value lengthen(TileBuilder &b, Value tile, unsigned dimension,
                      int64_t times) {
  if (times == 1)
    return tile;
  ArrayRef<int64_t> shape = tt::getShape(tile.getType());
  Value column = tt::ExpandDimsOp::create(b, tile, dimension + 1);
  return b.reshape(
      b.stretch(column, Stacking{dimension + 1}.merge(shape, times)),
      Stacking{dimension, false}.merge(shape, times));
}

Value Merger::get(Value value, Stacking place) {
  std::tuple key(value, place.dimension, unsigned(place.isNew));
  if (Value known = merged.lookup(key))
    return known;
  Value result;
  if (auto op = value.getDefiningOp<tt::SplatOp>())
    result = build(op, place).front();
  else
    result = variance.varies(value) ? move(value, place) : repeat(value, place);
  return merged[key] = result;
}

/// Takes the instances from where they are.
Value Merger::move(Value value, Stacking to) {
  Stacking from = placement.get(value);
  Value tile = merged.at({value, from.dimension, from.isNew});
  TileBuilder b = buildAfter(tile);
  ArrayRef<int64_t> shape = getShape(value);
  if (from.dimension != to.dimension) {
    auto order = llvm::to_vector(llvm::seq<int32_t>(shape.size() + 1));
    order.erase(order.begin() + from.dimension);
    order.insert(order.begin() + to.dimension, int32_t(from.dimension));
    tile = tt::TransOp::create(
        b, b.reshape(tile, Stacking{from.dimension}.merge(shape, group.size)),
        order);
  }
  return b.reshape(tile, to.merge(shape, group.size));
}

/// Gives each instance a copy of a value that does not vary.
Value Merger::repeat(Value value, Stacking place) {
  TileBuilder b = buildAfter(value);
  RankedTensorType type = getType(value, place);
  ArrayRef<int64_t> shape = getShape(value);
  if (SplatElementsAttr constant; matchPattern(value, m_Constant(&constant)))
    return arith::ConstantOp::create(b, constant.resizeSplat(type));
  if (!isTile(value) || (!place.isNew && shape[place.dimension] == 1))
    return b.stretch(value, type.getShape());

  // Indices are computed again, so that they stay plain to the analyses.
  if (Operation *op = value.getDefiningOp(); op && !place.isNew) {
    if (isa<tt::BroadcastOp>(op) &&
        getShape(op->getOperand(0))[place.dimension] == 1)
      return b.stretch(op->getOperand(0), type.getShape());
    if (isa<tt::BroadcastOp, tt::ExpandDimsOp>(op) ||
        (isPointwise(op) && isPure(op) && op->getNumResults() == 1 &&
         !type.getElementType().isFloat()))
      return build(op, place).front();
  }
  Value one = tt::ExpandDimsOp::create(b, value, place.dimension);
  return b.reshape(
      b.stretch(one, Stacking{place.dimension}.merge(shape, group.size)),
      type.getShape());
}

/// Gives each instance its `scalar`, in the shape of `like`.
Value Merger::splat(TileBuilder &b, Value scalar, Value like, Stacking place) {
  ArrayRef<int64_t> shape = getType(like, place).getShape();
  if (!variance.varies(scalar))
    return b.stretch(scalar, shape);
  Value line = lengthen(b, get(scalar, Stacking()), 0,
                        shape[place.dimension] / group.size);
  return b.spread(line, place.dimension, shape);
}

Value Merger::buildRange(TileBuilder &b, const SteppedRange &stepped,
                         Value sum) {
  RankedTensorType type = getType(sum, {stepped.dimension, false});
  longestStep = std::max(longestStep, countElements(stepped.range));
  Value range = b.resize(b.coordinates(type.getShape(), stepped.dimension),
                         type.getElementType());
  return b.binary<arith::AddIOp>(
      b.stretch(first.get(stepped.start), type.getShape()), range);
}

/// The same op on merged tiles.
Operation *Merger::copy(TileBuilder &b, Operation *op, Stacking place) {
  Operation *clone = op->clone();
  for (OpOperand &use : op->getOpOperands()) {
    Value operand = use.get();
    bool isSplat =
        !isTile(operand) && op->getNumResults() && isTile(op->getResult(0));
    // The dot's other operand is what the instances share.
    if (auto dot = dyn_cast<tt::DotOp>(op);
        dot &&
        use.getOperandNumber() + place.dimension + 1 == dot.getType().getRank())
      continue;
    clone->setOperand(use.getOperandNumber(),
                      isSplat
                          ? splat(b, operand, op->getResult(0), place)
                          : get(operand, *Placement::getWanted(use, place)));
  }
  for (auto [original, result] :
       llvm::zip(op->getResults(), clone->getResults()))
    result.setType(getType(original, place));
  return b.insert(clone);
}

SmallVector<Value> Merger::build(Operation *op, Stacking place) {
  using Values = SmallVector<Value>;
  TileBuilder b(op);
  if (auto stepped = SteppedRange::match(op, variance);
      stepped && place == Stacking{stepped->dimension, false})
    return {buildRange(b, *stepped, op->getResult(0))};

  auto getSource = [&] {
    return get(op->getOperand(0),
               *Placement::getWanted(op->getOpOperand(0), place));
  };
  auto getResultShape = [&] {
    return getType(op->getResult(0), place).getShape();
  };
  auto shift = [&](unsigned axis) {
    return axis + (place.isNew && place.dimension <= axis);
  };
  return llvm::TypeSwitch<Operation *, Values>(op)
      .Case([&](tt::SplatOp splatOp) {
        return Values{splat(b, splatOp.getSrc(), splatOp, place)};
      })
      .Case([&](tt::ExpandDimsOp expand) {
        if (place == Stacking{expand.getAxis(), false})
          return Values{getSource()};
        return Values{
            tt::ExpandDimsOp::create(b, getSource(), shift(expand.getAxis()))};
      })
      .Case([&](tt::BroadcastOp) {
        Value source = getSource();
        unsigned along = place.dimension;
        int64_t times =
            getResultShape()[along] / tt::getShape(source.getType())[along];
        return Values{
            b.stretch(lengthen(b, source, along, times), getResultShape())};
      })
      .Case([&](tt::ReshapeOp) {
        return Values{b.reshape(getSource(), getResultShape())};
      })
      .Case([&](tt::TransOp trans) {
        SmallVector<int32_t> order(place.isNew, 0);
        for (int32_t dimension : trans.getOrder())
          order.push_back(dimension + place.isNew);
        return Values{tt::TransOp::create(b, getSource(), order)};
      })
      .Case<tt::ReduceOp, tt::ScanOp>([&](auto combining) -> Values {
        auto clone = cast<decltype(combining)>(copy(b, op, place));
        clone.setAxis(shift(combining.getAxis()));
        return clone.getResults();
      })
      .Default([&](Operation *) -> Values {
        return copy(b, op, place)->getResults();
      });
}

int64_t Merger::run(ArrayRef<Operation *> sums) {
  auto define = [&](Value value, Value tile) {
    Stacking place = placement.get(value);
    merged[{value, place.dimension, place.isNew}] = tile;
  };
  TileBuilder b = buildAfter(group.number);
  define(group.number,
         b.binary<arith::AddIOp>(tt::MakeRangeOp::create(b, 0, group.size),
                                 group.first));

  SmallVector<Channel> channels;
  SmallVector<Operation *> replaced;
  // What control flow hands on keeps its type while the old ops are still read.
  SmallVector<std::pair<Value, Value>> standIns;
  for (Operation *op : variance.getOps()) {
    for (Channel &channel : getChannels(op)) {
      if (!variance.varies(channel.targets.front()))
        continue;
      for (Value target : channel.targets) {
        TileBuilder after = buildAfter(target);
        Value standIn =
            UnrealizedConversionCastOp::create(
                after, getType(target, placement.get(target)), ValueRange())
                .getResult(0);
        standIns.emplace_back(target, standIn);
        define(target, standIn);
      }
      channels.push_back(std::move(channel));
    }
    if (!isControlFlow(op)) {
      replaced.push_back(op);
      if (!isa<tt::SplatOp>(op))
        for (auto [value, tile] :
             llvm::zip(op->getResults(), build(op, placement.get(op))))
          define(value, tile);
    }
  }
  for (Operation *sum : sums)
    for (auto [use, place] : Placement::getSummed(sum))
      use->set(get(use->get(), place));
  for (const Channel &channel : channels)
    for (OpOperand *source : channel.sources)
      source->set(get(source->get(), placement.get(channel.targets.front())));
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  for (auto [target, standIn] : standIns) {
    target.setType(standIn.getType());
    standIn.replaceAllUsesWith(target);
    standIn.getDefiningOp()->erase();
  }
  group.number.getDefiningOp()->erase();
  return longestStep;
}

llvm::Expected<Expr> tile::merge(const Group &group, const Expr &instances,
                                 ArrayRef<Operation *> sums) {
  auto kernel = group.number.getDefiningOp()->getParentOfType<tt::FuncOp>();
  Variance unmasked(group.number, group.scope, sums);
  llvm::Expected<Placement> placement = Placement::find(unmasked, sums);
  if (!placement)
    return placement.takeError();
  fenceRenumbered(kernel, unmasked, *placement);
  int64_t maskStep = group.end ? maskMissing(group, unmasked, *placement) : 1;

  Variance variance(group.number, group.scope, sums);
  int64_t step =
      Merger(group, variance, llvm::cantFail(Placement::find(variance, sums)))
          .run(sums);
  return instances <= INT32_MAX / std::max(step, maskStep) - group.size;
}
