//===- ShiftLoop.cpp - Shifting and widening a reduction loop -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShiftLoop.h"

#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `mask` holds only where one of `tests` does.
static bool implies(Value mask, ArrayRef<Value> tests, unsigned depth = 4) {
  Operation *op = mask && depth ? mask.getDefiningOp() : nullptr;
  return llvm::is_contained(tests, mask) ||
         (isa_and_present<arith::AndIOp, tt::BroadcastOp, tt::ExpandDimsOp>(
              op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return implies(operand, tests, depth - 1);
          }));
}

/// The constant that `tile` holds where all `tests` fail, if it is known.
static Attribute foldPastEnd(Value tile, ArrayRef<Value> tests,
                             unsigned depth = 6) {
  Operation *op = depth ? tile.getDefiningOp() : nullptr;
  if (Attribute constant; !op || matchPattern(tile, m_Constant(&constant)))
    return constant;
  if (auto load = dyn_cast<tt::LoadOp>(op);
      load && implies(load.getMask(), tests))
    return load.getOther() ? foldPastEnd(load.getOther(), tests, depth - 1)
                           : Builder(op).getZeroAttr(tile.getType());
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && implies(select.getCondition(), tests))
    return foldPastEnd(select.getFalseValue(), tests, depth - 1);

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return foldPastEnd(operand, tests, depth - 1);
  });
  SmallVector<OpFoldResult, 1> results;
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      llvm::is_contained(operands, nullptr) ||
      failed(op->fold(operands, results)) || results.size() != 1)
    return nullptr;
  if (auto operand = dyn_cast<Value>(results.front()))
    return foldPastEnd(operand, tests, depth - 1);
  return cast<Attribute>(results.front());
}

/// Whether `carried` stays as it is where all `tests` fail.
static bool restsPastEnd(scf::ForOp loop, BlockArgument carried,
                         ArrayRef<Value> tests) {
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  if (auto select = next.getDefiningOp<arith::SelectOp>())
    return select.getFalseValue() == carried &&
           implies(select.getCondition(), tests);
  Operation *sum = next.getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      !isAccumulator(loop, carried))
    return false;
  Attribute term =
      foldPastEnd(sum->getOperand(sum->getOperand(0) == carried), tests);
  return term &&
         (matchPattern(term, m_Zero()) || matchPattern(term, m_AnyZeroFloat()));
}

void tile::shiftLoop(scf::ForOp loop, const AxisRewriter &axis,
                     ArrayRef<Value> endTests, Value shift, int64_t width) {
  // What the loop also does to the positions between its end and its last
  // tile's.
  SmallVector<Operation *> looseAccesses;
  for (Operation &op : *loop.getBody())
    if (Value pointers = getAccessedPointers(&op);
        pointers && axis.contains(pointers) &&
        !implies(getAccessMask(&op), endTests))
      looseAccesses.push_back(&op);
  auto looseValues = llvm::filter_to_vector(
      loop.getRegionIterArgs(), [&](BlockArgument carried) {
        return !restsPastEnd(loop, carried, endTests);
      });

  TileBuilder b(loop);
  Value counter = loop.getInductionVar(), lower = loop.getLowerBound();
  Type type = counter.getType();
  int64_t step = getConstantIntValue(loop.getStep()).value_or(1);
  shift = b.resize(shift, type);

  // The lower bound is not negative, so these fit when read as unsigned.
  Value length = b.binary<arith::SubIOp>(
      b.binary<arith::MaxSIOp>(loop.getUpperBound(), lower), lower);
  Value extent =
      b.binary<arith::AndIOp>(b.binary<arith::AddIOp>(length, step - 1), -step);
  Value covered = b.binary<arith::AddIOp>(
      looseAccesses.empty() && looseValues.empty() ? length : extent,
      width - 1);
  // A loop that did not run may read what it must not, so it stays empty.
  covered =
      b.binary<arith::AddIOp>(covered, b.binary<arith::MinUIOp>(shift, extent));
  loop.setUpperBound(b.binary<arith::ShRUIOp>(covered, llvm::Log2_64(width)));
  loop.setLowerBound(b.constant(type, 0));
  loop.setStep(b.constant(type, 1));

  SmallVector<OpOperand *> counterUses(
      llvm::make_pointer_range(counter.getUses()));
  b.setInsertionPointToStart(loop.getBody());
  Value start =
      b.binary<arith::SubIOp>(b.binary<arith::MulIOp>(counter, width), shift);
  Value position = b.binary<arith::AddIOp>(start, lower);
  for (OpOperand *use : counterUses)
    use->set(position);

  // One unsigned comparison finds both ends.
  auto isWithin = [&](Value tile, Value count) {
    Value coordinates = b.resize(axis.buildCoordinates(b, tile), type);
    Value offsets = b.binary<arith::AddIOp>(
        b.stretch(start, tt::getShape(tile.getType())), coordinates);
    return b.compare(arith::CmpIPredicate::ult, offsets, count);
  };
  for (Value test : endTests)
    test.replaceAllUsesWith(isWithin(test, length));
  for (Operation *op : looseAccesses) {
    b.setInsertionPoint(op);
    restrictAccess(b, op, isWithin(getAccessedPointers(op), extent));
  }
  b.setInsertionPoint(loop.getBody()->getTerminator());
  for (BlockArgument carried : looseValues) {
    OpOperand *next = loop.getTiedLoopYieldedValue(carried);
    next->set(arith::SelectOp::create(b, isWithin(carried, extent), next->get(),
                                      carried));
  }
}
