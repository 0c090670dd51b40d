//===- GuardResidency.cpp - The grids that a variant holds resident -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Inspect.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::simt {
#define GEN_PASS_DEF_GUARDRESIDENCYPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

/// Gives `variant` launch bounds, so that registers do not limit its occupancy.
/// Returns the number of blocks that a compute unit is then sure to hold.
static unsigned setLaunchBounds(gpu::GPUFuncOp variant, const Chip &chip) {
  uint64_t threads = chip.maxBlockThreads;
  if (std::optional<ArrayRef<int32_t>> block = variant.getKnownBlockSize())
    threads = llvm::product_of(*block, uint64_t{1});
  unsigned blocks = std::min(
      *getOccupancy(variant),
      estimateOccupancy(chip, threads, /*registers=*/0, getSharedBytes(variant))
          .blocksPerCU);
  if (blocks > 1)
    setMinBlocks(variant, blocks);
  return blocks;
}

static void guardVariants(ArrayRef<gpu::GPUFuncOp> variants, const Chip &chip) {
  // The last variant, and those planned as it is, take the grids that are left:
  // the ones that they hold, and the ones that no variant holds.
  unsigned usual = *getOccupancy(variants.back()), usuallyHeld = usual;
  SmallVector<std::pair<gpu::GPUFuncOp, unsigned>> denser;
  for (gpu::GPUFuncOp variant : variants) {
    unsigned held = setLaunchBounds(variant, chip);
    if (getOccupancy(variant) > usual)
      denser.emplace_back(variant, held);
    else if (getOccupancy(variant) == usual)
      usuallyHeld = std::min(usuallyHeld, held);
  }

  // The variants of one plan follow each other, with the most general last.
  Expr programs = Expr::grid(0) * Expr::grid(1) * Expr::grid(2);
  unsigned covered = usuallyHeld;
  for (auto [index, entry] : llvm::enumerate(denser)) {
    auto [variant, held] = entry;
    if (held <= covered) {
      variant.erase();
      continue;
    }
    narrowGuard(variant, programs > Expr::units() * usuallyHeld &&
                             programs <= Expr::units() * held);
    if (index + 1 < denser.size() &&
        getOccupancy(denser[index + 1].first) != getOccupancy(variant))
      covered = held;
  }
}

namespace {
struct GuardResidency : simt::impl::GuardResidencyPassBase<GuardResidency> {
  void runOnOperation() override {
    llvm::MapVector<Attribute, SmallVector<gpu::GPUFuncOp>> kernels;
    for (gpu::GPUFuncOp entry : getOperation().getOps<gpu::GPUFuncOp>())
      if (entry.isKernel() && getOccupancy(entry))
        kernels[getKernelOf(entry)].push_back(entry);
    if (kernels.empty())
      return markAllAnalysesPreserved();
    const Chip *chip = requireChip(getOperation());
    if (!chip)
      return signalPassFailure();
    for (const auto &variants : llvm::make_second_range(kernels))
      guardVariants(variants, *chip);
  }
};
} // namespace
