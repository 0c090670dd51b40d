//===- Rematerialization.h - Tiles that are made twice ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_LAYOUTS_REMATERIALIZATION_H
#define KILN_ANALYSIS_LAYOUTS_REMATERIALIZATION_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::tile {

/// A way to get the result of a conversion without it.
struct Rematerialization {
  /// A tile in one layout.
  using Version = std::pair<mlir::Value, mlir::RankedTensorType>;

  /// Nothing unless that is cheaper than `conversion`.
  static std::optional<Rematerialization> find(ConvertLayoutOp conversion,
                                               Partition partition,
                                               mlir::DominanceInfo &dominance);

  /// The version of `operand` that a copy of its user takes, if that copy has a
  /// result of `type`.
  static Version getOperand(mlir::OpOperand &operand, mlir::Type type,
                            Partition partition);

  /// Each after its operands, and the conversion's last. Those that do not
  /// exist yet are null, and take a copy of the tile's op.
  llvm::MapVector<Version, mlir::Value> versions;
};

} // namespace kiln::tile

#endif // KILN_ANALYSIS_LAYOUTS_REMATERIALIZATION_H
