//===- SharedMemory.h - Whether a kernel's buffers fit ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_SHAREDMEMORY_H
#define KILN_DIALECT_SIMT_TRANSFORMS_SHAREDMEMORY_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kiln::simt {

/// Whether `simt-allocate-shared` will find room for the buffers of `kernel`,
/// and for those of its reductions once they are expanded.
bool fitsSharedMemory(mlir::gpu::GPUFuncOp kernel);

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_SHAREDMEMORY_H
