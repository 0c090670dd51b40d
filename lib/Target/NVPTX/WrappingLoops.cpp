//===- WrappingLoops.cpp - Loops that ptxas must not unroll ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WrappingLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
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

void kiln::nvptx::keepWrappingLoopsRolled(Function &function) {
  if (function.isDeclaration())
    return;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (ICmpInst *test = loop->getLatchCmpInst();
        test && test->isRelational() && any_of(test->operands(), mayWrap))
      loop->setLoopAlreadyUnrolled();
}
