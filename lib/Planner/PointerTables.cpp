//===- PointerTables.cpp - Arrays whose addresses are loaded --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PointerTables.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Versioning.h"
#include "kiln/Support/Walk.h"

#include "mlir/IR/Dominance.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

static bool isAddress(Value integer) {
  return llvm::any_of(integer.getUsers(), llvm::IsaPred<tt::IntToPtrOp>);
}

/// The loads and stores of tiles whose addresses come from no argument.
static SmallVector<Operation *>
findTableAccesses(tt::FuncOp kernel, const AddressAnalysis &analysis) {
  SmallVector<Operation *> accesses;
  kernel.walk([&](Operation *op) {
    if (isa<tt::LoadOp, tt::StoreOp>(op) && isTile(op->getOperand(0)) &&
        !analysis.getForm(op->getOperand(0)).root)
      accesses.push_back(op);
  });
  return accesses;
}

/// Counts the accesses through tables that take whole vectors, and twice if no
/// mask cuts one.
static unsigned rateAccesses(tt::FuncOp kernel) {
  unsigned widest = simt::getChip(kernel)->maxAccessBytes, score = 0;
  AddressAnalysis analysis(kernel);
  for (Operation *op : findTableAccesses(kernel, analysis)) {
    Access access(op->getOperand(0), analysis);
    SmallVector<IndexBits> vector = access.getVector(widest);
    if (access.elementBytes << vector.size() == widest)
      score += 1 + !(getMaskedBits(op, analysis) & llvm::sum_of(vector));
  }
  return score;
}

/// The integers that are loaded last before `access`.
static SmallVector<Value> findLoadedIntegers(Operation *access) {
  SmallVector<Value> integers;
  DominanceInfo dominance;
  access->getParentOfType<tt::FuncOp>().walk([&](tt::LoadOp load) {
    if ((load.getType().isInteger(32) || load.getType().isInteger(64)) &&
        dominance.properlyDominates(load.getResult(), access))
      integers.push_back(load);
  });
  return llvm::to_vector(
      ArrayRef(integers).take_back(tuning::variants::mostTableEntries));
}

/// Those of the `guesses` that make some access of `kernel` wider.
static SmallVector<Multiple> keepUseful(tt::FuncOp kernel,
                                        SmallVector<Multiple> guesses) {
  auto rate = [&](ArrayRef<Multiple> multiples) {
    IRMapping copies;
    OwningOpRef<tt::FuncOp> probe = clone(kernel, copies);
    for (auto [integer, factor] : multiples) {
      Value copy = copies.lookup(integer);
      TileBuilder b(copy.getDefiningOp()->getNextNode());
      Value rounded = b.binary<arith::AndIOp>(copy, -factor);
      copy.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
    }
    return rateAccesses(*probe);
  };
  unsigned best = rate(guesses);
  for (size_t index = guesses.size(); index--;) {
    SmallVector<Multiple> fewer = guesses;
    fewer.erase(fewer.begin() + index);
    if (rate(fewer) >= best)
      guesses = fewer;
  }
  return guesses;
}

void planner::assumeAlignedTables(tt::FuncOp kernel) {
  if (!containsOp<tt::IntToPtrOp>(kernel))
    return;
  AddressAnalysis analysis(kernel);
  SmallVector<Operation *> accesses = findTableAccesses(kernel, analysis);
  if (accesses.empty())
    return;
  int64_t widest = simt::getChip(kernel)->maxAccessBytes, length = 2;
  for (Operation *op : accesses)
    length = std::max<int64_t>(
        length, widest / Access(op->getOperand(0), analysis).elementBytes);
  SmallVector<Multiple> multiples = keepUseful(
      kernel, llvm::map_to_vector(
                  findLoadedIntegers(accesses.front()), [&](Value integer) {
                    return Multiple{integer,
                                    isAddress(integer) ? widest : length};
                  }));
  if (multiples.empty())
    return;
  scf::IfOp branch = versionForMultiples(
      multiples.back().integer.getParentBlock()->findAncestorOpInBlock(
          *accesses.front()),
      multiples);
  // The registers of the slow copy's prefetches would make both copies spill.
  branch.getElseRegion().walk(
      [](scf::ForOp loop) { setInPlan(loop, &OpPlan::fallback, true); });
}
