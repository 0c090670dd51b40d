//===- HugeFunctions.cpp - Linear time for huge kernels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HugeFunctions.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

PreservedAnalyses
kiln::RotateManyLoopsPass::run(Function &function,
                               FunctionAnalysisManager &analyses) {
  constexpr int fewest = 128;
  // As in `loop-rotate`, which copies a header of up to so many instructions.
  constexpr unsigned largestHeader = 16;
  auto getLoops = [&]() -> LoopInfo & {
    return analyses.getResult<LoopAnalysis>(function);
  };
  if (count_if(getLoops().getLoopsInPreorder(),
               std::not_fn(&Loop::isRotatedForm)) < fewest)
    return PreservedAnalyses::all();

  analyses.invalidate(function, LoopSimplifyPass().run(function, analyses));
  analyses.invalidate(function, LCSSAPass().run(function, analyses));
  LoopInfo &loops = getLoops();
  SmallVector<Loop *, 4> outerFirst = loops.getLoopsInPreorder();
  for (Loop *loop : reverse(outerFirst))
    LoopRotation(loop, &loops, &analyses.getResult<TargetIRAnalysis>(function),
                 &analyses.getResult<AssumptionAnalysis>(function),
                 /*DT=*/nullptr, /*SE=*/nullptr, /*MSSAU=*/nullptr,
                 function.getDataLayout(), /*RotationOnly=*/true, largestHeader,
                 /*IsUtilMode=*/false);
  return PreservedAnalyses::none();
}
