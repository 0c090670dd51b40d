//===- Passes.td - The transforms that apply a plan --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD
#define KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::kiln::tt::FuncOp"> {
  let dependentDialects = [
    "::kiln::tile::TileDialect", "::mlir::arith::ArithDialect",
    "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect"];
}

include "kiln/Dialect/Tile/Transforms/Simplify.td"
include "kiln/Dialect/Tile/Transforms/Tiling.td"
include "kiln/Dialect/Tile/Transforms/Memory.td"
include "kiln/Dialect/Tile/Transforms/Layouts.td"
include "kiln/Dialect/Tile/Transforms/Scheduling.td"
include "kiln/Dialect/Tile/Transforms/Synchronization.td"

#endif // KILN_DIALECT_TILE_TRANSFORMS_PASSES_TD
