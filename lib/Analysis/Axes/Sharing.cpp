//===- Sharing.cpp - Operands that programs may have in common ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Sharing.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace mlir;

static Value skipExpansions(Value tile) {
  while (auto expand = tile.getDefiningOp<tt::ExpandDimsOp>())
    tile = expand.getSrc();
  return tile;
}

std::optional<LengthTest> LengthTest::match(Operation *op) {
  auto test = dyn_cast<arith::CmpIOp>(op);
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt || !loop ||
      !hasPlainCounter(loop) ||
      getConstantIntValue(loop.getLowerBound()).value_or(-1) < 0)
    return std::nullopt;
  auto length = test.getRhs().getDefiningOp<tt::SplatOp>();
  auto sum = skipExpansions(test.getLhs()).getDefiningOp<arith::AddIOp>();
  if (!length || !loop.isDefinedOutsideOfLoop(length.getSrc()) || !sum)
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    auto start = sum.getOperand(side).getDefiningOp<tt::SplatOp>();
    auto range = skipExpansions(sum.getOperand(1 - side))
                     .getDefiningOp<tt::MakeRangeOp>();
    if (!start || !range || range.getStart() != 0)
      continue;
    Value counter = start.getSrc();
    int64_t scale = 1, size = range.getEnd();
    if (auto product = counter.getDefiningOp<arith::MulIOp>()) {
      counter = product.getLhs();
      scale = getConstantIntValue(product.getRhs()).value_or(0);
    }
    if (counter == loop.getInductionVar() && scale > 0 && scale <= size)
      return LengthTest{test, loop, length.getSrc(), scale, size};
  }
  return std::nullopt;
}

static bool isLookup(Value value) {
  Operation *op = value.getDefiningOp();
  return !isTile(value) && isa_and_present<tt::LoadOp, scf::WhileOp>(op);
}

/// What `value` is computed from.
static llvm::SetVector<Value> getInputs(Value value) {
  llvm::SetVector<Value> inputs;
  if (Operation *op = value.getDefiningOp()) {
    inputs.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    return inputs;
  }
  for (const Channel &channel :
       getChannels(value.getParentBlock()->getParentOp()))
    if (llvm::is_contained(channel.targets, value))
      inputs.insert_range(channel.getValues());
  return inputs;
}

/// Walks back from `values` through those that vary, as far as `visit` asks.
static void trace(llvm::SetVector<Value> values, const Variance &variance,
                  function_ref<bool(Value)> visit) {
  for (size_t next = 0; next < values.size(); ++next)
    if (Value value = values[next]; variance.varies(value) && visit(value))
      values.insert_range(getInputs(value));
}

/// Whether `value` is the first that instances look up, each by its number.
static bool isKey(Value value, const Variance &variance) {
  bool isFirst = isLookup(value);
  if (isFirst)
    trace(getInputs(value), variance,
          [&](Value input) { return isFirst = isFirst && !isLookup(input); });
  return isFirst;
}

Sharing Sharing::find(const Variance &variance) {
  llvm::SetVector<Value> operands;
  for (Operation *op : variance.getOps())
    if (auto dot = dyn_cast<tt::DotOp>(op);
        dot && variance.varies(dot.getA()) && variance.varies(dot.getB()))
      operands.insert(dot.getB());

  Sharing sharing;
  bool differs = false;
  trace(std::move(operands), variance, [&](Value value) {
    Operation *op = value.getDefiningOp();
    differs |= value == variance.getNumber();
    if (isKey(value, variance)) {
      sharing.keys.push_back(op);
      return false;
    }
    std::optional<LengthTest> length =
        op ? LengthTest::match(op) : std::nullopt;
    if (length && !variance.varies(length->test.getLhs())) {
      sharing.lengths.push_back(*length);
      return false;
    }
    return true;
  });
  return differs ? Sharing() : sharing;
}

SmallVector<Operation *> Sharing::getOps() const {
  SmallVector<Operation *> ops(keys);
  for (const LengthTest &length : lengths)
    ops.push_back(length.test);
  return ops;
}
