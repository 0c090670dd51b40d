//===- WidenDots.cpp - Several iterations of a matmul as one --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "Group.h"
#include "Iterations.h"
#include "kiln/Analysis/Axes/Placement.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Softmax.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `operand` is zero in an iteration whose loads are masked off.
static bool isLoadedIn(scf::ForOp loop, Value operand) {
  tt::LoadOp load = getOperandLoad(operand);
  return load && load->getParentOp() == loop && isPlainOperand(load);
}

static SmallVector<BlockArgument> getAccumulators(scf::ForOp loop) {
  return llvm::filter_to_vector<6>(
      loop.getRegionIterArgs(),
      [&](BlockArgument carried) { return !isInduction(loop, carried); });
}

/// Makes `loop` run so many `groups` of iterations, and merges each. `end` is
/// the number of the first iteration that is missing, if any may be.
static llvm::Expected<Expr> mergeIterations(scf::ForOp loop, int64_t factor,
                                            Value groups, Value end,
                                            const Expr &trips,
                                            ArrayRef<Operation *> sums) {
  TileBuilder b(&loop.getBody()->front());
  Value number = createPlaceholder(b);
  closeInductions(b, loop, number);
  Variance variance(number, loop, sums);
  for (Operation *sum : sums)
    for (auto [use, place] : Placement::getSummed(sum))
      if (!variance.varies(use->get()))
        return llvm::createStringError(
            "an operand is the same in each iteration");

  b.setInsertionPoint(loop);
  Type counter = loop.getStep().getType();
  loop.setLowerBound(b.constant(counter, 0));
  loop.setUpperBound(b.resize(groups, counter));
  loop.setStep(b.constant(counter, 1));
  b.setInsertionPointToStart(loop.getBody());
  Value first = b.binary<arith::MulIOp>(
      b.resize(loop.getInductionVar(), b.getI32Type()), factor);
  llvm::Expected<Expr> fits =
      merge({number, loop, first, end, factor}, trips, sums);
  if (fits)
    eraseDeadOps(loop);
  return fits;
}

//===----------------------------------------------------------------------===//
// Matmuls
//===----------------------------------------------------------------------===//

SmallVector<tt::DotOp> tile::findAccumulatingDots(scf::ForOp loop) {
  SmallVector<tt::DotOp> dots;
  for (BlockArgument carried : getAccumulators(loop)) {
    tt::DotOp dot = getAccumulatingDot(loop, carried);
    if (!dot || !isLoadedIn(loop, dot.getA()) || !isLoadedIn(loop, dot.getB()))
      return {};
    dots.push_back(dot);
  }
  return onlyLoads(loop) ? dots : SmallVector<tt::DotOp>();
}

llvm::Expected<Expr> tile::widenDots(scf::ForOp loop, int64_t factor) {
  std::optional<std::pair<Expr, Expr>> counted = countTrips(loop);
  if (!counted)
    return llvm::createStringError("programs may differ in its length");
  auto [trips, condition] = *counted;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  TileBuilder b(loop);
  Value end = buildLaunchValue(b, kernel, trips);
  llvm::Expected<Expr> fits = mergeIterations(
      loop, factor, buildLaunchValue(b, kernel, Expr::ceilDiv(trips, factor)),
      end, trips, llvm::to_vector_of<Operation *>(findAccumulatingDots(loop)));
  if (!fits)
    return fits.takeError();
  return condition && *fits;
}

//===----------------------------------------------------------------------===//
// Chains of dots
//===----------------------------------------------------------------------===//

SmallVector<tt::DotOp> tile::findChainEnds(scf::ForOp loop) {
  SmallVector<tt::DotOp> dots;
  if (!llvm::hasNItemsOrMore(loop.getOps<tt::DotOp>(), 2) || !onlyLoads(loop))
    return dots;
  if (auto accumulation = Accumulation::find(loop, getAccumulators(loop)))
    for (Operation *sum : accumulation->sums)
      if (auto dot = dyn_cast<tt::DotOp>(sum);
          dot && !findSourceDots(dot.getA()).empty())
        dots.push_back(dot);
  return dots;
}

/// The reduction that gives a running maximum its `candidate`. If other ops
/// come between, a new one of a single column, which the iterations will fill.
static Operation *findOrAddMaximum(OpOperand &candidate) {
  Operation *maximum = candidate.getOwner();
  if (auto reduce = candidate.get().getDefiningOp<tt::ReduceOp>();
      reduce && reduce->hasOneUse() &&
      getCombiningKind(reduce.getCombiner()) == getCombiningKind(maximum))
    return reduce;
  TileBuilder b(maximum);
  Value column = tt::ExpandDimsOp::create(b, candidate.get(), 1);
  auto reduce = tt::ReduceOp::create(b, candidate.get().getType(), column, 1);
  Type element = getElementTypeOrSelf(column);
  Block *body = b.createBlock(&reduce.getCombiner(), {}, {element, element},
                              {b.getLoc(), b.getLoc()});
  tt::ReduceReturnOp::create(
      b, arith::getReductionOp(*getCombiningKind(maximum), b, b.getLoc(),
                               body->getArgument(0), body->getArgument(1)));
  candidate.set(reduce->getResult(0));
  return reduce;
}

llvm::Expected<Expr> tile::widenChains(scf::ForOp loop, int64_t factor) {
  std::optional<Expr> isWhole = requireWholeGroups(loop, factor);
  if (!isWhole)
    return llvm::createStringError("its last group of iterations may be short");
  Accumulation accumulation = *Accumulation::find(loop, getAccumulators(loop));
  if (accumulation.candidate)
    accumulation.sums.push_back(findOrAddMaximum(*accumulation.candidate));
  TileBuilder b(loop);
  int64_t step = *getConstantIntValue(loop.getStep()), stride = step * factor;
  Value end = loop.getUpperBound();
  // Only an argument may end the loop within its last step.
  if (isa<BlockArgument>(end))
    end =
        b.binary<arith::AndIOp>(b.binary<arith::AddIOp>(end, step - 1), -step);
  Value groups = b.binary<arith::SubIOp>(
      b.binary<arith::DivSIOp>(end, stride),
      b.binary<arith::DivSIOp>(loop.getLowerBound(), stride));
  // The merger's guard against indices that overflow is not needed: an aligned
  // group wraps around as a whole.
  llvm::Expected<Expr> fits = mergeIterations(
      loop, factor, groups, /*end=*/nullptr, /*trips=*/0, accumulation.sums);
  if (!fits)
    return fits.takeError();
  return *isWhole;
}
