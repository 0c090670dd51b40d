//===- PreloadLoops.cpp - Many iterations' rows as one tile ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Group.h"
#include "Iterations.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PRELOADLOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// An array in shared memory, with the tiles of one load in some iterations.
struct Slots {
  Slots(TileBuilder &b, tt::LoadOp load, int64_t iterations,
        const AddressAnalysis &analysis);

  /// Where the tile of the iteration with `number` lies.
  Value get(TileBuilder &b, Value number) const;

  tt::LoadOp load;
  Value array;
  ArrayRef<int64_t> shape;
  SmallVector<int64_t> strides;
};
} // namespace

Slots::Slots(TileBuilder &b, tt::LoadOp load, int64_t iterations,
             const AddressAnalysis &analysis)
    : load(load), array(allocateShared(b, getElementTypeOrSelf(load.getType()),
                                       iterations * countElements(load))),
      shape(tt::getShape(load.getType())), strides(shape.size()) {
  // In the order of global memory, a copy moves whole vectors.
  int64_t next = 1;
  for (IndexBits bit : Access(load.getPtr(), analysis).getOrder())
    for (auto [dimension, stride] : llvm::enumerate(strides))
      if (!stride && (bit & axisBits(shape, dimension)))
        stride = std::exchange(next, next * shape[dimension]);
}

Value Slots::get(TileBuilder &b, Value number) const {
  Value start = b.binary<arith::MulIOp>(number, llvm::product_of(shape));
  if (shape.empty())
    return b.addPointer(array, start);
  return b.addPointer(
      array, b.binary<arith::AddIOp>(b.offsets(shape, strides), start));
}

/// Fills the `arrays` with what `loop` reads in its first `size` iterations, or
/// in as many as it has before `end`.
static LogicalResult copyRows(scf::ForOp loop, ArrayRef<Slots> arrays,
                              int64_t size, Value end) {
  TileBuilder b(loop);
  Value first = b.constant(b.getI32Type(), 0);
  auto scope = scf::IfOp::create(b, b.constant(b.getI1Type(), 1));
  b.setInsertionPointToStart(scope.thenBlock());
  Value number = createPlaceholder(b);

  IRMapping mapping;
  for (BlockArgument argument : loop.getBody()->getArguments())
    if (stepsEvenly(loop, argument))
      mapping.map(argument, getInIteration(b, loop, argument, number));
  for (const Slots &slots : arrays) {
    tt::LoadOp load = slots.load;
    b.setLoc(load.getLoc());
    // A scalar goes as a tile of one.
    auto asTile = [&](Value value) {
      return isTile(value) ? value : b.stretch(value, 1);
    };
    auto get = [&](Value value) {
      return value ? asTile(b.recompute(value, loop.getRegion(), mapping))
                   : value;
    };
    Value source = get(load.getPtr()), mask = get(load.getMask());
    CopyAsyncOp::create(b, source, asTile(slots.get(b, number)), mask);
  }

  if (llvm::errorToBool(
          merge({number, scope, first, end, size}, size).takeError())) {
    scope.erase();
    return failure();
  }
  b.setInsertionPoint(loop);
  WaitCopiesOp::create(b);
  return success();
}

/// Preloads a `loop` that has at most `size` iterations, and exactly so many if
/// it `isWhole`. The arrays are allocated before `outermost`.
static void preload(scf::ForOp loop, int64_t size, bool isWhole,
                    Operation *outermost) {
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  TileBuilder b(outermost);
  SmallVector<Slots, 4> arrays;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    arrays.emplace_back(b, load, size, analysis);
  auto getNumber = [&](Value counter) {
    Value distance = b.binary<arith::SubIOp>(counter, loop.getLowerBound());
    return b.resize(b.binary<arith::DivUIOp>(distance, loop.getStep()),
                    b.getI32Type());
  };
  b.setInsertionPoint(loop);
  Value end;
  if (!isWhole)
    end = getNumber(b.binary<arith::AddIOp>(
        b.binary<arith::MaxSIOp>(loop.getUpperBound(), loop.getLowerBound()),
        b.binary<arith::SubIOp>(loop.getStep(), 1)));
  if (failed(copyRows(loop, arrays, size, end)))
    return;

  b.setInsertionPointToStart(loop.getBody());
  Value number = getNumber(loop.getInductionVar());
  for (const Slots &slots : arrays) {
    tt::LoadOp load = slots.load;
    b.setInsertionPoint(load);
    addRemark(load, "reads from shared memory, where " + Twine(size) +
                        " iterations are loaded at once");
    load.getPtrMutable().assign(slots.get(b, number));
    load.setCache(tt::CacheModifier::None);
    load.setEvict(tt::EvictionPolicy::Normal);
  }
}

/// Fills `groups` with a copy of `loop` that runs one group.
static scf::ForOp nest(scf::ForOp loop, scf::ForOp groups) {
  TileBuilder b(loop);
  b.setInsertionPointToStart(groups.getBody());
  Value end =
      b.binary<arith::AddIOp>(groups.getInductionVar(), groups.getStep());
  auto inner = cast<scf::ForOp>(b.clone(*loop));
  inner.setLowerBound(groups.getInductionVar());
  inner.setUpperBound(end);
  inner.getInitArgsMutable().assign(groups.getRegionIterArgs());
  scf::YieldOp::create(b, inner.getResults());
  return inner;
}

namespace {
struct PreloadLoops : tile::impl::PreloadLoopsPassBase<PreloadLoops> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) {
      if (getOpPlan(loop).preload)
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops) {
      unsigned size = *takeFromPlan(loop, &OpPlan::preload);
      AddressAnalysis analysis(kernel);
      if (getMostTrips(loop, analysis) <= size)
        preload(loop, size, /*isWhole=*/false, loop);
      else if (scf::ForOp groups = splitOffGroups(loop, size))
        preload(nest(loop, groups), size, /*isWhole=*/true, groups);
    }
    if (!loops.empty())
      eraseDeadOps(kernel);
  }
};
} // namespace
