//===- ProgramIds.cpp - The coordinates in a program id -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/ProgramIds.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace mlir;

namespace {

/// Finds the digits of one part.
class Divider {
public:
  Divider(IdPart &part, tt::FuncOp kernel, const AddressAnalysis &analysis)
      : part(part), algebra(kernel, analysis) {}

  /// Only a whole id can run in bands, as nothing is computed back from it.
  LogicalResult divideBy(Value divisor, bool isWhole);

private:
  LogicalResult findBands(Operation *column, const Polynomial &width);

  IdPart &part;
  LaunchAlgebra algebra;
};

} // namespace

/// The ops of the kinds `Ops` that have one of `values` as their first operand.
template <typename... Ops>
static SmallVector<Operation *> findUsers(ArrayRef<Value> values) {
  SmallVector<Operation *> users;
  for (Value value : values)
    for (OpOperand &use : value.getUses())
      if (isa<Ops...>(use.getOwner()) && use.getOperandNumber() == 0)
        users.push_back(use.getOwner());
  return users;
}

static constexpr auto findQuotients = findUsers<arith::DivSIOp, arith::DivUIOp>;
static constexpr auto findRemainders =
    findUsers<arith::RemSIOp, arith::RemUIOp>;

/// Whether `sources` reach the rest of the kernel only by way of `gates`.
static bool reachOnly(ArrayRef<Value> sources, ArrayRef<Value> gates) {
  llvm::SetVector<Value> reached(llvm::from_range, sources);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (llvm::is_contained(gates, reached[next]))
      continue;
    for (Operation *user : reached[next].getUsers()) {
      if (!isa<arith::ArithDialect>(user->getDialect()))
        return false;
      reached.insert_range(user->getResults());
    }
  }
  return true;
}

/// With `band = id / width` and `rest = id % width`:
///
///   height = min(rows - band * 8, 8)
///   row = band * 8 + rest % height
///   column = rest / height
///
/// `id % height` in place of `rest % height` only turns the last band's rows.
LogicalResult Divider::findBands(Operation *column, const Polynomial &width) {
  const IdPart &rest = part.digits[0], &band = part.digits[1];
  auto height = column->getOperand(1).getDefiningOp<arith::MinSIOp>();
  int64_t most = height ? getConstantIntValue(height.getRhs()).value_or(0) : 0;
  if (most < 1 || !llvm::isInt<16>(most) || band.values.empty())
    return failure();
  Polynomial top = algebra.evaluate(band.values.front()) * most,
             rows = algebra.evaluate(height.getLhs()) + top,
             columns = width.divide(most);
  if (!algebra.isFixed(rows) || columns * most != width)
    return failure();

  for (Operation *offset : findRemainders(llvm::to_vector(
           llvm::concat<const Value>(rest.values, part.values)))) {
    if (offset->getOperand(1) != height || !offset->hasOneUse())
      continue;
    auto row = dyn_cast<arith::AddIOp>(*offset->user_begin());
    if (!row ||
        algebra.evaluate(
            row->getOperand(row.getLhs() == offset->getResult(0))) != top ||
        !reachOnly(part.values, {row, column->getResult(0)}))
      continue;
    part.band = most;
    part.digits = {{{row}, algebra.getHighest(rows)},
                   {{column->getResult(0)}, algebra.getHighest(columns)}};
    algebra.require(
        Expr::eq(part.extent, part.digits[0].extent * part.digits[1].extent));
    return success();
  }
  return failure();
}

LogicalResult Divider::divideBy(Value divisor, bool isWhole) {
  Polynomial width = algebra.evaluate(divisor);
  if (!algebra.isFixed(width))
    return failure();
  part.band = 0;
  algebra.requireAtLeast(width, 1);
  algebra.requireWidth(width, 32);
  auto select = [&](ArrayRef<Operation *> divisions, const Expr &extent) {
    IdPart digit{{}, extent};
    for (Operation *op : divisions)
      if (op->getOperand(1) == divisor)
        digit.values.push_back(op->getResult(0));
    return digit;
  };
  Expr size = algebra.getHighest(width);
  part.digits = {
      select(findRemainders(part.values), size),
      select(findQuotients(part.values), Expr::ceilDiv(part.extent, size))};
  for (Operation *column : findQuotients(part.digits[0].values))
    if (isWhole && succeeded(findBands(column, width)))
      break;
  std::optional<Expr> condition = algebra.getCondition();
  if (condition)
    part.condition = *condition;
  return success(condition.has_value());
}

static void divide(IdPart &part, tt::FuncOp kernel,
                   const AddressAnalysis &analysis, bool isWhole) {
  for (Operation *wider :
       findUsers<arith::ExtSIOp, arith::ExtUIOp>(part.values))
    part.values.push_back(wider->getResult(0));
  // Uses come in no set order.
  SmallVector<Operation *> divisions = findQuotients(part.values);
  divisions.append(findRemainders(part.values));
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    return success(!llvm::is_contained(divisions, op) ||
                   failed(Divider(part, kernel, analysis)
                              .divideBy(op->getOperand(1), isWhole)));
  });
  if (!search.wasInterrupted())
    part = {part.values, part.extent};
  for (IdPart &digit : part.digits)
    divide(digit, kernel, analysis, /*isWhole=*/false);
}

IdPart IdPart::find(Value id, const Expr &extent,
                    const AddressAnalysis &analysis) {
  IdPart part{{id}, extent};
  divide(part, id.getParentRegion()->getParentOfType<tt::FuncOp>(), analysis,
         /*isWhole=*/true);
  return part;
}
