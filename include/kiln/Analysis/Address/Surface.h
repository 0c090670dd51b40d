//===- Surface.h - A tile as a rectangle of a surface -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_SURFACE_H
#define KILN_ANALYSIS_ADDRESS_SURFACE_H

#include "kiln/Analysis/Address/LaunchAlgebra.h"

namespace kiln {

/// A matrix of pointers with its mask, as rows that lie a pitch apart and that
/// the mask cuts short. Unlike a box, it is described anew for each access.
class Surface {
public:
  /// Null if no launch would give `load` a surface that block loads take.
  static std::unique_ptr<Surface> find(mlir::Operation *load,
                                       const AddressAnalysis &analysis);

  /// The tile's axis that runs along a row.
  unsigned getInnerAxis() const { return inner; }
  /// When a launch makes it a surface.
  Expr getCondition() const { return *algebra.getCondition(); }

  /// The address of the tile's first element, and the pitch, as i64s.
  mlir::Value buildAddress(mlir::ImplicitLocOpBuilder &b) const;
  mlir::Value buildPitch(mlir::ImplicitLocOpBuilder &b) const {
    return algebra.build(b, pitch, 64);
  }
  /// How many elements the mask leaves along `axis`, as an i64.
  mlir::Value buildCount(mlir::ImplicitLocOpBuilder &b, unsigned axis) const;

private:
  Surface(tt::FuncOp kernel, const AddressAnalysis &analysis)
      : algebra(kernel, analysis) {}

  void addLimit(const Polynomial &negative,
                LaunchAlgebra::Coordinates coordinates);
  void requireValid(unsigned elementBytes);

  LaunchAlgebra algebra;
  llvm::SmallVector<int64_t, 2> shape;
  unsigned inner = 0;
  mlir::Value root;
  /// In bytes.
  Polynomial offset, pitch;
  /// The mask holds where each coordinate is below all limits of its axis.
  std::array<llvm::SmallVector<Polynomial, 0>, 2> limits;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_SURFACE_H
