//===- RolledLoops.cpp - Loops that ptxas must not unroll -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RolledLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// A counter that steps by a power of two jumps the bound every time round, so
/// a loop that ends has not wrapped.
static bool mayWrap(Value *counter) {
  const APInt *step = nullptr;
  return match(counter, m_Add(m_Value(), m_APInt(step))) &&
         isa<PHINode>(cast<User>(counter)->getOperand(0)) &&
         !step->abs().isPowerOf2() &&
         !cast<OverflowingBinaryOperator>(counter)->hasNoSignedWrap();
}

/// ptxas unrolls a loop as if its counter could not jump the bound, wrap
/// around, and then reach it.
static bool hasWrappingCounter(Loop &loop) {
  ICmpInst *test = loop.getLatchCmpInst();
  return test && test->isRelational() && any_of(test->operands(), mayWrap);
}

/// In the copies of an iteration, ptxas 12.8 to 13.0 takes each narrow wgmma's
/// result for that of the first copy, and deletes the others.
static bool isWarpgroupMMA(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  auto *assembly =
      call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return assembly && assembly->getAsmString().contains("wgmma.mma_async");
}

void kiln::nvptx::keepLoopsRolled(Function &function) {
  if (function.isDeclaration())
    return;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (hasWrappingCounter(*loop) ||
        any_of(loop->blocks(), [](BasicBlock *block) {
          return any_of(*block, isWarpgroupMMA);
        }))
      loop->setLoopAlreadyUnrolled();
}
