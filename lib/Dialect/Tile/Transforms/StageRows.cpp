//===- StageRows.cpp - Keeps a row on chip between loops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Misalignment.h"
#include "Rereads.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"

namespace kiln::tile {
#define GEN_PASS_DEF_STAGEROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The most positions that the loop of `load` visits, if that is a modest
/// number.
static std::optional<int64_t> getExtent(tt::LoadOp load,
                                        const AddressAnalysis &analysis) {
  constexpr int64_t longest = 1 << 28;
  scf::ForOp loop = getLoop(load);
  int64_t end = analysis.getForm(loop.getUpperBound())
                    .range.getSignedMax()
                    .getSExtValue();
  int64_t start = analysis.getForm(loop.getLowerBound())
                      .range.getSignedMin()
                      .getSExtValue();
  if (end <= start || end - start > longest)
    return std::nullopt;
  return llvm::alignTo(end - start, tt::getShape(load.getType()).back());
}

/// Adds a loop that copies what `loads` read to a shared array, and makes them
/// read that. The array is as misaligned as the row, so that the copies are
/// wide.
static void stage(const Rereads &loads, int64_t extent, const Chip &chip,
                  const AddressAnalysis &analysis) {
  tt::LoadOp first = loads.front();
  scf::ForOp loop = getLoop(first);
  ArrayRef<int64_t> shape = tt::getShape(first.getType());
  Access access(first.getPtr(), analysis);
  int64_t vectorLength = chip.maxAccessBytes / access.elementBytes;
  Value shift =
      buildMisalignment(getMisalignment(access, vectorLength, chip).value_or(0),
                        vectorLength, loop->getParentOfType<tt::FuncOp>());

  TileBuilder b(loop);
  b.setLoc(first.getLoc());
  if (!DominanceInfo().properlyDominates(shift, loop))
    shift = b.constant(b.getI32Type(), 0);
  Value array = allocateShared(b, getElementTypeOrSelf(first.getType()),
                               extent + vectorLength);
  auto getSlots = [&](scf::ForOp reader) {
    Value start = b.binary<arith::SubIOp>(reader.getInductionVar(),
                                          reader.getLowerBound());
    start = b.binary<arith::AddIOp>(b.resize(start, b.getI32Type()), shift);
    return b.addPointer(
        array,
        b.binary<arith::AddIOp>(b.coordinates(shape, shape.size() - 1), start));
  };

  auto copy = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                                 loop.getStep());
  AwaitCopiesOp::create(b);
  b.setInsertionPointToStart(copy.getBody());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), copy.getInductionVar());
  Value source = b.recompute(first.getPtr(), loop.getRegion(), mapping);
  Value mask = first.getMask()
                   ? b.recompute(first.getMask(), loop.getRegion(), mapping)
                   : Value();
  CopyAsyncOp::create(b, source, getSlots(copy), mask);

  for (tt::LoadOp load : loads) {
    b.setInsertionPoint(load);
    load.getPtrMutable().assign(getSlots(getLoop(load)));
    load.setCache(tt::CacheModifier::None);
    load.setEvict(tt::EvictionPolicy::Normal);
  }
}

/// Few long rows fit on a unit, or in its share of the cache, so each needs
/// many threads.
static unsigned chooseThreads(ArrayRef<Rereads> rows, int64_t bytes,
                              const Chip &chip) {
  // Enough to hide the latency of shared memory and of special functions.
  constexpr int64_t threadsPerUnit = 1024, fewestThreads = 128;
  // A reduction in each iteration needs this many elements to pay for it.
  constexpr int64_t elementsPerReduction = 16;

  int64_t blocks = std::max<int64_t>(chip.sharedBytesPerUnit / bytes, 1);
  int64_t threads = llvm::PowerOf2Ceil(threadsPerUnit / blocks);
  for (const Rereads &loads : rows)
    for (tt::LoadOp load : loads)
      if (!getLoop(load).getOps<tt::ReduceOp>().empty())
        threads = std::min(threads, tt::getShape(load.getType()).back() /
                                        elementsPerReduction);
  return std::clamp<int64_t>(threads, fewestThreads, chip.maxBlockThreads);
}

namespace {

struct StageRows : tile::impl::StageRowsPassBase<StageRows> {
  void runOnOperation() override {
    // The cache keeps a shorter row as well as shared memory would.
    constexpr int64_t shortestBytes = 4096;

    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    AddressAnalysis analysis(kernel);
    SmallVector<Rereads> rows = findRereads(kernel, analysis);
    int64_t budget = getStagingBudget(*chip, fewestStagingBlocks), total = 0;
    for (const Rereads &loads : rows) {
      tt::LoadOp first = loads.front();
      int64_t extent = getExtent(first, analysis).value_or(0);
      int64_t bytes =
          extent * getStorageBytes(getElementTypeOrSelf(first.getType()));
      if (bytes < shortestBytes)
        continue;
      total += bytes;
      if (bytes <= budget) {
        budget -= bytes;
        stage(loads, extent, *chip, analysis);
      }
    }
    if (total && !getSubgroups(kernel))
      setSubgroups(kernel,
                   chooseThreads(rows, total, *chip) / chip->subgroupSize);
  }
};

} // namespace
