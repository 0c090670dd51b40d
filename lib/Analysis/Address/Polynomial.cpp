//===- Polynomial.cpp - Sums of products of unknowns ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Polynomial.h"

using namespace kiln;

static bool precedes(const Symbol *a, const Symbol *b) { return a->id < b->id; }

unsigned Polynomial::Term::getAlignment() const {
  unsigned alignment = llvm::countr_zero(coefficient);
  for (const Symbol *factor : factors)
    alignment += factor->alignment;
  return std::min(alignment, fullyAligned);
}

Polynomial::Polynomial(uint64_t constant) { add({{}, constant}); }

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.front().factors.empty())
    return terms.front().coefficient;
  return std::nullopt;
}

unsigned Polynomial::getAlignment() const {
  unsigned alignment = fullyAligned;
  for (const Term &term : terms)
    alignment = std::min(alignment, term.getAlignment());
  return alignment;
}

Polynomial
Polynomial::filter(llvm::function_ref<bool(const Term &)> keep) const {
  Polynomial kept;
  llvm::copy_if(terms, std::back_inserter(kept.terms), keep);
  return kept;
}

Polynomial Polynomial::divide(const Polynomial &divisor) const {
  Polynomial quotient;
  if (divisor.terms.size() != 1 || !divisor.terms.front().isPositive())
    return quotient;
  const Term &unit = divisor.terms.front();
  for (const Term &term : terms) {
    auto [multiple, rest] = std::div(static_cast<int64_t>(term.coefficient),
                                     static_cast<int64_t>(unit.coefficient));
    if (rest != 0 ||
        !std::ranges::includes(term.factors, unit.factors, precedes))
      continue;
    Term part{{}, static_cast<uint64_t>(multiple)};
    std::ranges::set_difference(term.factors, unit.factors,
                                std::back_inserter(part.factors), precedes);
    quotient.add(std::move(part));
  }
  return quotient;
}

void Polynomial::add(Term term) {
  if (term.coefficient == 0)
    return;
  auto *place = llvm::partition_point(terms, [&](const Term &other) {
    return std::ranges::lexicographical_compare(other.factors, term.factors,
                                                precedes);
  });
  if (place == terms.end() || place->factors != term.factors) {
    terms.insert(place, std::move(term));
    return;
  }
  place->coefficient += term.coefficient;
  if (place->coefficient == 0)
    terms.erase(place);
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const Term &term : other.terms)
    sum.add(term);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (const Term &a : terms) {
    for (const Term &b : other.terms) {
      Term term{{}, a.coefficient * b.coefficient};
      std::ranges::merge(a.factors, b.factors, std::back_inserter(term.factors),
                         precedes);
      product.add(std::move(term));
    }
  }
  return product;
}
