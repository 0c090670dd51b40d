//===- Chip.cpp - The chip table ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/Chip.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace kiln;
using llvm::StringRef;

static constexpr unsigned KiB = 1024;

/// From sm_60 on, the figures are those of `cuda/__device/arch_traits.h` in
/// NVIDIA's CCCL. It lacks sm_72, whose figures `cuda_occupancy.h` in the CUDA
/// Toolkit shares with sm_70's. That header also has the blocks per SM of
/// sm_5x; their shared memory has not been checked against a document. A target
/// that ends in `a` is for one chip alone, and one in `f` for its family.
/// The PTX manual's target notes give `setmaxnreg`, `wgmma`, `tcgen05` and
/// block-scaled `mma` only to such targets.
static constexpr Chip nvidia(StringRef name, unsigned capability,
                             unsigned computeUnits, unsigned threadsPerCU,
                             unsigned blocksPerCU, unsigned sharedKiBPerCU,
                             unsigned sharedKiBPerBlock) {
  std::string_view text(name);
  bool isHopper = text == "sm_90a";
  bool isPortable = !text.ends_with('a') && !text.ends_with('f');
  bool hasTensorMemory = !isPortable && capability >= 100 && capability < 120;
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
          .maxAtomicBytes = capability >= 90 ? 16U : 0,
          .hasPredicates = true,
          .hasPrefetch = true,
          .hasSubgroupBarrier = true,
          .hasAsyncCopy = capability >= 80,
          .hasMatrixLoad = capability >= 75,
          .hasMatrixStore = capability >= 90,
          .hasMMA = capability >= 80,
          .hasScaledMMA = capability >= 120 && !isPortable,
          .hasTMA = isHopper || capability >= 100,
          .hasWarpgroupMMA = isHopper,
          .tensorMemoryColumns = hasTensorMemory ? 512U : 0U,
          .warpgroupSize = 4,
          .hasRegisterReallocation = !isPortable,
          .maxClusterBlocks = capability >= 90 ? 8U : 0,
          .hasMulticast = !isPortable && capability < 120,
          .hasIntegerSubgroupReduce = capability >= 80,
          .float8 = capability >= 89 ? Float8Formats::OCP : Float8Formats::None,
          .roundsToBFloat16 = capability >= 80,
          .hasInlineAssembly = true};
}

/// Wavefront sizes, register files and shared memory per CU are those of
/// `gpu-arch-specs.rst` in ROCm's documentation, which lists gfx908, gfx90a,
/// gfx942, gfx1030 and gfx1100 to gfx1102. The other chips' figures, and the
/// limits on threads, blocks and a block's shared memory, are those of
/// `AMDGPUBaseInfo.cpp` in LLVM, and the instructions those of
/// `IntrinsicsAMDGPU.td`. With 32 lanes, a CU here is a workgroup processor,
/// which has twice the barriers. With 64, a thread's large register file
/// includes those for accumulators.
static constexpr Chip amd(StringRef name, unsigned generation,
                          unsigned computeUnits, unsigned registerKiBPerCU) {
  bool isRDNA = generation >= 1000, isCDNA4 = generation == 950;
  unsigned sharedKiBPerBlock = isCDNA4 ? 160 : 64;
  unsigned directLoadBytes = isCDNA4 ? 16 : generation == 942 ? 4 : 0;
  Float8Formats float8 = isCDNA4 || generation >= 1200 ? Float8Formats::OCP
                         : generation == 942           ? Float8Formats::FNUZ
                                                       : Float8Formats::None;
  // A dispatch counts threads, not blocks, in 32 bits.
  constexpr uint32_t maxBlocks = UINT32_MAX / 1024;
  return {.name = name,
          .vendor = Vendor::AMD,
          .generation = generation,
          .subgroupSize = isRDNA ? 32U : 64U,
          .maxBlockThreads = 1024,
          .maxGrid = {maxBlocks, 65535, 65535},
          .computeUnits = computeUnits,
          .maxThreadsPerCU = generation == 908 ? 2560U : 2048U,
          .maxBlocksPerCU = isRDNA ? 32U : 16U,
          .registersPerCU = registerKiBPerCU * KiB / 4,
          .maxRegistersPerThread = 256,
          .largeRegistersPerThread = isRDNA ? 0U : 512U,
          .sharedBytesPerCU = (isRDNA ? 2 : 1) * sharedKiBPerBlock * KiB,
          .maxSharedBytesPerBlock = sharedKiBPerBlock * KiB,
          .sharedBytesStep = isCDNA4 ? 1280U : 512U,
          .sharedBanks = isCDNA4 ? 64U : 32U,
          .maxAccessBytes = 16,
          .directLoad = {.bytes = directLoadBytes},
          .transposedLoadColumns = isCDNA4 ? 16U : 0U,
          .hasMMA = !isRDNA || generation >= 1100,
          .hasScaledMMA = isCDNA4,
          .float8 = float8,
          .roundsToBFloat16 = isCDNA4,
          .roundsDivision = true};
}

/// Shared memory per block and f64 are those of `hw_info_*.cpp` in Intel's
/// compute-runtime, `dpas` and the sizes of the register file those of its
/// release helpers, and the blocks per Xe core are its count of barriers.
/// Threads and shared memory per Xe core are those of `device_info.cpp` in
/// oneDNN. A thread here is a lane of a hardware thread, which has as many as
/// `dpas` needs: one for each word of a register. The generation is the version
/// of the graphics IP, with two digits for the minor number.
static constexpr Chip intel(StringRef name, unsigned generation,
                            unsigned computeUnits, unsigned subgroupSize,
                            unsigned sharedKiBPerBlock) {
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
          .largeRegistersPerThread = 2 * registersPerThread,
          .sharedBytesPerCU = 128 * KiB,
          .maxSharedBytesPerBlock = sharedKiBPerBlock * KiB,
          .sharedBytesStep = KiB,
          .sharedBanks = 16,
          .maxAccessBytes = 16,
          .hasBlockLoad = subgroupSize == 16,
          .hasMMA = generation != 1270,
          .hasScaledMMA = generation >= 3500,
          .hasIntegerSubgroupReduce = true,
          .hasFloat64 = generation != 1255,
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
    nvidia("sm_100f", 100, 148, 2048, 32, 228, 227),
    nvidia("sm_103", 103, 148, 2048, 32, 228, 227),
    nvidia("sm_103a", 103, 148, 2048, 32, 228, 227),
    nvidia("sm_103f", 103, 148, 2048, 32, 228, 227),
    nvidia("sm_110", 110, 20, 1536, 24, 228, 227),
    nvidia("sm_110a", 110, 20, 1536, 24, 228, 227),
    nvidia("sm_110f", 110, 20, 1536, 24, 228, 227),
    nvidia("sm_120", 120, 170, 1536, 24, 100, 99),
    nvidia("sm_120a", 120, 170, 1536, 24, 100, 99),
    nvidia("sm_120f", 120, 170, 1536, 24, 100, 99),
    nvidia("sm_121", 121, 48, 1536, 24, 100, 99),
    nvidia("sm_121a", 121, 48, 1536, 24, 100, 99),
    nvidia("sm_121f", 121, 48, 1536, 24, 100, 99),
    // gfx908 has as many registers again, for accumulators alone.
    amd("gfx908", 908, 120, 256),
    amd("gfx90a", 910, 104, 512),
    amd("gfx942", 942, 304, 512),
    amd("gfx950", 950, 256, 512),
    amd("gfx1030", 1030, 40, 512),
    amd("gfx1100", 1100, 48, 768),
    amd("gfx1101", 1101, 30, 768),
    amd("gfx1102", 1102, 16, 512),
    amd("gfx1103", 1103, 6, 512),
    amd("gfx1150", 1150, 8, 512),
    amd("gfx1151", 1151, 20, 768),
    amd("gfx1200", 1200, 16, 768),
    amd("gfx1201", 1201, 32, 768),
    // A generic target has only what all its processors have.
    amd("gfx9-4-generic", 940, 256, 512),
    amd("gfx10-3-generic", 1030, 16, 512),
    amd("gfx11-generic", 1100, 16, 512),
    amd("gfx12-generic", 1200, 16, 768),
    intel("dg2", 1255, 32, 8, 64),
    intel("pvc", 1260, 64, 16, 128),
    intel("mtl", 1270, 8, 8, 64),
    intel("bmg", 2001, 20, 16, 128),
    intel("lnl", 2004, 8, 16, 128),
    intel("ptl", 3000, 12, 16, 128),
    // These figures are bmg's. The chips have at least as much shared memory.
    intel("xe3p", 3511, 20, 16, 128),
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
  if (const Chip *generic = findGenericChip(name))
    return *generic;
  auto names = llvm::map_range(chips, [](const Chip &c) { return c.name; });
  return llvm::createStringError("unknown target '" + name +
                                 "'; the targets are " +
                                 llvm::join(names, ", "));
}

/// "Generic Processors" in LLVM's AMDGPUUsage.
const Chip *kiln::findGenericChip(StringRef processor) {
  return findChip(llvm::StringSwitch<StringRef>(processor)
                      .Cases({"gfx942", "gfx950"}, "gfx9-4-generic")
                      .Cases({"gfx1030", "gfx1031", "gfx1032", "gfx1033",
                              "gfx1034", "gfx1035", "gfx1036"},
                             "gfx10-3-generic")
                      .Cases({"gfx1100", "gfx1101", "gfx1102", "gfx1103",
                              "gfx1150", "gfx1151", "gfx1152", "gfx1153"},
                             "gfx11-generic")
                      .Cases({"gfx1200", "gfx1201"}, "gfx12-generic")
                      .Default(""));
}
