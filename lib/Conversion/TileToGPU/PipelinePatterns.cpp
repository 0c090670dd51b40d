//===- PipelinePatterns.cpp - Warp specialisation and TMA -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mbarriers.h"
#include "Patterns.h"
#include "PipelineOrder.h"
#include "SharedTile.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace mlir;

namespace {
/// The values that stand for an mbarrier pipeline. A cast bundles them.
struct Pipeline {
  enum Field : uint8_t {
    Tiles,
    Full,
    Empty,
    Produced,
    Acquired,
    Consumed,
    Released
  };

  Pipeline(Value pipeline, Value converted, ThreadBuilder &b)
      : op(pipeline.getDefiningOp<tile::PipelineOp>()),
        fields(unbundle(converted)), b(b) {}

  Cursor advance(Field cursor) { return {fields[cursor], op.getStages(), b}; }
  /// The stage that `wait` is for. Pipelines that are in step share a cursor.
  Cursor next(Operation *wait, Side side) {
    Field cursor = side == Side::Consumers ? Consumed : Produced;
    return endsStep(wait, op, side) ? advance(cursor)
                                    : Cursor(fields[cursor], b);
  }
  void waitFor(Field barriers, const Cursor &cursor) {
    simt::MbarrierWaitOp::create(b, get(barriers, cursor), cursor.parity);
  }
  Value get(Field array, const Cursor &cursor) {
    return getElementAt(fields[array], cursor.stage,
                        array == Tiles ? op.getBytes() : mbarrierBytes, b);
  }

  tile::PipelineOp op;
  ValueRange fields;
  ThreadBuilder &b;
};

} // namespace

static Values specializeWarps(tile::SpecializeWarpsOp op,
                              tile::SpecializeWarpsOp::Adaptor,
                              ThreadBuilder &b) {
  simt::FenceSharedOp::create(b);
  if (tile::getPlan(op).multicast) {
    // A block's barriers must be there for as long as the others use them.
    simt::ClusterBarrierOp::create(b);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op->getBlock()->getTerminator());
    simt::ClusterBarrierOp::create(b);
  } else {
    simt::BarrierOp::create(b, /*id=*/0, b.distribution.getBlockThreads());
  }
  // A branch on a shuffled value is known to keep the subgroup together.
  Value first = b.shuffleFrom(b.getThread(), b.i32(0));
  return {arith::CmpIOp::create(b, arith::CmpIPredicate::ult, first,
                                b.i32(b.partition.threads())),
          isEqual(b.getThread(), b.partition.threads(), b)};
}

//===----------------------------------------------------------------------===//
// Mbarrier pipelines
//===----------------------------------------------------------------------===//

/// Whether the only consumer of TMA's tiles is a warp that issues MMAs.
static bool isDecoupled(Operation *op) {
  return tile::getPlan(op).accumulatorStages.has_value();
}

/// Whether every consumer thread releases the stages of `pipeline` itself. A
/// race checker that sees both their copies and their reads would not follow a
/// release that one lane makes for its subgroup.
static bool isReleasedByThreads(tile::PipelineOp pipeline) {
  return pipeline.getCopied() &&
         llvm::any_of(pipeline->getUsers(), [](Operation *user) {
           auto wait = dyn_cast<tile::ConsumerWaitOp>(user);
           return wait &&
                  llvm::any_of(findReaders(wait), llvm::IsaPred<tile::ReadOp>);
         });
}

static Values createPipeline(tile::PipelineOp op, tile::PipelineOp::Adaptor,
                             ThreadBuilder &b) {
  Value tiles = simt::SharedAllocOp::create(
      b, uint64_t{op.getStages()} * op.getBytes(), /*offset=*/nullptr,
      getSwizzleAlignment(op.getBytes()));
  unsigned producers =
      op.getCopied() ? b.distribution.getBlockThreads() - b.partition.threads()
                     : 1;
  Value full =
      createBarriers(SmallVector<unsigned>(op.getStages(), producers), b);
  unsigned consumers = isDecoupled(op) ? 1
                       : isReleasedByThreads(op)
                           ? b.partition.threads()
                           : b.partition.subgroups * op.getBlocks();
  Value empty =
      createBarriers(SmallVector<unsigned>(op.getStages(), consumers), b);
  auto start = [&](Side side, Pipeline::Field cursor, int64_t parity) {
    tile::PipelineOp leader = findLeader(op, side);
    return leader == op ? Cursor::create(b, b.i32(parity))
                        : unbundle(b.getConverted(leader))[cursor];
  };
  // In the first round a stage is free, as if the phase before had ended.
  return bundle(op,
                {tiles, full, empty,
                 start(Side::Producers, Pipeline::Produced, 1),
                 Cursor::create(b, b.i32(0)),
                 start(Side::Consumers, Pipeline::Consumed, 0),
                 Cursor::create(b, b.i32(0))},
                b);
}

/// `coordinates` moved on by so many columns and rows.
static Values shift(ValueRange coordinates, Value columns, Value rows,
                    ThreadBuilder &b) {
  Values shifted(coordinates);
  shifted[0] = arith::AddIOp::create(b, shifted[0], columns);
  shifted[1] = arith::AddIOp::create(b, shifted[1], rows);
  return shifted;
}

/// The block's number within its cluster of so many `blocks`.
static Value getRank(unsigned blocks, ThreadBuilder &b) {
  Value block = arith::IndexCastUIOp::create(
      b, b.getI32Type(), gpu::BlockIdOp::create(b, gpu::Dimension::x));
  return arith::AndIOp::create(b, block, b.i32(blocks - 1));
}

static Values tmaLoad(tile::TMALoadOp op, tile::TMALoadOp::Adaptor in,
                      ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Cursor cursor = pipeline.next(op, Side::Producers);
  // Beside copies all producers come here, and one lane of the first goes on.
  bool isCrowded =
      llvm::any_of(pipeline.op->getBlock()->getOps<tile::PipelineOp>(),
                   std::mem_fn(&tile::PipelineOp::getCopied));
  OpBuilder::InsertionGuard guard(b);
  if (isCrowded)
    b.setInsertionPointToStart(
        scf::IfOp::create(b, isInSubgroup(b.partition.subgroups, b))
            .thenBlock());
  pipeline.waitFor(Pipeline::Empty, cursor);
  Value full = pipeline.get(Pipeline::Full, cursor),
        tile = pipeline.get(Pipeline::Tiles, cursor);
  if (isCrowded)
    enterElectedLane(b);

  simt::TensorMapAttr map = simt::getTensorMap(op.getMap());
  simt::MbarrierArriveOp::create(
      b, full, llvm::product_of(op.getExtent()) * map.getElementBytes(),
      /*predicate=*/nullptr);

  int64_t width = map.getBox()[0], height = map.getBox()[1],
          boxBytes = width * height * map.getElementBytes(),
          blocks = pipeline.op.getBlocks(), offset = 0;
  Values origin(in.getCoordinates());
  IntegerAttr receivers;
  if (blocks > 1) {
    Value rank = getRank(blocks, b);
    origin[1] = arith::AddIOp::create(
        b, origin[1], arith::MulIOp::create(b, rank, b.i32(height)));
    tile = getElementAt(tile, rank, boxBytes, b);
    receivers = b.getI16IntegerAttr(llvm::maskTrailingOnes<uint8_t>(blocks));
  }
  for (int64_t column = 0; column < op.getExtent()[0]; column += width) {
    for (int64_t row = 0; row < op.getExtent()[1]; row += height * blocks) {
      Value columns = b.i32(column), rows = b.i32(row);
      Values coordinates = shift(origin, columns, rows, b);
      simt::LoadBoxOp::create(b, in.getMap(), coordinates,
                              b.advance(tile, offset), full, receivers);
      offset += boxBytes * blocks;
    }
  }
  return {};
}

static Values producerAcquire(tile::ProducerAcquireOp op,
                              tile::ProducerAcquireOp::Adaptor in,
                              ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Cursor cursor = pipeline.next(op, Side::Producers);
  pipeline.waitFor(Pipeline::Empty, cursor);
  cursor.copyTo(pipeline.fields[Pipeline::Acquired], b);
  return {pipeline.get(Pipeline::Tiles, cursor)};
}

static Values producerCommit(tile::ProducerCommitOp op,
                             tile::ProducerCommitOp::Adaptor in,
                             ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Value full =
      pipeline.get(Pipeline::Full, pipeline.advance(Pipeline::Acquired));
  simt::MbarrierArriveOp::create(b, full, /*bytes=*/0, /*predicate=*/nullptr,
                                 /*afterCopies=*/true);
  return {};
}

static Values consumerWait(tile::ConsumerWaitOp op,
                           tile::ConsumerWaitOp::Adaptor in, ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Cursor cursor = pipeline.next(op, Side::Consumers);
  if (releasesAtOnce(pipeline.op))
    cursor.copyTo(pipeline.fields[Pipeline::Released], b);
  pipeline.waitFor(Pipeline::Full, cursor);
  if (pipeline.op.getCopied() && b.distribution.hasAsyncMma &&
      !llvm::all_of(findReaders(op), llvm::IsaPred<tile::ReadOp>))
    simt::FenceSharedOp::create(b);
  return {pipeline.get(Pipeline::Tiles, cursor)};
}

static Values consumerRelease(tile::ConsumerReleaseOp op,
                              tile::ConsumerReleaseOp::Adaptor in,
                              ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Value empty =
      pipeline.get(Pipeline::Empty, pipeline.advance(Pipeline::Released));
  if (isDecoupled(op))
    arriveAfterMmas(empty, b);
  else if (isReleasedByThreads(pipeline.op))
    simt::MbarrierArriveOp::create(b, empty, /*bytes=*/0,
                                   /*predicate=*/nullptr);
  else
    arriveTogether(empty, b, pipeline.op.getBlocks());
  return {};
}

//===----------------------------------------------------------------------===//
// Ping-pong
//===----------------------------------------------------------------------===//

static Values createPingPong(tile::PingPongOp op, tile::PingPongOp::Adaptor,
                             ThreadBuilder &b) {
  unsigned warpgroups = std::max(b.partition.subgroups / op.getSubgroups(), 1U);
  Value barriers =
      createBarriers(SmallVector<unsigned>(warpgroups, op.getSubgroups()), b);
  Value warpgroup = b.mapSubgroup(llvm::map_to_vector(
      eachBit(b.partition.subgroups - 1),
      [&](uint32_t bit) { return bit / op.getSubgroups(); }));
  Value next = arith::AndIOp::create(
      b, arith::AddIOp::create(b, warpgroup, b.i32(1)), b.i32(warpgroups - 1));
  Value starts =
      arith::ExtUIOp::create(b, b.getI32Type(), isEqual(warpgroup, 0, b));
  return bundle(op,
                {getElementAt(barriers, warpgroup, mbarrierBytes, b),
                 Cursor::create(b, starts),
                 getElementAt(barriers, next, mbarrierBytes, b)},
                b);
}

static Values pingPongWait(tile::PingPongWaitOp,
                           tile::PingPongWaitOp::Adaptor in, ThreadBuilder &b) {
  ValueRange fields = unbundle(in.getPingPong());
  simt::MbarrierWaitOp::create(b, fields[0],
                               Cursor(fields[1], /*stages=*/1, b).parity);
  return {};
}

static Values pingPongArrive(tile::PingPongArriveOp,
                             tile::PingPongArriveOp::Adaptor in,
                             ThreadBuilder &b) {
  arriveTogether(unbundle(in.getPingPong()).back(), b);
  return {};
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// No subgroup waits for another. Each fills all its buffers at once if they
/// hold its boxes, and else one half of them while TMA reads the other.
static Values tmaStore(tile::TMAStoreOp op, tile::TMAStoreOp::Adaptor in,
                       ThreadBuilder &b) {
  tile::SharedType staging = op.getStaging().getType();
  Fragment source = b.unpack(op.getSource(), in.getSource());
  uint32_t columns = op.getSource().getType().getShape().back();
  ArrayRef<unsigned> box = simt::getTensorMap(op.getMap()).getBox();
  IndexBits inside = (box[1] - 1) * columns + box[0] - 1;
  Layout layout = removeBits(source.layout, ~inside);
  Layout ownLayout =
      Layout::distributed(layout[Level::Register], layout[Level::Lane], {});

  auto mapSubgroup = [&](ArrayRef<IndexBits> bases,
                         function_ref<uint32_t(IndexBits)> transform) {
    return b.mapSubgroup(llvm::map_to_vector(bases, transform));
  };
  unsigned buffers =
      op.getStaging().getDefiningOp<tile::AllocOp>().getStages() /
      b.partition.subgroups;
  Value own = b.advance(
      in.getStaging(),
      mapSubgroup(eachBit(b.partition.subgroups - 1), [&](uint32_t bit) {
        return bit * buffers * staging.getBytes();
      }));
  Value ownColumn = mapSubgroup(source.layout[Level::Subgroup],
                                [&](IndexBits bit) { return bit % columns; });
  Value ownRow = mapSubgroup(source.layout[Level::Subgroup],
                             [&](IndexBits bit) { return bit / columns; });
  Values origin = shift(in.getCoordinates(), ownColumn, ownRow, b);

  Value isFirst = isFirstLane(b);
  SmallVector<IndexBits> boxes =
      eachIndex(source.layout.span(Level::Register) & ~inside);
  size_t batch =
      buffers > 2 && boxes.size() <= buffers ? boxes.size() : buffers / 2;
  auto getBuffer = [&](size_t number) {
    return b.advance(own, number % buffers * staging.getBytes());
  };
  for (size_t start = 0; start < boxes.size(); start += batch) {
    if (start != batch) {
      simt::AwaitBoxesOp::create(b, /*pending=*/start ? batch : 0,
                                 /*landed=*/false);
      simt::SubgroupBarrierOp::create(b);
    }
    for (size_t number : llvm::seq(start, start + batch))
      SharedTile(b, getBuffer(number), staging.getLayout(),
                 staging.getTile().getElementType(), ownLayout)
          .write(Fragment::build(ownLayout, [&](IndexBits index) {
            return source[boxes[number] | depositBits(index, inside)];
          }));
    simt::FenceSharedOp::create(b);
    simt::SubgroupBarrierOp::create(b);
    for (size_t number : llvm::seq(start, start + batch)) {
      Value column = b.i32(boxes[number] % columns),
            row = b.i32(boxes[number] / columns);
      simt::StoreBoxOp::create(b, getBuffer(number), in.getMap(),
                               shift(origin, column, row, b), isFirst);
    }
  }
  return {};
}

void kiln::populatePipelinePatterns(const Distribution &distribution,
                                    RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, specializeWarps, createPipeline,
                  tmaLoad, producerAcquire, producerCommit, consumerWait,
                  consumerRelease, createPingPong, pingPongWait, pingPongArrive,
                  tmaStore);
}
