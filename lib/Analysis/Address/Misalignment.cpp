//===- Misalignment.cpp - Where rows start --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Misalignment.h"

using namespace kiln;
using namespace mlir;

std::optional<Polynomial> kiln::getMisalignment(const Access &access,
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
