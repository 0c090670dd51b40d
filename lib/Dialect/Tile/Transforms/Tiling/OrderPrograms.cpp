//===- OrderPrograms.cpp - The order in which programs start --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ORDERPROGRAMSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void reorder(tt::FuncOp kernel, unsigned window, bool isDescending) {
  // With no more along y and along z, the rows can be counted in an i32.
  constexpr int64_t mostAlongAxis = 1 << 15;
  TileBuilder b(&kernel.front().front());
  SmallVector<Value> ids, sizes;
  for (tt::Axis axis : {tt::Axis::X, tt::Axis::Y, tt::Axis::Z}) {
    ids.push_back(tt::GetProgramIdOp::create(b, axis));
    sizes.push_back(tt::GetNumProgramsOp::create(b, axis));
  }
  auto linearize = [&](Value outer, Value size, Value inner) {
    return b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(outer, size), inner);
  };

  Value reorders = b.both(
      b.compare(arith::CmpIPredicate::uge, sizes[0], costs::fewestReordered),
      b.compare(arith::CmpIPredicate::ule,
                b.binary<arith::MaxUIOp>(sizes[1], sizes[2]), mostAlongAxis));
  auto branch = scf::IfOp::create(b, ValueRange(ids).getTypes(), reorders,
                                  /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, ids);

  b.setInsertionPointToStart(branch.thenBlock());
  Value row = linearize(ids[2], sizes[1], ids[1]),
        rows = b.binary<arith::MulIOp>(sizes[1], sizes[2]);
  Value height = b.binary<arith::AddIOp>(
      b.binary<arith::DivUIOp>(b.constant(b.getI32Type(), window - 1),
                               sizes[0]),
      1);
  Value within = b.binary<arith::RemUIOp>(row, height),
        first = b.binary<arith::SubIOp>(row, within);
  // The last window may have fewer rows.
  height = b.binary<arith::MaxUIOp>(
      b.binary<arith::MinUIOp>(height, b.binary<arith::SubIOp>(rows, first)),
      1);
  Value place = linearize(within, sizes[0], ids[0]);
  Value x = b.binary<arith::DivUIOp>(place, height);
  if (isDescending)
    x = b.binary<arith::SubIOp>(b.binary<arith::SubIOp>(sizes[0], 1), x);
  row = b.binary<arith::AddIOp>(first, b.binary<arith::RemUIOp>(place, height));
  Value y = b.binary<arith::RemUIOp>(row, sizes[1]),
        z = b.binary<arith::DivUIOp>(row, sizes[1]);

  scf::YieldOp::create(b, ValueRange{x, y, z});

  b.setInsertionPointAfter(branch);
  replaceIds(b, kernel, llvm::to_vector_of<Value>(branch.getResults()));
  eraseDeadOps(kernel);
}

namespace {
struct OrderPrograms : tile::impl::OrderProgramsPassBase<OrderPrograms> {
  void runOnOperation() override {
    Plan plan = getPlan(getOperation());
    if (!plan.window)
      return markAllAnalysesPreserved();
    reorder(getOperation(), *plan.window, plan.descending);
  }
};
} // namespace
