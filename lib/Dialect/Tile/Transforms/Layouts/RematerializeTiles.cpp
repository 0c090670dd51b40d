//===- RematerializeTiles.cpp - Recomputing in place of converting --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Layouts/Rematerialization.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Layout/Conversion.h"

namespace kiln::tile {
#define GEN_PASS_DEF_REMATERIALIZETILESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static Value build(Rematerialization &recipe, Partition partition) {
  for (auto &[version, value] : recipe.versions) {
    if (value)
      continue;
    auto [tile, type] = version;
    // Beside the original, a copy reads the same memory.
    Operation *copy =
        OpBuilder(tile.getDefiningOp()).clone(*tile.getDefiningOp());
    for (OpOperand &operand : copy->getOpOperands())
      if (isTile(operand.get()))
        operand.set(recipe.versions.lookup(
            Rematerialization::getOperand(operand, type, partition)));
    value = copy->getResult(0);
    value.setType(type);
    fitConstant(copy);
  }
  return recipe.versions.back().second;
}

/// Reads the result of `conversion` from the shared tile that a dot needs its
/// source in, if it would pass through shared memory anyway. Null otherwise.
static Value readOperand(ConvertLayoutOp conversion, Partition partition) {
  Layout layout = getLayout(conversion.getType(), partition);
  if (planConversion(getLayout(conversion.getSrc().getType(), partition),
                     layout)
          .route != Route::SharedMemory)
    return nullptr;
  for (Operation *user : conversion.getSrc().getUsers()) {
    auto write = dyn_cast<WriteOp>(user);
    if (!write || write->getBlock() != conversion->getBlock() ||
        !(write.getDestination().getType().getOffsets().front() &
          layout.span(Level::Register)))
      continue;
    if (conversion->isBeforeInBlock(write)) {
      write.getDestination().getDefiningOp()->moveBefore(conversion);
      write->moveBefore(conversion);
    }
    OpBuilder builder(conversion);
    return ReadOp::create(builder, conversion.getLoc(), conversion.getType(),
                          write.getDestination());
  }
  return nullptr;
}

namespace {
struct RematerializeTiles
    : tile::impl::RematerializeTilesPassBase<RematerializeTiles> {
  void runOnOperation() override {
    FailureOr<Partition> partition = requireLayouts(getOperation());
    if (failed(partition))
      return signalPassFailure();
    auto &dominance = getAnalysis<DominanceInfo>();
    getOperation().walk([&](ConvertLayoutOp conversion) {
      auto recipe = Rematerialization::find(conversion, *partition, dominance);
      if (Value tile = recipe ? build(*recipe, *partition)
                              : readOperand(conversion, *partition)) {
        conversion.replaceAllUsesWith(tile);
        conversion.erase();
      }
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
