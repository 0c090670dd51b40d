//===- ProgramRaces.h - Races between programs ------------------*- C++ -*-===//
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

/// Finds the overlapping accesses of two programs, one of them a write, that
/// nothing orders. A write that leaves memory as it was races with no read.
class ProgramRaces {
public:
  /// What it keeps about a running program.
  struct ProgramState {
    /// The program's position in the order of the grid.
    uint32_t number = 0;
    /// All programs' accesses before this time are ordered.
    Time allOrdered = 0;
    /// Null until its first atomic.
    AtomicHistory *atomics = nullptr;
  };

  struct Access {
    /// Null if there has been no access.
    mlir::Operation *op;
    uint32_t program;
    Time time;
    AccessKind kind;
    bool changesMemory;
  };

  explicit ProgramRaces(unsigned granule) : shadow(granule) {}

  /// Goes before and after the accesses of an atomic op, whatever its ordering.
  /// Only by its result can a program learn what others have done.
  void onAtomic(ProgramState &program, bool isResultUsed);
  /// The program may be polling a flag that a plain store sets, so all that has
  /// happened is taken as ordered.
  void onVolatileLoad(ProgramState &program);

  /// Records one element's access. Returns an earlier one that it races with.
  std::optional<Access> record(ProgramState &program, mlir::Operation *op,
                               const Place &place, unsigned bytes,
                               AccessKind kind, bool changesMemory);

private:
  struct Cell {
    Access write;
    /// The last read since then, and the last that came from another program.
    Access read, otherRead;
  };

  bool isOrdered(const Access &earlier, const Access &later,
                 const ProgramState &program);

  Shadow<Cell> shadow;
  Time clock = 0;
  /// Of the programs that have used atomics.
  std::unordered_map<uint32_t, AtomicHistory> histories;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_INTERPRETER_PROGRAMRACES_H
