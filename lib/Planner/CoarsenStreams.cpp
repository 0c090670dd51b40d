//===- CoarsenStreams.cpp - Blocks for programs that move little ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::coarsening;

/// The last block along a direction must not waste more than the others gain.
static Expr fillsBlocks(const Coarsener &coarsener, const Direction &direction,
                        int64_t factor) {
  const Expr &extent = coarsener.getExtent(direction.index);
  return extent >= fewestBlocksPerRow * factor || Expr::eq(extent % factor, 0);
}

/// How many programs make the misaligned rows that they store long enough.
static int64_t countForRows(tt::FuncOp kernel, const Direction &direction,
                            const AddressAnalysis &analysis) {
  const Chip &chip = *simt::getChip(kernel);
  Placement placement = llvm::cantFail(Placement::find(direction.variance));
  int64_t factor = 1;
  for (tt::StoreOp store : kernel.getOps<tt::StoreOp>()) {
    auto [dimension, isNew] = placement.get(store.getPtr());
    if (isNew)
      continue;
    Access access(store.getPtr(), analysis);
    ArrayRef<int64_t> shape = tt::getShape(store.getPtr().getType());
    IndexBits along = axisBits(shape, dimension);
    if (llvm::sum_of(access.getRun()) == along && along != access.tileBits &&
        access.getVector(chip.maxAccessBytes) !=
            access.getUnalignedVector(chip.maxAccessBytes))
      factor =
          std::max(factor, rowBytes / (shape[dimension] * access.elementBytes));
  }
  return std::min(factor, direction.most);
}

/// A misaligned row of a tile ends within a sector of the cache, and memory is
/// slow to take a sector that two blocks write at different times. Longer rows
/// have fewer ends.
static std::optional<Variant> lengthenRows(Coarsener &coarsener,
                                           const Direction &direction) {
  tt::FuncOp probe = coarsener.getProbe();
  const Chip &chip = *simt::getChip(probe);
  AddressAnalysis analysis(probe);
  Traffic traffic(probe, analysis);
  // Narrow loads would spill in a thread of the fewest registers.
  auto takesElements = [&](tt::LoadOp load) {
    return isTile(load) && isNarrow(load, analysis);
  };
  int64_t slack = containsOp<tt::LoadOp>(probe, takesElements) ? 2 : 1;
  int64_t factor = countForRows(probe, direction, analysis),
          bytes = llvm::PowerOf2Ceil(std::max(
              {traffic.read, traffic.written, findLargestTile(probe)})),
          warpBytes = bytesPerThread * slack * chip.subgroupSize;
  Plan plan = getPlan(probe);
  int64_t warps = plan.warps.value_or(std::clamp<int64_t>(
      factor * bytes / warpBytes, 1, chip.maxBlockThreads / chip.subgroupSize));
  factor = std::min(factor, warps * warpBytes / bytes);
  if (factor < 2)
    return std::nullopt;

  Factors factors = coarsener.getFactors(&direction, factor);
  std::optional<Variant> variant = coarsener.apply(factors);
  if (!variant)
    return std::nullopt;
  setInPlan(*variant->kernel, &Plan::warps, warps);
  setInPlan(*variant->kernel, &Plan::blocks,
            plan.blocks.value_or(std::clamp<int64_t>(
                chip.maxThreadsPerCU / slack / (warps * chip.subgroupSize), 1,
                mostBlocksPerCU)));
  variant->guard = fillsBlocks(coarsener, direction, factor) &&
                   coarsener.countBlocks(factors) >= fewestBlocks &&
                   variant->guard;
  return variant;
}

/// A chip cannot start blocks as fast as its memory serves tiny ones.
static std::optional<Variant> fillBlock(Coarsener &coarsener,
                                        const Direction &direction) {
  tt::FuncOp probe = coarsener.getProbe();
  int64_t bytes = Traffic(probe, AddressAnalysis(probe)).getTotal();
  // A program that computes on far more than it moves is not tiny.
  bytes = std::max(bytes, findLargestTile(probe));
  if (bytes > tinyProgramBytes || getPlan(probe).warps)
    return std::nullopt;
  int64_t factor = std::min<int64_t>(
      llvm::bit_floor<uint64_t>(fullBlockBytes / bytes), direction.most);
  Factors factors = coarsener.getFactors(&direction, factor);
  std::optional<Variant> variant = coarsener.apply(factors);
  if (variant)
    variant->guard =
        fillsBlocks(coarsener, direction, factor) &&
        coarsener.countBlocks(factors) >= Expr::units() * fullBlocksPerCU &&
        variant->guard;
  return variant;
}

/// The bytes of the shortest row that `loop` accesses, of those that the next
/// program along `direction` continues.
static int64_t findShortestRow(scf::ForOp loop, const Direction &direction,
                               const Placement &placement,
                               const AddressAnalysis &analysis) {
  int64_t bytes = INT64_MAX;
  for (Operation &op : loop.getOps()) {
    Value pointers = getAccessedPointers(&op);
    if (!pointers || !isTile(pointers) || !direction.variance.varies(pointers))
      continue;
    auto [dimension, isNew] = placement.get(pointers);
    Access access(pointers, analysis);
    ArrayRef<int64_t> shape = getShape(pointers);
    SmallVector<IndexBits> run = access.getRun();
    if (!isNew && !run.empty() && (run.front() & axisBits(shape, dimension)) &&
        shape[dimension] < countElements(pointers))
      bytes = std::min(bytes, shape[dimension] * access.elementBytes);
  }
  return bytes;
}

/// A loop down narrow columns uses only a part of each cache line.
static std::optional<Variant> widenColumns(Coarsener &coarsener,
                                           const Direction &direction) {
  tt::FuncOp probe = coarsener.getProbe();
  AddressAnalysis analysis(probe);
  int64_t row = INT64_MAX, sector = simt::getChip(probe)->sectorBytes;
  Placement placement = llvm::cantFail(Placement::find(direction.variance));
  bool isPlain = true;
  for (scf::ForOp loop : probe.getOps<scf::ForOp>()) {
    if (direction.variance.diverges(loop))
      return std::nullopt;
    isPlain &= onlyReads(*loop.getBody());
    row = std::min(row, findShortestRow(loop, direction, placement, analysis));
  }
  // A loop that does more than read gains only on rows of a sector or less.
  if (isPlain ? row >= mostColumnBytes : row > sector)
    return std::nullopt;
  int64_t tile = findLargestTile(probe),
          room = row < sector ? mostToFillSectors : mostColumnElements,
          factor = std::min({std::max<int64_t>(2, leastColumnBytes / row),
                             direction.most, room / tile});
  if (factor < 2 || getPlan(probe).warps)
    return std::nullopt;
  Factors factors = coarsener.getFactors(&direction, factor);
  int64_t fewest = factor * tile > mostColumnElements ? largeColumnBlocksPerCU
                                                      : columnBlocksPerCU;
  std::optional<Variant> variant = coarsener.apply(factors);
  if (variant)
    variant->guard = coarsener.countBlocks(factors) >= Expr::units() * fewest &&
                     variant->guard;
  return variant;
}

SmallVector<Variant> planner::coarsenStreams(Coarsener &coarsener) {
  SmallVector<Variant> variants;
  bool hasLoops = containsOp<LoopLikeOpInterface>(coarsener.getProbe());
  for (auto coarsen : hasLoops ? SmallVector{widenColumns}
                               : SmallVector{lengthenRows, fillBlock}) {
    for (const Direction &direction : coarsener.getDirections()) {
      if (std::optional<Variant> variant = coarsen(coarsener, direction)) {
        variants.push_back(std::move(*variant));
        return variants;
      }
    }
  }
  return variants;
}
