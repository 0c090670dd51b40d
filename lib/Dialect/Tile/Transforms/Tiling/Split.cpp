//===- Split.cpp - One program in several blocks --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/Split.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Axes/Variance.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Whether all programs along x make `load` alike. If there are two, none may
/// write what it reads.
static bool isCommon(Operation *load, ArrayRef<Variance> variances) {
  return isa<tt::LoadOp>(load) &&
         llvm::none_of(variances, [&](const Variance &variance) {
           for (Operation *op = load; op; op = op->getParentOp())
             if (variance.diverges(op))
               return true;
           return variance.varies(load);
         });
}

namespace {
/// The memory that an access may touch from each place along an axis: at most
/// `stride` bytes from `base + place * stride` on.
struct Slabs {
  static Slabs find(Operation *access, const Axis &axis,
                    LaunchAlgebra &algebra);

  Polynomial base, stride;
  bool operator==(const Slabs &) const = default;
};
} // namespace

Slabs Slabs::find(Operation *access, const Axis &axis, LaunchAlgebra &algebra) {
  Value pointers = getAccessedPointers(access);
  ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
  SmallVector<Polynomial, 0> coordinates, negatives;
  Polynomial place;
  for (auto [dimension, size] : llvm::enumerate(shape)) {
    coordinates.push_back(size == 1 ? 0 : algebra.makeCoordinate(size));
    if (axisBits(shape, dimension) == axis.getBits(pointers))
      place = coordinates.back();
  }
  Polynomial address = algebra.evaluate(pointers, coordinates),
             stride = address.divide(place);
  auto movesInProgram = [](const Symbol *symbol) {
    Value origin = symbol->origin;
    return !origin ||
           origin.getParentRegion()->getParentOfType<LoopLikeOpInterface>();
  };
  Polynomial offset = (address - stride * place).filter([&](const auto &term) {
    return llvm::any_of(term.factors, movesInProgram);
  });

  // A mask may end the offsets before the loop does.
  unsigned bytes = getStorageBytes(
      getElementTypeOrSelf(tt::getPointeeType(pointers.getType())));
  Polynomial end = offset + bytes;
  if (Value mask = getAccessMask(access))
    algebra.decompose(mask, coordinates, negatives);
  for (const Polynomial &negative : negatives)
    if (algebra.isFixed(offset - negative * bytes))
      end = offset - negative * bytes;
  if (!algebra.isFixed(stride))
    algebra.fail();
  algebra.requireAtLeast(offset, 0);
  algebra.requireAtLeast(stride - end, 0);
  return {address - stride * place - offset, stride};
}

std::optional<Expr> tile::proveFree(tt::FuncOp kernel, const Axis &axis) {
  if (llvm::any_of(axis.getOps(),
                   [&](Operation *op) { return axis.isReducedBy(op); }))
    return std::nullopt;
  SmallVector<Variance, 1> variances;
  kernel.walk([&](tt::GetProgramIdOp id) {
    if (id.getAxis() == tt::Axis::X)
      variances.emplace_back(id, kernel);
  });
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  LaunchAlgebra algebra(kernel, addresses);
  DenseMap<Operation *, Slabs> slabs;
  auto getSlabs = [&](Operation *access) {
    auto [entry, isNew] = slabs.try_emplace(access);
    if (isNew)
      entry->second = Slabs::find(access, axis, algebra);
    return entry->second;
  };
  auto survives = [&](const Dependence &pair) {
    if (pair.kind == Dependence::Kind::Control || axis.keepsPlace(pair) ||
        isCommon(pair.earlier, variances))
      return true;
    return axis.contains(getAccessedPointers(pair.earlier)) &&
           axis.contains(getAccessedPointers(pair.later)) &&
           !isFence(pair.earlier) && !isFence(pair.later) &&
           getSlabs(pair.earlier) == getSlabs(pair.later);
  };
  for (Operation *op : dependences.getOps({kernel}))
    if ((writesThrough(op) && !axis.contains(getAccessedPointers(op))) ||
        !llvm::all_of(dependences.findPredecessors(op, {kernel}), survives))
      return std::nullopt;
  return algebra.getCondition();
}

Share tile::shareProgram(tt::FuncOp kernel, int64_t blocks) {
  int64_t most = std::min(getMaxPrograms(kernel, 0), INT32_MAX / blocks);
  TileBuilder b(&kernel.front().front());
  Value program = isolateId(b, kernel, tt::Axis::X);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  program.replaceAllUsesWith(b.binary<arith::DivUIOp>(block, blocks));
  Value rank = b.binary<arith::RemUIOp>(block, blocks);

  Expr programs = simt::getBlocks(kernel, 0);
  simt::setBlocks(kernel, {programs * blocks, simt::getBlocks(kernel, 1),
                           simt::getBlocks(kernel, 2)});
  setMaxPrograms(kernel, {most * blocks, getMaxPrograms(kernel, 1),
                          getMaxPrograms(kernel, 2)});
  return {blocks, rank, programs <= most};
}

void tile::dealAxis(Axis axis, const Share &share) {
  int64_t size = axis.getSize() / share.blocks;
  TileBuilder b(share.rank.getDefiningOp()->getNextNode());
  Value start = b.binary<arith::MulIOp>(share.rank, size);
  AxisRewriter rewriter(std::move(axis));
  rewriter.resize(size);
  rewriter.renumber(
      b.binary<arith::AddIOp>(tt::MakeRangeOp::create(b, 0, size), start));
}

Expr tile::splitPrograms(tt::FuncOp kernel, Axis axis, int64_t blocks) {
  Expr hasSeveral = simt::getBlocks(kernel, 0) >= 2;
  Share share = shareProgram(kernel, blocks);
  dealAxis(std::move(axis), share);
  eraseDeadOps(kernel);
  return hasSeveral && share.fits;
}
