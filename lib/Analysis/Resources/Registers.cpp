//===- Registers.cpp - What a thread's registers hold ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Liveness.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

unsigned kiln::getRequiredBlocks(tt::FuncOp kernel) {
  return std::max(simt::getOccupancy(kernel).value_or(1),
                  getPlan(kernel).blocks.value_or(1));
}

unsigned kiln::getRegisterLimit(const Chip &chip, unsigned warps) {
  uint64_t threads = llvm::alignTo(warps, chip.schedulers) * chip.subgroupSize;
  return llvm::alignDown(std::min<uint64_t>(chip.registersPerCU / threads,
                                            chip.maxRegistersPerThread),
                         chip.registerStep);
}

unsigned kiln::getRegisterLimit(tt::FuncOp kernel) {
  Plan plan = getPlan(kernel);
  return plan.consumerRegisters.value_or(
      getRegisterLimit(*simt::getChip(kernel),
                       getRequiredBlocks(kernel) *
                           (*plan.warps + plan.producerWarps.value_or(0))));
}

unsigned kiln::getRegisterAllowance(tt::FuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  unsigned estimate = estimateRegisters(kernel, *plan.warps),
           limit = getRegisterLimit(kernel);
  // Without launch bounds, as many blocks run as the registers allow.
  for (unsigned warps = *plan.warps;
       !plan.blocks && estimate <= getRegisterLimit(chip, warps);
       warps += *plan.warps)
    limit = std::min(limit, getRegisterLimit(chip, warps));
  return std::max(limit, estimate);
}

/// Whether a dot's plan takes `operand` from registers.
static bool isKeptInRegisters(Value operand) {
  return llvm::any_of(operand.getUses(), [](OpOperand &use) {
    return use.getOperandNumber() == 0 &&
           getOpPlan(use.getOwner()).leftInRegisters;
  });
}

namespace {

/// Counts a thread's bits.
class RegisterModel : public ResourceModel {
public:
  explicit RegisterModel(unsigned threads) : threads(threads) {}

  int64_t getSize(Value value) const override {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    // A run of pointers shares a register, and masks are in predicates.
    if (!type || !type.getElementType().isIntOrFloat() ||
        type.getElementType().isInteger(1))
      return 0;
    // Such an operand will be in shared memory.
    if (!type.getEncoding() && isOnlyOperand(value) &&
        findSourceDots(value).empty() && !isKeptInRegisters(value))
      return 0;
    auto layout = dyn_cast_if_present<LayoutAttr>(type.getEncoding());
    int64_t elements = layout
                           ? layout.getValue().size(Level::Register)
                           : llvm::divideCeil(type.getNumElements(), threads);
    return elements * type.getElementTypeBitWidth();
  }

  /// A code generator makes cheap values where they are used.
  bool isView(Operation *op) const override {
    if (onlyRenumbers(op) || isa<arith::ConstantOp, arith::ExtFOp, tt::SplatOp,
                                 tt::BroadcastOp, tt::MakeRangeOp>(op))
      return true;
    return isPointwise(op) && isPure(op) && op->getNumResults() == 1 &&
           !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
           !isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
  }

  bool runsWhole(Operation *op) const override {
    return isDot(op) || op->getNumRegions() ||
           op->hasTrait<OpTrait::IsTerminator>() ||
           isa<ConvertLayoutOp, WaitMmaOp, WriteOp>(op);
  }

  bool outlastsResults(OpOperand &operand) const override {
    return isa<MmaOp>(operand.getOwner()) && operand.getOperandNumber() == 0;
  }

private:
  unsigned threads;
};

} // namespace

unsigned kiln::estimateRegisters(Operation *scope, unsigned warps) {
  RegisterModel model(warps * simt::getChip(scope)->subgroupSize);
  return scalarRegisters + findPeak(scope, model) / 32;
}
