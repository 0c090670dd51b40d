//===- HoistReleases.cpp - One release for a spin loop --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_HOISTRELEASESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The one op of `loop` that has an effect, if it comes first in each attempt.
static Operation *findOnlyEffect(scf::WhileOp loop) {
  auto effects = llvm::filter_to_vector(
      llvm::make_pointer_range(*loop.getBeforeBody()),
      [](Operation *op) { return !isMemoryEffectFree(op); });
  return effects.size() == 1 &&
                 llvm::all_of(llvm::make_pointer_range(*loop.getAfterBody()),
                              isMemoryEffectFree)
             ? effects.front()
             : nullptr;
}

template <typename AtomicOp>
static void hoistRelease(AtomicOp atomic, scf::WhileOp loop) {
  using enum tt::Ordering;
  Type type = atomic.getType();
  Value mask = atomic.getAccessMask();
  if (!llvm::is_contained({Release, AcqRel}, atomic.getSem()) ||
      !(type.isInteger(32) || type.isInteger(64)) ||
      !loop.isDefinedOutsideOfLoop(atomic.getPtr()) ||
      (mask && !loop.isDefinedOutsideOfLoop(mask)))
    return;
  TileBuilder b(loop);
  b.setLoc(atomic.getLoc());
  tt::AtomicRMWOp::create(b, type, tt::AtomicKind::Add, atomic.getPtr(),
                          b.constant(type, 0), mask, Release,
                          atomic.getScope());
  atomic.setSem(atomic.getSem() == AcqRel ? Acquire : Relaxed);
}

namespace {
struct HoistReleases : tile::impl::HoistReleasesPassBase<HoistReleases> {
  void runOnOperation() override {
    getOperation().walk([](scf::WhileOp loop) {
      if (Operation *effect = findOnlyEffect(loop))
        llvm::TypeSwitch<Operation *>(effect)
            .Case<tt::AtomicRMWOp, tt::AtomicCASOp>(
                [&](auto atomic) { hoistRelease(atomic, loop); });
    });
  }
};
} // namespace
