//===- Converge.cpp - One way through control flow for a group ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Merge.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Value Instance::get(Value scalar) {
  if (!variance.varies(scalar) || copies.contains(scalar))
    return copies.lookupOrDefault(scalar);
  Operation *op = scalar.getDefiningOp();
  if (!op || isTile(scalar) || op->getNumRegions() ||
      !(isa<tt::LoadOp>(op) || isMemoryEffectFree(op)) ||
      !llvm::all_of(op->getOperands(), [&](Value from) { return get(from); }))
    return nullptr;
  TileBuilder(op).clone(*op, copies);
  return copies.lookup(scalar);
}

void tile::predicate(Operation *op, const Variance &variance,
                     function_ref<Value(TileBuilder &, Value)> getMask) {
  TileBuilder b(op);
  auto replaceByOne = [&](OpOperand &use) {
    Value mask = getMask(b, use.get());
    use.set(arith::SelectOp::create(b, mask, use.get(),
                                    b.constant(use.get().getType(), 1)));
  };
  bool divides = isa<arith::ArithDialect>(op->getDialect()) && !isPure(op);
  if (Value pointers = getAccessedPointers(op))
    restrictAccess(b, op, getMask(b, pointers));
  else if (isa<tt::AssertOp>(op))
    replaceByOne(op->getOpOperand(0));
  else if (divides && variance.varies(op->getOperand(1)))
    replaceByOne(op->getOpOperand(1));
}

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

  const Group &group;
  /// An instance that does not exist takes the number of the last that does.
  SmallVector<Value> numbers;
  DenseMap<Block *, Value> active;
};

} // namespace

Converger::Converger(const Group &group) : group(group) {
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
  Variance variance(group.number, group.scope);
  for (Operation *op : variance.getOps())
    if (block.findAncestorOpInBlock(*op))
      predicate(op, variance, [&](TileBuilder &b, Value like) {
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
                           return ub::PoisonOp::create(skipped, type);
                         }));
  }
  return branch.getResults();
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
    if (llvm::all_of(side.getOps(), [](Operation &op) { return isPure(&op); }))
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
  return llvm::all_of(ValueRange{loop.getLowerBound(), loop.getUpperBound()},
                      [&](Value bound) {
                        return analysis.getForm(bound).getAlignment() >=
                               analysis.getForm(loop.getStep()).getAlignment();
                      });
}

/// The loop keeps the iterations that all instances have. In a copy that runs
/// the others, an instance that is done keeps its values.
LogicalResult Converger::converge(scf::ForOp loop) {
  Variance variance(group.number, group.scope);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound(),
        step = loop.getStep();
  if (!hasPlainCounter(loop) || variance.varies(lower) || variance.varies(step))
    return failure();
  TileBuilder b(loop);
  Value isActive = getActive(loop);
  auto getEnd = [&](Value ifIdle) -> Value {
    return isActive ? arith::SelectOp::create(b, isActive, upper, ifIdle)
                    : upper;
  };
  Value own = getEnd(lower), latest = combine<arith::MaxSIOp>(b, own);
  if (!latest)
    return failure();
  Value earliest = combine<arith::MinSIOp>(b, getEnd(latest));
  Value next = b.binary<arith::MaxSIOp>(earliest, lower);
  if (!endsOnStep(loop)) {
    Value trips = b.binary<arith::CeilDivUIOp>(
        b.binary<arith::SubIOp>(next, lower), step);
    next = b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(trips, step), lower);
  }

  b.setInsertionPointAfter(loop);
  auto tail = cast<scf::ForOp>(b.clone(*loop));
  loop.replaceAllUsesWith(tail);
  loop.setUpperBound(earliest);
  tail.setLowerBound(next);
  tail.setUpperBound(latest);
  tail.getInitArgsMutable().assign(loop.getResults());

  b.setInsertionPointToStart(tail.getBody());
  Value runs =
      b.compare(arith::CmpIPredicate::slt, tail.getInductionVar(), own);
  b.setInsertionPoint(tail.getBody()->getTerminator());
  for (BlockArgument carried : tail.getRegionIterArgs()) {
    OpOperand *yielded = tail.getTiedLoopYieldedValue(carried);
    if (!tail.getTiedLoopResult(carried).use_empty())
      yielded->set(arith::SelectOp::create(b, runs, yielded->get(), carried));
  }
  setActive(*tail.getBody(), runs);
  return success();
}

llvm::Error Converger::run() {
  while (true) {
    Variance variance(group.number, group.scope);
    SmallVector<Operation *> ops = variance.getOps();
    Operation **op = llvm::find_if(
        ops, [&](Operation *each) { return variance.diverges(each); });
    if (op == ops.end())
      return llvm::Error::success();
    auto branch = dyn_cast<scf::IfOp>(*op);
    auto loop = dyn_cast<scf::ForOp>(*op);
    if (branch ? failed(converge(branch)) : !loop || failed(converge(loop)))
      return llvm::createStringError("each takes its own way through a " +
                                     (*op)->getName().getStringRef());
  }
}

llvm::Error tile::converge(const Group &group) {
  return Converger(group).run();
}
