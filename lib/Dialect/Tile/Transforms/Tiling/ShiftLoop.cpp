//===- ShiftLoop.cpp - Shifting and resizing a reduction loop -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShiftLoop.h"
#include "kiln/Analysis/Axes/Overrun.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

void tile::shiftLoop(scf::ForOp loop, const AxisRewriter &axis,
                     ArrayRef<Value> endTests, Value shift, int64_t width) {
  Overrun overrun(loop, axis, endTests);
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
  Value covered =
      b.binary<arith::AddIOp>(overrun.empty() ? length : extent, width - 1);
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
  for (Operation *op : overrun.accesses) {
    b.setInsertionPoint(op);
    restrictAccess(b, op, isWithin(getAccessedPointers(op), extent));
  }
  b.setInsertionPoint(loop.getBody()->getTerminator());
  for (BlockArgument carried : overrun.values) {
    OpOperand *next = loop.getTiedLoopYieldedValue(carried);
    next->set(arith::SelectOp::create(b, isWithin(carried, extent), next->get(),
                                      carried));
  }
}
