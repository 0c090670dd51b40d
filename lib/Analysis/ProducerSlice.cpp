//===- ProducerSlice.cpp - What the producer warps run --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/ProducerSlice.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Conversion.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

void ProducerSlice::add(Operation *op) {
  if (isa<tt::FuncOp>(op) || !ops.insert(op))
    return;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    values.insert_range(
        op->getOperands().take_front(loop.getNumControlOperands()));
  else
    values.insert_range(op->getOperands());
  if (isa<scf::WhileOp>(op))
    op->walk([&](Operation *inner) { add(inner); });
  add(op->getParentOp());
}

ProducerSlice::ProducerSlice(ArrayRef<Operation *> roots) : roots(roots) {
  for (Operation *root : roots)
    add(root);
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    Operation *owner = value.getDefiningOp()
                           ? value.getDefiningOp()
                           : value.getParentBlock()->getParentOp();
    if (isa<SharedType, PipelineType, HandoffType>(value.getType()) ||
        isa<TmemAllocOp>(owner))
      continue;
    add(owner);
    for (const Channel &channel : getChannels(owner))
      if (llvm::is_contained(channel.targets, value))
        values.insert_range(channel.getValues());
  }
}

/// Producers have no barrier of their own.
static bool needsBarrier(ConvertLayoutOp conversion) {
  auto kernel = conversion->getParentOfType<tt::FuncOp>();
  return needsSharedMemory(
      getProducerLayout(conversion.getSrc().getType(), kernel),
      getProducerLayout(conversion.getType(), kernel));
}

bool ProducerSlice::canRun(bool holdsTiles) const {
  // Tiles of indices leave only their scalars in a box's coordinates. A `while`
  // loop is copied whole.
  return llvm::all_of(ops, [&](Operation *op) {
    bool hasTiles = llvm::any_of(op->getResults(), isTile);
    if (op->getParentOfType<scf::WhileOp>() &&
        (hasTiles || llvm::is_contained(roots, op)))
      return false;
    if (auto load = dyn_cast<tt::LoadOp>(op))
      return (holdsTiles || !hasTiles) && !load.isPoll() &&
             isGlobal(load.getPtr());
    if (auto conversion = dyn_cast<ConvertLayoutOp>(op))
      return !holdsTiles || !needsBarrier(conversion);
    return llvm::is_contained(roots, op) || isControlFlow(op) ||
           (!op->getNumRegions() && isMemoryEffectFree(op) &&
            (hasTiles || llvm::none_of(op->getOperands(), isTile)));
  });
}

unsigned kiln::countCopyingWarps(tt::FuncOp kernel) {
  return std::min(*getPlan(kernel).warps, simt::getChip(kernel)->warpgroupSize);
}

Layout kiln::getProducerLayout(Type type, tt::FuncOp kernel) {
  Layout layout = getLayout(type, *getPartition(kernel));
  Layout::Bases registers(layout[Level::Register]),
      subgroups(layout[Level::Subgroup]);
  for (IndexBits &basis :
       llvm::drop_begin(subgroups, llvm::Log2_32(countCopyingWarps(kernel))))
    registers.push_back(std::exchange(basis, 0));
  return Layout::distributed(registers, layout[Level::Lane], subgroups);
}
