//===- CarriedLoads.cpp - Loads that a loop carries -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CarriedLoads.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace kiln;

static constexpr unsigned wordBits = 32;

/// The positions in `tile` of its elements, in the order of the vectors that
/// they were taken from. Empty unless those are whole words, and all used once.
static SmallVector<int64_t> findLoadOrder(Value tile) {
  if (auto branch = tile.getDefiningOp<scf::IfOp>())
    return findLoadOrder(
        branch.thenYield().getOperand(cast<OpResult>(tile).getResultNumber()));
  auto gather = tile.getDefiningOp<vector::FromElementsOp>();
  if (!gather)
    return {};
  llvm::MapVector<Operation *, SmallVector<int64_t>> places;
  for (auto [place, element] : llvm::enumerate(gather.getElements())) {
    auto split = element.getDefiningOp<vector::ToElementsOp>();
    if (!split || simt::getBitWidth(split.getSource().getType()) % wordBits)
      return {};
    SmallVector<int64_t> &ofSource = places[split];
    ofSource.resize(split.getNumResults(), -1);
    ofSource[cast<OpResult>(element).getResultNumber()] =
        static_cast<int64_t>(place);
  }
  SmallVector<int64_t> order;
  for (const auto &[split, ofSource] : places)
    order.append(ofSource);
  if (order.size() != gather.getElements().size() ||
      llvm::is_contained(order, -1))
    return {};
  return order;
}

namespace {
/// Converts between a tile and the words that hold its elements in `order`.
class WordPacker {
public:
  WordPacker(VectorType tile, ArrayRef<int64_t> order)
      : tileType(tile), order(order),
        wordsType(
            VectorType::get(simt::getBitWidth(tile) / wordBits,
                            IntegerType::get(tile.getContext(), wordBits))) {}

  /// Makes `use` take words. A branch that yields the tile then yields those.
  void pack(OpOperand &use) const {
    Value tile = use.get();
    if (auto branch = tile.getDefiningOp<scf::IfOp>();
        branch && tile.hasOneUse()) {
      for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
        pack(yield->getOpOperand(cast<OpResult>(tile).getResultNumber()));
      tile.setType(wordsType);
      return;
    }
    ImplicitLocOpBuilder b(tile.getLoc(), use.getOwner());
    use.set(vector::BitCastOp::create(b, wordsType, permute(b, tile, order)));
  }

  /// Makes `value` words, and gives its users the tile.
  void unpack(Value value) const {
    auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
    value.setType(wordsType);
    if (uses.empty())
      return;
    ImplicitLocOpBuilder b(value.getLoc(), value.getContext());
    b.setInsertionPointAfterValue(value);
    Value tile = permute(b, vector::BitCastOp::create(b, tileType, value),
                         invertPermutationVector(order));
    for (OpOperand *use : uses)
      use->set(tile);
  }

private:
  Value permute(ImplicitLocOpBuilder &b, Value tile,
                ArrayRef<int64_t> places) const {
    SmallVector<Value> elements(
        vector::ToElementsOp::create(b, tile).getElements());
    return vector::FromElementsOp::create(b, tileType,
                                          applyPermutation(elements, places));
  }

  VectorType tileType;
  ArrayRef<int64_t> order;
  VectorType wordsType;
};
} // namespace

void simt::carryLoadedWords(scf::ForOp loop) {
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    auto type = dyn_cast<VectorType>(carried.getType());
    if (!type || !type.getElementType().isIntOrFloat() ||
        !llvm::is_contained({8U, 16U}, type.getElementTypeBitWidth()))
      continue;
    OpOperand &yielded = *loop.getTiedLoopYieldedValue(carried);
    SmallVector<int64_t> order = findLoadOrder(yielded.get());
    if (llvm::is_sorted(order))
      continue;
    WordPacker packer(type, order);
    packer.pack(*loop.getTiedLoopInit(carried));
    packer.pack(yielded);
    packer.unpack(carried);
    packer.unpack(loop.getTiedLoopResult(carried));
  }
}
