//===- Cluster.cpp - One program in a cluster of blocks -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/Cluster.h"
#include "Iterations.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/Transforms/BarrierPlacement.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Coarsen.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Split.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using llvm::createStringError;

static bool isDealt(Operation *access, const Axis *axis) {
  return axis && axis->contains(getAccessedPointers(access));
}

namespace {
/// Finds the accesses whose order goes from one block to another.
class ClusterOrder : public simt::BarrierPolicy {
public:
  /// `axis` is null if none is dealt.
  ClusterOrder(const DependenceAnalysis &dependences, const Axis *axis)
      : dependences(dependences), axis(axis) {}

  bool isAccess(Operation *op) const override {
    return isa<tt::AccessOpInterface>(op);
  }
  bool onlyReads(Operation *op) const override { return !writesThrough(op); }

protected:
  bool crossesBlocks(Operation *earlier, Operation *later,
                     Operation *loop) const {
    auto isByFirstBlock = [&](Operation *op) {
      return writesThrough(op) && !isDealt(op, axis);
    };
    if (isByFirstBlock(earlier) && isByFirstBlock(later) && !isFence(later))
      return false;
    std::optional<Dependence> pair = dependences.find(earlier, later, loop);
    return pair && !(axis && axis->keepsPlace(*pair));
  }

private:
  const DependenceAnalysis &dependences;
  const Axis *axis;
};

/// What follows a write needs a barrier.
struct AfterWrites : ClusterOrder {
  using ClusterOrder::ClusterOrder;

  bool conflicts(Operation *earlier, Operation *later,
                 Operation *loop) const override {
    return !onlyReads(earlier) && crossesBlocks(earlier, later, loop);
  }
};

/// What follows a load needs only a fence, and an all-gather is one.
struct AfterLoads : ClusterOrder {
  AfterLoads(const DependenceAnalysis &dependences, const Axis *axis,
             ArrayRef<Operation *> exchanges)
      : ClusterOrder(dependences, axis), exchanges(exchanges) {}

  bool synchronizes(Operation *op) const override {
    return llvm::is_contained(exchanges, op);
  }
  bool conflicts(Operation *earlier, Operation *later,
                 Operation *loop) const override {
    return onlyReads(earlier) && crossesBlocks(earlier, later, loop);
  }

  ArrayRef<Operation *> exchanges;
};
} // namespace

template <typename Op>
static void replaceBarriers(tt::FuncOp kernel,
                            const DenseSet<Operation *> &kept) {
  kernel.walk([&](gpu::BarrierOp barrier) {
    if (kept.contains(barrier))
      return;
    TileBuilder b(barrier);
    Op::create(b);
    barrier.erase();
  });
}

/// Keeps the program's order of accesses. Each of `exchanges` is to be followed
/// by an all-gather.
static void orderBlocks(tt::FuncOp kernel, const Axis *axis,
                        ArrayRef<Operation *> exchanges) {
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  simt::placeBarriers(kernel.getBody(), AfterWrites(dependences, axis));
  DenseSet<Operation *> barriers;
  kernel.walk([&](gpu::BarrierOp barrier) { barriers.insert(barrier); });
  simt::placeBarriers(kernel.getBody(),
                      AfterLoads(dependences, axis, exchanges));
  replaceBarriers<ClusterFenceOp>(kernel, barriers);
  replaceBarriers<simt::ClusterBarrierOp>(kernel, {});
}

static llvm::Error checkClusterable(tt::FuncOp kernel, const Axis *axis) {
  if (llvm::Error error = ProgramGrid::check(kernel))
    return error;
  StringRef obstacle;
  kernel.walk([&](Operation *op) {
    if (isa<tt::AtomicRMWOp>(op) && !op->use_empty() && !isDealt(op, axis))
      obstacle = "every block would need the result of one atomic";
    if (isa<tt::AssertOp>(op) && axis && axis->contains(op->getOperand(0)))
      obstacle = "one block's assertion may guard another's access";
    if (getAccessedPointers(op) && op->getParentOfType<tt::ReduceOp>())
      obstacle = "a reduction accesses memory";
  });
  return obstacle.empty() ? llvm::Error::success()
                          : createStringError(obstacle);
}

/// Makes a cluster of each program, in which the first block alone writes what
/// is not along `axis`.
static Share formCluster(tt::FuncOp kernel, const Axis *axis, int64_t blocks,
                         ArrayRef<Operation *> exchanges) {
  orderBlocks(kernel, axis, exchanges);
  Share share = shareProgram(kernel, blocks);
  kernel.walk([&](tt::AccessOpInterface access) {
    if (!writesThrough(access) || isDealt(access, axis))
      return;
    TileBuilder b(access);
    Value isFirst = b.compare(arith::CmpIPredicate::eq, share.rank, 0);
    restrictAccess(
        b, access,
        b.stretch(isFirst, tt::getShape(access.getPointers().getType())));
  });
  setInPlan(kernel, &Plan::cluster, blocks);
  return share;
}

/// Replaces the `parts` that `source` gives by their reduction over the
/// cluster, and returns that. It has no combiner yet.
static tt::ReduceOp exchange(Operation *source, ValueRange parts,
                             int64_t blocks) {
  // Every copy that a pass makes of the op must use the same bytes.
  TileBuilder b(&source->getParentOfType<tt::FuncOp>().front().front());
  b.setLoc(source->getLoc());
  SmallVector<Value> buffers;
  SmallVector<Type> stacks;
  for (Value part : parts) {
    Type element = getElementTypeOrSelf(part);
    buffers.push_back(allocateShared(b, element, countElements(part)));
    SmallVector<int64_t> shape{blocks};
    llvm::append_range(shape, tt::getShape(part.getType()));
    stacks.push_back(RankedTensorType::get(shape, element));
  }
  b.setInsertionPointAfter(source);
  auto gather = AllGatherOp::create(b, stacks, parts, buffers);
  auto whole = tt::ReduceOp::create(b, parts.getTypes(), gather.getStacks(),
                                    /*axis=*/0);
  for (auto [part, result] : llvm::zip_equal(parts, whole.getResults()))
    Value(part).replaceAllUsesExcept(result, gather);
  return whole;
}

/// Other blocks read a buffer until the next barrier. One must come before the
/// buffer is written again, and before its block ends.
static void guardBuffers(tt::FuncOp kernel) {
  auto addFenceAfter = [](Operation *op) {
    TileBuilder b(op->getNextNode());
    ClusterFenceOp::create(b);
  };
  Operation *last = nullptr;
  kernel.walk([&](AllGatherOp gather) {
    last = kernel.front().findAncestorOpInBlock(*gather);
    if (gather->getParentOfType<LoopLikeOpInterface>() &&
        llvm::hasSingleElement(gather->getBlock()->getOps<AllGatherOp>()))
      addFenceAfter(gather);
  });
  if (last)
    addFenceAfter(last);
}

/// Makes a loop that stepped by a whole tile step by a block's share of it, so
/// that it still walks a row: the block's own.
static void countOwnPositions(scf::ForOp loop, int64_t step, int64_t blocks) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  TileBuilder b(loop);
  Value end = loop.getUpperBound(), counter = loop.getInductionVar();
  if (llvm::is_contained(kernel.getArguments(), end) &&
      end.getType().isInteger(32)) {
    Expr length = Expr::max(getParameter(cast<BlockArgument>(end)), 0);
    end = buildLaunchValue(b, kernel, Expr::ceilDiv(length, blocks));
  } else {
    Value last = b.binary<arith::SubIOp>(b.binary<arith::MaxSIOp>(end, 0), 1);
    end = b.binary<arith::AddIOp>(
        b.binary<arith::ShRSIOp>(last, llvm::Log2_64(blocks)), 1);
  }
  loop.setUpperBound(end);
  loop.setStep(b.constant(counter.getType(), step / blocks));
  b.setInsertionPointToStart(loop.getBody());
  Value position = b.binary<arith::MulIOp>(counter, blocks);
  counter.replaceAllUsesExcept(position, position.getDefiningOp());
}

llvm::Expected<Expr> tile::clusterAxis(tt::FuncOp kernel, Axis axis,
                                       int64_t blocks) {
  if (llvm::Error error = checkClusterable(kernel, &axis))
    return error;
  auto reductions = llvm::filter_to_vector(
      axis.getOps(), [&](Operation *op) { return axis.isReducedBy(op); });
  for (Operation *reduction : reductions)
    for (Value part : reduction->getResults())
      if (!getElementTypeOrSelf(part).isIntOrFloat())
        return createStringError("it reduces pointers");

  AddressAnalysis analysis(kernel);
  int64_t size = axis.getSize();
  SmallVector<scf::ForOp> walks;
  kernel.walk([&](scf::ForOp loop) {
    if (stepsBy(loop, size, analysis) && isZeroInteger(loop.getLowerBound()))
      walks.push_back(loop);
  });

  Share share = formCluster(kernel, &axis, blocks, reductions);
  dealAxis(std::move(axis), share);
  for (scf::ForOp loop : walks)
    countOwnPositions(loop, size, blocks);
  for (Operation *reduction : reductions) {
    IRMapping mapping;
    reduction->getRegion(0).cloneInto(
        &exchange(reduction, reduction->getResults(), blocks).getCombiner(),
        mapping);
  }
  guardBuffers(kernel);
  eraseDeadOps(kernel);
  return share.fits;
}

static void addSumAsCombiner(tt::ReduceOp reduction) {
  TileBuilder b(reduction);
  Type element = getElementTypeOrSelf(reduction->getResult(0));
  Block *body = b.createBlock(&reduction.getCombiner(), {}, {element, element},
                              {b.getLoc(), b.getLoc()});
  Value lhs = body->getArgument(0), rhs = body->getArgument(1);
  tt::ReduceReturnOp::create(b, element.isFloat()
                                    ? b.binary<arith::AddFOp>(lhs, rhs)
                                    : b.binary<arith::AddIOp>(lhs, rhs));
}

llvm::Expected<Expr> tile::clusterDots(scf::ForOp loop, int64_t blocks,
                                       int64_t fewestTrips) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  if (llvm::Error error = checkClusterable(kernel, /*axis=*/nullptr))
    return error;
  std::optional<std::pair<Expr, Expr>> counted = countTrips(loop);
  if (!counted)
    return createStringError("programs may differ in their loop's length");
  auto [trips, condition] = *counted;
  SmallVector<tt::DotOp> dots = findAccumulatingDots(loop);
  Share share = formCluster(kernel, /*axis=*/nullptr, blocks, {loop});

  // The blocks take the iterations in turn.
  Type counter = loop.getStep().getType();
  TileBuilder b(loop);
  Value rank = b.resize(share.rank, counter);
  Value end = b.resize(buildLaunchValue(b, kernel, trips), counter);
  Value isFirst = b.compare(arith::CmpIPredicate::eq, rank, 0);
  TileBuilder inside(&loop.getBody()->front());
  Value number = createPlaceholder(inside);
  closeInductions(inside, loop, number);
  inside.setInsertionPointToStart(loop.getBody());
  number.replaceAllUsesWith(
      inside.resize(loop.getInductionVar(), number.getType()));
  loop.setLowerBound(rank);
  loop.setUpperBound(end);
  loop.setStep(b.constant(counter, blocks));

  for (tt::DotOp dot : dots) {
    auto carried = cast<BlockArgument>(dot.getC());
    OpOperand *initial = loop.getTiedLoopInit(carried);
    initial->set(b.createOrFold<arith::SelectOp>(
        isFirst, initial->get(), b.constant(carried.getType(), 0)));
    addSumAsCombiner(exchange(loop, loop.getTiedLoopResult(carried), blocks));
  }
  guardBuffers(kernel);
  eraseDeadOps(kernel);
  if (fewestTrips)
    condition = trips >= fewestTrips && condition;
  return condition && share.fits && trips <= INT32_MAX - blocks;
}
