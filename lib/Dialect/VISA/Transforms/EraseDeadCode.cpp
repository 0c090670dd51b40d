//===- EraseDeadCode.cpp - Erase unread results ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/VISA/Transforms/Passes.h"

namespace kiln::visa {
#define GEN_PASS_DEF_ERASEDEADCODEPASS
#include "kiln/Dialect/VISA/Transforms/Passes.h.inc"
} // namespace kiln::visa

using namespace mlir;
using namespace kiln::visa;

/// The declaration that `operand` names, of whatever kind; null if none.
static Value getStorage(Value operand) {
  return TypeSwitch<Operation *, Value>(operand.getDefiningOp())
      .Case<RegionOp, IndirectOp>(
          [](auto op) { return Variable(op.getVariable()).base; })
      .Case<DeclOp, PredicateOp, AddressOp>([&](auto) { return operand; })
      .Default(Value());
}

/// The declaration that `op` writes, if that is all it does; else null.
static Value getOnlyEffect(Operation *op) {
  OpOperand *destination = getDestination(op);
  auto load = dyn_cast<LoadOp>(op);
  if (!destination || isa<AtomicOp>(op) || (load && load.getUncached()))
    return nullptr;
  Value storage = getStorage(destination->get());
  auto decl = storage ? storage.getDefiningOp<DeclOp>() : nullptr;
  return decl && decl.getObserved() ? nullptr : storage;
}

namespace {
struct EraseDeadCodePass
    : kiln::visa::impl::EraseDeadCodePassBase<EraseDeadCodePass> {
  void runOnOperation() override {
    Region &body = getOperation().getBody();
    // An entry leaves this map once something that stays reads the storage.
    DenseMap<Value, SmallVector<Operation *, 1>> unneeded;
    SmallVector<Operation *> needed;
    for (Operation &op : body.getOps()) {
      if (Value storage = getOnlyEffect(&op))
        unneeded[storage].push_back(&op);
      else if (op.getNumResults() == 0)
        needed.push_back(&op);
    }
    auto need = [&](Value storage) {
      if (auto writers = unneeded.find(storage); writers != unneeded.end()) {
        needed.append(writers->second);
        unneeded.erase(writers);
      }
    };
    while (!needed.empty()) {
      for (Value operand : needed.pop_back_val()->getOperands()) {
        need(getStorage(operand));
        if (auto indirect = operand.getDefiningOp<IndirectOp>())
          need(indirect.getAddress());
      }
    }

    for (auto &writers : llvm::make_second_range(unneeded))
      for (Operation *op : writers)
        op->erase();
    for (Block &block : llvm::reverse(body))
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
        if (op.getNumResults() != 0 && op.use_empty())
          op.erase();
  }
};
} // namespace
