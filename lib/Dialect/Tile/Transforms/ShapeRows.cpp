//===- ShapeRows.cpp - Aligns and widens rows -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Misalignment.h"
#include "Residency.h"
#include "RowEnds.h"
#include "SplitInterior.h"
#include "Sweeps.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SHAPEROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Decides what to do with one axis, and does it.
class RowShaper {
public:
  RowShaper(tt::FuncOp kernel, const Chip &chip, Axis axis,
            const AddressAnalysis &analysis,
            const DependenceAnalysis &dependences);

  /// Returns whether the kernel changed.
  bool run();

private:
  const Access *chooseLeader() const;
  Value buildShift(const Access *leader) const;
  bool skewsOthers(const Access *leader) const;
  bool peel(const Access *leader);
  bool rotate(const Access *leader);
  bool retileAll(ArrayRef<scf::ForOp> sweeps, const Access *leader);

  tt::FuncOp kernel;
  const Chip &chip;
  Axis axis;
  const AddressAnalysis &analysis;
  const DependenceAnalysis &dependences;
  /// The loads and stores of neighbouring elements along the axis.
  SmallVector<std::pair<Operation *, Access>, 0> streams;
  /// The elements in the widest access of the narrowest stream.
  int64_t vectorLength = 1;
};

} // namespace

RowShaper::RowShaper(tt::FuncOp kernel, const Chip &chip, Axis found,
                     const AddressAnalysis &analysis,
                     const DependenceAnalysis &dependences)
    : kernel(kernel), chip(chip), axis(std::move(found)), analysis(analysis),
      dependences(dependences) {
  for (Operation *op : axis.getOps()) {
    if (!isa<tt::LoadOp, tt::StoreOp, CopyAsyncOp>(op))
      continue;
    Value pointers = getAccessedPointers(op);
    Access access(pointers, analysis);
    SmallVector<IndexBits> run = access.getRun(),
                           along = eachBit(axis.getBits(pointers));
    if (ArrayRef(run).take_front(along.size()) != ArrayRef(along) ||
        (access.address.irregular & axis.getBits(pointers)))
      continue;
    vectorLength = std::max<int64_t>(vectorLength,
                                     chip.maxAccessBytes / access.elementBytes);
    streams.emplace_back(op, std::move(access));
  }
}

/// A guess: whether only arguments and counters move the address.
static bool isSameInAllPrograms(const Access &access) {
  return llvm::all_of(
      access.address.base.getTerms(), [](const Polynomial::Term &term) {
        return llvm::all_of(term.factors, [](const Symbol *symbol) {
          return isa<BlockArgument>(symbol->origin) || symbol->alignment >= 32;
        });
      });
}

/// The stream to align the axis for: one whose misalignment most of the traffic
/// shares. Null if most is aligned already.
const Access *RowShaper::chooseLeader() const {
  // A shorter row would be mostly edge.
  if (axis.getSize() < vectorLength * chip.subgroupSize)
    return nullptr;

  struct Party {
    Polynomial misalignment;
    const Access *leader = nullptr;
    uint64_t votes = 0;
  };
  SmallVector<Party, 2> parties{{0}};
  for (const auto &[op, access] : streams) {
    std::optional<Polynomial> misalignment =
        getMisalignment(access, vectorLength, chip);
    if (!misalignment)
      continue;
    auto *party = llvm::find_if(parties, [&](const Party &p) {
      return p.misalignment == *misalignment;
    });
    if (party == parties.end())
      party = &parties.emplace_back(*misalignment, &access);
    // A cache softens narrow loads, most of all those that every program makes.
    bool isStore = isa<tt::StoreOp>(op);
    uint64_t weight = isStore ? 8 : isSameInAllPrograms(access) ? 1 : 4;
    party->votes += weight * access.elementBytes
                    << llvm::popcount(access.address.getVaryingBits());
    if (isStore && party->leader)
      party->leader = &access;
  }
  return llvm::max_element(
             parties,
             [](const Party &a, const Party &b) { return a.votes < b.votes; })
      ->leader;
}

/// How many elements `leader` starts past the start of a cache line.
Value RowShaper::buildShift(const Access *leader) const {
  // An access takes time for each line that it touches.
  constexpr int64_t lineBytes = 128;
  if (!leader)
    return buildMisalignment(0, vectorLength, kernel);
  auto root = dyn_cast_if_present<BlockArgument>(leader->address.root);
  int64_t length =
      std::max(root ? lineBytes / leader->elementBytes : 0, vectorLength);
  Value shift = buildMisalignment(
      getMisalignment(*leader, length, chip).value_or(0), length, kernel);
  if (length == vectorLength)
    return shift;

  // The argument is only promised to suit the widest access.
  TileBuilder b(shift.getDefiningOp());
  b.setInsertionPointAfterValue(shift);
  Value address =
      b.resize(tt::PtrToIntOp::create(b, b.getI64Type(), root), b.getI32Type());
  Value vectors = b.binary<arith::ShRUIOp>(
      address, llvm::Log2_64(vectorLength * leader->elementBytes));
  shift = b.binary<arith::AddIOp>(
      b.binary<arith::MulIOp>(vectors, vectorLength), shift);
  return b.binary<arith::AndIOp>(shift, length - 1);
}

/// How many tiles of floats on `axis` outlive the `reduction`.
static unsigned countSurvivors(const Axis &axis, Operation *reduction) {
  DominanceInfo dominance;
  auto survives = [&](Value tile) {
    return axis.contains(tile) && isa<FloatType>(getElementTypeOrSelf(tile)) &&
           dominance.properlyDominates(tile, reduction) &&
           llvm::any_of(tile.getUsers(), [&](Operation *user) {
             return dominance.properlyDominates(reduction, user);
           });
  };
  return llvm::count_if(axis.getOps(), [&](Operation *op) {
    return !isa<arith::ConstantOp, tt::SplatOp>(op) &&
           llvm::any_of(op->getResults(), survives);
  });
}

/// A code generator starts all loads of words at once, and their registers
/// would leave a unit too few rows to keep memory busy. A kernel that holds
/// just one row can do with fewer: this gives its subgroups, and the blocks
/// that must then fit on a unit.
static std::optional<std::pair<unsigned, unsigned>>
chooseLeanBlock(tt::FuncOp kernel, const Axis &axis, const Chip &chip) {
  constexpr int64_t elementsPerThread = 32, registersPerThread = 80;
  Operation *lastReduction = nullptr;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    if (axis.isReducedBy(op))
      lastReduction = op;
    return success(llvm::all_of(op->getResults(), [&](Value result) {
      return countElements(result) ==
             (axis.contains(result) ? axis.getSize() : 1);
    }));
  });
  int64_t subgroups = axis.getSize() / (elementsPerThread * chip.subgroupSize);
  int64_t blocks = chip.registersPerCU * elementsPerThread /
                   (registersPerThread * axis.getSize());
  if (search.wasInterrupted() || getSubgroups(kernel) ||
      getRequiredBlocks(kernel) > 1 || subgroups < 2 || blocks < 2 ||
      countSurvivors(axis, lastReduction) > 1)
    return std::nullopt;
  return std::pair(subgroups, blocks);
}

/// Whether aligning the axis for `leader` leaves a stream that is loaded as
/// words and shifted.
bool RowShaper::skewsOthers(const Access *leader) const {
  std::optional<Polynomial> own = getMisalignment(*leader, vectorLength, chip);
  return llvm::any_of(
      llvm::make_second_range(streams), [&](const Access &other) {
        return other.elementBytes == 2 &&
               getMisalignment(other, vectorLength, chip) != own;
      });
}

/// The tests at a row's ends cost much only beside reductions of narrow
/// elements.
bool RowShaper::peel(const Access *leader) {
  SmallVector<arith::CmpIOp> tests = findRowEndTests(axis);
  if (tests.empty() || leader->elementBytes > 2 ||
      llvm::none_of(axis.getOps(),
                    [&](Operation *op) { return axis.isReducedBy(op); }))
    return false;
  auto lean =
      skewsOthers(leader) ? chooseLeanBlock(kernel, axis, chip) : std::nullopt;
  axis.fenceStores(dependences);
  if (failed(peelEnds(axis, tests, buildShift(leader), vectorLength)))
    return false;
  if (lean) {
    auto [subgroups, blocks] = *lean;
    setSubgroups(kernel, subgroups);
    simt::setMinBlocks(kernel, blocks);
  }
  return true;
}

bool RowShaper::rotate(const Access *leader) {
  // A seam does not pay if the rotation misaligns a stream that was aligned.
  if (llvm::any_of(llvm::make_second_range(streams), [&](const Access &access) {
        return !access.getVector(chip.maxAccessBytes).empty() &&
               getMisalignment(access, vectorLength, chip) == Polynomial(0);
      }))
    return false;
  axis.fenceStores(dependences);
  Value shift = buildShift(leader);

  // Bounds are easier to see through before the rotation.
  llvm::SetVector<Block *> loops;
  for (Operation *op : llvm::make_first_range(streams))
    if (isa<scf::ForOp>(op->getParentOp()))
      loops.insert(op->getBlock());
  tt::MakeRangeOp range = axis.getRanges().front();
  for (Block *body : loops)
    splitInterior(*body, analysis);
  if (std::optional<Axis> whole = Axis::find(range))
    (void)whole->rotate(shift);
  return true;
}

bool RowShaper::retileAll(ArrayRef<scf::ForOp> sweeps, const Access *leader) {
  int64_t width =
      std::max(axis.getSize(), vectorLength * getSubgroups(kernel).value_or(0) *
                                   chip.subgroupSize);
  if (!axis.isAlone() || !llvm::all_of(sweeps, [&](scf::ForOp sweep) {
        return canWiden(sweep, width / axis.getSize(), dependences);
      }))
    width = axis.getSize();
  if (!leader && width == axis.getSize())
    return false;

  Value shift = buildShift(leader);
  if (DominanceInfo().properlyDominates(shift, sweeps.front())) {
    auto endTests = llvm::map_to_vector(sweeps, [&](scf::ForOp sweep) {
      return findEndTests(sweep, axis, analysis);
    });
    axis.fenceStores(dependences, /*widens=*/width > axis.getSize());
    axis.resize(width);
    for (auto [sweep, tests] : llvm::zip_equal(sweeps, endTests))
      retile(sweep, axis, tests, shift, width);
  }
  return true;
}

bool RowShaper::run() {
  if (streams.empty())
    return false;
  const Access *leader = chooseLeader();
  SmallVector<scf::ForOp> sweeps = findSweeps(axis, analysis, dependences);
  if (!sweeps.empty())
    return retileAll(sweeps, leader);
  // A row's ends cost more than narrow reads of shared memory would.
  auto isShared = [](const Access &access) {
    return access.address.root && !isGlobal(access.address.root);
  };
  return leader && !llvm::all_of(llvm::make_second_range(streams), isShared) &&
         (peel(leader) || rotate(leader));
}

/// Gives `loop` its own copies of the index tiles that it takes from outside,
/// so that sharing them does not tie its axes to those of other loops.
static void isolateIndices(scf::ForOp loop,
                           const DenseMap<Value, bool> &isCopyable) {
  TileBuilder b(loop);
  IRMapping copies;
  auto isCopied = [&](OpResult tile) {
    return isCopyable.lookup(tile) && loop.isDefinedOutsideOfLoop(tile);
  };
  loop.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(b.recompute(operand.get(), isCopied, copies));
  });
}

static void isolateLoops(tt::FuncOp kernel) {
  DenseMap<Value, bool> isCopyable;
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && loop.getOps<scf::ForOp>().empty() &&
        llvm::none_of(loop.getOps(), [](Operation &inner) {
          return isa<tt::DotOp, tt::DotScaledOp>(inner);
        }))
      loops.push_back(loop);
    if (op->getNumResults() == 1 &&
        isa<TensorType>(op->getResultTypes().front()))
      isCopyable[op->getResult(0)] =
          isa<tt::BroadcastOp>(op) ||
          (isPure(op) && !op->getNumRegions() &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return !isa<TensorType>(operand.getType()) ||
                    isCopyable.lookup(operand);
           }));
  });
  for (scf::ForOp loop : loops)
    isolateIndices(loop, isCopyable);

  IRRewriter rewriter(kernel);
  (void)runRegionDCE(rewriter, kernel.getBody());
}

namespace {

struct ShapeRows : tile::impl::ShapeRowsPassBase<ShapeRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    isolateLoops(kernel);
    SmallVector<tt::MakeRangeOp> ranges;
    kernel.walk([&](tt::MakeRangeOp range) { ranges.push_back(range); });
    DenseSet<Operation *> done;
    std::optional<AddressAnalysis> analysis;
    std::optional<DependenceAnalysis> dependences;
    for (tt::MakeRangeOp range : ranges) {
      std::optional<Axis> axis =
          done.contains(range) ? std::nullopt : Axis::find(range);
      if (!axis)
        continue;
      done.insert_range(axis->getRanges());
      if (!analysis)
        dependences.emplace(kernel, analysis.emplace(kernel));
      if (RowShaper(kernel, *chip, std::move(*axis), *analysis, *dependences)
              .run())
        analysis.reset();
    }
  }
};

} // namespace
