//===- OrderAccesses.cpp - Barriers between memory accesses ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Dialect/SIMT/Transforms/BarrierPlacement.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Layout/Conversion.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ORDERACCESSESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

class ProgramOrder : public simt::BarrierPolicy {
public:
  ProgramOrder(tt::FuncOp kernel, Partition partition)
      : partition(partition), addresses(kernel),
        dependences(kernel, addresses) {}

  bool isAccess(Operation *op) const override;
  bool onlyReads(Operation *op) const override { return isa<tt::LoadOp>(op); }
  size_t getMostPending() const override { return 64; }
  bool synchronizes(Operation *op) const override;
  bool conflicts(Operation *earlier, Operation *later,
                 Operation *loop) const override;

private:
  Layout layoutOf(Value tile) const {
    return getLayout(tile.getType(), partition);
  }

  Partition partition;
  AddressAnalysis addresses;
  DependenceAnalysis dependences;
};

struct OrderAccesses : tile::impl::OrderAccessesPassBase<OrderAccesses> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = requireLayouts(kernel);
    if (failed(partition))
      return signalPassFailure();
    simt::placeBarriers(kernel.getBody(), ProgramOrder(kernel, *partition));
    kernel.walk([](LoadFenceOp fence) { fence.erase(); });
  }
};

} // namespace

bool ProgramOrder::isAccess(Operation *op) const {
  // The regions of other ops work on one thread's scalars.
  Operation *owner = op->getParentOp();
  while (isControlFlow(owner))
    owner = owner->getParentOp();
  return isa<tt::AccessOpInterface>(op) && isa<tt::FuncOp>(owner);
}

bool ProgramOrder::synchronizes(Operation *op) const {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<WaitCopiesOp, WaitTilesOp, simt::ClusterBarrierOp>(
          [](auto) { return true; })
      .Case([&](ConvertLayoutOp convert) {
        Layout source = layoutOf(convert.getSrc()), result = layoutOf(convert);
        return needsSharedMemory(source, result) &&
               !isPrivateExchange(*simt::getChip(op), source, result);
      })
      .Case<tt::ReduceOp, tt::ScanOp>([&](auto combining) {
        Value tile = combining.getSrcs().front();
        return !op->use_empty() &&
               (layoutOf(tile).span(Level::Subgroup) &
                axisBits(tt::getShape(tile.getType()), combining.getAxis()));
      })
      .Default(false);
}

bool ProgramOrder::conflicts(Operation *earlier, Operation *later,
                             Operation *loop) const {
  std::optional<Dependence> dependence = dependences.find(earlier, later, loop);
  return dependence &&
         !dependence->staysWithinThreads(layoutOf(getAccessedPointers(earlier)),
                                         layoutOf(getAccessedPointers(later)));
}
