//===- Mask.h - One thread's share of a mask --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_MASK_H
#define KILN_LIB_CONVERSION_TILETOGPU_MASK_H

#include "ThreadBuilder.h"

namespace kiln {

/// Tells which elements and vectors of an access are switched on.
class Mask {
public:
  /// `tile` may be null, which switches all elements on.
  Mask(mlir::Value tile, ThreadBuilder &builder);

  /// Null if there is no mask.
  mlir::Value operator[](IndexBits index) const;

  /// The bits along which one row's bound differs from the next row's, as on a
  /// diagonal.
  IndexBits getDiagonalBits() const;

  struct Coverage {
    /// Implies that all the elements are on.
    mlir::Value all;
    /// Holds if any is.
    mlir::Value some;
  };

  /// For the elements from `first` on that differ in the bits `vector`. The two
  /// are one value if the elements are known to agree.
  Coverage cover(IndexBits first, llvm::ArrayRef<IndexBits> vector) const;

  /// Implies that all of the thread's elements are on. Null if that takes more
  /// than `mostTests`.
  mlir::Value coverThread(unsigned mostTests) const;

private:
  /// One of the tiles whose conjunction is the mask.
  struct Factor {
    mlir::Value tile;
    Fragment elements;
    /// The bits of the mask's index that make up this tile's.
    IndexBits ownBits;
    /// If it compares two tiles' order, those.
    llvm::SmallVector<Fragment, 0> sides = {};
  };

  void addFactors(mlir::Value tile, IndexBits ownBits);
  Coverage cover(const Factor &factor, IndexBits first,
                 llvm::ArrayRef<IndexBits> vector) const;

  ThreadBuilder &b;
  Fragment elements;
  IndexBits varying = 0;
  llvm::SmallVector<Factor, 0> factors;
};

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_MASK_H
