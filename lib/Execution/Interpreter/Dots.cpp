//===- Dots.cpp - tt.dot and tt.dot_scaled --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Floats are multiplied and summed as doubles and rounded once, which is at
// least as precise as any `inputPrecision` asks.
//
//===----------------------------------------------------------------------===//

#include "TileDecoder.h"

#include <cmath>

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

namespace {
/// A stack of row-major matrices in a frame.
struct Matrices {
  Matrices(Value value, Decoder &decoder)
      : slot(decoder.getSlot(value)), type(value.getType()) {
    ArrayRef<int64_t> shape = tt::getShape(value.getType());
    batches = ShapedType::getNumElements(shape.drop_back(2));
    rows = shape.drop_back().back();
    columns = shape.back();
  }

  size_t size() const { return batches * rows * columns; }

  /// The elements as `T`, by way of `Read`.
  template <typename T, typename Read = T>
  std::vector<T> read(Frame &frame) const {
    std::vector<T> values(size());
    for (auto [i, value] : llvm::enumerate(values))
      value = type.read<Read>(frame[slot][i]);
    return values;
  }

  Slot slot;
  ElementType type;
  size_t batches, rows, columns;
};

/// One operand of `tt.dot_scaled`.
struct ScaledOperand {
  /// The elements, unpacked and multiplied by their scales.
  std::vector<double> read(Frame &frame) const;

  Matrices data;
  std::optional<Matrices> scales;
  tt::ScaledFormat format;
  bool isLeft;
  bool isPackedAlongK;
};
} // namespace

/// Sets the words at `result` to `a * b + c`.
template <typename T, typename Read = T>
static void multiplyAdd(Frame &frame, Slot result, const std::vector<T> &a,
                        const std::vector<T> &b, const Matrices &c) {
  std::vector<T> accumulator = c.read<T, Read>(frame);
  size_t depth = a.size() / (c.batches * c.rows);
  for (size_t row = 0; row < c.batches * c.rows; ++row) {
    T *sum = &accumulator[row * c.columns];
    for (size_t k = 0; k < depth; ++k) {
      T left = a[row * depth + k];
      const T *right = &b[(row / c.rows * depth + k) * c.columns];
      for (size_t column = 0; column < c.columns; ++column)
        sum[column] += left * right[column];
    }
  }
  for (auto [i, sum] : llvm::enumerate(accumulator))
    frame[result][i] = c.type.write(sum);
}

LogicalResult TileDecoder::decode(tt::DotOp op) {
  emit([result = getSlot(op), a = Matrices(op.getA(), *this),
        b = Matrices(op.getB(), *this),
        c = Matrices(op.getC(), *this)](Frame &frame) {
    if (c.type.isFloat())
      multiplyAdd(frame, result, a.read<double>(frame), b.read<double>(frame),
                  c);
    else
      multiplyAdd<Word, int64_t>(frame, result, a.read<Word, int64_t>(frame),
                                 b.read<Word, int64_t>(frame), c);
  });
  return success();
}

static const llvm::fltSemantics &getSemantics(tt::ScaledFormat format) {
  switch (format) {
  case tt::ScaledFormat::E4M3:
    return APFloat::Float8E4M3FN();
  case tt::ScaledFormat::E5M2:
    return APFloat::Float8E5M2();
  case tt::ScaledFormat::E2M3:
    return APFloat::Float6E2M3FN();
  case tt::ScaledFormat::E3M2:
    return APFloat::Float6E3M2FN();
  case tt::ScaledFormat::E2M1:
    return APFloat::Float4E2M1FN();
  case tt::ScaledFormat::BF16:
    return APFloat::BFloat();
  case tt::ScaledFormat::FP16:
    return APFloat::IEEEhalf();
  }
  llvm_unreachable("unknown scaled format");
}

std::vector<double> ScaledOperand::read(Frame &frame) const {
  const llvm::fltSemantics &semantics = getSemantics(format);
  unsigned width = APFloat::semanticsSizeInBits(semantics);
  FloatFormat elementFormat(semantics);
  FloatFormat powersOfTwo(APFloat::Float8E8M0FNU());

  size_t perByte = format == tt::ScaledFormat::E2M1 ? 2 : 1;
  size_t columnPack = isLeft == isPackedAlongK ? perByte : 1;
  size_t rowPack = perByte / columnPack;
  size_t rows = data.rows * rowPack, columns = data.columns * columnPack;

  std::vector<double> values(data.size() * perByte);
  for (auto [i, value] : llvm::enumerate(values)) {
    size_t batch = i / (rows * columns);
    size_t row = i / columns % rows, column = i % columns;
    Word word =
        frame[data.slot][(batch * data.rows + row / rowPack) * data.columns +
                         column / columnPack];
    word >>= width * (row % rowPack + column % columnPack);
    value = elementFormat.decode(word & llvm::maskTrailingOnes<Word>(width));
    if (!scales)
      continue;

    size_t run = isLeft ? column * scales->columns / columns
                        : row * scales->columns / rows;
    size_t line = batch * scales->rows + (isLeft ? row : column);
    Word scale = frame[scales->slot][line * scales->columns + run];
    value *= scales->type.isFloat() ? scales->type.read<double>(scale)
                                    : powersOfTwo.decode(scale);
  }
  return values;
}

LogicalResult TileDecoder::decode(tt::DotScaledOp op) {
  auto getScales = [&](Value scales) {
    return scales ? std::optional(Matrices(scales, *this)) : std::nullopt;
  };
  ScaledOperand a{Matrices(op.getA(), *this), getScales(op.getAScale()),
                  op.getAFormat(), /*isLeft=*/true, op.getLhsKPack()};
  ScaledOperand b{Matrices(op.getB(), *this), getScales(op.getBScale()),
                  op.getBFormat(), /*isLeft=*/false, op.getRhsKPack()};
  emit([a, b, result = getSlot(op),
        c = Matrices(op.getC(), *this)](Frame &frame) {
    multiplyAdd(frame, result, a.read(frame), b.read(frame), c);
  });
  return success();
}
