//===- PlanVariants.cpp - Better code for some launches -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Aliasing.h"
#include "Assumptions.h"
#include "BlockLoads.h"
#include "PointerTables.h"
#include "Promotion.h"
#include "Retiling.h"
#include "SmallGrids.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/DescriptorContract.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Simplify/UnwrapIndices.h"
#include "kiln/Planner/Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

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

namespace {
/// Puts variants before a kernel, those that assume the most first.
class VariantList {
public:
  VariantList(tt::FuncOp kernel, const Plan &request, SymbolTable &symbols)
      : kernel(kernel), request(request), symbols(symbols) {}

  void fill();

private:
  void add(OwningOpRef<tt::FuncOp> variant, const Expr &guard);
  void addForGrids(tt::FuncOp base, const Expr &guard);
  void addForArguments(tt::FuncOp base, const Expr &guard);
  std::optional<Variant> shareAmongBlocks(tt::FuncOp base);

  tt::FuncOp kernel;
  Plan request;
  SymbolTable &symbols;
  /// Dots gain from larger tiles only under the best assumptions.
  bool hasRetiledDots = false;
};
} // namespace

void VariantList::add(OwningOpRef<tt::FuncOp> variant, const Expr &guard) {
  (*variant)->remove();
  insertVariant(variant.release(), kernel, "_guarded", guard, symbols);
}

/// Adds the forms of `base` for large and for small grids.
void VariantList::addForGrids(tt::FuncOp base, const Expr &guard) {
  bool isBest = !std::exchange(hasRetiledDots, findFirstDot(kernel));
  auto addAll = [&](SmallVector<Variant> variants) {
    for (Variant &variant : variants)
      add(std::move(variant.kernel), guard && variant.guard);
  };
  std::optional<Variant> wider;
  if (isBest) {
    addAll(coarsen(base, request));
    wider = widenLoops(base, request.widenDots);
  }
  addAll(serveSmallGrids(base, wider, request, isBest));
  if (wider)
    add(std::move(wider->kernel), guard && wider->guard);
}

/// Adds those for short rows or for round strides, and then those for any.
void VariantList::addForArguments(tt::FuncOp base, const Expr &guard) {
  auto refine = [&](tt::FuncOp source,
                    function_ref<std::optional<Expr>(tt::FuncOp)> assume) {
    OwningOpRef<tt::FuncOp> variant = clone(source);
    std::optional<Expr> holds = assume(*variant);
    if (!holds)
      return false;
    addForGrids(*variant, guard && *holds);
    add(std::move(variant), guard && *holds);
    return true;
  };
  OwningOpRef<tt::FuncOp> aliased = clone(base);
  if (std::optional<Expr> holds = assumeSameTiles(*aliased))
    add(std::move(aliased), guard && *holds);

  bool keepsRows = false;
  if (!findRereads(base, AddressAnalysis(base)).empty()) {
    refine(base, assumeOneTile);
    OwningOpRef<tt::FuncOp> kept = clone(base);
    prepareToKeepRows(*kept);
    for (int64_t bytes : getRowClasses(*kept))
      keepsRows |=
          refine(*kept, [&](tt::FuncOp f) { return assumeRowsFit(f, bytes); });
  }
  if (!keepsRows) {
    for (unsigned bytes :
         {simt::getChip(kernel)->maxAccessBytes, tuning::variants::wordBytes})
      refine(base, [&](tt::FuncOp f) { return assumeEvenStrides(f, bytes); });
    refine(base, assumeEqualStrides);
  }
  addForGrids(guard.getConstant() ? kernel : base, guard);
}

std::optional<Variant> VariantList::shareAmongBlocks(tt::FuncOp base) {
  if (request.cluster > 1U) {
    llvm::Expected<Variant> clustered = cluster(base, *request.cluster);
    if (clustered)
      return std::move(*clustered);
    addRemark(kernel.front().getTerminator(),
              "does not run as a cluster: " + toString(clustered.takeError()));
  }
  return split(base, request.split);
}

void VariantList::fill() {
  assumeAlignedTables(kernel);
  OwningOpRef<tt::FuncOp> wide = clone(kernel);
  SmallVector<Value> bounds;
  Expr guard = unwrapIndices(*wide, bounds);
  guard = guard && assumeWholeGroups(*wide, bounds);
  guard = guard && assumeAlignment(*wide);
  bool takesAllArguments = guard.getConstant().has_value();
  guard = guard && assumeSmallGrid(*wide);

  if (std::optional<Variant> shared = shareAmongBlocks(*wide)) {
    addForArguments(*shared->kernel, guard && shared->guard);
    add(std::move(shared->kernel), guard && shared->guard);
  } else {
    addForArguments(*wide, guard);
  }
  if (guard.getConstant())
    return;
  // What is left for grids of millions of programs should compile quickly.
  if (takesAllArguments &&
      getMaxPrograms(*wide, 0) >= tuning::variants::rareGrid)
    setInPlan(kernel, &Plan::compact, true);
  add(std::move(wide), guard);
}

/// Autotuners compare these, to see which sources were re-tiled alike.
static void recordTiles(tt::FuncOp variant) {
  llvm::SetVector<ArrayRef<int64_t>> shapes;
  variant.walk([&](Operation *op) {
    if (Value pointers = getAccessedPointers(op); pointers && isTile(pointers))
      shapes.insert(getShape(pointers));
  });
  if (shapes.empty())
    return;
  auto print = [](ArrayRef<int64_t> shape) {
    return llvm::formatv("{0:$[x]}", llvm::iterator_range(shape)).str();
  };
  variant->setAttr(
      simt::tilesName,
      StringAttr::get(variant.getContext(),
                      llvm::join(llvm::map_range(shapes, print), " ")));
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
        VariantList(kernel, request, symbols).fill();
    }
    if (chip->hasBlockLoad)
      addBlockLoadVariants(module, symbols);
    llvm::for_each(module.getOps<tt::FuncOp>(), recordTiles);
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
