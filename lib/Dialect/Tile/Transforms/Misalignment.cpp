//===- Misalignment.cpp - How far a row is from aligned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Misalignment.h"

#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/Dominance.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

std::optional<Polynomial> tile::getMisalignment(const Access &access,
                                                int64_t vectorLength,
                                                const Chip &chip) {
  unsigned elementBits = llvm::Log2_32(access.elementBytes);
  unsigned accessBits = llvm::Log2_32(chip.maxAccessBytes);
  IndexForm rest = access.address;
  rest.base = 0;
  if (rest.getAlignment(llvm::sum_of(access.getRun())) < accessBits)
    return std::nullopt;

  Polynomial misalignment;
  for (const Polynomial::Term &term : access.address.base.getTerms()) {
    if (term.getAlignment() >= elementBits + llvm::Log2_64(vectorLength))
      continue;
    if (term.coefficient % access.elementBytes ||
        !llvm::all_of(term.factors, [](const Symbol *symbol) {
          return symbol->isOrigin && symbol->origin.getType().isInteger();
        })) {
      if (term.getAlignment() < accessBits)
        return std::nullopt;
      continue;
    }
    Polynomial product = (term.coefficient >> elementBits) % vectorLength;
    for (const Symbol *factor : term.factors)
      product = product * Polynomial(*factor);
    misalignment = misalignment + product;
  }
  return misalignment;
}

Value tile::buildMisalignment(const Polynomial &misalignment,
                              int64_t vectorLength, tt::FuncOp kernel) {
  DominanceInfo dominance;
  TileBuilder b(&kernel.front().front());
  for (const Polynomial::Term &term : misalignment.getTerms())
    for (const Symbol *factor : term.factors)
      if (!dominance.properlyDominates(factor->origin, &*b.getInsertionPoint()))
        b.setInsertionPointAfterValue(factor->origin);

  Type i32 = b.getI32Type();
  Value sum = b.constant(i32, 0);
  for (const Polynomial::Term &term : misalignment.getTerms()) {
    Value product = b.constant(i32, term.coefficient);
    for (const Symbol *factor : term.factors)
      product = b.binary<arith::MulIOp>(b.resize(factor->origin, i32), product);
    sum = b.binary<arith::AddIOp>(product, sum);
  }
  return arith::AndIOp::create(b, sum, b.constant(i32, vectorLength - 1));
}
