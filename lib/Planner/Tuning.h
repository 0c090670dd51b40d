//===- Tuning.h - Every number that was fitted to timings -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Unless it says otherwise, each was fitted on an H100, with the commands of
// docs/benchmarks.md. What is true of a chip, and needs no timing, is in its
// row of lib/Chip.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_TUNING_H
#define KILN_LIB_PLANNER_TUNING_H

#include <cstdint>

namespace kiln::planner::tuning {

inline constexpr int64_t KiB = 1024;

/// Variants for some launches.
namespace variants {
/// The loaded integers whose alignment is tried for a table of pointers.
inline constexpr size_t mostTableEntries = 24;
/// A variant for grids of fewer bits along an axis would seldom matter.
inline constexpr unsigned fewestGridBits = 8;
/// Grids of so many bits are common.
inline constexpr unsigned usualGridBits = 18;
/// CUDA's limit along y has so many, so libraries stay within them on any chip.
inline constexpr unsigned mostBitsAlongY = 16;
/// Launches with more programs along x are rare.
inline constexpr int64_t rareGrid = 1 << 22;
/// Strides get a variant for multiples of a word, as narrower accesses are the
/// slowest by far.
inline constexpr unsigned wordBytes = 4;
/// Two operands of this size, for dots of fewer rows than this, get a variant
/// in which they are one tile.
inline constexpr int64_t sharedTileBytes = 32 * KiB, sharedTileRows = 64;
} // namespace variants

/// Launches that leave compute units idle.
namespace smallGrids {
/// A loop down columns gets the largest block if each thread still has so many
/// elements, up to so many warps: each thread combines a part from every warp.
inline constexpr int64_t elementsPerThread = 4, mostWarps = 32;
/// A matmul with fewer sums gets a small block and few stages otherwise.
inline constexpr int64_t smallDotElements = 2048;
/// After more waves, a second block has hidden more epilogues than a lone block
/// in the last wave loses.
inline constexpr int64_t mostOddWaves = 5;
/// Pairs fill every group of compute units, and larger clusters do not.
inline constexpr unsigned clusterBlocks = 2;
/// They share a loop that loads so much, and so many times the sums beside.
inline constexpr int64_t fewestSharedBytes = 256 * KiB, loadedPerExchanged = 16;
} // namespace smallGrids

/// Several programs to a block.
namespace coarsening {
/// Rows of this length write few sectors in parts.
inline constexpr int64_t rowBytes = 512;
/// So little leaves registers for all the threads that a compute unit can run.
inline constexpr int64_t bytesPerThread = 32;
inline constexpr int64_t mostBlocksPerCU = 2;
/// With fewer blocks in a row, the last wastes more than the others gain.
inline constexpr int64_t fewestBlocksPerRow = 4;
/// With fewer in all, the GPU is not full.
inline constexpr int64_t fewestBlocks = 256;

/// An H100 starts a block in about the time that its memory moves so much.
inline constexpr int64_t tinyProgramBytes = 2 * KiB;
inline constexpr int64_t fullBlockBytes = 8 * KiB, fullBlocksPerCU = 8;

/// A loop down columns doubles rows that are shorter than the most, and makes
/// them no shorter than the least.
inline constexpr int64_t leastColumnBytes = 64, mostColumnBytes = 128;
/// Its tile may be larger if that fills sectors, and fewer blocks then suffice.
inline constexpr int64_t mostColumnElements = 4096, columnBlocksPerCU = 4,
                         mostToFillSectors = 16384, largeColumnBlocksPerCU = 2;

/// Where programs diverge, a block works out each one's way in turn.
inline constexpr int64_t mostPrograms = 64, mostDivergent = 8;
/// No request makes a larger tile, which one warp could not hold.
inline constexpr int64_t mostElements = 32768;
} // namespace coarsening

namespace splitting {
/// A block is busy enough with one row, if it takes so much in each iteration.
inline constexpr int64_t rowElements = 512, mostRows = 8;
} // namespace splitting

/// These were chosen, and not fitted.
namespace clusters {
inline constexpr int64_t mostGathered = 32768;
/// Partial results get one part in so many of a block's shared memory.
inline constexpr int64_t sharedShare = 3;
} // namespace clusters

/// The tiles of dots, where they are not the source's.
namespace tiles {
/// The multiply-adds that tensor cores do while one element of an operand comes
/// from the cache, and from memory. On an H100, tiles of 32x32, 64x64 and
/// 128x128 reach 22%, 48% and 90% of the speed of 128x256.
inline constexpr int64_t operandCost = 72, memoryCost = 250;
/// The same from the cache, for a compute unit that need not share it.
inline constexpr int64_t loneOperandCost = 50;
/// Three blocks of a plain matmul with so many accumulators fit side by side.
inline constexpr int64_t smallAccumulators = 8192;
inline constexpr int64_t mostAccumulators = 16384, mostAlongCoordinate = 8;
/// In a shorter loop, what comes before and after it takes the time.
inline constexpr uint64_t fewestTrips = 8;
/// The speed that is worth a variant, and a launch of it. Each further variant
/// has a tile that is so many times smaller.
inline constexpr int64_t variantGainPercent = 125, launchGainPercent = 115,
                         variantSpacing = 4;
inline constexpr size_t mostVariants = 2;
/// A further one for launches with one row of tiles merges up to so many.
inline constexpr int64_t mostForFewRows = 2;
/// A plain matmul gets one with twice the most accumulators, if wgmma leaves it
/// the registers. That gains a tenth, which is worth a variant and a launch.
inline constexpr int64_t largestGainPercent = 105;
/// So many blocks keep a compute unit busy, even if their programs run in turn.
inline constexpr int64_t testedBlocksPerCU = 6;
/// What one iteration takes along K.
inline constexpr int64_t depthBytes = 128;
/// A dot with fewer rows does better with many blocks than with a producer.
inline constexpr int64_t fewestRowsForTMA = 64;
/// One warpgroup has so many rows of a wgmma.
inline constexpr int64_t warpgroupRows = 64;
/// With larger stages, a second block no longer fits. A block with more than
/// the most accumulators is alone anyway.
inline constexpr int64_t pairedStageBytes = 32 * KiB;
} // namespace tiles

/// Loops in which dots feed dots.
namespace chains {
/// An iteration's scores get as many columns as the sums have, within these
/// bounds. Wider ones would cost a narrow head its second block.
inline constexpr int64_t narrowestScores = 64, widestScores = 128;
/// Scores and sums must fit in these registers, and the loads in these bytes.
inline constexpr int64_t tileRegisters = 224, mostStageBytes = 64 * KiB;
} // namespace chains

/// Programs that wait for each other.
namespace residency {
/// With fewer, a thread has little left beside its addresses and counters.
inline constexpr unsigned registersPerThread = 64;
inline constexpr int64_t liveTiles = 2, usualWarps = 4;
/// The code grows with a thread's share of a tile. Past this multiple of its
/// registers, the block is too small to count as a plan.
inline constexpr int64_t mostOverflow = 4;
/// Layout conversions get one part in so many of a block's shared memory.
inline constexpr int64_t scratchShare = 4;
} // namespace residency

/// Kernels that memory limits.
namespace streaming {
/// A block grows past the usual size only to keep its tiles in registers, and
/// shrinks below the small one only if its threads would have next to nothing.
inline constexpr uint64_t smallBlock = 128, usualBlock = 512;
inline constexpr uint64_t fewestPerThread = 4, mostPerThread = 32;
/// The elements for a thread that cannot access whole vectors.
inline constexpr uint64_t narrowPerThread = 8;
/// Every warp pays for a reduction or a scan, so those want fewer threads.
inline constexpr uint64_t smallCombiningBlock = 64, usualCombiningBlock = 256;
inline constexpr uint64_t combiningPerThread = 16;
/// One warp reduces a row of so few for each of its threads.
inline constexpr uint64_t oneWarpPerThread = 8;
/// A tile of such rows, up to this size, gets a thread for so many of the
/// program's bytes.
inline constexpr uint64_t mostInShortRows = 1024, bytesPerThread = 64;
/// The cache keeps so much for each thread of what programs read again.
inline constexpr int64_t rereadBytesPerThread = 64;
/// Down so many columns, each thread also combines a part from every warp.
inline constexpr int64_t fewestColumns = 8;
inline constexpr uint64_t columnsPerThread = 32;
/// In a thread with no more registers, a scan of several values is crowded.
inline constexpr unsigned fewRegisters = 128;

/// The elements that a thread can hold, in any block and in the largest, and
/// those that it takes at a time of a tile that is larger.
inline constexpr int64_t mostHeld = 128, mostHeldInLargestBlock = 64,
                         stripPerThread = 8;

/// More for a layout conversion would keep other blocks off the compute unit.
inline constexpr unsigned scratchBytes = 32 * KiB;
} // namespace streaming

/// Launch bounds, without which ptxas spends registers as it likes.
namespace bounds {
/// A kernel whose estimate has the least registers, and leaves the spare ones,
/// is bound to those of so many warps on a compute unit.
struct Tier {
  unsigned warps, leastRegisters, spareRegisters;
};
inline constexpr Tier withDots[] = {{16, 100, 8}, {12, 100, 8}},
                      withoutDots[] = {{12, 116, 16}};
/// A kernel that is likely to have few programs gets those of so many warps.
inline constexpr unsigned smallGridWarps = 32;
} // namespace bounds

/// Misaligned rows.
namespace alignment {
/// A cache softens narrow loads, most of all those that every program makes.
inline constexpr unsigned storePriority = 8, loadPriority = 4,
                          commonLoadPriority = 1;
/// The tests at a row's ends cost much only for elements up to this size.
inline constexpr unsigned peeledElementBytes = 2;
/// A block for one row whose other streams are loaded as words and shifted.
inline constexpr int64_t leanElementsPerThread = 32, leanRegisters = 80;
} // namespace alignment

/// Rows that several loops read.
namespace promotion {
/// A larger tile is walked in loops anyway.
inline constexpr int64_t longestOneTile = 32768;
/// A loop along a row that is kept takes no more at a time.
inline constexpr int64_t longestKeptTile = 8192;
/// The cache keeps a shorter row as well as shared memory would.
inline constexpr int64_t shortestBytes = 4 * KiB;
/// So few longer rows fit on a compute unit that each needs a larger block.
inline constexpr int64_t longRowBytes = 16 * KiB;
inline constexpr int64_t shortRowThreads = 128, longRowThreads = 512;
/// Several short rows count as long only above this.
inline constexpr int64_t shortRowsBytes = 48 * KiB;
/// A reduction in each iteration needs so many elements a thread to pay for it.
inline constexpr int64_t shortRowElementsPerReduction = 32,
                         longRowElementsPerReduction = 16;

/// A lone block leaves memory idle between rows, which only long ones excuse.
inline constexpr int64_t leastLoneBytes = 128 * KiB;
/// It pays to keep the start of a row up to this share of what fits.
inline constexpr int64_t longestRowPercent = 250;
/// Room beside the rows: for reductions and alignment, for small buffers that
/// outlive their use, and for layout conversions.
inline constexpr int64_t spareBytes = KiB, lingeringBytes = 4 * KiB,
                         plainScratchBytes = 2 * KiB, scratchBytes = 8 * KiB;
} // namespace promotion

/// Loops without dots.
namespace loops {
/// Masks add much to the cost of so many elements of up to this size.
inline constexpr unsigned manyElements = 2048, smallElementBytes = 2;
/// What each thread keeps in flight, so that memory is busy even on a small
/// grid.
inline constexpr uint64_t bytesInFlight = 128, mostUnrolled = 8,
                          mostUnrolledIfNarrow = 4;
/// A longer body hides its own loads' latency, and longer copies of it together
/// take too many registers.
inline constexpr uint64_t longestUnrolledBody = 40, longestCopies = 200;
/// A shorter loop does not make up for filling a pipeline.
inline constexpr uint64_t fewestTripsToPipeline = 12;
} // namespace loops

/// Loops that take a short row at a time.
namespace preloading {
/// The iterations whose rows are loaded at once.
inline constexpr uint64_t fewestTrips = 8, mostTrips = 32;
/// The rows get so much of a block's shared memory, if so many warps share it.
inline constexpr int64_t sharePercent = 75;
inline constexpr unsigned enoughWarps = 32;
} // namespace preloading

/// Loads outside long loops.
namespace early {
/// A loop of so few iterations counts as straight code.
inline constexpr uint64_t mostTrips = 4;
/// What may be under way before a program's first wait: into a thread's
/// registers, and into the cache.
inline constexpr int64_t hoistedRegisters = 32, prefetchedBytes = 256 * KiB;
/// Prefetches pay if a program has more operations on floats than it moves
/// bytes, by so much, unless a compute unit has so many warps.
inline constexpr int64_t leastWorkPercent = 150;
inline constexpr unsigned manyWarps = 20;
} // namespace early

/// The block of a kernel with dots.
namespace dots {
inline constexpr int64_t usualWarps = 4, fewestWarps = 2;
/// One warp chains dots of so few elements with no trip through shared memory.
inline constexpr int64_t oneWarpElementsPerThread = 8;
/// Accumulators of fewer words do not fill the usual block.
/// Half as many do in a loop that stores, since its threads have more to do.
inline constexpr int64_t smallTileWords = 4096;
/// A thread's registers for accumulators. Operands that wgmma reads in the
/// background leave room for twice as many.
inline constexpr int64_t accumulatorRegisters = 64;
/// Two blocks of one warpgroup hide more than one block of two, up to this.
inline constexpr int64_t mostInPairedWarpgroup = 160;
/// In a small thread, passing operands and addresses crowd out the accumulator.
inline constexpr int64_t registersPerElement = 4;
/// What operands take that pass through registers. These two were fitted to the
/// spills of LLVM's code for gfx1100, and ptxas takes as many for fragments.
inline constexpr int64_t registersPerPassingElement = 2, fragmentRegisters = 64;
/// Beside the accumulator and the elements that are loaded one by one.
inline constexpr int64_t otherRegisters = 48;
} // namespace dots

/// Software pipelines.
namespace pipelines {
inline constexpr int64_t fewestStages = 2, enoughStages = 3, usualStages = 4,
                         mostStages = 8;
/// Small tiles take more stages, to keep this much in flight.
inline constexpr int64_t bytesInFlight = 48 * KiB;
/// Where threads work between the MMAs, further blocks hide more than further
/// stages do, until a compute unit has so many warps.
inline constexpr unsigned enoughWarps = 12;
/// A recurrence on small tiles has long programs, which should all run at once.
inline constexpr unsigned recurrenceBlocks = 4;
/// A second block is worth it if the estimate passes its registers by no more.
inline constexpr unsigned squeezedRegisters = 12;
/// A synchronous MMA keeps so many for the swizzled rows of its operands. This
/// one was fitted to the spills that ptxas reports for sm_100a.
inline constexpr unsigned addressesPerMma = 6;
/// Staged loads need no conversion, so they may leave only this for the others.
inline constexpr int64_t leastScratchBytes = 2 * KiB;
/// The registers for loads that run ahead and are not operands.
inline constexpr int64_t prefetchRegisters = 16;
/// So many warps on a compute unit hide the wait for so little.
inline constexpr unsigned manyWarps = 28;
inline constexpr int64_t tinyStageBytes = 2 * KiB;
} // namespace pipelines

/// Warp specialisation.
namespace producers {
/// A cluster stays within one group of compute units. Pairs fill every group,
/// but how many larger clusters fit at once depends on the device.
inline constexpr unsigned largestPersistentCluster = 2;
/// A producer needs few registers, and gets more only if consumers have enough.
inline constexpr unsigned fewestRegisters = 24, usualRegisters = 40,
                          ampleConsumerRegisters = 208;
/// For the address and the mask of each further piece that it copies of a tile.
inline constexpr unsigned registersPerCopy = 3;
/// A consumer's registers beside the tiles of its MMAs.
inline constexpr unsigned otherRegisters = 40;
/// A consumer computes few addresses, and a second block outweighs a few
/// spills. So the estimate may pass its registers by so many.
inline constexpr unsigned toleratedRegisters = 24;
/// A second block works while the first stores its results, and a third fills
/// the gaps between chained or small MMAs.
inline constexpr unsigned usualBlocks = 2, mostBlocks = 3;
inline constexpr uint64_t fewestTripsForThird = 16;
/// Tensor cores do so many multiply-adds while threads work on one float.
inline constexpr int64_t productsPerOperation = 16;
inline constexpr int64_t barrierBytes = KiB, sharedScratchBytes = 8 * KiB;
/// Synchronous MMAs take so long that results may leave in small pieces, if
/// that makes room for the stages. This one was chosen, and not fitted.
inline constexpr int64_t leanScratchBytes = 2 * KiB;
/// Tiles with so few accumulator registers are limited by the cache, which
/// pipelines of more bytes on a compute unit only crowd.
inline constexpr unsigned fewAccumulators = 32;
inline constexpr int64_t crowdingBytes = 128 * KiB;
/// So do pipelines beside a copy of no more than this, as of scales.
inline constexpr int64_t fewCopiedBytes = KiB;
/// With so little to copy, chained MMAs do better with more blocks and no
/// producer, once the launch has so many rounds of programs.
inline constexpr int64_t fewBytes = 8 * KiB, fewRounds = 2;
} // namespace producers

namespace order {
/// A few waves of blocks, whose operands still fit the cache.
inline constexpr unsigned window = 512;
} // namespace order

/// The plans that `--tune` tries.
namespace search {
/// Warps, from the default's divided by this to the default's times this.
inline constexpr unsigned warpsReach = 4;
inline constexpr unsigned mostStages = 6, mostPrograms = 4;
} // namespace search

} // namespace kiln::planner::tuning

#endif // KILN_LIB_PLANNER_TUNING_H
