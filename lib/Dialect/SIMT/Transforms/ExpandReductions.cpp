//===- ExpandReductions.cpp - Reductions to shuffles ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every thread of a reduction combines the same values in the same tree, so all
// get the same bits without a final broadcast. No step needs an identity
// element, which a reduction with a region does not have.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace kiln::simt {
#define GEN_PASS_DEF_EXPANDREDUCTIONSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;
using Kind = gpu::AllReduceOperation;

/// Whether the block is known to end with a whole subgroup.
static bool hasWholeSubgroups(Operation *op, const Chip &chip) {
  std::optional<int64_t> threads = getKnownThreadCount(op);
  return threads && *threads % chip.subgroupSize == 0;
}

namespace {
/// Builds the code of one reduction op, which combines by `kind` or by `body`.
class ReductionBuilder {
public:
  ReductionBuilder(PatternRewriter &rewriter, Operation *op, const Chip &chip,
                   std::optional<Kind> kind, Region *body = nullptr)
      : b(op->getLoc(), rewriter), op(op), chip(chip), kind(kind), body(body),
        thread(createThreadIndex(b, op)),
        lane(arith::AndIOp::create(b, thread, i32(chip.subgroupSize - 1))) {}

  Value reduceByShuffles(Value value, unsigned size, unsigned stride);
  Value reduceBlock(Value value);

private:
  Value i32(unsigned value) { return createI32(b, static_cast<int>(value)); }
  Value combine(Value lhs, Value rhs);
  Value combineWithPartner(Value own, Value partner, unsigned distance);
  Value reduceLanes(Value value, unsigned size);
  Value getSlot(Value scratch, Value index, Type slotType);
  Value finishByLanes(Value scratch, Type slotType, unsigned subgroups);
  Value finishByLoop(Value scratch, Type slotType);

  ImplicitLocOpBuilder b;
  Operation *op;
  const Chip &chip;
  std::optional<Kind> kind;
  Region *body;
  Value thread;
  Value lane;
};
} // namespace

Value ReductionBuilder::combine(Value lhs, Value rhs) {
  if (kind)
    return vector::makeArithReduction(
        b, b.getLoc(), gpu::convertReductionKind(*kind), lhs, rhs);

  IRMapping mapping;
  mapping.map(body->getArguments(), ArrayRef{lhs, rhs});
  if (body->hasOneBlock()) {
    for (Operation &inner : body->front().without_terminator())
      b.clone(inner, mapping);
    return mapping.lookup(body->front().getTerminator()->getOperand(0));
  }
  auto call = scf::ExecuteRegionOp::create(b, lhs.getType());
  body->cloneInto(&call.getRegion(), mapping);
  OpBuilder::InsertionGuard guard(b);
  for (Block &block : call.getRegion()) {
    if (auto yield = dyn_cast<gpu::YieldOp>(block.getTerminator())) {
      b.setInsertionPoint(yield);
      scf::YieldOp::create(b, yield.getValues());
      yield.erase();
    }
  }
  return call.getResult(0);
}

/// A region need not commute, so both partners put the lower lane first.
Value ReductionBuilder::combineWithPartner(Value own, Value partner,
                                           unsigned distance) {
  if (kind)
    return combine(own, partner);
  Value side = arith::AndIOp::create(b, lane, i32(distance));
  Value isLower =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, side, i32(0));
  Value lhs = arith::SelectOp::create(b, isLower, own, partner);
  Value rhs = arith::SelectOp::create(b, isLower, partner, own);
  return combine(lhs, rhs);
}

/// A butterfly: each step joins two groups whose lanes already agree. Where a
/// subgroup may be cut short, a lane's mirror image in the other group may not
/// exist though the group does, so it reads that group's first lane.
Value ReductionBuilder::reduceByShuffles(Value value, unsigned size,
                                         unsigned stride) {
  Value width = i32(chip.subgroupSize);
  if (hasWholeSubgroups(op, chip)) {
    for (unsigned distance = stride; distance < size * stride; distance *= 2) {
      Value partner = createWordShuffles(b, value, i32(distance), width,
                                         gpu::ShuffleMode::XOR);
      value = combineWithPartner(value, partner, distance);
    }
    return value;
  }

  Value firstThread = arith::SubIOp::create(b, thread, lane);
  Value remaining =
      arith::SubIOp::create(b, createThreadCount(b, op), firstThread);
  width = arith::MinUIOp::create(b, width, remaining);
  for (unsigned distance = stride; distance < size * stride; distance *= 2) {
    Value mirror = arith::XOrIOp::create(b, lane, i32(distance));
    Value first = arith::AndIOp::create(b, mirror, i32(~(distance - stride)));
    Value exists =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ult, first, width);
    Value source = arith::SelectOp::create(b, exists, first, lane);
    Value partner =
        createWordShuffles(b, value, source, width, gpu::ShuffleMode::IDX);
    value = arith::SelectOp::create(
        b, exists, combineWithPartner(value, partner, distance), value);
  }
  return value;
}

/// Reduces each run of `size` lanes.
Value ReductionBuilder::reduceLanes(Value value, unsigned size) {
  if (!kind || size == 1)
    return reduceByShuffles(value, size, /*stride=*/1);
  std::optional<uint32_t> cluster;
  if (size != chip.subgroupSize)
    cluster = size;
  return gpu::SubgroupReduceOp::create(b, value, *kind, /*uniform=*/true,
                                       cluster);
}

Value ReductionBuilder::getSlot(Value scratch, Value index, Type slotType) {
  return LLVM::GEPOp::create(b, scratch.getType(),
                             b.getIntegerType(getBitWidth(slotType)), scratch,
                             ValueRange(index));
}

/// Each lane combines as many slots as one load brings, and then a few lanes
/// combine those. Four f32 slots need no shuffle at all.
Value ReductionBuilder::finishByLanes(Value scratch, Type slotType,
                                      unsigned subgroups) {
  unsigned perLoad =
      std::min(subgroups, chip.maxAccessBytes * 8 / getBitWidth(slotType));
  unsigned lanes = std::min(subgroups / perLoad, chip.subgroupSize);
  unsigned perLane = subgroups / lanes;
  Value position = arith::AndIOp::create(b, lane, i32(lanes - 1));
  Value first = arith::MulIOp::create(b, position, i32(perLane));

  Value result;
  for (unsigned offset = 0; offset < perLane; offset += perLoad) {
    Value index = arith::AddIOp::create(b, first, i32(offset));
    Value slots = LoadOp::create(b, VectorType::get(perLoad, slotType),
                                 getSlot(scratch, index, slotType));
    for (Value slot : vector::ToElementsOp::create(b, slots).getElements()) {
      Value part = narrowTo(b, slot, op->getResult(0).getType());
      result = result ? combine(result, part) : part;
    }
  }
  return reduceLanes(result, lanes);
}

/// Each thread combines all slots, however many there are.
Value ReductionBuilder::finishByLoop(Value scratch, Type slotType) {
  auto loadPart = [&](Value index) {
    Value slot = LoadOp::create(b, slotType, getSlot(scratch, index, slotType));
    return narrowTo(b, slot, op->getResult(0).getType());
  };
  Value threads = createThreadCount(b, op);
  Value roundedUp =
      arith::AddIOp::create(b, threads, i32(chip.subgroupSize - 1));
  Value subgroups =
      arith::DivUIOp::create(b, roundedUp, i32(chip.subgroupSize));
  Value one = i32(1);
  auto loop = scf::ForOp::create(b, one, subgroups, one, loadPart(i32(0)));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      b, combine(loop.getRegionIterArg(0), loadPart(loop.getInductionVar())));
  return loop.getResult(0);
}

Value ReductionBuilder::reduceBlock(Value value) {
  value = reduceLanes(value, chip.subgroupSize);
  unsigned subgroups =
      llvm::divideCeil(getKnownThreadCount(op).value_or(chip.maxBlockThreads),
                       chip.subgroupSize);
  if (subgroups <= 1)
    return value;

  Value part = widenToBytes(b, value);
  Type slotType = part.getType();
  Value scratch =
      SharedAllocOp::create(b, uint64_t{subgroups} * getBitWidth(slotType) / 8);
  Value subgroup = arith::DivUIOp::create(b, thread, i32(chip.subgroupSize));
  Value isFirstLane =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lane, i32(0));
  StoreOp::create(b, getSlot(scratch, subgroup, slotType), part, isFirstLane);
  gpu::BarrierOp::create(b);

  if (hasWholeSubgroups(op, chip) && llvm::isPowerOf2_32(subgroups))
    return finishByLanes(scratch, slotType, subgroups);
  return finishByLoop(scratch, slotType);
}

static unsigned getClusterSize(gpu::SubgroupReduceOp op, const Chip &chip) {
  return op.getClusterSize().value_or(chip.subgroupSize);
}

namespace {
template <typename OpTy>
struct ReductionPattern : OpRewritePattern<OpTy> {
  ReductionPattern(MLIRContext *context, const Chip &chip)
      : OpRewritePattern<OpTy>(context), chip(chip) {}

  const Chip &chip;
};

///   %r = gpu.all_reduce add %x
/// becomes
///   %part = gpu.subgroup_reduce add %x
///   simt.store %scratch[subgroup], %part if lane == 0
///   gpu.barrier
///   %r = the sum of %scratch, which every subgroup works out for itself
struct ExpandAllReduce : ReductionPattern<gpu::AllReduceOp> {
  using ReductionPattern::ReductionPattern;

  LogicalResult matchAndRewrite(gpu::AllReduceOp op,
                                PatternRewriter &rewriter) const override {
    ReductionBuilder builder(rewriter, op, chip, op.getOp(), &op.getBody());
    rewriter.replaceOp(op, builder.reduceBlock(op.getValue()));
    return success();
  }
};

///   %r = gpu.subgroup_reduce add %x cluster(size = 4)
/// becomes
///   %y = %x + gpu.shuffle xor %x, 1
///   %r = %y + gpu.shuffle xor %y, 2
struct ExpandSubgroupReduce : ReductionPattern<gpu::SubgroupReduceOp> {
  using ReductionPattern::ReductionPattern;

  LogicalResult matchAndRewrite(gpu::SubgroupReduceOp op,
                                PatternRewriter &rewriter) const override {
    if (fitsInstruction(op))
      return reduceAsI32(op, rewriter);
    ReductionBuilder builder(rewriter, op, chip, op.getOp());
    rewriter.replaceOp(op, builder.reduceByShuffles(op.getValue(),
                                                    getClusterSize(op, chip),
                                                    op.getClusterStride()));
    return success();
  }

private:
  bool fitsInstruction(gpu::SubgroupReduceOp op) const {
    auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(op.getType()));
    return chip.hasIntegerSubgroupReduce && element &&
           element.getWidth() <= 32 && op.getOp() != Kind::MUL &&
           getClusterSize(op, chip) == chip.subgroupSize &&
           hasWholeSubgroups(op, chip);
  }

  /// Brings `op` into the form that the back end has an instruction for.
  static LogicalResult reduceAsI32(gpu::SubgroupReduceOp op,
                                   PatternRewriter &rewriter) {
    if (op.getType().isInteger(32))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto reduce = [&](Value value) -> Value {
      return gpu::SubgroupReduceOp::create(b, value, op.getOp(),
                                           op.getUniform());
    };
    if (isa<VectorType>(op.getType())) {
      auto parts = vector::ToElementsOp::create(b, op.getValue());
      rewriter.replaceOpWithNewOp<vector::FromElementsOp>(
          op, op.getType(), llvm::map_to_vector(parts.getElements(), reduce));
      return success();
    }
    Value wide;
    if (op.getOp() == Kind::MINSI || op.getOp() == Kind::MAXSI)
      wide = arith::ExtSIOp::create(b, b.getI32Type(), op.getValue());
    else
      wide = arith::ExtUIOp::create(b, b.getI32Type(), op.getValue());
    rewriter.replaceOp(op, narrowTo(b, reduce(wide), op.getType()));
    return success();
  }
};
} // namespace

void simt::populateExpandReductionsPatterns(RewritePatternSet &patterns,
                                            const Chip &chip) {
  patterns.add<ExpandAllReduce, ExpandSubgroupReduce>(patterns.getContext(),
                                                      chip);
}

static LogicalResult checkReduction(Operation *op, const Chip &chip) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isSupportedNumber(element))
    return op->emitError("cannot reduce values of type ") << element;
  auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op);
  if (!reduce)
    return success();
  uint64_t span =
      uint64_t{getClusterSize(reduce, chip)} * reduce.getClusterStride();
  if (span <= chip.subgroupSize)
    return success();
  return op->emitError("the cluster spans ")
         << span << " lanes, but a subgroup of " << chip.name << " has "
         << chip.subgroupSize;
}

namespace {
struct ExpandReductionsPass
    : simt::impl::ExpandReductionsPassBase<ExpandReductionsPass> {
  void runOnOperation() override {
    // The root may hold modules for several chips.
    llvm::MapVector<const Chip *, SmallVector<Operation *>> reductions;
    WalkResult walk = getOperation()->walk([&](Operation *op) {
      if (!isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(op))
        return WalkResult::advance();
      const Chip *chip = requireChip(op);
      if (!chip || failed(checkReduction(op, *chip)))
        return WalkResult::interrupt();
      reductions[chip].push_back(op);
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();

    for (auto &[chip, ops] : reductions) {
      RewritePatternSet patterns(&getContext());
      populateExpandReductionsPatterns(patterns, *chip);
      GreedyRewriteConfig config;
      config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
      if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
        return signalPassFailure();
    }
  }
};
} // namespace
