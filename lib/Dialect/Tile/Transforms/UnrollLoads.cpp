//===- UnrollLoads.cpp - More loads in flight -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sweeps.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_UNROLLLOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// How many iterations of `loop` should issue their loads together.
static unsigned chooseFactor(scf::ForOp loop, Partition partition) {
  // What keeps memory busy even when a grid has too few programs to fill a GPU.
  constexpr uint64_t bytesInFlight = 128, largestFactor = 4;
  // A longer body hides its own loads' latency.
  constexpr size_t longestBody = 40;

  if (!onlyReads(*loop.getBody()))
    return 1;
  uint64_t bytes = 0;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    bytes += countElements(load) *
             getStorageBytes(getElementTypeOrSelf(load.getType()));
  if (bytes < partition.threads() ||
      loop.getBody()->getOperations().size() > longestBody)
    return 1;
  uint64_t factor =
      std::min(bytesInFlight * partition.threads() / bytes, largestFactor);
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    factor = std::min(factor, trips->getLimitedValue() / 2);
  return llvm::bit_floor(factor);
}

/// Puts a loop of `factor` iterations at a time before `loop`, which then does
/// only those that are left.
static void unroll(scf::ForOp loop, int64_t step, unsigned factor) {
  TileBuilder b(loop);
  Value lower = loop.getLowerBound();
  Value length = b.binary<arith::SubIOp>(
      b.binary<arith::MaxSIOp>(loop.getUpperBound(), lower), lower);
  Value left = b.binary<arith::RemUIOp>(length, step * factor);
  Value end =
      b.binary<arith::AddIOp>(b.binary<arith::SubIOp>(length, left), lower);
  Value stride = b.constant(lower.getType(), step * factor);
  auto unrolled =
      scf::ForOp::create(b, lower, end, stride, loop.getInitArgs(),
                         [](OpBuilder &, Location, Value, ValueRange) {});

  b.setInsertionPointToStart(unrolled.getBody());
  SmallVector<Value> carried(unrolled.getRegionIterArgs());
  for (unsigned copy = 0; copy < factor; ++copy) {
    IRMapping mapping;
    mapping.map(
        loop.getInductionVar(),
        b.binary<arith::AddIOp>(unrolled.getInductionVar(), copy * step));
    mapping.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, mapping);
    carried = llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  }
  scf::YieldOp::create(b, carried);
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(unrolled.getResults());
}

namespace {

struct UnrollLoads : tile::impl::UnrollLoadsPassBase<UnrollLoads> {
  void runOnOperation() override {
    constexpr int64_t largestStep = 1 << 24;
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition))
      return signalPassFailure();

    AddressAnalysis analysis(kernel);
    kernel.walk([&](scf::ForOp loop) {
      int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      if (step <= 0 || step > largestStep || !stepsBy(loop, step, analysis))
        return;
      if (unsigned factor = chooseFactor(loop, *partition); factor > 1)
        unroll(loop, step, factor);
    });
  }
};

} // namespace
