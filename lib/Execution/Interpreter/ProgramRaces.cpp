//===- ProgramRaces.cpp - Races between tile accesses ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProgramRaces.h"

#include "kiln/Dialect/TT/IR/TT.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

void ProgramRaces::onBarrier(ProgramState &program) {
  program.ownOrdered = ++clock;
}

void ProgramRaces::onAtomic(ProgramState &program) {
  onBarrier(program);
  program.atomics = &histories[program.number];
  program.atomics->release(clock);
  program.atomics->acquire(clock);
}

void ProgramRaces::onVolatileLoad(ProgramState &program) {
  onBarrier(program);
  program.allOrdered = clock;
}

/// Whether an element that `store` writes may depend on an element of `load`
/// with another index. Dependence through control flow is not followed, but
/// assumed.
bool ProgramRaces::mayDependAcrossElements(Operation *load, Operation *store) {
  auto [entry, isNew] = dependences.try_emplace({load, store}, true);
  if (!isNew)
    return entry->second;

  // Values that depend on the load, and whether its elements were mixed.
  SetVector<std::pair<Value, unsigned>> reached;
  reached.insert({load->getResult(0), false});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, isMixed] = reached[i];
    for (Operation *user : value.getUsers()) {
      if ((user == store && isMixed) ||
          user->hasTrait<OpTrait::IsTerminator>() ||
          isa<RegionBranchOpInterface, CallOpInterface>(user) ||
          isa<tt::ReduceOp, tt::ScanOp, tt::MapElementwiseOp>(
              user->getParentOp()))
        return true;
      bool keepsIndex =
          user->hasTrait<OpTrait::Elementwise>() || isa<tt::LoadOp>(user);
      for (Value result : user->getResults())
        reached.insert({result, isMixed || !keepsIndex});
    }
  }
  return entry->second = false;
}

bool ProgramRaces::isOrdered(const Access &earlier, const Access &later,
                             const ProgramState &program) {
  if (!earlier.op ||
      (earlier.kind == AccessKind::Atomic && later.kind == AccessKind::Atomic))
    return true;

  if (earlier.program != later.program) {
    if (earlier.time < program.allOrdered)
      return true;
    auto other = histories.find(earlier.program);
    return program.atomics && other != histories.end() &&
           program.atomics->follows(other->second, earlier.time);
  }

  if (earlier.argument == later.argument || earlier.time < program.ownOrdered ||
      earlier.argument == Access::unknownArgument ||
      later.argument == Access::unknownArgument)
    return true;
  return earlier.kind == AccessKind::Read &&
         (earlier.element == later.element ||
          earlier.element == Access::manyElements ||
          mayDependAcrossElements(earlier.op, later.op));
}

static bool haveSameSource(const ProgramRaces::Access &a,
                           const ProgramRaces::Access &b) {
  return a.op && b.op && a.program == b.program && a.argument == b.argument;
}

std::optional<ProgramRaces::Access>
ProgramRaces::record(ProgramState &program, Operation *op, size_t element,
                     const Place &place, unsigned bytes, AccessKind kind,
                     bool changesMemory) {
  if (program.atomics)
    program.atomics->noteAccess();
  Access access{
      op,
      program.number,
      clock,
      static_cast<uint32_t>(element),
      static_cast<uint16_t>(place.argument.value_or(Access::unknownArgument)),
      kind,
      changesMemory};
  bool isRead = kind == AccessKind::Read;

  for (Cell &cell : shadow.get(place, bytes)) {
    // Once a program has read back its write, what it does may depend on it.
    bool wasReadBack = cell.write.program == access.program &&
                       (haveSameSource(cell.write, cell.read) ||
                        haveSameSource(cell.write, cell.otherRead));
    if ((isRead ? cell.write.changesMemory : changesMemory) && !wasReadBack &&
        !isOrdered(cell.write, access, program))
      return cell.write;

    if (isRead) {
      Access previous = std::exchange(cell.read, access);
      if (!haveSameSource(previous, access))
        cell.otherRead = previous;
      else if (previous.op == op && previous.element != access.element)
        cell.read.element = Access::manyElements;
      continue;
    }

    if (changesMemory) {
      for (const Access *read : {&cell.read, &cell.otherRead})
        if (!isOrdered(*read, access, program))
          return *read;
      cell = {};
    } else if (haveSameSource(cell.write, access) && cell.write.changesMemory) {
      continue;
    }
    cell.write = access;
  }
  return std::nullopt;
}
