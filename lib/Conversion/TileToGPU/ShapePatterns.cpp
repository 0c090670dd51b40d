//===- ShapePatterns.cpp - Ops that rearrange a tile ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each op converts its operands to the layout from which it only has to rename
// registers. After layout assignment that conversion is the identity.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace kiln;
using namespace mlir;

static Fragment getIn(const Layout &layout, Value tile, Value converted,
                      ThreadBuilder &b) {
  return convertLayout(b, b.unpack(tile, converted), layout).front();
}

static Values makeRange(tt::MakeRangeOp op, tt::MakeRangeOp::Adaptor,
                        ThreadBuilder &b) {
  Layout layout = b.getLayout(op);
  Value thread = b.getThreadIndex(layout);
  return {b.pack(op, Fragment::build(layout, [&](IndexBits index) {
                   return arith::AddIOp::create(
                       b, thread, b.i32(op.getStart() + int64_t{index}),
                       arith::IntegerOverflowFlags::nsw);
                 }))};
}

static Values splat(tt::SplatOp op, tt::SplatOp::Adaptor in, ThreadBuilder &b) {
  return {vector::BroadcastOp::create(b, b.convertType(op), in.getSrc())};
}

static Values unsplat(tt::UnsplatOp, tt::UnsplatOp::Adaptor in,
                      ThreadBuilder &b) {
  return b.getElements(in.getSrc());
}

/// For the ops that keep each element's row-major index.
template <typename Op>
static Values keepIndices(Op op, typename Op::Adaptor in, ThreadBuilder &b) {
  if (b.getLayout(op.getSrc()) == b.getLayout(op))
    return {in.getSrc()};
  return {b.pack(op, getIn(b.getLayout(op), op.getSrc(), in.getSrc(), b))};
}

static Values broadcast(tt::BroadcastOp op, tt::BroadcastOp::Adaptor in,
                        ThreadBuilder &b) {
  IndexBits added =
      broadcastBits(op.getSrc().getType().getShape(), op.getType().getShape());
  Layout layout = b.getLayout(op);
  Fragment source =
      getIn(removeBits(layout, added), op.getSrc(), in.getSrc(), b);
  return {b.pack(op, Fragment::build(layout, [&](IndexBits index) {
                   return source[extractBits(index, ~added)];
                 }))};
}

static Values trans(tt::TransOp op, tt::TransOp::Adaptor in, ThreadBuilder &b) {
  auto transpose = [&](IndexBits index) {
    return transposeIndex(index, op.getSrc().getType().getShape(),
                          op.getOrder());
  };
  Fragment source = b.unpack(op.getSrc(), in.getSrc());
  Fragment result{source.layout.compose(transpose), source.registers};
  for (IndexBits index : eachIndex(source.layout.span(Level::Register)))
    result[transpose(index)] = source[index];
  return {b.pack(op, convertLayout(b, result, b.getLayout(op)).front())};
}

static Values interleave(tt::JoinOp op, tt::JoinOp::Adaptor in,
                         ThreadBuilder &b) {
  Layout layout = b.getLayout(op), half = removeBits(layout, 1);
  Fragment lhs = getIn(half, op.getLhs(), in.getLhs(), b);
  Fragment rhs = getIn(half, op.getRhs(), in.getRhs(), b);
  Value isRight = layout.threadSpan() & 1 ? b.hasIndex(layout, 1, 1) : Value();
  return {b.pack(op, Fragment::build(layout, [&](IndexBits index) {
                   if (isRight)
                     return b.select(isRight, rhs[index >> 1], lhs[index >> 1]);
                   return (index & 1 ? rhs : lhs)[index >> 1];
                 }))};
}

static Values split(tt::SplitOp op, tt::SplitOp::Adaptor in, ThreadBuilder &b) {
  Layout half = b.getLayout(op.getLhs());
  Fragment pairs =
      getIn(insertRegisterBits(half, 1), op.getSrc(), in.getSrc(), b);
  Values halves;
  for (IndexBits side : {0, 1})
    halves.push_back(
        b.pack(op.getLhs(), Fragment::build(half, [&](IndexBits i) {
                 return pairs[i << 1 | side];
               })));
  return halves;
}

void kiln::populateShapePatterns(const Distribution &distribution,
                                 RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, makeRange, splat, unsplat,
                  keepIndices<tt::ReshapeOp>, keepIndices<tt::ExpandDimsOp>,
                  keepIndices<tile::ConvertLayoutOp>, broadcast, trans,
                  interleave, split);
}
