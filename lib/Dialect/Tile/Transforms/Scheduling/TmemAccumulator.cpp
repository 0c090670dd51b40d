//===- TmemAccumulator.cpp - An MMA's tensor memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TmemAccumulator.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/Tiles.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

TmemAllocation::TmemAllocation(tt::FuncOp kernel) {
  constexpr unsigned fewestColumns = 32;
  TileBuilder b(&kernel.front().front());
  alloc = TmemAllocOp::create(b, b.getI32Type(), fewestColumns);
}

void TmemAllocation::reserve(int64_t end) {
  alloc.setColumns(std::max(alloc.getColumns(), llvm::bit_ceil<uint32_t>(end)));
}

Value TmemAllocation::addHandoff(unsigned stages, bool byMma) {
  TileBuilder b(alloc);
  return HandoffOp::create(b, b.getType<HandoffType>(), stages, byMma);
}

void TmemAllocation::freeBefore(Operation *end) {
  TileBuilder b(end);
  TmemFreeOp::create(b, alloc, alloc.getColumns());
}

static int64_t countColumnsOf(Type tile, unsigned rows) {
  auto type = cast<RankedTensorType>(tile);
  return countTmemColumns(type.getShape(), type.getElementTypeBitWidth(), rows);
}

int64_t TmemAccumulator::countColumns(MmaOp mma) {
  // The next accumulator starts at a multiple of its narrowest shape.
  constexpr int64_t alignment = 16;
  const MatrixInstruction &instruction = mma.getInstruction();
  int64_t columns = countColumnsOf(mma.getType(), instruction.m);
  if (isTile(mma.getA()))
    columns += countColumnsOf(mma.getA().getType(), instruction.m);
  else if (!mma.getScales().empty())
    columns += countTmemScaleColumns(mma.getType().getShape(),
                                     mma.getDepth() / instruction.scaleRun);
  return llvm::alignTo(columns, alignment);
}

TmemAccumulator::TmemAccumulator(MmaOp mma, TmemAllocation &memory,
                                 int64_t column, unsigned stages)
    : mma(mma), type(mma.getType()), rows(mma.getInstruction().m),
      stages(stages), column(column),
      operandColumn(column + stages * countColumnsOf(type, rows)),
      address(memory.getAddress()),
      empty(memory.addHandoff(stages, /*byMma=*/false)),
      full(memory.addHandoff(stages, /*byMma=*/true)) {
  memory.reserve(column + stages * countColumns(mma));
}

Value TmemAccumulator::view(TileBuilder &b, Type tile, int64_t first,
                            Value stage) {
  auto tmem =
      b.getType<TmemType>(cast<RankedTensorType>(tile).dropEncoding(), rows);
  return TmemViewOp::create(b, tmem, address, first,
                            stages > 1 ? stage : nullptr);
}

void TmemAccumulator::writeAccumulator(TileBuilder &b, Value initial) {
  if (!isZeroTile(initial))
    TmemWriteOp::create(b, initial, view(b, type, column));
}

void TmemAccumulator::writeOperand(TileBuilder &b) {
  if (Value a = mma.getA(); isTile(a))
    TmemWriteOp::create(b, a, view(b, a.getType(), operandColumn));
}

void TmemAccumulator::acquire(TileBuilder &b) {
  issuerStage = HandoffWaitOp::create(b, b.getI32Type(), empty);
}

void TmemAccumulator::issue(TileBuilder &b, Value accumulates) {
  Value a = mma.getA(), scratch;
  if (isTile(a))
    a = view(b, a.getType(), operandColumn);
  if (!mma.getScales().empty())
    scratch = b.binary<arith::AddIOp>(address, operandColumn);
  TmemMmaOp::create(b, mma.getShapeAttr(), a, mma.getB(),
                    view(b, type, column, issuerStage), accumulates,
                    mma.getScales(), scratch);
}

void TmemAccumulator::wait(TileBuilder &b) {
  consumerStage = HandoffWaitOp::create(b, b.getI32Type(), full);
}

Value TmemAccumulator::read(TileBuilder &b) {
  return TmemReadOp::create(b, type, view(b, type, column, consumerStage));
}

Value TmemAccumulator::carryFlag(TileBuilder &b, Value result) {
  BlockArgument carried = getCarriedAccumulator(mma);
  auto loop = cast<scf::ForOp>(mma->getParentOp());
  OpOperand &initial = *loop.getTiedLoopInit(carried);
  Value last = loop.getTiedLoopResult(carried);
  bool startsAtZero = isZeroTile(initial.get());

  // A loop that never runs leaves tensor memory unwritten.
  Operation *select = nullptr;
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (startsAtZero && (!trips || trips->isZero())) {
    select = arith::SelectOp::create(b, type, last, result, initial.get());
    result = select->getResult(0);
  }
  last.replaceAllUsesExcept(result, select);

  TileBuilder before(loop);
  Type i1 = b.getI1Type();
  initial.set(before.constant(i1, !startsAtZero));
  loop.getTiedLoopYieldedValue(carried)->set(before.constant(i1, 1));
  carried.setType(i1);
  last.setType(i1);
  return carried;
}
