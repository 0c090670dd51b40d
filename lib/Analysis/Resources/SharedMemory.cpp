//===- SharedMemory.cpp - What a block's shared memory holds --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Resources/Liveness.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Chip/Costs.h"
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

bool kiln::isPrivateExchange(const Chip &chip, const Layout &source,
                             const Layout &result) {
  return chip.hasSubgroupBarrier && keepsSubgroups(source, result);
}

int64_t kiln::getExchangeBytes(tt::FuncOp kernel, const Layout &source,
                               const Layout &result, unsigned elementBytes) {
  const Chip &chip = *simt::getChip(kernel);
  int64_t most = getScratchBytes(kernel);
  if (!isPrivateExchange(chip, source, result))
    return most;
  // All lanes take part in a round over the registers that both layouts have.
  int64_t tileBytes =
              ((source.span(Level::Register) | source.threadSpan()) + 1) *
              elementBytes,
          commonBytes = elementBytes
                        << llvm::popcount(source.span(Level::Register) &
                                          result.span(Level::Register));
  int64_t rounds = std::max<int64_t>(commonBytes / chip.maxAccessBytes, 1);
  return std::min(
      most, std::max(tileBytes / rounds, costs::privateExchangeBytes *
                                             source.size(Level::Subgroup)));
}

namespace {

class SharedModel : public ResourceModel {
public:
  SharedModel(tt::FuncOp kernel, ArrayRef<AsyncLoadOp> pipelined)
      : kernel(kernel), partition(*getPartition(kernel)) {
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
    if (!convert || llvm::all_of(op->getUsers(), isStoredByTMA))
      return 0;
    Layout source = getLayout(convert.getSrc().getType(), partition),
           result = getLayout(convert.getType(), partition);
    if (!needsSharedMemory(source, result))
      return 0;
    unsigned elementBytes = getStorageBytes(convert.getType().getElementType());
    return std::min(countElements(convert) * elementBytes,
                    getExchangeBytes(kernel, source, result, elementBytes));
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

  tt::FuncOp kernel;
  Partition partition;
  DenseSet<Value> ignored;
};

} // namespace

int64_t kiln::estimateSharedBytes(Operation *scope,
                                  ArrayRef<AsyncLoadOp> pipelined) {
  auto kernel = isa<tt::FuncOp>(scope) ? cast<tt::FuncOp>(scope)
                                       : scope->getParentOfType<tt::FuncOp>();
  return findPeak(scope, SharedModel(kernel, pipelined));
}
