//===- Iterations.cpp - A loop in terms of its iterations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Iterations.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Parameters.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

bool tile::isInduction(scf::ForOp loop, BlockArgument carried) {
  return carried.getType().isInteger() &&
         loop.getTiedLoopResult(carried).use_empty() &&
         findIncrements(loop, carried);
}

bool tile::onlyLoads(scf::ForOp loop) {
  return llvm::all_of(loop.getOps(), [](Operation &op) {
    auto load = dyn_cast<tt::LoadOp>(op);
    return load ? !load.getIsVolatile()
                : isMemoryEffectFree(&op) &&
                      (!op.getNumRegions() || isa<tt::ReduceOp>(op));
  });
}

std::optional<std::pair<Expr, Expr>> tile::countTrips(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  AddressAnalysis analysis(kernel);
  LaunchAlgebra algebra(kernel, analysis);
  Polynomial upper = algebra.evaluate(loop.getUpperBound()),
             length = upper - algebra.evaluate(loop.getLowerBound()),
             step = algebra.evaluate(loop.getStep());
  if (!hasPlainCounter(loop) || !algebra.isFixed(length) ||
      !algebra.isFixed(step))
    return std::nullopt;
  algebra.requireAtLeast(length, 0);
  algebra.requireAtLeast(step, 1);
  algebra.requireWidth(upper + step,
                       loop.getStep().getType().getIntOrFloatBitWidth());
  std::optional<Expr> condition = algebra.getCondition();
  if (!condition)
    return std::nullopt;
  return {{Expr::ceilDiv(algebra.getHighest(length), algebra.getHighest(step)),
           *condition}};
}

/// The launches in which the quotient of `value` and `step`, rounded up, is a
/// multiple of `divisor`. Nothing unless `value` is an i32 argument.
static std::optional<Expr> requireMultipleOfSteps(Value value, int64_t step,
                                                  int64_t divisor) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getType().isInteger(32) ||
      !isa<tt::FuncOp>(argument.getOwner()->getParentOp()))
    return std::nullopt;
  Expr length = getParameter(argument);
  return length >= 0 && length <= INT32_MAX - step &&
         Expr::eq(Expr::ceilDiv(length, step) % divisor, 0);
}

/// The launches in which `value` is a multiple of a power of two.
static std::optional<Expr> requireMultiple(Value value, int64_t divisor,
                                           const AddressAnalysis &analysis) {
  if (analysis.getForm(value).getAlignment() >= llvm::Log2_64(divisor))
    return Expr(1);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (!isa<tt::FuncOp>(argument.getOwner()->getParentOp()))
      return std::nullopt;
    return Expr::eq(getParameter(argument) % divisor, 0);
  }
  Operation *op = value.getDefiningOp();
  auto require = [&](unsigned operand, int64_t multiple) {
    return requireMultiple(op->getOperand(operand), multiple, analysis);
  };
  if (isa<arith::ExtSIOp, arith::TruncIOp>(op))
    return require(0, divisor);
  if (isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp>(op)) {
    std::optional<Expr> left = require(0, divisor), right = require(1, divisor);
    return left && right ? std::optional(*left && *right) : std::nullopt;
  }
  if (!isa<arith::DivSIOp, arith::DivUIOp>(op))
    return std::nullopt;
  int64_t size = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (!llvm::isPowerOf2_64(size) || !llvm::isUInt<16>(size) ||
      !llvm::isInt<16>(size * divisor))
    return std::nullopt;
  auto sum = op->getOperand(0).getDefiningOp<arith::AddIOp>();
  if (sum && getConstantIntValue(sum.getRhs()) == size - 1)
    return requireMultipleOfSteps(sum.getLhs(), size, divisor);
  return require(0, size * divisor);
}

std::optional<Expr> tile::requireWholeGroups(scf::ForOp loop, int64_t size) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!hasPlainCounter(loop) || !llvm::isPowerOf2_64(step) ||
      !llvm::isInt<16>(step))
    return std::nullopt;
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  // An i32 must number the iterations.
  auto isNear = [&](Value bound) {
    return analysis.getForm(bound).range.getMinSignedBits() <
           32 + llvm::Log2_64(step);
  };
  if (!loop.getStep().getType().isInteger(32) &&
      !(isNear(loop.getLowerBound()) && isNear(loop.getUpperBound())))
    return std::nullopt;
  auto lower = requireMultiple(loop.getLowerBound(), step * size, analysis),
       upper = requireMultipleOfSteps(loop.getUpperBound(), step, size);
  if (!upper)
    upper = requireMultiple(loop.getUpperBound(), step * size, analysis);
  return lower && upper ? std::optional(*lower && *upper) : std::nullopt;
}

Value tile::getInIteration(TileBuilder &b, scf::ForOp loop,
                           BlockArgument argument, Value number) {
  auto advance = [&](Value start, const Increment &increment) {
    if (isa<tt::PointerType>(start.getType()))
      return b.addPointer(
          start,
          b.binary<arith::MulIOp>(b.toI64(number), b.toI64(increment.amount)));
    Value distance = b.binary<arith::MulIOp>(b.resize(number, start.getType()),
                                             increment.amount);
    return increment.isSubtracted ? b.binary<arith::SubIOp>(start, distance)
                                  : b.binary<arith::AddIOp>(start, distance);
  };
  if (argument == loop.getInductionVar())
    return advance(loop.getLowerBound(),
                   {loop.getStep(), /*isSubtracted=*/false});
  return llvm::accumulate(*findIncrements(loop, argument),
                          loop.getTiedLoopInit(argument)->get(), advance);
}

void tile::closeInductions(TileBuilder &b, scf::ForOp loop, Value number) {
  auto close = [&](BlockArgument argument) {
    argument.replaceAllUsesWith(getInIteration(b, loop, argument, number));
  };
  close(loop.getBody()->getArgument(0));
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    if (!isInduction(loop, carried))
      continue;
    close(carried);
    loop.getTiedLoopYieldedValue(carried)->set(carried);
  }
}

scf::ForOp tile::splitOffGroups(scf::ForOp loop, int64_t size) {
  if (!canGroupIterations(loop, size))
    return nullptr;
  int64_t step = *getConstantIntValue(loop.getStep());
  TileBuilder b(loop);
  Value lower = loop.getLowerBound();
  Value length = b.binary<arith::SubIOp>(
      b.binary<arith::MaxSIOp>(loop.getUpperBound(), lower), lower);
  Value left = b.binary<arith::RemUIOp>(length, step * size);
  Value end =
      b.binary<arith::AddIOp>(b.binary<arith::SubIOp>(length, left), lower);
  Value stride = b.constant(lower.getType(), step * size);
  auto groups =
      scf::ForOp::create(b, lower, end, stride, loop.getInitArgs(),
                         [](OpBuilder &, Location, Value, ValueRange) {});
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(groups.getResults());
  return groups;
}
