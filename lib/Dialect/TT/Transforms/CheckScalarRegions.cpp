//===- CheckScalarRegions.cpp - What a combiner may do --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kiln::tt {
#define GEN_PASS_DEF_CHECKSCALARREGIONSPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln::tt;

static bool accessesMemory(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return effect.getValue() != nullptr;
  });
}

static WalkResult checkInside(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), isTile) ||
      llvm::any_of(op->getResultTypes(), isTile))
    return op->emitOpError("uses a tile inside a region over scalars");
  if (accessesMemory(op) || isa<PrintOp, gpu::BarrierOp>(op))
    return op->emitOpError("cannot be compiled inside a region over scalars; "
                           "apply it to whole tiles outside");
  return WalkResult::advance();
}

namespace {
struct CheckScalarRegions
    : kiln::tt::impl::CheckScalarRegionsPassBase<CheckScalarRegions> {
  void runOnOperation() override {
    WalkResult result = getOperation().getBody().walk([](Operation *op) {
      bool isOverScalars = isa_and_present<TTDialect>(op->getDialect()) &&
                           op->getNumRegions() != 0;
      return isOverScalars ? op->getRegion(0).walk(checkInside)
                           : WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
