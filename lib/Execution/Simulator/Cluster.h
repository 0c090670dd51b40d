//===- Cluster.h - Blocks that start and meet together ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_CLUSTER_H
#define KILN_LIB_EXECUTION_SIMULATOR_CLUSTER_H

#include "ThreadBlock.h"

#include <deque>

namespace kiln::exec {

class Cluster : public Worker {
public:
  /// Its blocks take the numbers from `workers` on.
  Cluster(ThreadContext &context, Dim3 size, unsigned &workers,
          const Frame &frame);

  void start(Dim3 id) override;
  Status resume() override;
  llvm::hash_code hash() const override;
  void reportDeadlock(llvm::StringRef cause) const override;

private:
  mlir::LogicalResult passBarrier();

  Dim3 size;
  std::deque<ThreadBlock> blocks;
  llvm::SmallVector<Status> statuses;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_CLUSTER_H
