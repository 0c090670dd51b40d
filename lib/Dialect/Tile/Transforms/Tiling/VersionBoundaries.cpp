//===- VersionBoundaries.cpp - Masks only at the edges --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Versioning.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/SetVector.h"

namespace kiln::tile {
#define GEN_PASS_DEF_VERSIONBOUNDARIESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
struct VersionBoundaries
    : tile::impl::VersionBoundariesPassBase<VersionBoundaries> {
  void runOnOperation() override {
    llvm::SetVector<Block *> blocks;
    getOperation().walk([&](tt::AccessOpInterface access) {
      if (!takeFromPlan(access, &OpPlan::version))
        return;
      // A loop that leaves its mask as it is goes into both copies.
      Block *block = getAccessMask(access).getParentBlock();
      blocks.insert(block == &getOperation().front() ? block
                                                     : access->getBlock());
    });
    if (blocks.empty())
      return markAllAnalysesPreserved();
    AddressAnalysis analysis(getOperation());
    for (Block *block : blocks)
      versionBoundary(*block, analysis);
  }
};
} // namespace
