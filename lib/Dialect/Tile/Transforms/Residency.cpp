//===- Residency.cpp - Plans for programs that wait for each other --------===//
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

#include "Residency.h"

#include "SharedTiles.h"
#include "Variants.h"
#include "kiln/Analysis/Dependence/Waiting.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Bundle/Inspect.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PLANRESIDENCYPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

unsigned tile::getMostSubgroups(tt::FuncOp kernel) {
  // With fewer, a thread has little left beside its addresses and counters.
  constexpr unsigned registersPerThread = 64;
  const Chip &chip = *simt::getChip(kernel);
  unsigned threads =
      std::min(chip.maxThreadsPerCU, chip.registersPerCU / registersPerThread) /
      getRequiredBlocks(kernel);
  return llvm::bit_floor(
      std::clamp(threads, chip.subgroupSize, chip.maxBlockThreads) /
      chip.subgroupSize);
}

namespace {
/// Blocks to a compute unit.
struct OccupancyRange {
  /// As many as hold their tiles in registers.
  unsigned usual;
  unsigned most;
};
} // namespace

static OccupancyRange getOccupancyRange(tt::FuncOp kernel, const Chip &chip) {
  constexpr int64_t liveTiles = 2, usualSubgroups = 4, otherRegisters = 32;
  // The code grows with a thread's share of a tile. Past this multiple of its
  // registers, the block is too small to count as a plan.
  constexpr int64_t mostOverflow = 4;

  int64_t elements = 1;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      elements = std::max(elements, countElements(result));
  });
  std::optional<unsigned> given = getSubgroups(kernel);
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
          liveTiles * elements + otherRegisters * countThreads(usualSubgroups));
  return {static_cast<unsigned>(std::min(usual, most)),
          static_cast<unsigned>(most)};
}

static void planFor(tt::FuncOp kernel, unsigned blocks, const Chip &chip) {
  // A change of layout takes more rounds in less room. The rest is for
  // operands.
  constexpr int64_t scratchShare = 4;
  simt::setOccupancy(kernel, blocks);
  int64_t scratch = llvm::bit_floor<uint64_t>(getSharedAllowance(chip, blocks) /
                                              scratchShare);
  if (blocks > 1 && scratch < getScratchBytes(kernel))
    setScratchBytes(kernel, scratch);
}

static void addVariants(tt::FuncOp kernel, OccupancyRange range,
                        const Chip &chip, SymbolTable &symbols) {
  // No chip holds so many blocks, and their indices seldom overflow.
  constexpr int64_t mostResident = (1 << 15) - 1;
  Expr programs = Expr::grid(0) * Expr::grid(1) * Expr::grid(2);
  auto add = [&](StringRef suffix, unsigned blocks, const Expr &guard) {
    tt::FuncOp variant = kernel.clone();
    planFor(variant, blocks, chip);
    setMaxPrograms(variant, {mostResident, mostResident, mostResident});
    insertVariant(variant, kernel, suffix, guard && programs <= mostResident,
                  symbols);
  };
  if (range.usual > 1)
    add("_alone", 1, programs <= Expr::units());
  for (unsigned blocks = range.usual; blocks < range.most;) {
    blocks = std::min(2 * blocks, range.most);
    add("_dense", blocks, 1);
  }
}

namespace {
struct PlanResidency : tile::impl::PlanResidencyPassBase<PlanResidency> {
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
