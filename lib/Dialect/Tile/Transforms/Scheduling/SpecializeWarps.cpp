//===- SpecializeWarps.cpp - A producer warp for TMA loads ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/ProducerSlice.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Copies the ops of a slice, with only those values of its loops and branches
/// that it needs.
class SliceCopier {
public:
  explicit SliceCopier(const ProducerSlice &slice) : slice(slice) {}

  void copy(Operation *op, OpBuilder &builder);

private:
  SmallVector<Value> select(ValueRange candidates, ValueRange results) const;

  const ProducerSlice &slice;
  IRMapping mapping;
};

} // namespace

/// The copies of those `candidates` that go with needed `results`.
SmallVector<Value> SliceCopier::select(ValueRange candidates,
                                       ValueRange results) const {
  SmallVector<Value> selected;
  for (auto [value, result] : llvm::zip_equal(candidates, results))
    if (slice.contains(result))
      selected.push_back(mapping.lookupOrDefault(value));
  return selected;
}

void SliceCopier::copy(Operation *op, OpBuilder &builder) {
  if (!slice.contains(op))
    return;
  auto copyBlock = [&](Block *block, OpBuilder &nested) {
    if (block)
      for (Operation &inner : *block)
        copy(&inner, nested);
    scf::YieldOp::create(
        nested, op->getLoc(),
        block ? select(block->getTerminator()->getOperands(), op->getResults())
              : SmallVector<Value>());
  };
  auto get = [&](Value value) { return mapping.lookupOrDefault(value); };

  Operation *result = nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    result = scf::ForOp::create(
        builder, op->getLoc(), get(loop.getLowerBound()),
        get(loop.getUpperBound()), get(loop.getStep()),
        select(loop.getInitArgs(), op->getResults()),
        [&](OpBuilder &nested, Location, Value counter, ValueRange carried) {
          mapping.map(loop.getInductionVar(), counter);
          mapping.map(select(loop.getRegionIterArgs(), op->getResults()),
                      carried);
          copyBlock(loop.getBody(), nested);
        },
        loop.getUnsignedCmp());
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    result = scf::IfOp::create(
        builder, op->getLoc(), get(branch.getCondition()),
        [&](OpBuilder &nested, Location) {
          copyBlock(branch.thenBlock(), nested);
        },
        [&](OpBuilder &nested, Location) {
          copyBlock(branch.elseBlock(), nested);
        });
  if (result)
    mapping.map(select(op->getResults(), op->getResults()),
                result->getResults());
  else
    setOpPlan(builder.clone(*op, mapping), {});
}

/// Whether `op` belongs to the warp that issues decoupled MMAs.
static bool isForIssuer(Operation *op) {
  auto isByMma = [](Value handoff) {
    return handoff.getDefiningOp<HandoffOp>().getByMma();
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<TmemMmaOp, ConsumerWaitOp, ConsumerReleaseOp>(
          [](auto) { return true; })
      .Case<ViewOp, TmemViewOp>(
          [&](auto) { return llvm::any_of(op->getUsers(), isForIssuer); })
      .Case(
          [&](HandoffSignalOp signal) { return isByMma(signal.getHandoff()); })
      .Case([&](HandoffWaitOp wait) { return !isByMma(wait.getHandoff()); })
      .Default(false);
}

/// Gives the tiles of `program` the layouts in which producer warps hold them.
static void spreadOverProducers(Block &program, tt::FuncOp kernel) {
  auto retype = [&](Value tile) {
    if (isTile(tile))
      tile.setType(withLayout(tile.getType(),
                              getProducerLayout(tile.getType(), kernel)));
  };
  program.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), retype);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), retype);
    fitConstant(op);
  });
}

static LogicalResult specialize(tt::FuncOp kernel, const Plan &plan) {
  SmallVector<Operation *> loads, issued;
  kernel.walk([&](Operation *op) {
    if (isa<TMALoadOp, ProducerAcquireOp, ProducerCommitOp>(op) ||
        isForProducer(op))
      loads.push_back(op);
    else if (plan.accumulatorStages && isForIssuer(op))
      issued.push_back(op);
  });
  bool hasCopies = !llvm::all_of(loads, llvm::IsaPred<TMALoadOp>);
  ProducerSlice loading(loads), issuing(issued);
  if (!loading.canRun(hasCopies) || !issuing.canRun(/*holdsTiles=*/false))
    return kernel.emitError("a producer warp cannot compute the coordinates");

  // All warps run what comes before the first effect of a program.
  Block &body = kernel.front();
  auto first = llvm::find_if(body.without_terminator(), [](Operation &op) {
    return !(isBlockWide(&op) && op.getNumResults()) &&
           (!isMemoryEffectFree(&op) || llvm::any_of(op.getResults(), isTile));
  });
  auto program = llvm::make_range(first, body.without_terminator().end());
  TileBuilder b(&*first);
  auto roles = SpecializeWarpsOp::create(b, b.getI1Type(), b.getI1Type());
  auto branch =
      scf::IfOp::create(b, roles.getIsConsumer(), /*withElseRegion=*/true);

  b.setInsertionPointToStart(branch.elseBlock());
  if (plan.producerRegisters)
    simt::SetRegistersOp::create(b, *plan.producerRegisters, /*more=*/false);
  auto runWhere = [&](Value condition, const ProducerSlice &slice) {
    auto role = scf::IfOp::create(b, condition);
    OpBuilder nested = role.getThenBodyBuilder();
    SliceCopier copier(slice);
    for (Operation &op : program)
      copier.copy(&op, nested);
    return role.thenBlock();
  };
  if (!issued.empty())
    runWhere(IsSubgroupOp::create(b, b.getI1Type(), *plan.warps + 1), issuing);
  if (hasCopies)
    spreadOverProducers(*runWhere(b.constant(b.getI1Type(), -1), loading),
                        kernel);
  else
    runWhere(roles.getIsProducer(), loading);

  b.setInsertionPointToStart(branch.thenBlock());
  if (plan.consumerRegisters)
    simt::SetRegistersOp::create(b, *plan.consumerRegisters, /*more=*/true);
  for (Operation &op : llvm::make_early_inc_range(program))
    op.moveBefore(branch.thenYield());
  for (Operation *op :
       llvm::concat<Operation *>(llvm::reverse(loads), llvm::reverse(issued)))
    op->erase();
  eraseDeadOps(kernel);
  return success();
}

namespace {
struct SpecializeWarps : tile::impl::SpecializeWarpsPassBase<SpecializeWarps> {
  void runOnOperation() override {
    Plan plan = getPlan(getOperation());
    if (!plan.producerWarps)
      return markAllAnalysesPreserved();
    if (failed(specialize(getOperation(), plan)))
      signalPassFailure();
  }
};
} // namespace
