//===- Vectors.cpp - Ops on one thread's vectors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

/// Regroups the bits of `source`. The first element has the lowest.
LogicalResult ThreadDecoder::emitBitcast(Value result, Value source) {
  ElementType from(source.getType()), to(result.getType());
  if (from.getWidth() == to.getWidth())
    return alias(result, source);
  // Bits move in pieces that lie within one element on each side.
  unsigned piece = std::gcd(from.getWidth(), to.getWidth());
  emit([=, in = getSlot(source), out = getSlot(result), lanes = getLanes(),
        rows = getRows(result.getType())](Frame &frame) {
    Word mask = llvm::maskTrailingOnes<Word>(piece);
    std::fill_n(frame[out], rows * lanes, 0);
    for (size_t bit = 0; bit < rows * to.getWidth(); bit += piece) {
      const Word *fromRow = frame[in] + bit / from.getWidth() * lanes;
      Word *toRow = frame[out] + bit / to.getWidth() * lanes;
      size_t fromBit = bit % from.getWidth(), toBit = bit % to.getWidth();
      for (unsigned lane = 0; lane < lanes; ++lane)
        toRow[lane] |= (fromRow[lane] >> fromBit & mask) << toBit;
    }
  });
  return success();
}

/// A position outside the vector gives poison, so any element will do.
static size_t clampPosition(Word position, size_t size) {
  return std::min<Word>(position, size - 1);
}

LogicalResult ThreadDecoder::decode(vector::ExtractOp op) {
  if (op.getStaticPosition().empty())
    return alias(op, op.getSource());
  size_t size = getRows(op.getSource().getType());
  Slot source = getSlot(op.getSource());
  unsigned lanes = getLanes();
  if (!op.hasDynamicPosition()) {
    Slot row = source + clampPosition(op.getStaticPosition()[0], size) * lanes;
    return emitRows(op, {row});
  }
  emit([=, result = getSlot(op),
        position = getSlot(op.getDynamicPosition()[0])](Frame &frame) {
    for (unsigned lane = 0; lane < lanes; ++lane)
      frame[result][lane] =
          frame[source]
               [clampPosition(frame[position][lane], size) * lanes + lane];
  });
  return success();
}

LogicalResult ThreadDecoder::decode(vector::InsertOp op) {
  if (op.getStaticPosition().empty())
    return alias(op, op.getValueToStore());
  std::vector<Slot> rows = listRows(op.getDest());
  size_t size = rows.size();
  Slot value = getSlot(op.getValueToStore());
  if (!op.hasDynamicPosition()) {
    rows[clampPosition(op.getStaticPosition()[0], size)] = value;
    return emitRows(op, std::move(rows));
  }
  emit([=, result = getSlot(op), source = rows.front(), lanes = getLanes(),
        position = getSlot(op.getDynamicPosition()[0])](Frame &frame) {
    std::copy_n(frame[source], size * lanes, frame[result]);
    for (unsigned lane = 0; lane < lanes; ++lane)
      frame[result][clampPosition(frame[position][lane], size) * lanes + lane] =
          frame[value][lane];
  });
  return success();
}

LogicalResult ThreadDecoder::decode(vector::ShuffleOp op) {
  std::vector<Slot> sources = listRows(op.getOperands()), rows;
  for (int64_t position : op.getMask())
    rows.push_back(sources[clampPosition(position, sources.size())]);
  return emitRows(op, std::move(rows));
}

/// Combines from the left, starting with the accumulator if there is one.
LogicalResult ThreadDecoder::decode(vector::ReductionOp op) {
  ElementFunction combine =
      getCombiner(vector::stringifyCombiningKind(op.getKind()), op.getType());
  if (!combine)
    return refuse(op);
  std::vector<Slot> rows = listRows(op.getVector());
  if (Value accumulator = op.getAcc())
    rows.insert(rows.begin(), getSlot(accumulator));
  emit([=, result = getSlot(op), lanes = getLanes()](Frame &frame) {
    std::copy_n(frame[rows.front()], lanes, frame[result]);
    for (Slot row : llvm::drop_begin(rows)) {
      std::array<Word, maxLanes> next;
      const Word *operands[] = {frame[result], frame[row]};
      combine(next.data(), operands, lanes);
      std::copy_n(next.data(), lanes, frame[result]);
    }
  });
  return success();
}

/// The offset of a slice of a vector with one dimension.
static int64_t getOffset(ArrayAttr offsets) {
  return offsets.empty() ? 0 : cast<IntegerAttr>(offsets[0]).getInt();
}

LogicalResult ThreadDecoder::decodeVectorOp(Operation *op) {
  using namespace vector;
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ExtractOp, InsertOp, ShuffleOp, ReductionOp>(
          [&](auto op) { return decode(op); })
      .Case<BitCastOp, ShapeCastOp>(
          [&](auto op) { return emitBitcast(op, op.getSource()); })
      .Case([&](FromElementsOp op) {
        return emitRows(op, listRows(op.getElements()));
      })
      .Case([&](ToElementsOp op) {
        for (auto [result, row] :
             llvm::zip_equal(op.getElements(), listRows(op.getSource())))
          (void)emitRows(result, {row});
        return success();
      })
      .Case([&](BroadcastOp op) {
        std::vector<Slot> rows = listRows(op.getSource());
        rows.resize(getRows(op.getType()), getSlot(op.getSource()));
        return emitRows(op, std::move(rows));
      })
      .Case([&](ExtractStridedSliceOp op) {
        std::vector<Slot> rows = listRows(op.getSource());
        return emitRows(op, ArrayRef(rows).slice(getOffset(op.getOffsets()),
                                                 getRows(op.getType())));
      })
      .Case([&](InsertStridedSliceOp op) {
        std::vector<Slot> rows = listRows(op.getDest());
        llvm::copy(listRows(op.getValueToStore()),
                   rows.begin() + getOffset(op.getOffsets()));
        return emitRows(op, std::move(rows));
      })
      .Case([&](InterleaveOp op) {
        return emitInterleaved(op, op.getLhs(), op.getRhs());
      })
      .Case([&](DeinterleaveOp op) {
        return emitDeinterleaved(op.getRes1(), op.getRes2(), op.getSource());
      })
      .Case([&](StepOp op) {
        return defineConstant(
            op, llvm::to_vector(llvm::seq<Word>(getRows(op.getType()))));
      })
      .Case(
          [&](FMAOp op) { return emitLibdeviceCall(op->getResult(0), "fma"); })
      .Default(refuse);
}
