//===- Access.h - The shape of a memory access ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_ACCESS_H
#define KILN_ANALYSIS_ADDRESS_ACCESS_H

#include "kiln/Analysis/Address/IndexForm.h"

namespace kiln {
class AddressAnalysis;

/// The bytes that one `element` takes in memory.
unsigned getStorageBytes(mlir::Type element);

/// The pointers that a load, a store, an atomic or a copy accesses; null for
/// other ops. For a copy, those that it reads.
mlir::Value getAccessedPointers(mlir::Operation *op);
/// Whether such an op writes through those pointers.
bool writesThrough(mlir::Operation *op);
/// Whether `pointers` point into global memory.
bool isGlobal(mlir::Value pointers);

/// The most bytes that one instruction of such an op can take on its chip. Zero
/// if it takes one element.
unsigned getMaxAccessBytes(mlir::Operation *op);

/// The mask of such an op, or null.
mlir::Value getAccessMask(mlir::Operation *op);
/// The index bits along which that mask may change, and so cut a vector.
IndexBits getMaskedBits(mlir::Operation *op, const AddressAnalysis &analysis);

/// Where the elements of a tile of pointers lie relative to each other.
struct Access {
  Access(mlir::Value pointers, const AddressAnalysis &analysis);

  IndexForm address;
  IndexBits tileBits;
  unsigned elementBytes;

  /// All index bits, from the one that moves an address least to the one that
  /// moves it most. A guess where addresses are irregular.
  llvm::SmallVector<IndexBits> getOrder() const;

  /// The bits whose steps are one element, two, four and so on, in that order.
  /// They reach consecutive elements, but for the address's remainder.
  llvm::SmallVector<IndexBits> getRun() const;

  /// The longest start of the run, of at most `maxBytes` and within the bits
  /// `available`, that one aligned instruction can access. If it crosses seams
  /// of the address, that holds only where its two ends are the right distance
  /// apart.
  llvm::SmallVector<IndexBits> getVector(unsigned maxBytes,
                                         IndexBits available = ~0U) const;

  /// The same, wherever in memory the elements start.
  llvm::SmallVector<IndexBits>
  getUnalignedVector(unsigned maxBytes, IndexBits available = ~0U) const;

  /// Whether a load is best made of whole words that are then shifted, as it
  /// has a long vector of 16-bit elements that may start anywhere.
  bool isLoadedByWords(unsigned maxBytes, IndexBits available) const;

  /// Whether the tile has short rows that the next program's tile continues, so
  /// that fetching more of a row than is asked for wastes nothing.
  bool isContinuedByNextProgram() const;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_ACCESS_H
