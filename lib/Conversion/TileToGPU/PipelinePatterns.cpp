//===- PipelinePatterns.cpp - Warp specialisation and TMA -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "SharedTile.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace kiln;
using namespace mlir;

static constexpr int64_t barrierBytes = 8;

static Value isEqual(Value value, int64_t constant, ThreadBuilder &b) {
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value,
                               b.i32(constant));
}

static Value getElementAt(Value array, Value index, int64_t bytes,
                          ThreadBuilder &b) {
  return b.advance(array, arith::MulIOp::create(b, index, b.i32(bytes)));
}

static Value isFirstLane(ThreadBuilder &b) {
  return isEqual(
      arith::AndIOp::create(b, b.getThread(), b.i32(b.partition.lanes - 1)), 0,
      b);
}

/// An array of barriers, each with its count of `arrivals`.
static Value createBarriers(ArrayRef<unsigned> arrivals, ThreadBuilder &b) {
  Value barriers =
      simt::SharedAllocOp::create(b, arrivals.size() * barrierBytes);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(
      scf::IfOp::create(b, isEqual(b.getThread(), 0, b)).thenBlock());
  for (auto [index, count] : llvm::enumerate(arrivals))
    simt::MbarrierInitOp::create(b, b.advance(barriers, index * barrierBytes),
                                 count, /*predicate=*/nullptr);
  return barriers;
}

/// Arrives once for the subgroup. Its lanes have all waited for the same MMA.
static void arriveTogether(Value barrier, ThreadBuilder &b) {
  simt::MbarrierArriveOp::create(b, barrier, /*bytes=*/0, isFirstLane(b));
}

namespace {

/// A thread's position in a pipeline: a stage, and the parity of its phase. It
/// is a variable, which LLVM keeps in registers.
struct Cursor {
  static Value create(ThreadBuilder &b, Value parity) {
    Value variable =
        memref::AllocaOp::create(b, MemRefType::get({2}, b.getI32Type()));
    memref::StoreOp::create(b, b.i32(0), variable, getField(0, b));
    memref::StoreOp::create(b, parity, variable, getField(1, b));
    return variable;
  }

  /// Reads `variable`, and moves it on.
  Cursor(Value variable, unsigned stages, ThreadBuilder &b)
      : stage(memref::LoadOp::create(b, variable, getField(0, b))),
        parity(memref::LoadOp::create(b, variable, getField(1, b))) {
    Value wraps = isEqual(stage, stages - 1, b);
    Value next = arith::AddIOp::create(b, stage, b.i32(1));
    Value flip = arith::ExtUIOp::create(b, b.getI32Type(), wraps);
    memref::StoreOp::create(b, b.select(wraps, b.i32(0), next), variable,
                            getField(0, b));
    memref::StoreOp::create(b, arith::XOrIOp::create(b, parity, flip), variable,
                            getField(1, b));
  }

  static Value getField(int64_t index, ThreadBuilder &b) {
    return arith::ConstantIndexOp::create(b, index);
  }

  Value stage, parity;
};

/// The values that stand for an mbarrier pipeline. A cast bundles them.
struct Pipeline {
  enum Field : uint8_t { Tiles, Full, Empty, Produced, Consumed, Released };

  Pipeline(Value pipeline, Value converted, ThreadBuilder &b)
      : op(pipeline.getDefiningOp<tile::PipelineOp>()),
        fields(converted.getDefiningOp()->getOperands()), b(b) {}

  Cursor advance(Field cursor) { return {fields[cursor], op.getStages(), b}; }
  Value get(Field array, const Cursor &cursor) {
    return getElementAt(fields[array], cursor.stage,
                        array == Tiles ? op.getBytes() : barrierBytes, b);
  }

  tile::PipelineOp op;
  ValueRange fields;
  ThreadBuilder &b;
};

} // namespace

static Values bundle(Value handle, ValueRange fields, ThreadBuilder &b) {
  return UnrealizedConversionCastOp::create(b, handle.getType(), fields)
      .getResults();
}

static Values specializeWarps(tile::SpecializeWarpsOp,
                              tile::SpecializeWarpsOp::Adaptor,
                              ThreadBuilder &b) {
  simt::FenceSharedOp::create(b);
  simt::BarrierOp::create(b, /*id=*/0, b.distribution.getBlockThreads());
  // A branch on a shuffled value is known to keep the subgroup together.
  Value first = b.shuffleFrom(b.getThread(), b.i32(0));
  return {arith::CmpIOp::create(b, arith::CmpIPredicate::ult, first,
                                b.i32(b.partition.threads())),
          isEqual(b.getThread(), b.partition.threads(), b)};
}

//===----------------------------------------------------------------------===//
// Mbarrier pipelines
//===----------------------------------------------------------------------===//

static Values createPipeline(tile::PipelineOp op, tile::PipelineOp::Adaptor,
                             ThreadBuilder &b) {
  Value tiles =
      simt::SharedAllocOp::create(b, uint64_t{op.getStages()} * op.getBytes(),
                                  /*offset=*/nullptr, swizzlePeriodBytes);
  Value full = createBarriers(SmallVector<unsigned>(op.getStages(), 1), b);
  Value empty = createBarriers(
      SmallVector<unsigned>(op.getStages(), b.partition.subgroups), b);
  // In the first round a stage is free, as if the phase before had ended.
  return bundle(op,
                {tiles, full, empty, Cursor::create(b, b.i32(1)),
                 Cursor::create(b, b.i32(0)), Cursor::create(b, b.i32(0))},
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

static Values tmaLoad(tile::TMALoadOp op, tile::TMALoadOp::Adaptor in,
                      ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Cursor cursor = pipeline.advance(Pipeline::Produced);
  Value full = pipeline.get(Pipeline::Full, cursor),
        tile = pipeline.get(Pipeline::Tiles, cursor);
  simt::MbarrierWaitOp::create(b, pipeline.get(Pipeline::Empty, cursor),
                               cursor.parity);
  simt::TensorMapAttr map = simt::getTensorMap(op.getMap());
  simt::MbarrierArriveOp::create(
      b, full, llvm::product_of(op.getExtent()) * map.getElementBytes(),
      /*predicate=*/nullptr);

  int64_t width = map.getBox()[0], height = map.getBox()[1], offset = 0;
  for (int64_t column = 0; column < op.getExtent()[0]; column += width) {
    for (int64_t row = 0; row < op.getExtent()[1]; row += height) {
      Value columns = b.i32(column), rows = b.i32(row);
      Values coordinates = shift(in.getCoordinates(), columns, rows, b);
      simt::LoadBoxOp::create(b, in.getMap(), coordinates,
                              b.advance(tile, offset), full);
      offset += width * height * map.getElementBytes();
    }
  }
  return {};
}

static Values consumerWait(tile::ConsumerWaitOp op,
                           tile::ConsumerWaitOp::Adaptor in, ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  Cursor cursor = pipeline.advance(Pipeline::Consumed);
  simt::MbarrierWaitOp::create(b, pipeline.get(Pipeline::Full, cursor),
                               cursor.parity);
  return {pipeline.get(Pipeline::Tiles, cursor)};
}

static Values consumerRelease(tile::ConsumerReleaseOp op,
                              tile::ConsumerReleaseOp::Adaptor in,
                              ThreadBuilder &b) {
  Pipeline pipeline(op.getPipeline(), in.getPipeline(), b);
  arriveTogether(
      pipeline.get(Pipeline::Empty, pipeline.advance(Pipeline::Released)), b);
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
                {getElementAt(barriers, warpgroup, barrierBytes, b),
                 Cursor::create(b, starts),
                 getElementAt(barriers, next, barrierBytes, b)},
                b);
}

static Values pingPongWait(tile::PingPongWaitOp,
                           tile::PingPongWaitOp::Adaptor in, ThreadBuilder &b) {
  ValueRange fields = in.getPingPong().getDefiningOp()->getOperands();
  simt::MbarrierWaitOp::create(b, fields[0],
                               Cursor(fields[1], /*stages=*/1, b).parity);
  return {};
}

static Values pingPongArrive(tile::PingPongArriveOp,
                             tile::PingPongArriveOp::Adaptor in,
                             ThreadBuilder &b) {
  arriveTogether(in.getPingPong().getDefiningOp()->getOperands().back(), b);
  return {};
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// No subgroup waits for another: each fills one of its two shared boxes while
/// TMA reads the other.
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
  Value own = b.advance(
      in.getStaging(),
      mapSubgroup(eachBit(b.partition.subgroups - 1),
                  [&](uint32_t bit) { return bit * 2 * staging.getBytes(); }));
  Value ownColumn = mapSubgroup(source.layout[Level::Subgroup],
                                [&](IndexBits bit) { return bit % columns; });
  Value ownRow = mapSubgroup(source.layout[Level::Subgroup],
                             [&](IndexBits bit) { return bit / columns; });
  Values origin = shift(in.getCoordinates(), ownColumn, ownRow, b);

  Value isFirst = isFirstLane(b);
  SmallVector<IndexBits> boxes =
      eachIndex(source.layout.span(Level::Register) & ~inside);
  for (auto [number, first] : llvm::enumerate(boxes)) {
    if (number != 1) {
      simt::AwaitBoxesOp::create(b, /*pending=*/number != 0,
                                 /*landed=*/number == 0);
      simt::SubgroupBarrierOp::create(b);
    }
    Value shared = b.advance(own, number % 2 * staging.getBytes());
    SharedTile(b, shared, staging.getLayout(),
               staging.getTile().getElementType(), ownLayout)
        .write(Fragment::build(ownLayout, [&](IndexBits index) {
          return source[first | depositBits(index, inside)];
        }));
    simt::FenceSharedOp::create(b);
    simt::SubgroupBarrierOp::create(b);
    Value column = b.i32(first % columns), row = b.i32(first / columns);
    simt::StoreBoxOp::create(b, shared, in.getMap(),
                             shift(origin, column, row, b), isFirst);
  }
  return {};
}

void kiln::populatePipelinePatterns(const Distribution &distribution,
                                    RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, specializeWarps, createPipeline,
                  tmaLoad, consumerWait, consumerRelease, createPingPong,
                  pingPongWait, pingPongArrive, tmaStore);
}
