//===- TileToGPU.h - From tiles to threads ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_TILETOGPU_TILETOGPU_H
#define KILN_CONVERSION_TILETOGPU_TILETOGPU_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Chip/Chip.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Distribution.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/DialectConversion.h"

namespace kiln {

#define GEN_PASS_DECL
#include "kiln/Conversion/TileToGPU/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "kiln/Conversion/TileToGPU/Passes.h.inc"

/// How one tile kernel is distributed among threads. As a type converter, it
/// turns a tile into the vector of one thread's registers.
class Distribution : public mlir::TypeConverter {
public:
  Distribution(tt::FuncOp kernel, const Chip &chip, Partition partition);

  /// The partition's threads, and the producers.
  unsigned getBlockThreads() const {
    return partition.threads() +
           tile::getPlan(kernel).producerWarps.value_or(0) * partition.lanes;
  }

  const Chip &chip;
  const Partition partition;
  tt::FuncOp kernel;
  /// Whether any of its MMAs reads shared memory in the background.
  bool hasAsyncMma = false;
  /// Of the kernel as it was, so a conversion must keep that until it ends.
  const AddressAnalysis analysis;
};

/// The first `gpu.module` of `module`, where distributed kernels go.
mlir::gpu::GPUModuleOp getOrCreateKernelModule(mlir::ModuleOp module);

/// Patterns for the ops in a kernel's body, other than control flow.
void populateTileToGPUPatterns(const Distribution &distribution,
                               mlir::RewritePatternSet &patterns);

} // namespace kiln

#endif // KILN_CONVERSION_TILETOGPU_TILETOGPU_H
