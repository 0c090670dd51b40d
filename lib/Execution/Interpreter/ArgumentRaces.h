//===- ArgumentRaces.h - Races between arguments ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_INTERPRETER_ARGUMENTRACES_H
#define KILN_LIB_EXECUTION_INTERPRETER_ARGUMENTRACES_H

#include "../Memory.h"
#include "kiln/Analysis/Dependence/DataDependence.h"

namespace kiln::exec {

/// Finds the overlapping accesses that one program makes through two arguments,
/// and that the rules in Analysis/Dependence.h leave unordered. A write that
/// leaves memory as it was races with no read.
class ArgumentRaces {
public:
  struct Access {
    mlir::Operation *op;
    unsigned argument;
    AccessKind kind;
    bool changesMemory;
    /// The size of the tile, and the row-major index in it.
    size_t count;
    IndexBits element;
  };

  void onBarrier() { ordered = fenced = ++clock; }
  /// Goes before and after the accesses of an atomic that acquires or releases.
  void onFence(mlir::Operation *atomic);

  /// Records an access to `bytes`, in steps of `granule`. Returns an earlier
  /// one that it races with.
  std::optional<Access> record(const Access &access,
                               llvm::ArrayRef<uint8_t> bytes, unsigned granule,
                               DataDependence &data);

private:
  /// What one op has done to one granule.
  struct Record {
    Access access;
    Time time;
    /// The index bits in which the elements that made the access differ.
    IndexBits spread = 0;
    /// A later write then need only follow that read.
    bool isReadBack = false;
  };

  bool isOrdered(const Record &earlier, const Access &later,
                 DataDependence &data) const;

  /// Since the last store.
  llvm::DenseMap<const uint8_t *, llvm::SmallVector<Record, 2>> history;
  Time clock = 0;
  /// All accesses before the first time are ordered. So are those before the
  /// second, but for an atomic with an unused result before a load.
  Time ordered = 0, fenced = 0;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_INTERPRETER_ARGUMENTRACES_H
