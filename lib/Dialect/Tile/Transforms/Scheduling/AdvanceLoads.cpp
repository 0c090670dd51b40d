//===- AdvanceLoads.cpp - Loads that start before the first wait ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Dominance.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ADVANCELOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// Computes before an op what the code after it will.
class Speculator {
public:
  Speculator(Operation *place, const DominanceInfo &dominance)
      : place(place), dominance(dominance), b(place) {}

  void hoist(tt::LoadOp load);
  void prefetch(Operation *load);

private:
  /// What `value` will be in iteration `trip` of its loop; null if that takes
  /// more than arithmetic.
  Value get(Value value, unsigned trip);
  Value compute(Value value, unsigned trip);
  void prefetch(Operation *load, unsigned trip);

  Operation *place;
  const DominanceInfo &dominance;
  TileBuilder b;
  DenseMap<std::pair<Value, unsigned>, Value> known;
};
} // namespace

Value Speculator::get(Value value, unsigned trip) {
  if (dominance.properlyDominates(value, place))
    return value;
  if (auto found = known.find({value, trip}); found != known.end())
    return found->second;
  Value result = compute(value, trip);
  return known[{value, trip}] = result;
}

Value Speculator::compute(Value value, unsigned trip) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (!loop)
      return nullptr;
    if (argument != loop.getInductionVar())
      return trip ? get(loop.getTiedLoopYieldedValue(argument)->get(), trip - 1)
                  : get(loop.getTiedLoopInit(argument)->get(), 0);
    Value lower = get(loop.getLowerBound(), 0), step = get(loop.getStep(), 0);
    return lower && step ? b.binary<arith::AddIOp>(
                               lower, b.binary<arith::MulIOp>(step, trip))
                         : nullptr;
  }
  Operation *op = value.getDefiningOp();
  if (!isPure(op) || op->getNumRegions() || op->getNumResults() != 1 ||
      isa<MmaOp, tt::DotOp>(op))
    return nullptr;
  IRMapping mapping;
  for (Value operand : op->getOperands()) {
    Value early = get(operand, trip);
    if (!early)
      return nullptr;
    mapping.map(operand, early);
  }
  return b.clone(*op, mapping)->getResult(0);
}

void Speculator::hoist(tt::LoadOp load) {
  auto operands = llvm::map_to_vector(
      load->getOperands(), [&](Value operand) { return get(operand, 0); });
  if (llvm::is_contained(operands, nullptr))
    return;
  load->setOperands(operands);
  load->moveBefore(place);
}

void Speculator::prefetch(Operation *load, unsigned trip) {
  Value pointers = get(getAccessedPointers(load), trip),
        mask = getAccessMask(load);
  if (!pointers || (mask && !(mask = get(mask, trip))))
    return;
  for (Block *block = load->getBlock(); block != place->getBlock();
       block = block->getParentOp()->getBlock()) {
    auto branch = dyn_cast<scf::IfOp>(block->getParentOp());
    if (!branch)
      continue;
    Value isTaken = get(branch.getCondition(), trip);
    if (!isTaken)
      return;
    if (block != branch.thenBlock())
      isTaken = b.binary<arith::XOrIOp>(isTaken, -1);
    mask = b.both(b.stretch(isTaken, tt::getShape(pointers.getType())), mask);
  }
  PrefetchOp::create(b, load->getLoc(), pointers, mask);
}

void Speculator::prefetch(Operation *load) {
  auto loop = load->getParentOfType<scf::ForOp>();
  uint64_t trips =
      loop && !loop->isProperAncestor(place)
          ? loop.getStaticTripCount().value_or(APInt()).getZExtValue()
          : 1;
  // A loop that is the first to wait starts its first loads at once.
  for (unsigned trip = load->getParentOp() == place && loop == place;
       trip < trips; ++trip)
    prefetch(load, trip);
}

namespace {
struct AdvanceLoads : tile::impl::AdvanceLoadsPassBase<AdvanceLoads> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (OpPlan plan = getOpPlan(op);
          plan.firstWait || plan.hoist || plan.prefetch)
        ops.push_back(op);
    });
    DominanceInfo dominance;
    std::optional<Speculator> speculator;
    for (Operation *op : ops) {
      if (takeFromPlan(op, &OpPlan::firstWait))
        speculator.emplace(op, dominance);
      else if (takeFromPlan(op, &OpPlan::hoist) && speculator)
        speculator->hoist(cast<tt::LoadOp>(op));
      else if (takeFromPlan(op, &OpPlan::prefetch) && speculator)
        speculator->prefetch(op);
    }
  }
};
} // namespace
