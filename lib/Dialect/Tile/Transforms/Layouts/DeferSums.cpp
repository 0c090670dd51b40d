//===- DeferSums.cpp - Sums that threads join after the loop --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/Softmax.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

namespace kiln::tile {
#define GEN_PASS_DEF_DEFERSUMSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// `carried * factor + reduce(terms)`, with or without the factor.
struct Step {
  tt::ReduceOp reduce;
  /// Gives the reduction's result the sum's shape, if that has a further one.
  tt::ExpandDimsOp expansion;
  OpOperand *factor;
};

/// The ways from a carried sum to its next value: one, or one for each branch.
struct RunningSum {
  LogicalResult trace(Value next, BlockArgument carried);

  SmallVector<Step, 2> steps;
  /// What holds the sum on the way.
  SmallVector<Value> values;
};

/// Builds tiles of partial sums. They have the shape of a reduction's operand,
/// without the part of its axis that each thread holds itself.
class PartBuilder {
public:
  PartBuilder(tt::ReduceOp reduce, Partition partition);

  /// Whether threads have anything to join, and end with a copy each.
  bool isDivided() const {
    return shape[reduce.getAxis()] > 1 &&
           getLayout(reduce->getResult(0).getType(), partition) ==
               removeBits(layout, axisBits(shape, reduce.getAxis()));
  }
  Value reduceRegisters(TileBuilder &b) const;
  /// Gives each part a copy of its total's `value`.
  Value spread(TileBuilder &b, Value value) const;
  /// Gives it to the first part, and nothing to the others.
  Value giveToFirst(TileBuilder &b, Value value) const;
  Value join(TileBuilder &b, Value parts) const;

private:
  static RankedTensorType getType(ArrayRef<int64_t> shape, Type element,
                                  const Layout &layout) {
    return withLayout(RankedTensorType::get(shape, element), layout);
  }
  static Value reshape(TileBuilder &b, Value tile, ArrayRef<int64_t> shape) {
    return tt::ReshapeOp::create(
        b, cast<RankedTensorType>(tile.getType()).clone(shape), tile);
  }
  /// `tile` has the same elements as one of this `narrow` shape.
  Value broadcast(TileBuilder &b, Value tile, ArrayRef<int64_t> narrow) const {
    return tt::BroadcastOp::create(
        b, getType(shape, getElementTypeOrSelf(tile), layout),
        reshape(b, tile, narrow));
  }

  mutable tt::ReduceOp reduce;
  Partition partition;
  /// The bits of the operand's index that each thread sums over.
  IndexBits own;
  SmallVector<int64_t> shape;
  Layout layout;
};
} // namespace

LogicalResult RunningSum::trace(Value next, BlockArgument carried) {
  if (!next.hasOneUse())
    return failure();
  values.push_back(next);
  if (auto branch = next.getDefiningOp<scf::IfOp>()) {
    unsigned position = cast<OpResult>(next).getResultNumber();
    return success(
        succeeded(trace(branch.thenYield().getOperand(position), carried)) &&
        succeeded(trace(branch.elseYield().getOperand(position), carried)));
  }
  auto add = next.getDefiningOp<arith::AddFOp>();
  if (!add)
    return failure();
  unsigned side = isa_and_present<tt::ReduceOp, tt::ExpandDimsOp>(
      add.getRhs().getDefiningOp());
  Value term = add->getOperand(side);
  auto expansion = term.getDefiningOp<tt::ExpandDimsOp>();
  auto reduce =
      (expansion ? expansion.getSrc() : term).getDefiningOp<tt::ReduceOp>();
  if (!reduce || !reduce->hasOneUse() || !term.hasOneUse() ||
      reduce->getBlock() != add->getBlock() ||
      getCombiningKind(reduce.getCombiner()) != arith::AtomicRMWKind::addf)
    return failure();
  Value kept = add->getOperand(1 - side);
  Step &step = steps.emplace_back(reduce, expansion, nullptr);
  if (auto rescale = kept.getDefiningOp<arith::MulFOp>();
      rescale && rescale->hasOneUse()) {
    values.push_back(rescale);
    step.factor = &rescale->getOpOperand(rescale.getLhs() == carried);
    kept = rescale->getOperand(rescale.getLhs() != carried);
  }
  return success(kept == carried &&
                 (!step.factor || getRescaledMaximum(step.factor->get())));
}

PartBuilder::PartBuilder(tt::ReduceOp reduce, Partition partition)
    : reduce(reduce), partition(partition),
      shape(tt::getShape(reduce->getOperand(0).getType())),
      layout(getLayout(reduce->getOperand(0).getType(), partition)) {
  own = axisBits(shape, reduce.getAxis()) & ~layout.threadSpan();
  shape[reduce.getAxis()] >>= llvm::popcount(own);
  layout = removeBits(layout, own);
}

Value PartBuilder::reduceRegisters(TileBuilder &b) const {
  // Each bit of the axis becomes a dimension, and a thread's own go last.
  Value terms = reduce->getOperand(0);
  ArrayRef<int64_t> whole = tt::getShape(terms.getType());
  unsigned axis = reduce.getAxis();
  SmallVector<IndexBits> bits = eachBit(axisBits(whole, axis));
  int64_t outer = llvm::product_of(whole.take_front(axis)),
          inner = bits.front();
  SmallVector<int64_t> apart(bits.size() + 2, 2);
  apart.front() = outer;
  apart.back() = inner;
  SmallVector<int32_t> order{0};
  for (bool isOwn : {false, true})
    for (auto [place, bit] : llvm::enumerate(llvm::reverse(bits)))
      if (bool(own & bit) == isOwn)
        order.push_back(place + 1);
  order.push_back(bits.size() + 1);
  Layout moved =
      getLayout(terms.getType(), partition).compose([&](IndexBits index) {
        return transposeIndex(index, apart, order);
      });
  Type element = getElementTypeOrSelf(terms);
  terms = tt::TransOp::create(b, getType(apart, element, moved),
                              reshape(b, terms, apart), order);
  terms = reshape(b, terms,
                  {outer * shape[axis], whole[axis] / shape[axis], inner});

  auto parts = cast<tt::ReduceOp>(b.clone(*reduce));
  parts->setOperand(0, terms);
  parts.setAxis(1);
  parts->getResult(0).setType(
      getType({outer * shape[axis], inner}, element, layout));
  return reshape(b, parts->getResult(0), shape);
}

Value PartBuilder::spread(TileBuilder &b, Value value) const {
  if (!isTile(value))
    return tt::SplatOp::create(b, getType(shape, value.getType(), layout),
                               value);
  SmallVector<int64_t> totals(shape);
  totals[reduce.getAxis()] = 1;
  return broadcast(b, value, totals);
}

Value PartBuilder::giveToFirst(TileBuilder &b, Value value) const {
  SmallVector<int64_t> line(shape.size(), 1);
  int64_t count = line[reduce.getAxis()] = shape[reduce.getAxis()];
  Layout along =
      removeBits(layout, allBits(shape) & ~axisBits(shape, reduce.getAxis()));
  Value numbers = tt::MakeRangeOp::create(
      b, getType(count, b.getI32Type(), along), 0, count);
  Value isFirst =
      broadcast(b, b.compare(arith::CmpIPredicate::eq, numbers, 0), line);
  Value all = spread(b, value);
  // Adding a negative zero changes no number.
  Value nothing = arith::NegFOp::create(b, b.constant(all.getType(), 0));
  return arith::SelectOp::create(b, isFirst, all, nothing);
}

Value PartBuilder::join(TileBuilder &b, Value parts) const {
  Operation *total = b.clone(*reduce);
  total->setOperand(0, parts);
  return total->getResult(0);
}

static void defer(scf::ForOp loop, BlockArgument carried, Partition partition) {
  // Parts that cancel in each iteration would overflow a narrow type.
  RunningSum sum;
  if (!isa<Float32Type, Float64Type>(getElementTypeOrSelf(carried)) ||
      failed(
          sum.trace(loop.getTiedLoopYieldedValue(carried)->get(), carried)) ||
      !carried.hasNUses(sum.steps.size()))
    return;
  tt::ReduceOp first = sum.steps.front().reduce;
  auto isAlike = [&](Step step) {
    return step.reduce.getAxis() == first.getAxis() &&
           step.reduce->getOperand(0).getType() ==
               first->getOperand(0).getType();
  };
  PartBuilder parts(first, partition);
  if (!llvm::all_of(sum.steps, isAlike) || !parts.isDivided())
    return;

  TileBuilder b(loop);
  OpOperand *initial = loop.getTiedLoopInit(carried);
  initial->set(parts.giveToFirst(b, initial->get()));
  Value result = loop.getTiedLoopResult(carried);
  sum.values.append({carried, result});
  for (Value value : sum.values)
    value.setType(initial->get().getType());
  b.setInsertionPointAfter(loop);
  Value total = parts.join(b, result);
  Operation *join = total.getDefiningOp();
  if (tt::ExpandDimsOp expansion = sum.steps.front().expansion) {
    Operation *expanded = b.clone(*expansion);
    expanded->setOperand(0, total);
    total = expanded->getResult(0);
  }
  result.replaceAllUsesExcept(total, join);
  for (auto [reduce, expansion, factor] : sum.steps) {
    PartBuilder own(reduce, partition);
    if (factor) {
      b.setInsertionPoint(factor->getOwner());
      factor->set(own.spread(b, factor->get()));
    }
    b.setInsertionPoint(reduce);
    reduce->getResult(0).replaceAllUsesWith(own.reduceRegisters(b));
    reduce.erase();
    if (expansion) {
      expansion->replaceAllUsesWith(expansion->getOperands());
      expansion.erase();
    }
  }
}

namespace {
struct DeferSums : tile::impl::DeferSumsPassBase<DeferSums> {
  void runOnOperation() override {
    FailureOr<Partition> partition = requireLayouts(getOperation());
    if (failed(partition))
      return signalPassFailure();
    getOperation().walk([&](scf::ForOp loop) {
      for (BlockArgument carried : loop.getRegionIterArgs())
        defer(loop, carried, *partition);
    });
  }
};
} // namespace
