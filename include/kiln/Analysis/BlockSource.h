//===- BlockSource.h - Operands that block loads can give -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_BLOCKSOURCE_H
#define KILN_ANALYSIS_BLOCKSOURCE_H

#include "kiln/Analysis/Address/Surface.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

namespace kiln {

/// A load that only gives operands to the MMAs beside it.
struct BlockSource {
  /// The error says why block loads cannot make `load`.
  static llvm::Expected<BlockSource>
  find(tile::AsyncLoadOp load, const AddressAnalysis &addresses,
       const DependenceAnalysis &dependences);

  struct Use {
    mlir::OpOperand *operand;
    /// The surface's rows are the operand's columns.
    bool isTransposed;
  };

  std::unique_ptr<Surface> surface;
  llvm::SmallVector<Use> uses = {};
};

} // namespace kiln

#endif // KILN_ANALYSIS_BLOCKSOURCE_H
