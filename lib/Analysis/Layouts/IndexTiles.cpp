//===- IndexTiles.cpp - Tiles that need no layout of their own ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexTiles.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The pointers and masks of the accesses that `write`, or of the others, and
/// what they are computed from.
static llvm::SetVector<Value> findAddressing(tt::FuncOp kernel, bool write) {
  llvm::SetVector<Value> values;
  kernel.walk([&](Operation *op) {
    if (isa<PrefetchOp>(op) && !write)
      values.insert_range(op->getOperands());
    if (Value pointers = getAccessedPointers(op);
        pointers && writesThrough(op) == write)
      for (Value operand : op->getOperands())
        if (operand == pointers || getElementTypeOrSelf(operand).isInteger(1))
          values.insert(operand);
  });
  for (size_t next = 0; next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp())
      values.insert_range(op->getOperands());
  return values;
}

static bool isRecomputable(Operation *op) {
  return isa<arith::ConstantOp, ub::PoisonOp, tt::SplatOp, tt::MakeRangeOp,
             tt::ExpandDimsOp, tt::ReshapeOp, tt::BroadcastOp, tt::TransOp,
             tt::JoinOp>(op) ||
         (isPointwise(op) && isPure(op));
}

llvm::DenseSet<Value> tile::findIndexTiles(tt::FuncOp kernel) {
  // A longer chain, such as a random number generator's, costs more than a
  // conversion. That of an address mostly folds into offsets.
  constexpr unsigned longestChain = 16;
  llvm::SetVector<Value> loading = findAddressing(kernel, /*write=*/false),
                         storing = findAddressing(kernel, /*write=*/true);
  bool hasMmas = findFirstDot(kernel);
  llvm::DenseSet<Value> found;
  llvm::DenseMap<Value, unsigned> chains;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isRecomputable(op) || op->getNumResults() != 1 ||
        !isTile(op->getResult(0)))
      return;
    Value tile = op->getResult(0);
    // Scattering a dot's rows takes only a conversion of their indices.
    if (isa<tt::BroadcastOp>(op) && storing.contains(tile) &&
        !loading.contains(tile) && hasMmas &&
        !op->getParentOfType<LoopLikeOpInterface>()) {
      found.insert(tile);
      return;
    }
    unsigned chain = 0;
    for (Value operand : llvm::make_filter_range(op->getOperands(), isTile)) {
      if (!found.contains(operand))
        return;
      chain = std::max(chain, chains.lookup(operand));
    }
    if (op->hasTrait<OpTrait::Elementwise>() && ++chain > longestChain &&
        !loading.contains(tile) && !storing.contains(tile))
      return;
    chains[tile] = chain;
    found.insert(tile);
  });
  return found;
}
