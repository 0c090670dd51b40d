//===- Pipelines.h - The passes between levels ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_PIPELINES_H
#define KILN_COMPILER_PIPELINES_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace kiln {

// Each pipeline runs on a builtin module that has a `simt.chip`. With
// `plainABI`, a kernel keeps one entry point and exactly its own arguments.

/// From normalised level 1 to level 2. Loops get at most `numStages` stages,
/// unless that is zero. With `cooperative`, every grid has to be resident.
void buildTTToTilePipeline(mlir::OpPassManager &pm, bool plainABI = false,
                           unsigned numStages = 0, bool cooperative = false);

/// From level 2 to level 3, with reductions as the gpu dialect has them.
void buildTileToGPUPipeline(mlir::OpPassManager &pm, bool plainABI = false);

/// Decides what is approximated and fused, expands reductions and places shared
/// memory: what a back end and the simulator take.
void buildFinishGPUPipeline(mlir::OpPassManager &pm, bool allowFma = true,
                            bool allowFtz = true);

/// Registers `tt-to-tile`, `tile-to-gpu` and `finish-gpu`.
void registerPipelines();

} // namespace kiln

#endif // KILN_COMPILER_PIPELINES_H
