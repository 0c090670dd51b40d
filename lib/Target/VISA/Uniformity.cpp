//===- Uniformity.cpp - Which values differ between lanes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Uniformity.h"

#include "Builtins.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/TargetTransformInfoImpl.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

namespace {
/// Tells LLVM's analysis where lanes come to differ.
struct LaneInfo final : TargetTransformInfoImplBase {
  explicit LaneInfo(const DataLayout &layout)
      : TargetTransformInfoImplBase(layout) {}

  bool hasBranchDivergence(const Function *) const override { return true; }

  InstructionUniformity
  getInstructionUniformity(const Value *value) const override {
    std::optional<Builtin> builtin = getBuiltin(value);
    if (builtin == Builtin::LocalId || builtin == Builtin::LaneId ||
        builtin == Builtin::Dpas || builtin == Builtin::LoadBlock ||
        isa<AtomicRMWInst, AtomicCmpXchgInst>(value))
      return InstructionUniformity::NeverUniform;
    return builtin == Builtin::Reduce || builtin == Builtin::FirstLane
               ? InstructionUniformity::AlwaysUniform
               : InstructionUniformity::Default;
  }
};
} // namespace

ValueSet visa::findVaryingValues(Function &function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] { return UniformityInfoAnalysis(); });
  analyses.registerPass([] {
    return TargetIRAnalysis([](const Function &function) {
      return TargetTransformInfo(
          std::make_unique<LaneInfo>(function.getDataLayout()));
    });
  });
  const UniformityInfo &uniformity =
      analyses.getResult<UniformityInfoAnalysis>(function);
  ValueSet varying;
  for (const Value &value : instructions(function))
    if (uniformity.isDivergent(&value))
      varying.insert(&value);
  return varying;
}
