//===- Channel.cpp - Values that control flow carries ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Channel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace kiln;
using namespace mlir;

SmallVector<Value> Channel::getValues() const {
  SmallVector<Value> values(targets.begin(), targets.end());
  for (OpOperand *source : sources)
    values.push_back(source->get());
  return values;
}

bool kiln::isControlFlow(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp>(op);
}

SmallVector<Channel> kiln::getChannels(Operation *op) {
  SmallVector<Channel> channels;
  if (auto branch = dyn_cast<scf::IfOp>(op))
    for (auto [i, result] : llvm::enumerate(branch.getResults()))
      channels.push_back({{&branch.thenYield()->getOpOperand(i),
                           &branch.elseYield()->getOpOperand(i)},
                          {result}});

  if (auto loop = dyn_cast<scf::ForOp>(op))
    for (BlockArgument carried : loop.getRegionIterArgs())
      channels.push_back({{loop.getTiedLoopInit(carried),
                           loop.getTiedLoopYieldedValue(carried)},
                          {carried, loop.getTiedLoopResult(carried)}});

  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [i, carried] : llvm::enumerate(loop.getBeforeArguments()))
      channels.push_back(
          {{&loop->getOpOperand(i), &loop.getYieldOp()->getOpOperand(i)},
           {carried}});
    for (auto [i, result] : llvm::enumerate(loop.getResults()))
      channels.push_back({{&loop.getConditionOp().getArgsMutable()[i]},
                          {loop.getAfterArguments()[i], result}});
  }
  return channels;
}
