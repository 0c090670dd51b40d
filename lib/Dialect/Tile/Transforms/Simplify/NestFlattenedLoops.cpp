//===- NestFlattenedLoops.cpp - From a cyclic counter to a nest -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_NESTFLATTENEDLOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace mlir;
using arith::CmpIPredicate;

namespace {
/// A counter that runs from zero to `last`, and then starts again.
struct Cycle {
  Value phase, last;
};

/// Splits the body of a loop into what the first iteration of each cycle does,
/// what all do, and what the last does.
class Nest {
public:
  Nest(scf::ForOp loop, Cycle cycle) : loop(loop), cycle(cycle) {}

  LogicalResult match();
  void rewrite();

private:
  bool isPrologue(Operation *op);
  bool isEpilogue(Operation *op);
  bool canRecompute(Value value, function_ref<bool(Value)> isKnown);
  /// What the body yields for each carried value, except at a cycle's end.
  SmallVector<Value> getUsualYields();
  /// Copies what `op` does if its condition holds. Returns its results.
  SmallVector<Value> cloneThen(TileBuilder &b, Operation *op,
                               IRMapping &mapping);
  scf::ForOp buildInnerLoop(TileBuilder &b, Value start, Value trips,
                            ValueRange carried, const IRMapping &hoisted);
  SmallVector<Value> buildEpilogue(TileBuilder &b, Value isWhole,
                                   ValueRange results,
                                   const IRMapping &hoisted);

  scf::ForOp loop;
  Cycle cycle;
  /// Each is an scf.if or a select.
  llvm::SetVector<Operation *> prologue, epilogue;
};
} // namespace

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// What `condition` tests `value` to be equal to; null if it does not.
static Value getEqual(Value condition, Value value) {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != CmpIPredicate::eq ||
      !llvm::is_contained(test->getOperands(), value))
    return nullptr;
  return test->getOperand(test.getLhs() == value);
}

/// Finds `k = k == last ? 0 : k + 1`, at the start or the end of an iteration.
static std::optional<Cycle> findCycle(scf::ForOp loop) {
  for (auto [carried, initial, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                       loop.getYieldedValues())) {
    auto wrap = next.getDefiningOp<arith::SelectOp>();
    if (!wrap || carried.getType() != loop.getStep().getType() ||
        !matchPattern(wrap.getTrueValue(), m_Zero()) ||
        !matchPattern(wrap.getFalseValue(),
                      m_Op<arith::AddIOp>(matchers::m_Val(carried), m_One())))
      continue;
    Value last = getEqual(wrap.getCondition(), carried);
    std::optional<int64_t> first = getConstantIntValue(initial);
    if (last && loop.isDefinedOutsideOfLoop(last) &&
        (first == 0 || first == -1))
      return Cycle{first == 0 ? Value(carried) : next, last};
  }
  return std::nullopt;
}

/// The results of an scf.if or a select whose condition does not hold.
static ValueRange getElseValues(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return branch.elseBlock() ? branch.elseYield().getResults() : ValueRange();
  return op->getOperands().take_back();
}

/// The values from outside `op` that it reads if its condition holds.
static llvm::SetVector<Value> getThenInputs(Operation *op) {
  llvm::SetVector<Value> inputs;
  if (auto branch = dyn_cast<scf::IfOp>(op))
    getUsedValuesDefinedAbove(branch.getThenRegion(), branch.getThenRegion(),
                              inputs);
  else
    inputs.insert(op->getOperand(1));
  return inputs;
}

/// What `op` compares `phase` with, if it does nothing unless they are equal.
static Value getTrigger(Operation *op, Value phase) {
  auto branch = dyn_cast<scf::IfOp>(op);
  bool isOneSided = branch ? !branch.elseBlock() ||
                                 llvm::hasSingleElement(*branch.elseBlock())
                           : isa<arith::SelectOp>(op);
  return isOneSided ? getEqual(op->getOperand(0), phase) : nullptr;
}

/// Whether `op` computes values at a cycle's start that then stay as they are.
bool Nest::isPrologue(Operation *op) {
  Value trigger = getTrigger(op, cycle.phase);
  if (!trigger || !matchPattern(trigger, m_Zero()) || !isMemoryEffectFree(op))
    return false;
  return llvm::all_of_zip(
      op->getResults(), getElseValues(op), [&](Value result, Value otherwise) {
        auto carried = dyn_cast<BlockArgument>(otherwise);
        return llvm::is_contained(loop.getRegionIterArgs(), otherwise) &&
               loop.getTiedLoopYieldedValue(carried)->get() == result;
      });
}

/// Whether `op` acts only at a cycle's end, and only the next cycle sees that.
bool Nest::isEpilogue(Operation *op) {
  return getTrigger(op, cycle.phase) == cycle.last &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           return user == loop.getBody()->getTerminator();
         });
}

/// Whether `value` is a pure function of known values, and of those that the
/// prologue or the code before the loop computes.
bool Nest::canRecompute(Value value, function_ref<bool(Value)> isKnown) {
  llvm::SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (loop.isDefinedOutsideOfLoop(needed[next]) || isKnown(needed[next]) ||
        prologue.contains(op))
      continue;
    if (!op || op->getNumRegions() || !isMemoryEffectFree(op))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

SmallVector<Value> Nest::getUsualYields() {
  return llvm::map_to_vector<6>(loop.getYieldedValues(), [&](Value value) {
    Operation *op = value.getDefiningOp();
    return epilogue.contains(op)
               ? getElseValues(op)[cast<OpResult>(value).getResultNumber()]
               : value;
  });
}

LogicalResult Nest::match() {
  auto canMove = [&](Operation *op, function_ref<bool(Value)> isKnown) {
    return llvm::all_of(getThenInputs(op), [&](Value input) {
      return canRecompute(input, isKnown);
    });
  };
  bool epilogueHasEffects = false;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (isPrologue(&op) && canMove(&op, llvm::IsaPred<BlockArgument>)) {
      prologue.insert(&op);
    } else if (isEpilogue(&op)) {
      epilogue.insert(&op);
      epilogueHasEffects |= !isMemoryEffectFree(&op);
    } else if (epilogueHasEffects && !isMemoryEffectFree(&op)) {
      return failure();
    }
  }
  SmallVector<Value> usual = getUsualYields();
  auto isYielded = [&](Value value) {
    return llvm::is_contained(usual, value);
  };
  return success(epilogueHasEffects &&
                 llvm::all_of(epilogue, [&](Operation *op) {
                   return canMove(op, isYielded);
                 }));
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

SmallVector<Value> Nest::cloneThen(TileBuilder &b, Operation *op,
                                   IRMapping &mapping) {
  for (Value input : getThenInputs(op))
    b.recompute(input, loop.getRegion(), mapping);
  ValueRange results = op->getOperands().slice(1, op->getNumOperands() > 1);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (Operation &nested : branch.thenBlock()->without_terminator())
      b.clone(nested, mapping);
    results = branch.thenYield().getResults();
  }
  return llvm::map_to_vector<6>(
      results, [&](Value value) { return mapping.lookupOrDefault(value); });
}

scf::ForOp Nest::buildInnerLoop(TileBuilder &b, Value start, Value trips,
                                ValueRange carried, const IRMapping &hoisted) {
  auto buildBody = [&](OpBuilder &nested, Location loc, Value phase,
                       ValueRange arguments) {
    IRMapping mapping = hoisted;
    mapping.map(loop.getRegionIterArgs(), arguments);
    mapping.map(loop.getInductionVar(),
                arith::AddIOp::create(nested, loc, start, phase));
    mapping.map(cycle.phase, phase);
    for (Operation &op : loop.getBody()->without_terminator())
      if (!prologue.contains(&op) && !epilogue.contains(&op) &&
          &op != cycle.phase.getDefiningOp())
        nested.clone(op, mapping);
    scf::YieldOp::create(
        nested, loc, llvm::map_to_vector(getUsualYields(), [&](Value value) {
          return mapping.lookupOrDefault(value);
        }));
  };
  auto inner = scf::ForOp::create(b, loop.getLowerBound(), trips,
                                  loop.getStep(), carried, buildBody);
  inner->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  return inner;
}

/// Returns what the outer loop yields, given the `results` of the inner one.
SmallVector<Value> Nest::buildEpilogue(TileBuilder &b, Value isWhole,
                                       ValueRange results,
                                       const IRMapping &hoisted) {
  IRMapping mapping;
  for (auto [usual, result] : llvm::zip_equal(getUsualYields(), results))
    if (!loop.isDefinedOutsideOfLoop(usual))
      mapping.map(usual, hoisted.contains(usual) ? hoisted.lookup(usual)
                                                 : Value(result));
  SmallVector<Value> next(results);
  auto buildThen = [&](OpBuilder &nested, Location loc) {
    TileBuilder then(nested, loc);
    for (Operation *op : epilogue)
      mapping.map(op->getResults(), cloneThen(then, op, mapping));
    for (auto [value, yielded] : llvm::zip_equal(next, loop.getYieldedValues()))
      value = mapping.lookupOrDefault(yielded);
    scf::YieldOp::create(then, next);
  };
  auto branch = scf::IfOp::create(b, isWhole, buildThen,
                                  [&](OpBuilder &nested, Location loc) {
                                    scf::YieldOp::create(nested, loc, results);
                                  });
  // No round follows a partial one, so only the loop's results could tell.
  for (auto [value, merged, result] :
       llvm::zip_equal(next, branch.getResults(), loop.getResults()))
    if (!result.use_empty() || value.getParentBlock() == branch.thenBlock())
      value = merged;
  return next;
}

void Nest::rewrite() {
  TileBuilder b(loop);
  Type type = loop.getStep().getType();
  // No loop is long enough to reach a `last` that is larger, or negative.
  int64_t most = llvm::maxIntN(type.getIntOrFloatBitWidth());
  Value last = b.binary<arith::MinUIOp>(cycle.last, most - 1);
  Value period = b.binary<arith::AddIOp>(last, 1);
  Value total = b.binary<arith::MaxSIOp>(loop.getUpperBound(), 0);
  Value rounds =
      b.binary<arith::DivUIOp>(b.binary<arith::AddIOp>(total, last), period);

  auto buildRound = [&](OpBuilder &nested, Location loc, Value round,
                        ValueRange carried) {
    TileBuilder body(nested, loc);
    Value start = body.binary<arith::MulIOp>(round, period);
    IRMapping atStart, hoisted;
    atStart.map(loop.getRegionIterArgs(), carried);
    atStart.map(loop.getInductionVar(), start);
    for (Operation *op : prologue) {
      SmallVector<Value> results = cloneThen(body, op, atStart);
      atStart.map(op->getResults(), results);
      hoisted.map(op->getResults(), results);
    }
    Value trips = body.binary<arith::MinSIOp>(
        period, body.binary<arith::SubIOp>(total, start));
    scf::ForOp inner = buildInnerLoop(body, start, trips, carried, hoisted);
    Value isWhole = body.compare(CmpIPredicate::ugt, trips, cycle.last);
    scf::YieldOp::create(
        body, buildEpilogue(body, isWhole, inner.getResults(), hoisted));
  };
  auto outer =
      scf::ForOp::create(b, loop.getLowerBound(), rounds, loop.getStep(),
                         loop.getInitArgs(), buildRound);
  loop->replaceAllUsesWith(outer);
  loop.erase();
}

namespace {
struct NestFlattenedLoops
    : tile::impl::NestFlattenedLoopsPassBase<NestFlattenedLoops> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (!hasPlainCounter(loop) || loop.getOps<tt::DotOp>().empty() ||
          !matchPattern(loop.getLowerBound(), m_Zero()) ||
          !matchPattern(loop.getStep(), m_One()))
        return;
      moveLoopInvariantCode(loop);
      if (std::optional<Cycle> cycle = findCycle(loop))
        if (Nest nest(loop, *cycle); succeeded(nest.match()))
          nest.rewrite();
    });
  }
};
} // namespace
