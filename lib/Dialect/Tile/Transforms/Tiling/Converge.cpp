//===- Converge.cpp - One way through control flow for a group ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This works on the code of one instance, before tiles are merged. Each step
// takes the outermost op at which instances may part, and leaves only choices
// that the whole group makes together.
//
//===----------------------------------------------------------------------===//

#include "Group.h"
#include "Turns.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Axes/Sharing.h"

#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

class Converger {
public:
  explicit Converger(const Group &group);
  llvm::Error run();

private:
  /// Which instances are meant to run `op`; null for all.
  Value getActive(Operation *op) const;
  void setActive(Block &block, Value isActive);
  /// Each instance's value of `scalar`, combined by `Op`. Null if unknown.
  template <typename Op>
  Value combine(TileBuilder &b, Value scalar) const;

  LogicalResult converge(scf::IfOp branch);
  LogicalResult converge(scf::ForOp loop);
  void maskFinished(scf::ForOp tail, Value end);

  LogicalResult agreeOn(Operation *key);
  LogicalResult runInTurn(scf::ForOp tail, ArrayRef<LengthTest> lengths,
                          IRMapping &copies);

  const Group &group;
  /// An instance that does not exist takes the number of the last that does.
  SmallVector<Value> numbers;
  DenseMap<Block *, Value> active;
  /// What is still to be shared.
  Sharing sharing;
};

} // namespace

Converger::Converger(const Group &group)
    : group(group),
      sharing(Sharing::find(Variance(group.number, group.scope))) {
  TileBuilder b(group.number.getDefiningOp());
  Value last = b.binary<arith::SubIOp>(group.end, 1);
  numbers.push_back(group.first);
  for (int64_t offset : llvm::seq<int64_t>(1, group.size))
    numbers.push_back(b.binary<arith::MinSIOp>(
        b.binary<arith::AddIOp>(group.first, offset), last));
}

Value Converger::getActive(Operation *op) const {
  for (; op != group.scope; op = op->getParentOp())
    if (Value isActive = active.lookup(op->getBlock()))
      return isActive;
  return nullptr;
}

/// What does not vary needs no mask, since some instance is meant to run it.
void Converger::setActive(Block &block, Value isActive) {
  active[&block] = isActive;
  Variance variance(group.number, group.scope, sharing.getOps());
  for (Operation *key : sharing.keys)
    if (isa<tt::LoadOp>(key) && block.findAncestorOpInBlock(*key))
      predicate(key, [&](TileBuilder &, Value) { return isActive; });
  for (Operation *op : variance.getOps())
    if (block.findAncestorOpInBlock(*op))
      predicate(op, [&](TileBuilder &b, Value like) {
        return b.stretch(isActive, tt::getShape(like.getType()));
      });
}

template <typename Op>
Value Converger::combine(TileBuilder &b, Value scalar) const {
  Variance variance(group.number, group.scope);
  Value combined;
  for (Value number : numbers) {
    Value own = Instance(variance, number).get(scalar);
    if (!own)
      return nullptr;
    combined = combined ? b.binary<Op>(combined, own) : own;
  }
  return combined;
}

/// Moves the ops of `side` to a branch of their own. Returns what they yield.
static SmallVector<Value> runIf(TileBuilder &b, Value condition, Region &side) {
  TypeRange types = side.getParentOp()->getResultTypes();
  auto branch = scf::IfOp::create(b, types, condition,
                                  /*withElseRegion=*/!types.empty());
  branch.getThenRegion().takeBody(side);
  if (!types.empty()) {
    TileBuilder skipped(branch.getElseBodyBuilder(), b.getLoc());
    scf::YieldOp::create(skipped,
                         llvm::map_to_vector(types, [&](Type type) -> Value {
                           // A mask that is made from poison would be poison.
                           if (getElementTypeOrSelf(type).isIntOrFloat())
                             return skipped.constant(type, 0);
                           return ub::PoisonOp::create(skipped, type);
                         }));
  }
  return branch.getResults();
}

/// Whether it does no harm to run `side` for the instances that skip it. A loop
/// might take them for ever.
static bool canAlwaysRun(Region &side) {
  auto check = [](Operation *op) -> WalkResult {
    return success(isMemoryEffectFree(op) && !isa<LoopLikeOpInterface>(op));
  };
  return !side.walk(check).wasInterrupted();
}

/// Each side runs if any instance takes it.
LogicalResult Converger::converge(scf::IfOp branch) {
  TileBuilder b(branch);
  Value condition = branch.getCondition();
  std::array<Value, 2> isTaken{condition,
                               b.binary<arith::XOrIOp>(condition, 1)};
  std::array<Value, 2> isNeeded;
  std::array<Block *, 2> masked{};
  for (auto [index, side] : llvm::enumerate(branch->getRegions())) {
    if (canAlwaysRun(side))
      continue;
    masked[index] = &side.front();
    isTaken[index] = b.both(getActive(branch), isTaken[index]);
    isNeeded[index] = combine<arith::OrIOp>(b, isTaken[index]);
    if (!isNeeded[index])
      return failure();
  }

  std::array<SmallVector<Value>, 2> results;
  for (auto [index, side] : llvm::enumerate(branch->getRegions())) {
    if (masked[index]) {
      results[index] = runIf(b, isNeeded[index], side);
    } else if (!side.empty()) {
      results[index] = side.front().getTerminator()->getOperands();
      for (Operation &op :
           llvm::make_early_inc_range(side.front().without_terminator()))
        op.moveBefore(branch);
    }
  }
  for (auto [result, ifTrue, ifFalse] :
       llvm::zip(branch.getResults(), results[0], results[1]))
    result.replaceAllUsesWith(
        arith::SelectOp::create(b, condition, ifTrue, ifFalse));
  branch.erase();
  for (auto [block, isActive] : llvm::zip(masked, isTaken))
    if (block)
      setActive(*block, isActive);
  return success();
}

/// Whether the counter of `loop` meets its upper bound exactly.
static bool endsOnStep(scf::ForOp loop) {
  if (!isSafeStep(loop.getStep()))
    return false;
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  return llvm::all_of(std::array{loop.getLowerBound(), loop.getUpperBound()},
                      [&](Value bound) {
                        return analysis.getForm(bound).getAlignment() >=
                               analysis.getForm(loop.getStep()).getAlignment();
                      });
}

/// The counter below which all of a tile passes the test.
static Value buildLastFull(TileBuilder &b, const LengthTest &test) {
  Value length = b.binary<arith::MaxSIOp>(test.length, 0);
  return b.binary<arith::DivSIOp>(
      b.binary<arith::SubIOp>(length, test.size - test.scale), test.scale);
}

/// The loop keeps the iterations that all instances have in full. A copy runs
/// the others.
LogicalResult Converger::converge(scf::ForOp loop) {
  Variance variance(group.number, group.scope);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound(),
        step = loop.getStep();
  if (!hasPlainCounter(loop) || variance.varies(lower) || variance.varies(step))
    return failure();
  auto isOwn = [&](const LengthTest &test) { return test.loop == loop; };
  auto lengths = llvm::filter_to_vector<1>(sharing.lengths, isOwn);
  llvm::erase_if(sharing.lengths, isOwn);

  TileBuilder b(loop);
  Value isActive = getActive(loop);
  auto unlessIdle = [&](Value end, Value ifIdle) -> Value {
    return isActive ? arith::SelectOp::create(b, isActive, end, ifIdle) : end;
  };
  Value own = unlessIdle(upper, lower), full = upper;
  for (const LengthTest &test : lengths)
    full = b.binary<arith::MinSIOp>(full, buildLastFull(b, test));
  Value latest = combine<arith::MaxSIOp>(b, own);
  Value earliest =
      latest ? combine<arith::MinSIOp>(b, unlessIdle(full, latest)) : nullptr;
  if (!earliest)
    return failure();
  Value next = b.binary<arith::MaxSIOp>(earliest, lower);
  loop.setUpperBound(earliest);
  if (!endsOnStep(loop)) {
    Value trips = b.binary<arith::CeilDivUIOp>(
        b.binary<arith::SubIOp>(next, lower), step);
    next = b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(trips, step), lower);
  }

  b.setInsertionPointAfter(loop);
  IRMapping copies;
  auto tail = cast<scf::ForOp>(b.clone(*loop, copies));
  loop.replaceAllUsesWith(tail);
  tail.setLowerBound(next);
  tail.setUpperBound(lengths.empty() ? latest : upper);
  tail.getInitArgsMutable().assign(loop.getResults());
  if (!lengths.empty())
    return runInTurn(tail, lengths, copies);
  maskFinished(tail, own);
  return success();
}

/// An instance keeps its values once the counter is at its `end`.
void Converger::maskFinished(scf::ForOp tail, Value end) {
  TileBuilder b(&tail.getBody()->front());
  Value runs =
      b.compare(arith::CmpIPredicate::slt, tail.getInductionVar(), end);
  b.setInsertionPoint(tail.getBody()->getTerminator());
  for (BlockArgument carried : tail.getRegionIterArgs()) {
    OpOperand *yielded = tail.getTiedLoopYieldedValue(carried);
    if (!tail.getTiedLoopResult(carried).use_empty())
      yielded->set(arith::SelectOp::create(b, runs, yielded->get(), carried));
  }
  setActive(*tail.getBody(), runs);
}

/// The rest of the key's block runs once for each value of it.
LogicalResult Converger::agreeOn(Operation *key) {
  llvm::erase(sharing.keys, key);
  Operation *terminator = key->getBlock()->getTerminator();
  // With its loads masked, a search might not end.
  if (terminator->getNumOperands() || (key->getNumRegions() && getActive(key)))
    return failure();
  SmallVector<Operation *> rest(llvm::make_pointer_range(llvm::make_range(
      std::next(key->getIterator()), terminator->getIterator())));
  auto used = llvm::filter_to_vector(ValueRange(key->getResults()),
                                     [](Value v) { return !v.use_empty(); });
  TileBuilder b(terminator);
  FailureOr<Turns> turns = Turns::build(b, group, numbers, used, {});
  if (failed(turns))
    return failure();
  Operation *end = scf::YieldOp::create(b);
  for (Operation *op : rest)
    op->moveBefore(end);
  for (auto [old, agreed] : llvm::zip(used, turns->keys))
    old.replaceAllUsesWith(agreed);
  key->erase();
  return success();
}

/// The loop that `tail` is a copy of no longer makes the tests, and `tail` runs
/// once for each length.
LogicalResult Converger::runInTurn(scf::ForOp tail,
                                   ArrayRef<LengthTest> lengths,
                                   IRMapping &copies) {
  SmallVector<Value> keys{tail.getUpperBound()}, initial;
  for (const LengthTest &test : lengths)
    keys.push_back(test.length);
  auto used = llvm::filter_to_vector(
      tail.getResults(), [](Value result) { return !result.use_empty(); });
  for (OpResult result : used)
    initial.push_back(tail.getTiedLoopInit(result)->get());

  TileBuilder b(tail);
  FailureOr<Turns> turns = Turns::build(b, group, numbers, keys, initial);
  if (failed(turns))
    return failure();
  for (auto [index, result] : llvm::enumerate(used)) {
    result.replaceAllUsesWith(turns->loop.getResult(index));
    tail.getTiedLoopInit(result)->set(turns->loop.getRegionIterArg(index));
  }
  tail.setUpperBound(turns->keys.front());
  for (auto [each, agreed] :
       llvm::zip(lengths, llvm::drop_begin(turns->keys))) {
    arith::CmpIOp test = each.test;
    auto copy = copies.lookup(test.getResult()).getDefiningOp<arith::CmpIOp>();
    copy.getRhsMutable().set(b.stretch(agreed, tt::getShape(test.getType())));
    test.replaceAllUsesWith(TileBuilder(test).constant(test.getType(), 1));
    test.erase();
  }
  tail->moveBefore(scf::YieldOp::create(b, llvm::to_vector_of<Value>(used)));
  return success();
}

static size_t countOps(Operation *scope) {
  size_t count = 0;
  scope->walk([&](Operation *) { ++count; });
  return count;
}

llvm::Error Converger::run() {
  auto hasLengths = [&](Operation *op) {
    return llvm::any_of(sharing.lengths, [&](const LengthTest &test) {
      return test.loop == op;
    });
  };
  // Each step copies the scalars that it depends on, for every instance. Along
  // a chain of branches, the code would grow with the square of their number.
  size_t mostOps = 2 * group.size * countOps(group.scope);
  while (true) {
    if (countOps(group.scope) > mostOps)
      return llvm::createStringError("their ways take too long to work out");
    Variance variance(group.number, group.scope);
    SmallVector<Operation *> ops = variance.getOps();
    Operation **op = llvm::find_if(ops, [&](Operation *each) {
      return variance.diverges(each) || hasLengths(each) ||
             llvm::is_contained(sharing.keys, each);
    });
    if (op == ops.end())
      return llvm::Error::success();
    StringRef name = (*op)->getName().getStringRef();
    LogicalResult converged = failure();
    if (llvm::is_contained(sharing.keys, *op))
      converged = agreeOn(*op);
    else if (auto branch = dyn_cast<scf::IfOp>(*op))
      converged = converge(branch);
    else if (auto loop = dyn_cast<scf::ForOp>(*op))
      converged = converge(loop);
    if (failed(converged))
      return llvm::createStringError("each takes its own way through a " +
                                     name);
  }
}

llvm::Error tile::converge(const Group &group) {
  return Converger(group).run();
}
