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
  /// A cache holds lines of global memory, and moves sectors of them.
  unsigned cacheLineBytes = 128;
  unsigned sectorBytes = 32;

  /// Copies from global to shared memory can bypass registers.
  bool hasAsyncCopy = false;
  /// One instruction loads 8x8 matrices from shared memory into fragments.
  bool hasMatrixLoad = false;
  /// Another one stores them.
  bool hasMatrixStore = false;
  /// A tensor memory accelerator copies boxes of arrays between global and
  /// shared memory.
  bool hasTMA = false;
  /// A warpgroup can start an MMA that reads shared memory in the background.
  bool hasWarpgroupMMA = false;
  /// Warpgroups can hand registers to each other.
  bool hasRegisterReallocation = false;
  /// One instruction reduces 32-bit integers across a subgroup.
  bool hasIntegerSubgroupReduce = false;
  /// Instructions convert to and from f8E4M3FN and f8E5M2, and saturate.
  bool hasFloat8Conversion = false;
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

} // namespace kiln

#endif // KILN_CHIP_CHIP_H
