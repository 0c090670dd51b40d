//===- ThreadBlock.cpp - A block of threads while it runs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadBlock.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

ThreadBlock::ThreadBlock(ThreadContext &context, unsigned worker,
                         const Frame &frame)
    : memory(context.device, worker), context(context), lanes(frame.getLanes()),
      subgroups(llvm::divideCeil(context.device.getThreads(), lanes),
                {frame, Status::Finished}) {}

void ThreadBlock::start(Dim3 id) {
  memory.start(id);
  tensorMemory.start(subgroups.size());
  polls = {};
  unsigned remaining = context.device.getThreads();
  for (Subgroup &subgroup : subgroups) {
    unsigned count = std::min(remaining, lanes);
    subgroup.frame.start(count);
    subgroup.status = Status::Running;
    remaining -= count;
  }
}

Word ThreadBlock::peek(unsigned thread, Slot slot) {
  return subgroups[thread / lanes].frame[slot][thread % lanes];
}

InFlightDiagnostic ThreadBlock::reportDivergence(unsigned subgroup,
                                                 unsigned absentThread) const {
  const Frame &frame = subgroups[subgroup].frame;
  return frame.getLastOp()->emitError("divergent barrier: ")
         << memory.describe(subgroup * lanes +
                            std::countr_zero(frame.getActive()))
         << " waits here, but " << memory.describeThread(absentThread);
}

/// Lets all subgroups go on, once none can run and one is at a barrier.
LogicalResult ThreadBlock::passBarrier() {
  auto first = llvm::find_if(subgroups, [](const Subgroup &subgroup) {
    return subgroup.status == Status::AtBarrier;
  });
  unsigned waiting = first - subgroups.begin();
  for (auto [index, subgroup] : llvm::enumerate(subgroups)) {
    const Frame &frame = subgroup.frame;
    if (subgroup.status == Status::Finished && index > waiting &&
        isa<simt::ClusterBarrierOp>(first->frame.getLastOp()))
      continue;
    if (subgroup.status == Status::Finished)
      return reportDivergence(waiting, index * lanes) << " has finished";
    if (LaneMask absent = frame.getPresent() & ~frame.getActive())
      return reportDivergence(index, index * lanes + std::countr_zero(absent))
             << " has taken another path";
    if (frame.getPosition() != first->frame.getPosition()) {
      InFlightDiagnostic error = reportDivergence(waiting, index * lanes)
                                 << " waits at another";
      error.attachNote(frame.getLastOp()->getLoc()) << "the other barrier";
      return error;
    }
    subgroup.status = Status::Running;
  }
  // Threads also meet in `gpu.all_reduce`, which promises nothing about memory.
  if (isa<gpu::BarrierOp, simt::ClusterBarrierOp>(first->frame.getLastOp()))
    memory.onBarrier();
  return success();
}

Status ThreadBlock::resume() {
  context.block = this;
  while (true) {
    bool isWaiting = false, isAtBarrier = false;
    uint64_t version = memory.signals.getVersion();
    for (auto [index, subgroup] : llvm::enumerate(subgroups)) {
      Status &status = subgroup.status;
      context.firstThread = index * lanes;
      if (status == Status::Running || status == Status::Waiting)
        status = subgroup.frame.resume();
      if (status == Status::Failed)
        return status;
      isWaiting |= status == Status::Waiting;
      isAtBarrier |= status == Status::AtBarrier;
    }
    if (isWaiting && version != memory.signals.getVersion())
      continue;
    if (isWaiting)
      return Status::Waiting;
    if (!isAtBarrier)
      return failed(tensorMemory.checkFreed()) ? Status::Failed
                                               : Status::Finished;
    if (failed(passBarrier()))
      return Status::Failed;
    if (isa<simt::ClusterBarrierOp>(getLastOp()))
      return Status::AtBarrier;
  }
}

llvm::hash_code ThreadBlock::hash() const {
  llvm::hash_code result = llvm::hash_value(memory.getSharedBytes());
  for (const Subgroup &subgroup : subgroups)
    result = llvm::hash_combine(result, subgroup.frame.hash());
  return result;
}

void ThreadBlock::reportDeadlock(StringRef cause) const {
  auto waiting = llvm::find_if(subgroups, [](const Subgroup &subgroup) {
    return subgroup.status == Status::Waiting;
  });
  unsigned thread = (waiting - subgroups.begin()) * lanes +
                    std::countr_zero(waiting->frame.getActive());
  waiting->frame.getLastOp()->emitError("deadlock: ")
      << memory.describe(thread)
      << (isa<simt::BarrierOp, simt::MbarrierWaitOp>(waiting->frame.getLastOp())
              ? " waits at a barrier that no running thread comes to"
              : " waits for a change to memory that no running thread makes")
      << cause;
}
