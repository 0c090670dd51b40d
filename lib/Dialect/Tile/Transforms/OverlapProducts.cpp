//===- OverlapProducts.cpp - Products that stay in flight -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OverlapProducts.h"
#include "Lookahead.h"
#include "SharedTiles.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/IRMapping.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using Values = SmallVector<Value>;

std::optional<std::pair<WaitMmaOp, WaitMmaOp>>
tile::detachProducts(scf::ForOp loop,
                     function_ref<bool(Value)> outlivesIteration) {
  SmallVector<MmaOp> products;
  loop.walk([&](MmaOp product) { products.push_back(product); });
  auto onlyAccumulates = [&](MmaOp product) {
    auto sums = dyn_cast<BlockArgument>(product.getC());
    OpOperand *next = sums && sums.getOwner() == loop.getBody()
                          ? loop.getTiedLoopYieldedValue(sums)
                          : nullptr;
    return next && next->get() == product && sums.hasOneUse() &&
           product->hasOneUse() && product.getInstruction().isAsync &&
           llvm::all_of(product->getOperands().take_front(2),
                        [&](Value factor) {
                          factor = getViewed(factor);
                          return loop.isDefinedOutsideOfLoop(factor) ||
                                 outlivesIteration(factor);
                        });
  };
  if (products.empty() || !llvm::all_of(products, onlyAccumulates))
    return std::nullopt;

  std::pair<WaitMmaOp, WaitMmaOp> waits;
  OpBuilder builder(loop.getContext());
  auto await = [&](Value sums, unsigned pending) {
    auto wait = WaitMmaOp::create(builder, sums.getLoc(), sums.getType(),
                                  pending, sums);
    sums.replaceAllUsesExcept(wait, wait);
    return wait;
  };
  builder.setInsertionPointAfter(products.back());
  waits.first = await(products.back(), products.size());
  builder.setInsertionPointAfter(loop);
  for (MmaOp product : products) {
    product.setInFlight(true);
    waits.second =
        await(loop.getTiedLoopResult(cast<BlockArgument>(product.getC())), 0);
  }
  return waits;
}

namespace {

/// for i {                          s = first(0);  p = f(s)
///   s = first(i)                   for i from 1 {
///   p = f(s)                ->       start s = first(i)
///   sums = second(p, i)              start sums = second(p, i - 1)
/// }                                  wait for s;  f(s)
///                                    wait for sums;  p = the end of f
///                                  }
///                                  sums = second(p, last)
class Rotation {
public:
  Rotation(scf::ForOp loop, MmaOp first, MmaOp second)
      : loop(loop), first(first), second(second) {}

  LogicalResult analyze();
  void apply(Value turns);

private:
  /// When an op of the body runs.
  enum class Phase : uint8_t {
    BeforeFirst,
    /// While the second product of the iteration before is in flight.
    Between,
    /// After it, for it needs its sums or its registers.
    Late,
    /// With the second product, an iteration late.
    Delayed,
    Releasing
  };

  void run(Phase phase, OpBuilder &builder, IRMapping &mapping);
  /// A state is what the loop carries, with the operands of a second product in
  /// place of its result: the sums there, and a factor in registers at the end.
  Values getState(IRMapping &mapping);
  Values runFirstIteration(OpBuilder &builder);
  Values runIteration(OpBuilder &builder, Value counter, ValueRange state,
                      Value turns);
  MmaOp startSecond(OpBuilder &builder, ValueRange state);

  scf::ForOp loop;
  MmaOp first, second;
  /// Of the sums among the carried values.
  unsigned position = 0;
  DenseMap<Operation *, Phase> phases;
};

} // namespace

LogicalResult Rotation::analyze() {
  Block *body = loop.getBody();
  if (!second->hasOneUse() || *second->user_begin() != body->getTerminator())
    return failure();
  position = second->use_begin()->getOperandNumber();

  SmallVector<Value> delayedQueues;
  for (Value factor : second->getOperands().take_front(2)) {
    if (!isa<SharedType>(factor.getType()) ||
        loop.isDefinedOutsideOfLoop(factor))
      continue;
    for (;
         isa_and_present<ViewOp>(factor.getDefiningOp()) && factor.hasOneUse();
         factor = factor.getDefiningOp()->getOperand(0))
      phases[factor.getDefiningOp()] = Phase::Delayed;
    auto take = factor.getDefiningOp<ConsumerWaitOp>();
    if (!take || !factor.hasOneUse() || take->getBlock() != body)
      return failure();
    phases[take] = Phase::Delayed;
    delayedQueues.push_back(take.getPipeline());
  }

  auto isLate = [&](Value value) {
    return value == loop.getRegionIterArg(position) ||
           phases.lookup(value.getDefiningOp()) == Phase::Late;
  };
  for (Operation &op : body->without_terminator()) {
    if (isControlFlow(&op))
      return failure();
    if (&op == second || phases.contains(&op))
      continue;
    auto release = dyn_cast<ConsumerReleaseOp>(op);
    bool makesFactor = &op == second.getA().getDefiningOp() && op.hasOneUse() &&
                       isMemoryEffectFree(&op);
    if (release && llvm::is_contained(delayedQueues, release.getPipeline()))
      phases[&op] = Phase::Releasing;
    else if (makesFactor || llvm::any_of(op.getOperands(), isLate))
      phases[&op] = Phase::Late;
    else if (&op != first)
      phases[&op] =
          op.isBeforeInBlock(first) ? Phase::BeforeFirst : Phase::Between;
    if (phases.lookup(&op) == Phase::Late && !isMemoryEffectFree(&op))
      return failure();
  }
  return success();
}

void Rotation::run(Phase phase, OpBuilder &builder, IRMapping &mapping) {
  for (Operation &op : *loop.getBody())
    if (auto found = phases.find(&op);
        found != phases.end() && found->second == phase)
      builder.clone(op, mapping);
}

Values Rotation::getState(IRMapping &mapping) {
  Values state(loop.getYieldedValues());
  state[position] = second.getC();
  if (isTile(second.getA()))
    state.push_back(second.getA());
  return llvm::map_to_vector<6>(
      state, [&](Value value) { return mapping.lookupOrDefault(value); });
}

MmaOp Rotation::startSecond(OpBuilder &builder, ValueRange state) {
  IRMapping mapping;
  mapping.map(second.getC(), state[position]);
  if (isTile(second.getA()))
    mapping.map(second.getA(), state.back());
  run(Phase::Delayed, builder, mapping);
  return cast<MmaOp>(builder.clone(*second, mapping));
}

Values Rotation::runFirstIteration(OpBuilder &builder) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), loop.getLowerBound());
  mapping.map(loop.getRegionIterArgs(), loop.getInitArgs());
  run(Phase::BeforeFirst, builder, mapping);
  builder.clone(*first, mapping);
  run(Phase::Between, builder, mapping);
  run(Phase::Late, builder, mapping);
  return getState(mapping);
}

Values Rotation::runIteration(OpBuilder &builder, Value counter,
                              ValueRange state, Value turns) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(), state);
  run(Phase::BeforeFirst, builder, mapping);

  if (turns)
    PingPongWaitOp::create(builder, first.getLoc(), turns);
  auto scores = cast<MmaOp>(builder.clone(*first, mapping));
  MmaOp sums = startSecond(builder, state);
  if (turns)
    PingPongArriveOp::create(builder, second.getLoc(), turns);

  auto await = [&](MmaOp product, unsigned pending) -> Value {
    product.setInFlight(true);
    return WaitMmaOp::create(builder, product.getLoc(), product.getType(),
                             pending, product);
  };
  mapping.map(first.getResult(), await(scores, 1));
  run(Phase::Between, builder, mapping);
  mapping.map(loop.getRegionIterArg(position), await(sums, 0));
  run(Phase::Releasing, builder, mapping);
  run(Phase::Late, builder, mapping);
  return getState(mapping);
}

void Rotation::apply(Value turns) {
  auto runAll = [&](OpBuilder &builder, Location loc) {
    Values state = runFirstIteration(builder);
    Value next = arith::AddIOp::create(builder, loc, loop.getLowerBound(),
                                       loop.getStep());
    state =
        scf::ForOp::create(
            builder, loc, next, loop.getUpperBound(), loop.getStep(), state,
            [&](OpBuilder &nested, Location, Value counter,
                ValueRange carried) {
              scf::YieldOp::create(
                  nested, loc, runIteration(nested, counter, carried, turns));
            },
            loop.getUnsignedCmp())
            .getResults();
    state[position] = startSecond(builder, state);
    IRMapping none;
    run(Phase::Releasing, builder, none);
    scf::YieldOp::create(builder, loc,
                         ArrayRef(state).take_front(loop.getNumResults()));
  };
  TileBuilder b(loop);
  Value runs = isInRange(b, loop, loop.getLowerBound());
  loop.replaceAllUsesWith(
      scf::IfOp::create(b, runs, runAll, [&](OpBuilder &builder, Location loc) {
        scf::YieldOp::create(builder, loc, loop.getInitArgs());
      }));
  loop.erase();
}

void tile::overlapProducts(scf::ForOp loop, function_ref<Value()> getPingPong) {
  auto products = llvm::to_vector(loop.getOps<MmaOp>());
  if (products.size() != 2)
    return;
  if (Rotation rotation(loop, products[0], products[1]);
      succeeded(rotation.analyze()))
    rotation.apply(getPingPong());
}
