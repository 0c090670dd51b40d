//===- StageLoads.cpp - Loads by way of shared memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_STAGELOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// A shared tile whose rows run as those of `access` do in global memory.
static SharedType getSharedType(RankedTensorType tile, const Access &access) {
  ArrayRef<int64_t> shape = tile.getShape();
  IndexBits inner = 0, outer = 0;
  for (IndexBits bit : access.getOrder())
    for (unsigned axis = 0; axis < shape.size(); ++axis)
      if (IndexBits along = axisBits(shape, axis);
          (along & bit) && along != inner && !outer)
        (inner ? outer : inner) = along;
  Layout layout =
      makeSwizzled(access.tileBits, inner, outer, access.elementBytes);
  return SharedType::get(tile.getContext(), tile, layout[Level::Offset]);
}

static void stage(tt::LoadOp load, const Access &access) {
  TileBuilder b(load);
  // A scalar goes as a tile of one.
  bool isScalar = !isTile(load);
  auto tile = isScalar ? RankedTensorType::get(1, load.getType())
                       : cast<RankedTensorType>(load.getType());
  Value mask = load.getMask();
  Value shared = AllocOp::create(b, getSharedType(tile, access), /*stages=*/1);
  Value pointers = b.stretch(load.getPtr(), tile.getShape());
  AsyncLoadOp::create(b, pointers, shared,
                      mask ? b.stretch(mask, tile.getShape()) : mask);

  // The registers are needed only from the first use on.
  Operation *first = load->getBlock()->getTerminator();
  for (Operation *user : load->getUsers())
    if (user = load->getBlock()->findAncestorOpInBlock(*user);
        user->isBeforeInBlock(first))
      first = user;
  b.setInsertionPoint(first);
  Value result = ReadOp::create(b, tile, shared);
  if (isScalar)
    result = tt::UnsplatOp::create(b, load.getType(), result);
  if (!load.fillsWithZeros())
    result =
        arith::SelectOp::create(b, load.getMask(), result, load.getOther());
  load.replaceAllUsesWith(result);
  load.erase();
}

namespace {
struct StageLoads : tile::impl::StageLoadsPassBase<StageLoads> {
  void runOnOperation() override {
    SmallVector<tt::LoadOp> loads;
    getOperation().walk([&](tt::LoadOp load) {
      if (getOpPlan(load).transfer == Transfer::Async)
        loads.push_back(load);
    });
    if (loads.empty())
      return markAllAnalysesPreserved();
    // A load may give the next one its addresses.
    AddressAnalysis analysis(getOperation());
    for (tt::LoadOp load : llvm::reverse(loads))
      stage(load, Access(load.getPtr(), analysis));
  }
};
} // namespace
