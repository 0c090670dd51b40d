//===- RematerializeTiles.cpp - Recomputing in place of converting --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/Dependence.h"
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

/// For each load that has been copied, and each copy, the load of the source.
using Originals = DenseMap<Operation *, Operation *>;

static Value build(Rematerialization &recipe, Partition partition,
                   Originals &originals) {
  for (auto &[version, value] : recipe.versions) {
    if (value)
      continue;
    auto [tile, type] = version;
    Operation *op = tile.getDefiningOp(), *copy = OpBuilder(op).clone(*op);
    if (isa<tt::LoadOp>(op)) {
      Operation *original = originals.try_emplace(op, op).first->second;
      originals[copy] = original;
    }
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
  if (!needsSharedMemory(getLayout(conversion.getSrc().getType(), partition),
                         layout))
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

static void markRepeatedLoads(tt::FuncOp kernel, const Originals &originals) {
  DenseMap<Operation *, SmallVector<Operation *>> versions;
  kernel.walk([&](tt::LoadOp load) {
    if (Operation *original = originals.lookup(load))
      versions[original].push_back(load);
  });
  for (const auto &[original, loads] : versions)
    if (loads.size() > 1)
      for (Operation *load : loads)
        load->setAttr(repeatedLoadName, UnitAttr::get(load->getContext()));
}

namespace {
struct RematerializeTiles
    : tile::impl::RematerializeTilesPassBase<RematerializeTiles> {
  void runOnOperation() override {
    FailureOr<Partition> partition = requireLayouts(getOperation());
    if (failed(partition))
      return signalPassFailure();
    auto &dominance = getAnalysis<DominanceInfo>();
    Originals originals;
    getOperation().walk([&](ConvertLayoutOp conversion) {
      auto recipe = Rematerialization::find(conversion, *partition, dominance);
      if (Value tile = recipe ? build(*recipe, *partition, originals)
                              : readOperand(conversion, *partition)) {
        conversion.replaceAllUsesWith(tile);
        conversion.erase();
      }
    });
    eraseDeadOps(getOperation());
    markRepeatedLoads(getOperation(), originals);
  }
};
} // namespace
