//===- Softmax.cpp - The parts of an online softmax -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Softmax.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/SharedTiles.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// For `select(m == -inf, 0, m)`, which keeps an empty row from NaN, gives `m`.
/// Otherwise `value` itself.
static Value skipGuard(Value value) {
  using enum arith::CmpFPredicate;
  auto select = value.getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || !matchPattern(test.getRhs(), m_NegInfFloat()) ||
      !llvm::is_contained({OEQ, OGT, ONE, UNE}, test.getPredicate()))
    return value;
  Value finite = select.getTrueValue(), empty = select.getFalseValue();
  if (test.getPredicate() == OEQ)
    std::swap(finite, empty);
  return finite == test.getLhs() && isZeroTile(empty) ? finite : value;
}

namespace {
/// `exp(scale * (x - m))`, or the same in base two.
struct Exponential {
  static std::optional<Exponential> match(Operation *op);

  arith::SubFOp difference;
  /// Whether the base is two, and the scale, which is positive.
  std::pair<bool, double> base;
};
} // namespace

std::optional<Exponential> Exponential::match(Operation *op) {
  if (!isa_and_present<math::ExpOp, math::Exp2Op>(op))
    return std::nullopt;
  Value exponent = op->getOperand(0);
  APFloat scale(1.0);
  if (auto product = exponent.getDefiningOp<arith::MulFOp>();
      product && matchPattern(product.getRhs(), m_ConstantFloat(&scale)))
    exponent = product.getLhs();
  auto difference = exponent.getDefiningOp<arith::SubFOp>();
  if (!difference || scale.isNegative())
    return std::nullopt;
  return {{difference, {isa<math::Exp2Op>(op), scale.convertToDouble()}}};
}

Value kiln::getRescaledMaximum(Value factor) {
  while (isa_and_present<tt::BroadcastOp, tt::ExpandDimsOp, tt::SplatOp,
                         ConvertLayoutOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  std::optional<Exponential> power = Exponential::match(factor.getDefiningOp());
  Operation *next =
      power ? skipGuard(power->difference.getRhs()).getDefiningOp() : nullptr;
  bool isRunning =
      next && isFloatMaximum(getCombiningKind(next)) &&
      isa<BlockArgument>(power->difference.getLhs()) &&
      llvm::is_contained(next->getOperands(), power->difference.getLhs());
  return isRunning ? next->getResult(0) : Value();
}

namespace {
/// What a value in the loop has to do with the carried ones. Each row of a tile
/// has its own maximum.
enum class Role : uint8_t {
  Independent,
  /// The maximum before this iteration, and with it.
  OldMaximum,
  NewMaximum,
  /// A step from those to the next two.
  Intermediate,
  /// `exp(m - m')`, and what is proportional to `exp(-m')`.
  Factor,
  Weighted,
  /// The sum of this iteration's weighted terms.
  Total,
  /// A carried sum, the same times the factor, and with this iteration's terms.
  OldSum,
  RescaledSum,
  NewSum,
};

class RoleFinder {
public:
  RoleFinder(scf::ForOp loop, ArrayRef<BlockArgument> carried);

  /// Fails if `op` does to a carried value what no accumulation does.
  LogicalResult visit(Operation *op);
  bool isComplete(scf::ForOp loop, BlockArgument carried) const;

  Accumulation found;

private:
  using Result = std::optional<Role>;

  Result findRole(Operation *op);
  Result findRoleOfExponential(Operation *op);
  Result findRoleOfDot(tt::DotOp dot);
  /// Whether the operands of a commutative `op` have these roles.
  bool joins(Operation *op, Role a, Role b) const {
    std::pair own(get(op->getOperand(0)), get(op->getOperand(1)));
    return own == std::pair(a, b) || own == std::pair(b, a);
  }
  Role get(Value value) const { return roles.lookup(value); }

  DenseMap<Value, Role> roles;
  /// The carried value that each sum goes on from.
  DenseMap<Value, Value> origins;
  std::optional<std::pair<bool, double>> base;
};
} // namespace

using enum Role;

RoleFinder::RoleFinder(scf::ForOp loop, ArrayRef<BlockArgument> carried) {
  for (BlockArgument value : carried) {
    Operation *next =
        loop.getTiedLoopYieldedValue(value)->get().getDefiningOp();
    bool isRunning = !found.candidate && next &&
                     isFloatMaximum(getCombiningKind(next)) &&
                     tt::getShape(value.getType()).size() <= 1 &&
                     llvm::count(next->getOperands(), value) == 1;
    if (isRunning)
      found.candidate = &next->getOpOperand(next->getOperand(0) == value);
    roles[value] = isRunning ? OldMaximum : OldSum;
    origins[value] = isRunning ? Value() : value;
  }
}

RoleFinder::Result RoleFinder::findRoleOfExponential(Operation *op) {
  std::optional<Exponential> power = Exponential::match(op);
  if (!power || get(power->difference.getRhs()) != NewMaximum ||
      std::exchange(base, power->base).value_or(power->base) != power->base)
    return std::nullopt;
  Role minuend = get(power->difference.getLhs());
  return minuend == OldMaximum    ? Result(Factor)
         : minuend == Independent ? Result(Weighted)
                                  : std::nullopt;
}

RoleFinder::Result RoleFinder::findRoleOfDot(tt::DotOp dot) {
  std::pair own(get(dot.getA()), get(dot.getC()));
  bool isTotal = own.first == Weighted && isZeroTile(dot.getC());
  if (get(dot.getB()) != Independent || dot.getType().getRank() != 2 ||
      !(isTotal || own == std::pair(Independent, OldSum) ||
        own == std::pair(Weighted, RescaledSum)))
    return std::nullopt;
  found.sums.push_back(dot);
  return isTotal ? Total : NewSum;
}

RoleFinder::Result RoleFinder::findRole(Operation *op) {
  auto only = [](bool holds, Role role) {
    return holds ? Result(role) : std::nullopt;
  };
  Role first = get(op->getOperand(0));
  bool isPerRow = first == NewMaximum || first == Factor;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](tt::ExpandDimsOp expand) {
        return only(isPerRow && expand.getAxis() == 1, first);
      })
      .Case<tt::BroadcastOp, tt::SplatOp>(
          [&](auto) { return only(isPerRow, first); })
      .Case<arith::TruncFOp, arith::ExtFOp>(
          [&](auto) { return only(first == Weighted, first); })
      .Case<arith::MaxNumFOp, arith::MaximumFOp>([&](auto) {
        return only(found.candidate && found.candidate->getOwner() == op &&
                        joins(op, OldMaximum, Independent),
                    NewMaximum);
      })
      .Case<arith::SubFOp, arith::CmpFOp>([](auto) { return Intermediate; })
      .Case<math::ExpOp, math::Exp2Op>(
          [&](auto) { return findRoleOfExponential(op); })
      .Case([&](arith::SelectOp select) {
        if (Value maximum = skipGuard(select); maximum != select)
          return only(get(maximum) == NewMaximum, NewMaximum);
        return only(first == Independent &&
                        get(select.getTrueValue()) == Weighted &&
                        isZeroTile(select.getFalseValue()),
                    Weighted);
      })
      .Case([&](arith::MulFOp) {
        return joins(op, OldSum, Factor)          ? RescaledSum
               : joins(op, Weighted, Independent) ? Weighted
                                                  : Intermediate;
      })
      .Case([&](arith::AddFOp) {
        return only(joins(op, RescaledSum, Total), NewSum);
      })
      .Case([&](tt::ReduceOp reduce) {
        found.sums.push_back(reduce);
        ArrayRef<int64_t> shape = tt::getShape(reduce.getOperand(0).getType());
        return only(first == Weighted && reduce.getAxis() + 1 == shape.size() &&
                        getCombiningKind(reduce.getCombiner()) ==
                            arith::AtomicRMWKind::addf,
                    Total);
      })
      .Case([&](tt::DotOp dot) { return findRoleOfDot(dot); })
      .Default(std::nullopt);
}

LogicalResult RoleFinder::visit(Operation *op) {
  if (llvm::all_of(op->getOperands(),
                   [&](Value operand) { return get(operand) == Independent; }))
    return success();
  Result role = findRole(op);
  if (!role)
    return failure();
  roles[op->getResult(0)] = *role;
  for (Value operand : op->getOperands())
    if (Value origin = origins.lookup(operand))
      origins[op->getResult(0)] = origin;
  return success();
}

bool RoleFinder::isComplete(scf::ForOp loop, BlockArgument carried) const {
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  return get(carried) == OldMaximum ||
         (get(next) == NewSum && origins.lookup(next) == carried);
}

std::optional<Accumulation>
Accumulation::find(scf::ForOp loop, ArrayRef<BlockArgument> carried) {
  RoleFinder finder(loop, carried);
  for (Operation &op : loop.getBody()->without_terminator())
    if (failed(finder.visit(&op)))
      return std::nullopt;
  if (!llvm::all_of(carried, [&](BlockArgument value) {
        return finder.isComplete(loop, value);
      }))
    return std::nullopt;
  return std::move(finder.found);
}
