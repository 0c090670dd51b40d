//===- Structs.cpp - Structs as their members -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/LLVM/Structs.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"

#include <map>

using namespace llvm;

/// Whether `value` is a struct that only gathers or passes on other values.
static bool isPassedStruct(const Value *value) {
  return value->getType()->isStructTy() &&
         isa<InsertValueInst, PHINode, SelectInst>(value);
}

namespace {
class MemberFinder {
public:
  /// The number or pointer at `path` in `whole`.
  Value *find(Value *whole, ArrayRef<unsigned> path);

private:
  std::map<std::pair<Value *, SmallVector<unsigned>>, Value *> members;
};
} // namespace

Value *MemberFinder::find(Value *whole, ArrayRef<unsigned> path) {
  Value *&member = members[{whole, to_vector(path)}];
  if (member)
    return member;
  if (auto *insert = dyn_cast<InsertValueInst>(whole)) {
    size_t depth = insert->getNumIndices();
    return member = insert->getIndices() == path.take_front(depth)
                        ? find(insert->getInsertedValueOperand(),
                               path.drop_front(depth))
                        : find(insert->getAggregateOperand(), path);
  }
  if (Value *known = FindInsertedValue(whole, path))
    return member = known;

  auto *source = cast<Instruction>(whole);
  IRBuilder<> b(source);
  if (auto *select = dyn_cast<SelectInst>(whole))
    return member = b.CreateSelect(select->getCondition(),
                                   find(select->getTrueValue(), path),
                                   find(select->getFalseValue(), path));
  if (auto *phi = dyn_cast<PHINode>(whole)) {
    PHINode *part =
        b.CreatePHI(ExtractValueInst::getIndexedType(phi->getType(), path), 0);
    member = part;
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
      part->addIncoming(find(value, path), block);
    return part;
  }
  b.SetInsertPoint(source->getNextNode());
  return member = b.CreateExtractValue(whole, path);
}

void kiln::splitStructs(Function &kernel) {
  SmallVector<Instruction *> structs, reads;
  for (Instruction &instruction : instructions(kernel)) {
    if (!isPassedStruct(&instruction))
      continue;
    structs.push_back(&instruction);
    for (User *user : instruction.users()) {
      if (isa<ExtractValueInst>(user) && !user->getType()->isAggregateType())
        reads.push_back(cast<Instruction>(user));
      else if (!isPassedStruct(user))
        return;
    }
  }

  MemberFinder finder;
  // A member may itself be one of the reads, so none is erased before the end.
  SmallVector<WeakTrackingVH> members;
  for (Instruction *read : reads)
    members.push_back(finder.find(read->getOperand(0),
                                  cast<ExtractValueInst>(read)->getIndices()));
  for (auto [read, member] : zip(reads, members))
    read->replaceAllUsesWith(member);
  for (Instruction *dead : concat<Instruction *>(reads, structs))
    dead->dropAllReferences();
  for (Instruction *dead : concat<Instruction *>(reads, structs))
    dead->eraseFromParent();
}
