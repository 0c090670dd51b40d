//===- ThreadBlock.h - A block of threads while it runs ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_THREADBLOCK_H
#define KILN_LIB_EXECUTION_SIMULATOR_THREADBLOCK_H

#include "../Scheduler.h"
#include "BlockMemory.h"
#include "TensorMemory.h"
#include "kiln/Bundle/LaunchPlan.h"

namespace kiln::exec {

class ThreadBlock;

/// What the steps of a thread's program reach, apart from their frame.
struct ThreadContext {
  DeviceState device;
  const HardwareLaunch &launch;
  llvm::raw_ostream &prints;
  /// The block that is running, and the thread in lane 0 of its subgroup that
  /// is.
  ThreadBlock *block = nullptr;
  unsigned firstThread = 0;
};

/// Runs each subgroup in turn until it meets a barrier or has to wait.
class ThreadBlock : public Worker {
public:
  /// Each subgroup gets a copy of `frame`.
  ThreadBlock(ThreadContext &context, unsigned worker, const Frame &frame);

  void start(Dim3 id) override;
  Status resume() override;
  llvm::hash_code hash() const override;
  void reportDeadlock(llvm::StringRef cause) const override;

  /// Where it waits, once `resume` has returned `AtBarrier`. It does that only
  /// at a barrier of the cluster.
  mlir::Operation *getLastOp() const {
    return subgroups.front().frame.getLastOp();
  }
  /// The scalar at `slot`, as any thread has it.
  Word peek(unsigned thread, Slot slot);

  BlockMemory memory;
  TensorMemory tensorMemory{memory};
  PollCounter polls;

private:
  struct Subgroup {
    Frame frame;
    Status status;
  };

  mlir::LogicalResult passBarrier();
  mlir::InFlightDiagnostic reportDivergence(unsigned subgroup,
                                            unsigned absentThread) const;

  ThreadContext &context;
  unsigned lanes;
  std::vector<Subgroup> subgroups;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_THREADBLOCK_H
