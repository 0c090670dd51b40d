//===- AddressSlice.cpp - What a loop needs to load ahead -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/AddressSlice.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `load` may run early, within what the others of `slice` allow.
static bool admit(AddressSlice &slice, scf::ForOp loop, Operation *load,
                  const DependenceAnalysis &dependences) {
  for (const Dependence &dependence :
       dependences.findPredecessors(load, loop.getOperation())) {
    if (dependence.loop != loop)
      return false;
    slice.reach = std::min(slice.reach, dependence.distance - 1);
  }
  slice.followsStore |= llvm::any_of(
      dependences.findPredecessors(
          load, loop->getParentOfType<tt::FuncOp>().getOperation()),
      [&](const Dependence &dependence) {
        return isa<tt::StoreOp>(dependence.earlier) &&
               !loop->isAncestor(dependence.earlier);
      });
  return slice.reach > 0 && !cast<tt::AccessOpInterface>(load).isPoll();
}

std::optional<AddressSlice>
AddressSlice::find(scf::ForOp loop, ArrayRef<Operation *> loads,
                   const DependenceAnalysis &dependences,
                   ArrayRef<Operation *> given) {
  AddressSlice slice;
  llvm::SetVector<Value> needed;
  for (Operation *load : loads) {
    if (!admit(slice, loop, load, dependences))
      return std::nullopt;
    needed.insert_range(
        llvm::make_filter_range(load->getOperands(), [](Value operand) {
          return !isa<SharedType>(operand.getType());
        }));
  }

  llvm::SetVector<Operation *> ops;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar())
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      slice.carried.push_back(
          loop.getTiedLoopResult(argument).getResultNumber());
      needed.insert(loop.getTiedLoopYieldedValue(argument)->get());
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (llvm::is_contained(given, op))
      continue;
    if (isa<tt::LoadOp>(op) ? !admit(slice, loop, op, dependences)
                            : !isMemoryEffectFree(op))
      return std::nullopt;
    ops.insert(op);
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  slice.ops.assign(ops.begin(), ops.end());
  llvm::sort(slice.ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return slice;
}
