//===- SharedMemory.cpp - What a block's shared memory holds --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Resources/Liveness.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Conversion.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

int64_t kiln::getSharedAllowance(const Chip &chip, unsigned blocks) {
  return std::min<int64_t>(
      llvm::alignDown(chip.sharedBytesPerCU / blocks, chip.sharedBytesStep) -
          chip.reservedSharedBytes,
      chip.maxSharedBytesPerBlock);
}

namespace {

class SharedModel : public ResourceModel {
public:
  SharedModel(tt::FuncOp kernel, ArrayRef<AsyncLoadOp> pipelined)
      : partition(*getPartition(kernel)),
        scratchBytes(getScratchBytes(kernel)) {
    for (AsyncLoadOp load : pipelined)
      ignored.insert(load.getDestination());
  }

  int64_t getSize(Value value) const override {
    if (auto array = value.getDefiningOp<SharedAllocOp>())
      return array.getCount() *
             getStorageBytes(array.getType().getPointeeType());
    if (auto pipeline = value.getDefiningOp<PipelineOp>())
      return int64_t{pipeline.getStages()} * pipeline.getBytes();
    auto alloc = value.getDefiningOp<AllocOp>();
    if (!alloc || ignored.contains(alloc))
      return 0;
    return alloc.getStages() * alloc.getType().getBytes();
  }

  bool isView(Operation *op) const override {
    return isa<ViewOp>(op) ||
           (isPure(op) && op->getNumResults() == 1 &&
            isa<tt::PointerType>(getElementTypeOrSelf(op->getResult(0))) &&
            !isGlobal(op->getResult(0)));
  }

  bool livesThrough(Operation *) const override { return true; }

  bool outlastsResults(OpOperand &operand) const override {
    return isa<SharedType, PipelineType>(operand.get().getType());
  }

  /// TMA takes no pointers, and stores from any layout.
  bool isDropped(OpOperand &operand) const override {
    return getOpPlan(operand.getOwner()).transfer == Transfer::TMA &&
           !isStoredValue(operand);
  }

  int64_t getScratch(Operation *op) const override {
    if (isa<tt::ReduceOp, tt::ScanOp>(op))
      return smallBufferBytes;
    auto convert = dyn_cast<ConvertLayoutOp>(op);
    if (!convert || llvm::all_of(op->getUsers(), isStoredByTMA) ||
        !needsSharedMemory(getLayout(convert.getSrc().getType(), partition),
                           getLayout(convert.getType(), partition)))
      return 0;
    return std::min<int64_t>(
        countElements(convert) *
            getStorageBytes(convert.getType().getElementType()),
        scratchBytes);
  }

  /// What subgroups exchange in a reduction or a scan takes no more.
  static constexpr int64_t smallBufferBytes = 2048;

private:
  static bool isStoredByTMA(Operation *op) {
    return isa<tt::StoreOp>(op) && getOpPlan(op).transfer == Transfer::TMA;
  }
  static bool isStoredValue(OpOperand &operand) {
    auto store = dyn_cast<tt::StoreOp>(operand.getOwner());
    return store && operand == store.getValueMutable();
  }

  Partition partition;
  int64_t scratchBytes;
  DenseSet<Value> ignored;
};

} // namespace

int64_t kiln::estimateSharedBytes(Operation *scope,
                                  ArrayRef<AsyncLoadOp> pipelined) {
  auto kernel = isa<tt::FuncOp>(scope) ? cast<tt::FuncOp>(scope)
                                       : scope->getParentOfType<tt::FuncOp>();
  return findPeak(scope, SharedModel(kernel, pipelined));
}
