//===- Variance.cpp - What differs between instances ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Variance.h"
#include "kiln/Analysis/Channel.h"

using namespace kiln;
using namespace mlir;

Variance::Variance(Value number, Operation *scope, ArrayRef<Operation *> common)
    : scope(scope), common(llvm::from_range, common) {
  values.insert(number);
  // An atomic counts each instance, even if all give it the same operands.
  scope->walk([&](tt::AccessOpInterface access) {
    if (access.getAtomicOrdering()) {
      ops.insert(access);
      values.insert_range(access->getResults());
    }
  });
  for (size_t next = 0; next < values.size(); ++next)
    for (OpOperand &use : values[next].getUses())
      follow(use);
}

void Variance::follow(OpOperand &use) {
  Operation *op = use.getOwner();
  if (op->hasTrait<OpTrait::IsTerminator>())
    op = op->getParentOp();
  for (Operation *around = op; around; around = around->getParentOp())
    if (common.contains(around))
      return;
  ops.insert(op);
  for (const Channel &channel : getChannels(op))
    if (llvm::is_contained(channel.sources, &use))
      return values.insert_range(channel.targets);
  if (isControlFlow(op))
    divergent.insert(op);
  values.insert_range(op->getResults());
}

SmallVector<Operation *> Variance::getOps() const {
  SmallVector<Operation *> sorted;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (varies(op))
      sorted.push_back(op);
  });
  return sorted;
}
