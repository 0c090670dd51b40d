//===- ProgramOrder.cpp - Programs of different lengths -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// How a scalar changes from one program to the next along x, if sizes are
/// positive.
struct Trend {
  /// 1 if it rises, -1 if it falls, and 0 if it stays or does both.
  int direction = 0;
  /// It depends on what the program looks up.
  bool isLoaded = false;

  bool varies() const { return direction || isLoaded; }
  Trend operator-() const { return {-direction, isLoaded}; }
  Trend operator+(Trend other) const {
    return {std::clamp(direction + other.direction, -1, 1),
            isLoaded || other.isLoaded};
  }
};

class TrendFinder {
public:
  Trend find(Value value);

private:
  Trend findResult(Operation *op);
  DenseMap<Value, Trend> trends;
};
} // namespace

Trend TrendFinder::findResult(Operation *op) {
  if (auto id = dyn_cast<tt::GetProgramIdOp>(op))
    return {id.getAxis() == tt::Axis::X};
  if (isa<arith::SubIOp>(op))
    return find(op->getOperand(0)) + -find(op->getOperand(1));
  Trend sum;
  // A condition only chooses between the others.
  for (Value operand : op->getOperands().drop_front(isa<arith::SelectOp>(op)))
    sum = sum + find(operand);
  // A search looks up what it compares with.
  if (isa<scf::WhileOp>(op))
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      sum = sum + find(use->get());
    });
  return isa<tt::LoadOp, scf::WhileOp>(op) ? Trend{0, sum.varies()} : sum;
}

Trend TrendFinder::find(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto known = trends.find(value); !op || known != trends.end())
    return op ? known->second : Trend();
  Trend trend = findResult(op);
  return trends[value] = trend;
}

void planner::planProgramOrder(tt::FuncOp kernel) {
  Plan plan = getPlan(kernel);
  if (simt::getOccupancy(kernel) || plan.cluster || plan.alone ||
      mayTellBlocksApart(kernel))
    return;
  TrendFinder finder;
  Trend work;
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (loop.getOps<MmaOp>().empty())
      return;
    loops.push_back(loop);
    work = work + (finder.find(loop.getUpperBound()) +
                   -finder.find(loop.getLowerBound()));
  });
  // Persistent blocks even out only a known trend. Further blocks hide a
  // program's start as well as persistence would. Without it, the chip deals
  // out the programs by the time that they take.
  if (!work.varies() ||
      (plan.persistent && plan.blocks == 1U && !work.isLoaded))
    return;
  plan.persistent = false;
  plan.window = tuning::order::window;
  // Lengths that are looked up mostly rise, as causal attention's do. Programs
  // of several roles keep their author's order.
  plan.descending =
      work.direction
          ? work.direction > 0
          : !insideMutuallyExclusiveRegions(loops.front(), loops.back());
  setPlan(kernel, plan);
}
