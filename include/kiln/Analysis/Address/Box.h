//===- Box.h - Accesses that are boxes of strided arrays --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_BOX_H
#define KILN_ANALYSIS_ADDRESS_BOX_H

#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Bundle/TensorMap.h"

namespace kiln {

/// A matrix of pointers with its mask, as the part of an array that lies in a
/// box. The array is the same for all programs; only the box moves.
class Box {
public:
  /// Describes `access`, whose axis `inner` must run through consecutive
  /// elements. All axes but that and `outer` must have one element. Null if no
  /// launch would make it a box.
  static std::unique_ptr<Box> find(mlir::Operation *access, unsigned inner,
                                   unsigned outer,
                                   const AddressAnalysis &analysis);

  /// The array. The size of a copy and the swizzle are left to the caller.
  TensorMap getMap() const;
  /// When a launch makes it a box.
  Expr getCondition() const { return *algebra.getCondition(); }
  /// Whether the mask ends each row at a multiple of the maps' alignment, in
  /// every launch. For a store, that is otherwise one of the conditions.
  bool hasAlignedEnds() const;
  /// Computes where the box starts, as i32s.
  llvm::SmallVector<mlir::Value>
  buildCoordinates(mlir::ImplicitLocOpBuilder &b) const;

private:
  struct Dimension {
    /// The tile's coordinate along it; zero if the box has one element there.
    Polynomial coordinate;
    /// In bytes.
    Polynomial stride;
    Polynomial start = 0;
    /// Set if the mask ends the array.
    std::optional<Expr> size = {};
    /// The mask leaves out negative indices.
    bool isClamped = false;
    /// Bounds of the mask that no size can express: it holds where the
    /// coordinate is below all of them.
    llvm::SmallVector<Polynomial, 0> limits = {};
  };

  /// A bound of the mask, as a limit of one of the tile's dimensions.
  struct Limit {
    unsigned dimension;
    Polynomial end;
  };

  Box(tt::FuncOp kernel, const AddressAnalysis &analysis)
      : algebra(kernel, analysis) {}

  int64_t getExtent(const Dimension &dimension) const;
  bool isUpperBound(const Polynomial &negative) const;
  bool needsLimit(const Polynomial &negative,
                  llvm::ArrayRef<Polynomial> negatives) const;
  std::optional<Limit> asLimit(const Polynomial &negative) const;
  void applyLimit(const Limit &limit);
  void extractLimits(llvm::SmallVectorImpl<Polynomial> &negatives);
  void applyUpperBound(const Polynomial &negative);
  void applyLowerBound(const Polynomial &natural);
  void placeOffset(const Polynomial::Term &term);
  void placeOffsets();
  void requireValid();
  void requireStorable();
  mlir::Value buildMaskedCount(mlir::ImplicitLocOpBuilder &b,
                               const Dimension &dimension) const;

  LaunchAlgebra algebra;
  unsigned elementBytes = 0;
  /// The part of the address that no dimension accounts for.
  Polynomial address;
  llvm::SmallVector<Dimension, 0> dimensions;
  /// If set, two further dimensions move the box by so many bytes.
  std::optional<Polynomial> displacement;
  /// The bounds that the mask puts on a row, in bytes.
  llvm::SmallVector<Polynomial, 0> rowEnds;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_BOX_H
