//===- Multicast.cpp - Tiles that a cluster's blocks load once ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Schedule.h"
#include "Variants.h"
#include "kiln/Analysis/Axes/ProgramIds.h"
#include "kiln/Analysis/Axes/Variance.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using llvm::createStringError;

/// Finds the ops that compute the slower coordinates of `id`, which an aligned
/// run of `length` programs has in `common`. Returns the launches in which it
/// does.
static Expr findSlowCoordinates(const IdPart &id, int64_t length,
                                SmallVectorImpl<Operation *> &common) {
  Expr isWhole = Expr::eq(id.extent % length, 0);
  if (id.digits.empty() || id.band % length != 0)
    return isWhole;
  for (Value slow : id.digits[1].values)
    common.push_back(slow.getDefiningOp());
  return isWhole && id.condition &&
         findSlowCoordinates(id.digits[0], length, common);
}

/// Whether all instances come to `load` equally often, and for the same tiles.
/// A producer computes both from scalars, which `variance` follows.
static bool isCommon(AsyncLoadOp load, const Variance &variance) {
  for (Operation *op = load; op; op = op->getParentOp())
    if (variance.diverges(op))
      return false;
  return !variance.varies(load.getOperation());
}

/// Marks the loads of `kernel` that a cluster of `blocks` can share. Returns
/// the launches for which it can.
static llvm::Expected<Expr> shareLoads(tt::FuncOp kernel, unsigned blocks) {
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  if (blocks > chip.maxClusterBlocks)
    return createStringError(chip.name + " has no clusters of " +
                             Twine(blocks) + " blocks");
  if (plan.window)
    return createStringError(
        "its programs start in the order of their lengths");
  if (plan.accumulatorStages)
    return createStringError("the tensor core releases the stages itself");

  setInPlan(kernel, &Plan::multicast, blocks);
  TileBuilder b(&kernel.front().front());
  Value id = isolateId(b, kernel, tt::Axis::X);
  TMAAnalysis tma(kernel);
  SmallVector<Operation *> common;
  Expr guard = findSlowCoordinates(
      IdPart::find(id, simt::getBlocks(kernel, 0), tma.getAddresses()), blocks,
      common);
  Variance variance(id, kernel, common);
  auto canShare = [&](AsyncLoadOp load) {
    return getOpPlan(load).transfer == Transfer::TMA &&
           isCommon(load, variance) &&
           llvm::cantFail(tma.findLoad(load)).mostParts >= blocks;
  };

  // The pipelines stay those that shared memory was planned for.
  bool sharesAny = false;
  for (const TMAAnalysis::Pipeline &pipeline : tma.groupLoads(
           llvm::filter_to_vector(getAsyncLoads(kernel), isForProducer))) {
    if (!llvm::all_of(pipeline.loads, canShare))
      continue;
    sharesAny = true;
    for (AsyncLoadOp load : pipeline.loads)
      setInPlan(load, &OpPlan::multicast, true);
  }
  if (!sharesAny || guard.getConstant() == 0)
    return createStringError("no " + Twine(blocks) +
                             " neighbours along x load the same boxes");
  return guard;
}

void planner::planMulticast(tt::FuncOp kernel, SymbolTable &symbols) {
  Plan plan = getPlan(kernel);
  if (!plan.multicast)
    return;
  setInPlan(kernel, &Plan::multicast, std::nullopt);
  if (plan.multicast == 1U || !plan.producerWarps)
    return;
  tt::FuncOp variant = kernel.clone();
  insertVariant(variant, kernel, "_multicast", /*guard=*/1, symbols);
  llvm::Expected<Expr> guard = shareLoads(variant, *plan.multicast);
  if (guard)
    return simt::narrowGuard(variant, *guard);
  addRemark(findFirstDot(kernel),
            "does not multicast its operands: " + toString(guard.takeError()));
  symbols.erase(variant);
}
