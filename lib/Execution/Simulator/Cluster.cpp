//===- Cluster.cpp - Blocks that start and meet together ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cluster.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

Cluster::Cluster(ThreadContext &context, Dim3 size, unsigned &workers,
                 const Frame &frame)
    : size(size) {
  SmallVector<BlockMemory *> memories;
  for (unsigned rank = 0; rank < llvm::product_of(size); ++rank)
    memories.push_back(&blocks.emplace_back(context, workers++, frame).memory);
  for (BlockMemory *memory : memories)
    memory->joinCluster(memories);
}

void Cluster::start(Dim3 id) {
  for (auto [rank, block] : llvm::enumerate(blocks)) {
    Dim3 own;
    for (size_t axis = 0, rest = rank; axis < 3; rest /= size[axis++])
      own[axis] = id[axis] * size[axis] + rest % size[axis];
    block.start(own);
  }
  statuses.assign(blocks.size(), Status::Running);
}

LogicalResult Cluster::passBarrier() {
  auto findBlock = [&](Status status) -> ThreadBlock & {
    return blocks[llvm::find(statuses, status) - statuses.begin()];
  };
  if (llvm::is_contained(statuses, Status::Finished)) {
    ThreadBlock &waiting = findBlock(Status::AtBarrier);
    return waiting.getLastOp()->emitError("divergent barrier: block ")
           << formatId(waiting.memory.getBlockId()) << " waits here, but block "
           << formatId(findBlock(Status::Finished).memory.getBlockId())
           << " has finished";
  }
  blocks.front().memory.onClusterBarrier();
  llvm::fill(statuses, Status::Running);
  return success();
}

Status Cluster::resume() {
  auto countPhases = [&] {
    return llvm::sum_of(llvm::map_range(blocks, [](const ThreadBlock &block) {
      return block.memory.signals.getVersion();
    }));
  };
  while (true) {
    uint64_t phases = countPhases();
    for (auto [block, status] : llvm::zip_equal(blocks, statuses)) {
      if (status == Status::Running || status == Status::Waiting)
        status = block.resume();
      if (status == Status::Failed)
        return status;
    }
    // One block may have ended the phase that another waits for.
    bool isWaiting = llvm::is_contained(statuses, Status::Waiting);
    if (isWaiting && phases != countPhases())
      continue;
    if (isWaiting)
      return Status::Waiting;
    if (!llvm::is_contained(statuses, Status::AtBarrier))
      break;
    if (failed(passBarrier()))
      return Status::Failed;
  }
  return llvm::all_of(blocks,
                      [](const ThreadBlock &block) {
                        return succeeded(block.memory.checkEnd());
                      })
             ? Status::Finished
             : Status::Failed;
}

llvm::hash_code Cluster::hash() const {
  llvm::hash_code result = 0;
  for (const ThreadBlock &block : blocks)
    result = llvm::hash_combine(result, block.hash());
  return result;
}

void Cluster::reportDeadlock(StringRef cause) const {
  blocks[llvm::find(statuses, Status::Waiting) - statuses.begin()]
      .reportDeadlock(cause);
}
