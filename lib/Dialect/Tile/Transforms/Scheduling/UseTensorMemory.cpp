//===- UseTensorMemory.cpp - Accumulators in tensor memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TmemAccumulator.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USETENSORMEMORYPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static bool usesTensorMemory(MmaOp mma) {
  return mma.getInstruction().usesTensorMemory;
}

/// Whether several subgroups read each cell of the accumulator, of which only
/// one writes it.
static bool hasCopies(MmaOp mma) {
  return llvm::is_contained(mma.getSubgroups(), 0);
}

namespace {
/// Deals out columns as a stack: a loop's accumulators lie below those of the
/// MMAs inside it, and MMAs that follow each other share theirs.
class TmemRewriter {
public:
  TmemRewriter(tt::FuncOp kernel, bool sharesColumns);

  /// Rewrites the MMAs in `op`, with the columns from `column` on.
  void rewriteAll(Operation *op, int64_t column);

  TmemAllocation memory;

private:
  SmallVector<MmaOp> findResident(Operation *op, int64_t column) const;
  /// A builder for what only the issuer does, at the place of `b`.
  TileBuilder asIssuer(TileBuilder &b) const;
  void claimColumns(TileBuilder &b, MmaOp mma, Value initial) const;
  void multiplyAndWait(TileBuilder &b, TmemAccumulator &accumulator,
                       Value accumulates) const;
  void rewriteAlone(MmaOp mma, int64_t column);
  void rewriteResident(MmaOp mma, int64_t column);
  void rewriteInFlight(MmaOp mma, int64_t column);

  int64_t capacity;
  /// A subgroup may write the cells that another read for an earlier MMA.
  bool needsBarriers;
  Value isIssuer;
};
} // namespace

TmemRewriter::TmemRewriter(tt::FuncOp kernel, bool sharesColumns)
    : memory(kernel), capacity(simt::getChip(kernel)->tensorMemoryColumns),
      needsBarriers(sharesColumns && *getPlan(kernel).warps >
                                         simt::getChip(kernel)->warpgroupSize) {
  TileBuilder b(&kernel.front().front());
  isIssuer = IsSubgroupOp::create(b, b.getI1Type(), /*number=*/0);
}

TileBuilder TmemRewriter::asIssuer(TileBuilder &b) const {
  return {scf::IfOp::create(b, isIssuer).getThenBodyBuilder(), b.getLoc()};
}

void TmemRewriter::claimColumns(TileBuilder &b, MmaOp mma,
                                Value initial) const {
  if ((needsBarriers || hasCopies(mma)) &&
      (isTile(mma.getA()) || !isZeroTile(initial)))
    gpu::BarrierOp::create(b);
}

void TmemRewriter::multiplyAndWait(TileBuilder &b, TmemAccumulator &accumulator,
                                   Value accumulates) const {
  accumulator.writeOperand(b);
  accumulator.release(b);
  TileBuilder issuer = asIssuer(b);
  accumulator.acquire(issuer);
  accumulator.issue(issuer, accumulates);
  accumulator.commit(issuer);
  accumulator.wait(b);
}

void TmemRewriter::rewriteAlone(MmaOp mma, int64_t column) {
  TmemAccumulator accumulator(mma, memory, column);
  TileBuilder b(mma);
  claimColumns(b, mma, mma.getC());
  accumulator.writeAccumulator(b, mma.getC());
  multiplyAndWait(b, accumulator,
                  b.constant(b.getI1Type(), !isZeroTile(mma.getC())));
  mma.replaceAllUsesWith(accumulator.read(b));
  mma.erase();
}

static Value getInitialValue(MmaOp mma) {
  return cast<scf::ForOp>(mma->getParentOp())
      .getTiedLoopInit(getCarriedAccumulator(mma))
      ->get();
}

void TmemRewriter::rewriteResident(MmaOp mma, int64_t column) {
  TmemAccumulator accumulator(mma, memory, column);
  TileBuilder b(mma);
  b.setInsertionPoint(mma->getParentOp());
  claimColumns(b, mma, getInitialValue(mma));
  accumulator.writeAccumulator(b, getInitialValue(mma));

  b.setInsertionPointAfter(mma->getParentOp());
  // If the loop never runs, nothing else lies between that write and the read.
  if (hasCopies(mma))
    gpu::BarrierOp::create(b);
  Value accumulates = accumulator.carryFlag(b, accumulator.read(b));

  b.setInsertionPoint(mma);
  multiplyAndWait(b, accumulator, accumulates);
  mma.erase();
}

/// Only the issuer waits in the loop, for the MMA of the iteration before. No
/// operand is overwritten until all consumers, and so the issuer, allow it.
void TmemRewriter::rewriteInFlight(MmaOp mma, int64_t column) {
  TmemAccumulator accumulator(mma, memory, column);
  auto loop = cast<scf::ForOp>(mma->getParentOp());
  Value progress = memory.addHandoff(/*stages=*/1, /*byMma=*/true);
  auto waitForProgress = [&](TileBuilder &issuer, Value hasIssued) {
    TileBuilder nested(scf::IfOp::create(issuer, hasIssued).thenYield());
    HandoffWaitOp::create(nested, nested.getI32Type(), progress);
  };

  TileBuilder b(mma);
  b.setInsertionPoint(loop);
  claimColumns(b, mma, getInitialValue(mma));
  accumulator.writeAccumulator(b, getInitialValue(mma));
  accumulator.writeOperand(b);
  accumulator.release(b);
  TileBuilder first = asIssuer(b);
  accumulator.acquire(first);

  b.setInsertionPointAfter(loop);
  TileBuilder last = asIssuer(b);
  waitForProgress(last, isInRange(last, loop, loop.getLowerBound()));
  accumulator.commit(last);
  accumulator.wait(b);
  Value accumulates = accumulator.carryFlag(b, accumulator.read(b));

  b.setInsertionPoint(mma);
  TileBuilder each = asIssuer(b);
  accumulator.issue(each, accumulates);
  waitForProgress(each,
                  each.compare(arith::CmpIPredicate::ne, loop.getInductionVar(),
                               loop.getLowerBound()));
  HandoffSignalOp::create(each, progress);
  mma.erase();
}

/// The MMAs whose accumulators stay in tensor memory throughout the loop `op`.
/// They leave room for each other MMA in it.
SmallVector<MmaOp> TmemRewriter::findResident(Operation *op,
                                              int64_t column) const {
  SmallVector<MmaOp> resident;
  int64_t others = 0;
  op->walk([&](MmaOp mma) {
    if (!usesTensorMemory(mma))
      return;
    if (mma->getParentOp() == op && getCarriedAccumulator(mma)) {
      resident.push_back(mma);
      column += TmemAccumulator::countColumns(mma);
    } else {
      others = std::max(others, TmemAccumulator::countColumns(mma));
    }
  });
  return column + others <= capacity ? resident : SmallVector<MmaOp>();
}

void TmemRewriter::rewriteAll(Operation *op, int64_t column) {
  if (auto mma = dyn_cast<MmaOp>(op); mma && usesTensorMemory(mma))
    return rewriteAlone(mma, column);
  for (MmaOp mma : findResident(op, column)) {
    int64_t next = column + TmemAccumulator::countColumns(mma);
    if (mma.getInFlight())
      rewriteInFlight(mma, column);
    else
      rewriteResident(mma, column);
    column = next;
  }
  for (Region &region : op->getRegions())
    for (Operation *inner :
         llvm::to_vector(llvm::make_pointer_range(region.getOps())))
      rewriteAll(inner, column);
}

/// The op at which the consumers of `kernel` finish.
static Operation *getConsumersEnd(tt::FuncOp kernel) {
  for (SpecializeWarpsOp roles : kernel.getOps<SpecializeWarpsOp>())
    for (Operation *user : roles.getIsConsumer().getUsers())
      if (auto branch = dyn_cast<scf::IfOp>(user))
        return branch.thenYield();
  return kernel.front().getTerminator();
}

namespace {
struct UseTensorMemory : tile::impl::UseTensorMemoryPassBase<UseTensorMemory> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    unsigned count = 0;
    kernel.walk([&](MmaOp mma) { count += usesTensorMemory(mma); });
    if (count == 0)
      return markAllAnalysesPreserved();
    if (failed(requireLayouts(kernel)))
      return signalPassFailure();

    // No chip has wgmma as well.
    kernel.walk([](WaitMmaOp wait) {
      wait.replaceAllUsesWith(wait.getAccumulator());
      wait.erase();
    });
    TmemRewriter rewriter(kernel, /*sharesColumns=*/count > 1);
    rewriter.rewriteAll(kernel, /*column=*/0);
    rewriter.memory.freeBefore(getConsumersEnd(kernel));
    eraseDeadOps(kernel);
  }
};
} // namespace
