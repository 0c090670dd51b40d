//===- Multicast.cpp - Tiles that a cluster's blocks load once ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Schedule.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Axes/ProgramIds.h"
#include "kiln/Analysis/Axes/Variance.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Support/Walk.h"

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

static llvm::Error checkPlan(tt::FuncOp kernel, unsigned blocks) {
  const Chip &chip = *simt::getChip(kernel);
  Plan plan = getPlan(kernel);
  if (!chip.hasMulticast)
    return createStringError(chip.name + " has no multicast");
  if (!plan.producerWarps)
    return createStringError("this variant is not warp-specialised");
  if (plan.window)
    return createStringError(
        "its programs start in the order of their lengths");
  // A block that waits for tensor memory would keep its cluster waiting, and
  // so perhaps the block that holds it.
  if (containsOp<MmaOp>(kernel, [](MmaOp mma) {
        return mma.getInstruction().usesTensorMemory;
      }))
    return createStringError("its blocks take turns at tensor memory");
  return checkClusterSize(chip, blocks);
}

/// Marks the loads of `kernel` that a cluster of `blocks` can share. Returns
/// the launches for which it can.
static llvm::Expected<Expr> shareLoads(tt::FuncOp kernel, unsigned blocks) {
  if (llvm::Error error = checkPlan(kernel, blocks))
    return error;
  Plan plan = getPlan(kernel);
  plan.multicast = blocks;
  plan.persistent &= blocks <= tuning::producers::largestPersistentCluster;
  setPlan(kernel, plan);
  TileBuilder b(&kernel.front().front());
  Value id = isolateId(b, kernel, tt::Axis::X);
  TMAAnalysis tma(kernel);
  SmallVector<Operation *> common;
  Expr guard = findSlowCoordinates(
      IdPart::find(id, simt::getBlocks(kernel, 0), tma.getAddresses()), blocks,
      common);
  Variance variance(id, kernel, common);
  auto isShared = [&](AsyncLoadOp load) {
    return getOpPlan(load).transfer == Transfer::TMA &&
           isCommon(load, variance);
  };
  auto canShare = [&](AsyncLoadOp load) {
    return isShared(load) &&
           llvm::cantFail(tma.findLoad(load)).mostParts >= blocks;
  };
  auto loads = llvm::filter_to_vector(getAsyncLoads(kernel), isForProducer);
  if (guard.getConstant() == 0 || llvm::none_of(loads, isShared))
    return createStringError("no " + Twine(blocks) +
                             " neighbours along x load the same boxes");
  if (llvm::none_of(loads, canShare))
    return createStringError("the common boxes have too few rows for " +
                             Twine(blocks) + " blocks");

  // The pipelines stay those that shared memory was planned for.
  bool sharesAny = false;
  for (const TMAAnalysis::Pipeline &pipeline : tma.groupLoads(loads)) {
    if (!llvm::all_of(pipeline.loads, canShare))
      continue;
    sharesAny = true;
    for (AsyncLoadOp load : pipeline.loads)
      setInPlan(load, &OpPlan::multicast, true);
  }
  if (!sharesAny)
    return createStringError(
        "the common boxes take turns in their stages with others");
  return guard;
}

void planner::planMulticast(tt::FuncOp kernel, SymbolTable &symbols) {
  std::optional<unsigned> blocks = getPlan(kernel).multicast;
  if (!blocks)
    return;
  setInPlan(kernel, &Plan::multicast, std::nullopt);
  Operation *dot = findFirstDot(kernel);
  if (blocks == 1U || !dot)
    return;
  tt::FuncOp variant = kernel.clone();
  insertVariant(variant, kernel, "_multicast", /*guard=*/1, symbols);
  llvm::Expected<Expr> guard = shareLoads(variant, *blocks);
  if (guard)
    return simt::narrowGuard(variant, *guard);
  addRemark(dot,
            "does not multicast its operands: " + toString(guard.takeError()));
  symbols.erase(variant);
}
