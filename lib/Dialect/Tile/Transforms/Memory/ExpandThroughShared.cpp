//===- ExpandThroughShared.cpp - Ops that index other threads' data -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_EXPANDTHROUGHSHAREDPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Stores `tile` in a new row-major array, and returns the array.
static Value share(TileBuilder &b, Value tile) {
  ArrayRef<int64_t> shape = tt::getShape(tile.getType());
  Value array =
      allocateShared(b, getElementTypeOrSelf(tile), computeProduct(shape));
  Value offsets = b.offsets(shape, computeStrides(shape));
  tt::StoreOp::create(b, b.addPointer(array, offsets), tile);
  return array;
}

/// A loop over k that adds the outer product of A's column and B's row.
static Value expand(TileBuilder &b, tt::DotOp dot) {
  addRemark(dot,
            "multiplies element by element, through shared memory: the chip "
            "has no tensor-core instruction for these types and this shape");
  ArrayRef<int64_t> shape = dot.getType().getShape();
  Type resultElement = dot.getType().getElementType();
  bool isNarrow = resultElement.isFloat(8) || resultElement.isFloat(16);
  Type element = isNarrow ? b.getF32Type() : resultElement;
  unsigned rows = shape.size() - 2, columns = shape.size() - 1;

  // With k as the row of both arrays, a thread's operands are neighbours.
  auto order = llvm::to_vector(llvm::seq<int32_t>(shape.size()));
  std::swap(order[rows], order[columns]);
  Value transposed = tt::TransOp::create(b, dot.getA(), order);
  Value aArray = share(b, transposed), bArray = share(b, dot.getB());
  int64_t depth = tt::getShape(dot.getB().getType())[rows];

  SmallVector<int64_t> flipped(shape);
  std::swap(flipped[rows], flipped[columns]);
  auto loadLine = [&](Value array, unsigned axis, Value k) {
    SmallVector<int64_t> line(flipped), stored(shape.drop_back(2));
    line[axis] = 1;
    stored.append({depth, shape[axis]});
    SmallVector<int64_t> strides = computeStrides(stored);
    strides[rows] = strides[columns] = 1;
    Value offsets = b.binary<arith::AddIOp>(
        b.offsets(line, strides), b.binary<arith::MulIOp>(k, shape[axis]));
    Value operands = tt::LoadOp::create(b, b.addPointer(array, offsets));
    return b.stretch(b.convert(operands, element), flipped);
  };

  Type i32 = b.getI32Type();
  Value zero = b.constant(i32, 0), end = b.constant(i32, depth);
  // The loop adds up the transpose, so that its layout is its own choice.
  Value one = b.constant(i32, 1),
        initial = tt::TransOp::create(b, b.convert(dot.getC(), element), order);
  auto loop = scf::ForOp::create(b, zero, end, one, initial);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Value column = loadLine(aArray, rows, loop.getInductionVar());
    Value row = loadLine(bArray, columns, loop.getInductionVar());
    Value sum = loop.getRegionIterArg(0);
    if (element.isInteger())
      sum = b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(column, row), sum);
    else
      sum = math::FmaOp::create(b, column, row, sum);
    scf::YieldOp::create(b, sum);
  }
  return b.convert(tt::TransOp::create(b, loop.getResult(0), order),
                   resultElement);
}

/// Indices are unsigned, so that a byte reaches 256 elements.
static Value widenIndices(TileBuilder &b, Value indices) {
  if (getElementTypeOrSelf(indices).getIntOrFloatBitWidth() >= 32)
    return indices;
  return arith::ExtUIOp::create(
      b, tt::withElementType(indices.getType(), b.getI32Type()), indices);
}

static Value expand(TileBuilder &b, tt::GatherOp gather) {
  ArrayRef<int64_t> source = gather.getSrc().getType().getShape();
  unsigned axis = gather.getAxis();
  Value array = share(b, gather.getSrc());

  // An index out of range gives any element, but stays inside the array.
  Value indices = b.binary<arith::AndIOp>(
      b.resize(widenIndices(b, gather.getIndices()), b.getI32Type()),
      source[axis] - 1);
  SmallVector<int64_t> strides = computeStrides(source);
  Value along =
      b.binary<arith::MulIOp>(indices, std::exchange(strides[axis], 0));
  Value offsets = b.binary<arith::AddIOp>(
      b.offsets(gather.getType().getShape(), strides), along);
  return tt::LoadOp::create(b, b.addPointer(array, offsets));
}

static Value expand(TileBuilder &b, tt::HistogramOp histogram) {
  auto countsType = histogram.getType().clone(b.getI32Type());
  Value counts = share(b, b.constant(countsType, 0));

  Value values = b.toI64(widenIndices(b, histogram.getSrc()));
  Value inRange =
      b.compare(arith::CmpIPredicate::ult, values,
                b.constant(values.getType(), countsType.getNumElements()));
  Value bins = b.resize(values, b.getI32Type());
  Value pointers = b.addPointer(counts, bins);
  Value ones = b.constant(bins.getType(), 1);
  tt::AtomicRMWOp::create(b, ones.getType(), tt::AtomicKind::Add, pointers,
                          ones, b.both(inRange, histogram.getMask()),
                          tt::Ordering::Relaxed, tt::Scope::Block);

  Value result = tt::LoadOp::create(
      b, b.addPointer(counts, b.coordinates(countsType.getShape(), 0)));
  return b.resize(result, histogram.getType().getElementType());
}

namespace {

struct ExpandThroughShared
    : tile::impl::ExpandThroughSharedPassBase<ExpandThroughShared> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<tt::DotOp, tt::GatherOp, tt::HistogramOp>([](auto expanded) {
            TileBuilder builder(expanded);
            expanded.replaceAllUsesWith(expand(builder, expanded));
            expanded.erase();
          });
    });
  }
};

} // namespace
