//===- Coarsening.cpp - How many programs share a block -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A misaligned row of a tile ends within a sector of the cache, and memory is
// slow to take a sector that two blocks write at different times. Longer rows
// have fewer ends.
//
//===----------------------------------------------------------------------===//

#include "Assumptions.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Coarsen.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::coarsening;

/// How many programs make the misaligned rows long enough; one if there are
/// none.
static int64_t chooseFactor(tt::FuncOp kernel, const Axis &axis,
                            const Chip &chip) {
  AddressAnalysis analysis(kernel);
  int64_t factor = 1;
  for (tt::StoreOp store : kernel.getOps<tt::StoreOp>()) {
    Access access(store.getPtr(), analysis);
    IndexBits along = axis.getBits(store.getPtr());
    if (llvm::sum_of(access.getRun()) == along && along != access.tileBits &&
        access.getVector(chip.maxAccessBytes) !=
            access.getUnalignedVector(chip.maxAccessBytes))
      factor =
          std::max(factor, rowBytes / (axis.getSize() * access.elementBytes));
  }
  return factor;
}

template <typename AccessOp>
static int64_t countBytes(tt::FuncOp kernel) {
  int64_t bytes = 0;
  for (AccessOp access : kernel.getOps<AccessOp>())
    bytes += countElements(access.getPtr()) *
             getStorageBytes(getElementTypeOrSelf(
                 tt::getPointeeType(access.getPtr().getType())));
  return bytes;
}

/// Sizes the block for up to `factor` programs, and returns how many it takes.
static int64_t fitBlock(tt::FuncOp kernel, int64_t factor, const Chip &chip) {
  int64_t bytes = llvm::PowerOf2Ceil(std::max(countBytes<tt::LoadOp>(kernel),
                                              countBytes<tt::StoreOp>(kernel)));
  int64_t warpBytes = bytesPerThread * chip.subgroupSize;
  Plan plan = getPlan(kernel);
  int64_t warps = plan.warps.value_or(std::clamp<int64_t>(
      factor * bytes / warpBytes, 1, chip.maxBlockThreads / chip.subgroupSize));
  plan.warps = warps;
  plan.blocks = plan.blocks.value_or(std::clamp<int64_t>(
      chip.maxThreadsPerCU / (warps * chip.subgroupSize), 1, mostBlocksPerCU));
  setPlan(kernel, plan);
  return std::min(factor, warps * warpBytes / bytes);
}

std::optional<Expr> planner::assumeManyPrograms(tt::FuncOp kernel,
                                                tt::Axis along) {
  std::optional<ProgramAxis> axis = ProgramAxis::find(kernel, along);
  if (!axis)
    return std::nullopt;
  const Chip &chip = *simt::getChip(kernel);
  int64_t factor = chooseFactor(kernel, axis->getTileAxis(), chip);
  if (factor > 1)
    factor = fitBlock(kernel, factor, chip);
  if (factor < 2)
    return std::nullopt;
  return Expr::grid(unsigned(along)) >= fewestBlocksPerRow * factor &&
         axis->countBlocks(factor) >= fewestBlocks && axis->coarsen(factor);
}
