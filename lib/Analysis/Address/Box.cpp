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
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Box.h"

#include "kiln/Analysis/Address/Access.h"

using namespace kiln;
using namespace mlir;

using Term = Polynomial::Term;

static bool isPositive(const Term &term) {
  return static_cast<int64_t>(term.coefficient) > 0;
}

/// The terms of `dividend` that `divisor` divides, divided by it. Zero unless
/// `divisor` is one positive term.
static Polynomial divide(const Polynomial &dividend,
                         const Polynomial &divisor) {
  Polynomial quotient;
  if (divisor.getTerms().size() != 1 || !isPositive(divisor.getTerms().front()))
    return quotient;
  const Term &unit = divisor.getTerms().front();
  auto byId = [](const Symbol *a, const Symbol *b) { return a->id < b->id; };
  for (const Term &term : dividend.getTerms()) {
    auto [multiple, rest] = std::div(static_cast<int64_t>(term.coefficient),
                                     static_cast<int64_t>(unit.coefficient));
    if (rest != 0 || !std::ranges::includes(term.factors, unit.factors, byId))
      continue;
    Term part{{}, static_cast<uint64_t>(multiple)};
    std::ranges::set_difference(term.factors, unit.factors,
                                std::back_inserter(part.factors), byId);
    quotient = quotient + Polynomial(part);
  }
  return quotient;
}

void Box::applyUpperBound(const Polynomial &negative) {
  Polynomial size = Polynomial() - negative.filter([&](const Term &term) {
    return algebra.isFixed(term);
  });
  Polynomial index = negative + size;
  auto *dimension = llvm::find_if(dimensions, [&](const Dimension &d) {
    return d.coordinate.isZero() ? d.start == index
                                 : divide(index, d.coordinate) == 1;
  });
  if (dimension == dimensions.end()) {
    Polynomial stride = divide(address, Polynomial(index.getTerms().front()));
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
    Polynomial steps = divide(offset, dimension.stride);
    if (!dimension.size && !steps.isZero() &&
        divide(steps, moving).getConstant()) {
      dimension.start = dimension.start + steps;
      return;
    }
  }
  dimensions.push_back({0, divide(offset, moving), moving});
}

void Box::requireMultiple(const Polynomial &polynomial, unsigned factor) {
  Polynomial unproved = polynomial.filter([&](const Term &term) {
    return term.getAlignment() < llvm::Log2_32(factor);
  });
  Polynomial fixed =
      unproved.filter([&](const Term &term) { return algebra.isFixed(term); });
  algebra.require(Expr::eq(algebra.getHighest(fixed) % factor, 0));
  for (Polynomial moving = unproved - fixed; Term term : moving.getTerms()) {
    llvm::erase_if(term.factors, [&](const Symbol *symbol) {
      return !algebra.isFixed(symbol);
    });
    algebra.require(Expr::eq(algebra.getHighest(Polynomial(term)) % factor, 0));
  }
}

void Box::requireValid() {
  if (dimensions.size() > TensorMap::maxRank)
    algebra.fail();
  requireMultiple(address, TensorMap::alignment);
  requireMultiple(dimensions.front().start * elementBytes,
                  TensorMap::alignment);
  algebra.requireAtLeast(address, 0);
  for (Dimension &dimension : dimensions) {
    // A coordinate has no origin, and must not scale anything that moves.
    for (const Term &term : dimension.start.getTerms())
      if (llvm::any_of(term.factors,
                       [](const Symbol *symbol) { return !symbol->origin; }))
        algebra.fail();
    if (!algebra.isFixed(dimension.stride))
      algebra.fail();
    Expr stride = algebra.getHighest(dimension.stride);
    if (&dimension == &dimensions.front()) {
      algebra.require(Expr::eq(stride, elementBytes));
    } else {
      algebra.require(stride > 0);
      algebra.require(stride <= TensorMap::maxStride);
      requireMultiple(dimension.stride, TensorMap::alignment);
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

/// The engine stores whole chunks, also past the end of a row, and takes no
/// negative coordinates for that.
void Box::requireStorable() {
  for (const Polynomial &end : rowEnds)
    requireMultiple(end, TensorMap::alignment);
  for (const Dimension &dimension : dimensions)
    if (dimension.isClamped)
      algebra.requireAtLeast(dimension.start, 0);
}

bool Box::hasAlignedEnds() const {
  return llvm::all_of(rowEnds, [](const Polynomial &end) {
    return end.getAlignment() >= llvm::Log2_32(TensorMap::alignment);
  });
}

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
    Polynomial stride = divide(box->address, coordinates[axis]);
    box->dimensions.push_back({coordinates[axis], stride});
    box->address = box->address - stride * coordinates[axis];
  }

  if (Value mask = getAccessMask(access))
    algebra.decompose(mask, coordinates, negatives);
  auto getMoving = [&](const Polynomial &polynomial) {
    return polynomial.filter(
        [&](const Term &term) { return !algebra.isFixed(term); });
  };
  auto isUpperBound = [&](const Polynomial &negative) {
    return !algebra.isFixed(negative) &&
           llvm::all_of(getMoving(negative).getTerms(), isPositive);
  };
  for (const Polynomial &negative :
       llvm::make_filter_range(negatives, isUpperBound))
    box->applyUpperBound(negative);
  for (Polynomial moving = getMoving(box->address);
       const Term &term : moving.getTerms())
    box->placeOffset(term);
  for (const Polynomial &negative :
       llvm::make_filter_range(negatives, std::not_fn(isUpperBound)))
    box->applyLowerBound(Polynomial(-1) - negative);

  box->requireValid();
  if (isa<tt::StoreOp>(access))
    box->requireStorable();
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
  return map;
}

SmallVector<Value> Box::buildCoordinates(ImplicitLocOpBuilder &b) const {
  return llvm::map_to_vector<6>(dimensions, [&](const Dimension &dimension) {
    return algebra.build(b, dimension.start);
  });
}
