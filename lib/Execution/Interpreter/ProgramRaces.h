//===- ProgramRaces.h - Races between tile accesses -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_INTERPRETER_PROGRAMRACES_H
#define KILN_LIB_EXECUTION_INTERPRETER_PROGRAMRACES_H

#include "../Memory.h"

#include "mlir/IR/Operation.h"

#include <unordered_map>

namespace kiln::exec {

/// Finds overlapping accesses, one of them a write, that nothing orders: those
/// of two programs, and those that one program makes through two arguments.
/// A write that leaves memory as it was races with no read.
class ProgramRaces {
public:
  /// What it keeps about a running program.
  struct ProgramState {
    /// The program's position in the order of the grid.
    uint32_t number = 0;
    /// Accesses before these times, by this program and by all, are ordered.
    Time ownOrdered = 0;
    Time allOrdered = 0;
    /// Null until its first atomic.
    AtomicHistory *atomics = nullptr;
  };

  struct Access {
    static constexpr uint32_t manyElements = ~0U;
    static constexpr uint16_t unknownArgument = 0xffff;

    /// Null if there has been no access.
    mlir::Operation *op;
    uint32_t program;
    Time time;
    /// The row-major index in the tile.
    uint32_t element;
    uint16_t argument;
    AccessKind kind;
    bool changesMemory;
  };

  explicit ProgramRaces(unsigned granule) : shadow(granule) {}

  void onBarrier(ProgramState &program);
  /// Goes before and after the accesses of an atomic op, whatever its ordering.
  void onAtomic(ProgramState &program);
  /// The program may be polling a flag that a plain store sets, so all that has
  /// happened is taken as ordered.
  void onVolatileLoad(ProgramState &program);

  /// Records one element's access. Returns an earlier one that it races with.
  std::optional<Access> record(ProgramState &program, mlir::Operation *op,
                               size_t element, const Place &place,
                               unsigned bytes, AccessKind kind,
                               bool changesMemory);

private:
  struct Cell {
    Access write;
    /// The last read since then, and the last that came from somewhere else.
    Access read, otherRead;
  };

  bool isOrdered(const Access &earlier, const Access &later,
                 const ProgramState &program);
  bool mayDependAcrossElements(mlir::Operation *load, mlir::Operation *store);

  Shadow<Cell> shadow;
  Time clock = 0;
  /// Of the programs that have used atomics.
  std::unordered_map<uint32_t, AtomicHistory> histories;
  llvm::DenseMap<std::pair<mlir::Operation *, mlir::Operation *>, bool>
      dependences;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_INTERPRETER_PROGRAMRACES_H
