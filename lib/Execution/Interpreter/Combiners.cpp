//===- Combiners.cpp - Tile ops with a scalar region ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileDecoder.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

/// A region over scalars, applied to many sets of arguments at once.
class TileDecoder::ScalarRegion {
public:
  explicit ScalarRegion(TileContext &context) : decoder(context, maxLanes) {}

  /// Runs the region for each `i` below `count`, on the arguments `read(k, i)`,
  /// and passes its results to `write(k, i, word)`. No write comes before the
  /// reads for its own `i` or a lower one.
  template <typename Read, typename Write>
  Status apply(Frame &outer, size_t count, Read read, Write write) {
    for (auto [outside, inside] : captures)
      std::fill_n((*frame)[inside], maxLanes, *outer[outside]);
    for (size_t first = 0; first < count; first += maxLanes) {
      unsigned lanes = std::min<size_t>(maxLanes, count - first);
      for (auto [k, slot] : llvm::enumerate(arguments))
        for (unsigned lane = 0; lane < lanes; ++lane)
          (*frame)[slot][lane] = read(k, first + lane);
      frame->start(lanes);
      for (Status status; (status = frame->resume()) != Status::Finished;)
        if (status == Status::Failed)
          return status;
      for (auto [k, slot] : llvm::enumerate(decoder.getResults()))
        for (unsigned lane = 0; lane < lanes; ++lane)
          write(k, first + lane, (*frame)[slot][lane]);
    }
    return Status::Running;
  }

  TileDecoder decoder;
  std::optional<Frame> frame;
  SmallVector<Slot> arguments;
  /// Where each value that it uses from outside is, there and here.
  SmallVector<std::pair<Slot, Slot>> captures;
};

/// The region returns `resultCount` scalars. Returns null after an error.
std::shared_ptr<TileDecoder::ScalarRegion>
TileDecoder::decodeScalarRegion(Region &region, size_t resultCount) {
  auto result = std::make_shared<ScalarRegion>(context);
  TileDecoder &inner = result->decoder;
  inner.callStack = callStack;
  SmallVector<Type> anyScalars(resultCount,
                               IndexType::get(region.getContext()));
  if (failed(inner.decodeProgram(region, anyScalars)))
    return nullptr;

  SetVector<Value> captured;
  getUsedValuesDefinedAbove(region, captured);
  for (Value value : captured)
    result->captures.emplace_back(getSlot(value), inner.getSlot(value));
  result->arguments = inner.getSlots(region.getArguments());
  result->frame.emplace(inner.getProgram());
  return result;
}

/// The bits of a row-major index that count along `axis`, as the first of them
/// and the one after the last.
static std::pair<unsigned, unsigned> getAxisBits(Value tile, unsigned axis) {
  ArrayRef<int64_t> shape = tt::getShape(tile.getType());
  auto countBits = [&](unsigned firstDim) {
    return llvm::Log2_64(
        ShapedType::getNumElements(shape.drop_front(firstDim)));
  };
  return {countBits(axis + 1), countBits(axis)};
}

/// Makes room for one more bit in `index`, at position `bit`.
static size_t insertBit(size_t index, unsigned bit, bool value) {
  size_t below = index & llvm::maskTrailingOnes<size_t>(bit);
  return (index - below) << 1 | size_t(value) << bit | below;
}

/// Joins neighbours until one element is left. Such a tree rounds about as a
/// GPU's does, where a running sum of a long row would lose its small terms.
LogicalResult TileDecoder::decode(tt::ReduceOp op) {
  size_t arity = op.getSrcs().size();
  auto combiner = decodeScalarRegion(op.getCombiner(), arity);
  if (!combiner)
    return failure();
  size_t size = getRows(op.getSrcs().front().getType());
  auto [firstBit, endBit] = getAxisBits(op.getSrcs().front(), op.getAxis());
  SmallVector<Slot> partials;
  for (size_t k = 0; k < arity; ++k)
    partials.push_back(allocate(size / 2));

  emit([=, sources = getSlots(op.getSrcs()),
        results = getSlots(op.getResults())](Frame &frame) {
    ArrayRef<Slot> from = sources;
    size_t count = size;
    for (unsigned step = firstBit; step < endBit; ++step, from = partials) {
      auto read = [&](size_t k, size_t i) {
        bool isSecond = k >= arity;
        return frame[from[isSecond ? k - arity : k]]
                    [insertBit(i, firstBit, isSecond)];
      };
      auto write = [&](size_t k, size_t i, Word word) {
        frame[partials[k]][i] = word;
      };
      if (combiner->apply(frame, count /= 2, read, write) == Status::Failed)
        return Status::Failed;
    }
    for (auto [result, slot] : llvm::zip_equal(results, from))
      frame.move(result, slot, count);
    return Status::Running;
  });
  return success();
}

/// Doubles the length of the scanned runs in each step, by joining the last
/// element of one run to every element of the next.
LogicalResult TileDecoder::decode(tt::ScanOp op) {
  size_t arity = op.getSrcs().size();
  auto combiner = decodeScalarRegion(op.getCombiner(), arity);
  if (!combiner)
    return failure();
  size_t size = getRows(op.getSrcs().front().getType());
  auto [firstBit, endBit] = getAxisBits(op.getSrcs().front(), op.getAxis());
  auto getBitsBelow = [=](unsigned bit) {
    return (size_t(1) << bit) - (size_t(1) << firstBit);
  };
  size_t flip = op.getReverse() ? getBitsBelow(endBit) : 0;

  emit([=, sources = getSlots(op.getSrcs()),
        results = getSlots(op.getResults())](Frame &frame) {
    for (auto [result, source] : llvm::zip_equal(results, sources))
      frame.move(result, source, size);
    for (unsigned bit = firstBit; bit < endBit; ++bit) {
      auto second = [&](size_t k, size_t i) -> Word & {
        return frame[results[k]][insertBit(i, bit, true) ^ flip];
      };
      auto read = [&](size_t k, size_t i) {
        if (k >= arity)
          return second(k - arity, i);
        size_t last = insertBit(i, bit, false) | getBitsBelow(bit);
        return frame[results[k]][last ^ flip];
      };
      auto write = [&](size_t k, size_t i, Word word) { second(k, i) = word; };
      if (combiner->apply(frame, size / 2, read, write) == Status::Failed)
        return Status::Failed;
    }
    return Status::Running;
  });
  return success();
}

LogicalResult TileDecoder::decode(tt::MapElementwiseOp op) {
  size_t pack = op.getPack();
  auto body = decodeScalarRegion(op.getRegion(), op.getNumResults() * pack);
  if (!body)
    return failure();
  size_t size = getRows(op.getSrcs().front().getType());
  emit([=, sources = getSlots(op.getSrcs()),
        results = getSlots(op.getResults())](Frame &frame) {
    auto read = [&](size_t k, size_t i) {
      return frame[sources[k / pack]][i * pack + k % pack];
    };
    auto write = [&](size_t k, size_t i, Word word) {
      frame[results[k / pack]][i * pack + k % pack] = word;
    };
    return body->apply(frame, size / pack, read, write);
  });
  return success();
}
