//===- MergePrograms.cpp - One block for neighbouring programs ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A misaligned row of a tile ends within a sector of the cache, and memory is
// slow to take a sector that two blocks write at different times. Longer rows
// have fewer ends:
//
//   program * 64 + range(64)   ->   block * 256 + range(256)
//
//===----------------------------------------------------------------------===//

#include "MergePrograms.h"

#include "Axis.h"
#include "Roles.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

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

/// How many programs make the misaligned rows long enough; one if there are
/// none.
static int64_t chooseFactor(tt::FuncOp kernel, const Axis &axis,
                            const Chip &chip) {
  constexpr int64_t wantedRowBytes = 512;
  AddressAnalysis analysis(kernel);
  int64_t factor = 1;
  for (tt::StoreOp store : kernel.getOps<tt::StoreOp>()) {
    if (!axis.contains(store.getPtr()))
      return 1;
    Access access(store.getPtr(), analysis);
    IndexBits along = axis.getBits(store.getPtr());
    if (llvm::sum_of(access.getRun()) == along && along != access.tileBits &&
        access.getVector(chip.maxAccessBytes) !=
            access.getUnalignedVector(chip.maxAccessBytes))
      factor = std::max(factor, wantedRowBytes /
                                    (axis.getSize() * access.elementBytes));
  }
  return factor;
}

template <typename AccessOp>
static int64_t countBytes(tt::FuncOp kernel) {
  int64_t bytes = 0;
  for (AccessOp access : kernel.getOps<AccessOp>())
    bytes += countElements(access.getPtr()) *
             getStorageBytes(getElementTypeOrSelf(
                 tt::getPointeeType(access.getPtr().getType())));
  return bytes;
}

/// Sizes the block for up to `factor` programs, and returns how many it takes.
static int64_t fitBlock(tt::FuncOp kernel, int64_t factor, const Chip &chip) {
  // So little leaves registers for all the threads that a unit can run.
  constexpr int64_t bytesPerThread = 32;
  int64_t bytes = llvm::PowerOf2Ceil(std::max(countBytes<tt::LoadOp>(kernel),
                                              countBytes<tt::StoreOp>(kernel)));
  int64_t subgroupBytes = bytesPerThread * chip.subgroupSize;
  int64_t subgroups = getSubgroups(kernel).value_or(
      std::clamp<int64_t>(factor * bytes / subgroupBytes, 1,
                          chip.maxBlockThreads / chip.subgroupSize));
  setSubgroups(kernel, subgroups);
  simt::setMinBlocks(kernel,
                     std::clamp<int64_t>(chip.maxThreadsPerCU /
                                             (subgroups * chip.subgroupSize),
                                         1, 2));
  return std::min(factor, subgroups * subgroupBytes / bytes);
}

std::optional<Expr> tile::mergePrograms(tt::FuncOp kernel, const Chip &chip) {
  // With fewer, the last block of a row wastes more than the others gain, or
  // the GPU is not full. With more, an index could overflow.
  constexpr int64_t fewestAlongX = 4, fewestBlocks = 256, mostAlongX = 1 << 20;

  Block &body = kernel.front();
  auto ids = llvm::to_vector(body.getOps<tt::GetProgramIdOp>());
  llvm::sort(ids, [](auto a, auto b) { return a.getAxis() < b.getAxis(); });
  if (ids.size() != 2 || ids[0].getAxis() != tt::Axis::X ||
      ids[1].getAxis() != tt::Axis::Y || !llvm::all_of(body, canShare) ||
      simt::getOccupancy(kernel))
    return std::nullopt;
  tt::MakeRangeOp range = isolateRange(ids[0]);
  if (!range)
    return std::nullopt;
  isolateSplats(body);
  std::optional<Axis> axis = Axis::find(range);
  if (!axis || axis->getRanges().size() != 1)
    return std::nullopt;
  int64_t factor = chooseFactor(kernel, *axis, chip), size = axis->getSize();
  if (factor > 1)
    factor = fitBlock(kernel, factor, chip);
  if (factor < 2)
    return std::nullopt;

  TileBuilder b(&body.front());
  auto pass = [&](const Expr &value) {
    return addParameter(kernel, b.getI32Type(), tt::kParamAttrName,
                        b.getStringAttr(value.str()));
  };
  Expr alongX = Expr::ceilDiv(Expr::grid(0), factor);
  Value width = pass(alongX);
  // As a product, the end is known to cut no vector.
  Value end = b.binary<arith::MulIOp>(pass(Expr::grid(0)), size);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  // A division would delay every load. This is exact while block * width is
  // below the scale.
  constexpr int64_t scale = int64_t{1} << 32;
  auto widen = [&](Value value) -> Value {
    return arith::ExtUIOp::create(b, b.getI64Type(), value);
  };
  Value product = b.binary<arith::MulIOp>(
      widen(block), widen(pass(Expr::ceilDiv(scale, alongX))));
  Value y = b.resize(b.binary<arith::ShRUIOp>(product, 32), b.getI32Type());
  Value x = b.binary<arith::SubIOp>(block, b.binary<arith::MulIOp>(y, width));
  Value start = b.binary<arith::MulIOp>(x, factor * size);
  ids[0]->user_begin()->replaceAllUsesWith(ValueRange(start));
  ids[1].replaceAllUsesWith(y);

  // The last block of a row may have programs that are not in the grid.
  axis->resize(factor * size);
  for (Operation *op : axis->getOps()) {
    Value pointers = getAccessedPointers(op);
    if (!pointers)
      continue;
    b.setInsertionPoint(op);
    Value positions =
        b.binary<arith::AddIOp>(axis->buildCoordinates(b, pointers), start);
    restrictAccess(b, op, b.compare(arith::CmpIPredicate::ult, positions, end));
  }

  Expr blocks = alongX * Expr::grid(1);
  kernel->setAttr(simt::blocksName, b.getStringAttr(blocks.str()));
  return Expr::eq(Expr::grid(2), 1) && Expr::grid(0) >= fewestAlongX * factor &&
         Expr::grid(0) <= mostAlongX && blocks >= fewestBlocks &&
         blocks * alongX <= scale &&
         blocks <=
             std::min<int64_t>(getMaxPrograms(kernel, 0), chip.maxGrid[0]);
}
