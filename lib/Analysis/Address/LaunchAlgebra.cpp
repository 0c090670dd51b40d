//===- LaunchAlgebra.cpp - Exact integers, under a guard ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/LaunchAlgebra.h"

#include "Width.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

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
  unsigned alignment = isOrigin
                           ? std::min(analysis.getForm(origin).getAlignment(),
                                      getIntegerWidth(origin) - 1)
                           : 0;
  facts.push_back(std::move(fact));
  return Polynomial(symbols.emplace_back(Symbol{
      static_cast<unsigned>(symbols.size()), origin, isOrigin, alignment}));
}

Polynomial LaunchAlgebra::makeCoordinate(int64_t size) {
  return makeSymbol(nullptr, /*isOrigin=*/false, {0, size - 1});
}

Polynomial LaunchAlgebra::makeOpaque(Value scalar) {
  const llvm::ConstantRange &range = analysis.getForm(scalar).range;
  if (!scalar.getType().isInteger() || range.getMinSignedBits() > 32)
    return fail();
  // A value from memory has no useful bound, and so is not expanded further.
  return makeSymbol(scalar, /*isOrigin=*/true,
                    {0, int64_t{1} << (range.getMinSignedBits() - 1), false,
                     /*mayBeNegative=*/true});
}

bool LaunchAlgebra::isFixed(const Term &term) const {
  return llvm::all_of(term.factors,
                      [&](const Symbol *symbol) { return isFixed(symbol); });
}

bool LaunchAlgebra::isFixed(const Polynomial &polynomial) const {
  return llvm::all_of(polynomial.getTerms(),
                      [&](const Term &term) { return isFixed(term); });
}

bool LaunchAlgebra::isBounded(const Polynomial &polynomial) const {
  return llvm::none_of(polynomial.getTerms(), [&](const Term &term) {
    return llvm::any_of(term.factors, [&](const Symbol *symbol) {
      return facts[symbol->id].mayBeNegative;
    });
  });
}

bool LaunchAlgebra::isNatural(const Polynomial &polynomial) const {
  return isBounded(polynomial) &&
         llvm::all_of(polynomial.getTerms(), [](const Term &term) {
           return static_cast<int64_t>(term.coefficient) > 0;
         });
}

Expr LaunchAlgebra::bound(const Polynomial &polynomial, bool isUpper) const {
  SmallVector<std::pair<std::string, Expr>, 0> products;
  for (const Term &term : polynomial.getTerms()) {
    auto coefficient = static_cast<int64_t>(term.coefficient);
    if (!isBounded(Polynomial(term)))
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
  if (!isNatural(polynomial - least))
    require(getLowest(polynomial) >= least);
}

void LaunchAlgebra::requireWidth(const Polynomial &polynomial, unsigned width) {
  // A value of the program fits its own type.
  if (ArrayRef<Term> terms = polynomial.getTerms();
      terms.size() == 1 && terms[0].coefficient == 1 &&
      terms[0].factors.size() == 1)
    if (const Symbol *symbol = terms[0].factors[0];
        symbol->isOrigin && getIntegerWidth(symbol->origin) <= width)
      return;
  if (!isBounded(polynomial) && width < 64)
    fail();
  if (!isNatural(polynomial))
    require(getLowest(polynomial) >= llvm::minIntN(width));
  require(getHighest(polynomial) <= llvm::maxIntN(width));
}

Polynomial LaunchAlgebra::fail() {
  stepsLeft = 0;
  return 0;
}

std::optional<Expr> LaunchAlgebra::getCondition() const {
  return stepsLeft ? std::optional(required) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// From values to polynomials
//===----------------------------------------------------------------------===//

Polynomial LaunchAlgebra::evaluate(Value value, Coordinates coordinates) {
  Polynomial result = expand(value, coordinates);
  // An address wraps around as its polynomial does.
  if (getElementTypeOrSelf(value).isInteger())
    requireWidth(result, getIntegerWidth(value));
  return result;
}

Polynomial LaunchAlgebra::expand(Value value, Coordinates coordinates) {
  constexpr size_t mostTerms = 32;
  if (auto known = scalars.find(value); known != scalars.end())
    return known->second;
  if (stepsLeft == 0 || --stepsLeft == 0)
    return 0;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant.getSExtValue();

  std::optional<Polynomial> result;
  if (auto argument = dyn_cast<BlockArgument>(value))
    result = expandArgument(argument, coordinates);
  else
    result = expandOp(value.getDefiningOp(), coordinates);
  if (result && result->getTerms().size() > mostTerms)
    return fail();
  if (isTile(value))
    return result ? *result : fail();
  if (!result || (!isBounded(*result) && getIntegerWidth(value) <= 32))
    result = makeOpaque(value);
  return scalars[value] = *result;
}

Polynomial LaunchAlgebra::getIterations(scf::ForOp loop) {
  if (auto known = iterations.find(loop); known != iterations.end())
    return known->second;
  Polynomial step = evaluate(loop.getStep());
  Polynomial lower = evaluate(loop.getLowerBound()),
             upper = evaluate(loop.getUpperBound());
  if (loop.getUnsignedCmp() || !isFixed(step))
    return fail();
  requireAtLeast(step, 1);
  Expr last = Expr::max(getHighest(upper - lower - 1), 0) / getLowest(step);
  return iterations[loop] =
             makeSymbol(loop.getInductionVar(), /*isOrigin=*/false, {0, last});
}

Polynomial LaunchAlgebra::expandArgument(BlockArgument argument,
                                         Coordinates coordinates) {
  if (argument.getOwner() == &kernel.front()) {
    Expr value = Expr::arg(argument.getArgNumber());
    if (auto param = kernel.getArgAttrOfType<StringAttr>(
            argument.getArgNumber(), tt::kParamAttrName))
      if (llvm::errorToBool(Expr::parse(param).moveInto(value)))
        return fail();
    // The plan takes a true i1 for 1, but its signed value is -1.
    if (argument.getType().isInteger(1))
      require(Expr::eq(value, 0));
    else if (argument.getType().isInteger())
      require(value >= 0);
    return makeSymbol(argument, /*isOrigin=*/true,
                      {value, value, /*isFixed=*/true});
  }

  auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  if (!loop)
    return fail();
  Value initial = loop.getLowerBound();
  Polynomial step;
  if (argument == loop.getInductionVar()) {
    step = expand(loop.getStep(), {});
  } else {
    initial = loop.getTiedLoopInit(argument)->get();
    for (Value next = loop.getTiedLoopYieldedValue(argument)->get();
         next != argument;) {
      Operation *op = next.getDefiningOp();
      if (!isa_and_present<arith::AddIOp, tt::AddPtrOp>(op) ||
          !loop.isDefinedOutsideOfLoop(op->getOperand(1)))
        return isTile(argument) ? fail() : makeOpaque(argument);
      if (auto pointer = dyn_cast<tt::PointerType>(getElementTypeOrSelf(next)))
        step = step + evaluate(op->getOperand(1), coordinates) *
                          getStorageBytes(pointer.getPointeeType());
      else
        step = step + expand(op->getOperand(1), coordinates);
      next = op->getOperand(0);
    }
  }
  return expand(initial, coordinates) + step * getIterations(loop);
}

/// A quotient, a remainder or an extreme of natural numbers is a new symbol.
std::optional<Polynomial> LaunchAlgebra::expandMonotonic(Operation *op) {
  if (!isBounded(expand(op->getOperand(0), {})) ||
      !isBounded(expand(op->getOperand(1), {})))
    return std::nullopt;
  Polynomial a = evaluate(op->getOperand(0)), b = evaluate(op->getOperand(1));
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op)) {
    uint64_t shift = b.getConstant().value_or(-1);
    if (shift >= 32)
      return std::nullopt;
    b = uint64_t{1} << shift;
  }
  using enum Expr::Op;
  Expr::Op kind = isa<arith::MinSIOp, arith::MinUIOp>(op)   ? Min
                  : isa<arith::MaxSIOp, arith::MaxUIOp>(op) ? Max
                  : isa<arith::RemSIOp, arith::RemUIOp>(op) ? Mod
                                                            : Div;
  bool divides = kind == Div || kind == Mod;
  requireAtLeast(a, 0);
  requireAtLeast(b, divides);

  Fact fact{
      Expr::binary(kind, getLowest(a), divides ? getHighest(b) : getLowest(b)),
      Expr::binary(kind, getHighest(a), divides ? getLowest(b) : getHighest(b)),
      isFixed(a) && isFixed(b)};
  if (divides && !fact.isFixed &&
      (kind == Mod || getLowest(a).getConstant() == 0))
    fact.lowest = 0;
  if (kind == Mod && !fact.isFixed)
    fact.highest = getHighest(b - 1);
  return makeSymbol(op->getResult(0), /*isOrigin=*/true, std::move(fact));
}

/// The coordinates in the operand of a shape op, for those in its result.
static std::optional<SmallVector<Polynomial, 0>>
getSourceCoordinates(Operation *op, LaunchAlgebra::Coordinates coordinates) {
  if (!isa<tt::SplatOp, tt::BroadcastOp, tt::TransOp, tt::ExpandDimsOp,
           tt::ReshapeOp, tile::ConvertLayoutOp>(op))
    return std::nullopt;
  ArrayRef<int64_t> from = tt::getShape(op->getOperand(0).getType()),
                    to = tt::getShape(op->getResult(0).getType());
  SmallVector<Polynomial, 0> source(from.size());
  if (auto transpose = dyn_cast<tt::TransOp>(op)) {
    for (auto [axis, coordinate] :
         llvm::zip_equal(transpose.getOrder(), coordinates))
      source[axis] = coordinate;
    return source;
  }
  size_t next = 0;
  for (auto [axis, size] : llvm::enumerate(from)) {
    if (size == 1)
      continue;
    next = isa<tt::BroadcastOp>(op) ? axis : next;
    while (to[next] == 1)
      ++next;
    if (to[next] != size)
      return std::nullopt;
    source[axis] = coordinates[next++];
  }
  return source;
}

std::optional<Polynomial> LaunchAlgebra::expandOp(Operation *op,
                                                  Coordinates coordinates) {
  if (auto source = getSourceCoordinates(op, coordinates))
    return expand(op->getOperand(0), *source);
  auto wrapped = [&](unsigned position) {
    return expand(op->getOperand(position), coordinates);
  };
  auto exact = [&](unsigned position) {
    return evaluate(op->getOperand(position), coordinates);
  };
  bool isScalar = !isTile(op->getResult(0));

  using Result = std::optional<Polynomial>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](tt::MakeRangeOp range) {
        return coordinates.front() + range.getStart();
      })
      .Case([&](tt::GetProgramIdOp id) {
        return makeSymbol(id, /*isOrigin=*/true,
                          {0, Expr::grid(unsigned(id.getAxis())) - 1});
      })
      .Case([&](tt::GetNumProgramsOp size) {
        Expr value = Expr::grid(unsigned(size.getAxis()));
        return makeSymbol(size, /*isOrigin=*/true,
                          {value, value, /*isFixed=*/true});
      })
      .Case<arith::AddIOp, arith::SubIOp, arith::MulIOp>([&](auto) {
        Polynomial lhs = wrapped(0), rhs = wrapped(1);
        return isa<arith::AddIOp>(op)   ? lhs + rhs
               : isa<arith::SubIOp>(op) ? lhs - rhs
                                        : lhs * rhs;
      })
      .Case([&](arith::ShLIOp) -> Result {
        uint64_t shift = wrapped(1).getConstant().value_or(-1);
        return shift < 32 ? Result(wrapped(0) * (uint64_t{1} << shift))
                          : std::nullopt;
      })
      .Case([&](arith::TruncIOp) { return wrapped(0); })
      .Case([&](tt::BitcastOp) {
        return isa<tt::PointerType>(getElementTypeOrSelf(op->getOperand(0)))
                   ? Result(wrapped(0))
                   : std::nullopt;
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp>([&](auto) {
        Polynomial value = exact(0);
        if (isa<arith::ExtUIOp>(op))
          requireAtLeast(value, 0);
        return value;
      })
      .Case([&](tt::AddPtrOp) {
        Type pointee =
            cast<tt::PointerType>(getElementTypeOrSelf(op->getResult(0)))
                .getPointeeType();
        Polynomial base = wrapped(0);
        return base + (getIntegerWidth(op->getOperand(1)) < 64 ? exact(1)
                                                               : wrapped(1)) *
                          getStorageBytes(pointee);
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp,
            arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp, arith::MaxUIOp>(
          [&](auto) { return isScalar ? expandMonotonic(op) : std::nullopt; })
      // Kernels bring indices back into range in place of a mask. In a launch
      // without partial tiles that changes nothing.
      .Case<arith::RemSIOp, arith::RemUIOp>([&](auto) -> Result {
        if (isScalar)
          return expandMonotonic(op);
        Polynomial index = exact(0);
        requireAtLeast(index, 0);
        requireAtLeast(exact(1) - index, 1);
        return index;
      })
      .Case([&](arith::SelectOp select) -> Result {
        if (!isTile(select.getCondition()))
          return std::nullopt;
        SmallVector<Polynomial, 0> negatives;
        decompose(select.getCondition(), coordinates, negatives);
        for (const Polynomial &negative : negatives)
          requireAtLeast(Polynomial() - negative, 1);
        return wrapped(1);
      })
      .Default([](Operation *) { return std::nullopt; });
}

void LaunchAlgebra::decompose(Value mask, Coordinates coordinates,
                              SmallVectorImpl<Polynomial> &negatives) {
  Operation *op = mask.getDefiningOp();
  if (stepsLeft == 0 || --stepsLeft == 0 || matchPattern(mask, m_One()))
    return;
  if (auto source = op ? getSourceCoordinates(op, coordinates) : std::nullopt)
    return decompose(op->getOperand(0), *source, negatives);
  if (isa_and_present<arith::AndIOp>(op)) {
    for (Value operand : op->getOperands())
      decompose(operand, coordinates, negatives);
    return;
  }

  using enum arith::CmpIPredicate;
  auto comparison = dyn_cast_if_present<arith::CmpIOp>(op);
  if (!comparison || llvm::is_contained({eq, ne}, comparison.getPredicate())) {
    fail();
    return;
  }
  Polynomial lhs = evaluate(comparison.getLhs(), coordinates),
             rhs = evaluate(comparison.getRhs(), coordinates);
  auto is = [&](std::initializer_list<arith::CmpIPredicate> predicates) {
    return llvm::is_contained(predicates, comparison.getPredicate());
  };
  if (is({ult, ule, ugt, uge})) {
    requireAtLeast(lhs, 0);
    requireAtLeast(rhs, 0);
  }
  negatives.push_back((is({slt, sle, ult, ule}) ? lhs - rhs : rhs - lhs) -
                      is({sle, sge, ule, uge}));
}

//===----------------------------------------------------------------------===//
// From polynomials to values
//===----------------------------------------------------------------------===//

Value LaunchAlgebra::build(ImplicitLocOpBuilder &b,
                           const Polynomial &polynomial) const {
  auto constant = [&](uint64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  };
  Value sum = constant(0);
  for (const Term &term : polynomial.getTerms()) {
    Value product = constant(term.coefficient);
    for (const Symbol *symbol : term.factors) {
      Value factor = symbol->origin;
      if (!symbol->isOrigin) {
        scf::ForOp loop = scf::getForInductionVarOwner(factor);
        factor = arith::DivUIOp::create(
            b, arith::SubIOp::create(b, factor, loop.getLowerBound()),
            loop.getStep());
      }
      factor = convertScalarToDtype(b, b.getLoc(), factor, b.getI32Type(),
                                    /*isUnsignedCast=*/!symbol->isOrigin);
      product = b.createOrFold<arith::MulIOp>(factor, product);
    }
    sum = b.createOrFold<arith::AddIOp>(product, sum);
  }
  return sum;
}
