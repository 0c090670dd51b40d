//===- Communication.cpp - Barriers, shuffles and reductions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace kiln;
using kiln::spirv::callBuiltin;
using kiln::spirv::Signedness;

/// Calls a builtin that several threads execute together.
static Value callCollective(ImplicitLocOpBuilder &b, StringRef name,
                            Type resultType, ValueRange args,
                            Signedness signedness = Signedness::Unsigned) {
  Value result = callBuiltin(b, name, resultType, args, signedness);
  auto call = cast<LLVM::CallOp>(*std::prev(b.getInsertionPoint()));
  call.setConvergent(true);
  return result;
}

static Value shuffleXor(ImplicitLocOpBuilder &b, Value value, Value mask) {
  return callCollective(b, "sub_group_shuffle_xor", value.getType(),
                        {value, mask});
}

namespace {

struct BarrierLowering : VendorPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr int localFence = 1, globalFence = 2;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    callCollective(b, "barrier", nullptr,
                   createLLVMInt(b, 32, localFence | globalFence));
    rewriter.eraseOp(op);
    return success();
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
    StringRef name =
        op.getLane() ? "sub_group_shuffle" : "sub_group_broadcast_first";
    rewriter.replaceOp(
        op, callCollective(b, name, op.getType(), adaptor.getOperands()));
    return success();
  }
};

struct ShuffleLowering : ShufflePattern {
  using ShufflePattern::ShufflePattern;

  Value shuffle(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                OpAdaptor adaptor) const override {
    return isButterfly(op)
               ? shuffleXor(b, adaptor.getValue(), adaptor.getOffset())
               : callCollective(b, "sub_group_shuffle", b.getI32Type(),
                                {adaptor.getValue(), createSource(b, op)});
  }

private:
  /// Whether all lanes swap with a partner at a constant distance.
  bool isButterfly(gpu::ShuffleOp op) const {
    APInt mask, width;
    return op.getMode() == gpu::ShuffleMode::XOR &&
           matchPattern(op.getOffset(), m_ConstantInt(&mask)) &&
           matchPattern(op.getWidth(), m_ConstantInt(&width)) &&
           mask.ult(chip.subgroupSize) && width.uge(chip.subgroupSize);
  }

  /// A lane keeps its own value if the source lies beyond the width.
  Value createSource(ImplicitLocOpBuilder &b, gpu::ShuffleOp op) const {
    Value lane = callBuiltin(b, "get_sub_group_local_id", b.getI32Type(), {});
    Value source = simt::createSourceLane(b, op, lane);
    Value width = LLVM::UMinOp::create(b, op.getWidth(),
                                       createLLVMInt(b, 32, chip.subgroupSize));
    Value isValid =
        LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ult, source, width);
    return LLVM::SelectOp::create(b, isValid, source, lane);
  }
};

/// Takes what `simt-expand-reductions` leaves: i32, over a whole subgroup.
struct SubgroupReduceLowering : VendorPattern<gpu::SubgroupReduceOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::SubgroupReduceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(32) ||
        op.getClusterSize().value_or(chip.subgroupSize) != chip.subgroupSize)
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result = reduce(b, op.getOp(), adaptor.getValue());
    if (!result)
      return failure();
    rewriter.replaceOp(op, result);
    return success();
  }

private:
  Value reduce(ImplicitLocOpBuilder &b, gpu::AllReduceOperation kind,
               Value value) const {
    using enum gpu::AllReduceOperation;
    switch (kind) {
    case ADD:
    case MINSI:
    case MAXSI:
    case MINUI:
    case MAXUI: {
      StringRef name = stringifyEnum(kind);
      return callCollective(b, ("sub_group_reduce_" + name.take_front(3)).str(),
                            value.getType(), value,
                            name.ends_with("si") ? Signedness::Signed
                                                 : Signedness::Unsigned);
    }
    // Only an extension that not all runtimes have reduces by these.
    case AND:
      return reduceByShuffles<LLVM::AndOp>(b, value);
    case OR:
      return reduceByShuffles<LLVM::OrOp>(b, value);
    case XOR:
      return reduceByShuffles<LLVM::XOrOp>(b, value);
    default:
      return nullptr;
    }
  }

  template <typename OpTy>
  Value reduceByShuffles(ImplicitLocOpBuilder &b, Value value) const {
    for (unsigned mask = 1; mask < chip.subgroupSize; mask *= 2)
      value = OpTy::create(b, value,
                           shuffleXor(b, value, createLLVMInt(b, 32, mask)));
    return value;
  }
};

} // namespace

void kiln::spirv::populateCommunicationPatterns(
    const LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const Chip &chip) {
  patterns.add<BarrierLowering, BroadcastLowering, ShuffleLowering,
               SubgroupReduceLowering>(converter, chip);
}
