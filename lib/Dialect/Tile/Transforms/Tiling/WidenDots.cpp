//===- WidenDots.cpp - Several iterations of a matmul as one --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"
#include "Group.h"
#include "Iterations.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `operand` is zero in an iteration whose loads are masked off.
static bool isLoadedIn(scf::ForOp loop, Value operand) {
  while (onlyRenumbers(operand.getDefiningOp()))
    operand = operand.getDefiningOp()->getOperand(0);
  auto load = operand.getDefiningOp<tt::LoadOp>();
  return load && load->getParentOp() == loop && isPlainOperand(load);
}

SmallVector<tt::DotOp> tile::findAccumulatingDots(scf::ForOp loop) {
  SmallVector<tt::DotOp> dots;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    if (isInduction(loop, carried))
      continue;
    tt::DotOp dot = getAccumulatingDot(loop, carried);
    if (!dot || !isLoadedIn(loop, dot.getA()) || !isLoadedIn(loop, dot.getB()))
      return {};
    dots.push_back(dot);
  }
  for (Operation &op : loop.getOps()) {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (op.getNumRegions() ||
        (load ? load.getIsVolatile() : !isMemoryEffectFree(&op)))
      return {};
  }
  return dots;
}

llvm::Expected<Expr> tile::widenDots(scf::ForOp loop, int64_t factor) {
  std::optional<std::pair<Expr, Expr>> counted = countTrips(loop);
  if (!counted)
    return llvm::createStringError("programs may differ in its length");
  auto [trips, condition] = *counted;
  auto dots = llvm::to_vector_of<Operation *>(findAccumulatingDots(loop));
  auto kernel = loop->getParentOfType<tt::FuncOp>();

  TileBuilder b(&loop.getBody()->front());
  Value number = createPlaceholder(b);
  closeInductions(b, loop, number);
  Variance variance(number, loop, dots);
  if (!llvm::all_of(dots, [&](Operation *dot) {
        return variance.varies(dot->getOperand(0)) &&
               variance.varies(dot->getOperand(1));
      }))
    return llvm::createStringError("an operand is the same in each iteration");

  b.setInsertionPoint(loop);
  Type counter = loop.getStep().getType();
  Value end = buildLaunchValue(b, kernel, trips);
  loop.setLowerBound(b.constant(counter, 0));
  loop.setUpperBound(b.resize(
      buildLaunchValue(b, kernel, Expr::ceilDiv(trips, factor)), counter));
  loop.setStep(b.constant(counter, 1));
  b.setInsertionPointToStart(loop.getBody());
  Value first = b.binary<arith::MulIOp>(
      b.resize(loop.getInductionVar(), b.getI32Type()), factor);

  llvm::Expected<Expr> fits =
      merge({number, loop, first, end, factor}, trips, dots);
  if (!fits)
    return fits.takeError();
  eraseDeadOps(kernel);
  return condition && *fits;
}
