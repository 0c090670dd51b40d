//===- ShortBranches.cpp - Library functions without divergence -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShortBranches.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

/// Whether `instruction` takes a few cycles, and harms no lane that runs it.
static bool isCheapAndPure(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return call->doesNotAccessMemory() && !call->isConvergent() &&
           (call->isInlineAsm() || call->getIntrinsicID());
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst>(
             instruction) &&
         !instruction.isIntDivRem() &&
         instruction.getOpcode() != Instruction::FDiv &&
         instruction.getOpcode() != Instruction::FRem;
}

static auto getBody(BasicBlock &block) {
  return make_range(block.begin(), block.getTerminator()->getIterator());
}

static bool isShortWay(BasicBlock *way) {
  constexpr size_t mostInstructions = 16;
  return way->getSinglePredecessor() && way->getSingleSuccessor() &&
         way->size() <= mostInstructions &&
         all_of(getBody(*way), isCheapAndPure);
}

PreservedAnalyses
kiln::FlattenShortBranchesPass::run(Function &function,
                                    FunctionAnalysisManager &) {
  if (function.hasKernelCallingConv())
    return PreservedAnalyses::all();
  for (BasicBlock &block : function) {
    SmallVector<BasicBlock *, 2> ways(successors(&block));
    if (ways.size() != 2 || !all_of(ways, isShortWay) ||
        ways[0]->getSingleSuccessor() != ways[1]->getSingleSuccessor())
      continue;
    // The next simplification makes selects of what is left.
    for (BasicBlock *way : ways) {
      for (Instruction &instruction : make_early_inc_range(getBody(*way))) {
        instruction.dropUBImplyingAttrsAndMetadata();
        instruction.moveBefore(block.getTerminator()->getIterator());
      }
    }
  }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
