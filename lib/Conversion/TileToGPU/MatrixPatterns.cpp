//===- MatrixPatterns.cpp - Shared tiles and MMAs -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "SharedTile.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Chip/Costs.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Shared tiles
//===----------------------------------------------------------------------===//

static Values alloc(tile::AllocOp op, tile::AllocOp::Adaptor,
                    ThreadBuilder &b) {
  int64_t bytes = op.getType().getBytes();
  return {simt::SharedAllocOp::create(b, op.getStages() * bytes,
                                      /*offset=*/nullptr,
                                      getSwizzleAlignment(bytes))};
}

static Values view(tile::ViewOp op, tile::ViewOp::Adaptor in,
                   ThreadBuilder &b) {
  if (!in.getStage())
    return {in.getSource()};
  return {b.advance(
      in.getSource(),
      arith::MulIOp::create(b, in.getStage(), b.i32(op.getType().getBytes())))};
}

static Values write(tile::WriteOp op, tile::WriteOp::Adaptor in,
                    ThreadBuilder &b) {
  tile::SharedType type = op.getDestination().getType();
  Fragment source = b.unpack(op.getSource(), in.getSource());
  SharedTile(b, in.getDestination(), type.getLayout(),
             type.getTile().getElementType(), source.layout)
      .write(source);
  return {};
}

static Values read(tile::ReadOp op, tile::ReadOp::Adaptor in,
                   ThreadBuilder &b) {
  Layout layout = b.getLayout(op);
  SharedTile source(b, in.getSource(), op.getSource().getType().getLayout(),
                    op.getType().getElementType(), layout);
  return {b.pack(op, Fragment::build(layout, [&](IndexBits index) {
                   return source.read(index);
                 }))};
}

static Values commitLoads(tile::CommitLoadsOp, tile::CommitLoadsOp::Adaptor,
                          ThreadBuilder &b) {
  simt::CommitCopiesOp::create(b);
  return {};
}

static Values waitTiles(tile::WaitTilesOp op, tile::WaitTilesOp::Adaptor,
                        ThreadBuilder &b) {
  if (op.getPending())
    simt::AwaitCopiesOp::create(b, op.getPendingAttr());
  // The fence also waits for every load that is in flight.
  if (b.distribution.hasAsyncMma)
    simt::FenceSharedOp::create(b);
  gpu::BarrierOp::create(b);
  return {};
}

//===----------------------------------------------------------------------===//
// MMAs
//===----------------------------------------------------------------------===//

namespace {

/// One matrix of a dot, split into the fragments of single instructions.
class Operand {
public:
  Operand(ThreadBuilder &b, Value tile, Value converted,
          const MatrixFragment &fragment, const Layout &layout)
      : b(b) {
    auto shared = dyn_cast<tile::SharedType>(tile.getType());
    RankedTensorType type =
        shared ? shared.getTile() : cast<RankedTensorType>(tile.getType());
    bits = fragment.embed(type.getShape().back()).registers;
    if (shared)
      memory.emplace(b, converted, shared.getLayout(), type.getElementType(),
                     layout, bits);
    else
      held = b.unpack(tile, converted);
  }

  /// The first index of each instruction's part.
  SmallVector<IndexBits> getOrigins() const {
    return eachIndex(held.layout.span(Level::Register) & ~llvm::sum_of(bits));
  }

  Values getElements(IndexBits origin) {
    return llvm::map_to_vector<6>(combineBits(bits), [&](IndexBits index) {
      return memory ? memory->read(origin | index) : held[origin | index];
    });
  }

  Value &operator[](IndexBits origin) {
    if (!parts.contains(origin))
      parts[origin] = b.makeVector(getElements(origin));
    return parts[origin];
  }

  /// The whole matrix, from its parts.
  Value pack(Value tile) {
    for (IndexBits origin : getOrigins())
      for (auto [index, value] :
           llvm::zip_equal(combineBits(bits), b.getElements((*this)[origin])))
        held[origin | index] = value;
    return b.pack(tile, held);
  }

private:
  ThreadBuilder &b;
  Layout::Bases bits;
  Fragment held;
  std::optional<SharedTile> memory;
  std::map<IndexBits, Value> parts;
};

} // namespace

static Value multiplyInRegisters(tile::MmaOp op, tile::MmaOp::Adaptor in,
                                 ThreadBuilder &b) {
  const MatrixInstruction &instruction = op.getInstruction();
  Operand lhs(b, op.getA(), in.getA(), instruction.a, op.getALayout());
  Operand rhs(b, op.getB(), in.getB(), instruction.b, op.getBLayout());
  Operand accumulator(b, op.getC(), in.getC(), instruction.accumulator,
                      op.getAccumulatorLayout());
  int64_t columns = op.getType().getShape().back();
  SmallVector<Operand, 0> scales;
  for (auto [operand, tile] : llvm::enumerate(op.getScales()))
    scales.emplace_back(b, tile, in.getScales()[operand],
                        instruction.scales[operand],
                        op.getScaleLayout(operand));
  auto multiply = [&](ArrayRef<IndexBits> origins) {
    for (int64_t k = 0; k < op.getDepth(); k += instruction.k) {
      for (IndexBits origin : origins) {
        Value left = lhs[op.getAIndex(origin) + k];
        Value right = rhs[op.getBIndex(origin) + k * columns];
        Values parts;
        for (auto [operand, matrix] : llvm::enumerate(scales))
          parts.push_back(matrix[op.getScaleIndex(operand, origin) +
                                 k / instruction.scaleRun]);
        accumulator[origin] =
            simt::MmaOp::create(b, accumulator[origin].getType(), op.getShape(),
                                left, right, accumulator[origin], parts);
      }
    }
  };
  // Sums that start at zero are new tiles. If half of one is finished first,
  // its users can free those registers before the other half takes its own.
  SmallVector<IndexBits> origins = accumulator.getOrigins();
  size_t first =
      isZeroTile(op.getC()) && origins.size() >= 2 * costs::independentChains
          ? origins.size() / 2
          : 0;
  multiply(ArrayRef(origins).take_front(first));
  multiply(ArrayRef(origins).drop_front(first));
  return accumulator.pack(op);
}

/// The address and the layout of the part of a shared operand that the thread's
/// warpgroup reads. `getIndex` maps an index of the accumulator to one of the
/// operand.
static std::pair<Value, simt::SharedMatrixAttr>
describeSharedOperand(tile::MmaOp op, Value operand, Value base,
                      unsigned depthAxis, IndexBits origin,
                      function_ref<IndexBits(IndexBits)> getIndex,
                      ThreadBuilder &b) {
  const MatrixInstruction &instruction = op.getInstruction();
  auto type = cast<tile::SharedType>(operand.getType());
  ArrayRef<int64_t> shape = type.getTile().getShape();
  Swizzle swizzle =
      *matchSwizzled(type.getLayout(), shape, type.getElementBytes());
  auto getOffset = getByteOffsets(type.getLayout(), type.getElementBytes());

  SmallVector<unsigned> starts;
  for (int64_t k = 0; k < op.getDepth(); k += instruction.k)
    starts.push_back(getOffset(getIndex(origin) |
                               depositBits(k, axisBits(shape, depthAxis))));
  auto matrix = b.getAttr<simt::SharedMatrixAttr>(
      type.getTile().getElementType(), swizzle.bytes,
      shape[swizzle.outer] * swizzle.bytes, swizzleRows * swizzle.bytes,
      swizzle.inner != depthAxis, starts);

  Layout::Bases warpgroups;
  for (auto [position, bit] : llvm::enumerate(op.getSubgroups()))
    warpgroups.push_back(
        1U << position < instruction.subgroups ? 0 : getOffset(getIndex(bit)));
  return {b.advance(base, b.mapSubgroup(warpgroups)), matrix};
}

static Value multiplyByWgmma(tile::MmaOp op, tile::MmaOp::Adaptor in,
                             ThreadBuilder &b) {
  const MatrixInstruction &instruction = op.getInstruction();
  unsigned columns = op.getType().getRank() - 1;
  bool startsAtZero = isZeroTile(op.getC());
  Operand accumulator(b, op.getC(), in.getC(), instruction.accumulator,
                      op.getAccumulatorLayout());
  std::optional<Operand> held;
  if (isa<TensorType>(op.getA().getType()))
    held.emplace(b, op.getA(), in.getA(), instruction.a, op.getALayout());

  // ptxas ends a group at each further fence, and a wait for the group before
  // then waits for a part of this one.
  bool needsOneFence =
      !held &&
      (startsAtZero || (op.getInFlight() && isa<BlockArgument>(op.getC())));
  for (IndexBits origin : accumulator.getOrigins()) {
    std::pair<Value, simt::SharedMatrixAttr> left;
    if (held) {
      Values steps;
      for (int64_t k = 0; k < op.getDepth(); k += instruction.k)
        steps.append(held->getElements(op.getAIndex(origin) + k));
      left.first = b.makeVector(steps);
    } else {
      left = describeSharedOperand(
          op, op.getA(), in.getA(), columns, origin,
          [&](IndexBits index) { return op.getAIndex(index); }, b);
    }
    auto right = describeSharedOperand(
        op, op.getB(), in.getB(), columns - 1, origin,
        [&](IndexBits index) { return op.getBIndex(index); }, b);
    Value &part = accumulator[origin];
    part = simt::MmaAsyncOp::create(b, part.getType(), op.getShapeAttr(),
                                    left.first, left.second, right.first,
                                    right.second, startsAtZero ? Value() : part,
                                    needsOneFence && origin);
  }
  simt::CommitMmaOp::create(b);
  Value result = accumulator.pack(op);
  return op.getInFlight() ? result
                          : simt::AwaitMmaOp::create(b, result.getType(),
                                                     /*pending=*/0, result);
}

static Values mma(tile::MmaOp op, tile::MmaOp::Adaptor in, ThreadBuilder &b) {
  return {op.getInstruction().isAsync ? multiplyByWgmma(op, in, b)
                                      : multiplyInRegisters(op, in, b)};
}

static Values waitMma(tile::WaitMmaOp op, tile::WaitMmaOp::Adaptor in,
                      ThreadBuilder &b) {
  return {simt::AwaitMmaOp::create(b, in.getAccumulator().getType(),
                                   op.getPending(), in.getAccumulator())};
}

void kiln::populateMatrixPatterns(const Distribution &distribution,
                                  RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, alloc, view, write, read, commitLoads,
                  waitTiles, mma, waitMma);
}
