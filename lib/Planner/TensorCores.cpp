//===- TensorCores.cpp - Blocks for kernels with dots ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Block.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::dots;

/// Whether the left operand of `dot` is best computed in the instruction's own
/// layout: it changes in each iteration, and no two warps need the same part.
static bool isComputedInPlace(tt::DotOp dot, const MmaChoice &mma) {
  Operation *op = skipRenumbering(dot.getA()).getDefiningOp();
  if (!op || op->getBlock() != dot->getBlock() || isa<tt::LoadOp>(op) ||
      !isa<scf::ForOp>(dot->getParentOp()) ||
      isPacedByStores(cast<scf::ForOp>(dot->getParentOp())))
    return false;
  int64_t columns = dot.getType().getShape().back();
  return llvm::all_of(mma.subgroups,
                      [&](int32_t bit) { return bit >= columns; });
}

void planner::planDotOperands(tt::FuncOp kernel, unsigned warps) {
  int64_t budget = getSharedBudget(kernel, /*blocks=*/1);
  kernel.walk([](tt::DotOp dot) { setOpPlan(dot, {}); });
  MmaSelector selector(kernel, warps);
  // It pays where the operand's sources can be staged, and read in any layout.
  bool mayStage = simt::getChip(kernel)->hasAsyncCopy &&
                  getPlan(kernel).stageLoads != false;
  kernel.walk([&](tt::DotOp dot) {
    std::optional<MmaChoice> mma = selector.select(dot);
    auto getBytes = [&](Value operand, Type MmaTypes::*type) {
      return countElements(operand) *
             getStorageBytes(mma ? mma->types.*type
                                 : getElementTypeOrSelf(operand));
    };
    int64_t left = getBytes(dot.getA(), &MmaTypes::a),
            right = getBytes(dot.getB(), &MmaTypes::b);
    if (left + right <= budget) {
      if (mma && mayStage && isComputedInPlace(dot, *mma))
        setInPlan(dot, &OpPlan::leftInRegisters, true);
      return;
    }
    // Only tensor cores take an operand from registers.
    uint64_t steps = llvm::PowerOf2Ceil(
        llvm::divideCeil(mma ? right : left + right, budget));
    steps = std::min<uint64_t>(steps, dot.getA().getType().getShape().back() /
                                          (mma ? mma->instruction->k : 1));
    OpPlan plan;
    plan.leftInRegisters = mma.has_value();
    if (steps > 1)
      plan.kSteps = steps;
    setOpPlan(dot, plan);
  });
}

/// Whether `operand` is loaded in pieces too small for an asynchronous copy.
static bool isLoadedByElements(Value operand, const AddressAnalysis &analysis) {
  tt::LoadOp load = getOperandLoad(operand);
  return load && isNarrow(load, analysis);
}

namespace {
/// What the dots of a kernel ask of its block.
struct Workload {
  Workload(const MmaSelector &dots, const AddressAnalysis &analysis);

  unsigned chooseWarps() const;
  std::optional<unsigned> chooseBlocks(unsigned warps) const;
  /// A thread's registers for operands on their way to shared memory and back,
  /// on a chip that has no others to fall back on.
  int64_t countPassing(unsigned warps) const;

  const Chip &chip;
  const MatrixInstruction &fastest;
  bool areChained;
  /// The registers that the dots would take in a single warp, and those that
  /// they would without a fallback, which may as well spill.
  int64_t registers = 0, fastPathRegisters = 0;
  /// The same for the elements of their operands and accumulators.
  int64_t elements = 0;
  int64_t rows = 0, largestAccumulator = 0, largestOperands = 0;
  /// An operand is too misaligned to be copied in the background.
  bool loadsElements = false;
  bool hasRecurrence = false;
};
} // namespace

Workload::Workload(const MmaSelector &dots, const AddressAnalysis &analysis)
    : chip(*simt::getChip(dots.getDots().front())),
      fastest(getFastestInstruction(
          dots.getDots().front()->getParentOfType<tt::FuncOp>())),
      areChained(dots.hasChains()) {
  // The accumulators of the dots in one block are live together.
  DenseMap<Block *, int64_t> words, counts;
  for (Operation *dot : dots.getDots()) {
    auto type = cast<RankedTensorType>(dot->getResult(0).getType());
    int64_t &count = words[dot->getBlock()];
    count += type.getNumElements() *
             llvm::divideCeil(type.getElementTypeBitWidth(), 32);
    // Such an element takes a register, and its address another.
    for (Value operand : dot->getOperands().take_front(2)) {
      if (chip.hasAsyncCopy && isLoadedByElements(operand, analysis)) {
        count += 2 * countElements(operand);
        loadsElements = true;
      }
    }
    for (Value matrix : dot->getOperands().take_front(3))
      counts[dot->getBlock()] += countElements(matrix);
    elements = std::max(elements, counts[dot->getBlock()] / chip.subgroupSize);
    registers = std::max(registers, count / chip.subgroupSize);
    if (!getOpPlan(dot->getParentOp()).fallback)
      fastPathRegisters =
          std::max(fastPathRegisters, count / chip.subgroupSize);
    largestAccumulator = std::max(largestAccumulator, type.getNumElements());
    largestOperands =
        std::max(largestOperands, countElements(dot->getOperand(0)) +
                                      countElements(dot->getOperand(1)));
    if (auto loop = dyn_cast<scf::ForOp>(dot->getParentOp()))
      hasRecurrence |= isRecurrence(loop);
    rows = std::max(rows, type.getNumElements() / type.getShape().back());
  }
}

unsigned Workload::chooseWarps() const {
  if (areChained &&
      largestAccumulator <= oneWarpElementsPerThread * chip.subgroupSize)
    return 1;
  int64_t warpRows = fastest.accumulator.countRows();
  // So many can each have all the registers that a thread can name.
  int64_t most = std::max<int64_t>(
      chip.registersPerCU / (chip.maxRegistersPerThread * chip.subgroupSize),
      usualWarps);
  bool needsWarpgroup =
      fastest.subgroups > 1 && rows >= fastest.subgroups * warpRows;
  int64_t fewest =
      needsWarpgroup || largestAccumulator << hasRecurrence >= smallTileWords ||
              (loadsElements && registers * chip.subgroupSize >= smallTileWords)
          ? usualWarps
          : fewestWarps;
  bool holdsOnlySums = fastest.isAsync && !areChained && !loadsElements;
  int64_t warps = std::clamp(
      registers / (accumulatorRegisters << holdsOnlySums), fewest, most);
  if (areChained)
    warps = std::min(warps, std::max(rows / warpRows, fewest));
  if (areChained && needsWarpgroup && registers > most * accumulatorRegisters &&
      registers <= usualWarps * mostInPairedWarpgroup)
    warps = usualWarps;
  // The operands need registers too.
  warps = std::max<int64_t>(
      warps,
      fastPathRegisters / llvm::divideCeil(chip.maxRegistersPerThread, 2));
  if (chip.maxRegistersPerThread <= 2 * accumulatorRegisters)
    warps = std::max<int64_t>(warps, llvm::PowerOf2Ceil(llvm::divideCeil(
                                         elements * registersPerElement,
                                         chip.maxRegistersPerThread)));
  return llvm::bit_floor<uint64_t>(warps);
}

int64_t Workload::countPassing(unsigned warps) const {
  if (fastest.isAsync || chip.largeRegistersPerThread)
    return 0;
  if (chip.hasAsyncCopy)
    return fragmentRegisters;
  return fragmentRegisters + registersPerPassingElement * largestOperands /
                                 (warps * chip.subgroupSize);
}

/// Without launch bounds, the vendor's compiler saves registers by waiting for
/// the first elements before it loads the last.
std::optional<unsigned> Workload::chooseBlocks(unsigned warps) const {
  if (!loadsElements)
    return std::nullopt;
  int64_t perBlock = (registers + otherRegisters * warps) * chip.subgroupSize;
  return 2 * perBlock <= chip.registersPerCU ? 2 : 1;
}

BlockSize planner::chooseTensorCoreBlock(tt::FuncOp kernel,
                                         const MmaSelector &dots,
                                         const AddressAnalysis &analysis) {
  Workload workload(dots, analysis);
  if (std::optional<unsigned> given = getPlan(kernel).warps)
    return {*given, workload.chooseBlocks(*given)};

  // A plan that would spill gives way to the next, while that has more
  // registers in all.
  unsigned most = getMostWarps(kernel), blocks = getRequiredBlocks(kernel);
  // No larger block can fall back on a chip's large register file.
  if (const Chip &chip = workload.chip;
      chip.largeRegistersPerThread && getPlan(kernel).largeRegisters != false)
    most = std::min(most, chip.registersPerCU / (chip.largeRegistersPerThread *
                                                 chip.subgroupSize));
  auto getLimit = [&](unsigned warps) {
    return getRegisterLimit(workload.chip, blocks * warps);
  };
  // The dots in which none of so many warps repeats another's work.
  auto countDealt = [&](unsigned warps) -> size_t {
    MmaSelector selector(kernel, warps);
    return llvm::count_if(selector.getDots(), [&](Operation *dot) {
      return !llvm::is_contained(selector.select(dot)->subgroups, 0);
    });
  };
  auto spills = [&](unsigned warps) {
    planDotOperands(kernel, warps);
    // Warps that would repeat the work of others take no operands off them.
    int64_t passing = countDealt(2 * warps) ? workload.countPassing(warps) : 0;
    return estimateRegisters(kernel, warps) + passing > getLimit(warps);
  };
  unsigned warps = std::min(workload.chooseWarps(), most);
  auto idles = [&](unsigned warps) {
    return getPlan(kernel).alone && warps < workload.chip.schedulers &&
           countDealt(2 * warps) == dots.getDots().size();
  };
  while (warps < most && getLimit(2 * warps) == getLimit(warps) &&
         (spills(warps) || idles(warps)))
    warps *= 2;
  return {warps, workload.chooseBlocks(warps)};
}
