//===- NVGPUToLLVM.cpp - Lowers nvgpu ops on their own --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToNVVM/SIMTToNVVM.h"

#include "Patterns.h"

namespace kiln {
#define GEN_PASS_DEF_CONVERTNVGPUTOLLVMPASS
#include "kiln/Conversion/SIMTToNVVM/Passes.h.inc"
} // namespace kiln

using namespace mlir;
using namespace kiln;

namespace {
struct ConvertNVGPUToLLVMPass
    : kiln::impl::ConvertNVGPUToLLVMPassBase<ConvertNVGPUToLLVMPass> {
  /// The operands have LLVM's types already.
  void runOnOperation() override {
    getOperation()->walk([](nvgpu::TMALoadTiledOp op) {
      ImplicitLocOpBuilder b(op.getLoc(), op);
      nvvm::PTXStatement ptx(b);
      nvvm::loadTiled(op, op, ptx);
      op.erase();
    });
  }
};
} // namespace
