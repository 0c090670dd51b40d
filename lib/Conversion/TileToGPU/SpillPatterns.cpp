//===- SpillPatterns.cpp - Tiles in private memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace kiln;
using namespace mlir;

/// The array travels to its users as a cast that none of them keeps.
static Values allocate(tile::SpillAllocOp op, tile::SpillAllocOp::Adaptor,
                       ThreadBuilder &b) {
  auto registers = cast<VectorType>(b.convertType(op));
  auto type = MemRefType::get(op.getCount() * registers.getNumElements(),
                              b.getStorageType(registers.getElementType()));
  Value array = memref::AllocaOp::create(b, type);
  return {UnrealizedConversionCastOp::create(b, registers, array).getResult(0)};
}

/// Calls `visit` for each register of tile number `slot`, with the array behind
/// `slots` and the register's index in it.
static void forEachPlace(Value slots, Value slot, ThreadBuilder &b,
                         function_ref<void(Value, Value, unsigned)> visit) {
  Value array = slots.getDefiningOp()->getOperand(0);
  unsigned count = cast<VectorType>(slots.getType()).getNumElements();
  Value first = arith::MulIOp::create(b, slot, b.i32(count));
  for (unsigned position = 0; position < count; ++position) {
    Value place = arith::AddIOp::create(b, first, b.i32(position));
    visit(array, arith::IndexCastUIOp::create(b, b.getIndexType(), place),
          position);
  }
}

static Values spill(tile::SpillOp, tile::SpillOp::Adaptor in,
                    ThreadBuilder &b) {
  Values elements = b.getElements(in.getTile());
  forEachPlace(in.getSlots(), in.getSlot(), b,
               [&](Value array, Value place, unsigned position) {
                 memref::StoreOp::create(b, b.toStorage(elements[position]),
                                         array, place);
               });
  return {};
}

static Values reload(tile::ReloadOp op, tile::ReloadOp::Adaptor in,
                     ThreadBuilder &b) {
  Fragment tile{b.getLayout(op), {}};
  forEachPlace(
      in.getSlots(), in.getSlot(), b, [&](Value array, Value place, unsigned) {
        Value stored = memref::LoadOp::create(b, array, place);
        tile.registers.push_back(
            b.fromStorage(stored, getElementTypeOrSelf(in.getSlots())));
      });
  return {b.pack(op, tile)};
}

void kiln::populateSpillPatterns(const Distribution &distribution,
                                 RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, allocate, spill, reload);
}
