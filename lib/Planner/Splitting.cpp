//===- Splitting.cpp - A block for each row of a tile ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A row can be kept in shared memory, and shifted into alignment, only by a block
// that has no other.
//
//===----------------------------------------------------------------------===//

#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Split.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// Whether shared memory would help the rows that `kernel` reads again.
static bool rereadsLongRows(tt::FuncOp kernel) {
  AddressAnalysis analysis(kernel);
  return llvm::any_of(findRereads(kernel, analysis), [&](const Rereads &loads) {
    tt::LoadOp load = loads.front();
    int64_t elementBytes = getStorageBytes(getElementTypeOrSelf(load.getType()));
    return tt::getShape(load.getType()).back() >= tuning::splitting::rowElements &&
           getExtent(load, analysis).value_or(INT32_MAX) * elementBytes >
               tuning::promotion::shortestBytes;
  });
}

/// The axes of `kernel` that blocks can share, in order.
static SmallVector<Axis, 0> findFreeAxes(tt::FuncOp kernel, int64_t longest) {
  SmallVector<Axis, 0> axes;
  forEachAxis(kernel, [&](Axis axis) {
    if (axis.getSize() <= longest && isFree(kernel, axis))
      axes.push_back(std::move(axis));
  });
  return axes;
}

std::optional<Variant> planner::split(tt::FuncOp kernel,
                                      std::optional<unsigned> blocks) {
  bool hasRowLoops = llvm::hasNItemsOrMore(kernel.getOps<scf::ForOp>(), 2) &&
                     !findFirstDot(kernel) && !getPlan(kernel).warps;
  if ((blocks ? blocks == 1U : !hasRowLoops) ||
      llvm::errorToBool(ProgramGrid::check(kernel)))
    return std::nullopt;
  OwningOpRef<tt::FuncOp> copy = clone(kernel);
  SmallVector<Axis, 0> axes =
      findFreeAxes(*copy, blocks ? INT32_MAX : tuning::splitting::mostRows);
  if (axes.empty())
    return std::nullopt;
  int64_t count =
      std::min<int64_t>(blocks.value_or(INT32_MAX), axes.front().getSize());
  Expr guard = splitPrograms(*copy, std::move(axes.front()), count);
  if (!blocks && !rereadsLongRows(*copy))
    return std::nullopt;
  setInPlan(*copy, &Plan::split, count);
  return Variant{std::move(copy), guard};
}
