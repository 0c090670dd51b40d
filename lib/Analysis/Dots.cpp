//===- Dots.cpp - Dots, their operands and their instructions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Resources/Registers.h"

#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Operation *kiln::findFirstDot(Operation *scope) {
  Operation *found = nullptr;
  scope->walk([&](Operation *op) -> WalkResult {
    found = isDot(op) ? op : nullptr;
    return success(!found);
  });
  return found;
}

tt::DotOp kiln::getAccumulatingDot(scf::ForOp loop, BlockArgument carried) {
  auto dot =
      loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp<tt::DotOp>();
  return dot && dot.getC() == carried && carried.hasOneUse() && dot->hasOneUse()
             ? dot
             : nullptr;
}

SmallVector<Operation *> kiln::findSourceDots(Value value) {
  SmallVector<Operation *> dots;
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || isa<tt::LoadOp>(op))
      continue;
    if (isDot(op))
      dots.push_back(op);
    else
      sources.insert_range(op->getOperands());
  }
  return dots;
}

bool kiln::onlyRenumbers(Operation *op) {
  return isa_and_present<tt::TransOp, tt::ReshapeOp, tt::ExpandDimsOp>(op);
}

Value kiln::skipRenumbering(Value operand) {
  while (onlyRenumbers(operand.getDefiningOp()))
    operand = operand.getDefiningOp()->getOperand(0);
  return operand;
}

bool kiln::isOnlyOperand(Value tile) {
  return llvm::all_of(tile.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (onlyRenumbers(user))
      return isOnlyOperand(user->getResult(0));
    // Scales are few, and only cp.async takes pieces as small as their rows.
    bool isScale = isa<tt::DotScaledOp>(user) && use.getOperandNumber() > 2;
    return isScale ? simt::getChip(user)->hasAsyncCopy
                   : isDot(user) && use.getOperandNumber() < 2;
  });
}

bool kiln::isPlainOperand(tt::LoadOp load) {
  return !load.getIsVolatile() && isGlobal(load.getPtr()) &&
         load.fillsWithZeros() && isOnlyOperand(load);
}

//===----------------------------------------------------------------------===//
// Instruction selection
//===----------------------------------------------------------------------===//

bool kiln::mayUse(tt::FuncOp kernel, const MatrixInstruction &instruction) {
  Plan plan = getPlan(kernel);
  MmaFamily newest = plan.mma.value_or(MmaFamily::Wgmma);
  if (!instruction.usesTensorMemory)
    return !instruction.isAsync || newest >= MmaFamily::Wgmma;
  // A block waits until others have freed the tensor memory that it asks for,
  // so those must not wait for it. Few blocks have an accumulator's worth.
  unsigned mostBlocks = simt::getChip(kernel)->tensorMemoryColumns / 128;
  return newest >= MmaFamily::Tcgen05 && !simt::getOccupancy(kernel) &&
         plan.blocks.value_or(1) <= mostBlocks &&
         plan.warps.value_or(instruction.subgroups) >= instruction.subgroups;
}

const MatrixInstruction &kiln::getFastestInstruction(tt::FuncOp kernel) {
  return *llvm::find_if(getMatrixInstructions(*simt::getChip(kernel)),
                        [&](const MatrixInstruction &instruction) {
                          return mayUse(kernel, instruction);
                        });
}

/// Gives each subgroup bit an index bit outside the fragment, or zero when
/// none is left.
static SmallVector<int32_t> dealSubgroups(const MatrixInstruction &instruction,
                                          ArrayRef<int64_t> shape,
                                          unsigned subgroups,
                                          bool prefersRows) {
  IndexBits width = shape.back(), matrix = allBits(shape.take_back(2));
  IndexBits batches = allBits(shape) & ~matrix;
  unsigned ownRows = instruction.m / instruction.subgroups;
  IndexBits issuers = (instruction.m - ownRows) * width;
  const MatrixFragment &fragment = instruction.accumulator;
  IndexBits rows = matrix & ~(fragment.countRows() * width - 1) & ~issuers;
  IndexBits columns = width - fragment.columns;

  auto bases = llvm::to_vector_of<int32_t>(eachBit(issuers));
  while (1U << bases.size() < subgroups) {
    // A square share reads the fewest operands.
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

/// Whether `dot` may use `instruction`, which may drop bits of the accumulator
/// or of f32 operands. Three MMAs make up for the latter, where no instruction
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

std::optional<MmaChoice> MmaSelector::select(Operation *dot,
                                             MmaTypes types) const {
  ArrayRef<int64_t> shape = tt::getShape(dot->getResult(0).getType());
  int64_t rows = shape.drop_back().back(), columns = shape.back();
  int64_t depth = tt::getShape(dot->getOperand(0).getType()).back() /
                  getOpPlan(dot).kSteps.value_or(1);
  auto plain = dyn_cast<tt::DotOp>(dot);
  bool isChained = chained.contains(dot);

  unsigned threads = warps * chip.subgroupSize;
  unsigned registers = chip.registersPerCU / blocks / threads;
  // What wgmma works on cannot be spilled meanwhile.
  int64_t words = llvm::product_of(shape);
  if (isChained)
    words += rows * depth * types.a.getIntOrFloatBitWidth() / 32;
  if (blocks > 1 && words / threads + scalarRegisters > registers)
    registers = 0;
  auto fits = [&](const MatrixInstruction &instruction) {
    if (!instruction.usesTensorMemory)
      return !instruction.isAsync ||
             getLeastRegisters(instruction) <= registers;
    SmallVector<int64_t> left(shape);
    left.back() = depth;
    // A scaled dot was fitted to its instruction, with its scales.
    return !plain ||
           countTmemColumns(shape, 32, instruction.m) +
                   countTmemColumns(left, types.a.getIntOrFloatBitWidth(),
                                    instruction.m) <=
               chip.tensorMemoryColumns;
  };

  bool loadsBlocks =
      chip.hasBlockLoad && getPlan(dot).transfer == Transfer::Blocks;
  std::optional<MmaChoice> wasteful;
  for (const MatrixInstruction &instruction : getMatrixInstructions(chip)) {
    if (instruction.m > rows || instruction.n > columns ||
        instruction.k > depth || instruction.subgroups > warps ||
        !mayUse(kernel, instruction) || !fits(instruction) ||
        instruction.takesBlocks != loadsBlocks ||
        !(plain ? isPreciseEnough(instruction, plain, chip)
                : instruction.scaleRun != 0) ||
        !simt::takesOperands(instruction, types.a, types.b) ||
        !simt::takesAccumulator(instruction, types.accumulator))
      continue;
    MmaChoice choice{&instruction, types,
                     dealSubgroups(instruction, shape, warps,
                                   isChained || instruction.isAsync)};
    // A smaller instruction may keep more subgroups busy.
    if (!llvm::is_contained(choice.subgroups, 0))
      return choice;
    if (!wasteful ||
        llvm::count(choice.subgroups, 0) < llvm::count(wasteful->subgroups, 0))
      wasteful = choice;
  }
  return wasteful;
}

std::optional<MmaChoice> MmaSelector::select(Operation *dot) const {
  Builder builder(dot);
  MmaTypes types{getElementTypeOrSelf(dot->getOperand(0)),
                 getElementTypeOrSelf(dot->getOperand(1)),
                 getElementTypeOrSelf(dot->getResult(0))};
  if (types.accumulator.isFloat(16))
    types.accumulator = builder.getF32Type();
  std::optional<MmaChoice> choice = select(dot, types);
  // Parts of bf16 take half the instructions that parts of tf32 do.
  if (auto plain = dyn_cast<tt::DotOp>(dot);
      plain && choice && choice->instruction->aType == "tf32" &&
      plain.getInputPrecision() == tt::InputPrecision::BF16x3) {
    types.a = types.b = builder.getBF16Type();
    return select(dot, types).value_or(*choice);
  }
  if (!types.a.isFloat(8) || !types.b.isFloat(8) ||
      (choice && choice->instruction->isAsync))
    return choice;
  types.a = types.b = builder.getF16Type();
  std::optional<MmaChoice> widened = select(dot, types);
  return choice && !(widened && widened->instruction->isAsync) ? choice
                                                               : widened;
}

MmaSelector::MmaSelector(tt::FuncOp kernel, unsigned warps)
    : kernel(kernel), chip(*simt::getChip(kernel)), warps(warps),
      blocks(getRequiredBlocks(kernel)) {
  SmallVector<Operation *> links;
  kernel.walk([&](Operation *dot) {
    if (!isa<tt::DotOp, tt::DotScaledOp>(dot) || !select(dot))
      return;
    dots.push_back(dot);
    for (Operation *source : findSourceDots(dot->getOperand(0)))
      links.append({source, dot});
  });
  chained.insert_range(links);
  // Dots that add to one accumulator should agree on its layout.
  auto join = [&](Operation *dot) {
    Operation *before = dot->getOperand(2).getDefiningOp();
    if (before && isDot(before) &&
        (chained.contains(before) || chained.contains(dot)))
      chained.insert_range(ArrayRef{before, dot});
  };
  llvm::for_each(dots, join);
  llvm::for_each(llvm::reverse(dots), join);
  llvm::erase_if(dots, [&](Operation *dot) { return !select(dot); });
}
