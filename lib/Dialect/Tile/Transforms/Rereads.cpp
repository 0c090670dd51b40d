//===- Rereads.cpp - Rows that several loops read -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rereads.h"

#include "SharedTiles.h"
#include "Sweeps.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Analysis/Tiles.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

scf::ForOp tile::getLoop(tt::LoadOp load) {
  return dyn_cast<scf::ForOp>(load->getParentOp());
}

/// Whether `a` and `b` are the same function of their loops' counters.
static bool areAlike(Value a, scf::ForOp aLoop, Value b, scf::ForOp bLoop,
                     DenseSet<std::pair<Value, Value>> &known) {
  if (a == b || known.contains({a, b}) ||
      (a == aLoop.getInductionVar() && b == bLoop.getInductionVar()))
    return true;
  Operation *x = a ? a.getDefiningOp() : nullptr,
            *y = b ? b.getDefiningOp() : nullptr;
  if (!x || !y || !isPure(x) || x->getNumResults() != 1 || x->getNumRegions() ||
      x->getName() != y->getName() || a.getType() != b.getType() ||
      x->getAttrDictionary() != y->getAttrDictionary() ||
      !llvm::equal(x->getOperands(), y->getOperands(), [&](Value u, Value v) {
        return areAlike(u, aLoop, v, bLoop, known);
      }))
    return false;
  known.insert({a, b});
  return true;
}

/// Whether `later` reads what `first` did, and nothing can have changed that.
static bool readsAgain(tt::LoadOp first, tt::LoadOp later,
                       const DependenceAnalysis &dependences) {
  scf::ForOp from = getLoop(first), to = getLoop(later);
  DenseSet<std::pair<Value, Value>> known;
  if (from == to || from->getBlock() != to->getBlock() ||
      from.getLowerBound() != to.getLowerBound() ||
      from.getUpperBound() != to.getUpperBound() ||
      !areAlike(first.getPtr(), from, later.getPtr(), to, known) ||
      !areAlike(first.getMask(), from, later.getMask(), to, known))
    return false;

  // Both will read before the first loop. Only `first` makes an access then,
  // so only it must wait for assertions.
  return dependences.findPredecessors(first, from.getOperation()).empty() &&
         llvm::all_of(dependences.findPredecessors(later, {from, to}),
                      [](const Dependence &dependence) {
                        return isa<tt::AssertOp>(dependence.earlier);
                      });
}

/// Whether `load` reads one line of neighbours in each iteration of a loop that
/// steps by its length.
static bool walksRow(tt::LoadOp load, const AddressAnalysis &analysis) {
  scf::ForOp loop = getLoop(load);
  ArrayRef<int64_t> shape = tt::getShape(load.getType());
  if (!loop || shape.empty() || load.getIsVolatile())
    return false;
  Access access(load.getPtr(), analysis);
  int64_t length = access.tileBits + 1;
  return length > 1 && shape.back() == length &&
         stepsBy(loop, length, analysis) &&
         llvm::sum_of(access.getRun()) == access.tileBits &&
         !access.address.irregular;
}

SmallVector<Rereads> tile::findRereads(tt::FuncOp kernel,
                                       const AddressAnalysis &analysis) {
  DependenceAnalysis dependences(kernel, analysis);
  SmallVector<Rereads> groups;
  kernel.walk([&](tt::LoadOp load) {
    if (!walksRow(load, analysis))
      return;
    auto *group = llvm::find_if(groups, [&](const Rereads &loads) {
      return readsAgain(loads.front(), load, dependences);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(load);
  });
  llvm::erase_if(groups, [](const Rereads &loads) { return loads.size() < 2; });
  return groups;
}

BlockArgument tile::getLengthArgument(tt::LoadOp load) {
  Value bound = getLoop(load).getUpperBound();
  if (auto extension = bound.getDefiningOp<arith::ExtSIOp>())
    bound = extension.getIn();
  auto argument = dyn_cast<BlockArgument>(bound);
  return argument && isa<tt::FuncOp>(argument.getOwner()->getParentOp()) &&
                 bound.getType().getIntOrFloatBitWidth() >= 32
             ? argument
             : nullptr;
}

Expr tile::getParameter(BlockArgument argument) {
  auto kernel = cast<tt::FuncOp>(argument.getOwner()->getParentOp());
  auto text = kernel.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                  tt::kParamAttrName);
  if (!text)
    return Expr::arg(argument.getArgNumber());
  // Dividing by zero makes a guard false.
  return llvm::expectedToOptional(Expr::parse(text))
      .value_or(Expr::grid(0) / 0);
}

bool tile::reducesEachTile(tt::LoadOp load) {
  return !getLoop(load).getOps<tt::ReduceOp>().empty();
}

/// For reductions, and for aligning rows.
static constexpr int64_t spareBytes = 1024;
/// Small buffers outlive their use, so some lie beside the scratch.
static constexpr int64_t lingeringBytes = 4096;

int64_t tile::getStagingBudget(const Chip &chip) {
  // The rest of the kernel needs room too.
  return std::min<int64_t>(getSharedAllowance(chip, 2),
                           chip.maxSharedBytesPerBlock / 2) -
         spareBytes;
}

int64_t tile::getScratchBeside(const Chip &chip, int64_t keptBytes) {
  int64_t room = chip.maxSharedBytesPerBlock - keptBytes - spareBytes;
  return llvm::bit_floor<uint64_t>(std::max(room - lingeringBytes, room / 2));
}

/// Whether `op` may need more shared memory than a change of layout does.
static bool mayNeedRoom(Operation *op) {
  return isa<tt::DotOp, tt::GatherOp, tt::HistogramOp>(op) ||
         llvm::any_of(op->getResultTypes(), [](Type type) {
           return llvm::count_if(tt::getShape(type),
                                 [](int64_t size) { return size > 1; }) > 1;
         });
}

std::optional<LoneBudget> tile::getLoneBudget(tt::FuncOp kernel,
                                              const Chip &chip,
                                              ArrayRef<Rereads> rows) {
  // A lone block leaves memory idle between rows, which only long ones excuse.
  constexpr int64_t leastRoom = 128 * 1024;
  constexpr int64_t leastScratch = 1024, usualScratch = 8192;

  // A kernel that only maps and reduces its rows seldom changes a layout.
  auto isPlain = [&](Operation *op) {
    if (isa<tt::ReduceOp>(op))
      return op->getNumResults() == 1;
    Value pointers = getAccessedPointers(op);
    if (!pointers || countElements(pointers) == 1)
      return !isa<tt::ScanOp>(op);
    return rows.size() == 1 &&
           pointers.getType() == getAccessedPointers(rows[0][0]).getType() &&
           (isa<tt::StoreOp>(op) || llvm::is_contained(rows[0], op));
  };
  bool allPlain = true;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    allPlain &= isPlain(op);
    return success(!mayNeedRoom(op));
  });
  int64_t room = getSharedAllowance(chip, 1);
  if (room < leastRoom || search.wasInterrupted())
    return std::nullopt;
  room -= spareBytes +
          (allPlain ? 2 * leastScratch : usualScratch + lingeringBytes);

  // Threads that meet for each tile have too few loads in flight for the end.
  bool mustFit = llvm::any_of(rows, [](const Rereads &loads) {
    return llvm::any_of(loads, reducesEachTile);
  });
  return LoneBudget{room, mustFit ? room : room * 5 / 2};
}
