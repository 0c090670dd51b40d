//===- Splitting.cpp - A block for each row of a tile ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A row can be kept in shared memory, and shifted into alignment, only by a
// block that has no other.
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
    int64_t elementBytes =
        getStorageBytes(getElementTypeOrSelf(load.getType()));
    return tt::getShape(load.getType()).back() >=
               tuning::splitting::rowElements &&
           getExtent(load, analysis).value_or(INT32_MAX) * elementBytes >
               tuning::promotion::shortestBytes;
  });
}

/// The first axis that blocks can share, and the launches in which they can.
static std::optional<std::pair<Axis, Expr>> findFreeAxis(tt::FuncOp kernel,
                                                         int64_t longest) {
  std::optional<std::pair<Axis, Expr>> found;
  forEachAxis(kernel, [&](Axis axis) {
    if (found || axis.getSize() > longest)
      return;
    if (std::optional<Expr> isFree = proveFree(kernel, axis))
      found.emplace(std::move(axis), *isFree);
  });
  return found;
}

std::optional<Variant> planner::split(tt::FuncOp kernel,
                                      std::optional<unsigned> blocks) {
  bool hasRowLoops = llvm::hasNItemsOrMore(kernel.getOps<scf::ForOp>(), 2) &&
                     !findFirstDot(kernel) && !getPlan(kernel).warps;
  if ((blocks ? blocks == 1U : !hasRowLoops) ||
      llvm::errorToBool(ProgramGrid::check(kernel)))
    return std::nullopt;
  OwningOpRef<tt::FuncOp> copy = clone(kernel);
  auto found =
      findFreeAxis(*copy, blocks ? INT32_MAX : tuning::splitting::mostRows);
  if (!found)
    return std::nullopt;
  auto &[axis, isFree] = *found;
  int64_t count = std::min<int64_t>(blocks.value_or(INT32_MAX), axis.getSize());
  Expr guard = isFree && splitPrograms(*copy, std::move(axis), count);
  if (!blocks && !rereadsLongRows(*copy))
    return std::nullopt;
  setInPlan(*copy, &Plan::split, count);
  return Variant{std::move(copy), guard};
}
