//===- Specialize.cpp - Variants under a launch guard ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MergePrograms.h"
#include "Misalignment.h"
#include "Rereads.h"
#include "Residency.h"
#include "Sweeps.h"
#include "Unwrap.h"
#include "Variants.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SPECIALIZEDESCRIPTORSPASS
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void forEachAccess(tt::FuncOp kernel,
                          function_ref<void(const Access &)> visit) {
  AddressAnalysis analysis(kernel);
  kernel.walk([&](Operation *op) {
    if (isa<tt::LoadOp, tt::StoreOp>(op) &&
        isa<TensorType>(op->getOperand(0).getType()))
      visit(Access(getAccessedPointers(op), analysis));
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

/// Promises that the arguments with runs of neighbouring elements are aligned
/// for the widest access. Returns the condition for that.
static Expr assumeAlignment(tt::FuncOp kernel, const Chip &chip) {
  llvm::SetVector<BlockArgument> streams;
  forEachAccess(kernel, [&](const Access &access) {
    if (auto root = dyn_cast_if_present<BlockArgument>(access.address.root);
        root && !access.getRun().empty())
      streams.insert(root);
  });

  Expr guard = 1;
  for (BlockArgument stream : streams)
    guard = guard && assumeMultiple(kernel, stream, chip.maxAccessBytes);
  return guard;
}

/// Promises a grid small enough that indices do not overflow, if that widens an
/// access. Returns the condition for that.
static Expr assumeSmallGrid(tt::FuncOp kernel, const Chip &chip) {
  // A variant for fewer programs than this would seldom matter.
  constexpr unsigned fewestBits = 8, allBits = 31;

  auto given = llvm::map_to_vector(llvm::seq(3U), [&](unsigned axis) {
    return getMaxPrograms(kernel, axis);
  });
  auto getBounds = [&](unsigned bits) {
    return llvm::map_to_vector(given, [&](int64_t most) {
      return std::min(int64_t{1} << bits, most);
    });
  };
  auto rate = [&](unsigned bits) {
    setMaxPrograms(kernel, getBounds(bits));
    unsigned score = 0;
    forEachAccess(kernel, [&](const Access &access) {
      SmallVector<IndexBits> vector = access.getVector(chip.maxAccessBytes);
      score +=
          2 * vector.size() + !(llvm::sum_of(vector) & access.address.seams);
    });
    return score;
  };

  unsigned best = rate(fewestBits), bits = allBits;
  if (rate(allBits) < best)
    bits =
        *llvm::partition_point(llvm::seq(fewestBits, allBits),
                               [&](unsigned b) { return rate(b + 1) >= best; });
  setMaxPrograms(kernel, getBounds(bits));
  Expr guard = 1;
  for (unsigned axis = 0; axis < 3 && bits < allBits; ++axis)
    guard = guard && Expr::grid(axis) <= int64_t{1} << bits;
  return guard;
}

/// Promises that the integer arguments which misalign streams are multiples of
/// enough elements to fill `bytes`. Returns the condition for that, unless no
/// access would gain more than it can by shifting its row.
static std::optional<Expr> assumeEvenStrides(tt::FuncOp kernel,
                                             const Chip &chip, unsigned bytes) {
  llvm::MapVector<BlockArgument, unsigned> multiples;
  std::optional<Polynomial> shared;
  bool needsMoreThanShift = false;
  auto countWide = [&] {
    unsigned count = 0;
    forEachAccess(kernel, [&](const Access &access) {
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
        for (const Symbol *factor : term.factors)
          if (term.getAlignment() < llvm::Log2_32(bytes) &&
              factor->origin.getType().isInteger() &&
              llvm::is_contained(kernel.getArguments(), factor->origin)) {
            unsigned &multiple = multiples[cast<BlockArgument>(factor->origin)];
            multiple = std::max(multiple, length);
          }
  });
  if (!needsMoreThanShift || multiples.empty())
    return std::nullopt;

  unsigned before = countWide();
  Expr guard = 1;
  for (auto [argument, multiple] : multiples)
    guard = guard && assumeMultiple(kernel, argument, multiple);
  return countWide() > before ? std::optional(guard) : std::nullopt;
}

/// Promises that the rows which `kernel` reads again fit in `bytes`. Returns
/// the condition for that, if it can be met.
static std::optional<Expr> assumeRowsFit(tt::FuncOp kernel, int64_t bytes) {
  BlockArgument length;
  int64_t bytesPerPosition = 0, step = 1;
  for (const Rereads &loads : findRereads(kernel, AddressAnalysis(kernel))) {
    tt::LoadOp load = loads.front();
    BlockArgument bound = getLengthArgument(load);
    if (!bound || (length && length != bound))
      continue;
    length = bound;
    bytesPerPosition += getStorageBytes(getElementTypeOrSelf(load.getType()));
    step = std::max(step, tt::getShape(load.getType()).back());
  }
  if (!length)
    return std::nullopt;

  int64_t longest = llvm::alignDown(bytes / bytesPerPosition, step);
  int64_t shortest = std::max(shortestStagedBytes / bytesPerPosition, step);
  if (longest <= shortest)
    return std::nullopt;
  setMaxValue(kernel, length.getArgNumber(), longest);
  Expr value = getParameter(length);
  return value > shortest && value <= longest;
}

/// Gives a kernel that walks down a few columns the largest block, if that
/// makes no load narrower. Returns the condition that each program has a unit.
static std::optional<Expr> assumeFewPrograms(tt::FuncOp kernel,
                                             const Chip &chip) {
  // Each thread combines all subgroups' parts of a reduction.
  constexpr int64_t elementsPerThread = 4, mostSubgroups = 32;
  unsigned subgroups = chip.maxBlockThreads / chip.subgroupSize;
  if (getSubgroups(kernel) || subgroups > mostSubgroups ||
      getRequiredBlocks(kernel) > 1)
    return std::nullopt;
  AddressAnalysis analysis(kernel);
  auto gains = [&](tt::LoadOp load) {
    if (!getLoop(load) ||
        countElements(load) < elementsPerThread * chip.maxBlockThreads)
      return false;
    Access access(load.getPtr(), analysis);
    return access.isContinuedByNextProgram() && onlyReads(*load->getBlock()) &&
           1 << access.getVector(chip.maxAccessBytes).size() <=
               elementsPerThread;
  };
  WalkResult search = kernel.walk(
      [&](tt::LoadOp load) -> WalkResult { return success(!gains(load)); });
  if (!search.wasInterrupted())
    return std::nullopt;
  setSubgroups(kernel, subgroups);
  return Expr::grid(0) <= Expr::units() && Expr::eq(Expr::grid(1), 1) &&
         Expr::eq(Expr::grid(2), 1);
}

/// The parameters that say how a descriptor pads, and whether it rounds.
static SmallVector<BlockArgument> getDescriptorOptions(tt::FuncOp kernel) {
  return llvm::filter_to_vector<6>(
      kernel.getArguments(), [](BlockArgument parameter) {
        return parameter.getType().isInteger(32) &&
               llvm::any_of(getParameter(parameter).getInputs(),
                            std::mem_fn(&Expr::Input::isDescriptorOption));
      });
}

/// Promises descriptors that pad with zeros and do not round. Returns the
/// condition for that.
static Expr assumeDefaultDescriptors(tt::FuncOp kernel) {
  TileBuilder b(&kernel.front().front());
  Expr guard = 1;
  for (BlockArgument option : getDescriptorOptions(kernel)) {
    if (option.use_empty())
      continue;
    option.replaceAllUsesWith(b.constant(option.getType(), 0));
    guard = guard && !getParameter(option);
  }
  return guard;
}

static void addVariants(tt::FuncOp kernel, const Chip &chip,
                        SymbolTable &symbols) {
  auto add = [&](OwningOpRef<tt::FuncOp> variant, const Expr &guard) {
    insertVariant(variant.release(), kernel, "_guarded", guard, symbols);
  };

  auto addForGrids = [&](tt::FuncOp variant, const Expr &guard) {
    for (auto assume : {mergePrograms, assumeFewPrograms}) {
      OwningOpRef<tt::FuncOp> copy = variant.clone();
      if (std::optional<Expr> holds = assume(*copy, chip))
        add(std::move(copy), guard && *holds);
    }
  };

  OwningOpRef<tt::FuncOp> wide = kernel.clone();
  Expr guard = unwrapIndices(*wide);
  guard = guard && assumeAlignment(*wide, chip);
  bool takesAllArguments = guard.getConstant().has_value();
  guard = guard && assumeSmallGrid(*wide, chip);
  auto refine = [&](function_ref<std::optional<Expr>(tt::FuncOp)> assume) {
    OwningOpRef<tt::FuncOp> variant = wide->clone();
    std::optional<Expr> holds = assume(*variant);
    if (!holds)
      return false;
    addForGrids(*variant, guard && *holds);
    add(std::move(variant), guard && *holds);
    return true;
  };
  bool keepsRows = false;
  SmallVector<int64_t> rowBytes{longRowBytes, getStagingBudget(chip)};
  if (std::optional<LoneBudget> lone = getLoneBudget(
          *wide, chip, findRereads(*wide, AddressAnalysis(*wide))))
    rowBytes.push_back(lone->longestRows);
  if (getRequiredBlocks(kernel) > 1)
    rowBytes.clear();
  for (int64_t bytes : rowBytes)
    keepsRows |= refine([&](tt::FuncOp f) { return assumeRowsFit(f, bytes); });
  if (!keepsRows) {
    // Accesses of less than a word are the slowest by far.
    for (unsigned bytes : {chip.maxAccessBytes, 4U})
      refine([&](tt::FuncOp f) { return assumeEvenStrides(f, chip, bytes); });
  }
  addForGrids(*wide, guard);
  if (guard.getConstant())
    return;
  // What is left for grids of millions of programs should compile quickly.
  constexpr int64_t rareGrid = 1 << 22;
  if (takesAllArguments && getMaxPrograms(*wide, 0) >= rareGrid)
    setRare(kernel);
  add(std::move(wide), guard);
}

namespace {

struct Specialize : tile::impl::SpecializePassBase<Specialize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    SymbolTable symbols(module);
    // A kernel that reads its descriptors' options gets only the rare launches.
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>()))
      if (llvm::all_of(getDescriptorOptions(kernel),
                       std::mem_fn(&Value::use_empty)))
        addVariants(kernel, *chip, symbols);
  }
};

struct SpecializeDescriptors
    : tile::impl::SpecializeDescriptorsPassBase<SpecializeDescriptors> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      SmallVector<BlockArgument> options = getDescriptorOptions(kernel);
      if (plainABI) {
        assumeDefaultDescriptors(kernel);
        for (BlockArgument option : options)
          (void)kernel.eraseArgument(option.getArgNumber());
      } else if (!llvm::all_of(options, std::mem_fn(&Value::use_empty))) {
        OwningOpRef<tt::FuncOp> variant = kernel.clone();
        Expr guard = assumeDefaultDescriptors(*variant);
        insertVariant(variant.release(), kernel, "_guarded", guard, symbols);
      }
    }
  }
};

} // namespace
