//===- Surface.cpp - A tile as a rectangle of a surface -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Surface.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Chip/BlockLoad.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

void Surface::addLimit(const Polynomial &negative,
                       LaunchAlgebra::Coordinates coordinates) {
  auto add = [&](unsigned axis, const Polynomial &limit) {
    algebra.requireWidth(limit, 63);
    limits[axis].push_back(limit);
  };
  // A condition on scalars leaves all rows or none.
  if (!LaunchAlgebra::hasCoordinates(negative))
    return add(1 - inner, negative * -shape[1 - inner]);
  for (unsigned axis : {0, 1})
    if (Polynomial end = coordinates[axis] - negative;
        !LaunchAlgebra::hasCoordinates(end))
      return add(axis, end);
  // A lower bound is worth a guard, but a diagonal would fail every launch.
  for (const Polynomial::Term &term : negative.getTerms())
    if (term.isPositive() && LaunchAlgebra::hasCoordinates(Polynomial(term)))
      algebra.fail();
  algebra.requireAtLeast(Polynomial(-1) - negative, 0);
}

void Surface::requireValid(unsigned elementBytes) {
  auto hasPointer = [](const Polynomial::Term &term) {
    return llvm::any_of(term.factors, [](const Symbol *symbol) {
      return !symbol->origin ||
             isa<tt::PointerType>(getElementTypeOrSelf(symbol->origin));
    });
  };
  if (llvm::any_of(offset.getTerms(), hasPointer) || !algebra.isFixed(pitch)) {
    algebra.fail();
    return;
  }
  algebra.requireMultiple(algebra.evaluate(root) + offset,
                          BlockLoad::wordBytes);
  for (const Polynomial &limit : limits[inner])
    algebra.requireMultiple(limit * elementBytes, BlockLoad::wordBytes);
  algebra.requireMultiple(pitch, BlockLoad::pitchStep);
  // The surface starts up to two lines before the tile.
  algebra.requireAtLeast(pitch, 2 * BlockLoad::lineBytes +
                                    shape[inner] * elementBytes);
  algebra.require(algebra.getHighest(pitch) <= BlockLoad::maxPitch);
}

std::unique_ptr<Surface> Surface::find(Operation *load,
                                       const AddressAnalysis &analysis) {
  Value pointers = getAccessedPointers(load);
  ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
  Access access(pointers, analysis);
  SmallVector<IndexBits> run = access.getRun();
  if (shape.size() != 2 || run.empty() || !access.address.root)
    return nullptr;
  std::unique_ptr<Surface> surface(
      new Surface(load->getParentOfType<tt::FuncOp>(), analysis));
  LaunchAlgebra &algebra = surface->algebra;
  surface->shape.assign(shape);
  surface->root = access.address.root;
  unsigned inner = surface->inner = run.front() < shape[1];

  SmallVector<Polynomial, 0> coordinates{algebra.makeCoordinate(shape[0]),
                                         algebra.makeCoordinate(shape[1])},
      negatives;
  Polynomial address = algebra.evaluate(pointers, coordinates);
  surface->pitch = address.divide(coordinates[1 - inner]);
  surface->offset = address - algebra.evaluate(surface->root) -
                    surface->pitch * coordinates[1 - inner] -
                    coordinates[inner] * access.elementBytes;
  if (Value mask = getAccessMask(load))
    algebra.decompose(mask, coordinates, negatives);
  for (const Polynomial &negative : negatives)
    surface->addLimit(negative, coordinates);
  surface->requireValid(access.elementBytes);
  return algebra.getCondition() ? std::move(surface) : nullptr;
}

Value Surface::buildAddress(ImplicitLocOpBuilder &b) const {
  return arith::AddIOp::create(b,
                               tt::PtrToIntOp::create(b, b.getI64Type(), root),
                               algebra.build(b, offset, 64));
}

Value Surface::buildCount(ImplicitLocOpBuilder &b, unsigned axis) const {
  Value count = algebra.build(b, shape[axis], 64);
  for (const Polynomial &limit : limits[axis])
    count = arith::MinSIOp::create(b, count, algebra.build(b, limit, 64));
  return b.createOrFold<arith::MaxSIOp>(count, algebra.build(b, 0, 64));
}
