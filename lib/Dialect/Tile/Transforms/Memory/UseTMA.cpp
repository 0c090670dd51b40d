//===- UseTMA.cpp - Loads and stores by TMA -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USETMAPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

class TMARewriter {
public:
  explicit TMARewriter(tt::FuncOp kernel)
      : kernel(kernel), tma(kernel), guard(simt::getGuard(kernel)),
        start(&kernel.front().front()) {}

  LogicalResult run(ArrayRef<AsyncLoadOp> loads, ArrayRef<tt::StoreOp> stores);

private:
  Value addMap(const Box &box, unsigned columns, unsigned rows,
               unsigned swizzle, const Expr &roundsToTF32 = 0);
  Value addPipeline(unsigned stages, int64_t bytes, bool isCopied,
                    unsigned blocks = 1);
  Expr getRounding(AsyncLoadOp load);
  void admitRounding();
  void produce(AsyncLoadOp load, const TMAAnalysis::Load &found,
               Value pipeline);
  void waitForProducer(ArrayRef<Operation *> writes, SharedType type,
                       bool hasCopies);
  void rewrite(tt::StoreOp store, const TMAAnalysis::Store &found);

  tt::FuncOp kernel;
  TMAAnalysis tma;
  Expr guard;
  /// What belongs to the block goes before this op.
  Operation *start;
  llvm::MapVector<Attribute, Value> maps;
  /// The bases of descriptors, with their places among the caller's arguments.
  DenseMap<Value, unsigned> roundedByTMA;
  DenseMap<Type, Value> stagings;
};

} // namespace

Value TMARewriter::addMap(const Box &box, unsigned columns, unsigned rows,
                          unsigned swizzle, const Expr &roundsToTF32) {
  guard = guard && box.getCondition();
  TensorMap map = box.getMap();
  map.box[0] = columns;
  map.box[1] = rows;
  map.swizzle = swizzle;
  map.roundsToTF32 = roundsToTF32;
  Attribute attribute = simt::TensorMapAttr::get(kernel.getContext(), map);
  Value &parameter = maps[attribute];
  if (!parameter)
    parameter =
        addParameter(kernel, LLVM::LLVMPointerType::get(kernel.getContext()),
                     simt::tensorMapName, attribute);
  return parameter;
}

Value TMARewriter::addPipeline(unsigned stages, int64_t bytes, bool isCopied,
                               unsigned blocks) {
  TileBuilder b(start);
  return PipelineOp::create(b, b.getType<PipelineType>(), stages, bytes,
                            isCopied, blocks);
}

/// Whether a launch asks for the descriptor of `load` to be rounded to tf32.
Expr TMARewriter::getRounding(AsyncLoadOp load) {
  auto root = dyn_cast_if_present<BlockArgument>(
      tma.getAddresses().getForm(load.getSource()).root);
  if (!root)
    return 0;
  for (Expr::Input base : getParameter(root).getInputs()) {
    if (guard.reads({Expr::Op::RoundsToTF32, base.argument})) {
      roundedByTMA[root] = base.argument;
      return Expr::roundsToTF32(base.argument);
    }
  }
  return 0;
}

/// TMA rounds as it loads, so the guard need not rule that out for a descriptor
/// that nothing else reads.
void TMARewriter::admitRounding() {
  for (auto [root, argument] : roundedByTMA) {
    WalkResult reads = kernel.walk([&](Operation *op) {
      return WalkResult(failure(
          isa<tt::LoadOp, AsyncLoadOp>(op) &&
          mayShareRoot(tma.getAddresses().getForm(getAccessedPointers(op)),
                       tma.getAddresses().getForm(root))));
    });
    if (!reads.wasInterrupted())
      guard = guard.substitute({Expr::Op::RoundsToTF32, argument}, 0);
  }
}

static bool isSynchronousMma(Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  return mma && !mma.getInstruction().isAsync;
}

/// Orders a subgroup's loads of fragments before TMA's next write: one lane
/// releases the tile for all. The tiles of one MMA share the fence.
static void finishReads(TileBuilder &b) {
  if (Operation *next = &*b.getInsertionPoint(); isa<simt::FenceSharedOp>(next))
    return b.setInsertionPointAfter(next->getNextNode());
  simt::FenceSharedOp::create(b);
  simt::SubgroupBarrierOp::create(b);
}

static bool isCopied(Operation *load) {
  return getOpPlan(load).transfer == Transfer::Producer;
}

/// The blocks that get the tile of `load`.
static unsigned countReceivers(Operation *load) {
  return getOpPlan(load).multicast ? getPlan(load).multicast.value_or(1) : 1;
}

/// Makes the readers of what `load` fills take their tile from `pipeline`.
static void consume(AsyncLoadOp load, Operation *deadline, Value pipeline) {
  Value tile = load.getDestination();
  Operation *last = getReaders(tile, *load->getBlock()).second;
  TileBuilder b(load);
  b.setInsertionPointAfter(last);
  bool isSynchronous = llvm::any_of(findReaders(tile), isSynchronousMma);
  if (isSynchronous && !isCopied(load))
    finishReads(b);
  else if (isSynchronous || isa<ReadOp>(last))
    simt::SubgroupBarrierOp::create(b);
  ConsumerReleaseOp::create(b, pipeline);
  b.setInsertionPoint(deadline);
  tile.replaceAllUsesExcept(ConsumerWaitOp::create(b, tile.getType(), pipeline),
                            load);
}

static void produceByCopies(AsyncLoadOp load, Value pipeline) {
  TileBuilder b(load);
  load.getDestinationMutable().assign(
      ProducerAcquireOp::create(b, load.getDestination().getType(), pipeline));
  b.setInsertionPointAfter(load);
  ProducerCommitOp::create(b, pipeline);
}

void TMARewriter::produce(AsyncLoadOp load, const TMAAnalysis::Load &found,
                          Value pipeline) {
  SharedType type = load.getDestination().getType();
  ArrayRef<int64_t> shape = type.getTile().getShape();
  auto columns = static_cast<int32_t>(shape[found.swizzle.inner]),
       rows = static_cast<int32_t>(shape[found.swizzle.outer]);
  Value map =
      addMap(*found.box, found.swizzle.bytes / type.getElementBytes(),
             std::min(rows / countReceivers(load), TensorMap::maxBoxSize),
             found.swizzle.bytes, getRounding(load));
  TileBuilder b(load);
  TMALoadOp::create(b, map, found.box->buildCoordinates(b),
                    ArrayRef{columns, rows}, pipeline);
}

/// The producer may run ahead of the consumers, or lag if it has nothing to
/// load. So a write that must follow one of its loads of indices first waits
/// for an empty tile from it.
void TMARewriter::waitForProducer(ArrayRef<Operation *> writes, SharedType type,
                                  bool hasCopies) {
  if (writes.empty())
    return;
  Value pipeline = addPipeline(/*stages=*/1, /*bytes=*/1, hasCopies);
  for (Operation *write : writes) {
    TileBuilder b(write);
    if (hasCopies) {
      ProducerAcquireOp::create(b, type, pipeline);
      ProducerCommitOp::create(b, pipeline);
    } else {
      Value map = maps.front().second;
      SmallVector<Value> origin(simt::getTensorMap(map).getBox().size(),
                                b.constant(b.getI32Type(), 0));
      TMALoadOp::create(b, map, origin, ArrayRef{0, 0}, pipeline);
    }
    ConsumerWaitOp::create(b, type, pipeline);
    gpu::BarrierOp::create(b);
    ConsumerReleaseOp::create(b, pipeline);
  }
}

void TMARewriter::rewrite(tt::StoreOp store, const TMAAnalysis::Store &found) {
  using Order = TMAAnalysis::Store::Order;
  ArrayRef<int64_t> shape = found.piece.getShape();
  unsigned elementBytes = getStorageBytes(found.piece.getElementType());
  Value &staging = stagings[found.piece];
  if (!staging) {
    TileBuilder b(start);
    Layout offsets = makeSwizzled(allBits(shape), axisBits(shape, 1),
                                  axisBits(shape, 0), elementBytes);
    staging = AllocOp::create(
        b, b.getType<SharedType>(found.piece, offsets[Level::Offset]),
        llvm::bit_floor(std::max(getOpPlan(store).stages.value_or(0),
                                 TMAAnalysis::Store::fewestBuffers)) *
            *getPlan(kernel).warps);
  }
  guard = guard && found.areApart;
  TileBuilder b(store);
  Value map = addMap(*found.box, shape[1], shape[0], shape[1] * elementBytes);
  SmallVector<Value> coordinates = found.box->buildCoordinates(b);
  if (found.order == Order::OwnStores)
    simt::AwaitBoxesOp::create(b, /*pending=*/0, /*landed=*/true);
  if (found.order != Order::Nothing)
    gpu::BarrierOp::create(b);
  TMAStoreOp::create(b, found.source, staging, map, coordinates);
}

LogicalResult TMARewriter::run(ArrayRef<AsyncLoadOp> loads,
                               ArrayRef<tt::StoreOp> stores) {
  // All is asked first, while the analyses know every op.
  DenseMap<Operation *, TMAAnalysis::Load> boxes;
  DenseMap<Operation *, Operation *> deadlines;
  for (AsyncLoadOp load : loads) {
    if (llvm::Error obstacle = isCopied(load)
                                   ? tma.checkCopy(load)
                                   : tma.findLoad(load).moveInto(boxes[load]))
      return load.emitError(isCopied(load) ? "the producers" : "TMA")
             << " cannot make this load: " << toString(std::move(obstacle));
    if (!isCopied(load) && countReceivers(load) > boxes[load].mostParts)
      return load.emitError("this tile has too few rows to multicast");
    deadlines[load] = findDeadline(load, tma.getDependences());
  }
  SmallVector<TMAAnalysis::Store> foundStores;
  for (tt::StoreOp store : stores) {
    std::optional<TMAAnalysis::Store> found = tma.findStore(store);
    if (!found || !llvm::all_of(found->group, [&](Operation *member) {
          return llvm::is_contained(stores, member);
        }))
      return store.emitError("TMA cannot make this store");
    foundStores.push_back(std::move(*found));
  }
  llvm::SetVector<Operation *> writes = tma.findWritesAfterAddresses(loads);

  DenseMap<Operation *, Value> pipelines;
  for (TMAAnalysis::Pipeline &group : tma.groupLoads(loads)) {
    AsyncLoadOp first = group.loads.front();
    Value pipeline =
        addPipeline(getOpPlan(first).stages.value_or(1), group.bytes,
                    isCopied(first), countReceivers(first));
    for (AsyncLoadOp load : group.loads)
      pipelines[load] = pipeline;
  }
  for (AsyncLoadOp load : loads) {
    consume(load, deadlines[load], pipelines[load]);
    if (isCopied(load))
      produceByCopies(load, pipelines[load]);
    else
      produce(load, boxes[load], pipelines[load]);
  }
  waitForProducer(writes.getArrayRef(),
                  AsyncLoadOp(loads.front()).getDestination().getType(),
                  llvm::any_of(loads, isCopied));
  for (auto [store, found] : llvm::zip_equal(stores, foundStores))
    rewrite(store, found);
  // Shared memory must outlast the stores that read it.
  if (TileBuilder b(kernel.front().getTerminator()); !stores.empty())
    simt::AwaitBoxesOp::create(b, /*pending=*/0, /*landed=*/false);

  for (AsyncLoadOp load : loads)
    if (!isCopied(load))
      load.erase();
  llvm::for_each(stores, [](tt::StoreOp store) { store.erase(); });
  admitRounding();
  simt::setGuard(kernel, guard);
  eraseDeadOps(kernel);
  return success();
}

namespace {
struct UseTMA : tile::impl::UseTMAPassBase<UseTMA> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    auto loads = llvm::filter_to_vector(getAsyncLoads(kernel), isForProducer);
    if (loads.empty())
      return markAllAnalysesPreserved();
    SmallVector<tt::StoreOp> stores;
    kernel.walk([&](tt::StoreOp store) {
      if (getOpPlan(store).transfer == Transfer::TMA)
        stores.push_back(store);
    });
    if (failed(requireLayouts(kernel)) ||
        failed(TMARewriter(kernel).run(loads, stores)))
      signalPassFailure();
  }
};
} // namespace
