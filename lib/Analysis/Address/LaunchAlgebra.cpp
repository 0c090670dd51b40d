//===- LaunchAlgebra.cpp - Exact integers, under a guard ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/LaunchAlgebra.h"

#include "Width.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace kiln;
using namespace mlir;

using Term = Polynomial::Term;

//===----------------------------------------------------------------------===//
// Symbols and bounds
//===----------------------------------------------------------------------===//

Polynomial LaunchAlgebra::makeSymbol(Value origin, bool isOrigin, Fact fact) {
  // Every launch evaluates the bounds.
  constexpr size_t mostInputs = 64;
  if (fact.lowest.getInputs().size() + fact.highest.getInputs().size() >
      mostInputs)
    return fail();
  unsigned alignment = 0;
  if (isOrigin || fact.corner)
    alignment = std::min(fact.corner ? fact.corner->getAlignment()
                                     : analysis.getForm(origin).getAlignment(),
                         getIntegerWidth(origin) - 1);
  facts.push_back(std::move(fact));
  return Polynomial(symbols.emplace_back(Symbol{
      static_cast<unsigned>(symbols.size()), origin, isOrigin, alignment}));
}

Polynomial LaunchAlgebra::makeCoordinate(int64_t size) {
  return makeSymbol(nullptr, /*isOrigin=*/false, {0, size - 1});
}

LaunchAlgebra::Fact LaunchAlgebra::Fact::opaque(unsigned bits,
                                                bool mayBeNegative) {
  return {.lowest = 0,
          .highest = bits < 64 ? int64_t{1} << (bits - 1) : INT64_MAX,
          .mayBeNegative = mayBeNegative,
          .opaqueBits = bits};
}

LaunchAlgebra::Fact LaunchAlgebra::getOpaqueFact(Value value) const {
  const llvm::ConstantRange &range = analysis.getForm(value).range;
  return Fact::opaque(std::max(range.getMinSignedBits(), 1U),
                      !range.isAllNonNegative());
}

Polynomial LaunchAlgebra::getOpaque(Value scalar) {
  if (!scalar.getType().isInteger())
    return fail();
  auto [entry, isNew] = opaqueScalars.try_emplace(scalar);
  if (isNew)
    entry->second =
        makeSymbol(scalar, /*isOrigin=*/true, getOpaqueFact(scalar));
  return entry->second;
}

bool LaunchAlgebra::isFixed(const Term &term) const {
  return llvm::all_of(term.factors,
                      [&](const Symbol *symbol) { return isFixed(symbol); });
}

bool LaunchAlgebra::isFixed(const Polynomial &polynomial) const {
  return llvm::all_of(polynomial.getTerms(),
                      [&](const Term &term) { return isFixed(term); });
}

Polynomial LaunchAlgebra::getMoving(const Polynomial &polynomial) const {
  return polynomial.filter([&](const Term &term) { return !isFixed(term); });
}

static bool anySymbol(const Polynomial &polynomial,
                      function_ref<bool(const Symbol *)> predicate) {
  return llvm::any_of(polynomial.getTerms(), [&](const Term &term) {
    return llvm::any_of(term.factors, predicate);
  });
}

bool LaunchAlgebra::isOpaque(const Polynomial &polynomial) const {
  return anySymbol(polynomial, [&](const Symbol *symbol) {
    return facts[symbol->id].opaqueBits != 0;
  });
}

bool LaunchAlgebra::hasCoordinates(const Polynomial &polynomial) {
  return anySymbol(polynomial,
                   [](const Symbol *symbol) { return !symbol->origin; });
}

bool LaunchAlgebra::isWide(const Term &term) const {
  constexpr unsigned mostBits = 48;
  unsigned bits = 0;
  for (const Symbol *symbol : term.factors)
    bits += facts[symbol->id].opaqueBits;
  uint64_t scale = llvm::AbsoluteValue(static_cast<int64_t>(term.coefficient));
  return bits != 0 && bits + llvm::Log2_64(scale) > mostBits;
}

bool LaunchAlgebra::mayBeNegative(const Term &term) const {
  return llvm::any_of(term.factors, [&](const Symbol *symbol) {
    return facts[symbol->id].mayBeNegative;
  });
}

bool LaunchAlgebra::isNatural(const Polynomial &polynomial) const {
  return llvm::all_of(polynomial.getTerms(), [&](const Term &term) {
    return term.isPositive() && !mayBeNegative(term);
  });
}

bool LaunchAlgebra::isValue(const Polynomial &polynomial,
                            unsigned width) const {
  ArrayRef<Term> terms = polynomial.getTerms();
  if (terms.size() != 1 || terms[0].coefficient != 1 ||
      terms[0].factors.size() != 1)
    return false;
  const Symbol *symbol = terms[0].factors[0];
  return (symbol->isOrigin || facts[symbol->id].corner) &&
         getIntegerWidth(symbol->origin) <= width;
}

/// In `for (t = program; t < n; t += programs)`, the last program does not run
/// the most iterations. So t is bounded by n, and not term by term.
std::optional<Polynomial>
LaunchAlgebra::boundCounter(const Polynomial &polynomial, bool isUpper) const {
  auto countMoving = [&](const Polynomial &sum) {
    return getMoving(sum).getTerms().size();
  };
  for (const Iterations &loop : llvm::make_second_range(iterations)) {
    Polynomial multiple = polynomial.divide(loop.distance);
    if (isFixed(loop.room) || !isNatural(multiple * (isUpper ? 1 : -1)))
      continue;
    Polynomial atEnd = polynomial + multiple * (loop.room - loop.distance);
    if (countMoving(atEnd) < countMoving(polynomial))
      return atEnd;
  }
  return std::nullopt;
}

Expr LaunchAlgebra::bound(const Polynomial &polynomial, bool isUpper) const {
  if (std::optional<Polynomial> atEnd = boundCounter(polynomial, isUpper))
    return bound(*atEnd, isUpper);
  SmallVector<std::pair<std::string, Expr>, 0> products;
  for (const Term &term : polynomial.getTerms()) {
    auto coefficient = static_cast<int64_t>(term.coefficient);
    if (mayBeNegative(term))
      coefficient =
          isUpper == (coefficient > 0) ? coefficient : -term.coefficient;
    bool takesHighest = isUpper == (coefficient > 0);
    Expr product = coefficient;
    for (const Symbol *symbol : term.factors) {
      const Expr &factor =
          takesHighest ? facts[symbol->id].highest : facts[symbol->id].lowest;
      product = factor.getConstant() == 0 || product.getConstant() == 0
                    ? 0
                    : product * factor;
    }
    products.emplace_back(product.str(), product);
  }
  // In one order, equal conditions are seen to be equal.
  llvm::sort(products, llvm::less_first());
  Expr sum = 0;
  for (const Expr &product : llvm::make_second_range(llvm::reverse(products)))
    sum = sum + product;
  return sum;
}

Expr LaunchAlgebra::getLowest(const Polynomial &polynomial) const {
  return bound(polynomial, /*isUpper=*/false);
}

Expr LaunchAlgebra::getHighest(const Polynomial &polynomial) const {
  return bound(polynomial, /*isUpper=*/true);
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

void LaunchAlgebra::require(const Expr &condition) {
  if (condition.getConstant() == 0)
    fail();
  else if (!condition.getConstant())
    required = required && condition;
}

void LaunchAlgebra::requireAtLeast(const Polynomial &polynomial,
                                   int64_t least) {
  if (isNatural(polynomial - least))
    return;
  if (isOpaque(polynomial))
    fail();
  require(getLowest(polynomial) >= least);
}

void LaunchAlgebra::requireMultiple(const Polynomial &polynomial,
                                    unsigned factor) {
  Polynomial unproved = polynomial.filter([&](const Polynomial::Term &term) {
    return term.getAlignment() < llvm::Log2_32(factor);
  });
  Polynomial fixed = unproved.filter(
      [&](const Polynomial::Term &term) { return isFixed(term); });
  require(Expr::eq(getHighest(fixed) % factor, 0));
  for (Polynomial moving = unproved - fixed;
       Polynomial::Term term : moving.getTerms()) {
    llvm::erase_if(term.factors,
                   [&](const Symbol *symbol) { return !isFixed(symbol); });
    require(Expr::eq(getHighest(Polynomial(term)) % factor, 0));
  }
}

void LaunchAlgebra::requireWidth(const Polynomial &polynomial, unsigned width) {
  if (isValue(polynomial, width))
    return;
  if ((isOpaque(polynomial) && width <= 32) ||
      llvm::any_of(polynomial.getTerms(),
                   [&](const Term &term) { return isWide(term); }))
    fail();
  if (!isNatural(polynomial))
    require(getLowest(polynomial) >= llvm::minIntN(width));
  require(getHighest(polynomial) <= llvm::maxIntN(width));
}

/// The largest fixed and positive term that is known to divide `term`.
Polynomial LaunchAlgebra::getUnit(const Term &term) const {
  Polynomial unit = llvm::AbsoluteValue(static_cast<int64_t>(term.coefficient));
  for (const Symbol *symbol : term.factors)
    unit = unit * (isFixed(symbol) ? Polynomial(*symbol)
                                   : uint64_t{1} << symbol->alignment);
  return unit;
}

/// Requires that the elements `corner + offset` of a tile overflow all alike.
/// They do if they lie between two multiples of one power of two, as the rows
/// of a page do in `(64 * page + i) * 128`.
void LaunchAlgebra::requireNoSeam(const Polynomial &corner,
                                  const Polynomial &offset, unsigned width) {
  if (isOpaque(offset) || !isNatural(offset)) {
    fail();
    return;
  }
  // A fixed polynomial that some element's offset reaches.
  Polynomial span;
  for (const Term &term : offset.getTerms()) {
    Polynomial part = term.coefficient;
    for (const Symbol *symbol : term.factors)
      part = part * (isFixed(symbol)
                         ? Polynomial(*symbol)
                         : facts[symbol->id].highest.getConstant().value_or(0));
    span = span + part;
  }

  auto fitsUnit = [&](const Polynomial &unit) -> Expr {
    Expr size = getHighest(unit), used = getHighest(offset);
    int64_t half = int64_t{1} << std::min(width - 1, 62U);
    SmallVector<Expr, 0> conditions{Expr::eq(half % size, 0)};
    for (const Term &term : corner.getTerms()) {
      Polynomial part(term), own = getUnit(term);
      if (!own.divide(unit).isZero())
        continue;
      Expr rest = getHighest(own) % size;
      if (isOpaque(part) || !isNatural(part))
        conditions.push_back(Expr::eq(rest, 0));
      else
        used = used + getHighest(part) * Expr::ne(rest, 0);
    }
    conditions.push_back(used < size);
    Expr all = 1;
    for (const Expr &condition : conditions)
      all = condition.getConstant() == 0 ? condition : all && condition;
    return all;
  };
  Expr any = 0;
  for (Polynomial moving = getMoving(corner);
       const Term &term : moving.getTerms())
    if (Polynomial unit = getUnit(term); !isNatural(span - unit)) {
      Expr fits = fitsUnit(unit);
      any = fits.getConstant() == 1 ? fits : any || fits;
    }
  hasPowerOfTwo |= !any.getConstant();
  require(any);
}

Polynomial LaunchAlgebra::fail() {
  stepsLeft = 0;
  return 0;
}

std::optional<Expr> LaunchAlgebra::getCondition() const {
  return stepsLeft ? std::optional(required) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// From polynomials to values
//===----------------------------------------------------------------------===//

Value LaunchAlgebra::build(ImplicitLocOpBuilder &b,
                           const Symbol &symbol) const {
  if (symbol.isOrigin)
    return symbol.origin;
  if (const std::optional<Polynomial> &corner = facts[symbol.id].corner)
    return build(b, *corner, getIntegerWidth(symbol.origin));
  scf::ForOp loop = scf::getForInductionVarOwner(symbol.origin);
  return arith::DivUIOp::create(
      b, arith::SubIOp::create(b, symbol.origin, loop.getLowerBound()),
      loop.getStep());
}

Value LaunchAlgebra::build(ImplicitLocOpBuilder &b,
                           const Polynomial &polynomial, unsigned width) const {
  Type type = b.getIntegerType(width);
  auto constant = [&](uint64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getIntegerAttr(type, llvm::SignExtend64(value, width)));
  };
  Value sum = constant(0);
  for (const Term &term : polynomial.getTerms()) {
    Value product = constant(term.coefficient);
    for (const Symbol *symbol : term.factors) {
      bool isCount = !symbol->isOrigin && !facts[symbol->id].corner;
      Value factor = convertScalarToDtype(b, b.getLoc(), build(b, *symbol),
                                          type, /*isUnsignedCast=*/isCount);
      product = b.createOrFold<arith::MulIOp>(factor, product);
    }
    sum = b.createOrFold<arith::AddIOp>(product, sum);
  }
  return sum;
}
