//===- Group.cpp - Instances that run as one ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Group.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static bool onlyReadsScalars(Operation *root) {
  auto check = [](Operation *op) -> WalkResult {
    return success(
        llvm::none_of(op->getResults(), isTile) &&
        (isa<tt::LoadOp>(op) || isControlFlow(op) || isMemoryEffectFree(op)));
  };
  return !root->walk(check).wasInterrupted();
}

Value Instance::get(Value scalar) {
  if (!variance.varies(scalar) || copies.contains(scalar))
    return copies.lookupOrDefault(scalar);
  Operation *op = scalar.getDefiningOp();
  if (!op || !onlyReadsScalars(op))
    return nullptr;
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  if (!llvm::all_of(inputs, [&](Value input) { return get(input); }))
    return nullptr;
  TileBuilder(op).clone(*op, copies);
  return copies.lookup(scalar);
}

void tile::predicate(Operation *op,
                     function_ref<Value(TileBuilder &, Value)> getMask) {
  TileBuilder b(op);
  if (Value pointers = getAccessedPointers(op)) {
    restrictAccess(b, op, getMask(b, pointers));
  } else if (auto assertion = dyn_cast<tt::AssertOp>(op)) {
    Value holds = assertion.getCondition(), mask = getMask(b, holds);
    assertion.getConditionMutable().set(arith::SelectOp::create(
        b, mask, holds, b.constant(holds.getType(), 1)));
  }
}
