//===- ExpandAllGathers.cpp - A cluster's exchanges -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_EXPANDALLGATHERSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The places of a part's elements in `buffer`, for a tile of `shape` whose
/// last axes are the part's.
static Value getPlaces(TileBuilder &b, Value buffer, Value part,
                       ArrayRef<int64_t> shape) {
  if (shape.empty())
    return buffer;
  SmallVector<int64_t> strides =
      computeSuffixProduct(tt::getShape(part.getType()));
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return b.addPointer(buffer, b.offsets(shape, strides));
}

static void expand(AllGatherOp gather) {
  TileBuilder b(gather);
  for (auto [part, buffer] :
       llvm::zip_equal(gather.getParts(), gather.getBuffers()))
    tt::StoreOp::create(
        b, getPlaces(b, buffer, part, tt::getShape(part.getType())), part,
        /*mask=*/Value());
  simt::ClusterBarrierOp::create(b);
  for (auto [part, buffer, stack] : llvm::zip_equal(
           gather.getParts(), gather.getBuffers(), gather.getStacks())) {
    ArrayRef<int64_t> shape = tt::getShape(stack.getType());
    auto pointer = tt::PointerType::get(getElementTypeOrSelf(part),
                                        tt::kClusterAddressSpace);
    Value theirs = MapSharedOp::create(b, RankedTensorType::get(shape, pointer),
                                       getPlaces(b, buffer, part, shape),
                                       b.coordinates(shape, 0));
    stack.replaceAllUsesWith(
        tt::LoadOp::create(b, theirs, /*mask=*/Value(), /*other=*/Value()));
  }
  gather.erase();
}

namespace {
struct ExpandAllGathers
    : tile::impl::ExpandAllGathersPassBase<ExpandAllGathers> {
  void runOnOperation() override {
    getOperation().walk(expand);
    getOperation().walk([](ClusterFenceOp fence) {
      TileBuilder b(fence);
      simt::ClusterBarrierOp::create(b);
      fence.erase();
    });
  }
};
} // namespace
