//===- MatrixChoice.cpp - Which instruction computes a dot ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixChoice.h"
#include "Residency.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"

#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

SmallVector<Operation *> tile::findSourceDots(Value value) {
  SmallVector<Operation *> dots;
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || isa<tt::LoadOp>(op))
      continue;
    if (isa<tt::DotOp, tt::DotScaledOp, MmaOp>(op))
      dots.push_back(op);
    else
      sources.insert_range(op->getOperands());
  }
  return dots;
}

bool tile::onlyRenumbers(Operation *op) {
  return isa_and_present<tt::TransOp, tt::ReshapeOp, tt::ExpandDimsOp>(op);
}

static constexpr unsigned besideSums = 32;

unsigned tile::getLeastRegisters(const MatrixInstruction &instruction) {
  return besideSums + (1U << instruction.accumulator.registers.size());
}

/// Gives each subgroup bit an index bit outside the instruction, or zero when
/// none is left.
static SmallVector<int32_t> dealSubgroups(const MatrixInstruction &instruction,
                                          ArrayRef<int64_t> shape,
                                          unsigned subgroups,
                                          bool prefersRows) {
  IndexBits width = shape.back(), matrix = allBits(shape.take_back(2));
  IndexBits batches = allBits(shape) & ~matrix;
  IndexBits rows = matrix & ~(instruction.m * width - 1);
  IndexBits columns = width - instruction.n;
  unsigned ownRows = instruction.m / instruction.subgroups;

  auto bases =
      llvm::to_vector_of<int32_t>(eachBit((instruction.m - ownRows) * width));
  while (1U << bases.size() < subgroups) {
    // A square share reads the fewest factors.
    bool isTall = instruction.m << llvm::popcount(rows) >=
                  instruction.n << llvm::popcount(columns);
    IndexBits &field = batches                                       ? batches
                       : rows && (prefersRows || isTall || !columns) ? rows
                                                                     : columns;
    IndexBits bit =
        &field == &columns ? llvm::bit_floor(field) : field & -field;
    bases.push_back(bit);
    field ^= bit;
  }
  return bases;
}

/// Whether `dot` may use `instruction`, which may drop bits of the sums or of
/// f32 factors. Three products make up for the latter, where no instruction
/// keeps them all.
static bool isPreciseEnough(const MatrixInstruction &instruction, tt::DotOp dot,
                            const Chip &chip) {
  using enum tt::InputPrecision;
  if (instruction.isImprecise)
    return dot.getMaxNumImpreciseAcc() >=
           dot.getA().getType().getShape().back();
  if (instruction.aType != "tf32" || dot.getInputPrecision() == TF32)
    return true;
  return !llvm::is_contained({IEEE, BF16x6}, dot.getInputPrecision()) &&
         llvm::none_of(getMatrixInstructions(chip),
                       [](const MatrixInstruction &other) {
                         return other.aType == "f32";
                       });
}

std::optional<MatrixPlan> tile::planDot(Operation *dot, MatrixTypes types,
                                        unsigned subgroups, bool isChained) {
  ArrayRef<int64_t> shape = tt::getShape(dot->getResult(0).getType());
  int64_t rows = shape.drop_back().back(), columns = shape.back();
  int64_t depth = tt::getShape(dot->getOperand(0).getType()).back();
  auto plain = dyn_cast<tt::DotOp>(dot);

  const Chip &chip = *simt::getChip(dot);
  unsigned blocks = getRequiredBlocks(dot->getParentOfType<tt::FuncOp>());
  unsigned registers =
      chip.registersPerCU / blocks / (subgroups * chip.subgroupSize);
  // What an asynchronous instruction works on cannot be spilled meanwhile.
  int64_t words = llvm::product_of(shape);
  if (isChained)
    words += rows * depth * types.a.getIntOrFloatBitWidth() / 32;
  if (blocks > 1 &&
      words / (subgroups * chip.subgroupSize) + besideSums > registers)
    registers = 0;
  std::optional<MatrixPlan> wasteful;
  for (const MatrixInstruction &instruction : getMatrixInstructions(chip)) {
    if (instruction.m > rows || instruction.n > columns ||
        instruction.k > depth || instruction.subgroups > subgroups ||
        (instruction.isAsync && getLeastRegisters(instruction) > registers) ||
        !(plain ? isPreciseEnough(instruction, plain, chip)
                : instruction.scaleRun != 0) ||
        !simt::takesOperands(instruction, types.a, types.b) ||
        !simt::takesAccumulator(instruction, types.sum))
      continue;
    MatrixPlan plan{&instruction,
                    dealSubgroups(instruction, shape, subgroups,
                                  isChained || instruction.isAsync)};
    // A smaller instruction may keep more subgroups busy.
    if (!llvm::is_contained(plan.subgroups, 0))
      return plan;
    if (!wasteful ||
        llvm::count(plan.subgroups, 0) < llvm::count(wasteful->subgroups, 0))
      wasteful = plan;
  }
  return wasteful;
}

/// Whether `factor` is loaded in pieces too small for an asynchronous copy.
static bool isLoadedByElements(Value factor, const AddressAnalysis &analysis) {
  while (onlyRenumbers(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  auto load = factor.getDefiningOp<tt::LoadOp>();
  if (!load)
    return false;
  Access access(load.getPtr(), analysis);
  return access.elementBytes
             << access.getVector(simt::smallestAsyncCopy).size() <
         simt::smallestAsyncCopy;
}

MatrixWorkload::MatrixWorkload(ArrayRef<Operation *> dots, bool areChained)
    : chip(*simt::getChip(dots.front())), areChained(areChained) {
  AddressAnalysis analysis(dots.front()->getParentOfType<tt::FuncOp>());
  // The sums of the dots in one block are live together.
  DenseMap<Block *, int64_t> words, counts;
  for (Operation *dot : dots) {
    auto type = cast<RankedTensorType>(dot->getResult(0).getType());
    int64_t &count = words[dot->getBlock()];
    count += type.getNumElements() *
             llvm::divideCeil(type.getElementTypeBitWidth(), 32);
    // Such an element takes a register, and its address another.
    for (Value factor : dot->getOperands().take_front(2)) {
      if (chip.hasAsyncCopy && isLoadedByElements(factor, analysis)) {
        count += 2 * countElements(factor);
        loadsElements = true;
      }
    }
    for (Value matrix : dot->getOperands().take_front(3))
      counts[dot->getBlock()] += countElements(matrix);
    elements = std::max(elements, counts[dot->getBlock()] / chip.subgroupSize);
    registers = std::max(registers, count / chip.subgroupSize);
    rows = std::max(rows, type.getNumElements() / type.getShape().back());
  }
}

unsigned MatrixWorkload::chooseSubgroups() const {
  constexpr int64_t usual = 4, usualRegisters = 64, smallTileWords = 4096;
  const MatrixInstruction &fastest = getMatrixInstructions(chip).front();
  // So many can each have all the registers that a thread can name.
  int64_t most = std::max<int64_t>(
      chip.registersPerCU / (chip.maxRegistersPerThread * chip.subgroupSize),
      usual);
  bool needsTeam = fastest.subgroups > 1 && rows >= fastest.m;
  int64_t fewest =
      needsTeam || registers * chip.subgroupSize >= smallTileWords ? usual : 2;
  // Factors that are read in the background leave more room for sums.
  bool isRoomy = fastest.isAsync && !areChained && !loadsElements;
  int64_t count =
      std::clamp(registers / (isRoomy ? 2 * usualRegisters : usualRegisters),
                 fewest, most);
  if (areChained)
    count =
        std::min(count, std::max(rows * fastest.subgroups / fastest.m, fewest));
  // Two blocks of one team hide more than one block of two, where they fit.
  constexpr int64_t mostInPairedTeam = 160;
  if (areChained && needsTeam && registers > most * usualRegisters &&
      registers <= usual * mostInPairedTeam)
    count = usual;
  // The factors need registers too.
  count = std::max<int64_t>(
      count, registers / llvm::divideCeil(chip.maxRegistersPerThread, 2));
  // In a small thread, passing factors and their addresses crowd out the sums.
  constexpr unsigned registersPerElement = 4;
  if (chip.maxRegistersPerThread <= 2 * usualRegisters)
    count = std::max<int64_t>(count, llvm::PowerOf2Ceil(llvm::divideCeil(
                                         elements * registersPerElement,
                                         chip.maxRegistersPerThread)));
  return std::min<unsigned>(llvm::bit_floor<uint64_t>(count),
                            chip.maxBlockThreads / chip.subgroupSize);
}

/// Without a ration, the vendor's compiler saves registers by waiting for the
/// first elements before it loads the last.
std::optional<unsigned> MatrixWorkload::chooseBlocks(unsigned subgroups) const {
  constexpr int64_t otherRegisters = 48;
  if (!loadsElements)
    return std::nullopt;
  int64_t perBlock =
      (registers + otherRegisters * subgroups) * chip.subgroupSize;
  return 2 * perBlock <= chip.registersPerCU ? 2 : 1;
}
