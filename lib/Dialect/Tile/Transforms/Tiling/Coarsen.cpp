//===- Coarsen.cpp - Several programs to a block --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/Coarsen.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether `op` may run once for several programs.
static bool canShare(Operation &op) {
  if (auto load = dyn_cast<tt::LoadOp>(op))
    return !load.getIsVolatile();
  return isa<tt::StoreOp, tt::ReturnOp>(op) ||
         (isPure(&op) && !op.getNumRegions() &&
          !isa<tt::GetNumProgramsOp, tt::ElementwiseInlineAsmOp>(op));
}

template <typename Op>
static Op getOnlyUser(Operation *op) {
  return op && op->hasOneUse() ? dyn_cast<Op>(*op->user_begin()) : nullptr;
}

/// If `id` is used only in `id * n + range(n)`, gives that sum a range of its
/// own, and returns it.
static tt::MakeRangeOp isolateRange(tt::GetProgramIdOp id) {
  auto product = getOnlyUser<arith::MulIOp>(id);
  auto start = getOnlyUser<tt::SplatOp>(product);
  auto sum = getOnlyUser<arith::AddIOp>(start);
  if (!sum)
    return nullptr;
  OpOperand *use = &sum->getOpOperand(sum.getLhs() == start);
  auto copy = [&] {
    Operation *op =
        TileBuilder(use->getOwner()).clone(*use->get().getDefiningOp());
    use->set(op->getResult(0));
    return op;
  };
  while (use->get().getDefiningOp<tt::ExpandDimsOp>())
    use = &copy()->getOpOperand(0);
  auto range = use->get().getDefiningOp<tt::MakeRangeOp>();
  if (!range || range.getStart() != 0 ||
      getConstantIntValue(product.getRhs()) != range.getEnd())
    return nullptr;
  return cast<tt::MakeRangeOp>(copy());
}

/// A splat that two axes share would tie them together.
static void isolateSplats(Block &body) {
  for (Operation &op : body)
    for (OpOperand &use : op.getOpOperands())
      if (Operation *source = use.get().getDefiningOp();
          isa_and_present<tt::SplatOp, arith::ConstantOp>(source) &&
          !source->hasOneUse())
        use.set(TileBuilder(&op).clone(*source)->getResult(0));
}

std::optional<ProgramAxis> ProgramAxis::find(tt::FuncOp kernel,
                                             tt::Axis along) {
  Block &body = kernel.front();
  auto ids = llvm::to_vector(body.getOps<tt::GetProgramIdOp>());
  llvm::sort(ids, [](auto a, auto b) { return a.getAxis() < b.getAxis(); });
  if (ids.size() != 2 || ids[0].getAxis() != tt::Axis::X ||
      ids[1].getAxis() != tt::Axis::Y || !llvm::all_of(body, canShare) ||
      simt::getOccupancy(kernel))
    return std::nullopt;
  if (along == tt::Axis::Y)
    std::swap(ids[0], ids[1]);
  tt::MakeRangeOp range = isolateRange(ids[0]);
  if (!range)
    return std::nullopt;
  isolateSplats(body);
  std::optional<Axis> axis = Axis::find(range);
  if (!axis || axis->getRanges().size() != 1 ||
      !llvm::all_of(body.getOps<tt::StoreOp>(), [&](tt::StoreOp store) {
        return axis->contains(store.getPtr());
      }))
    return std::nullopt;
  return ProgramAxis(ids[0], ids[1], std::move(*axis));
}

Expr ProgramAxis::countBlocks(int64_t factor) const {
  return Expr::ceilDiv(Expr::grid(along), factor) * Expr::grid(1 - along);
}

Expr ProgramAxis::coarsen(int64_t factor) {
  // With more, an index could overflow.
  constexpr int64_t mostAlong = 1 << 20;
  auto kernel = own->getParentOfType<tt::FuncOp>();
  int64_t size = axis.getSize();

  // The blocks are numbered in one line, in which x moves first.
  TileBuilder b(&kernel.front().front());
  Expr alongX =
      along == 0 ? Expr::ceilDiv(Expr::grid(0), factor) : Expr::grid(0);
  Value width = addParameter(kernel, alongX);
  // As a product, the end is known to cut no vector.
  Value end =
      b.binary<arith::MulIOp>(addParameter(kernel, Expr::grid(along)), size);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  // A division would delay every load. This is exact while block * width is
  // below the scale.
  constexpr int64_t scale = int64_t{1} << 32;
  auto widen = [&](Value value) -> Value {
    return arith::ExtUIOp::create(b, b.getI64Type(), value);
  };
  Value product = b.binary<arith::MulIOp>(
      widen(block), widen(addParameter(kernel, Expr::ceilDiv(scale, alongX))));
  Value y = b.resize(b.binary<arith::ShRUIOp>(product, 32), b.getI32Type());
  Value x = b.binary<arith::SubIOp>(block, b.binary<arith::MulIOp>(y, width));
  Value start = b.binary<arith::MulIOp>(along == 0 ? x : y, factor * size);
  own->user_begin()->replaceAllUsesWith(ValueRange(start));
  other.replaceAllUsesWith(along == 0 ? y : x);

  // The last block of a row may have programs that are not in the grid.
  axis.resize(factor * size);
  for (Operation *op : axis.getOps()) {
    Value pointers = getAccessedPointers(op);
    if (!pointers)
      continue;
    b.setInsertionPoint(op);
    Value positions =
        b.binary<arith::AddIOp>(axis.buildCoordinates(b, pointers), start);
    restrictAccess(b, op, b.compare(arith::CmpIPredicate::ult, positions, end));
  }

  Expr blocks = countBlocks(factor);
  kernel->setAttr(simt::blocksName, b.getStringAttr(blocks.str()));
  return Expr::eq(Expr::grid(2), 1) && Expr::grid(along) <= mostAlong &&
         blocks * alongX <= scale &&
         blocks <= std::min<int64_t>(getMaxPrograms(kernel, 0),
                                     simt::getChip(kernel)->maxGrid[0]);
}
