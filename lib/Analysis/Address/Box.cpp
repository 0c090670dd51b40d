//===- Box.cpp - Accesses that are boxes of strided arrays ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With the tile's coordinates i and j, and the iteration t,
//
//   address  a + 2*K*(128*p + i) + 2*(j + 64*t)
//   mask     128*p + i < M  and  j < K - 64*t
//
// each bound gives a dimension its start and its size: here 128*p of M, and
// 64*t of K. What still moves the address after that goes to a dimension
// without a bound, or to a new one.
//
// An offset that comes from memory has no bound, and one that falls has no
// coordinate. Either is a displacement: two more dimensions take its low and
// its high bits, and so reach every address.
//
// A bound that comes from memory cannot be a size. If it leaves v of the tile's
// 128 rows, the array gets 128 rows and the box starts at row 128 - v, so that
// just the masked rows lie outside. The displacement moves it back by as many.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Box.h"

#include "kiln/Analysis/Address/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

using Term = Polynomial::Term;

/// Each dimension of a displacement takes so many bits. The lowest four are
/// zero, and addresses wrap around at 64.
static constexpr unsigned displacementBits = 30;
static constexpr std::array<unsigned, 2> displacementShifts{4, 34};
static_assert(1 << displacementShifts.front() == TensorMap::alignment);

//===----------------------------------------------------------------------===//
// Limits
//===----------------------------------------------------------------------===//

int64_t Box::getExtent(const Dimension &dimension) const {
  return *algebra.getHighest(dimension.coordinate).getConstant() + 1;
}

/// Whether it sets a fixed end to an index that only rises.
bool Box::isUpperBound(const Polynomial &negative) const {
  Polynomial moving = algebra.getMoving(negative);
  return !moving.isZero() &&
         llvm::all_of(moving.getTerms(), std::mem_fn(&Term::isPositive));
}

bool Box::needsLimit(const Polynomial &negative,
                     ArrayRef<Polynomial> negatives) const {
  Polynomial natural = Polynomial(-1) - negative;
  if (algebra.isNatural(natural))
    return false;
  // The rows end at a place that differs between programs.
  if (!algebra.isOpaque(negative))
    return !isUpperBound(negative) &&
           negative.divide(dimensions[1].coordinate) == 1 && asLimit(negative);

  // Any index can be a coordinate, if the mask ends the array on both sides.
  Polynomial index =
      isUpperBound(negative) ? algebra.getMoving(negative) : natural;
  Polynomial start = index.filter([](const Term &term) {
    return !LaunchAlgebra::hasCoordinates(Polynomial(term));
  });
  return !algebra.isValue(start, 32) ||
         !llvm::is_contained(negatives, Polynomial(-1) - index) ||
         llvm::none_of(negatives, [&](const Polynomial &other) {
           return algebra.getMoving(other) == index;
         });
}

std::optional<Box::Limit> Box::asLimit(const Polynomial &negative) const {
  // A condition on scalars leaves all rows or none.
  if (!LaunchAlgebra::hasCoordinates(negative))
    return Limit{1, negative * -getExtent(dimensions[1])};
  for (unsigned position : {0, 1}) {
    const Dimension &dimension = dimensions[position];
    if (Polynomial end = dimension.coordinate - negative;
        !LaunchAlgebra::hasCoordinates(end))
      return Limit{position, end};
    // So does a lower bound, if the start is a multiple of the extent.
    int64_t extent = getExtent(dimension);
    if (Polynomial start = Polynomial(-1) - negative - dimension.coordinate;
        !LaunchAlgebra::hasCoordinates(start) &&
        start.getAlignment() >= llvm::Log2_64(extent))
      return Limit{position, start + extent};
  }
  return std::nullopt;
}

void Box::applyLimit(const Limit &limit) {
  // One wide value can be compared with the rest, but not added to it.
  Polynomial wide =
      limit.end.filter([&](const Term &term) { return algebra.isWide(term); });
  if (!wide.isZero() && !algebra.isValue(wide, 64))
    algebra.fail();
  algebra.requireWidth(limit.end - wide, 63);
  if (limit.dimension == 0) {
    rowEnds.push_back(limit.end * elementBytes);
    algebra.requireMultiple(rowEnds.back(), TensorMap::alignment);
  }
  Dimension &dimension = dimensions[limit.dimension];
  dimension.limits.push_back(limit.end);
  dimension.size = getExtent(dimension);
}

/// Takes from `negatives` those that have to be limits.
void Box::extractLimits(SmallVectorImpl<Polynomial> &negatives) {
  SmallVector<Polynomial, 0> all(negatives.begin(), negatives.end());
  llvm::erase_if(negatives, [&](const Polynomial &negative) {
    if (!needsLimit(negative, all))
      return false;
    if (std::optional<Limit> limit = asLimit(negative))
      applyLimit(*limit);
    else
      algebra.fail();
    return true;
  });
  // A dimension with a limit has no other use for its size.
  llvm::erase_if(negatives, [&](const Polynomial &negative) {
    std::optional<Limit> limit = asLimit(negative);
    if (!limit || !isUpperBound(negative) ||
        !LaunchAlgebra::hasCoordinates(negative) ||
        dimensions[limit->dimension].limits.empty())
      return false;
    applyLimit(*limit);
    return true;
  });
}

/// How many of the tile's coordinates the limits leave out, as an i64.
Value Box::buildMaskedCount(ImplicitLocOpBuilder &b,
                            const Dimension &dimension) const {
  int64_t extent = getExtent(dimension);
  Value count = algebra.build(b, 0, 64);
  for (const Polynomial &limit : dimension.limits) {
    Polynomial wide =
        limit.filter([&](const Term &term) { return algebra.isWide(term); });
    Value first = algebra.build(b, wide - limit, 64);
    Value past = algebra.build(b, wide - limit + extent, 64);
    Value end = arith::MinSIOp::create(
        b, arith::MaxSIOp::create(b, algebra.build(b, wide, 64), first), past);
    count =
        arith::MaxSIOp::create(b, count, arith::SubIOp::create(b, past, end));
  }
  return count;
}

//===----------------------------------------------------------------------===//
// Starts and sizes
//===----------------------------------------------------------------------===//

void Box::applyUpperBound(const Polynomial &negative) {
  Polynomial size = Polynomial() - negative.filter([&](const Term &term) {
    return algebra.isFixed(term);
  });
  Polynomial index = negative + size;
  auto *dimension = llvm::find_if(dimensions, [&](const Dimension &d) {
    return d.coordinate.isZero() ? d.start == index
                                 : index.divide(d.coordinate) == 1;
  });
  if (dimension == dimensions.end()) {
    Polynomial stride = address.divide(Polynomial(index.getTerms().front()));
    dimension = &dimensions.emplace_back(Dimension{0, stride});
  }

  Polynomial start = index - dimension->coordinate;
  if (dimension->size && dimension->start != start)
    algebra.fail();
  address = address - dimension->stride * (start - dimension->start);
  dimension->start = start;
  if (dimension == dimensions.begin())
    rowEnds.push_back(size * elementBytes);
  Expr bound = algebra.getHighest(size);
  dimension->size =
      dimension->size ? Expr::min(*dimension->size, bound) : bound;
}

void Box::applyLowerBound(const Polynomial &natural) {
  for (Dimension &dimension : dimensions) {
    if (dimension.start + dimension.coordinate == natural) {
      dimension.isClamped = true;
      return;
    }
  }
  algebra.requireAtLeast(natural, 0);
}

void Box::placeOffset(const Term &term) {
  Polynomial offset(term), moving = 1;
  for (const Symbol *symbol : term.factors)
    if (!algebra.isFixed(symbol))
      moving = moving * Polynomial(*symbol);
  address = address - offset;

  for (Dimension &dimension : llvm::reverse(dimensions)) {
    Polynomial steps = offset.divide(dimension.stride);
    if (!dimension.size && !steps.isZero() &&
        steps.divide(moving).getConstant()) {
      dimension.start = dimension.start + steps;
      return;
    }
  }
  dimensions.push_back({0, offset.divide(moving), moving});
}

void Box::placeOffsets() {
  Polynomial moving = algebra.getMoving(address);
  if (algebra.isOpaque(moving) || !algebra.isNatural(moving) ||
      llvm::any_of(dimensions,
                   [](const Dimension &d) { return !d.limits.empty(); })) {
    displacement = moving;
    address = address - moving;
    return;
  }
  for (const Term &term : moving.getTerms())
    placeOffset(term);
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

void Box::requireValid() {
  if (dimensions.size() + (displacement ? displacementShifts.size() : 0) >
      TensorMap::maxRank)
    algebra.fail();
  if (displacement) {
    if (LaunchAlgebra::hasCoordinates(*displacement))
      algebra.fail();
    algebra.requireMultiple(*displacement, TensorMap::alignment);
  }
  algebra.requireMultiple(address, TensorMap::alignment);
  algebra.requireMultiple(dimensions.front().start * elementBytes,
                          TensorMap::alignment);
  algebra.requireAtLeast(address, 0);
  for (Dimension &dimension : dimensions) {
    // A coordinate must not scale anything that moves.
    if (LaunchAlgebra::hasCoordinates(dimension.start) ||
        !algebra.isFixed(dimension.stride))
      algebra.fail();
    Expr stride = algebra.getHighest(dimension.stride);
    if (&dimension == &dimensions.front()) {
      if (dimension.stride.getAlignment() > llvm::Log2_32(elementBytes))
        algebra.fail();
      algebra.require(Expr::eq(stride, elementBytes));
    } else {
      algebra.require(stride > 0);
      algebra.require(stride <= TensorMap::maxStride);
      algebra.requireMultiple(dimension.stride, TensorMap::alignment);
    }

    if (!dimension.isClamped)
      algebra.requireAtLeast(dimension.start, 0);
    algebra.requireWidth(dimension.start, 32);
    if (!dimension.size)
      dimension.size =
          algebra.getHighest(dimension.start + dimension.coordinate + 1);
    algebra.require(*dimension.size > 0);
    algebra.require(*dimension.size <= INT32_MAX);
  }
}

/// TMA stores whole chunks, also past the end of a row, and takes no
/// negative coordinates for that.
void Box::requireStorable() {
  for (const Polynomial &end : rowEnds)
    algebra.requireMultiple(end, TensorMap::alignment);
  for (const Dimension &dimension : dimensions)
    if (dimension.isClamped)
      algebra.requireAtLeast(dimension.start, 0);
}

bool Box::hasAlignedEnds() const {
  return llvm::all_of(rowEnds, [](const Polynomial &end) {
    return end.getAlignment() >= llvm::Log2_32(TensorMap::alignment);
  });
}

//===----------------------------------------------------------------------===//
// Box
//===----------------------------------------------------------------------===//

std::unique_ptr<Box> Box::find(Operation *access, unsigned inner,
                               unsigned outer,
                               const AddressAnalysis &analysis) {
  Value pointers = getAccessedPointers(access);
  ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
  if (shape[inner] * shape[outer] != llvm::product_of(shape))
    return nullptr;
  std::unique_ptr<Box> box(
      new Box(access->getParentOfType<tt::FuncOp>(), analysis));
  LaunchAlgebra &algebra = box->algebra;
  box->elementBytes = Access(pointers, analysis).elementBytes;

  SmallVector<Polynomial, 0> coordinates(shape.size()), negatives;
  for (unsigned axis : {inner, outer})
    coordinates[axis] = algebra.makeCoordinate(shape[axis]);
  box->address = algebra.evaluate(pointers, coordinates);
  for (unsigned axis : {inner, outer}) {
    Polynomial stride = box->address.divide(coordinates[axis]);
    box->dimensions.push_back({coordinates[axis], stride});
    box->address = box->address - stride * coordinates[axis];
  }

  if (Value mask = getAccessMask(access))
    algebra.decompose(mask, coordinates, negatives);
  box->extractLimits(negatives);
  for (const Polynomial &negative : negatives)
    if (box->isUpperBound(negative))
      box->applyUpperBound(negative);
  box->placeOffsets();
  for (const Polynomial &negative : negatives)
    if (!box->isUpperBound(negative))
      box->applyLowerBound(Polynomial(-1) - negative);

  box->requireValid();
  if (isa<tt::StoreOp>(access))
    box->requireStorable();
  // Many launches would miss that, and so the whole variant. Only the loads of
  // a loop are worth it.
  if (algebra.needsPowerOfTwo() &&
      (writesThrough(access) || !isa<scf::ForOp>(access->getParentOp())))
    return nullptr;
  return algebra.getCondition() ? std::move(box) : nullptr;
}

TensorMap Box::getMap() const {
  TensorMap map{algebra.getHighest(address), elementBytes};
  for (const Dimension &dimension : dimensions) {
    if (!map.sizes.empty())
      map.strides.push_back(algebra.getHighest(dimension.stride));
    map.sizes.push_back(*dimension.size);
    map.box.push_back(1);
  }
  if (displacement) {
    for (unsigned shift : displacementShifts) {
      map.strides.emplace_back(int64_t{1} << shift);
      map.sizes.emplace_back(int64_t{1} << displacementBits);
      map.box.push_back(1);
    }
  }
  return map;
}

SmallVector<Value> Box::buildCoordinates(ImplicitLocOpBuilder &b) const {
  auto wide = [&](const Polynomial &value) {
    return algebra.build(b, value, 64);
  };
  SmallVector<Value> coordinates;
  Value bytes = displacement ? wide(*displacement) : nullptr;
  for (const Dimension &dimension : dimensions) {
    if (dimension.limits.empty()) {
      coordinates.push_back(algebra.build(b, dimension.start));
      continue;
    }
    Value masked = buildMaskedCount(b, dimension);
    coordinates.push_back(arith::TruncIOp::create(b, b.getI32Type(), masked));
    bytes = arith::SubIOp::create(
        b, bytes, arith::MulIOp::create(b, masked, wide(dimension.stride)));
  }
  if (!displacement)
    return coordinates;
  for (unsigned shift : displacementShifts) {
    Value bits =
        arith::AndIOp::create(b, arith::ShRUIOp::create(b, bytes, wide(shift)),
                              wide(llvm::maxUIntN(displacementBits)));
    coordinates.push_back(arith::TruncIOp::create(b, b.getI32Type(), bits));
  }
  return coordinates;
}
