//===- Split.cpp - One program in several blocks --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/Split.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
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

bool tile::isFree(tt::FuncOp kernel, const Axis &axis) {
  if (llvm::any_of(axis.getOps(),
                   [&](Operation *op) { return axis.isReducedBy(op); }))
    return false;
  SmallVector<Variance, 1> variances;
  kernel.walk([&](tt::GetProgramIdOp id) {
    if (id.getAxis() == tt::Axis::X)
      variances.emplace_back(id, kernel);
  });
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  auto survives = [&](const Dependence &pair) {
    return pair.kind == Dependence::Kind::Control || axis.keepsPlace(pair) ||
           isCommon(pair.earlier, variances);
  };
  return llvm::all_of(dependences.getOps({kernel}), [&](Operation *op) {
    return (!writesThrough(op) || axis.contains(getAccessedPointers(op))) &&
           llvm::all_of(dependences.findPredecessors(op, {kernel}), survives);
  });
}

Expr tile::splitPrograms(tt::FuncOp kernel, Axis axis, int64_t blocks) {
  int64_t size = axis.getSize() / blocks,
          most = std::min(getMaxPrograms(kernel, 0), INT32_MAX / blocks);
  TileBuilder b(&kernel.front().front());
  Value program = isolateId(b, kernel, tt::Axis::X);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  program.replaceAllUsesWith(b.binary<arith::DivUIOp>(block, blocks));
  Value start =
      b.binary<arith::MulIOp>(b.binary<arith::RemUIOp>(block, blocks), size);

  AxisRewriter rewriter(std::move(axis));
  rewriter.resize(size);
  rewriter.renumber(
      b.binary<arith::AddIOp>(tt::MakeRangeOp::create(b, 0, size), start));
  eraseDeadOps(kernel);

  Expr programs = simt::getBlocks(kernel, 0);
  simt::setBlocks(kernel, {programs * blocks, simt::getBlocks(kernel, 1),
                           simt::getBlocks(kernel, 2)});
  setMaxPrograms(kernel, {most * blocks, getMaxPrograms(kernel, 1),
                          getMaxPrograms(kernel, 2)});
  return programs >= 2 && programs <= most;
}
