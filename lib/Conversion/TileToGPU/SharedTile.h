//===- SharedTile.h - A thread's accesses to a shared tile ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_SHAREDTILE_H
#define KILN_LIB_CONVERSION_TILETOGPU_SHAREDTILE_H

#include "ThreadBuilder.h"

namespace kiln {

/// A thread's addresses in a swizzled array.
class SharedAddresses {
public:
  /// Each thread starts at the element that `threads` gives it. `getOffset` is
  /// the linear map from an index to bytes.
  SharedAddresses(ThreadBuilder &b, mlir::Value base, const Layout &threads,
                  std::function<uint32_t(IndexBits)> getOffset);

  /// The address of the thread's element, moved on by `index`.
  mlir::Value operator[](IndexBits index);

private:
  ThreadBuilder &b;
  mlir::Value base;
  std::function<uint32_t(IndexBits)> getOffset;
  /// The bits of an offset that differ between threads.
  uint32_t swizzled = 0;
  mlir::Value threadOffset;
  llvm::DenseMap<uint32_t, mlir::Value> starts;
};

/// The linear map from an index to bytes for an array laid out as `offsets`.
std::function<uint32_t(IndexBits)> getByteOffsets(const Layout &offsets,
                                                  unsigned elementBytes);

/// Moves registers to and from a shared tile by the widest instructions that
/// the two layouts allow.
class SharedTile {
public:
  /// Where an instruction can take any registers, it takes `preferred` bits.
  SharedTile(ThreadBuilder &b, mlir::Value base, const Layout &offsets,
             mlir::Type element, const Layout &layout,
             llvm::ArrayRef<IndexBits> preferred = {});

  /// Rules out the instructions that need all lanes of a subgroup.
  void expectDivergence() { isConverged = false; }

  /// The register for `index`. It is loaded, with others, when first asked for.
  mlir::Value read(IndexBits index);
  void write(const Fragment &source);

private:
  /// What one instruction moves.
  struct Transfer {
    /// Register bits, in the order of the instruction's elements.
    Layout::Bases bits;
    /// The element that each thread points to.
    Layout pointed;
    enum : uint8_t { Vectors, Matrices, Columns } kind = Vectors;
    bool isTransposed = false;
  };

  Transfer planVectors() const;
  std::optional<Transfer> planMatrices(bool isTransposed) const;
  std::optional<Transfer> planColumns() const;
  /// Whether the bits `alongRow` reach consecutive elements, and all the others
  /// keep such a row aligned.
  bool formsRows(llvm::ArrayRef<IndexBits> alongRow) const;
  void plan(bool hasMatrices, bool hasColumns);
  mlir::Value load(mlir::Value pointer);
  /// The indices that one instruction moves, starting with `first`.
  llvm::SmallVector<IndexBits> getIndices(IndexBits first) const;

  ThreadBuilder &b;
  mlir::Value base;
  mlir::Type element;
  unsigned elementBytes;
  std::function<uint32_t(IndexBits)> getOffset;
  Layout layout;
  Layout::Bases registers;

  bool isConverged = true;
  Transfer transfer;
  std::optional<SharedAddresses> addresses;
  llvm::DenseMap<IndexBits, mlir::Value> loaded;
};

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_SHAREDTILE_H
