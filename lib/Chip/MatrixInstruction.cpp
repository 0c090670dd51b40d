//===- MatrixInstruction.cpp - The chips' matrix instructions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/MatrixInstruction.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <vector>

using namespace kiln;
using llvm::ArrayRef;
using llvm::StringRef;

unsigned MatrixFragment::countRows() const {
  return (llvm::sum_of(registers) | llvm::sum_of(lanes)) / columns + 1;
}

MatrixFragment MatrixFragment::embed(unsigned wider) const {
  auto move = [&](IndexBits i) { return i / columns * wider + i % columns; };
  return {wider, llvm::map_to_vector<6>(registers, move),
          llvm::map_to_vector<6>(lanes, move)};
}

Layout MatrixFragment::repeat(IndexBits tileBits,
                              ArrayRef<IndexBits> subgroups) const {
  IndexBits threads = llvm::sum_of(lanes) | llvm::sum_of(subgroups);
  return Layout::distributed(eachBit(tileBits & ~threads), lanes, subgroups);
}

/// All of PTX's `mma` and `wgmma` fragments follow one scheme. Four lanes hold
/// neighbouring words along k (pairs along n, for the accumulator), and eight
/// such quads the rows (the columns, for B). Further registers repeat that,
/// along m first.
static MatrixInstruction inQuads(unsigned m, unsigned n, unsigned k,
                                 StringRef aType, StringRef bType,
                                 StringRef accumulatorType, unsigned perWord) {
  auto byRows = [&](unsigned columns, unsigned run) {
    MatrixFragment fragment{columns,
                            Layout::Bases(eachBit(run - 1)),
                            {run, 2 * run, columns, 2 * columns, 4 * columns}};
    llvm::append_range(fragment.registers, eachBit((m - 8) * columns));
    llvm::append_range(fragment.registers, eachBit(columns - 4 * run));
    return fragment;
  };
  MatrixFragment b{n,
                   Layout::Bases(eachBit((k - 1 - 3 * perWord) * n)),
                   {perWord * n, 2 * perWord * n, 1, 2, 4}};
  return {m, n,           k, aType, bType, accumulatorType, byRows(k, perWord),
          b, byRows(n, 2)};
}

/// Adds `runs` scales along k, as `mma.block_scale` takes them when its
/// selectors are zero. A quad has those of its rows in its first two lanes, and
/// those of its column in the first. The other lanes' are not read.
static MatrixInstruction scaleInQuads(MatrixInstruction instruction,
                                      unsigned runs) {
  Layout::Bases registers(eachBit(runs - 1));
  instruction.scaleRun = instruction.k / runs;
  instruction.scales = {
      {{runs, registers, {8 * runs, 0, runs, 2 * runs, 4 * runs}},
       {runs, registers, {0, 0, runs, 2 * runs, 4 * runs}}}};
  return instruction;
}

/// Adds the shapes of `tcgen05.mma` for one block, with the types and the
/// fragments of `base`. If there are `runs` of scales along k, only the shapes
/// that fill a copy of 128 scales take them.
static void addTcgen05(std::vector<MatrixInstruction> &list,
                       MatrixInstruction base, const Chip &chip,
                       unsigned runs) {
  if (!chip.tensorMemoryColumns)
    return;
  base.b = {};
  base.subgroups = chip.warpgroupSize;
  base.isAsync = base.usesTensorMemory = true;
  for (unsigned m : {128, 64}) {
    for (unsigned n = 256; n >= 16; n /= 2) {
      base.m = m;
      base.n = n;
      base.scaleRun = runs && std::min(m, n) == 128 ? base.k / runs : 0;
      // e2m1, of which two share a byte and its scale, has no unscaled form.
      if (base.scaleRun || runs < 2)
        list.push_back(base);
    }
  }
}

static std::vector<MatrixInstruction> listNVIDIA(const Chip &chip) {
  struct Types {
    StringRef a, b, accumulator;
    unsigned perWord;
    bool isFloat8() const { return a.starts_with("f8"); }
  };
  static constexpr Types allTypes[] = {
      {"f16", "f16", "f32", 2},           {"bf16", "bf16", "f32", 2},
      {"tf32", "tf32", "f32", 1},         {"i8", "i8", "i32", 4},
      {"f8E4M3FN", "f8E4M3FN", "f32", 4}, {"f8E4M3FN", "f8E5M2", "f32", 4},
      {"f8E5M2", "f8E4M3FN", "f32", 4},   {"f8E5M2", "f8E5M2", "f32", 4}};

  std::vector<MatrixInstruction> list;
  for (const Types &types : allTypes) {
    auto make = [&](unsigned n) {
      return inQuads(16, n, 8 * types.perWord, types.a, types.b,
                     types.accumulator, types.perWord);
    };
    for (unsigned n = 256; chip.hasWarpgroupMMA && n >= 8; n /= 2) {
      MatrixInstruction &wide = list.emplace_back(make(n));
      wide.subgroups = chip.warpgroupSize;
      wide.m *= wide.subgroups;
      wide.b = {};
      wide.isAsync = true;
      wide.isImprecise = types.isFloat8();
    }
    // Families, and sm_103a, lack tcgen05's integers.
    if (types.a != "i8" || (chip.name.ends_with('a') && chip.generation != 103))
      addTcgen05(list, make(8), chip, /*runs=*/types.isFloat8());
    if (types.isFloat8() && chip.hasScaledMMA)
      list.push_back(scaleInQuads(make(8), /*runs=*/1));
    // Hopper's `mma` widens 8-bit floats to f16 itself, in registers.
    else if (!types.isFloat8() ||
             llvm::is_contained({89U, 90U}, chip.generation) ||
             chip.generation >= 120)
      list.push_back(make(8));
  }
  MatrixInstruction float4 = inQuads(16, 8, 32, "i8", "i8", "f32", 4);
  addTcgen05(list, float4, chip, /*runs=*/2);
  if (chip.hasScaledMMA)
    list.push_back(scaleInQuads(float4, /*runs=*/2));
  list.push_back(inQuads(8, 8, 4, "f64", "f64", "f64", 1));
  return list;
}

// The other vendors' instructions spread a row of the accumulator over the
// lanes. Kiln passes them B as the first operand and A as the second, which
// transposes every fragment. Then a lane holds runs of one row, to store as
// vectors or to reduce by itself, and the accumulator has the layout of the
// next MMA's A.

/// Deals out the bits of `order`: `run` elements to a lane's registers, then
/// one such run to each lane, and the rest to further registers.
static MatrixFragment deal(unsigned columns, Layout::Bases order, unsigned run,
                           unsigned lanes) {
  auto *first = order.begin() + llvm::Log2_32(run);
  auto *last = first + llvm::Log2_32(lanes);
  Layout::Bases laneBases(first, last);
  order.erase(first, last);
  return {columns, order, laneBases};
}

/// The index bits of the rows of a matrix, and then those of its columns.
static Layout::Bases byColumns(unsigned rows, unsigned columns) {
  Layout::Bases order(eachBit((rows - 1) * columns));
  llvm::append_range(order, eachBit(columns - 1));
  return order;
}

/// Gives a lane the scales of one row. Lanes past the last row repeat others.
static MatrixFragment scalesByLane(unsigned rows, unsigned runs,
                                   unsigned lanes) {
  MatrixFragment scales{runs, Layout::Bases(eachBit(runs - 1)),
                        Layout::Bases(eachBit((rows - 1) * runs))};
  scales.lanes.resize(llvm::Log2_32(lanes));
  return scales;
}

/// The same instruction without scales, as one that multiplies B^T by A^T.
static MatrixInstruction exchangeOperands(const MatrixInstruction &given) {
  auto transpose = [](const MatrixFragment &fragment, unsigned rows) {
    auto move = [&](IndexBits i) {
      return i % fragment.columns * rows + i / fragment.columns;
    };
    return MatrixFragment{rows,
                          llvm::map_to_vector<6>(fragment.registers, move),
                          llvm::map_to_vector<6>(fragment.lanes, move)};
  };
  return {.m = given.n,
          .n = given.m,
          .k = given.k,
          .aType = given.bType,
          .bType = given.aType,
          .accumulatorType = given.accumulatorType,
          .a = transpose(given.b, given.k),
          .b = transpose(given.a, given.m),
          .accumulator = transpose(given.accumulator, given.m),
          .takesBlocks = true};
}

/// `dpas` with a repeat count of eight, from `DPAS.md` in the vISA
/// specification. Its operands have 256 bits along k. Xe3P's `bdpas` adds
/// scales, as `IGCBiF_Intrinsics_Dpas.cl` in Intel's compiler declares them.
static std::vector<MatrixInstruction> listIntel(const Chip &chip) {
  constexpr unsigned n = 8, depthBits = 256;
  unsigned m = chip.subgroupSize;
  std::vector<MatrixInstruction> list;
  auto add = [&](StringRef a, StringRef b, unsigned bits, StringRef accumulator,
                 unsigned runs = 0) {
    unsigned k = depthBits / bits;
    MatrixInstruction instruction{
        m,
        n,
        k,
        a,
        b,
        accumulator,
        deal(k, byColumns(m, k), 1, m),
        deal(n, byColumns(k, n), std::max(k / m, 1U), m),
        deal(n, byColumns(m, n), 1, m)};
    if (chip.hasScaledMMA && runs) {
      instruction.scaleRun = k / runs;
      instruction.scales = {scalesByLane(m, runs, m), scalesByLane(n, runs, m)};
    }
    list.push_back(instruction);
  };
  add("f16", "f16", 16, "f32", /*runs=*/1);
  add("bf16", "bf16", 16, "f32", /*runs=*/1);
  add("i8", "i8", 8, "i32");
  size_t plainTypes = list.size();
  if (chip.hasScaledMMA) {
    add("i8", "i8", 8, "f32", /*runs=*/2);
    for (StringRef a : {"f8E4M3FN", "f8E5M2"})
      for (StringRef b : {"f8E4M3FN", "f8E5M2"})
        add(a, b, 8, "f32", /*runs=*/1);
  }
  // The chips whose instruction is eight lanes wide have no tf32.
  if (m > 8)
    add("tf32", "tf32", 32, "f32");
  // No block load could transpose a row-major B into the first operand.
  for (size_t index = 0; chip.hasBlockLoad && index < plainTypes; ++index)
    list.push_back(exchangeOperands(list[index]));
  return list;
}

namespace {
struct TypeNames {
  StringRef a, b, accumulator;
};
} // namespace

/// Each pair of the two 8-bit floats that an AMD chip has.
static llvm::SmallVector<TypeNames> pairFloat8(const Chip &chip) {
  if (chip.float8 == Float8Formats::None)
    return {};
  bool isFNUZ = chip.float8 == Float8Formats::FNUZ;
  StringRef e4 = isFNUZ ? "f8E4M3FNUZ" : "f8E4M3FN";
  StringRef e5 = isFNUZ ? "f8E5M2FNUZ" : "f8E5M2";
  return {{e4, e4, "f32"}, {e4, e5, "f32"}, {e5, e4, "f32"}, {e5, e5, "f32"}};
}

/// All of AMD's fragments follow one scheme. Each of `size` lanes has a run of
/// its own row (of its column, for B). Further lanes have the next runs, and
/// further registers repeat that. An operand takes only `operandLanes` lanes,
/// and the others hold copies. No run is longer than 16 elements.
static MatrixInstruction inRuns(const Chip &chip, unsigned size, unsigned k,
                                TypeNames types, unsigned operandLanes,
                                unsigned accumulatorRun) {
  auto make = [&](unsigned columns, IndexBits lines, IndexBits along,
                  unsigned run, unsigned lanes) {
    IndexBits first = depositBits(run - 1, along);
    Layout::Bases order;
    for (IndexBits field : {first, lines, along & ~first})
      llvm::append_range(order, eachBit(field));
    MatrixFragment fragment = deal(columns, order, run, lanes);
    fragment.lanes.resize(llvm::Log2_32(chip.subgroupSize));
    return fragment;
  };
  unsigned run = std::min(size * k / operandLanes, 16U), last = size - 1;
  return {size,
          size,
          k,
          types.a,
          types.b,
          types.accumulator,
          make(k, last * k, k - 1, run, operandLanes),
          make(size, last, (k - 1) * size, run, operandLanes),
          make(size, last * size, last, accumulatorRun, chip.subgroupSize)};
}

/// The MFMA instructions that compute one block. The shapes and chips are those
/// of `IntrinsicsAMDGPU.td` in LLVM.
static std::vector<MatrixInstruction> listCDNA(const Chip &chip) {
  std::vector<MatrixInstruction> list;
  auto add = [&](TypeNames types, unsigned perLane, bool isScaled = false) {
    // The larger one reads half as many operand elements per multiplication.
    for (unsigned size : {32, 16}) {
      unsigned groups = chip.subgroupSize / size;
      MatrixInstruction &added =
          list.emplace_back(inRuns(chip, size, perLane * groups, types,
                                   chip.subgroupSize, /*accumulatorRun=*/4));
      if (!isScaled)
        continue;
      // Each lane has one scale: the first lanes those of the first run.
      added.scaleRun = perLane;
      added.scales.fill(
          deal(groups, byColumns(size, groups), 1, chip.subgroupSize));
    }
  };
  bool isFirst = chip.generation == 908;
  for (StringRef half : {"f16", "bf16"}) {
    if (chip.generation >= 950)
      add({half, half, "f32"}, 8);
    add({half, half, "f32"}, isFirst && half == "bf16" ? 2 : 4);
  }
  if (chip.generation >= 950)
    add({"i8", "i8", "i32"}, 16);
  add({"i8", "i8", "i32"}, chip.generation >= 940 ? 8 : 4);
  for (TypeNames types : pairFloat8(chip)) {
    if (chip.hasScaledMMA)
      add(types, 32, /*isScaled=*/true);
    add(types, 8);
  }
  if (chip.hasScaledMMA)
    add({"i8", "i8", "f32"}, 16, /*isScaled=*/true);
  if (chip.generation == 942)
    add({"tf32", "tf32", "f32"}, 2);
  add({"f32", "f32", "f32"}, 1);
  if (!isFirst)
    list.push_back(inRuns(chip, 16, 4, {"f64", "f64", "f64"}, chip.subgroupSize,
                          /*accumulatorRun=*/1));
  return list;
}

/// WMMA, at 32 lanes. RDNA 4 has a lane's 16-bit operands in two runs of four.
/// One run of eight serves too, as it reorders k alike in both operands.
static std::vector<MatrixInstruction> listRDNA(const Chip &chip) {
  llvm::SmallVector<TypeNames> allTypes{
      {"f16", "f16", "f32"}, {"bf16", "bf16", "f32"}, {"i8", "i8", "i32"}};
  bool isRDNA4 = chip.generation >= 1200;
  llvm::append_range(allTypes, pairFloat8(chip));
  std::vector<MatrixInstruction> list;
  for (TypeNames types : allTypes)
    list.push_back(inRuns(chip, 16, 16, types,
                          /*operandLanes=*/isRDNA4 ? 32 : 16,
                          /*accumulatorRun=*/isRDNA4 ? 8 : 1));
  return list;
}

static std::vector<MatrixInstruction> list(const Chip &chip) {
  if (!chip.hasMMA)
    return {};
  switch (chip.vendor) {
  case Vendor::NVIDIA:
    return listNVIDIA(chip);
  case Vendor::AMD:
    return chip.subgroupSize == 64 ? listCDNA(chip) : listRDNA(chip);
  case Vendor::Intel:
    return listIntel(chip);
  }
  llvm_unreachable("unknown vendor");
}

ArrayRef<MatrixInstruction> kiln::getMatrixInstructions(const Chip &chip) {
  static const auto lists = llvm::map_to_vector(getChips(), list);
  return lists[findChip(chip.name) - getChips().data()];
}
