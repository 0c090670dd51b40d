//===- Combiner.cpp - What a combiner computes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Combiner.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;
using Kind = arith::AtomicRMWKind;

std::optional<Kind> kiln::getCombiningKind(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case([](arith::AddFOp) { return Kind::addf; })
      .Case([](arith::AddIOp) { return Kind::addi; })
      .Case([](arith::MulFOp) { return Kind::mulf; })
      .Case([](arith::MulIOp) { return Kind::muli; })
      .Case([](arith::AndIOp) { return Kind::andi; })
      .Case([](arith::OrIOp) { return Kind::ori; })
      .Case([](arith::XOrIOp) { return Kind::xori; })
      .Case([](arith::MaximumFOp) { return Kind::maximumf; })
      .Case([](arith::MinimumFOp) { return Kind::minimumf; })
      .Case([](arith::MaxNumFOp) { return Kind::maxnumf; })
      .Case([](arith::MinNumFOp) { return Kind::minnumf; })
      .Case([](arith::MaxSIOp) { return Kind::maxs; })
      .Case([](arith::MinSIOp) { return Kind::mins; })
      .Case([](arith::MaxUIOp) { return Kind::maxu; })
      .Case([](arith::MinUIOp) { return Kind::minu; })
      .Default(std::nullopt);
}

std::optional<Kind> kiln::getCombiningKind(Region &combiner) {
  Block &body = combiner.front();
  if (body.getNumArguments() != 2 || body.getOperations().size() != 2)
    return std::nullopt;
  Operation *op = &body.front();
  if (op->getNumOperands() != 2 ||
      body.back().getOperand(0).getDefiningOp() != op ||
      !llvm::all_of(body.getArguments(), [&](Value argument) {
        return llvm::is_contained(op->getOperands(), argument);
      }))
    return std::nullopt;
  return getCombiningKind(op);
}

bool kiln::isIdempotent(Kind kind) {
  return !llvm::is_contained(
      {Kind::addf, Kind::addi, Kind::mulf, Kind::muli, Kind::xori}, kind);
}

namespace {

/// The ways in which `a` and `b` can stand to each other. A condition is the
/// set of those in which it holds.
enum Outcome : uint8_t {
  Less = 1,
  Equal = 2,
  Greater = 4,
  OnlyANaN = 8,
  OnlyBNaN = 16,
  BothNaN = 32,
  Always = 63,
};

} // namespace

static std::optional<unsigned> getOutcomes(Value condition, Value a, Value b,
                                           unsigned depth = 0) {
  constexpr unsigned deepestLogic = 6;
  if (matchPattern(condition, m_One()))
    return Always;
  Operation *op = condition.getDefiningOp();
  if (!op || depth > deepestLogic)
    return std::nullopt;

  auto order = dyn_cast<arith::CmpIOp>(op);
  if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) ||
      (order && order.getPredicate() == arith::CmpIPredicate::ugt &&
       getElementTypeOrSelf(order.getLhs()).isInteger(1))) {
    std::optional<unsigned> lhs =
        getOutcomes(op->getOperand(0), a, b, depth + 1);
    std::optional<unsigned> rhs =
        getOutcomes(op->getOperand(1), a, b, depth + 1);
    if (!lhs || !rhs)
      return std::nullopt;
    return isa<arith::AndIOp>(op)  ? *lhs & *rhs
           : isa<arith::OrIOp>(op) ? *lhs | *rhs
           : order                 ? *lhs & ~*rhs
                                   : *lhs ^ *rhs;
  }

  auto comparison = dyn_cast<arith::CmpFOp>(op);
  if (!comparison || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return operand == a || operand == b;
      }))
    return std::nullopt;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  static constexpr struct {
    Outcome outcome;
    float a, b;
  } samples[] = {{Less, 1, 2},       {Equal, 1, 1},      {Greater, 2, 1},
                 {OnlyANaN, nan, 1}, {OnlyBNaN, 1, nan}, {BothNaN, nan, nan}};
  unsigned outcomes = 0;
  for (auto sample : samples) {
    auto get = [&](Value v) { return APFloat(v == a ? sample.a : sample.b); };
    if (arith::applyCmpPredicate(comparison.getPredicate(),
                                 get(comparison.getLhs()),
                                 get(comparison.getRhs())))
      outcomes |= sample.outcome;
  }
  return outcomes;
}

bool kiln::comparesOnly(Value condition, Value a, Value b) {
  return getOutcomes(condition, a, b).has_value();
}

std::optional<FloatTest> FloatTest::match(Value condition, Value a, Value b) {
  using enum arith::CmpFPredicate;
  std::optional<unsigned> outcomes = getOutcomes(condition, a, b);
  if (!outcomes)
    return std::nullopt;
  constexpr unsigned ordered = Less | Equal | Greater;
  static constexpr arith::CmpFPredicate withoutNaN[] = {AlwaysFalse, OLT, OEQ,
                                                        OLE,         OGT, ONE,
                                                        OGE,         ORD},
                                        withNaN[] = {UNO, ULT, UEQ, ULE,
                                                     UGT, UNE, UGE, AlwaysTrue};
  unsigned index = *outcomes & ordered;
  // Such a condition need not even compare the two.
  if (index == 0 || index == ordered)
    return std::nullopt;
  switch (*outcomes & ~ordered) {
  case OnlyANaN | BothNaN:
    return {{withoutNaN[index], a, /*holdsIfNaN=*/true}};
  case OnlyBNaN | BothNaN:
    return {{withoutNaN[index], b, /*holdsIfNaN=*/true}};
  case OnlyANaN:
    return {{withNaN[index], b, /*holdsIfNaN=*/false}};
  case OnlyBNaN:
    return {{withNaN[index], a, /*holdsIfNaN=*/false}};
  default:
    return std::nullopt;
  }
}

std::optional<Kind> kiln::getSelectedExtreme(ValueRange conjuncts, Value a,
                                             Value b) {
  unsigned choosesA = Always;
  for (Value conjunct : conjuncts)
    choosesA &= getOutcomes(conjunct, a, b).value_or(0);
  switch (choosesA & ~(Equal | BothNaN)) {
  case Greater | OnlyANaN:
    return Kind::maximumf;
  case Less | OnlyANaN:
    return Kind::minimumf;
  case Greater | OnlyBNaN:
    return Kind::maxnumf;
  case Less | OnlyBNaN:
    return Kind::minnumf;
  default:
    return std::nullopt;
  }
}
