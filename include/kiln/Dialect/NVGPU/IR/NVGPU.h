//===- NVGPU.h - Kiln's ops in the nvgpu dialect ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_NVGPU_IR_NVGPU_H
#define KILN_DIALECT_NVGPU_IR_NVGPU_H

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#define GET_OP_CLASSES
#include "kiln/Dialect/NVGPU/IR/NVGPUOps.h.inc"

namespace kiln::nvgpu {
/// Registers MLIR's nvgpu dialect, and adds Kiln's ops to it when it loads.
void registerExtendedDialect(mlir::DialectRegistry &registry);
} // namespace kiln::nvgpu

#endif // KILN_DIALECT_NVGPU_IR_NVGPU_H
