//===- Assumptions.cpp - What a guard lets a variant assume ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Assumptions.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Address/Misalignment.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

static void
forEachAccess(tt::FuncOp kernel,
              function_ref<void(const Access &, IndexBits masked)> visit) {
  AddressAnalysis analysis(kernel);
  kernel.walk([&](Operation *op) {
    if (Value pointers = getAccessedPointers(op);
        pointers && isTile(pointers) && getMaxAccessBytes(op))
      visit(Access(pointers, analysis), getMaskedBits(op, analysis));
  });
}

/// Promises that `argument` is a multiple of `factor`. Returns the condition
/// for that.
static Expr assumeMultiple(tt::FuncOp kernel, BlockArgument argument,
                           unsigned factor) {
  unsigned position = argument.getArgNumber();
  auto hint =
      kernel.getArgAttrOfType<IntegerAttr>(position, tt::kDivisibilityAttrName);
  if (hint && hint.getValue().urem(factor) == 0)
    return 1;
  kernel.setArgAttr(position, tt::kDivisibilityAttrName,
                    Builder(kernel).getI32IntegerAttr(factor));
  return Expr::eq(getParameter(argument) % factor, 0);
}

Expr planner::assumeAlignment(tt::FuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  llvm::SetVector<BlockArgument> streams;
  forEachAccess(kernel, [&](const Access &access, IndexBits) {
    if (auto root = dyn_cast_if_present<BlockArgument>(access.address.root);
        root && !access.getRun().empty())
      streams.insert(root);
  });

  Expr guard = 1;
  for (BlockArgument stream : streams)
    guard = guard && assumeMultiple(kernel, stream, chip.maxAccessBytes);
  return guard;
}

Expr planner::assumeGridBits(tt::FuncOp kernel, GridBits bits) {
  SmallVector<int64_t> bounds;
  Expr guard = 1;
  for (auto [axis, count] : llvm::enumerate(bits)) {
    int64_t most = int64_t{1} << count;
    bounds.push_back(std::min(most, getMaxPrograms(kernel, axis)));
    guard = guard && Expr::grid(axis) <= most;
  }
  setMaxPrograms(kernel, bounds);
  return guard;
}

Expr planner::assumeSmallGrid(tt::FuncOp kernel) {
  using namespace tuning::variants;
  const Chip &chip = *simt::getChip(kernel);
  constexpr unsigned allBits = 31;

  auto given = llvm::map_to_vector(llvm::seq(3U), [&](unsigned axis) {
    return getMaxPrograms(kernel, axis);
  });
  auto rate = [&](GridBits bits) {
    assumeGridBits(kernel, bits);
    unsigned score = 0;
    forEachAccess(kernel, [&](const Access &access, IndexBits masked) {
      SmallVector<IndexBits> vector = access.getVector(chip.maxAccessBytes);
      score +=
          2 * vector.size() +
          access.getUnalignedVector(chip.maxAccessBytes).size() +
          !(llvm::sum_of(vector) & access.address.seams) +
          !(llvm::sum_of(vector) & masked) +
          llvm::popcount(access.tileBits & ~access.address.getVaryingBits());
    });
    setMaxPrograms(kernel, given);
    return score;
  };
  auto cube = [](unsigned bits) { return GridBits{bits, bits, bits}; };

  // What only small grids gain must not cost large ones their variant.
  unsigned worst = rate(cube(allBits)), best = rate(cube(usualGridBits));
  if (best == worst)
    best = rate(cube(fewestGridBits));
  if (worst >= best)
    return 1;
  auto findMost = [&](function_ref<GridBits(unsigned)> getGrid) {
    return *llvm::partition_point(
        llvm::seq(fewestGridBits, allBits),
        [&](unsigned bits) { return rate(getGrid(bits + 1)) >= best; });
  };
  GridBits bits = cube(findMost(cube));
  // Programs often go on along z only once y is full.
  auto flat = [](unsigned z) {
    return GridBits{usualGridBits, mostBitsAlongY, z};
  };
  if (bits[1] < mostBitsAlongY && rate(flat(fewestGridBits)) >= best)
    bits = flat(findMost(flat));
  return assumeGridBits(kernel, bits);
}

/// The integer arguments of `kernel` among the factors of `term`.
static SmallVector<BlockArgument>
getIntegerArguments(const Polynomial::Term &term, tt::FuncOp kernel) {
  SmallVector<BlockArgument> arguments;
  for (const Symbol *factor : term.factors)
    if (factor->origin.getType().isInteger() &&
        llvm::is_contained(kernel.getArguments(), factor->origin))
      arguments.push_back(cast<BlockArgument>(factor->origin));
  return arguments;
}

std::optional<Expr> planner::assumeEvenStrides(tt::FuncOp kernel,
                                               unsigned bytes) {
  const Chip &chip = *simt::getChip(kernel);
  llvm::MapVector<BlockArgument, unsigned> multiples;
  std::optional<Polynomial> shared;
  bool needsMoreThanShift = false;
  auto countWide = [&] {
    unsigned count = 0;
    forEachAccess(kernel, [&](const Access &access, IndexBits) {
      count += access.elementBytes << access.getVector(bytes).size() == bytes;
    });
    return count;
  };

  AddressAnalysis analysis(kernel);
  kernel.walk([&](Operation *op) {
    if (!isa<tt::LoadOp, tt::StoreOp>(op))
      return;
    Access access(getAccessedPointers(op), analysis);
    unsigned length = bytes / access.elementBytes;
    if (length < 2 || 1U << access.getUnalignedVector(bytes).size() < length)
      return;
    std::optional<Polynomial> own = getMisalignment(
        access, chip.maxAccessBytes / access.elementBytes, chip);
    // Rows that lie in step are worth only the widest accesses.
    needsMoreThanShift |=
        !own || (shared && own != shared && bytes == chip.maxAccessBytes);
    shared = own;
    for (const Polynomial &part : llvm::concat<const Polynomial>(
             ArrayRef(access.address.base), ArrayRef(access.address.steps)))
      for (const Polynomial::Term &term : part.getTerms())
        if (term.getAlignment() < llvm::Log2_32(bytes))
          for (BlockArgument argument : getIntegerArguments(term, kernel))
            multiples[argument] = std::max(multiples[argument], length);
  });
  if (!needsMoreThanShift || multiples.empty())
    return std::nullopt;

  unsigned before = countWide();
  Expr guard = 1;
  for (auto [argument, multiple] : multiples)
    guard = guard && assumeMultiple(kernel, argument, multiple);
  return countWide() > before ? std::optional(guard) : std::nullopt;
}

std::optional<Expr> planner::assumeEqualStrides(tt::FuncOp kernel) {
  if (findFirstDot(kernel))
    return std::nullopt;
  const Chip &chip = *simt::getChip(kernel);
  SetVector<BlockArgument> strides;
  bool hasOneEach = true;
  forEachAccess(kernel, [&](const Access &access, IndexBits) {
    unsigned length = chip.maxAccessBytes / access.elementBytes;
    if (1U << access.getUnalignedVector(chip.maxAccessBytes).size() < length)
      return;
    std::optional<Polynomial> misalignment =
        getMisalignment(access, length, chip);
    SmallVector<BlockArgument> own;
    if (misalignment)
      for (const Polynomial::Term &term : misalignment->getTerms())
        own.append(getIntegerArguments(term, kernel));
    hasOneEach &= misalignment && own.size() <= 1;
    strides.insert_range(own);
  });
  if (!hasOneEach || strides.size() < 2 ||
      !llvm::all_equal(ValueRange(strides.getArrayRef()).getTypes()))
    return std::nullopt;

  Expr guard = 1;
  for (BlockArgument stride : llvm::drop_begin(strides)) {
    guard = guard && Expr::eq(getParameter(stride), getParameter(strides[0]));
    stride.replaceAllUsesWith(strides[0]);
  }
  return guard;
}

/// Whether each of `indices` picks one float that a loop loads.
static bool picksScales(Value indices, unsigned depth = 8) {
  return depth && llvm::any_of(indices.getUsers(), [&](Operation *user) {
           if (auto load = dyn_cast<tt::LoadOp>(user))
             return isa<scf::ForOp>(load->getParentOp()) &&
                    isa<FloatType>(getElementTypeOrSelf(load.getType()));
           return (isPointwise(user) || isa<tt::ExpandDimsOp>(user)) &&
                  user->getNumResults() == 1 &&
                  picksScales(user->getResult(0), depth - 1);
         });
}

/// Makes `division` unsigned, and its divisor a multiple of the dividend's
/// length. Returns the condition for that.
static Expr assumeWholeGroup(tt::FuncOp kernel, arith::DivSIOp division) {
  AddressAnalysis analysis(kernel);
  int64_t length = countElements(division);
  Value indices = division.getLhs(), size = division.getRhs();
  auto splat = size.getDefiningOp<tt::SplatOp>();
  bool isArgument =
      splat && llvm::is_contained(kernel.getArguments(), splat.getSrc());
  if (tt::getShape(division.getType()).size() != 1 ||
      !analysis.getForm(division).getVaryingBits() ||
      analysis.getForm(indices).getQuotientBits(llvm::Log2_64(length)) ||
      (!isArgument &&
       analysis.getForm(size).getConstant().value_or(1) % length))
    return 1;
  LaunchAlgebra algebra(kernel, analysis);
  Polynomial place = algebra.makeCoordinate(length);
  algebra.requireAtLeast(algebra.evaluate(indices, place), 0);
  algebra.requireAtLeast(algebra.evaluate(size, place), 1);
  std::optional<Expr> arePositive = algebra.getCondition();
  if (!arePositive)
    return 1;
  OpBuilder builder(division);
  division->replaceAllUsesWith(
      arith::DivUIOp::create(builder, division.getLoc(), indices, size));
  division.erase();
  return *arePositive &&
         (isArgument ? assumeMultiple(
                           kernel, cast<BlockArgument>(splat.getSrc()), length)
                     : 1);
}

/// If all of `load` is at one address, makes the first element's bound serve
/// all.
static void widenBound(tt::LoadOp load, const AddressAnalysis &analysis) {
  auto bound = load.getMask().getDefiningOp<arith::CmpIOp>();
  int64_t length = countElements(load);
  const IndexForm &indices = analysis.getForm(bound.getLhs());
  // Only an aligned range is sure to start at a multiple of its length.
  if (analysis.getForm(load.getPtr()).getVaryingBits() ||
      indices.getQuotientBits(llvm::Log2_64(length)) ||
      llvm::any_of(eachBit(length - 1), [&](IndexBits bit) {
        return indices.getStep(bit).getConstant() != int64_t{bit};
      }))
    return;
  TileBuilder b(bound);
  Value first = b.binary<arith::MulIOp>(
      b.binary<arith::DivUIOp>(bound.getLhs(), length), length);
  load.getMaskMutable().assign(
      b.compare(bound.getPredicate(), first, bound.getRhs()));
}

Expr planner::assumeWholeGroups(tt::FuncOp kernel, ArrayRef<Value> bounds) {
  Expr guard = 1;
  if (!findFirstDot(kernel))
    return guard;
  kernel.walk([&](arith::DivSIOp division) {
    if (isTile(division) && picksScales(division))
      guard = guard && assumeWholeGroup(kernel, division);
  });
  if (bounds.empty())
    return guard;
  AddressAnalysis analysis(kernel);
  kernel.walk([&](tt::LoadOp load) {
    if (llvm::is_contained(bounds, load.getMask()))
      widenBound(load, analysis);
  });
  return guard;
}
