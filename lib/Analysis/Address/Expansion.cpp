//===- Expansion.cpp - From values to LaunchAlgebra's polynomials ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Width.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;

using Term = Polynomial::Term;

Polynomial LaunchAlgebra::evaluate(Value value, Coordinates coordinates) {
  Polynomial result = expand(value, coordinates);
  // An address wraps around as its polynomial does.
  if (!getElementTypeOrSelf(value).isInteger())
    return result;
  unsigned width = getIntegerWidth(value);
  bool mayOverflow =
      isOpaque(result) && !isValue(result, width) &&
      (width < 64 ||
       llvm::any_of(
           result.getTerms(), [&](const Term &term) { return isWide(term); }));
  if (mayOverflow)
    return isTile(value) ? wrapAround(value, result) : getOpaque(value);
  requireWidth(result, width);
  return result;
}

Polynomial LaunchAlgebra::wrapAround(Value tile, const Polynomial &expansion) {
  unsigned width = getIntegerWidth(tile);
  Polynomial offset = expansion.filter(
      [](const Term &term) { return hasCoordinates(Polynomial(term)); });
  Polynomial corner = expansion - offset;
  if (!offset.isZero())
    requireNoSeam(corner, offset, width);
  if (isValue(corner, width))
    return expansion;

  for (const Symbol &symbol : symbols)
    if (facts[symbol.id].corner == corner &&
        getIntegerWidth(symbol.origin) == width)
      return Polynomial(symbol) + offset;
  Fact fact = getOpaqueFact(tile);
  fact.corner = corner;
  return makeSymbol(tile, /*isOrigin=*/false, std::move(fact)) + offset;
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
  if (Operation *op = value.getDefiningOp())
    result = expandOp(op, coordinates);
  else if (value.getParentBlock() == &kernel.front())
    result = expandParameter(cast<BlockArgument>(value));
  else
    result = expandCarried(cast<BlockArgument>(value), coordinates);
  if (result && result->getTerms().size() > mostTerms)
    return fail();
  if (isTile(value))
    return result ? *result : fail();
  return scalars[value] = result ? *result : getOpaque(value);
}

Polynomial LaunchAlgebra::expandParameter(BlockArgument parameter) {
  Expr value = Expr::arg(parameter.getArgNumber());
  if (auto text = kernel.getArgAttrOfType<StringAttr>(parameter.getArgNumber(),
                                                      tt::kParamAttrName))
    if (llvm::errorToBool(Expr::parse(text).moveInto(value)))
      return fail();
  // The plan takes a true i1 for 1, but its signed value is -1.
  if (parameter.getType().isInteger(1))
    require(Expr::eq(value, 0));
  else if (parameter.getType().isInteger())
    require(value >= 0);
  return makeSymbol(parameter, /*isOrigin=*/true,
                    {value, value, /*isFixed=*/true});
}

/// A value that the counter of `loop` stays below. Either operand of a minimum
/// is one, so this takes the better known.
Value LaunchAlgebra::chooseEnd(scf::ForOp loop) {
  auto least = loop.getUpperBound().getDefiningOp<arith::MinSIOp>();
  if (!least)
    return loop.getUpperBound();
  auto getVagueness = [&](Value value) {
    Polynomial polynomial = expand(value, {});
    return !isFixed(polynomial) + isOpaque(polynomial);
  };
  int lhs = getVagueness(least.getLhs()), rhs = getVagueness(least.getRhs());
  return lhs == rhs ? least : least->getOperand(rhs < lhs);
}

/// Nothing if the counter may wrap around, whatever the launch.
std::optional<Polynomial> LaunchAlgebra::getIterations(scf::ForOp loop) {
  if (auto *known = iterations.find(loop); known != iterations.end())
    return known->second.count;
  if (loop.getUnsignedCmp() || !isFixed(expand(loop.getStep(), {})))
    return std::nullopt;
  Value counter = loop.getInductionVar(), end = chooseEnd(loop);
  unsigned width = getIntegerWidth(counter);
  Polynomial step = evaluate(loop.getStep());

  if (isOpaque(expand(end, {})) || isOpaque(expand(loop.getLowerBound(), {}))) {
    if (!isSafeStep(loop.getStep()))
      return std::nullopt;
    unsigned bits = width + 1 - step.getAlignment();
    Polynomial count = makeSymbol(counter, /*isOrigin=*/false,
                                  Fact::opaque(bits, /*mayBeNegative=*/false));
    iterations[loop].count = count;
    return count;
  }

  Polynomial lower = evaluate(loop.getLowerBound()), upper = evaluate(end);
  requireAtLeast(step, 1);
  if (!isSafeStep(loop.getStep()))
    requireWidth(upper - 1 + step, width);
  Polynomial room = upper - lower - 1;
  Expr last = Expr::max(getHighest(room), 0) / getLowest(step);
  Polynomial count = makeSymbol(counter, /*isOrigin=*/false, {0, last});
  iterations[loop] = {count, step * count, room};
  return count;
}

std::optional<Polynomial>
LaunchAlgebra::expandCarried(BlockArgument argument, Coordinates coordinates) {
  auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  if (!loop)
    return std::nullopt;
  Value initial = loop.getLowerBound();
  std::optional<SmallVector<Increment>> increments;
  if (argument == loop.getInductionVar()) {
    increments.emplace().push_back({loop.getStep(), /*isSubtracted=*/false});
  } else {
    initial = loop.getTiedLoopInit(argument)->get();
    increments = findIncrements(loop, argument);
  }
  std::optional<Polynomial> count =
      increments ? getIterations(loop) : std::nullopt;
  if (!count)
    return std::nullopt;

  auto pointer = dyn_cast<tt::PointerType>(getElementTypeOrSelf(argument));
  Polynomial step;
  for (auto [amount, isSubtracted] : *increments) {
    Polynomial part = pointer ? evaluate(amount, coordinates) *
                                    getStorageBytes(pointer.getPointeeType())
                              : expand(amount, coordinates);
    step = isSubtracted ? step - part : step + part;
  }
  return expand(initial, coordinates) + step * *count;
}

/// A quotient, a remainder or an extreme of natural numbers is a new symbol.
std::optional<Polynomial> LaunchAlgebra::expandMonotonic(Operation *op) {
  if (isOpaque(expand(op->getOperand(0), {})) ||
      isOpaque(expand(op->getOperand(1), {})))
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
  Operands operands{kind, a, b};
  for (const auto &[known, symbol] : monotonics)
    if (known == operands)
      return symbol;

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
  Polynomial symbol =
      makeSymbol(op->getResult(0), /*isOrigin=*/true, std::move(fact));
  monotonics.emplace_back(std::move(operands), symbol);
  return symbol;
}

Polynomial LaunchAlgebra::divideCoordinate(const Polynomial &coordinate,
                                           int64_t size, int64_t divisor) {
  if (coordinate.isZero())
    return 0;
  Operands operands{Expr::Op::Div, coordinate, divisor};
  for (const auto &[known, symbol] : monotonics)
    if (known == operands)
      return symbol;
  return monotonics
      .emplace_back(std::move(operands), makeCoordinate(size / divisor))
      .second;
}

std::optional<SmallVector<Polynomial, 0>>
LaunchAlgebra::getSourceCoordinates(Operation *op, Coordinates coordinates) {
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
  if (isa<tt::BroadcastOp>(op)) {
    for (auto [axis, size] : llvm::enumerate(from))
      source[axis] = size == 1 ? 0 : coordinates[axis];
    return source;
  }
  // Each axis takes its digits from the result's, from the innermost on.
  Polynomial rest;
  int64_t restSize = 1;
  for (size_t axis = from.size(), next = to.size(); axis-- > 0;) {
    for (int64_t scale = 1; scale < from[axis];) {
      while (restSize == 1) {
        rest = coordinates[--next];
        restSize = to[next];
      }
      int64_t taken = std::min(from[axis] / scale, restSize);
      Polynomial high =
          taken == restSize ? 0 : divideCoordinate(rest, restSize, taken);
      source[axis] = source[axis] + (rest - high * taken) * scale;
      rest = high;
      restSize /= taken;
      scale *= taken;
    }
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
        return makeSymbol(
            id, /*isOrigin=*/true,
            {0, simt::getBlocks(kernel, unsigned(id.getAxis())) - 1});
      })
      .Case([&](tt::GetNumProgramsOp size) {
        Expr value = simt::getBlocks(kernel, unsigned(size.getAxis()));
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
      .Case([&](arith::ExtSIOp) { return exact(0); })
      .Case([&](arith::ExtUIOp) -> Result {
        Polynomial value = exact(0);
        if (isOpaque(value) && !isNatural(value))
          return std::nullopt;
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
                              SmallVectorImpl<Polynomial> &negatives,
                              const Polynomial *along) {
  if (along && !llvm::is_contained(coordinates, *along))
    return;
  Operation *op = mask.getDefiningOp();
  if (stepsLeft == 0 || --stepsLeft == 0 || matchPattern(mask, m_One()))
    return;
  if (auto source = op ? getSourceCoordinates(op, coordinates) : std::nullopt)
    return decompose(op->getOperand(0), *source, negatives, along);
  if (isa_and_present<arith::AndIOp>(op)) {
    for (Value operand : op->getOperands())
      decompose(operand, coordinates, negatives, along);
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
  // Coefficients wrap around at 64 bits. They need room for the difference, and
  // for a box to scale that by its extent.
  for (const Polynomial *side : {&lhs, &rhs})
    for (const Term &term : side->getTerms())
      if (!llvm::isInt<40>(static_cast<int64_t>(term.coefficient)))
        fail();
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
