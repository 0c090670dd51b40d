//===- Block.h - The block that each kind of work wants ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_BLOCK_H
#define KILN_LIB_PLANNER_BLOCK_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Dots.h"

namespace kiln::planner {

struct BlockSize {
  unsigned warps;
  /// Launch bounds, where they matter.
  std::optional<unsigned> blocks = {};
};

/// Weighs the accesses of `kernel` for the vote on which rows are aligned.
void planAlignment(tt::FuncOp kernel, const AddressAnalysis &analysis);

/// For a kernel that memory limits, once its rows are aligned as planned.
BlockSize chooseStreamingBlock(tt::FuncOp kernel,
                               const AddressAnalysis &analysis);

/// Says where the operands of each dot lie, so that they fit in the plan's
/// shared memory.
void planDotOperands(tt::FuncOp kernel, unsigned warps);

/// For a kernel that has `dots` for the tensor cores.
BlockSize chooseTensorCoreBlock(tt::FuncOp kernel, const MmaSelector &dots,
                                const AddressAnalysis &analysis);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_BLOCK_H
