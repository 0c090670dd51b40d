//===- NarrowLoops.cpp - Shorter steps along a row ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/NarrowLoops.h"
#include "kiln/Analysis/Axes/Overrun.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Dialect/Tile/Transforms/Simplify/IsolateAxes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/AxisRewriter.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

void tile::narrowLoops(ArrayRef<scf::ForOp> loops, int64_t size) {
  auto kernel = loops.front()->getParentOfType<tt::FuncOp>();
  isolateLoops(kernel);
  AddressAnalysis analysis(kernel);
  DependenceAnalysis dependences(kernel, analysis);
  SmallVector<AxisRewriter, 0> axes;
  SetVector<scf::ForOp> narrowed;
  forEachAxis(kernel, [&](const Axis &axis) {
    auto canNarrow = [&](scf::ForOp loop) {
      return llvm::is_contained(loops, loop) &&
             canWiden(loop, /*factor=*/1, dependences) &&
             Overrun(loop, axis, findEndTests(loop, axis, analysis)).empty();
    };
    auto own = findReductionLoops(axis, analysis, dependences);
    if (axis.getSize() > size && axis.isAlone() && !own.empty() &&
        llvm::all_of(own, canNarrow)) {
      axes.emplace_back(axis);
      narrowed.insert_range(own);
    }
  });
  if (narrowed.size() != loops.size())
    return;
  for (AxisRewriter &axis : axes) {
    axis.fenceStores(dependences);
    axis.resize(size);
  }
  for (scf::ForOp loop : loops)
    loop.setStep(TileBuilder(loop).constant(loop.getStep().getType(), size));
}
