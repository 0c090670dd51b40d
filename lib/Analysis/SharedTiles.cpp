//===- SharedTiles.cpp - Who fills and reads a shared tile ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/DirectLoads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Value kiln::getViewed(Value shared) {
  while (auto view = shared.getDefiningOp<ViewOp>())
    shared = view.getSource();
  return shared;
}

SmallVector<Operation *> kiln::findReaders(Value shared) {
  SmallVector<Operation *> readers;
  for (Operation *user : shared.getUsers()) {
    if (auto view = dyn_cast<ViewOp>(user))
      readers.append(findReaders(view));
    else if (!isa<AsyncLoadOp, WriteOp>(user))
      readers.push_back(user);
  }
  return readers;
}

std::pair<Operation *, Operation *> kiln::getReaders(Value shared,
                                                     Block &block) {
  Operation *first = nullptr, *last = nullptr;
  SmallVector<Operation *> users(shared.getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (isa<ViewOp>(user))
      llvm::append_range(users, user->getUsers());
    Operation *reader = block.findAncestorOpInBlock(*user);
    if (!reader || isa<AsyncLoadOp, WriteOp>(user))
      continue;
    first = first && first->isBeforeInBlock(reader) ? first : reader;
    last = last && reader->isBeforeInBlock(last) ? last : reader;
  }
  return {first, last};
}

bool kiln::canCopyAsync(AsyncLoadOp load, const AddressAnalysis &analysis) {
  const Chip &chip = *simt::getChip(load);
  if (!chip.hasAsyncCopy)
    return isDirectLoad(load, analysis);
  Access access(load.getSource(), analysis);
  SmallVector<IndexBits> vector = access.getVector(chip.maxAccessBytes);
  size_t bits =
      llvm::mismatch(vector, load.getDestination().getType().getOffsets())
          .first -
      vector.begin();
  return access.elementBytes << bits >= simt::smallestAsyncCopy;
}

Operation *kiln::findDeadline(AsyncLoadOp load,
                              const DependenceAnalysis &dependences) {
  Block &block = *load->getBlock();
  Operation *reader = getReaders(load.getDestination(), block).first;
  Operation *deadline = reader ? reader : block.getTerminator();
  for (const Dependence &dependence :
       dependences.findSuccessors(load, {load, deadline})) {
    Operation *op = block.findAncestorOpInBlock(*dependence.later);
    if (op->isBeforeInBlock(deadline))
      deadline = op;
  }
  return deadline;
}

BlockArgument kiln::getCarriedAccumulator(MmaOp mma) {
  auto loop = dyn_cast<scf::ForOp>(mma->getParentOp());
  auto carried = dyn_cast<BlockArgument>(mma.getC());
  OpOperand *next = loop && carried && carried.getOwner() == loop.getBody()
                        ? loop.getTiedLoopYieldedValue(carried)
                        : nullptr;
  return next && next->get() == mma && carried.hasOneUse() && mma->hasOneUse()
             ? carried
             : nullptr;
}

bool kiln::isZeroTile(Value tile) {
  return matchPattern(tile, m_Zero()) || matchPattern(tile, m_AnyZeroFloat());
}

SmallVector<Operation *> kiln::findFeedingLoads(MmaOp mma) {
  SmallVector<Operation *> loads;
  llvm::SetVector<Value> sources;
  if (isTile(mma.getA()) && findSourceDots(mma.getA()).empty())
    sources.insert(mma.getA());
  for (Value operand : mma->getOperands()) {
    if (!isa<SharedType>(operand.getType()))
      continue;
    for (Operation *user : getViewed(operand).getUsers()) {
      if (auto write = dyn_cast<WriteOp>(user))
        sources.insert(write.getSource());
      else if (isa<AsyncLoadOp>(user) && user->getBlock() == mma->getBlock())
        loads.push_back(user);
    }
  }
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || op->getBlock() != mma->getBlock() || !isTile(sources[next]))
      continue;
    if (isa<tt::LoadOp>(op))
      loads.push_back(op);
    else if (isMemoryEffectFree(op))
      sources.insert_range(op->getOperands());
  }
  return loads;
}
