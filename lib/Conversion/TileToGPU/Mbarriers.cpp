//===- Mbarriers.cpp - Rings of mbarriers ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mbarriers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace kiln;
using namespace mlir;

Value kiln::isEqual(Value value, int64_t constant, ThreadBuilder &b) {
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value,
                               b.i32(constant));
}

static Value getLane(ThreadBuilder &b) {
  return arith::AndIOp::create(b, b.getThread(), b.i32(b.partition.lanes - 1));
}

Value kiln::isFirstLane(ThreadBuilder &b) { return isEqual(getLane(b), 0, b); }

Value kiln::isInSubgroup(unsigned number, ThreadBuilder &b) {
  // No pass would hoist the shuffle out of a loop.
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&b.distribution.kernel->getRegion(0).front());
  return isEqual(b.shuffleFrom(b.getThread(), b.i32(0)),
                 int64_t{number} * b.partition.lanes, b);
}

Value kiln::getElementAt(Value array, Value index, int64_t bytes,
                         ThreadBuilder &b) {
  return b.advance(array, arith::MulIOp::create(b, index, b.i32(bytes)));
}

Value kiln::createBarriers(ArrayRef<unsigned> arrivals, ThreadBuilder &b) {
  Value barriers =
      simt::SharedAllocOp::create(b, arrivals.size() * mbarrierBytes);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(
      scf::IfOp::create(b, isEqual(b.getThread(), 0, b)).thenBlock());
  for (auto [index, count] : llvm::enumerate(arrivals))
    simt::MbarrierInitOp::create(b, b.advance(barriers, index * mbarrierBytes),
                                 count, /*predicate=*/nullptr);
  return barriers;
}

void kiln::arriveTogether(Value barrier, ThreadBuilder &b, unsigned blocks) {
  if (blocks == 1) {
    simt::MbarrierArriveOp::create(b, barrier, /*bytes=*/0, isFirstLane(b));
    return;
  }
  Value lane = getLane(b);
  Value block = arith::AndIOp::create(b, lane, b.i32(blocks - 1));
  Value theirs = simt::MapSharedOp::create(b, barrier, block);
  simt::RemoteArriveOp::create(
      b, theirs,
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lane, block));
}

void kiln::enterElectedLane(ThreadBuilder &b) {
  Value isElected = simt::ElectOp::create(b, b.getI1Type());
  b.setInsertionPointToStart(scf::IfOp::create(b, isElected).thenBlock());
}

void kiln::arriveAfterMmas(Value barrier, ThreadBuilder &b) {
  OpBuilder::InsertionGuard guard(b);
  enterElectedLane(b);
  simt::TmemCommitOp::create(b, barrier);
}

static Value getField(int64_t index, ThreadBuilder &b) {
  return arith::ConstantIndexOp::create(b, index);
}

Value Cursor::create(ThreadBuilder &b, Value parity) {
  // LLVM keeps in registers only the variables of a function's first block.
  OpBuilder::InsertPoint place = b.saveInsertionPoint();
  b.setInsertionPointToStart(&b.distribution.kernel->getRegion(0).front());
  Value variable =
      memref::AllocaOp::create(b, MemRefType::get({2}, b.getI32Type()));
  b.restoreInsertionPoint(place);
  memref::StoreOp::create(b, b.i32(0), variable, getField(0, b));
  memref::StoreOp::create(b, parity, variable, getField(1, b));
  return variable;
}

Cursor::Cursor(Value variable, ThreadBuilder &b)
    : stage(memref::LoadOp::create(b, variable, getField(0, b))),
      parity(memref::LoadOp::create(b, variable, getField(1, b))) {}

Cursor::Cursor(Value variable, unsigned stages, ThreadBuilder &b)
    : Cursor(variable, b) {
  Value wraps = isEqual(stage, stages - 1, b);
  Value next = arith::AddIOp::create(b, stage, b.i32(1));
  Value flip = arith::ExtUIOp::create(b, b.getI32Type(), wraps);
  memref::StoreOp::create(b, b.select(wraps, b.i32(0), next), variable,
                          getField(0, b));
  memref::StoreOp::create(b, arith::XOrIOp::create(b, parity, flip), variable,
                          getField(1, b));
}

void Cursor::copyTo(Value variable, ThreadBuilder &b) const {
  memref::StoreOp::create(b, stage, variable, getField(0, b));
}

Values kiln::bundle(Value handle, ValueRange fields, ThreadBuilder &b) {
  return UnrealizedConversionCastOp::create(b, handle.getType(), fields)
      .getResults();
}

ValueRange kiln::unbundle(Value converted) {
  return converted.getDefiningOp()->getOperands();
}
