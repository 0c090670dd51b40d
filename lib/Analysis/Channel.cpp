//===- Channel.cpp - Values that control flow carries ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Channel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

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

SmallVector<Operation *> kiln::findCalls(Operation *function) {
  SmallVector<Operation *> calls;
  function->getParentOp()->walk([&](CallOpInterface call) {
    if (call.resolveCallable() == function)
      calls.push_back(call);
  });
  return calls;
}

SmallVector<Value> kiln::getForwardedValues(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  unsigned position = use.getOperandNumber();
  bool isTerminator = user->hasTrait<OpTrait::IsTerminator>();
  SmallVector<Value> values;
  if (isControlFlow(user)) {
    for (const Channel &channel : getChannels(isTerminator ? parent : user))
      if (llvm::is_contained(channel.sources, &use))
        llvm::append_range(values, channel.targets);
  } else if (auto branch = dyn_cast<BranchOpInterface>(user)) {
    if (auto argument = branch.getSuccessorBlockArgument(position))
      values.push_back(*argument);
  } else if (auto call = dyn_cast<CallOpInterface>(user)) {
    auto callee =
        dyn_cast_if_present<FunctionOpInterface>(call.resolveCallable());
    if (callee && !callee.isExternal() && position < callee.getNumArguments())
      values.push_back(callee.getArgument(position));
  } else if (isTerminator && isa<FunctionOpInterface>(parent)) {
    for (Operation *caller : findCalls(parent))
      values.push_back(caller->getResult(position));
  }
  return values;
}
