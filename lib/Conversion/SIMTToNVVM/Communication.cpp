//===- Communication.cpp - Barriers, shuffles and reductions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"

using namespace mlir;
using namespace kiln;

namespace {

struct BarrierLowering : VendorPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callIntrinsic(b, "nvvm.barrier.cta.sync.aligned.all", nullptr,
                  createLLVMInt(b, 32, 0));
    rewriter.eraseOp(op);
    return success();
  }
};

/// The arrival releases, and the wait acquires.
struct ClusterBarrierLowering : VendorPattern<simt::ClusterBarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::ClusterBarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callIntrinsic(b, "nvvm.barrier.cluster.arrive.aligned", nullptr);
    callIntrinsic(b, "nvvm.barrier.cluster.wait.aligned", nullptr);
    rewriter.eraseOp(op);
    return success();
  }
};

struct MapSharedLowering : VendorPattern<simt::MapSharedOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(simt::MapSharedOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, callIntrinsic(b, "nvvm.mapa.shared.cluster",
                                         op.getType(), adaptor.getOperands()));
    return success();
  }
};

/// The member mask names the first `width` lanes, or the lane's own segment.
struct ShuffleLowering : ShufflePattern {
  using ShufflePattern::ShufflePattern;

  Value shuffle(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                OpAdaptor adaptor) const override {
    Value allLanes = createLLVMInt(b, 32, chip.subgroupSize);
    Value width = LLVM::UMinOp::create(b, adaptor.getWidth(), allLanes);
    Value absent = LLVM::SubOp::create(b, allLanes, width);
    Value members = LLVM::LShrOp::create(b, createLLVMInt(b, 32, -1), absent);
    if (auto segment = op->getAttrOfType<IntegerAttr>(simt::segmentName);
        segment && segment.getInt() < chip.subgroupSize) {
      Value first = LLVM::AndOp::create(
          b, adaptor.getOffset(), createLLVMInt(b, 32, -segment.getInt()));
      members = LLVM::ShlOp::create(
          b, createLLVMInt(b, 32, (int64_t{1} << segment.getInt()) - 1), first);
    }
    // A lane keeps its own value if the source lies beyond this one.
    Value limit = createLLVMInt(b, 32, 0);
    if (op.getMode() != gpu::ShuffleMode::UP)
      limit = LLVM::SubOp::create(b, width, createLLVMInt(b, 32, 1));

    StringRef mode = op.getMode() == gpu::ShuffleMode::XOR
                         ? "bfly"
                         : stringifyEnum(op.getMode());
    return callIntrinsic(
        b, "nvvm.shfl.sync." + mode + ".i32", b.getI32Type(),
        {members, adaptor.getValue(), adaptor.getOffset(), limit});
  }
};

struct BroadcastLowering : VendorPattern<gpu::SubgroupBroadcastOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::SubgroupBroadcastOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(32))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    // The PTX of older chips has no `activemask`, but a vote without a mask.
    Value active = chip.generation >= 70
                       ? callIntrinsic(b, "nvvm.activemask", op.getType())
                       : callIntrinsic(b, "nvvm.vote.ballot", op.getType(),
                                       createLLVMInt(b, 1, 1));
    Value lane = adaptor.getLane();
    if (!lane)
      lane = LLVM::CountTrailingZerosOp::create(b, op.getType(), active,
                                                /*is_zero_poison=*/true);
    Value last = createLLVMInt(b, 32, chip.subgroupSize - 1);
    rewriter.replaceOp(op,
                       callIntrinsic(b, "nvvm.shfl.sync.idx.i32", op.getType(),
                                     {active, adaptor.getSrc(), lane, last}));
    return success();
  }
};

/// Takes what `simt-expand-reductions` leaves: i32, over a whole subgroup.
struct SubgroupReduceLowering : VendorPattern<gpu::SubgroupReduceOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::SubgroupReduceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    StringRef operation = getOperation(op.getOp());
    if (!chip.hasIntegerSubgroupReduce || operation.empty() ||
        !op.getType().isInteger(32) ||
        op.getClusterSize().value_or(chip.subgroupSize) != chip.subgroupSize)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(
        op, callIntrinsic(b, "nvvm.redux.sync." + operation, op.getType(),
                          {adaptor.getValue(), createLLVMInt(b, 32, -1)}));
    return success();
  }

private:
  static StringRef getOperation(gpu::AllReduceOperation kind) {
    using enum gpu::AllReduceOperation;
    switch (kind) {
    case ADD:
    case AND:
    case OR:
    case XOR:
      return stringifyEnum(kind);
    case MINSI:
      return "min";
    case MAXSI:
      return "max";
    case MINUI:
      return "umin";
    case MAXUI:
      return "umax";
    default:
      return "";
    }
  }
};

} // namespace

void nvvm::populateCommunicationPatterns(const LLVMTypeConverter &converter,
                                         RewritePatternSet &patterns,
                                         const Chip &chip) {
  patterns.add<BarrierLowering, BroadcastLowering, ShuffleLowering,
               SubgroupReduceLowering>(converter, chip);
  if (chip.maxClusterBlocks)
    patterns.add<ClusterBarrierLowering, MapSharedLowering>(converter, chip);
}
