//===- Residency.cpp - Room for programs that wait ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block that spins keeps its place on the chip. If the block that it waits
// for finds none, the launch hangs. So occupancy decides whether such a kernel
// is right, and no choice that is made for speed may lower it.
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Dependence/Waiting.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Bundle/Inspect.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Planner/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::planner {
#define GEN_PASS_DEF_PLANRESIDENCYPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// Blocks to a compute unit.
struct OccupancyRange {
  /// As many as hold their tiles in registers.
  unsigned usual;
  unsigned most;
};
} // namespace

static OccupancyRange getOccupancyRange(tt::FuncOp kernel, const Chip &chip) {
  using namespace tuning::residency;
  int64_t elements = findLargestTile(kernel);
  std::optional<unsigned> given = getPlan(kernel).warps;
  auto countThreads = [&](unsigned subgroups) {
    return int64_t{given.value_or(subgroups)} * chip.subgroupSize;
  };
  auto fit = [](int64_t room, int64_t need) {
    return llvm::bit_floor<uint64_t>(std::max<int64_t>(room / need, 1));
  };

  uint64_t most =
      std::max(estimateOccupancy(chip, countThreads(1), 0, 0).blocksPerCU, 1U);
  if (!given)
    most = std::min(most, fit(mostOverflow * chip.registersPerCU, elements));
  uint64_t usual =
      fit(chip.registersPerCU,
          liveTiles * elements + scalarRegisters * countThreads(usualWarps));
  return {static_cast<unsigned>(std::min(usual, most)),
          static_cast<unsigned>(most)};
}

static void planFor(tt::FuncOp kernel, unsigned blocks, const Chip &chip) {
  simt::setOccupancy(kernel, blocks);
  // A layout conversion takes more rounds in less room.
  if (blocks > 1)
    limitScratch(kernel, getSharedAllowance(chip, blocks) /
                             tuning::residency::scratchShare);
}

static void addVariants(tt::FuncOp kernel, OccupancyRange range,
                        const Chip &chip, SymbolTable &symbols) {
  // No chip holds so many blocks, and their indices seldom overflow.
  constexpr int64_t mostResident = (1 << 15) - 1;
  Expr programs = simt::countBlocks(kernel);
  auto add = [&](StringRef suffix, unsigned blocks, const Expr &guard) {
    tt::FuncOp variant = kernel.clone();
    planFor(variant, blocks, chip);
    setMaxPrograms(variant, {mostResident, mostResident, mostResident});
    insertVariant(variant, kernel, suffix, guard && programs <= mostResident,
                  symbols);
  };
  if (range.usual > 1)
    add("_alone", 1, fitsWaves(kernel, 1));
  for (unsigned blocks = range.usual; blocks < range.most;) {
    blocks = std::min(2 * blocks, range.most);
    add("_dense", blocks, 1);
  }
}

namespace {
struct PlanResidency : planner::impl::PlanResidencyPassBase<PlanResidency> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      Operation *loop = findSpinLoop(kernel);
      if (simt::getOccupancy(kernel) || (!loop && !cooperative))
        continue;
      if (loop)
        addRemark(loop, "may wait for other programs, so the plan leaves room "
                        "for the whole grid to be resident");
      OccupancyRange range = getOccupancyRange(kernel, *chip);
      if (!plainABI)
        addVariants(kernel, range, *chip, symbols);
      // The driver refuses a cooperative grid that would hang.
      planFor(kernel, plainABI && loop ? range.most : range.usual, *chip);
    }
  }
};
} // namespace
