//===- MakePersistent.cpp - Blocks that loop over programs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Parameters.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_MAKEPERSISTENTPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void loopOverPrograms(tt::FuncOp kernel) {
  SmallVector<Operation *> body(
      llvm::make_pointer_range(kernel.front().without_terminator()));
  TileBuilder b(&kernel.front().front());
  Type i32 = b.getI32Type();
  SmallVector<Value, 3> sizes;
  for (unsigned axis = 0; axis < 3; ++axis)
    sizes.push_back(buildLaunchValue(b, kernel, simt::getBlocks(kernel, axis)));
  Value total = b.binary<arith::MulIOp>(
      b.binary<arith::MulIOp>(sizes[0], sizes[1]), sizes[2]);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  Value blocks = tt::GetNumProgramsOp::create(b, tt::Axis::X);
  Value last = b.binary<arith::SubIOp>(blocks, 1);
  auto getProgram = [&](Value round) {
    Value isOdd = arith::TruncIOp::create(b, b.getI1Type(), round);
    Value place = arith::SelectOp::create(
        b, isOdd, b.binary<arith::SubIOp>(last, block), block);
    return b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(round, blocks),
                                   place);
  };

  Value fullRounds = b.binary<arith::DivUIOp>(total, blocks);
  Value hasOneMore =
      b.compare(arith::CmpIPredicate::ult, getProgram(fullRounds), total);
  Value rounds = b.binary<arith::AddIOp>(
      fullRounds, arith::ExtUIOp::create(b, i32, hasOneMore));
  Value zero = b.constant(i32, 0), one = b.constant(i32, 1);
  auto loop = scf::ForOp::create(b, zero, rounds, one);

  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value, 3> ids;
  Value rest = getProgram(loop.getInductionVar());
  for (Value size : sizes) {
    ids.push_back(b.binary<arith::RemUIOp>(rest, size));
    rest = b.binary<arith::DivUIOp>(rest, size);
  }
  Operation *lastId = loop.getBody()->getTerminator()->getPrevNode();
  for (Operation *op : body) {
    if (!isBlockWide(op))
      op->moveBefore(loop.getBody()->getTerminator());
    else if (op->getNumResults())
      op->moveBefore(loop);
  }
  b.setInsertionPointAfter(lastId);
  replaceIds(b, kernel, ids);
  loop.walk([&](tt::GetNumProgramsOp size) {
    size.replaceAllUsesWith(sizes[unsigned(size.getAxis())]);
  });
}

namespace {
struct MakePersistent : tile::impl::MakePersistentPassBase<MakePersistent> {
  void runOnOperation() override {
    // The number of a program, and of the one a round later, fit an i32.
    constexpr int64_t mostPrograms = 1 << 30;
    tt::FuncOp kernel = getOperation();
    Plan plan = getPlan(kernel);
    if (!plan.persistent)
      return markAllAnalysesPreserved();
    loopOverPrograms(kernel);
    eraseDeadOps(kernel);
    setMaxPrograms(kernel, {INT32_MAX, 1, 1});

    // Whole clusters keep neighbouring programs together in every round.
    int64_t size = plan.multicast.value_or(1), blocks = plan.blocks.value_or(1);
    Expr total = simt::countBlocks(kernel), clusters = total / size,
         resident = Expr::units() * blocks / size;
    if (size > 1)
      resident = Expr::max(resident, 1);
    // If all get the same work, the fewest blocks that need no more rounds. But
    // where blocks share a compute unit, that would leave some units fewer of
    // them, and give the others more programs.
    Expr started =
        blocks > 1 ? Expr::min(clusters, resident)
                   : Expr::ceilDiv(clusters, Expr::ceilDiv(clusters, resident));
    simt::setBlocks(kernel, started * size);
    simt::narrowGuard(kernel, total <= mostPrograms);
  }
};
} // namespace
