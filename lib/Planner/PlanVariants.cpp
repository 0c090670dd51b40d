//===- PlanVariants.cpp - Better code for some launches -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Assumptions.h"
#include "BlockLoads.h"
#include "Promotion.h"
#include "Retiling.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Dialect/TT/Transforms/DescriptorContract.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Simplify/UnwrapIndices.h"
#include "kiln/Planner/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANVARIANTSPASS
#define GEN_PASS_DEF_SPECIALIZEDESCRIPTORSPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// The parameters that say how a descriptor pads, and whether it rounds.
static SmallVector<BlockArgument> getDescriptorOptions(tt::FuncOp kernel) {
  return llvm::filter_to_vector<6>(
      kernel.getArguments(), [](BlockArgument parameter) {
        return parameter.getType().isInteger(32) &&
               llvm::any_of(getParameter(parameter).getInputs(),
                            std::mem_fn(&Expr::Input::isDescriptorOption));
      });
}

/// Promises descriptors that pad with zeros and do not round. Returns the
/// condition for that.
static Expr assumeDefaultDescriptors(tt::FuncOp kernel) {
  TileBuilder b(&kernel.front().front());
  Expr guard = 1;
  for (BlockArgument option : getDescriptorOptions(kernel)) {
    if (option.use_empty())
      continue;
    option.replaceAllUsesWith(b.constant(option.getType(), 0));
    guard = guard && !getParameter(option);
  }
  return guard;
}

static void addVariants(tt::FuncOp kernel, const Chip &chip, Plan request,
                        SymbolTable &symbols) {
  auto add = [&](OwningOpRef<tt::FuncOp> variant, const Expr &guard) {
    (*variant)->remove();
    insertVariant(variant.release(), kernel, "_guarded", guard, symbols);
  };

  bool hasDots = findFirstDot(kernel);
  auto addForGrids = [&](tt::FuncOp variant, const Expr &guard) {
    for (Variant &retiled : retile(variant, request))
      add(std::move(retiled.kernel), guard && retiled.guard);
    // Dots gain from larger tiles only under the best assumptions.
    if (hasDots)
      request.coarsen = request.widenDots = 1;
    OwningOpRef<tt::FuncOp> copy = clone(variant);
    if (std::optional<Expr> holds = assumeFewPrograms(*copy))
      add(std::move(copy), guard && *holds);
  };

  OwningOpRef<tt::FuncOp> wide = clone(kernel);
  Expr guard = unwrapIndices(*wide);
  guard = guard && assumeAlignment(*wide);
  bool takesAllArguments = guard.getConstant().has_value();
  guard = guard && assumeSmallGrid(*wide);
  auto adopt = [&](std::optional<Variant> shared) {
    if (!shared)
      return;
    wide = std::move(shared->kernel);
    guard = guard && shared->guard;
    takesAllArguments = false;
  };
  adopt(split(*wide, request.split));
  adopt(cluster(*wide, request.cluster.value_or(1)));
  auto refine = [&](function_ref<std::optional<Expr>(tt::FuncOp)> assume) {
    OwningOpRef<tt::FuncOp> variant = clone(*wide);
    std::optional<Expr> holds = assume(*variant);
    if (!holds)
      return false;
    addForGrids(*variant, guard && *holds);
    add(std::move(variant), guard && *holds);
    return true;
  };
  bool keepsRows = false;
  for (int64_t bytes : getRowClasses(*wide))
    keepsRows |= refine([&](tt::FuncOp f) { return assumeRowsFit(f, bytes); });
  if (!keepsRows) {
    for (unsigned bytes : {chip.maxAccessBytes, tuning::variants::wordBytes})
      refine([&](tt::FuncOp f) { return assumeEvenStrides(f, bytes); });
  }
  if (guard.getConstant())
    return addForGrids(kernel, guard);
  addForGrids(*wide, guard);
  // What is left for grids of millions of programs should compile quickly.
  if (takesAllArguments &&
      getMaxPrograms(*wide, 0) >= tuning::variants::rareGrid)
    setInPlan(kernel, &Plan::compact, true);
  add(std::move(wide), guard);
}

namespace {

struct PlanVariants : planner::impl::PlanVariantsPassBase<PlanVariants> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      // These fields stay only on the variants that follow them.
      Plan request = getPlan(kernel), rest = request;
      rest.coarsen = rest.split = rest.cluster = rest.widenDots = std::nullopt;
      if (rest != request)
        setPlan(kernel, rest);
      // A kernel that reads its descriptors' options gets only the rare
      // launches.
      if (llvm::all_of(getDescriptorOptions(kernel),
                       std::mem_fn(&Value::use_empty)))
        addVariants(kernel, *chip, request, symbols);
    }
    if (chip->hasBlockLoad)
      addBlockLoadVariants(module, symbols);
  }
};

struct SpecializeDescriptors
    : planner::impl::SpecializeDescriptorsPassBase<SpecializeDescriptors> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      SmallVector<BlockArgument> options = getDescriptorOptions(kernel);
      if (plainABI) {
        assumeDefaultDescriptors(kernel);
        for (BlockArgument option : options)
          (void)kernel.eraseArgument(option.getArgNumber());
        continue;
      }
      OwningOpRef<tt::FuncOp> variant = kernel.clone();
      Expr guard = assumeDefaultDescriptors(*variant);
      guard = guard && tt::assumeDescriptorContract(*variant);
      if (!guard.getConstant())
        insertVariant(variant.release(), kernel, "_guarded", guard, symbols);
    }
  }
};

} // namespace
