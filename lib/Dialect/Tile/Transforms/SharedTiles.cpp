//===- SharedTiles.cpp - Readers and fills of shared tiles ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SharedTiles.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Layout/Conversion.h"
#include "kiln/Layout/Distribution.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Value tile::getViewed(Value shared) {
  while (auto view = shared.getDefiningOp<ViewOp>())
    shared = view.getSource();
  return shared;
}

std::pair<Operation *, Operation *> tile::getReaders(Value shared,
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

bool tile::canCopyAsync(AsyncLoadOp fetch, const AddressAnalysis &analysis) {
  const Chip &chip = *simt::getChip(fetch);
  Access access(fetch.getSource(), analysis);
  SmallVector<IndexBits> vector = access.getVector(chip.maxAccessBytes);
  size_t bits =
      llvm::mismatch(vector, fetch.getDestination().getType().getOffsets())
          .first -
      vector.begin();
  return chip.hasAsyncCopy &&
         access.elementBytes << bits >= simt::smallestAsyncCopy;
}

Layout tile::chooseFetchLayout(AsyncLoadOp fetch, const Access &access,
                               Partition partition) {
  constexpr unsigned wordBytes = 4, sectorBytes = 32;
  const Chip &chip = *simt::getChip(fetch);
  ArrayRef<IndexBits> offsets = fetch.getDestination().getType().getOffsets();
  SmallVector<IndexBits> run = access.getRun(),
                         vector = access.getVector(chip.maxAccessBytes);
  if (run.empty() || run.front() == offsets.front()) {
    // Even elements that are loaded one by one are written a word at a time.
    size_t bits =
        std::max(vector.size(), access.getUnalignedVector(wordBytes).size());
    return makeBlocked(access.getOrder(), bits, partition);
  }

  // The copy transposes. A thread takes a block that is a word wide in shared
  // memory, and a subgroup reads whole sectors and writes to different banks.
  auto countBits = [&](unsigned bytes) {
    return llvm::Log2_32(std::max(bytes / access.elementBytes, 1U));
  };
  llvm::SetVector<IndexBits> order;
  if (access.elementBytes < simt::smallestAsyncCopy) {
    order.insert_range(vector);
    order.insert_range(offsets.take_front(countBits(wordBytes)));
  }
  size_t inRegisters = order.size();
  order.insert_range(ArrayRef(run).take_front(countBits(sectorBytes)));
  order.insert_range(offsets.take_while(llvm::isPowerOf2_32));
  order.insert_range(access.getOrder());
  return makeBlocked(order.getArrayRef(), inRegisters, partition);
}

int64_t tile::getSharedAllowance(const Chip &chip, unsigned blocks) {
  // A chip may keep this much of each block's share for itself.
  constexpr unsigned reservedBytes = 1024;
  return std::min(chip.sharedBytesPerCU / blocks - reservedBytes,
                  chip.maxSharedBytesPerBlock);
}

int64_t tile::estimateSharedBytes(Operation *scope, ArrayRef<Value> ignored) {
  constexpr int64_t forReductions = 2048;
  auto kernel = isa<tt::FuncOp>(scope) ? cast<tt::FuncOp>(scope)
                                       : scope->getParentOfType<tt::FuncOp>();
  Partition partition = *getPartition(kernel);
  int64_t arrays = 0, scratch = 0;
  kernel.walk([&](Operation *op) {
    if (auto array = dyn_cast<SharedAllocOp>(op))
      arrays +=
          array.getCount() * getStorageBytes(array.getType().getPointeeType());
    if (auto alloc = dyn_cast<AllocOp>(op);
        alloc && !llvm::is_contained(ignored, alloc.getResult())) {
      Operation *inner = op->getBlock()->findAncestorOpInBlock(*scope);
      Operation *last = getReaders(alloc, *op->getBlock()).second;
      if (scope->isAncestor(op) ||
          (inner && last && op->isBeforeInBlock(inner) &&
           !last->isBeforeInBlock(inner)))
        arrays += alloc.getStages() * alloc.getType().getBytes();
    }
    if (!scope->isAncestor(op))
      return;
    if (isa<tt::ReduceOp, tt::ScanOp>(op))
      scratch = std::max(scratch, forReductions);
    if (auto convert = dyn_cast<ConvertLayoutOp>(op);
        convert &&
        planConversion(getLayout(convert.getSrc().getType(), partition),
                       getLayout(convert.getType(), partition))
                .route == Route::SharedMemory) {
      int64_t bytes = convert.getType().getNumElements() *
                      getStorageBytes(convert.getType().getElementType());
      scratch =
          std::max(scratch, std::min<int64_t>(bytes, getScratchBytes(kernel)));
    }
  });
  return arrays + scratch;
}
