//===- Builders.cpp - Small pieces of SIMT IR -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/Builders.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kiln;

static Value createSplat(ImplicitLocOpBuilder &b, Type type, TypedAttr attr) {
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, Attribute(attr));
  return arith::ConstantOp::create(b, attr);
}

Value simt::createInt(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return createSplat(b, type,
                     b.getIntegerAttr(getElementTypeOrSelf(type), value));
}

Value simt::createI32(ImplicitLocOpBuilder &b, int32_t value) {
  return createInt(b, b.getI32Type(), value);
}

Value simt::createFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return createSplat(b, type,
                     b.getFloatAttr(getElementTypeOrSelf(type), value));
}

void simt::setContract(Operation *op, bool isSet) {
  auto flagged = cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr();
  if (!flags)
    return;
  op->setAttr(flagged.getFastMathAttrName(),
              arith::FastMathFlagsAttr::get(
                  op->getContext(),
                  arith::bitEnumSet(flags.getValue(),
                                    arith::FastMathFlags::contract, isSet)));
}

Type simt::withElementType(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

bool simt::isSupportedNumber(Type type) {
  if (type.isSignlessInteger())
    return type.getIntOrFloatBitWidth() >= 1 &&
           type.getIntOrFloatBitWidth() <= 64;
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type,
             Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType,
             Float8E5M2FNUZType, Float8E4M3B11FNUZType>(type);
}

//===----------------------------------------------------------------------===//
// The block
//===----------------------------------------------------------------------===//

ArrayRef<int32_t> simt::getKnownBlockSize(Operation *op) {
  auto function = op->getParentOfType<gpu::GPUFuncOp>();
  if (!function)
    return {};
  return function.getKnownBlockSize().value_or(ArrayRef<int32_t>());
}

std::optional<int64_t> simt::getKnownThreadCount(Operation *op) {
  ArrayRef<int32_t> size = getKnownBlockSize(op);
  if (size.empty())
    return std::nullopt;
  return llvm::product_of(size, int64_t{1});
}

template <typename OpTy>
static Value readAsI32(ImplicitLocOpBuilder &b, gpu::Dimension axis) {
  return arith::IndexCastOp::create(b, b.getI32Type(), OpTy::create(b, axis));
}

Value simt::createThreadCount(ImplicitLocOpBuilder &b, Operation *op) {
  if (std::optional<int64_t> count = getKnownThreadCount(op))
    return createI32(b, static_cast<int32_t>(*count));
  Value count = readAsI32<gpu::BlockDimOp>(b, gpu::Dimension::x);
  for (gpu::Dimension axis : {gpu::Dimension::y, gpu::Dimension::z})
    count =
        arith::MulIOp::create(b, count, readAsI32<gpu::BlockDimOp>(b, axis));
  return count;
}

Value simt::createThreadIndex(ImplicitLocOpBuilder &b, Operation *op) {
  ArrayRef<int32_t> size = getKnownBlockSize(op);
  if (!size.empty() && size[1] == 1 && size[2] == 1)
    return readAsI32<gpu::ThreadIdOp>(b, gpu::Dimension::x);
  Value index = readAsI32<gpu::ThreadIdOp>(b, gpu::Dimension::z);
  for (gpu::Dimension axis : {gpu::Dimension::y, gpu::Dimension::x}) {
    index =
        arith::MulIOp::create(b, index, readAsI32<gpu::BlockDimOp>(b, axis));
    index =
        arith::AddIOp::create(b, index, readAsI32<gpu::ThreadIdOp>(b, axis));
  }
  return index;
}

Value simt::createLaneId(ImplicitLocOpBuilder &b) {
  Value lane = gpu::LaneIdOp::create(b, /*upper_bound=*/IntegerAttr());
  return arith::IndexCastOp::create(b, b.getI32Type(), lane);
}

//===----------------------------------------------------------------------===//
// Packing
//===----------------------------------------------------------------------===//

Value simt::createSourceLane(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                             Value lane) {
  switch (op.getMode()) {
  case gpu::ShuffleMode::XOR:
    return arith::XOrIOp::create(b, lane, op.getOffset());
  case gpu::ShuffleMode::UP:
    return arith::SubIOp::create(b, lane, op.getOffset());
  case gpu::ShuffleMode::DOWN:
    return arith::AddIOp::create(b, lane, op.getOffset());
  case gpu::ShuffleMode::IDX:
    return op.getOffset();
  }
  llvm_unreachable("unknown shuffle mode");
}

Value simt::widenToBytes(ImplicitLocOpBuilder &b, Value value) {
  unsigned bits = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned wideBits = std::max(8U, llvm::bit_ceil(bits));
  if (bits == wideBits)
    return value;
  return arith::ExtUIOp::create(
      b, withElementType(value.getType(), b.getIntegerType(wideBits)), value);
}

Value simt::narrowTo(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return arith::TruncIOp::create(b, type, value);
}

using WordFn = function_ref<Value(Value)>;

static Value mapWordsOfVector(ImplicitLocOpBuilder &b, Value value, WordFn fn) {
  auto type = cast<VectorType>(value.getType());
  int64_t words = llvm::divideCeil(simt::getBitWidth(type), 32);
  int64_t paddedLength = words * 32 / type.getElementTypeBitWidth();
  auto resize = [&](Value vector, int64_t length) {
    SmallVector<int64_t> mask = llvm::to_vector(llvm::seq(length));
    for (int64_t &index : mask)
      index %= type.getNumElements();
    return b.createOrFold<vector::ShuffleOp>(vector, vector, mask);
  };

  Value padded = resize(value, paddedLength);
  auto wordsType = VectorType::get(words, b.getI32Type());
  Value packed = b.createOrFold<vector::BitCastOp>(wordsType, padded);
  SmallVector<Value> mapped;
  for (Value word : vector::ToElementsOp::create(b, packed).getElements())
    mapped.push_back(fn(word));
  packed = vector::FromElementsOp::create(b, wordsType, mapped);
  return resize(b.createOrFold<vector::BitCastOp>(padded.getType(), packed),
                type.getNumElements());
}

static Value mapWordsOfScalar(ImplicitLocOpBuilder &b, Value value, WordFn fn) {
  Type type = value.getType();
  if (type.getIntOrFloatBitWidth() > 32) {
    Value vector =
        vector::FromElementsOp::create(b, VectorType::get(1, type), value);
    return vector::ExtractOp::create(b, mapWordsOfVector(b, vector, fn), 0);
  }
  Type bitsType = b.getIntegerType(type.getIntOrFloatBitWidth());
  Value word = b.createOrFold<arith::BitcastOp>(bitsType, value);
  if (!bitsType.isInteger(32))
    word = arith::ExtUIOp::create(b, b.getI32Type(), word);
  return b.createOrFold<arith::BitcastOp>(
      type, simt::narrowTo(b, fn(word), bitsType));
}

Value simt::mapWords(ImplicitLocOpBuilder &b, Value value, WordFn move) {
  Type type = value.getType();
  if (getElementTypeOrSelf(type).isIndex()) {
    Value bits = arith::IndexCastOp::create(
        b, withElementType(type, b.getI64Type()), value);
    return arith::IndexCastOp::create(b, type, mapWords(b, bits, move));
  }
  Value wide = widenToBytes(b, value);
  Value moved = isa<VectorType>(type) ? mapWordsOfVector(b, wide, move)
                                      : mapWordsOfScalar(b, wide, move);
  return narrowTo(b, moved, type);
}

Value simt::createWordShuffles(ImplicitLocOpBuilder &b, Value value,
                               Value offset, Value width,
                               gpu::ShuffleMode mode) {
  return mapWords(b, value, [&](Value word) {
    return gpu::ShuffleOp::create(b, word, offset, width, mode)
        .getShuffleResult();
  });
}
