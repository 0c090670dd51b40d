//===- StripMine.cpp - Huge tiles in loops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The ops along an axis are cut into phases, and each phase becomes a loop over
// chunks of the axis:
//
//   %x = load %p                  %s = spill_alloc 32
//   %m = reduce %x                for %k { %x = load %p[%k]; spill %x, %s[%k] }
//   store %q, %x - %m      ->     %m = reduce (what the loop combined)
//                                 for %k { store %q[%k], reload %s[%k] - %m }
//
// Every access still happens once, and in its order where that matters.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_STRIPMINEPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

struct Phase {
  llvm::SetVector<Operation *> ops;
  /// The loop goes before this op.
  Operation *end = nullptr;
};

class StripMiner {
public:
  StripMiner(tt::FuncOp kernel, Axis axis);

  /// Whether the axis keeps to straight-line code.
  bool canStripMine() const { return block; }
  void run(int64_t chunks);

private:
  bool mustFollow(Operation *op, const Phase &phase,
                  const DependenceAnalysis &dependences) const;
  SmallVector<Phase> findPhases(const DependenceAnalysis &dependences) const;
  void buildLoop(const Phase &phase, int64_t chunks);
  /// The chunk of `tile` that the loop being built is at.
  Value getChunk(TileBuilder &b, Value tile, Value counter,
                 IRMapping &mapping) const;

  tt::FuncOp kernel;
  AxisRewriter axis;
  Block *block = nullptr;
  /// Ops that compute from coordinates alone. Each loop does that again.
  DenseSet<Operation *> indexOps;
  DenseSet<Operation *> dataOps;
  DenseMap<Value, Value> slots;
};

} // namespace

StripMiner::StripMiner(tt::FuncOp kernel, Axis found)
    : kernel(kernel), axis(std::move(found)) {
  DenseSet<Operation *> along(llvm::from_range, axis.getOps());
  llvm::SmallPtrSet<Block *, 2> blocks;
  bool isCarried = false, isTransposed = false;
  kernel.walk([&](Operation *op) {
    auto isAlong = [&](Value value) { return axis.contains(value); };
    isCarried |= isControlFlow(op) && llvm::any_of(op->getOperands(), isAlong);
    if (!along.contains(op))
      return;
    bool isIndex = isPure(op) && !op->getNumRegions() &&
                   llvm::all_of(op->getOperands(), [&](Value operand) {
                     return !isAlong(operand) ||
                            indexOps.contains(operand.getDefiningOp());
                   });
    (isIndex ? indexOps : dataOps).insert(op);
    if (isIndex)
      return;
    blocks.insert(op->getBlock());
    // In place, one chunk would overwrite what another has yet to read.
    isTransposed |= isa<tt::TransOp>(op);
  });
  if (!isCarried && !isTransposed && blocks.size() == 1)
    block = *blocks.begin();
}

/// Whether `op` must wait until `phase` has been through all chunks.
bool StripMiner::mustFollow(Operation *op, const Phase &phase,
                            const DependenceAnalysis &dependences) const {
  auto usesResult = [&](Operation *user) -> WalkResult {
    return success(llvm::none_of(user->getOperands(), [&](Value operand) {
      return !axis.contains(operand) &&
             phase.ops.contains(operand.getDefiningOp());
    }));
  };
  if (op->walk(usesResult).wasInterrupted())
    return true;
  if (phase.ops.empty())
    return false;

  // An op off the axis stays before the loop, and one on it runs by chunks.
  for (Operation *later : dependences.getOps(op))
    for (const Dependence &dependence :
         dependences.findPredecessors(later, {phase.ops.front(), op}))
      if (phase.ops.contains(
              block->findAncestorOpInBlock(*dependence.earlier)) &&
          !axis.keepsPlace(dependence))
        return true;
  return false;
}

SmallVector<Phase>
StripMiner::findPhases(const DependenceAnalysis &dependences) const {
  SmallVector<Phase> phases(1);
  for (Operation &op : *block) {
    if (&op == block->getTerminator() ||
        mustFollow(&op, phases.back(), dependences)) {
      phases.back().end = &op;
      phases.emplace_back();
    }
    if (dataOps.contains(&op))
      phases.back().ops.insert(&op);
  }
  llvm::erase_if(phases, [](const Phase &phase) { return phase.ops.empty(); });
  return phases;
}

Value StripMiner::getChunk(TileBuilder &b, Value tile, Value counter,
                           IRMapping &mapping) const {
  if (!axis.contains(tile) || mapping.contains(tile))
    return mapping.lookupOrDefault(tile);
  Operation *op = tile.getDefiningOp();
  if (!indexOps.contains(op)) {
    mapping.map(tile,
                ReloadOp::create(b, tile.getType(), slots.at(tile), counter));
    return mapping.lookup(tile);
  }
  for (Value operand : op->getOperands())
    getChunk(b, operand, counter, mapping);
  b.clone(*op, mapping);
  if (isa<tt::MakeRangeOp>(op))
    mapping.map(tile, b.binary<arith::AddIOp>(
                          mapping.lookup(tile),
                          b.binary<arith::MulIOp>(counter, axis.getSize())));
  return mapping.lookup(tile);
}

/// The chunks so far, combined element by element as `reduce` would.
static ValueRange accumulate(TileBuilder &b, tt::ReduceOp reduce,
                             ValueRange earlier, ValueRange chunk,
                             Value counter) {
  auto keep = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(nested, loc, chunk);
  };
  auto combine = [&](OpBuilder &nested, Location loc) {
    SmallVector<Value> operands(earlier);
    llvm::append_range(operands, chunk);
    auto map = tt::MapElementwiseOp::create(nested, loc, chunk.getTypes(),
                                            operands, /*pack=*/1);
    IRMapping mapping;
    reduce.getCombiner().cloneInto(&map.getBody(), mapping);
    Operation *end = map.getBody().front().getTerminator();
    IRRewriter(end).replaceOpWithNewOp<tt::MapElementwiseReturnOp>(
        end, end->getOperands());
    scf::YieldOp::create(nested, loc, map.getResults());
  };
  return scf::IfOp::create(b, b.compare(arith::CmpIPredicate::eq, counter, 0),
                           keep, combine)
      .getResults();
}

void StripMiner::buildLoop(const Phase &phase, int64_t chunks) {
  addRemark(phase.ops.front(), "starts a loop over " + Twine(chunks) +
                                   " pieces: the tile is too large for "
                                   "registers");
  TileBuilder outside(phase.end);
  outside.setLoc(phase.ops.front()->getLoc());
  SmallVector<Value> initial, next;
  for (Operation *op : phase.ops)
    if (axis.isReducedBy(op))
      for (Type type : op->getOperandTypes())
        initial.push_back(ub::PoisonOp::create(outside, type));
  Type i32 = outside.getI32Type();
  Value zero = outside.constant(i32, 0), end = outside.constant(i32, chunks);
  auto loop =
      scf::ForOp::create(outside, zero, end, outside.constant(i32, 1), initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  Value counter = loop.getInductionVar();

  TileBuilder b(OpBuilder::atBlockEnd(loop.getBody()), loop.getLoc());
  IRMapping mapping;
  for (Operation *op : phase.ops) {
    b.setLoc(op->getLoc());
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return getChunk(b, operand, counter, mapping);
    });
    if (axis.isReducedBy(op)) {
      size_t first = next.size(), count = operands.size();
      llvm::append_range(
          next, accumulate(b, cast<tt::ReduceOp>(op),
                           loop.getRegionIterArgs().slice(first, count),
                           operands, counter));
      op->setOperands(loop.getResults().slice(first, count));
      op->moveAfter(loop);
      continue;
    }
    b.clone(*op, mapping);
    for (Value result : op->getResults()) {
      if (llvm::all_of(result.getUsers(), [&](Operation *user) {
            return phase.ops.contains(user);
          }))
        continue;
      TileBuilder entry(&kernel.front().front());
      slots[result] = SpillAllocOp::create(entry, result.getType(), chunks);
      SpillOp::create(b, mapping.lookup(result), slots[result], counter);
    }
  }
  scf::YieldOp::create(b, next);
}

void StripMiner::run(int64_t chunks) {
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  SmallVector<Phase> phases = findPhases(dependences);
  // A reduction that ends one phase moves, so the loops go before marks that
  // stay.
  for (Phase &phase : phases) {
    TileBuilder b(phase.end);
    // A spill hides that later stores depend on an earlier loop's loads.
    if (&phase != phases.begin())
      LoadFenceOp::create(b);
    phase.end = b.constant(b.getI32Type(), 0).getDefiningOp();
  }
  axis.fenceStores(dependences);
  axis.resize(axis.getSize() / chunks);
  SmallVector<Operation *> replaced;
  for (const Phase &phase : phases) {
    llvm::copy_if(phase.ops, std::back_inserter(replaced),
                  [&](Operation *op) { return !axis.isReducedBy(op); });
    buildLoop(phase, chunks);
  }
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
}

static SmallVector<Value> findTilesOver(int64_t elements, tt::FuncOp kernel) {
  SmallVector<Value> tiles;
  kernel.walk([&](Operation *op) {
    llvm::copy_if(op->getResults(), std::back_inserter(tiles),
                  [&](Value tile) { return countElements(tile) > elements; });
  });
  return tiles;
}

/// Gives `user` its own copy of the lines of indices that it takes. Otherwise
/// one range serves both axes of a square tile.
static void isolateLines(Operation *user) {
  TileBuilder b(user);
  IRMapping copies;
  auto isCopied = [](OpResult tile) {
    Operation *op = tile.getOwner();
    return isPure(op) && !op->getNumRegions() &&
           tt::getShape(tile.getType()).size() == 1;
  };
  for (OpOperand &operand : user->getOpOperands())
    if (getElementTypeOrSelf(operand.get()).isInteger() ||
        operand.get() == getAccessedPointers(user))
      operand.set(b.recompute(operand.get(), isCopied, copies));
}

/// Strip-mines an axis that all the `huge` tiles have, so that the largest
/// shrinks to `elements` if it can.
static LogicalResult stripMineBestAxis(tt::FuncOp kernel, ArrayRef<Value> huge,
                                       int64_t elements) {
  int64_t largest =
      *llvm::max_element(llvm::map_to_vector(huge, countElements));
  // Of the axes that shrink the tiles most, the outermost keeps rows whole.
  std::optional<StripMiner> best;
  std::pair<int64_t, IndexBits> bestRating;
  DenseSet<Operation *> done;
  kernel.walk([&](tt::MakeRangeOp range) {
    std::optional<Axis> axis =
        done.contains(range) ? std::nullopt : Axis::find(range);
    if (!axis)
      return;
    done.insert_range(axis->getRanges());
    if (!llvm::all_of(huge, [&](Value tile) { return axis->contains(tile); }))
      return;
    std::pair rating(std::min(axis->getSize() / 2, largest / elements),
                     axis->getBits(huge.front()));
    if (StripMiner miner(kernel, *axis);
        miner.canStripMine() && rating.first > 1 && rating > bestRating) {
      best.emplace(std::move(miner));
      bestRating = rating;
    }
  });
  if (best)
    best->run(bestRating.first);
  return success(best.has_value());
}

namespace {
struct StripMine : tile::impl::StripMinePassBase<StripMine> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    Plan plan = getPlan(kernel);
    if (!plan.stripAbove || !plan.stripTo)
      return markAllAnalysesPreserved();

    IRRewriter rewriter(kernel);
    kernel.walk([](Operation *op) {
      if (isa<tt::ExpandDimsOp>(op) || getAccessedPointers(op))
        isolateLines(op);
    });
    (void)runRegionDCE(rewriter, kernel.getBody());
    SmallVector<Value> huge = findTilesOver(*plan.stripAbove, kernel);
    if (!huge.empty() &&
        succeeded(stripMineBestAxis(kernel, huge, *plan.stripTo)))
      (void)runRegionDCE(rewriter, kernel.getBody());
  }
};
} // namespace
