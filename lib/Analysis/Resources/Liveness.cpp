//===- Liveness.cpp - The most that is live at once -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Resources/Liveness.h"
#include "kiln/Analysis/Channel.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace mlir;

namespace {

struct LiveSet {
  DenseSet<Value> values;
  int64_t size = 0;
};

/// Walks structured control flow backwards.
class PeakFinder {
public:
  PeakFinder(Operation *scope, const ResourceModel &model)
      : scope(scope), model(model) {}

  /// Turns what is live after `block` into what is live before it.
  void visit(Block &block, LiveSet &live);

  int64_t peak = 0;

private:
  void visitRegions(Operation *op, LiveSet &live);
  void use(Value value, LiveSet &live) const;
  void define(ValueRange values, LiveSet &live) const;

  Operation *scope;
  const ResourceModel &model;
};

} // namespace

void PeakFinder::use(Value value, LiveSet &live) const {
  if (!live.values.insert(value).second)
    return;
  Operation *op = value.getDefiningOp();
  if (!op || !model.isView(op)) {
    live.size += model.getSize(value);
    return;
  }
  for (Value operand : op->getOperands())
    use(operand, live);
}

void PeakFinder::define(ValueRange values, LiveSet &live) const {
  for (Value value : values) {
    Operation *op = value.getDefiningOp();
    if (live.values.erase(value) && !(op && model.isView(op)))
      live.size -= model.getSize(value);
  }
}

void PeakFinder::visitRegions(Operation *op, LiveSet &live) {
  if (model.livesThrough(op))
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *operand) {
      if (!model.isDropped(*operand))
        use(operand->get(), live);
    });
  LiveSet after = live;
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    LiveSet inner = after;
    visit(region.front(), inner);
    for (Value value : inner.values)
      use(value, live);
  }
}

void PeakFinder::visit(Block &block, LiveSet &live) {
  bool isInScope = scope->isAncestor(block.getParentOp());
  for (Operation &op : llvm::reverse(block)) {
    auto isLive = [&](Value value) { return live.values.contains(value); };
    if (llvm::none_of(op.getResults(), isLive) && wouldOpBeTriviallyDead(&op))
      continue;
    for (OpOperand &operand : op.getOpOperands())
      if (model.outlastsResults(operand))
        use(operand.get(), live);
    if (isInScope && model.runsWhole(&op))
      peak = std::max(peak, live.size + model.getScratch(&op));
    define(op.getResults(), live);
    if (isControlFlow(&op) && op.getNumRegions())
      visitRegions(&op, live);
    for (OpOperand &operand : op.getOpOperands())
      if (!model.isDropped(operand))
        use(operand.get(), live);
  }
  define(block.getArguments(), live);
}

int64_t kiln::findPeak(Operation *scope, const ResourceModel &model) {
  Operation *kernel =
      isa<tt::FuncOp>(scope) ? scope : scope->getParentOfType<tt::FuncOp>();
  PeakFinder finder(scope, model);
  LiveSet live;
  finder.visit(kernel->getRegion(0).front(), live);
  return finder.peak;
}
