//===- ProgramRaces.cpp - Races between programs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProgramRaces.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

void ProgramRaces::onAtomic(ProgramState &program, bool isResultUsed) {
  program.atomics = &histories[program.number];
  program.atomics->release(++clock);
  if (isResultUsed)
    program.atomics->acquire(clock);
}

void ProgramRaces::onVolatileLoad(ProgramState &program) {
  program.allOrdered = ++clock;
}

bool ProgramRaces::isOrdered(const Access &earlier, const Access &later,
                             const ProgramState &program) {
  if (!earlier.op || earlier.program == later.program ||
      earlier.time < program.allOrdered ||
      (earlier.kind == AccessKind::Atomic && later.kind == AccessKind::Atomic))
    return true;
  auto other = histories.find(earlier.program);
  return program.atomics && other != histories.end() &&
         program.atomics->follows(other->second, earlier.time);
}

static bool haveSameProgram(const ProgramRaces::Access &a,
                            const ProgramRaces::Access &b) {
  return a.op && a.program == b.program;
}

std::optional<ProgramRaces::Access>
ProgramRaces::record(ProgramState &program, Operation *op, const Place &place,
                     unsigned bytes, AccessKind kind, bool changesMemory) {
  if (program.atomics)
    program.atomics->noteAccess();
  Access access{op, program.number, clock, kind, changesMemory};
  bool isRead = kind == AccessKind::Read;

  for (Cell &cell : shadow.get(place, bytes)) {
    if ((isRead ? cell.write.changesMemory : changesMemory) &&
        !isOrdered(cell.write, access, program))
      return cell.write;

    if (isRead) {
      Access previous = std::exchange(cell.read, access);
      if (!haveSameProgram(previous, access))
        cell.otherRead = previous;
      continue;
    }

    if (changesMemory) {
      for (const Access *read : {&cell.read, &cell.otherRead})
        if (!isOrdered(*read, access, program))
          return *read;
      cell = {};
    } else if (haveSameProgram(cell.write, access) &&
               cell.write.changesMemory) {
      continue;
    }
    cell.write = access;
  }
  return std::nullopt;
}
