//===- ChooseSubgroups.cpp - How many threads run a program ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {
#define GEN_PASS_DEF_CHOOSESUBGROUPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The threads for a kernel whose largest tile has `elements`. A thread needs
/// enough elements for one wide access. Past that, threads and elements grow in
/// turn: more threads make reductions dearer, and more elements take registers.
static unsigned chooseThreads(uint64_t elements) {
  constexpr uint64_t smallBlock = 128, perThreadInSmallBlock = 4;
  if (elements <= smallBlock * perThreadInSmallBlock)
    return elements / perThreadInSmallBlock;
  unsigned doublings =
      llvm::Log2_64(elements / (smallBlock * perThreadInSmallBlock));
  return smallBlock << doublings / 2;
}

namespace {

struct ChooseSubgroups : tile::impl::ChooseSubgroupsPassBase<ChooseSubgroups> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    unsigned most = chip->maxBlockThreads / chip->subgroupSize;
    if (std::optional<unsigned> given = getSubgroups(kernel)) {
      if (*given <= most)
        return;
      kernel.emitError("cannot run with ")
          << *given << " warps: a block on " << chip->name << " has at most "
          << most;
      return signalPassFailure();
    }

    uint64_t largest = 1;
    kernel.walk([&](Operation *op) {
      for (Type type : op->getResultTypes())
        largest = std::max<uint64_t>(largest, allBits(tt::getShape(type)) + 1);
    });
    setSubgroups(kernel, std::clamp(chooseThreads(largest) / chip->subgroupSize,
                                    1U, most));
  }
};

} // namespace
