//===- PeelAlignment.cpp - A row's head and tail, set apart ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PeelAlignment.h"
#include "kiln/Analysis/Axes/Rows.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Dominance.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// What leaves any value as it is when combined with it.
static Value buildIdentity(TileBuilder &b, arith::AtomicRMWKind kind,
                           Type type) {
  // The sum of two zeros is negative only if both are.
  if (kind == arith::AtomicRMWKind::addf)
    return arith::ConstantOp::create(b, b.getFloatAttr(type, -0.0));
  return arith::getIdentityValue(kind, type, b, b.getLoc());
}

/// A reduction like `model`, of `tile` along `dimension`.
static Value reduceLike(TileBuilder &b, tt::ReduceOp model, Value tile,
                        unsigned dimension) {
  auto reduce = cast<tt::ReduceOp>(b.clone(*model));
  reduce->setOperand(0, tile);
  reduce.setAxis(dimension);
  SmallVector<int64_t> shape(tt::getShape(tile.getType()));
  shape.erase(shape.begin() + dimension);
  Type element = getElementTypeOrSelf(tile);
  reduce->getResult(0).setType(
      shape.empty() ? element : RankedTensorType::get(shape, element));
  return reduce->getResult(0);
}

namespace {

/// Rewrites the ops of an axis for the vectors that stay.
class Body {
public:
  /// `first` and `last` are the places at which the peeled vectors start.
  Body(const AxisRewriter &axis, int64_t vectorLength, Value shift, Value first,
       Value last, TileBuilder &b);

  /// For each place, the coordinate at which its vector starts.
  Value getStarts() const { return starts; }
  Value getCoordinates() const { return coordinates; }

  void maskAccess(Operation *access) const;
  /// Leaves the peeled vectors out of `reduce`, and takes in `ends` instead.
  void joinReduction(tt::ReduceOp reduce, tt::ReduceOp ends) const;

private:
  const AxisRewriter &axis;
  int64_t vectorLength;
  Value starts, coordinates;
  /// Whether a vector stays, for each vector and for each place.
  Value vectorStays, placeStays;
};

} // namespace

Body::Body(const AxisRewriter &axis, int64_t vectorLength, Value shift,
           Value first, Value last, TileBuilder &b)
    : axis(axis), vectorLength(vectorLength) {
  int64_t size = axis.getSize();
  const int64_t shape[] = {size / vectorLength, vectorLength};
  auto repeat = [&](Value line, unsigned along) {
    return b.reshape(b.spread(line, along, shape), size);
  };
  Value places = b.binary<arith::MulIOp>(
      tt::MakeRangeOp::create(b, 0, shape[0]), vectorLength);
  starts = repeat(
      b.binary<arith::AndIOp>(b.binary<arith::SubIOp>(places, shift), size - 1),
      0);
  coordinates = b.binary<arith::AddIOp>(
      starts, repeat(tt::MakeRangeOp::create(b, 0, vectorLength), 1));
  vectorStays = b.both(b.compare(arith::CmpIPredicate::ne, places, first),
                       b.compare(arith::CmpIPredicate::ne, places, last));
  placeStays = repeat(vectorStays, 0);
}

void Body::maskAccess(Operation *access) const {
  TileBuilder b(access);
  Value stays = axis.spread(b, placeStays, getAccessedPointers(access));
  restrictAccess(b, access, stays);
  addRemark(access,
            "peels the row's head and tail, which go element by element");
}

void Body::joinReduction(tt::ReduceOp reduce, tt::ReduceOp ends) const {
  TileBuilder b(ends);
  b.setInsertionPointAfter(ends);
  arith::AtomicRMWKind kind = *getCombiningKind(reduce.getCombiner());
  Value tile = reduce.getSrcs().front();
  unsigned dimension = reduce.getAxis();

  // Vectors go first, so that each takes one select, not one for an element.
  SmallVector<int64_t> shape(tt::getShape(tile.getType()));
  shape[dimension] /= vectorLength;
  shape.insert(shape.begin() + dimension + 1, vectorLength);
  Value vectors = reduceLike(b, reduce, b.reshape(tile, shape), dimension + 1);
  shape.erase(shape.begin() + dimension + 1);
  Value identity = buildIdentity(b, kind, getElementTypeOrSelf(tile));
  vectors = arith::SelectOp::create(b, b.spread(vectorStays, dimension, shape),
                                    vectors, b.stretch(identity, shape));
  Value body = reduceLike(b, reduce, vectors, dimension);
  reduce->getResult(0).replaceAllUsesWith(
      arith::getReductionOp(kind, b, b.getLoc(), body, ends->getResult(0)));
  reduce.erase();
}

/// Computes `tile`, which holds coordinates, from `line` in place of a range.
static Value substitute(TileBuilder &b, Value tile, Value line) {
  Operation *op = tile.getDefiningOp();
  if (isa<tt::MakeRangeOp>(op))
    return line;
  IRMapping mapping;
  mapping.map(op->getOperand(0), substitute(b, op->getOperand(0), line));
  return b.clone(*op, mapping)->getResult(0);
}

LogicalResult tile::peelEnds(AxisRewriter &axis, ArrayRef<arith::CmpIOp> tests,
                             Value shift, int64_t vectorLength) {
  TileBuilder b(shift.getDefiningOp());
  b.setInsertionPointAfterValue(shift);
  OpFoldResult filling = getFilling(tests.front()->getOperand(1));
  auto bound = dyn_cast<Value>(filling);
  if (!bound)
    bound =
        arith::ConstantOp::create(b, cast<TypedAttr>(cast<Attribute>(filling)));
  if (DominanceInfo dominance;
      !dominance.properlyDominates(bound, &*b.getInsertionPoint())) {
    b.setInsertionPointAfterValue(bound);
    if (!dominance.properlyDominates(shift, &*b.getInsertionPoint()))
      return failure();
  }

  // A bound outside the tile cuts no vector, and then any one may be peeled.
  int64_t size = axis.getSize();
  Value first = b.binary<arith::AndIOp>(shift, size - vectorLength);
  Value last = b.binary<arith::AndIOp>(
      b.binary<arith::AddIOp>(b.resize(bound, b.getI32Type()), shift),
      size - vectorLength);
  last = arith::SelectOp::create(
      b, b.compare(arith::CmpIPredicate::eq, first, last),
      b.binary<arith::XOrIOp>(first, vectorLength), last);

  Body body(axis, vectorLength, shift, first, last, b);
  Value slots = tt::MakeRangeOp::create(b, 0, 2 * vectorLength);
  Value places = b.binary<arith::AddIOp>(
      arith::SelectOp::create(
          b, b.compare(arith::CmpIPredicate::ult, slots, vectorLength),
          b.stretch(first, 2 * vectorLength),
          b.stretch(last, 2 * vectorLength)),
      b.binary<arith::AndIOp>(slots, vectorLength - 1));
  Value endCoordinates =
      b.binary<arith::AndIOp>(b.binary<arith::SubIOp>(places, shift), size - 1);
  Operation *anchor = endCoordinates.getDefiningOp();
  auto guarded = llvm::filter_to_vector(axis.getOps(), [&](Operation *op) {
    return getAccessedPointers(op) || axis.isReducedBy(op);
  });
  DominanceInfo dominance;
  if (!llvm::all_of(guarded,
                    [&](Operation *op) {
                      return dominance.properlyDominates(anchor, op);
                    }) ||
      failed(axis.moveAfter(anchor)))
    return failure();

  IRMapping copies;
  AxisRewriter ends = axis.clone(copies);
  ends.resize(2 * vectorLength);
  ends.renumber(endCoordinates);
  for (arith::CmpIOp test : tests) {
    b.setInsertionPoint(test);
    test.getLhsMutable().assign(substitute(b, test.getLhs(), body.getStarts()));
  }
  axis.renumber(body.getCoordinates());
  for (Operation *op : guarded) {
    if (auto reduce = dyn_cast<tt::ReduceOp>(op))
      body.joinReduction(reduce, cast<tt::ReduceOp>(copies.lookup(op)));
    else
      body.maskAccess(op);
  }
  return success();
}
