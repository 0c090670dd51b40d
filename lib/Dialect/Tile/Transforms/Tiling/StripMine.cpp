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
// A scan along the axis scans each chunk, and combines it with the last element
// of the chunk before. For a reverse scan the loop runs backward.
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
  /// The direction of its scans along the axis, if it has any.
  std::optional<bool> isReversed;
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
  /// The types of what `op` hands on from one chunk to the next.
  SmallVector<Type> getCarriedTypes(Operation *op) const;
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
  if (axis.isScannedBy(op) &&
      phase.isReversed == !cast<tt::ScanOp>(op).getReverse())
    return true;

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
    if (axis.isScannedBy(&op))
      phases.back().isReversed = cast<tt::ScanOp>(op).getReverse();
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

/// Combines `earlier` with `chunk` element by element, except in the first
/// iteration, which has nothing earlier.
static ValueRange accumulate(TileBuilder &b, Region &combiner,
                             ValueRange earlier, ValueRange chunk,
                             Value iteration) {
  auto keep = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(nested, loc, chunk);
  };
  auto combine = [&](OpBuilder &nested, Location loc) {
    SmallVector<Value> operands(earlier);
    llvm::append_range(operands, chunk);
    auto map = tt::MapElementwiseOp::create(nested, loc, chunk.getTypes(),
                                            operands, /*pack=*/1);
    IRMapping mapping;
    combiner.cloneInto(&map.getBody(), mapping);
    Operation *end = map.getBody().front().getTerminator();
    IRRewriter(end).replaceOpWithNewOp<tt::MapElementwiseReturnOp>(
        end, end->getOperands());
    scf::YieldOp::create(nested, loc, map.getResults());
  };
  return scf::IfOp::create(b, b.compare(arith::CmpIPredicate::eq, iteration, 0),
                           keep, combine)
      .getResults();
}

/// The type of `tile` without `dimension`: a scalar if it has no other.
static Type dropDimension(Type tile, unsigned dimension) {
  RankedTensorType rest =
      RankedTensorType::Builder(cast<RankedTensorType>(tile))
          .dropDim(dimension);
  return rest.getRank() ? rest : rest.getElementType();
}

/// The elements of `tiles` at `coordinate` along `dimension`. A reduction finds
/// them, as no op slices a tile.
static ValueRange takeSlices(TileBuilder &b, ValueRange tiles,
                             unsigned dimension, int64_t coordinate) {
  ArrayRef<int64_t> shape = tt::getShape(tiles.front().getType());
  SmallVector<Value> operands{b.compare(
      arith::CmpIPredicate::eq, b.coordinates(shape, dimension), coordinate)};
  llvm::append_range(operands, tiles);
  auto types = llvm::map_to_vector(operands, [&](Value tile) {
    return dropDimension(tile.getType(), dimension);
  });
  auto reduce = tt::ReduceOp::create(b, types, operands, dimension);

  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&reduce.getCombiner());
  for (Value tile : llvm::concat<Value>(operands, operands))
    body->addArgument(getElementTypeOrSelf(tile), b.getLoc());
  ValueRange left = body->getArguments().take_front(operands.size()),
             right = body->getArguments().take_back(operands.size());
  SmallVector<Value> chosen;
  for (auto [x, y] : llvm::zip_equal(left, right))
    chosen.push_back(arith::SelectOp::create(b, left.front(), x, y));
  tt::ReduceReturnOp::create(b, chosen);
  return reduce.getResults().drop_front();
}

/// Scans the chunk that `mapping` has for the operands of `scan`, going on from
/// `carries`. Returns the carries for the next chunk.
static ValueRange continueScan(TileBuilder &b, tt::ScanOp scan,
                               ValueRange carries, Value iteration,
                               IRMapping &mapping) {
  unsigned dimension = scan.getAxis();
  ArrayRef<int64_t> shape = tt::getShape(scan->getResult(0).getType());
  auto earlier = llvm::map_to_vector(carries, [&](Value carry) {
    if (isTile(carry))
      carry = tt::ExpandDimsOp::create(b, carry, dimension);
    return b.stretch(carry, shape);
  });
  ValueRange own = b.clone(*scan, mapping)->getResults();
  ValueRange whole = accumulate(b, scan.getCombiner(), earlier, own, iteration);
  mapping.map(scan.getResults(), whole);
  return takeSlices(b, whole, dimension,
                    scan.getReverse() ? 0 : shape[dimension] - 1);
}

SmallVector<Type> StripMiner::getCarriedTypes(Operation *op) const {
  if (axis.isReducedBy(op))
    return llvm::to_vector(op->getOperandTypes());
  if (!axis.isScannedBy(op))
    return {};
  return llvm::map_to_vector(op->getResultTypes(), [&](Type tile) {
    return dropDimension(tile, cast<tt::ScanOp>(op).getAxis());
  });
}

void StripMiner::buildLoop(const Phase &phase, int64_t chunks) {
  addRemark(phase.ops.front(), "starts a loop over " + Twine(chunks) +
                                   " pieces: the tile is too large for "
                                   "registers");
  TileBuilder outside(phase.end);
  outside.setLoc(phase.ops.front()->getLoc());
  SmallVector<Value> initial, next;
  for (Operation *op : phase.ops)
    for (Type type : getCarriedTypes(op))
      initial.push_back(ub::PoisonOp::create(outside, type));
  Type i32 = outside.getI32Type();
  Value zero = outside.constant(i32, 0), end = outside.constant(i32, chunks);
  auto loop =
      scf::ForOp::create(outside, zero, end, outside.constant(i32, 1), initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});

  TileBuilder b(OpBuilder::atBlockEnd(loop.getBody()), loop.getLoc());
  Value iteration = loop.getInductionVar(), counter = iteration;
  if (phase.isReversed.value_or(false))
    counter = b.binary<arith::SubIOp>(b.constant(i32, chunks - 1), iteration);
  IRMapping mapping;
  for (Operation *op : phase.ops) {
    b.setLoc(op->getLoc());
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return getChunk(b, operand, counter, mapping);
    });
    size_t first = next.size(), count = getCarriedTypes(op).size();
    ValueRange carried = loop.getRegionIterArgs().slice(first, count);
    if (axis.isReducedBy(op)) {
      llvm::append_range(next,
                         accumulate(b, cast<tt::ReduceOp>(op).getCombiner(),
                                    carried, operands, iteration));
      op->setOperands(loop.getResults().slice(first, count));
      op->moveAfter(loop);
      continue;
    }
    if (axis.isScannedBy(op))
      llvm::append_range(next, continueScan(b, cast<tt::ScanOp>(op), carried,
                                            iteration, mapping));
    else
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
    std::optional<Axis> axis = done.contains(range)
                                   ? std::nullopt
                                   : Axis::find(range, /*allowScans=*/true);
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

    isolateLines(kernel);
    IRRewriter rewriter(kernel);
    SmallVector<Value> huge = findTilesOver(*plan.stripAbove, kernel);
    if (!huge.empty() &&
        succeeded(stripMineBestAxis(kernel, huge, *plan.stripTo)))
      (void)runRegionDCE(rewriter, kernel.getBody());
  }
};
} // namespace
