//===- Chip.h - What Kiln knows about each GPU ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CHIP_CHIP_H
#define KILN_CHIP_CHIP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>

namespace kiln {

/// Selects a back end. Passes above the back ends ask for a chip's abilities,
/// never for this.
enum class Vendor : uint8_t { NVIDIA, AMD, Intel };

/// A pair of 8-bit float formats: f8E4M3FN and f8E5M2, as the Open Compute
/// Project defines them, or f8E4M3FNUZ and f8E5M2FNUZ.
enum class Float8Formats : uint8_t { None, OCP, FNUZ };

/// How subgroups load runs of shared memory straight from global memory. Each
/// lane has its own source, but the lanes' bytes land one after the other.
struct DirectLoad {
  /// The most that a lane brings; zero if the chip has no such instruction.
  /// Otherwise a lane can also bring four bytes.
  unsigned bytes = 0;
  /// The buffers that a loop can use. A barrier waits for all such loads.
  unsigned stages = 2;
};

/// One row of the chip table.
struct Chip {
  /// The name that `--target` takes.
  llvm::StringRef name;
  Vendor vendor;
  /// Orders a vendor's instruction sets, for its back end alone: 90 for sm_90a.
  unsigned generation = 0;

  /// Lanes in a subgroup (a warp, a wavefront).
  unsigned subgroupSize;
  unsigned maxBlockThreads;
  /// The most blocks that one launch may have along each axis.
  std::array<uint32_t, 3> maxGrid;

  /// The compute units (multiprocessors, Xe cores) of a common product with
  /// this chip. Only the simulator asks: a launch plan has the device's own.
  unsigned computeUnits;
  /// What one compute unit (CU) holds at once.
  unsigned maxThreadsPerCU;
  unsigned maxBlocksPerCU;
  /// In 32-bit registers.
  unsigned registersPerCU;
  unsigned maxRegistersPerThread;
  /// If not zero, a kernel can ask for this many instead, and a compute unit
  /// then holds fewer threads.
  unsigned largeRegistersPerThread = 0;
  /// A thread takes registers in such steps.
  unsigned registerStep = 8;
  /// A compute unit's subgroups are dealt to so many schedulers, each of which
  /// has an equal share of the registers.
  unsigned schedulers = 4;
  unsigned sharedBytesPerCU;
  unsigned maxSharedBytesPerBlock;
  /// A block takes shared memory in such steps, and this much more than it asks
  /// for.
  unsigned sharedBytesStep;
  unsigned reservedSharedBytes = 0;

  /// Shared memory has this many banks of four bytes.
  unsigned sharedBanks;
  /// The widest load or store that one thread can make.
  unsigned maxAccessBytes;
  /// The most floats that one atomic adds to global memory, in bytes. Zero if
  /// it adds only one.
  unsigned maxAtomicBytes = 0;
  /// A cache holds lines of global memory, and moves sectors of them.
  unsigned cacheLineBytes = 128;
  unsigned sectorBytes = 32;

  /// Any access can have a predicate of its own. Without that, a mask costs a
  /// branch or a choice of addresses.
  bool hasPredicates = false;
  /// One instruction brings a line into the cache that all compute units share.
  bool hasPrefetch = false;
  /// Kiln can make the lanes of one subgroup meet, without the block's others.
  bool hasSubgroupBarrier = false;
  /// Copies from global to shared memory can bypass registers.
  bool hasAsyncCopy = false;
  DirectLoad directLoad = {};
  /// One instruction loads 8x8 matrices from shared memory into fragments.
  bool hasMatrixLoad = false;
  /// Another one stores them.
  bool hasMatrixStore = false;
  /// One instruction loads a column of a matrix in shared memory into each
  /// lane. The matrix has this many columns; zero if there is no such load.
  unsigned transposedLoadColumns = 0;
  /// One instruction loads a rectangle of an array in global memory into a
  /// subgroup's registers, as BlockLoad.h lists.
  bool hasBlockLoad = false;
  /// It has tensor cores, whose instructions MatrixInstruction.h lists.
  bool hasMMA = true;
  /// Some of them scale blocks of their operands.
  bool hasScaledMMA = false;
  /// A tensor memory accelerator copies boxes of arrays between global and
  /// shared memory.
  bool hasTMA = false;
  /// A warpgroup can start an MMA that reads shared memory in the background.
  bool hasWarpgroupMMA = false;
  /// The columns of the tensor memory in which tcgen05 accumulates; zero if
  /// the chip has none. A column has a word in each of 128 lanes.
  unsigned tensorMemoryColumns = 0;
  /// The consecutive subgroups that form a warpgroup.
  unsigned warpgroupSize = 1;
  /// Warpgroups can hand registers to each other.
  bool hasRegisterReallocation = false;
  /// So many blocks can run as a cluster, and read each other's shared memory.
  /// Whether a larger cluster fits depends on the device, not on its chip.
  unsigned maxClusterBlocks = 0;
  /// TMA itself can write one box to several of them.
  bool hasMulticast = false;
  /// One instruction reduces 32-bit integers across a subgroup.
  bool hasIntegerSubgroupReduce = false;
  /// Instructions convert between f32 and these.
  Float8Formats float8 = Float8Formats::None;
  /// An instruction rounds f32 to bf16.
  bool roundsToBFloat16 = false;
  /// Kernels' inline assembly, which is PTX, is meant for it.
  bool hasInlineAssembly = false;
  /// Kernels written for it count on correctly rounded f32 division.
  bool roundsDivision = false;
  bool hasFloat64 = true;
  /// The code generator knows bf16. If not, integers carry its bits.
  bool hasBFloat16 = true;
  /// The code generator takes atomics on 8 and 16 bits.
  bool hasNarrowAtomics = true;
};

/// Every chip that Kiln can compile for.
llvm::ArrayRef<Chip> getChips();

/// The chip called `name`, or null.
const Chip *findChip(llvm::StringRef name);

/// The chip called `name`, or an error that lists the known names.
llvm::Expected<const Chip &> lookupChip(llvm::StringRef name);

/// The generic target whose code also runs on AMD's `processor`, which need not
/// have a row of its own; null if there is none.
const Chip *findGenericChip(llvm::StringRef processor);

} // namespace kiln

#endif // KILN_CHIP_CHIP_H
