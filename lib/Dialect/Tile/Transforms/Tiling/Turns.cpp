//===- Turns.cpp - Instances that cannot run together ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Turns.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The one of `choices` that has the place `index`.
static Value choose(TileBuilder &b, Value index, ArrayRef<Value> choices) {
  Value chosen = choices.front();
  for (auto [place, choice] : llvm::drop_begin(llvm::enumerate(choices)))
    chosen = arith::SelectOp::create(
        b, b.compare(arith::CmpIPredicate::eq, index, place), choice, chosen);
  return chosen;
}

/// An instance's turn is the place of the first that has its keys.
FailureOr<Turns> Turns::build(TileBuilder &b, const Group &group,
                              ArrayRef<Value> numbers, ValueRange keys,
                              ValueRange carried) {
  Variance variance(group.number, group.scope);
  SmallVector<SmallVector<Value>> known(keys.size());
  SmallVector<Value> turns;
  Type i32 = b.getI32Type();
  for (auto [place, number] : llvm::enumerate(numbers)) {
    Instance instance(variance, number);
    for (auto [key, values] : llvm::zip(keys, known))
      if (!key.getType().isInteger() || !values.emplace_back(instance.get(key)))
        return failure();
    Value turn = b.constant(i32, place);
    for (size_t earlier : llvm::seq(place)) {
      Value agrees;
      for (ArrayRef<Value> values : known)
        agrees = b.both(agrees, b.compare(arith::CmpIPredicate::eq,
                                          values[earlier], values[place]));
      turn = arith::SelectOp::create(b, agrees, turns[earlier], turn);
    }
    turns.push_back(turn);
  }
  Value own =
      choose(b, b.binary<arith::SubIOp>(group.number, group.first), turns);

  Value zero = b.constant(i32, 0), count = b.constant(i32, group.size),
        one = b.constant(i32, 1);
  Turns result{
      scf::ForOp::create(b, zero, count, one, carried,
                         [](OpBuilder &, Location, Value, ValueRange) {}),
      nullptr,
      {}};
  b.setInsertionPointToStart(result.loop.getBody());
  Value turn = result.loop.getInductionVar();
  for (ArrayRef<Value> values : known)
    result.keys.push_back(choose(b, turn, values));
  result.branch = scf::IfOp::create(
      b, carried.getTypes(), b.compare(arith::CmpIPredicate::eq, own, turn),
      /*addThenBlock=*/true, /*addElseBlock=*/true);
  scf::YieldOp::create(b, result.branch.getResults());
  b.setInsertionPointToStart(result.branch.elseBlock());
  scf::YieldOp::create(b, result.loop.getRegionIterArgs());
  b.setInsertionPointToStart(result.branch.thenBlock());
  return result;
}
