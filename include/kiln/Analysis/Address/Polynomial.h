//===- Polynomial.h - Sums of products of unknowns --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_POLYNOMIAL_H
#define KILN_ANALYSIS_ADDRESS_POLYNOMIAL_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace kiln {

/// The number of trailing zero bits of zero.
inline constexpr unsigned fullyAligned = 64;

/// An integer known only at run time, and the same for a whole tile.
struct Symbol {
  /// Orders symbols reproducibly.
  unsigned id;
  /// The symbol is fixed once this value is computed.
  mlir::Value origin;
  /// Whether it is the scalar `origin` itself, sign-extended.
  bool isOrigin;
  /// It is a multiple of 2^alignment.
  unsigned alignment;
};

/// A polynomial in symbols, modulo 2^64.
class Polynomial {
public:
  struct Term {
    llvm::SmallVector<const Symbol *, 2> factors;
    uint64_t coefficient;

    unsigned getAlignment() const;
    bool isPositive() const { return static_cast<int64_t>(coefficient) > 0; }
    bool operator==(const Term &) const = default;
  };

  /*implicit*/ Polynomial(uint64_t constant = 0);
  explicit Polynomial(const Symbol &symbol) : terms{{{&symbol}, 1}} {}
  explicit Polynomial(Term term) { add(std::move(term)); }

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  bool isZero() const { return terms.empty(); }
  std::optional<int64_t> getConstant() const;

  /// How many low bits are certainly zero.
  unsigned getAlignment() const;

  /// The sum of the terms that `keep` accepts.
  Polynomial filter(llvm::function_ref<bool(const Term &)> keep) const;

  /// The terms that `divisor` divides, divided by it. Zero unless `divisor` is
  /// one positive term.
  Polynomial divide(const Polynomial &divisor) const;

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const {
    return *this + other * Polynomial(-1);
  }
  bool operator==(const Polynomial &) const = default;

private:
  void add(Term term);

  /// Sorted by their factors, which are sorted too. No coefficient is zero.
  llvm::SmallVector<Term, 1> terms;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_POLYNOMIAL_H
