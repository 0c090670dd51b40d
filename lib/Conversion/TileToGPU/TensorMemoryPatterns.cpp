//===- TensorMemoryPatterns.cpp - tcgen05 and its memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mbarriers.h"
#include "Patterns.h"
#include "SharedTile.h"
#include "Tcgen05.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace kiln;
using namespace mlir;

static constexpr unsigned wordBits = 32;

static Value add(Value address, uint32_t offset, ThreadBuilder &b) {
  return b.createOrFold<arith::AddIOp>(address, b.i32(offset));
}

//===----------------------------------------------------------------------===//
// Allocation
//===----------------------------------------------------------------------===//

static Values isSubgroup(tile::IsSubgroupOp op, tile::IsSubgroupOp::Adaptor,
                         ThreadBuilder &b) {
  return {isInSubgroup(op.getNumber(), b)};
}

static OpBuilder inFirstSubgroup(ThreadBuilder &b) {
  return scf::IfOp::create(b, isInSubgroup(0, b))
      .getThenBodyBuilder(b.getListener());
}

static Values alloc(tile::TmemAllocOp op, tile::TmemAllocOp::Adaptor,
                    ThreadBuilder &b) {
  Value slot = simt::SharedAllocOp::create(b, wordBits / 8);
  OpBuilder first = inFirstSubgroup(b);
  simt::TmemAllocOp::create(first, b.getLoc(), op.getColumns(), slot);
  simt::TmemReleaseOp::create(b);
  simt::BarrierOp::create(b, /*id=*/0, b.distribution.getBlockThreads());
  simt::TmemAcquireOp::create(b);
  // A shuffled address can stay in the subgroup's uniform registers.
  return {
      b.shuffleFrom(simt::LoadOp::create(b, b.getI32Type(), slot), b.i32(0))};
}

static Values dealloc(tile::TmemFreeOp op, tile::TmemFreeOp::Adaptor in,
                      ThreadBuilder &b) {
  gpu::BarrierOp::create(b);
  simt::TmemAcquireOp::create(b);
  OpBuilder first = inFirstSubgroup(b);
  simt::TmemFreeOp::create(first, b.getLoc(), in.getAddress(), op.getColumns());
  return {};
}

static Values view(tile::TmemViewOp op, tile::TmemViewOp::Adaptor in,
                   ThreadBuilder &b) {
  Value address = add(in.getAddress(), op.getColumn(), b);
  if (!in.getStage())
    return {address};
  return {arith::AddIOp::create(
      b, address,
      arith::MulIOp::create(b, in.getStage(),
                            b.i32(op.getType().getColumns())))};
}

//===----------------------------------------------------------------------===//
// Between registers and tensor memory
//===----------------------------------------------------------------------===//

namespace {
/// Splits a thread's part of a tile among loads or stores.
struct Moves {
  Moves(tile::TmemType type, Value address, const Layout &layout,
        ThreadBuilder &b);

  Value getAddress(IndexBits origin) const {
    return add(ownAddress, type.getOffset(origin), b);
  }

  tile::TmemType type;
  ThreadBuilder &b;
  Value ownAddress;
  /// The words that a thread holds side by side.
  unsigned run;
  /// The first index of each move, and what its elements add, in their order.
  SmallVector<IndexBits> origins, indices;
  /// What one move takes.
  VectorType words;
};
} // namespace

Moves::Moves(tile::TmemType type, Value address, const Layout &layout,
             ThreadBuilder &b)
    : type(type), b(b) {
  // Longer moves would need more consecutive registers than is good for ptxas.
  constexpr unsigned mostWords = 32;
  IndexBits width = type.getTile().getShape().back();
  IndexBits neighbours = layout[Level::Lane].front();
  IndexBits registers = layout.span(Level::Register);
  unsigned perWord = wordBits / type.getTile().getElementTypeBitWidth();
  run = neighbours / perWord;

  Layout::Bases bits(eachBit(neighbours - 1));
  bits.push_back(8 * width);
  for (IndexBits bit = 4 * neighbours; bit < width && (bit & registers) &&
                                       1U << bits.size() < mostWords * perWord;
       bit *= 2)
    bits.push_back(bit);
  origins = eachIndex(registers & ~llvm::sum_of(bits));
  indices = combineBits(bits);
  words = VectorType::get(indices.size() / perWord, b.getI32Type());

  auto offsets =
      llvm::map_to_vector(layout[Level::Subgroup],
                          [&](IndexBits bit) { return type.getOffset(bit); });
  ownAddress = arith::AddIOp::create(b, address, b.mapSubgroup(offsets));
}

static Values write(tile::TmemWriteOp op, tile::TmemWriteOp::Adaptor in,
                    ThreadBuilder &b) {
  Fragment source = b.unpack(op.getSource(), in.getSource());
  Moves moves(op.getDestination().getType(), in.getDestination(), source.layout,
              b);
  b.enterFirstCopy(source.layout);
  simt::TmemAcquireOp::create(b);
  for (IndexBits origin : moves.origins) {
    Value elements =
        b.makeVector(llvm::map_to_vector(moves.indices, [&](IndexBits index) {
          return source[origin | index];
        }));
    simt::TmemStoreOp::create(
        b, moves.getAddress(origin),
        b.createOrFold<vector::BitCastOp>(moves.words, elements), moves.run);
  }
  simt::TmemReleaseOp::create(b);
  return {};
}

static Values read(tile::TmemReadOp op, tile::TmemReadOp::Adaptor in,
                   ThreadBuilder &b) {
  Layout layout = b.getLayout(op);
  Moves moves(op.getSource().getType(), in.getSource(), layout, b);
  auto type =
      VectorType::get(moves.indices.size(), op.getType().getElementType());
  Fragment result{layout, Values(layout.size(Level::Register))};
  simt::TmemAcquireOp::create(b);
  for (IndexBits origin : moves.origins) {
    Value words = simt::TmemLoadOp::create(b, moves.words,
                                           moves.getAddress(origin), moves.run);
    for (auto [index, element] : llvm::zip_equal(
             moves.indices,
             b.getElements(b.createOrFold<vector::BitCastOp>(type, words))))
      result[origin | index] = element;
  }
  simt::TmemReleaseOp::create(b);
  return {b.pack(op, result)};
}

//===----------------------------------------------------------------------===//
// MMAs
//===----------------------------------------------------------------------===//

namespace {
/// A or B, of which each instruction reads the part from some index on.
class Operand {
public:
  /// An instruction takes `width` elements across k, and `depth` along it.
  Operand(Type type, Value start, unsigned depthAxis, unsigned width,
          unsigned depth)
      : start(start), tmem(dyn_cast<tile::TmemType>(type)),
        shared(dyn_cast<tile::SharedType>(type)) {
    if (!shared)
      return;
    swizzle = *matchSwizzled(shared.getLayout(), shared.getTile().getShape(),
                             shared.getElementBytes());
    getOffset = getByteOffsets(shared.getLayout(), shared.getElementBytes());
    isTransposed = swizzle.inner != depthAxis;
    rowBytes = (isTransposed ? width : depth) * shared.getElementBytes();
  }

  Value locate(IndexBits index, ThreadBuilder &b) const {
    return tmem ? add(start, tmem.getOffset(index), b) : start;
  }
  /// Null for an operand in tensor memory.
  IntegerAttr describe(IndexBits index, Builder &b) const {
    if (tmem)
      return nullptr;
    return b.getI64IntegerAttr(static_cast<int64_t>(tcgen05::describeOperand(
        shared.getTile().getShape(), swizzle, rowBytes, getOffset(index))));
  }

  bool isTransposed = false;

private:
  Value start;
  tile::TmemType tmem;
  tile::SharedType shared;
  Swizzle swizzle = {};
  unsigned rowBytes = 0;
  std::function<uint32_t(IndexBits)> getOffset;
};

/// The block scales of A or of B, in tensor memory.
class Scales {
public:
  /// Copies them from `tile` to the columns at `address`, and moves that on.
  Scales(tile::SharedType type, Value tile, Value &address, ThreadBuilder &b)
      : start(address), runs(type.getTile().getShape().back()),
        getOffset(getByteOffsets(type.getLayout(), /*elementBytes=*/1)) {
    for (uint32_t offset = 0; offset < type.getBytes(); offset += copyBytes)
      simt::TmemCopyOp::create(b, tile, tcgen05::describeScales(offset),
                               add(start, offset / columnBytes, b));
    address = add(start, type.getBytes() / columnBytes, b);
  }

  /// The words that hold the scales of `run`, from row `line` on.
  Value locate(IndexBits line, IndexBits run, ThreadBuilder &b) const {
    return add(start, getOffset(line * runs + run) / columnBytes, b);
  }

private:
  /// A quarter of the lanes has so much in one column, and gets four at once.
  static constexpr uint32_t columnBytes = 128, copyBytes = 4 * columnBytes;

  Value start;
  IndexBits runs;
  std::function<uint32_t(IndexBits)> getOffset;
};
} // namespace

static Values mma(tile::TmemMmaOp op, tile::TmemMmaOp::Adaptor in,
                  ThreadBuilder &b) {
  const MatrixInstruction &instruction = op.getInstruction();
  tile::TmemType accumulator = op.getC().getType();
  ArrayRef<int64_t> shape = accumulator.getTile().getShape();
  IndexBits columns = shape.back(), rows = shape.drop_back().back(),
            depth = op.getATile().getShape().back();
  Operand lhs(op.getA().getType(), in.getA(), shape.size() - 1, instruction.m,
              instruction.k);
  Operand rhs(op.getB().getType(), in.getB(), shape.size() - 2, instruction.n,
              instruction.k);

  simt::TmemAcquireOp::create(b);
  enterElectedLane(b);
  SmallVector<Scales, 2> scales;
  Value scratch = in.getScratch();
  for (auto [tile, converted] : llvm::zip_equal(op.getScales(), in.getScales()))
    scales.emplace_back(cast<tile::SharedType>(tile.getType()), converted,
                        scratch, b);

  auto kind = b.getAttr<simt::MmaKindAttr>(
      tcgen05::getKind(instruction, !scales.empty()));
  IndexBits inside = (instruction.m - 1) * columns + instruction.n - 1;
  for (IndexBits origin : eachIndex(allBits(shape) & ~inside)) {
    // Rows count through all matrices of a batch.
    IndexBits row = origin / columns, column = origin % columns,
              matrix = row / rows;
    for (IndexBits k = 0; k < depth; k += instruction.k) {
      tcgen05::InstructionOptions options{lhs.isTransposed, rhs.isTransposed,
                                          std::nullopt};
      Values scaleWords;
      if (!scales.empty()) {
        IndexBits run = k / instruction.scaleRun;
        options.scaleByte = run % MatrixInstruction::scalesPerWord;
        scaleWords = {scales[0].locate(row, run, b),
                      scales[1].locate(matrix * columns + column, run, b)};
      }
      IndexBits left = row * depth + k,
                right = (matrix * depth + k) * columns + column;
      simt::TmemMmaOp::create(
          b, kind,
          b.getI32IntegerAttr(static_cast<int32_t>(
              tcgen05::describeInstruction(instruction, options))),
          lhs.locate(left, b), lhs.describe(left, b), in.getB(),
          rhs.describe(right, b),
          add(in.getC(), accumulator.getOffset(origin), b),
          k == 0 ? in.getAccumulates() : b.boolean(true), scaleWords);
    }
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Handoffs
//===----------------------------------------------------------------------===//

namespace {
/// The values that stand for a handoff, and the next stage at one of its ends.
struct Handoff {
  enum Field : uint8_t { Barriers, Signalled, Awaited };

  Handoff(Value handoff, Value converted, Field end, ThreadBuilder &b)
      : op(handoff.getDefiningOp<tile::HandoffOp>()),
        cursor(unbundle(converted)[end], op.getStages(), b),
        barrier(getElementAt(unbundle(converted)[Barriers], cursor.stage,
                             mbarrierBytes, b)) {}

  tile::HandoffOp op;
  Cursor cursor;
  Value barrier;
};
} // namespace

static Values createHandoff(tile::HandoffOp op, tile::HandoffOp::Adaptor,
                            ThreadBuilder &b) {
  unsigned arrivals = op.getByMma() ? 1 : b.partition.subgroups;
  return bundle(
      op,
      {createBarriers(SmallVector<unsigned>(op.getStages(), arrivals), b),
       Cursor::create(b, b.i32(0)), Cursor::create(b, b.i32(0))},
      b);
}

static Values handoffSignal(tile::HandoffSignalOp op,
                            tile::HandoffSignalOp::Adaptor in,
                            ThreadBuilder &b) {
  Handoff handoff(op.getHandoff(), in.getHandoff(), Handoff::Signalled, b);
  if (handoff.op.getByMma()) {
    arriveAfterMmas(handoff.barrier, b);
    return {};
  }
  simt::SubgroupBarrierOp::create(b);
  arriveTogether(handoff.barrier, b);
  return {};
}

static Values handoffWait(tile::HandoffWaitOp op,
                          tile::HandoffWaitOp::Adaptor in, ThreadBuilder &b) {
  Handoff handoff(op.getHandoff(), in.getHandoff(), Handoff::Awaited, b);
  simt::MbarrierWaitOp::create(b, handoff.barrier, handoff.cursor.parity);
  // Lanes may leave the wait at different times, and what follows needs all.
  simt::SubgroupBarrierOp::create(b);
  return {handoff.cursor.stage};
}

void kiln::populateTensorMemoryPatterns(const Distribution &distribution,
                                        RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, isSubgroup, alloc, dealloc, view,
                  write, read, mma, createHandoff, handoffSignal, handoffWait);
}
