//===- SetTarget.cpp - Binding a module to a chip -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/SetTarget.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Target/Backend.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

using namespace kiln;
using namespace mlir;

/// Code that has been distributed over lanes holds their number in its shuffles
/// and addresses.
static LogicalResult checkSubgroupSize(Operation *module, const Chip &chip) {
  const Chip *earlier = simt::getChip(module);
  if (!earlier || earlier->subgroupSize == chip.subgroupSize)
    return success();
  return emitError(module->getLoc(), "this code is for ")
         << earlier->name << ", whose subgroups have " << earlier->subgroupSize
         << " lanes, but those of " << chip.name << " have "
         << chip.subgroupSize;
}

/// Assembly that tells threads apart was written for one size of block, which
/// the IR does not record. Refuses it in a kernel whose size Kiln would choose.
static LogicalResult checkThreadIds(tt::FuncOp kernel, const Chip &chip) {
  if (tile::getPlan(kernel).warps)
    return success();
  auto check = [&](tt::ElementwiseInlineAsmOp op) -> WalkResult {
    StringRef id = findThreadIdInAssembly(op.getAsmString(), chip);
    if (id.empty())
      return success();
    return op.emitError("the inline assembly reads ")
           << id
           << ", so the result depends on the size of the block; give "
              "--num-warps the value that the kernel was written for";
  };
  return failure(kernel.walk(check).wasInterrupted());
}

LogicalResult kiln::setTarget(ModuleOp module, const Chip &chip,
                              const tile::Plan &request) {
  for (gpu::GPUModuleOp nested : module.getOps<gpu::GPUModuleOp>()) {
    if (failed(checkSubgroupSize(nested, chip)))
      return failure();
    simt::setChip(nested, chip);
  }
  for (tt::FuncOp kernel : module.getOps<tt::FuncOp>()) {
    tile::Plan plan = overlay(tile::getPlan(kernel), request);
    if (plan.persistent || plan.producerWarps || plan.producerRegisters ||
        plan.consumerRegisters || plan.accumulatorStages ||
        plan.transfer == tile::Transfer::Producer)
      return emitError(kernel.getLoc(), "only the planner may make a kernel "
                                        "persistent or give it producer warps");
    if (plan.window || plan.descending)
      return emitError(kernel.getLoc(),
                       "only the planner may reorder programs");
    if (plan.transfer == tile::Transfer::Blocks)
      return emitError(kernel.getLoc(),
                       "only the planner may choose block loads");
    if (plan != tile::Plan())
      tile::setPlan(kernel, plan);
    if (failed(checkThreadIds(kernel, chip)))
      return failure();
  }
  simt::setChip(module, chip);
  return success();
}

namespace {

struct SetTargetPass : PassWrapper<SetTargetPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SetTargetPass)

  SetTargetPass() = default;
  SetTargetPass(const SetTargetPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "set-target"; }
  StringRef getDescription() const override {
    return "Name the chip that later passes compile for";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<simt::SIMTDialect, tile::TileDialect>();
  }

  void runOnOperation() override {
    llvm::Expected<const Chip &> chip = lookupChip(chipName);
    if (!chip) {
      emitError(getOperation().getLoc(), llvm::toString(chip.takeError()));
      return signalPassFailure();
    }
    tile::Plan request;
    if (numWarps != 0U)
      request.warps = numWarps;
    if (numStages != 0U)
      request.stages = numStages;
    if (failed(tile::PlanAttr::verify(
            [&] { return emitError(getOperation().getLoc()); }, request)) ||
        failed(setTarget(getOperation(), *chip, request)))
      signalPassFailure();
  }

  Option<std::string> chipName{*this, "chip", llvm::cl::desc("The target")};
  Option<unsigned> numWarps{
      *this, "num-warps",
      llvm::cl::desc("Subgroups for each program; 0 leaves it to the planner")};
  Option<unsigned> numStages{
      *this, "num-stages",
      llvm::cl::desc("The most stages of a loop; 0 leaves it to the planner")};
};

} // namespace

void kiln::registerSetTargetPass() { PassRegistration<SetTargetPass>(); }
