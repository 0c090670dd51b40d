//===- MatrixLayout.cpp - A matrix across lanes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixLayout.h"

#include "kiln/Dialect/SIMT/Transforms/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

static Value createBits(ImplicitLocOpBuilder &b, IndexBits bits) {
  return createI32(b, static_cast<int32_t>(bits));
}

Layout::Bases simt::toMatrixIndices(ArrayRef<IndexBits> bases,
                                    const MatrixFragment &fragment) {
  return llvm::map_to_vector<6>(bases, [&](IndexBits index) {
    return index / fragment.columns << rowShift | index % fragment.columns;
  });
}

Value simt::createLaneIndex(ImplicitLocOpBuilder &b,
                            ArrayRef<IndexBits> bases) {
  // Bits that move equally far move together.
  std::map<int, IndexBits> moves;
  for (auto [bit, basis] : llvm::enumerate(bases))
    if (basis != 0)
      moves[std::countr_zero(basis) - static_cast<int>(bit)] |= 1U << bit;

  Value lane = createLaneId(b), index = createI32(b, 0);
  for (auto [distance, mask] : moves) {
    Value field = arith::AndIOp::create(b, lane, createBits(b, mask));
    Value amount = createI32(b, std::abs(distance));
    field = distance < 0 ? b.createOrFold<arith::ShRUIOp>(field, amount)
                         : b.createOrFold<arith::ShLIOp>(field, amount);
    index = b.createOrFold<arith::OrIOp>(field, index);
  }
  return index;
}

MatrixReader::MatrixReader(ImplicitLocOpBuilder &b, Value registers,
                           const MatrixLayout &layout,
                           ArrayRef<IndexBits> wanted)
    : b(b), layout(layout),
      held(vector::ToElementsOp::create(b, registers).getElements()),
      varying(llvm::sum_of(wanted) & layout.getRegisterBits()) {
  if (wanted == ArrayRef(layout.lanes))
    return;
  sourceLane =
      createLaneIndex(b, llvm::map_to_vector(wanted, [&](IndexBits bit) {
                        return findLane(bit);
                      }));
  sourceRegister =
      createLaneIndex(b, llvm::map_to_vector(wanted, [&](IndexBits bit) {
                        return bit & varying;
                      }));
}

IndexBits MatrixReader::findLane(IndexBits index) const {
  IndexBits lane = 0;
  for (auto [bit, basis] : llvm::enumerate(layout.lanes))
    if (index & basis)
      lane |= 1U << bit;
  return lane;
}

/// A shuffle reads the same register of every lane, so each register that some
/// lane wants takes one.
Value MatrixReader::shuffle(IndexBits index) {
  Value lane =
      b.createOrFold<arith::OrIOp>(sourceLane, createBits(b, findLane(index)));
  Value width = createI32(b, 1 << layout.lanes.size());
  Value result;
  for (IndexBits choice : combineBits(eachBit(varying))) {
    Value candidate = createWordShuffles(
        b, held[extractBits(index | choice, layout.getRegisterBits())], lane,
        width, gpu::ShuffleMode::IDX);
    if (result)
      candidate = arith::SelectOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, sourceRegister,
                                createBits(b, choice)),
          candidate, result);
    result = candidate;
  }
  return result;
}

Value MatrixReader::operator[](IndexBits index) {
  Value &element = elements[index];
  if (element)
    return element;
  if (index & ~layout.bits)
    element = arith::ConstantOp::create(b, b.getZeroAttr(held[0].getType()));
  else if (sourceLane)
    element = shuffle(index);
  else
    element = held[extractBits(index, layout.getRegisterBits())];
  return element;
}
