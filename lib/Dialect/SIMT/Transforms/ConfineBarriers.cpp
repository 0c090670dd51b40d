//===- ConfineBarriers.cpp - Barriers for part of a block -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

namespace kiln::simt {
#define GEN_PASS_DEF_CONFINEBARRIERSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace mlir;

namespace {
struct ConfineBarriers : simt::impl::ConfineBarriersPassBase<ConfineBarriers> {
  void runOnOperation() override {
    constexpr unsigned consumerBarrier = 1;
    auto consumers = cast_if_present<IntegerAttr>(
        getOperation()->removeAttr(simt::consumerThreadsName));
    if (!consumers)
      return markAllAnalysesPreserved();
    getOperation().walk([&](gpu::BarrierOp barrier) {
      OpBuilder builder(barrier);
      simt::BarrierOp::create(builder, barrier.getLoc(), consumerBarrier,
                              consumers.getInt());
      barrier.erase();
    });
  }
};
} // namespace
