//===- Legalize.cpp - SIMT IR in fewer ops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CarriedLoads.h"
#include "Supported.h"

#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <bit>

namespace kiln::simt {
#define GEN_PASS_DEF_LEGALIZEPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

//===----------------------------------------------------------------------===//
// Ids and sizes
//===----------------------------------------------------------------------===//

static LogicalResult replaceWithIndex(Operation *op, Value value,
                                      PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::IndexCastUIOp>(op, rewriter.getIndexType(),
                                                    value);
  return success();
}

static Value createSubgroupSize(ImplicitLocOpBuilder &b, Operation *op) {
  return createI32(b, static_cast<int>(getChip(op)->subgroupSize));
}

static Value createLane(ImplicitLocOpBuilder &b, Operation *op) {
  Value thread = createThreadIndex(b, op);
  return arith::RemUIOp::create(b, thread, createSubgroupSize(b, op));
}

static LogicalResult expandLaneId(gpu::LaneIdOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  return replaceWithIndex(op, createLane(b, op), rewriter);
}

static LogicalResult expandSubgroupId(gpu::SubgroupIdOp op,
                                      PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value thread = createThreadIndex(b, op);
  Value id = arith::DivUIOp::create(b, thread, createSubgroupSize(b, op));
  return replaceWithIndex(op, id, rewriter);
}

static LogicalResult expandNumSubgroups(gpu::NumSubgroupsOp op,
                                        PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value threads = createThreadCount(b, op);
  Value count =
      arith::CeilDivUIOp::create(b, threads, createSubgroupSize(b, op));
  return replaceWithIndex(op, count, rewriter);
}

static LogicalResult expandSubgroupSize(gpu::SubgroupSizeOp op,
                                        PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  return replaceWithIndex(op, createSubgroupSize(b, op), rewriter);
}

static LogicalResult expandGlobalId(gpu::GlobalIdOp op,
                                    PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value block = gpu::BlockIdOp::create(b, op.getDimension());
  Value size = gpu::BlockDimOp::create(b, op.getDimension());
  Value first = arith::MulIOp::create(b, block, size);
  rewriter.replaceOpWithNewOp<arith::AddIOp>(
      op, first, gpu::ThreadIdOp::create(b, op.getDimension()));
  return success();
}

/// Records the range of an id or a size on the op itself, where it outlives the
/// gpu.func.
template <typename OpTy>
static LogicalResult boundIndex(OpTy op, PatternRewriter &rewriter) {
  if (op.getUpperBound())
    return failure();
  auto axis = static_cast<unsigned>(op.getDimension());
  const Chip &chip = *getChip(op);
  ArrayRef<int32_t> block = getKnownBlockSize(op);
  if (std::is_same_v<OpTy, gpu::BlockDimOp> && !block.empty()) {
    rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, block[axis]);
    return success();
  }
  int64_t bound = chip.maxGrid[axis];
  if (llvm::is_one_of<OpTy, gpu::ThreadIdOp, gpu::BlockDimOp>())
    bound = block.empty() ? int64_t{chip.maxBlockThreads} : block[axis];
  rewriter.modifyOpInPlace(
      op, [&] { op.setUpperBoundAttr(rewriter.getIndexAttr(bound)); });
  return success();
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

/// Leaves only i32 shuffles whose second result is unused.
static LogicalResult splitShuffle(gpu::ShuffleOp op,
                                  PatternRewriter &rewriter) {
  if (op.getValue().getType().isInteger(32) && op.getValid().use_empty())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value result = createWordShuffles(b, op.getValue(), op.getOffset(),
                                    op.getWidth(), op.getMode());
  Value source = createSourceLane(b, op, createLane(b, op));
  Value valid = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, source,
                                      op.getWidth());
  rewriter.replaceOp(op, {result, valid});
  return success();
}

static LogicalResult copySynchronously(CopyAsyncOp op,
                                       PatternRewriter &rewriter) {
  if (op.getDirect())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto type = VectorType::get(op.getBytes() / 4, b.getI32Type());
  Value other = op.getPredicate() ? createInt(b, type, 0) : Value();
  Value words =
      LoadOp::create(b, type, op.getSource(), op.getPredicate(), other);
  rewriter.replaceOpWithNewOp<StoreOp>(op, op.getDestination(), words,
                                       op.getFill() ? Value()
                                                    : op.getPredicate());
  return success();
}

/// Once the other copies are synchronous, only direct ones are waited for.
static void eraseIdleWaits(FunctionOpInterface function) {
  bool hasDirectCopy = false;
  function.walk([&](CopyAsyncOp op) { hasDirectCopy |= op.getDirect(); });
  if (!hasDirectCopy)
    function.walk([](AwaitCopiesOp op) { op.erase(); });
}

template <typename OpTy>
static LogicalResult erase(OpTy op, PatternRewriter &rewriter) {
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Other spellings
//===----------------------------------------------------------------------===//

/// Applies C's promotions of variadic arguments.
static Value promoteForPrint(ImplicitLocOpBuilder &b, Value value) {
  Type type = value.getType();
  if (type.isIndex())
    return arith::IndexCastOp::create(b, b.getI64Type(), value);
  if (type.isF64() || type.isInteger(32) || type.isInteger(64))
    return value;
  if (type.isFloat())
    return arith::ExtFOp::create(b, b.getF64Type(), value);
  if (type.isInteger(1))
    return arith::ExtUIOp::create(b, b.getI32Type(), value);
  return arith::ExtSIOp::create(
      b, b.getIntegerType(getBitWidth(type) < 32 ? 32 : 64), value);
}

static LogicalResult convertPrintf(gpu::PrintfOp op,
                                   PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> args;
  for (Value arg : op.getArgs())
    args.push_back(promoteForPrint(b, arg));
  rewriter.replaceOpWithNewOp<PrintOp>(op, op.getFormatAttr(), args);
  return success();
}

static LogicalResult convertAssert(cf::AssertOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<AssertOp>(op, op.getArg(), op.getMsgAttr());
  return success();
}

static LogicalResult convertFma(vector::FMAOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<math::FmaOp>(op, op.getLhs(), op.getRhs(),
                                           op.getAcc());
  return success();
}

/// Keeping subnormal results takes several instructions for each element, and a
/// test for them about one. So a long vector flushes unless it has any. In a
/// loop, the branch would cost more by keeping other work from overlapping.
static void guardSubnormals(ApproximateOp op) {
  auto type = dyn_cast<VectorType>(op.getType());
  if (op.getFtz() || !type ||
      type.getNumElements() < costs::fewestTestedForSubnormals ||
      op->getParentOfType<LoopLikeOpInterface>())
    return;

  // The bits of negative floats rise with their size.
  constexpr auto first = std::bit_cast<int32_t>(-126.0F),
                 last = std::bit_cast<int32_t>(-151.0F);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type words = type.clone(b.getI32Type());
  Value past = arith::SubIOp::create(
      b, arith::BitcastOp::create(b, words, op.getOperand()),
      createInt(b, words, first));
  Value hasAny = arith::CmpIOp::create(
      b, arith::CmpIPredicate::ult,
      vector::ReductionOp::create(b, vector::CombiningKind::MINUI, past),
      createI32(b, last - first));
  auto compute = [&](bool ftz) {
    return [&op, ftz](OpBuilder &nested, Location loc) {
      scf::YieldOp::create(
          nested, loc,
          Value(ApproximateOp::create(nested, loc, op.getFunction(), ftz,
                                      op.getOperand())));
    };
  };
  op->replaceAllUsesWith(
      scf::IfOp::create(b, hasAny, compute(false), compute(true)));
  op.erase();
}

static LogicalResult unrollReduction(vector::ReductionOp op,
                                     PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value result = op.getAcc();
  for (Value element :
       vector::ToElementsOp::create(b, op.getVector()).getElements())
    result = result ? vector::makeArithReduction(b, op.getLoc(), op.getKind(),
                                                 result, element)
                    : element;
  rewriter.replaceOp(op, result);
  return success();
}

static LogicalResult expandDeinterleave(vector::DeinterleaveOp op,
                                        PatternRewriter &rewriter) {
  auto takeFrom = [&](int64_t first) -> Value {
    auto mask = llvm::map_to_vector(
        llvm::seq(op.getResultVectorType().getNumElements()),
        [&](int64_t index) { return first + 2 * index; });
    return vector::ShuffleOp::create(rewriter, op.getLoc(), op.getSource(),
                                     op.getSource(), mask);
  };
  rewriter.replaceOp(op, {takeFrom(0), takeFrom(1)});
  return success();
}

/// Upstream cannot convert it for indices.
static LogicalResult expandCarry(arith::AddUIExtendedOp op,
                                 PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getSum()).isIndex())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value sum = arith::AddIOp::create(b, op.getLhs(), op.getRhs());
  Value carry =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, sum, op.getLhs());
  rewriter.replaceOp(op, {sum, carry});
  return success();
}

/// Not every code generator converts a float to one bit.
template <typename OpTy>
static LogicalResult widenConversionToBit(OpTy op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isInteger(1))
    return failure();
  Value word = OpTy::create(
      rewriter, op.getLoc(),
      withElementType(op.getType(), rewriter.getI32Type()), op.getIn());
  rewriter.replaceOpWithNewOp<arith::TruncIOp>(op, op.getType(), word);
  return success();
}

/// Lanes that are masked off may divide by zero, and that must cost only their
/// result. LLVM would conclude that no divisor is zero, and drop the tests of
/// it.
static void keepDivisorFromZero(Operation *op) {
  if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
           arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op) ||
      matchPattern(op->getOperand(1), m_NonZero()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  Value one = arith::ConstantOp::create(b, b.getOneAttr(divisor.getType()));
  op->setOperand(1, arith::MaxUIOp::create(b, divisor, one));
}

static LogicalResult splitSinCos(math::SincosOp op, PatternRewriter &rewriter) {
  Value sin = math::SinOp::create(rewriter, op.getLoc(), op.getOperand());
  Value cos = math::CosOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOp(op, {sin, cos});
  return success();
}

static LogicalResult expandIsInf(math::IsInfOp op, PatternRewriter &rewriter) {
  Type type = op.getOperand().getType();
  // Narrower floats, which may have no infinity, are promoted first.
  if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() < 32)
    return failure();
  Value infinity = createScalarOrSplatConstant(
      rewriter, op.getLoc(), type,
      APFloat::getInf(
          cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics()));
  Value size = math::AbsFOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOpWithNewOp<arith::CmpFOp>(op, arith::CmpFPredicate::OEQ,
                                             size, infinity);
  return success();
}

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value capped = arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                           op.getMax());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, capped, op.getMin());
  return success();
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

namespace {
struct LegalizePass : simt::impl::LegalizePassBase<LegalizePass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = requireChip(module);
    auto check = [&](Operation *op) {
      return WalkResult(checkSupported(op, *chip));
    };
    if (!chip || module.walk<WalkOrder::PreOrder>(check).wasInterrupted())
      return signalPassFailure();
    module.walk(guardSubnormals);
    module.walk(keepDivisorFromZero);
    // What should fuse has by now, and a code generator must add nothing.
    module.walk(
        [](arith::ArithFastMathInterface op) { setContract(op, false); });

    RewritePatternSet patterns(&getContext());
    patterns.add(expandLaneId)
        .add(expandSubgroupId)
        .add(expandNumSubgroups)
        .add(expandSubgroupSize)
        .add(expandGlobalId)
        .add(boundIndex<gpu::ThreadIdOp>)
        .add(boundIndex<gpu::BlockIdOp>)
        .add(boundIndex<gpu::BlockDimOp>)
        .add(boundIndex<gpu::GridDimOp>)
        .add(splitShuffle)
        .add(convertPrintf)
        .add(convertAssert)
        .add(convertFma)
        .add(unrollReduction)
        .add(expandDeinterleave)
        .add(expandCarry)
        .add(widenConversionToBit<arith::FPToSIOp>)
        .add(widenConversionToBit<arith::FPToUIOp>)
        .add(erase<memref::PrefetchOp>)
        .add(splitSinCos)
        .add(expandIsInf)
        .add(expandClamp);
    if (!chip->hasPrefetch)
      patterns.add(erase<PrefetchOp>);
    if (!chip->hasAsyncCopy) {
      patterns.add(copySynchronously).add(erase<CommitCopiesOp>);
      module.walk(eraseIdleWaits);
    }
    module.walk(carryLoadedWords);
    populateLegalizeAtomicsPatterns(patterns, *chip);
    populateLegalizeFloatsPatterns(patterns, *chip);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);

    GreedyRewriteConfig config;
    config.enableFolding(false).setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    if (failed(applyPatternsGreedily(module, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
