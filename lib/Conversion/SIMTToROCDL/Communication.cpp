//===- Communication.cpp - Barriers and shuffles --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToROCDL/LaneMoves.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::rocdl;

StringRef rocdl::getSyncScope(simt::Scope scope) {
  if (scope == simt::Scope::Block)
    return "workgroup";
  return scope == simt::Scope::Device ? "agent" : "";
}

/// `kept` is the result in lanes that read nothing; null if all lanes read.
static Value createMove(ImplicitLocOpBuilder &b, const LaneMove &move,
                        Value value, Value kept) {
  Type type = value.getType();
  auto word = [&](uint64_t bits) {
    return createLLVMInt(b, 32, static_cast<int32_t>(bits));
  };
  // A move that never keeps anything is one that LLVM can merge into its user.
  Value zeroIfUnread = createLLVMInt(b, 1, kept ? 0 : 1);
  Value old = kept ? kept : LLVM::PoisonOp::create(b, type);
  switch (move.kind) {
  case LaneMove::Kind::DPP:
    return callIntrinsic(b, "amdgcn.update.dpp", type,
                         {old, value, word(move.control), /*rows*/ word(0xF),
                          word(move.banks), zeroIfUnread});
  case LaneMove::Kind::Swizzle:
    return callIntrinsic(b, "amdgcn.ds.swizzle", type,
                         {value, word(move.control)});
  case LaneMove::Kind::OtherRow:
    return callIntrinsic(
        b, "amdgcn.permlanex16", type,
        {old, value, word(move.control), word(move.control >> 32),
         /*readsInactiveLanes*/ createLLVMInt(b, 1, 0), zeroIfUnread});
  }
  llvm_unreachable("unknown kind of move");
}

namespace {
/// The instruction only waits for the other subgroups. The fences make the
/// block's earlier accesses, to shared and to global memory, finish first.
struct BarrierLowering : VendorPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    StringRef block = getSyncScope(simt::Scope::Block);
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::release, block);
    callIntrinsic(b, "amdgcn.s.barrier", nullptr);
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, block);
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
    StringRef name = op.getLane() ? "amdgcn.readlane" : "amdgcn.readfirstlane";
    rewriter.replaceOp(
        op, callIntrinsic(b, name, op.getType(), adaptor.getOperands()));
    return success();
  }
};

struct ShuffleLowering : ShufflePattern {
  using ShufflePattern::ShufflePattern;

  Value shuffle(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                OpAdaptor adaptor) const override {
    Value result = shuffleByConstant(b, op, adaptor.getValue());
    return result ? result : shuffleByAddress(b, op, adaptor);
  }

private:
  /// Null if no instruction has this pattern built in.
  Value shuffleByConstant(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                          Value value) const {
    int64_t offset = getConstantIntValue(op.getOffset()).value_or(-1);
    if (!isConstantIntValue(op.getWidth(), chip.subgroupSize) || offset < 0 ||
        offset >= chip.subgroupSize)
      return nullptr;
    if (op.getMode() == gpu::ShuffleMode::IDX)
      return callIntrinsic(b, "amdgcn.readlane", value.getType(),
                           {value, createLLVMInt(b, 32, offset)});

    bool isXor = op.getMode() == gpu::ShuffleMode::XOR;
    int64_t distance = op.getMode() == gpu::ShuffleMode::UP ? -offset : offset;
    LaneMoves moves = isXor ? planXor(chip, offset) : planShift(chip, distance);
    if (moves.empty())
      return nullptr;
    Value result = isXor ? Value() : value;
    for (const LaneMove &move : moves)
      result = createMove(b, move, value, result);
    return result;
  }

  /// `ds_bpermute_b32` sees the lanes' values as an array in memory.
  Value shuffleByAddress(ImplicitLocOpBuilder &b, gpu::ShuffleOp op,
                         OpAdaptor adaptor) const {
    Value lane = createLane(b);
    Value source = simt::createSourceLane(b, op, lane);
    Value isValid = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ult, source,
                                         adaptor.getWidth());
    source = LLVM::SelectOp::create(b, isValid, source, lane);
    Value address = LLVM::ShlOp::create(b, source, createLLVMInt(b, 32, 2));
    return callIntrinsic(b, "amdgcn.ds.bpermute", b.getI32Type(),
                         {address, adaptor.getValue()});
  }

  /// Counts the lanes below this one, 32 at a time.
  Value createLane(ImplicitLocOpBuilder &b) const {
    Value all = createLLVMInt(b, 32, -1);
    Value lane = callIntrinsic(b, "amdgcn.mbcnt.lo", b.getI32Type(),
                               {all, createLLVMInt(b, 32, 0)});
    if (chip.subgroupSize > 32)
      lane = callIntrinsic(b, "amdgcn.mbcnt.hi", b.getI32Type(), {all, lane});
    // The mask tells LLVM the range, from which it drops checks of the width.
    return LLVM::AndOp::create(b, lane,
                               createLLVMInt(b, 32, chip.subgroupSize - 1));
  }
};
} // namespace

void rocdl::populateCommunicationPatterns(const LLVMTypeConverter &converter,
                                          RewritePatternSet &patterns,
                                          const Chip &chip) {
  patterns.add<BarrierLowering, BroadcastLowering, ShuffleLowering>(converter,
                                                                    chip);
}
