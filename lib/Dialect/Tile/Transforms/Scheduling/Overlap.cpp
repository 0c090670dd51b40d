//===- Overlap.cpp - MMAs beside other work -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Overlap.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using Values = SmallVector<Value>;

WaitMmaOp tile::detach(MmaOp mma) {
  mma.setInFlight(true);
  TileBuilder b(mma->getNextNode());
  auto wait = WaitMmaOp::create(b, mma.getType(), /*pending=*/0, mma);
  mma.getResult().replaceAllUsesExcept(wait, wait);
  return wait;
}

/// Releases the operands that TMA loaded an iteration later, once `inLoop` or
/// `afterLoop` has seen their MMAs finish.
static void delayReleases(scf::ForOp loop, WaitMmaOp inLoop,
                          WaitMmaOp afterLoop) {
  DenseSet<Value> readAtOnce;
  for (ReadOp read : loop.getOps<ReadOp>())
    if (auto wait = read.getSource().getDefiningOp<ConsumerWaitOp>())
      readAtOnce.insert(wait.getPipeline());
  auto releases = llvm::filter_to_vector(
      loop.getOps<ConsumerReleaseOp>(), [&](ConsumerReleaseOp release) {
        return !readAtOnce.contains(release.getPipeline());
      });
  if (releases.empty())
    return;
  TileBuilder b(inLoop);
  b.setInsertionPointAfter(inLoop);
  Value isLater = b.compare(arith::CmpIPredicate::ne, loop.getInductionVar(),
                            loop.getLowerBound());
  auto branch = scf::IfOp::create(b, isLater);
  for (ConsumerReleaseOp release : releases)
    release->moveBefore(branch.thenYield());
  b.setInsertionPointAfter(afterLoop);
  Value hasRun = isInRange(b, loop, loop.getLowerBound());
  b.clone(*branch)->setOperand(0, hasRun);
}

/// Computes the scalars of an epilogue, such as the place of its tile, while
/// the last MMAs still run. Their divisions would leave the tensor cores idle.
static void hoistScalarsAbove(WaitMmaOp wait) {
  auto isEarlyScalar = [&](Value value) {
    Operation *op = value.getDefiningOp();
    return value.getType().isInteger() &&
           (!op || op->getBlock() != wait->getBlock() ||
            op->isBeforeInBlock(wait));
  };
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           std::next(wait->getIterator()), wait->getBlock()->end()))) {
    if (containsOp<LoopLikeOpInterface, tt::AssertOp>(&op))
      return;
    if (isa<arith::ArithDialect>(op.getDialect()) &&
        op.getResult(0).getType().isInteger() &&
        llvm::all_of(op.getOperands(), isEarlyScalar))
      op.moveBefore(wait);
  }
}

std::optional<std::pair<WaitMmaOp, WaitMmaOp>>
tile::keepMmasInFlight(scf::ForOp loop, ArrayRef<Value> multiBuffered) {
  // Only an innermost loop's pipelines are sure to hold two iterations' tiles.
  auto outlivesIteration = [&](Value tile) {
    auto wait = tile.getDefiningOp<ConsumerWaitOp>();
    return wait ? bool(getInnermostLoop(wait))
                : llvm::is_contained(multiBuffered, tile);
  };
  SmallVector<MmaOp> mmas;
  loop.walk([&](MmaOp mma) { mmas.push_back(mma); });
  auto onlyAccumulates = [&](MmaOp mma) {
    auto staysUntouched = [&](Value operand) {
      operand = getViewed(operand);
      return operand == mma.getC() || loop.isDefinedOutsideOfLoop(operand) ||
             outlivesIteration(operand);
    };
    return mma->getParentOp() == loop && getCarriedAccumulator(mma) &&
           mma.getInstruction().isAsync &&
           llvm::all_of(mma->getOperands(), staysUntouched);
  };
  if (mmas.empty() || !llvm::all_of(mmas, onlyAccumulates))
    return std::nullopt;

  std::pair<WaitMmaOp, WaitMmaOp> waits;
  OpBuilder builder(loop.getContext());
  auto waitFor = [&](Value accumulator, unsigned pending) {
    auto wait = WaitMmaOp::create(builder, accumulator.getLoc(),
                                  accumulator.getType(), pending, accumulator);
    accumulator.replaceAllUsesExcept(wait, wait);
    return wait;
  };
  builder.setInsertionPointAfter(mmas.back());
  waits.first = waitFor(mmas.back(), mmas.size());
  builder.setInsertionPointAfter(loop);
  for (MmaOp mma : mmas) {
    mma.setInFlight(true);
    waits.second =
        waitFor(loop.getTiedLoopResult(cast<BlockArgument>(mma.getC())), 0);
  }
  delayReleases(loop, waits.first, waits.second);
  hoistScalarsAbove(cast<WaitMmaOp>(loop->getNextNode()));
  return waits;
}

namespace {

/// for i {                          s = first(0);  p = f(s)
///   s = first(i)                   for i from 1 {
///   p = f(s)                ->       start s = first(i)
///   acc = second(p, i)               start acc = second(p, i - 1)
/// }                                  wait for s;  f(s)
///                                    wait for acc;  p = the end of f
///                                  }
///                                  acc = second(p, last)
class MmaDelay {
public:
  MmaDelay(scf::ForOp loop, MmaOp first, MmaOp second)
      : loop(loop), first(first), second(second) {}

  LogicalResult analyze();
  void apply(Value pingPong);

private:
  /// When an op of the body runs.
  enum class Phase : uint8_t {
    BeforeFirst,
    /// While the second MMA of the iteration before is in flight.
    Between,
    /// After it, for it needs its accumulator or its registers.
    Late,
    /// With the second MMA, an iteration late.
    Delayed,
    Releasing
  };

  void run(Phase phase, OpBuilder &builder, IRMapping &mapping);
  /// A state is what the loop carries, with the operands of a second MMA in
  /// place of its result: the accumulator there, and an operand in registers at
  /// the end.
  Values getState(IRMapping &mapping);
  Values runFirstIteration(OpBuilder &builder);
  Values runIteration(OpBuilder &builder, Value counter, ValueRange state,
                      Value pingPong);
  MmaOp startSecond(OpBuilder &builder, ValueRange state);

  scf::ForOp loop;
  MmaOp first, second;
  /// Of the accumulator among the carried values.
  unsigned position = 0;
  DenseMap<Operation *, Phase> phases;
};

} // namespace

LogicalResult MmaDelay::analyze() {
  Block *body = loop.getBody();
  if (!second->hasOneUse() || *second->user_begin() != body->getTerminator())
    return failure();
  position = second->use_begin()->getOperandNumber();

  SmallVector<Value> delayedPipelines;
  for (Value operand : second->getOperands().take_front(2)) {
    if (!isa<SharedType>(operand.getType()) ||
        loop.isDefinedOutsideOfLoop(operand))
      continue;
    for (; isa_and_present<ViewOp>(operand.getDefiningOp()) &&
           operand.hasOneUse();
         operand = operand.getDefiningOp()->getOperand(0))
      phases[operand.getDefiningOp()] = Phase::Delayed;
    auto wait = operand.getDefiningOp<ConsumerWaitOp>();
    if (!wait || !operand.hasOneUse() || wait->getBlock() != body)
      return failure();
    phases[wait] = Phase::Delayed;
    delayedPipelines.push_back(wait.getPipeline());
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
    bool makesOperand = &op == second.getA().getDefiningOp() &&
                        op.hasOneUse() && isMemoryEffectFree(&op);
    if (release && llvm::is_contained(delayedPipelines, release.getPipeline()))
      phases[&op] = Phase::Releasing;
    else if (makesOperand || llvm::any_of(op.getOperands(), isLate))
      phases[&op] = Phase::Late;
    else if (&op != first)
      phases[&op] =
          op.isBeforeInBlock(first) ? Phase::BeforeFirst : Phase::Between;
    if (phases.lookup(&op) == Phase::Late && !isMemoryEffectFree(&op))
      return failure();
  }
  return success();
}

void MmaDelay::run(Phase phase, OpBuilder &builder, IRMapping &mapping) {
  for (Operation &op : *loop.getBody())
    if (auto found = phases.find(&op);
        found != phases.end() && found->second == phase)
      builder.clone(op, mapping);
}

Values MmaDelay::getState(IRMapping &mapping) {
  Values state(loop.getYieldedValues());
  state[position] = second.getC();
  if (isTile(second.getA()))
    state.push_back(second.getA());
  return llvm::map_to_vector<6>(
      state, [&](Value value) { return mapping.lookupOrDefault(value); });
}

MmaOp MmaDelay::startSecond(OpBuilder &builder, ValueRange state) {
  IRMapping mapping;
  mapping.map(second.getC(), state[position]);
  if (isTile(second.getA()))
    mapping.map(second.getA(), state.back());
  run(Phase::Delayed, builder, mapping);
  return cast<MmaOp>(builder.clone(*second, mapping));
}

Values MmaDelay::runFirstIteration(OpBuilder &builder) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), loop.getLowerBound());
  mapping.map(loop.getRegionIterArgs(), loop.getInitArgs());
  run(Phase::BeforeFirst, builder, mapping);
  builder.clone(*first, mapping);
  run(Phase::Between, builder, mapping);
  run(Phase::Late, builder, mapping);
  return getState(mapping);
}

Values MmaDelay::runIteration(OpBuilder &builder, Value counter,
                              ValueRange state, Value pingPong) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(), state);
  run(Phase::BeforeFirst, builder, mapping);

  if (pingPong)
    PingPongWaitOp::create(builder, first.getLoc(), pingPong);
  auto scores = cast<MmaOp>(builder.clone(*first, mapping));
  MmaOp accumulator = startSecond(builder, state);
  if (pingPong)
    PingPongArriveOp::create(builder, second.getLoc(), pingPong);

  auto waitFor = [&](MmaOp mma, unsigned pending) -> Value {
    mma.setInFlight(true);
    return WaitMmaOp::create(builder, mma.getLoc(), mma.getType(), pending,
                             mma);
  };
  mapping.map(first.getResult(), waitFor(scores, 1));
  run(Phase::Between, builder, mapping);
  mapping.map(loop.getRegionIterArg(position), waitFor(accumulator, 0));
  run(Phase::Releasing, builder, mapping);
  run(Phase::Late, builder, mapping);
  return getState(mapping);
}

void MmaDelay::apply(Value pingPong) {
  auto runAll = [&](OpBuilder &builder, Location loc) {
    Values state = runFirstIteration(builder);
    Value next = arith::AddIOp::create(builder, loc, loop.getLowerBound(),
                                       loop.getStep());
    state = scf::ForOp::create(
                builder, loc, next, loop.getUpperBound(), loop.getStep(), state,
                [&](OpBuilder &nested, Location, Value counter,
                    ValueRange carried) {
                  scf::YieldOp::create(
                      nested, loc,
                      runIteration(nested, counter, carried, pingPong));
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

void tile::delayChainedMma(scf::ForOp loop, function_ref<Value()> getPingPong) {
  auto mmas = llvm::to_vector(loop.getOps<MmaOp>());
  if (mmas.size() != 2)
    return;
  if (MmaDelay delay(loop, mmas[0], mmas[1]); succeeded(delay.analyze()))
    delay.apply(getPingPong());
}
