//===- MatrixLayout.h - A matrix across lanes -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_MATRIXLAYOUT_H
#define KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_MATRIXLAYOUT_H

#include "kiln/Chip/MatrixInstruction.h"

#include "mlir/IR/Builders.h"

#include <map>

namespace kiln::simt {

/// An index into a matrix has the column in its lower half and the row in its
/// upper, whatever the matrix's shape.
inline constexpr unsigned rowShift = 16;
inline constexpr IndexBits columnBits = (1U << rowShift) - 1;
inline constexpr IndexBits rowBits = ~columnBits;

/// `bases` of `fragment`, as such indices.
Layout::Bases toMatrixIndices(llvm::ArrayRef<IndexBits> bases,
                              const MatrixFragment &fragment);

/// Which lane holds each element of a matrix.
struct MatrixLayout {
  /// All the bits of an index.
  IndexBits bits = 0;
  /// The index bit that each bit of a lane's number sets; zero if it chooses
  /// among copies.
  Layout::Bases lanes;

  IndexBits getRegisterBits() const { return bits & ~llvm::sum_of(lanes); }
  /// What each of a lane's registers adds to the index.
  llvm::SmallVector<IndexBits> getRegisters() const {
    return combineBits(eachBit(getRegisterBits()));
  }
};

/// The sum of the `bases` that the bits of this lane's number select.
mlir::Value createLaneIndex(mlir::ImplicitLocOpBuilder &b,
                            llvm::ArrayRef<IndexBits> bases);

/// Gives each lane the elements of a matrix that it wants, by shuffles if
/// another lane holds them.
class MatrixReader {
public:
  /// Each lane asks for its sum of `wanted`, plus an index that all share.
  MatrixReader(mlir::ImplicitLocOpBuilder &b, mlir::Value registers,
               const MatrixLayout &layout, llvm::ArrayRef<IndexBits> wanted);

  /// Zero outside the matrix.
  mlir::Value operator[](IndexBits index);

private:
  mlir::Value shuffle(IndexBits index);
  IndexBits findLane(IndexBits index) const;

  mlir::ImplicitLocOpBuilder &b;
  MatrixLayout layout;
  llvm::SmallVector<mlir::Value> held;
  /// The register bits in which lanes want different elements.
  IndexBits varying;
  /// This lane's part of the source's number, and of its register bits. Null if
  /// each lane holds what it wants.
  mlir::Value sourceLane, sourceRegister;
  std::map<IndexBits, mlir::Value> elements;
};

} // namespace kiln::simt

#endif // KILN_LIB_DIALECT_SIMT_TRANSFORMS_UPSTREAM_MATRIXLAYOUT_H
