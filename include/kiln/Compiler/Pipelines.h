//===- Pipelines.h - The passes between dialects ----------------*- C++ -*-===//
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

/// From normalised Triton IR to tile IR: plans each kernel, and applies the
/// plan. With `cooperative`, every grid has to be resident.
void buildTTToTilePipeline(mlir::OpPassManager &pm, bool plainABI = false,
                           bool cooperative = false);

/// From tile IR to SIMT IR, with reductions as the gpu dialect has them.
void buildTileToGPUPipeline(mlir::OpPassManager &pm, bool plainABI = false);

/// From kernels in upstream's dialects to SIMT IR.
void buildGPUToSIMTPipeline(mlir::OpPassManager &pm);

/// Decides what is approximated and fused, expands reductions and places shared
/// memory: what a back end and the simulator take.
void buildFinishGPUPipeline(mlir::OpPassManager &pm, bool allowFma = true,
                            bool allowFtz = true);

/// Registers `tt-to-tile`, `tile-to-gpu`, `gpu-to-simt` and `finish-gpu`.
void registerPipelines();

} // namespace kiln

#endif // KILN_COMPILER_PIPELINES_H
