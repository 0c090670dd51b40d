//===- Communication.cpp - Barriers, shuffles and reductions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"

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

/// The member mask names the first `width` lanes.
struct ShuffleLowering : ShufflePattern {
  using ShufflePattern::ShufflePattern;

  Value shuffle(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                OpAdaptor adaptor) const override {
    Value allLanes = createLLVMInt(b, 32, chip.subgroupSize);
    Value width = LLVM::UMinOp::create(b, adaptor.getWidth(), allLanes);
    Value absent = LLVM::SubOp::create(b, allLanes, width);
    Value members = LLVM::LShrOp::create(b, createLLVMInt(b, 32, -1), absent);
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
  patterns.add<BarrierLowering, ShuffleLowering, SubgroupReduceLowering>(
      converter, chip);
}
