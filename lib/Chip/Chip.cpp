//===- Chip.cpp - The chip table ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/Chip.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace kiln;
using llvm::StringRef;

static constexpr unsigned KiB = 1024;

/// From sm_60 on, the figures are those of `cuda/__device/arch_traits.h` in
/// NVIDIA's CCCL. It lacks sm_72, whose figures `cuda_occupancy.h` in the CUDA
/// Toolkit shares with sm_70's. That header also has the blocks per SM of
/// sm_5x; their shared memory has not been checked against a document.
static constexpr Chip nvidia(StringRef name, unsigned capability,
                             unsigned computeUnits, unsigned threadsPerCU,
                             unsigned blocksPerCU, unsigned sharedKiBPerCU,
                             unsigned sharedKiBPerBlock) {
  bool isHopper = std::string_view(name) == "sm_90a";
  return {.name = name,
          .vendor = Vendor::NVIDIA,
          .generation = capability,
          .subgroupSize = 32,
          .maxBlockThreads = 1024,
          .maxGrid = {INT32_MAX, 65535, 65535},
          .computeUnits = computeUnits,
          .maxThreadsPerCU = threadsPerCU,
          .maxBlocksPerCU = blocksPerCU,
          .registersPerCU = 64 * KiB,
          .maxRegistersPerThread = 255,
          .sharedBytesPerCU = sharedKiBPerCU * KiB,
          .maxSharedBytesPerBlock = sharedKiBPerBlock * KiB,
          .sharedBytesStep = capability >= 80 ? 128U : 256U,
          .reservedSharedBytes = capability >= 80 ? KiB : 0,
          .sharedBanks = 32,
          .maxAccessBytes = 16,
          .hasAsyncCopy = capability >= 80,
          .hasMatrixLoad = capability >= 75,
          .hasMatrixStore = capability >= 90,
          .hasTMA = isHopper,
          .hasWarpgroupMMA = isHopper,
          .hasRegisterReallocation = isHopper,
          .hasIntegerSubgroupReduce = capability >= 80,
          .hasFloat8Conversion = capability >= 89,
          .hasInlineAssembly = true};
}

/// Wavefront sizes, register files and shared memory per CU are those of
/// `gpu-arch-specs.rst` in ROCm's documentation, which lists gfx90a, gfx942 and
/// gfx1100. The other chips' figures, and the limits on threads, blocks and a
/// block's shared memory, are those of `AMDGPUBaseInfo.cpp` in LLVM. With 32
/// lanes, a CU here is a workgroup processor, which has twice the barriers.
static constexpr Chip amd(StringRef name, unsigned generation,
                          unsigned computeUnits, unsigned subgroupSize,
                          unsigned registerKiBPerCU, unsigned sharedKiBPerCU,
                          unsigned sharedKiBPerBlock, unsigned sharedBanks) {
  // A dispatch counts threads, not blocks, in 32 bits.
  constexpr uint32_t maxBlocks = UINT32_MAX / 1024;
  return {.name = name,
          .vendor = Vendor::AMD,
          .generation = generation,
          .subgroupSize = subgroupSize,
          .maxBlockThreads = 1024,
          .maxGrid = {maxBlocks, 65535, 65535},
          .computeUnits = computeUnits,
          .maxThreadsPerCU = 2048,
          .maxBlocksPerCU = subgroupSize == 32 ? 32U : 16U,
          .registersPerCU = registerKiBPerCU * KiB / 4,
          .maxRegistersPerThread = 256,
          .sharedBytesPerCU = sharedKiBPerCU * KiB,
          .maxSharedBytesPerBlock = sharedKiBPerBlock * KiB,
          .sharedBytesStep = generation == 950 ? 1280U : 512U,
          .sharedBanks = sharedBanks,
          .maxAccessBytes = 16,
          .roundsDivision = true};
}

/// Shared memory per block and f64 are those of `hw_info_*.cpp` in Intel's
/// compute-runtime, and the blocks per Xe core are its count of barriers.
/// Threads and shared memory per Xe core are those of `device_info.cpp` in
/// oneDNN. A thread here is a lane of a hardware thread, which has as many as
/// `dpas` needs: one for each word of a register. The generation is the major
/// number of the graphics IP.
static constexpr Chip intel(StringRef name, unsigned generation,
                            unsigned computeUnits, unsigned subgroupSize,
                            unsigned sharedKiBPerBlock, bool hasFloat64) {
  constexpr uint32_t maxBlocks = UINT32_MAX / 1024;
  constexpr unsigned threadsPerCU = 1024, registersPerThread = 128;
  return {.name = name,
          .vendor = Vendor::Intel,
          .generation = generation,
          .subgroupSize = subgroupSize,
          .maxBlockThreads = 1024,
          .maxGrid = {maxBlocks, 65535, 65535},
          .computeUnits = computeUnits,
          .maxThreadsPerCU = threadsPerCU,
          .maxBlocksPerCU = 32,
          .registersPerCU = threadsPerCU * registersPerThread,
          .maxRegistersPerThread = registersPerThread,
          .sharedBytesPerCU = 128 * KiB,
          .maxSharedBytesPerBlock = sharedKiBPerBlock * KiB,
          .sharedBytesStep = KiB,
          .sharedBanks = 16,
          .maxAccessBytes = 16,
          .hasIntegerSubgroupReduce = true,
          .hasFloat64 = hasFloat64,
          .hasBFloat16 = false,
          .hasNarrowAtomics = false};
}

/// The numbers of CUs, and the steps of shared memory, have not been checked
/// against a document. GPUs with the same chip differ in the former anyway.
static constexpr Chip chips[] = {
    nvidia("sm_52", 52, 24, 2048, 32, 96, 48),
    nvidia("sm_53", 53, 2, 2048, 32, 64, 48),
    nvidia("sm_60", 60, 56, 2048, 32, 64, 48),
    nvidia("sm_61", 61, 28, 2048, 32, 96, 48),
    nvidia("sm_62", 62, 2, 2048, 32, 64, 48),
    nvidia("sm_70", 70, 80, 2048, 32, 96, 96),
    nvidia("sm_72", 72, 8, 2048, 32, 96, 96),
    nvidia("sm_75", 75, 40, 1024, 16, 64, 64),
    nvidia("sm_80", 80, 108, 2048, 32, 164, 163),
    nvidia("sm_86", 86, 84, 1536, 16, 100, 99),
    nvidia("sm_87", 87, 16, 1536, 16, 164, 163),
    nvidia("sm_88", 88, 12, 1536, 16, 100, 99),
    nvidia("sm_89", 89, 128, 1536, 24, 100, 99),
    nvidia("sm_90", 90, 132, 2048, 32, 228, 227),
    nvidia("sm_90a", 90, 132, 2048, 32, 228, 227),
    nvidia("sm_100", 100, 148, 2048, 32, 228, 227),
    nvidia("sm_100a", 100, 148, 2048, 32, 228, 227),
    nvidia("sm_103", 103, 148, 2048, 32, 228, 227),
    nvidia("sm_103a", 103, 148, 2048, 32, 228, 227),
    nvidia("sm_110", 110, 20, 1536, 24, 228, 227),
    nvidia("sm_110a", 110, 20, 1536, 24, 228, 227),
    nvidia("sm_120", 120, 170, 1536, 24, 100, 99),
    nvidia("sm_120a", 120, 170, 1536, 24, 100, 99),
    nvidia("sm_121", 121, 48, 1536, 24, 100, 99),
    nvidia("sm_121a", 121, 48, 1536, 24, 100, 99),
    amd("gfx90a", 910, 104, 64, 512, 64, 64, 32),
    amd("gfx942", 942, 304, 64, 512, 64, 64, 32),
    amd("gfx950", 950, 256, 64, 512, 160, 160, 64),
    amd("gfx1100", 1100, 48, 32, 768, 128, 64, 32),
    amd("gfx1201", 1201, 32, 32, 768, 128, 64, 32),
    intel("dg2", 12, 32, 8, 64, /*hasFloat64=*/false),
    intel("pvc", 12, 64, 16, 128, /*hasFloat64=*/true),
    intel("bmg", 20, 20, 16, 128, /*hasFloat64=*/true),
    // These figures are bmg's, and have not been checked against a document.
    intel("xe3p", 35, 20, 16, 128, /*hasFloat64=*/true),
};

llvm::ArrayRef<Chip> kiln::getChips() { return chips; }

const Chip *kiln::findChip(StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

llvm::Expected<const Chip &> kiln::lookupChip(StringRef name) {
  if (const Chip *chip = findChip(name))
    return *chip;
  auto names = llvm::map_range(chips, [](const Chip &c) { return c.name; });
  return llvm::createStringError("unknown target '" + name +
                                 "'; the targets are " +
                                 llvm::join(names, ", "));
}
